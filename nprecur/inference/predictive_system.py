"""Clark and West's statistic in a world where a persistent predictor predicts nothing."""

import numpy as np

from ..arrays import Floats
from ..sums.series import filter_columns
from .accuracy import overlap_lags
from .errors import signs
from .shocks import OnePeriod, estimate_shocks

REPS = 499
_LONGEST = 4000  # periods; a longer sample is simulated at a coarser frequency


def null_statistics(series: OnePeriod, first: int, count: int, window: int | None) -> Floats:
    """Draw the statistic of OLS against the mean, at `count` origins after `first` earlier ones.

    Returns and the predictor's shocks keep their link, which at long horizons moves the statistic
    far from Student's t. Of several predictors, the one with the strongest link is simulated.
    """
    shocks = estimate_shocks(series)
    k = int(np.abs(np.nan_to_num(shocks.correlations)).argmax())
    known = ~np.isnan(shocks.returns)
    coarser = -(-(first + count) // _LONGEST)
    first = first // coarser
    count = max(count // coarser, 2)
    horizon = -(-series.horizon // coarser)
    size = first + count + horizon
    flips = signs(np.random.default_rng(0), size, REPS)
    returns = np.resize(shocks.returns[known], size)[:, None] * flips
    # The samples that reject are those whose root looks low, so take one at the top of its range.
    seen = shocks.roots[k]
    root = np.array(
        [min(max(seen + 2 * np.sqrt(max(1 - seen * seen, 0) / known.sum()), 0), 1) ** coarser]
    )
    x = filter_columns(
        np.resize(shocks.predictors[known, k], size)[:, None] * flips, np.ones(1), root
    )[:-horizon]
    totals = returns.cumsum(axis=0)
    y = totals[horizon:] - totals[:-horizon]

    stop = np.arange(first, first + count) - horizon + 1
    start = (
        np.zeros(count, int) if window is None else np.maximum(stop - max(window // coarser, 3), 0)
    )

    def known_mean(values: Floats) -> Floats:
        sums = np.vstack([np.zeros(REPS), values.cumsum(axis=0)])
        return (sums[stop] - sums[start]) / (stop - start)[:, None]

    centre = known_mean(x)
    mean = known_mean(y)
    slope = (known_mean(x * y) - centre * mean) / np.maximum(
        known_mean(x * x) - centre * centre, 1e-300
    )
    gains = (y[first:] - mean) * slope * (x[first:] - centre)
    centred = gains - gains.mean(axis=0)
    lags = overlap_lags(horizon)
    earlier = filter_columns(centred, np.append(0.5, 1 - np.arange(1, lags + 1) / (lags + 1)))
    return gains.sum(axis=0) / np.sqrt(np.maximum(2 * (centred * earlier).sum(axis=0), 1e-300))
