"""Bands that hold at many points at once."""

import math
from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from ..blas import one_blas_thread
from ..estimators.fit import Fit, Weights
from .errors import ErrorModel

DRAWS = 2000
_MOST_POINTS = 400
_MOST_ROWS = 20_000  # in a longer sample, the shape of the correlations is taken from a few
_FEW_ROWS = 3000


@one_blas_thread()
def uniform_quantile(
    errors: ErrorModel,
    weights_of: Callable[[Fit, Floats], Weights],
    points: Floats,
    se: Floats,
    alpha: float,
    rng: np.random.Generator,
) -> float:
    """Return how many errors wide a band must be to hold at all points at once.

    `weights_of` maps the mean, and some of the points, to the weights of what the band is for.
    """
    from scipy.special import ndtr

    estimate = errors.estimate
    chosen = np.flatnonzero((se > 0) & (se < np.inf))
    if len(chosen) < 2:
        return errors.quantile(alpha)
    unseen = 1.0
    if len(chosen) > _MOST_POINTS:
        chosen = chosen[np.lexsort(points[chosen].T)]
        unseen = max(min(len(chosen), 3 * estimate.mean.freedom) / _MOST_POINTS, 1)
        chosen = chosen[np.linspace(0, len(chosen) - 1, _MOST_POINTS).astype(int)]
    size = len(estimate.rows.x)
    if size > _MOST_ROWS:
        fewer = estimate.regression.on_rows(np.arange(0, size, size // _FEW_ROWS))
        columns = np.nan_to_num(
            weights_of(fewer.estimator.fit(estimate.choice), points[chosen]).columns()
        )
        covariance = columns.T @ columns
        scale = np.sqrt(covariance.diagonal()) + 1e-300
    else:
        columns = weights_of(estimate.mean, points[chosen]).columns() / se[chosen]
        forms = [columns.T @ each.times(columns) for each in errors.band_covariances]
        covariance = max(forms, key=np.trace)
        scale = np.ones(len(chosen))
    sizes, directions = np.linalg.eigh(covariance / scale / scale[:, None])
    kept = sizes > 1e-6 * sizes[-1]
    draws = directions[:, kept] * np.sqrt(sizes[kept]) @ rng.standard_normal((kept.sum(), DRAWS))
    largest = float(np.quantile(np.abs(draws).max(axis=0), 1 - alpha))
    # The errors are estimates too, so the normal tail is handed to the error model's quantile.
    return errors.quantile(min(2 * float(ndtr(-largest)) / unseen, alpha) or math.ulp(0))
