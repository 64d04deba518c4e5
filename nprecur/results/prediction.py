"""The fit at given points, with its uncertainty."""

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats, Seed
from ..estimators.fit import Fit, Weights
from ..inference.bands import uniform_quantile
from ..inference.uncertainty import Estimates, Limits
from ..options import lists_options, read_alpha, read_rng
from .fitted import Fitted
from .points import Points, Vector


class Evaluation:
    """A fit's numbers at some points, each computed once."""

    def __init__(self, fitted: Fitted, points: Points) -> None:
        self.fitted = fitted
        self.points = points
        self._estimates: dict[bool, Estimates] = {}

    def centre(self) -> Floats:
        """Return the fit."""
        return self.fitted.estimate.mean(self.points.known)

    def weights(self, fit: Fit, points: Floats) -> Weights:
        """Return the weights that some fit gives what is being evaluated."""
        return fit.weights(points)

    def estimates(self, corrected: bool) -> Estimates:
        """Return the fit, or the one that is corrected for smoothing bias, with its error."""
        if corrected not in self._estimates:
            self._estimates[corrected] = self._estimate(corrected)
        return self._estimates[corrected]

    def mean_interval(
        self, alpha: float, corrected: bool = True, uniform: bool = False, rng: Seed = 0
    ) -> Limits:
        """Return the limits for the mean."""
        errors = self.fitted.errors
        value = self.estimates(corrected)
        if not uniform:
            return value.interval(errors.quantile(read_alpha(alpha)))
        if self.fitted.frame.horizon > 1 and not errors.allows_overlap:
            raise ValueError(
                "With overlapping returns, a simultaneous band needs cov_type='overlap'."
            )

        def weights_of(fit: Fit, points: Floats) -> Weights:
            return self.weights(self.fitted.uncertainty.fit(corrected, of=fit), points)

        estimate = self.fitted.estimate
        points = self.points.known
        margin = value.se * uniform_quantile(
            errors, weights_of, points, value.se, read_alpha(alpha), read_rng(rng)
        )
        if corrected and estimate.choice.adaptive and estimate.choice.change_from is None:
            # A band fails wherever the bias is largest, which a narrower fit shows.
            gap = np.subtract(
                *(
                    weights_of(fit, points).apply(fit.y)
                    for fit in (estimate.narrower(), estimate.mean)
                )
            )
            margin = np.hypot(margin, 2 * np.nan_to_num(gap))
        return value.centre - margin, value.centre + margin

    def observation_interval(self, alpha: float) -> Limits:
        """Return the limits for a new observation."""
        return self.fitted.uncertainty.observation_interval(
            self.points.known, self.estimates(False).se, read_alpha(alpha)
        )

    def other_columns(self, alpha: float, corrected: bool) -> dict[str, Floats | Flags]:
        """Return what a table has beside the mean."""
        points = self.points.known
        observation = self.observation_interval(alpha)
        variance = self.fitted.uncertainty.variance(points)
        band = self.fitted.uncertainty.variance_band(points, alpha, corrected)
        return {
            "obs_ci_lower": observation[0],
            "obs_ci_upper": observation[1],
            "variance": variance.centre,
            "variance_se": variance.se,
            "variance_ci_lower": band[0],
            "variance_ci_upper": band[1],
            "local_nobs": self.fitted.estimate.mean.local_nobs(points),
            "extrapolated": self.fitted.estimate.extrapolated(points),
        }

    def _estimate(self, corrected: bool) -> Estimates:
        return self.fitted.uncertainty.mean(self.points.known, corrected)


class PredictionResults:
    """Estimates, standard errors and intervals, from ``get_prediction`` and its like."""

    def __init__(self, at: Evaluation) -> None:
        self._points = at.points
        self._at = at

    @property
    def predicted_mean(self) -> Vector:
        """The fitted mean."""
        return self._points.label(self._at.centre(), "mean")

    @property
    def se_mean(self) -> Vector:
        """The standard error of the fitted mean."""
        return self._points.label(self._at.estimates(False).se, "mean_se")

    @lists_options
    def conf_int(
        self,
        alpha: float = 0.05,
        *,
        obs: bool = False,
        bias_correct: bool = True,
        uniform: bool = False,
        rng: Seed = 0,
    ) -> Floats | pd.DataFrame:
        """Return confidence intervals for the mean, or prediction intervals.

        Parameters
        ----------
        alpha, bias_correct, uniform, rng
            As in `summary_frame`.
        obs : bool
            Whether the interval is for a new observation. It is then always pointwise.

        Returns
        -------
        DataFrame or ndarray
            The lower and upper limits.
        """
        if obs:
            return self._points.limits(*self._at.observation_interval(alpha))
        return self._points.limits(*self._at.mean_interval(alpha, bias_correct, uniform, rng))

    @lists_options
    def summary_frame(
        self,
        alpha: float = 0.05,
        *,
        bias_correct: bool = True,
        uniform: bool = False,
        rng: Seed = 0,
    ) -> pd.DataFrame:
        """Return every estimate and interval in one table.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        bias_correct : bool
            Whether intervals take their centre and error from a fit of higher degree. The plain
            interval ignores smoothing bias, and covers too little at a cross-validated bandwidth.
        uniform : bool
            Whether the mean's band should hold in all rows at once.
        rng : int or Generator
            Seeds the draws behind a uniform band.

        Returns
        -------
        DataFrame
            ``mean``, ``mean_se`` and the interval ``mean_ci_lower``, ``mean_ci_upper``; its
            bias-corrected centre and error ``mean_bc``, ``mean_bc_se``; the prediction interval
            ``obs_ci_lower``, ``obs_ci_upper``; ``variance``, ``variance_se``,
            ``variance_ci_lower``, ``variance_ci_upper``; ``local_nobs``, the kernel mass in rows;
            and the flag ``extrapolated``. A term's effect has only the first six.
        """
        lower, upper = self._at.mean_interval(alpha, bias_correct, uniform, rng)
        plain = self._at.estimates(False)
        corrected = self._at.estimates(True)
        columns = {
            "mean": plain.centre,
            "mean_se": plain.se,
            "mean_ci_lower": lower,
            "mean_ci_upper": upper,
            "mean_bc": corrected.centre,
            "mean_bc_se": corrected.se,
        }
        return self._points.frame(columns | self._at.other_columns(alpha, bias_correct))

    def __repr__(self) -> str:
        return f"<PredictionResults: {len(self._points.values)} points; see .summary_frame()>"
