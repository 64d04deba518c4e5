"""The origins of a backtest, and what was known at each."""

from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..models.base import AnyModel
from ..sample.aligned import Sample, align
from ..sample.columns import row_name
from ..sample.dates import as_dates, looks_like_date
from ..sample.observations import Observations, assemble
from ..sample.timeaxis import TimeAxis
from ..sample.variables import describe
from ..timeline import Timeline

MIN_TRAINING_ROWS = 10


class Information(NamedTuple):
    """The rows realised by one origin, the regressors there, and what then happened."""

    y: Floats
    x: Floats
    timeline: Timeline
    point: Floats
    actual: float


class Origins:
    """The periods from which a model's rows could have been forecast.

    Attributes
    ----------
    steps : int
        The periods from an origin until its outcome is known.
    periods, positions : ndarray
        For each row of the model, its origin's period and position in the input.
    """

    def __init__(self, model: AnyModel) -> None:
        self._model = model
        self._frame = model.frame
        self._series = self._frame.series
        self.steps = self._frame.horizon or min(self._frame.lags)
        if not self.steps:
            raise ValueError(
                "A model with lag=0 uses regressors from the period that it explains, so it cannot "
                "forecast. Use lag=1 or NPPredictiveRegression, and do not lag them yourself."
            )
        self.periods = self._origin_periods(self._frame.sample, self._all_periods())
        self._places = self._series.periods.searchsorted(self.periods)
        self.positions = self._series.positions[self._places]

    def labels(self, first: int) -> pd.Index:
        """Return the labels of the origins from row `first` on."""
        labels = self._frame.data.axis.labels
        positions = self.positions[first:]
        return pd.Index(positions, name="origin") if labels is None else labels[positions]

    def first_row(self, start: object) -> int:
        """Return the first row whose origin is not before `start`."""
        first = (
            len(self.periods) // 2
            if start is None
            else self._places.searchsorted(self._place(start))
        )
        known = self.periods.searchsorted(self.periods - self.steps, "right")
        needed = self.least_rows
        if first < len(known) and known[first] >= needed:
            return int(first)
        labels = self.labels(0)
        earliest = known.searchsorted(needed)
        valid = "The sample is too short for that: supply more data"
        if earliest < len(known):
            valid = f"Choose a start from {row_name(labels, earliest)} to {row_name(labels, -1)}"
        raise ValueError(
            f"start={start!r} must leave {needed} realised rows before it, and one outcome after "
            f"it. {valid}."
        )

    @property
    def least_rows(self) -> int:
        """The fewest rows to fit on. Cross-validation needs some outside every left-out block."""
        leave_out = self._model.problem.settings.leave_out
        block = leave_out if isinstance(leave_out, int) else self._frame.horizon
        return max(MIN_TRAINING_ROWS, 2 * block + 2)

    def information(self, first: int, window: int | None) -> Iterator[Information]:
        """Yield what was known at each origin from row `first` on."""
        data = self._frame.data
        sample = self._frame.sample
        periods = self.periods
        terms = [data.response, *(variable.term for variable in data.variables)]
        learns = any(term is not None and not term.is_row_wise for term in terms)
        for row in range(first, len(self.periods)):
            at = row
            if learns:
                sample, periods = self._rebuilt(row)
                at = len(periods) - 1
            stop = int(periods.searchsorted(periods[at] - self.steps, "right"))
            rows = slice(0 if window is None else max(stop - window, 0), stop)
            unbroken = periods[stop - 1] - periods[rows.start] == stop - 1 - rows.start
            timeline = Timeline(stop - rows.start, None if unbroken else periods[rows])
            yield Information(
                sample.y[rows], sample.x[rows], timeline, sample.x[at : at + 1], sample.y[at]
            )

    def _all_periods(self) -> Integers:
        periods = self._frame.data.axis.periods
        return np.arange(len(self._series.periods)) if periods is None else periods

    def _origin_periods(self, sample: Sample, by_position: Integers) -> Integers:
        return by_position[sample.positions] - min(self._frame.lags)

    def _place(self, start: Any) -> int:
        """Return the place in time order of a label, a date or a position."""
        labels = self._frame.data.axis.labels
        order = self._series.positions
        whole = isinstance(start, Integral) and not isinstance(start, bool)
        dated = isinstance(start, str) or looks_like_date(start)
        if labels is not None:
            labels = labels[order]
            if whole and labels.dtype.kind in "iuf" and labels.min() <= start <= labels.max():
                if labels.is_monotonic_increasing:
                    return int(labels.searchsorted(start))
            elif dated and (dates := as_dates(labels)) is not None:
                with suppress(ValueError, TypeError, KeyError):
                    return int(dates.dropna().slice_locs(_like(start, dates))[0])
            elif not whole and start in labels:
                return int(labels.get_indexer_for([start])[0])
        if whole and 0 <= int(start) < len(order):
            return int(start)
        raise ValueError(
            f"start must be a date or label of the data, such as '1980' or '1980-01', or a "
            f"position below {len(order)}; got {start!r}."
        )

    def _rebuilt(self, row: int) -> tuple[Sample, Integers]:
        """Evaluate the formula on the data up to one origin, whose row ends the sample."""
        model = self._model
        series = self._series
        known = int(self._places[row]) + 1
        end = int(series.periods.searchsorted(self.periods[row] + self.steps)) + 1
        sample = align(self._as_known(known, end), self._frame.regressors, self._frame.horizon)
        periods = self._origin_periods(sample, series.periods[:end])
        if periods[-1] != self.periods[row]:
            raise ValueError(
                f"The formula {model.formula!r} has no value at {row_name(self.labels(row), 0)} "
                "without later rows, so it looks ahead. Use terms that need only the past."
            )
        return sample, periods

    def _as_known(self, known: int, end: int) -> Observations:
        data = self._frame.data
        series = self._series
        wanted = np.ones(end, bool) if data.subset is None else data.subset[series.positions[:end]]
        y = series.endog[:end]
        if data.response is not None:
            if not data.response.columns:
                raise ValueError(
                    f"The response {data.response.code!r} may mix rows, and its columns were not "
                    "saved. Build the model from its formula again to backtest it."
                )
            y = np.where(wanted, data.response.as_known(known, end), np.nan)
        described = []
        for variable, column in zip(data.variables, series.exog.T, strict=True):
            values = y if self._frame.autoregressive else column[:end]
            if variable.term is not None and not variable.term.is_row_wise:
                variable, seen = describe(variable.name, variable.term.as_known(known, known))
                values = np.where(wanted, np.append(seen, np.full(end - known, np.nan)), np.nan)
            described.append((variable, values))
        axis = TimeAxis(None, None if data.axis.periods is None else series.periods[:end])
        return assemble(y, data.endog_name, described, axis, False)


def _like(start: object, dates: pd.Index) -> str | pd.Period:
    """Express a date in the form that an index can be sliced by."""
    if isinstance(start, pd.Period):
        return (
            str(start) if isinstance(dates, pd.DatetimeIndex) else start.asfreq(dates.freq, "start")
        )
    return start if isinstance(start, str) else pd.Timestamp(start).isoformat()
