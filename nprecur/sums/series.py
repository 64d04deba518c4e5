"""Compiled loops along time: filters and products of neighbours."""

import numpy as np

from ..arrays import Floats
from .compiling import compiled
from .lanes import WIDTH, load_until, spread, total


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
