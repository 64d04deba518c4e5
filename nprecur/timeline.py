"""Where the rows of a sample lie in time."""

import numpy as np

from .arrays import Floats, Integers, dot
from .lazy import cached_property

UNIT_STRIDE = 1 << 38


def slots_of(periods: Integers, reach: int) -> Integers:
    """Number periods from zero, keeping distances up to `reach` and shortening longer gaps."""
    order = periods.argsort(kind="stable")
    slots = np.zeros(len(periods), np.int64)
    slots[order[1:]] = np.minimum(np.diff(periods[order]), reach + 1).cumsum()
    return slots


class Timeline:
    """The period of each row, for sums over neighbours in time.

    Parameters
    ----------
    size : int
        The number of rows.
    periods : ndarray, optional
        Distinct period numbers in any order. By default the rows are consecutive periods. In a
        panel, each unit's periods lie `UNIT_STRIDE` beyond the last one's, so nothing that
        follows time crosses from one unit to another.
    """

    def __init__(self, size: int, periods: Integers | None = None, is_panel: bool = False) -> None:
        self.is_panel = is_panel
        self.size = size
        self.periods = periods

    @cached_property
    def numbers(self) -> Integers:
        """The period of each row."""
        return np.arange(self.size, dtype=np.int64) if self.periods is None else self.periods

    @cached_property
    def units(self) -> Integers:
        """Each row's unit, counted from zero."""
        if not self.is_panel:
            return np.zeros(self.size, np.int64)
        return np.unique(self.numbers // UNIT_STRIDE, return_inverse=True)[1]

    @cached_property
    def length(self) -> int:
        """The most rows that one unit has."""
        return int(np.bincount(self.units).max()) if self.is_panel else self.size

    @cached_property
    def dates(self) -> Integers:
        """Each row's period on the calendar that all units share."""
        return self.numbers % UNIT_STRIDE if self.is_panel else self.numbers

    @cached_property
    def order(self) -> Integers:
        """The rows in the order of their units and dates."""
        return self.numbers if self.periods is None else self.periods.argsort(kind="stable")

    def select(self, rows: Integers | slice) -> "Timeline":
        """Keep some of the rows."""
        periods = self.numbers[rows]
        unbroken = isinstance(rows, slice) and self.periods is None
        return Timeline(len(periods), None if unbroken else periods, self.is_panel)

    def slots(self, reach: int) -> Integers:
        """Number the rows as `slots_of` does."""
        if self.periods is None:
            return np.arange(self.size, dtype=np.int64)
        return slots_of(self.periods, reach)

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
