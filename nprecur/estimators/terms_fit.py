"""A sum of smooth and linear terms. The linear ones are profiled out, as in Speckman (1988)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..bandwidth.search import Choice
from ..lazy import cached_property
from ..sums.interface import Rows
from .backfit import Backfit, BackfitWeights, Part, derivative
from .fit import Fit, Weights
from .weights import AdjustedWeights, NoWeights


class Smooth(NamedTuple):
    """The smooth terms that share some regressors, with the `by` variables among them."""

    positions: tuple[int, ...]
    by: tuple[int, ...] = ()
    has_constant: bool = True


class Layout(NamedTuple):
    """How regressors make up a model.

    Attributes
    ----------
    design : callable
        Gives the linear terms' columns at some points. They read the regressors in `linear`.
    absorbed : tuple
        Categories with so many levels that their effects are not reported.
    """

    smooths: tuple[Smooth, ...]
    design: Callable[[Floats], Floats]
    linear: tuple[int, ...] = ()
    absorbed: tuple[int, ...] = ()


class TermsFit(Fit):
    """See `Fit`. `part_of` makes a part from a smooth's place in the layout and its fit."""

    def __init__(
        self,
        rows: Rows,
        y: Floats,
        layout: Layout,
        parts: Sequence[Part],
        part_of: Callable[[int, Fit], Part],
        choice: Choice,
    ) -> None:
        self.rows = rows
        self.y = y
        self.response = y
        self.choice = choice
        self.layout = layout
        self.parts = parts
        self._part_of = part_of
        self._higher: dict[bool, TermsFit] = {}
        self._curved = [part for part in parts if part.is_curved]
        self._is_alone = len(parts) == len(self._curved) == 1 and not layout.absorbed

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        points = self.rows.x if points is None else points
        values = self._inner(points).apply(self._rest) + self._design(points) @ self.coefficients
        return np.where(np.isnan(values), self.y.mean(), values) if nearest_if_empty else values

    def weights(
        self, points: Floats | None, slope_in: int | None = None, shrink: bool = True
    ) -> Weights:
        points = self.rows.x if points is None else points
        inner = self._inner(points, slope_in, shrink)
        if not self._columns.shape[1]:
            return inner
        at = np.zeros(self._columns.shape[1])
        if slope_in is None:
            at = self._design(points)
        elif slope_in in self.layout.linear:
            at = derivative(self._design, points, slope_in, 1e-5 * self.rows.x[:, slope_in].std())
        return AdjustedWeights.around(inner, self._columns, at, self.coefficient_weights)

    @cached_property
    def coefficients(self) -> Floats:
        """The coefficients of the linear terms' columns."""
        return self._leave(self.y) @ self._profiled[1] if self._columns.shape[1] else np.empty(0)

    @cached_property
    def coefficient_weights(self) -> Floats:
        """A column of weights for each of `coefficients`."""
        inner = self._inner(self.rows.x)
        left = [each - inner.transposed(each) for each in np.ascontiguousarray(self._profiled[1].T)]
        return np.reshape(left, (-1, len(self.y))).T

    @cached_property
    def partial_residuals(self) -> list[Floats]:
        """What each curved part smooths."""
        if self._is_alone:
            return [self._rest]
        curves, residuals = self._backfit.curves(self._rest)
        return list(curves + residuals)

    def left_out_residuals(self, block: int) -> Floats:
        """See `Fit`. Each smooth leaves the rows out while the other terms stay as they are."""
        left, weights = self._profiled
        leverages = np.einsum("ij,ij->i", left, weights)
        if not self._is_alone:
            leverages += self._backfit.joint.leverages - len(self._curved) / len(self.y)
        for k in self.layout.absorbed:
            codes = self.rows.x[:, k].astype(np.int64)
            leverages += 1 / np.bincount(codes)[codes]
        residuals = self.residuals / (1 - np.minimum(leverages, 0.9))
        for part, partial in zip(self._curved, self.partial_residuals, strict=True):
            own = part.fit.of_response(partial)
            residuals += own.left_out_residuals(block) - own.residuals
        return residuals

    def corrected(self, for_slopes: bool = False, cautious: bool = False) -> "TermsFit":
        if cautious not in self._higher:
            parts = [
                self._part_of(b, part.fit.corrected(False, cautious))
                for b, part in enumerate(self.parts)
            ]
            self._higher[cautious] = TermsFit(
                self.rows, self.y, self.layout, parts, self._part_of, self.choice
            )
        return self._higher[cautious]

    def of_response(self, y: Floats) -> "TermsFit":
        return TermsFit(self.rows, y, self.layout, self.parts, self._part_of, self.choice)

    def trace(self) -> float:
        """See `Fit`. With several smooths it adds up their own traces."""
        left, weights = self._profiled
        linear = round(float(np.einsum("ij,ij->", left, weights)))
        if self._is_alone:
            return self.parts[0].fit.freedom + linear
        backfit = self._backfit
        bends = sum(
            part.fit.freedom - (on.rank + 1 if on else 0)
            for part, on in zip(self._curved, backfit.own, strict=True)
        )
        return backfit.joint.rank + backfit.joint.intercepts.count + bends + linear

    def local_nobs(self, points: Floats) -> Floats:
        masses = [part.fit.local_nobs(part.own(points, self.rows)) for part in self._curved]
        return np.min([np.full(len(points), float(len(self.y))), *masses], axis=0)

    def local_bandwidths(self, points: Floats) -> Floats:
        widths = np.tile(self.choice.bw, (len(points), 1))
        for smooth, part in zip(self.layout.smooths, self.parts, strict=True):
            widths[:, smooth.positions] = part.fit.local_bandwidths(points[:, part.positions])
        return widths

    def far_from_data(self, points: Floats) -> Flags:
        far = [part.fit.far_from_data(part.own(points, self.rows)) for part in self._curved]
        return np.any([np.zeros(len(points), bool), *far], axis=0)

    def closeness(self, first: Integers, second: Integers) -> tuple[float, Floats]:
        found = [part.fit.closeness(first, second) for part in self.parts]
        freedom = sum(each for each, _ in found)
        return freedom, np.sum([each * closeness for each, closeness in found], axis=0) / freedom

    def active(self) -> list[int]:
        smoothed = (part.positions[k] for part in self.parts for k in part.fit.active())
        return sorted({*smoothed, *self.layout.linear})

    @cached_property
    def _backfit(self) -> Backfit:
        return Backfit(self.rows, self.parts, self.layout.absorbed)

    @cached_property
    def _columns(self) -> Floats:
        return self._design(self.rows.x.view())

    @cached_property
    def _rest(self) -> Floats:
        rest = self.y - self._columns @ self.coefficients
        if not self._is_alone:
            self._backfit.curves(rest, remember=True)
        return rest

    @cached_property
    def _profiled(self) -> tuple[Floats, Floats]:
        """What the smooths leave of the linear columns, and the weights of a regression on that."""
        columns = self._columns
        if not columns.shape[1]:
            return columns, columns
        left = np.transpose([self._leave(column) for column in np.ascontiguousarray(columns.T)])
        root = np.ones((1, 1)) if self.rows.weights is None else np.sqrt(self.rows.weights)[:, None]
        scale = np.where(columns.std(axis=0) > 0, columns.std(axis=0), 1.0) * np.sqrt(
            (root**2).mean() * len(left)
        )
        basis, sizes, directions = np.linalg.svd(left * root / scale, full_matrices=False)
        kept = sizes > 1e-7
        return left, root * basis[:, kept] @ (directions[kept] / sizes[kept, None] / scale)

    def _design(self, points: Floats) -> Floats:
        if points is self.rows.x:
            return self._columns
        columns = self.layout.design(points)
        needs_constant = self._is_alone and not self.parts[0].has_constant
        return np.insert(columns, columns.shape[1], 1.0, axis=1) if needs_constant else columns

    def _leave(self, y: Floats) -> Floats:
        if self._is_alone:
            return y - self.parts[0].fit.smoother.apply(y)
        return self._backfit.curves(y, remember=True)[1]

    def _inner(self, points: Floats, slope_in: int | None = None, shrink: bool = True) -> Weights:
        if not self._is_alone:
            return BackfitWeights(self._backfit, points, slope_in, shrink)
        (part,) = self.parts
        if slope_in is None and shrink and points is self.rows.x:
            return part.fit.smoother
        if slope_in is None or slope_in in part.positions:
            own_slope = None if slope_in is None else part.positions.index(slope_in)
            return part.fit.weights(part.own(points, self.rows), own_slope, shrink)
        return NoWeights(len(self.y), len(points))
