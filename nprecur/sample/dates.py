"""Reading labels as dates, and writing dates back."""

import datetime
import re
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats

Dates: TypeAlias = pd.DatetimeIndex | pd.PeriodIndex
YEARS = 1700, 2200
_YEAR_FIRST = re.compile(r"\d{4}([-/])\d\d(\1\d\d([T ].*)?)?$")
_QUARTER = re.compile(r"(\d{4})\W?[Qq]([1-4])$")
_NUMBER_FORMATS = {4: "%Y", 5: "%Y%q", 6: "%Y%m", 8: "%Y%m%d"}
_ORDERS = "%m %d %Y|%d %m %Y|%Y %m %d|%m %Y|%b %Y|%Y %b|%d %b %Y|%b %d %Y|%Y %b %d|%d%b%Y|%b%Y"
_FORMATS = [
    order.replace("Y", year).replace("b", month) + time
    for time, year, month, order in product(
        ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"), "Yy", "bB", _ORDERS.split("|")
    )
    if (month == "b" or "b" in order) and (year, order) != ("y", "%m %Y")
]


def looks_like_date(value: Any) -> bool:
    """Tell whether one label is a date, or text that can only be read as one."""
    if isinstance(value, str):
        return bool(_YEAR_FIRST.match(value) or _QUARTER.match(value))
    return isinstance(value, datetime.date | pd.Period | np.datetime64)


def as_dates(labels: pd.Index) -> Dates | None:
    """Read labels as dates, with NaT for any that is not one, or return None if most are not."""
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex):
        return labels
    if isinstance(labels, pd.MultiIndex):
        levels = [labels.get_level_values(k) for k in range(labels.nlevels)]
        found = (
            from_year_and_part(*levels[-2:]) if len(levels) > 1 else None,
            *map(as_dates, levels[::-1]),
        )
        return next((dates for dates in found if dates is not None), None)
    if labels.dtype.kind in "bmc" or labels.isna().all():
        return None
    usual = _usual(labels)
    try:
        if isinstance(usual, pd.Period):
            dates = pd.PeriodIndex(labels.astype(object), freq=usual.freq)
        elif isinstance(usual, datetime.date | np.datetime64):
            dates = pd.DatetimeIndex(pd.to_datetime(labels.astype(object), errors="coerce"))
        elif re.fullmatch(r"\s*[12]\d{3,7}(\.\d*)?\s*", str(usual)):
            numbers = labels.astype(object) if labels.dtype.kind == "O" else labels
            numbers = pd.to_numeric(numbers, errors="coerce")
            dates = _from_numbers(numbers.to_numpy(float, na_value=np.nan))
        else:
            dates = _from_text(labels, usual.strip()) if isinstance(usual, str) else None
    except (ValueError, TypeError):
        return None
    return dates if dates is not None and 2 * dates.notna().sum() > labels.notna().sum() else None


def from_year_and_part(years: pd.Index, parts: pd.Index) -> Dates | None:
    """Read years beside their months or quarters, if that is what they are."""
    if years.dtype.kind not in "iuf" or not YEARS[0] <= years.min() <= years.max() <= YEARS[1]:
        return None
    if parts.dtype.kind not in "iuf":
        return (
            as_dates(years.astype("Int64").astype(str) + " " + parts.astype(str))
            if parts.nunique() <= 12
            else None
        )
    named = re.fullmatch("m|mm|mon|month|q|qtr|quarter|period", str(parts.name), re.IGNORECASE)
    if parts.max() <= 12 and (
        named or (parts.name is None and parts.nunique() == parts.max() in (4, 12))
    ):
        return _from_parts(years.to_numpy(float), parts.to_numpy(float))
    return None


def as_time(labels: pd.Index) -> pd.Index:
    """Read labels as dates where they can be, for a plot's axis."""
    dates = as_dates(labels)
    return labels if dates is None else dates


def as_stamps(dates: Dates) -> pd.DatetimeIndex:
    """Return the instant at which each period starts."""
    return dates.to_timestamp() if isinstance(dates, pd.PeriodIndex) else dates


def in_years(dates: Dates) -> Floats:
    """Express dates as numbers, such as 1990.5."""
    days = (as_stamps(dates).tz_localize(None) - pd.Timestamp("2000")) / pd.Timedelta(days=1)
    return 2000 + days.to_numpy(float) / 365.2425


def written_like(dates: Dates, labels: pd.Index) -> pd.Index:
    """Write new dates in the form of the labels that `as_dates` read, if that is a usual one."""
    usual = _usual(labels)
    digits = str(usual).removesuffix(".0")
    if digits.isdigit() and (labels.dtype.kind != "f" or not (labels.dropna() % 1).any()):
        text = dates.strftime(_NUMBER_FORMATS[len(digits)])
        return text if isinstance(usual, str) else text.astype(np.int64)
    if isinstance(usual, str) and _QUARTER.match(usual):
        return dates.strftime(f"%Y{usual[4:-1]}%q")
    if isinstance(usual, str) and _YEAR_FIRST.match(usual) and len(usual) <= 10:
        return dates.strftime(usual[4].join(["%Y", "%m", "%d"][: usual.count(usual[4]) + 1]))
    return pd.Index(dates.date, name=dates.name) if type(usual) is datetime.date else dates


