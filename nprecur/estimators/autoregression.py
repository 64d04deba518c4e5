"""An autoregression on a few chosen lags: the one model of how errors depend on each other."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot
from ..sums.series import filter_columns, lagged_products
from ..timeline import Timeline

LONGEST_LAG = 54  # a year of weeks, and a little more
SEASONS = (4, 5, 7, 12, 24, 52)
_AVERAGES = (5, 22, 54)  # means over this many lags stand in for a long memory
_MOST_ROWS = 20_000  # the latest this many settle a few coefficients well enough
_MOST_PATTERNS = 8
_SHORT = 5  # a negative coefficient at a longer lag is more often the smoother's doing


class Autoregression(NamedTuple):
    """u[t] = sum of coefficients[k] u[t - 1 - k], plus a shock.

    Attributes
    ----------
    patterns : ndarray
        The lags, or averages of lags, of which the coefficients are a combination.
    sum_error : float
        The standard error of the coefficients' sum, which is one at a unit root.
    cost : float
        The information criterion's charge for the patterns.
    first_alone : tuple
        The shock variance and the cost with only the first pattern.
    """

    coefficients: Floats
    shock_variance: float
    patterns: Floats
    sum_error: float = 0.0
    cost: float = 0.0
    first_alone: tuple[float, float] = (0.0, 0.0)

    def stationary(self, size: int) -> "Autoregression":
        """Damp the process until it forgets its past within about `size` periods."""
        excess = self._largest_root() / (1 - 1 / size)
        if excess <= 1:
            return self
        damping = excess ** -np.arange(1.0, len(self.coefficients) + 1)
        return self._replace(coefficients=self.coefficients * damping)

    def memory(self, negligible: float) -> int:
        """Return the lag by which a stationary process's correlations have become negligible."""
        root = min(max(self._largest_root(), 1e-9), 1 - 1e-12)
        return max(math.ceil(math.log(negligible) / math.log(root)), len(self.coefficients))

    def autocovariances(self, lags: int) -> Floats:
        """Return those of a stationary process, from lag 0."""
        numerator = np.zeros(lags + 1)
        taps = self.one_sided_taps()[: lags + 1]
        numerator[: len(taps)] = taps
        return self.simulate(numerator)

    def one_sided_taps(self) -> Floats:
        """Return the taps that filter by the autocovariances, given the coefficients' feedback."""
        order = len(self.coefficients)
        system = np.eye(order + 1)
        lags = np.arange(order + 1)
        np.subtract.at(system, (lags[:, None], abs(lags[:, None] - lags[1:])), self.coefficients)
        first = np.linalg.lstsq(system, (lags == 0) * self.shock_variance, rcond=None)[0]
        return self.whiten(first)[: max(order, 1)]

    def simulate(self, shocks: Floats) -> Floats:
        """Run the process down each column of shocks, from rest."""
        return filter_columns(shocks, np.ones(1), self.coefficients)

    def whiten(self, values: Floats) -> Floats:
        """Undo `simulate`."""
        return filter_columns(values, np.append(1.0, -self.coefficients))

    def _largest_root(self) -> float:
        if len(self.coefficients) < 2:
            return float(np.abs(self.coefficients).sum())
        return float(np.abs(np.roots(np.append(1.0, -self.coefficients))).max(initial=0))


