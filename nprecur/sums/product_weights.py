"""A product-kernel fit as a linear map. It is the counterpart of `LineWeights`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..lazy import cached_property
from ..progress import Progress
from .cells import CellSums
from .interface import FitRule, LinearMap
from .kernels import Profile
from .margin import typical
from .pair_runs import DirectSums, LeftOut
from .product_fit import Fits, ProductFit, require_few_pairs, sorted_targets
from .product_rows import ProductRows
from .sorting import unsort

_BATCH = 1 << 20  # explicit weights held at a time


class ProductWeights(LinearMap):
    """The weights of a local fit, or of its slope, at given points or at the sample."""

    def __init__(
        self,
        regressor: ProductRows,
        kernel: Profile,
        bw: Sequence[float],
        rule: FitRule,
        points: Floats | None = None,
    ) -> None:
        self.regressor = regressor
        self.rule = rule
        self._local = local = ProductFit(regressor, kernel, bw, rule)
        self._targets, self._order = sorted_targets(regressor, points)
        self._points = regressor.values if self._targets is None else self._targets
        self._zeros = np.zeros(regressor.size)
        self._sums = DirectSums(
            regressor, local.metric, local.basis.monomials, self._zeros, LeftOut()
        )
        self._columns = regressor.order[self._sums.order]
        self._per_x = 1.0
        if rule.derivative:
            unit = local.metric.scales[local.axis] if rule.degree else 1.0
            self._per_x = unit / regressor.margins[rule.derivative - 1].scale

    def apply(self, y: Floats) -> Floats:
        offset = typical(y)
        if self._of_curve:
            centred = y[self._columns] - offset
            values = np.concatenate(
                [np.einsum("ji,i->j", rows, centred) for rows in self._explicit()]
            )
        else:
            centred = y[self.regressor.order] - offset
            values = self._local.fit(centred, self._targets).values * self._per_x
        return unsort(values + (0 if self.rule.derivative else offset), self._order)

    def sum_of_squares(self, variances: Floats | None = None) -> Floats:
        variances = self._zeros + 1 if variances is None else variances
        result = np.empty(len(self._order))
        remaining = np.arange(len(self._order))
        if self.regressor.by_cells and not self._of_curve and not self._fits.direct.all():
            result, remaining = self._squares_by_cells(variances)
        by_column = variances[self._columns]
        result[remaining] = np.concatenate(
            [np.einsum("ji,ji,i->j", rows, rows, by_column) for rows in self._explicit(remaining)]
        )
        return unsort(np.maximum(result, 0), self._order)

    def trace(self) -> float:
        return float((self._fits.coefficients[0] * self.regressor.weights).sum())

    def mass(self) -> Floats:
        """Return the sum of K / K(0) at each point."""
        return unsort(self._fits.mass, self._order)

    def shrunk(self) -> Flags:
        """Mark the points at which the fit is not plain least squares."""
        return unsort(self._fits.shrunk, self._order)

    def transposed(self, values: Floats) -> Floats:
        total = np.zeros(self.regressor.size)
        values = values[self._order]
        for rows in self._explicit():
            rows[np.isnan(rows[:, 0])] = 0
            total += np.einsum("j,ji->i", values[: len(rows)], rows)
            values = values[len(rows) :]
        return unsort(total, self._columns)

    def weights(self) -> Iterator[Floats]:
        columns = self._columns.argsort()
        return (rows.take(columns, axis=1) for rows in self._explicit(self._order.argsort()))

    @property
    def _of_curve(self) -> bool:
        """Whether this is the derivative of a local constant, which is no local coefficient."""
        return self.rule.derivative > 0 and self.rule.degree == 0

    @cached_property
    def _fits(self) -> Fits:
        return self._local.fit(self._zeros, self._targets)

    def _squares_by_cells(self, variances: Floats) -> tuple[Floats, Integers]:
        """Use sums of the squared kernel, and also return the targets that they cannot serve."""
        metric = self._local.metric
        basis = self._local.basis
        fits = self._fits
        widths = metric.widths * np.where(np.arange(len(metric.widths)) < metric.continuous, 1, 2)
        squared = metric._replace(kernel=metric.kernel.times(metric.kernel), widths=widths)
        powers = len(basis.monomials.parent)
        by_row = variances[self.regressor.order] * self.regressor.weights
        table, _ = CellSums(self.regressor, by_row, self._targets)(squared, (powers, powers))
        result = np.zeros(len(self._order))
        for (j, k), power in np.ndenumerate(basis.products):
            result += fits.coefficients[j] * fits.coefficients[k] * table[powers + power]
        return result * self._per_x**2, np.flatnonzero(
            fits.direct | (table[-1] >= 1e-10 * table[0])
        )

    def _explicit(self, wanted: Integers | None = None) -> Iterator[Floats]:
        """Yield the weights of some sorted targets, with the rows in the order `_columns`."""
        wanted = np.arange(len(self._order)) if wanted is None else wanted
        require_few_pairs(len(wanted), self.regressor.size)
        count = min(1 + len(wanted) * self.regressor.size // _BATCH, max(len(wanted), 1))
        for which in Progress("Weights", "batch", count).over(np.array_split(wanted, count)):
            targets = np.vstack([self._points[:, which], np.zeros(len(which))])
            rows = self._sums.weights(targets, self._local.coefficients(self._sums, targets))
            if self._of_curve:
                self._differentiate(rows, targets)
            if self.rule.derivative:
                rows *= self._per_x
            yield rows

    def _differentiate(self, rows: Floats, targets: Floats) -> None:
        """Turn the weights of a local constant into those of its derivative."""
        metric = self._local.metric
        axis = self._local.axis
        bw = float(metric.widths[axis])
        u = (self.regressor.values[axis, self._sums.order] - targets[axis, :, None]) / bw
        rates = metric.kernel.rate_of_descent(u) if bw < math.inf else u
        rates -= np.einsum("ji,ji->j", rows, rates)[:, None]
        rows *= rates
        rows /= bw
