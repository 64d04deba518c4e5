"""A model's frame and settings, and the regressions that they lead to."""

import numpy as np

from ..arrays import Floats
from ..estimators.regression import Regression, Settings
from ..inference.shocks import OnePeriod
from ..lazy import cached_property
from ..limits import check_neighbours
from ..sample.model_frame import ModelFrame
from ..sums.sorting import unsort
from ..timeline import Timeline


class Problem:
    """What is to be estimated, and how."""

    def __init__(self, frame: ModelFrame, settings: Settings) -> None:
        self.frame = frame
        self.settings = settings
        self.regression = self.regression_on(frame.sample.y, frame.sample.x, frame.sample.timeline)

    def regression_on(self, y: Floats, x: Floats, timeline: Timeline) -> Regression:
        """Apply the settings to some rows, and decide nothing by any others."""
        frame = self.frame
        settings = self.settings._replace(leave_out=self._leave_out(x, timeline))
        regression = Regression(y, x, frame.kinds, timeline, settings, frame.data.axis.objection)
        if not regression.n_visits:
            ranges = " and ".join(
                f"{frame.names[k]!r} runs from {x[:, k].min():.6g} to {x[:, k].max():.6g}"
                for k in frame.continuous
            )
            sets = ", ".join(map(str, settings.compact_set or ()))
            raise ValueError(
                f"compact_set={sets} holds no row: {ranges}. Widen it, or leave it out."
            )
        return regression

    @cached_property
    def at_one_period(self) -> "Problem":
        """The same problem without overlap."""
        frame = self.frame
        if frame.horizon <= 1:
            return self
        # A block that the user gave for overlapping sums says nothing about one-period returns.
        short = ModelFrame(frame.data, frame.regressors, 1, missing=frame.missing)
        return Problem(short, self.settings._replace(leave_out="auto"))

    @cached_property
    def one_period_series(self) -> OnePeriod:
        """The returns and the first predictor, before any horizon is summed."""
        series = self.frame.series
        frame = self.frame
        origins = unsort(np.arange(len(series.endog)), series.positions)[frame.sample.positions]
        predictor = series.exog[:, 0]
        previous = series.earlier(1)[:, 0]
        return OnePeriod(series.endog, predictor, previous, origins, frame.horizon)

    def block_for_tests(self) -> int:
        """Return the fit's block, or else one for negative autocorrelation, which tests feel."""
        regression = self.regression
        selector = regression.selector
        automatic = regression.settings.leave_out == "auto" and self.frame.has_time_axis
        return selector.leave_out or (regression.block_needed(selector, -1) if automatic else 0)

    def _leave_out(self, x: Floats, timeline: Timeline) -> int | str:
        frame = self.frame
        block = self.settings.leave_out
        option = f"leave_out={block}"
        if block == "auto" and frame.horizon > 1:
            block = frame.horizon
            option = f"horizon={frame.horizon}"
        # In rows sorted by a regressor, autocorrelated residuals are a sign of bias.
        elif block == "auto" and (
            frame.autoregressive or frame.data.axis.is_cross_section or frame.is_sorted(x, timeline)
        ):
            block = 0
        if isinstance(block, int) and block > 0:
            frame.data.axis.require()
            check_neighbours(len(x), block, "leave_out")
            if block > timeline.longest_block():
                raise ValueError(
                    f"{option} is too long for the {len(x)} usable rows: with that many periods "
                    "left out on each side, cross-validation has no data for some row. Supply "
                    "more data, or shorten it."
                )
        return block
