"""Simulated paths of a fitted model, which carry the errors' dependence and the fit's own error."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..estimators.fit import Fit
from ..progress import Progress
from .errors import ErrorModel, Serial


class Start(NamedTuple):
    """Where paths start.

    Attributes
    ----------
    known : ndarray
        The regressors at each step, apart from values of the response that are yet to be drawn.
    own_lags : dict
        The lag of each regressor that is the response.
    period : int or None
        The period before the first step, if the paths continue the sample.
    """

    known: Floats
    own_lags: dict[int, int]
    period: int | None

    def regressors(self, step: int, paths: Floats) -> Floats:
        """Return the regressors at one step, in a row for each path."""
        points = np.tile(self.known[step], (paths.shape[1], 1))
        for k, lag in self.own_lags.items():
            if step >= lag:
                points[:, k] = paths[step - lag]
        return points


def expected_errors(errors: ErrorModel, period: int | None, steps: int) -> Floats:
    """Forecast the errors of the periods after one, from the residuals up to it."""
    if period is None or not isinstance(errors, Serial):
        return np.zeros(steps)
    process = errors.process.corrected
    reach = len(process.coefficients)
    distances = period - errors.estimate.rows.timeline.numbers
    recent = (distances >= 0) & (distances < reach)
    past = np.zeros(reach)
    past[reach - 1 - distances[recent]] = errors.estimate.mean.residuals[recent]
    return process.simulate(np.append(process.whiten(past), np.zeros(steps)))[-steps:]


def simulate_fitted(
    errors: ErrorModel, start: Start, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return paths, with a row for each step, and the expected value at each step.

    That averages conditional means, not draws, so it is exact at the first step. Paths that
    continue the sample start from its residuals, and each has its own error in the fit.
    """
    from scipy.special import ndtri

    estimate = errors.estimate
    steps = len(start.known)
    x = estimate.rows.x
    ends = x.min(axis=0), x.max(axis=0)
    own = list(start.own_lags)
    shocks = _Shocks(errors, steps, count, rng)
    expected = expected_errors(errors, start.period, steps)
    fit_errors = ndtri(_even_uniforms(rng, count))
    paths = np.empty((steps, count))
    means = np.empty(steps)
    for step in Progress("Simulating", "step", steps).over(range(steps)):
        points = start.regressors(step, paths)
        if not step:
            # Beyond this the data say nothing, and a parabola would send a path to infinity.
            reach = (ends[1] - ends[0]) * (1e6 if estimate.choice.adaptive else 1)
            limits = np.minimum(ends[0], points[0]) - reach, np.maximum(ends[1], points[0]) + reach
        points[:, own] = points.clip(*limits)[:, own]
        centres = estimate.mean(points, nearest_if_empty=True) + expected[step]
        unsure = straying = 0.0
        if start.period is not None:
            middle = points[np.argpartition(centres, count // 2)[[count // 2]]]
            variance = errors.variances(estimate.mean, estimate.mean.weights(middle), None)[0]
            unsure = np.sqrt(variance) if np.isfinite(variance) else 0.0
            straying = _straying(estimate.mean, middle, ends)
        surprise, earlier = shocks.next(points, fit_errors * unsure)
        paths[step] = (centres + surprise + fit_errors * straying).clip(*estimate.support)
        means[step] = centres.mean() + earlier
    return paths, means


def _straying(mean: Fit, point: Floats, ends: tuple[Floats, Floats]) -> float:
    """Return how far the fit strays from a line, over as far as a point lies beyond the data."""
    beyond = point - point.clip(*ends)
    if not beyond.any():
        return 0.0
    rows = mean.rows.x[:: 1 + len(mean.y) // 200]
    return float((mean(rows, True) - mean(rows - beyond, True)).std())


class _Shocks:
    """The unexpected part of each step's errors, path by path."""

    def __init__(
        self, errors: ErrorModel, steps: int, count: int, rng: np.random.Generator
    ) -> None:
        self._estimate = errors.estimate
        self._rng = rng
        self._count = count
        self._coefficients = np.empty(0)
        self._pool = None
        if isinstance(errors, Serial):
            process = errors.process.corrected
            self._coefficients = process.coefficients
            reach = len(process.coefficients)
            timeline = self._estimate.rows.timeline
            line = timeline.lay_out(self._estimate.standardised, reach, np.nan)
            pool = process.whiten(line)[reach:]
            pool = np.sort(pool[~np.isnan(pool)])
            variance = process.shock_variance / (self._estimate.variance.in_sample.mean() or 1.0)
            if len(pool) > 2:
                self._pool = (pool - pool.mean()) * (np.sqrt(variance) / (pool.std() or 1.0))
        self._past = np.zeros((len(self._coefficients), count))

    def next(self, points: Floats, fit_errors: Floats) -> tuple[Floats, float]:
        """Return one step's errors, and the mean of the part that earlier steps explain."""
        uniforms = _even_uniforms(self._rng, self._count)
        if self._pool is None:
            standardised = self._estimate.distribution.draw(points, uniforms)
        else:
            standardised = self._pool[(uniforms * len(self._pool)).astype(int)]
        carried = self._coefficients @ self._past
        # The latest residuals already hold the fit's error, which shows as they are forgotten.
        own = fit_errors * (1 - self._coefficients.sum())
        total = carried + own + standardised * np.sqrt(self._estimate.variance.noise(points))
        self._past = np.vstack([total, self._past])[: len(self._past)]
        return total, float(carried.mean())


def _even_uniforms(rng: np.random.Generator, count: int) -> Floats:
    """Draw one number from each of `count` equal parts of (0, 1), in a random order."""
    return ((rng.permutation(count) + rng.random(count)) / count).clip(1e-12, 1 - 1e-12)
