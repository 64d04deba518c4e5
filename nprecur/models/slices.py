"""Points along one regressor, with the others held at typical values."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..kinds import CONTINUOUS, SINGLE, as_matrix
from .points import Points

if TYPE_CHECKING:
    from .base import Model


def position_of(model: "Model[Any]", regressor: Any) -> int:
    """Find a regressor by its name or position. The default is the first."""
    names = model.exog_names
    if regressor is None:
        return 0
    for name in (regressor, f"C({regressor})"):
        if isinstance(name, str) and name in names:
            return names.index(name)
    if isinstance(regressor, Integral) and 0 <= int(regressor) < len(names):
        return int(regressor)
    raise ValueError(f"The regressor must be one of {names}, or its position; got {regressor!r}.")


def continuous_positions(model: "Model[Any]") -> list[int]:
    """List the regressors that are not categories."""
    return [k for k, kind in enumerate(model._kinds) if kind == CONTINUOUS]


def typical_point(
    model: "Model[Any]", at: Mapping[Any, Any] | None = None, mean: bool = False
) -> Floats:
    """Return each regressor's median (or mean) or commonest level, unless `at` gives its value."""
    point = np.array(
        [
            (np.mean if mean else np.median)(column)
            if kind == CONTINUOUS
            else np.bincount(column.astype(int)).argmax()
            for column, kind in zip(model.exog.T, model._kinds, strict=True)
        ],
        float,
    )
    if at is not None and not isinstance(at, Mapping | pd.Series):
        raise TypeError(f"at must be a dict of values by regressor; got {at!r}.")
    for name, value in () if at is None else at.items():
        k = position_of(model, name)
        if model._kinds[k] != CONTINUOUS:
            value = model._variables[k].encode(pd.Categorical([value]))[0]
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise ValueError(f"at must give {name!r} a finite number or a level; got {value!r}.")
        point[k] = value
    require_seen_levels(model, point[None])
    return point


def value_name(model: "Model[Any]", k: int, value: float) -> str:
    """Write one value of a regressor, or the level that it stands for."""
    levels = model._variables[k].levels
    return f"{value:.4g}" if levels is None else str(levels[int(value)])


def require_seen_levels(model: "Model[Any]", points: Floats) -> None:
    """Refuse a level that is declared, or is in a dropped row, but is in none of those fitted."""
    for k, variable in enumerate(model._variables):
        if variable.levels is not None:
            seen = np.unique(model.exog[:, k])
            for label in variable.labels(np.setdiff1d(points[:, k], seen)):
                raise variable.unseen(label, variable.labels(seen))


def grid_along(model: "Model[Any]", k: int, size: int) -> Floats:
    """Return an even grid over a regressor's range, or a category's levels."""
    column = model.exog[:, k]
    if model._kinds[k] != CONTINUOUS:
        return np.unique(column)
    return np.linspace(column.min(), column.max(), size)


def along(model: "Model[Any]", k: int, values: Floats, held: Floats | None = None) -> Points:
    """Return the points at some values of one regressor, labelled by those values."""
    labels = values if model._kinds[k] == CONTINUOUS else model._variables[k].labels(values)
    index = pd.Index(labels, name=model.exog_names[k], tupleize_cols=False)
    if model._kinds != SINGLE:
        points = np.tile(typical_point(model) if held is None else held, (len(values), 1))
        points[:, k] = values
        values = points
    return Points(values, index, model._data.labelled)


def labelled_by_value(model: "Model[Any]", points: Floats) -> Points:
    """Return points that have no labels of their own, labelled by value if that is one number."""
    if as_matrix(points).shape[1] > 1:
        return Points(points, None, model._data.labelled)
    return Points(points, pd.Index(points.ravel(), name=model.exog_names[0]), model._data.labelled)
