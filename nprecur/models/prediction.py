"""The fit at given points, with its uncertainty."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Floats, Seed
from ..inference.bands import uniform_margin
from ..inference.uncertainty import Value
from .options import lists_options, read_alpha, read_rng
from .points import Points, Vector

if TYPE_CHECKING:
    from .results import NPResults


class PredictionResults:
    """Estimates, standard errors and intervals, from ``get_prediction`` or ``get_curve``."""

    def __init__(self, results: "NPResults", points: Points) -> None:
        self._results, self._points = results, points

    @property
    def predicted_mean(self) -> Vector:
        """The fitted mean."""
        return self._points.label(self._results._estimate.mean(self._points.known), "mean")

    @property
    def se_mean(self) -> Vector:
        """The standard error of the fitted mean."""
        return self._points.label(self._plain.se, "mean_se")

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
            return self._points.limits(*self._observation_interval(alpha, bias_correct))
        return self._points.limits(*self._mean_interval(alpha, bias_correct, uniform, rng))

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
        mean = self._mean_interval(alpha, bias_correct, uniform, rng)
        observation = self._observation_interval(alpha, bias_correct)
        variance = self._variance_interval(alpha, bias_correct)
        extrapolated = self._results._uncertainty.extrapolated(self._points.known, self._local_nobs)
        return self._points.frame(
            {
                "mean": self._plain.centre,
                "mean_se": self._plain.se,
                "mean_ci_lower": mean[0],
                "mean_ci_upper": mean[1],
                "mean_bc": self._corrected.centre,
                "mean_bc_se": self._corrected.se,
                "obs_ci_lower": observation[0],
                "obs_ci_upper": observation[1],
                "variance": self._variance.centre,
                "variance_se": self._variance.se,
                "variance_ci_lower": variance[0],
                "variance_ci_upper": variance[1],
                "local_nobs": self._local_nobs,
                "extrapolated": extrapolated,
            }
        )

    def __repr__(self) -> str:
        return f"<PredictionResults: {len(self._points.values)} points; see .summary_frame()>"

    @cached_property
    def _plain(self) -> Value:
        return self._results._uncertainty.mean(self._points.known, corrected=False)

    @cached_property
    def _corrected(self) -> Value:
        return self._results._uncertainty.mean(self._points.known, corrected=True)

    @cached_property
    def _variance(self) -> Value:
        return self._results._uncertainty.variance(self._points.known)

    @cached_property
    def _local_nobs(self) -> Floats:
        return self._results._uncertainty.local_nobs(self._points.known)

    def _mean_interval(
        self, alpha: float, corrected: bool = True, uniform: bool = False, rng: Seed = 0
    ) -> tuple[Floats, Floats]:
        uncertainty, alpha = self._results._uncertainty, read_alpha(alpha)
        value = self._corrected if corrected else self._plain
        if not uniform:
            return value.interval(uncertainty.quantile(alpha))
        points, horizon = self._points.known, self._results.model._horizon
        margin = uniform_margin(
            uncertainty, points, value.se, corrected, horizon, alpha, read_rng(rng)
        )
        return value.centre - margin, value.centre + margin

    def _observation(self, corrected: bool) -> Value:
        value = self._corrected if corrected else self._plain
        noise = self._results._estimate.noise(self._points.known)
        return Value(value.centre, np.hypot(value.se, np.sqrt(noise)))

    def _observation_interval(self, alpha: float, corrected: bool = True) -> tuple[Floats, Floats]:
        quantile = self._results._uncertainty.quantile(read_alpha(alpha))
        return self._observation(corrected).interval(quantile)

    def _variance_interval(self, alpha: float, corrected: bool = True) -> tuple[Floats, Floats]:
        uncertainty = self._results._uncertainty
        return uncertainty.variance_band(
            self._points.known, self._variance, read_alpha(alpha), corrected
        )
