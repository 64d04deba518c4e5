"""A model's data: the series as observed, the rows that they align to, and the names of both."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..kinds import CONTINUOUS, continuous_positions
from ..lazy import cached_property
from ..timeline import Timeline
from .aligned import Regressor, Series, align, in_time_order, require_variation, summed
from .observations import Observations
from .variables import Variable, names_of

RegressorKey = str | int | None
Held = Mapping[str, object] | None


class ModelFrame:
    """Observations aligned for one model.

    Attributes
    ----------
    variables : tuple
        The regressors, as a prediction reads them.
    """

    def __init__(
        self,
        data: Observations,
        regressors: Sequence[Regressor],
        horizon: int = 0,
        autoregressive: bool = False,
        missing: str = "drop",
    ) -> None:
        self.data = data
        self.regressors = tuple(regressors)
        self.horizon = horizon
        self.autoregressive = autoregressive
        self.missing = missing
        self.lags = tuple(lag for _, lag in regressors)
        self.sample = align(data, regressors, horizon, missing)
        self.variables = tuple(data.variables[k] for k, _ in regressors)
        require_variation(self.sample.x, self.variables)
        self.kinds = tuple(variable.kind for variable in self.variables)
        self.continuous = continuous_positions(self.kinds)
        self.response_name = data.endog_name or "y"
        self.names = names_of(self.variables)
        if autoregressive:
            self.names = [f"{self.response_name}.L{lag}" for lag in self.lags]
            self.variables = tuple(Variable(data.endog_name and name) for name in self.names)

    @cached_property
    def series(self) -> Series:
        """The observations in time order."""
        return in_time_order(self.data)

    @cached_property
    def labels(self) -> pd.Index | None:
        """The label of each row, if output is labelled."""
        labels = self.data.axis.labels
        return labels[self.sample.positions] if self.data.labelled and labels is not None else None

    @cached_property
    def has_time_axis(self) -> bool:
        """Whether the order of the rows means anything."""
        axis = self.data.axis
        sample = self.sample
        timed = max(self.lags) or self.horizon or axis.is_dated
        return not axis.objection and bool(timed or not self.is_sorted(sample.x, sample.timeline))

    def is_sorted(self, x: Floats, timeline: Timeline) -> bool:
        """Tell whether some rows come in the order of a continuous regressor."""
        x = x if timeline.periods is None else x[timeline.periods.argsort(kind="stable")]
        return any(_is_monotonic(x[:, k]) for k in self.continuous)

    @property
    def response_label(self) -> str:
        """The response, with its timing."""
        name = self.response_name
        return summed(name, self.horizon) if self.horizon else f"{name}[t]"

    @property
    def regressor_labels(self) -> list[str]:
        """The regressors, with their timing."""
        names = [self.response_name] if self.autoregressive else names_of(self.data.variables)
        return [f"{names[k]}[t{f'-{lag}' if lag else ''}]" for k, lag in self.regressors]

    @property
    def timing(self) -> tuple[str, str]:
        """What is regressed on what, in two phrases."""
        return self.response_label, f"on {', '.join(self.regressor_labels)}"

    def by_regressor(self, label: str, values: Sequence[float]) -> dict[str, float]:
        """Label a lone value, or one for each of several regressors."""
        if len(values) == 1:
            return {label: values[0]}
        return {f"{label}_{name}": each for name, each in zip(self.names, values, strict=True)}

    def position_of(self, regressor: RegressorKey) -> int:
        """Find a regressor by its name or position. The default is the first."""
        for name in (regressor, f"C({regressor})"):
            if isinstance(name, str) and name in self.names:
                return self.names.index(name)
        if regressor is None or (
            isinstance(regressor, Integral) and 0 <= regressor < len(self.names)
        ):
            return int(regressor or 0)
        raise ValueError(
            f"The regressor must be one of {self.names}, or its position; got {regressor!r}."
        )

    def typical_point(self, at: Held = None, mean: bool = False) -> Floats:
        """Return each regressor's median (or mean) or commonest level, unless `at` gives it."""
        if at is not None and not isinstance(at, Mapping | pd.Series):
            raise TypeError(f"at must be a dict of values by regressor; got {at!r}.")
        point = np.empty(len(self.kinds))
        for k, column in enumerate(self.sample.x.T):
            if k in self.continuous:
                point[k] = column.mean() if mean else np.median(column)
            else:
                point[k] = np.bincount(column.astype(int)).argmax()
        for name, value in () if at is None else at.items():
            k = self.position_of(name)
            if k not in self.continuous:
                value = self.variables[k].encode(pd.Categorical([value]))[0]
            if not isinstance(value, Real) or not np.isfinite(float(value)):
                raise ValueError(
                    f"at must give {name!r} a finite number or a level; got {value!r}."
                )
            point[k] = value
        self.require_seen_levels(point[None])
        return point

    def value_name(self, k: int, value: float) -> str:
        """Write one value of a regressor, or the level that it stands for."""
        levels = self.variables[k].levels
        return f"{value:.4g}" if levels is None else str(levels[int(value)])

    def require_seen_levels(self, points: Floats) -> None:
        """Refuse a level that is in none of the rows fitted."""
        for k, variable in enumerate(self.variables):
            if variable.levels is not None:
                seen = np.unique(self.sample.x[:, k])
                for label in variable.labels(np.setdiff1d(points[:, k], seen)):
                    raise variable.unseen(label, variable.labels(seen))

    def grid_along(self, k: int, size: int) -> Floats:
        """Return an even grid over a regressor's range, or a category's levels."""
        column = self.sample.x[:, k]
        if self.kinds[k] != CONTINUOUS:
            return np.unique(column)
        return np.linspace(column.min(), column.max(), size)


def _is_monotonic(x: Floats) -> bool:
    start = x[:16].tolist()  # which nearly always decides
    if start not in (sorted(start), sorted(start, reverse=True)):
        return False
    return bool((x[1:] >= x[:-1]).all() or (x[1:] <= x[:-1]).all())
