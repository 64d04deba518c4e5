"""The engine for one continuous regressor, whose every pass takes linear time."""

import math

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Integers, dot
from ..kinds import Bandwidth
from ..lazy import cached_property
from .blocks import KEEP_ALL, Blocks, block_sums, blocks_for
from .boxes import Window
from .drafts import FEWEST_ROWS, CellDrafts
from .fused import Workspace, fit_targets, workspace
from .interface import Criterion, Engine, FitRule, Rows, Smoother
from .kernels import Profile
from .line_weights import LineWeights, sum_table
from .margin import Margin
from .plans import plan_for
from .sorting import unsort

_NOTHING = np.empty(0)
_NOTHING_REMOVED = np.empty((0, 0))
_DESERTED = 1e-4  # kernel mass below which a gap in the data counts as outside it


class LineEngine(Engine):
    """See `Engine`."""

    degrees = (0, 1, 2)

    def __init__(self, rows: Rows, kernel: Profile, order: Integers | None = None) -> None:
        super().__init__(rows, kernel)
        self.margin = Margin(np.ascontiguousarray(rows.x[:, 0]), rows.weights, order)
        self.margins = {0: self.margin}
        self.idle_workspaces: list[Workspace] = []
        self.highest_degree = len(self.margin.distinct) - 1

    def smoother(self, y: Floats, centre: bool = True) -> Smoother:
        return _LineSmoother(self, y, centre)

    def linear_map(self, bw: Bandwidth, rule: FitRule, points: Floats | None) -> LineWeights:
        at = None if points is None or points is self.rows.x else points[:, 0]
        return LineWeights(self.margin, self.kernel, bw[0], rule, at)

    def mass(self, bw: Bandwidth, points: Floats) -> Floats:
        return self.totals(self.margin.count_columns, bw[0], points[:, 0])[0]

    def totals(self, columns: Floats, bw: float, points: Floats | None) -> tuple[Floats, Floats]:
        """Return the kernel sums of two sorted columns, or zeros where they are rounding."""
        margin = self.margin
        order = margin.order if points is None else points.argsort()
        targets = margin.rows if points is None else margin.scaled_points(points[order])
        bw = margin.scaled_bandwidth(bw)
        plan, unit = plan_for(self.kernel, 1, bw, margin.extent_with(targets), True)
        window = Window(margin.distinct, columns, margin.mass, bw, unit, 1)
        mass, total, noise = sum_table(window, plan, targets)[:, : len(targets)]
        seen = mass > noise
        return unsort(mass * seen, order), unsort(total * seen, order)

    def far_from_data(self, bw: Bandwidth, rule: FitRule, points: Floats) -> Flags:
        return self.outside(points) | (self.mass(bw, points) < _DESERTED)

    def check_points(self, bw: Bandwidth, points: Floats) -> None:
        # A point can need its own pass over the rows within reach if it lies well outside them,
        # or if one box of the kernel sums holds them all.
        low = self.margin.low
        high = self.margin.high
        width = bw[0]
        slack = 2 * width if 4 * width < high - low else 0.0
        far = np.count_nonzero((points < low - slack) | (points > high + slack))
        if far and width < math.inf:
            ends = (low, low + 11 * width), (high - 11 * width, high)
            rows = max(self.margin.rows_within(*end) for end in ends)
            limits.FAR_PAIRS.check(
                int(far) * rows,
                f"{far:,} points lie outside the data, and that times {rows:,} rows",
            )


