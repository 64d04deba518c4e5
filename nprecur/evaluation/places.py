"""Finding the date, label or position that a user gives as a start or an end."""

from contextlib import suppress
from numbers import Integral
from typing import Any

import pandas as pd

from ..sample.dates import as_dates, as_stamps, looks_like_date


def find_place(
    given: Any, option: str, labels: pd.Index | None, dates: pd.Index | None, size: int
) -> int:
    """Find a start, or an end, among rows in time order. Beyond them it is `size`, or -1."""
    is_end = option == "end"
    is_whole = isinstance(given, Integral) and not isinstance(given, bool)
    is_position = is_whole and 0 <= given < size
    labels = labels if not isinstance(labels, pd.MultiIndex) else labels.get_level_values(-1)
    if dates is not None and (period := _as_period(given)) is not None:
        stamps = as_stamps(dates.dropna()).tz_localize(None)
        ends = dates.dropna().end_time if isinstance(dates, pd.PeriodIndex) else stamps
        is_inside = period.end_time >= stamps[0] and period.start_time <= ends[-1]
        if (
            is_position
            and is_inside
            and not (
                labels is not None
                and labels.dtype.kind in "iuf"
                and given in labels
                and not isinstance(labels, pd.RangeIndex)
            )
        ):
            raise ValueError(
                f"{option}={given} could be a year or a position. Write the year as text, "
                f"'{given}', or give the date at that position."
            )
        if is_inside or not is_position:
            return int(
                stamps.searchsorted(period.end_time, "right") - 1
                if is_end
                else ends.searchsorted(period.start_time)
            )
    if labels is not None:
        if (
            is_whole
            and labels.dtype.kind in "iuf"
            and labels.min() <= given <= labels.max()
            and labels.is_monotonic_increasing
        ):
            return int(
                labels.searchsorted(given, "right") - 1 if is_end else labels.searchsorted(given)
            )
        if not is_whole and given in labels:
            return int(labels.get_indexer_for([given])[0])
    if is_position:
        return int(given)
    raise ValueError(
        f"{option} must be a date or label of the data, such as '1980' or '1980-01', or a "
        f"position below {size}; got {given!r}."
    )


def _as_period(given: Any) -> pd.Period | None:
    """Read a date as the stretch of time that it names."""
    with suppress(ValueError, TypeError):
        if isinstance(given, pd.Period):
            return given
        if not isinstance(given, str) and looks_like_date(given):
            stamp = pd.Timestamp(given).tz_localize(None)
            return stamp.to_period("D" if stamp == stamp.normalize() else "s")
        if not isinstance(given, str | Integral) or not str(given).isdigit():
            return pd.Period(given) if isinstance(given, str) else None
        dates = as_dates(pd.Index([int(given)]))
        if dates is not None:
            return as_stamps(dates)[0].to_period({4: "Y", 5: "Q", 6: "M"}.get(len(str(given)), "D"))
    return None
