"""One response on its regressors, and the block that its cross-validation leaves out."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..timeline import Timeline, dot
from .engine import Engine
from .selection import Selector


class Regression:
    """The response and options of one regression.

    Parameters
    ----------
    leave_out : int or "auto"
        "auto" looks for autocorrelation in the leave-one-out residuals, on first use.
    objection : str, optional
        Why the timeline cannot be relied on. It is raised if "auto" finds that it needs to.
    """

    def __init__(
        self,
        y: Floats,
        engine: Engine,
        degree: int | str,
        leave_out: int | str,
        objection: str | None,
    ) -> None:
        self.y, self.engine, self.degree, self.leave_out = y, engine, degree, leave_out
        self.timeline, self._objection = engine.timeline, objection

    @cached_property
    def smoother(self) -> Any:
        """The smoother of y."""
        return self.engine.smoother(self.y)

    @cached_property
    def selector(self) -> Selector:
        """Cross-validation of the mean, with the left-out block settled."""
        if isinstance(self.leave_out, int):
            return Selector(self.engine, self.smoother, self.leave_out)
        plain = Selector(self.engine, self.smoother, 0)
        block = self.block_needed(plain, 1)
        if block and self._objection:
            raise ValueError(self._objection)
        return Selector(self.engine, self.smoother, block) if block else plain

    def block_needed(self, plain: Selector, sign: int) -> int:
        """Return the block that autocorrelation of one sign calls for, after leave-one-out."""
        residuals = plain.choose(self.degree, self.engine.unbounded).residuals
        is_exact = dot(residuals, residuals) <= len(residuals) * (1e-13 * self.smoother.scale) ** 2
        return 0 if is_exact else _block_for(residuals, self.timeline, sign)


def _block_for(residuals: Floats, timeline: Timeline, sign: int) -> int:
    """Return the block that residuals call for: 0 unless plainly autocorrelated, with this sign."""
    correlation = sign * timeline.autocorrelations(residuals, 1)[0]
    if not correlation > 3 / math.sqrt(timeline.size):
        return 0
    # Where y is nearly noiseless, a few large biases in a row would pass for autocorrelation.
    products = np.multiply(*timeline.neighbours(residuals - residuals.mean()))
    if not sign * products.sum() > 2.5 * math.sqrt(dot(products, products)):
        return 0
    return min(math.ceil(math.log(0.02) / math.log(min(correlation, 0.9))), timeline.size // 10)
