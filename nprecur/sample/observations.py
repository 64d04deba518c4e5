"""The user's two series as float64 on one time axis, before any lag or horizon is applied."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats
from .columns import (
    as_frame,
    is_table,
    named_column,
    read_column,
    require_finite,
    require_same_index,
    to_floats,
)
from .terms import Term, bind_term
from .timeaxis import TimeAxis, read_axis


class Observations(NamedTuple):
    """Both series in the order given, with NaN where a value is missing or outside the subset.

    Attributes
    ----------
    labelled : bool
        Whether results should be pandas objects.
    term : Term or None
        How a formula computes the regressor from columns.
    """

    endog: Floats
    exog: Floats
    endog_name: str | None
    exog_name: str | None
    axis: TimeAxis
    labelled: bool
    formula: str | None = None
    term: Term | None = None
    subset: Flags | None = None


def from_arrays(endog: Any, exog: Any, dates: Any, freq: Any) -> Observations:
    """Read two columns. An autoregression passes the same object twice."""
    if isinstance(endog, Observations):  # a formula or a saved file has been read already
        return endog
    y = read_column(endog, "endog")
    x = y if exog is endog else read_column(exog, "exog")
    if len(y.values) != len(x.values):
        raise ValueError(
            f"endog has {len(y.values)} rows and exog has {len(x.values)}. Pass both on the same "
            "dates: the model applies lags and horizons itself."
        )
    if y.labels is not None and x.labels is not None:
        require_same_index(y.labels, x.labels, "endog and exog")
    index = x.labels if y.labels is None else y.labels
    axis = read_axis(
        index, _read_dates(dates, len(y.values), index, None), freq, None, [y.values, x.values]
    )
    return Observations(y.values, x.values, y.name, x.name, axis, index is not None)


def from_formula(
    formula: str,
    codes: tuple[str, str | None],
    data: Any,
    subset: Any,
    dates: Any,
    freq: Any,
    scope: Mapping[str, Any],
) -> Observations:
    """Evaluate a response and a regressor. An autoregression has no code for the latter."""
    frame = as_frame(data, "data")
    terms = [bind_term(code, frame, scope) for code in codes if code is not None]
    used = [column for term in terms for column in term.columns.values()]
    wanted = None if subset is None else _read_subset(subset, frame.index)
    if wanted is not None:
        for column in used:
            column[~wanted] = np.nan
    given = _read_dates(dates, len(frame), frame.index, frame)
    axis = read_axis(frame.index, given, freq, frame, used)
    order = axis.order()
    labels = axis.labels if order is None or axis.labels is None else axis.labels[order]

    def evaluate(term: Term) -> Floats:
        for name, column in term.columns.items():
            # Terms such as x.diff() must see the rows in time order.
            term.columns[name] = column if order is None else column[order]
        values = term.evaluate(term.columns, labels)
        if order is not None:
            in_time_order, values = values, np.empty_like(values)
            values[order] = in_time_order
        if wanted is not None:
            values = np.where(wanted, values, np.nan)
        return values

    values = [evaluate(term) for term in terms]
    names = [term.bare_column or term.code for term in terms]
    regressor = terms[1] if codes[1] else None
    return Observations(
        values[0], values[-1], names[0], names[-1], axis, True, formula, regressor, wanted
    )


def read_points(data: Any, name: str | None, term: Term | None) -> tuple[Floats, pd.Index | None]:
    """Read the regressor's values for a prediction, and their index if they have one."""
    needed = list(term.columns) if term else [name]
    if (
        isinstance(data, pd.Series)
        and data.index.dtype.kind == "O"
        and set(needed) <= set(data.index)
    ):
        data = data.to_frame().T  # one row of a frame
    if not isinstance(data, pd.Series) and is_table(data) and name is not None:
        frame = as_frame(data, "exog")
        by_text = {str(column): column for column in frame.columns}
        for column in needed:
            if column not in by_text:
                raise ValueError(f"exog needs the column {column!r}; it has {list(frame.columns)}.")
        columns = [to_floats(named_column(frame, by_text[str(c)]), str(c)) for c in needed]
        labels = frame.index
    elif len(needed) > 1:
        raise ValueError(f"exog must be a DataFrame with the columns {needed}.")
    else:
        values, _, labels = read_column(
            [data] if np.isscalar(data) or data is pd.NA else data, "exog"
        )
        columns = [values]
    values = (
        term.predict(dict(zip(term.columns, columns, strict=True)), labels) if term else columns[0]
    )
    require_finite(values, name or "exog", labels)
    return values, labels


def _read_dates(
    dates: Any, size: int, index: pd.Index | None, frame: pd.DataFrame | None
) -> pd.Index | None:
    if dates is None:
        return None
    if isinstance(dates, str):
        if frame is not None and dates in frame.columns:
            dates = named_column(frame, dates)
        elif index is not None and dates in index.names:
            dates = index.get_level_values(dates)
        else:
            raise ValueError(
                f"dates={dates!r} names no column or index level. Check it, or pass the "
                "dates themselves."
            )
    if isinstance(dates, pd.Series):
        if index is not None and len(dates) == size:
            require_same_index(dates.index, index, "dates and the data")
    elif not isinstance(dates, pd.Index | list):
        dates = np.asarray(dates)
    if np.ndim(dates) != 1 or len(dates) != size:
        raise ValueError(
            f"dates must hold one date for each of the {size} rows; got {np.shape(dates)}."
        )
    return pd.Index(dates, copy=True)


def _read_subset(subset: Any, index: pd.Index) -> Flags:
    if isinstance(subset, slice):
        subset = index[index.slice_indexer(subset.start, subset.stop, subset.step)]
    if np.ndim(subset) != 1 and not isinstance(subset, list):
        raise TypeError(f"subset must be a boolean mask or a list of index labels; got {subset!r}.")
    values = subset if isinstance(subset, pd.Index) else pd.Index(subset)
    if pd.api.types.infer_dtype(values) == "boolean":
        if isinstance(subset, pd.Series):
            require_same_index(subset.index, index, "subset and data")
        if len(values) != len(index):
            raise ValueError(
                f"subset has {len(values)} entries, but the data have {len(index)} rows."
            )
        return pd.array(values, dtype="boolean").to_numpy(bool, na_value=False).copy()
    if len(values) == len(index) > 2 and values.dtype.kind in "iuf" and values.isin([0, 1]).all():
        raise ValueError("subset holds zeros and ones. For a mask, use subset.astype(bool).")
    positions, unknown = index.get_indexer_non_unique(values)
    if len(unknown):
        raise ValueError(f"subset names {values[unknown[0]]!r}, which is not in the data's index.")
    wanted = np.zeros(len(index), bool)
    wanted[positions] = True
    return wanted
