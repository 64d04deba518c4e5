"""Comparing the accuracy of two series of forecasts."""

import math

import numpy as np

from ..arrays import Floats, dot
from ..timeline import Timeline
from .covariance import NeweyWest


def out_of_sample_rsquared(actual: Floats, forecast: Floats, benchmark: Floats) -> float:
    """Return one less the ratio of squared errors, or NaN if the benchmark makes none."""
    errors = actual - forecast
    rival = actual - benchmark
    return 1 - dot(errors, errors) / (dot(rival, rival) or math.nan)


def overlap_lags(steps: int) -> int:
    """Return the lags of the long-run variance, for forecasts of `steps` periods."""
    return 2 * (steps - 1)


def clark_west(
    actual: Floats, forecast: Floats, benchmark: Floats, timeline: Timeline, steps: int
) -> tuple[float, float]:
    """Test that a forecast adds nothing to a benchmark nested in it (Clark and West, 2007).

    Returns the statistic and its one-sided p-value, or NaN for too few forecasts.
    """
    from scipy.special import stdtr

    size = len(actual)
    lags = overlap_lags(steps)
    gap = forecast - benchmark
    # Forecasts that agree to rounding, as a flat fit's does with the mean, are the same.
    gains = 2 * (actual - benchmark) * np.where(np.abs(gap) > 1e-10 * actual.std(), gap, 0.0)
    if size < 2 * steps + 1:
        return math.nan, math.nan
    error = math.sqrt(NeweyWest(gains - gains.mean(), timeline, lags).of_sum(np.ones(size)))
    statistic = float(gains.sum()) / error if error else 0.0
    return statistic, float(stdtr(1.5 * size / (lags + 1) if lags else size - 1, -statistic))
