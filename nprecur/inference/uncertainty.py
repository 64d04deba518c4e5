"""Standard errors and intervals for the mean, slopes, the variance and quantiles."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..estimators.estimate import Estimate
from ..estimators.fit import Fit, Weights
from ..estimators.variance import Factor
from ..estimators.weights import Contrast, ExplicitWeights
from ..lazy import cached_property
from .errors import ErrorModel

Limits = tuple[Floats, Floats]


class Estimates(NamedTuple):
    """Estimates and their standard errors."""

    centre: Floats
    se: Floats

    def interval(self, quantile: float) -> Limits:
        """Return the centre less and plus `quantile` standard errors."""
        return self.centre - quantile * self.se, self.centre + quantile * self.se


class Uncertainty:
    """Inference for an estimate under one model of its errors. Methods take finite points.

    Corrected estimates also lose the `biases` of the regressors' slopes.
    """

    def __init__(self, errors: ErrorModel, biases: Floats) -> None:
        self.biases = biases
        self.errors = errors
        self.estimate: Estimate = errors.estimate

    def fit(self, corrected: bool, for_slopes: bool = False, of: Fit | None = None) -> Fit:
        """Return the mean, or another fit, corrected for smoothing bias if asked."""
        fit = of or self.estimate.mean
        return self.errors.corrected(fit, for_slopes) if corrected else fit

    def mean(self, points: Floats, corrected: bool) -> Estimates:
        """Return the fit with its error."""
        fit = self.fit(corrected)
        tilt = self.tilts(points).sum(axis=1) if corrected and self.biases.any() else 0.0
        return Estimates(fit(points) - tilt, self._error(fit, points, None))

    def tilts(self, points: Floats) -> Floats:
        """Return what the bias of each regressor's slope adds at some points."""
        rows = self.estimate.rows
        return (points - np.average(rows.x, axis=0, weights=rows.weights)) * self.biases

    def slope(self, points: Floats, regressor: int, corrected: bool) -> Estimates:
        """Return the slope in one continuous regressor at each point, with its error."""
        fit = self.fit(corrected, for_slopes=True)
        slopes = fit.weights(points, regressor).apply(fit.response) + fit.offset(points, regressor)
        return Estimates(
            slopes - corrected * self.biases[regressor], self._error(fit, points, regressor)
        )

    def average_slope(self, regressor: int, corrected: bool) -> Estimates:
        """Return the slope averaged over the sample, with its error."""
        fit = self.fit(corrected, for_slopes=True)
        columns = average_weights(fit, None, regressor)[:, None]
        centre, se = self.of_sums(fit, columns)
        return Estimates(
            centre + fit.offset(fit.rows.x, regressor) - corrected * self.biases[regressor], se
        )

    def contrast(
        self, points: Floats | None, regressor: int, levels: Floats, corrected: bool
    ) -> Estimates:
        """Return the fit at a category's second level less its first's, by point or on average."""
        fit = self.fit(corrected)
        base, other = (
            with_value(fit.rows.x if points is None else points, regressor, level)
            for level in levels
        )
        if points is None:
            return self.of_sums(
                fit, (average_weights(fit, other) - average_weights(fit, base))[:, None]
            )
        return self.of_weights(fit, Contrast(fit, other, base))

    def of_sums(self, fit: Fit, columns: Floats) -> Estimates:
        """Return the sums of a fit's response that some columns of weights give, with errors."""
        return self.of_weights(fit, ExplicitWeights(columns))

    def of_weights(self, fit: Fit, weights: Weights) -> Estimates:
        """Apply any weights to a fit's response, with errors."""
        return Estimates(
            weights.apply(fit.response), np.sqrt(self.errors.variances(fit, weights, None))
        )

    def variance(self, points: Floats) -> Estimates:
        """Return the variance function with its error."""
        centre = self.estimate.variance(points)
        relative = [factor.relative(points, False)[1] for factor in self._factors]
        with np.errstate(all="ignore"):
            return Estimates(centre, np.where(centre == 0, 0.0, centre * np.hypot.reduce(relative)))

    def variance_band(self, points: Floats, alpha: float, corrected: bool = True) -> Limits:
        """Return an interval for the variance function, formed in logs."""
        quantile = self.errors.quantile(alpha)
        down = up = np.zeros(len(points))
        for factor in self._factors:
            # A quadratic's interval allows for smoothing bias, but alone it could be negative.
            kinds = (False, True) if corrected else (False,)
            limits = [factor.relative(points, kind).interval(quantile) for kind in kinds]
            down = np.hypot(down, np.min(limits, axis=(0, 1)))
            up = np.hypot(up, np.max(limits, axis=(0, 1)))
        centre = self.estimate.variance(points)
        with np.errstate(all="ignore"):
            return centre * np.exp(-down), np.where(centre == 0, 0.0, centre * np.exp(up))

    def observation_interval(self, points: Floats, error: Floats, alpha: float) -> Limits:
        """Return the limits for a new observation, given the fit's own error."""
        from scipy.special import ndtri

        estimate = self.estimate
        levels = np.array([alpha / 2, 0.5, 1 - alpha / 2])
        deviations = np.sqrt(estimate.variance.noise(points))[:, None]
        lower, median, upper = (deviations * estimate.distribution.quantiles(points, levels)).T
        centre = estimate.mean(points) + median
        margin = -float(ndtri(alpha / 2)) * error
        return (
            (centre - np.hypot(median - lower, margin)).clip(*estimate.support),
            (centre + np.hypot(upper - median, margin)).clip(*estimate.support),
        )

    def quantile_limits(self, points: Floats, levels: Floats, alpha: float) -> Limits:
        """Return confidence limits for quantiles, from the errors of the mean, scale and shape."""
        estimate = self.estimate
        distribution = estimate.distribution
        quantile = self.errors.quantile(alpha)
        standardised = distribution.quantiles(points, levels)
        inflation = 1 + estimate.regression.block / 2
        below, above = distribution.limits(points, levels, quantile * math.sqrt(inflation))
        deviations = np.sqrt(estimate.variance.noise(points))[:, None]
        plain = estimate.mean(points)[:, None]
        corrected = self.mean(points, corrected=True)
        relative = np.hypot.reduce([each.relative(points, False).se for each in self._factors])
        with np.errstate(all="ignore"):
            scale = np.nan_to_num(deviations * standardised * relative[:, None] / 2)
        shared = quantile * np.hypot(corrected.se[:, None], scale)
        bias = corrected.centre[:, None] - plain
        centre = plain + deviations * standardised
        lower = centre + np.minimum(bias, 0) - np.hypot(shared, deviations * (standardised - below))
        upper = centre + np.maximum(bias, 0) + np.hypot(shared, deviations * (above - standardised))
        # Where no nearby row is to be expected beyond a quantile, it could be any distance out.
        nearby = np.minimum(distribution.nobs(points), 2.5 * self._nearby(points))[:, None]
        lower[nearby * levels < 1] = -np.inf
        upper[nearby * (1 - levels) < 1] = np.inf
        return lower.clip(*estimate.support), upper.clip(*estimate.support)

    def _nearby(self, points: Floats) -> Floats:
        """Count the rows within a standard deviation of each point, in its sparsest regressor."""
        counts = [self.estimate.mean.local_nobs(points)]
        for column, at in zip(self.estimate.rows.x.T, points.T, strict=True):
            ends = np.sort(column).searchsorted(at + column.std() * np.array([[-1], [1]]))
            counts.append(ends[1] - ends[0])
        return np.min(counts, axis=0)

    def _error(self, fit: Fit, points: Floats, slope_in: int | None) -> Floats:
        """Return a fit's error. Far from the data, where shrinking is bias, none is assumed."""
        if not len(points):
            return np.empty(0)
        at = points if slope_in is None else None
        variance = self.errors.variances(fit, fit.weights(points, slope_in), at)
        far = fit.far_from_data(points) & ~np.isnan(variance)
        if far.any() and self.estimate.mean.residuals.any():
            with np.errstate(over="ignore", invalid="ignore"):
                unshrunk = fit.weights(points[far], slope_in, shrink=False)
                wide = self.errors.variances(fit, unshrunk, None)
            variance[far] = np.where(np.isnan(wide), np.inf, np.maximum(wide, variance[far]))
        return np.sqrt(variance)

    @cached_property
    def _factors(self) -> list["_Spread"]:
        return [_Spread(factor, self.errors) for factor in self.estimate.variance.factors]


