"""Telling a column of labels from a column of numbers."""

import re
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats
from .columns import not_numbers, to_floats
from .dates import looks_like_date

Values: TypeAlias = Floats | pd.Categorical
# Digits with any separators, signs, or units of money or percent.
_FIGURES = re.compile(r"[\W_]*\d[\d\s.,'/:]*([eE][-+]?\d+|-\d+-\d+)?[\s%)$€£]*")


def read_values(column: Any, name: str, like: Values | None = None) -> Values:
    """Copy a column as labels if it is categorical or true text, and otherwise as numbers.

    New values of a column are read `like` its old ones.
    """
    if like is not None:
        return (
            as_labels(column, like) if isinstance(like, pd.Categorical) else to_floats(column, name)
        )
    if column.dtype.kind in "fiub" and not isinstance(column.dtype, pd.CategoricalDtype):
        return to_floats(column, name)
    series = pd.Series(column)
    present, declared = (
        series.dropna().astype(object),
        isinstance(series.dtype, pd.CategoricalDtype),
    )
    distinct = present.unique()
    few = len(distinct) <= max(20, len(present) // 2)  # or most levels would have a single row
    if declared and few:
        return as_labels(series)
    texts = [str(value) for value in distinct if isinstance(value, str)]
    if not texts:
        return to_floats(column, name)
    hint = f" If it holds labels, write C({name}) in a formula."
    if (
        len(texts) < len(distinct)
        or any(_FIGURES.fullmatch(text) or looks_like_date(text) for text in texts)
        or not few
    ):
        raise not_numbers(present, name, hint)
    return as_labels(series.mask(series.isin([text for text in texts if not text.strip()])))


def as_labels(column: Any, like: pd.Categorical | None = None) -> pd.Categorical:
    """Copy any column as labels. The levels and order of `like` come first."""
    series = pd.Series(column)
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
