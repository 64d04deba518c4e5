"""The weights of a kernel fit, alone and around slopes that are fitted to the whole sample."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .. import limits
from ..arrays import Floats
from ..kinds import Bandwidth
from ..lazy import cached_property
from ..sums.interface import Engine, FitRule, LinearMap
from .fit import Covariance, Fit, Weights
from .interpolation import interpolate

_HELD = 1 << 22  # weights held at a time


class KernelWeights(Weights):
    """A local fit's weights at points in the engine's coordinates, each times a `factor`."""

    def __init__(
        self,
        engine: Engine,
        bw: Bandwidth,
        rule: FitRule,
        points: Floats | None,
        factor: Floats | float = 1.0,
    ) -> None:
        self._engine = engine
        self._bw = bw
        self._rule = rule
        self._points = points
        self._factor = factor

    @cached_property
    def map(self) -> LinearMap:
        """The weights, before the factor."""
        return self._engine.linear_map(self._bw, self._rule, self._points)

    def apply(self, y: Floats) -> Floats:
        return self.map.apply(y) * self._factor

    def transposed(self, values: Floats) -> Floats:
        return self.map.transposed(values * self._factor)

    def columns(self) -> Floats:
        rows, nearby = self.map.nearby_weights()
        columns = np.zeros((len(self._engine.rows.x), nearby.shape[1]))
        columns[slice(None) if rows is None else rows] = nearby * self._factor
        return columns

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        dependent = [each for each in covariances if each.diagonal is None]
        forms = iter(self._dependent(dependent).T if dependent else ())
        found = [
            next(forms) if each.diagonal is None else self.map.sum_of_squares(each.diagonal)
            for each in covariances
        ]
        return np.array(found) * self._factor * self._factor

    def _dependent(self, covariances: Sequence[Covariance]) -> Floats:
        engine = self._engine
        points = engine.rows.x if self._points is None else self._points
        size = len(engine.rows.x)

        is_line = len(self._bw) == len(engine.margins) == 1
        # Along one regressor, only the rows near some points have weights to hold.
        step = max(_HELD // size * (10 if is_line else 1), 8)

        def forms(at: Floats) -> Floats:
            at = at.reshape(len(at), len(self._bw))
            found = np.empty((len(at), len(covariances)))
            for start in range(0, len(at), step):
                part = engine.linear_map(self._bw, self._rule, at[start : start + step])
                rows, columns = part.nearby_weights()
                for k, each in enumerate(covariances):
                    found[start : start + step, k] = each.quadratic(columns, rows)
            return found

        if not is_line:
            work = f"With dependent errors, {len(points):,} points times {size:,} rows"
            limits.DEPENDENT_PAIRS.check(len(points) * size, work)
            return forms(points)
        # Along one regressor, a few points in each bandwidth determine the forms between them.
        distinct, position = np.unique(points[:, 0], return_inverse=True)
        is_smooth = engine.kernel.is_gaussian or self._bw[0] == math.inf
        return interpolate(forms, distinct, 4 * self._bw[0], is_smooth)[position]


def column_variances(
    columns_at: Callable[[slice], Floats], shape: tuple[int, int], covariances: Sequence[Covariance]
) -> Floats:
    """Find variances from explicit weights, for a few of the points at a time."""
    size, count = shape
    limits.DEPENDENT_PAIRS.check(
        count * size, f"For these standard errors, {count:,} points times {size:,} rows"
    )
    found = np.empty((len(covariances), count))
    step = max(_HELD // size, 8)
    for start in range(0, count, step):
        part = slice(start, start + step)
        found[:, part] = ExplicitWeights(columns_at(part)).variances(covariances)
    return found


class ExplicitWeights(Weights):
    """Weights that are at hand, as a column for each point."""

    def __init__(self, columns: Floats) -> None:
        self._columns = columns

    def apply(self, y: Floats) -> Floats:
        # A large offset in y must not swamp weights that add up to zero.
        totals = self._columns.sum(axis=0).round(9)
        return np.einsum("i,ij->j", y - y[0], self._columns) + y[0] * totals

    def transposed(self, values: Floats) -> Floats:
        return np.einsum("ij,j->i", self._columns, values)

    def columns(self) -> Floats:
        return self._columns

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        return np.array([each.quadratic(self._columns) for each in covariances])


class Contrast(Weights):
    """The weights of a fit at each of some points, less those at a second point."""

    def __init__(self, fit: Fit, first: Floats, second: Floats) -> None:
        self._fit = fit
        self._first = first
        self._second = second

    def apply(self, y: Floats) -> Floats:
        return self._fit.weights(self._first).apply(y) - self._fit.weights(self._second).apply(y)

    def transposed(self, values: Floats) -> Floats:
        return self._fit.weights(self._first).transposed(values) - self._fit.weights(
            self._second
        ).transposed(values)

    def columns(self) -> Floats:
        return self._fit.weights(self._first).columns() - self._fit.weights(self._second).columns()

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        def columns_at(part: slice) -> Floats:
            return Contrast(self._fit, self._first[part], self._second[part]).columns()

        return column_variances(columns_at, (len(self._fit.y), len(self._first)), covariances)


class NoWeights(Weights):
    """The weights of something that is zero at every point."""

    def __init__(self, rows: int, points: int) -> None:
        self._rows = rows
        self._points = points

    def apply(self, y: Floats) -> Floats:
        return np.zeros(self._points)

    def transposed(self, values: Floats) -> Floats:
        return np.zeros(self._rows)

    def columns(self) -> Floats:
        return np.zeros((self._rows, self._points))

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        return np.zeros((len(covariances), self._points))


class AdjustedWeights(Weights):
    """Weights s + d'C: a fit, plus `gaps` d at each point times slopes whose weights are C."""

    def __init__(self, inner: Weights, gaps: Floats, slope_weights: Floats) -> None:
        self.inner = inner
        self.gaps = gaps
        self._slope_weights = slope_weights
        sizes = np.einsum("ij->j", np.abs(slope_weights))
        totals = np.einsum("ij->j", slope_weights)
        self._totals = totals * (np.abs(totals) > 1e-7 * sizes)

    @classmethod
    def around(
        cls, inner: Weights, design: Floats, at_points: Floats, slope_weights: Floats
    ) -> "AdjustedWeights":
        """Fit slopes on a design, and let `inner` smooth what they leave."""
        smoothed = [inner.apply(np.ascontiguousarray(column)) for column in design.T]
        return cls(inner, at_points - np.transpose(smoothed), slope_weights)

    def apply(self, y: Floats) -> Floats:
        # A large offset in y must not swamp weights that add up to zero.
        slopes = np.einsum("i,ij->j", y - y[0], self._slope_weights) + y[0] * self._totals
        return self.inner.apply(y) + np.einsum("ij,j->i", self.gaps, slopes)

    def transposed(self, values: Floats) -> Floats:
        shares = np.einsum("i,ij->j", values, np.nan_to_num(self.gaps))
        return self.inner.transposed(values) + np.einsum("ij,j->i", self._slope_weights, shares)

    def columns(self) -> Floats:
        return self.inner.columns() + self._slope_weights @ self.gaps.T

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        found = self.inner.variances(covariances)
        for variance, covariance in zip(found, covariances, strict=True):
            spread = covariance.times(self._slope_weights)
            shared = [self.inner.apply(np.ascontiguousarray(column)) for column in spread.T]
            own = self.gaps @ np.einsum("ij,ik->jk", self._slope_weights, spread)
            variance += np.einsum("ij,ij->i", self.gaps, own + 2 * np.transpose(shared))
        return found
