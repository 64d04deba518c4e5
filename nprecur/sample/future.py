"""Labels for the periods after the sample."""

from typing import Any

import numpy as np
import pandas as pd

from .dates import Dates, as_dates, written_like
from .spacing import Spacing
from .timeaxis import TimeAxis

_MONTH_ANCHORS = (
    pd.offsets.MonthBegin,
    pd.offsets.MonthEnd,
    pd.offsets.BMonthEnd,
    pd.offsets.BMonthBegin,
)


def future_labels(axis: TimeAxis, origin: int, steps: int) -> pd.Index:
    """Continue the labels from row `origin`, or count steps where they have no frequency."""
    labels = axis.labels
    if labels is not None and axis.spacing.unit != "row":
        dates = as_dates(labels) if axis.is_dated else None
        if dates is None:
            return pd.Index(int(labels[origin]) + np.arange(1, steps + 1), name=labels.name)
        future = _following(dates, axis.spacing, origin, steps)
        if future is not None:
            return written_like(future.rename(labels.name), labels)
    return pd.RangeIndex(1, steps + 1, name="step")


def _following(dates: Dates, spacing: Spacing, origin: int, steps: int) -> Dates | None:
    if spacing.unit == "period":
        ordinals = dates.asi8[origin] + spacing.step * np.arange(1, steps + 1)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=dates.freq)
    stamps = dates.to_timestamp() if isinstance(dates, pd.PeriodIndex) else dates
    offset = _offset((stamps.dropna() if stamps.hasnans else stamps).sort_values(), spacing)
    if offset is None:
        return None
    future = pd.DatetimeIndex(_advance(stamps[origin], offset, steps)).as_unit(stamps.unit)
    return future.to_period(dates.freq) if isinstance(dates, pd.PeriodIndex) else future


def _offset(dates: pd.DatetimeIndex, spacing: Spacing) -> Any:
    if spacing.unit == "month":
        recent = dates[-36:]
        fits = {
            kind: np.mean([kind().is_on_offset(date) for date in recent]) for kind in _MONTH_ANCHORS
        }
        best = max(fits, key=fits.__getitem__)
        return best(spacing.step) if fits[best] > 0.5 else pd.DateOffset(months=spacing.step)
    if spacing.unit in ("week", "day"):
        return pd.DateOffset(days=spacing.step * (7 if spacing.unit == "week" else 1))
    if spacing.unit == "business day":
        return pd.offsets.BDay(spacing.step)
    if spacing.unit == "nanosecond":
        return pd.Timedelta(spacing.step)
    return dates.freq or pd.DatetimeIndex(dates, freq="infer").freq


def _advance(last: pd.Timestamp, offset: Any, steps: int) -> Any:
    if isinstance(offset, _MONTH_ANCHORS):
        # A holiday can leave the last date off its anchor; move it there within its own month.
        last = type(offset)().rollforward(last.replace(day=1))
    if type(offset) is pd.DateOffset:  # repeated steps would let day 30 decay to 28
        return [last + offset * k for k in range(1, steps + 1)]
    return pd.date_range(last + offset, periods=steps, freq=offset)
