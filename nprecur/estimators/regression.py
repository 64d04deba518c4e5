"""One response on its regressors, and how its errors depend on each other."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, dot, mean_of
from ..bandwidth.search import Choice, Request, warn_of_edges
from ..blas import one_blas_thread
from ..kinds import Box, every_bandwidth, flat_bandwidth
from ..lazy import cached_property
from ..sums.interface import Rows
from ..sums.kernels import KERNELS
from .autoregression import Autoregression, Past, correlation_scores, is_confirmed, is_suspect
from .dependence import Dependence, in_panel, pairs_in_time
from .fit import Estimator, Fit
from .kernel_estimator import KernelEstimator
from .local_fit import Space
from .terms_estimator import TermsEstimator
from .terms_fit import Layout

# What a pilot fit is charged for each degree of freedom. Whether errors are dependent at all is
# judged leniently, so that a rough mean is not taken for noise; how much, more strictly.
LENIENT = 3.6
STRICT = 4.5
_PLAIN = 2.0
_FEWEST_ROWS = 16
_LONGEST_BLOCK = 100
_BEYOND_CHANCE = 4.5  # a score that refuses rows whose order is in doubt
_INDUCING = 0.03  # degrees of freedom for each row
_NOISELESS = 0.01
_HIDING = 0.15  # a neighbour in time with this much weight in a fit can hide any dependence


class Settings(NamedTuple):
    """The options that every model has, apart from those about its data."""

    kernel: str
    degree: int | str | None
    adaptive: bool | None
    compact_set: Box | None
    leave_out: int | str

    def request(self, bounds: Box, is_given: bool = False) -> Request:
        """Settle the degree and the windows. `is_given` says that a bandwidth or set was."""
        is_default = self.degree is None and not is_given
        chooses = is_default or self.degree == "cv"
        adaptive = is_default if self.adaptive is None else self.adaptive
        return Request(bounds, None if chooses else int(self.degree or 0), adaptive)


class Regression:
    """The rows and settings of one regression.

    Parameters
    ----------
    overlap : int
        How many periods each response adds up.
    objection : str, optional
        Why the timeline cannot be relied on. It is raised if ``leave_out="auto"`` needs to.
    layout : Layout, optional
        The terms, unless all the regressors share one kernel.
    """

    def __init__(
        self,
        y: Floats,
        rows: Rows,
        settings: Settings,
        overlap: int = 1,
        objection: str | None = None,
        layout: Layout | None = None,
    ) -> None:
        self.layout = layout
        self.y = y
        self.rows = rows
        self.settings = settings
        self.overlap = overlap
        self._objection = objection
        self.kernel = KERNELS[settings.kernel]
        self.request = settings.request(every_bandwidth(rows.kinds))
        self.saved_block: int | None = None
        self._spaces: dict[tuple[int, ...], Space] = {}
        self._choices: dict[object, Choice] = {}

    @cached_property
    def estimator(self) -> Estimator:
        """The family of fits."""
        if self.layout is not None:
            return TermsEstimator(self.rows, self.y, self.layout, self.space_of)
        return KernelEstimator(self.space_of(range(len(self.rows.kinds))), self.y)

    def space_of(self, positions: Iterable[int]) -> Space:
        """Return some of the regressors, ready for kernel fits."""
        key = tuple(positions)
        if key not in self._spaces:
            whole = key == tuple(range(len(self.rows.kinds)))
            self._spaces[key] = Space(self.rows if whole else self.rows.select(key), self.kernel)
        return self._spaces[key]

    def on_rows(self, rows: Integers) -> "Regression":
        """Return the same regression on some of its rows, taken as independent."""
        return Regression(
            self.y[rows],
            self.rows.take(rows),
            self.settings._replace(leave_out=0),
            layout=self.layout,
        )

    @property
    def block(self) -> int:
        """The periods left out on each side of a row."""
        if self.saved_block is not None:
            return self.saved_block
        return self.dependence.block if self.dependence else 0

    @property
    def squares_inflation(self) -> float:
        """Roughly how many rows' squared errors are worth one independent row's."""
        squared_root = 0.02 ** (2 / self.block) if self.block else 0.0
        return max((1 + squared_root) / (1 - squared_root), 2 * self.overlap / 3)

    @cached_property
    def dependence(self) -> Dependence | None:
        """How the errors depend on each other, or None if they seem not to."""
        leave_out = self.settings.leave_out
        if isinstance(leave_out, int):
            return Dependence(leave_out) if leave_out else None
        if self.rows.timeline.is_panel:
            return self._of_panel()
        if self.overlap > 1:
            return self._of_overlap()
        process = self._find_process()
        if process is None:
            return None
        if self._objection:
            plain = self.estimator.fit(self._choose(self.request, None))
            if (
                np.abs(correlation_scores(_centred(plain), self.rows.timeline)).max()
                < _BEYOND_CHANCE
            ):
                return None
            raise ValueError(
                f"The residuals are autocorrelated, so the fit needs a time axis. {self._objection}"
            )
        size = len(self.y)
        process = process.stationary(size)
        covariances = process.autocovariances(min(process.memory(0.002), size - 1))
        correlations = covariances[1:] / covariances[0]
        # A faint echo is not worth leaving out all of a wandering regressor's neighbours.
        faded = np.flatnonzero(np.append(abs(correlations), 0) <= 0.02)[0]
        echo = np.flatnonzero(correlations > 0.2).max(initial=0) + 1
        block = int(max(faded, echo)) + 1
        pairs = pairs_in_time(correlations, self.rows.timeline)
        return Dependence(min(block, max(size // 10, 1), _LONGEST_BLOCK), covariances[0], pairs)

    def choose(self, request: Request) -> Choice:
        """Make the choice that a request asks for."""
        if request.choice is not None:
            return request.choice
        is_fixed = request.bw is not None and request.degree is not None
        choice = self._choose(request, None if is_fixed else self.dependence)
        if request.bw is None:
            warn_of_edges(choice.bw, request.bounds, self.rows.kinds, "bw_set")
        return choice

    def _choose(self, request: Request, dependence: Dependence | None) -> Choice:
        key = request, dependence is None
        if key not in self._choices:
            self._choices[key] = self.estimator.choose(request, dependence)
        return self._choices[key]

    def _of_overlap(self) -> Dependence:
        """Take the correlations that overlap implies, or those around a line where larger."""
        residuals = self._line().residuals
        timeline = self.rows.timeline
        lags = min(2 * self.overlap, len(self.y) - 1)
        shared = np.maximum(1 - np.arange(1, lags + 1) / self.overlap, 0)
        correlations = np.maximum(shared, timeline.autocorrelations(residuals, lags))
        variance = dot(residuals, residuals) / len(residuals)
        return Dependence(self.overlap, variance, pairs_in_time(correlations, timeline))

    def _of_panel(self) -> Dependence:
        """Measure the correlations around a line, since a rough fit would hide them, then again."""
        dependence = in_panel(_centred(self._line()), self.rows.timeline, self.overlap)
        fit = self.estimator.fit(self.estimator.choose(self.request, dependence))
        return in_panel(_centred(fit), self.rows.timeline, self.overlap)

    def _line(self) -> Fit:
        flat = Choice(0, flat_bandwidth(self.rows.kinds), {})
        return self.estimator.fit(self.estimator.pilots(flat)[0])

    def _find_process(self) -> Autoregression | None:
        """Settle the smoother and the errors' autoregression together.

        Where neighbours in x are neighbours in time, cross-validation fits the errors and leaves
        white residuals. So smoother fits are tried too, each with the autoregression that it needs.
        """
        timeline = self.rows.timeline
        plain = self.estimator.fit(self._choose(self.request, None))
        if len(self.y) < _FEWEST_ROWS or plain.is_exact:
            return None
        freedom, closeness = _neighbourliness(plain)
        share = freedom * closeness / len(self.y)
        if (
            freedom > len(self.y) / 10
            and closeness < 0.3
            and plain.residuals.var() < _NOISELESS * self.y.var()
        ):
            return None  # What so rough a fit leaves of so clean a curve is bias.
        scores = correlation_scores(_centred(plain), timeline)
        if share < _HIDING and not is_suspect(scores, 1.5 * share * math.sqrt(len(self.y))):
            return None
        return self._compare_pilots(plain.choice)

    @one_blas_thread()
    def _compare_pilots(self, choice: Choice) -> Autoregression | None:
        timeline = self.rows.timeline
        past = Past(timeline)
        size = len(self.y)
        found = []
        for pilot in self.estimator.pilots(choice):
            fit = self.estimator.fit(pilot)
            if fit.freedom > size - 3 or len(past.rows) < _FEWEST_ROWS / 2:
                break
            residuals = _centred(fit)
            process = past.select(residuals)
            confirmed = is_confirmed(process, correlation_scores(residuals, timeline))
            slow_freedom = fit.freedom * _neighbourliness(fit)[1]
            # A fit that follows time leaves negative autocorrelation of its own making.
            if not confirmed or (
                slow_freedom > _INDUCING * size and process.coefficients @ process.patterns[0] < 0
            ):
                confirmed = False
                process = process._replace(
                    first_alone=(float(np.mean(residuals[past.rows] ** 2)), 0.0)
                )
            found.append(_Pilot(fit.freedom, slow_freedom, confirmed, process))
        # Several lags can mimic any cycle in the mean, so one must show that there is dependence.
        if (
            not found
            or not min(
                found, key=lambda each: each.score(*each.process.first_alone, LENIENT, size)
            ).confirmed
        ):
            return None
        dependent = (each for each in found if each.confirmed)
        best = min(
            dependent,
            key=lambda each: each.score(
                each.process.shock_variance, each.process.cost, STRICT, size
            ),
        )
        # Each slow degree of freedom hides some of the persistence, as a mean does (Kendall, 1954).
        total = best.process.coefficients.sum()
        hidden = ((1 + total) * max(best.slow_freedom, 1) + 2 * total) / size
        return best.process._replace(
            coefficients=best.process.coefficients * (1 + hidden / total if total > 0.2 else 1)
        )


class _Pilot(NamedTuple):
    """A fit's degrees of freedom, those that follow time, and what its residuals show."""

    freedom: float
    slow_freedom: float
    confirmed: bool
    process: Autoregression

    def score(self, variance: float, cost: float, charge: float, size: int) -> float:
        # Only the degrees of freedom that follow time can pass dependent errors off as signal.
        total = _PLAIN * self.freedom + (charge - _PLAIN) * self.slow_freedom
        return size * math.log(variance + 1e-300) + cost + total * size / (size - self.freedom - 2)


def _neighbourliness(fit: Fit) -> tuple[float, float]:
    """Return a rough trace, and how much a row weighs its predecessor, from 0 to 1."""
    order = fit.rows.timeline.order
    places = np.arange(1, len(order), 1 + len(order) // 200)
    freedom, closeness = fit.closeness(order[places], order[places - 1])
    return freedom, mean_of(closeness)


def _centred(fit: Fit) -> Floats:
    return fit.residuals - mean_of(fit.residuals)
