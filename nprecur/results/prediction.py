"""The fit at given points, with its uncertainty."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Seed
from ..inference.bands import uniform_margin
from ..inference.uncertainty import Estimates
from ..lazy import cached_property
from ..options import lists_options, read_alpha, read_rng
from .fitted import Fitted
from .points import Points, Vector


class Evaluation:
    """A fit's numbers at some points, each computed once."""

    def __init__(self, fitted: Fitted, points: Points) -> None:
        self.fitted = fitted
        self.points = points
        self._uncertainty = fitted.uncertainty

    @cached_property
    def plain(self) -> Estimates:
        """The fit."""
        return self._uncertainty.mean(self.points.known, corrected=False)

    @cached_property
    def corrected(self) -> Estimates:
        """The fit corrected for smoothing bias."""
        return self._uncertainty.mean(self.points.known, corrected=True)

    @cached_property
    def variance(self) -> Estimates:
        """The variance function."""
        return self._uncertainty.variance(self.points.known)

    @cached_property
    def local_nobs(self) -> Floats:
        """The kernel mass."""
        return self._uncertainty.local_nobs(self.points.known)

    def mean_interval(
        self, alpha: float, corrected: bool = True, uniform: bool = False, rng: Seed = 0
    ) -> tuple[Floats, Floats]:
        """Return the limits for the mean."""
        uncertainty = self._uncertainty
        alpha = read_alpha(alpha)
        value = self.corrected if corrected else self.plain
        if not uniform:
            return value.interval(uncertainty.quantile(alpha))
        points = self.points.known
        horizon = self.fitted.frame.horizon
        margin = uniform_margin(
            uncertainty, points, value.se, corrected, horizon, alpha, read_rng(rng)
        )
        return value.centre - margin, value.centre + margin

    def observation(self, corrected: bool) -> Estimates:
        """Return the forecast of a new observation."""
        value = self.corrected if corrected else self.plain
        noise = self.fitted.estimate.noise(self.points.known)
        return Estimates(value.centre, np.hypot(value.se, np.sqrt(noise)))

    def observation_interval(self, alpha: float, corrected: bool = True) -> tuple[Floats, Floats]:
        """Return the limits for a new observation."""
        return self.observation(corrected).interval(self._uncertainty.quantile(read_alpha(alpha)))

    def variance_interval(self, alpha: float, corrected: bool = True) -> tuple[Floats, Floats]:
        """Return the limits for the variance."""
        points = self.points.known
        return self._uncertainty.variance_band(points, self.variance, read_alpha(alpha), corrected)


class PredictionResults:
    """Estimates, standard errors and intervals, from ``get_prediction`` or ``get_curve``."""

    def __init__(self, fitted: Fitted, points: Points) -> None:
        self._fitted = fitted
        self._points = points
        self._at = Evaluation(fitted, points)

    @property
    def predicted_mean(self) -> Vector:
        """The fitted mean."""
        return self._points.label(self._fitted.estimate.mean(self._points.known), "mean")

    @property
    def se_mean(self) -> Vector:
        """The standard error of the fitted mean."""
        return self._points.label(self._at.plain.se, "mean_se")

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
            return self._points.limits(*self._at.observation_interval(alpha, bias_correct))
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
            Whether the mean's band should hold in all rows at once. It is offered up to a horizon
            of 60.
        rng : int or Generator
            Seeds the draws behind a uniform band.

        Returns
        -------
        DataFrame
            ``mean``, ``mean_se`` and the interval ``mean_ci_lower``, ``mean_ci_upper``; its
            bias-corrected centre and error ``mean_bc``, ``mean_bc_se``; the prediction interval
            ``obs_ci_lower``, ``obs_ci_upper``; ``variance``, ``variance_se``,
            ``variance_ci_lower``, ``variance_ci_upper``; ``local_nobs``, the kernel mass in rows;
            and the flag ``extrapolated``.
        """
        mean = self._at.mean_interval(alpha, bias_correct, uniform, rng)
        observation = self._at.observation_interval(alpha, bias_correct)
        variance = self._at.variance_interval(alpha, bias_correct)
        extrapolated = self._fitted.uncertainty.extrapolated(
            self._points.known, self._at.local_nobs
        )
        return self._points.frame(
            {
                "mean": self._at.plain.centre,
                "mean_se": self._at.plain.se,
                "mean_ci_lower": mean[0],
                "mean_ci_upper": mean[1],
                "mean_bc": self._at.corrected.centre,
                "mean_bc_se": self._at.corrected.se,
                "obs_ci_lower": observation[0],
                "obs_ci_upper": observation[1],
                "variance": self._at.variance.centre,
                "variance_se": self._at.variance.se,
                "variance_ci_lower": variance[0],
                "variance_ci_upper": variance[1],
                "local_nobs": self._at.local_nobs,
                "extrapolated": extrapolated,
            }
        )

    def __repr__(self) -> str:
        return f"<PredictionResults: {len(self._points.values)} points; see .summary_frame()>"
