"""Bands for the mean that hold at many points at once."""

from collections.abc import Iterator

import numpy as np

from .. import limits
from ..arrays import Floats
from ..blas import one_blas_thread
from ..progress import Progress
from ..sums.interface import LinearMap
from .covariance import Autocorrelated, Independent, Weighting, critical_value
from .uncertainty import Uncertainty

DRAWS = 1000
MAX_HORIZON = 60
_HELD = 1 << 23  # numbers in one batch of draws or weights
_MANY_ROWS = 5000  # from which drawing an error for each row is the main cost
_FEW_POINTS = 400  # up to which explicit weights beat the one-regressor sums


@one_blas_thread()
def uniform_margin(
    uncertainty: Uncertainty,
    points: Floats,
    se: Floats,
    corrected: bool,
    horizon: int,
    alpha: float,
    rng: np.random.Generator,
) -> Floats:
    """Return the half-width at which the mean's band holds at all points at once."""
    from scipy.special import ndtr

    _require_calibrated(uncertainty, horizon)
    informative = (se > 0) & (se < np.inf)
    least = uncertainty.quantile(alpha)
    if not informative.any():
        return least * se
    weighting = uncertainty.mean_weighting(corrected)
    draws = _fits_of_draws(_errors(uncertainty), weighting, points[informative], rng)
    scale = se[informative]
    if uncertainty.cov_type == "overlap":  # The draws have only Hodrick's share of this error.
        scale = np.sqrt(uncertainty.hodrick.of_fit(weighting, points[informative])).clip(1e-300)
    largest = np.concatenate([np.abs(fits / scale[:, None]).max(axis=0) for fits in draws])
    quantile = float(np.quantile(largest, 1 - alpha))
    estimate = uncertainty.estimate

    # Errors under dependence are noisy themselves, which Student's t allows for.
    timeline = estimate.regression.timeline
    block = estimate.regression.selector.leave_out
    if horizon > 1 or (block and uncertainty.cov_type == "kt"):
        spans = timeline.size / (2 * (horizon if horizon > 1 else block))
        quantile = critical_value(2 * float(ndtr(-quantile)), spans)
    if horizon > 1:
        se = np.maximum(se, uncertainty.error_of_sums(weighting, points))
    return max(quantile, least) * se


def _require_calibrated(uncertainty: Uncertainty, horizon: int) -> None:
    if horizon > MAX_HORIZON:
        raise ValueError(
            f"uniform=True is offered up to horizon {MAX_HORIZON}, beyond which its coverage is "
            "untested. Use pointwise intervals, at alpha divided by their number."
        )
    if horizon > 1 and uncertainty.cov_type != "overlap":
        raise ValueError(
            f"uniform=True at horizon {horizon} needs the default cov_type='overlap'. With "
            f"{uncertainty.cov_type!r} the band would cover too little."
        )


def _errors(uncertainty: Uncertainty) -> Independent:
    """Return the source of the draws."""
    if uncertainty.cov_type != "HAC":
        return uncertainty.covariance
    # Draws from the residuals behind a HAC error would be small just where it is too small.
    estimate = uncertainty.estimate
    timeline = uncertainty.estimate.regression.timeline
    deviations = np.sqrt(estimate.noise(None))
    return Autocorrelated(
        estimate.mean_curve.left_out_residuals, timeline, uncertainty.maxlags, deviations
    )


def _fits_of_draws(
    errors: Independent, weighting: Weighting, points: Floats, rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield the fit at each point, in a column for each draw."""
    rows = len(weighting.engine.x)
    fit = weighting.at(points)
    few = len(points) <= _FEW_POINTS
    on_a_line = len(weighting.engine.degrees) > 2
    if type(errors) is Independent and on_a_line and few and rows > _MANY_ROWS:
        yield _draws_from_covariance(fit, errors.residuals**2, rng)
        return
    explicit = not on_a_line or (few and len(points) * rows <= 4 * _HELD)
    if not on_a_line:
        work = f"For a simultaneous band, {len(points):,} points times {rows:,} rows"
        limits.BAND_PAIRS.check(len(points) * rows, work)
    kept = list(fit.weights()) if explicit and len(points) * rows <= 4 * _HELD else None
    step = max(_HELD // max(rows, len(points)), 64) if explicit else 1
    with Progress("Simultaneous band", "draw", DRAWS) as progress:
        for done in range(0, DRAWS, step):
            draws = np.array([errors.draw(rng) for _ in range(min(step, DRAWS - done))])
            if explicit:
                yield np.concatenate([weights @ draws.T for weights in kept or fit.weights()])
            else:
                yield fit.apply(draws[0])[:, None]
            progress.advance(len(draws))


def _draws_from_covariance(fit: LinearMap, variances: Floats, rng: np.random.Generator) -> Floats:
    """Draw the fits of independent errors directly, since they are jointly Gaussian."""
    covariance = np.array([fit.apply(row * variances) for batch in fit.weights() for row in batch])
    scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))[:, None]
    sizes, directions = np.linalg.eigh(covariance / scale / scale.T)
    roots = directions * np.sqrt(np.maximum(sizes, 0))
    return scale * (roots @ rng.standard_normal((len(sizes), DRAWS)))
