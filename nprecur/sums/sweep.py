"""Sums of K(u) u^k w over sorted sources at sorted targets, in linear time."""

import math

import numpy as np

from ..arrays import Floats
from .boxes import (
    STATE,
    Window,
    add_directly,
    add_moments,
    advance,
    bisect,
    clear_moments,
    clear_sums,
    expand,
    moments_at,
)
from .compiling import compiled, inlined
from .lanes import WIDTH, load_until
from .plans import Plan

_OUTSIDE = 1 + 4e-16  # widens a bound so that points on it count as inside
_GROUP = 2 * WIDTH  # targets that share a core
# With no more sources in reach than this, direct sums are quicker.
_FEW_COMPACT = 40
_FEW_EXACT = 48
_FEW_DRAFT = 28
_MAX_BOXES = 2048.0  # further from the lattice's origin, positions would lose digits


@inlined
def _gaussian_sums(
    window: Window,
    plan: Plan,
    targets: Floats,
    start: int,
    stop: int,
    scratch: Floats,
    sums: Floats,
) -> None:
    """Take Gaussian sums on a lattice of boxes, or directly where points are sparse."""
    x = window.x
    size = len(window.x)
    width = 2 * window.unit
    reach = plan.matrices.shape[1] // 2
    radius = plan.radius * window.bw
    few = _FEW_EXACT if plan.exact else _FEW_DRAFT
    if start == 0:
        scratch[STATE] = x[0] if reach else (x[0] + x[size - 1]) / 2
        scratch[STATE + 1] = -2 * _MAX_BOXES
        scratch[STATE + 2] = scratch[STATE + 3] = scratch[STATE + 4] = 0
    origin = scratch[STATE]
    next_box = int(scratch[STATE + 1])
    next_source = int(scratch[STATE + 2])
    low = int(scratch[STATE + 3])
    high = int(scratch[STATE + 4])

    i = start
    while i < stop:
        first = targets[np.uint64(i)]
        if i + 12 >= stop or targets[np.uint64(i + 12)] - first > width:
            end = min(i + WIDTH, stop)
            low = advance(x, low, size, first, -radius)
            high = advance(x, max(low, high), size, targets[np.uint64(end - 1)], radius)
            if high - low <= few:
                clear_sums(window, plan, sums, i - start)
                group = load_until(targets, i, end, first)
                add_directly(window, plan, low, high, group, sums, i - start)
                i = end
                continue

        position = (first - origin) / width
        if reach and abs(position) > _MAX_BOXES:
            origin = first
            position = 0.0
            next_box = -reach - 1
        box = math.ceil(min(max(position, -_MAX_BOXES), _MAX_BOXES) - 0.5)
        if next_box < box - reach:
            next_box = box - reach
            next_source = bisect(x, origin, (next_box - 0.5) * width)
        while next_box <= box + reach:
            end = advance(x, next_source, size, origin, (next_box + 0.5) * width)
            clear_moments(scratch, next_box)
            add_moments(
                window, next_source, end, origin, 2.0 * next_box, 1.0, plan.terms, scratch, next_box
            )
            next_source = end
            next_box = next_box + 1

        noise = window.mass * plan.tail
        for offset in range(2 * reach + 1):
            mass = scratch[np.uint64(moments_at(box - reach + offset, 0))]
            noise += mass * plan.noise[np.uint64(offset)]
        end = advance(targets, i + 1, stop, origin, (box + 0.5) * width)
        expand(
            window, plan, scratch, box - reach, targets, i, end, origin, 2.0 * box, noise, sums,
            i - start,
        )  # fmt: skip
        i = end

    scratch[STATE] = origin
    scratch[STATE + 1] = next_box
    scratch[STATE + 2] = next_source
    scratch[STATE + 3] = low
    scratch[STATE + 4] = high


@inlined
def _move_core(
    window: Window,
    plan: Plan,
    scratch: Floats,
    core: int,
    low: int,
    high: int,
    origin: float,
    afresh: bool,
) -> None:
    """Bring a core's running moments to the sources from `low` to `high`."""
    at = STATE + 4 + 2 * core
    old_low = int(scratch[np.uint64(at)])
    old_high = int(scratch[np.uint64(at + 1)])
    if afresh or low >= old_high:
        clear_moments(scratch, core)
        old_low = old_high = low
    for leaving in range(2):
        lower, upper = (old_low, low) if leaving else (old_high, high)
        add_moments(window, lower, upper, origin, 1.0, 1.0 - 2 * leaving, plan.terms, scratch, core)
    scratch[np.uint64(at)] = low
    scratch[np.uint64(at + 1)] = high


