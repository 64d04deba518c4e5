"""Choosing a degree and bandwidth for each smooth term, or reducing it to a line or to nothing."""

import math
from collections.abc import Callable, Iterable
from itertools import zip_longest

import numpy as np

from ..arrays import Floats, dot
from ..bandwidth.search import Choice, Request
from ..blas import one_blas_thread
from ..kinds import CONTINUOUS, UNORDERED, flat_bandwidth
from ..lazy import cached_property
from ..sums.interface import Rows
from .backfit import Part
from .dependence import Dependence
from .fit import Estimator, Fit
from .kernel_estimator import KernelEstimator
from .ladder import ENTRY, PER_PARAMETER
from .least_squares import Projection
from .local_fit import Space
from .terms_fit import Layout, TermsFit
from .varying import Multipliers, VaryingFit
from .varying_estimator import VaryingEstimator

SWEEPS = 3
_SLOW = 0.9  # autocorrelations
_LIKE_TIME = 0.97


class TermsEstimator(Estimator):
    """See `Estimator`. `space_of` prepares some of the regressors."""

    def __init__(
        self, rows: Rows, y: Floats, layout: Layout, space_of: Callable[[Iterable[int]], Space]
    ) -> None:
        self.rows = rows
        self.y = y
        self.layout = layout
        self._space_of = space_of
        self._spaces = [space_of(smooth.positions) for smooth in layout.smooths]
        self._estimators = [
            VaryingEstimator(Multipliers(space, rows.select(positions + by), has_constant), y)
            if by
            else KernelEstimator(space, y)
            for space, (positions, by, has_constant) in zip(
                self._spaces, layout.smooths, strict=True
            )
        ]
        self._latest: TermsFit | None = None

    def with_response(self, y: Floats) -> "TermsEstimator":
        return TermsEstimator(self.rows, y, self.layout, self._space_of)

    def fit(self, choice: Choice) -> TermsFit:
        fit = self._latest
        if fit is None or fit.choice.key != choice.key:
            parts = [
                self._part(b, self._estimators[b].fit(each)) for b, each in enumerate(choice.parts)
            ]
            self._latest = fit = TermsFit(self.rows, self.y, self.layout, parts, self._part, choice)
        return fit

    @one_blas_thread()
    def choose(self, request: Request, dependence: Dependence | None) -> Choice:
        """See `Estimator`. Each smooth in turn chooses for what the others leave."""
        requests = [self._request(request, b) for b in range(len(self._spaces))]
        if request.bw is not None and request.degree is not None:
            return self._join(
                [Choice(each.degree or 0, each.bw or (), {}, each.adaptive) for each in requests]
            )
        layout = self.layout
        if len(requests) == 1 and layout.smooths[0].by and not (layout.linear or layout.absorbed):
            return self._join([self._estimators[0].choose(requests[0], dependence)])
        chosen = [Choice(1, space.flat, {}) for space in self._spaces]
        # Every line is fitted jointly throughout, so that no smooth takes credit for another's.
        lines = [self._lines(b) for b in range(len(chosen))]
        joint = self._project(lines)
        curves = np.zeros((len(chosen), len(self.y)))
        smoothers: dict[int, Fit] = {}
        residuals = joint.residuals(self.y)
        has_others = len(chosen) > 1 or joint.rank > lines[0].shape[1] or layout.absorbed
        for _ in range(SWEEPS if has_others else 1):
            before = [_roughly(each) for each in chosen]
            # A slow regressor goes last, since with a narrow window it can stand in for any other.
            for b in sorted(range(len(chosen)), key=self._slowness.__getitem__):
                own = requests[b]
                partial = residuals + curves[b]
                if own.degree == 0 or not own.adaptive:  # Such a fit has no line of its own.
                    start = sum(each.shape[1] for each in lines[:b])
                    slopes = (self.y - curves.sum(axis=0)) @ joint.slope_weights[
                        :, start : start + lines[b].shape[1]
                    ]
                    line = lines[b] @ slopes
                else:
                    line = np.zeros(1)
                of_partial = self._estimators[b].with_response(partial + line)
                chosen[b] = of_partial.choose(own, dependence)
                part = self._part(b, of_partial.fit(chosen[b]))
                smoothers[b] = part.fit
                curve = np.zeros(len(self.y))
                if part.is_curved:
                    curve = part.fit.fitted - line
                    curve = (
                        self._spaces[b].projection.residuals(curve) if part.has_constant else curve
                    )
                residuals -= joint.residuals(curve - curves[b])
                curves[b] = curve
            if before == [_roughly(each) for each in chosen]:
                break
        return self._join(self._drop_lines(chosen, requests, curves, smoothers, joint, dependence))

    def _drop_lines(
        self,
        chosen: list[Choice],
        requests: list[Request],
        curves: Floats,
        smoothers: dict[int, Fit],
        joint: Projection,
        dependence: Dependence | None,
    ) -> list[Choice]:
        """Settle which of the smooths that ended as lines are worth keeping."""
        lines = [self._lines(b) for b in range(len(chosen))]
        droppable = [
            b
            for b, (own, each) in enumerate(zip(requests, chosen, strict=True))
            if own.adaptive
            and own.degree is None
            and not curves[b].any()
            and not self.layout.smooths[b].by
        ]
        if not droppable:
            return chosen
        # A curve in something like time holds part of each slow line, so it is profiled out.
        profiled = [b for b in smoothers if curves[b].any() and self._slowness[b] > _LIKE_TIME]
        rest = self.y - np.delete(curves, profiled, axis=0).sum(axis=0)

        def leave(column: Floats) -> Floats:
            for b in profiled:
                column = column - smoothers[b].smoother.apply(np.ascontiguousarray(column))
            return column

        if profiled:
            joint = self._project(lines, leave)
            rest = leave(rest)
        dropped = _eliminate(joint, lines, droppable, rest, dependence)
        for b in droppable:
            chosen[b] = chosen[b]._replace(
                rougher=None, degree=int(b not in dropped and lines[b].shape[1] > 0)
            )
        return chosen

    def pilots(self, choice: Choice) -> list[Choice]:
        """See `Estimator`. Only smooths of slow regressors can hide dependence, so they widen."""
        parts = choice.parts or [Choice(1, space.flat, {}) for space in self._spaces]
        ladders = [
            estimator.pilots(part)[::-1] if slowness and choice.parts else [part]
            for estimator, slowness, part in zip(
                self._estimators, self._slowness, parts, strict=True
            )
        ]
        rungs = [
            [each or ladder[-1] for each, ladder in zip(rung, ladders, strict=True)]
            for rung in zip_longest(*ladders)
        ]
        return [self._join(rung) for rung in rungs[::-1]]

    @cached_property
    def _slowness(self) -> list[float]:
        """Each smooth's highest autocorrelation, or zero if none of its regressors is slow."""
        roots = [
            max(self.rows.timeline.autocorrelations(column, 1)[0] for column in space.rows.x.T)
            for space in self._spaces
        ]
        return [root if root > _SLOW else 0.0 for root in roots]

    def _request(self, request: Request, b: int) -> Request:
        positions, by, _ = self.layout.smooths[b]
        highest = 1 if by else max(self._spaces[b].plain.degrees)
        return Request(
            tuple(request.bounds[k] for k in positions),
            request.degree and min(request.degree, highest),
            request.adaptive,
            request.bw and tuple(request.bw[k] for k in positions),
        )

    def _join(self, parts: list[Choice]) -> Choice:
        bw = list(flat_bandwidth(self.rows.kinds))
        for smooth, part in zip(self.layout.smooths, parts, strict=True):
            for k, each in zip(smooth.positions, part.bw, strict=True):
                bw[k] = each
        degree = max(part.degree for part in parts)
        return Choice(
            degree, tuple(bw), {}, any(part.adaptive for part in parts), parts=tuple(parts)
        )

    def _part(self, b: int, fit: Fit) -> Part:
        positions, by, _ = self.layout.smooths[b]
        is_flat = fit.choice.bw == self._spaces[b].flat
        if isinstance(fit, VaryingFit):
            is_curved = not is_flat or fit.choice.degree > 0
            has_constant = fit.by.has_constant
            lines = fit.by if has_constant or not is_curved else lambda points: points[:, :0]
            return Part(fit, [*positions, *by], lines, is_curved, has_constant)
        if is_flat and fit.choice.degree == 2 and not fit.choice.adaptive and len(positions) == 1:
            centre = fit.rows.x.mean()  # A parabola needs no backfitting.
            return Part(fit, list(positions), lambda x: (x - centre) ** [1, 2], False, True)
        linear = self._spaces[b].continuous if fit.choice.degree else []
        return Part(
            fit,
            list(positions),
            lambda points: points[:, linear],
            not is_flat or fit.choice.degree > 1,
            True,
        )

    def _lines(self, b: int) -> Floats:
        estimator = self._estimators[b]
        space = self._spaces[b]
        return (
            estimator.by.values
            if isinstance(estimator, VaryingEstimator)
            else space.rows.x[:, space.continuous]
        )

    def _project(
        self, lines: list[Floats], leave: Callable[[Floats], Floats] | None = None
    ) -> Projection:
        numbers = np.hstack([*lines, self.layout.design(self.rows.x)])
        if leave is not None and numbers.size:
            left = np.apply_along_axis(leave, 0, numbers)
            # Of a column that a smoother reproduces, only rounding is left.
            numbers = left * (left.std(axis=0) > 1e-7 * numbers.std(axis=0))
        kinds = (CONTINUOUS,) * numbers.shape[1] + (UNORDERED,) * len(self.layout.absorbed)
        return Projection(
            np.hstack([numbers, self.rows.x[:, self.layout.absorbed]]), kinds, self.rows.weights
        )


