"""Product-kernel sums, taken pair by pair.

A table of sums has a column for each target. Its rows are the sums of K times each monomial, and
then of K y times each term of the polynomial.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .basis import Monomials
from .boxes import bisect
from .compiling import compiled_once, inlined
from .kernels import Profile, decay, weigh_kernel
from .lanes import WIDTH, Lanes, add_to, first_lanes, load, magnitude, spread, store, total, where
from .plans import aligned

TILE = 256
NEGLIGIBLE = 60.0  # log of the weight ratio at which a Gaussian source stops mattering
_BARRED = 1e300  # the exponent of a row that is left out


class PairSources(NamedTuple):
    """The sources, with continuous regressors first. Every array is padded to whole lanes."""

    values: Floats
    weights: Floats
    y: Floats  # times the weight
    slots: Floats  # each row's place in time
    size: int


class Metric(NamedTuple):
    """A product kernel at one set of bandwidths."""

    kernel: Profile
    continuous: int  # how many regressors are
    widths: Floats  # a bandwidth, or for a category minus the log of its weight
    steepness: Floats  # 1 / (2 h^2), or for a category the largest distance that counts
    scales: Floats  # turn a distance into u
    axis: int  # the regressor by which the rows are sorted
    exact: bool


class PairScratch(NamedTuple):
    """The memory that one thread needs."""

    point: Floats
    terms: Floats
    weights: Floats


def padded(rows: int, columns: int) -> Floats:
    """Return zeros whose rows start on cache lines and end in at least one spare set of lanes."""
    return aligned(rows, (columns // WIDTH + 2) * WIDTH, allocate=np.zeros)


@inlined
def _penalty(rows: PairSources, metric: Metric, point: Floats, i: int) -> Lanes:
    """Return minus the log of the categories' weight."""
    exponent = spread(0.0)
    for k in range(np.uint64(metric.continuous), np.uint64(len(point))):
        gap = magnitude(load(rows.values, (k, i)) - point[k])
        most = metric.steepness[k]
        exponent += where(gap < most, gap, most) * metric.widths[k]
    return exponent


@inlined
def _exponent(rows: PairSources, metric: Metric, point: Floats, i: int) -> Lanes:
    """Return minus the log of the Gaussian product kernel."""
    exponent = _penalty(rows, metric, point, i)
    for k in range(np.uint64(metric.continuous)):
        gap = load(rows.values, (k, i)) - point[k]
        exponent += gap * gap * metric.steepness[k]
    return exponent


@inlined
def _compact_weight(rows: PairSources, metric: Metric, point: Floats, i: int) -> Lanes:
    weight = spread(1.0)
    if metric.continuous < len(point):
        weight = decay(_penalty(rows, metric, point, i), True)
    for k in range(np.uint64(metric.continuous)):
        gap = load(rows.values, (k, i)) - point[k]
        weight *= weigh_kernel(gap, metric.widths[k], metric.kernel, True)
    return weight


@inlined
def _extend(
    rows: PairSources,
    metric: Metric,
    monomials: Monomials,
    m: int,
    start: int,
    stop: int,
    scratch: PairScratch,
) -> None:
    """Put the kernel times monomial m in its row of the scratch terms, for one tile of sources."""
    parent = monomials.parent[m]
    axis = monomials.axis[m]
    centre = scratch.point[axis]
    scale = metric.scales[axis]
    for i in range(start, stop, WIDTH):
        u = (load(rows.values, (axis, i)) - centre) * scale
        store(scratch.terms, (m, i - start), load(scratch.terms, (parent, i - start)) * u)


@inlined
def _add_tile(
    rows: PairSources,
    metric: Metric,
    monomials: Monomials,
    count: int,
    start: int,
    stop: int,
    scratch: PairScratch,
    table: Floats,
    target: int,
    mirror: bool,
) -> None:
    """Add a tile's sources to a target's sums and, if `mirror`, the target to theirs."""
    with_y = len(monomials.parent)
    own_y = rows.y[target] if mirror else 0.0
    own_weight = rows.weights[target] if mirror else 0.0
    for m in range(count):
        if m:
            _extend(rows, metric, monomials, m, start, stop, scratch)
        plain = weighted = spread(0.0)
        sign = monomials.sign[m]
        is_term = m < monomials.terms
        for i in range(start, stop, WIDTH):
            term = load(scratch.terms, (m, i - start))
            plain += term * load(rows.weights, i)
            if mirror:
                add_to(table, (m, i), term * (sign * own_weight))
            if is_term:
                weighted += term * load(rows.y, i)
                if mirror:
                    add_to(table, (with_y + m, i), term * (sign * own_y))
        table[m, target] += total(plain)
        if is_term:
            table[with_y + m, target] += total(weighted)