@inlined
def _compact_sums(
    window: Window,
    plan: Plan,
    targets: Floats,
    start: int,
    stop: int,
    scratch: Floats,
    sums: Floats,
) -> None:
    """Take compact-kernel sums for a group of targets at a time.

    Sources that the whole group sees on one piece of the kernel form a core, kept as running
    moments. The few at the edges and, for a kernel with a corner, in the middle, are added
    directly.
    """
    x = window.x
    size = len(window.x)
    bw = window.bw
    width = 2 * window.unit
    cores = plan.matrices.shape[1]
    bounds = STATE + 4
    if start == 0:
        scratch[STATE] = -np.inf
        for j in range(STATE + 1, bounds + 4):
            scratch[j] = 0
    origin = scratch[STATE]
    mass = scratch[STATE + 1]
    low = int(scratch[STATE + 2])
    high = int(scratch[STATE + 3])

    i = start
    while i < stop:
        first = targets[np.uint64(i)]
        low = advance(x, low, size, first, -bw * _OUTSIDE)
        high = inner_high = advance(x, high, size, first, bw)
        end = min(i + _GROUP, stop)
        edges = True
        if inner_high - low <= _FEW_COMPACT:
            end = min(i + WIDTH, stop)
            inner_low = middle_low = middle_high = inner_high = low
            clear_sums(window, plan, sums, i - start)
        else:
            edges = cores == 2 or high < size or targets[np.uint64(stop - 1)] - x[0] >= bw
            if not edges:  # Every target sees every source, so one group serves.
                end = stop
            if targets[np.uint64(end - 1)] - first > width:
                end = advance(targets, i, end, first, width)
            last = targets[np.uint64(end - 1)]
            inner_low = advance(x, low, inner_high, last, -bw)
            middle_low = middle_high = inner_high
            if cores == 2:
                middle_low = max(inner_low, int(scratch[bounds + 1]))
                middle_low = advance(x, middle_low, inner_high, first, -5e-324)
                middle_high = advance(x, middle_low, inner_high, last, 0.0)
            recentre = last - origin > width
            if recentre:
                origin = first
                mass = 0.0
            for core in range(cores):
                lower, upper = (middle_high, inner_high) if core else (inner_low, middle_low)
                _move_core(window, plan, scratch, core, lower, upper, origin, recentre)
                mass = max(mass, cores * scratch[np.uint64(moments_at(core, 0))])
            noise = mass * plan.noise[0]
            expand(window, plan, scratch, 0, targets, i, end, origin, 1.0, noise, sums, i - start)

        for j in range(i, end if edges else i, WIDTH):
            group = load_until(targets, j, end, first)
            if j > i:
                low = advance(x, low, size, targets[np.uint64(j)], -bw * _OUTSIDE)
            high = advance(x, high, size, targets[np.uint64(min(j + WIDTH, end) - 1)], bw)
            for fringe in range(cores + 1):
                lower = low if fringe == 0 else inner_high if fringe == 1 else middle_low
                upper = inner_low if fringe == 0 else high if fringe == 1 else middle_high
                add_directly(window, plan, lower, upper, group, sums, j - start)
        i = end

    scratch[STATE] = origin
    scratch[STATE + 1] = mass
    scratch[STATE + 2] = low
    scratch[STATE + 3] = high


@compiled
def kernel_sums(
    window: Window,
    plan: Plan,
    targets: Floats,
    start: int,
    stop: int,
    scratch: Floats,
    sums: Floats,
) -> None:
    """Fill ``sums[:, :stop - start]``, overwriting up to `STRIDE` further columns.

    The scratch vector keeps the place, so a pass can be made in several calls. ``start = 0``
    begins a pass.
    """
    if plan.profile.inner == 0:
        _gaussian_sums(window, plan, targets, start, stop, scratch, sums)
    else:
        _compact_sums(window, plan, targets, start, stop, scratch, sums)
