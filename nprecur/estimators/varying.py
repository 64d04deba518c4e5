"""Coefficients that vary with some regressors: one local regression on the `by` variables."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Integers
from ..bandwidth.search import Choice
from ..kinds import CONTINUOUS
from ..lazy import cached_property
from ..sums.interface import Rows
from .fit import Covariance, Fit, Weights
from .least_squares import Projection
from .local_fit import LocalFit, Space
from .weights import AdjustedWeights, column_variances

_ROUNDING = 1e-11  # rows' worth of ridge that only keeps a window from being singular
_STEADYING = 0.1  # rows' worth, in an adaptive fit


class Multipliers:
    """The variables whose coefficients vary. Points hold the smoothed regressors, then these.

    A category gives a dummy for each level but the first, which the constant stands for.
    """

    def __init__(self, space: Space, rows: Rows, has_constant: bool) -> None:
        self.space = space
        self.rows = rows
        self.first = len(space.flat)
        self._columns = [
            (k, level)
            for k in range(self.first, len(rows.kinds))
            for level in ([None] if rows.kinds[k] == CONTINUOUS else np.unique(rows.x[:, k])[1:])
        ]
        limits.VARYING_COLUMNS.check(
            len(self._columns), f"The number of varying coefficients, {len(self._columns):,},"
        )
        self.has_constant = has_constant or any(level is not None for _, level in self._columns)
        self.values = self(rows.x)
        self.projection = Projection(self.values, weights=rows.weights)

    def __call__(self, points: Floats) -> Floats:
        """Return a column for each coefficient."""
        columns = [
            points[:, k] if level is None else points[:, k] == level for k, level in self._columns
        ]
        return np.array(columns, float).reshape(-1, len(points)).T

    def slopes(self, k: int) -> Floats:
        """Return the columns' derivatives in one regressor."""
        return np.array([each == k and level is None for each, level in self._columns], float)


class _VaryingWeights(Weights):
    """Kernel means of y times each column of a basis, combined by each point's loadings."""

    def __init__(
        self, means: Weights, basis: Floats, loadings: Floats, again: Callable[[slice], Weights]
    ) -> None:
        self._means = means
        self._basis = basis
        self._loadings = loadings
        self._again = again

    def apply(self, y: Floats) -> Floats:
        means = [self._means.apply(column * y) for column in self._basis]
        return np.einsum("ji,ij->i", np.array(means), self._loadings)

    def transposed(self, values: Floats) -> Floats:
        parts = [self._means.transposed(np.nan_to_num(values * each)) for each in self._loadings.T]
        return np.einsum("ji,ji->i", np.array(parts), self._basis)

    def columns(self) -> Floats:
        return self._means.columns() * (self._loadings @ self._basis).T

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        shape = self._basis.shape[1], len(self._loadings)
        return column_variances(lambda part: self._again(part).columns(), shape, covariances)


