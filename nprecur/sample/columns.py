"""Turning any kind of column into float64, or saying why it cannot be."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from .dates import looks_like_date

MAX_MAGNITUDE = 1e70  # fourth powers of larger values overflow


class Column(NamedTuple):
    """Values of one variable, with its name and index if it has them."""

    values: Floats
    name: str | None
    labels: pd.Index | None


def is_table(data: Any) -> bool:
    """Tell whether `data` holds named columns."""
    return hasattr(data, "columns") or isinstance(data, Mapping) or bool(_fields(data))


def as_frame(data: Any, argument: str) -> pd.DataFrame:
    """View a table from any library as a pandas DataFrame."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame()
    if not is_table(data):
        raise TypeError(f"{argument} must be a DataFrame or a dict of columns; got {type(data)}.")
    if isinstance(data, Mapping):
        scalars = all(np.ndim(column) == 0 for column in data.values())
        return pd.DataFrame(dict(data), index=[0] if scalars else None)
    names = _fields(data) or getattr(data, "column_names", None) or data.columns
    return pd.DataFrame({name: as_series(data[name]) for name in names})


def as_series(column: Any) -> pd.Series:
    """View a column from any library in pandas, with its time zone or the order of its levels."""
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, pd.ArrowDtype) and "dictionary" in str(dtype):
        return as_series(column.array.__arrow_array__()).set_axis(column.index)
    if isinstance(column, pd.Series):
        return column
    if type(column).__module__.startswith("pyarrow"):
        return column.to_pandas()
    series = pd.Series(np.asarray(column))  # polars' own to_pandas would need pyarrow
    if type(dtype).__name__ == "Enum":
        return series.astype(pd.CategoricalDtype(list(column.dtype.categories), ordered=True))
    zone = getattr(dtype, "time_zone", None)
    return series.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else series


def named_column(frame: pd.DataFrame, name: Any) -> pd.Series:
    """Return the one column called `name`."""
    column = frame[name]
    if isinstance(column, pd.DataFrame):
        raise ValueError(f"The data have {column.shape[1]} columns named {name!r}. Rename or drop.")
    return column


def split_columns(data: Any, argument: str) -> tuple[list[Any], list[str | None], pd.Index | None]:
    """Return the columns of an array, a list, a Series or a table, their names and their index."""
    if isinstance(data, str):
        raise TypeError(
            f"{argument} must hold the data, such as data['ret']; got the text {data!r}. For a "
            "formula, use a model's from_formula."
        )
    if isinstance(data, pd.Series):
        return [data], [_name(data.name)], data.index
    if is_table(data):
        frame = as_frame(data, argument)
        return [column for _, column in frame.items()], list(map(_name, frame.columns)), frame.index
    name = _name(getattr(data, "name", None))
    if isinstance(getattr(data, "dtype", None), pd.CategoricalDtype):
        return [pd.Series(data)], [name], None
    if type(data).__module__.startswith(("polars", "pyarrow")):
        return [as_series(data)], [name], None
    try:
        array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {argument} must all have the same length.") from None
    if array.dtype.kind == "U" and not isinstance(data, np.ndarray):
        array = np.asarray(data, object)  # or numbers beside labels would become text
    if array.ndim == 1:
        return [array], [name], None
    if array.ndim != 2 or not array.shape[1]:
        raise ValueError(f"{argument} must be one or more columns, but has shape {array.shape}.")
    return list(array.T), [None] * array.shape[1], None


def read_column(data: Any, argument: str) -> Column:
    """Copy one variable out of an array, a list, a Series or a table with one column."""
    columns, names, labels = split_columns(data, argument)
    if len(columns) != 1:
        raise ValueError(f"{argument} must be one column, but has {len(columns)}.")
    return Column(to_floats(columns[0], names[0] or argument), names[0], labels)


def to_floats(column: Any, name: str) -> Floats:
    """Copy a one-dimensional column to float64, with NaN for every kind of missing value."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        if isinstance(column, np.ma.MaskedArray):
            return np.ma.filled(column.astype(float), np.nan)
        return np.array(column.to_numpy() if isinstance(column, pd.Series) else column, float)
    series = pd.Series(column)
    if dtype.kind in "fiub":
        return series.to_numpy(float, copy=True, na_value=np.nan)
    objects = series.astype(object).to_numpy()
    present = ~pd.isna(objects)
    values = np.full(len(objects), np.nan)
    try:
        if dtype.kind in "mMc":
            raise TypeError
        values[present] = objects[present].astype(float)
    except (TypeError, ValueError, OverflowError):
        raise not_numbers(series[present], name) from None
    return values


def require_finite(values: Floats, name: str, labels: pd.Index | None) -> bool:
    """Refuse infinite and enormous values. Returns whether any value is missing."""
    if not len(values) or -MAX_MAGNITUDE <= values.min() <= values.max() <= MAX_MAGNITUDE:
        return False
    for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)[:1]:
        remedy = "Drop the row or set it to NaN"
        if np.isfinite(values[row]):
            remedy = f"The limit is {MAX_MAGNITUDE:g} in size, so rescale it"
        raise ValueError(f"{name!r} is {values[row]} in row {row_name(labels, row)}. {remedy}.")
    return True


def row_name(labels: pd.Index | None, position: Any) -> str:
    """Name a row in a message."""
    label = position if labels is None else labels[position]
    parts = label if isinstance(label, tuple) else [label]
    return ", ".join(str(part).removesuffix(" 00:00:00") for part in parts)


def require_same_index(first: pd.Index, second: pd.Index, names: str) -> None:
    """Refuse to pair rows whose labels differ."""
    if not first.equals(second):
        raise ValueError(
            f"{names} have unequal indexes, so their rows cannot be paired safely. Align them "
            "first, for example with pd.concat([y, x], axis=1), or pass arrays."
        )


def _fields(data: Any) -> tuple[str, ...]:
    return (data.dtype.names or ()) if isinstance(data, np.ndarray) else ()


def _name(name: Any) -> str | None:
    return None if name is None or (isinstance(name, str) and not name) else str(name)


def not_numbers(series: pd.Series, name: str, hint: str = "") -> ValueError:
    """Return the error for a column that should hold numbers, naming a value that is not one."""

    def is_number(value: Any) -> bool:
        try:
            float(value)
        except (TypeError, ValueError, OverflowError):
            return False
        return True

    row = next((i for i, value in enumerate(series) if not is_number(value)), 0)
    value = series.iloc[row]
    value = str(value) if isinstance(value, str) else value
    if looks_like_date(value):
        remedy = "Pass dates as dates=. To regress on them, convert them with pd.to_datetime."
    elif isinstance(value, str):
        remedy = "Read it as numbers, for example with pd.read_csv(thousands=..., na_values=...)."
    else:
        remedy = "Convert it to real numbers first."
    label = row_name(series.index, row)
    return ValueError(f"{name!r} must hold numbers, but row {label} is {value!r}. {remedy}{hint}")
