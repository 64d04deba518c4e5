"""Choosing the bandwidth, the degree and the left-out block by cross-validation."""

import math
from functools import cached_property

from ..arrays import Floats
from ..smoothing.kernels import Profile
from ..smoothing.linear import LinearFit
from ..smoothing.regressor import SortedRegressor
from ..smoothing.smoother import Smoother
from ..smoothing.weights import Rule
from ..timeline import Timeline
from .criterion import CrossValidation
from .feasible import UNBOUNDED, Bounds
from .search import minimise

DEGREES = (0, 1, 2)
_CHARGE = 1.0  # per degree of freedom, in error variances; cross-validation itself charges 2


class Choice:
    """A degree and a bandwidth, with the bandwidths tried for each degree on the way."""

    def __init__(self, criterion: CrossValidation, bw: float, tried: dict[int, list[float]]) -> None:
        self.criterion, self.degree, self.bw, self.tried = criterion, criterion.degree, bw, tried

    @cached_property
    def left_out(self) -> tuple[float, Floats]:
        """The criterion and the left-out residuals."""
        return self.criterion.left_out(self.bw)


class Selector:
    """Cross-validation for one response, with a fixed left-out block."""

    def __init__(self, smoother: Smoother, rows: slice, leave_out: int, timeline: Timeline) -> None:
        self.smoother, self.rows, self.leave_out, self.timeline = smoother, rows, leave_out, timeline
        self._criteria: dict[int, CrossValidation] = {}
        self._choices: dict[tuple[int | str, Bounds], Choice] = {}

    def criterion(self, degree: int) -> CrossValidation:
        """Return the criterion for one degree."""
        if degree not in self._criteria:
            self._criteria[degree] = CrossValidation(
                self.smoother, degree, self.rows, self.leave_out, self.timeline
            )
        return self._criteria[degree]

    def choose(self, degree: int | str, bounds: Bounds = UNBOUNDED) -> Choice:
        """Minimise the criterion within `bounds`, over degrees too if `degree` is "cv"."""
        if (degree, bounds) not in self._choices:
            if isinstance(degree, int):
                search = minimise(self.criterion(degree), bounds)
                choice = Choice(self.criterion(degree), search.bw, {degree: search.tried})
            else:
                choice = self._choose_degree(bounds)
            self._choices[degree, bounds] = choice
        return self._choices[degree, bounds]

    def _choose_degree(self, bounds: Bounds) -> Choice:
        """Compare each degree's best and flat fits, with a charge for every degree of freedom.

        The lowest of several nearly equal criteria is mostly luck, so the charge sends close
        contests to the simpler fit.
        """
        regressor, kernel = self.smoother.regressor, self.smoother.kernel
        best = [self.choose(degree, bounds) for degree in DEGREES[: len(regressor.distinct)]]
        tried = {choice.degree: choice.tried[choice.degree] for choice in best}
        flat = [(choice.degree, math.inf) for choice in best if bounds[1] == math.inf]

        def score(candidate: tuple[int, float]) -> float:
            degree, bw = candidate
            freedom = LinearFit(regressor, kernel, bw, Rule(degree)).trace()
            return (self.criterion(degree)(bw) + 1e-24) * (1 + _CHARGE * freedom / regressor.size)

        candidates = dict.fromkeys(flat + [(choice.degree, choice.bw) for choice in best])
        degree, bw = min(candidates, key=score)
        return Choice(self.criterion(degree), bw, tried)

    def degree_at(self, bw: float, degree: int | str) -> Choice:
        """Take the bandwidth as given, and choose the degree for it if `degree` is "cv"."""
        if isinstance(degree, str):
            return self.choose(degree, (bw, bw))
        return Choice(self.criterion(degree), bw, {degree: [bw]})


class Regression:
    """The arrays and options of one regression, sorted once for every later fit.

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
        x: Floats,
        timeline: Timeline,
        kernel: Profile,
        degree: int | str,
        compact_set: Bounds | None,
        leave_out: int | str,
        objection: str | None = None,
    ) -> None:
        self.y, self.x, self.timeline, self.kernel, self.degree = y, x, timeline, kernel, degree
        self._compact_set, self._leave_out, self._objection = compact_set, leave_out, objection

    @cached_property
    def regressor(self) -> SortedRegressor:
        """The sorted regressor."""
        return SortedRegressor(self.x)

    @cached_property
    def rows(self) -> slice:
        """The sorted rows in the compact set."""
        return self.regressor.rows_within(self._compact_set)

    @cached_property
    def smoother(self) -> Smoother:
        """The smoother of y."""
        return Smoother(self.regressor, self.y, self.kernel)

    @cached_property
    def selector(self) -> Selector:
        """Cross-validation of the mean, with the left-out block settled."""
        if isinstance(self._leave_out, int):
            return Selector(self.smoother, self.rows, self._leave_out, self.timeline)
        plain = Selector(self.smoother, self.rows, 0, self.timeline)
        block = _block_for(plain.choose(self.degree).left_out[1], self.timeline)
        if block and self._objection:
            raise ValueError(self._objection)
        return Selector(self.smoother, self.rows, block, self.timeline) if block else plain

    def smoother_of_squares(self, values: Floats) -> Smoother:
        """Return a smoother of the squares of `values`."""
        return Smoother(self.regressor, values * values, self.kernel, centre=False)


def _block_for(residuals: Floats, timeline: Timeline) -> int:
    """Return the block that leave-one-out residuals call for: 0 unless plainly autocorrelated."""
    correlation = timeline.autocorrelations(residuals, 1)[0]
    if not correlation > 3 / math.sqrt(timeline.size):
        return 0
    return min(math.ceil(math.log(0.02) / math.log(min(correlation, 0.9))), timeline.size // 10)