def longest_lag(timeline: Timeline) -> int:
    """Return how far back dependence is looked for."""
    return min(max(timeline.length // 6, 1), LONGEST_LAG)


@cache
def _candidates(order: int) -> tuple[Floats, Floats]:
    """Return every pattern, and how much more evidence it needs than the first lag."""
    lags = np.arange(1, order + 1)
    surprise = np.where(np.isin(lags, SEASONS), 2.5, 3 * np.log(lags))
    averages = [(lags <= length) / length for length in _AVERAGES if length <= order]
    return np.vstack([np.eye(order), *averages]), np.append(surprise, [2.5] * len(averages))


class Past:
    """Each row's predecessors on a timeline. Where one is missing, the next stands in."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.order = longest_lag(timeline)
        slots = timeline.slots(self.order)
        by_time = timeline.order
        following = slots[by_time].searchsorted(np.arange(slots.max() + 1))
        self._row_at = by_time[following]
        self.rows = by_time[1:][np.diff(slots[by_time]) == 1][-_MOST_ROWS:]
        self._slots = slots[self.rows]
        starts = np.where(np.diff(slots[by_time], prepend=-2) > 1, slots[by_time], 0)
        self._runs = (
            self._slots - np.maximum.accumulate(starts)[slots[by_time].searchsorted(self._slots)]
        )

    def earlier(self, values: Floats, lags: int) -> Floats:
        """Return the values before each of `rows`, in a row for each lag."""
        slots = self._slots - np.arange(1, lags + 1)[:, None]
        return values[self._row_at].take(slots, mode="clip")

    def refit(self, values: Floats, patterns: Floats, unit_root: bool = False) -> Autoregression:
        """Fit given patterns by least squares, with a sum of one if there is to be a unit root."""
        columns = patterns @ self.earlier(values, patterns.shape[1])
        latest = values[self.rows]
        # A stand-in would weaken a single lag, so its rows are dropped if they can be spared.
        whole = self._runs >= np.flatnonzero((np.abs(patterns) == 1).any(axis=0)).max(initial=0) + 1
        if len(whole) > whole.sum() > len(whole) / 2:
            columns = columns[:, whole]
            latest = latest[whole]
        sums = patterns.sum(axis=1)
        gram = columns @ columns.T
        is_scalar = gram.size == 1 and gram[0, 0] > 0
        inverse = 1 / gram if is_scalar else np.linalg.pinv(gram, hermitian=True)
        effects = inverse @ (columns @ latest)
        towards_one = inverse @ sums
        if unit_root and towards_one @ sums > 0:
            effects += towards_one * (1 - effects @ sums) / (towards_one @ sums)
        shocks = latest - effects @ columns
        variance = dot(shocks, shocks) / max(len(shocks) - len(effects), 1)
        error = math.sqrt(max(variance * (towards_one @ sums), 0))
        return Autoregression(effects @ patterns, variance, patterns, error)

    def select(self, values: Floats, at_least_one: bool = False) -> Autoregression:
        """Add patterns one at a time, for as long as an information criterion falls."""
        patterns, surprise = _candidates(self.order)
        columns = np.empty((len(patterns), len(self.rows)))
        columns[: self.order] = self.earlier(values, self.order)
        columns[self.order :] = patterns[self.order :] @ columns[: self.order]
        shocks = values[self.rows]
        size = max(len(shocks), 1)
        norms = np.einsum("ij,ij->i", columns, columns)
        floor = 1e-9 * norms + 1e-300
        chosen: list[int] = []
        basis = columns[:0]  # the chosen patterns' columns, made orthonormal
        cost = 0.0
        first_alone = dot(shocks, shocks) / size, cost
        while len(chosen) < min(_MOST_PATTERNS, size // 10 + 1):
            links = columns @ shocks
            # A smoother takes out the slowest swings, which would pass for a negative long memory.
            links[self.order :] = np.maximum(links[self.order :], 0)
            explained = links * (links / np.where(norms > floor, norms, np.inf))
            gains = -size * np.log1p(-np.minimum(explained / (dot(shocks, shocks) or 1), 1 - 1e-12))
            # Once errors are dependent, leaving a lag out does more harm than a needless one.
            is_cheap = bool(chosen) & ((links > 0) | (np.arange(len(links)) < _SHORT))
            charges = np.where(is_cheap, 4 + surprise / 2, math.log(size) + 1 + surprise)
            best = int((gains - charges).argmax())
            if gains[best] <= charges[best] or norms[best] <= floor[best]:
                break
            chosen.append(best)
            cost += charges[best]
            new = (columns[best] - basis @ columns[best] @ basis) / math.sqrt(norms[best])
            basis = np.vstack([basis, new])
            shocks = shocks - new * dot(new, shocks)
            first_alone = (dot(shocks, shocks) / size, cost) if len(chosen) == 1 else first_alone
            norms = norms - (columns @ new) ** 2
        if not chosen and not at_least_one:
            return Autoregression(
                np.empty(0), first_alone[0], np.empty((0, 0)), first_alone=first_alone
            )
        kept = patterns[chosen or [0]]
        kept = kept[:, : np.flatnonzero(kept.any(axis=0))[-1] + 1]
        return self.refit(values, kept)._replace(cost=cost, first_alone=first_alone)


def correlation_scores(values: Floats, timeline: Timeline) -> Floats:
    """Return each lag's autocorrelation over its error, which allows for changing variance.

    A few large values in a row, such as biases where y is nearly noiseless, score little.
    """
    lags = longest_lag(timeline)
    line = timeline.lay_out(values, lags)[-5 * _MOST_ROWS :]
    products, squares = lagged_products(line / (np.abs(line).max() or 1.0), lags)[:, 1:]
    return products / np.sqrt(squares + 1e-300)


def find_autoregression(values: Floats, timeline: Timeline) -> Autoregression | None:
    """Return the process that centred values follow, if they are plainly not independent."""
    scores = correlation_scores(values, timeline)
    if not is_suspect(scores):
        return None
    process = Past(timeline).select(values)
    return process.stationary(timeline.size) if is_confirmed(process, scores) else None


def is_suspect(scores: Floats, hidden: float = 0.0) -> bool:
    """Tell whether scores merit a closer look, if a fit may have `hidden` part of the first."""
    surprise = _candidates(len(scores))[1][: len(scores)]
    return bool(scores[0] + hidden > 2.2 or (scores * scores > 6 + surprise).any())


def is_confirmed(process: Autoregression, scores: Floats) -> bool:
    """Tell whether a process's first pattern holds up when the variance may change."""
    if not len(process.patterns):
        return False
    first = process.patterns[0]
    return bool(abs(first @ scores[: len(first)]) > 2.7 * math.sqrt(first @ first))
