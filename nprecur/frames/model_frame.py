"""A model's data: the series as observed, the rows that they align to, and the names of both."""

import re
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..kinds import CONTINUOUS, continuous_positions
from ..lazy import cached_property
from ..sample.aligned import Series, align, in_time_order, require_variation, summed
from ..sample.observations import Observations
from ..sample.variables import Variable, names_of
from ..timeline import UNIT_STRIDE

MOST_LEVELS = 60  # a category with more is a control, whose levels are not reported or tested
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
        self, data: Observations, lag: int = 0, horizon: int = 0, missing: str = "drop"
    ) -> None:
        self.data = data
        self.lag = lag
        self.horizon = horizon
        self.missing = missing
        self.lags = tuple(lag + variable.lag for variable in data.variables)
        self.sample = align(data, self.lags, horizon, missing)
        require_variation(self.sample.x, data.variables)
        self.kinds = data.kinds
        self.effects = data.effects
        self.continuous = continuous_positions(self.kinds)
        self.response_name = data.endog_name or "y"
        self.series_names = names_of(data.variables)
        self.names = [
            f"{name}.L{v.lag}" if v.lag else name
            for name, v in zip(self.series_names, data.variables, strict=True)
        ]
        self.variables = tuple(
            Variable(v.name and name, v.kind, v.levels) if v.lag else v
            for name, v in zip(self.names, data.variables, strict=True)
        )
        own = [
            k
            for k, v in enumerate(data.variables)
            if v.is_response and self.lags[k] and not horizon
        ]
        self.own_lags = tuple(sorted(own, key=self.lags.__getitem__))
        smoothed = [
            k for effect in self.effects if effect.codings is None for k in effect.regressors
        ]
        self.smoothed = sorted(set(smoothed)) if self.effects else list(range(len(self.kinds)))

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
        x = sample.x if sample.timeline.periods is None else sample.x[sample.timeline.order]
        return not axis.objection and bool(
            timed or not any(_is_monotonic(x[:, k]) for k in self.continuous)
        )

    @property
    def response_label(self) -> str:
        """The response, with its timing."""
        name = self.response_name
        return summed(name, self.horizon) if self.horizon else f"{name}[t]"

    @property
    def regressor_labels(self) -> list[str]:
        """The regressors, with their timing."""
        return [
            f"{name}[t{f'-{lag}' if lag else ''}]"
            for name, lag in zip(self.series_names, self.lags, strict=True)
        ]

    @property
    def timing(self) -> tuple[str, str]:
        """What is regressed on what, in two phrases."""
        return self.response_label, f"on {', '.join(self.regressor_labels)}"

    @cached_property
    def _units(self) -> pd.Index:
        labels = self.data.axis.labels
        periods = self.data.axis.periods
        assert periods is not None
        codes = periods // UNIT_STRIDE
        for level in (
            map(labels.get_level_values, range(labels.nlevels)) if labels is not None else ()
        ):
            if (
                level.nunique()
                == len(np.unique(codes))
                == len(pd.MultiIndex.from_arrays([level, codes]).unique())
            ):
                return level
        return pd.Index(codes, name="unit")

    @property
    def unit_name(self) -> Hashable:
        """What a panel's units are called."""
        return self._units.name

    def unit_of(self, position: int) -> Hashable:
        """Return the unit of one of a panel's input rows."""
        return self._units[position]

    def by_regressor(self, label: str, values: Sequence[float]) -> dict[str, float]:
        """Label a lone value, or one for each of several regressors."""
        if len(values) == 1:
            return {label: values[0]}
        return {f"{label}_{name}": each for name, each in zip(self.names, values, strict=True)}

    def position_of(self, regressor: RegressorKey) -> int:
        """Find a regressor by its name or position. The default is the first."""
        lagged = (
            re.sub(r"^lag\((.*), ?(\d+)\)$", r"\1.L\2", regressor)
            if isinstance(regressor, str)
            else None
        )
        for name in (regressor, f"C({regressor})", lagged):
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
