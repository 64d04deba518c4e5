"""One kernel fit: a local polynomial, with fixed or adaptive windows."""

import math

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Integers
from ..bandwidth.search import Choice
from ..kinds import CONTINUOUS, continuous_positions, flat_bandwidth
from ..lazy import cached_property
from ..sums.engines import engine_for
from ..sums.interface import Engine, FitRule, Rows, Smoother
from ..sums.kernels import FLAT, Profile
from ..sums.warping import Warp
from .fit import Fit, Weights
from .least_squares import LeastSquares, Projection
from .weights import AdjustedWeights, KernelWeights

_NARROWING = {False: 2 / 3, True: 0.75}  # for fixed and for adaptive windows
_SHARPENING = 100  # a correcting fit divides the weight of other categories by this


class Space:
    """Some rows' regressors, as they are and in the coordinates of adaptive windows."""

    def __init__(self, rows: Rows, kernel: Profile) -> None:
        limits.REGRESSORS.check(len(rows.kinds), f"The number of regressors, {len(rows.kinds)},")
        self.rows = rows
        self.kernel = kernel
        self.continuous = continuous_positions(rows.kinds)
        self.flat = flat_bandwidth(rows.kinds)
        self.plain = engine_for(rows, kernel)
        self._engines: dict[tuple[int, ...], Engine] = {(): self.plain}
        self._latest: tuple[Floats, Smoother] | None = None

    @cached_property
    def warps(self) -> dict[int, Warp]:
        """The coordinate of each continuous regressor that varies."""
        return {k: Warp(margin) for k, margin in self.plain.margins.items() if margin.extent}

    @cached_property
    def projection(self) -> Projection:
        """Least squares on the continuous regressors."""
        return Projection(self.rows.select(self.continuous).x, weights=self.rows.weights)

    def engine(self, warped: tuple[int, ...]) -> Engine:
        """Return the engine in which some regressors have adaptive windows."""
        if warped not in self._engines:
            rows = self.rows._replace(x=self.coordinates(self.rows.x, warped))
            order = self.plain.margins[self.continuous[0]].order
            self._engines[warped] = engine_for(rows, self.kernel, order)
        return self._engines[warped]

    def smoother(self, engine: Engine, y: Floats) -> Smoother:
        """Return a smoother of y. A fit reuses its search's, which has sorted y already."""
        latest = self._latest
        if latest is None or latest[0] is not y or latest[1].engine is not engine:
            latest = self._latest = y, engine.smoother(y)
        return latest[1]

    def coordinates(self, points: Floats, warped: tuple[int, ...]) -> Floats:
        """Convert points for `engine`."""
        points = points.copy() if warped else points
        for k in warped:
            points[:, k] = self.warps[k](points[:, k])
        return points


