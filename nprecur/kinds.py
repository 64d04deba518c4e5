"""The kinds of regressor, and how their values are held.

One continuous regressor is a vector. Anything else is a matrix with a column for each regressor,
where a category is its level's position, as a float.
"""

from typing import Any, TypeAlias

import numpy as np

from .arrays import Flags, Floats

CONTINUOUS, UNORDERED, ORDERED = "continuous", "unordered", "ordered"
Kinds = tuple[str, ...]
SINGLE: Kinds = (CONTINUOUS,)
Bandwidth: TypeAlias = Any  # a float, or likewise a tuple with one for each regressor


def as_matrix(x: Floats) -> Floats:
    """View regressors with one column for each."""
    return x[:, None] if x.ndim == 1 else x


def stack(columns: list[Floats], kinds: Kinds) -> Floats:
    """Put regressors side by side, unless there is just one continuous regressor."""
    return columns[0] if kinds == SINGLE else np.column_stack(columns)


def incomplete(x: Floats) -> Flags:
    """Mark the rows in which any regressor is missing."""
    return np.isnan(x if x.ndim == 1 else x.sum(axis=1))


def dummy_levels(x: Floats, kinds: Kinds) -> list[tuple[int, float | None]]:
    """List a linear model's columns: each regressor, with the level if the column is a dummy."""
    found: list[tuple[int, float | None]] = []
    for k, (column, kind) in enumerate(zip(as_matrix(x).T, kinds, strict=True)):
        levels = [None] if kind == CONTINUOUS else np.unique(column[~np.isnan(column)])[1:].tolist()
        found += [(k, level) for level in levels]
    return found


def linear_design(x: Floats, columns: list[tuple[int, float | None]]) -> Floats:
    """Return the columns that `dummy_levels` listed, with NaN where a value is missing."""
    x = as_matrix(x)
    design = x[:, [k for k, _ in columns]]
    for place, (k, level) in enumerate(columns):
        if level is not None:
            design[:, place] = np.where(np.isnan(x[:, k]), np.nan, x[:, k] == level)
    return design
