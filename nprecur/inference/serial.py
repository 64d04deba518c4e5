"""The errors' autoregression, corrected for what a smoother hides, and the test of its root."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Floats
from ..estimators.autoregression import SEASONS, Autoregression, Past
from ..lazy import cached_property
from ..timeline import Timeline

REPS = 499
_LEVEL = 0.05
_DECISIVE = 100  # draws without a lower one, after which the rest almost never change the verdict
_ROUNDS = 3
_SIMULATED_ROWS = 3000  # in all the draws of one round of correction


class ResidualProcess:
    """What residuals say of the errors' dependence.

    Parameters
    ----------
    leave : callable
        Gives the residuals that the same smoother would leave of any other response.
    freedom : float
        That smoother's trace.
    """

    def __init__(
        self,
        residuals: Floats,
        timeline: Timeline,
        leave: Callable[[Floats], Floats],
        freedom: float,
    ) -> None:
        self._scale = float(np.abs(residuals).max()) or 1.0
        self._residuals = (residuals - residuals.mean()) / self._scale
        self._timeline = timeline
        self._leave = leave
        self._freedom = freedom
        self._past = Past(timeline)
        self._slots = timeline.slots(self._past.order)
        self._size = timeline.size
        self._seen = self._past.select(self._residuals, at_least_one=True)

    @cached_property
    def corrected(self) -> Autoregression:
        """The process whose residuals would, on average, look like those seen."""
        return self._calibrate(self._seen, moves=True)

    @cached_property
    def cautious(self) -> Autoregression:
        """`corrected`, or one that barely returns to its mean if a unit root is not ruled out."""
        return (
            self._calibrate(self._with_unit_root, False)
            if self.may_have_unit_root
            else self.corrected
        )

    @property
    def padded(self) -> Autoregression:
        """`corrected`, more persistent by half an error, since a test's size is convex in it."""
        process = self.corrected
        total = process.coefficients.sum()
        factor = 1 + self._seen.sum_error / 2 / total if total > 0.2 else 1.0
        return process._replace(coefficients=process.coefficients * factor).stationary(self._size)

    @property
    def degrees_of_freedom(self) -> float:
        """How well `cautious` fixes the long-run variance, as Student's t would put it."""
        if self.may_have_unit_root:
            return self._size - 1
        relative = self._seen.sum_error / max(1 - self.corrected.coefficients.sum(), 1e-9)
        return max(1 / (2 * relative * relative + 1 / self._size), 3.0)

    @cached_property
    def statistic(self) -> float:
        """The t-ratio of the coefficients' sum less one."""
        return _t_ratio(self._past.refit(self._levels, self._root_patterns))

    @cached_property
    def may_have_unit_root(self) -> bool:
        """Whether `pvalue`, with its default draws, fails to reject at 5%."""
        if not self.statistic > -4 - 3 * math.sqrt(self._freedom):  # far beyond any draw
            return False
        lower = 0
        for count, statistic in enumerate(self._null_statistics(REPS, np.random.default_rng(0))):
            if count == _DECISIVE and not lower:
                break
            lower += statistic <= self.statistic
            if 1 + lower > _LEVEL * (1 + REPS):
                return True
        return False

    def pvalue(self, reps: int, rng: np.random.Generator) -> float:
        """Return the share of errors with a unit root whose residuals look as stationary."""
        lower = sum(each <= self.statistic for each in self._null_statistics(reps, rng))
        return (1 + lower) / (1 + reps)

    @cached_property
    def _season(self) -> int:
        """The length of a fixed season in the residuals, or one. Its lags would pass for a root."""
        if self._seen.patterns.shape == (1, 1):
            return 1

        def bic(length: int) -> float:
            changes = self._changes(self._less_season(self._residuals, length))
            return self._size * math.log(changes.var() + 1e-300) + math.log(self._size) * length

        return min((1, *(length for length in SEASONS if length <= self._past.order)), key=bic)

    @cached_property
    def _levels(self) -> Floats:
        return self._less_season(self._residuals, self._season)

    def _less_season(self, values: Floats, length: int) -> Floats:
        if length == 1:
            return values - values.mean()
        phases = self._timeline.dates % length
        return values - (np.bincount(phases, values) / np.bincount(phases).clip(1))[phases]

    def _changes(self, values: Floats) -> Floats:
        changes = np.zeros(self._size)
        changes[self._past.rows] = values[self._past.rows] - self._past.earlier(values, 1)[0]
        return changes

    @cached_property
    def _root_patterns(self) -> Floats:
        """The first lag, and lagged changes that are chosen without looking at the level."""
        if self._seen.patterns.shape == (1, 1):
            return self._seen.patterns
        lagged = self._past.select(self._changes(self._levels)).patterns
        differenced = np.diff(lagged, prepend=0, append=0) if len(lagged) else np.empty((0, 1))
        return np.vstack([np.eye(differenced.shape[1])[0], differenced])

    @cached_property
    def _with_unit_root(self) -> Autoregression:
        return self._past.refit(self._levels, self._root_patterns, unit_root=True)

    def _null_statistics(self, reps: int, rng: np.random.Generator) -> Iterator[float]:
        process = self._with_unit_root.stationary(10**12)
        for _ in range(reps):
            errors = process.simulate(rng.standard_normal(self._slots.max() + 1))[self._slots]
            residuals = self._less_season(self._leave(errors), self._season)
            yield _t_ratio(self._past.refit(residuals, self._root_patterns))

    def _refit(self, residuals: Floats) -> Autoregression:
        return self._past.refit(residuals - residuals.mean(), self._seen.patterns)

    def _calibrate(self, process: Autoregression, moves: bool) -> Autoregression:
        """Simulate a process, see what smoothing does to its estimate, and take that back."""
        seen = self._seen
        start = min(self._size, 1000)  # periods in which to forget starting from rest
        count = min(max(_SIMULATED_ROWS // self._size, 1), 16)
        shocks = np.random.default_rng(0).standard_normal((start + self._slots.max() + 1, count))
        for _ in range(_ROUNDS if moves and count > 1 else 1):
            process = process.stationary(self._size)
            draws = np.ascontiguousarray(process.simulate(shocks)[start + self._slots].T)
            before = [self._past.refit(errors, seen.patterns) for errors in draws]
            after = [self._refit(self._leave(errors)) for errors in draws]
            hidden = np.mean(
                [a.coefficients - b.coefficients for a, b in zip(before, after, strict=True)], 0
            )
            kept = sum(b.shock_variance for b in after) / (
                sum(a.shock_variance for a in before) or 1
            )
            # The second term is least squares' own bias, which the comparison does not see.
            moved = seen.coefficients + hidden + 2 * seen.coefficients / self._size
            process = process._replace(coefficients=moved) if moves else process
        variance = seen.shock_variance / max(kept, 0.01) * self._scale**2
        return process.stationary(self._size)._replace(shock_variance=variance)


def _t_ratio(process: Autoregression) -> float:
    return (
        float(process.coefficients.sum() - 1) / process.sum_error
        if process.sum_error
        else -math.inf
    )
