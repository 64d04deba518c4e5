"""Slopes of the fitted mean."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..inference.uncertainty import Estimates
from ..kinds import CONTINUOUS
from ..lazy import cached_property
from ..options import lists_options, read_alpha
from .fitted import Fitted
from .points import Points, Vector

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


class MarginalEffects:
    """Slopes with their errors, from ``get_margeff``.

    For degree 0 a slope is the fitted curve's derivative, and otherwise the local coefficient.
    With several continuous regressors each point has a row for each. Categories have no slope.
    """

    def __init__(self, fitted: Fitted, points: Points | None, summarises: str = "") -> None:
        frame = fitted.frame
        self._fitted = fitted
        self._at = points
        self._summarises = summarises
        self._regressors = frame.continuous
        if not self._regressors:
            raise ValueError("A category has no slope. Compare its levels with get_curve().")
        names = pd.Index([frame.names[k] for k in self._regressors])
        if points is None or (summarises and frame.kinds != (CONTINUOUS,)):
            self._rows = Points(np.zeros(len(names)), names, frame.data.labelled)
        elif len(names) == 1:
            self._rows = points
        else:
            labels = pd.RangeIndex(len(points.values)) if points.index is None else points.index
            index = pd.MultiIndex.from_product([labels.to_flat_index(), names.rename("regressor")])
            self._rows = Points(points.values.repeat(len(names), axis=0), index, points.labelled)

    @property
    def margeff(self) -> Vector:
        """The slopes."""
        return self._rows.label(self._plain.centre, "slope")

    @property
    def margeff_se(self) -> Vector:
        """The slopes' standard errors."""
        return self._rows.label(self._plain.se, "slope_se")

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
        quantile = self._fitted.uncertainty.quantile(read_alpha(alpha))
        lower, upper = (self._slopes(True) if bias_correct else self._plain).interval(quantile)
        slope, se = self._plain
        columns = {"slope": slope, "slope_se": se, "slope_ci_lower": lower, "slope_ci_upper": upper}
        return self._rows.frame(columns)

    def summary(self, alpha: float = 0.05) -> "Summary":
        """Return `summary_frame` as a printable table.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        """
        from .summary import summarise_slopes

        return summarise_slopes(self._fitted, self.summary_frame(alpha), self._summarises, alpha)

    @cached_property
    def _plain(self) -> Estimates:
        return self._slopes(False)

    def _slopes(self, corrected: bool) -> Estimates:
        uncertainty = self._fitted.uncertainty
        slopes = [
            uncertainty.average_slope(k, corrected)
            if self._at is None
            else uncertainty.slope(self._at.known, k, corrected)
            for k in self._regressors
        ]
        return Estimates(*(np.column_stack(part).ravel() for part in zip(*slopes, strict=True)))
