"""The distribution of the standardised errors, whose shape may change along one regressor."""

import numpy as np

from ..arrays import Floats, Integers
from ..bandwidth.folds import Folds, others
from ..kinds import CONTINUOUS
from ..lazy import cached_property
from ..sums.interface import Rows

CELLS = 32
_BANDWIDTHS = CELLS / np.array([2.5, 4, 6, 10, 16])
_LEVEL_WEIGHTS = np.array([0.3, 0.1, 0.03, 0.0])
_BINS = 48
TOP_UP = 10.0  # rows' worth of the pooled distribution, added to each window
_CHARGE = 0.4  # for the square root of the degrees of freedom
_FEWEST_ROWS = 100


class Distribution:
    """Kernel-weighted quantiles of standardised residuals.

    Rows fall into cells of equal count along a regressor. Quantiles are found for each cell and
    interpolated, so they never cross. The regressor and the bandwidth, which can be infinite,
    minimise the left-out pinball loss, averaged over all levels.

    Attributes
    ----------
    regressor : int or None
        The one along which the shape changes.
    bw : float
        In cells, or for a category the weight of its other levels.
    """

    def __init__(self, values: Floats, rows: Rows, block: int, inflation: float) -> None:
        self._inflation = inflation
        self._rows = rows
        self._block = block
        self.values = values - np.average(values, weights=rows.weights)
        self._order = self.values.argsort()
        self._sorted = self.values[self._order]
        self.regressor: int | None = None
        self.bw = np.inf
        self._cells = np.zeros(len(values), np.int64)
        self._centres = np.zeros(1)
        self._kernel = np.ones((1, 1))
        if len(values) >= _FEWEST_ROWS and self._sorted[0] < self._sorted[-1]:
            self._choose()

    def quantiles(self, points: Floats, levels: Floats) -> Floats:
        """Return the quantiles, in a row for each point."""
        return self._at(points, self._table(levels[None]))

    def limits(self, points: Floats, levels: Floats, spread: float) -> tuple[Floats, Floats]:
        """Return the quantiles `spread` errors of the level below and above each level."""
        margin = spread * np.sqrt(levels * (1 - levels) / self._sizes[:, None])
        return self._at(points, self._table(levels - margin)), self._at(
            points, self._table(levels + margin)
        )

    def shortfalls(self, points: Floats, levels: Floats) -> Floats:
        """Return the mean beyond each quantile: below it for a level under a half, else above."""
        table = np.empty((len(self._centres), len(levels)))
        for cell, row in enumerate(table):
            shares = self._shares(cell)
            sums = np.append(0.0, (shares * self._sorted).cumsum())
            below = np.interp(levels, np.append(0.0, shares.cumsum()), sums)
            row[:] = np.where(levels < 0.5, below / levels, (sums[-1] - below) / (1 - levels))
        quantiles = self._table(levels[None])
        beyond = np.where(levels < 0.5, np.minimum(table, quantiles), np.maximum(table, quantiles))
        return self._at(points, beyond)

    def nobs(self, points: Floats) -> Floats:
        """Return the effective number of rows behind the shape at each point."""
        return self._at(points, self._sizes[:, None])[:, 0]

    def draw(self, points: Floats, uniforms: Floats) -> Floats:
        """Turn one uniform number for each point into a draw."""
        table = self._fine_table
        column = (uniforms * table.shape[1]).astype(int)
        lower, upper, share = self._between(points)
        return table[lower, column] * (1 - share) + table[upper, column] * share

    @cached_property
    def _fine_table(self) -> Floats:
        return self._table((np.arange(2000)[None] + 0.5) / 2000)

    @cached_property
    def _sizes(self) -> Floats:
        return np.array([1 / (self._shares(cell) ** 2).sum() for cell in range(len(self._centres))])

    def _shares(self, cell: int) -> Floats:
        """Return each sorted row's weight in one cell's distribution."""
        shares = (self._kernel[cell] + TOP_UP / len(self.values))[self._sorted_cells]
        if self._rows.weights is not None:
            shares *= self._rows.weights[self._order]
        return shares / shares.sum()

    @cached_property
    def _sorted_cells(self) -> Integers:
        return self._cells[self._order]

    def _table(self, levels: Floats) -> Floats:
        """Return each cell's quantiles, at levels that all share or at a row of its own."""
        table = np.empty((len(self._centres), levels.shape[1]))
        for cell, own in enumerate(np.broadcast_to(levels, table.shape)):
            shares = self._shares(cell)
            table[cell] = np.interp(own, shares.cumsum() - shares / 2, self._sorted)
        return table

    def _between(self, points: Floats) -> tuple[Integers, Integers, Floats]:
        last = len(self._centres) - 1
        place = np.interp(points[:, self.regressor or 0], self._centres, np.arange(last + 1))
        lower = place.astype(np.int64)
        return lower, np.minimum(lower + 1, last), place - lower

    def _at(self, points: Floats, table: Floats) -> Floats:
        lower, upper, share = self._between(points)
        return table[lower] * (1 - share[:, None]) + table[upper] * share[:, None]

    def _choose(self) -> None:
        rows = self._rows
        size = len(self.values)
        edges = self._sorted[(size * (np.arange(_BINS) + 0.5) / _BINS).astype(int)]
        bins = edges.searchsorted(self.values)
        best = 0.0
        for k, (kind, column) in enumerate(zip(rows.kinds, rows.x.T, strict=True)):
            are_levels = kind != CONTINUOUS
            if are_levels and column.max() >= CELLS:
                continue
            if are_levels:
                cells = np.unique(column, return_inverse=True)[1]
            else:
                cuts = np.sort(column)[np.arange(1, CELLS) * size // CELLS]
                cells = np.unique(cuts).searchsorted(column, "right")
                cells -= cells.min()
            folds = Folds(cells, are_levels, rows.timeline, self._block, rows.weights)
            ladder = _LEVEL_WEIGHTS if are_levels else _BANDWIDTHS * folds.cell_count / CELLS
            losses = _losses(folds, bins, edges, np.append(1.0 if are_levels else np.inf, ladder))
            freedom = (
                (folds.cell_count - 1) * (1 - ladder) if are_levels else 0.4 * CELLS / _BANDWIDTHS
            )
            gains = size * (1 - losses[1:] / losses[0]) - _CHARGE * self._inflation * np.sqrt(
                1 + freedom
            )
            if gains.max() > best:
                best = gains.max()
                self.regressor = k
                self.bw = float(ladder[gains.argmax()])
                self._cells = cells
                self._centres = np.bincount(cells, column) / np.bincount(cells)
                every = np.arange(folds.cell_count)
                self._kernel = np.vstack(
                    [folds.taps(every - cell, np.array([self.bw])) for cell in every]
                )


def _losses(folds: Folds, bins: Integers, edges: Floats, bandwidths: Floats) -> Floats:
    """Return the pinball loss integrated over levels, as the Brier score integrated over values."""
    below = folds.histogram(bins, _BINS + 1).cumsum(axis=0)
    rest = others(below)
    pooled = rest.sum(axis=2, keepdims=True)
    sums = folds.smooth(rest, bandwidths) + TOP_UP * pooled / np.maximum(pooled[-1], 1e-9)
    shares = sums[:, :-1] / np.maximum(sums[:, -1:], 1e-9)
    scores = (shares * (shares * below[-1] - 2 * below[:-1]) + below[:-1]).sum(axis=(2, 3))
    return scores @ np.gradient(edges) + 1e-300
