"""The kernel forecast and its rivals. Each turns what is known at an origin into some columns."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats, mean_of
from ..bandwidth.search import Request
from ..estimators.estimate import Estimate
from ..estimators.least_squares import LeastSquares, Projection
from ..inference.paths import expected_errors, simulate_fitted
from ..kinds import flat_bandwidth
from ..models.base import AnyModel
from ..sample.columns import MAX_MAGNITUDE
from .origins import Information

Columns = dict[str, Any]
_PATHS = 1000


class Restrictions(NamedTuple):
    """What theory expects: the sign of some regressors' slopes, and the least forecast."""

    signs: dict[int, int]
    floor: float | None

    def apply(self, forecast: Floats, slopes: dict[int, Floats], known: Information) -> Floats:
        """Take the historical mean where a slope has the wrong sign, then apply the floor."""
        for k, sign in self.signs.items():
            forecast = np.where(
                sign * slopes[k] < 0, np.average(known.y, weights=known.weights), forecast
            )
        return forecast if self.floor is None else np.maximum(forecast, self.floor)


class Forecaster(ABC):
    """One way to forecast. It is called at each origin in turn, and told when to choose afresh."""

    @abstractmethod
    def __call__(self, known: Information, refit: bool) -> Columns:
        """Return some columns, with a value for each of the origin's points or one for all."""


def quantile_name(level: float, forecaster: str = "kernel") -> str:
    """Name the column of one forecaster's quantile."""
    return f"q{level:g}" if forecaster == "kernel" else f"{forecaster}_q{level:g}"


class Kernel(Forecaster):
    """The model, with options for its ``fit``."""

    def __init__(
        self, model: AnyModel, options: dict[str, Any], restrictions: Restrictions, levels: Floats
    ) -> None:
        self._model = model
        self._options = options
        self._restrictions = restrictions
        self._levels = levels
        self._held: tuple[Request, Request, int] | None = None

    def __call__(self, known: Information, refit: bool) -> Columns:
        frame = self._model.frame
        points = known.points
        if not np.ptp(known.x, axis=0).max() >= 1 / MAX_MAGNITUDE:  # as with a rate at its floor
            bw = bw_var = flat_bandwidth(frame.kinds)
            mean, variance = (
                np.full(len(points), each) for each in _moments(known.y, known.weights)
            )
            quantiles = np.tile(_quantiles(known, self._levels), (len(points), 1))
            slopes = dict.fromkeys(self._restrictions.signs, np.zeros(1))
            extrapolated = (points != known.x[0]).any(axis=1)
        else:
            estimate = self._estimate(known, refit)
            bw = estimate.choice.bw
            bw_var = estimate.variance.choice.bw
            mean, variance, quantiles = self._forecast(estimate, known)
            fit = estimate.mean
            slopes = {
                k: fit.weights(points, k).apply(fit.response).round(14) + fit.offset(points, k)
                for k in self._restrictions.signs
            }
            extrapolated = estimate.extrapolated(points) | self._has_new_level(known)
        columns: Columns = {
            "kernel": self._restrictions.apply(mean, slopes, known),
            "kernel_var": variance,
        }
        columns |= frame.by_regressor("bw", bw) | frame.by_regressor("bw_var", bw_var)
        return (
            columns
            | {"extrapolated": extrapolated}
            | dict(zip(map(quantile_name, self._levels), quantiles.T, strict=True))
        )

    def _estimate(self, known: Information, refit: bool) -> Estimate:
        regression = self._model.problem.regression_on(
            known.y, known.x, known.timeline, known.weights
        )
        if not refit and self._held is not None:
            mean, variance, regression.saved_block = self._held
            return Estimate(regression, mean, variance)
        estimate = Estimate(regression, *self._model.requests(regression, **self._options))
        self._held = (*estimate.settled(), regression.block)
        return estimate

    def _forecast(self, estimate: Estimate, known: Information) -> tuple[Floats, Floats, Floats]:
        points = known.points
        levels = self._levels
        starts = known.starts
        errors = self._model.problem.default_errors(estimate) if starts else None
        if errors is not None and (
            len(starts[0].known) > 1 or (len(levels) and estimate.regression.block)
        ):
            found = [
                simulate_fitted(errors, start, _PATHS, np.random.default_rng(0)) for start in starts
            ]
            ends = np.array([paths[-1] for paths, _ in found])
            return (
                np.array([means[-1] for _, means in found]),
                ends.var(axis=1),
                np.quantile(ends, levels, axis=1).T,
            )
        mean = estimate.mean(points, True)
        if errors is not None:
            mean += [
                expected_errors(errors, start.period, min(start.own_lags.values()))[-1]
                for start in starts
            ]
        quantiles = estimate.quantiles(points, levels, True) if len(levels) else points[:, :0]
        return mean, estimate.variance(points, True), quantiles

    def _has_new_level(self, known: Information) -> Flags | bool:
        frame = self._model.frame
        unseen = [
            ~np.isin(known.points[:, k], known.x[:, k])
            for k in range(len(frame.kinds))
            if k not in frame.continuous
        ]
        return np.any(unseen, axis=0) if unseen else False