@compiled_once
def add_pairs(
    rows: PairSources,
    metric: Metric,
    monomials: Monomials,
    ends: Integers,
    first: int,
    last: int,
    scratch: PairScratch,
    table: Floats,
) -> None:
    """Weigh each row from `first` to `last` with the later ones before its end, once for both."""
    point = scratch.point
    for j in range(first, last):
        for k in range(len(point)):
            point[k] = rows.values[k, j]
        for start in range((j + 1) & -WIDTH, ends[j], TILE):
            stop = min(start + TILE, ends[j])
            if metric.kernel.inner == 0:
                for i in range(start, stop, WIDTH):
                    store(scratch.terms, (0, i - start), _exponent(rows, metric, point, i))
                for i in range(0, stop - start, WIDTH):
                    store(scratch.terms, (0, i), decay(load(scratch.terms, (0, i)), metric.exact))
            else:
                for i in range(start, stop, WIDTH):
                    store(scratch.terms, (0, i - start), _compact_weight(rows, metric, point, i))
            head = load(scratch.terms, (0, 0))
            tail = (stop - start - 1) & -WIDTH
            store(scratch.terms, (0, 0), where(first_lanes(j + 1 - start), 0.0, head))
            inside = first_lanes(stop - start - tail)
            store(scratch.terms, (0, tail), where(inside, load(scratch.terms, (0, tail)), 0.0))
            count = len(monomials.parent)
            _add_tile(rows, metric, monomials, count, start, stop, scratch, table, j, True)


@inlined
def _reach(rows: PairSources, metric: Metric, point: Floats, bandwidths: float) -> tuple[int, int]:
    """Return whole lanes of the rows within some bandwidths of the point, on the sorted axis."""
    if not metric.continuous:
        return 0, rows.size
    x = rows.values[metric.axis, : rows.size]
    radius = metric.widths[metric.axis] * bandwidths
    centre = point[metric.axis]
    return bisect(x, centre, -radius) & -WIDTH, bisect(x, centre, radius)


@inlined
def _admitted(rows: PairSources, slot: float, span: int, i: int) -> Lanes:
    return (magnitude(load(rows.slots, i) - slot) > span) & first_lanes(rows.size - i)


@inlined
def _weigh_window(
    rows: PairSources,
    metric: Metric,
    slot: float,
    span: int,
    nearest_if_empty: bool,
    scratch: PairScratch,
) -> tuple[int, int, float]:
    """Put the kernel weights around the point in the scratch vector.

    Returns their range and the log of the factor by which they were raised, since Gaussian weights
    are relative to the largest. That is -1 if an empty window was given the nearest rows.
    """
    point = scratch.point
    weights = scratch.weights
    gaussian = metric.kernel.inner == 0
    if not gaussian:
        low, high = _reach(rows, metric, point, 1 + 1e-15)
        mass = spread(0.0)
        for i in range(low, high, WIDTH):
            weight = _compact_weight(rows, metric, point, i)
            weight = where(_admitted(rows, slot, span, i), weight, 0.0)
            store(weights, i, weight)
            mass += weight
        if total(mass) > 0 or not nearest_if_empty:
            return low, high, 0.0

    margin = NEGLIGIBLE if gaussian else 0.0
    bandwidths = math.sqrt(2 * margin + 12)
    least = 0.0
    while True:
        low, high = _reach(rows, metric, point, bandwidths)
        lowest = spread(_BARRED)
        for i in range(low, high, WIDTH):
            exponent = _exponent(rows, metric, point, i)
            exponent = where(_admitted(rows, slot, span, i), exponent, _BARRED)
            store(weights, i, exponent)
            lowest = where(exponent < lowest, exponent, lowest)
        store(scratch.terms, (0, 0), lowest)
        least = _BARRED
        for lane in range(WIDTH):
            least = min(least, scratch.terms[0, lane])
        needed = math.sqrt(2 * (least + margin)) * (1 + 1e-9)
        if needed <= bandwidths or high - low == rows.size:
            break
        bandwidths = min(needed, 4 * bandwidths)
    limit = -1.0 if least == _BARRED else margin if gaussian else 1e-12 * least
    for i in range(low, high, WIDTH):
        excess = load(weights, i) - least
        weight = decay(excess, True) if gaussian else spread(1.0)
        store(weights, i, where(excess <= limit, weight, 0.0))
    return low, high, least if gaussian else -1.0


@compiled_once
def visit_targets(
    rows: PairSources,
    metric: Metric,
    monomials: Monomials,
    targets: Floats,
    span: int,
    nearest_if_empty: bool,
    first: int,
    last: int,
    scratch: PairScratch,
    table: Floats,
    matrix: Floats,
) -> None:
    """Weigh the sources around each target. The last row of `targets` is their place in time.

    If `matrix` is empty, fill `table` with sums, then the sum of squared weights and the log by
    which weights were raised. Otherwise take `table` as coefficients, and put weights in `matrix`.
    """
    point = scratch.point
    for j in range(first, last):
        for k in range(len(point)):
            point[k] = targets[k, j]
        slot = targets[len(point), j]
        low, high, raised = _weigh_window(rows, metric, slot, span, nearest_if_empty, scratch)
        count = 1 if raised < 0 else len(monomials.parent)
        squares = spread(0.0)
        for start in range(low, high, TILE):
            stop = min(start + TILE, high)
            for i in range(start, stop, WIDTH):
                weight = load(scratch.weights, i)
                store(scratch.terms, (0, i - start), weight)
                squares += weight * weight * load(rows.weights, i)
            if not len(matrix):
                _add_tile(rows, metric, monomials, count, start, stop, scratch, table, j, False)
            for m in range(min(count, monomials.terms) if len(matrix) else 0):
                if m:
                    _extend(rows, metric, monomials, m, start, stop, scratch)
                for i in range(start, stop, WIDTH):
                    term = load(scratch.terms, (m, i - start)) * load(rows.weights, i)
                    add_to(matrix, (j, i), term * table[m, j])
        if not len(matrix):
            table[len(table) - 2, j] = total(squares)
            table[len(table) - 1, j] = raised
