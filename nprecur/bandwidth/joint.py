"""The search for several bandwidths at once.

It starts from each regressor's own best bandwidth, and from the best common one. Local descents
then alternate with scans along each regressor, which find the valleys that a descent cannot.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..blas import one_blas_thread
from ..kinds import Bandwidth, Bounds, Box
from ..progress import Progress
from ..sums.interface import Objective
from .one_axis import search_axis

_TIE = 1e-6  # a regressor that gains less than this share of the criterion is smoothed out
_EXACT = 1e-24  # scaled criteria below this are rounding
_HOPELESS = 0.3  # a scan ends once it has risen by this share of its lowest value
_WASTED = 300  # or, along one regressor, by what this many needless parameters cost
_PROMISING = 10  # a start is within this many error variances of the lowest sum of squares
_ROUNDS = 6
_MOST_STARTS = 4
_SMALL = 600  # rows below which single ones make narrow valleys, and scans are finer
Place = tuple[float, ...]


class _Continuous:
    """A bandwidth as a coordinate that is 0 for a flat fit and then grows like -log h."""

    step = 0.5

    def __init__(self, spread: float, floor: float, bounds: Bounds) -> None:
        self._spread = spread
        self._ends = (bounds[1], max(bounds[0], min(floor, bounds[1])))
        self.first, self.last = map(self.place, self._ends)

    def place(self, bw: float) -> float:
        return math.log(math.hypot(1, self._spread / bw))

    def bandwidth(self, place: float) -> float:
        if not self.first < place < self.last:
            return self._ends[place > self.first]
        return self._spread * math.exp(-place) / math.sqrt(-math.expm1(-2 * place))

    def grid(self, fineness: int) -> Floats:
        inner = np.arange(self.first + self.step / 3, self.last, self.step / fineness)
        return np.unique([self.first, *inner, self.last])


class _Category(_Continuous):
    """A category's weight as a coordinate that is 0 for a weight of one, and finite for zero."""

    step = 1.0

    def __init__(self, rows: int, bounds: Bounds) -> None:
        super().__init__(0.1 / rows, 0.0, bounds)

    def place(self, bw: float) -> float:
        return math.log((1 + self._spread) / (bw + self._spread))

    def bandwidth(self, place: float) -> float:
        if not self.first < place < self.last:
            return self._ends[place > self.first]
        return max((1 + self._spread) * math.exp(-place) - self._spread, 0.0)


class _Surface:
    """The values of a criterion found so far."""

    def __init__(self, criterion: Objective, axes: list[_Continuous], bar: Progress) -> None:
        self.criterion = criterion
        self.axes = axes
        self._bar = bar
        self.values: dict[Place, float] = {}
        self.valleys: list[Place] = []  # where descents ended
        self.smooth = criterion.engine.kernel.is_gaussian

    @property
    def best(self) -> Place:
        return min(self.values, key=self.values.__getitem__)

    def bandwidths(self, place: Place) -> tuple[float, ...]:
        return tuple(axis.bandwidth(at) for axis, at in zip(self.axes, place, strict=True))

    def clip(self, place: Place | Floats) -> Place:
        return tuple(
            min(max(float(at), a.first), a.last) for a, at in zip(self.axes, place, strict=True)
        )

    def __call__(self, place: Place | Floats) -> float:
        place = self.clip(place)
        if place not in self.values:
            self.values[place] = self.criterion(self.bandwidths(place), exact=False) + _EXACT
            self._bar.advance()
        return self.values[place]


@one_blas_thread()
def search_jointly(criterion: Objective, bounds: Box) -> list[Bandwidth]:
    """Return the bandwidths tried, each within its bounds, best first."""
    with Progress("Choosing bandwidths", " trials") as bar:
        surface = _Surface(criterion, list(_axes(criterion, bounds)), bar)
        flat = tuple(axis.first for axis in surface.axes)
        best = flat
        if surface(flat) > 2 * _EXACT and any(axis.first < axis.last for axis in surface.axes):
            _search(surface, _own_solutions(surface, bounds))
            best = _smooth_out(surface)
    return list(dict.fromkeys(map(surface.bandwidths, [best, *surface.values])))


def _search(surface: _Surface, own: list[float]) -> None:
    flat = tuple(axis.first for axis in surface.axes)
    regressors = range(len(own))
    starts = [*(_moved(flat, k, own[k]) for k in regressors), surface.clip(0.8 * np.array(own))]
    if len(own) > 1:
        # A pure interaction shows only once both of its bandwidths are small.
        middling = surface.clip(tuple(4 * axis.step / len(own) for axis in surface.axes))
        starts += _scan_diagonal(surface)
        starts += [dip for k in regressors for dip in _scan(surface, middling, k, own[k])]
    _descend_from(surface, starts)
    for _ in range(_ROUNDS):
        best = surface.best
        _descend_from(surface, [dip for k in regressors for dip in _scan(surface, best, k, own[k])])
        if surface(surface.best) > surface(best) * (1 - _TIE):
            return


