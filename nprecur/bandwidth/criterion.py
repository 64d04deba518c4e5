"""Mean squared errors as functions of the bandwidth: cross-validation and ASE."""

from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..smoothing.blocks import KEEP_ALL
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
