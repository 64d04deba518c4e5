"""The rows that cross-validation leaves out, and their share of the kernel sums."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .boxes import Window
from .compiling import compiled_once
from .kernels import weigh_kernel
from .lanes import WIDTH, add_to, load, store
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
    sources = np.full(size, -1, np.int64)
    timeline = np.zeros((3, size))
    timeline[0] = x[0]
    sources[slot] = source
    timeline[0, slot] = x
    timeline[1, slot] = 1.0
    timeline[2, slot] = y
    return Blocks(span, slot, sources, timeline)


def block_sums(window: Window, plan: Plan, blocks: Blocks) -> Floats:
    """Return each slot's kernel sums over its neighbours in time."""
    removed = np.zeros((plan.powers + window.second_powers, len(blocks.source)))
    _add_pairs(window, plan, blocks, np.empty(_TILE), removed)
    return removed


@compiled_once
def _add_pairs(window: Window, plan: Plan, blocks: Blocks, terms: Floats, removed: Floats) -> None:
    """Weigh each pair once, and add it to both of its rows."""
    timeline = blocks.timeline
    scale = 1 / window.unit
    end = timeline.shape[1] - blocks.span - WIDTH
    for start in range(blocks.span, end, _TILE):
        stop = min(start + _TILE, end)
        for lag in range(1, blocks.span + 1):
            for k in range(plan.powers):
                for i in range(start, stop, WIDTH):
                    distance = load(timeline, (0, i + lag)) - load(timeline, (0, i))
                    if k == 0:
                        term = weigh_kernel(distance, window.bw, plan.profile, plan.exact)
                        term *= load(timeline, (1, i)) * load(timeline, (1, i + lag))
                    else:
                        term = load(terms, i - start) * distance * scale
                    store(terms, i - start, term)
                # One side at a time, since overlapping writes would stall the processor.
                for shift in (0, lag):
                    sign = -1.0 if shift and k & 1 else 1.0
                    for i in range(start, stop, WIDTH):
                        term = load(terms, i - start) * sign
                        add_to(removed, (k, i + shift), term)
                        if k < window.second_powers:
                            y = load(timeline, (2, i + lag - shift))
                            add_to(removed, (plan.powers + k, i + shift), term * y)
