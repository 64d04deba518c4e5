"""Mean squared errors as functions of the bandwidth: cross-validation and ASE."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats
from ..smoothing.blocks import KEEP_ALL
from ..smoothing.product.cells import CellSums
from ..smoothing.product.fitting import Local, ProductSmoother
from ..smoothing.product.sums import LeftOut, leave_out_of
from ..smoothing.smoother import Smoother
from ..smoothing.sorting import unsort
from ..smoothing.weights import Rule
from ..timeline import Timeline, dot


class Criterion:
    """The mean squared difference between fits and `observed`, over some sorted rows."""

    noise = 0.0  # an estimate of the part that no bandwidth can remove
    leave_out = 0

    def __init__(self, smoother: Smoother, degree: int, rows: slice, observed: Floats) -> None:
        self.smoother, self.degree, self.rows = smoother, degree, rows
        self.size = rows.stop - rows.start
        self._rule = Rule(degree, nearest_if_empty=True)
        self._targets, self._observed = smoother.regressor.rows[rows], observed[rows]
        self._blocks = KEEP_ALL

    def __call__(self, bw: float, exact: bool = True) -> float:
        """Evaluate in the smoother's scaled units, to about seven digits unless `exact`."""
        loss = self.smoother.loss(
            bw, self._rule, self._targets, self._observed, self._blocks, exact
        )
        return loss / self.size

    def value(self, bw: float) -> float:
        """Evaluate the criterion exactly, in the squared units of y."""
        return self(bw) * self.smoother.scale * self.smoother.scale


class AverageSquaredError(Criterion):
    """Eq. (10): the distance of the fit from the truth, given at every row."""

    def __init__(self, smoother: Smoother, degree: int, rows: slice, truth: Floats) -> None:
        scaled = (truth.take(smoother.regressor.order) - smoother.offset) / smoother.scale
        super().__init__(smoother, degree, rows, scaled)


class CrossValidation(Criterion):
    """Eq. (8), leaving out each row and `leave_out` periods on either side of it."""

    def __init__(
        self, smoother: Smoother, degree: int, rows: slice, leave_out: int, timeline: Timeline
    ) -> None:
        super().__init__(smoother, degree, rows, smoother.y)
        self.leave_out = leave_out
        self._all_blocks = smoother.blocks(leave_out, timeline)
        self._blocks = self._all_blocks._replace(slot=self._all_blocks.slot[rows])

    @cached_property
    def noise(self) -> float:  # type: ignore[override]
        """The error variance that neighbours' differences in y imply."""
        later, earlier = self._observed[1:], self._observed[:-1]
        if self.leave_out:
            apart = np.abs(np.diff(self._blocks.slot)) > self.leave_out
            later, earlier = later[apart], earlier[apart]
        squares = dot(later, later) - 2 * dot(later, earlier) + dot(earlier, earlier)
        return max(squares, 0.0) / (2 * max(len(later), 1))

    def residuals(self, bw: float) -> Floats:
        """Return every row's left-out residual, in the user's units and order."""
        smoother = self.smoother
        residuals = np.empty(len(smoother.y))
        rows = smoother.regressor.rows
        smoother.loss(bw, self._rule, rows, smoother.y, self._all_blocks, fits=residuals)
        np.subtract(smoother.y, residuals, out=residuals)
        residuals *= smoother.scale
        return unsort(residuals, smoother.regressor.order)


class ProductCriterion:
    """Cross-validation for several regressors or, given the `truth`, the distance from it."""

    def __init__(
        self,
        smoother: ProductSmoother,
        degree: int,
        rows: Flags,
        leave_out: int,
        timeline: Timeline,
        truth: Floats | None = None,
    ) -> None:
        self.smoother, self.degree, self.size = smoother, degree, int(rows.sum())
        self._rows, self._leave_out, self._timeline = rows, leave_out, timeline
        self._observed, self._left_out = smoother.y, LeftOut()
        self._cells = CellSums(smoother.regressor, smoother.y)
        if truth is None:
            self._left_out = leave_out_of(smoother.regressor, leave_out, timeline)
        else:
            self._observed = (truth[smoother.regressor.order] - smoother.offset) / smoother.scale

    def __call__(self, bw: Sequence[float], exact: bool = True) -> float:
        """Evaluate in the smoother's scaled units, to about seven digits unless `exact`."""
        errors = self._errors(bw, exact) * self._rows
        return dot(errors, errors) / self.size

    def value(self, bw: Sequence[float]) -> float:
        """Evaluate the criterion exactly, in the squared units of y."""
        return self(bw) * self.smoother.scale * self.smoother.scale

    def residuals(self, bw: Sequence[float]) -> Floats:
        """Return every row's left-out residual, in the user's units and order."""
        return unsort(self._errors(bw, True) * self.smoother.scale, self.smoother.regressor.order)

    def margin(self, k: int) -> CrossValidation | None:
        """Return the cross-validation of one regressor alone, if it is continuous and varies."""
        regressor = self.smoother.regressor
        if k not in regressor.margins or not regressor.margins[k].extent:
            return None
        y = unsort(self.smoother.y, regressor.order)
        alone = Smoother(regressor.margins[k], y, self.smoother.kernel)
        rows = slice(0, regressor.size)
        return CrossValidation(alone, self.degree, rows, self._leave_out, self._timeline)

    def _errors(self, bw: Sequence[float], exact: bool) -> Floats:
        smoother, rule = self.smoother, Rule(self.degree, nearest_if_empty=True)
        local = Local(smoother.regressor, smoother.kernel, bw, rule, exact)
        return self._observed - local.fit(smoother.y, None, self._left_out, self._cells).values
