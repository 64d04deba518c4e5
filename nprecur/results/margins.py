"""Slopes of the fitted mean, and contrasts between the levels of a category."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..frames.model_frame import MOST_LEVELS
from ..frames.term_layout import plain_level
from ..inference.uncertainty import Estimates
from ..kinds import CONTINUOUS
from ..lazy import cached_property
from ..options import lists_options, read_alpha
from .coefficients import Coefficients, named
from .fitted import Fitted
from .points import Points, Vector

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


class MarginalEffects(Coefficients):
    """Slopes and contrasts with their errors, from ``get_margeff``.

    For degree 0 a slope is the fitted curve's derivative, and otherwise the local coefficient. A
    category has a row for each level but the first, if it has at most 60. ``params``, ``bse``,
    ``pvalues``, ``conf_int()`` and ``summary()`` are corrected for smoothing bias.
    """

    def __init__(self, fitted: Fitted, points: Points | None, summarises: str = "") -> None:
        frame = fitted.frame
        self._fitted = fitted
        self._at = points
        self._summarises = summarises
        self._effects: dict[str, tuple[int, Floats | None]] = {
            frame.names[k]: (k, None) for k in frame.continuous
        }
        for k, name in enumerate(frame.names):
            levels = np.unique(frame.sample.x[:, k]) if k not in frame.continuous else np.empty(0)
            for level in levels[1:] if len(levels) <= MOST_LEVELS else ():
                label = plain_level(frame.variables[k].labels(np.array([level]))[0])
                self._effects[f"{name}[T.{label}]"] = k, np.array([levels[0], level])
        if not self._effects:
            raise ValueError(
                f"A category with over {MOST_LEVELS} levels has too many contrasts. "
                "Use get_curve()."
            )
        if points is None or (summarises and frame.kinds != (CONTINUOUS,)):
            rows = named(list(self._effects), frame.data.labelled)
        else:
            rows = (
                points
                if len(self._effects) == 1
                else points.repeated(pd.Index(self._effects, name="regressor"))
            )
        super().__init__(rows, frame.response_name, len(frame.sample.y))

    @property
    def margeff(self) -> Vector:
        """The fit's own slopes and contrasts."""
        return self._rows.label(self._plain.centre, "slope")

    @property
    def margeff_se(self) -> Vector:
        """The standard errors of `margeff`."""
        return self._rows.label(self._plain.se, "slope_se")

    @lists_options
    def summary_frame(self, alpha: float = 0.05, *, bias_correct: bool = True) -> pd.DataFrame:
        """Return the slopes, their errors and their intervals.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        bias_correct : bool
            Whether the interval comes from a fit of higher degree, since smoothing flattens slopes.

        Returns
        -------
        DataFrame
            The fit's ``slope`` and ``slope_se``; the interval ``slope_ci_lower``,
            ``slope_ci_upper``; and its bias-corrected centre and error ``slope_bc``,
            ``slope_bc_se``.
        """
        quantile = self._fitted.errors.quantile(read_alpha(alpha))
        limits = (self._estimates if bias_correct else self._plain).interval(quantile)
        names = "slope", "slope_se", "slope_ci_lower", "slope_ci_upper", "slope_bc", "slope_bc_se"
        return self._rows.frame(
            dict(zip(names, (*self._plain, *limits, *self._estimates), strict=True))
        )

    def summary(self, alpha: float = 0.05) -> "Summary":
        """Return the corrected slopes, with their errors and intervals, as a printable table.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        """
        from ..report import tables

        frame = self._fitted.frame
        at = self._summarises
        labels = list(map(tables.label, self.summary_frame(alpha).index))
        if at:
            labels = [
                at if at == "average" and frame.kinds == (CONTINUOUS,) else f"{at}, {name}"
                for name in labels
            ]
        notes = ["Estimates are corrected for smoothing bias.", self._fitted.errors.note]
        return tables.Report(
            [
                tables.heading_table("Marginal Effects", frame.timing),
                self.as_table(alpha, "slope", labels),
            ],
            notes,
        )

    def __repr__(self) -> str:
        return f"<MarginalEffects: {len(self._rows.values)} rows; see .summary()>"

    @cached_property
    def _plain(self) -> Estimates:
        return self._slopes(False)

    @cached_property
    def _estimates(self) -> Estimates:
        return self._slopes(True)

    @property
    def _degrees_of_freedom(self) -> float:
        return self._fitted.errors.degrees_of_freedom

    def _slopes(self, corrected: bool) -> Estimates:
        uncertainty = self._fitted.uncertainty
        points = None if self._at is None else self._at.known
        found = []
        for k, levels in self._effects.values():
            if levels is not None:
                found.append(uncertainty.contrast(points, k, levels, corrected))
            else:
                found.append(
                    uncertainty.average_slope(k, corrected)
                    if points is None
                    else uncertainty.slope(points, k, corrected)
                )
        return Estimates(*(np.column_stack(part).ravel() for part in zip(*found, strict=True)))
