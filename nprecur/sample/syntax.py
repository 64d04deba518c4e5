"""What the code of a formula's term says, before it meets any data."""

import ast
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

PREFIX = "_formula_"
BASES = ("bs", "cr", "cc", "te")
_FORMULA_FUNCTIONS = ("C", "I", "Q", "center", "standardize", "scale")
_ARITHMETIC = (
    ast.Expression, ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List,
    ast.Tuple, ast.keyword, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context,
)  # fmt: skip


class Syntax(ast.NodeVisitor):
    """The names in a term, by role. Formula functions are renamed, so nothing can shadow them.

    Attributes
    ----------
    bare : bool
        Whether the term is one column and nothing more.
    labelled : bool
        Whether it is ``C`` of one column, whose values are then labels whatever they look like.
    """

    def __init__(self, code: str) -> None:
        self.variables: list[str] = []
        self.functions: list[str] = []
        self.quoted: list[str] = []
        self._code = code
        self._tree = tree = parse_code(code)
        self.bare = _is_column(tree.body)
        match tree.body:
            case ast.Call(ast.Name("C"), [inner, *_]):
                self.labelled = _is_column(inner)
            case _:
                self.labelled = False
        self._bound = {
            node.arg if isinstance(node, ast.arg) else node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.arg)
            or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        }
        self.visit(tree)
        self.program = compile(tree, "<formula>", "eval")

    def is_row_wise(self, scope: Mapping[str, Any]) -> bool:
        """Tell whether each value is certain to depend on its own row alone."""

        def passes(node: ast.AST) -> bool:
            match node:
                case ast.Call(ast.Name(name), arguments, keywords) if name.startswith(PREFIX):
                    # Without `levels`, the places of ordered levels depend on which occur.
                    learns = {keyword.arg for keyword in keywords} == {"ordered"}
                    plain = name.removeprefix(PREFIX) in ("C", "I", "Q") and not learns
                    return plain and all(map(passes, [*arguments, *keywords]))
                case ast.Call(function, arguments, []):
                    return _is_elementwise(function, scope) and all(map(passes, arguments))
                case ast.MatMult():
                    return False
            return isinstance(node, _ARITHMETIC) and all(map(passes, ast.iter_child_nodes(node)))

        return passes(self._tree)

    def visit_Name(self, node: ast.Name) -> None:
        """Note a variable."""
        if node.id not in self._bound and node.id not in self.variables:
            self.variables.append(node.id)

    def visit_Call(self, node: ast.Call) -> None:
        """Note a function or a quoted column."""
        if (quoted := _quotes(node)) is not None:
            self.quoted.append(quoted)
        if not isinstance(node.func, ast.Name):
            self.visit(node.func)
        elif node.func.id in BASES:
            raise ValueError(
                f"{self._code!r} makes a basis, which a kernel fit does not need. Use the column "
                "itself, or write the smooth terms as s(x)."
            )
        elif node.func.id in _FORMULA_FUNCTIONS:
            if node.func.id == "C":  # Contrasts code dummies, and a kernel fit has none.
                node.args = node.args[:1]
                node.keywords = [keyword for keyword in node.keywords if keyword.arg != "contrast"]
            node.func.id = PREFIX + node.func.id
        else:
            self.functions.append(node.func.id)
        for argument in (*node.args, *node.keywords):
            self.visit(argument)


def parse_code(code: str, as_typed: str | None = None) -> ast.Expression:
    """Parse one term, or say how to quote it."""
    try:
        return ast.parse(code.strip(), mode="eval")
    except SyntaxError:
        text = as_typed or code
        raise ValueError(
            f"Cannot read {text!r} in the formula. If it is a column's name, write Q({text!r})."
        ) from None


parse = lru_cache(maxsize=256)(Syntax)


def _quotes(node: ast.expr) -> str | None:
    match node:
        case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return name
    return None


def _is_column(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or _quotes(node) is not None


def _is_elementwise(node: ast.expr, scope: Mapping[str, Any]) -> bool:
    match node:
        case ast.Name(name):
            function = scope.get(name, np.abs if name == "abs" else None)
        case ast.Attribute(ast.Name(module), name):
            function = getattr(scope.get(module), name, None)
        case _:
            return False
    return isinstance(function, np.ufunc) and function.signature is None
