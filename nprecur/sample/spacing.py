"""Counting dates in calendar units."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Integers
from .dates import Dates, as_stamps

_FREQUENCY = re.compile(r"(\d*)(?:B?([MQYA])[SE]?|([WBD]))(-[A-Z]{3})?$")
_MONTHS = {"M": 1, "Q": 3, "Y": 12, "A": 12}
_PER_YEAR = {"month": 12, "week": 52, "business day": 252, "day": 365}
_UNITS = {"W": "week", "B": "business day", "D": "day"}


class Spacing(NamedTuple):
    """The length of one period: `step` times `unit`.

    Besides calendar units, "date" counts the dates that are present, and "period" counts pandas
    periods or integer dates. Without dates, "number" counts an integer index and "row" the rows.
    """

    unit: str
    step: int = 1

    def __str__(self) -> str:
        if self.unit == "nanosecond":
            return f"periods of {pd.Timedelta(self.step)}"
        if self.unit == "month" and self.step in (3, 12):
            return "quarters" if self.step == 3 else "years"
        return f"{self.unit}s" if self.step == 1 else f"periods of {self.step} {self.unit}s"


def parse_frequency(freq: Any) -> Spacing:
    """Read a pandas frequency, in the spelling of either dates or periods."""
    match = _FREQUENCY.match(str(getattr(freq, "freqstr", freq)))
    if match:
        number, months, other, _ = match.groups()
        spacing = Spacing(_UNITS.get(other, "month"), int(number or 1) * _MONTHS.get(months, 1))
    else:
        try:
            spacing = Spacing("nanosecond", pd.tseries.frequencies.to_offset(freq).nanos)
        except (ValueError, TypeError):
            spacing = Spacing("nanosecond", 0)
    if spacing.step <= 0:
        raise ValueError(
            f"freq must be 'Y', 'Q', 'M', 'W', 'B', 'D', a fixed length such as '5min', or a "
            f"multiple of one of them; got {freq!r}."
        )
    return spacing


def infer_spacing(dates: Dates) -> Spacing:
    """Find whether dates are spaced by months or weeks, allowing for holidays and gaps."""
    if isinstance(dates, pd.PeriodIndex):
        if dates.freqstr.lstrip("0123456789")[0] in "WMQYA":
            return Spacing("period", _common_step(np.unique(dates.asi8)))
        dates = dates.to_timestamp()
    if len(dates) < 2 or dates.max() - dates.min() < pd.Timedelta(days=1):
        return Spacing("date")
    days = np.unique(_days(dates))
    if len(days) < len(dates.unique()) or np.median(np.diff(days)) < 5:
        return Spacing("date")
    step = _common_step(days)
    if step == np.diff(days).min() < 360 and len(days) > 4:
        return Spacing("day", step) if step % 7 else Spacing("week", step // 7)
    calendar = days.astype("datetime64[D]")
    months = calendar.astype("datetime64[M]")
    day_of_month = np.minimum((calendar - months).astype(int), 27)
    if (
        np.median(np.diff(days)) >= 27
        and np.mean(abs(day_of_month - np.median(day_of_month)) <= 4) > 0.8
    ):
        return Spacing("month", _common_step(np.unique(months.astype(np.int64))))
    if np.bincount(days % 7).max() > 0.8 * len(days):
        return Spacing("week", _common_step(np.unique(_weeks(days))))
    return Spacing("date")


def count_periods(dates: Dates, spacing: Spacing) -> Integers:
    """Number each date by the period that it falls in."""
    if spacing.unit == "date":
        if (np.diff(dates.asi8) > 0).all():
            return np.arange(len(dates))
        return np.unique(dates.asi8, return_inverse=True)[1]
    if spacing.unit == "period":
        return dates.asi8 // spacing.step
    stamps = as_stamps(dates)
    if spacing.unit == "nanosecond":
        return (stamps - stamps.min()).as_unit("ns").asi8 // spacing.step
    counts = _days(stamps)
    if spacing.unit == "month":
        counts = counts.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    elif spacing.unit == "week":
        counts = _weeks(counts)
    elif spacing.unit == "business day":
        days = counts.astype("datetime64[D]")
        counts = np.busday_count(days.min(), days).astype(np.int64)
    return counts // spacing.step


def in_calendar_units(dates: Dates, spacing: Spacing) -> Spacing:
    """Express a spacing in pandas periods as one in months or weeks."""
    if spacing.unit != "period":
        return spacing
    unit = parse_frequency(dates.freqstr)
    return Spacing(unit.unit, unit.step // dates.freq.n * spacing.step)


def periods_in_a_year(dates: Dates, spacing: Spacing) -> float | None:
    """Return the usual number of periods in a year, or None for irregular or intraday dates."""
    spacing = in_calendar_units(dates, spacing)
    if spacing.unit == "date" and is_daily(dates):
        weekdays = np.count_nonzero(np.bincount(as_stamps(dates).day_of_week) > len(dates) / 20)
        spacing = Spacing("day" if weekdays == 7 else "business day")
    return _PER_YEAR[spacing.unit] / spacing.step if spacing.unit in _PER_YEAR else None


def is_daily(dates: Dates) -> bool:
    """Tell whether dates are mostly a day apart, and never less."""
    steps = np.diff(np.sort(_days(as_stamps(dates.unique()))))
    return len(steps) > 0 and bool(np.median(steps) == 1 and steps.min() > 0)


def _days(dates: pd.DatetimeIndex) -> Integers:
    """Count days on the local calendar."""
    return dates.tz_localize(None).to_numpy().astype("datetime64[D]").astype(np.int64)


def _weeks(days: Integers) -> Integers:
    """Count weeks centred on the usual weekday, so that a holiday moves no date out of its week."""
    return (days - np.bincount(days % 7).argmax() + 3) // 7


def _common_step(counts: Integers) -> int:
    return max(int(np.gcd.reduce(np.diff(counts))), 1)
