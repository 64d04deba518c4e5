"""The steps from which kernel sums are built: search, moments, expansion and direct sums.

A table of sums has one column per target. Its rows are the sums of K(u) u^k times the first
column of weights, the same for the second column, and last a bound on their error.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .compiling import inlined
from .kernels import weigh
from .lanes import (
    WIDTH,
    Lanes,
    add_to,
    count,
    load,
    load_until,
    magnitude,
    spread,
    store,
    total,
    where,
)
from .plans import MAX_TERMS, Plan

STRIDE = 4 * WIDTH  # four independent chains keep the multipliers busy
RING = 16  # boxes whose moments are remembered
# The scratch vector: remembered moments, two polynomials, partial moments, then saved state.
_POLYNOMIALS = 2 * RING * MAX_TERMS
_PARTIAL = _POLYNOMIALS + 2 * MAX_TERMS
STATE = _PARTIAL + 2 * MAX_TERMS * WIDTH
SCRATCH_SIZE = STATE + 16


class Window(NamedTuple):
    """Sorted sources with two columns of weights, seen through one bandwidth."""

    x: Floats
    weights: Floats
    mass: float  # the sum of the first column
    bw: float
    unit: float
    second_powers: int  # how many powers the second column needs


@inlined
def bisect(x: Floats, origin: float, bound: float) -> int:
    """Find the first position where ``x - origin`` exceeds `bound`."""
    low = 0
    high = len(x)
    while low < high:
        middle = (low + high) >> 1
        if x[np.uint64(middle)] - origin <= bound:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def bisect_near(x: Floats, guess: int, origin: float, bound: float) -> int:
    """Do as `bisect` does, in fewer steps the nearer the answer is to a position `guess`."""
    step = 3
    while True:
        low = max(guess - step, 0)
        high = min(guess + step + 1, len(x))
        after_low = low == 0 or x[np.uint64(low - 1)] - origin <= bound
        if after_low and (high == len(x) or x[np.uint64(high)] - origin > bound):
            return low + bisect(x[low:high], origin, bound)
        step *= 16


@inlined
def advance(x: Floats, start: int, stop: int, origin: float, bound: float) -> int:
    """Do as `bisect` does, for an answer that is probably just after `start`."""
    while True:
        # Looking a whole stride ahead makes the number of rounds easy to predict.
        passed = 0
        for i in range(0, STRIDE, WIDTH):
            passed += count(load_until(x, start + i, stop, np.nan) - origin <= bound)
        start += passed
        if passed < STRIDE:
            return start
        step = STRIDE
        while start + step < stop and x[np.uint64(start + step)] - origin <= bound:
            start += step
            step *= 2


@inlined
def moments_at(slot: int, column: int) -> int:
    """Locate a remembered box's moments in the scratch vector."""
    return (2 * (slot & (RING - 1)) + column) * MAX_TERMS


@inlined
def clear_moments(scratch: Floats, slot: int) -> None:
    """Empty a remembered box."""
    for j in range(0, 2 * MAX_TERMS, WIDTH):
        store(scratch, moments_at(slot, 0) + j, spread(0.0))


@inlined
def add_moments(
    window: Window,
    start: int,
    stop: int,
    origin: float,
    shift: float,
    sign: float,
    terms: int,
    scratch: Floats,
    slot: int,
) -> None:
    """Add ``sign * w * z**j`` over some sources to a box whose centre is `shift` units out."""
    x = window.x
    weights = window.weights
    scale = 1 / window.unit
    for i in range(start, stop, STRIDE):
        z0 = (load_until(x, i, stop, origin) - origin) * scale - shift
        z1 = (load_until(x, i + WIDTH, stop, origin) - origin) * scale - shift
        z2 = (load_until(x, i + 2 * WIDTH, stop, origin) - origin) * scale - shift
        z3 = (load_until(x, i + 3 * WIDTH, stop, origin) - origin) * scale - shift
        # Emptying the partial sums now and then keeps rounding from piling up.
        fresh = (i - start) & 8191 == 0
        done = i + STRIDE >= stop or (i + STRIDE - start) & 8191 == 0
        for column in range(2):
            home = moments_at(slot, column)
            partials = _PARTIAL + column * MAX_TERMS * WIDTH
            w0 = load_until(weights, (column, i), stop, 0.0)
            w1 = load_until(weights, (column, i + WIDTH), stop, 0.0)
            w2 = load_until(weights, (column, i + 2 * WIDTH), stop, 0.0)
            w3 = load_until(weights, (column, i + 3 * WIDTH), stop, 0.0)
            for j in range(terms):
                partial = (w0 + w1) + (w2 + w3)
                if not fresh:
                    partial += load(scratch, partials + j * WIDTH)
                if done:
                    scratch[np.uint64(home + j)] += sign * total(partial)
                else:
                    store(scratch, partials + j * WIDTH, partial)
                w0 *= z0
                w1 *= z1
                w2 *= z2
                w3 *= z3


