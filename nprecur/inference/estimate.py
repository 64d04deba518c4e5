"""A fitted mean and variance function. Each part is computed when first asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..bandwidth.criterion import Criterion, ProductCriterion
from ..bandwidth.regression import Regression
from ..bandwidth.selection import Choice, Request, Selector
from ..kinds import Bandwidth
from ..smoothing.weights import Rule


class Estimate:
    """The conditional mean and variance of one regression.

    Methods take finite points, or None for the sample.
    """

    def __init__(self, regression: Regression, mean: Request, variance: Request) -> None:
        self.regression, self.mean_request, self.variance_request = regression, mean, variance

    @cached_property
    def mean_choice(self) -> Choice:
        """The cross-validation of the mean."""
        return self.regression.selector.carry_out(
            self.mean_request, self.regression.degree, "bw_set"
        )

    @cached_property
    def variance_choice(self) -> Choice:
        """The cross-validation of the variance."""
        selector = Selector(
            self.regression.engine, self.squares, self.regression.selector.leave_out
        )
        return selector.carry_out(self.variance_request, 0, "bw_var_set")

    @property
    def bw(self) -> Bandwidth:
        """The mean's bandwidth."""
        return self.mean_request.bw or self.mean_choice.bw

    @property
    def bw_var(self) -> Bandwidth:
        """The variance's bandwidth."""
        return self.variance_request.bw or self.variance_choice.bw

    @property
    def degree(self) -> int:
        """The degree of the mean's fit."""
        given = self.mean_request.degree
        degree = self.regression.degree if given is None else given
        return degree if isinstance(degree, int) else self.mean_choice.degree

    @cached_property
    def fitted(self) -> Floats:
        """The fit at the sample."""
        return self.regression.smoother.fit(self.bw, Rule(self.degree))

    @cached_property
    def residuals(self) -> Floats:
        """The response less the fit."""
        return self.regression.y - self.fitted

    @cached_property
    def squares(self) -> Any:
        """The smoother of the squared residuals."""
        return self.regression.engine.smoother_of_squares(self.residuals)

    @property
    def left_out_residuals(self) -> Floats:
        """The response less the fit that cross-validation makes without it."""
        return self.mean_choice.residuals

    def mean(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Return the fitted mean."""
        rule = Rule(self.degree, nearest_if_empty=nearest_if_empty)
        return self.regression.smoother.fit(self.bw, rule, points)

    def variance(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Return the paper's variance function, the kernel mean of squared residuals."""
        rule = Rule(0, nearest_if_empty=nearest_if_empty)
        return np.maximum(self.squares.fit(self.bw_var, rule, points), 0)

    def noise(self, points: Floats | None) -> Floats:
        """Return s^2, the kernel mean of squared left-out residuals."""
        if points is None:
            return self._noise_in_sample
        return self._smooth_level(self._left_out_squares, points)

    def variance_noise(self, points: Floats) -> Floats:
        """Return the counterpart of `noise` for the regression of the squared residuals."""
        return self._smooth_level(self._variance_left_out_squares, points)

    def mean_error(self, truth: Floats) -> Criterion | ProductCriterion:
        """Return the ASE of the mean as a function of the bandwidth."""
        return self.regression.engine.error(self.regression.smoother, self.degree, truth)

    def optimality(self, true_mean: Floats, true_variance: Floats | None) -> dict[str, Any]:
        """Judge the bandwidths as in Theorems 1 and 2. The second smooths the true errors."""
        regression = self.regression
        result = self._optimality(self.mean_error(true_mean), self.bw, self.mean_request)
        if true_variance is not None:
            smoother = regression.engine.smoother_of_squares(regression.y - true_mean)
            error = regression.engine.error(smoother, 0, true_variance)
            variance = self._optimality(error, self.bw_var, self.variance_request)
            result |= {f"{name}_var": value for name, value in variance.items()}
        return result

    def _optimality(
        self, error: Criterion | ProductCriterion, bw: Bandwidth, request: Request
    ) -> dict[str, Any]:
        oracle_bw = self.regression.engine.minimise(error, request.bounds).bw
        ase, oracle_ase = error.value(bw), error.value(oracle_bw)
        low, high = np.transpose(request.bounds)
        if ase < oracle_ase and np.all((low <= bw) & (bw <= high)):  # within the search's tolerance
            oracle_bw, oracle_ase = bw, ase
        return {
            "ase": ase,
            "oracle_bw": oracle_bw,
            "oracle_ase": oracle_ase,
            "ase_ratio": _ratio(ase, oracle_ase),
            "bw_ratio": tuple(map(_ratio, bw, oracle_bw)) if np.ndim(bw) else _ratio(bw, oracle_bw),
        }

    def _smooth_level(self, smoother: Any, points: Floats | None) -> Floats:
        # The mean's window can hold data where the variance's narrower one is empty.
        return np.maximum(smoother.fit(self.bw_var, Rule(0, nearest_if_empty=True), points), 0)

    @cached_property
    def _noise_in_sample(self) -> Floats:
        return self._smooth_level(self._left_out_squares, None)

    @cached_property
    def _left_out_squares(self) -> Any:
        return self.regression.engine.smoother_of_squares(self.left_out_residuals)

    @cached_property
    def _variance_left_out_squares(self) -> Any:
        return self.regression.engine.smoother_of_squares(self.variance_choice.residuals)


def _ratio(top: float, bottom: float) -> float:
    return 1.0 if top == bottom else top / bottom if bottom else np.inf
