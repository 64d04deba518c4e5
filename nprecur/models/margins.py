"""Slopes of the fitted mean."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..inference.uncertainty import Value
from .options import lists_options, read_alpha
from .points import Points, Vector

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

    from .results import NPResults


class MarginalEffects:
    """Slopes with their errors, from ``get_margeff``.

    For degree 0 a slope is the fitted curve's derivative, and otherwise the local coefficient.
    """

    def __init__(self, results: "NPResults", points: Points | None) -> None:
        self._results, self._is_average = results, points is None
        model = results.model
        self._points = points or Points(
            np.zeros(1), pd.Index(model.exog_names), model._data.labelled
        )

    @property
    def margeff(self) -> Vector:
        """The slopes."""
        return self._points.label(self._plain.centre, "slope")

    @property
    def margeff_se(self) -> Vector:
        """The slopes' standard errors."""
        return self._points.label(self._plain.se, "slope_se")

    @lists_options
    def summary_frame(self, alpha: float = 0.05, *, bias_correct: bool = True) -> pd.DataFrame:
        """Return the slopes, their errors and their intervals.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        bias_correct : bool
            Whether the interval comes from a fit of higher degree. Smoothing flattens slopes, so
            the corrected interval is not centred on ``slope`` and need not contain it.

        Returns
        -------
        DataFrame
            ``slope``, ``slope_se``, ``slope_ci_lower`` and ``slope_ci_upper``.
        """
        quantile = self._results._uncertainty.quantile(read_alpha(alpha))
        lower, upper = (self._slopes(True) if bias_correct else self._plain).interval(quantile)
        slope, se = self._plain
        columns = {"slope": slope, "slope_se": se, "slope_ci_lower": lower, "slope_ci_upper": upper}
        return self._points.frame(columns)

    def summary(self, alpha: float = 0.05) -> "Summary":
        """Return `summary_frame` as a printable table.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        statsmodels.iolib.summary.Summary
            Prints as text, and has ``as_latex``, ``as_html`` and ``as_csv``.
        """
        from .summary import summarise_slopes

        frame = self.summary_frame(alpha)
        return summarise_slopes(
            self._results, frame.set_axis(["average"]) if self._is_average else frame, alpha
        )

    @cached_property
    def _plain(self) -> Value:
        return self._slopes(False)

    def _slopes(self, corrected: bool) -> Value:
        uncertainty = self._results._uncertainty
        if self._is_average:
            return uncertainty.average_slope(corrected)
        return uncertainty.slope(self._points.known, corrected)
