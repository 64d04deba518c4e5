"""Points at which a fit is evaluated, and the labels of the answers."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..alerts import ExtrapolationWarning, warn
from ..arrays import Floats
from ..inference.covariance import MAX_PAIRS
from ..inference.uncertainty import Uncertainty
from ..kinds import Bandwidth, incomplete

Vector: TypeAlias = Floats | pd.Series


class Points:
    """Values of the regressors, some perhaps missing.

    Answers are computed at `known` and given back with one row for each value, by position.
    """

    def __init__(
        self, values: Floats, index: pd.Index | None, labelled: bool, complete: bool = False
    ) -> None:
        self.values, self.index, self.labelled = values, index, labelled
        self._present = None if complete or not np.isnan(values).any() else ~incomplete(values)
        self.known = values if self._present is None else values[self._present]

    def label(self, answers: Floats, name: str) -> Vector:
        """Return one answer for each value, as a Series if labels are wanted."""
        filled = self._fill(answers)
        return pd.Series(filled, self.index, name=name, copy=False) if self.labelled else filled

    def frame(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """Return several answers for each value."""
        return pd.DataFrame(
            {name: self._fill(column) for name, column in columns.items()}, self.index
        )

    def limits(self, lower: Floats, upper: Floats) -> Floats | pd.DataFrame:
        """Return an interval for each value."""
        if self.labelled:
            return self.frame({"lower": lower, "upper": upper})
        return np.column_stack([self._fill(lower), self._fill(upper)])

    def check_extrapolation(self, uncertainty: Uncertainty, bw: Bandwidth | None = None) -> None:
        """Warn once, with a count, about points where there are no data; refuse too many."""
        local_nobs = uncertainty.local_nobs(self.known, bw)
        count = int(uncertainty.extrapolated(self.known, local_nobs).sum())
        if not count:
            return
        regressor, bw = (
            uncertainty.estimate.regression.engine.regressor,
            bw or uncertainty.estimate.bw,
        )
        where = "a regressor's range, or in a combination that the sample lacks"
        if self.values.ndim == 1:
            where = f"the sample's range ({regressor.low:.6g}, {regressor.high:.6g}) or in a gap"
            # A point can need its own pass over the rows within reach if it lies well outside
            # them, or if one box of the kernel sums holds them all.
            slack = 2 * bw if 4 * bw < regressor.high - regressor.low else 0.0
            far = np.sum(
                (self.known < regressor.low - slack) | (self.known > regressor.high + slack)
            )
            if bw < np.inf and far * regressor.rows_near_an_end(11 * bw) > MAX_PAIRS:
                raise ValueError(
                    f"{far:,} points lie outside the data, which with {regressor.size:,} rows "
                    f"passes the limit of {MAX_PAIRS:,} point-row pairs. Predict at fewer such "
                    f"points: the data run from {regressor.low:.6g} to {regressor.high:.6g}."
                )
        warn(
            f"{count} of {len(self.values)} points are extrapolated: they lie outside {where}. "
            "Little is known there; see get_prediction().summary_frame().",
            ExtrapolationWarning,
        )

    def _fill(self, answers: Any) -> Any:
        if self._present is None:
            return answers.copy()
        filled = np.full(len(self.values), False if answers.dtype == bool else np.nan)
        filled[self._present] = answers
        return filled
