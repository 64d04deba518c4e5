"""The kinds of regressor, and what has an entry for each.

Regressors are always a matrix with a column for each. A category is its level's position.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats

CONTINUOUS = "continuous"
UNORDERED = "unordered"
ORDERED = "ordered"
Kinds = tuple[str, ...]
Bandwidth = tuple[float, ...]  # a width, or for a category the weight of its other levels
Bounds = tuple[float, float]
Box = tuple[Bounds, ...]


class Effect(NamedTuple):
    """One term of an additive model, and the positions of its regressors.

    Attributes
    ----------
    by : int or None
        The regressor whose coefficient a smooth term is.
    codings : tuple or None
        For a linear term, the patsy code that makes columns of each regressor.
    """

    label: str
    regressors: tuple[int, ...]
    by: int | None = None
    codings: tuple[str, ...] | None = None


@lru_cache
def flat_bandwidth(kinds: Kinds) -> Bandwidth:
    """Return the bandwidth that gives every row the same weight."""
    return tuple(math.inf if kind == CONTINUOUS else 1.0 for kind in kinds)


@lru_cache
def every_bandwidth(kinds: Kinds) -> Box:
    """Return all the bandwidths that the regressors can have."""
    return tuple((0.0, widest) for widest in flat_bandwidth(kinds))


def continuous_positions(kinds: Kinds) -> list[int]:
    """List the regressors that are not categories."""
    return [k for k, kind in enumerate(kinds) if kind == CONTINUOUS]


def side_by_side(columns: list[Floats]) -> Floats:
    """Make a matrix of some columns, without copying a lone one."""
    return columns[0][:, None] if len(columns) == 1 else np.column_stack(columns)


def incomplete(x: Floats) -> Flags:
    """Mark the rows in which any regressor is missing."""
    return np.isnan(x[:, 0] if x.shape[1] == 1 else x.sum(axis=1))
