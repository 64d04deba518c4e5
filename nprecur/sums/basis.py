"""The terms of a local polynomial in several regressors, and its least-squares solution."""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers

MAX_CROSSED = 4  # continuous regressors up to which a quadratic has cross terms
_SINGULAR = 1e-12  # a term this nearly explained by the earlier ones adds nothing
_UNRESOLVED = 1e-8  # and one this nearly explained has no slope worth the name


class Monomials(NamedTuple):
    """Products of the distances u. Each is an earlier one, its parent, times one more distance."""

    parent: Integers
    axis: Integers
    sign: Floats  # the factor when source and target trade places
    terms: int  # how many of them, from the first, make up the polynomial


class Basis(NamedTuple):
    """A polynomial's terms, and the monomial that each pair of them multiplies to."""

    monomials: Monomials
    degrees: Integers
    products: Integers


class Solution(NamedTuple):
    """The weight of a source is its kernel weight times the polynomial with these coefficients.

    Attributes
    ----------
    sensitivity : ndarray
        By how much an error in the sums is magnified.
    leverage : ndarray
        The fit is shrunk where this exceeds the effective number of rows.
    """

    coefficients: Floats
    sensitivity: Floats
    leverage: Floats


@cache
def basis_for(degree: int, limits: tuple[int, ...]) -> Basis:
    """List the terms up to a degree, given the highest power that each regressor can support.

    A term is the sorted tuple of its factors. Cubic terms are powers of one regressor.
    """
    terms = [
        term
        for size in range(degree + 1)
        for term in combinations_with_replacement(range(len(limits)), size)
        if all(term.count(axis) <= limits[axis] for axis in term)
        and (len(set(term)) < 2 or (size == 2 and len(limits) <= MAX_CROSSED))
    ]
    pairs = [[tuple(sorted(first + second)) for second in terms] for first in terms]
    every = terms + sorted(
        {pair for row in pairs for pair in row} - set(terms), key=lambda t: (len(t), t)
    )
    place = {term: k for k, term in enumerate(every)}
    monomials = Monomials(
        np.array([place[term[:-1]] for term in every], np.int64),
        np.array([term[-1] if term else 0 for term in every], np.int64),
        np.array([(-1.0) ** len(term) for term in every]),
        len(terms),
    )
    products = np.array([[place[pair] for pair in row] for row in pairs], np.int64)
    return Basis(monomials, np.array([len(term) for term in terms]), products)


def solve(
    basis: Basis, moments: Floats, term: int, n_eff: Floats | None, strict: bool, growth: float = 1
) -> Solution:
    """Find the weights of the polynomial's constant, or of the slope that is its `term`.

    The terms are made orthogonal under the kernel weights. Those of each degree are then shrunk
    together, by `n_eff` over their leverage if that is below one, so the regressors' order does
    not matter. Coefficients are NaN where there is no answer, or if `strict`, no full answer.
    """
    with np.errstate(all="ignore"):
        if len(basis.degrees) > 1:
            return _combine(basis, moments, term, n_eff, strict, growth)
        inverse = np.where(moments[0] > 0, 1 / moments[0], np.nan)
        return Solution(inverse[None], inverse, np.zeros(len(inverse)))


def _orthogonalise(basis: Basis, moments: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the orthogonal polynomials, their norms and inverse norms, and the terms' norms."""
    gram = moments[basis.products]
    raw = np.einsum("kki->ki", gram).copy()
    polynomials = np.zeros_like(gram)
    np.einsum("kki->ki", polynomials)[:] = 1
    norms = np.empty_like(raw)
    inverses = np.empty_like(raw)
    for k in range(len(raw)):
        floor = _SINGULAR * raw[k] + 1e-300
        norms[k] = np.maximum(gram[k, k], floor)
        inverses[k] = (gram[k, k] > floor) / norms[k]
        shares = (gram[k + 1 :, k] * inverses[k])[:, None]
        gram[k + 1 :, k + 1 :] -= shares * gram[k, k + 1 :]
        polynomials[k + 1 :, : k + 1] -= shares * polynomials[k, : k + 1]
    return polynomials, norms, inverses, raw


def _combine(
    basis: Basis, moments: Floats, term: int, n_eff: Floats | None, strict: bool, growth: float
) -> Solution:
    mass = moments[0]
    polynomials, norms, inverses, raw = _orthogonalise(basis, moments)
    wanted = polynomials[:, term]
    reach = polynomials[:, 0] ** 2
    if term:  # A few rows can fix a curve's level and yet leave its slope wild.
        reach += wanted**2 * (basis.degrees > 1)[:, None]
    by_degree = np.add.reduceat(reach / norms, np.flatnonzero(np.diff(basis.degrees, prepend=-1)))
    by_degree[0] = 0
    leverage = np.maximum.accumulate(by_degree) * mass
    gains = wanted * inverses
    if n_eff is not None:
        gains *= np.minimum(n_eff / leverage, 1)[basis.degrees]
    coefficients = np.einsum("ki,kji->ji", gains, polynomials)

    needed = np.abs(wanted) > 1e-6
    lost = (inverses == 0) & strict
    if term:
        lost |= (norms <= _UNRESOLVED * raw + 1e-300) & (basis.degrees == 1)[:, None]
    coefficients[:, (lost & needed).any(axis=0) | ~(mass > 0)] = np.nan
    sizes = np.einsum("kji,j->ki", np.abs(polynomials), float(growth) ** basis.degrees)
    return Solution(coefficients, (sizes * sizes / norms).max(axis=0), leverage[-1])
