"""A long sample's leave-one-out criterion from cells' moments, to guide the search for little.

Only wide Gaussian windows of a local constant are served. Reported values never come from here.
"""

import math

import numpy as np

from ..arrays import Floats, Integers, dot
from .boxes import Window
from .kernels import KERNELS
from .lattice import cell_moments
from .line_weights import sum_table
from .plans import plan_for

FEWEST_ROWS = 50_000
_ROWS_PER_CELL = 48
_NARROWEST = 8  # cells in a bandwidth
_SPARSE = 50  # kernel mass below which single rows matter


class CellDrafts:
    """Sorted rows on two lattices, the coarser for the widest windows."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self._x = x
        self._y = y
        self._moments: dict[int, Floats] = {}

    def loss(self, bw: float) -> tuple[float, Integers] | None:
        """Return the sum of squares where rows are dense, and the other rows; or None."""
        extent = float(self._x[-1] - self._x[0])
        finest = len(self._x) // _ROWS_PER_CELL
        fitting = [cells for cells in (finest // 16, finest) if bw * cells >= _NARROWEST * extent]
        if not fitting or bw == math.inf:
            return None
        cells = fitting[0]
        if cells not in self._moments:
            self._moments[cells] = cell_moments(self._x, self._y, cells)
        table = self._moments[cells]
        width = bw * cells / extent
        # Sharing rows between nodes, and interpolating between them, each widen the window.
        narrower = math.sqrt(width * width - 1 / 3)
        nodes = np.arange(cells + 1.0)
        plan, unit = plan_for(KERNELS["gaussian"], 1, narrower, cells, False)
        window = Window(nodes, table[6:], len(self._x), narrower, unit, 1)
        mass, total = sum_table(window, plan, nodes)[:2, : cells + 1]
        fits = total / np.maximum(mass, 1)
        level = fits[:-1]
        rise = np.diff(fits)
        count, first, second, plain, tilted, squares = table[:6, :-1]
        squares = squares + level * (level * count - 2 * plain)
        squares += rise * (2 * (level * first - tilted) + rise * second)
        mass = (mass[:-1] + mass[1:]) * (width / narrower / 2)
        is_dense = mass > _SPARSE
        inflation = is_dense * (mass / np.maximum(mass - 1, 1)) ** 2
        sizes = count[~is_dense].astype(np.int64)
        ends = count.cumsum()[~is_dense].astype(np.int64)
        return dot(squares, inflation), np.arange(sizes.sum()) + (ends - sizes.cumsum()).repeat(
            sizes
        )
