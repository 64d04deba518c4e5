"""Pairing each response with its regressor, across a lag or a horizon."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..timeline import Timeline, require_affordable
from .columns import MAX_MAGNITUDE, require_finite, row_name
from .observations import Observations

MIN_ROWS = 3


class Series(NamedTuple):
    """The observations in time order, and the position that each had in the input."""

    endog: Floats
    exog: Floats
    periods: Integers
    positions: Integers

    def earlier(self, lag: int) -> Floats:
        """Return the regressor `lag` periods before each row, or NaN where that is absent."""
        source = self.periods.searchsorted(self.periods - lag)
        return np.where(self.periods[source] == self.periods - lag, self.exog[source], np.nan)


class Sample(NamedTuple):
    """The rows of a regression.

    Attributes
    ----------
    positions : ndarray or slice
        The input row whose label each row carries.
    dropped : int
        Rows lost to missing values, gaps and the subset, beyond those any lag or horizon costs.
    """

    y: Floats
    x: Floats
    positions: Integers | slice
    timeline: Timeline
    dropped: int


def in_time_order(data: Observations) -> Series:
    """Sort the observations by time."""
    order, periods = data.axis.order(), data.axis.periods
    if order is None or periods is None:
        positions = np.arange(len(data.endog))
        return Series(data.endog, data.exog, positions if periods is None else periods, positions)
    return Series(data.endog[order], data.exog[order], periods[order], order)


def align(data: Observations, lag: int, horizon: int, missing: str) -> Sample:
    """Pair y[t] with x[t - lag] or, for a horizon, y[t+1] + .. + y[t+horizon] with x[t]."""
    incomplete = _check_values(data, missing)
    shift, size, periods = lag + horizon, len(data.endog), data.axis.periods
    if shift:
        data.axis.require()
    if size - shift < MIN_ROWS:
        raise _too_few(data, max(size - shift, 0), lag, horizon)

    require_affordable(size, horizon, "horizon")
    positions: Integers | slice
    if periods is None or not shift:
        y = _sums_ahead(data.endog, horizon) if horizon else data.endog[lag:]
        x, positions = data.exog[: size - shift], slice(lag, size - horizon)
    else:
        series, incomplete = in_time_order(data), True
        y, x, periods, positions = series
        if horizon:
            unbroken = periods[horizon:] - periods[:-horizon] == horizon
            y = np.where(unbroken, _sums_ahead(y, horizon), np.nan)
            x, periods, positions = x[:-horizon], periods[:-horizon], positions[:-horizon]
        else:
            x = series.earlier(lag)

    if incomplete and len(kept := np.flatnonzero(~np.isnan(y + x))) < len(y):
        y, x, periods = y[kept], x[kept], kept if periods is None else periods[kept]
        positions = kept + lag if isinstance(positions, slice) else positions[kept]
    if len(y) < MIN_ROWS:
        raise _too_few(data, len(y), lag, horizon)
    if not x.max() - x.min() >= 1 / MAX_MAGNITUDE:
        raise ValueError(
            f"The regressor {data.exog_name or 'exog'!r} is constant at {x[0]:g} in the rows used, "
            f"to within {1 / MAX_MAGNITUDE:g}. Use a regressor that varies."
        )
    return Sample(y, x, positions, Timeline(len(y), periods), size - shift - len(y))


def _sums_ahead(values: Floats, horizon: int) -> Floats:
    # Differences of a running sum would carry one NaN, or one outlier's rounding, to the end.
    return values[1:] if horizon == 1 else np.convolve(values[1:], np.ones(horizon), "valid")


def _check_values(data: Observations, missing: str) -> bool:
    incomplete = False
    for values, name in (
        (data.endog, data.endog_name or "endog"),
        (data.exog, data.exog_name or "exog"),
    ):
        if not require_finite(values, name, data.axis.labels):
            continue
        incomplete = True
        absent = np.isnan(values) & (True if data.subset is None else data.subset)
        if missing == "raise" and absent.any():
            row = row_name(data.axis.labels, absent.argmax())
            raise ValueError(
                f"{name!r} is missing in row {row}. Fill it in, or pass missing='drop'."
            )
    return incomplete


def _too_few(data: Observations, rows: int, lag: int, horizon: int) -> ValueError:
    names = repr(data.endog_name or "endog")
    if data.exog is not data.endog:
        names += f" and {data.exog_name or 'exog'!r}"
    cause, remedy = "", "Supply more data, and check for missing values"
    if lag or horizon:
        option = "horizon" if horizon else "lag"
        cause = f" with {option}={horizon or lag} (time: {data.axis.description})"
        remedy = f"Supply more data, shorten the {option}, or check for missing values and gaps"
        if data.axis.description.startswith("integer") and data.axis.periods is not None:
            remedy += ". Integers count periods: if these rows are consecutive, use reset_index()"
    return ValueError(
        f"There are {rows} usable rows out of {len(data.endog)} in {names}{cause}, and "
        f"at least {MIN_ROWS} are needed. {remedy}."
    )
