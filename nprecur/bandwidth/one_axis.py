"""The global search for one bandwidth.

A geometric grid runs down from the flat fit until no smaller bandwidth can win. Every dip that
could be the lowest is then refined. All work is in log h.
"""

import heapq
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

from ..kinds import Bounds
from ..sums.interface import Objective

_STEP = math.log(1.5)
_TIE = 1e-8  # relative differences below this are rounding, and go to the larger bandwidth
_THREAD_WORK = 20_000  # rows from which a second thread pays
_TINY = 100  # rows
_SMALL = 300
_LARGE = 100_000
Point = tuple[float, float]  # log h, and the criterion there


class _Landmarks(NamedTuple):
    """How to lay the grid over one sample."""

    widest: float
    bulk: float  # above it only outliers or the broadest trend matter, and steps are doubled
    floor: float  # below it most rows see only their nearest neighbours
    step: float
    patience: int  # decisive rises in a row that end the descent


class _Curve:
    """The values of a criterion found so far."""

    def __init__(self, criterion: Objective, exact: bool) -> None:
        self.criterion = criterion
        self.exact = exact
        self.values: dict[float, float] = {}
        self.best = math.inf
        self.threaded = criterion.size * (1 + criterion.leave_out / 4) >= _THREAD_WORK

    def __call__(self, at: float) -> float:
        return self._record(at, self.criterion((math.exp(at),), self.exact))

    def each(self, places: Iterator[float]) -> Iterator[Point]:
        """Yield places with their values. In a large sample a second thread works one ahead."""
        if not self.threaded:
            yield from ((at, self(at)) for at in places)
            return
        with ThreadPoolExecutor(1) as helper:
            for first in places:
                second = next(places, None)
                if second is not None:
                    ahead = helper.submit(self.criterion, (math.exp(second),), self.exact)
                yield first, self(first)
                if second is not None:
                    yield second, self._record(second, ahead.result())

    def _record(self, at: float, value: float) -> float:
        self.values[at] = value
        if value < self.best:
            self.best = value
        return value


def search_axis(criterion: Objective, bounds: Bounds, exact: bool = False) -> list[float]:
    """Return the bandwidths tried within `bounds`, which may include infinity, best first."""
    low, high = bounds
    curve = _Curve(criterion, exact)
    bottom = math.log(low) if low else -math.inf
    top = math.log(high)
    if curve(top) > 1e-28 and low < high:
        _descend(curve, bottom, top)
        if criterion.engine.kernel.is_gaussian:
            _split_flat_valleys(curve)
            _refine_dips(curve)
        else:
            _explore(curve)
    level = curve.best * (1 + _TIE) + 1e-28
    best = max(at for at, value in curve.values.items() if value <= level)
    if not exact and criterion.degree and 1e-28 < curve.best < 1e-10:
        return search_axis(criterion, bounds, True)  # The draft's own error could have decided.
    ends = {bottom: low, top: high}
    return [ends.get(at, math.exp(at)) for at in dict.fromkeys([best, *curve.values])]


def _descend(curve: _Curve, bottom: float, top: float) -> None:
    """Step down from the flat fit until the criterion has turned up for good, or gone still."""
    criterion = curve.criterion
    marks = _landmarks(curve.criterion)
    size = criterion.size
    blocks = criterion.leave_out
    start = min(marks.widest, top - _STEP)
    end = max(bottom, min(marks.floor, start) - 12 * _STEP)
    caution = 1 - 2 / math.sqrt(size) if size >= _TINY else -math.inf  # two errors of the noise
    hurry = False

    def grid() -> Iterator[float]:
        at = start
        while at > end + marks.step / 4:
            yield at
            at -= 2 * marks.step if hurry or at > marks.bulk else marks.step
        yield end

    previous = curve.values[top]
    above = start + marks.step
    rises = 0
    decisive = 0
    for at, value in curve.each(grid()):
        rise = value - previous
        previous = value
        stride = above - at
        above = at
        # Variance grows as 1/h, so a rise shows how much of it there is at the next step.
        variance = rise * math.exp(stride) / -math.expm1(-stride)
        lowest_next = caution * min(criterion.noise, curve.best) + variance
        rises = rises + 1 if rise > 0 else 0
        decisive = decisive + 1 if lowest_next > curve.best else 0
        if decisive >= marks.patience or (at < marks.floor and rise > -1e-7 * value):
            break
        # Blocks make small bandwidths costly, and thin the data as wider gaps would.
        lost = blocks > 0 and rises > 0 and value > 1.1 * curve.best and size >= _TINY
        if lost and at < marks.floor + math.log(1 + blocks / 4):
            break
        hurry = lost or (size >= _LARGE and rises >= 2 and value < 1.01 * criterion.noise)

    # A minimum can lie above the grid, where the fit is almost flat.
    at = start if start in curve.values else end
    while curve.values[at] == curve.best < curve.values[top] * (1 - _TIE) and at + 3 * _STEP < top:
        at += 2 * _STEP
        curve(at)


