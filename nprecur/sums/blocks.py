"""The rows that cross-validation leaves out, and their share of the kernel sums."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..timeline import Timeline
from .boxes import Window
from .compiling import compiled_once
from .kernels import weigh_kernel
from .lanes import WIDTH, add_to, load, store
from .margin import Margin
from .plans import Plan

_TILE = 512


class Blocks(NamedTuple):
    """The sample laid out by period, with empty slots for missing periods and at both ends."""

    span: int  # periods left out on each side; 0 leaves out the row alone and -1 nothing
    slot: Integers  # of each target
    source: Integers  # of each slot, or -1
    timeline: Floats  # rows: x, the weight (zero in an empty slot), the weight times y
    shares: Floats  # the weight of each target, or nothing if every row has a weight of one

    def of_targets(self, part: slice) -> "Blocks":
        """Keep some of the targets."""
        return self._replace(slot=self.slot[part], shares=self.shares[part])


KEEP_ALL = Blocks(-1, np.empty(0, np.int64), np.empty(0, np.int64), np.empty((3, 0)), np.empty(0))


def blocks_for(margin: Margin, y: Floats, span: int, timeline: Timeline) -> Blocks:
    """Describe leaving out `span` periods on each side of every sorted row."""
    shares = KEEP_ALL.shares if margin.weights is None else margin.weights
    if span <= 0:
        return KEEP_ALL._replace(span=span, shares=shares)
    slot = timeline.slots(span).take(margin.order) + span
    size = int(slot.max()) + 1 + span + 2 * WIDTH
    sources = np.full(size, -1, np.int64)
    sources[slot] = margin.source_of_row
    line = np.zeros((3, size))
    line[0] = margin.rows[0]
    line[0, slot] = margin.rows
    line[1, slot] = shares if len(shares) else 1.0
    line[2, slot] = y * shares if len(shares) else y
    return Blocks(span, slot, sources, line, shares)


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
                    else:
                        term = load(terms, i - start) * distance * scale
                    store(terms, i - start, term)
                # One side at a time, since overlapping writes would stall the processor.
                for shift in (0, lag):
                    sign = -1.0 if shift and k & 1 else 1.0
                    for i in range(start, stop, WIDTH):
                        term = load(terms, i - start) * sign
                        add_to(removed, (k, i + shift), term * load(timeline, (1, i + lag - shift)))
                        if k < window.second_powers:
                            y = load(timeline, (2, i + lag - shift))
                            add_to(removed, (plan.powers + k, i + shift), term * y)
