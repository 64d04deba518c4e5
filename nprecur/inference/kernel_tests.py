"""Kernel tests of a constant or a linear mean, with a wild bootstrap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Floats, Integers
from ..blas import one_blas_thread
from ..estimators.least_squares import LeastSquares
from ..kinds import Kinds
from ..progress import Progress
from ..sums.quadratic_forms import POWERS, check_forms, kernel_power, quadratic_forms, standardise
from ..timeline import Timeline

BLOCKS_PER_SIGN = 2  # a sign holds for this many times the periods left out
_BATCH = 1024  # draws and rows at a time
_TILE = 128


class Verdict(NamedTuple):
    """A test's statistic at each bandwidth, and the p-value of the largest."""

    statistics: Floats
    pvalue: float


class _Draws:
    """Residuals after signs are flipped and the null is refitted. The first draw flips none."""

    def __init__(
        self,
        residuals: Floats,
        basis: Floats,
        blocks: Integers,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        self._doubled = 2 * residuals
        self._blocks = blocks
        self.count = count
        self._bits = rng.integers(256, size=(blocks.max() + 1, -(-count // 8)), dtype=np.uint8)
        self._bits[:, 0] |= 128
        self._basis = basis
        self._effects = sum(basis[rows].T @ self._flipped(rows) for rows in _tiles(len(blocks)))

    def __call__(self, rows: Integers) -> Floats:
        values = self._flipped(rows)
        values -= self._basis[rows] @ self._effects
        return values

    def _flipped(self, rows: Integers) -> Floats:
        bits = np.unpackbits(self._bits[self._blocks[rows]], axis=1, count=self.count)
        values: Floats = np.subtract(bits, 0.5)
        values *= self._doubled[rows, None]
        return values


@one_blas_thread()
def kernel_test(
    y: Floats,
    x: Floats,
    kinds: Kinds,
    linear: bool,
    timeline: Timeline,
    leave_out: int,
    reps: int,
    rng: np.random.Generator,
) -> Verdict:
    """Test that the mean is constant or linear, pairing no rows within `leave_out` periods."""
    size = len(y)
    work = f"{size:,} rows times reps={reps:,} times {1 + leave_out} (leave_out + 1)"
    limits.TEST_DRAWS.check(size * reps * (1 + leave_out), work)
    if timeline.periods is not None:
        order = timeline.periods.argsort(kind="stable")
        y = y[order]
        x = x[order]
        timeline = Timeline(size, timeline.periods[order])
    residuals = y - y.mean()
    basis = np.full((size, 1), size**-0.5)
    total = np.abs(residuals).max()
    if linear:
        null = LeastSquares(y, x, kinds)
        residuals = null.residuals
        basis = np.column_stack([basis, null.basis])
    largest = np.abs(residuals).max()
    if largest <= max(1e-13 * total, 4e-16 * np.abs(y).max()):
        return Verdict(np.zeros(POWERS.shape[1]), 1.0)

    x = standardise(x, kinds)
    slots = timeline.slots(BLOCKS_PER_SIGN * leave_out)
    blocks = slots // max(BLOCKS_PER_SIGN * leave_out, 1)
    check_forms(size, kinds, reps)
    counts = [min(_BATCH - 1, reps - done) for done in range(0, reps, _BATCH - 1)]
    exceeding = 0
    with Progress("Bootstrap", "row", size * len(counts)) as progress:
        for count in counts:
            draws = _Draws(residuals / largest, basis, blocks, count + 1, rng)
            statistics = _statistics(x, kinds, draws, slots, leave_out, progress)
            highest = statistics.max(axis=0)
            exceeding += int(np.sum(highest[1:] >= highest[0] - 1e-9))
    return Verdict(statistics[:, 0], (1 + exceeding) / (1 + reps))


def _statistics(
    x: Floats, kinds: Kinds, draws: _Draws, slots: Integers, leave_out: int, progress: Progress
) -> Floats:
    """Return Z at each bandwidth for each draw."""
    forms = quadratic_forms(x, kinds, draws, draws.count, progress)
    noise = 1e-12 * forms[1]
    for rows in _tiles(len(x)):
        reached = np.arange(rows[0], min(rows[-1] + 1 + leave_out, len(x)))
        values = draws(reached)
        for lag in range(min(leave_out + 1, len(reached))):
            first = rows[: len(reached) - lag]
            kernel = kernel_power(x[first], x[first + lag], kinds)
            pairs = (slots[first + lag] - slots[first] <= leave_out) * (2 if lag else 1)
            weights = kernel(POWERS[..., None]) * pairs
            products = values[: len(first)] * values[lag : lag + len(first)]
            forms[0] -= weights[0] @ products
            products *= products
            forms[1] -= weights[1] @ products
    # Where no two rows are near each other, there is no evidence either way.
    return forms[0] / np.sqrt(2 * np.where(forms[1] > noise, forms[1], np.inf))


def _tiles(size: int) -> Iterator[Integers]:
    return (np.arange(start, min(start + _TILE, size)) for start in range(0, size, _TILE))
