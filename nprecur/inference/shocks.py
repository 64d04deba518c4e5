"""One-period shocks to returns and to their predictor."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, dot
from ..estimators.least_squares import LeastSquares


class OnePeriod(NamedTuple):
    """The series behind a predictive regression, in time order, with NaN where missing."""

    returns: Floats
    predictor: Floats
    previous: Floats  # the predictor one period earlier
    origins: Integers  # the position of each row of the regression
    horizon: int

    @property
    def independent_returns(self) -> float:
        """How many non-overlapping returns the rows amount to."""
        return len(self.origins) / self.horizon


class Shocks(NamedTuple):
    """Residuals on the lagged predictor, with coefficients corrected for small-sample bias."""

    returns: Floats
    predictor: Floats
    correlation: float
    root: float
    slope: float


def correlation(a: Floats, b: Floats) -> float:
    """Return the correlation of two series, or zero if either is constant."""
    a = a - a.mean()
    b = b - b.mean()
    return dot(a, b) / (dot(a, a) ** 0.5 * dot(b, b) ** 0.5 or 1.0)


def estimate_shocks(series: OnePeriod) -> Shocks:
    """Regress the return and the predictor on the lagged predictor."""
    known = ~np.isnan(series.returns + series.predictor + series.previous)
    shocks = np.full((2, len(known)), np.nan)
    size = int(known.sum())
    if size < 3:
        return Shocks(shocks[0], shocks[1], np.nan, 1.0, 0.0)
    returns, predictor, previous = (values[known] for values in series[:3])
    forecast = LeastSquares(returns, previous)
    persistence = LeastSquares(predictor, previous)
    u = forecast.residuals
    v = persistence.residuals
    shocks[0, known] = u
    shocks[1, known] = v
    root = min(1.0, persistence.slopes[0] + (1 + 3 * persistence.slopes[0]) / size)
    slope = forecast.slopes[0] + LeastSquares(u, v).slopes[0] * (root - persistence.slopes[0])
    return Shocks(shocks[0], shocks[1], correlation(u, v), root, slope)
