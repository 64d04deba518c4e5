"""Models of the errors. Each owns its variances, its quantile, its draws and its note."""

import math
from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Integers
from ..estimators.autoregression import find_autoregression
from ..estimators.estimate import Estimate
from ..estimators.fit import Covariance, Fit, Weights
from ..estimators.least_squares import Projection
from ..kinds import CONTINUOUS
from ..lazy import cached_property
from .covariances import Diagonal, Stationary
from .serial import ResidualProcess

Draws = Callable[[np.random.Generator, int], Floats]  # gives a column for each draw


class ErrorModel:
    """Independent errors with a variance function, and the base of the other models."""

    note = "Standard errors allow for a changing variance, and hold whether or not x is stationary."
    degrees_of_freedom = math.inf
    may_have_unit_root = False
    allows_overlap = False

    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self._timeline = estimate.rows.timeline

    @cached_property
    def covariances(self) -> list[Covariance]:
        """Covariances of the errors. A weighted sum's variance is the largest that they give."""
        return [Diagonal(self.estimate.variance.in_sample)]

    @property
    def band_covariances(self) -> list[Covariance]:
        """Those from which a simultaneous band is drawn."""
        return self.covariances

    def variances(self, fit: Fit, weights: Weights, points: Floats | None) -> Floats:
        """Return the variance of a fit at some points, or with None that of anything else."""
        return np.maximum(weights.variances(self.covariances).max(axis=0), 0)

    def corrected(self, fit: Fit, for_slopes: bool) -> Fit:
        """Return the fit that takes out the smoothing bias which such errors could hide."""
        return fit.corrected(for_slopes)

    def of_squares(self, levels: Floats, relative: Floats) -> list[Covariance]:
        """Return covariances for squared residuals, which are `levels` times 1 + `relative`."""
        found: list[Covariance] = [Diagonal(levels * levels * relative.var())]
        is_timed = self.estimate.regression.settings.leave_out != 0
        if is_timed and (
            process := find_autoregression(relative - relative.mean(), self._timeline)
        ):
            found.append(Stationary.of_process(self._timeline.numbers, levels, process))
        return found

    def null_draws(self, rows: Integers, residuals: Floats, null: Projection) -> Draws:
        """Return a source of errors for some rows, whose residuals under a null are given."""
        return lambda rng, count: residuals[:, None] * signs(rng, len(rows), count)

    def quantile(self, alpha: float) -> float:
        """Return the two-sided critical value."""
        from scipy.special import ndtri, stdtrit

        if self.degrees_of_freedom == math.inf:
            return -float(ndtri(alpha / 2))
        return -float(stdtrit(self.degrees_of_freedom, alpha / 2))

    @cached_property
    def process(self) -> ResidualProcess:
        """The errors' autoregression."""
        fit = self.estimate.mean
        return ResidualProcess(fit.residuals, self._timeline, self.leave, fit.freedom)

    @property
    def root_test(self) -> ResidualProcess:
        """The autoregression in which a unit root would make the relation spurious."""
        return self.process

    def leave(self, y: Floats) -> Floats:
        """Return the residuals that the fit would leave of another response."""
        return y - self.estimate.mean.smoother.apply(y)


class Asymptotic(ErrorModel):
    """The paper's Eq. (3), after Karlsen and Tjostheim."""

    note = "Standard errors are Karlsen and Tjostheim's asymptotic ones, for uncorrelated errors."

    @cached_property
    def covariances(self) -> list[Covariance]:
        return [Diagonal(self.estimate.variance(None))]

    def variances(self, fit: Fit, weights: Weights, points: Floats | None) -> Floats:
        if points is None or fit is not self.estimate.mean:
            return super().variances(fit, weights, points)
        kernel = self.estimate.regression.kernel
        constant = kernel.times(kernel).integral() / kernel.integral()
        level = self.estimate.variance(points) * constant ** fit.rows.kinds.count(CONTINUOUS)
        with np.errstate(all="ignore"):
            return np.where(level == 0, 0.0, level / fit.local_nobs(points))


class Serial(ErrorModel):
    """Errors that follow an autoregression, each scaled by the variance function."""

    @property
    def note(self) -> str:  # type: ignore[override]
        order = len(self.process.cautious.coefficients)
        lags = "one lag" if order == 1 else f"lags up to {order}"
        return f"Standard errors allow for a changing variance, and for autocorrelation at {lags}."

    @property
    def degrees_of_freedom(self) -> float:  # type: ignore[override]
        return self.process.degrees_of_freedom

    @property
    def may_have_unit_root(self) -> bool:  # type: ignore[override]
        return self.process.may_have_unit_root

    @property
    def scales(self) -> Floats:
        """Each row's standard deviation, relative to the usual one."""
        noise = self.estimate.variance.in_sample
        return np.sqrt(noise / (noise.mean() or 1.0))

    @cached_property
    def covariances(self) -> list[Covariance]:
        return [Stationary.of_process(self._timeline.numbers, self.scales, self.process.cautious)]

    def corrected(self, fit: Fit, for_slopes: bool) -> Fit:
        return fit.corrected(for_slopes, cautious=True)

    def null_draws(self, rows: Integers, residuals: Floats, null: Projection) -> Draws:
        # The fit's residuals show the dependence whether or not the null holds.
        process = self.process.padded
        timeline = self._timeline.select(rows)
        reach = len(process.coefficients)
        slots = timeline.slots(reach)
        shocks = process.whiten(timeline.lay_out(self.estimate.mean.residuals[rows], reach))[
            :, None
        ]
        return lambda rng, count: process.simulate(shocks * signs(rng, len(shocks), count))[slots]


class NeweyWest(ErrorModel):
    """The Bartlett sum of weights times left-out residuals."""

    def __init__(self, estimate: Estimate, maxlags: int | None, default: ErrorModel) -> None:
        super().__init__(estimate)
        self._given = maxlags
        self._default = default

    @property
    def maxlags(self) -> int:
        """The lags of the sum."""
        usual = max(
            self.estimate.regression.block, int(4 * (self._timeline.length / 100) ** (2 / 9))
        )
        return usual if self._given is None else self._given

    @property
    def note(self) -> str:  # type: ignore[override]
        return f"Standard errors are Newey and West's, with {self.maxlags} lags."

    @property
    def may_have_unit_root(self) -> bool:  # type: ignore[override]
        return self._default.may_have_unit_root

    @cached_property
    def covariances(self) -> list[Covariance]:
        residuals = self.estimate.mean.left_out_residuals(self.estimate.regression.block)
        return [bartlett(self._timeline.dates, residuals, self.maxlags)]

    @property
    def band_covariances(self) -> list[Covariance]:
        # Draws from the residuals behind this error would be small just where it is too small.
        return self._default.covariances


def bartlett(periods: Integers, residuals: Floats, lags: int) -> Covariance:
    """Return Newey and West's estimate. Rows that share a period are one cluster."""
    return Stationary(periods, residuals, 1 - np.arange(lags + 1) / (lags + 1))


def signs(rng: np.random.Generator, rows: int, count: int) -> Floats:
    """Draw a matrix of random signs."""
    bits = rng.integers(256, size=(rows, -(-count // 8)), dtype=np.uint8)
    return np.array([-1.0, 1.0]).take(np.unpackbits(bits, axis=1, count=count))
