"""One-period shocks to returns and to their predictors."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, dot
from ..estimators.least_squares import LeastSquares

PERSISTENT = 0.8  # the root above which a predictor's shocks can bias its slope


class OnePeriod(NamedTuple):
    """The series behind a predictive regression, in time order, with NaN where missing."""

    returns: Floats
    predictors: Floats
    previous: Floats  # the predictors one period earlier
    origins: Integers  # the position of each row of the regression
    horizon: int

    def select(self, positions: list[int]) -> "OnePeriod":
        """Keep some of the predictors."""
        return self._replace(
            predictors=self.predictors[:, positions], previous=self.previous[:, positions]
        )


class Shocks(NamedTuple):
    """Residuals on the lagged predictors, with coefficients corrected for small-sample bias."""

    returns: Floats
    predictors: Floats
    correlations: Floats
    roots: Floats
    slopes: Floats
    biases: Floats  # what least squares adds to the slopes (Stambaugh, 1999)


def correlation(a: Floats, b: Floats) -> float:
    """Return the correlation of two series, or zero if either is constant."""
    a = a - a.mean()
    b = b - b.mean()
    return dot(a, b) / (dot(a, a) ** 0.5 * dot(b, b) ** 0.5 or 1.0)


def corrected_root(root: "float | Floats", size: int) -> Floats:
    """Take the first-order bias out of a least-squares AR(1) coefficient (Kendall, 1954)."""
    return np.minimum(root + (1 + 3 * root) / size, 1.0)


def estimate_shocks(series: OnePeriod) -> Shocks:
    """Regress the return on the lagged predictors, and each of those on its own lag."""
    known = ~np.isnan(series.returns + (series.predictors + series.previous).sum(axis=1))
    count = series.predictors.shape[1]
    returns = np.full(len(known), np.nan)
    predictors = np.full(series.predictors.shape, np.nan)
    size = int(known.sum())
    if size < 3 or not count:
        return Shocks(
            returns,
            predictors,
            np.full(count, np.nan),
            np.ones(count),
            np.zeros(count),
            np.zeros(count),
        )
    previous = series.previous[known]
    forecast = LeastSquares(series.returns[known], previous)
    own = list(map(LeastSquares, series.predictors[known].T, previous.T))
    returns[known] = u = forecast.residuals
    predictors[known] = v = np.column_stack([each.residuals for each in own])
    seen = np.array([each.slopes[0] for each in own])
    roots = corrected_root(seen, size)
    biases = -LeastSquares(u, v).slopes * (roots - seen)
    return Shocks(
        returns,
        predictors,
        np.array([correlation(u, each) for each in v.T]),
        roots,
        forecast.slopes - biases,
        biases,
    )


def slope_biases(series: OnePeriod) -> Floats:
    """Return the bias in each persistent predictor's slope over the horizon, where it is plain."""
    shocks = estimate_shocks(series)
    is_plain = (shocks.roots > PERSISTENT) & (shocks.correlations**2 * len(series.origins) > 9)
    return (
        shocks.biases
        * is_plain
        * (shocks.roots[:, None].clip(0) ** np.arange(max(series.horizon, 1))).sum(axis=1)
    )
