"""One term of a formula: its columns, the other names it uses, and how to evaluate it."""

import builtins
import copy
import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Flags, Integers
from .categories import Values, as_labels, is_missing, join, read_values
from .columns import named_column, require_same_index, row_name, to_floats
from .syntax import PREFIX, parse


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
    columns: dict[str, Values]
    scope: dict[str, Any] = field(default_factory=dict)
    constants: list[tuple[float, float]] = field(default_factory=list)

    @property
    def bare_column(self) -> str | None:
        """The column's name, if the term is nothing more."""
        return next(iter(self.columns)) if parse(self.code).bare and self.columns else None

    @property
    def is_row_wise(self) -> bool:
        """Whether each value is certain to depend on its own row alone."""
        return parse(self.code).is_row_wise(self.scope)

    def evaluate(self, columns: Mapping[str, Values], labels: pd.Index | None = None) -> Values:
        """Evaluate the term, with NaN in the rows that lack a value."""
        if self.bare_column is not None:
            return columns[self.bare_column]
        size = len(next(iter(columns.values())))
        series = {name: pd.Series(values, labels, copy=True) for name, values in columns.items()}
        for name, column in series.items():
            # Methods such as map would hand a Categorical's type on to numbers.
            if isinstance(column.dtype, pd.CategoricalDtype) and not column.dtype.ordered:
                series[name] = column if parse(self.code).labelled else column.astype(object)
        names = {_identifier(name): column for name, column in series.items()}
        invalid: list[Any] = []
        try:
            with np.errstate(all="ignore", invalid="call", call=lambda *why: invalid.append(why)):
                result = eval(
                    parse(self.code).program, self.scope | names | self._functions(series)
                )
        except Exception as error:
            hint = " Write a power as I(x**2)." if "^" in self.code else ""
            for name, column in columns.items():
                if isinstance(column, pd.Categorical) and not parse(self.code).labelled:
                    hint = f" {name!r} holds labels, such as {column.categories.tolist()[:1]}."
            raise ValueError(f"Cannot evaluate {self.code!r}: {error}.{hint}") from error
        if np.shape(result) not in ((size,), (size, 1)):
            raise ValueError(
                f"{self.code!r} must give one value for each of the {size} rows; it gives shape "
                f"{np.shape(result)}."
            )
        if isinstance(result, pd.Series):
            index = next(iter(series.values())).index
            require_same_index(result.index, index, f"{self.code!r} and data")
        elif not isinstance(result, pd.Categorical):
            result = pd.Series(np.ravel(result), labels)
        values = result if isinstance(result, pd.Categorical) else read_values(result, self.code)
        absent = np.any([is_missing(column) for column in columns.values()], axis=0)
        if result.dtype.kind != "f":  # a comparison with NaN gives False, not NaN
            values[absent] = np.nan
        if invalid and len(undefined := np.flatnonzero(is_missing(values) & ~absent)):
            others = f" and {len(undefined) - 1:,} others" if len(undefined) > 1 else ""
            raise ValueError(
                f"{self.code!r} is undefined in row {row_name(labels, undefined[0])}{others}. "
                "Check the term, or set such rows to NaN."
            )
        return values

    def predict(self, columns: Mapping[str, Values], labels: pd.Index | None) -> Values:
        """Evaluate the term on new rows, refusing if each row's value depends on the others."""
        values = self.evaluate(columns, labels)
        if self.is_row_wise:
            return values
        joined = self.evaluate(
            {name: join(old, columns[name]) for name, old in self.columns.items()}
        )
        if not _same(joined, join(self.evaluate(self.columns), values)):
            raise ValueError(
                f"Cannot predict at new rows: each value of {self.code!r} depends on other rows. "
                "Use center() or standardize(), which remember the sample, or make the term a "
                "column before fitting."
            )
        return values

    def require_own_unit(self) -> None:
        """Refuse pandas methods that would run from one unit of a panel into the next."""
        if found := re.search(
            r"\.(shift|diff|pct_change|rolling|ewm|expanding|cum\w+|[fb]fill)\(", self.code
        ):
            raise ValueError(
                f"In a panel, {found[1]} in {self.code!r} would cross units. Use lag(), or "
                "make it a column."
            )

    def as_known(self, rows: Integers, is_known: Flags) -> Values:
        """Evaluate some rows as one would who had seen only those among them that are known."""
        fresh = Term(self.code, self.columns, self.scope)

        def at(chosen: Integers) -> Values:
            return fresh.evaluate({name: column[chosen] for name, column in self.columns.items()})

        seen = at(rows[is_known])
        if is_known.all():
            return seen
        return join(seen, at(rows)[~is_known])[np.argsort(~is_known, kind="stable").argsort()]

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
            "C": _category,
            "I": lambda value: value,
            "Q": series.__getitem__,
            "center": lambda x: standardize(x, rescale=False),
            "standardize": standardize,
            "scale": standardize,
        }
        return {PREFIX + name: function for name, function in functions.items()}


