"""Forecasts of the periods after the sample."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..options import read_alpha
from .points import Points, Vector
from .prediction import Evaluation


class ForecastResults:
    """Forecasts and intervals for future values, from ``get_forecast``.

    They summarise simulated paths, which carry the errors' distribution and dependence and the
    fit's own error. If the errors are independent, the first step is the model's prediction.
    """

    def __init__(self, means: Points, paths: Floats, first: Evaluation | None) -> None:
        self._steps = means
        self._paths = paths
        self._first = first

    @property
    def predicted_mean(self) -> Vector:
        """The expected value at each step."""
        return self._steps.label(self._steps.values, "mean")

    @property
    def se_mean(self) -> Vector:
        """The standard deviation of the forecast error at each step."""
        return self._steps.label(self._errors(), "mean_se")

    def conf_int(self, alpha: float = 0.05) -> Floats | pd.DataFrame:
        """Return an interval for the future value at each step.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        DataFrame or ndarray
            The lower and upper limits.
        """
        return self._steps.limits(*self._interval(alpha))

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the forecasts, their errors and their intervals.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        DataFrame
            ``mean``, ``mean_se`` and the interval for the future value. That is both
            ``mean_ci_lower``, ``mean_ci_upper``, as in statsmodels' forecasts, and
            ``obs_ci_lower``, ``obs_ci_upper``, as in `PredictionResults`.
        """
        lower, upper = self._interval(alpha)
        columns = {"mean": self._steps.values, "mean_se": self._errors()}
        for kind in ("mean", "obs"):
            columns |= {f"{kind}_ci_lower": lower, f"{kind}_ci_upper": upper}
        return self._steps.frame(columns)

    def __repr__(self) -> str:
        return f"<ForecastResults: {len(self._paths)} steps; see .summary_frame()>"

    def _errors(self) -> Floats:
        return self._paths.std(axis=1)

    def _interval(self, alpha: float) -> tuple[Floats, Floats]:
        limits = np.quantile(self._paths, [read_alpha(alpha) / 2, 1 - alpha / 2], axis=1)
        if (
            self._first is not None
            and np.isfinite(exact := np.ravel(self._first.observation_interval(alpha))).all()
        ):
            limits[:, 0] = exact
        return limits[0], limits[1]
