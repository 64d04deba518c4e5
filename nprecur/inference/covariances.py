"""Covariance matrices of errors, each applied in linear time."""

from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Floats, Integers
from ..estimators.autoregression import Autoregression
from ..estimators.fit import Covariance
from ..sums.series import filter_columns, squared_exposures
from ..timeline import slots_of

_Array = TypeVar("_Array", Floats, Integers)
_NOTHING = np.empty(0)
NEGLIGIBLE = 1e-12  # correlations below this are dropped where rows are far apart


def _part(values: _Array, rows: Integers | None) -> _Array:
    return values if rows is None else values[rows]


class Diagonal(Covariance):
    """Uncorrelated errors."""

    def __init__(self, variances: Floats) -> None:
        self.diagonal = self._variances = variances

    def times(self, columns: Floats, rows: Integers | None = None) -> Floats:
        return columns * _part(self._variances, rows)[:, None]


class Stationary(Covariance):
    """Errors that are `scales` times a series whose autocovariances a one-sided filter gives.

    Rows that share a period share that series' value.
    """

    def __init__(
        self,
        periods: Integers,
        scales: Floats,
        taps: Floats,
        feedback: Floats = _NOTHING,
        reach: int | None = None,
    ) -> None:
        self._periods = periods
        self._scales = scales
        self._taps = taps
        self._feedback = feedback
        self._reach = len(taps) if reach is None else reach

    @classmethod
    def of_process(cls, periods: Integers, scales: Floats, process: Autoregression) -> "Stationary":
        """Take the autocovariances of a stationary autoregression."""
        reach = min(process.memory(NEGLIGIBLE), 20_000_000 // (1 + _gaps(periods)), len(periods))
        return cls(periods, scales, process.one_sided_taps(), process.coefficients, reach)

    def times(self, columns: Floats, rows: Integers | None = None) -> Floats:
        slots, line = self._lay_out(columns, rows)
        both = filter_columns(line, self._taps, self._feedback)
        both += filter_columns(line, self._taps, self._feedback, backward=True)
        return (both - self._taps[0] * line)[slots] * _part(self._scales, rows)[:, None]

    def quadratic(self, columns: Floats, rows: Integers | None = None) -> Floats:
        line = self._lay_out(columns, rows)[1]
        earlier = filter_columns(line, self._taps, self._feedback)
        return 2 * np.einsum("ij,ij->j", line, earlier) - self._taps[0] * np.einsum(
            "ij,ij->j", line, line
        )

    def _lay_out(self, columns: Floats, rows: Integers | None) -> tuple[Integers, Floats]:
        slots = slots_of(_part(self._periods, rows), self._reach)
        return slots, add_by_group(columns * _part(self._scales, rows)[:, None], slots)


def _gaps(periods: Integers) -> int:
    return int(np.count_nonzero(np.diff(np.sort(periods)) > 1))


def add_by_group(columns: Floats, groups: Integers) -> Floats:
    """Add up the rows of each group."""
    sums = np.zeros((int(groups.max(initial=-1)) + 1, columns.shape[1]))
    if (np.diff(groups) > 0).all():
        sums[groups] = columns
        return sums
    for total, column in zip(sums.T, columns.T, strict=True):
        total[:] = np.bincount(groups, column)
    return sums


class Sum(Covariance):
    """Errors with several independent parts."""

    def __init__(self, *parts: Covariance) -> None:
        self._parts = parts

    def times(self, columns: Floats, rows: Integers | None = None) -> Floats:
        return np.sum([part.times(columns, rows) for part in self._parts], axis=0)

    def quadratic(self, columns: Floats, rows: Integers | None = None) -> Floats:
        return np.sum([part.quadratic(columns, rows) for part in self._parts], axis=0)


class Channel(NamedTuple):
    """One way in which a period's shock reaches the rows.

    `sizes` has an entry for each period. The shock follows an autoregression with `feedback`, and
    the row with its origin k periods earlier takes taps[k] of that.
    """

    sizes: Floats
    taps: Floats
    feedback: Floats = _NOTHING


class Loadings(Covariance):
    """Errors that add up independent shocks, one for each period, through some channels."""

    def __init__(self, origins: Integers, channels: list[Channel], memory: int = 0) -> None:
        self._origins = origins
        self._channels = channels
        self._memory = memory
        self._horizon = max(len(channel.taps) for channel in channels)
        self._sizes = np.array([channel.sizes for channel in channels])
        self._taps = np.array(
            [np.pad(channel.taps, (0, self._horizon - len(channel.taps))) for channel in channels]
        )

    def times(self, columns: Floats, rows: Integers | None = None) -> Floats:
        return self.errors(self._loadings(columns, rows), rows)

    def quadratic(self, columns: Floats, rows: Integers | None = None) -> Floats:
        if any(len(channel.feedback) for channel in self._channels):
            return super().quadratic(columns, rows)
        return squared_exposures(columns, _part(self._origins, rows), self._sizes, self._taps)

    def shock_count(self, rows: Integers | None) -> int:
        """Count the shocks that reach some rows."""
        return len(self._lay_out(rows)[1])

    def errors(self, shocks: Floats, rows: Integers | None = None) -> Floats:
        """Return the errors that each column of standardised shocks leads to."""
        slots, periods = self._lay_out(rows)
        total = np.zeros(shocks.shape)
        for sizes, taps, feedback in self._channels:
            line = shocks * sizes[periods, None]
            line = filter_columns(line, np.ones(1), feedback) if len(feedback) else line
            total += filter_columns(line, taps, backward=True)
        return total[slots]

    def _loadings(self, columns: Floats, rows: Integers | None) -> Floats:
        slots, periods = self._lay_out(rows)
        line = np.zeros((len(periods), columns.shape[1]))
        line[slots] = columns
        total = None
        for sizes, taps, feedback in self._channels:
            exposure = filter_columns(line, taps)
            exposure = (
                filter_columns(exposure, np.ones(1), feedback, True) if len(feedback) else exposure
            )
            exposure *= sizes[periods, None]
            total = exposure if total is None else np.add(total, exposure, out=total)
        return line if total is None else total

    def _lay_out(self, rows: Integers | None) -> tuple[Integers, Integers]:
        """Return each row's slot on a line without the periods that do not matter, and theirs."""
        origins = _part(self._origins, rows)
        last = len(self._channels[0].sizes) - 1
        if not len(origins):
            return origins, origins
        before = min(self._memory, int(origins[0]))
        slots = before + slots_of(origins, self._memory + self._horizon)
        length = slots[-1] + min(self._horizon, last - int(origins[-1])) + 1
        starts = np.append(0, np.maximum(slots[1:] - self._memory, slots[:-1] + 1))
        shifts = (origins - slots).repeat(np.diff(starts, append=length))
        return slots, np.arange(length) + shifts