def bind_term(code: str, frame: pd.DataFrame, scope: Mapping[str, Any], numeric: bool) -> Term:
    """Find what each name in the code refers to: a column first, then the caller's variable.

    If the term must be `numeric`, a bare column is never read as labels.
    """
    syntax = parse(code)

    def read(column: pd.Series, name: str) -> Values:
        if syntax.labelled and not term.columns:
            return as_labels(column)
        if syntax.bare:
            return (to_floats if numeric else read_values)(column, name)
        # Within an expression, whatever can be a number is one, and other text stays text.
        with suppress(ValueError):
            return to_floats(column, name)
        return read_values(column, name)

    term = Term(code, {})
    for name in syntax.quoted + syntax.variables:
        found = name if name in frame.columns else _unnormalised(name, frame)
        if found is not None:
            term.columns[found] = read(named_column(frame, found), found)
        elif name in scope and np.ndim(scope[name]) == 1 and len(scope[name]) == len(frame):
            if isinstance(scope[name], pd.Series):
                require_same_index(scope[name].index, frame.index, f"{name!r} and data")
            term.columns[name] = read(pd.Series(scope[name]), name)
        elif name in syntax.quoted or syntax.bare or not _capture(name, scope, term):
            known = ", ".join(map(repr, frame.columns[:20]))
            raise ValueError(f"{name!r} is not a column of the data. The columns are {known}.")
    for name in syntax.functions:
        if not _capture(name, scope, term):
            remedy = f"Try np.{name}" if hasattr(np, name) else "Define it, or pass eval_env="
            raise ValueError(f"The function {name!r} in {code!r} is not defined. {remedy}.")
    if not term.columns:
        raise ValueError(f"{code!r} uses no column of the data. Name a column.")
    return term


def _category(values: Any, levels: Any = None, ordered: bool | None = None) -> pd.Categorical:
    """Implement ``C``."""
    labels = as_labels(values)
    if levels is not None:
        for label in labels.remove_unused_categories().categories.tolist():
            if label not in list(levels):
                raise ValueError(f"the level {label!r} is not among levels={list(levels)}")
        labels = labels.set_categories(list(levels))
    elif ordered and not labels.ordered:
        if any(isinstance(label, str) for label in labels.categories):
            raise ValueError("text has no order of its own, so list it in levels=[...]")
        labels = labels.set_categories(sorted(labels.remove_unused_categories().categories))
    return labels if ordered is None else labels.as_ordered() if ordered else labels.as_unordered()


def _same(first: Values, second: Values) -> bool:
    if isinstance(first, pd.Categorical):
        return bool(pd.Series(first.astype(object)).equals(pd.Series(second.astype(object))))
    return np.allclose(first, second, rtol=1e-12, atol=0, equal_nan=True)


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
