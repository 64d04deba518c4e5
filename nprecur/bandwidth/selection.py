"""Choosing the bandwidth and the degree by cross-validation."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..alerts import BandwidthWarning, warn
from ..arrays import Floats
from ..kinds import Bandwidth
from ..smoothing.weights import Rule
from .criterion import CrossValidation, ProductCriterion
from .engine import Engine
from .feasible import Limits

_ROUNDING = 1e-24  # scaled criteria below this are exact fits, among which the simplest wins
_CHARGE = 3.0  # for the square root of the degrees of freedom, in error variances
Tried = dict[int, list[Bandwidth]]


class Request(NamedTuple):
    """How to set a bandwidth: search `bounds` unless `bw` is given.

    A saved result also gives the degree that it chose and the bandwidths that it tried.
    """

    bw: Bandwidth | None
    bounds: Limits
    degree: int | None = None
    tried: Tried | None = None

    def afresh(self) -> "Request":
        """Return what was first asked for, so that it can be asked of other data."""
        searched = any(len(bandwidths) > 1 for bandwidths in (self.tried or {}).values())
        return Request(None if searched else self.bw, self.bounds)


class Choice:
    """A degree and a bandwidth, with the bandwidths tried for each degree on the way."""

    def __init__(
        self,
        criteria: dict[int, CrossValidation | ProductCriterion],
        degree: int,
        bw: Bandwidth,
        tried: Tried,
    ) -> None:
        self._criteria, self.degree, self.bw, self.tried = criteria, degree, bw, tried

    @cached_property
    def value(self) -> float:
        """The criterion."""
        return self.value_at(self.bw)

    def value_at(self, bw: Bandwidth) -> float:
        """Evaluate the chosen degree's criterion at any bandwidth."""
        return self._criteria[self.degree].value(bw)

    @cached_property
    def residuals(self) -> Floats:
        """The left-out residuals."""
        return self._criteria[self.degree].residuals(self.bw)

    def path(self) -> list[tuple[Bandwidth, int, float]]:
        """List each bandwidth tried with its degree and criterion, now evaluated exactly."""
        return [
            (bw, degree, self._criteria[degree].value(bw))
            for degree, tried in self.tried.items()
            for bw in sorted(tried)
        ]


class Selector:
    """Cross-validation for one response, with a fixed left-out block."""

    def __init__(self, engine: Engine, smoother: Any, leave_out: int) -> None:
        self._engine, self._smoother, self.leave_out = engine, smoother, leave_out
        self._criteria: dict[int, CrossValidation | ProductCriterion] = {}
        self._choices: dict[tuple[int | str, Limits], Choice] = {}

    def criterion(self, degree: int) -> CrossValidation | ProductCriterion:
        """Return the criterion for one degree."""
        if degree not in self._criteria:
            self._criteria[degree] = self._engine.cross_validation(
                self._smoother, degree, self.leave_out
            )
        return self._criteria[degree]

    def carry_out(self, request: Request, degree: int | str, option: str) -> Choice:
        """Make the choice that `request` asks for. `option` names its set in a warning."""
        bw = request.bw
        if bw is None:
            choice = self.choose(degree, request.bounds)
            if request.bounds != self._engine.unbounded:
                self._check_edges(choice.bw, request.bounds, option)
            return choice
        if request.degree is not None:
            degree = request.degree
        if isinstance(degree, str):
            return self.choose(degree, tuple(zip(bw, bw, strict=True)) if np.ndim(bw) else (bw, bw))
        return self._choice(degree, bw, request.tried or {degree: [bw]})

    def choose(self, degree: int | str, bounds: Limits) -> Choice:
        """Minimise the criterion within `bounds`, over degrees too if `degree` is "cv"."""
        if (degree, bounds) not in self._choices:
            if isinstance(degree, int):
                search = self._engine.minimise(self.criterion(degree), bounds)
                choice = self._choice(degree, search.bw, {degree: search.tried})
            else:
                choice = self._choose_degree(bounds)
            self._choices[degree, bounds] = choice
        return self._choices[degree, bounds]

    def _choice(self, degree: int, bw: Bandwidth, tried: Tried) -> Choice:
        return Choice({each: self.criterion(each) for each in tried}, degree, bw, tried)

    def _check_edges(self, bw: Bandwidth, bounds: Limits, option: str) -> None:
        widest = np.reshape(self._engine.unbounded, (-1, 2))
        for each, (low, high), natural in zip(
            np.ravel(bw), np.reshape(bounds, (-1, 2)), widest, strict=True
        ):
            if low < high and each in (low, high) and each not in natural:
                warn(
                    f"The best bandwidth, {each:.4g}, is on the edge of {option} "
                    f"({low:.4g}, {high:.4g}). A wider set may fit better.",
                    BandwidthWarning,
                )

    def _choose_degree(self, bounds: Limits) -> Choice:
        """Compare each degree's best and flat fits, with a charge for complexity.

        The lowest of several nearly equal criteria is mostly luck, which grows as the square root
        of the degrees of freedom. The charge sends such contests to the simpler fit.
        """
        engine = self._engine
        best = [self.choose(degree, bounds) for degree in engine.degrees]
        tried = {choice.degree: choice.tried[choice.degree] for choice in best}
        widest = _widest(bounds)
        flat = [(choice.degree, widest) for choice in best if widest == _widest(engine.unbounded)]

        def score(candidate: tuple[int, Bandwidth]) -> float:
            degree, bw = candidate
            freedom = engine.linear_fit(bw, Rule(degree), None).trace()
            charge = _CHARGE * math.sqrt(freedom) / len(engine.x)
            return (self.criterion(degree)(bw) + _ROUNDING) * (1 + charge)

        candidates = dict.fromkeys(flat + [(choice.degree, choice.bw) for choice in best])
        degree, bw = min(candidates, key=score)
        return self._choice(degree, bw, tried)


def _widest(bounds: Limits) -> Bandwidth:
    return tuple(high for _, high in bounds) if np.ndim(bounds) == 2 else bounds[1]
