"""Labels for the periods after the sample."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .dates import Dates, as_dates, as_stamps, written_like
from .spacing import Spacing, count_periods
from .timeaxis import TimeAxis

_MONTH_ANCHORS = (
    pd.offsets.MonthBegin,
    pd.offsets.MonthEnd,
    pd.offsets.BMonthEnd,
    pd.offsets.BMonthBegin,
)


def future_labels(axis: TimeAxis, origin: int, steps: int) -> pd.Index:
    """Continue the dates from row `origin`, or count steps where they have no frequency."""
    labels = axis.labels
    counted = pd.RangeIndex(1, steps + 1, name="step")
    if labels is None or axis.spacing.unit == "row":
        return counted
    dates = axis.dates if axis.is_dated else None
    if axis.is_panel:
        levels = [labels.get_level_values(k) for k in range(labels.nlevels)]
        dated = [level for level in levels if dates is not None and as_dates(level) is not None]
        labels = (dated or levels)[-1]
    if dates is None:
        return pd.Index(int(labels[origin]) + np.arange(1, steps + 1), name=labels.name)
    future = _following(dates, axis.spacing, origin, steps)
    if future is None:
        return counted
    return future if labels.nlevels > 1 else written_like(future.rename(labels.name), labels)


def trend_at(axis: TimeAxis, table: pd.DataFrame) -> Floats:
    """Count the periods from the start of an axis to each of a table's rows, by date or number."""
    labels = axis.labels
    name = None if labels is None else labels.names[-1]
    given = pd.Index(table[name]) if name in table else table.index
    is_numbered = len(table) > 1 and given.dtype.kind == "i"
    if labels is not None and axis.is_dated and (dates := as_dates(labels)) is not None:
        if (wanted := as_dates(given)) is not None and not wanted.hasnans:
            known = dates.dropna()
            counts = count_periods(known.append(like(wanted, known)), axis.spacing)
            return (counts[len(known) :] - counts[: len(known)].min()).astype(float)
    elif labels is not None and axis.spacing.unit != "row" and is_numbered:
        return (given - labels.get_level_values(-1).min()).to_numpy(float)
    raise ValueError(
        "exog needs an index like the data's, or a column 'trend' that counts periods from 0."
    )


def like(dates: Dates, model: Dates) -> Dates:
    """Express dates in the type of others."""
    if isinstance(model, pd.PeriodIndex):
        if isinstance(dates, pd.PeriodIndex):
            return dates.asfreq(model.freq)
        return dates.tz_localize(None).to_period(model.freq)
    stamps = as_stamps(dates)
    return stamps.tz_convert(model.tz) if stamps.tz and model.tz else stamps.tz_localize(model.tz)


def _following(dates: Dates, spacing: Spacing, origin: int, steps: int) -> Dates | None:
    if spacing.unit == "period":
        ordinals = dates.asi8[origin] + spacing.step * np.arange(1, steps + 1)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=dates.freq)
    stamps = as_stamps(dates)
    is_tidy = stamps.is_monotonic_increasing and stamps.is_unique
    known = stamps if is_tidy else stamps.dropna().unique().sort_values()
    offset = _offset(known, spacing)
    if offset is None:
        return None
    last = stamps[origin]
    if isinstance(offset, pd.offsets.Tick) and not isinstance(offset, pd.offsets.Day):
        future = pd.date_range(last + offset, periods=steps, freq=offset)
    else:  # Days follow the local calendar, on which a clock change can skip midnight.
        future = pd.DatetimeIndex(_advance(last.tz_localize(None), offset, steps))
        if stamps.tz:
            is_summer = np.ones(steps, bool)
            future = future.tz_localize(stamps.tz, ambiguous=is_summer, nonexistent="shift_forward")
    future = future.as_unit(stamps.unit)
    return future.to_period(dates.freq) if isinstance(dates, pd.PeriodIndex) else future


def _offset(dates: pd.DatetimeIndex, spacing: Spacing) -> Any:
    """Return the index's own frequency, or else the usual step between its dates."""
    if own := dates.freq or pd.DatetimeIndex(dates, freq="infer").freq:
        return own
    if spacing.unit == "month":
        fits = {
            kind: np.mean([kind().is_on_offset(date) for date in dates[-36:]])
            for kind in _MONTH_ANCHORS
        }
        best = max(fits, key=fits.__getitem__)
        return best(spacing.step) if fits[best] > 0.5 else pd.DateOffset(months=spacing.step)
    if spacing.unit in ("week", "day"):
        return pd.DateOffset(days=spacing.step * (7 if spacing.unit == "week" else 1))
    if spacing.unit == "business day":
        return pd.offsets.BDay(spacing.step)
    return pd.offsets.Nano(spacing.step) if spacing.unit == "nanosecond" else None


def _advance(last: pd.Timestamp, offset: Any, steps: int) -> Any:
    if isinstance(offset, _MONTH_ANCHORS):
        # A holiday can leave the last date off its anchor; move it there within its own month.
        last = type(offset)().rollforward(last.replace(day=1))
    if type(offset) is pd.DateOffset:  # repeated steps would let day 30 decay to 28
        return [last + offset * k for k in range(1, steps + 1)]
    return pd.date_range(last + offset, periods=steps, freq=offset)
