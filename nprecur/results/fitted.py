"""One fit as the result classes share it: its problem, its estimate and its uncertainty."""

import numpy as np
import pandas as pd

from ..alerts import ExtrapolationWarning, warn
from ..arrays import Floats
from ..estimators.estimate import Estimate
from ..estimators.least_squares import LeastSquares
from ..inference.errors import ErrorModel
from ..inference.residuals import Diagnostics, diagnose
from ..inference.shocks import slope_biases
from ..inference.uncertainty import Uncertainty
from ..lazy import cached_property
from ..sample.columns import as_frame, is_table
from ..sample.future import trend_at
from ..sample.new_rows import needed_columns, read_points
from ..sample.time_terms import TREND
from .points import Points
from .problem import ERROR_MODELS, Problem


class Fitted:
    """What is known about a fit, before any labels are put on it."""

    def __init__(
        self, problem: Problem, estimate: Estimate, cov_type: str, maxlags: int | None
    ) -> None:
        self.problem = problem
        self.frame = problem.frame
        self.estimate = estimate
        self.cov_type = cov_type
        self.maxlags = maxlags

    @cached_property
    def errors(self) -> ErrorModel:
        """The model of the errors that `cov_type` names."""
        return ERROR_MODELS[self.cov_type](self.problem, self.estimate, self.maxlags)

    @cached_property
    def default_errors(self) -> ErrorModel:
        """The model behind tests and forecasts, whatever `cov_type` is."""
        is_default = self.cov_type == ("overlap" if self.frame.horizon > 1 else "kt")
        return self.errors if is_default else self.problem.default_errors(self.estimate)

    @cached_property
    def shock_biases(self) -> Floats:
        """What a predictor's shocks add to each slope."""
        frame = self.frame
        biases = np.zeros(len(frame.kinds))
        predicts = frame.horizon or min(frame.lags)
        if predicts and not frame.own_lags and not frame.data.axis.is_panel:
            series = self.problem.one_period_series.select(frame.continuous)
            biases[frame.continuous] = slope_biases(series)
        return biases

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """Standard errors and intervals."""
        continuous = self.frame.continuous
        choice = self.estimate.choice
        biases = np.zeros(len(self.frame.kinds))
        if choice.change_from is not None:
            # Least squares finds mean reversion in any walk, and all of that counts as bias.
            walk = self.estimate.mean
            gaps = walk.corrected().fitted - walk.fitted
            biases[continuous] = LeastSquares(gaps, walk.rows.x[:, continuous]).slopes
        elif choice.adaptive and not choice.parts:
            biases = self.shock_biases
        return Uncertainty(self.errors, biases)

    @cached_property
    def at_sample(self) -> Points:
        """The rows that were fitted."""
        frame = self.frame
        return Points(frame.sample.x, frame.labels, frame.data.labelled, complete=True)

    @cached_property
    def rsquared(self) -> float:
        """One less the residual over the total sum of squares."""
        y = self.frame.sample.y
        weights = self.frame.sample.weights
        total = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return float(
            1 - np.average(self.estimate.mean.residuals**2, weights=weights) / (total or 1.0)
        )

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The residuals' shape and serial correlation."""
        return diagnose(self.estimate.mean.residuals, self.frame.sample.timeline)

    def read(self, exog: object) -> Points:
        """Read the points of a prediction. None stands for the sample."""
        if exog is None:
            return self.at_sample
        frame = self.frame
        wanted = needed_columns(frame.variables)
        like_response = isinstance(exog, pd.Series) and exog.name == frame.data.endog_name
        if like_response and not frame.own_lags and frame.data.endog_name not in (*wanted, None):
            raise ValueError(
                f"exog is named {frame.response_name!r}, like the response. Pass {wanted[0]!r}."
            )
        if TREND in wanted and is_table(exog) and TREND not in (table := as_frame(exog, "exog")):
            exog = table.assign(
                **{TREND: table["trend"] if "trend" in table else trend_at(frame.data.axis, table)}
            )
        values, labels = read_points(exog, frame.variables)
        return self.checked(Points(values, labels, labels is not None or frame.data.labelled))

    def checked(self, points: Points) -> Points:
        """Refuse unseen levels, and warn once, with a count, of points where there are no data."""
        self.frame.require_seen_levels(points.known)
        if count := self.estimate.extrapolated(points.known).sum():
            self.estimate.mean.check_points(points.known)
            warn(
                f"{count} of {len(points.values)} points are extrapolated: they lie outside a "
                "regressor's range, or where the sample has no rows. Little is known there; see "
                "get_prediction().summary_frame().",
                ExtrapolationWarning,
            )
        return points

    def along(self, k: int, values: Floats, held: Floats | None = None) -> Points:
        """Return the points at some values of one regressor, labelled by those values."""
        frame = self.frame
        points = values[:, None].repeat(len(frame.kinds), axis=1)
        for other in set(range(len(frame.kinds))) - {k}:
            held = frame.typical_point() if held is None else held
            points[:, other] = held[other]
        labels = frame.variables[k].labels(values)
        index = pd.Index(labels, name=frame.names[k], tupleize_cols=False)
        return Points(points, index, frame.data.labelled)

    def warn_if_stale(self, origin: int) -> None:
        """Say so when a forecast, which has no label to show it, starts before the last row."""
        data = self.frame.data
        missing = len(data.endog) - 1 - origin
        if missing and not data.labelled and data.axis.periods is None:
            warn(
                f"The last {missing} values are missing, so the forecast is made from position "
                f"{origin}.",
                UserWarning,
            )
