"""One response on its regressors, and the cross-validation of its mean."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot
from ..bandwidth.search import Choice, Request, minimise, warn_of_edges
from ..kinds import Bandwidth, Box, Kinds, every_bandwidth, flat_bandwidth
from ..lazy import cached_property
from ..sums.engines import engine_for
from ..sums.interface import Criterion, Engine, FitRule, Smoother
from ..sums.kernels import KERNELS
from ..timeline import Timeline

_ROUNDING = 1e-24  # scaled criteria below this are exact fits, among which the simplest wins
_CHARGE = 3.0  # for the square root of the degrees of freedom, in error variances


class Settings(NamedTuple):
    """The options that every model has, apart from those about its data."""

    kernel: str
    degree: int | str
    compact_set: Box | None
    leave_out: int | str


class Regression:
    """The rows and settings of one regression.

    Parameters
    ----------
    objection : str, optional
        Why the timeline cannot be relied on. It is raised if ``leave_out="auto"`` needs to.
    """

    def __init__(
        self,
        y: Floats,
        x: Floats,
        kinds: Kinds,
        timeline: Timeline,
        settings: Settings,
        objection: str | None = None,
    ) -> None:
        self.y = y
        self.x = x
        self.kinds = kinds
        self.timeline = timeline
        self.settings = settings
        self._objection = objection
        self.inside = None
        if settings.compact_set is not None:
            low, high = zip(*settings.compact_set, strict=True)
            self.inside = np.asarray(((x >= low) & (x <= high)).all(axis=1))
        self.n_visits = len(y) if self.inside is None else int(self.inside.sum())

    @cached_property
    def engine(self) -> Engine:
        """The regressors, ready for kernel fits."""
        kernel = KERNELS[self.settings.kernel]
        return engine_for(self.x, self.kinds, kernel, self.timeline, self.inside)

    @cached_property
    def smoother(self) -> Smoother:
        """The smoother of y."""
        return self.engine.smoother(self.y)

    @cached_property
    def selector(self) -> "Selector":
        """Cross-validation of the mean, with the left-out block settled."""
        if isinstance(self.settings.leave_out, int):
            return Selector(self.smoother, self.settings.leave_out)
        plain = Selector(self.smoother, 0)
        block = self.block_needed(plain, 1)
        if block and self._objection:
            raise ValueError(
                "The residuals are autocorrelated, so the fit needs a time axis. " + self._objection
            )
        return Selector(self.smoother, block) if block else plain

    def block_needed(self, plain: "Selector", sign: int) -> int:
        """Return the block that autocorrelation of one sign calls for, after leave-one-out."""
        choice = plain.choose(self.settings.degree, every_bandwidth(self.kinds))
        residuals = plain.criterion(choice.degree).residuals(choice.bw)
        size = len(self.y)
        if dot(residuals, residuals) <= size * (1e-13 * self.smoother.scale) ** 2:
            return 0
        correlation = sign * self.timeline.autocorrelations(residuals, 1)[0]
        if not correlation > 3 / math.sqrt(size):
            return 0
        # Where y is nearly noiseless, a few large biases in a row would pass for autocorrelation.
        later, earlier = self.timeline.neighbours(residuals - residuals.mean())
        products = later * earlier
        if not sign * products.sum() > 2.5 * math.sqrt(dot(products, products)):
            return 0
        return min(math.ceil(math.log(0.02) / math.log(min(correlation, 0.9))), size // 10)


class Selector:
    """Cross-validation for one response, with a fixed left-out block."""

    def __init__(self, smoother: Smoother, leave_out: int) -> None:
        self._engine = smoother.engine
        self._smoother = smoother
        self.leave_out = leave_out
        self._criteria: dict[int, Criterion] = {}
        self._choices: dict[tuple[int | str, Box], Choice] = {}

    def criterion(self, degree: int) -> Criterion:
        """Return the criterion for one degree."""
        if degree not in self._criteria:
            self._criteria[degree] = self._smoother.criterion(degree, self.leave_out)
        return self._criteria[degree]

    def carry_out(self, request: Request, degree: int | str, option: str) -> Choice:
        """Make the choice that `request` asks for. `option` names its set in a warning."""
        if request.choice is not None:
            return request.choice
        if request.bw is not None:
            return self.choose(degree, tuple(zip(request.bw, request.bw, strict=True)))
        choice = self.choose(degree, request.bounds)
        warn_of_edges(choice.bw, request.bounds, self._engine.kinds, option)
        return choice

    def choose(self, degree: int | str, bounds: Box) -> Choice:
        """Minimise the criterion within `bounds`, over degrees too if `degree` is "cv"."""
        if (degree, bounds) not in self._choices:
            self._choices[degree, bounds] = (
                minimise(self.criterion(degree), bounds)
                if isinstance(degree, int)
                else self._choose_degree(bounds)
            )
        return self._choices[degree, bounds]

    def _choose_degree(self, bounds: Box) -> Choice:
        """Compare each degree's best and flat fits, with a charge for complexity.

        The lowest of several nearly equal criteria is mostly luck, which grows as the square root
        of the degrees of freedom. The charge sends such contests to the simpler fit.
        """
        engine = self._engine
        best = [self.choose(each, bounds) for each in engine.degrees[: engine.highest_degree + 1]]
        widest = tuple(high for _, high in bounds)
        flat = [(each.degree, widest) for each in best if widest == flat_bandwidth(engine.kinds)]

        def score(candidate: tuple[int, Bandwidth]) -> float:
            degree, bw = candidate
            freedom = engine.linear_map(bw, FitRule(degree), None).trace()
            charge = _CHARGE * math.sqrt(freedom) / len(engine.x)
            return (self.criterion(degree)(bw) + _ROUNDING) * (1 + charge)

        candidates = dict.fromkeys(flat + [(choice.degree, choice.bw) for choice in best])
        tried = {choice.degree: choice.tried[choice.degree] for choice in best}
        return Choice(*min(candidates, key=score), tried)
