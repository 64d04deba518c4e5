"""The linear terms of a model that also has smooth ones."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..estimators.terms_fit import TermsFit
from ..inference.linear_terms import covariance_of, shock_bias
from ..inference.uncertainty import Estimates
from ..lazy import cached_property
from .coefficients import Coefficients, named
from .fitted import Fitted

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


class LinearTerms(Coefficients):
    r"""Coefficients of the linear terms, from ``results.linear``.

    Notes
    -----
    .. math:: \hat\gamma = (\tilde W'\tilde W)^{-1} \tilde W'\tilde y

    A tilde marks what the smooth terms leave. A persistent regressor whose next shock moves with
    the error has that bias taken out of its coefficient.

    References
    ----------
    Robinson, P. M. (1988). Root-N-consistent semiparametric regression. Econometrica 56, 931-954.

    Amihud, Y. and Hurvich, C. M. (2004). Predictive regressions: a reduced-bias estimation method.
    Journal of Financial and Quantitative Analysis 39, 813-841.

    Speckman, P. (1988). Kernel smoothing in partial linear models. Journal of the Royal Statistical
    Society, Series B 50, 413-436.
    """

    def __init__(self, fitted: Fitted) -> None:
        terms = fitted.problem.terms
        fit = fitted.estimate.mean
        if terms is None or not terms.column_names or not isinstance(fit, TermsFit):
            raise AttributeError(
                "The model has no linear terms. They stand beside a smooth one, as in "
                "'y ~ s(x) + z'."
            )
        super().__init__(named(terms.column_names, True), fitted.frame.response_name, len(fit.y))
        self._fitted = fitted
        self._fit = fit
        self._design = terms.design(fit.rows.x)

    @property
    def rsquared(self) -> float:
        """The whole model's R-squared."""
        return self._fitted.rsquared

    @property
    def corrections(self) -> pd.Series:
        """What was added to each coefficient to take out the bias from its regressor's shocks."""
        return pd.Series(-self._biases, self._rows.index, name="correction")

    def cov_params(self) -> pd.DataFrame:
        """Return the coefficients' covariance matrix."""
        return pd.DataFrame(self._covariance, self._rows.index, self._rows.index, copy=True)

    def summary(self, alpha: float = 0.05) -> "Summary":
        """Return the coefficients as a printable table.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        """
        from ..report import tables

        heading = tables.heading_table("Linear Terms", self._fitted.frame.timing)
        return tables.Report([heading, self.as_table(alpha)], [self._fitted.errors.note])

    def __repr__(self) -> str:
        return f"<LinearTerms: {', '.join(self.model.exog_names)}; see .summary()>"

    @cached_property
    def _weights(self) -> Floats:
        return np.ascontiguousarray(self._fit.coefficient_weights[:, : self._design.shape[1]])

    @cached_property
    def _covariance(self) -> Floats:
        # A correction rests on the regressor's root, and is itself uncertain.
        return covariance_of(self._weights, self._fitted.errors) + np.diag(self._biases**2 / 2)

    @cached_property
    def _biases(self) -> Floats:
        frame = self._fitted.frame
        fit = self._fit
        # Only a lagged regressor's shock can come later.
        if not (max(frame.lags) or frame.horizon):
            return np.zeros(self._design.shape[1])
        pairs = zip(self._design.T.copy(), self._weights.T.copy(), strict=True)
        leave = self._fitted.errors.leave
        horizon = max(frame.horizon, 1)
        return np.array(
            [
                shock_bias(column, weights, fit.residuals, fit.rows.timeline, leave, horizon)
                for column, weights in pairs
            ]
        )

    @cached_property
    def _estimates(self) -> Estimates:
        centre = self._fit.coefficients[: self._design.shape[1]] - self._biases
        return Estimates(centre, np.sqrt(self._covariance.diagonal()))

    @property
    def _degrees_of_freedom(self) -> float:
        return min(self._fitted.errors.degrees_of_freedom, max(self.nobs - self._fit.freedom, 1))