def _roughly(choice: Choice) -> tuple[object, ...]:
    is_line = min(choice.bw) == math.inf and choice.degree < 2
    return (1 if is_line else choice.degree, *np.round(np.log2(np.add(choice.bw, 1e-300))))


def _eliminate(
    joint: Projection,
    lines: list[Floats],
    droppable: list[int],
    y: Floats,
    dependence: Dependence | None,
) -> set[int]:
    """Drop lines one at a time, while one saves less than it costs, given all the others."""
    size = len(y)
    scale = np.sqrt(np.einsum("ij,ij->j", joint.centred, joint.centred)) + 1e-300
    columns = joint.centred / scale
    shares = 1.0 if joint.weights is None else joint.weights[:, None] / joint.weights.mean()
    weighted = columns * shares
    gram = columns.T @ weighted
    links = (y - y.mean()) @ weighted
    spread = weighted.T @ weighted
    residuals = joint.residuals(y)
    variance = (
        dot(residuals, residuals) / max(size - joint.rank - joint.intercepts.count, 1)
        + 1e-24 * np.ptp(y) ** 2
    )
    if dependence is not None and dependence.pairs is not None:
        first, second, weights = dependence.pairs
        shared = size * weighted[first].T @ (weighted[second] * weights[:, None])
        sizes, directions = np.linalg.eigh((shared + shared.T) / 2)
        spread = spread + directions * np.maximum(sizes, 0) @ directions.T
    owners = np.repeat(np.arange(len(lines)), [each.shape[1] for each in lines])
    owners = np.append(owners, np.full(len(scale) - len(owners), -1))
    # The best of many needless lines gains more by chance.
    charge = PER_PARAMETER + ENTRY["line"] + math.log(len(lines))
    dropped: set[int] = set()
    while waiting := [b for b in droppable if b not in dropped and b in owners]:
        kept = ~np.isin(owners, list(dropped))
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)] + 1e-11 * np.eye(kept.sum()))
        errors = np.einsum(
            "ij,ji->i", inverse @ (spread[np.ix_(kept, kept)] + 1e-11 * np.eye(kept.sum())), inverse
        )
        evidence = (inverse @ links[kept]) ** 2 / np.maximum(errors * variance, 1e-300)
        weakest = min(waiting, key=lambda b: evidence[owners[kept] == b].mean())
        if evidence[owners[kept] == weakest].mean() > charge:
            break
        dropped.add(weakest)
    return dropped
