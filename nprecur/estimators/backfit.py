"""An additive smoother: lines by joint least squares, and the curves around them by backfitting.

Each curve c solves c = (I - P) S (c + residuals), where S is its own smoother and P projects on
its own line. The solution is linear in the response, and so is found for its weights too.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..blas import one_blas_thread
from ..kinds import CONTINUOUS, UNORDERED
from ..sums.interface import Rows
from .fit import Covariance, Fit, Weights
from .least_squares import Projection
from .weights import column_variances

_TOLERANCE = 1e-9
_EXACT_POINTS = 400  # the variances at more points than this are interpolated


class Part(NamedTuple):
    """One smooth's fit, and the positions of the regressors that it reads.

    Attributes
    ----------
    lines : callable
        Gives the columns, at its own points, that least squares fits for it.
    is_curved, has_constant : bool
        Whether it is more than those columns, and whether it reproduces a constant.
    """

    fit: Fit
    positions: list[int]
    lines: Callable[[Floats], Floats]
    is_curved: bool
    has_constant: bool

    def own(self, points: Floats, rows: Rows) -> Floats:
        """Pick out its regressors."""
        return self.fit.rows.x if points is rows.x else points[:, self.positions]


def derivative(columns: Callable[[Floats], Floats], points: Floats, k: int, step: float) -> Floats:
    """Differentiate a design in one regressor."""
    shift = np.eye(points.shape[1])[k] * step
    return (columns(points + shift) - columns(points - shift)) / (2 * step)


class _Projected(NamedTuple):
    """Least squares at some points. Without `codes` there is no intercept, as for a slope."""

    projection: Projection
    at: Floats
    codes: Floats | None

    def apply(self, y: Floats) -> Floats:
        on = self.projection
        values = self.at @ (y @ on.slope_weights)
        if self.codes is not None:
            values += on.intercepts.evaluate(on.intercepts.fit(y[:, None]), self.codes)[:, 0]
        return values

    def transposed(self, values: Floats) -> Floats:
        on = self.projection
        weights = on.slope_weights @ (values @ self.at)
        return (
            weights
            if self.codes is None
            else weights + on.intercepts.transposed(values, self.codes)
        )


class Backfit:
    """Some parts of one sample, beside an intercept for each level of the `absorbed` regressors."""

    def __init__(self, rows: Rows, parts: Sequence[Part], absorbed: Sequence[int]) -> None:
        self.rows = rows
        self.parts = parts
        self._absorbed = list(absorbed)
        self.curved = [part for part in parts if part.is_curved]
        lines = [part.lines(part.own(rows.x, rows)) for part in parts]
        kinds = (CONTINUOUS,) * sum(each.shape[1] for each in lines) + (UNORDERED,) * len(absorbed)
        self.joint = Projection(np.hstack([*lines, rows.x[:, self._absorbed]]), kinds, rows.weights)
        self.own = [
            Projection(each, weights=rows.weights) if part.has_constant else None
            for part, each in zip(parts, lines, strict=True)
            if part.is_curved
        ]
        self._remembered: dict[bytes, tuple[Floats, Floats]] = {}

    def curves(self, y: Floats, remember: bool = False) -> tuple[Floats, Floats]:
        """Return the curves, each in a row, and the residuals."""
        key = y.tobytes()
        if key in self._remembered:
            return self._remembered[key]
        rest = self.joint.residuals(y)
        curves = self._solve([rest] * len(self.curved), transposed=False)
        found = curves, rest - self.joint.residuals(curves.sum(axis=0))
        if remember:
            self._remembered[key] = found
        return found

    def spread(self, direct: Floats, own: Floats) -> Floats:
        """Turn weights on y less the curves, and on each partial residual, into weights on y."""
        shared = direct + self.joint.residuals(own.sum(axis=0), transposed=True)
        induced = self._solve(list(own - shared), transposed=True)
        return shared + self.joint.residuals(induced.sum(axis=0), transposed=True)

    def lines_at(
        self, points: Floats, slope_in: int | None
    ) -> tuple[_Projected, list[_Projected | None]]:
        """Return the joint least squares at some points, and each curved part's own."""
        lines = []
        for part in self.parts:
            at = part.own(points, self.rows)
            columns = part.lines(at)
            if slope_in in part.positions:
                k = part.positions.index(slope_in)
                columns = derivative(part.lines, at, k, float(np.ptp(self.rows.x[:, slope_in])))
            lines.append(columns * (slope_in in (None, *part.positions)))

        def projected(on: Projection, numbers: Floats, codes: Floats) -> _Projected:
            if slope_in is None:
                return _Projected(on, on.centre(np.hstack([numbers, codes])), codes)
            return _Projected(on, numbers, None)

        bent = [each for part, each in zip(self.parts, lines, strict=True) if part.is_curved]
        own = [
            projected(on, each, points[:, :0]) if on else None
            for on, each in zip(self.own, bent, strict=True)
        ]
        return projected(
            self.joint, np.hstack([points[:, :0], *lines]), points[:, self._absorbed]
        ), own

    @one_blas_thread()
    def _solve(self, offsets: list[Floats], transposed: bool) -> Floats:
        """Solve z = A (z + offset - Q sum(z)) for each curve, by GMRES on Gauss-Seidel sweeps."""
        from scipy.sparse.linalg import LinearOperator, gmres

        shape = len(self.curved), len(self.rows.x)

        def sweep(start: Floats, offsets: Sequence[Floats | float]) -> Floats:
            curves = start.reshape(shape).copy()
            total = curves.sum(axis=0)
            for part, on, curve, offset in zip(self.curved, self.own, curves, offsets, strict=True):
                values = curve + offset - self.joint.residuals(total, transposed)
                if transposed:
                    values = part.fit.smoother.transposed(
                        on.residuals(values, True) if on else values
                    )
                else:
                    values = part.fit.smoother.apply(values)
                    values = on.residuals(values) if on else values
                total += values - curve
                curve[:] = values
            return curves.ravel()

        first = sweep(np.zeros(shape), offsets)
        if not first.any():
            return first.reshape(shape)
        system = LinearOperator(
            (len(first),) * 2, lambda z: z - sweep(z, [0.0] * shape[0]), dtype=float
        )
        solution, failed = gmres(
            system,
            first,
            rtol=_TOLERANCE,
            restart=max(min(10**8 // len(first), 80), 10),
            maxiter=10,
        )
        if failed and np.abs(system @ solution - first).max() > 1e-5 * np.abs(first).max():
            raise ValueError(
                "The smooth terms cannot be told apart at these bandwidths: each can stand in for "
                "another. Drop one, or widen the bandwidths."
            )
        return solution.reshape(shape)


class BackfitWeights(Weights):
    """The weights of a `Backfit` at some points."""

    def __init__(
        self, backfit: Backfit, points: Floats, slope_in: int | None, shrink: bool
    ) -> None:
        self._backfit = backfit
        self._points = points
        self._options = (slope_in, shrink)
        self._joint, self._own = backfit.lines_at(points, slope_in)
        self._local: dict[int, Weights] = {}
        for b, part in enumerate(backfit.curved):
            if slope_in is None and shrink and points is backfit.rows.x:
                self._local[b] = part.fit.smoother
            elif slope_in in (None, *part.positions):
                own_slope = None if slope_in is None else part.positions.index(slope_in)
                self._local[b] = part.fit.weights(part.own(points, backfit.rows), own_slope, shrink)

    def apply(self, y: Floats) -> Floats:
        curves, residuals = self._backfit.curves(y)
        if self._points is self._backfit.rows.x and self._options[0] is None:
            return y - residuals
        values = self._joint.apply(y - curves.sum(axis=0))
        for b, local in self._local.items():
            partial = residuals + curves[b]
            values += local.apply(partial)
            if own := self._own[b]:
                values -= own.apply(self._backfit.curved[b].fit.smoother.apply(partial))
        return values

    def transposed(self, values: Floats) -> Floats:
        backfit = self._backfit
        partial = np.zeros((len(backfit.curved), len(backfit.rows.x)))
        for b, local in self._local.items():
            partial[b] = local.transposed(values)
            if own := self._own[b]:
                partial[b] -= backfit.curved[b].fit.smoother.transposed(own.transposed(values))
        return backfit.spread(self._joint.transposed(values), partial)

    def columns(self) -> Floats:
        count = len(self._points)
        found = np.empty((len(self._backfit.rows.x), count))
        for k in range(count):
            found[:, k] = self.transposed(1.0 * (np.arange(count) == k))
        return found

    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        points = self._points
        x = self._backfit.rows.x
        found = np.empty((len(covariances), len(points)))
        exact = np.ones(len(points), bool)
        is_separable = all(len(part.positions) == 1 for part in self._backfit.parts)
        if (
            len(points) > _EXACT_POINTS
            and is_separable
            and self._backfit.joint.intercepts.count == 1
        ):
            exact = ((points < x.min(axis=0)) | (points > x.max(axis=0))).any(axis=1)
            found[:, ~exact] = self._interpolated(points[~exact], covariances)
        rest = points[exact]
        found[:, exact] = column_variances(
            lambda part: self._at(rest[part]).columns(), (len(x), len(rest)), covariances
        )
        return found

    def _at(self, points: Floats) -> "BackfitWeights":
        return BackfitWeights(self._backfit, points, *self._options)

    def _interpolated(self, points: Floats, covariances: Sequence[Covariance]) -> Floats:
        """Use that the weights add up over the regressors, and are smooth in each."""
        from scipy.interpolate import make_interp_spline

        x = self._backfit.rows.x
        nodes = [x[:1]]
        splines = {}
        for part in self._backfit.parts:
            (k,) = part.positions
            values = np.unique(x[:, k])
            count = 6 * round(part.fit.freedom + 1) if part.is_curved else 2
            if len(values) > 2 * count:
                even = np.linspace(values[0], values[-1], count)
                values = (even + np.quantile(values, np.linspace(0, 1, count))) / 2
            nodes.append(np.repeat(x[:1], len(values), axis=0))
            nodes[-1][:, k] = values
            splines[k] = make_interp_spline(values, np.eye(len(values)), min(3, len(values) - 1))
        columns = self._at(np.vstack(nodes)).columns()
        columns[:, 1:] -= columns[:, :1]
        forms = [columns.T @ each.times(columns) for each in covariances]
        found = np.empty((len(forms), len(points)))
        for start in range(0, len(points), 10_000):
            at = points[start : start + 10_000]
            shares = np.hstack(
                [np.ones((len(at), 1)), *(spline(at[:, k]) for k, spline in splines.items())]
            )
            found[:, start : start + 10_000] = [
                np.einsum("ij,ij->i", shares @ form, shares) for form in forms
            ]
        return found
