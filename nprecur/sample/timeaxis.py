"""Deciding what time means for a set of rows.

Labels that are dates are read as dates. Failing those, the order of the rows stands for time,
unless a column of dates contradicts it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats, Integers
from ..timeline import UNIT_STRIDE
from .categories import Values, is_missing
from .columns import row_name
from .dates import YEARS, Dates, as_dates, from_year_and_part
from .spacing import (
    Spacing,
    count_periods,
    in_calendar_units,
    infer_spacing,
    is_daily,
    parse_frequency,
)

_TIME_NAME = re.compile(
    r"(.*_|data|[mq])?date|f?year|yr|yyyy(q|mm(dd)?)?|ym|month|quarter|period|time|caldt|unnamed: 0"
)
_LONGEST_HOLIDAY = 10  # rows
_PANEL = "If the rows are a panel, name each one's unit with groups=."


class TimeAxis(NamedTuple):
    """The rows' labels and their place in time.

    Attributes
    ----------
    periods : ndarray or None
        The period of each row, as in `Timeline`. None means one after another, in the order given.
    objection : str or None
        Why lags, horizons and blocks cannot be built, as a message for the user.
    column : Index or None
        The dates beside the data, if row order follows them.
    """

    labels: pd.Index | None = None
    periods: Integers | None = None
    spacing: Spacing = Spacing("row")
    description: str = "row order"
    objection: str | None = None
    is_panel: bool = False
    column: Dates | None = None

    @property
    def dates(self) -> Dates | None:
        """Each row's date, if it has one."""
        return as_dates(self.labels) if self.is_dated and self.labels is not None else self.column

    @property
    def is_dated(self) -> bool:
        """Whether time comes from the labels' dates, as opposed to the rows' order or numbering."""
        return self.spacing.unit not in ("row", "number")

    def require(self) -> None:
        """Raise the objection, if there is one."""
        if self.objection:
            raise ValueError(self.objection)

    def order(self) -> Integers | None:
        """Return the positions that sort the rows by time, or None if they are sorted."""
        if self.periods is None or (self.periods[1:] > self.periods[:-1]).all():
            return None
        return self.periods.argsort()

    def numbers(self, size: int) -> Integers:
        """Return each row's period."""
        self.require()
        return np.arange(size, dtype=np.int64) if self.periods is None else self.periods

    def trend(self, size: int) -> Floats:
        """Count each row's period from zero."""
        dates = self.numbers(size) % UNIT_STRIDE if self.is_panel else self.numbers(size)
        return (dates - dates.min()).astype(float)


class Contents(NamedTuple):
    """What the rows hold: the columns in use, the subset, and each row's unit in a panel."""

    columns: Sequence[Values]
    wanted: Flags | None = None
    units: pd.Index | None = None

    def blank(self) -> Flags:
        """Mark the rows without any value, which need no date."""
        return np.asarray(np.all([is_missing(column) for column in self.columns], axis=0))


def read_axis(
    index: pd.Index | None,
    dates: pd.Index | None,
    freq: Any,
    frame: pd.DataFrame | None,
    rows: Contents,
) -> TimeAxis:
    """Take time from `dates`, else from the index, else from the order of the rows."""
    labels = times = index if dates is None else dates
    if (levels := _unit_and_date(index)) is not None:
        rows = rows if rows.units is not None else rows._replace(units=levels[0])
        times = levels[1] if dates is None else dates
    if rows.units is not None and rows.units[~rows.blank()].nunique() < 2:
        rows = rows._replace(units=None)
    if rows.units is not None and times is not None:
        identifies_rows = dates is None and (isinstance(labels, pd.MultiIndex) or times.is_unique)
        labels = labels if identifies_rows else pd.MultiIndex.from_arrays([rows.units, times])
    plain = isinstance(times, pd.RangeIndex) and times.step == 1 and times.start < 170001
    stamps = None if times is None or plain else as_dates(times)
    if stamps is not None and dates is None and rows.units is None and _are_years_of_rows(stamps):
        stamps = None
    if times is not None and stamps is not None:
        if stamps.hasnans:
            _require_dated(times, stamps.isna() & ~rows.blank())
        axis = TimeAxis(labels, description="index" if dates is None else "dates")
        axis = _on_dates(axis, stamps, freq, rows)
    elif freq is not None:
        raise ValueError("freq needs dates to count. Give the data a date index, or pass dates=.")
    elif times is not None and (dates is not None or levels is not None):
        axis = TimeAxis(labels, None, Spacing("period"), "integer dates")
        axis = _counted(axis, _whole_numbers(times.dropna()), times.isna(), rows)
    else:
        axis = _in_row_order(labels, frame, rows)
    if dates is not None and (axis.objection or "").endswith(_PANEL):
        axis.require()
    return axis


