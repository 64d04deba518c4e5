"""One fit as the result classes share it: its problem, its estimate and its uncertainty."""

import pandas as pd

from ..alerts import ExtrapolationWarning, warn
from ..arrays import Floats, dot
from ..inference.residuals import Diagnostics, diagnose
from ..inference.uncertainty import Uncertainty
from ..kinds import Bandwidth
from ..lazy import cached_property
from ..sample.new_rows import needed_columns, read_points
from ..sums.interface import FitRule
from .points import Points
from .problem import Problem


class Fitted:
    """What is known about a fit, before any labels are put on it."""

    def __init__(self, problem: Problem, uncertainty: Uncertainty) -> None:
        self.problem = problem
        self.frame = problem.frame
        self.uncertainty = uncertainty
        self.estimate = uncertainty.estimate

    @cached_property
    def at_sample(self) -> Points:
        """The rows that were fitted."""
        frame = self.frame
        return Points(frame.sample.x, frame.labels, frame.data.labelled, complete=True)

    @cached_property
    def df_model(self) -> float:
        """The trace of the smoother matrix."""
        choice = self.estimate.choice
        return self.estimate.engine.linear_map(choice.bw, FitRule(choice.degree), None).trace()

    @cached_property
    def rsquared(self) -> float:
        """One less the residual over the total sum of squares."""
        residuals = self.estimate.residuals
        y = self.frame.sample.y
        centred = y - y.mean()
        return 1 - dot(residuals, residuals) / (dot(centred, centred) or 1.0)

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are only rounding, so that patterns in them mean nothing."""
        return self.rsquared > 1 - 1e-12

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The residuals' shape and serial correlation."""
        return diagnose(self.estimate.residuals, self.frame.sample.timeline)

    def read(self, exog: object, bw: Bandwidth | None = None) -> Points:
        """Read the points of a prediction. None stands for the sample."""
        if exog is None:
            return self.at_sample
        frame = self.frame
        wanted = needed_columns(frame.variables)
        like_response = isinstance(exog, pd.Series) and exog.name == frame.data.endog_name
        if (
            like_response
            and not frame.autoregressive
            and frame.data.endog_name not in (*wanted, None)
        ):
            raise ValueError(
                f"exog is named {frame.response_name!r}, like the response. Pass {wanted[0]!r}."
            )
        values, labels = read_points(exog, frame.variables)
        return self.checked(Points(values, labels, labels is not None or frame.data.labelled), bw)

    def checked(self, points: Points, bw: Bandwidth | None = None) -> Points:
        """Refuse unseen levels, and warn once, with a count, of points where there are no data."""
        self.frame.require_seen_levels(points.known)
        local_nobs = self.uncertainty.local_nobs(points.known, bw)
        if count := self.uncertainty.extrapolated(points.known, local_nobs).sum():
            self.estimate.engine.check_points(bw or self.estimate.choice.bw, points.known)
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
        missing = len(data.exog) - 1 - origin
        if missing and not data.labelled and data.axis.periods is None:
            warn(
                f"The last {missing} values are missing, so the forecast is made from position "
                f"{origin}.",
                UserWarning,
            )
