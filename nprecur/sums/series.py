"""Compiled loops along time: filters and products of neighbours."""

import numpy as np

from ..arrays import Floats, Integers
from .compiling import compiled
from .lanes import WIDTH, add_to, load_until, spread, total


def filter_columns(
    line: Floats, taps: Floats, feedback: Floats | None = None, backward: bool = False
) -> Floats:
    """Return out[t] = sum of taps[k] line[t - k] + sum of feedback[k] out[t - 1 - k], by column.

    With `backward`, time runs the other way.
    """
    matrix = np.ascontiguousarray(line.reshape(len(line), -1), float)
    out = np.zeros(matrix.shape)
    feedback = np.empty(0) if feedback is None else np.ascontiguousarray(feedback)
    _filter(matrix, np.ascontiguousarray(taps), feedback, -1 if backward else 1, out)
    return out.reshape(line.shape)


@compiled
def _filter(line: Floats, taps: Floats, feedback: Floats, direction: int, out: Floats) -> None:
    size, width = line.shape
    for step in range(size):
        t = step if direction > 0 else size - 1 - step
        row = out[t]
        for k in range(min(len(taps), step + 1)):
            tap = taps[k]
            source = line[t - direction * k]
            for j in range(width if tap else 0):
                row[j] += tap * source[j]
        for k in range(min(len(feedback), step)):
            tap = feedback[k]
            source = out[t - direction * (k + 1)]
            for j in range(width if tap else 0):
                row[j] += tap * source[j]


def squared_exposures(columns: Floats, origins: Integers, sizes: Floats, taps: Floats) -> Floats:
    """Return each column's sum over t of (sum over rows and c of column sizes[c, t] taps[c, k])^2.

    A row's k is t less its origin, and the origins increase.
    """
    width = columns.shape[1]
    sums = np.zeros(width + WIDTH)
    room = np.empty(taps.shape[1])
    _squared_exposures(np.ascontiguousarray(columns), origins, sizes, taps, room, sums)
    return sums[:width]


@compiled
def _squared_exposures(
    columns: Floats, origins: Integers, sizes: Floats, taps: Floats, shares: Floats, sums: Floats
) -> None:
    count, width = columns.shape
    first = last = t = 0  # The rows from first to before last reach period t.
    while first < count:
        t = max(t, origins[first])
        if t >= sizes.shape[1]:
            return
        while last < count and origins[last] <= t:
            last += 1
        for i in range(first, last):
            share = 0.0
            for c in range(len(taps)):
                share += sizes[c, t] * taps[c, np.uint64(t - origins[np.uint64(i)])]
            shares[np.uint64(i - first)] = share
        for j in range(0, width, WIDTH):
            exposure = spread(0.0)
            for i in range(first, last):
                exposure += load_until(columns, (i, j), width, 0.0) * shares[np.uint64(i - first)]
            add_to(sums, j, exposure * exposure)
        t += 1
        first += t - origins[first] >= taps.shape[1]


def lagged_products(line: Floats, lags: int) -> Floats:
    """Return, in two rows, the sums of line[t] line[t - k] and of their squares, from k = 0."""
    sums = np.empty((2, lags + 1))
    _lagged_products(np.ascontiguousarray(line), sums)
    return sums


@compiled
def _lagged_products(line: Floats, sums: Floats) -> None:
    for lag in range(sums.shape[1]):
        plain = squared = spread(0.0)
        for t in range(lag, len(line), WIDTH):
            product = load_until(line, t, len(line), 0.0) * load_until(
                line, t - lag, len(line), 0.0
            )
            plain += product
            squared += product * product
        sums[0, lag] = total(plain)
        sums[1, lag] = total(squared)
