"""One continuous regressor sorted once, with ties merged, ready for any number of fits."""

import math

import numpy as np

from ..arrays import Floats, Integers
from ..lazy import cached_property
from .sorting import gather, sort_with_order, unsort

_SMALLEST = 1e-100  # in scaled units; squares and cubes stay representable
_LARGEST = 1e100


def binary_scale(size: float) -> float:
    """Return a power of two near `size`. Dividing by it changes no digits."""
    return math.ldexp(1.0, max(math.frexp(size)[1], -1000))


def typical(values: Floats) -> float:
    """Return one of the values from near their middle, at almost no cost."""
    spaced = values[:: 1 + len(values) // 64].copy()
    spaced.sort()
    return float(spaced[len(spaced) // 2])


class Margin:
    """The values of x in increasing order, in units where the largest is about one.

    Attributes
    ----------
    order : ndarray
        The original position of each sorted row.
    rows : ndarray
        The sorted, scaled values.
    distinct : ndarray
        The distinct values, which serve as the sources of kernel sums.
    weights : ndarray or None
        The weight of each sorted row.
    """

    def __init__(
        self, x: Floats, weights: Floats | None = None, order: Integers | None = None
    ) -> None:
        self.rows, self.order = sort_with_order(x) if order is None else (x.take(order), order)
        self.weights = None if weights is None else weights.take(self.order)
        self.mass = float(len(x) if weights is None else weights.sum())
        self.low = float(self.rows[0])
        self.high = float(self.rows[-1])
        self.scale = binary_scale(max(-self.low, self.high))
        self.rows *= 1 / self.scale
        self.extent = float(self.rows[-1] - self.rows[0])
        self.size = len(x)
        changes = self.rows[1:] != self.rows[:-1]
        self._starts = None if changes.all() else np.flatnonzero(np.append(True, changes))
        self.distinct = self.rows if self._starts is None else self.rows[self._starts]

    @cached_property
    def source_of_row(self) -> Integers:
        """For each sorted row, its position among the distinct values."""
        sources = np.arange(len(self.distinct), dtype=np.int64)
        if self._starts is None:
            return sources
        return sources.repeat(np.diff(self._starts, append=self.size))

    @cached_property
    def source_of_original_row(self) -> Integers:
        """The same for each row in the original order."""
        return unsort(self.source_of_row, self.order)

    @cached_property
    def in_original_order(self) -> Floats:
        """The scaled values, unsorted."""
        return unsort(self.rows, self.order)

    @cached_property
    def count_columns(self) -> Floats:
        """Weights for kernel sums that involve no response."""
        return self.columns(np.zeros(self.size))[1]

    def columns(
        self, values: Floats, offset: float = 0.0, scale: float = 1.0
    ) -> tuple[Floats, Floats]:
        """Sort ``(values - offset) / scale``. Return it, and each source's weight and sum."""
        columns = np.empty((2, len(self.distinct)))
        plain = self._starts is None and self.weights is None
        by_row = columns[1] if plain else np.empty(self.size)
        gather(values, self.order, by_row)
        by_row -= offset
        by_row *= 1 / scale
        if plain:
            columns[0] = 1.0
            return by_row, columns
        weights = np.ones(self.size) if self.weights is None else self.weights
        for column, each in zip(columns, (weights, weights * by_row), strict=True):
            column[:] = each if self._starts is None else np.add.reduceat(each, self._starts)
        return by_row, columns

    @property
    def bulk(self) -> float:
        """The range of the middle 98% of the distinct values."""
        trimmed = len(self.distinct) // 100
        return float(self.distinct[-1 - trimmed] - self.distinct[trimmed])

    def gap(self, level: float) -> float:
        """Return a quantile of the gaps between distinct values, from a few hundred of them."""
        stride = 1 + len(self.distinct) // 256
        gaps = self.distinct[1::stride] - self.distinct[:-1:stride]
        gaps.sort()
        return max(float(gaps[int(level * len(gaps))]), _SMALLEST)

    def extent_with(self, targets: Floats) -> float:
        """Return the width of the interval about the sources' centre that holds sorted targets."""
        if not len(targets):
            return self.extent
        centre = float(self.rows[0] + self.rows[-1]) / 2
        return max(self.extent, 2 * (centre - float(targets[0])), 2 * (float(targets[-1]) - centre))

    def scaled_bandwidth(self, bw: float) -> float:
        """Convert a bandwidth to scaled units."""
        scaled = bw / self.scale
        return _SMALLEST if scaled < _SMALLEST else scaled if scaled < _LARGEST else math.inf

    def scaled_points(self, points: Floats) -> Floats:
        """Convert points to scaled units."""
        limit = min(self.scale * 1e30, 1e308)
        return np.minimum(np.maximum(points, -limit), limit) / self.scale

    def rows_within(self, low: float, high: float) -> int:
        """Count the rows in a closed interval."""
        ends = self.scaled_points(np.array([low, high]))
        return int(self.rows.searchsorted(ends[1], "right") - self.rows.searchsorted(ends[0]))
