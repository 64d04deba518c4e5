"""The parts of a formula that need the time axis: ``lag`` and ``trend``."""

import ast
from collections.abc import Mapping
from typing import Any

from .syntax import parse_code

TREND = "trend()"


class TimeTerms(ast.NodeTransformer):
    """Rewrites terms to use columns that are derived from the time axis.

    Attributes
    ----------
    derived : dict
        By name, such as ``x.L1``, the code that is lagged and by how much. The trend has None.
    constants : dict
        The user's variables that give a lag.
    """

    def __init__(self, scope: Mapping[str, Any]) -> None:
        self._scope = scope
        self.constants: dict[str, Any] = {}
        self.derived: dict[str, tuple[str | None, int]] = {}

    def split(self, code: str, keep_lag: bool = False) -> tuple[str, str, int]:
        """Return a term's code as written and as rewritten, less its outer lag, and that lag."""
        if "lag" not in code and "trend" not in code:
            return code, code, 0
        node = parse_code(code).body
        total = 0
        while not keep_lag and (lagged := self._lag(node)):
            node = lagged[0]
            total = total + lagged[1]
        written = ast.unparse(node) if total else code
        before = ast.dump(node)
        node = self.visit(node)
        return written, written if ast.dump(node) == before else ast.unparse(node), total

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Put a column in the place of a lag or a trend."""
        if lagged := self._lag(node):
            name = f"{ast.unparse(lagged[0])}.L{lagged[1]}"
            self.derived[name] = ast.unparse(self.visit(lagged[0])), lagged[1]
        elif self._calls(node, "trend") and not node.args:
            name = TREND
            self.derived[name] = None, 0
        else:
            return self.generic_visit(node)
        return ast.Call(ast.Name("Q"), [ast.Constant(name)], [])

    def _calls(self, node: ast.AST, name: str) -> bool:
        return getattr(getattr(node, "func", None), "id", None) == name and not callable(
            self._scope.get(name)
        )

    def _lag(self, node: ast.expr) -> tuple[ast.expr, int] | None:
        if not isinstance(node, ast.Call) or not self._calls(node, "lag"):
            return None
        inner, *rest = [*node.args, *(keyword.value for keyword in node.keywords)] or [node]
        given = rest[0] if rest else ast.Constant(1)
        periods = (
            self._scope.get(given.id)
            if isinstance(given, ast.Name)
            else getattr(given, "value", None)
        )
        if inner is node or len(rest) > 1 or not hasattr(periods, "__index__") or periods < 0:  # type: ignore[operator]
            raise ValueError(
                f"Cannot read {ast.unparse(node)!r}. Write it like lag(x, 2), with no negative lag."
            )
        self.constants |= {given.id: periods} if isinstance(given, ast.Name) else {}
        return inner, int(periods)  # type: ignore[arg-type]
