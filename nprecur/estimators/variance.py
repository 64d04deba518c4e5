"""The conditional variance: the paper's, and one that cannot collapse on a few rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Floats, mean_of
from ..bandwidth.folds import Folds, others
from ..bandwidth.search import Choice, Request, minimise, warn_of_edges
from ..kinds import CONTINUOUS, Bandwidth, flat_bandwidth
from ..lazy import cached_property
from ..sums.interface import FitRule
from .fit import Fit
from .local_fit import LocalFit, Space
from .regression import Regression

_Width = TypeVar("_Width", float, Floats)
TOP_UP = 10.0  # rows' worth of a wider window, added to each
_WIDER = 4.0
_CHARGE = 1.6  # for the square root of a factor's degrees of freedom
_MOST_FACTORS = 3
_MOST_LEVELS = 50


class Factor(NamedTuple):
    """One factor of a variance: its regressors, its values, and the kernel fit that it follows.

    Its band is built on a fit that may be `rougher`.
    """

    positions: list[int]
    value: Callable[[Floats | None], Floats]
    fit: LocalFit
    rougher: Callable[[], LocalFit]


class Variance(ABC):
    """A variance function. Methods take finite points, or None for the sample."""

    choice: Choice
    factors: list[Factor]

    @abstractmethod
    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Evaluate the variance."""

    @abstractmethod
    def cv(self, bw: Bandwidth) -> float:
        """Evaluate the criterion."""

    def noise(self, points: Floats | None) -> Floats:
        """Return s^2, the variance behind standard errors."""
        return self(points)

    @cached_property
    def in_sample(self) -> Floats:
        """`noise` in each row."""
        return self.noise(None)


class PaperVariance(Variance):
    """The kernel mean of the squared residuals, with least-squares cross-validation."""

    def __init__(self, regression: Regression, mean: Fit, request: Request) -> None:
        self._regression = regression
        self._mean = mean
        self._space = regression.space_of(range(len(mean.rows.kinds)))
        self._squares = self._space.plain.smoother(mean.residuals**2, centre=False)
        if request.choice is not None or request.bw is not None:
            self.choice = request.choice or Choice(0, request.bw or (), {0: [request.bw or ()]})
        else:
            self.choice = minimise(self._squares.criterion(0, regression.block), request.bounds)
            warn_of_edges(self.choice.bw, request.bounds, mean.rows.kinds, "bw_var_set")
        fit = LocalFit(self._space, mean.residuals**2, self.choice)
        self.factors = [Factor(list(range(len(self.choice.bw))), self, fit, lambda: fit)]

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        rule = FitRule(0, nearest_if_empty=nearest_if_empty)
        return np.maximum(self._squares.fit(self.choice.bw, rule, points), 0)

    def cv(self, bw: Bandwidth) -> float:
        return self._squares.criterion(0, self._regression.block).value(bw)

    def noise(self, points: Floats | None) -> Floats:
        # An isolated row fits itself, and would show no noise in its own residual.
        return np.maximum(self._left_out(self.choice.bw, FitRule(0, 0, True, True), points), 0)

    @cached_property
    def _left_out(self) -> Callable[[Bandwidth, FitRule, Floats | None], Floats]:
        squares = self._mean.left_out_residuals(self._regression.block) ** 2
        return self._space.plain.smoother(squares, centre=False).fit


class SafeVariance(Variance):
    """A level times a factor for each regressor that matters, chosen by log v + e^2 / v."""

    def __init__(self, regression: Regression, mean: Fit, request: Request) -> None:
        self._regression = regression
        self._adaptive = mean.choice.adaptive
        rows = mean.rows
        squares = honest_residuals(mean) ** 2
        self._level = mean_of(squares, rows.weights)
        self._squares = squares / self._level if self._level else np.ones(len(squares))
        self._flat = flat_bandwidth(rows.kinds)
        self._searches: dict[int, _Search] = {}
        self.choice = request.choice or self._choose()

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        variance = np.full(len(self._squares if points is None else points), self._level)
        for positions, value, *_ in self._fitted_factors:
            variance *= value(None if points is None else points[:, positions])
        return variance

    def cv(self, bw: Bandwidth) -> float:
        loss = 1.0
        squares = self._squares
        for k in self._varying(bw):
            losses = self._search(k).losses(squares, np.array([bw[k], self._flat[k]]))
            loss += losses[0] - losses[1]
            squares = squares / self._factor(k, bw[k], squares).value(None)
        return loss + math.log(self._level or 1e-300)

    @cached_property
    def factors(self) -> list[Factor]:
        """The factors, or a flat one if nothing matters, so that a band can still bend."""
        kinds = self._regression.rows.kinds
        k = kinds.index(CONTINUOUS) if CONTINUOUS in kinds else 0
        return self._fitted_factors or [self._factor(k, self._flat[k], self._squares)]

    @cached_property
    def _fitted_factors(self) -> list[Factor]:
        found: list[Factor] = []
        squares = self._squares
        for k in self._varying(self.choice.bw):
            squares = squares / found[-1].value(None) if found else squares
            found.append(self._factor(k, self.choice.bw[k], squares))
        return found

    def _varying(self, bw: Bandwidth) -> list[int]:
        return [k for k, flat in enumerate(self._flat) if bw[k] < flat]

    def _choose(self) -> Choice:
        """Add factors one at a time, each time the one that lowers the loss most."""
        rows = self._regression.rows
        bw = self._flat
        tried = [bw]
        squares = self._squares
        waiting = [
            k
            for k, (kind, column) in enumerate(zip(rows.kinds, rows.x.T, strict=True))
            if column.min() < column.max() and (kind == CONTINUOUS or column.max() < _MOST_LEVELS)
        ]
        for left in range(min(_MOST_FACTORS, len(waiting)), 0, -1):
            found = {k: self._search(k).best(squares) for k in waiting}
            k = max(found, key=lambda k: found[k][0])
            gain, best, ladder = found[k]
            tried += [(*bw[:k], each, *bw[k + 1 :]) for each in ladder]
            if gain <= 0:
                break
            bw = (*bw[:k], best, *bw[k + 1 :])
            waiting.remove(k)
            squares = squares / self._factor(k, best, squares).value(None) if left > 1 else squares
        return Choice(0, bw, {0: list(dict.fromkeys([bw, *tried]))}, adaptive=True)

    def _search(self, k: int) -> "_Search":
        if k not in self._searches:
            space = self._regression.space_of([k])
            self._searches[k] = _Search(
                space, self._adaptive, self._regression.block, self._regression.squares_inflation
            )
        return self._searches[k]

    def _factor(self, k: int, bw: float, squares: Floats) -> Factor:
        space = self._regression.space_of([k])
        fit = LocalFit(space, squares, Choice(0, (bw,), {}, self._adaptive))
        smoother = fit.engine.smoother(squares, centre=False)
        weights = space.rows.weights
        extra = TOP_UP * (1.0 if weights is None else weights.mean())

        def value(points: Floats | None) -> Floats:
            at = fit.coordinates(points)
            factor = np.full(1, mean_of(squares, weights))
            for width in (_widen(bw, space), bw):
                mass, total = smoother.totals((width,), at)
                factor = (np.maximum(total, 0) + extra * factor) / (mass + extra)
            return factor

        def rougher() -> LocalFit:
            return LocalFit(
                space, squares, fit.choice._replace(bw=(self._search(k).rival(squares, bw),))
            )

        return Factor([k], value, fit, cache(rougher))


