"""The origins of a backtest, and what was known at each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..inference.paths import Start
from ..models.base import AnyModel
from ..sample.aligned import Sample, Series, align, in_time_order
from ..sample.columns import row_name
from ..sample.observations import Observations
from ..sample.time_terms import TREND
from ..sample.timeaxis import TimeAxis
from ..sample.variables import describe
from ..timeline import UNIT_STRIDE, Timeline
from .places import find_place

MIN_TRAINING_ROWS = 10


class Information(NamedTuple):
    """The rows realised by one origin, the regressors there, and what then happened.

    `points` has a row for each unit of a panel. `starts` continue them, in an autoregression.
    """

    y: Floats
    x: Floats
    timeline: Timeline
    weights: Floats | None
    points: Floats
    starts: list[Start]
    actual: Floats


class Origins:
    """The periods from which a model's rows could have been forecast, `steps` periods ahead.

    Attributes
    ----------
    rows : ndarray
        The model's rows that have an outcome, by date. `periods` and `positions` describe them.
    lead : int
        How many periods after its origin a row of the model is realised.
    """

    def __init__(self, model: AnyModel, steps: int = 1) -> None:
        self._model = model
        self._frame = frame = model.frame
        self._series = series = frame.series
        lags = {
            name: lag
            for name, lag in sorted(zip(frame.series_names, frame.lags, strict=True), reverse=True)
            if name != TREND
        }
        self.lead = frame.horizon or min(lags.values(), default=1)
        if not self.lead:
            raise ValueError(
                "A regressor with lag=0 comes from the period that it explains, so the model "
                "cannot forecast. Use lag=1, lag() or NPPredictiveRegression, and do not shift it "
                "yourself."
            )
        self._iterations = steps
        self.steps = steps if steps > 1 else self.lead
        outside = [lag for name, lag in lags.items() if name != frame.response_name]
        if steps > 1 and (
            not frame.own_lags or self.lead > 1 or min(outside, default=steps) < steps
        ):
            raise ValueError(
                f"steps={steps} needs an autoregression with lag 1, whose outside regressors lag "
                f"by at least {steps}. Other models have their own lag or horizon."
            )
        periods = self._origin_periods(frame.sample, frame.data.axis.numbers(len(series.endog)))
        rows = self._dates(periods).argsort(kind="stable")
        self.rows = (
            rows if steps == 1 else rows[~np.isnan(_value_at(series, periods[rows] + steps))]
        )
        self.periods = periods[self.rows]
        self.dates = self._dates(self.periods)
        self.positions = series.positions[series.periods.searchsorted(self.periods)]
        self._all_periods = periods

    def labels(self, span: slice) -> pd.Index:
        """Return the labels of some origins."""
        labels = self._frame.data.axis.labels
        positions = self.positions[span]
        return pd.Index(positions, name="origin") if labels is None else labels[positions]

    def span(self, start: object, end: object) -> slice:
        """Return the origins from `start` to `end`, inclusive."""
        dates = self.dates
        first = dates.searchsorted(
            dates[len(dates) // 2] if start is None else self.date_of(start, "start")
        )
        stop = len(dates) if end is None else dates.searchsorted(self.date_of(end, "end"), "right")
        known = np.sort(self._dates(self._all_periods)).searchsorted(dates - self.lead, "right")
        needed = self.least_rows
        labels = self.labels(slice(None))
        if first >= len(known) or known[first] < needed:
            earliest = known.searchsorted(needed)
            valid = "The sample is too short for that: supply more data"
            if earliest < len(known):
                valid = (
                    f"Choose a start from {row_name(labels, earliest)} to {row_name(labels, -1)}"
                )
            raise ValueError(
                f"start={start!r} must leave {needed} realised rows before it, and one outcome "
                f"after it. {valid}."
            )
        if stop <= first:
            raise ValueError(
                f"end={end!r} comes before the first origin, {row_name(labels, first)}."
            )
        return slice(int(first), int(stop))

    @property
    def least_rows(self) -> int:
        """The fewest rows to fit on. Cross-validation needs some outside every left-out block."""
        leave_out = self._model.problem.settings.leave_out
        block = leave_out if isinstance(leave_out, int) else self._frame.horizon
        return max(MIN_TRAINING_ROWS, 2 * block + 2)

    def information(self, dates: Integers, window: int | None) -> Iterator[Information]:
        """Yield what was known at each of some dates."""
        frame = self._frame
        series = self._series
        sample = frame.sample
        periods = self._all_periods
        terms = [frame.data.response, *(variable.term for variable in frame.data.variables)]
        learns = any(term is not None and not term.is_row_wise for term in terms)
        own = {k: frame.lags[k] for k in frame.own_lags}
        for date in dates.tolist():
            span = slice(*self.dates.searchsorted([date, date + 1]))
            now = self.periods[span]
            at = self.rows[span]
            if learns:
                data = self.as_known(date)
                series = in_time_order(data)
                sample = align(data, frame.lags, frame.horizon)
                periods = self._origin_periods(sample, data.axis.numbers(len(data.endog)))
                if (at := pd.Index(periods).get_indexer(now)).min() < 0:
                    raise ValueError(
                        f"The formula {self._model.formula!r} has no value at "
                        f"{row_name(self.labels(span), 0)} without later rows, so it looks ahead. "
                        "Use terms that need only the past."
                    )
            rows, timeline = self._realised(periods, date, window)
            shift = self.lead + (periods[rows][0] if timeline.periods is None else 0)
            ahead = np.arange(self.lead, self.lead + self._iterations)
            starts = [
                Start(series.earlier(frame.lags, origin + ahead), own, int(origin - shift))
                for origin in (now if own else ())
            ]
            actual = sample.y[at] if self._iterations == 1 else _value_at(series, now + self.steps)
            weights = None if sample.weights is None else sample.weights[rows]
            yield Information(
                sample.y[rows], sample.x[rows], timeline, weights, sample.x[at], starts, actual
            )

    def as_known(self, date: int) -> Observations:
        """Evaluate the formula on the data up to one origin, and keep the rows to its outcome."""
        data = self._frame.data
        series = self._series
        dates = self._dates(series.periods)
        rows = np.flatnonzero(dates <= date + self.steps)
        is_known = dates[rows] <= date
        wanted = (
            np.ones(len(rows), bool) if data.subset is None else data.subset[series.positions[rows]]
        )
        y = series.endog[rows]
        if data.response is not None:
            if not data.response.columns:
                raise ValueError(
                    f"The response {data.response.code!r} may mix rows, and its columns were not "
                    "saved. Build the model from its formula again to backtest it."
                )
            y = np.where(wanted, data.response.as_known(rows, is_known), np.nan)
        described = []
        for variable, column in zip(data.variables, series.exog.T, strict=True):
            values = y if variable.is_response else column[rows]
            if (
                variable.term is not None
                and not variable.term.is_row_wise
                and not variable.is_response
            ):
                values = np.full(len(rows), np.nan)
                values[is_known] = describe(
                    variable.name, variable.term.as_known(rows[is_known], is_known[is_known])
                )[1]
                values[~wanted] = np.nan
            described.append((variable, values))
        axis = TimeAxis(
            None,
            None if data.axis.periods is None else series.periods[rows],
            is_panel=data.axis.is_panel,
        )
        weights = None if data.weights is None else data.weights[series.positions[rows]]
        return Observations(
            y, y, data.endog_name, (), axis, False, weights=weights
        ).with_regressors(described)

    def _dates(self, periods: Integers) -> Integers:
        return periods % UNIT_STRIDE if self._frame.data.axis.is_panel else periods

    def _origin_periods(self, sample: Sample, by_position: Integers) -> Integers:
        return by_position[sample.positions] - (0 if self._frame.horizon else self.lead)

    def _realised(
        self, periods: Integers, date: int, window: int | None
    ) -> tuple[Integers | slice, Timeline]:
        if self._frame.data.axis.is_panel:
            ages = date - self.lead - self._dates(periods)
            rows = np.flatnonzero((ages >= 0) & (ages < (window or UNIT_STRIDE)))
            return rows, Timeline(len(rows), periods[rows], True)
        stop = int(periods.searchsorted(date - self.lead, "right"))
        start = 0 if window is None else max(stop - window, 0)
        unbroken = periods[stop - 1] - periods[start] == stop - 1 - start
        return slice(start, stop), Timeline(stop - start, None if unbroken else periods[start:stop])

    def date_of(self, given: Any, option: str) -> int:
        """Return the first period of a label, a date or a position, or for an end the last."""
        axis = self._frame.data.axis
        periods, places = np.unique(self._dates(self._series.periods), return_index=True)
        order = self._series.positions[places]
        place = find_place(
            given,
            option,
            None if axis.labels is None else axis.labels[order],
            None if axis.dates is None else axis.dates[order],
            len(order),
        )
        return int(np.append(periods, [periods[-1] + 1, periods[0] - 1])[place])


def _value_at(series: Series, periods: Integers) -> Floats:
    return series._replace(exog=series.endog[:, None]).earlier([0], periods)[:, 0]
