"""Local polynomial fits of one response, at any bandwidth."""

import numpy as np

from ..arrays import Floats
from ..timeline import Timeline
from .blocks import KEEP_ALL, LEAVE_ONE_OUT, Blocks, block_sums, lay_out
from .boxes import Window
from .fitting import Workspace, fit_targets, workspace
from .kernels import Profile
from .plans import plan_for
from .regressor import SortedRegressor, offset_and_scale
from .sorting import unsort
from .weights import Rule

_NOTHING, _NOTHING_REMOVED = np.empty(0), np.empty((0, 0))


class Smoother:
    """Fits of y on a sorted regressor.

    Bandwidths and points are in the user's units. `y` and `loss` are in scaled units: multiply by
    `scale` (or its square) and add `offset` to go back.

    Parameters
    ----------
    centre : bool
        Whether to subtract a typical value of y first. Variances are smoothed without, which
        keeps small ones accurate.
    """

    def __init__(
        self, regressor: SortedRegressor, y: Floats, kernel: Profile, centre: bool = True
    ) -> None:
        self.regressor, self.kernel = regressor, kernel
        self.offset, self.scale = offset_and_scale(y, centre)
        self.y, self._columns = regressor.columns(y, self.offset, self.scale)
        self._idle: list[Workspace] = []

    def blocks(self, span: int, timeline: Timeline) -> Blocks:
        """Describe leaving out `span` periods on each side of every row."""
        if span == 0:
            return LEAVE_ONE_OUT
        regressor = self.regressor
        slots = timeline.slots(span).take(regressor.order)
        return lay_out(span, slots, regressor.source_of_row, regressor.rows, self.y)

    def loss(
        self,
        bw: float,
        rule: Rule,
        targets: Floats,
        observed: Floats,
        blocks: Blocks = KEEP_ALL,
        exact: bool = True,
        fits: Floats = _NOTHING,
        extent: float | None = None,
    ) -> float:
        """Sum the squared errors at sorted, scaled targets, and fill `fits` if it is given."""
        regressor = self.regressor
        bw = regressor.scaled_bandwidth(bw)
        plan, unit = plan_for(
            self.kernel, 2 * rule.degree + 1, bw, extent or regressor.extent, exact
        )
        window = Window(
            regressor.distinct, self._columns, float(regressor.size), bw, unit, rule.degree + 1
        )
        removed = block_sums(window, plan, blocks) if blocks.span > 0 else _NOTHING_REMOVED
        try:
            space = self._idle.pop()
        except IndexError:
            space = workspace(len(regressor.distinct))
        loss = fit_targets(window, plan, rule, targets, observed, blocks, removed, space, fits)
        self._idle.append(space)
        return loss

    def fit(self, bw: float, rule: Rule, points: Floats | None = None) -> Floats:
        """Fit at finite `points`, or at the sample in its original order."""
        regressor = self.regressor
        if points is None:
            order, targets = regressor.order, regressor.rows
        else:
            order = points.argsort()
            targets = regressor.scaled_points(points[order])
        fits = np.empty(len(targets))
        # Boxes fitted to the sources alone leave outside targets to the slow path. Higher degrees
        # accept that, because wider boxes would cost them digits.
        extent = None if rule.degree else regressor.extent_with(targets)
        self.loss(bw, rule, targets, _NOTHING, fits=fits, extent=extent)
        fits *= self.scale
        fits += self.offset
        return unsort(fits, order)