class VaryingFit(Fit):
    """See `Fit`. Each window centres the multipliers, and shrinks a little towards OLS."""

    def __init__(
        self, by: Multipliers, y: Floats, choice: Choice, steadying: float = _STEADYING
    ) -> None:
        self._steadying = steadying
        self.by = by
        self.rows = by.rows
        self.y = y
        self.response = y
        self.choice = choice
        self._kernel = LocalFit(by.space, y, choice._replace(degree=0))
        continuous = by.space.continuous
        z = self.rows.x[:, continuous]
        self._ends = z.min(axis=0), z.max(axis=0)
        self._centre = z.mean(axis=0)
        self._spread = np.where(z.std(axis=0) > 0, z.std(axis=0), 1.0)
        self._widths = np.minimum(np.take(choice.bw, continuous) / self._spread, 1.0)
        # Each monomial is a regressor's position among the continuous ones, and its power.
        self._monomials = [(0, 0)] + [
            (k, p) for k in range(len(continuous)) for p in range(1, choice.degree + 1)
        ]
        self._origin = by.values.mean(axis=0) * by.has_constant
        self._size = np.sqrt(((by.values - self._origin) ** 2).mean(axis=0)) + 1e-300
        self._factors = self._standardise(by.values, 1.0).T
        z = ((z - self._centre) / self._spread).T
        powers = [z[k] ** p if p else np.ones(len(y)) for k, p in self._monomials]
        self.basis = np.array([factor * power for factor in self._factors for power in powers])

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        values = (self.smoother if points is None else self.weights(points)).apply(self.y)
        return np.where(np.isnan(values), self.y.mean(), values) if nearest_if_empty else values

    def weights(
        self, points: Floats | None, slope_in: int | None = None, shrink: bool = True
    ) -> Weights:
        by = self.by
        points = self.rows.x if points is None else points
        if slope_in is not None and slope_in < by.first and not self.choice.degree:
            return VaryingFit(by, self.y, self.choice._replace(degree=1)).weights(points, slope_in)
        at = by(points) if slope_in is None else by.slopes(slope_in)
        return AdjustedWeights.around(
            self._local(points, slope_in), by.values, at, by.projection.slope_weights
        )

    def left_out_residuals(self, block: int) -> Floats:
        def left_out(column: Floats) -> Floats:
            return column - self._kernel.engine.smoother(column).criterion(0, block).residuals(
                self.choice.bw
            )

        rest = self.y - self.by.values @ (self.y @ self.by.projection.slope_weights)
        means = np.array([left_out(column * rest) for column in self.basis])
        return rest - np.einsum("ji,ij->i", means, self._loadings(self.rows.x, None, left_out))

    def corrected(self, for_slopes: bool = False, cautious: bool = False) -> "VaryingFit":
        return self._higher

    def of_response(self, y: Floats) -> "VaryingFit":
        return VaryingFit(self.by, y, self.choice)

    def trace(self) -> float:
        own = np.einsum("ij,ji->i", self._sample_loadings, self.basis) / self._kernel.local_nobs(
            self.by.space.rows.x
        )
        shares = 1.0 if self.rows.weights is None else self.rows.weights / self.rows.weights.mean()
        gaps = self.smoother.gaps  # type: ignore[attr-defined]
        return float(
            (own * shares).sum() + np.einsum("ij,ij->", gaps, self.by.projection.slope_weights)
        )

    def local_nobs(self, points: Floats) -> Floats:
        return self._kernel.local_nobs(self._smoothed(points))

    def local_bandwidths(self, points: Floats) -> Floats:
        return self._kernel.local_bandwidths(self._smoothed(points))

    def far_from_data(self, points: Floats) -> Flags:
        return np.zeros(len(points), bool)

    def closeness(self, first: Integers, second: Integers) -> tuple[float, Floats]:
        freedom, closeness = self._kernel.closeness(first, second)
        return (freedom + self.choice.degree) * len(self._factors), closeness

    def active(self) -> list[int]:
        return list(range(len(self.rows.kinds)))

    @cached_property
    def _higher(self) -> "VaryingFit":
        return VaryingFit(
            self.by, self.y, self.choice._replace(degree=self.choice.degree + 1), _STEADYING / 100
        )

    @cached_property
    def _sample_means(self) -> Weights:
        return self._kernel.weights(None)

    @cached_property
    def _sample_loadings(self) -> Floats:
        return self._loadings(self.rows.x, None, self._sample_means.apply)

    @cached_property
    def _variation(self) -> Floats:
        """Each multiplier's usual mean square within a window."""
        local = (
            np.array([self._sample_means.apply(each) for each in self._factors])
            * self.by.has_constant
        )
        return np.maximum(((self._factors - local) ** 2).mean(axis=1), 1e-6)

    def _smoothed(self, points: Floats) -> Floats:
        return self.by.space.rows.x if points is self.rows.x else points[:, : self.by.first]

    def _standardise(self, values: Floats, constant: float) -> Floats:
        scaled = (values - self._origin * constant) / self._size
        return np.insert(scaled, 0, constant, axis=1) if self.by.has_constant else scaled

    def _local(self, points: Floats, slope_in: int | None) -> Weights:
        means = (
            self._sample_means
            if points is self.rows.x
            else self._kernel.weights(self._smoothed(points))
        )
        at_sample = points is self.rows.x and slope_in is None
        loadings = (
            self._sample_loadings if at_sample else self._loadings(points, slope_in, means.apply)
        )
        return _VaryingWeights(
            means, self.basis, loadings, lambda part: self._local(points[part], slope_in)
        )

    def _loadings(
        self, points: Floats, slope_in: int | None, mean: Callable[[Floats], Floats]
    ) -> Floats:
        """Solve each point's least squares, in a basis that is centred on its window."""
        count = len(points)
        size = len(self.basis)
        terms = len(self._monomials)
        moments = np.empty((count, size, size))
        for j, k in combinations_with_replacement(range(size), 2):
            moments[:, j, k] = moments[:, k, j] = mean(self.basis[j] * self.basis[k])
        z = points[:, self.by.space.continuous]
        z = ((z.clip(*self._ends) if self.choice.adaptive else z) - self._centre) / self._spread
        along = np.zeros((count, terms, terms))
        for row, (k, power) in enumerate(self._monomials):
            for lower in range(power + 1):
                column = self._monomials.index((k, lower)) if lower else 0
                along[:, row, column] = (
                    math.comb(power, lower)
                    * (-z[:, k]) ** (power - lower)
                    / self._widths[k] ** power
                    if power
                    else 1.0
                )
        across = np.tile(np.eye(size // terms), (count, 1, 1))
        if self.by.has_constant:
            across[:, 1:, 0] = -moments[:, 0, terms::terms]
        change = np.einsum("iab,icd->iacbd", across, along).reshape(count, size, size)

        ridge = np.outer(self._variation, [1.0] + [0.1] * (terms - 1))
        ridge[0] = [0.0] + [0.1] * (terms - 1) if self.by.has_constant else ridge[0]
        rows = np.full(count, 1 / _ROUNDING)
        if self.choice.adaptive and self.choice.bw != self.by.space.flat:
            rows = np.maximum(self.local_nobs(points), 1e-6) / self._steadying
        system = (
            change @ moments @ change.transpose(0, 2, 1)
            + np.diag(ridge.ravel()) / rows[:, None, None]
        )
        factors = self._standardise(self.by(points), 1.0)
        monomial = np.eye(terms)[0]
        if slope_in is not None and slope_in >= self.by.first:
            factors = self._standardise(np.tile(self.by.slopes(slope_in), (count, 1)), 0.0)
        elif slope_in is not None:
            k = self.by.space.continuous.index(slope_in)
            monomial = np.eye(terms)[self._monomials.index((k, 1))] / (
                self._widths[k] * self._spread[k]
            )
        target = (across @ factors[..., None] * monomial).reshape(count, size, 1)
        return (change.transpose(0, 2, 1) @ np.linalg.solve(system, target))[..., 0]
