"""Comparing the accuracy of two series of forecasts."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers, dot
from .errors import bartlett


class Outcomes(NamedTuple):
    """What was forecast. Rows of a panel share their `dates`, and each forecast spans `steps`."""

    actual: Floats
    dates: Integers
    steps: int
    weights: Floats

    def take(self, rows: Flags) -> "Outcomes":
        """Keep some of the rows."""
        return Outcomes(self.actual[rows], self.dates[rows], self.steps, self.weights[rows])

    def mean_square(self, forecast: Floats) -> float:
        """Return the mean squared error."""
        return float(np.average((self.actual - forecast) ** 2, weights=self.weights))

    def rsquared(self, forecast: Floats, benchmark: Floats) -> float:
        """Return one less the ratio of squared errors, or NaN if the benchmark makes none."""
        rival = self.mean_square(benchmark)
        return (
            1 - self.mean_square(forecast) / rival
            if rival > 1e-28 * dot(benchmark, benchmark) / len(benchmark)
            else math.nan
        )

    def clark_west(self, forecast: Floats, benchmark: Floats) -> tuple[float, float]:
        """Test that a forecast adds nothing to a benchmark nested in it (Clark and West, 2007)."""
        return self.test_mean(2 * (self.actual - benchmark) * self._gap(forecast, benchmark))

    def diebold_mariano(self, forecast: Floats, benchmark: Floats) -> tuple[float, float]:
        """Test that a forecast is no more accurate than a benchmark (Diebold and Mariano, 1995)."""
        gap = self._gap(forecast, benchmark)
        return self.test_mean(gap * (2 * (self.actual - benchmark) - gap))

    def error_of_mean(self, values: Floats) -> float:
        """Return the standard error of a weighted mean over the rows, allowing for overlap."""
        shares = self.weights / self.weights.sum()
        covariance = bartlett(
            self.dates, (values - dot(values, shares)) * shares, overlap_lags(self.steps)
        )
        return math.sqrt(max(covariance.quadratic(np.ones((len(values), 1)))[0], 0))

    def test_mean(self, gains: Floats) -> tuple[float, float]:
        """Return a mean's t-ratio and its one-sided p-value, or NaN for too few forecasts."""
        from scipy.special import stdtr

        size = len(np.unique(self.dates))
        lags = overlap_lags(self.steps)
        if size < 2 * self.steps + 1:
            return math.nan, math.nan
        error = self.error_of_mean(gains)
        statistic = float(np.average(gains, weights=self.weights)) / error if error else 0.0
        return statistic, float(stdtr(1.5 * size / (lags + 1) if lags else size - 1, -statistic))

    def _gap(self, forecast: Floats, benchmark: Floats) -> Floats:
        # Forecasts that agree to rounding, as a flat fit's does with the mean, are the same.
        gap = forecast - benchmark
        return np.where(
            np.abs(gap) > 1e-10 * self.actual.std() + 1e-14 * np.abs(benchmark), gap, 0.0
        )


def overlap_lags(steps: int) -> int:
    """Return the lags of the long-run variance, for forecasts of `steps` periods."""
    return 2 * (steps - 1)


def nearest_linear(forecast: Floats, constant: Floats, line: Floats) -> Floats:
    """Return the point nearest to a forecast between a constant's and a line's.

    A fit that can be a constant does not nest the line. It does nest this.
    """
    return forecast.clip(np.minimum(constant, line), np.maximum(constant, line))


def breach_tests(
    breaches: Flags, level: float, outcomes: Outcomes, units: Integers
) -> tuple[float, float]:
    """Return the p-values of Kupiec's (1995) test of the rate, and Christoffersen's (1998).

    Overlapping forecasts, and a panel's units, are split into series that are each independent
    under the null. The smallest p-value is multiplied by their number.
    """
    from scipy.special import chdtrc, xlogy

    def likelihood(hits: float, misses: float, rate: float | None = None) -> float:
        rate = hits / max(hits + misses, 1) if rate is None else rate
        return float(xlogy(hits, rate) + xlogy(misses, 1 - rate))

    series = units * outcomes.steps + outcomes.dates % outcomes.steps
    found = []
    for each in np.unique(series):
        own = breaches[series == each]
        counts = own.sum(), (~own).sum()
        rate = 2 * (likelihood(*counts) - likelihood(*counts, level))
        after = np.bincount(2 * own[:-1] + own[1:], minlength=4).reshape(2, 2)[:, ::-1]
        clustering = 2 * (
            likelihood(*after[0]) + likelihood(*after[1]) - likelihood(*after.sum(axis=0))
        )
        found.append([chdtrc(1, max(rate, 0)), chdtrc(2, max(rate + clustering, 0))])
    kupiec, christoffersen = np.minimum(np.min(found, axis=0) * len(found), 1)
    return float(kupiec), float(christoffersen)