class _Search:
    """The left-out loss of one regressor's factor, on a ladder of bandwidths."""

    def __init__(self, space: Space, adaptive: bool, block: int, inflation: float) -> None:
        rows = space.rows
        size = len(rows.x)
        x = space.coordinates(rows.x, tuple(space.warps) if adaptive else ())[:, 0]
        self._space = space
        self._inflation = inflation
        self._unit = 1.0
        if space.continuous:
            count = 2 ** round(math.log2(max(min(size / 10, 2.5 * math.sqrt(size)), 16)))
            # A few far rows would leave the others in one cell.
            margin = space.plain.margins[0]
            low, high = x[margin.order[[size // 500, -1 - size // 500]]]
            low, high = (low, high) if low < high else (x.min(), x.max())
            self._unit = (high - low) / count
            x = ((x - low) / self._unit).clip(0, count - 1)
            steps = np.arange(round(math.log2(count)) + 1)
            self._ladder = (high - low) / 2.0**steps * (1 if space.kernel.is_gaussian else 2)
            self._freedom = 0.4 * 2.0**steps
        else:
            self._ladder = np.array([0.3, 0.1, 0.03, 0.01, 0.0])
            self._freedom = x.max() * (1 - self._ladder) ** 2
        cells = x.astype(np.int64)
        self._folds = Folds(
            cells, not space.continuous, rows.timeline, block, rows.weights, space.kernel
        )
        self._counts = self._folds.table()

    def rival(self, squares: Floats, bw: float) -> float:
        """Return the narrowest bandwidth that does about as well as any, or as `bw`."""
        losses = self.losses(squares, np.append(bw, self._ladder)) * len(squares)
        return float(self._ladder[losses[1:] <= losses.min() + self._inflation].min(initial=bw))

    def best(self, squares: Floats) -> tuple[float, float, list[float]]:
        """Return the gain over a constant after a charge, the bandwidth and those tried."""
        losses = self.losses(squares, np.append(self._space.flat, self._ladder))
        # Heavy tails and overlap make chance gains larger.
        luck = max(float(np.minimum(squares, 25).var()) / 2, 1) * self._inflation
        gains = (losses[0] - losses[1:]) * len(squares) - _CHARGE * luck * np.sqrt(
            1 + self._freedom
        )
        best = int(gains.argmax())
        return float(gains[best]), float(self._ladder[best]), self._ladder.tolist()

    def losses(self, squares: Floats, bandwidths: Floats) -> Floats:
        """Return the mean loss at each bandwidth."""
        tables = np.array([self._counts, self._folds.table(squares)])
        rest = others(tables)
        narrow = (bandwidths / self._unit).round(9).tolist()
        wide = (_widen(bandwidths, self._space) / self._unit).round(9).tolist()
        distinct = list(dict.fromkeys(narrow + wide))
        sums = self._folds.smooth(rest, np.array(distinct))
        sums[:, 0] += TOP_UP
        factor = (rest[1].sum(axis=1) / np.maximum(rest[0].sum(axis=1), 1e-9))[:, None] + 1e-9
        for widths in (wide, narrow):
            part = [distinct.index(width) for width in widths]
            factor = (sums[part, 1] + TOP_UP * factor) / sums[part, 0]
        counts, totals = tables.reshape(2, -1)
        factor = factor.reshape(len(bandwidths), -1)
        losses = np.einsum("ij,j->i", np.log(factor), counts) + (totals / factor).sum(axis=1)
        return losses / len(squares)


def _widen(bw: _Width, space: Space) -> _Width:
    return bw * _WIDER if space.continuous else bw ** (1 / _WIDER)


def honest_residuals(mean: Fit) -> Floats:
    """Return left-out residuals, limited where a row is so isolated that they are mostly bias."""
    left_out = mean.left_out_residuals(0)
    sizes = np.abs(left_out[:: 1 + len(left_out) // 20_000])
    limit = np.abs(mean.residuals) + 3 * np.partition(sizes, len(sizes) // 2)[len(sizes) // 2]
    return left_out.clip(-limit, limit)
