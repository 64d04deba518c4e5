"""Local lines and parabolas on an even lattice: a whole ladder of bandwidths for little.

These fits only guide a search. Rows are shared between the two nodes around them and the fit is
interpolated, at several nodes to a bandwidth, so the sums of squares are good to a few digits.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .boxes import advance
from .compiling import compiled, inlined
from .kernels import Profile
from .lanes import WIDTH, load, load_until, spread, store, total, where

WIDTHS = np.array([8.0, 8.0 / 2**0.5])  # a level's two Gaussian bandwidths, in cells
SQUARES, FREEDOM, OPTIMISM = range(3)
_PAD = 32  # nodes that a kernel can reach
_RIDGE = 0.02  # rows; it leaves an isolated row with a constant, where a line would be singular


class Level(NamedTuple):
    """Fits at one lattice's two bandwidths, each of degree 1 and 2.

    Attributes
    ----------
    statistics : ndarray
        By bandwidth and degree: the sum of squared residuals, the smoother's trace, and the
        squared residuals times their leverage.
    fits : ndarray
        By bandwidth and degree, the fit at each node.
    """

    bandwidths: Floats
    statistics: Floats
    fits: Floats


@cache
def _taps(kernel: Profile) -> tuple[Floats, Floats]:
    """Return a level's bandwidths in cells, and K(u) u^k for each at the nodes on one side."""
    widths = WIDTHS if kernel.is_gaussian else 2 * WIDTHS
    u = np.arange(_PAD + 1) / widths[:, None]
    weights = np.exp(-u * u / 2) if kernel.is_gaussian else kernel.polynomial(1)(u) * (u <= 1)
    weights[:, 0] /= 2  # The centre is visited from both sides.
    return widths, np.ascontiguousarray(weights[..., None] * u[..., None] ** np.arange(5))


def fit_level(
    x: Floats, y: Floats, weights: Floats, counted: tuple[float, float], cells: int, kernel: Profile
) -> Level:
    """Fit sorted rows, and judge by those whose x is in `counted`. `weights` can be empty."""
    widths, taps = _taps(kernel)
    step = (x[-1] - x[0]) / cells
    length = cells + 2 * _PAD + 3 * WIDTH
    table = np.zeros((12, length))
    statistics = np.zeros((2, 2, 3))
    first = max(int((counted[0] - x[0]) / step), 0)
    last = min(int((counted[1] - x[0]) / step) + 1, cells)
    fits = np.zeros((2, 2, length))
    _fit_level(x, y, weights, cells, first, last, taps, table, fits, statistics)
    return Level(widths * step, statistics, fits[..., _PAD : _PAD + cells + 1])


def cell_moments(x: Floats, y: Floats, cells: int) -> Floats:
    """Return the table of `_take_moments` for sorted rows, with a column for each node."""
    table = np.zeros((8, _PAD + cells + 1))
    _take_moments(x, y, np.empty(0), cells, table)
    return np.ascontiguousarray(table[:, _PAD:])


@compiled
def _take_moments(x: Floats, y: Floats, weights: Floats, cells: int, table: Floats) -> None:
    """Fill rows 0-5 with each cell's moments, and rows 6-7 with each node's weight and sum."""
    step = (x[len(x) - 1] - x[0]) / cells
    start = 0
    for cell in range(cells):
        stop = advance(x, start, len(x), x[0], (cell + 1) * step if cell < cells - 1 else np.inf)
        if stop == start:
            continue
        mass = first = second = plain = tilted = squares = spread(0.0)
        for i in range(start, stop, WIDTH):
            place = (load_until(x, i, stop, x[start]) - x[0]) * (1 / step) - cell
            value = load_until(y, i, stop, 0.0)
            weight = where(load_until(x, i, stop, np.inf) < np.inf, 1.0, 0.0)
            if len(weights):
                weight = load_until(weights, i, stop, 0.0)
            mass += weight
            first += weight * place
            second += weight * place * place
            plain += weight * value
            tilted += weight * value * place
            squares += weight * value * value
        at = _PAD + cell
        table[0, at] = total(mass)
        table[1, at] = total(first)
        table[2, at] = total(second)
        table[3, at] = total(plain)
        table[4, at] = total(tilted)
        table[5, at] = total(squares)
        table[6, at] += table[0, at] - table[1, at]
        table[6, at + 1] += table[1, at]
        table[7, at] += table[3, at] - table[4, at]
        table[7, at + 1] += table[4, at]
        start = stop