class _Spread:
    """The error of one factor of the variance."""

    def __init__(self, factor: Factor, errors: ErrorModel) -> None:
        self._factor = factor
        levels = factor.value(None)
        relative = factor.fit.y / np.where(levels > 0, levels, np.inf) - 1
        self._covariances = errors.of_squares(levels, relative)

    def relative(self, points: Floats, corrected: bool) -> Estimates:
        """Return the log of a fit of the squares over the factor, roughly, and its error."""
        positions, value, fit, rougher = self._factor
        points = points[:, positions]
        if not len(points):
            return Estimates(np.empty(0), np.empty(0))
        level = value(points)
        fit = rougher().corrected() if corrected else fit
        variance = fit.weights(points).variances(self._covariances).max(axis=0)
        with np.errstate(all="ignore"):
            ratio = np.nan_to_num(fit(points) / level, nan=1.0) if corrected else 1.0
            # Below one the log is continued as a line, since the fit can be negative.
            larger = np.maximum(ratio, 1)
            error = np.sqrt(np.maximum(variance, 0)) / (level * larger)
        gap = np.log(larger) + np.minimum(ratio, 1) - 1
        return Estimates(gap + np.zeros(len(points)), np.where(np.isnan(error), np.inf, error))


def with_value(points: Floats, regressor: "int | list[int]", value: "float | Floats") -> Floats:
    """Copy some points, with one regressor set."""
    points = points.copy()
    points[:, regressor] = value
    return points


def average_weights(fit: Fit, points: Floats | None, slope_in: int | None = None) -> Floats:
    """Return each row's weight in the average of a fit, or of its slope, wherever that exists."""
    weights = fit.weights(points, slope_in)
    shares = np.isfinite(weights.apply(fit.response)) * 1.0
    if fit.rows.weights is not None and len(shares) == len(fit.rows.weights):
        shares *= fit.rows.weights
    return weights.transposed(shares / (shares.sum() or 1.0)) * (1.0 if shares.any() else np.nan)