class Linear(Forecaster):
    """Least squares on the same regressors, iterated if the forecast is of several steps."""

    def __init__(self, model: AnyModel, restrictions: Restrictions) -> None:
        self._frame = model.frame
        self._restrictions = restrictions

    def __call__(self, known: Information, refit: bool) -> Columns:
        line = LeastSquares(known.y, Projection(known.x, self._frame.kinds, known.weights))
        slopes = dict(zip(self._frame.continuous, line.slopes[:, None], strict=True))
        mean = line(known.points)
        variance = _moments(line.residuals, known.weights)[1]
        iterated = [start for start in known.starts if len(start.known) > 1]
        for unit, start in enumerate(iterated):
            paths = np.zeros((len(start.known), 2))  # The second has a unit shock at first.
            for step in range(len(paths)):
                paths[step] = line(start.regressors(step, paths)) + np.array([0, step == 0])
            mean[unit] = paths[-1, 0]
            variance *= 1.0 if unit else float((np.diff(paths) ** 2).sum())
        return {"ols": self._restrictions.apply(mean, slopes, known), "ols_var": variance}


class LinearQuantiles(Forecaster):
    """statsmodels' ``QuantReg``, which is slow, and so is refitted once 1% of the rows are new."""

    def __init__(self, model: AnyModel, levels: Floats) -> None:
        self._continuous = model.frame.continuous
        self._levels = levels
        self._coefficients = np.empty((0, 0))
        self._origins = 0

    def __call__(self, known: Information, refit: bool) -> Columns:
        from statsmodels.regression.quantile_regression import QuantReg

        if not self._coefficients.size or self._origins * len(known.points) >= len(known.y) / 100:
            x = known.x[:, self._continuous]
            y = known.y
            # The pinball loss is linear in a row's scale, so scaling a row weighs it.
            weights = np.ones(len(y)) if known.weights is None else known.weights
            later = len(known.starts[0].known) - 1 if known.starts else 0
            if later:  # directly, several steps ahead
                followed = pd.Index(known.timeline.numbers).get_indexer(
                    known.timeline.numbers + later
                )
                x = x[followed >= 0]
                weights = weights[followed >= 0]
                y = y[followed[followed >= 0]]
            self._centre = x.mean(axis=0)
            self._scale = x.std(axis=0) + 1e-300
            self._size = y.std() or 1.0
            weights = weights / weights.mean()
            # Its warnings are about its standard errors.
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                model = QuantReg(weights * y / self._size, weights[:, None] * self._design(x))
                self._coefficients = np.transpose(
                    [model.fit(level, p_tol=1e-4).params for level in self._levels]
                )
            self._origins = 0
        self._origins += 1
        values = self._design(known.points[:, self._continuous]) @ self._coefficients * self._size
        return {
            quantile_name(level, "linear"): column
            for level, column in zip(self._levels, values.T, strict=True)
        }

    def _design(self, x: Floats) -> Floats:
        return np.insert((x - self._centre) / self._scale, 0, 1.0, axis=1)


class Historical(Forecaster):
    """The mean, variance and quantiles of the outcomes so far."""

    def __init__(self, levels: Floats) -> None:
        self._levels = levels

    def __call__(self, known: Information, refit: bool) -> Columns:
        mean, variance = _moments(known.y, known.weights)
        names = [quantile_name(level, "historical") for level in self._levels]
        quantiles = dict(zip(names, _quantiles(known, self._levels), strict=True)) if names else {}
        return {"historical": mean, "historical_var": variance} | quantiles


class NoChange(Forecaster):
    """The response's latest value, which is one of the regressors."""

    def __init__(self, position: int) -> None:
        self._position = position

    def __call__(self, known: Information, refit: bool) -> Columns:
        return {"no_change": known.points[:, self._position]}


def _quantiles(known: Information, levels: Floats) -> Floats:
    if known.weights is None or not np.ptp(known.weights):
        return np.quantile(known.y, levels)
    order = known.y.argsort()
    weights = known.weights[order]
    return np.interp(levels, (weights.cumsum() - weights / 2) / weights.sum(), known.y[order])


def _moments(values: Floats, weights: Floats | None) -> tuple[float, float]:
    mean = mean_of(values, weights)
    return mean, mean_of((values - mean) ** 2, weights)