def _axes(criterion: Objective, bounds: Box) -> Iterator[_Continuous]:
    # A compact kernel needs about twice the Gaussian's bandwidth to smooth as much.
    widening = 1 if criterion.engine.kernel.is_gaussian else 2
    for k, limits in enumerate(bounds):
        margin = criterion.engine.margins.get(k)
        if margin is None:
            yield _Category(len(criterion.engine.rows.x), limits)
        else:
            spread = (margin.rows.std() or 1.0) * margin.scale * widening
            floor = margin.gap(0.25) * margin.scale / 8 if margin.extent else math.inf
            yield _Continuous(float(spread), floor, limits)


def _own_solutions(surface: _Surface, bounds: Box) -> list[float]:
    """Return where each regressor is best on its own."""
    flat = tuple(axis.first for axis in surface.axes)
    places = []
    for k, axis in enumerate(surface.axes):
        alone = surface.criterion.alone(k)
        if alone is None:
            places.append(min(_scan(surface, flat, k, 0.0), key=surface)[k])
        else:
            places.append(min(axis.place(search_axis(alone, bounds[k])[0]), axis.last))
    return places


def _moved(place: Place, k: int, to: float) -> Place:
    return (*place[:k], float(to), *place[k + 1 :])


def _scan(surface: _Surface, through: Place, k: int, at_least: float) -> list[Place]:
    """Return the dips along one regressor, with the others held."""
    grid = surface.axes[k].grid(_fineness(surface))
    grid = np.unique([*grid[abs(grid - through[k]) > 0.1], through[k]])
    places = [_moved(through, k, at) for at in grid]
    rise = min(_HOPELESS, _WASTED / surface.criterion.size)
    last_needed = int(grid.searchsorted(max(at_least, through[k])))
    return _dips(surface, places, last_needed, rise, isinstance(surface.axes[k], _Category))


def _scan_diagonal(surface: _Surface) -> list[Place]:
    """Return the dips where all bandwidths shrink together, as a pure interaction needs."""
    steps = np.array([axis.step for axis in surface.axes]) / _fineness(surface)
    count = max(axis.last / step for axis, step in zip(surface.axes, steps, strict=True))
    places = [surface.clip(steps * (k + 0.5)) for k in range(int(count) + 1)]
    return _dips(surface, places, 0, _HOPELESS, False)


def _fineness(surface: _Surface) -> int:
    return 1 if surface.smooth and surface.criterion.size >= _SMALL else 2


def _dips(
    surface: _Surface, places: list[Place], at_least: int, rise: float, settles: bool
) -> list[Place]:
    """Walk along some places, past the one numbered `at_least`, and return the local minima.

    A category `settles` as its weight nears zero, so the walk can then skip to the end.
    """
    places = list(places)
    values = []
    for k, place in enumerate(places):
        values.append(surface(place))
        if k > at_least and values[-1] > max(values[-2], (1 + rise) * min(values)):
            break
        if (
            settles
            and k > max(at_least, 4)
            and 0 <= values[-3] - values[-1] < 10 * _TIE * values[-1]
        ):
            del places[k + 1 : -1]
    around = [math.inf, *values, math.inf]
    return [places[k] for k, value in enumerate(values) if around[k] > value <= around[k + 2]]


def _descend_from(surface: _Surface, starts: list[Place]) -> None:
    """Descend from the starts that could lead to a lower valley."""
    steps = np.array([axis.step for axis in surface.axes])
    for start in sorted(set(starts), key=lambda place: (surface(place), place))[:_MOST_STARTS]:
        distances = [np.max(abs(np.subtract(start, end)) / steps) for end in surface.valleys]
        excess = (surface(start) / surface(surface.best) - 1) * surface.criterion.size
        if excess < _PROMISING and min(distances, default=math.inf) > (0.4 if excess > 0 else 0.05):
            surface.valleys.append(_descend(surface, start, steps))


def _descend(surface: _Surface, start: Place, steps: Floats) -> Place:
    from scipy.optimize import minimize

    level = surface(start)
    limits = [(axis.first, axis.last) for axis in surface.axes]

    def height(place: Floats) -> float:
        return 10 * math.log(surface(place) / level)  # which gives a curvature near one

    options: dict[str, object] = {
        "eps": 1e-3,
        "ftol": 2e-6,
        "gtol": 1e-3,
        "maxls": 8,
        "maxiter": 60,
    }
    if not surface.smooth:  # The criterion is jagged, so its gradient misleads.
        inward = np.where(np.add(start, steps / 2) < [high for _, high in limits], steps, -steps)
        simplex = [start, *(surface.clip(corner) for corner in start + np.diag(inward / 2))]
        options = {"initial_simplex": simplex, "xatol": 0.01, "fatol": 1e-3}
    method = "L-BFGS-B" if surface.smooth else "Nelder-Mead"
    return surface.clip(minimize(height, start, method=method, bounds=limits, options=options).x)


def _smooth_out(surface: _Surface) -> Place:
    """Give each near tie to the flat fit."""
    best = surface.best
    level = surface(best) * (1 + _TIE)
    for k, axis in enumerate(surface.axes):
        flatter = _moved(best, k, axis.first)
        best = flatter if surface(flatter) <= level else best
    return best
