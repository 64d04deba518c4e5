"""A coordinate in which a regressor's rows are spread more evenly.

Equal steps in it are long where rows are sparse, so one bandwidth there is a window that adapts.
"""

import math

import numpy as np

from ..arrays import Floats
from .compiling import compiled
from .margin import Margin

_PILOT_NODES = 4  # the pilot density's bandwidth, in steps of a tenth of the spread
_PILOT = np.exp(-0.5 * (np.arange(-16, 17) / _PILOT_NODES) ** 2)
_POWER = 0.55
_SPARSEST = 0.015  # added to the density, as a share of its peak, so that windows stay bounded
_REACH = 20  # spreads beyond the outer deciles, from where the coordinate grows like a logarithm


class Warp:
    """The integral of a power of a pilot density, as a cubic spline on an even lattice.

    Its slope is about one at a typical row.
    """

    def __init__(self, margin: Margin) -> None:
        x = margin.rows
        outer = len(x) // 10
        lower = x[outer]
        upper = x[-1 - outer]
        spread = min(float(x.std()), (upper - lower) / 1.28 or math.inf)
        low = max(x[0], lower - _REACH * spread)
        high = min(x[-1], upper + _REACH * spread)
        step = spread / 10
        half = math.ceil((high - low) / 2 / step + 1.25)
        origin = (low + high) / 2 - half * step
        counts = np.zeros(2 * half + 1)
        _bin(x[x.searchsorted(low) : x.searchsorted(high, "right")], origin, step, counts)
        density = np.convolve(counts, _PILOT)[len(_PILOT) // 2 :][: len(counts)]
        logs = _POWER * np.log(density + _SPARSEST * density.max())
        self._speeds = np.exp(logs - counts @ logs / counts.sum())
        self._before = self._speeds.cumsum() - self._speeds
        self._lattice = np.array([origin, step, low, high]) * margin.scale
        self.low = margin.low
        self.high = margin.high

    def __call__(self, x: Floats) -> Floats:
        """Return the coordinate. Beyond the data it grows as x does."""
        return self._evaluate(x, False)

    def slope(self, x: Floats) -> Floats:
        """Return the coordinate's derivative."""
        return self._evaluate(x, True)

    def _evaluate(self, x: Floats, slope: bool) -> Floats:
        out = np.array(x, float)
        _spline(out, self._lattice, self.low, self.high, self._speeds, self._before, slope)
        return out


@compiled
def _bin(x: Floats, origin: float, step: float, counts: Floats) -> None:
    """Share each row between the two nodes around it."""
    for value in x:
        place = (value - origin) / step
        node = np.uint64(place)
        counts[node] += 1 - (place - node)
        counts[node + np.uint64(1)] += place - node


@compiled
def _spline(
    x: Floats,
    lattice: Floats,
    first: float,
    last: float,
    speeds: Floats,
    before: Floats,
    slope: bool,
) -> None:
    """Replace x by the coordinate, or by its slope, which is a quadratic B-spline of `speeds`."""
    origin = lattice[0]
    step = lattice[1]
    low = lattice[2]
    high = lattice[3]
    for i in range(len(x)):
        seen = min(max(x[i], first), last)
        near = min(max(seen, low), high)
        place = (near - origin) / step + 0.5
        node = np.uint64(place)
        t = place - node
        left = speeds[node - np.uint64(1)]
        middle = speeds[node]
        right = speeds[node + np.uint64(1)]
        bend = left - 2 * middle + right
        speed = (left + middle) / 2 + t * (middle - left + t * bend / 2)
        tail = abs(seen - near) / (10 * step)
        if slope:
            x[i] = speed / (1 + tail) if seen == x[i] else 1.0
            continue
        area = before[node] + (middle - left) / 6
        area += t * ((left + middle) / 2 + t * ((middle - left) / 2 + t * bend / 6))
        if tail:
            area += math.copysign(10 * speed * math.log1p(tail), seen - near)
        x[i] = area * step + (x[i] - seen)
