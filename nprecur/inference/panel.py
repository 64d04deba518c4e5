"""Errors of a panel: an effect for each unit, one for each date, and an autoregression."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Integers, dot
from ..estimators.autoregression import Autoregression
from ..estimators.fit import Covariance
from ..estimators.least_squares import Projection
from ..lazy import cached_property
from ..timeline import Timeline
from .covariances import Stationary, Sum
from .errors import Draws, Serial, bartlett, signs
from .serial import ResidualProcess
from .shocks import corrected_root

_PROBED_ROWS = 40_000  # in all the draws that measure what a smoother hides


class Components:
    """The three parts of some residuals, each corrected for what `leave` hides of it.

    Attributes
    ----------
    within : ResidualProcess
        The part that is left within a unit and a date.
    degrees_of_freedom : float
        Satterthwaite's, for the mean of all the errors.
    """

    def __init__(
        self,
        residuals: Floats,
        timeline: Timeline,
        leave: Callable[[Floats], Floats],
        overlap: int = 1,
    ) -> None:
        self._timeline = timeline
        self._units = timeline.units
        self._dates = np.unique(timeline.dates, return_inverse=True)[1]
        self._counts = np.bincount(self._units), np.bincount(self._dates)
        size = len(residuals)
        by_unit, by_date, self._rest = self._split(residuals)
        self.within = ResidualProcess(self._rest, timeline, lambda y: self._split(leave(y))[2], 1.0)
        self._own = Stationary.of_process(timeline.numbers, np.ones(size), self.within.corrected)
        own_mean = float(self._own.quadratic(np.ones((size, 1)))[0])

        rng = np.random.default_rng(0)
        probes = min(max(_PROBED_ROWS // size, 2), 12)
        series = by_date[np.unique(self._dates, return_index=True)[1]]
        root = float(
            corrected_root(dot(series[1:], series[:-1]) / (dot(series, series) or 1.0), len(series))
        )
        root = min(max(root, (overlap - 1) / (overlap + 1)), 1 - 2 / (len(series) + 2))
        self._calendar = Autoregression(np.array([root]), 1 - root * root, np.ones((1, 1)))
        chance = own_mean / size, self.within.corrected.autocovariances(0)[0]
        variances = []
        sums = []
        for k, (seen, draws) in enumerate(
            zip((by_unit, by_date), self._effects(rng, probes), strict=True)
        ):
            levels = len(self._counts[k])
            kept = np.sum(
                [
                    [np.var(self._split(leave(each))[k]), each.var()]
                    for each in np.ascontiguousarray(draws.T)
                ],
                axis=0,
            )
            lasting = (1 + root) / (1 - root) if k else 1.0
            share = max(kept[0] / (kept[1] or 1.0), 0.05) * max(1 - lasting / levels, 0.3)
            variances.append(max(seen.var() / share - chance[k] * levels / size, 0.0))
            sums.append(
                (
                    variances[k] * lasting * float(self._counts[k] @ self._counts[k]),
                    max(levels / lasting - 1, 4 if k else 1),
                )
            )
        self._variances = variances
        self._degrees = [degrees for _, degrees in sums]
        total = own_mean + sums[0][0] + sums[1][0] or 1.0
        self.degrees_of_freedom = 1 / (
            sum((part / total) ** 2 / degrees for part, degrees in sums) + 1 / size
        )

    def covariance(self, scales: Floats) -> Covariance:
        """Return the covariance of errors that are `scales` times the three parts."""
        timeline = self._timeline
        return Sum(
            Stationary.of_process(timeline.numbers, scales, self.within.corrected),
            Stationary(self._units, scales, np.array(self._variances[:1]), reach=0),
            Stationary.of_process(self._dates, scales * self._variances[1] ** 0.5, self._calendar),
        )

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Draw errors. The effects' variances are drawn too, since few units fix them poorly."""
        process = self.within.corrected
        reach = min(process.memory(0.01), 10 * self._timeline.length)
        slots = self._timeline.slots(reach)
        whitened = process.whiten(self._timeline.lay_out(self._rest, reach))[slots]
        sizes = np.full(slots.max() + 1, process.shock_variance**0.5)
        sizes[slots] *= whitened / (whitened.std() or 1.0)
        total = process.simulate(sizes[:, None] * signs(rng, len(sizes), count))[slots]
        for effects, variance, degrees in zip(
            self._effects(rng, count), self._variances, self._degrees, strict=True
        ):
            total += effects * np.sqrt(variance * degrees / rng.chisquare(degrees, count))
        return total

    def _effects(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        shocks = rng.standard_normal((len(self._counts[1]), count))
        shocks[1:] *= self._calendar.shock_variance**0.5
        return rng.standard_normal((len(self._counts[0]), count))[
            self._units
        ], self._calendar.simulate(shocks)[self._dates]

    def _split(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each row's unit mean, date mean and remainder."""
        parts = np.zeros((2, len(values)))
        rest = values - values.mean()
        for _ in range(3):
            for part, groups, counts in zip(
                parts, (self._units, self._dates), self._counts, strict=True
            ):
                # With so few rows to a group, its mean would take the remainder with it.
                means = (np.bincount(groups, rest) / counts)[groups] * (counts.mean() >= 2)
                part += means
                rest = rest - means
        return parts[0], parts[1], rest


class Panel(Serial):
    """The errors that `Components` describes, or those clustered by unit or by date if larger."""

    allows_overlap = True
    may_have_unit_root = False

    @property
    def note(self) -> str:  # type: ignore[override]
        return (
            "Standard errors allow for dependence within a unit and within a date. The quantile is "
            f"Student's t with {self.degrees_of_freedom:.0f} degrees of freedom."
        )

    @property
    def degrees_of_freedom(self) -> float:  # type: ignore[override]
        return self._components.degrees_of_freedom

    @property
    def root_test(self) -> ResidualProcess:
        return self._components.within

    @cached_property
    def covariances(self) -> list[Covariance]:
        residuals = self.estimate.mean.residuals
        lags = 2 * (self.estimate.regression.overlap - 1)
        clustered = (
            bartlett(self._timeline.units, residuals, 0),
            bartlett(self._timeline.dates, residuals, lags),
        )
        return [self._components.covariance(self.scales), *clustered]

    @property
    def band_covariances(self) -> list[Covariance]:
        return self.covariances[:1]

    def of_squares(self, levels: Floats, relative: Floats) -> list[Covariance]:
        clustered = [
            bartlett(groups, levels * relative, 0)
            for groups in (self._timeline.units, self._timeline.dates)
        ]
        return [*super().of_squares(levels, relative), *clustered]

    def null_draws(self, rows: Integers, residuals: Floats, null: Projection) -> Draws:
        return Components(
            residuals, self._timeline.select(rows), null.residuals, self.estimate.regression.overlap
        ).draw

    @cached_property
    def _components(self) -> Components:
        return Components(
            self.estimate.mean.residuals,
            self._timeline,
            self.leave,
            self.estimate.regression.overlap,
        )
