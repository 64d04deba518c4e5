"""Several regressors, scaled and sorted once, ready for any number of fits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Floats, Integers
from ..kinds import CONTINUOUS, UNORDERED, Kinds
from ..lazy import cached_property
from .kernels import Profile
from .margin import Margin
from .pairs import Metric, padded

_FEW_ROWS = 600
_NEVER = 1e6  # minus the log of a category's weight of zero


class Cells(NamedTuple):
    """The combinations of levels that some rows have."""

    codes: Floats  # a column for each cell
    of_row: Integers
    members: list[Integers]


def find_cells(codes: Floats) -> Cells:
    """Group columns of level codes."""
    of_row = np.zeros(codes.shape[1], np.int64)
    for row in codes:
        of_row = np.unique(of_row * (int(row.max()) + 1) + row.astype(int), return_inverse=True)[1]
    members = np.split(of_row.argsort(kind="stable"), np.bincount(of_row).cumsum()[:-1])
    return Cells(codes[:, [rows[0] for rows in members]], of_row, members)


class ProductRows:
    """The regressors with the continuous ones first, and the rows sorted by the first of them.

    Attributes
    ----------
    order : ndarray
        The original position of each sorted row.
    values : ndarray
        A row for each regressor, in units where its largest value is about one.
    margins : dict
        Each continuous regressor on its own, by its original position.
    """

    def __init__(self, x: Floats, kinds: Kinds, weights: Floats | None, kernel: Profile) -> None:
        self._kernel = kernel
        self.kinds = kinds
        self.size = len(x)
        self.margins = {
            k: Margin(np.ascontiguousarray(x[:, k]))
            for k, kind in enumerate(kinds)
            if kind == CONTINUOUS
        }
        self.continuous = len(self.margins)
        self.columns = [*self.margins, *(k for k in range(len(kinds)) if k not in self.margins)]
        self._scale = np.array(
            [self.margins[k].scale if k in self.margins else 1.0 for k in self.columns]
        )
        self.order = self.margins[self.columns[0]].order if self.margins else np.arange(self.size)
        self.weights = np.ones(self.size) if weights is None else weights[self.order]
        self.values = self.scaled_points(x[self.order])
        self.spreads = np.array([margin.rows.std() or 1.0 for margin in self.margins.values()])
        self.power_limits = tuple(min(len(m.distinct) - 1, 3) for m in self.margins.values())
        self._sorted: dict[int, tuple[Integers, Floats]] = {}

    @cached_property
    def cells(self) -> Cells:
        """The rows' combinations of levels."""
        return find_cells(self.values[self.continuous :])

    @property
    def pools(self) -> bool:
        """Whether every other cell has the same weight, as with one unordered category."""
        return [kind for kind in self.kinds if kind != CONTINUOUS] == [UNORDERED]

    @cached_property
    def by_cells(self) -> bool:
        """Whether one-regressor sums for each cell are possible, and beat weighing every pair."""
        return self.continuous < 2 and self._cost_by_cells < self.size**2

    @cached_property
    def by_plane(self) -> bool:
        """Whether sums can go through a grid, and that beats weighing every pair."""
        is_plane = self.kinds == (CONTINUOUS, CONTINUOUS) and self._kernel.is_gaussian
        return is_plane and self.size > _FEW_ROWS

    def require_affordable(self) -> None:
        """Refuse a fit that would take hours."""
        if self.by_plane:
            limits.PLANE_ROWS.check(
                self.size, f"With two regressors, the count of {self.size:,} rows"
            )
            return
        cause = "these regressors and this kernel"
        if self.continuous < 2:
            cause = f"{len(self.cells.members):,} combinations of levels"
        limits.PAIRED_ROWS.check(
            math.sqrt(self._cost_by_cells) if self.by_cells else self.size,
            f"With {cause} a fit weighs every pair of rows, and the count of {self.size:,}",
        )

    def sorted_along(self, axis: int) -> tuple[Integers, Floats]:
        """Return the order that sorts the rows by one regressor, and their padded values in it."""
        if axis not in self._sorted:
            order = self.values[axis].argsort(kind="stable") if axis else np.arange(self.size)
            self._sorted[axis] = order, self.lay_out(order)
        return self._sorted[axis]

    def lay_out(self, order: Integers) -> Floats:
        """Return the values in some order, padded."""
        values = padded(len(self.values), self.size)
        values[:, : self.size] = self.values[:, order]
        return values

    def scaled_points(self, points: Floats) -> Floats:
        """Convert points, one in each row, to columns in scaled units."""
        limit = np.minimum(self._scale * 1e15, 1e308)
        scaled = np.clip(points[:, self.columns], -limit, limit) / self._scale
        return np.ascontiguousarray(scaled.T)

    def metric(self, kernel: Profile, bw: Sequence[float], exact: bool) -> Metric:
        """Describe the kernel at a bandwidth, or a category's weight, for each regressor."""
        widths = []
        steepness = []
        for k in self.columns:
            if k in self.margins:
                widths.append(max(self.margins[k].scaled_bandwidth(bw[k]), 1e-30))
                steepness.append(0.5 / widths[-1] / widths[-1])
            else:
                widths.append(-math.log(bw[k]) if bw[k] > 0 else _NEVER)
                steepness.append(1.0 if self.kinds[k] == UNORDERED else 1e9)
        relative = widths[: self.continuous] / self.spreads
        scales = 1 / (np.minimum(relative, 1) * self.spreads)
        axis = int(relative.argmin()) if self.continuous else 0
        return Metric(
            kernel, self.continuous, np.array(widths), np.array(steepness), scales, axis, exact
        )

    @property
    def _cost_by_cells(self) -> float:
        """The time that `CellSums` take, in that of half a pair."""
        cells = len(self.cells.members)
        return 250_000 * (cells + 1) + 50 * self.size * (2 if self.pools else cells)
