"""The smoothers, criteria and search that suit a set of regressors.

Everything above this module is written once, for any regressors.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Flags, Floats
from ..kinds import CONTINUOUS, SINGLE, Bandwidth, Kinds
from ..smoothing.kernels import Profile
from ..smoothing.linear import LinearFit, kernel_mass
from ..smoothing.product.fitting import ProductSmoother
from ..smoothing.product.linear import ProductFit
from ..smoothing.product.regressor import ProductRegressor
from ..smoothing.regressor import SortedRegressor
from ..smoothing.smoother import Smoother
from ..smoothing.weights import Rule
from ..timeline import Timeline
from .criterion import AverageSquaredError, Criterion, CrossValidation, ProductCriterion
from .feasible import Limits, unbounded
from .joint import minimise_jointly
from .search import Search, minimise

DEGREES = (0, 1, 2)
PRODUCT_DEGREES = (0, 1)
_DESERTED = 1e-4  # kernel mass below which a gap in the data counts as outside it
_SHARPENING = 100  # a correcting fit divides the weight of other categories by this


def engine_for(
    x: Floats, kinds: Kinds, kernel: Profile, compact_set: Limits | None, timeline: Timeline
) -> "Engine":
    """Return the engine for some regressors."""
    return (Engine if kinds == SINGLE else _ProductEngine)(x, kinds, kernel, compact_set, timeline)


class Engine:
    """The engine for one continuous regressor, which is sorted once for every later fit."""

    _degrees: tuple[int, ...] = DEGREES

    def __init__(
        self,
        x: Floats,
        kinds: Kinds,
        kernel: Profile,
        compact_set: Limits | None,
        timeline: Timeline,
    ) -> None:
        self.x, self.kinds, self.kernel, self.timeline = x, kinds, kernel, timeline
        self.unbounded, self._compact_set = unbounded(kinds), compact_set

    @cached_property
    def regressor(self) -> Any:
        """The sorted regressors."""
        return SortedRegressor(self.x)

    @cached_property
    def rows(self) -> Any:
        """The sorted rows in the compact set."""
        return self.regressor.rows_within(self._compact_set)

    @property
    def n_visits(self) -> int:
        """The number of rows in the compact set."""
        return int(self.rows.stop - self.rows.start)

    @property
    def highest_degree(self) -> int:
        """The highest degree that the distinct values can support."""
        return len(self.regressor.distinct) - 1

    @property
    def degrees(self) -> tuple[int, ...]:
        """The degrees among which cross-validation can choose."""
        return self._degrees[: self.highest_degree + 1]

    def smoother(self, y: Floats, centre: bool = True) -> Any:
        """Return a smoother of y."""
        return Smoother(self.regressor, y, self.kernel, centre)

    def smoother_of_squares(self, values: Floats) -> Any:
        """Return a smoother of the squares of `values`."""
        return self.smoother(values * values, centre=False)

    def cross_validation(
        self, smoother: Any, degree: int, leave_out: int
    ) -> CrossValidation | ProductCriterion:
        """Return the cross-validation criterion of a smoother."""
        return CrossValidation(smoother, degree, self.rows, leave_out, self.timeline)

    def error(self, smoother: Any, degree: int, truth: Floats) -> Criterion | ProductCriterion:
        """Return the average squared distance from the truth, as a function of the bandwidth."""
        return AverageSquaredError(smoother, degree, self.rows, truth)

    def minimise(self, criterion: Any, bounds: Limits) -> Search:
        """Find the bandwidth with the lowest criterion."""
        return minimise(criterion, bounds)

    def linear_fit(
        self, bw: Bandwidth, rule: Rule, points: Floats | None
    ) -> LinearFit | ProductFit:
        """Return the weights of a fit at `points`, or at the sample."""
        return LinearFit(self.regressor, self.kernel, bw, rule, points)

    def kernel_mass(self, bw: Bandwidth, points: Floats) -> Floats:
        """Return the sum of K / K(0) at each point."""
        return kernel_mass(self.regressor, self.kernel, bw, points)

    def away(self, bw: Bandwidth, rule: Rule, points: Floats) -> Flags:
        """Mark the points so far from the data that shrinking a fit there is mostly bias."""
        return np.asarray(
            self.regressor.outside(points) | (self.kernel_mass(bw, points) < _DESERTED)
        )

    def sharpened(self, bw: Bandwidth) -> Bandwidth:
        """Return the bandwidth of a fit that is to take little bias from other categories."""
        return bw


class _ProductEngine(Engine):
    """The engine for several regressors or a category, with a bandwidth for each."""

    _degrees = PRODUCT_DEGREES

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.regressor = ProductRegressor(self.x, self.kinds)
        self.regressor.require_affordable()

    @cached_property
    def rows(self) -> Flags:
        if self._compact_set is None:
            return np.ones(len(self.x), bool)
        (low, high), x = np.transpose(self._compact_set), self.x[self.regressor.order]
        return np.asarray(((x >= low) & (x <= high)).all(axis=1))

    @property
    def n_visits(self) -> int:
        return int(self.rows.sum())

    @property
    def highest_degree(self) -> int:
        return sum(self.regressor.power_limits)

    def smoother(self, y: Floats, centre: bool = True) -> ProductSmoother:
        return ProductSmoother(self.regressor, y, self.kernel, centre)

    def cross_validation(self, smoother: Any, degree: int, leave_out: int) -> ProductCriterion:
        return ProductCriterion(smoother, degree, self.rows, leave_out, self.timeline)

    def error(self, smoother: Any, degree: int, truth: Floats) -> ProductCriterion:
        return ProductCriterion(smoother, degree, self.rows, 0, self.timeline, truth)

    def minimise(self, criterion: Any, bounds: Limits) -> Search:
        return minimise_jointly(criterion, bounds)

    def linear_fit(self, bw: Bandwidth, rule: Rule, points: Floats | None) -> ProductFit:
        return ProductFit(self.regressor, self.kernel, bw, rule, points)

    def kernel_mass(self, bw: Bandwidth, points: Floats) -> Floats:
        return self.linear_fit(bw, Rule(0), points).mass()

    def away(self, bw: Bandwidth, rule: Rule, points: Floats) -> Flags:
        # A point can be within every regressor's range, and yet far from all their combinations.
        return self.linear_fit(bw, rule, points).shrunk()

    def sharpened(self, bw: Bandwidth) -> Bandwidth:
        pairs = zip(bw, self.kinds, strict=True)
        return tuple(each if kind == CONTINUOUS else each / _SHARPENING for each, kind in pairs)
