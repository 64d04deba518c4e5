"""Choosing the bandwidth, the degree and the left-out block by cross-validation."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..alerts import BandwidthWarning, warn
from ..arrays import Floats
from ..smoothing.kernels import Profile
from ..smoothing.linear import LinearFit
from ..smoothing.regressor import SortedRegressor
from ..smoothing.smoother import Smoother
from ..smoothing.weights import Rule
from ..timeline import Timeline, dot
from .criterion import CrossValidation
from .feasible import UNBOUNDED, Bounds
from .search import minimise

DEGREES = (0, 1, 2)
_ROUNDING = 1e-24  # scaled criteria below this are exact fits, among which the simplest wins
_CHARGE = 3.0  # for the square root of the degrees of freedom, in error variances


class Request(NamedTuple):
    """How to set a bandwidth: search `bounds` unless `bw` is given.

    A saved result also gives the degree that it chose and the bandwidths that it tried.
    """

    bw: float | None = None
    bounds: Bounds = UNBOUNDED
    degree: int | None = None
    tried: dict[int, list[float]] | None = None


class Choice:
    """A degree and a bandwidth, with the bandwidths tried for each degree on the way."""

    def __init__(
        self,
        criteria: dict[int, CrossValidation],
        degree: int,
        bw: float,
        tried: dict[int, list[float]],
    ) -> None:
        self._criteria, self.degree, self.bw, self.tried = criteria, degree, bw, tried

    @cached_property
    def value(self) -> float:
        """The criterion."""
        return self._criteria[self.degree].value(self.bw)

    @cached_property
    def residuals(self) -> Floats:
        """The left-out residuals."""
        return self._criteria[self.degree].residuals(self.bw)

    def path(self) -> list[tuple[float, int, float]]:
        """List each bandwidth tried with its degree and criterion, now evaluated exactly."""
        return [
            (bw, degree, self._criteria[degree].value(bw))
            for degree, tried in self.tried.items()
            for bw in sorted(tried)
        ]


class Selector:
    """Cross-validation for one response, with a fixed left-out block."""

    def __init__(self, smoother: Smoother, rows: slice, leave_out: int, timeline: Timeline) -> None:
        self.smoother, self.rows = smoother, rows
        self.leave_out, self.timeline = leave_out, timeline
        self._criteria: dict[int, CrossValidation] = {}
        self._choices: dict[tuple[int | str, Bounds], Choice] = {}

    def criterion(self, degree: int) -> CrossValidation:
        """Return the criterion for one degree."""
        if degree not in self._criteria:
            self._criteria[degree] = CrossValidation(
                self.smoother, degree, self.rows, self.leave_out, self.timeline
            )
        return self._criteria[degree]

    def carry_out(self, request: Request, degree: int | str, option: str) -> Choice:
        """Make the choice that `request` asks for. `option` names its set in a warning."""
        if request.bw is None:
            choice = self.choose(degree, request.bounds)
            low, high = request.bounds
            if low < high and choice.bw in (low, high) and choice.bw < math.inf:
                warn(
                    f"The best bandwidth, {choice.bw:.4g}, is on the edge of {option} "
                    f"({low:.4g}, {high:.4g}). A wider set may fit better.",
                    BandwidthWarning,
                )
            return choice
        if request.degree is not None:
            degree = request.degree
        if isinstance(degree, str):
            return self.choose(degree, (request.bw, request.bw))
        return self._choice(degree, request.bw, request.tried or {degree: [request.bw]})

    def choose(self, degree: int | str, bounds: Bounds = UNBOUNDED) -> Choice:
        """Minimise the criterion within `bounds`, over degrees too if `degree` is "cv"."""
        if (degree, bounds) not in self._choices:
            if isinstance(degree, int):
                search = minimise(self.criterion(degree), bounds)
                choice = self._choice(degree, search.bw, {degree: search.tried})
            else:
                choice = self._choose_degree(bounds)
            self._choices[degree, bounds] = choice
        return self._choices[degree, bounds]

    def _choice(self, degree: int, bw: float, tried: dict[int, list[float]]) -> Choice:
        return Choice({each: self.criterion(each) for each in tried}, degree, bw, tried)

    def _choose_degree(self, bounds: Bounds) -> Choice:
        """Compare each degree's best and flat fits, with a charge for complexity.

        The lowest of several nearly equal criteria is mostly luck, which grows as the square root
        of the degrees of freedom. The charge sends such contests to the simpler fit.
        """
        regressor, kernel = self.smoother.regressor, self.smoother.kernel
        best = [self.choose(degree, bounds) for degree in DEGREES[: len(regressor.distinct)]]
        tried = {choice.degree: choice.tried[choice.degree] for choice in best}
        flat = [(choice.degree, math.inf) for choice in best if bounds[1] == math.inf]

        def score(candidate: tuple[int, float]) -> float:
            degree, bw = candidate
            freedom = LinearFit(regressor, kernel, bw, Rule(degree)).trace()
            charge = _CHARGE * math.sqrt(freedom) / regressor.size
            return (self.criterion(degree)(bw) + _ROUNDING) * (1 + charge)

        candidates = dict.fromkeys(flat + [(choice.degree, choice.bw) for choice in best])
        degree, bw = min(candidates, key=score)
        return self._choice(degree, bw, tried)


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
        self.leave_out, self._compact_set, self._objection = leave_out, compact_set, objection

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
        if isinstance(self.leave_out, int):
            return Selector(self.smoother, self.rows, self.leave_out, self.timeline)
        plain = Selector(self.smoother, self.rows, 0, self.timeline)
        residuals = plain.choose(self.degree).residuals
        is_exact = dot(residuals, residuals) <= len(residuals) * (1e-13 * self.smoother.scale) ** 2
        block = 0 if is_exact else _block_for(residuals, self.timeline)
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
    # Where y is nearly noiseless, a few large biases in a row would pass for autocorrelation.
    products = np.multiply(*timeline.neighbours(residuals - residuals.mean()))
    if not products.sum() > 2.5 * math.sqrt(dot(products, products)):
        return 0
    return min(math.ceil(math.log(0.02) / math.log(min(correlation, 0.9))), timeline.size // 10)