class LocalFit(Fit):
    """See `Fit`.

    An adaptive fit above degree 0 smooths what the least-squares line leaves. Beyond the data,
    only that line goes on, unless the fit is not `held`.
    """

    def __init__(self, space: Space, y: Floats, choice: Choice, held: bool = True) -> None:
        self.space = space
        self.rows = space.rows
        self.y = y
        self.choice = choice
        curved = [k for k in space.continuous if choice.adaptive and choice.bw[k] < math.inf]
        self._warped = tuple(k for k in curved if k in space.warps)
        self.engine = space.engine(self._warped)
        bends = space.continuous if choice.adaptive and choice.degree > 1 else self._warped
        self._held = bends if held else ()
        self._has_line = bool(bends and choice.degree)
        self._degree = choice.degree
        self.response = y
        if choice.change_from is not None:
            self.response = y - self.rows.x[:, choice.change_from]
            self._has_line = choice.degree > 0
            self._degree = 0
        self._left_out: dict[int, Floats] = {}

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        rule = FitRule(self._degree, nearest_if_empty=nearest_if_empty)
        values = self._smoother.fit(self.choice.bw, rule, self.coordinates(points))
        if points is None:
            return values + (self.y - self._rest) if self._rest is not self.y else values
        if self._has_line:
            values += self._line(points @ self._design)
        return values + self.offset(points)

    def offset(self, points: Floats, slope_in: int | None = None) -> Floats | float:
        latest = self.choice.change_from
        if latest is None:
            return 0.0
        return points[:, latest] if slope_in is None else float(slope_in == latest)

    def weights(
        self, points: Floats | None, slope_in: int | None = None, shrink: bool = True
    ) -> Weights:
        x = self.rows.x if points is None else points
        rule = FitRule(self._degree, shrink=shrink)
        factor: Floats | float = 1.0
        if slope_in is not None:
            # A uniform kernel's local constant is a step function, whose derivative says nothing.
            steps = self.engine.kernel == FLAT and self.choice.bw[slope_in] < math.inf
            rule = FitRule(max(self._degree, int(steps)), 1 + slope_in, shrink)
            factor = self._stretch(x, slope_in)
            if slope_in in self._held:
                factor = factor * (self._clipped(x) == x)[:, slope_in]
        local = KernelWeights(self.engine, self.choice.bw, rule, self.coordinates(points), factor)
        if not self._has_line:
            return local
        line = self._line.projection
        at = line.centre(x @ self._design) if slope_in is None else self._design[slope_in]
        return AdjustedWeights.around(local, line.centred, at, line.slope_weights)

    def left_out_residuals(self, block: int) -> Floats:
        if block not in self._left_out:
            criterion = self._smoother.criterion(self._degree, block)
            self._left_out[block] = criterion.residuals(self.choice.bw)
        return self._left_out[block]

    def corrected(self, for_slopes: bool = False, cautious: bool = False) -> "LocalFit":
        if self.choice.change_from is not None:
            return self._in_levels
        if self.choice.rougher is not None:
            return self._rival.corrected(for_slopes)
        # At the wider bandwidths of several regressors, a quadratic's slope is too biased.
        steep = for_slopes and max(self.engine.degrees) < 2
        # The default keeps a line only where no curve was found, so one degree more is enough.
        is_line = (
            self.choice.adaptive and self.choice.degree == 1 and self.choice.bw == self.space.flat
        )
        return (
            self._cubic
            if (self.choice.degree or steep) and (cautious or not is_line)
            else self._quadratic
        )

    def of_response(self, y: Floats) -> "LocalFit":
        return type(self)(self.space, y, self.choice, bool(self._held))

    def trace(self) -> float:
        if self.choice.bw == (math.inf,) and self.choice.change_from is None:
            return 1.0 + min(self._degree, self.engine.highest_degree)
        weights = self.smoother
        if isinstance(weights, AdjustedWeights):
            own = np.einsum("ij,ij->", weights.gaps, self._line.projection.slope_weights)
            return weights.inner.map.trace() + float(own)  # type: ignore[attr-defined]
        return weights.map.trace()  # type: ignore[attr-defined]

    def local_nobs(self, points: Floats) -> Floats:
        mass = self.engine.mass(self.choice.bw, self.space.coordinates(points, self._warped))
        return mass if self.rows.weights is None else mass / self.rows.weights.mean()

    def local_bandwidths(self, points: Floats) -> Floats:
        seen = self._clipped(points)
        widths = [bw / self._stretch(seen, k) for k, bw in enumerate(self.choice.bw)]
        return np.transpose(np.broadcast_arrays(*widths, points[:, 0])[:-1])

    def far_from_data(self, points: Floats) -> Flags:
        if not self._degree:
            return np.zeros(len(points), bool)
        at = self.space.coordinates(self._clipped(points), self._warped)
        return self.engine.far_from_data(self.choice.bw, FitRule(self._degree), at)

    def check_points(self, points: Floats) -> None:
        self.engine.check_points(self.choice.bw, self.space.coordinates(points, self._warped))

    def closeness(self, first: Integers, second: Integers) -> tuple[float, Floats]:
        x = self.engine.rows.x
        freedom = 1.0
        exponent = np.zeros(len(first))
        for k, margin in self.engine.margins.items():
            width = self.choice.bw[k] if self.engine.kernel.is_gaussian else self.choice.bw[k] / 2.2
            freedom *= 1 + (0.4 + 0.1 * self._degree) * margin.bulk * margin.scale / width
            exponent += np.minimum(np.abs(x[first, k] - x[second, k]) / width, 10) ** 2
        return min(freedom + self.choice.degree, len(x)), np.exp(-exponent / 2)

    def active(self) -> list[int]:
        pairs = enumerate(zip(self.choice.bw, self.space.flat, strict=True))
        linear = self.space.continuous if self.choice.degree else []
        return [k for k, (bw, flat) in pairs if bw < flat or k in linear]

    @cached_property
    def _design(self) -> Floats:
        """The matrix that turns regressors into the line's columns."""
        latest = self.choice.change_from
        design = np.eye(len(self.rows.kinds))
        if latest is None:
            return design[:, self.space.continuous]
        design[latest, list(self.rows.own_lags)] -= 1.0
        return design[:, [k for k in self.space.continuous if k != latest]]

    @cached_property
    def _line(self) -> LeastSquares:
        if self.choice.change_from is None:
            return LeastSquares(self.y, self.space.projection)
        on = Projection(self.rows.x @ self._design, weights=self.rows.weights)
        return LeastSquares(self.response, on)

    @cached_property
    def _rest(self) -> Floats:
        """What the kernel smooths."""
        return self._line.residuals if self._has_line else self.response

    @cached_property
    def _smoother(self) -> Smoother:
        return self.space.smoother(self.engine, self._rest)

    @cached_property
    def _in_levels(self) -> "LocalFit":
        """The line whose errors a walk takes, since the root may be a little below one."""
        return LocalFit(self.space, self.y, Choice(1, self.space.flat, {}))

    @cached_property
    def _rival(self) -> "LocalFit":
        degree, bw = self.choice.rougher or self.choice[:2]
        return LocalFit(self.space, self.y, Choice(degree, bw, {}, self.choice.adaptive))

    @cached_property
    def _quadratic(self) -> "LocalFit":
        return self._of_degree(2)

    @cached_property
    def _cubic(self) -> "LocalFit":
        return self._of_degree(3)

    def _of_degree(self, degree: int) -> "LocalFit":
        choice = self.choice
        # A cubic's bias is of the same order as a quadratic's, so that needs a narrower window.
        narrowing = _NARROWING[choice.adaptive] if choice.degree == 2 else 1.0
        bw = tuple(
            each * narrowing if kind == CONTINUOUS else each / _SHARPENING
            for each, kind in zip(choice.bw, self.rows.kinds, strict=True)
        )
        higher = Choice(min(degree, self.engine.highest_degree), bw, {}, bool(self._warped))
        return LocalFit(self.space, self.y, higher, held=False)

    def _clipped(self, points: Floats) -> Floats:
        points = points.copy() if self._held else points
        for k in self._held:
            margin = self.space.plain.margins[k]
            points[:, k] = points[:, k].clip(margin.low, margin.high)
        return points

    def coordinates(self, points: Floats | None) -> Floats | None:
        """Convert points for the engine."""
        if points is None or points is self.rows.x:
            return None
        return self.space.coordinates(self._clipped(points), self._warped)

    def _stretch(self, points: Floats, k: int) -> Floats | float:
        return self.space.warps[k].slope(points[:, k]) if k in self._warped else 1.0


class FlatFit(LocalFit):
    """A constant or a line in one regressor, which needs no kernel sums."""

    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        x = self.rows.x if points is None else points
        return self._line(x) if self._degree else np.full(len(x), self._level)

    def left_out_residuals(self, block: int) -> Floats:
        projection = self.space.projection
        leverages = projection.leverages if self._degree else projection.shares
        if block or np.max(leverages) > 0.5:
            return super().left_out_residuals(block)
        return self.residuals / (1 - leverages)

    def local_nobs(self, points: Floats) -> Floats:
        return np.full(len(points), float(len(self.y)))

    @cached_property
    def _level(self) -> float:
        changes = (self.y - self.y[0])[:, None]  # so that a constant is fitted exactly
        return float(self.y[0] + self.space.projection.intercepts.fit(changes)[0, 0])


def local_fit(space: Space, y: Floats, choice: Choice) -> LocalFit:
    """Return the fit at a choice, by the quickest route."""
    is_flat = choice.bw == (math.inf,) and choice.degree < 2 and choice.change_from is None
    return (FlatFit if is_flat and choice.adaptive else LocalFit)(space, y, choice)
