"""Telling a column of labels from a column of numbers."""

import re
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats
from .columns import as_series, not_numbers, to_floats
from .dates import as_dates, in_years, looks_like_date

Values: TypeAlias = Floats | pd.Categorical
# Digits with any separators, signs, or units of money or percent.
_FIGURES = re.compile(r"[\W_]*\d[\d\s.,'/:]*([eE][-+]?\d+|-\d+-\d+)?[\s%)$€£]*")
_MONTH = re.compile(
    r"\d{4}m\d\d?|(\d\d?[- ])?(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
    r"([a-z]{0,6} \d{4}|-\d{2,4})",
    re.IGNORECASE,
)


def read_values(column: Any, name: str, like: Values | None = None) -> Values:
    """Copy a column as labels if it is categorical or true text, and otherwise as numbers.

    Dates become years. New values of a column are read `like` its old ones.
    """
    column = as_series(column) if isinstance(column, pd.Series) else column
    if isinstance(like, pd.Categorical):
        return as_labels(column, like)
    if column.dtype.kind in "MO" and column.dtype != "category":
        is_dated = pd.api.types.infer_dtype(column) in ("datetime64", "datetime", "date", "period")
        if is_dated and (dates := as_dates(pd.Index(column))) is not None:
            return in_years(dates)
    if like is not None or column.dtype.kind in "fiub":
        return to_floats(column, name)
    series = pd.Series(column)
    present = series.dropna().astype(object)
    try:
        distinct = present.unique()
    except TypeError:  # lists, which can be neither
        raise not_numbers(present, name) from None
    texts = [str(value) for value in distinct if isinstance(value, str)]
    figures = any(
        _FIGURES.fullmatch(text) or _MONTH.fullmatch(text) or looks_like_date(text)
        for text in texts
    )
    many = len(distinct) > max(20, len(present) // 2)  # so that most levels would have one row
    if isinstance(series.dtype, pd.CategoricalDtype):
        fractions = any(isinstance(value, float) and value % 1 for value in distinct)
        if not (many and (figures or fractions)):  # or they are measurements, whatever their dtype
            return as_labels(series)
    if not texts:
        return to_floats(column, name)
    if figures or many or len(texts) < len(distinct):
        raise not_numbers(present, name, f" If it holds labels, write C({name}) in a formula.")
    return as_labels(series.mask(series.isin([text for text in texts if not text.strip()])))


def as_labels(column: Any, like: pd.Categorical | None = None) -> pd.Categorical:
    """Copy any column as labels. The levels and order of `like` come first."""
    series = as_series(pd.Series(column))
    if like is None and isinstance(series.dtype, pd.CategoricalDtype):
        return series.array.copy()
    objects = series.astype(object)
    found = pd.Categorical(objects.where(objects.notna(), None))
    if like is None:
        return found
    levels = pd.Index([*like.categories, *found.categories], dtype=object).unique()
    return found.set_categories(levels, ordered=like.ordered)


def is_missing(values: Values) -> Any:
    """Mark the missing values of either kind of column."""
    return values.isna() if isinstance(values, pd.Categorical) else np.isnan(values)


def join(first: Values, second: Values) -> Values:
    """Put one column after another of the same kind."""
    if isinstance(first, pd.Categorical):
        return as_labels(np.append(first.astype(object), second.astype(object)), first)
    return np.append(first, second)
