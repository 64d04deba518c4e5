"""Local polynomial fits from product-kernel sums, by the quickest route that is exact."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Integers
from .basis import Solution, basis_for, solve
from .cells import CellSums
from .interface import FitRule
from .kernels import Profile
from .pair_runs import DirectSums, LeftOut
from .plane import PlaneSums
from .product_rows import ProductRows

_KEEP_ALL = LeftOut()
_CHUNK = 1 << 16  # targets times entries of their Gram matrices, solved at a time
_FEW_TARGETS = 64
_MANY_MONOMIALS = 24  # from which a table for all rows at once is too large


class Fits(NamedTuple):
    """Fits at some targets, with the coefficients of their weights."""

    values: Floats
    mass: Floats
    coefficients: Floats
    direct: Flags  # fitted from their own weights, to which the coefficients are then relative
    shrunk: Flags


class ProductFit:
    """One kind of local fit at one set of bandwidths."""

    def __init__(
        self,
        regressor: ProductRows,
        kernel: Profile,
        bw: Sequence[float],
        rule: FitRule,
        exact: bool = True,
    ) -> None:
        self.regressor = regressor
        self.rule = rule
        self.metric = regressor.metric(kernel, bw, exact or regressor.by_cells)
        self.basis = basis_for(rule.degree, regressor.power_limits)
        self.axis = regressor.columns.index(rule.derivative - 1) if rule.derivative else -1
        self._term = 1 + self.axis if rule.degree else 0
        self._tolerance = 1e-10 if exact else 1e-6 if regressor.by_cells else 1e-4
        flat = all(width in (0, math.inf) for width in self.metric.widths)
        self._shrinks = rule.shrink and not flat

    def fit(
        self,
        y: Floats,
        targets: Floats | None = None,
        left_out: LeftOut = _KEEP_ALL,
        quick: CellSums | PlaneSums | None = None,
    ) -> Fits:
        """Fit at scaled targets sorted by their first row, or at the sorted sample.

        A caller that makes many such fits can keep their `quick` sums.
        """
        regressor = self.regressor
        monomials = self.basis.monomials
        sums = DirectSums(regressor, self.metric, monomials, y, left_out)
        points = regressor.values if targets is None else targets
        size = points.shape[1]
        fits = Fits(
            np.empty(size),
            np.empty(size),
            np.empty((monomials.terms, size)),
            np.ones(size, bool),
            np.zeros(size, bool),
        )
        quick = quick or (quick_sums(regressor, y, targets) if size > _FEW_TARGETS else None)
        if quick and quick.pays(self.metric):
            table, growth = quick(self.metric, monomials)
            self._leave_out(table, sums, y, left_out)
            self._fit_quickly(table, table[-1], growth, fits)
            for k, margin in enumerate(regressor.margins.values() if targets is not None else ()):
                fits.direct[(points[k] < margin.rows[0]) | (points[k] > margin.rows[-1])] = True
        elif targets is None and len(monomials.parent) < _MANY_MONOMIALS:
            self._fit_quickly(*self._by_pairs(sums, y, left_out), fits)

        remaining = np.flatnonzero(fits.direct)
        require_few_pairs(len(remaining) if targets is not None else 0, regressor.size)
        for part in self._chunks(len(remaining)):
            which = remaining[part]
            slots = np.zeros(len(which)) if left_out.slots is None else left_out.slots[which]
            table = sums.at(np.vstack([points[:, which], slots]), self.rule.nearest_if_empty)
            solution = self._solve_direct(table)
            self._store(table, solution, which, fits)
            fits.shrunk[which] = solution.leverage * table[-2] > table[0] ** 2
            fits.mass[which] *= np.exp(-table[-1])
        return fits

    def coefficients(self, sums: DirectSums, targets: Floats) -> Floats:
        """Return the coefficients that go with `DirectSums.weights`."""
        return self._solve_direct(sums.at(targets, False)).coefficients

    def _solve_direct(self, table: Floats) -> Solution:
        n_eff = table[0] ** 2 / np.maximum(table[-2], 1e-300) if self._shrinks else None
        return solve(self.basis, table, self._term, n_eff, not self.rule.shrink)

    def _by_pairs(
        self, sums: DirectSums, y: Floats, left_out: LeftOut
    ) -> tuple[Floats, Floats, float]:
        table, lost = sums.among_rows()
        noise = np.full(len(y), lost)
        if left_out.span < 0:
            self._add_own_row(table, y, 1.0)
        elif left_out.span:
            noise += 2e-15 * table[0]
            table -= sums.within_blocks()
        return table, noise, 1.5

    def _leave_out(self, table: Floats, sums: DirectSums, y: Floats, left_out: LeftOut) -> None:
        if left_out.span >= 0:
            self._add_own_row(table, y, -1.0)
        if left_out.span > 0:
            table[:-1] -= sums.within_blocks()

    def _add_own_row(self, table: Floats, y: Floats, sign: float) -> None:
        own = sign * self.regressor.weights
        table[0] += own
        table[len(self.basis.monomials.parent)] += own * y

    def _fit_quickly(self, table: Floats, noise: Floats, growth: float, fits: Fits) -> None:
        """Fit from sums, and mark the targets where they have cancelled or the fit is shrunk."""
        doubt = np.empty(len(noise))
        with np.errstate(all="ignore"):
            for part in self._chunks(len(noise)):
                sums = table[:, part]
                mass = table[0, part]
                solution = solve(self.basis, sums, self._term, None, not self.rule.shrink, growth)
                self._store(sums, solution, part, fits)
                doubt[part] = np.where(mass > 0, noise[part] * solution.sensitivity, np.inf)
                if self._shrinks:  # n_eff is at least one, and at least the kernel mass
                    doubt[part][solution.leverage > np.maximum(mass, 1)] = np.inf
        np.logical_not(doubt < self._tolerance, out=fits.direct)
        # Beyond the row limit of direct sums, a few lost digits are the lesser evil.
        if np.count_nonzero(fits.direct) * self.regressor.size > limits.PAIRS.most:
            np.logical_not(doubt < 1e-2, out=fits.direct)

    def _store(
        self, table: Floats, solution: Solution, which: slice | Integers, fits: Fits
    ) -> None:
        with_y = table[len(self.basis.monomials.parent) :][: self.basis.monomials.terms]
        fits.values[which] = np.einsum("ki,ki->i", solution.coefficients, with_y)
        fits.mass[which] = table[0]
        fits.coefficients[:, which] = solution.coefficients

    def _chunks(self, size: int) -> list[slice]:
        step = max(_CHUNK // self.basis.products.size, 256)
        return [slice(start, start + step) for start in range(0, size, step)]


def quick_sums(
    regressor: ProductRows, y: Floats, targets: Floats | None = None
) -> CellSums | PlaneSums | None:
    """Return sums that take linear time, if the regressors have them."""
    if regressor.by_cells:
        return CellSums(regressor, y, targets)
    return PlaneSums(regressor, y, targets) if regressor.by_plane else None


def require_few_pairs(points: int, rows: int) -> None:
    """Refuse to weigh every row at so many points that it would take many minutes."""
    limits.PAIRS.check(points * rows, f"Weighing each of {rows:,} rows at {points:,} points")


def sorted_targets(regressor: ProductRows, points: Floats | None) -> tuple[Floats | None, Integers]:
    """Return points as `ProductFit.fit` takes them, and the position that each came from."""
    if points is None:
        return None, regressor.order
    order = points[:, regressor.columns[0]].argsort()
    return regressor.scaled_points(points[order]), order