def _landmarks(criterion: Objective) -> _Landmarks:
    regressor = criterion.engine.margins[0]
    size = criterion.size
    smooth = criterion.engine.kernel.is_gaussian
    # A compact kernel needs about twice the Gaussian's bandwidth to smooth as much.
    unit = math.log(regressor.scale) + (0 if smooth else math.log(2))
    # In a small sample single rows make narrow dips anywhere, and looking for them is cheap.
    fineness = 1 if size >= _SMALL else 2
    return _Landmarks(
        widest=unit + math.log(2 * regressor.extent),
        bulk=unit + math.log(regressor.bulk * (4 if size < _LARGE else 0.25)),
        floor=unit + math.log(regressor.gap(0.25 if size >= _TINY else 0) / 2),
        step=_STEP / fineness,
        patience=fineness * (2 if smooth or size >= _LARGE else 3),
    )


def _split_flat_valleys(curve: _Curve) -> None:
    """Halve the steps where the criterion is so level that one row could make a second dip."""
    regressor = curve.criterion.engine.margins[0]
    one_row = curve.best / curve.criterion.size
    smooth_above = math.log(regressor.extent / 4) + math.log(regressor.scale)
    best = curve.best
    points = sorted(curve.values.items())
    for (low, left), (high, right) in pairwise(points):
        level = min(left, right) - best < one_row / 2 and max(left, right) - best < 2 * one_row
        if level and high < smooth_above and high - low > 0.75 * _STEP:
            curve((low + high) / 2)


def _refine_dips(curve: _Curve) -> None:
    """Refine the local minima of a smooth criterion, lowest first."""
    points = [(at, value) for at, value in sorted(curve.values.items()) if at < math.inf]
    # A minimum can also hide between an end of the user's set and its neighbour.
    for end, neighbour in ((0, 1), (-1, -2)):
        if len(points) > 1 and points[end][1] == curve.best:
            at = points[end][0] + (points[neighbour][0] - points[end][0]) / 50
            points.insert(1 if end == 0 else -1, (at, curve(at)))
    triples = zip(points, points[1:], points[2:], strict=False)
    dips = [(a, b, c) for a, b, c in triples if b[1] <= min(a[1], c[1])]
    for left, middle, right in sorted(dips, key=lambda dip: dip[1][1]):
        depth = max(left[1], right[1]) - middle[1]
        if depth > _TIE * middle[1] and middle[1] - depth / 2 < curve.best:
            _refine(curve, left, middle, right)


def _refine(curve: _Curve, left: Point, middle: Point, right: Point) -> None:
    """Close in on a bracketed minimum by parabolas, to about 0.2% in h."""
    low = left[0]
    high = right[0]
    known = [middle, left, right]
    for _ in range(12):
        (at, value), (second, second_value), (third, third_value) = known[:3]
        slope = (second_value - value) / (second - at)
        bend = ((third_value - value) / (third - at) - slope) / (third - second)
        step = (second - at) / 2 - slope / (2 * bend) if bend > 0 else math.inf
        # The vertex of a parabola is off by about half the product of its points' distances.
        if abs(step) + abs((second - at) * (third - at)) / 2 < 2e-3 or high - low < 6e-3:
            return
        wider = high - at if high - at > at - low else low - at
        if not low < at + step < high:
            step = 0.4 * wider
        elif abs(step) < 2e-3:
            step = math.copysign(2e-3, wider)
        if at + step in curve.values:
            return
        found = curve(at + step)
        if found < value:
            low, high = (at, high) if step > 0 else (low, at)
        else:
            low, high = (low, at + step) if step > 0 else (at + step, high)
        known = sorted([*known, (at + step, found)], key=lambda point: point[1])


def _explore(curve: _Curve) -> None:
    """Search a jagged criterion by halving the intervals most likely to hold a lower value.

    This is Kushner's rule, which treats the criterion between known points as a Brownian bridge.
    Jaggedness fades as the sample grows, and the budget with it.
    """
    size = curve.criterion.size
    budget = min(max(round(900 / size**0.5), 8), 60)
    for share in (0.3, 0.05):
        goal = curve.best * (1 - share / size)

        def interval(low: float, high: float, goal: float = goal) -> tuple[float, float, float]:
            above = max(curve.values[low] - goal, 0) * max(curve.values[high] - goal, 0)
            return above / (high - low) if high - low > 1e-4 else math.inf, low, high

        places = sorted(at for at in curve.values if at < math.inf)
        queue = sorted(interval(low, high) for low, high in pairwise(places))
        for _ in range(budget // 4 if queue else 0):
            chosen = [heapq.heappop(queue)[1:] for _ in range(min(2, len(queue)))]
            list(curve.each((low + high) / 2 for low, high in chosen))
            for low, high in chosen:
                heapq.heappush(queue, interval(low, (low + high) / 2))
                heapq.heappush(queue, interval((low + high) / 2, high))
