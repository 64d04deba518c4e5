"""Splitting a formula into its response and its regressors.

patsy reads the syntax. Its design matrices are not used: they turn text into dummies, cannot be
saved, and silently simplify ``x**2`` and ``ret - rf``.
"""

import ast
import sys
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ..kinds import Effect
from .syntax import BASES, parse_code


class Formula(NamedTuple):
    """The Python code of the response, if there is one, and of each regressor, and any terms."""

    response: str | None
    regressors: tuple[str, ...]
    effects: tuple[Effect, ...] = ()


def callers_scope(eval_env: Any) -> Mapping[str, Any]:
    """Return the variables of the code that called ``from_formula``, or of `eval_env`."""
    if not isinstance(eval_env, int):
        return getattr(eval_env, "namespace", eval_env)
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_name == "from_formula":  # A subclass may wrap it.
        frame = frame.f_back
    for _ in range(eval_env):
        frame = frame.f_back or frame
    return ChainMap(frame.f_locals, frame.f_globals)


def split_formula(formula: str, scope: Mapping[str, Any]) -> Formula:
    """Read a formula, in which ``s`` makes a smooth term unless it is a function in `scope`."""
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'ret ~ dp'; got {type(formula)}.")
    return _split(formula, not callable(scope.get("s")))


@lru_cache(maxsize=256)
def _split(formula: str, smooths: bool) -> Formula:
    from patsy import ModelDesc, PatsyError
    from patsy.parse_formula import parse_formula

    try:
        sides = parse_formula(formula).args
        codes = [code for side in sides for code in _codes(side)]
        if len(sides) == 2 and sides[0].type != "PYTHON_EXPR":
            raise _misread(sides[0], "The left side of the formula must be one response")
        response = codes[0] if len(sides) == 2 else None
        if smooths and any(map(_smooth, codes)):
            _refuse_powers(sides[-1])
            return Formula(response, *_effects(ModelDesc.from_formula(formula).rhs_termlist))
    except (PatsyError, SyntaxError) as error:
        raise ValueError(
            f"Cannot read the formula {formula!r}. Write it like 'ret ~ dp', and quote an unusual "
            f'column name like Q("b/m").\n{error}'
        ) from None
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
    return Formula(response, regressors)


def _codes(node: Any) -> list[str]:
    if node.type != "PYTHON_EXPR":
        return [code for argument in node.args for code in _codes(argument)]
    parse_code(str(node.token.extra), node.origin.relevant_code())
    return [str(node.token.extra)]


def _refuse_powers(node: Any) -> None:
    """Refuse ``x**2``, which patsy would silently read as x."""
    if node.type == "**" and len(set(_codes(node.args[0]))) == 1:
        raise _misread(node, "A linear term cannot be raised to a power")
    for argument in node.args:
        _refuse_powers(argument)


def _smooth(code: str) -> ast.Call | None:
    match parse_code(code).body:
        case ast.Call(ast.Name("s")) as call:
            return call
    return None


def _effects(terms: list[Any]) -> tuple[tuple[str, ...], tuple[Effect, ...]]:
    """Turn patsy's terms into regressors, and the effects that are made of them."""
    regressors: dict[str, int] = {}

    def place(node: ast.expr) -> int:
        return regressors.setdefault(ast.unparse(node), len(regressors))

    effects = []
    for term in (term for term in terms if term.factors):
        calls = [_smooth(factor.code) for factor in term.factors]
        if not any(calls):
            nodes, codings = zip(*(_coding(factor.code) for factor in term.factors), strict=True)
            effects.append(Effect(term.name(), tuple(map(place, nodes)), None, codings))
        elif (
            len(calls) > 1
            or not calls[0]
            or not calls[0].args
            or {k.arg for k in calls[0].keywords} - {"by"}
        ):
            raise ValueError(
                f"Cannot read {term.name()!r}. A smooth term is s(x), s(x, z) or s(z, by=x), on "
                "its own. It takes no other option, since cross-validation sets its smoothness."
            )
        else:
            smoothed = tuple(dict.fromkeys(map(place, calls[0].args)))
            by = next((place(keyword.value) for keyword in calls[0].keywords), None)
            effects.append(Effect(term.name(), smoothed, by))
    return tuple(regressors), tuple(effects)


def _coding(code: str) -> tuple[ast.expr, str]:
    """Split a linear factor into its regressor, and how patsy makes columns of that, called _x."""
    node = parse_code(code).body
    match node:
        case ast.Call(ast.Name(name), [inner, *others], keywords) if name == "C" or name in BASES:
            kept = [keyword for keyword in keywords if keyword.arg not in ("levels", "ordered")]
            coding = ast.unparse(ast.Call(ast.Name(name), [ast.Name("_x"), *others], kept))
            return node if name == "C" else inner, coding
    return node, "_x"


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
