"""The default's one search, over degree and bandwidth together, for one regressor."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot
from ..bandwidth.search import Choice
from ..lazy import cached_property
from ..sums.lattice import FREEDOM, OPTIMISM, SQUARES, fit_level
from .dependence import Dependence
from .fit import mean_square
from .local_fit import Space

# What a fit is charged, in error variances: for each degree of freedom, and for its kind.
PER_PARAMETER = 2.5
ENTRY = {"constant": 0.0, "line": -0.4, "parabola": 3.0, "curve": 4.0}
# Once x plainly matters, a bend is no surprise, and a curve gets most of its charge back.
_PLAIN = 20
_REBATE = 3.0
_DECISIVE = 60  # error variances that no few outliers are likely to explain
_CAP = 3.5  # times the usual size
_CLOSE = 7.0  # error variances
_TOLERANCE = 4.0  # error variances, by which a bandwidth loses a factor e of its say
_COARSEST = 8  # cells
_FINEST = 1 << 21


class Candidate(NamedTuple):
    """A fit's degree and bandwidth, its penalised sum of squares and its trace.

    Its `lenient_score` is the same after a head start.
    """

    degree: int
    bw: float
    score: float
    freedom: float
    lenient_score: float


class Ladder:
    """Flat fits, and adaptive ones at bandwidths a factor of root two apart."""

    def __init__(self, space: Space) -> None:
        rows = space.rows
        margin = space.plain.margins[0]
        self._space = space
        self._latest: tuple[Floats, Floats, float, float] | None = None
        self._order = margin.order
        self._size = len(rows.x)
        self._x = space.warps[0](margin.rows * margin.scale)
        inside = self._x if rows.inside is None else self._x[rows.inside[margin.order]]
        self._counted = inside[0], inside[-1]
        self._weights = (
            np.empty(0) if margin.weights is None else margin.weights / margin.weights.mean()
        )
        # Unequal weights make a fit noisier than its trace says.
        self._unevenness = dot(self._weights, self._weights) / self._size or 1.0
        self._distinct = len(margin.distinct)
        line = space.projection
        square = (line.centred[:, 0] / (margin.extent * margin.scale)) ** 2
        self._bend = bend = line.remove(square[:, None])[:, 0]
        weighted = bend if rows.weights is None else bend * rows.weights
        self._bend_weights = weighted / ((self._distinct > 2 and dot(bend, weighted)) or math.inf)

    def choose(self, y: Floats, degree: int | None, dependence: Dependence | None) -> Choice:
        """Choose the bandwidth, and the degree unless it is given."""
        candidates = self.candidates(y, dependence)
        candidates = [each for each in candidates if degree in (None, each.degree)]
        best = _lowest(candidates)
        if (
            degree is None
            and best not in candidates[:2]
            and self._rests_on_outliers(y, candidates, dependence)
        ):
            best = _lowest(candidates[:2])
        best = _settle(best, candidates, self._size)
        tried: dict[int, list[tuple[float, ...]]] = {}
        for each in dict.fromkeys([best[:2], *(each[:2] for each in candidates)]):
            tried.setdefault(each[0], []).append((each[1],))
        # A kink can pass for a parabola, so a close curve sets the intervals.
        rival = min(
            candidates[3:] if degree is None else [], key=lambda each: each.score, default=best
        )
        is_close = (
            best[:2] == (2, math.inf)
            and rival.lenient_score < best.score
            and rival.freedom > best.freedom
        )
        rougher = (rival.degree, (rival.bw,)) if is_close else None
        return Choice(
            best.degree, (best.bw,), dict(sorted(tried.items())), adaptive=True, rougher=rougher
        )

    def _rests_on_outliers(
        self, y: Floats, candidates: list[Candidate], dependence: Dependence | None
    ) -> bool:
        """Tell whether a modest gain over the line goes once residuals and leverages are capped."""
        scores = [each.score for each in candidates]
        if min(scores[:2]) > min(scores) * (1 + _DECISIVE / self._size):
            return False
        rest = self._space.projection.residuals(y)
        cap = _CAP * np.partition(np.abs(rest), self._size // 2)[self._size // 2]
        leverages = self._root_leverages[1] * (self._size / 3) ** 0.5
        capped = rest.clip(-cap, cap) * np.minimum(_CAP / leverages, 1)
        kept = dot(capped, capped) / dot(rest, rest)
        if not 0 < kept < 0.9:
            return False
        again = self.candidates(
            capped, dependence and dependence._replace(variance=dependence.variance * kept)
        )
        return _lowest(again) in again[:2]

    def candidates(self, y: Floats, dependence: Dependence | None) -> list[Candidate]:
        """Score every fit that could win."""
        latest = self._latest  # The choice is made again once dependence is found.
        if latest is None or latest[0] is not y:
            latest = self._latest = y, *self._table(y)
        _, table, scale, rounding = latest
        degrees, bandwidths, squares, freedom, optimism = table
        squares = np.maximum(squares, 0) + rounding
        entries = np.full(len(squares), ENTRY["curve"])
        entries[:3] = ENTRY["constant"], ENTRY["line"], ENTRY["parabola"]
        # Where the noisiest rows have the most leverage, the trace flatters a fit.
        charged = np.maximum(freedom * self._unevenness, optimism * self._size / squares)
        charged = np.where(squares > 2 * rounding, charged, freedom)
        entries = np.array([entries, entries - _CLOSE])
        if dependence is None or dependence.pairs is None:
            room = np.maximum(1 - PER_PARAMETER / 2 * charged / self._size, 1e-3)
            scores = squares * np.exp(entries / self._size) / (room * room)
            is_related = scores[0, 0] > scores[0, 1:3].min() * math.exp(_PLAIN / self._size)
            if is_related and not self._space.rows.own_lags:
                scores[0, 3:] *= math.exp(-_REBATE / self._size)
        else:
            charges = PER_PARAMETER * charged + entries
            scores = squares + charges * self._inflation(
                table, dependence
            ) * dependence.variance / (scale * scale)
        scores[:, (degrees >= self._distinct) | (freedom > 0.6 * self._size)] = np.inf
        scores[:, 0] = np.minimum(scores[:, 0], 1e300)
        rows = (
            degrees.astype(int).tolist(),
            bandwidths.tolist(),
            scores[0].tolist(),
            freedom.tolist(),
            scores[1].tolist(),
        )
        return list(map(Candidate, *rows))

    def _table(self, y: Floats) -> tuple[Floats, float, float]:
        """Return every fit's statistics for y over a scale, that scale, and the rounding error."""
        line = self._space.projection
        centred = line.intercepts.remove(y[:, None])[:, 0]
        scale = float(np.abs(centred).max()) or 1.0
        centred /= scale
        rest = centred - line.centred[:, 0] * dot(centred, line.slope_weights[:, 0])
        rounding = self._size * (1e-12 + 4e-16 * abs(y[0]) / scale) ** 2
        table = np.array(self._flat_fits(centred, rest) + self._curves(rest, rounding)).T
        return table, scale, rounding

    def _flat_fits(self, centred: Floats, rest: Floats) -> list[list[float]]:
        rows = self._space.rows
        found = []
        for degree, residuals in enumerate(
            (centred, rest, rest - self._bend * dot(rest, self._bend_weights))
        ):
            squares = mean_square(residuals, rows) * rows.n_visits
            optimism = (
                mean_square(residuals * self._root_leverages[degree - 1], rows) if degree else 0
            )
            freedom = (degree + 1) * rows.n_visits / self._size
            found.append([degree, math.inf, squares, freedom, optimism * rows.n_visits])
        return found

    @cached_property
    def _root_leverages(self) -> Floats:
        line = self._space.projection.leverages
        leverages = np.minimum([line, line + self._bend * self._bend_weights], 0.5)
        return np.sqrt(leverages / (1 - leverages))

    def _curves(self, rest: Floats, rounding: float) -> list[list[float]]:
        """Step down until, given the noise in neighbours' differences, no finer fit could win."""
        y = rest.take(self._order)
        near, far = (
            dot(steps, steps) / (2 * len(steps) or 1) for steps in (y[1:] - y[:-1], y[2:] - y[:-2])
        )
        # Where y is nearly noiseless, neighbours differ by its slope, and more so further apart.
        noise = near if far < 1.3 * near else max(near - 0.7 * (far - near), 0.0)
        size = self._space.rows.n_visits
        # The lowest sum of squares that such noise could leave, to two of its errors.
        least = noise * size * (1 - 2 * math.sqrt(self._unevenness / size))
        best = dot(y, y) * size / self._size
        found: list[list[float]] = []
        cells = _COARSEST
        while (
            best > 2 * rounding
            and self._distinct > 2
            and cells <= min(32 * self._distinct, _FINEST)
        ):
            level = fit_level(self._x, y, self._weights, self._counted, cells, self._space.kernel)
            for bw, by_degree in zip(
                level.bandwidths.tolist(), level.statistics.tolist(), strict=True
            ):
                for degree, fit in enumerate(by_degree, 1):
                    found.append([degree, bw, fit[SQUARES], fit[FREEDOM], fit[OPTIMISM]])
                    best = min(best, fit[SQUARES] + PER_PARAMETER * noise * fit[FREEDOM])
            freedom = found[-2][3]
            if least + noise * freedom > best or freedom > min(0.5 * size, 0.95 * self._distinct):
                break
            cells *= 2
        return found

    def _inflation(self, table: Floats, dependence: Dependence) -> Floats:
        """Return how much more of the errors each fit takes up than of independent ones."""
        assert dependence.pairs is not None
        first, second, weights = dependence.pairs
        line = self._space.projection
        degrees, bandwidths, _, freedom, _ = table
        shared = [
            weights.sum(),
            self._size * dot(weights, line.centred[first, 0] * line.slope_weights[second, 0]),
            self._size * dot(weights, self._bend[first] * self._bend_weights[second]),
        ]
        extra = np.cumsum(shared)
        x = self._space.rows.x[:, 0]
        warp = self._space.warps[0]
        distance = np.abs(warp(x[first]) - warp(x[second])) / (self._x[-1] - self._x[0])
        bins = (-8 * np.log2(np.clip(distance, 2.0**-24, 1))).astype(int)
        by_distance = np.bincount(bins, weights)
        centres = (self._x[-1] - self._x[0]) * 2 ** (-(np.arange(len(by_distance)) + 0.5) / 8)
        squares = (centres / bandwidths[3:, None]) ** 2 * (
            1 if self._space.kernel.is_gaussian else 5
        )
        kernel = np.exp(-np.minimum(squares, 99) / 2) * (1 - squares * (degrees[3:, None] - 1) / 3)
        curves = freedom[3:] * (kernel @ by_distance)
        # A curve holds the line, so under positive dependence it takes up at least as much.
        curves = np.maximum(curves, min(extra[1], extra[2]) if extra[1] > 0 else -np.inf)
        return np.maximum(1 + np.append(extra, curves) / freedom, 0.1)


def _lowest(candidates: list[Candidate]) -> Candidate:
    return min(candidates, key=lambda each: each.score)


def _settle(best: Candidate, candidates: list[Candidate], size: int) -> Candidate:
    """Move a curve's bandwidth to the average of those that score about as well.

    The lowest point of a shallow criterion is mostly noise.
    """
    if best.bw == math.inf:
        return best
    rungs = [each for each in candidates if each.degree == best.degree and each.bw < math.inf]
    shares = [(best.score / each.score) ** (size / _TOLERANCE) for each in rungs]
    mean = sum(k * share for k, share in enumerate(shares)) / sum(shares)
    # Rounded, so that the last digits of the data cannot move it.
    return best._replace(bw=rungs[0].bw * 2 ** (-round(16 * mean) / 32))
