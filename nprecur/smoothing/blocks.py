"""The rows that cross-validation leaves out, and their share of the kernel sums."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .boxes import Window
from .compiling import compiled
from .kernels import weigh_kernel
from .lanes import WIDTH, add_to, load, spread
from .plans import Plan

_TILE = 512


class Blocks(NamedTuple):
    """The sample laid out by period, with empty slots for missing periods and at both ends."""

    span: int  # periods left out on each side; 0 leaves out the row alone and -1 nothing
    slot: Integers  # of each target
    source: Integers  # of each slot, or -1
    timeline: Floats  # rows: x, 1 where the slot is filled, y


KEEP_ALL = Blocks(-1, np.empty(0, np.int64), np.empty(0, np.int64), np.empty((3, 0)))
LEAVE_ONE_OUT = KEEP_ALL._replace(span=0)


def lay_out(span: int, slot: Integers, source: Integers, x: Floats, y: Floats) -> Blocks:
    """Place rows on the timeline, given slots that start from zero."""
    slot = slot + span
    size = int(slot.max()) + 1 + span + 2 * WIDTH
    sources, timeline = np.full(size, -1), np.zeros((3, size))
    timeline[0] = x[0]
    sources[slot], timeline[0, slot], timeline[1, slot], timeline[2, slot] = source, x, 1.0, y
    return Blocks(span, slot, sources, timeline)


@compiled
def block_sums(window: Window, plan: Plan, blocks: Blocks, removed: Floats) -> None:
    """Add each slot's kernel sums over its neighbours in time to `removed`.

    Each pair's kernel weight is computed once and serves both of its rows.
    """
    timeline, powers, scale = blocks.timeline, plan.powers, 1 / window.unit
    end = timeline.shape[1] - blocks.span - WIDTH
    for tile in range(blocks.span, end, _TILE):
        for lag in range(1, blocks.span + 1):
            for i in range(tile, min(tile + _TILE, end), WIDTH):
                j = i + lag
                distance = load(timeline, (0, j)) - load(timeline, (0, i))
                term = weigh_kernel(distance, window.bw, plan.profile, plan.exact)
                term *= load(timeline, (1, i)) * load(timeline, (1, j))
                sign = spread(1.0)
                for k in range(powers):
                    mirrored = term * sign
                    add_to(removed, (k, i), term)
                    add_to(removed, (k, j), mirrored)
                    if k < window.second_powers:
                        row, y_i, y_j = powers + k, load(timeline, (2, i)), load(timeline, (2, j))
                        add_to(removed, (row, i), term * y_j)
                        add_to(removed, (row, j), mirrored * y_i)
                    term *= distance * scale
                    sign *= -1.0
