"""One side of a formula: its columns, the other names it uses, and how to evaluate it."""

import ast
import builtins
import copy
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .columns import ONE_REGRESSOR, named_column, require_same_index, row_name, to_floats

_SEVERAL_COLUMNS = ("C", "bs", "cr", "cc", "te")
_FORMULA_FUNCTIONS = ("I", "Q", "center", "standardize", "scale", *_SEVERAL_COLUMNS)
_PREFIX = "_formula_"


@dataclass
class Term:
    """A Python expression over columns.

    Attributes
    ----------
    columns : dict
        The training values of each column that the code uses, in time order.
    scope : dict
        The other variables that it uses, as they were when the model was built.
    constants : list
        The mean and scale that each call of ``center`` or ``standardize`` learnt.
    """

    code: str
    columns: dict[str, Floats]
    scope: dict[str, Any] = field(default_factory=dict)
    constants: list[tuple[float, float]] = field(default_factory=list)

    @property
    def bare_column(self) -> str | None:
        """The column's name, if the term is nothing more."""
        bare = _parse(self.code).bare
        return next(iter(self.columns)) if bare and self.columns else None

    def evaluate(self, columns: Mapping[str, Floats], labels: pd.Index | None = None) -> Floats:
        """Evaluate the term, with NaN in the rows that lack a value."""
        if self.bare_column is not None:
            return columns[self.bare_column]
        size = len(next(iter(columns.values())))
        series = {name: pd.Series(values, labels, copy=True) for name, values in columns.items()}
        names = {_identifier(name): column for name, column in series.items()}
        invalid: list[Any] = []
        try:
            with np.errstate(all="ignore", invalid="call", call=lambda *why: invalid.append(why)):
                result = eval(
                    _parse(self.code).program, self.scope | names | self._functions(series)
                )
        except Exception as error:
            hint = " Write a power as I(x**2)." if "^" in self.code else ""
            raise ValueError(f"Cannot evaluate {self.code!r}: {error}.{hint}") from error
        if np.shape(result) not in ((size,), (size, 1)):
            raise ValueError(
                f"{self.code!r} must give one value for each of the {size} rows, as "
                f"{ONE_REGRESSOR}; it gives shape {np.shape(result)}."
            )
        if isinstance(result, pd.Series):
            require_same_index(
                result.index, next(iter(series.values())).index, f"{self.code!r} and data"
            )
        else:
            result = pd.Series(np.ravel(result), labels)
        values = to_floats(result, self.code)
        absent = np.isnan(list(columns.values())).any(axis=0)
        if result.dtype.kind != "f":  # a comparison with NaN gives False, not NaN
            values[absent] = np.nan
        for row in np.flatnonzero(np.isnan(values) & ~absent)[: 1 if invalid else 0]:
            raise ValueError(
                f"{self.code!r} is undefined in row {row_name(labels, row)}. Drop that row, or set "
                "it to NaN."
            )
        return values

    def predict(self, columns: Mapping[str, Floats], labels: pd.Index | None) -> Floats:
        """Evaluate the term on new rows, refusing if each row's value depends on the others."""
        values = self.evaluate(columns, labels)
        if self.bare_column is not None:
            return values
        joined = {name: np.append(old, columns[name]) for name, old in self.columns.items()}
        apart = np.append(self.evaluate(self.columns), values)
        if not np.allclose(self.evaluate(joined), apart, rtol=1e-12, atol=0, equal_nan=True):
            raise ValueError(
                f"Cannot predict at new rows: each value of {self.code!r} depends on other rows. "
                "Use center() or standardize(), which remember the sample, or make the term a "
                "column before fitting."
            )
        return values

    def _functions(self, series: Mapping[str, pd.Series]) -> dict[str, Callable[..., Any]]:
        calls = iter(range(1 << 30))

        def standardize(x: Any, center: bool = True, rescale: bool = True, ddof: int = 0) -> Any:
            call = next(calls)
            if call == len(self.constants):
                finite = pd.Series(x).where(np.isfinite(x))
                spread = float(finite.std(ddof=ddof)) if rescale else 1.0
                self.constants.append((float(finite.mean()) if center else 0.0, spread or 1.0))
            mean, spread = self.constants[call]
            return (x - mean) / spread

        functions: dict[str, Callable[..., Any]] = {
            "I": lambda value: value,
            "Q": series.__getitem__,
            "center": lambda x: standardize(x, rescale=False),
            "standardize": standardize,
            "scale": standardize,
        }
        return {_PREFIX + name: function for name, function in functions.items()}


