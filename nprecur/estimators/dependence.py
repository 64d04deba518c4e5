"""What the errors' dependence means for choosing a fit."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, dot
from ..timeline import Timeline

_LAGS = 40  # pairs are sampled at no more distances than this
_LONGEST_BLOCK = 30  # in a panel
_ORIGINS = 150  # and from no more rows


class Pairs(NamedTuple):
    """A sample of pairs of rows.

    The sum of g over them, times `weights`, stands for the sum over all pairs of g times their
    errors' correlation, divided by the number of rows.
    """

    first: Integers
    second: Integers
    weights: Floats


class Dependence(NamedTuple):
    """The block that cross-validation leaves out, and the errors' size and correlations.

    Without `pairs`, only the block is known, and it must really be left out.
    """

    block: int
    variance: float = 0.0
    pairs: Pairs | None = None


def pairs_in_time(correlations: Floats, timeline: Timeline) -> Pairs:
    """Sample the pairs of rows that lie 1, 2, ... periods apart."""
    starts = np.arange(len(correlations))
    if len(starts) > _LAGS:  # One lag then stands for those around it.
        starts = np.unique(np.geomspace(1, len(starts), _LAGS).round().astype(int)) - 1
    lags = 1 + (starts + np.append(starts[1:], len(correlations))) // 2
    origins = np.linspace(0, timeline.size - 1, min(_ORIGINS, timeline.size)).astype(np.int64)
    periods = timeline.numbers[timeline.order]
    wanted = periods[origins, None] + lags
    later = periods.searchsorted(wanted).clip(max=timeline.size - 1)
    origin, lag = np.nonzero(periods[later] == wanted)
    weights = 2 * np.add.reduceat(correlations, starts)[lag] / len(origins)
    return Pairs(timeline.order[origins[origin]], timeline.order[later[origin, lag]], weights)


def in_panel(residuals: Floats, timeline: Timeline, overlap: int) -> Dependence:
    """Measure how residuals correlate within a unit, at each distance, and within a date."""
    size = len(residuals)
    variance = dot(residuals, residuals) / size
    scaled = residuals / (variance**0.5 or 1.0)
    periods = timeline.numbers[timeline.order]
    in_order = scaled[timeline.order]
    lags = np.unique(np.geomspace(1, max(timeline.length - 1, 1), 10).round().astype(np.int64))
    found = []
    for lag in lags:
        later = periods.searchsorted(periods + lag).clip(max=size - 1)
        paired = periods[later] == periods + lag
        found.append(max(dot(in_order[later], in_order * paired), 0) / max(paired.sum(), size / 4))
    correlations = np.interp(np.arange(1, lags[-1] + 1), lags, found)
    reach = np.flatnonzero(np.append(correlations, 0) < max(0.1, 3 / size**0.5))[0]
    block = max(min(int(reach), _LONGEST_BLOCK), overlap if overlap > 1 else 0)

    dates = np.unique(timeline.dates, return_inverse=True)[1]
    counts = np.bincount(dates)
    sums = np.bincount(dates, scaled).astype(float)
    shared = max(dot(sums, sums) - size, 0) / max(int(counts @ (counts - 1)), 1)
    rng = np.random.default_rng(0)
    first = rng.integers(size, size=20 * _ORIGINS)
    places = (counts.cumsum() - counts)[dates[first]] + rng.integers(counts[dates[first]])
    second = dates.argsort(kind="stable")[places]
    weights = shared * counts[dates[first]] * (first != second) / len(first)
    own = pairs_in_time(correlations, timeline)
    pairs = Pairs(
        np.append(own.first, first), np.append(own.second, second), np.append(own.weights, weights)
    )
    return Dependence(block, variance, pairs)
