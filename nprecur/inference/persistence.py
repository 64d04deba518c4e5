"""How persistent a regressor is."""

import inspect
import warnings
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..estimators.least_squares import LeastSquares
from ..timeline import Timeline
from .shocks import correlation

MAX_TEST_ROWS = 20_000
_MIN_TEST_ROWS = 20


class UnitRootTests(NamedTuple):
    """ADF and KPSS statistics, each with its p-value and lags, and the rows that they used."""

    adf: float = np.nan
    adf_pvalue: float = np.nan
    adf_lags: int = 0
    kpss: float = np.nan
    kpss_pvalue: float = np.nan
    kpss_lags: int = 0
    test_nobs: int = 0


def ar_root(x: Floats, timeline: Timeline) -> float:
    """Return the least-squares AR(1) coefficient, with a constant."""
    later, earlier = timeline.neighbours(x)
    return float(LeastSquares(later, earlier).slopes[0]) if len(later) > 2 else np.nan


def recurrence_index(x: Floats, timeline: Timeline) -> float:
    """Estimate beta from how fast the chance of being back near the start falls with time."""
    later, earlier = timeline.neighbours(x)
    if len(later) < _MIN_TEST_ROWS:
        return np.nan
    step = (later - earlier).std()
    lags = np.unique(np.geomspace(len(x) ** (1 / 3), len(x) ** (2 / 3), 12).round().astype(int))
    line = timeline.lay_out(x, int(lags[-1]), np.nan)
    shares = np.zeros(len(lags))
    for i, lag in enumerate(lags):
        distance = np.abs(line[lag:] - line[:-lag])
        pairs = len(distance) - int(np.count_nonzero(np.isnan(distance)))
        shares[i] = np.count_nonzero(distance <= step) / max(pairs, 1)
    seen = shares > 0
    if seen.sum() < 2:
        return 0.0
    return float(
        np.clip(1 + LeastSquares(np.log(shares[seen]), np.log(lags[seen])).slopes[0], 0, 1)
    )


def has_drift(x: Floats, timeline: Timeline) -> bool:
    """Tell whether a series' changes have a mean, or it keeps to a steep trend."""
    later, earlier = timeline.neighbours(x)
    if len(later) < _MIN_TEST_ROWS:
        return False
    changes = later - earlier
    batches = np.array([batch.mean() for batch in np.array_split(changes, 20)])
    with_time = abs(correlation(x, timeline.dates.astype(float)))
    has_mean = abs(batches.mean()) > 3 * batches.std(ddof=1) / 20**0.5
    # A season's changes, or those of a panel's units, can have a mean and lead nowhere new.
    return bool(with_time > 0.98 or (has_mean and with_time > 0.5))


def unit_root_tests(x: Floats, timeline: Timeline, kpss_lags: int | str) -> UnitRootTests:
    """Run ADF and KPSS on the latest rows of the longest stretch without a gap."""
    from statsmodels.tsa.stattools import adfuller, kpss

    line = timeline.lay_out(x, 1, np.nan)
    edges = np.concatenate([[-1], np.flatnonzero(np.isnan(line)), [len(line)]])
    longest = len(edges) - 2 - int(np.diff(edges)[::-1].argmax())
    stretch = line[edges[longest] + 1 : edges[longest + 1]][-MAX_TEST_ROWS:]
    if len(stretch) < _MIN_TEST_ROWS or np.ptp(np.diff(stretch)) <= 1e-9 * np.ptp(stretch):
        return UnitRootTests()
    if isinstance(kpss_lags, int) and kpss_lags >= len(stretch):
        raise ValueError(
            f"kpss_lags must be below the {len(stretch)} rows tested; got {kpss_lags}."
        )
    stretch = (stretch - stretch.mean()) / stretch.std()
    most = min(20, len(stretch) // 2 - 3)
    lags = _bic_lags(np.lib.stride_tricks.sliding_window_view(stretch, most + 2)[:, ::-1])
    if lags is None:
        return UnitRootTests()
    # statsmodels 0.15 begins a move from tuples to result objects.
    tuples = (
        {"result_object": False} if "result_object" in inspect.signature(kpss).parameters else {}
    )
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # KPSS warns whenever its p-value is at an end of its table, which the summary shows.
        warnings.simplefilter("ignore")
        adf = adfuller(stretch, maxlag=lags, autolag=None, **tuples)
        try:
            stationarity = kpss(stretch, nlags=kpss_lags, **tuples)
        except OverflowError:  # the automatic lag rule divides by a variance that can be zero
            stationarity = (np.nan, np.nan, 0)
    return UnitRootTests(
        float(adf[0]), float(adf[1]), int(adf[2]),
        float(stationarity[0]), float(stationarity[1]), int(stationarity[2]), len(stretch),
    )  # fmt: skip


def _bic_lags(levels: Floats) -> int | None:
    """Choose ADF's lags by BIC as statsmodels does, but from one decomposition.

    Each row holds a value and those before it. A series that its past predicts exactly, such as
    the month, has nothing to test, and gives None.
    """
    size = len(levels)
    changes = -np.diff(levels)
    table = np.column_stack([np.ones(size), levels[:, 1], changes[:, 1:], changes[:, 0]])
    effects = np.asarray(np.linalg.qr(table, mode="r"))[:, -1]
    unexplained = np.cumsum(effects[::-1] ** 2)[::-1][2:]
    if not len(unexplained) or unexplained[-1] <= 1e-20 * size * levels.var():
        return None
    return int((size * np.log(unexplained) + np.log(size) * np.arange(len(unexplained))).argmin())
