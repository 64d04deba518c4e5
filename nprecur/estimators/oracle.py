"""Judging a fit against a known truth, as the paper's Theorems 1 and 2 do."""

import math

import numpy as np

from ..arrays import Floats
from ..bandwidth.search import Choice, minimise
from ..kinds import Bandwidth, Box
from ..sums.interface import Objective
from .estimate import Estimate
from .fit import mean_square
from .local_fit import LocalFit, Space


class _Distance(Objective):
    """The average squared error of fits like a chosen one, at any bandwidth."""

    def __init__(self, space: Space, y: Floats, choice: Choice, truth: Floats) -> None:
        self.engine = space.plain
        self.size = space.rows.n_visits
        self._space = space
        self._y = y
        self._truth = truth
        self._choice = choice._replace(change_from=None)
        self._scale = float(np.ptp(y)) ** 2 or 1.0
        self._fused = None
        if not choice.adaptive:
            self._fused = space.plain.smoother(y).criterion(choice.degree, 0, truth)

    def __call__(self, bw: Bandwidth, exact: bool = True) -> float:
        return self._fused(bw, exact) if self._fused else self.value(bw) / self._scale

    def value(self, bw: Bandwidth) -> float:
        if self._fused:
            return self._fused.value(bw)
        fit = LocalFit(self._space, self._y, self._choice._replace(bw=bw))
        return mean_square(fit.fitted - self._truth, fit.rows)


def optimality(estimate: Estimate, mean: Floats, variance: Floats | None) -> dict[str, Bandwidth]:
    """Compare the bandwidths with an oracle's. For the variance it smooths the true errors."""
    regression = estimate.regression
    space = regression.space_of(range(len(estimate.rows.kinds)))
    error = _Distance(space, regression.y, estimate.choice, mean)
    result = _compare(error, estimate.choice.bw, estimate.mean_request.bounds)
    if variance is not None:
        bw = estimate.variance.choice.bw
        adaptive = estimate.choice.adaptive and estimate.variance_request.adaptive
        error = _Distance(space, (regression.y - mean) ** 2, Choice(0, bw, {}, adaptive), variance)
        found = _compare(error, bw, estimate.variance_request.bounds)
        result |= {f"{name}_var": value for name, value in found.items()}
    return result


def _compare(error: _Distance, bw: Bandwidth, bounds: Box) -> dict[str, Bandwidth]:
    oracle_bw = minimise(error, bounds).bw
    ase = error.value(bw)
    oracle_ase = error.value(oracle_bw)
    return {
        "ase": (ase,),
        "oracle_bw": oracle_bw,
        "oracle_ase": (oracle_ase,),
        "ase_ratio": (_ratio(ase, oracle_ase),),
        "bw_ratio": tuple(map(_ratio, bw, oracle_bw)),
    }


def _ratio(top: float, bottom: float) -> float:
    return 1.0 if top == bottom else top / bottom if bottom else math.inf