@inlined
def _fit_nodes(cells: int, taps: Floats, table: Floats) -> None:
    """Fill rows 8-9 with the fits of degree 1 and 2, and rows 10-11 with their leverages."""
    for at in range(_PAD, _PAD + cells + 1, WIDTH):
        s0 = s1 = s2 = s3 = s4 = t0 = t1 = t2 = spread(0.0)
        for lag in range(min(_PAD, cells) + 1):
            right = load(table, (6, at + lag))
            left = load(table, (6, at - lag))
            s0 += (right + left) * taps[lag, 0]
            s1 += (right - left) * taps[lag, 1]
            s2 += (right + left) * taps[lag, 2]
            s3 += (right - left) * taps[lag, 3]
            s4 += (right + left) * taps[lag, 4]
            right = load(table, (7, at + lag))
            left = load(table, (7, at - lag))
            t0 += (right + left) * taps[lag, 0]
            t1 += (right - left) * taps[lag, 1]
            t2 += (right + left) * taps[lag, 2]
        inverse = 1.0 / (s0 + 1e-300)
        centre = s1 * inverse
        square = s2 * inverse
        spread_inverse = 1.0 / (s2 - centre * s1 + _RIDGE)
        moment = t1 - centre * t0
        fit = t0 * inverse - centre * moment * spread_inverse
        leverage = inverse + centre * centre * spread_inverse
        store(table, (8, at), fit)
        store(table, (10, at), leverage)
        skew = s3 - centre * s2
        share = skew * spread_inverse
        at_node = share * centre - square
        gain = at_node / (s4 - square * s2 - share * skew + _RIDGE)
        store(table, (9, at), fit + gain * (t2 - square * t0 - share * moment))
        store(table, (11, at), leverage + gain * at_node)


@compiled
def _fit_level(
    x: Floats,
    y: Floats,
    weights: Floats,
    cells: int,
    first: int,
    last: int,
    taps: Floats,
    table: Floats,
    fits: Floats,
    statistics: Floats,
) -> None:
    _take_moments(x, y, weights, cells, table)
    stop = _PAD + last
    for rung in range(2):
        _fit_nodes(cells, taps[rung], table)
        for degree in range(2):
            raw = table[8 + degree]
            fit = fits[rung, degree]
            end = _PAD + cells
            raw[_PAD - 1] = 3 * (raw[_PAD] - raw[_PAD + 1]) + raw[_PAD + 2]
            raw[end + 1] = 3 * (raw[end] - raw[end - 1]) + raw[end - 2]
            # Sharing and interpolating each smooth a little, which this takes back.
            for at in range(_PAD, end + 1, WIDTH):
                bend = load(raw, at - 1) + load(raw, at + 1) - 2.0 * load(raw, at)
                store(fit, at, load(raw, at) - bend * (1 / 6))
            squares = freedom = optimism = spread(0.0)
            for at in range(_PAD + first, stop, WIDTH):
                mass = load_until(table, (0, at), stop, 0.0)
                moment = load(table, (1, at))
                level = load(fit, at)
                rise = load(fit, at + 1) - level
                own = load(table, (5, at)) + level * (level * mass - 2.0 * load(table, (3, at)))
                own += rise * (2.0 * (level * moment - load(table, (4, at))))
                own = where(mass > 0.0, own + rise * rise * load(table, (2, at)), 0.0)
                leverage = 0.5 * (
                    load(table, (10 + degree, at)) + load(table, (10 + degree, at + 1))
                )
                leverage = where(mass > 0.0, leverage, 0.0)
                squares += own
                freedom += where(leverage < 1.0, leverage, 1.0) * mass
                optimism += own * where(leverage < 0.5, leverage / (1.0 - leverage), 1.0)
            statistics[rung, degree, SQUARES] = total(squares)
            statistics[rung, degree, FREEDOM] = total(freedom)
            statistics[rung, degree, OPTIMISM] = total(optimism)
