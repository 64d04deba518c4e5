"""Simulated paths of a nonlinear autoregression."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats
from ..estimators.estimate import Estimate
from ..progress import Progress

Function = Callable[[Floats], Floats]


def simulate_paths(
    mean: Function, variance: Function, start: Floats, shocks: Floats, lags: Sequence[int] = (1,)
) -> Floats:
    """Iterate ``x[t] = mean(past) + sqrt(variance(past)) * shocks[t]``, where past is x at `lags`.

    `start` holds the values back to the longest lag, oldest first. `shocks` and the result have
    one row for each step and one column for each path.
    """
    lag = len(start)
    paths = np.empty((lag + len(shocks), shocks.shape[1]))
    paths[:lag] = start[:, None]
    for step, shock in enumerate(shocks):
        past = paths[lag + step - np.array(lags)].T
        paths[lag + step] = mean(past) + np.sqrt(variance(past)) * shock
    return paths[lag:]


def simulate_fitted(
    estimate: Estimate,
    start: Floats,
    lags: Sequence[int],
    steps: int,
    paths: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Simulate from a fit by resampling its standardised residuals.

    Returns the paths and each step's mean. The mean averages conditional means, not draws, so it
    is exact at the first step.
    """
    low = float(estimate.engine.x.min())
    high = float(estimate.engine.x.max())
    deviation = np.sqrt(estimate.noise(None))
    pool = estimate.mean_curve.left_out_residuals / np.where(deviation > 0, deviation, 1.0)
    pool = (pool - pool.mean()) / (pool.std() or 1.0)
    # Beyond this the data say nothing, and a fitted parabola would send a path to infinity.
    limits = min(low, start.min()) - (high - low), max(high, start.max()) + (high - low)
    means = []

    def mean(x: Floats) -> Floats:
        values = estimate.mean(x.clip(*limits), nearest_if_empty=True)
        means.append(values.mean())
        progress.advance()
        return values

    with Progress("Simulating", "step", steps) as progress:
        simulated = simulate_paths(
            mean, estimate.noise, start, rng.choice(pool, (steps, paths)), lags
        )
    return simulated, np.array(means)
