"""The IVX estimator and Wald test of Kostakis, Magdalinos and Stamatogiannis (2015)."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..estimators.least_squares import LeastSquares
from ..kinds import CONTINUOUS
from ..timeline import Timeline

_PERSISTENCE = 0.95  # the instrument's root is 1 - n^-0.95


class IVXEstimate(NamedTuple):
    """Slopes with their covariance, and what describes each predictor."""

    slopes: Floats
    covariance: Floats
    wald: float
    nobs: int
    roots: Floats
    shock_correlations: Floats


def estimate_ivx(
    returns: Floats, predictors: Floats, timeline: Timeline, horizon: int
) -> IVXEstimate:
    """Regress the next `horizon` returns on the predictors, which are given on the same dates.

    Values may be missing. No pair or sum spans a gap, and the instrument learns nothing in one.
    """
    from scipy.signal import lfilter

    reach = int(np.cbrt(timeline.size))
    line = timeline.lay_out(np.vstack([returns, predictors.T]), reach, np.nan).T
    line[:, 1:] /= (scale := np.nanmax(np.abs(predictors), axis=0).clip(1e-300))
    paired = ~np.isnan(line[1:].sum(axis=1) + line[:-1, 1:].sum(axis=1))
    y = line[1:, 0]
    x = line[:-1, 1:]
    following = line[1:, 1:]
    size = int(paired.sum())
    width = x.shape[1]
    whole = _sums(paired[:, None] * 1.0, horizon)[:, 0] == horizon
    if whole.sum() < width + 3:
        raise ValueError(
            f"IVX needs at least {width + 3} complete stretches of {horizon} period(s), and has "
            f"{whole.sum()}. Supply more data, or shorten the horizon."
        )

    fit = LeastSquares(y[paired], x[paired], (CONTINUOUS,) * width)
    if fit.basis.shape[1] < width:
        raise ValueError("IVX cannot separate predictors that are constant or collinear. Drop one.")
    y, x, following = (np.where(paired, part.T, 0.0).T for part in (y, x, following))
    roots = (x * following).sum(axis=0) / (x * x).sum(axis=0)
    errors = np.zeros(len(y))
    errors[paired] = fit.residuals
    shocks = following - roots * x
    variance = errors @ errors / size
    unexplained = variance - _explained(errors, shocks, size)

    instrument = lfilter([0.0, 1.0], [1.0, size**-_PERSISTENCE - 1], following - x, axis=0)
    y_sum, x_sum, z_sum = (_sums(part, horizon)[whole] for part in (y[:, None], x, instrument))
    z = instrument[: len(whole)][whole]
    z_mean = z_sum.mean(axis=0)
    signal = z.T @ (y_sum - y_sum.mean())[:, 0]
    inverse = np.linalg.pinv(z.T @ (x_sum - x_sum.mean(axis=0)))
    middle = variance * z_sum.T @ z_sum - len(z) * unexplained * np.outer(z_mean, z_mean)
    centred = shocks[paired] - shocks[paired].mean(axis=0)
    spreads = np.sqrt((centred * centred).sum(axis=0) * size * variance)
    return IVXEstimate(
        inverse @ signal / scale,
        inverse @ middle @ inverse.T / np.outer(scale, scale),
        float(signal @ np.linalg.pinv(middle) @ signal),
        len(z),
        roots,
        fit.residuals @ centred / np.where(spreads > 0, spreads, np.inf),
    )


def _explained(errors: Floats, shocks: Floats, size: int) -> float:
    """Return the part of the errors' variance that the shocks explain in the long run."""
    lags = int(np.cbrt(size))
    earlier = np.column_stack([errors, shocks])
    taps = np.append(0.0, 1 - np.arange(1, lags + 1) / (lags + 1))
    weighted = np.array([np.convolve(column, taps)[: len(column)] for column in earlier.T])
    one_sided = weighted @ shocks
    link = errors @ shocks + one_sided[0]
    own = shocks.T @ shocks + one_sided[1:] + one_sided[1:].T
    return float(link @ np.linalg.pinv(own) @ link) / size


def _sums(values: Floats, length: int) -> Floats:
    """Add up each run of `length` rows."""
    if length > len(values):
        return values[:0]
    return np.column_stack([np.convolve(column, np.ones(length), "valid") for column in values.T])
