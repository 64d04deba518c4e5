"""Standard errors and intervals for the mean, the variance and slopes."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats
from ..estimators.estimate import Estimate
from ..kinds import CONTINUOUS, Bandwidth
from ..lazy import cached_property
from ..sums.interface import FitRule
from ..sums.kernels import FLAT
from .covariance import (
    Autocorrelated,
    Banded,
    Hodrick,
    Independent,
    NeweyWest,
    Overlap,
    Weighting,
    critical_value,
)
from .shocks import OnePeriod, estimate_shocks

COV_TYPES = ("kt", "kt_asymptotic", "HAC", "hodrick", "overlap")
OVERLAP_TYPES = COV_TYPES[3:]


class Estimates(NamedTuple):
    """Estimates and their standard errors."""

    centre: Floats
    se: Floats

    def interval(self, quantile: float) -> tuple[Floats, Floats]:
        """Return the centre less and plus `quantile` standard errors."""
        return self.centre - quantile * self.se, self.centre + quantile * self.se


class Uncertainty:
    """Inference for an estimate under one covariance type. Methods take finite points."""

    def __init__(
        self,
        estimate: Estimate,
        cov_type: str = "kt",
        maxlags: int | None = None,
        one_period: OnePeriod | None = None,
    ) -> None:
        self.estimate = estimate
        self.cov_type = cov_type
        self._engine = estimate.regression.engine
        self.has_one_regressor = self._engine.kinds == (CONTINUOUS,)
        self._regression = estimate.regression
        self._maxlags = maxlags
        self._one_period = one_period

    @property
    def maxlags(self) -> int:
        """The lags of the HAC sum."""
        size = self._regression.timeline.size
        usual = max(self._regression.selector.leave_out, int(4 * (size / 100) ** (2 / 9)))
        return usual if self._maxlags is None else self._maxlags

    @property
    def correcting_degree(self) -> int:
        """The degree of the fit that centres bias-corrected intervals."""
        return min(3 if self.estimate.choice.degree else 2, self._engine.highest_degree)

    @cached_property
    def covariance(self) -> Independent:
        """The dependence assumed for the mean's errors."""
        if self.cov_type not in OVERLAP_TYPES:
            return self._covariance_of(self.estimate.mean_curve.left_out_residuals)
        assert self._one_period is not None
        if self.cov_type == "hodrick":
            return Hodrick(self._one_period)
        if not self.has_one_regressor:  # The adjustment is derived for one predictor.
            return self.hodrick
        return Overlap(self._one_period, estimate_shocks(self._one_period))

    @cached_property
    def hodrick(self) -> Hodrick:
        """Hodrick's part of the covariance under overlap."""
        assert self._one_period is not None
        return Hodrick(self._one_period, self._one_period.independent_returns)

    def error_of_sums(self, weighting: Weighting, points: Floats) -> Floats:
        """Return the error that the overlapping sums' own residuals imply.

        It holds what Hodrick's misses where returns are predictable, but alone it is too small.
        """
        sums = Banded(self.estimate.residuals, self._regression.timeline, self._shared_returns)
        return np.sqrt(_times(self.estimate.noise(points), sums.of_fit(weighting, points)))

    @property
    def _shared_returns(self) -> Floats:
        """The share of its returns that a sum has in common with the next, the one after, ..."""
        assert self._one_period is not None
        return 1 - np.arange(1, self._one_period.horizon) / self._one_period.horizon

    def quantile(self, alpha: float) -> float:
        """Return the critical value of pointwise intervals."""
        return critical_value(alpha, self.covariance.degrees_of_freedom)

    def local_nobs(self, points: Floats, bw: Bandwidth | None = None) -> Floats:
        """Return the kernel mass at each point, in rows."""
        return self._engine.mass(bw or self.estimate.choice.bw, points)

    def extrapolated(self, points: Floats, local_nobs: Floats) -> Flags:
        """Mark the points beyond the sample's range, or with less than one row's weight."""
        return self._engine.outside(points) | (local_nobs < 1 - 1e-9)

    def mean(self, points: Floats, corrected: bool) -> Estimates:
        """Return the fit, or the bias-corrected fit, with its error."""
        weighting = self.mean_weighting(corrected)
        centre = self._regression.smoother.fit(weighting.bw, weighting.rule, points)
        if self.cov_type == "kt_asymptotic" and not corrected:
            variance = self._asymptotic(self.estimate.variance(points), points, weighting.bw)
            return Estimates(centre, np.sqrt(variance))
        return Estimates(centre, self._error(weighting, points, corrected))

    def slope(self, points: Floats, regressor: int, corrected: bool) -> Estimates:
        """Return the slope in one continuous regressor at each point, with its error."""
        weighting = self._slope_weighting(regressor, corrected)
        return Estimates(
            weighting.at(points).apply(self._regression.y),
            self._error(weighting, points, corrected),
        )

    def average_slope(self, regressor: int, corrected: bool) -> Estimates:
        """Return the slope averaged over the sample, with its error."""
        weights = self._slope_weighting(regressor, corrected).at(None).average_weights()
        centre = (weights * (self._regression.y - self._regression.smoother.offset)).sum()
        if self.covariance.local:
            weights *= np.sqrt(self._noise(None))
        return Estimates(np.array([centre]), np.sqrt([self.covariance.of_sum(weights)]))

    def variance(self, points: Floats) -> Estimates:
        """Return the variance function with its error."""
        estimate = self.estimate
        centre = estimate.variance(points)
        if self.cov_type in OVERLAP_TYPES:
            return Estimates(centre, _times(centre, self._relative_error_under_overlap(points)))
        if self.cov_type == "kt_asymptotic":
            variance = self._asymptotic(estimate.variance_noise(points), points, estimate.bw_var)
            return Estimates(centre, np.sqrt(variance))
        return Estimates(
            centre, self._variance_error(self._weighting(FitRule(0), estimate.bw_var), points)
        )

    def variance_band(
        self, points: Floats, value: Estimates, alpha: float, corrected: bool = True
    ) -> tuple[Floats, Floats]:
        """Return an interval for the variance function, formed in logs."""
        estimate = self.estimate
        quantile = self.quantile(alpha)
        lower, upper = value.interval(quantile)
        smaller = larger = value.centre
        if self.cov_type in OVERLAP_TYPES:
            noise = estimate.noise(points)
            smaller = np.minimum(smaller, noise)
            larger = np.maximum(larger, noise)
        elif corrected:
            # A quadratic's interval allows for smoothing bias, but alone it could be negative.
            quadratic = self._quadratic_in_variance
            centre = estimate.variance_curve.smoother.fit(quadratic.bw, quadratic.rule, points)
            limits = Estimates(centre, self._variance_error(quadratic, points)).interval(quantile)
            lower = np.minimum(lower, limits[0])
            upper = np.maximum(upper, limits[1])
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            down, up = (np.exp(limit / value.centre - 1) for limit in (lower, upper))
            positive = value.centre > 0
            return np.where(positive, smaller * down, smaller), np.where(
                positive, larger * up, upper
            )

    def mean_weighting(self, corrected: bool) -> Weighting:
        """Return the weights of the fit, or of the bias-corrected fit."""
        degree = self.estimate.choice.degree
        bw = self.estimate.choice.bw
        if not corrected:
            return self._weighting(FitRule(degree), bw)
        # A cubic's bias is of the same order as a quadratic's, so that needs a narrower window.
        bw = (bw[0] * 2 / 3,) if degree == 2 else self._sharpened(bw)
        return self._weighting(FitRule(self.correcting_degree), bw)

    def _slope_weighting(self, regressor: int, corrected: bool) -> Weighting:
        weighting = self.mean_weighting(corrected)
        if corrected and not self.has_one_regressor:
            # At the wider bandwidths of several regressors, a quadratic's slope is too biased.
            return weighting._replace(
                rule=FitRule(min(3, self._engine.highest_degree), 1 + regressor)
            )
        # A uniform kernel's local constant is a step function, whose derivative says nothing.
        steps = self._engine.kernel == FLAT and weighting.bw[regressor] < math.inf
        return weighting._replace(
            rule=FitRule(max(weighting.rule.degree, int(steps)), 1 + regressor)
        )

    @property
    def _quadratic_in_variance(self) -> Weighting:
        bw = self._sharpened(self.estimate.bw_var)
        return self._weighting(FitRule(min(2, self.correcting_degree)), bw)

    def _sharpened(self, bw: Bandwidth) -> Bandwidth:
        """Return the bandwidth of a fit that is to take little bias from other categories."""
        pairs = zip(bw, self._engine.kinds, strict=True)
        return tuple(each if kind == CONTINUOUS else each / 100 for each, kind in pairs)

    def _weighting(self, rule: FitRule, bw: Bandwidth) -> Weighting:
        return Weighting(self._engine, bw, rule)

    def _noise(self, points: Floats | None) -> Floats:
        asymptotic = self.cov_type == "kt_asymptotic"
        return self.estimate.variance(points) if asymptotic else self.estimate.noise(points)

    def _error(self, weighting: Weighting, points: Floats, corrected: bool) -> Floats:
        if not self.covariance.local:
            error = np.sqrt(self._spread(self.covariance, weighting, points))
            unadjusted = self.cov_type == "overlap" and not self.has_one_regressor
            if corrected and unadjusted:
                return np.maximum(error, self.error_of_sums(weighting, points))
            return error
        if corrected and np.any(np.divide(self.estimate.choice.bw, 2) > self.estimate.bw_var):
            # The variance changes within the mean's window, so each row needs its own.
            weighting = weighting._replace(variances=self._noise(None))
            return np.sqrt(self._spread(self.covariance, weighting, points))
        return np.sqrt(
            _times(self._noise(points), self._spread(self.covariance, weighting, points))
        )

    def _spread(self, covariance: Independent, weighting: Weighting, points: Floats) -> Floats:
        """Return a fit's variance. Far from the data, where shrinking is bias, none is assumed."""
        variance = covariance.of_fit(weighting, points)
        if weighting.rule.degree == 0:
            return variance
        far = self._engine.far_from_data(weighting.bw, weighting.rule, points) & ~np.isnan(variance)
        if far.any():
            unshrunk = weighting._replace(rule=weighting.rule._replace(shrink=False))
            with np.errstate(over="ignore", invalid="ignore"):
                wide = covariance.of_fit(unshrunk, points[far])
            variance[far] = np.where(np.isnan(wide), np.inf, np.maximum(wide, variance[far]))
        return variance

    def _asymptotic(self, level: Floats, points: Floats, bw: Bandwidth) -> Floats:
        """Return Eq. (3)'s variance, for a kernel scaled to integrate to one."""
        kernel = self._engine.kernel
        constant = kernel.times(kernel).integral() / kernel.integral()
        constant **= self._engine.kinds.count(CONTINUOUS)
        with np.errstate(divide="ignore"):
            return _times(level, constant / self.local_nobs(points, bw))

    def _covariance_of(self, residuals: Floats) -> Independent:
        timeline = self._regression.timeline
        leave_out = self._regression.selector.leave_out
        if self.cov_type == "HAC":
            return NeweyWest(residuals, timeline, self.maxlags)
        if self.cov_type == "kt" and leave_out:
            return Autocorrelated(residuals, timeline, leave_out)
        return Independent(residuals)

    def _variance_error(self, weighting: Weighting, points: Floats) -> Floats:
        """Apply the mean's formula to the squared residuals."""
        estimate = self.estimate
        covariance = self._covariance_of(estimate.variance_curve.left_out_residuals)
        spread = self._spread(covariance, weighting, points)
        return np.sqrt(
            _times(estimate.variance_noise(points), spread) if covariance.local else spread
        )

    def _relative_error_under_overlap(self, points: Floats) -> Floats:
        """Treat the errors as Gaussian moving sums, whose squares have known correlations."""
        squares = Banded(
            self.estimate.residuals, self._regression.timeline, self._shared_returns**2
        )
        return np.sqrt(2 * self._spread(squares, self._quadratic_in_variance, points))


def _times(level: Floats, factor: Floats) -> Floats:
    """Multiply, taking zero times infinity as zero: data without noise have no error."""
    with np.errstate(over="ignore"):
        return level * np.where((level == 0) & (factor == np.inf), 0.0, factor)
