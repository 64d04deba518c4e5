"""Errors of overlapping sums, built from the one-period shocks that they share."""

import numpy as np

from ..arrays import Floats, Integers
from ..estimators.autoregression import Autoregression
from ..estimators.estimate import Estimate
from ..estimators.fit import Covariance, Fit
from ..estimators.least_squares import Projection
from ..estimators.local_fit import LocalFit
from ..kinds import CONTINUOUS, continuous_positions
from ..lazy import cached_property
from ..sums.series import filter_columns
from .covariances import NEGLIGIBLE, Channel, Loadings, Stationary
from .errors import Draws, ErrorModel, Serial, signs
from .serial import ResidualProcess
from .shocks import OnePeriod, estimate_shocks

_GRID = 50
_WHITE = Autoregression(np.empty(0), 1.0, np.empty((0, 0)))


class Hodrick(ErrorModel):
    """Hodrick's (1992) errors, in which each one-period return is counted once."""

    note = "Standard errors are Hodrick's, which allow for overlapping returns."

    def __init__(self, estimate: Estimate, series: OnePeriod) -> None:
        super().__init__(estimate)
        self._series = series
        self._sum = np.append(0.0, np.ones(series.horizon))
        origins = np.zeros(len(series.returns))
        origins[series.origins] = 1.0
        used = filter_columns(origins, self._sum) > 0
        self._deviations = np.where(used, series.returns - series.returns[used].mean(), 0.0)

    @cached_property
    def covariances(self) -> list[Covariance]:
        return [Loadings(self._series.origins, [Channel(self._deviations, self._sum)])]

    def of_squares(self, levels: Floats, relative: Floats) -> list[Covariance]:
        # Few sums are separate, so their squares' own autocorrelation is poorly known. Gaussian
        # sums' is the square of the share of returns that they have in common.
        horizon = self._series.horizon
        gaussian = Stationary(
            self._timeline.numbers, levels, 2 * (1 - np.arange(horizon) / horizon) ** 2
        )
        return [gaussian, *super().of_squares(levels, relative)]


class Overlap(Hodrick):
    """Hodrick's errors, or those that add the predictors' shocks if they are larger.

    Parameters
    ----------
    short : ErrorModel
        The model of the same fit's one-period errors, whose autoregression is carried over.
    """

    allows_overlap = True

    def __init__(self, estimate: Estimate, series: OnePeriod, short: ErrorModel) -> None:
        super().__init__(estimate, series)
        self._short = short

    @property
    def note(self) -> str:  # type: ignore[override]
        serial = ", their autocorrelation" if isinstance(self._short, Serial) else ""
        return (
            f"Standard errors allow for overlapping returns{serial} and shocks to the predictors. "
            f"The quantile is Student's t with {self.degrees_of_freedom:.0f} degrees of freedom."
        )

    @property
    def degrees_of_freedom(self) -> float:  # type: ignore[override]
        return min(self._timeline.size / self._series.horizon, self._short.degrees_of_freedom)

    @property
    def may_have_unit_root(self) -> bool:  # type: ignore[override]
        return self._short.may_have_unit_root

    @property
    def root_test(self) -> ResidualProcess:
        return self._short.root_test

    @cached_property
    def covariances(self) -> list[Covariance]:
        continuous = continuous_positions(self.estimate.rows.kinds)
        # A regressor that is smoothed out must change nothing.
        active = [k for k in self.estimate.mean.active() if k in continuous]
        found: list[Covariance] = [self._loadings([]), self._loadings(active or continuous)]
        short = self._short.estimate.mean
        if short.choice.adaptive and short.rows.kinds == (CONTINUOUS,) and short.freedom > 2.5:
            found.append(self._loadings(continuous, self._local_slopes(short)))
        return found

    def _local_slopes(self, short: Fit) -> Floats:
        """Return the one-period mean's slope in each period, since a bend can hide in a line's."""
        x = short.rows.x
        grid = np.linspace(x.min(), x.max(), _GRID)
        slopes = np.gradient(short(grid[:, None], True), grid)
        return np.nan_to_num(np.interp(self._series.predictors.T, grid, slopes))

    def corrected(self, fit: Fit, for_slopes: bool) -> Fit:
        # Few sums are separate, so one-period returns can show a bend that they cannot.
        if isinstance(fit, LocalFit) and fit.choice.adaptive:
            short = self._short.estimate.mean
            if short.freedom > self.estimate.mean.freedom:
                fit = LocalFit(fit.space, fit.y, short.choice)
        return fit.corrected(for_slopes)

    def null_draws(self, rows: Integers, residuals: Floats, null: Projection) -> Draws:
        loadings = self._loadings(
            continuous_positions(self.estimate.rows.kinds) if null.rank else []
        )
        size = loadings.shock_count(rows)
        return lambda rng, count: loadings.errors(signs(rng, size, count), rows)

    def _loadings(self, predictors: list[int], slopes: Floats | None = None) -> Loadings:
        """Return the errors of sums whose one-period mean is linear in some predictors."""
        series = self._series
        process = self._short.process.cautious if isinstance(self._short, Serial) else _WHITE
        shocks = estimate_shocks(series.select(predictors))
        returns = np.where(np.isnan(shocks.returns), self._deviations, shocks.returns)
        channels = [Channel(process.whiten(returns), self._sum, process.coefficients)]
        slopes = shocks.slopes if slopes is None else slopes
        for own, root, slope in zip(shocks.predictors.T, shocks.roots, slopes, strict=True):
            carried = (root ** np.arange(series.horizon - 1)).cumsum()[::-1]
            channels.append(Channel(slope * np.nan_to_num(own), np.append(0.0, carried)))
        memory = min(process.memory(NEGLIGIBLE), len(returns)) if len(process.coefficients) else 0
        return Loadings(series.origins, channels, memory)
