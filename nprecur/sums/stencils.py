"""Gaussian sums over two regressors, through a grid on which the kernel factorises.

Along each axis, K(s - t) (s - t)^k is the sum over a few nodes of one stencil in s times another
in t. Sources are spread onto the grid with the first, and targets read it with the second.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .compiling import compiled_once, inlined
from .kernels import decay
from .lanes import WIDTH, Lanes, add_to, load, spread, store, total

LARGEST = 48  # nodes in a stencil
ROWS = 8  # stencils for the powers 0 to 6, and one for the error
_NOISE = ROWS - 1
_STEPS = np.arange(float(LARGEST))


class Axis(NamedTuple):
    """How the kernel factorises along one regressor.

    With a `step`, it is the convolution of two narrower Gaussians, summed over an even lattice.
    With none, the window is so wide that the nodes are the terms of the series for exp(s t).
    """

    size: int
    step: float
    rate: float  # of the stencils' Gaussian
    height: float
    scale: float  # turns an offset into u
    variance: float  # of the kernel, in u
    floor: float  # the error of ending the stencil, relative to rounding


class Places(NamedTuple):
    """Each point's first node along one axis, and its offset from that."""

    nodes: Integers
    offsets: Floats


@inlined
def _stencil(axis: Axis, offset: float, exact: bool, is_target: bool, out: Floats) -> None:
    if axis.step:
        for j in range(0, axis.size, WIDTH):
            gap = load(_STEPS, j) * axis.step + offset
            store(out, (0, WIDTH + j), decay(gap * gap * axis.rate, exact))
        return
    term = math.exp(-axis.rate * offset * offset) if axis.rate else 1.0
    for j in range(axis.size):
        out[0, WIDTH + j] = term
        term *= 2 * axis.rate * offset / (j + 1) if is_target else offset


@inlined
def _target_stencils(axis: Axis, offset: float, top: int, exact: bool, out: Floats) -> None:
    """Fill a row for each power up to `top`. Each row starts with a lane of zeros."""
    _stencil(axis, offset, exact, True, out)
    for j in range(0, axis.size, WIDTH):
        at = WIDTH + j
        current = load(out, (0, at))
        earlier = spread(0.0)
        if axis.step:
            store(out, (_NOISE, at), current + axis.floor)
        gap = (load(_STEPS, j) * axis.step + offset) * (2 * axis.scale)
        for k in range(top):
            if axis.step:  # Hermite's recurrence
                following = gap * current - earlier * (k * axis.variance)
            else:
                following = (load(out, (k, at - 1)) - current * offset) * axis.scale
            store(out, (k + 1, at), following)
            earlier = current
            current = following
    if not axis.step:
        out[_NOISE, WIDTH] = axis.floor


@inlined
def _read(ring: Floats, row: int, count: int, at: int, stencil: Floats) -> Lanes:
    """Add up some rows of the grid, each times its entry in a stencil."""
    mask = len(ring) - 1
    even = odd = spread(0.0)  # Two chains keep the multipliers busy.
    for i in range(0, count - 1, 2):
        even += load(ring, ((row + i) & mask, at)) * stencil[np.uint64(WIDTH + i)]
        odd += load(ring, ((row + i + 1) & mask, at)) * stencil[np.uint64(WIDTH + i + 1)]
    if count > 0 and count & 1:
        even += load(ring, ((row + count - 1) & mask, at)) * stencil[np.uint64(WIDTH + count - 1)]
    return even + odd


@compiled_once
def sweep_plane(
    first: Axis,
    second: Axis,
    rows: Places,
    columns: Places,
    weights: Floats,
    start: int,
    stop: int,
    wanted: Integers,
    exact: bool,
    ring: Floats,
    stencils: Floats,
    table: Floats,
) -> None:
    """Fill some targets' columns of a table, holding only a `ring` of the grid's rows.

    The places are the sources', in the order of the first axis, and then any other targets'. Each
    line of `wanted` gives a row of the table, a column of `weights` and the two powers.
    """
    along = stencils[0]
    across = stencils[1]
    partial = stencils[2, 0]
    mask = len(ring) - 1
    top = 0
    for line in range(len(wanted) - 1):
        top = max(top, wanted[line, 2], wanted[line, 3])
    half = ring.shape[1] // 2
    skipped = len(rows.nodes) - table.shape[1]
    source = -1
    cleared = -1
    for target in range(skipped + start, skipped + stop):
        row = rows.nodes[target]
        while source + 1 < weights.shape[1] and rows.nodes[source + 1] < row + first.size:
            source += 1
            own = rows.nodes[source]
            if own + first.size <= row:
                continue
            for fresh in range(max(cleared, min(own, row)), own + first.size):
                for j in range(0, 2 * half, WIDTH):
                    store(ring, (fresh & mask, j), spread(0.0))
            cleared = own + first.size
            _stencil(first, rows.offsets[source], exact, False, along)
            _stencil(second, columns.offsets[source], exact, False, across)
            for j in range(0, second.size, WIDTH):
                at = columns.nodes[source] + j
                plain = load(across, (0, WIDTH + j)) * weights[0, source]
                weighted = load(across, (0, WIDTH + j)) * weights[1, source]
                for i in range(first.size):
                    share = along[0, np.uint64(WIDTH + i)]
                    add_to(ring, ((own + i) & mask, at), plain * share)
                    add_to(ring, ((own + i) & mask, at + half), weighted * share)

        _target_stencils(first, rows.offsets[target], top, exact, along)
        _target_stencils(second, columns.offsets[target], top, exact, across)
        reached = min(first.size, cleared - row)
        for line in range(len(wanted)):
            column = wanted[line, 1]
            power = np.uint64(wanted[line, 2])
            is_new = line == 0 or column != wanted[line - 1, 1] or power != wanted[line - 1, 2]
            result = spread(0.0)
            for j in range(0, second.size, WIDTH):
                if is_new:
                    at = columns.nodes[target] + j + column * half
                    store(partial, j, _read(ring, row, reached, at, along[power]))
                result += load(partial, j) * load(across, (wanted[line, 3], WIDTH + j))
            table[wanted[line, 0], target - skipped] = total(result) * (
                first.height * second.height
            )
