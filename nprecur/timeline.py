"""Where the rows of a sample lie in time."""

import numpy as np

from .arrays import Floats, Integers, dot


class Timeline:
    """The period of each row, for sums over neighbours in time.

    Parameters
    ----------
    size : int
        The number of rows.
    periods : ndarray, optional
        Distinct period numbers in any order. By default the rows are consecutive periods.
    """

    def __init__(self, size: int, periods: Integers | None = None) -> None:
        self.size = size
        self.periods = periods

    def slots(self, reach: int) -> Integers:
        """Number the rows from zero, keeping distances up to `reach` and shortening longer gaps."""
        if self.periods is None:
            return np.arange(self.size, dtype=np.int64)
        order = self.periods.argsort(kind="stable")
        steps = np.minimum(np.diff(self.periods[order]), reach + 1)
        slots = np.zeros(self.size, np.int64)
        slots[order[1:]] = steps.cumsum()
        return slots

    def lay_out(self, values: Floats, reach: int, fill: float = 0.0) -> Floats:
        """Put the last axis of `values` in time order, with `fill` in the gaps."""
        if self.periods is None:
            return values
        slots = self.slots(reach)
        line = np.full((*values.shape[:-1], slots.max() + 1), fill)
        line[..., slots] = values
        return line

    def neighbours(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the values that have a predecessor one period earlier, and those predecessors."""
        line = self.lay_out(values, 1, np.nan)
        if len(line) == len(values):
            return line[1:], line[:-1]
        paired = ~np.isnan(line[1:] + line[:-1])
        return line[1:][paired], line[:-1][paired]

    def autocorrelations(self, values: Floats, lags: int) -> Floats:
        """Return the autocorrelations at lags 1 to `lags`, or zeros for constant values."""
        line = self.lay_out(values - values.mean(), lags)
        products = np.array([dot(line[lag:], line[:-lag]) for lag in range(1, lags + 1)])
        return products / (dot(line, line) or 1.0)

    def longest_block(self) -> int:
        """Return the most periods that can be left out on each side of every row."""
        if self.periods is None:
            return self.size // 2 - 1
        first = self.periods.min()
        last = self.periods.max()
        return int(np.maximum(self.periods - first, last - self.periods).min()) - 1
