"""A fitted mean, variance and distribution. Each part is computed when first asked for."""

import numpy as np

from ..arrays import Flags, Floats
from ..bandwidth.search import Choice, Request
from ..kinds import Bandwidth, continuous_positions
from ..lazy import cached_property
from .distribution import Distribution
from .fit import Fit
from .regression import Regression
from .variance import PaperVariance, SafeVariance, Variance, honest_residuals

_NARROWER = 0.5
_TRENDING = 0.9  # a correlation with time


class Estimate:
    """What two requests, for the mean and for the variance, lead to in one regression.

    A variance request that is `adaptive` asks for the safer function.
    """

    def __init__(self, regression: Regression, mean: Request, variance: Request) -> None:
        self.regression = regression
        self.mean_request = mean
        self.variance_request = variance
        self.rows = regression.rows

    @cached_property
    def choice(self) -> Choice:
        """The mean's degree and bandwidth."""
        return self.regression.choose(self.mean_request)

    @cached_property
    def mean(self) -> Fit:
        """The conditional mean."""
        return self.regression.estimator.fit(self.choice)

    @cached_property
    def variance(self) -> Variance:
        """The conditional variance."""
        kind = SafeVariance if self.variance_request.adaptive else PaperVariance
        return kind(self.regression, self.mean, self.variance_request)

    @cached_property
    def standardised(self) -> Floats:
        """The left-out residuals over their standard deviations."""
        deviations = np.sqrt(self.variance.in_sample)
        return honest_residuals(self.mean) / np.where(deviations > 0, deviations, np.inf)

    @cached_property
    def distribution(self) -> Distribution:
        """The distribution of the standardised errors."""
        return Distribution(
            self.standardised, self.rows, self.regression.block, self.regression.squares_inflation
        )

    @cached_property
    def support(self) -> tuple[float, float]:
        """The limits that the response plainly respects, as counts and shares do."""
        y = self.regression.y
        dates = self.rows.timeline.dates
        # A series that follows time or its own past may be on its way through either limit.
        if y.min() < 0 or not np.ptp(y) or abs(np.corrcoef(y, dates)[0, 1]) > _TRENDING:
            return -np.inf, np.inf
        if y.min() > 0 and self.rows.own_lags and (y % 1).any():
            return -np.inf, np.inf
        return 0.0, 1.0 if y.max() == 1 and np.count_nonzero(y == 1) > 1 else np.inf

    def settled(self) -> tuple[Request, Request]:
        """Return requests for the same choices, so that other data need no search."""
        return self.mean_request._replace(choice=self.choice), self.variance_request._replace(
            choice=self.variance.choice
        )

    def cv_at(self, bw: Bandwidth, degree: int | None = None) -> float:
        """Evaluate the mean's criterion at another bandwidth, or degree too."""
        return self._at(bw, degree).cv(self.regression.block)

    def narrower(self) -> Fit:
        """Return a fit with more detail than the chosen one, in every smoothed regressor."""
        layout = self.regression.layout
        smoothed = (
            range(len(self.rows.kinds))
            if layout is None
            else [k for each in layout.smooths for k in each.positions]
        )
        bw = list(self.choice.bw)
        for k in set(smoothed) & set(continuous_positions(self.rows.kinds)):
            bw[k] = _NARROWER * min(
                bw[k], self.rows.x[:, k].std() * (1 if self.regression.kernel.is_gaussian else 2)
            )
        return self._at(tuple(bw), None)

    def _at(self, bw: Bandwidth, degree: int | None) -> Fit:
        choice = self.choice._replace(bw=bw, change_from=None, rougher=None)
        layout = self.regression.layout
        if layout is not None:
            pairs = zip(choice.parts, layout.smooths, strict=True)
            choice = choice._replace(
                parts=tuple(
                    part._replace(bw=tuple(bw[k] for k in smooth.positions))
                    for part, smooth in pairs
                )
            )
        elif degree is not None:
            choice = choice._replace(degree=degree)
        return self.regression.estimator.fit(choice)

    def extrapolated(self, points: Floats) -> Flags:
        """Mark the points beyond the sample's range, or with less than one row's weight."""
        low, high = self._range
        return ((points < low) | (points > high)).any(axis=1) | (
            self.mean.local_nobs(points) < 1 - 1e-9
        )

    @cached_property
    def _range(self) -> Floats:
        return np.transpose([(column.min(), column.max()) for column in self.rows.x.T])

    def quantiles(self, points: Floats, levels: Floats, nearest_if_empty: bool = False) -> Floats:
        """Return the conditional quantiles, in a row for each point."""
        standardised = self.distribution.quantiles(points, levels)
        return self.locate(points, standardised, nearest_if_empty)

    def locate(
        self, points: Floats, standardised: Floats, nearest_if_empty: bool = False
    ) -> Floats:
        """Put standardised values, a row for each point, on the response's scale."""
        deviations = np.sqrt(self.variance.noise(points))[:, None]
        centres = self.mean(points, nearest_if_empty)[:, None]
        return (centres + deviations * standardised).clip(*self.support)
