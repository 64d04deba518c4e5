"""Simulated paths of a nonlinear autoregression."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from .estimate import Estimate

Function = Callable[[Floats], Floats]


def simulate_paths(mean: Function, variance: Function, start: Floats, shocks: Floats) -> Floats:
    """Iterate ``x[t] = mean(x[t - lag]) + sqrt(variance(x[t - lag])) * shocks[t]``.

    `start` holds the last `lag` values, oldest first. `shocks` and the result have one row for
    each step and one column for each path.
    """
    lag = len(start)
    paths = np.empty((lag + len(shocks), shocks.shape[1]))
    paths[:lag] = start[:, None]
    for step, shock in enumerate(shocks):
        paths[lag + step] = mean(paths[step]) + np.sqrt(variance(paths[step])) * shock
    return paths[lag:]


def simulate_fitted(
    estimate: Estimate, start: Floats, steps: int, paths: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Simulate from a fit by resampling its standardised residuals.

    Returns the paths and each step's mean. The mean averages conditional means, not draws, so it
    is exact at the first step.
    """
    regressor = estimate.regression.regressor
    deviation = np.sqrt(estimate.noise(None))
    pool = estimate.left_out_residuals / np.where(deviation > 0, deviation, 1.0)
    pool = (pool - pool.mean()) / (pool.std() or 1.0)
    # Beyond this the data say nothing, and a fitted parabola would send a path to infinity.
    margin = regressor.high - regressor.low
    limits = min(regressor.low, start.min()) - margin, max(regressor.high, start.max()) + margin
    means = []

    def mean(x: Floats) -> Floats:
        values = estimate.mean(x.clip(*limits), nearest_if_empty=True)
        means.append(values.mean())
        return values

    simulated = simulate_paths(mean, estimate.noise, start, rng.choice(pool, (steps, paths)))
    return simulated, np.array(means)
