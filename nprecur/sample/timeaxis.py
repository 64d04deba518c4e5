"""Deciding what time means for a set of rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Integers
from .columns import row_name
from .dates import Spacing, as_dates, count_periods, infer_spacing, looks_like_date, parse_frequency

_PERIOD_NAMES = {"W": "weeks", "M": "months", "Q": "quarters", "Y": "years", "A": "years"}


class TimeAxis(NamedTuple):
    """The rows' labels and their place in time.

    Attributes
    ----------
    periods : ndarray or None
        The period of each row. None means one after another, in the order given.
    objection : str or None
        Why lags, horizons and blocks cannot be built, as a message for the user.
    is_cross_section : bool
        Whether dates repeat or are absent for some rows, so that there is no order to test.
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
    index: pd.Index | None, dates: pd.Index | None, freq: Any, frame: pd.DataFrame | None
) -> TimeAxis:
    """Take time from `dates`, else from the index, else from the order of the rows."""
    labels = index if dates is None else dates
    source = "index" if dates is None else "dates"
    plain = isinstance(labels, pd.RangeIndex) and labels.step == 1 and labels.start < 170001
    stamps = None if labels is None or plain else as_dates(labels)
    if labels is not None and stamps is not None:
        return _dated_axis(labels, stamps, freq, source)
    if freq is not None:
        raise ValueError("freq needs dates to count. Give the data a date index, or pass dates=.")
    if labels is None or not len(labels):
        return TimeAxis(labels)
    if dates is not None:
        return _counted_axis(dates, _whole_numbers(dates), Spacing("period"), "integer dates")

    axis = TimeAxis(labels)
    if plain:
        axis = TimeAxis(labels, spacing=Spacing("number"))
    elif labels.dtype.kind in "iu" and not labels.hasnans and labels.is_unique:
        if labels.is_monotonic_increasing:
            axis = _counted_axis(
                labels, labels.to_numpy(np.int64), Spacing("number"), "integer index"
            )
        elif labels.is_monotonic_decreasing and labels[-1] >= 1700 and labels[0] <= 2200:
            return axis._replace(objection=_out_of_order("The index looks like years and"))
    return _check_row_order(axis, frame)


def _dated_axis(labels: pd.Index, stamps: Any, freq: Any, source: str) -> TimeAxis:
    if stamps.hasnans:
        row = int(stamps.isna().argmax())
        objection = f"The date at position {row} is missing. Drop that row, or fill in its date."
        return TimeAxis(labels, objection=objection, is_cross_section=True)
    spacing = infer_spacing(stamps) if freq is None else parse_frequency(freq)
    counted = "rows" if spacing.unit == "date" else str(spacing)
    if spacing == Spacing("period"):
        counted = _PERIOD_NAMES.get(stamps.freqstr[0], counted)
    return _counted_axis(labels, count_periods(stamps, spacing), spacing, f"{source}, in {counted}")


def _counted_axis(
    labels: pd.Index, periods: Integers, spacing: Spacing, description: str
) -> TimeAxis:
    steps = np.diff(periods)
    if (steps == 1).all():
        return TimeAxis(labels, None, spacing, description)
    if not (steps > 0).all():
        for row in np.flatnonzero(pd.Index(periods).duplicated())[:1]:
            objection = (
                f"Duplicate dates: {row_name(labels, row)} falls in the same period as another "
                "row. Lags, horizons and blocks need one row for each period, so drop or combine "
                "them."
            )
            return TimeAxis(labels, None, spacing, "none (dates repeat)", objection, True)
    return TimeAxis(labels, periods.copy(), spacing, description)


def _whole_numbers(dates: pd.Index) -> Integers:
    if dates.dtype.kind in "iu" and not dates.hasnans:
        return dates.to_numpy(np.int64)
    odd = next((value for value in dates if not looks_like_date(value)), dates[0])
    raise ValueError(
        f"dates must hold dates, periods, ISO text such as '2020-01-31', or whole numbers; got "
        f"{odd!r}. Convert them with pd.to_datetime(..., format=...)."
    )


def _check_row_order(axis: TimeAxis, frame: pd.DataFrame | None) -> TimeAxis:
    """Object to row order if dates beside the data contradict it."""
    candidates = []
    if isinstance(axis.labels, pd.MultiIndex):
        candidates = [axis.labels.get_level_values(k) for k in range(axis.labels.nlevels)]
    if frame is not None:
        kinds = [dtype.kind for dtype in frame.dtypes.to_numpy()]
        candidates += [pd.Index(frame.iloc[:, k]) for k, kind in enumerate(kinds) if kind in "MOU"]
    for candidate in candidates:
        stamps = None if candidate.dtype.kind in "iu" else as_dates(candidate)
        if stamps is not None and not (np.diff(stamps.dropna().asi8) > 0).all():
            objection = _out_of_order(f"The date column {candidate.name!r}")
            return axis._replace(objection=objection, is_cross_section=not stamps.is_unique)
    return axis


def _out_of_order(subject: str) -> str:
    return (
        f"{subject} is not increasing, so row order cannot stand for time. Name the time axis "
        "with dates=. For a cross-section, use NPRegression with leave_out=0."
    )
