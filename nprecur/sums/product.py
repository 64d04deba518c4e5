"""The engine for several regressors or a category, whose kernel is a product."""

from ..arrays import Flags, Floats, dot
from ..kinds import Bandwidth
from .interface import Criterion, Engine, FitRule, Rows, Smoother
from .kernels import Profile
from .line import LineEngine
from .pair_runs import LeftOut, leave_out_of
from .product_fit import ProductFit, quick_sums, sorted_targets
from .product_rows import ProductRows
from .product_weights import ProductWeights
from .sorting import unsort


class ProductEngine(Engine):
    """See `Engine`."""

    degrees = (0, 1)

    def __init__(self, rows: Rows, kernel: Profile) -> None:
        super().__init__(rows, kernel)
        self.sorted = ProductRows(rows.x, rows.kinds, rows.weights, kernel)
        self.sorted.require_affordable()
        self.margins = self.sorted.margins
        self.highest_degree = sum(self.sorted.power_limits)

    def smoother(self, y: Floats, centre: bool = True) -> Smoother:
        return _ProductSmoother(self, y, centre)

    def linear_map(self, bw: Bandwidth, rule: FitRule, points: Floats | None) -> ProductWeights:
        return ProductWeights(self.sorted, self.kernel, bw, rule, points)

    def mass(self, bw: Bandwidth, points: Floats) -> Floats:
        return self.linear_map(bw, FitRule(0), points).mass()

    def far_from_data(self, bw: Bandwidth, rule: FitRule, points: Floats) -> Flags:
        # A point can be within every regressor's range, and yet far from all their combinations.
        return self.linear_map(bw, rule, points).shrunk()


class _ProductSmoother(Smoother):
    def __init__(self, engine: ProductEngine, y: Floats, centre: bool) -> None:
        super().__init__(engine, y, centre)
        self.rows = engine.sorted
        self.y = (y[self.rows.order] - self.offset) / self.scale

    def criterion(self, degree: int, leave_out: int, truth: Floats | None = None) -> Criterion:
        return _ProductCriterion(self, degree, leave_out, truth)

    def fit(self, bw: Bandwidth, rule: FitRule, points: Floats | None = None) -> Floats:
        targets, order = sorted_targets(self.rows, points)
        fits = ProductFit(self.rows, self.engine.kernel, bw, rule).fit(self.y, targets)
        return unsort(fits.values * self.scale + self.offset, order)


class _ProductCriterion(Criterion):
    def __init__(
        self, smoother: _ProductSmoother, degree: int, leave_out: int, truth: Floats | None
    ) -> None:
        super().__init__(smoother, degree, leave_out)
        rows = smoother.rows
        inside = self.engine.rows.inside
        self._smoother = smoother
        self._counted = rows.weights if inside is None else rows.weights * inside[rows.order]
        self._quick = quick_sums(rows, smoother.y)
        self._observed = smoother.y
        self._left_out = leave_out_of(rows, leave_out, self.engine.rows.timeline)
        if truth is not None:
            self._observed = (truth[rows.order] - smoother.offset) / smoother.scale
            self._left_out = LeftOut()

    def __call__(self, bw: Bandwidth, exact: bool = True) -> float:
        errors = self._errors(bw, exact)
        return dot(errors, errors * self._counted) / self._total

    def residuals(self, bw: Bandwidth) -> Floats:
        return unsort(self._errors(bw, True) * self._scale, self._smoother.rows.order)

    def alone(self, position: int) -> Criterion | None:
        engine = self.engine
        smoother = self._smoother
        if position not in engine.margins or not engine.margins[position].extent:
            return None
        rows = engine.rows.select([position])._replace(inside=None)
        line = LineEngine(rows, engine.kernel, engine.margins[position].order)
        y = unsort(smoother.y, smoother.rows.order)
        return line.smoother(y).criterion(self.degree, self.leave_out)

    def _errors(self, bw: Bandwidth, exact: bool) -> Floats:
        smoother = self._smoother
        fit = ProductFit(smoother.rows, self.engine.kernel, bw, self._rule, exact)
        return self._observed - fit.fit(smoother.y, None, self._left_out, self._quick).values