@inlined
def expand(
    window: Window,
    plan: Plan,
    scratch: Floats,
    first_slot: int,
    targets: Floats,
    start: int,
    stop: int,
    origin: float,
    shift: float,
    noise: float,
    sums: Floats,
    at: int,
) -> None:
    """Set the sums of one box's targets from the moments of the boxes around it."""
    matrices = plan.matrices
    terms = plan.terms
    scale = 1 / window.unit
    for k in range(plan.powers):
        for lane in range(0, terms, WIDTH):
            even0 = odd0 = even1 = odd1 = spread(0.0)
            for offset in range(matrices.shape[1]):
                first = moments_at(first_slot + offset, 0)
                for j in range(0, terms, 2):
                    even = load(matrices, (k, offset, j, lane))
                    odd = load(matrices, (k, offset, j + 1, lane))
                    even0 += even * scratch[np.uint64(first + j)]
                    odd0 += odd * scratch[np.uint64(first + j + 1)]
                    even1 += even * scratch[np.uint64(first + MAX_TERMS + j)]
                    odd1 += odd * scratch[np.uint64(first + MAX_TERMS + j + 1)]
            store(scratch, _POLYNOMIALS + lane, even0 + odd0)
            store(scratch, _POLYNOMIALS + MAX_TERMS + lane, even1 + odd1)
        for column in range(2 if k < window.second_powers else 1):
            top = _POLYNOMIALS + column * MAX_TERMS + terms - 1
            row = column * plan.powers + k
            for i in range(start, stop, STRIDE):
                t0 = (load_until(targets, i, stop, origin) - origin) * scale - shift
                t1 = (load_until(targets, i + WIDTH, stop, origin) - origin) * scale - shift
                t2 = (load_until(targets, i + 2 * WIDTH, stop, origin) - origin) * scale - shift
                t3 = (load_until(targets, i + 3 * WIDTH, stop, origin) - origin) * scale - shift
                v0 = v1 = v2 = v3 = spread(scratch[np.uint64(top)])
                for j in range(1, terms):
                    coefficient = scratch[np.uint64(top - j)]
                    v0 = v0 * t0 + coefficient
                    v1 = v1 * t1 + coefficient
                    v2 = v2 * t2 + coefficient
                    v3 = v3 * t3 + coefficient
                place = at + i - start
                store(sums, (row, place), v0)
                store(sums, (row, place + WIDTH), v1)
                store(sums, (row, place + 2 * WIDTH), v2)
                store(sums, (row, place + 3 * WIDTH), v3)
    for place in range(at, at + stop - start, WIDTH):
        store(sums, (plan.powers + window.second_powers, place), spread(noise))


@inlined
def add_directly(
    window: Window, plan: Plan, start: int, stop: int, targets: Lanes, sums: Floats, at: int
) -> None:
    """Add some sources, one by one, to the sums of eight targets."""
    if start >= stop:
        return
    powers = plan.powers
    scale = 1 / window.unit
    profile = plan.profile
    sum0 = sum1 = spread(0.0)
    mass = 0.0
    if powers == 1 and profile.inner == 1 and profile.outer == 1 and profile.signs == 0:
        # The triangle's corner leaves it the most terms to add, and each needs only half the steps.
        for i in range(start, stop):
            height = window.bw - magnitude(window.x[np.uint64(i)] - targets)
            height = where(height > 0.0, height, 0.0)
            sum0 += height * window.weights[0, np.uint64(i)]
            sum1 += height * window.weights[1, np.uint64(i)]
            mass += window.weights[0, np.uint64(i)]
        sum0 = sum0 * (1 / window.bw)
        sum1 = sum1 * (1 / window.bw)
        start = stop
    for i in range(start, stop):
        distance = window.x[np.uint64(i)] - targets
        term = weigh(distance, window.bw, profile, plan.exact)
        weight0 = window.weights[0, np.uint64(i)]
        weight1 = window.weights[1, np.uint64(i)]
        sum0 += term * weight0
        sum1 += term * weight1
        mass += weight0
        for k in range(1, powers):
            term *= distance * scale
            add_to(sums, (k, at), term * weight0)
            if k < window.second_powers:
                add_to(sums, (powers + k, at), term * weight1)
    add_to(sums, (0, at), sum0)
    add_to(sums, (powers, at), sum1)
    add_to(sums, (powers + window.second_powers, at), spread(mass * plan.direct_noise))


@inlined
def clear_sums(window: Window, plan: Plan, sums: Floats, at: int) -> None:
    """Empty the sums of eight targets."""
    last = plan.powers + window.second_powers
    for row in range(last):
        store(sums, (row, at), spread(0.0))
    store(sums, (last, at), spread(window.mass * plan.tail))
