"""The weights of one local fit, worked out point by point.

This is the definition of the estimator, shrinking included. The fast path hands over every target
whose kernel sums cannot give the same answer.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .boxes import Window, bisect_near
from .compiling import compiled, inlined
from .interface import FitRule
from .kernels import UNDERFLOW, Profile, decay, weigh
from .lanes import WIDTH, add_to, load, load_until, magnitude, spread, store, total, where

_NEGLIGIBLE = 60.0  # log of the weight ratio at which a Gaussian source stops mattering
_SAME_POINT = 1e-9  # in units: closer values, such as 0.3 and 0.1 + 0.2, support no further degree
# Rows of the small matrix: the Gram matrix comes first, then the orthogonal polynomials.
_POLYNOMIAL = 4
_NODES = 8
_VALUES = 9
_SLOPES = 10
_RESULT = 11
_LANES = 12


class PointScratch(NamedTuple):
    """The memory that `local_weights` needs."""

    weights: Floats
    counts: Floats
    small: Floats


class Excluded(NamedTuple):
    """The rows that a fit leaves out."""

    sources: Integers
    weights: Floats


NOBODY = Excluded(np.empty(0, np.int64), np.empty(0))


def point_scratch(sources: int) -> PointScratch:
    """Allocate memory for windows of up to this many sources."""
    return PointScratch(
        np.empty(sources + WIDTH), np.empty(sources + 2 * WIDTH), np.empty((_LANES + 2, WIDTH))
    )


@inlined
def _admit(window: Window, excluded: Excluded, low: int, high: int, counts: Floats) -> None:
    """Count the admissible rows at each source from `low` to `high`."""
    for i in range(low, high, WIDTH):
        store(counts, i - low, load_until(window.weights, (0, i), high, 0.0))
    spare = high - low + WIDTH  # rows outside the range go to spare cells, which saves a branch
    for k in range(len(excluded.sources)):
        cell = min(
            np.uint64(excluded.sources[np.uint64(k)] - low), np.uint64(spare + (k & (WIDTH - 1)))
        )
        rest = counts[cell] - excluded.weights[np.uint64(k)]
        counts[cell] = rest if rest > 0.5 else 0.0  # Any row weighs at least one.
    store(counts, high - low, spread(0.0))


@inlined
def _nearest(
    window: Window, target: float, excluded: Excluded, wanted: int, counts: Floats
) -> tuple[int, float]:
    """Find the nearest admissible source, and the distance within which `wanted` of them lie."""
    x = window.x
    own = excluded.sources[len(excluded.sources) // 2] if len(excluded.sources) else 0
    right = bisect_near(x, own, target, 0.0)
    left = right - 1
    low = max(right - len(excluded.sources) - wanted, 0)
    high = min(right + len(excluded.sources) + wanted, len(x))
    _admit(window, excluded, low, high, counts)
    nearest = -1
    distance = 0.0
    for _ in range(wanted):
        while left >= low and counts[np.uint64(left - low)] == 0:
            left -= 1
        while right < high and counts[np.uint64(right - low)] == 0:
            right += 1
        if right < high and (left < low or x[right] - target < target - x[left]):
            source = right
            right = right + 1
        elif left >= low:
            source = left
            left = left - 1
        else:
            break
        nearest = source if nearest < 0 else nearest
        distance = abs(float(x[source]) - target)
    return nearest, distance


@inlined
def _place_nodes(window: Window, low: int, high: int, degree: int, work: PointScratch) -> int:
    """Choose the nodes of a Newton basis and form its Gram matrix. Returns the degree reached.

    Each node is the source where the last polynomial weighs most. The next then vanishes there
    exactly, which keeps the fit accurate when weights differ by hundreds of orders of magnitude.
    """
    x = window.x
    small = work.small
    scale = 1 / window.unit
    for k in range(1, degree + 1):
        heaviest = spread(0.0)
        place = spread(0.0)
        with0 = with1 = with2 = own = spread(0.0)
        for i in range(low, high, WIDTH):
            position = load_until(x, i, high, small[_NODES, 0])
            first = (position - small[_NODES, 0]) * scale
            second = first * (position - small[_NODES, 1]) * scale
            last = first if k == 1 else second
            if k == 3:
                last *= (position - small[_NODES, 2]) * scale
            term = load(work.weights, i - low) * load(work.counts, i - low) * last
            with0 += term
            with1 += term * first
            with2 += term * second
            term *= last
            own += term
            place = where(term > heaviest, position, place)
            heaviest = where(term > heaviest, term, heaviest)
        store(small, (_LANES, 0), heaviest)
        store(small, (_LANES + 1, 0), place)
        lane = 0
        for other in range(1, WIDTH):
            lane = other if small[_LANES, other] > small[_LANES, lane] else lane
        small[_NODES, k] = node = small[_LANES + 1, lane]
        for j in range(k):
            if small[_LANES, lane] < 1e-270 or abs(node - small[_NODES, j]) * scale < _SAME_POINT:
                return k - 1
        small[k, 0] = total(with0)
        small[k, 1] = total(with1)
        small[k, 2] = total(with2)
        small[k, k] = total(own)
    return degree


@inlined
def _combine(
    rank: int, derivative: int, shrinkage: float, target: float, scale: float, small: Floats
) -> None:
    """Orthogonalise the Newton basis, and find the combination of it that gives the weights."""
    value = 1.0
    slope = 0.0
    store(small, (_RESULT, 0), spread(0.0))
    for k in range(rank + 1):
        store(small, (_POLYNOMIAL + k, 0), spread(0.0))
        small[_POLYNOMIAL + k, k] = 1.0
        small[_VALUES, k] = value
        small[_SLOPES, k] = slope
        for j in range(k):
            for earlier in range(j):
                small[k, j] -= small[k, earlier] * (small[j, earlier] / small[earlier, earlier])
            share = small[k, j] / small[j, j]
            small[k, k] -= share * small[k, j]
            small[_VALUES, k] -= share * small[_VALUES, j]
            small[_SLOPES, k] -= share * small[_SLOPES, j]
            add_to(small, (_POLYNOMIAL + k, 0), -share * load(small, (_POLYNOMIAL + j, 0)))
        norm = max(small[k, k], small[_VALUES, k] ** 2 * shrinkage)
        gain = small[_SLOPES if derivative else _VALUES, k] / norm
        add_to(small, (_RESULT, 0), gain * load(small, (_POLYNOMIAL + k, 0)))
        step = (target - small[_NODES, k]) * scale
        slope = value + slope * step
        value = value * step


@compiled
def local_weights(
    window: Window,
    kernel: Profile,
    rule: FitRule,
    target: float,
    excluded: Excluded,
    work: PointScratch,
) -> tuple[int, int, int]:
    """Put in ``work.weights`` the weight of one row at each source near the target.

    Returns the range of sources and the degree that they could support,
    which is -1 if the window is empty. Slopes are per unit.
    """
    x = window.x
    bw = window.bw
    scale = 1 / window.unit
    degree = rule.degree
    weights, counts, small = work
    nearest, far = _nearest(window, target, excluded, degree + 1, counts)
    if nearest < 0:
        return 0, 0, -1
    anchor = x[nearest]
    near = abs(anchor - target)
    radius = bw
    if kernel.inner == 0:
        radius = min(
            math.hypot(far, bw * math.sqrt(2 * _NEGLIGIBLE)),
            math.hypot(near, bw * math.sqrt(2 * UNDERFLOW)),
        )
    elif near > bw or (near == bw and kernel.outer > 0):
        if not rule.nearest_if_empty:
            return 0, 0, -1
        kernel = Profile(2, 0, 0)
        radius = near
        degree = 0
    low = bisect_near(x, nearest, target, -radius * (1 + 4e-16) - 5e-324)
    high = bisect_near(x, nearest, target, radius)
    _admit(window, excluded, low, high, counts)

    mass = squares = spread(0.0)
    for i in range(low, high, WIDTH):
        position = load_until(x, i, high, anchor)
        rows = load(counts, i - low)
        if kernel.inner == 0:
            # Relative to the nearest source, so that the weights cannot all underflow.
            outward = ((position - target) + (anchor - target)) / bw
            weight = decay(magnitude((position - anchor) / bw * outward) * 0.5, True)
        else:
            weight = weigh(position - target, radius, kernel, True)
        weight = where(rows > 0.0, weight, 0.0)
        store(weights, i - low, weight)
        mass += weight * rows
        squares += weight * weight * rows

    small[0, 0] = total(mass)
    store(small, (_NODES, 0), spread(anchor))
    rank = _place_nodes(window, low, high, degree, work)
    shrinkage = total(squares) / small[0, 0] if rule.shrink and bw < np.inf else 0.0
    _combine(rank, rule.derivative, shrinkage, target, scale, small)
    for i in range(low, high, WIDTH):
        position = load_until(x, i, high, anchor)
        weight = load(weights, i - low)
        factor = spread(small[_RESULT, rank])
        for k in range(rank - 1, -1, -1):
            factor = factor * (position - small[_NODES, k]) * scale + small[_RESULT, k]
        store(weights, i - low, where(weight > 0.0, weight * factor, 0.0))
    return low, high, rank


@inlined
def _differentiate(
    window: Window,
    kernel: Profile,
    descent: Profile,
    target: float,
    low: int,
    high: int,
    row: Floats,
) -> None:
    """Turn the weights of a local constant into those of its derivative, per unit."""
    x = window.x
    bw = window.bw
    mass = drift = spread(0.0)
    anchor = min(max(target, x[low]), x[high - 1])
    for stage in range(2):
        for i in range(low, high, WIDTH):
            position = load_until(x, i, high, target)
            weight = load(row, i - low)
            if kernel.inner == 0:
                level = weight
                change = weight * (position - anchor) / bw
            else:
                level = weigh(position - target, bw, kernel, True)
                change = weigh(position - target, bw, descent, True) * (kernel.inner * kernel.outer)
                change *= (position - target) / bw if kernel.inner == 2 else spread(1.0)
            if stage == 0:
                rows = load_until(window.weights, (0, i), high, 0.0)
                drift += change * rows
                mass += level * rows
            else:
                change -= weight * total(drift)
                store(row, i - low, change * (window.unit / bw / total(mass)))


@compiled
def weight_rows(
    window: Window,
    kernel: Profile,
    descent: Profile,
    rule: FitRule,
    targets: Floats,
    nobody: Excluded,
    work: PointScratch,
    layout: Integers,
    sources: Integers,
    weights: Floats,
) -> int:
    """Lay the weights of as many targets as fit end to end, and return how many did.

    ``layout[0]`` gets the number of weights of each target and ``layout[1]`` its supported degree.
    """
    used = 0
    of_curve = rule.derivative == 1 and rule.degree == 0
    rule = FitRule(
        rule.degree, 0 if of_curve else rule.derivative, rule.shrink, rule.nearest_if_empty
    )
    for j in range(len(targets)):
        low, high, rank = local_weights(window, kernel, rule, targets[j], nobody, work)
        if of_curve and rank == 0:
            _differentiate(window, kernel, descent, targets[j], low, high, work.weights)
        if used + high - low > len(weights):
            return j
        layout[0, j] = high - low
        layout[1, j] = rank
        for i in range(high - low):
            sources[np.uint64(used + i)] = low + i
            weights[np.uint64(used + i)] = work.weights[np.uint64(i)]
        used += high - low
    return len(targets)


@compiled
def add_weights(
    x: Floats,
    targets: Floats,
    bw: float,
    unit: float,
    profile: Profile,
    coefficients: Floats,
    matrix: Floats,
) -> None:
    """Add the profile times each target's polynomial, with a row for each x and padded columns."""
    scale = 1 / unit
    for i in range(len(x)):
        for j in range(0, len(targets), WIDTH):
            distance = x[np.uint64(i)] - load_until(targets, j, len(targets), 0.0)
            factor = spread(0.0)
            for k in range(len(coefficients) - 1, -1, -1):
                factor = factor * (distance * scale) + load(coefficients, (k, j))
            add_to(matrix, (i, j), factor * weigh(distance, bw, profile, True))
