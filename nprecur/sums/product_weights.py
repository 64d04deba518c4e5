"""A product-kernel fit as a linear map. It is the counterpart of `LineWeights`."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..lazy import cached_property
from ..progress import Progress
from .basis import Basis, Monomials, basis_for
from .interface import FitRule, LinearMap
from .kernels import Profile
from .margin import typical
from .pair_runs import DirectSums, LeftOut
from .pairs import Metric
from .product_fit import Fits, ProductFit, quick_sums, require_few_pairs, sorted_targets
from .product_rows import ProductRows
from .sorting import unsort

_BATCH = 1 << 20  # explicit weights held at a time


class _Form(NamedTuple):
    """Weights as the kernel times a polynomial, which is zero at the `direct` targets."""

    basis: Basis
    coefficients: Floats
    direct: Flags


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
        centred = y[self.regressor.order] - offset
        if self._of_curve:
            values = np.zeros(len(self._order))
            if form := self._form:
                sums = self._quick(centred, form.basis.monomials)[
                    len(form.basis.monomials.parent) : -1
                ]
                values = np.einsum("ki,ki->i", form.coefficients, sums) * self._per_x
            centred = centred[self._sums.order]
            values[self._remaining] = np.concatenate(
                [np.einsum("ji,i->j", rows, centred) for rows in self._explicit(self._remaining)]
            )
        else:
            values = self._local.fit(centred, self._targets).values * self._per_x
        return unsort(values + (0 if self.rule.derivative else offset), self._order)

    def sum_of_squares(self, variances: Floats | None = None) -> Floats:
        variances = self._zeros + 1 if variances is None else variances
        result = np.empty(len(self._order))
        remaining = self._remaining
        if self._form:
            result, remaining = self._quick_squares(self._form, variances)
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
        remaining = np.arange(len(values))
        if self._targets is None and (form := self._form):
            remaining = self._remaining
            monomials = form.basis.monomials
            for m, coefficient in enumerate(form.coefficients):
                # Sources and targets trade places, which can change a monomial's sign.
                head = slice(m + 1)
                needed = Monomials(
                    monomials.parent[head], monomials.axis[head], monomials.sign[head], m + 1
                )
                column = values * coefficient / self.regressor.weights
                total += monomials.sign[m] * self._quick(column, needed)[-2]
            total = (total * self.regressor.weights * self._per_x)[self._sums.order]
        values = values[remaining]
        for rows in self._explicit(remaining):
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

    @cached_property
    def _form(self) -> _Form | None:
        """The weights in terms of sums that take linear time, if there are such."""
        regressor = self.regressor
        local = self._local
        sums = quick_sums(regressor, self._zeros)
        if sums is None or not sums.pays(local.metric) or self._fits.direct.all():
            return None
        direct = self._fits.direct
        coefficients = np.where(direct, 0.0, self._fits.coefficients)
        if not self._of_curve:
            return _Form(local.basis, coefficients, direct)
        if not (local.metric.kernel.is_gaussian and all(regressor.power_limits)):
            return None
        basis = basis_for(1, regressor.power_limits)
        slopes = np.zeros((basis.monomials.terms, len(direct)))
        term = 1 + local.axis
        width = local.metric.widths[local.axis]
        slopes[term] = coefficients[0] / width / width / local.metric.scales[local.axis]
        slopes[0] = (
            -slopes[term] * coefficients[0] * self._quick(self._zeros, basis.monomials)[term]
        )
        return _Form(basis, slopes, direct)

    @cached_property
    def _remaining(self) -> Integers:
        """The targets that need explicit weights."""
        return np.flatnonzero(self._form.direct) if self._form else np.arange(len(self._order))

    def _quick(self, y: Floats, monomials: Monomials, metric: Metric | None = None) -> Floats:
        sums = quick_sums(self.regressor, y, self._targets)
        assert sums is not None
        return sums(metric or self._local.metric, monomials)[0]

    def _quick_squares(self, form: _Form, variances: Floats) -> tuple[Floats, Integers]:
        """Use sums of the squared kernel, and also return the targets that they cannot serve."""
        metric = self._local.metric
        widths = metric.widths * np.where(np.arange(len(metric.widths)) < metric.continuous, 1, 2)
        squared = metric._replace(kernel=metric.kernel.times(metric.kernel), widths=widths)
        powers = len(form.basis.monomials.parent)
        by_row = variances[self.regressor.order] * self.regressor.weights
        table = self._quick(by_row, form.basis.monomials._replace(terms=powers), squared)
        result = np.zeros(len(self._order))
        for (j, k), power in np.ndenumerate(form.basis.products):
            result += form.coefficients[j] * form.coefficients[k] * table[powers + power]
        unserved = form.direct | (table[-1] >= 1e-10 * table[0])
        return result * self._per_x**2, np.flatnonzero(unserved)

    def _explicit(self, wanted: Integers) -> Iterator[Floats]:
        """Yield the weights of some sorted targets, with the rows in the order `_columns`."""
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