class _LineSmoother(Smoother):
    def __init__(self, engine: LineEngine, y: Floats, centre: bool) -> None:
        super().__init__(engine, y, centre)
        self._line = engine
        self.margin = engine.margin
        self.y, self._columns = self.margin.columns(y, self.offset, self.scale)
        self._idle = engine.idle_workspaces

    def totals(self, bw: Bandwidth, points: Floats | None) -> tuple[Floats, Floats]:
        mass, total = self._line.totals(
            self._columns, bw[0], None if points is None else points[:, 0]
        )
        return mass, total * self.scale

    def criterion(self, degree: int, leave_out: int, truth: Floats | None = None) -> Criterion:
        return _LineCriterion(self, degree, leave_out, truth)

    def fit(self, bw: Bandwidth, rule: FitRule, points: Floats | None = None) -> Floats:
        margin = self.margin
        order = margin.order if points is None else points[:, 0].argsort()
        targets = margin.rows if points is None else margin.scaled_points(points[order, 0])
        fits = np.empty(len(targets))
        # Boxes fitted to the sources alone leave outside targets to the slow path. Higher degrees
        # accept that, because wider boxes would cost them digits.
        extent = None if rule.degree else margin.extent_with(targets)
        self.loss(bw[0], rule, targets, _NOTHING, fits=fits, extent=extent)
        fits *= self.scale
        fits += self.offset
        return unsort(fits, order)

    def loss(
        self,
        bw: float,
        rule: FitRule,
        targets: Floats,
        observed: Floats,
        blocks: Blocks = KEEP_ALL,
        exact: bool = True,
        fits: Floats = _NOTHING,
        extent: float | None = None,
    ) -> float:
        """Sum the squared errors at sorted, scaled targets, and fill `fits` if it is given."""
        margin = self.margin
        bw = margin.scaled_bandwidth(bw)
        powers = 2 * rule.degree + 1
        plan, unit = plan_for(self.engine.kernel, powers, bw, extent or margin.extent, exact)
        window = Window(margin.distinct, self._columns, margin.mass, bw, unit, rule.degree + 1)
        removed = block_sums(window, plan, blocks) if blocks.span > 0 else _NOTHING_REMOVED
        try:
            space = self._idle.pop()
        except IndexError:
            space = workspace(len(margin.distinct))
        loss = fit_targets(window, plan, rule, targets, observed, blocks, removed, space, fits)
        self._idle.append(space)
        return loss


class _LineCriterion(Criterion):
    def __init__(
        self, smoother: _LineSmoother, degree: int, leave_out: int, truth: Floats | None
    ) -> None:
        super().__init__(smoother, degree, leave_out)
        margin = smoother.margin
        inside = self.engine.rows.inside
        first = 0 if inside is None else int(inside[margin.order].argmax())
        rows = slice(first, first + self.size)
        self._smoother = smoother
        self._targets = margin.rows[rows]
        self._observed = smoother.y[rows]
        if truth is not None:
            self._observed = (truth[margin.order[rows]] - smoother.offset) / smoother.scale
        span = leave_out if truth is None else -1
        self._all_blocks = blocks_for(margin, smoother.y, span, self.engine.rows.timeline)
        self._blocks = self._all_blocks.of_targets(rows)
        is_plain = (degree, span) == (0, 0) and inside is None and margin.weights is None
        is_long = self.size >= FEWEST_ROWS and margin.extent > 0 and self.engine.kernel.is_gaussian
        self._drafts = CellDrafts(margin.rows, smoother.y) if is_plain and is_long else None

    def __call__(self, bw: Bandwidth, exact: bool = True) -> float:
        loss = 0.0
        rows: slice | Integers = slice(None)
        if not exact and self._drafts is not None:
            width = self._smoother.margin.scaled_bandwidth(bw[0])
            loss, rows = self._drafts.loss(width) or (loss, rows)
        loss += self._smoother.loss(
            bw[0], self._rule, self._targets[rows], self._observed[rows], self._blocks, exact
        )
        return loss / self._total

    @cached_property
    def noise(self) -> float:
        """The error variance that neighbours' differences in y imply."""
        later = self._observed[1:]
        earlier = self._observed[:-1]
        if self.leave_out:
            apart = np.abs(np.diff(self._blocks.slot)) > self.leave_out
            later = later[apart]
            earlier = earlier[apart]
        squares = dot(later, later) - 2 * dot(later, earlier) + dot(earlier, earlier)
        return max(squares, 0.0) / (2 * max(len(later), 1)) if self._blocks.span >= 0 else 0.0

    def residuals(self, bw: Bandwidth) -> Floats:
        smoother = self._smoother
        residuals = np.empty(len(smoother.y))
        rows = smoother.margin.rows, smoother.y, self._all_blocks
        smoother.loss(bw[0], self._rule, *rows, fits=residuals)
        np.subtract(smoother.y, residuals, out=residuals)
        residuals *= smoother.scale
        return unsort(residuals, smoother.margin.order)