def _require_dated(times: pd.Index, unread: Flags) -> None:
    for row in np.flatnonzero(unread & times.to_flat_index().notna())[:1]:
        raise ValueError(
            f"The row labelled {times[row : row + 1].tolist()[0]!r}, at position {row}, has values "
            "but is not dated like the others. Drop it, and any like it."
        )


def _unit_and_date(index: pd.Index | None) -> tuple[pd.Index, pd.Index] | None:
    """Split an index of units and dates, in either order."""
    if not isinstance(index, pd.MultiIndex) or index.nlevels != 2:
        return None
    first = index.get_level_values(0)
    second = index.get_level_values(1)
    if from_year_and_part(first, second) is not None:
        return None
    if as_dates(second) is None and as_dates(first) is not None:
        return (second, first) if not first.is_unique else None
    is_time = as_dates(second) is not None or (_is_whole(second) and index.is_unique)
    return (first, second) if is_time and not second.is_unique else None


def _on_dates(axis: TimeAxis, dates: Dates, freq: Any, rows: Contents) -> TimeAxis:
    known = dates.dropna() if dates.hasnans else dates
    spacing = infer_spacing(known) if freq is None else parse_frequency(freq)
    unit = "rows" if spacing.unit == "date" else in_calendar_units(dates, spacing)
    axis = axis._replace(spacing=spacing, description=f"{axis.description}, in {unit}")
    periods = count_periods(known, spacing)
    undated = dates.isna().copy()
    if spacing.unit == "date" and (blank := rows.blank()).any() and is_daily(known):
        # A few days without any value are a holiday, which is not a period at all.
        empty = blank if rows.wanted is None else blank & rows.wanted
        closed = pd.Series(empty[~undated]).groupby(periods).all()
        lengths = closed.groupby((~closed).cumsum()).transform("sum")
        holidays = (closed & (lengths <= _LONGEST_HOLIDAY)).to_numpy()
        undated[~undated] = holidays[periods]
        periods = (periods - holidays.cumsum()[periods])[~holidays[periods]]
    return _counted(axis, periods, undated, rows)


def _counted(axis: TimeAxis, known: Integers, undated: Flags, rows: Contents) -> TimeAxis:
    """Give the axis its periods, or object if any is missing or repeated."""
    if rows.units is None and not undated.any() and pd.Index(known).is_unique:
        return axis._replace(periods=None if (np.diff(known) == 1).all() else known.copy())
    blank = rows.blank()
    periods = np.zeros(len(undated), np.int64)
    periods[~undated] = known - known.min(initial=known[0] if len(known) else 0)
    units = np.zeros_like(periods) if rows.units is None else rows.units.factorize()[0]
    for row in np.flatnonzero((units < 0) & ~blank)[:1]:
        raise ValueError(f"groups is missing at position {row}. Drop that row, or name its unit.")
    periods += units * UNIT_STRIDE
    # Blank rows, such as a file's last line or a panel's other firms, are put out of the way.
    aside = blank & (undated | (units < 0) | pd.Index(periods).duplicated(keep=False))
    periods[aside] = periods.max() + 2 * np.arange(1, aside.sum() + 1)
    if (undated & ~blank).any():
        position = (undated & ~blank).argmax()
        problem = f"The date at position {position} is missing. Drop that row, or fill in its date."
    elif (repeated := pd.Index(periods).duplicated()).any():
        advice = _PANEL if rows.units is None else "A panel has one for each unit and date."
        problem = (
            f"Duplicate dates: {row_name(axis.labels, repeated.argmax())} falls in the same period "
            f"as another row. Drop or combine such rows. {advice}"
        )
    else:
        return axis._replace(periods=periods, is_panel=rows.units is not None)
    if rows.units is not None:
        raise ValueError(problem)
    return axis._replace(objection=problem)


