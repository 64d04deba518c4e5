"""Pairing each response with its regressors, across a lag or a horizon."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..kinds import CONTINUOUS, incomplete, side_by_side
from ..limits import check_neighbours
from ..timeline import Timeline
from .columns import MAX_MAGNITUDE, require_finite, row_name
from .observations import Observations
from .variables import Variable

MIN_ROWS = 3


class Series(NamedTuple):
    """The observations in time order, and the position that each had in the input."""

    endog: Floats
    exog: Floats
    periods: Integers
    positions: Integers

    def earlier(self, lags: Sequence[int], periods: Integers | None = None) -> Floats:
        """Return each regressor its lag before each row, or each of `periods`; NaN if absent."""
        columns = []
        for column, lag in zip(self.exog.T, lags, strict=True):
            wanted = (self.periods if periods is None else periods) - lag
            source = self.periods.searchsorted(wanted).clip(max=len(column) - 1)
            columns.append(np.where(self.periods[source] == wanted, column[source], np.nan))
        return side_by_side(columns)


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
    weights: Floats | None


def in_time_order(data: Observations) -> Series:
    """Sort the observations by time."""
    order = data.axis.order()
    periods = data.axis.periods
    if order is None or periods is None:
        positions = np.arange(len(data.endog))
        return Series(data.endog, data.exog, positions if periods is None else periods, positions)
    return Series(data.endog[order], data.exog[order], periods[order], order)


def align(data: Observations, lags: Sequence[int], horizon: int, missing: str = "drop") -> Sample:
    """Pair y[t] or, for a horizon, y[t+1] + .. + y[t+horizon] with each x[t - lag]."""
    has_holes = _check_values(data, missing)
    lag = max(lags)
    shift = lag + horizon
    size = len(data.endog)
    periods = data.axis.periods
    if shift:
        data.axis.require()
    if size - shift < MIN_ROWS:
        raise _too_few(data, max(size - shift, 0), lag, horizon)

    check_neighbours(size, horizon, "horizon")
    positions: Integers | slice
    if periods is None or not shift:
        y = (sums_ahead(data.endog, horizon) if horizon else data.endog)[lag:]
        x = side_by_side(
            [data.exog[lag - each : size - horizon - each, k] for k, each in enumerate(lags)]
        )
        positions = slice(lag, size - horizon)
    else:
        series = in_time_order(data)
        has_holes = True
        y, _, periods, positions = series
        x = series.earlier(lags)
        if horizon:
            unbroken = periods[horizon:] - periods[:-horizon] == horizon
            y = np.append(np.where(unbroken, sums_ahead(y, horizon), np.nan), [np.nan] * horizon)
    weights = None if data.weights is None else data.weights[positions]

    if has_holes or weights is not None:
        usable = ~(np.isnan(y) | incomplete(x))
        if horizon > 1:
            _require_most_windows(data, int(usable.sum()), horizon)
        kept = np.flatnonzero(usable if weights is None else usable & (weights > 0))
        if len(kept) < len(y):
            y = y[kept]
            x = x[kept]
            periods = kept if periods is None else periods[kept]
            positions = kept + lag if isinstance(positions, slice) else positions[kept]
            weights = None if weights is None else weights[kept]
    if len(y) < MIN_ROWS:
        raise _too_few(data, len(y), lag, horizon)
    timeline = Timeline(len(y), periods, data.axis.is_panel)
    lost = shift * (int(timeline.units.max()) + 1 if timeline.is_panel else 1)
    return Sample(y, x, positions, timeline, max(size - lost - len(y), 0), weights)


def _require_most_windows(data: Observations, windows: int, horizon: int) -> None:
    """Refuse to fit on what little is left between scattered missing values."""
    series = in_time_order(data)
    present = ~np.isnan(series.endog)
    steps = np.diff(series.periods[present])
    holes = np.count_nonzero((steps <= 4) & (np.diff(np.flatnonzero(present)) > 1))
    stretches = 1 + np.count_nonzero(steps > 4)
    if holes > 4 and 2 * windows < (present & ~incomplete(series.exog)).sum() - stretches * horizon:
        raise ValueError(
            f"{data.endog_name or 'endog'!r} is missing in {holes:,} scattered places, which "
            f"leaves only {windows:,} complete stretches of horizon={horizon}. If those are "
            "holidays, drop their rows and leave out freq=. Otherwise fill them in."
        )


def require_variation(x: Floats, variables: Sequence[Variable]) -> None:
    """Refuse a regressor that has one value in the rows used."""
    for column, variable in zip(x.T, variables, strict=True):
        if not column.max() - column.min() >= 1 / MAX_MAGNITUDE:
            level = repr(variable.labels(column[:1])[0])
            if variable.kind == CONTINUOUS:
                level = f"{column[0]:g}, to within {1 / MAX_MAGNITUDE:g},"
            raise ValueError(
                f"The regressor {variable.name or 'exog'!r} is constant at {level} in the rows "
                "used. Use a regressor that varies: a kernel fit needs no constant."
            )


def sums_ahead(values: Floats, horizon: int) -> Floats:
    """Add up the `horizon` values after each one, as far as they go."""
    # Differences of a running sum would carry one NaN, or one outlier's rounding, to the end.
    return values[1:] if horizon == 1 else np.convolve(values[1:], np.ones(horizon), "valid")


def summed(name: str, horizon: int) -> str:
    """Write what `sums_ahead` gives."""
    return f"sum of {name}[t+1..t+{horizon}]" if horizon > 1 else f"{name}[t+1]"


def _check_values(data: Observations, missing: str) -> bool:
    has_holes = False
    names = [data.endog_name or "endog", *(variable.name or "exog" for variable in data.variables)]
    for values, name in zip([data.endog, *data.exog.T], names, strict=True):
        if not require_finite(values, name, data.axis.labels):
            continue
        has_holes = True
        absent = np.isnan(values) & (True if data.subset is None else data.subset)
        if missing == "raise" and absent.any():
            row = row_name(data.axis.labels, absent.argmax())
            raise ValueError(
                f"{name!r} is missing in row {row}. Fill it in, or pass missing='drop'."
            )
    return has_holes


def _too_few(data: Observations, rows: int, lag: int, horizon: int) -> ValueError:
    named = [data.endog_name or "endog", *(variable.name or "exog" for variable in data.variables)]
    names = " and ".join(map(repr, dict.fromkeys(named)))
    cause = ""
    remedy = "Supply more data, and check for missing values"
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
