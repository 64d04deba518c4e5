"""Least squares with a constant: the benchmark, the null of the tests and the start of a fit."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, dot
from ..kinds import CONTINUOUS, Kinds
from ..lazy import cached_property

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_COLLINEAR = 1e-10  # singular values below this share of the largest count as zero


class Intercepts:
    """A constant, or a dummy for each level of some categories, in memory linear in the rows."""

    def __init__(self, codes: Floats, weights: Floats | None = None) -> None:
        self._weights = weights
        self._size = len(codes)
        self._total = len(codes) if weights is None else weights.sum()
        self._levels = [np.unique(column) for column in codes.T]
        self.count = 1
        if not self._levels:
            return
        from scipy.linalg import pinvh

        # The category with the most levels is absorbed by its means.
        self._order = sorted(range(codes.shape[1]), key=lambda k: -len(self._levels[k]))
        self._design = self._dummies(codes)
        self._weighted = self._design.T if weights is None else self._design.T.multiply(weights)
        gram = (self._weighted @ self._design).tocsr()
        self._first = first = len(self._levels[self._order[0]])
        self._counts = gram.diagonal()
        self._overlap = gram[:first, first:].multiply(1 / self._counts[:first, None]).tocsr()
        rest = (gram[first:, first:] - gram[first:, :first] @ self._overlap).toarray()
        self._inverse, rank = (
            pinvh(rest, atol=1e-10 * self._total, return_rank=True) if len(rest) else (rest, 0)
        )
        self.count = first + rank

    def fit(self, columns: Floats) -> Floats:
        """Return the coefficients of each column, in a row for each dummy."""
        if not self._levels:
            if self._weights is None:
                return np.einsum("ij->j", columns)[None] / self._total
            return np.einsum("i,ij->j", self._weights, columns)[None] / self._total
        return self._solve(self._weighted @ columns)

    def transposed(self, values: Floats, codes: Floats) -> Floats:
        """Return each row's weight in the sum of the fits at some levels times `values`."""
        if not self._levels:
            shares = np.ones(self._size) if self._weights is None else self._weights
            return shares * (values.sum() / self._total)
        return self._weighted.T @ self._solve(self._dummies(codes).T @ values[:, None])[:, 0]

    def _solve(self, sums: Floats) -> Floats:
        first = self._first
        rest = self._inverse @ (sums[first:] - self._overlap.T @ sums[:first])
        return np.vstack([sums[:first] / self._counts[:first, None] - self._overlap @ rest, rest])

    def evaluate(self, coefficients: Floats, codes: Floats | None = None) -> Floats:
        """Apply coefficients at some levels. One that was not fitted gets the rows' average."""
        if not self._levels:
            return coefficients
        values = (self._design if codes is None else self._dummies(codes)) @ coefficients
        start = 0
        for k in self._order if codes is not None else ():
            own = slice(start, start := start + len(self._levels[k]))
            average = self._counts[own] @ coefficients[own] / self._total
            values[~np.isin(codes[:, k], self._levels[k])] += average  # type: ignore[index]
        return values

    def remove(self, columns: Floats) -> Floats:
        """Return what the intercepts leave of each column."""
        return columns - self.evaluate(self.fit(columns))

    def _dummies(self, codes: Floats) -> "csr_array":
        from scipy.sparse import csr_array, hstack

        parts = []
        for k in self._order:
            levels = self._levels[k]
            place = levels.searchsorted(codes[:, k]).clip(max=len(levels) - 1)
            entries = 1.0 * (levels[place] == codes[:, k]), place, np.arange(len(codes) + 1)
            parts.append(csr_array(entries, shape=(len(codes), len(levels))))
        return csr_array(hstack(parts))


