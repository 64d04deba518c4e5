"""What dates beside the data say about the order of its rows.

These clues are too loose to serve as a time axis, but enough to show that row order is not one.
"""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from .dates import Dates, as_dates

_TIME_NAME = re.compile(r"date|year|yyyy|month|quarter|period|time|^ym$|^caldt$", re.IGNORECASE)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE_TEXT = re.compile(
    rf"\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?[-/]\d{{4}}|(?:1[7-9]|2[01])\d\d(?:[-/.:m]\d\d?(?!\d)|$)"
    rf"|(?:\d\d?[- ]?)?(?:{_MONTH})[a-z]*[-. ]*\d",
    re.IGNORECASE,
)
_YEAR = r"(?<!\d)((?:1[7-9]|2[01])\d\d)(?!\d)|(?<!\d)(\d\d)$"
_TEXT_SAMPLE = 200


class Clue(NamedTuple):
    """A column or index level that seems to hold time."""

    name: str
    dates: Dates | None  # if it can be read exactly
    goes_back: bool


def clues(index: pd.Index, frame: pd.DataFrame | None) -> Iterator[Clue]:
    """Yield a clue from each index level and column that has one."""
    candidates = []
    if not isinstance(index, pd.RangeIndex) or index.step < 0:
        levels = map(index.get_level_values, range(index.nlevels))
        candidates = [("The index", level) for level in levels]
    if frame is not None:
        for k, (name, dtype) in enumerate(zip(frame.columns, frame.dtypes.to_numpy(), strict=True)):
            if dtype.kind in "MOU" or (dtype.kind in "iuf" and _TIME_NAME.search(str(name))):
                candidates.append((f"The date column {name!r}", pd.Index(frame.iloc[:, k])))
    for name, values in candidates:
        dates = as_dates(values)
        if dates is not None:
            yield Clue(name, dates, not dates.dropna().is_monotonic_increasing)
        elif _goes_back(values.dropna()):
            yield Clue(name, None, True)


def _goes_back(values: pd.Index) -> bool:
    """Tell whether years, elapsed times or dates in a local format fail to increase."""
    if len(values) < 2:
        return False
    if values.dtype.kind in "iufm":
        timed = values.dtype.kind == "m" or 1700 <= values.min() <= values.max() <= 2200
        return timed and not values.is_monotonic_increasing
    if not isinstance(values[0], str) or not _DATE_TEXT.match(values[0]):
        return False
    sample = pd.Series(values[:: 1 + len(values) // _TEXT_SAMPLE], dtype=object).astype(str)
    if np.mean([bool(_DATE_TEXT.match(text)) for text in sample]) < 0.9:
        return False
    years = sample.str.extract(_YEAR).astype(float)
    steps = years[0].fillna(years[1]).diff()
    if not (steps.abs() > 0).any():
        with warnings.catch_warnings(action="ignore"):
            steps = pd.to_datetime(sample, format="mixed", errors="coerce", utc=True).diff().dt.days
    # Two-digit years wrap, and days pass for months, so only a clear share of falls counts.
    return bool(np.sum(steps < 0) > np.sum(steps > 0) / 2)
