"""Choosing how smoothly coefficients vary."""

import math

import numpy as np

from ..arrays import Floats
from ..bandwidth.folds import kernel_at
from ..bandwidth.search import Choice, Request
from ..kinds import CONTINUOUS, Bandwidth
from ..lazy import cached_property
from .dependence import Dependence
from .fit import Estimator, mean_square
from .kernel_estimator import inflation
from .ladder import ENTRY, PER_PARAMETER
from .varying import Multipliers, VaryingFit

_CELLS = 3  # in a Gaussian bandwidth
_TINY = 1e-10  # the share of a sum that rounding may take


class VaryingEstimator(Estimator):
    """See `Estimator`. One ladder narrows all the smoothed regressors' windows together."""

    def __init__(self, by: Multipliers, y: Floats) -> None:
        self.by = by
        self.y = y

    def with_response(self, y: Floats) -> "VaryingEstimator":
        return VaryingEstimator(self.by, y)

    def fit(self, choice: Choice) -> VaryingFit:
        return VaryingFit(self.by, self.y, choice)

    def choose(self, request: Request, dependence: Dependence | None) -> Choice:
        degrees = (0, 1) if request.degree is None else (request.degree,)
        low, high = np.transpose(request.limits)
        scores: dict[tuple[int, tuple[float, ...]], float] = {}
        size = len(self.y)
        for degree in degrees:
            scores[degree, tuple(high.tolist())] = self._score(
                degree, tuple(high.tolist()), request, dependence
            )
        previous = math.inf
        rises = 0
        for step in range(2 * size.bit_length()) if (low < high).any() else ():
            bw = tuple(self._rung(step).clip(low, high).tolist())
            scores[degrees[-1], bw] = score = self._score(degrees[-1], bw, request, dependence)
            rises = rises + 1 if score >= previous else 0
            previous = score
            if score == math.inf or (rises > 1 and step > 6):
                break
        degree, bw = min(scores, key=scores.__getitem__)
        tried = {each: [key[1] for key in scores if key[0] == each] for each in degrees}
        return Choice(degree, bw, tried, request.adaptive)

    def pilots(self, choice: Choice) -> list[Choice]:
        found = [Choice(degree, self.by.space.flat, {}) for degree in (0, 1)]
        rungs = [self._rung(step) for step in range(1, 40, 2)]
        wider = [tuple(bw.tolist()) for bw in rungs if (bw > 1.3 * np.array(choice.bw)).all()]
        return [*found, *(choice._replace(bw=bw) for bw in wider), choice]

    @cached_property
    def _cells(self) -> "CellFits | None":
        rows = self.by.space.rows
        is_plain = rows.kinds == (CONTINUOUS,) and rows.inside is None and self.by.space.warps
        return CellFits(self.by, self.y) if is_plain else None

    def _exactly(self, choice: Choice) -> tuple[float, float]:
        fit = self.fit(choice)
        residuals = fit.residuals
        if not self.by.has_constant:  # The model's own constant takes what it can.
            left = 1 - fit.smoother.apply(np.ones(len(residuals)))
            residuals = residuals - left * (left @ residuals / (left @ left or 1.0))
        return mean_square(residuals, fit.rows), fit.freedom

    def _rung(self, step: int) -> Floats:
        space = self.by.space
        reach = 1 if space.kernel.is_gaussian else 2
        widest = [
            reach * space.rows.x[:, k].std() if k in space.continuous else 0.3
            for k in range(len(space.flat))
        ]
        return np.array(widest) * np.where(np.isinf(space.flat), 2 ** (-step / 2), 2.0**-step)

    def _score(
        self, degree: int, bw: Bandwidth, request: Request, dependence: Dependence | None
    ) -> float:
        choice = Choice(degree, bw, {}, request.adaptive)
        size = len(self.y)
        if dependence is not None and dependence.pairs is None:
            fit = self.fit(choice)
            if not fit.freedom < 0.5 * size:
                return math.inf
            return mean_square(fit.left_out_residuals(dependence.block), fit.rows)
        cells = self._cells if request.adaptive and request.bw is None else None
        squares, freedom = cells(degree, bw[0]) if cells else self._exactly(choice)
        if not freedom < 0.5 * size:
            return math.inf
        entry = ENTRY["curve"] if bw != self.by.space.flat else ENTRY["parabola"] * degree
        charge = (PER_PARAMETER * freedom + entry) / size
        squares += 1e-24 * np.ptp(self.y) ** 2
        if dependence is None:
            return squares / max(1 - charge / 2, 1e-3) ** 2
        return squares + charge * inflation(self.fit(choice), dependence) * dependence.variance


class CellFits:
    """Adaptive fits along one regressor, with the rows gathered in cells. They guide the search."""

    def __init__(self, by: Multipliers, y: Floats) -> None:
        space = by.space
        self._by = by
        order = space.plain.margins[0].order
        self._places = space.warps[0](space.rows.x[order, 0])
        basis = VaryingFit(by, y, Choice(1, space.flat, {})).basis
        rest = y - by.values @ (y @ by.projection.slope_weights)
        columns = np.vstack([basis, rest - rest.mean(), np.ones(len(y))]).T[order]
        weights = by.rows.weights
        weighted = columns if weights is None else columns * (weights[order, None] / weights.mean())
        self._totals = np.zeros((len(y) + 1, len(basis) + 2, len(basis) + 2))
        np.einsum("ij,ik->ijk", columns, weighted, out=self._totals[1:])
        self._totals.cumsum(axis=0, out=self._totals)

    def __call__(self, degree: int, bw: float) -> tuple[float, float]:
        """Return the mean squared residual and the trace."""
        from scipy.ndimage import convolve1d

        places = self._places
        kernel = self._by.space.kernel
        per_bandwidth = _CELLS * (1 if kernel.is_gaussian else 4)
        steps = np.arange(1, (places[-1] - places[0]) * per_bandwidth / bw)
        edges = places.searchsorted(places[0] + steps * (bw / per_bandwidth))
        own = np.diff(self._totals[[0, *edges, -1]], axis=0)
        taps = kernel_at(kernel, abs(np.arange(-4 * _CELLS, 4 * _CELLS + 1)) / per_bandwidth)
        near = convolve1d(own, taps, axis=0, mode="constant")
        kept = slice(0, -2, 2 - degree)
        moments = near[:, kept, kept]
        inverse = np.linalg.inv(moments + _TINY * (1 + near[:, -1:, -1:]) * np.eye(len(moments[0])))
        # Each cell's residuals, of the response and of a constant, as combinations of the columns.
        residuals = np.zeros((len(own), own.shape[1], 2))
        residuals[:, kept] = -inverse @ near[:, kept, -2:]
        residuals[:, -2:] = np.eye(2)
        (squares, shared), (_, ones) = np.einsum("cij,cik->jk", residuals, own @ residuals)
        if not self._by.has_constant and ones > _TINY * len(places):
            squares -= shared * shared / ones
        trace = np.einsum("cij,cij->", inverse, own[:, kept, kept])
        return (max(squares, 0.0) + _TINY * self._totals[-1, -2, -2]) / len(places), float(trace)
