"""Reading labels as dates, where they can be read in only one way, and writing dates back."""

import datetime
import re
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Integers

Dates: TypeAlias = pd.DatetimeIndex | pd.PeriodIndex
_YEAR_FIRST = re.compile(r"\d{4}([-/])\d\d(\1\d\d([T ].*)?)?$")
_QUARTER = re.compile(r"\d{4}-?Q[1-4]$")
_OFFSET = r"[T ]00:00:00(?:Z|[+-]\d\d:?\d\d)$"
# By the digits after the year: the format, and the place and limit of the month or quarter.
_NUMBER_FORMATS = {1: ("%Y%q", 1, 4), 2: ("%Y%m", 1, 12), 4: ("%Y%m%d", 100, 12)}


def looks_like_date(value: Any) -> bool:
    """Tell whether one label is a date, or text that can only be read as one."""
    if isinstance(value, str):
        return bool(_YEAR_FIRST.match(value) or _QUARTER.match(value))
    return isinstance(value, datetime.date | pd.Period | np.datetime64)


def as_dates(labels: pd.Index) -> Dates | None:
    """Read labels as dates or periods, with NaT for any that is not, or return None."""
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex):
        return labels
    if isinstance(labels, pd.MultiIndex) or labels.isna().all():
        return None
    first = _first(labels)
    try:
        if labels.dtype.kind in "iuf" or (isinstance(first, str) and first.isdigit()):
            return _from_numbers(labels)
        if not looks_like_date(first):
            return None
        objects = labels.astype(object)
        if isinstance(first, pd.Period) or (isinstance(first, str) and _QUARTER.match(first)):
            return pd.PeriodIndex(objects, freq=getattr(first, "freq", "Q"))
        zoned = isinstance(first, str) and bool(re.search(r":\d\d[.\d]*(Z|[+-]\d\d:?\d\d)$", first))
        if zoned and objects.str.contains(_OFFSET, na=True).all():  # local days, not instants
            objects = objects.str.replace(_OFFSET, "", regex=True)
            zoned = False
        return pd.DatetimeIndex(
            pd.to_datetime(objects, format="ISO8601", errors="coerce", utc=zoned)
        )
    except (ValueError, TypeError):
        return None


def as_time(labels: pd.Index) -> pd.Index:
    """Read labels as dates where they can be, for a plot's axis."""
    dates = as_dates(labels)
    return labels if dates is None else dates


def written_like(dates: Dates, labels: pd.Index) -> pd.Index:
    """Write new dates in the form of the labels that `as_dates` read."""
    first = _first(labels)
    if labels.dtype.kind in "iuf" or (isinstance(first, str) and first.isdigit()):
        text = dates.strftime(_NUMBER_FORMATS[len(str(int(first))) - 4][0])
        return text if isinstance(first, str) else text.astype(np.int64)
    if isinstance(first, str) and isinstance(dates, pd.PeriodIndex):
        return dates.strftime("%Y-Q%q" if "-" in first else "%YQ%q")
    if isinstance(first, str) and len(first) <= 10:
        return dates.strftime(first[4].join(["%Y", "%m", "%d"][: first.count(first[4]) + 1]))
    return pd.Index(dates.date, name=dates.name) if type(first) is datetime.date else dates


def _first(labels: pd.Index) -> Any:
    return labels[0] if not pd.isna(labels[0]) else labels.dropna()[0]


def _from_numbers(labels: pd.Index) -> Dates | None:
    """Read yyyyq, yyyymm or yyyymmdd, if every number fits one of them."""
    digits = len(str(int(_first(labels)))) - 4
    if digits not in _NUMBER_FORMATS:
        return None
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float, na_value=np.nan)
    missing = np.isnan(numbers)
    whole: Integers = np.where(missing, numbers[~missing][0], numbers).astype(np.int64)
    pattern, place, largest = _NUMBER_FORMATS[digits]
    years, rest = np.divmod(whole, 10**digits)
    fits = (years >= 1700) & (years <= 2200) & (rest >= place) & (rest // place <= largest)
    if not (fits & (missing | (whole == numbers))).all():
        return None
    if pattern == "%Y%q":
        dates = pd.PeriodIndex.from_ordinals((years - 1970) * 4 + rest - 1, freq="Q")
    else:
        dates = pd.to_datetime(whole.astype(str), format=pattern)
    return dates.where(~missing)