def bind_term(code: str, frame: pd.DataFrame, scope: Mapping[str, Any]) -> Term:
    """Find what each name in the code refers to: a column first, then the caller's variable."""
    syntax = _parse(code)
    term = Term(code, {})
    for name in syntax.quoted + syntax.variables:
        found = name if name in frame.columns else _unnormalised(name, frame)
        if found is not None:
            term.columns[found] = to_floats(named_column(frame, found), found)
        elif name in scope and np.ndim(scope[name]) == 1 and len(scope[name]) == len(frame):
            if isinstance(scope[name], pd.Series):
                require_same_index(scope[name].index, frame.index, f"{name!r} and data")
            term.columns[name] = to_floats(pd.Series(scope[name]), name)
        elif name in syntax.quoted or syntax.bare or not _capture(name, scope, term):
            known = ", ".join(map(repr, frame.columns[:20]))
            raise ValueError(f"{name!r} is not a column of the data. The columns are {known}.")
    for name in syntax.functions:
        if not _capture(name, scope, term):
            raise ValueError(f"The function {name!r} in {code!r} is not defined. Try np.{name}.")
    if not term.columns:
        raise ValueError(f"{code!r} uses no column of the data. Name a column.")
    return term


def _capture(name: str, scope: Mapping[str, Any], term: Term) -> bool:
    if name in scope:
        mutable = isinstance(scope[name], list | dict | np.ndarray | pd.Series | pd.DataFrame)
        term.scope[name] = copy.deepcopy(scope[name]) if mutable else scope[name]
    elif name == "np":
        term.scope[name] = np
    return name in term.scope or hasattr(builtins, name)


def _identifier(name: str) -> str:
    """Spell a name as Python's parser does."""
    return unicodedata.normalize("NFKC", name)


def _unnormalised(name: str, frame: pd.DataFrame) -> str | None:
    return next((c for c in frame.columns if isinstance(c, str) and _identifier(c) == name), None)


class _Syntax(ast.NodeVisitor):
    """The names in a term, by role. Formula functions are renamed, so nothing can shadow them."""

    def __init__(self, code: str) -> None:
        self.variables: list[str] = []
        self.functions: list[str] = []
        self.quoted: list[str] = []
        self._code = code
        try:
            tree = ast.parse(code.strip(), mode="eval")
        except SyntaxError:
            raise ValueError(
                f"Cannot read {code!r} in the formula. If it is a column's name, write Q({code!r})."
            ) from None
        self.bare = isinstance(tree.body, ast.Name) or self._quotes(tree.body) is not None
        self._bound = {
            node.arg if isinstance(node, ast.arg) else node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.arg)
            or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        }
        self.visit(tree)
        self.program = compile(tree, "<formula>", "eval")

    def visit_Name(self, node: ast.Name) -> None:
        if node.id not in self._bound and node.id not in self.variables:
            self.variables.append(node.id)

    def visit_Call(self, node: ast.Call) -> None:
        quoted = self._quotes(node)
        if quoted is not None:
            self.quoted.append(quoted)
        if not isinstance(node.func, ast.Name):
            self.visit(node.func)
        elif node.func.id in _SEVERAL_COLUMNS:
            raise ValueError(
                f"{self._code!r} makes dummies or a basis, but {ONE_REGRESSOR}, which must be "
                "numeric. Use the column itself."
            )
        elif node.func.id in _FORMULA_FUNCTIONS:
            node.func.id = _PREFIX + node.func.id
        else:
            self.functions.append(node.func.id)
        for argument in (*node.args, *node.keywords):
            self.visit(argument)

    @staticmethod
    def _quotes(node: ast.expr) -> str | None:
        match node:
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
                return name
        return None


_parse = lru_cache(maxsize=256)(_Syntax)
