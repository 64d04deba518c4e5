"""The weights of one local fit, worked out point by point.

This is the definition of the estimator, shrinking included. The fast path hands over every target
whose kernel sums cannot give the same answer.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .boxes import Window, bisect
from .compiling import compiled, inlined
from .kernels import UNDERFLOW, Profile, decay, weigh
from .lanes import WIDTH, Lanes, load, load_until, magnitude, spread, store, total, where

_NEGLIGIBLE = 60.0  # log of the weight ratio at which a Gaussian source stops mattering
# A degree is dropped when its polynomial is this small a part of what it was made from.
_BREAKDOWN_OF_FIT, _BREAKDOWN_OF_SLOPE = 1e-20, 1e-10


class Rule(NamedTuple):
    """Which local fit to make."""

    degree: int
    derivative: int = 0
    shrink: bool = True
    nearest_if_empty: bool = False


@inlined
def _admit(window: Window, excluded: Integers, low: int, high: int, counts: Floats) -> None:
    """Count the admissible rows at each source from `low` to `high`."""
    for i in range(low, high, WIDTH):
        store(counts, i - low, load_until(window.weights, (0, i), high, 0.0))
    for source in excluded:
        if low <= source < high:
            counts[np.uint64(source - low)] -= 1.0


@inlined
def _nearest(
    window: Window, target: float, excluded: Integers, wanted: int, counts: Floats
) -> tuple[int, float]:
    """Find the nearest admissible source, and the distance within which `wanted` of them lie."""
    x = window.x
    right = bisect(x, target, 0.0)
    left = right - 1
    low = max(right - len(excluded) - wanted, 0)
    high = min(right + len(excluded) + wanted, len(x))
    _admit(window, excluded, low, high, counts)
    nearest, distance = -1, 0.0
    while wanted and (left >= low or right < high):
        if right >= high or (left >= low and target - x[left] <= x[right] - target):
            source, left = left, left - 1
        else:
            source, right = right, right + 1
        if counts[np.uint64(source - low)] > 0:
            nearest = source if nearest < 0 else nearest
            distance, wanted = abs(x[source] - target), wanted - 1
    return nearest, distance


@inlined
def _orthogonal(u: Lanes, shifts: tuple, ratios: tuple) -> tuple:
    """Evaluate P_1, P_2 and P_3 by their three-term recurrence."""
    first = u - shifts[0]
    second = (u - shifts[1]) * first - ratios[1]
    return first, second, (u - shifts[2]) * second - ratios[2] * first


@inlined
def _with(values: tuple, k: int, value: float) -> tuple:
    return value if k == 0 else values[0], value if k == 1 else values[1], value if k == 2 else values[2]


@compiled
def local_weights(
    window: Window, kernel: Profile, rule: Rule, target: float, excluded: Integers, work: Floats
) -> tuple[int, int, int]:
    """Put in ``work[0]`` the weight of one row at each source near the target.

    `excluded` lists the source of each row that is left out. Returns the range of sources and
    the degree that they could support, which is -1 if the window is empty. Slopes are per unit.
    """
    x, bw, scale, degree = window.x, window.bw, 1 / window.unit, rule.degree
    weights, counts = work[0], work[1]
    nearest, far = _nearest(window, target, excluded, degree + 1, counts)
    if nearest < 0:
        return 0, 0, -1
    anchor = x[nearest]
    near, radius = abs(anchor - target), bw
    if kernel.inner == 0:
        radius = min(
            math.hypot(far, bw * math.sqrt(2 * _NEGLIGIBLE)),
            math.hypot(near, bw * math.sqrt(2 * UNDERFLOW)),
        )
    elif near > bw or (near == bw and kernel.outer > 0):
        if not rule.nearest_if_empty:
            return 0, 0, -1
        kernel, radius, degree = Profile(2, 0, 0), near, 0
    low, high = bisect(x, target, -radius * (1 + 4e-16) - 5e-324), bisect(x, target, radius)
    _admit(window, excluded, low, high, counts)

    mass = squares = first_moment = spread(0.0)
    for i in range(low, high, WIDTH):
        position, rows = load_until(x, i, high, anchor), load_until(counts, i - low, high - low, 0.0)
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
        first_moment += weight * rows * (position - anchor) * scale
    previous_norm = total_mass = total(mass)
    total_squares = total(squares)

    at = (target - anchor) * scale
    shifts, ratios, gains = (total(first_moment) / total_mass, 0.0, 0.0), (0.0,) * 3, (0.0,) * 3
    value, slope, previous_value, previous_slope = 1.0, 0.0, 0.0, 0.0
    breakdown = _BREAKDOWN_OF_SLOPE if rule.derivative else _BREAKDOWN_OF_FIT
    rank = 0
    for k in range(degree):
        second_moment = third_moment = spread(0.0)
        for i in range(low, high, WIDTH):
            u = (load_until(x, i, high, anchor) - anchor) * scale
            weight = load_until(weights, i - low, high - low, 0.0)
            polynomial = _orthogonal(where(weight > 0.0, u, 0.0), shifts, ratios)[k]
            term = weight * load_until(counts, i - low, high - low, 0.0) * polynomial * polynomial
            second_moment += term
            third_moment += term * u
        norm = total(second_moment)
        if not norm > max(breakdown * (shifts[k] ** 2 + ratios[k]) * previous_norm, 1e-280):
            break
        step = at - shifts[k]
        slope, previous_slope = value + step * slope - ratios[k] * previous_slope, slope
        value, previous_value = step * value - ratios[k] * previous_value, value
        floor = value * value * total_squares / total_mass if rule.shrink and bw < np.inf else 0.0
        gains = _with(gains, k, (slope if rule.derivative else value) / max(norm, floor))
        shifts = _with(shifts, k + 1, total(third_moment) / norm)
        ratios = _with(ratios, k + 1, norm / previous_norm)
        previous_norm, rank = norm, k + 1

    for i in range(low, high, WIDTH):
        position = load_until(x, i, high, anchor)
        weight = load_until(weights, i - low, high - low, 0.0)
        factor = spread((1 - rule.derivative) / total_mass)
        polynomials = _orthogonal((position - anchor) * scale, shifts, ratios)
        for k in range(rank):
            factor += polynomials[k] * gains[k]
        store(weights, i - low, where(weight > 0.0, weight * factor, 0.0))
    return low, high, rank


@inlined
def _differentiate(
    window: Window, kernel: Profile, descent: Profile, target: float, low: int, high: int, row: Floats
) -> None:
    """Turn the weights of a local constant into those of its derivative, per unit."""
    x, bw = window.x, window.bw
    mass = drift = spread(0.0)
    anchor = min(max(target, x[low]), x[high - 1])
    for stage in range(2):
        for i in range(low, high, WIDTH):
            position, weight = load_until(x, i, high, target), load(row, i - low)
            if kernel.inner == 0:
                change = weight * (position - anchor) / bw
            else:
                change = weigh(position - target, bw, descent, True) * (kernel.inner * kernel.outer)
                change *= (position - target) / bw if kernel.inner == 2 else spread(1.0)
            if stage == 0:
                rows = load_until(window.weights, (0, i), high, 0.0)
                drift += change * rows
                mass += (weight if kernel.inner == 0 else weigh(position - target, bw, kernel, True)) * rows
            else:
                store(row, i - low, (change - weight * total(drift)) * (window.unit / bw / total(mass)))


@compiled
def weight_rows(
    window: Window,
    kernel: Profile,
    descent: Profile,
    rule: Rule,
    targets: Floats,
    nobody: Integers,
    work: Floats,
    layout: Integers,
    sources: Integers,
    weights: Floats,
) -> int:
    """Lay the weights of as many targets as fit end to end, and return how many did.

    ``layout[0]`` gets the number of weights of each target and ``layout[1]`` its supported degree.
    """
    used = 0
    of_curve = rule.derivative == 1 and rule.degree == 0
    rule = Rule(rule.degree, 0 if of_curve else rule.derivative, rule.shrink, rule.nearest_if_empty)
    for j in range(len(targets)):
        low, high, rank = local_weights(window, kernel, rule, targets[j], nobody, work)
        if of_curve and rank == 0:
            _differentiate(window, kernel, descent, targets[j], low, high, work[0])
        if used + high - low > len(weights):
            return j
        layout[0, j], layout[1, j] = high - low, rank
        for i in range(high - low):
            sources[np.uint64(used + i)] = low + i
            weights[np.uint64(used + i)] = work[0, np.uint64(i)]
        used += high - low
    return len(targets)
