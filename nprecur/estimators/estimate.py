"""A fitted mean and variance function. Each part is computed when first asked for."""

import numpy as np

from ..arrays import Floats
from ..bandwidth.search import Choice, Request, minimise
from ..kinds import Bandwidth, Box
from ..lazy import cached_property
from ..sums.interface import Criterion, FitRule, Smoother
from .regression import Regression, Selector


class Curve:
    """One smoothed response, at the choice that a request leads to.

    Methods take finite points, or None for the sample.
    """

    def __init__(self, y: Floats, smoother: Smoother, selector: Selector, choice: Choice) -> None:
        self.y = y
        self.smoother = smoother
        self.selector = selector
        self.choice = choice

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Evaluate the fit."""
        rule = FitRule(self.choice.degree, nearest_if_empty=nearest_if_empty)
        return self.smoother.fit(self.choice.bw, rule, points)

    @cached_property
    def left_out_residuals(self) -> Floats:
        """The response less the fit that cross-validation makes without it."""
        return self.selector.criterion(self.choice.degree).residuals(self.choice.bw)

    def cv(self, bw: Bandwidth | None = None, degree: int | None = None) -> float:
        """Evaluate the criterion, by default at the choice."""
        criterion = self.selector.criterion(self.choice.degree if degree is None else degree)
        return criterion.value(bw or self.choice.bw)


class Estimate:
    """The conditional mean and variance of one regression."""

    def __init__(self, regression: Regression, mean: Request, variance: Request) -> None:
        self.regression = regression
        self.mean_request = mean
        self.variance_request = variance
        self.engine = regression.engine

    @cached_property
    def choice(self) -> Choice:
        """The mean's degree and bandwidth."""
        degree = self.regression.settings.degree
        request = self.mean_request
        if request.bw and isinstance(degree, int):
            return Choice(degree, request.bw, {degree: [request.bw]})
        return request.choice or self.regression.selector.carry_out(request, degree, "bw_set")

    @cached_property
    def mean_curve(self) -> Curve:
        """The mean, with its cross-validation."""
        regression = self.regression
        return Curve(regression.y, regression.smoother, regression.selector, self.choice)

    @cached_property
    def variance_curve(self) -> Curve:
        """The paper's variance function, the kernel mean of squared residuals."""
        squares = self.residuals**2
        smoother = self.engine.smoother(squares, centre=False)
        selector = Selector(smoother, self.regression.selector.leave_out)
        choice = selector.carry_out(self.variance_request, 0, "bw_var_set")
        return Curve(squares, smoother, selector, choice)

    @property
    def bw_var(self) -> Bandwidth:
        """The variance's bandwidth."""
        return self.variance_request.bw or self.variance_curve.choice.bw

    @cached_property
    def fitted(self) -> Floats:
        """The fit at the sample."""
        return self.mean(None)

    @cached_property
    def residuals(self) -> Floats:
        """The response less the fit."""
        return self.regression.y - self.fitted

    def mean(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Return the fitted mean."""
        rule = FitRule(self.choice.degree, nearest_if_empty=nearest_if_empty)
        return self.regression.smoother.fit(self.choice.bw, rule, points)

    def variance(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Return the variance function."""
        return np.maximum(self.variance_curve(points, nearest_if_empty), 0)

    def noise(self, points: Floats | None) -> Floats:
        """Return s^2, the kernel mean of squared left-out residuals."""
        return (
            self._noise_in_sample if points is None else self._level(self._left_out_squares, points)
        )

    def variance_noise(self, points: Floats) -> Floats:
        """Return the counterpart of `noise` for the regression of the squared residuals."""
        return self._level(self._variance_left_out_squares, points)

    def mean_error(self, truth: Floats) -> Criterion:
        """Return the ASE of the mean as a function of the bandwidth."""
        return self.regression.smoother.criterion(self.choice.degree, 0, truth)

    def optimality(self, mean: Floats, variance: Floats | None) -> dict[str, Bandwidth]:
        """Judge the bandwidths as in Theorems 1 and 2. The second smooths the true errors."""
        result = _optimality(self.mean_error(mean), self.choice.bw, self.mean_request.bounds)
        if variance is not None:
            smoother = self.engine.smoother((self.regression.y - mean) ** 2, centre=False)
            error = smoother.criterion(0, 0, variance)
            found = _optimality(error, self.bw_var, self.variance_request.bounds)
            result |= {f"{name}_var": value for name, value in found.items()}
        return result

    def _level(self, squares: Smoother, points: Floats | None) -> Floats:
        # The mean's window can hold data where the variance's narrower one is empty.
        return np.maximum(squares.fit(self.bw_var, FitRule(0, nearest_if_empty=True), points), 0)

    @cached_property
    def _noise_in_sample(self) -> Floats:
        return self._level(self._left_out_squares, None)

    @cached_property
    def _variance_left_out_squares(self) -> Smoother:
        return self.engine.smoother(self.variance_curve.left_out_residuals**2, centre=False)

    @cached_property
    def _left_out_squares(self) -> Smoother:
        return self.engine.smoother(self.mean_curve.left_out_residuals**2, centre=False)


def _optimality(error: Criterion, bw: Bandwidth, bounds: Box) -> dict[str, Bandwidth]:
    oracle_bw = minimise(error, bounds).bw
    ase = error.value(bw)
    oracle_ase = error.value(oracle_bw)
    low, high = np.transpose(bounds)
    if ase < oracle_ase and np.all((low <= bw) & (bw <= high)):  # within the search's tolerance
        oracle_bw = bw
        oracle_ase = ase
    return {
        "ase": (ase,),
        "oracle_bw": oracle_bw,
        "oracle_ase": (oracle_ase,),
        "ase_ratio": (_ratio(ase, oracle_ase),),
        "bw_ratio": tuple(map(_ratio, bw, oracle_bw)),
    }


def _ratio(top: float, bottom: float) -> float:
    return 1.0 if top == bottom else top / bottom if bottom else np.inf
