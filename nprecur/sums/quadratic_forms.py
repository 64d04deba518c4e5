"""Gaussian quadratic forms, the sum over pairs of K e_s e_t, for many vectors e at once.

The forms are two tables, with a row for each of `SCALES` and a column for each vector:
the form in K and e, and the one in their squares. A row is paired with itself too.
"""

import math
from collections.abc import Callable

import numpy as np

from .. import limits
from ..arrays import Floats
from ..kinds import CONTINUOUS, ORDERED, Kinds

SCALES = np.array([1, 1 / 2, 1 / 4, 1 / 8])  # bandwidths, in standard deviations
# K at each scale, and its square, are these powers of K at the first.
POWERS = np.array([SCALES**-2, 2 * SCALES**-2])
_SPACING = 0.4  # the lattice: in bandwidths, and in nodes on each side of a point
_REACH = 15
_TILE = 128


def standardise(x: Floats, kinds: Kinds) -> Floats:
    """Return the regressors as a matrix, with the continuous ones in standard deviations."""
    x = x.copy()
    for column, kind in zip(x.T, kinds, strict=True):
        if kind == CONTINUOUS:
            column -= column.mean()
            column /= column.std() or 1.0
    return x


def kernel_power(first: Floats, second: Floats, kinds: Kinds) -> Callable[[float | Floats], Floats]:
    """Return a function for any power of the widest kernel between standardised rows."""
    exponent = np.zeros(())
    for k, kind in enumerate(kinds):
        gap = first[..., k] - second[..., k]
        exponent = exponent + (
            gap * gap if kind == CONTINUOUS else abs(gap) if kind == ORDERED else gap != 0
        )
    # Smaller weights are zero to rounding, and would be slow to multiply.
    return lambda power: np.exp(np.maximum(exponent * (-power / 2), -200.0))


def check_forms(rows: int, kinds: Kinds, count: int) -> None:
    """Refuse forms that would take too long."""
    if kinds != (CONTINUOUS,):
        work = f"With several regressors, the square of the {rows:,} rows times reps (at least 100)"
        limits.TEST_PAIRS.check(rows * rows * max(count, 100), work)


def quadratic_forms(x: Floats, kinds: Kinds, values: Floats) -> Floats:
    """Take the forms of each column of values, for standardised regressors."""
    return (
        _lattice_forms(x[:, 0], values)
        if kinds == (CONTINUOUS,)
        else _direct_forms(x, kinds, values)
    )


def _direct_forms(x: Floats, kinds: Kinds, values: Floats) -> Floats:
    """Weigh every pair, a strip of the matrix at a time."""
    forms = np.zeros((*POWERS.shape, values.shape[1]))
    columns = values, values * values
    for start in range(0, len(x), _TILE):
        strip = slice(start, start + _TILE)
        kernel = kernel_power(x[strip, None], x[start:], kinds)
        for (kind, scale), power in np.ndenumerate(POWERS):
            weights = kernel(power)
            weights[:, _TILE:] *= 2  # for the pairs below the diagonal
            sums = weights @ columns[kind][start:]
            forms[kind, scale] += np.einsum("ij,ij->j", sums, columns[kind][strip])
    return forms


def _lattice_forms(x: Floats, vectors: Floats) -> Floats:
    """Take the forms for one regressor in linear time.

    A Gaussian is the convolution of two narrower ones, and on a fine lattice the trapezoid rule
    gives that integral to rounding. So each vector is spread onto the lattice once.
    """
    order = x.argsort()
    steps = _SPACING / np.sqrt(POWERS[:, -1])
    positions = [x[order] / step for step in steps]
    nodes = [
        np.unique(np.unique(position.round())[:, None] + np.arange(-_REACH, _REACH + 1))
        for position in positions
    ]
    spread = [np.zeros((len(lattice), vectors.shape[1])) for lattice in nodes]
    for start in range(0, len(x), _TILE):
        values = vectors[order[start : start + _TILE]]
        for kind, lattice in enumerate(nodes):
            at = positions[kind][start : start + _TILE]
            near = slice(*lattice.searchsorted([at[0] - _REACH, at[-1] + _REACH]))
            squares = np.minimum(((lattice[near, None] - at) * _SPACING) ** 2, 200.0)
            spread[kind][near] += np.exp(-squares) @ (values * values if kind else values)
    return np.array(
        [
            [_widened_form(lattice, values, scale / SCALES[-1]) for scale in SCALES]
            for lattice, values in zip(nodes, spread, strict=True)
        ]
    )


def _widened_form(nodes: Floats, values: Floats, width: float) -> Floats:
    """Return the form at `width` times the bandwidth for which the values were spread."""
    if width == 1:
        return np.einsum("ij,ij->j", values, values) * (_SPACING * math.sqrt(2 / math.pi))
    variance = width * width - 1
    form = np.zeros(values.shape[1])
    reach = 8.5 * math.sqrt(variance) / _SPACING
    for start in range(0, len(nodes), 4 * _TILE):
        strip = slice(start, start + 4 * _TILE)
        near = slice(*nodes.searchsorted([nodes[strip][0] - reach, nodes[strip][-1] + reach]))
        squares = np.minimum(((nodes[strip, None] - nodes[near]) * _SPACING) ** 2 / variance, 400.0)
        form += np.einsum("ij,ij->j", np.exp(-squares / 2) @ values[near], values[strip])
    return form * (width * _SPACING**2 / (math.pi * math.sqrt(variance)))
