"""Inference on linear coefficients and on whole terms, which survives a predictor's shocks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot
from ..estimators.fit import Fit
from ..sums.series import filter_columns
from ..timeline import Timeline
from .errors import ErrorModel
from .shocks import PERSISTENT

DRAWS = 20_000
_PROBES = 32


def covariance_of(columns: Floats, errors: ErrorModel) -> Floats:
    """Return the covariance of some weighted sums of the errors, with the model's variances."""
    forms = [columns.T @ each.times(columns) for each in errors.covariances]
    deviations = np.sqrt(np.maximum([form.diagonal() for form in forms], 1e-300))
    largest = deviations.max(axis=0)
    fullest = int((deviations / largest).sum(axis=1).argmax())
    scale = largest / deviations[fullest]
    return forms[fullest] * scale * scale[:, None]


def shock_bias(
    column: Floats,
    weights: Floats,
    residuals: Floats,
    timeline: Timeline,
    leave: Callable[[Floats], Floats],
    horizon: int,
) -> float:
    """Return the bias of a persistent regressor's slope, if its next shocks move with the error.

    The slope errs by the shocks' link times the error in the regressor's own root over the horizon
    (Stambaugh, 1999). What the other terms add to that root's bias is found by simulation.
    """
    periods = timeline.numbers[timeline.order]
    later = periods.searchsorted(periods + horizon).clip(max=len(periods) - 1)
    is_followed = periods[later] == periods + horizon
    rows = timeline.order[is_followed]
    if len(rows) < 20 * horizon**0.5 or timeline.autocorrelations(column, 1)[0] < PERSISTENT:
        return 0.0
    changes = np.zeros(len(column))
    changes[rows] = column[timeline.order[later[is_followed]]] - column[rows]
    shocks = leave(changes)
    size = dot(shocks, shocks)
    link = dot(shocks, residuals)
    is_plain = link**2 * len(rows) / horizon > 6 * size * dot(residuals, residuals)
    if size < 1e-12 * dot(changes, changes) or not is_plain:
        return 0.0
    seen = 1 + dot(weights, changes)
    root = min(max(seen, 0) ** (1 / horizon) + 4 / timeline.length, 1.0)
    slots = timeline.slots(horizon)
    shape = slots.max() + 1 + horizon, _PROBES if len(rows) < 20_000 else 4
    draws = np.random.default_rng(0).standard_normal(shape)
    paths = filter_columns(draws, np.ones(1), np.array([root]))
    surprises = paths[slots + horizon] - root**horizon * paths[slots]
    taken = [
        dot(path - leave(path), after)
        for path, after in zip(paths[slots].T.copy(), surprises.T.copy(), strict=True)
    ]
    shortfall = np.mean(taken) / surprises.var() * size / len(rows) * dot(weights, weights)
    return -link / size * float(np.clip(shortfall, 0, max(1 - seen, 0)))


class TermVerdict(NamedTuple):
    """Wald statistics of ever more columns, and the p-value of the most striking."""

    counts: list[int]
    statistics: Floats
    statistic: float
    pvalue: float


def score_test(
    null: Fit, basis: Floats, counts: Sequence[int], errors: ErrorModel, rng: np.random.Generator
) -> TermVerdict:
    """Test that the first few columns of a basis, however many, add nothing to a fit."""
    from scipy.special import chdtrc

    rows = null.rows

    def leave(y: Floats) -> Floats:
        return y - null.smoother.apply(y)

    shares = 1.0 if rows.weights is None else rows.weights / rows.weights.mean()
    basis = np.ascontiguousarray(((basis - basis.mean(axis=0)) / basis.std(axis=0).clip(1e-300)).T)
    left = np.array([leave(column) for column in basis])
    columns = np.transpose([each - null.smoother.transposed(each) for each in left * shares])
    y = null.response - null.response.mean()
    if counts[0] == 1 and (size := dot(columns[:, 0], basis[0])) > 1e-9:
        weights = columns[:, 0] / size

        def leave_both(values: Floats) -> Floats:
            return leave(values) - left[0] * dot(weights, values)

        horizon = errors.estimate.regression.overlap
        bias = shock_bias(basis[0], weights, leave_both(y), rows.timeline, leave_both, horizon)
        y = y - basis[0] * bias
    covariance = covariance_of(columns, errors)
    # A column that the null's fit already holds leaves only rounding.
    floor = (
        1e-12 * len(y) * errors.estimate.mean.residuals.var()
        + 1e-24 * len(y) * np.ptp(y) ** 2
        + 1e-300
    )
    scores = _standardise(y @ columns, covariance, floor)
    tried = sorted(
        {len([each for each in scores[:count] if each is not None]) for count in counts} - {0}
    )
    if not tried:
        return TermVerdict([0], np.zeros(1), 0.0, 1.0)
    places = np.subtract(tried, 1)
    statistics = np.cumsum([each**2 for each in scores if each is not None])[places]
    draws = (rng.standard_normal((DRAWS, tried[-1])) ** 2).cumsum(axis=1)[:, places]
    freedom = min(errors.degrees_of_freedom, max(len(y) - errors.estimate.mean.freedom, 3))
    draws *= freedom / rng.chisquare(freedom, (DRAWS, 1))
    rarer = chdtrc(tried, draws).min(axis=1) <= chdtrc(tried, statistics).min()
    return TermVerdict(
        tried,
        statistics,
        float(statistics[chdtrc(tried, statistics).argmin()]),
        float(1 + rarer.sum()) / (1 + DRAWS),
    )


def _standardise(scores: Floats, covariance: Floats, floor: float) -> list[float | None]:
    """Return what is new in each score over its error, or None where nothing is."""
    scores = scores.copy()
    covariance = covariance.copy()
    smallest = np.maximum(1e-9 * covariance.diagonal(), floor)
    found: list[float | None] = []
    for k, least in enumerate(smallest):
        variance = covariance[k, k]
        found.append(scores[k] / variance**0.5 if variance > least else None)
        if variance > least:
            scores -= covariance[k] * (scores[k] / variance)
            covariance -= np.outer(covariance[k], covariance[k] / variance)
    return found
