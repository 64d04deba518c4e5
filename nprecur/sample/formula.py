"""Splitting a formula into its response and its regressor.

patsy reads the syntax. Its design matrices are not used: they turn text into dummies, cannot be
saved, and silently simplify ``x**2`` and ``ret - rf``.
"""

import sys
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .columns import ONE_REGRESSOR


def callers_scope(depth: int) -> Mapping[str, Any]:
    """Return the variables visible `depth` calls above the caller."""
    frame = sys._getframe(depth + 1)
    return ChainMap(frame.f_locals, frame.f_globals)


def split_formula(formula: str) -> tuple[str | None, str | None]:
    """Return the Python code on each side of ``~``, or None for a side with no variable."""
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'ret ~ dp'; got {type(formula)}.")
    return _split(formula)


@lru_cache(maxsize=256)
def _split(formula: str) -> tuple[str | None, str | None]:
    from patsy import PatsyError
    from patsy.parse_formula import parse_formula

    try:
        sides = parse_formula(formula).args
    except (PatsyError, SyntaxError, ValueError) as error:
        raise ValueError(
            f"Cannot read the formula {formula!r}. Write it like 'ret ~ dp', and quote an unusual "
            f'column name like Q("b/m").\n{error}'
        ) from None
    response = _one_term(sides[0], "left") if len(sides) == 2 else None
    return response, _one_term(_without_intercept(sides[-1]), "right")


def _without_intercept(node: Any) -> Any:
    """Strip ``+ 1``, ``+ 0`` and ``- 1``: a kernel fit has no intercept to add or remove."""
    if node.type in ("ONE", "ZERO"):
        return None
    if node.type not in ("+", "-"):
        return node
    kept = [_without_intercept(argument) for argument in node.args]
    if kept[-1] is None:
        return kept[0]
    return kept[1] if node.type == "+" and kept[0] is None else node


def _one_term(node: Any, side: str) -> str | None:
    if node is None:
        return None
    if node.type == "PYTHON_EXPR":
        return str(node.token.extra)
    text = node.origin.relevant_code()
    if not node.args:
        raise ValueError(f"The {side} side of the formula is {text!r}, but must name a variable.")
    raise ValueError(
        f"The {side} side of the formula must be one term, as {ONE_REGRESSOR} and one response; "
        f"got {text!r}. In a formula {node.type!r} combines terms: for arithmetic write "
        f"I({text.replace(':', '*')}), and for a column with this name, Q({text!r})."
    )
