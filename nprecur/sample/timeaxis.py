"""Deciding what time means for a set of rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Flags, Integers
from .categories import Values, is_missing
from .clues import Clue, clues
from .columns import row_name
from .dates import Dates, as_dates
from .spacing import Spacing, count_periods, in_calendar_units, infer_spacing, parse_frequency


class TimeAxis(NamedTuple):
    """The rows' labels and their place in time.

    Attributes
    ----------
    periods : ndarray or None
        The period of each row. None means one after another, in the order given.
    objection : str or None
        Why lags, horizons and blocks cannot be built, as a message for the user.
    is_cross_section : bool
        Whether so many dates repeat or are missing that the rows have no order to test.
    """

    labels: pd.Index | None = None
    periods: Integers | None = None
    spacing: Spacing = Spacing("row")
    description: str = "row order"
    objection: str | None = None
    is_cross_section: bool = False

    @property
    def is_dated(self) -> bool:
        """Whether time comes from dates, as opposed to the rows' order or numbering."""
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


def read_axis(
    index: pd.Index | None,
    dates: pd.Index | None,
    freq: Any,
    frame: pd.DataFrame | None,
    columns: Sequence[Values],
) -> TimeAxis:
    """Take time from `dates`, else from the index, else from the order of the rows.

    A row needs no date if all of `columns` are missing in it, as in a file's blank last line.
    """
    labels = index if dates is None else dates
    plain = isinstance(labels, pd.RangeIndex) and labels.step == 1 and labels.start < 170001
    stamps = None if labels is None or plain else as_dates(labels)
    if labels is not None and stamps is not None:
        known = stamps.dropna() if stamps.hasnans else stamps
        spacing = infer_spacing(known) if freq is None else parse_frequency(freq)
        description = f"{'index' if dates is None else 'dates'}, in {_unit_name(spacing, stamps)}"
        return _counted(
            TimeAxis(labels, None, spacing, description),
            count_periods(known, spacing),
            stamps.isna(),
            columns,
        )
    if freq is not None:
        raise ValueError("freq needs dates to count. Give the data a date index, or pass dates=.")
    if labels is None or not len(labels):
        return TimeAxis(labels)
    if dates is not None:
        axis = TimeAxis(dates, None, Spacing("period"), "integer dates")
        return _counted(axis, _whole_numbers(dates.dropna()), dates.isna(), columns)

    axis = TimeAxis(labels)
    if plain and labels.start == 0:
        axis = TimeAxis(labels, spacing=Spacing("number"))
    elif _is_whole(labels) and labels.is_monotonic_increasing and labels.is_unique:
        axis = TimeAxis(labels, None, Spacing("number"), "integer index")
        axis = _counted(axis, labels.to_numpy(np.int64), labels.isna(), columns)
    return _weigh_clues(axis, list(clues(labels, frame)))


def _unit_name(spacing: Spacing, dates: Dates) -> str:
    return "rows" if spacing.unit == "date" else str(in_calendar_units(dates, spacing))


def _counted(
    axis: TimeAxis, known: Integers, undated: Flags, columns: Sequence[Values]
) -> TimeAxis:
    """Give the axis its periods, or object if any is missing or repeated."""
    periods = known
    if undated.any() or not ((known[1:] > known[:-1]).all() or pd.Index(known).is_unique):
        # Rows without values, such as a panel's other firms, need no period of their own.
        blank = np.asarray(np.all([is_missing(column) for column in columns], axis=0))
        periods = known.max(initial=0) + 2 * np.arange(1, len(undated) + 1)
        periods[~undated & ~blank] = known[~blank[~undated]]
        if problem := _first_problem(axis.labels, periods, undated & ~blank):
            repeats = _mostly_repeat(known, len(periods))
            return axis._replace(objection=problem, is_cross_section=repeats)
    return axis._replace(periods=None if (np.diff(periods) == 1).all() else periods.copy())


def _first_problem(labels: pd.Index, periods: Integers, undated: Flags) -> str | None:
    if undated.any():
        row = int(undated.argmax())
        return (
            f"The date at position {row} is missing or unreadable ({row_name(labels, row)}). "
            "Drop that row, or fill in its date."
        )
    if (repeated := pd.Index(periods).duplicated()).any():
        return (
            f"Duplicate dates: {row_name(labels, repeated.argmax())} falls in the same period as "
            "another row. Lags, horizons and blocks need one row for each period, so drop or "
            "combine them."
        )
    return None


def _mostly_repeat(periods: Integers, rows: int) -> bool:
    """Tell a panel or cross-section from a time series with a few bad rows."""
    return len(pd.unique(periods)) < 0.9 * rows


def _is_whole(labels: pd.Index) -> bool:
    if labels.dtype.kind not in "iuf" or labels.hasnans:
        return False
    return labels.dtype.kind != "f" or bool(((labels % 1 == 0) & (abs(labels) < 2**53)).all())


def _whole_numbers(dates: pd.Index) -> Integers:
    if _is_whole(dates) or not len(dates):
        return dates.to_numpy(np.int64)
    odd = next((value for value in dates.tolist() if not _is_whole(pd.Index([value]))), dates[0])
    raise ValueError(
        f"dates must hold dates, periods, year-first text such as '2020-01-31', or whole numbers; "
        f"got {odd!r}. Convert them with pd.to_datetime(..., format=...)."
    )


def _weigh_clues(axis: TimeAxis, found: list[Clue]) -> TimeAxis:
    """Object to row order if dates beside the data contradict it, and take gaps from them."""
    ordered = [
        (name, dates)
        for name, dates, goes_back in found
        if dates is not None and not goes_back and dates.dropna().is_unique
    ]
    for clue in found:
        # A coarser date, such as the month of a daily row, may repeat.
        if clue.goes_back or not ordered:
            objection = (
                f"{clue.name} is not increasing, so row order cannot stand for time. Name the time "
                "axis with dates=. For a cross-section, use NPRegression with leave_out=0."
            )
            repeats = clue.dates is not None and _mostly_repeat(clue.dates.asi8, len(clue.dates))
            return axis._replace(objection=objection, is_cross_section=repeats)
    if not ordered or ordered[0][1].hasnans:
        return axis
    name, dates = ordered[0]
    spacing = infer_spacing(dates)
    periods = count_periods(dates, spacing)
    steps = np.diff(periods)
    if spacing.unit == "date" or (steps < 1).any() or (axis.periods is None and (steps == 1).all()):
        return axis
    source = name.removeprefix("The ").removeprefix("date ")
    return axis._replace(
        periods=periods.copy(), description=f"{source}, in {_unit_name(spacing, dates)}"
    )
