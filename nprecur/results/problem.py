"""A model's frame and settings, and the regressions and error models that they lead to."""

from collections.abc import Callable

import numpy as np

from ..arrays import Flags, Floats
from ..bandwidth.search import Request
from ..estimators.estimate import Estimate
from ..estimators.regression import Regression, Settings
from ..frames.model_frame import ModelFrame
from ..frames.term_layout import Terms
from ..inference.errors import Asymptotic, ErrorModel, NeweyWest, Serial
from ..inference.overlap import Hodrick, Overlap
from ..inference.panel import Panel
from ..inference.shocks import OnePeriod
from ..lazy import cached_property
from ..limits import check_neighbours
from ..sums.interface import Rows
from ..sums.sorting import unsort
from ..timeline import Timeline


class Problem:
    """What is to be estimated, and how."""

    def __init__(self, frame: ModelFrame, settings: Settings) -> None:
        self.frame = frame
        self.settings = settings
        sample = frame.sample
        self.terms = Terms(frame, frame.effects, sample.x) if frame.effects else None
        self.regression = self.regression_on(sample.y, sample.x, sample.timeline, sample.weights)

    def regression_on(
        self, y: Floats, x: Floats, timeline: Timeline, weights: Floats | None
    ) -> Regression:
        """Apply the settings to some rows, and decide nothing by any others."""
        frame = self.frame
        self._check_block(timeline)
        weights = (
            None if weights is None or weights.min() == weights.max() else weights / weights.min()
        )
        rows = Rows(x, frame.kinds, timeline, weights, self._inside(x), frame.own_lags)
        terms = (
            self.terms
            if self.terms is None or x is frame.sample.x
            else Terms(frame, frame.effects, x)
        )
        is_joint = terms is None or [effect.regressors for effect in frame.effects] == [
            tuple(range(x.shape[1]))
        ]
        layout = None if terms is None or is_joint else terms.layout
        return Regression(
            y, rows, self.settings, max(frame.horizon, 1), frame.data.axis.objection, layout
        )

    def default_errors(self, estimate: Estimate) -> ErrorModel:
        """Return the error model that the rows' structure and dependence call for."""
        if self.frame.horizon > 1:
            return _overlap(self, estimate, None)
        return _standard(self, estimate, None)

    @cached_property
    def one_period_series(self) -> OnePeriod:
        """The returns and the predictors, before any horizon is summed."""
        frame = self.frame
        series = frame.series
        origins = unsort(np.arange(len(series.endog)), series.positions)[frame.sample.positions]
        lags = np.array(frame.lags) - (not frame.horizon)
        return OnePeriod(
            series.endog,
            series.earlier(lags.tolist()),
            series.earlier((lags + 1).tolist()),
            origins,
            frame.horizon,
        )

    @cached_property
    def one_period_errors(self) -> ErrorModel:
        """The error model of the same problem without overlap."""
        frame = self.frame
        # A block that the user gave for overlapping sums says nothing about one-period returns.
        leave_out = "auto" if frame.horizon > 1 else self.settings.leave_out
        short = Problem(
            ModelFrame(frame.data, 0, 1, frame.missing), self.settings._replace(leave_out=leave_out)
        )
        request = short.regression.request
        return short.default_errors(
            Estimate(short.regression, request, Request(request.bounds, adaptive=True))
        )

    def _inside(self, x: Floats) -> Flags | None:
        box = self.settings.compact_set
        if box is None:
            return None
        low, high = np.transpose(box)
        inside = ((x >= low) & (x <= high)).all(axis=1)
        if not inside.any():
            ranges = " and ".join(
                f"{self.frame.names[k]!r} runs from {x[:, k].min():.6g} to {x[:, k].max():.6g}"
                for k in self.frame.continuous
            )
            raise ValueError(
                f"compact_set={', '.join(map(str, box))} holds no row: {ranges}. Widen it, or "
                "leave it out."
            )
        return inside

    def _check_block(self, timeline: Timeline) -> None:
        block = self.settings.leave_out
        option = f"leave_out={block}"
        if block == "auto" and self.frame.horizon > 1:
            block = self.frame.horizon
            option = f"horizon={block}"
        if isinstance(block, int) and block > 0:
            self.frame.data.axis.require()
            check_neighbours(timeline.size, block, "leave_out")
            if block > timeline.longest_block():
                raise ValueError(
                    f"{option} is too long for the {timeline.size} usable rows: with that many "
                    "periods left out on each side, cross-validation has no data for some row. "
                    "Supply more data, or shorten it."
                )


def _standard(problem: Problem, estimate: Estimate, maxlags: int | None) -> ErrorModel:
    if estimate.rows.timeline.is_panel:
        return Panel(estimate)
    return Serial(estimate) if estimate.regression.block else ErrorModel(estimate)


def _overlap(problem: Problem, estimate: Estimate, maxlags: int | None) -> ErrorModel:
    if estimate.rows.timeline.is_panel:
        return Panel(estimate)
    return Overlap(estimate, problem.one_period_series, problem.one_period_errors)


# By cov_type. A new error model is entered here.
ERROR_MODELS: dict[str, Callable[[Problem, Estimate, int | None], ErrorModel]] = {
    "kt": _standard,
    "kt_asymptotic": lambda problem, estimate, maxlags: Asymptotic(estimate),
    "HAC": lambda problem, estimate, maxlags: NeweyWest(
        estimate, maxlags, problem.default_errors(estimate)
    ),
    "hodrick": lambda problem, estimate, maxlags: Hodrick(estimate, problem.one_period_series),
    "overlap": _overlap,
}
