"""Product-kernel sums in linear time, for categories and at most one continuous regressor.

Seen from one cell, the categories only give each row a fixed weight, so the sums are those of the
one regressor.
"""

import math
from collections.abc import Callable, Hashable

import numpy as np

from ..arrays import Floats, Integers
from ..lazy import cached_property
from .basis import Monomials
from .boxes import Window
from .line_weights import sum_table
from .pairs import Metric
from .plans import plan_for
from .product_rows import Cells, ProductRows, find_cells

_Sums = Callable[[Floats, Floats, Floats], Floats]


class CellSums:
    """Sums of one response at sorted targets within the sample's range, or at the sample."""

    def __init__(self, regressor: ProductRows, y: Floats, targets: Floats | None = None) -> None:
        self._regressor = regressor
        self._y = y
        self._targets = targets
        self._latest: tuple[Hashable, Floats, Floats] | None = None

    def __call__(self, metric: Metric, monomials: Monomials) -> tuple[Floats, float]:
        """Return a table of sums, and the factor by which each power can raise their error.

        Its rows are for K times each monomial, then K y times each term, and last a bound on
        the error of the first.
        """
        powers = len(monomials.parent), monomials.terms
        regressor = self._regressor
        x = self._x
        bw, scale = (metric.widths[0], metric.scales[0]) if regressor.continuous else (math.inf, 1)
        # A single box is centred on its sources, and a cell's can lie at an end of the range.
        extent = (float(x[-1] - x[0]) or 1.0) * (2 if regressor.pools else 1)
        plan, unit = plan_for(metric.kernel, powers[0], float(bw), extent, True)

        def sums(x: Floats, columns: Floats, at: Floats) -> Floats:
            window = Window(x, columns, float(columns[0].sum()), float(bw), unit, powers[1])
            return sum_table(window, plan, at)[:, : len(at)]

        if regressor.pools:
            table = self._pooled(sums, (metric.kernel, bw, powers), math.exp(-metric.widths[-1]))
        else:
            table = self._reweighted(sums, metric, sum(powers) + 1)
        for k in (*range(1, powers[0]), *range(powers[0] + 1, sum(powers))):
            table[k] *= (unit * scale) ** (k % powers[0])
        return table, plan.growth * unit * scale

    def pays(self, metric: Metric) -> bool:
        """Tell whether these sums beat weighing pairs, as they do at any bandwidth."""
        return True

    def _pooled(self, sums: _Sums, key: Hashable, weight: float) -> Floats:
        """Mix the sums over all rows with those over the target's own cell.

        Neither depends on the weight, so a search that varies only that reuses them.
        """
        latest = self._latest
        if latest is None or latest[0] != key:
            everyone = sums(self._x, self._columns, self._at)
            own = np.zeros(everyone.shape)
            for members, *arguments in self._own_cells:
                for row, values in zip(own, sums(*arguments), strict=True):
                    row[members] = values
            latest = self._latest = key, everyone, own
        table = latest[2] * (1 - weight)
        table += latest[1] * weight
        return table

    def _reweighted(self, sums: _Sums, metric: Metric, height: int) -> Floats:
        first = self._regressor.continuous
        sources = self._regressor.cells
        table = np.empty((height, len(self._at)))
        for codes, members in zip(self._cells.codes.T, self._cells.members, strict=True):
            gaps = np.minimum(np.abs(sources.codes.T - codes), metric.steepness[first:])
            weights = np.exp(-(gaps * metric.widths[first:]).sum(axis=1))
            columns = self._columns * weights[sources.of_row]
            for row, values in zip(table, sums(self._x, columns, self._at[members]), strict=True):
                row[members] = values
        return table

    @cached_property
    def _own_cells(self) -> list[tuple[Integers, Floats, Floats, Floats]]:
        """For each cell of targets that has rows: its members, and the arguments of its sums."""
        sources = self._regressor.cells
        rows = dict(zip(sources.codes[0], sources.members, strict=True))
        return [
            (
                members,
                self._x[rows[code]],
                self._columns.take(rows[code], axis=1),
                self._at[members],
            )
            for code, members in zip(self._cells.codes[0], self._cells.members, strict=True)
            if code in rows
        ]

    @cached_property
    def _cells(self) -> Cells:
        regressor = self._regressor
        targets = self._targets
        return regressor.cells if targets is None else find_cells(targets[regressor.continuous :])

    @cached_property
    def _columns(self) -> Floats:
        return np.array([self._regressor.weights, self._regressor.weights * self._y])

    @cached_property
    def _x(self) -> Floats:
        return self._regressor.values[0] * bool(self._regressor.continuous)

    @cached_property
    def _at(self) -> Floats:
        return (
            self._x
            if self._targets is None
            else self._targets[0] * bool(self._regressor.continuous)
        )