def _usual(labels: pd.Index) -> Any:
    present = labels.dropna() if labels.hasnans else labels
    return present[len(present) // 3]


def _from_parts(years: Floats, parts: Floats) -> Dates:
    per_year = 4 if np.nanmax(parts) <= 4 else 12
    known = (parts >= 1) & (parts <= 12) & ~np.isnan(years)
    ordinals = np.where(known, (years - 1970) * per_year + parts - 1, 0).astype(np.int64)
    return pd.PeriodIndex.from_ordinals(ordinals, freq="Q" if per_year == 4 else "M").where(known)


def _from_numbers(numbers: Floats) -> Dates | None:
    """Read yyyy, yyyyq, yyyymm, yyyymmdd, yyyy.mm, yyyy.q or years with twelfths."""
    digits = len(str(int(np.nanmedian(numbers))))
    scale = 10 ** (digits - 4)
    if digits > 4:  # Numbers of another length, such as a block of years, are not these dates.
        numbers = np.where((numbers >= 1000 * scale) & (numbers < 10_000 * scale), numbers, np.nan)
    years, rest = np.divmod(numbers, scale)
    if (
        digits not in _NUMBER_FORMATS
        or not YEARS[0] <= np.nanmin(years) <= np.nanmax(years) <= YEARS[1]
    ):
        return None
    if digits >= 6:
        text = pd.Index(numbers).astype("Int64").astype(str)
        dates = pd.to_datetime(text, format=_NUMBER_FORMATS[digits], errors="coerce")
        return dates if dates.isna().mean() <= np.isnan(numbers).mean() + 0.02 else None
    if digits == 4 and not np.nanmax(rest):
        return _from_parts(years, rest + 1).asfreq("Y")
    decimal = (rest * 100, 12), (rest * 10, 4), (rest * 12 + 1, 12), (rest * 12 + 0.5, 12)
    for parts, most in decimal if digits == 4 else [(rest, 4)]:
        if (
            np.nanmax(abs(parts - parts.round())) < 0.07
            and 0.9 < np.nanmin(parts) <= np.nanmax(parts) < most + 0.1
        ):
            return _from_parts(years, parts.round())
    return None


def _from_text(labels: pd.Index, usual: str) -> Dates | None:
    if not re.fullmatch(r"(?=.*\d\d)[-+/.,:\w ]{5,35}", usual):
        return None
    if _YEAR_FIRST.match(usual):
        text = _stripped(labels)
        # Midnight with an offset is a local day, not an instant.
        local = text.str.replace(r"[T ]00:00:00(Z|[+-]\d\d:?\d\d)$", "", regex=True)
        zoned = bool(local.str.contains(r":\d\d[.\d]*(?:Z|[+-]\d\d:?\d\d)$").any())
        text = text if zoned else local
        return pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=zoned))
    for pattern in (
        r"^(?P<year>\d{4})\W?[-:/MmQq](?P<part>\d\d?)$",
        r"^[Qq](?P<part>\d)\W?(?P<year>\d{4})$",
    ):
        if re.match(pattern, usual):
            found = _stripped(labels).str.extract(pattern).astype(float)
            return _from_parts(found["year"].to_numpy(), found["part"].to_numpy())
    if not re.match(r"\d|(?i:jan|feb|ma|apr|ju|aug|sep|oct|nov|dec)", usual):
        return None
    separators = r"[-/., ]+"
    forms = [form for form in _FORMATS if _fits(re.sub(separators, " ", usual), form)]
    text = _stripped(labels).str.replace(separators, " ", regex=True) if forms else labels
    return min((_read(text, form) for form in forms), key=_implausibility, default=None)


def _stripped(labels: pd.Index) -> pd.Index:
    return labels.astype(str).str.strip()


def _fits(text: str, form: str) -> bool:
    try:
        return text.count(" ") == form.count(" ") and bool(datetime.datetime.strptime(text, form))
    except ValueError:
        return False


def _read(text: pd.Index, form: str) -> pd.DatetimeIndex:
    dates = pd.to_datetime(text, format=form, errors="coerce")
    years = np.unique(dates.dropna().year)
    gaps = np.diff(years, append=years[0] + 100)
    if "%y" in form:  # The century turns where the most years are absent.
        dates = dates.where(dates.year <= years[gaps.argmax()], dates - pd.DateOffset(years=100))
    return dates


def _implausibility(dates: pd.DatetimeIndex) -> tuple[int, int, bool]:
    """Rank a reading. Taking days for months loses some dates, and spaces the others unevenly."""
    gaps = np.diff(np.unique(dates.dropna().asi8))
    unevenness = round(np.log2(gaps.mean() / np.median(gaps))) if len(gaps) else 0
    return dates.isna().sum(), max(unevenness, 1), not dates.dropna().is_monotonic_increasing
