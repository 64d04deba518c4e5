"""Splitting a formula into its response and its regressors.

patsy reads the syntax. Its design matrices are not used: they turn text into dummies, cannot be
saved, and silently simplify ``x**2`` and ``ret - rf``.
"""

import sys
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

Sides = tuple[str | None, tuple[str, ...]]


def callers_scope(depth: int) -> Mapping[str, Any]:
    """Return the variables visible `depth` calls above the caller."""
    frame = sys._getframe(depth + 1)
    return ChainMap(frame.f_locals, frame.f_globals)


def split_formula(formula: str) -> Sides:
    """Return the Python code of the response, if there is one, and of each regressor."""
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'ret ~ dp'; got {type(formula)}.")
    return _split(formula)


@lru_cache(maxsize=256)
def _split(formula: str) -> Sides:
    from patsy import PatsyError
    from patsy.parse_formula import parse_formula

    try:
        sides = parse_formula(formula).args
    except (PatsyError, SyntaxError, ValueError) as error:
        raise ValueError(
            f"Cannot read the formula {formula!r}. Write it like 'ret ~ dp', and quote an unusual "
            f'column name like Q("b/m").\n{error}'
        ) from None
    if len(sides) == 2 and sides[0].type != "PYTHON_EXPR":
        raise _misread(sides[0], "The left side of the formula must be one response")
    products: list[Any] = []
    regressors = tuple(dict.fromkeys(_regressors(sides[-1], products)))
    for product in products:
        factors = _regressors(product, [], within_product=True)
        if not set(factors) <= set(regressors):
            raise _misread(
                product,
                "A kernel fit includes every interaction of its regressors, so list them as in "
                f"{' + '.join(factors)!r}",
            )
    return str(sides[0].token.extra) if len(sides) == 2 else None, regressors


def _regressors(node: Any, products: list[Any], within_product: bool = False) -> list[str]:
    """List the variables in part of a formula, and put each ``a:b`` in `products`."""
    if node.type == "PYTHON_EXPR":
        return [str(node.token.extra)]
    if node.type in ("ONE", "ZERO"):  # A kernel fit has no intercept to add or remove.
        return []
    if node.type == ":" and not within_product:
        products.append(node)
        return []
    arguments = node.args[:1] if node.type == "**" else node.args
    parts = [_regressors(argument, products, within_product) for argument in arguments]
    found = [code for part in parts for code in part]
    if (
        node.type in ("+", ":")
        or (node.type == "-" and node.args[-1].type in ("ONE", "ZERO"))
        or (node.type == "*" and all(parts) and len(set(found)) == len(found))
        or (node.type == "**" and len(set(found)) > 1)
    ):
        return found
    raise _misread(node, "The right side of the formula must add up regressors, as in 'a + b'")


def _misread(node: Any, rule: str) -> ValueError:
    text = node.origin.relevant_code()
    if not node.args:
        return ValueError(f"{rule}, by name; got {text!r}.")
    return ValueError(
        f"{rule}; got {text!r}. In a formula {node.type!r} combines terms: for arithmetic write "
        f"I({text.replace(':', '*')}), and for a column with this name, Q({text!r})."
    )
