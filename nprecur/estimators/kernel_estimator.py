"""Choosing one kernel fit: its bandwidths, its degree and its windows."""

import math

import numpy as np

from ..arrays import Floats
from ..bandwidth.search import Choice, Request, minimise
from ..kinds import CONTINUOUS, every_bandwidth
from ..lazy import cached_property
from .dependence import Dependence
from .fit import Estimator, Fit, mean_square
from .ladder import PER_PARAMETER, Ladder
from .least_squares import LeastSquares
from .local_fit import LocalFit, Space, local_fit

_ROUNDING = 1e-24  # criteria below this share of the response's squared range are exact fits
_LUCK = 3.0  # the charge for the square root of the degrees of freedom, in error variances
_DRIFTING = 0.95  # a series' correlation with time
_UNIT_ROOT = 6.0  # and for estimating a root, whose chance gain is as Dickey and Fuller found


class KernelEstimator(Estimator):
    """See `Estimator`."""

    def __init__(self, space: Space, y: Floats, like: "KernelEstimator | None" = None) -> None:
        self.space = space
        self.y = y
        self._like = like
        self._fits: dict[object, LocalFit] = {}

    def with_response(self, y: Floats) -> "KernelEstimator":
        return KernelEstimator(self.space, y, self)

    def fit(self, choice: Choice) -> LocalFit:
        key = choice.key
        fit = self._fits.get(key)
        if fit is None:
            fit = local_fit(self.space, self.y, choice)
            # A search's losers are not worth their memory. Threads may share this object.
            self._fits = dict([*self._fits.items()][-1:]) | {key: fit}
        return fit

    def choose(self, request: Request, dependence: Dependence | None) -> Choice:
        space = self.space
        if request.bw is not None and request.degree is not None:
            return Choice(
                request.degree, request.bw, {request.degree: [request.bw]}, request.adaptive
            )
        is_free = request.limits == every_bandwidth(space.rows.kinds)
        has_ladder = (
            request.adaptive and request.degree != 0 and is_free and self.ladder is not None
        )
        if has_ladder and (dependence is None or dependence.pairs is not None):
            choice = self.ladder.choose(self.y, request.degree, dependence)  # type: ignore[union-attr]
        else:
            choice = self._search(request, dependence)
        if request.adaptive and request.degree is None and is_free and space.rows.own_lags:
            return self._or_its_change(choice, dependence)
        return choice

    def pilots(self, choice: Choice) -> list[Choice]:
        space = self.space
        top = min(max(space.plain.degrees), space.plain.highest_degree)
        found = [
            Choice(degree, space.flat, {}, degree < 2) for degree in range(min(top, 1), top + 1)
        ]
        spans = {k: margin.extent * margin.scale for k, margin in space.plain.margins.items()}
        curves = []
        bw = choice.bw
        while any(bw[k] < span / 3 for k, span in spans.items()):
            curves.append(Choice(top, bw, {}, choice.adaptive))
            bw = tuple(2 * each if k in spans else each for k, each in enumerate(bw))
        return found + (curves[::-1] or [choice._replace(degree=top)] * (choice.bw != space.flat))

    @cached_property
    def ladder(self) -> Ladder | None:
        """The quick search, if the regressors have one."""
        if self._like is not None:
            return self._like.ladder
        space = self.space
        return Ladder(space) if space.rows.kinds == (CONTINUOUS,) and space.warps else None

    def _search(self, request: Request, dependence: Dependence | None) -> Choice:
        """Minimise each degree's exact criterion, and compare the results with the flat fits.

        The lowest of several nearly equal criteria is mostly luck, which grows as the square root
        of the degrees of freedom. A charge sends such contests to the simpler fit.
        """
        space = self.space
        block = dependence.block if dependence else 0
        engine = space.engine(tuple(space.warps) if request.adaptive else ())
        degrees = engine.degrees[: engine.highest_degree + 1]
        best = []
        for degree in degrees if request.degree is None else [request.degree]:
            y = self.y
            if request.adaptive and degree and space.warps:
                y = LeastSquares(y, space.projection).residuals
            found = minimise(space.smoother(engine, y).criterion(degree, block), request.limits)
            best.append(found._replace(adaptive=request.adaptive))
        if len(best) == 1:
            return best[0]
        is_open = tuple(high for _, high in request.limits) == space.flat
        flat = [choice._replace(bw=space.flat) for choice in best if is_open]
        rounding = _ROUNDING * np.ptp(self.y) ** 2

        def score(choice: Choice) -> float:
            fit = self.fit(choice)
            charge = _LUCK * math.sqrt(fit.freedom) * inflation(fit, dependence) / len(self.y)
            return (fit.cv(block) + rounding) * (1 + charge)

        winner = min({choice.key: choice for choice in flat + best}.values(), key=score)
        return winner._replace(tried={each.degree: each.tried[each.degree] for each in best})

    def _or_its_change(self, choice: Choice, dependence: Dependence | None) -> Choice:
        """Prefer a walk with drift, unless a fit in levels is clearly better."""
        space = self.space
        degree = int(len(space.continuous) > 1)
        walk = Choice(degree, space.flat, choice.tried, True, space.rows.own_lags[0])
        latest = space.rows.x[:, space.rows.own_lags[0]]
        if abs(np.corrcoef(latest, space.rows.timeline.dates)[0, 1]) > _DRIFTING:
            # A level that the series has left behind says nothing of those ahead.
            choice = choice._replace(degree=1, bw=space.flat, rougher=None)
        level = self.fit(choice)
        change = self.fit(walk)
        rounding = _ROUNDING * np.ptp(self.y) ** 2
        squares = [mean_square(fit.residuals, space.rows) + rounding for fit in (level, change)]
        extra = level.freedom - len(space.continuous)
        charge = _UNIT_ROOT + PER_PARAMETER * extra
        if space.rows.timeline.autocorrelations(change.residuals, 1)[0] > 0:
            # A slowly moving drift would pass for an effect of the level.
            charge *= inflation(level, dependence)
        return choice if squares[1] > squares[0] * math.exp(min(charge / len(self.y), 99)) else walk


def inflation(fit: Fit, dependence: Dependence | None) -> float:
    """Return roughly how much more of the errors a fit takes up than of independent ones."""
    if dependence is None or dependence.pairs is None:
        return 1.0
    first, second, weights = dependence.pairs
    return max(1 + float(weights @ fit.closeness(first, second)[1]), 1.0)