def _in_row_order(labels: pd.Index | None, frame: pd.DataFrame | None, rows: Contents) -> TimeAxis:
    """Follow the rows, with the gaps that a column of dates shows, or object if it disagrees."""
    axis = TimeAxis(labels)
    size = len(rows.columns[0])
    everywhere = np.zeros(size, bool)
    if rows.units is not None:
        within = pd.Series(np.arange(size)).groupby(rows.units.factorize()[0]).cumcount()
        axis = _counted(axis, within.to_numpy(np.int64), everywhere, rows)
    elif isinstance(labels, pd.RangeIndex) and (labels.start, labels.step) == (0, 1):
        axis = TimeAxis(labels, spacing=Spacing("number"))
    elif (
        labels is not None
        and _is_whole(labels)
        and labels.is_monotonic_increasing
        and labels.is_unique
    ):
        axis = TimeAxis(labels, None, Spacing("number"), "integer index")
        axis = _counted(axis, labels.to_numpy(np.int64), everywhere, rows)
    coarse = finest = None
    for name, times in _times_beside(labels, frame) if size else ():
        present = ~times.isna() & ~rows.blank()
        places = pd.Series(times[present].factorize(sort=True)[0])
        steps = (
            places.diff()
            if rows.units is None
            else places.groupby(rows.units[present].factorize()[0]).diff()
        )
        objection = (
            f"The {name} is not increasing, so row order cannot stand for time. Name the time axis "
            f"with dates=. {_PANEL} For a cross-section, use NPRegression with leave_out=0."
        )
        if (steps < 0).any():
            if rows.units is not None:
                raise ValueError(objection.partition(" If ")[0])
            return axis._replace(objection=objection)
        if not isinstance(times, pd.DatetimeIndex | pd.PeriodIndex):
            continue
        if not (steps == 0).any():
            finest = finest or _on_dates(
                TimeAxis(labels, description=name, column=times), times, None, rows
            )
        elif times.nunique() > 1 and not _are_years_of_rows(times):
            coarse = objection  # Such as the month of a daily row, which a finer date can excuse.
    if finest is None or finest.objection:
        return axis._replace(objection=coarse if rows.units is None else None)
    # Holes in an integer index are gaps that daily dates cannot show.
    keeps_own = (
        finest.periods is None
        if axis.periods is None
        else finest.spacing.unit == "date" and not axis.is_panel
    )
    return (
        axis._replace(column=finest.column) if keeps_own else finest._replace(spacing=axis.spacing)
    )


def _times_beside(
    labels: pd.Index | None, frame: pd.DataFrame | None
) -> Iterator[tuple[str, pd.Index]]:
    """Yield the index and the columns that hold dates, or numbers that can only be times."""
    found = {}
    if labels is not None and not isinstance(labels, pd.RangeIndex | pd.MultiIndex):
        found["index"] = labels
    by_name = {}
    if frame is not None:
        for k, (name, dtype) in enumerate(zip(frame.columns, frame.dtypes.to_numpy(), strict=True)):
            if dtype.kind in "MOU" or _TIME_NAME.fullmatch(str(name).lower()):
                found[f"column {name!r}"] = by_name[str(name).lower()] = pd.Index(frame.iloc[:, k])
    part = by_name.get("month", by_name.get("quarter"))
    if part is not None and "year" in by_name:
        both = from_year_and_part(by_name["year"], part)
        if both is not None:
            yield f"column {part.name!r} with its year", both
    for name, values in found.items():
        if (dates := as_dates(values)) is not None:
            yield name, dates
        elif values.dtype.kind == "m" or (
            values.dtype.kind == "f" and YEARS[0] <= values.min() <= values.max() <= YEARS[1]
        ):
            yield name, values


def _are_years_of_rows(dates: Dates) -> bool:
    """Tell whether dates are years that each have their quarters, months, weeks or days."""
    rows = dates.value_counts().median() if dates.dtype == "period[Y-DEC]" else 0
    return rows in (4, 12, 52) or 240 < rows < 367


def _is_whole(labels: pd.Index) -> bool:
    if labels.dtype.kind not in "iuf" or labels.hasnans:
        return False
    return labels.dtype.kind != "f" or bool(((labels % 1 == 0) & (abs(labels) < 2**53)).all())


def _whole_numbers(dates: pd.Index) -> Integers:
    if _is_whole(dates) or not len(dates):
        return dates.to_numpy(np.int64)
    odd = next((value for value in dates.tolist() if not _is_whole(pd.Index([value]))), dates[0])
    raise ValueError(
        f"dates must hold dates, periods or whole numbers; got {odd!r}. Convert text with "
        "pd.to_datetime(..., format=...), or number the periods."
    )