class Projection:
    """Regressors, ready for least squares of any response. Categories become intercepts.

    Attributes
    ----------
    centred : ndarray
        The continuous regressors, less what the intercepts explain.
    slope_weights : ndarray
        A column for each continuous regressor, whose product with a response is its slope.
    rank : int
        How many slopes can be told apart.
    """

    def __init__(
        self,
        x: Floats,
        kinds: Kinds | None = None,
        weights: Floats | None = None,
        tolerance: float = _COLLINEAR,
    ) -> None:
        x = x.reshape(len(x), -1)
        self._is_number = np.array(
            [k == CONTINUOUS for k in kinds or [CONTINUOUS] * x.shape[1]], bool
        )
        self._plain = all(self._is_number)
        self.weights = weights
        numbers, codes = self._split(x)
        self.intercepts = Intercepts(codes, weights)
        self._centres = self.intercepts.fit(numbers)
        self.centred = centred = numbers - self.intercepts.evaluate(self._centres)
        weighted = centred if weights is None else centred * weights[:, None]
        if centred.shape[1] == 1 and self._plain:
            size = dot(centred[:, 0], weighted[:, 0])
            self.rank = int(size > 0 and numbers.min() < numbers.max())
            self.slope_weights = weighted * (1 / size if self.rank else 0.0)
            return
        root = np.ones((1, 1)) if weights is None else np.sqrt(weights)[:, None]
        scale = np.ptp(numbers, axis=0)
        scale[scale == 0] = np.inf
        basis, sizes, directions = np.linalg.svd(centred * root / scale, full_matrices=False)
        kept = sizes > tolerance * max(sizes.max(initial=0), 1.0)
        self.rank = int(kept.sum())
        self.slope_weights = root * basis[:, kept] @ (directions[kept] / sizes[kept, None] / scale)

    @property
    def shares(self) -> Floats | float:
        """Each row's weight in the mean."""
        return 1 / len(self.centred) if self.weights is None else self.weights / self.weights.sum()

    @cached_property
    def leverages(self) -> Floats:
        """Each row's weight in its own fit, with a constant as the only intercept."""
        return np.einsum("ij,ij->i", self.centred, self.slope_weights) + self.shares

    def remove(self, columns: Floats) -> Floats:
        """Return the residuals of each column."""
        columns = self.intercepts.remove(columns)
        return columns - self.centred @ (self.slope_weights.T @ columns)

    def residuals(self, y: Floats, transposed: bool = False) -> Floats:
        """Apply `remove`, or its transpose, to one column."""
        if transposed and self.weights is not None:
            return self.weights * self.residuals(y / self.weights)
        return self.remove(y[:, None])[:, 0]

    def centre(self, x: Floats) -> Floats:
        """Return the continuous regressors at some points, as `centred` has them at the sample."""
        numbers, codes = self._split(x.reshape(len(x), len(self._is_number)))
        return numbers - self.intercepts.evaluate(self._centres, codes)

    def codes(self, x: Floats) -> Floats:
        """Return the categories' columns."""
        return self._split(x.reshape(len(x), len(self._is_number)))[1]

    def _split(self, x: Floats) -> tuple[Floats, Floats]:
        return (x, x[:, :0]) if self._plain else (x[:, self._is_number], x[:, ~self._is_number])


class LeastSquares:
    """One response's fit on a `Projection`, or on continuous regressors."""

    def __init__(self, y: Floats, on: Projection | Floats) -> None:
        self.projection = on = on if isinstance(on, Projection) else Projection(on)
        self._levels = on.intercepts.fit(y[:, None])
        self.residuals = y - on.intercepts.evaluate(self._levels)[:, 0]
        self.slopes = np.einsum("i,ij->j", self.residuals, on.slope_weights)
        self.residuals -= np.einsum("ij,j->i", on.centred, self.slopes)

    def __call__(self, x: Floats) -> Floats:
        """Evaluate the fit."""
        on = self.projection
        levels = on.intercepts.evaluate(self._levels, on.codes(x))[:, 0]
        return levels + np.einsum("ij,j->i", on.centre(x), self.slopes)
