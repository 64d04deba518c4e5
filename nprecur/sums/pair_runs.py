"""Running the pair-by-pair sums: memory, pruning and threads."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..lazy import cached_property
from ..timeline import Timeline
from .basis import Monomials
from .pairs import TILE, Metric, PairScratch, PairSources, add_pairs, padded, visit_targets
from .product_rows import ProductRows

_PIECE = 1 << 21  # pairs times monomials in one call, which cannot be interrupted
_NO_MATRIX = np.empty((0, 0))


class LeftOut(NamedTuple):
    """Which rows a fit at the sample omits: those within `span` periods, or none if that is -1."""

    span: int = -1
    slots: Floats | None = None  # of each sorted row
    time_order: Integers | None = None


def leave_out_of(regressor: ProductRows, span: int, timeline: Timeline) -> LeftOut:
    """Describe leaving out `span` periods on each side of every row."""
    if not span:
        return LeftOut(0, np.arange(regressor.size, dtype=float))
    slots = timeline.slots(span)[regressor.order]
    return LeftOut(span, slots.astype(float), slots.argsort())


class DirectSums:
    """Sums of one kernel and one response. Arrays follow the regressor's sorted rows."""

    def __init__(
        self,
        regressor: ProductRows,
        metric: Metric,
        monomials: Monomials,
        y: Floats,
        left_out: LeftOut,
    ) -> None:
        self._regressor = regressor
        self._metric = metric
        self._monomials = monomials
        self._y = y
        self._left_out = left_out
        self.order = regressor.sorted_along(metric.axis)[0]
        self._height = len(monomials.parent) + monomials.terms

    def among_rows(self) -> tuple[Floats, float]:
        """Sum over the other rows near each row. Also returns the most that pruning can lose."""
        metric = self._metric
        size = self._regressor.size
        ends = np.full(size, size, np.int64)
        lost = 0.0
        if metric.continuous:
            x = self._rows.values[metric.axis, :size]
            bandwidths = 1 + 1e-9
            if metric.kernel.is_gaussian:
                lost = 1e-18 if metric.exact else 1e-6
                bandwidths = math.sqrt(2 * math.log(size / lost))
            ends = x.searchsorted(x + (metric.widths[metric.axis] * bandwidths + 1e-15), "right")
        return self._pairs(self._rows, self.order, ends), lost

    def within_blocks(self) -> Floats:
        """Sum over each row's neighbours in time."""
        span, slots, order = self._left_out
        assert slots is not None and order is not None  # noqa: PT018
        ends = slots[order].searchsorted(slots[order] + span, "right")
        return self._pairs(self._lay_out(order, self._regressor.lay_out(order)), order, ends)

    def at(self, targets: Floats, nearest_if_empty: bool) -> Floats:
        """Return exact sums at some targets, with the two further rows of `visit_targets`."""
        table = np.zeros((self._height + 2, targets.shape[1]))
        self._visit(targets, nearest_if_empty, table, _NO_MATRIX)
        return table

    def weights(self, targets: Floats, coefficients: Floats) -> Floats:
        """Return a row of weights for each target, with its columns in `order`."""
        matrix = padded(targets.shape[1], self._regressor.size)
        self._visit(targets, False, np.ascontiguousarray(coefficients), matrix)
        matrix[np.isnan(coefficients[0])] = np.nan
        return matrix[:, : self._regressor.size]

    @cached_property
    def _rows(self) -> PairSources:
        return self._lay_out(*self._regressor.sorted_along(self._metric.axis))

    def _lay_out(self, order: Integers, values: Floats) -> PairSources:
        weights, y, slots = padded(3, len(order))
        weights[: len(order)] = self._regressor.weights[order]
        y[: len(order)] = self._y[order] * weights[: len(order)]
        if self._left_out.slots is not None:
            slots[: len(order)] = self._left_out.slots[order]
        return PairSources(values, weights, y, slots, len(order))

    def _pairs(self, rows: PairSources, order: Integers, ends: Integers) -> Floats:
        def job(pieces: list[tuple[int, int]]) -> Floats:
            table = padded(self._height, rows.size)
            scratch = self._scratch(0)
            for first, last in pieces:
                add_pairs(rows, self._metric, self._monomials, ends, first, last, scratch, table)
            return table[:, : rows.size]

        tables = self._share(job, (ends - np.arange(rows.size, dtype=np.int64)).cumsum())
        result = np.empty((self._height, rows.size))
        result[:, order] = sum(tables[1:], tables[0])
        return result

    def _visit(
        self, targets: Floats, nearest_if_empty: bool, table: Floats, matrix: Floats
    ) -> None:
        settings = self._rows, self._metric, self._monomials, np.ascontiguousarray(targets)
        span = self._left_out.span
        size = self._rows.size

        def job(pieces: list[tuple[int, int]]) -> Floats:
            scratch = self._scratch(size)
            for first, last in pieces:
                visit_targets(
                    *settings, span, nearest_if_empty, first, last, scratch, table, matrix
                )
            return table

        self._share(job, size * np.arange(1, targets.shape[1] + 1, dtype=np.int64))

    def _share(
        self, job: Callable[[list[tuple[int, int]]], Floats], work: Integers
    ) -> list[Floats]:
        """Cut the targets by their cumulative work, and give alternate pieces to two threads."""
        count = int(work[-1:].sum()) * self._height // (2 * _PIECE)
        if not count:
            return [job([(0, len(work))])]
        edges = [0, *work.searchsorted(np.linspace(0, work[-1], 2 * count + 1)[1:-1]), len(work)]
        pieces = [(int(first), int(last)) for first, last in pairwise(edges)]
        theirs = pieces[1::2]
        with ThreadPoolExecutor(1) as helper:
            other = helper.submit(job, theirs)
            try:
                return [job(pieces[::2]), other.result()]
            finally:
                theirs.clear()  # after an interrupt, the helper stops too

    def _scratch(self, sources: int) -> PairScratch:
        terms = padded(len(self._monomials.parent), TILE)
        return PairScratch(np.empty(len(self._regressor.kinds)), terms, padded(1, sources)[0])
