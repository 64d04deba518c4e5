"""The persistence diagnostics of a model's regressor."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats
from ..inference.recurrence import ar_root, recurrence_index, unit_root_tests
from ..kinds import CONTINUOUS, as_matrix
from ..timeline import Timeline
from .options import whole_number
from .slices import position_of

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

    from .base import Model


@dataclass(frozen=True)
class Recurrence:
    """How persistent a regressor is, from ``recurrence``. Too short a series gives NaN.

    Attributes
    ----------
    n_visits : int
        T_n(C), the rows whose regressor lies in the compact set.
    beta : float
        A rough, unit-free recurrence index: near 1 if stationary, near 0.5 for a random walk.
    beta_kt : float
        log T_n(C) / log n. It depends on C, so it is NaN unless ``compact_set`` was given.
    ar_root : float
        The least-squares AR(1) coefficient.
    adf, adf_pvalue, adf_lags
        The augmented Dickey-Fuller test of a unit root: a constant, and up to 20 lags by BIC.
    kpss, kpss_pvalue, kpss_lags
        The KPSS test of stationarity around a constant. Its p-value stops at 0.01 and 0.1.
    nobs, test_nobs : int
        The values observed, and those that the two tests used: the longest stretch without a gap,
        and of that at most the latest 20,000.
    """

    n_visits: int
    beta: float
    beta_kt: float
    ar_root: float
    nobs: int
    adf: float
    adf_pvalue: float
    adf_lags: int
    kpss: float
    kpss_pvalue: float
    kpss_lags: int
    test_nobs: int

    def summary(self) -> "Summary":
        """Return the diagnostics as a printable table.

        Returns
        -------
        statsmodels.iolib.summary.Summary
            Prints as text, and has ``as_latex``, ``as_html`` and ``as_csv``.
        """
        from .summary import summarise_recurrence

        return summarise_recurrence(self)


def continuous_series(model: "Model[Any]") -> list[int]:
    """List the continuous regressors, counting all the lags of one series as one."""
    return [k for k, kind in enumerate(model._data.kinds) if kind == CONTINUOUS]


def regressor_series(model: "Model[Any]", k: int) -> tuple[Floats, Timeline]:
    """Return every observed value of a regressor, even one with no response to go with it."""
    x, periods = as_matrix(model._data.exog)[:, k], model._data.axis.periods
    if np.isnan(x.min()):
        kept = np.flatnonzero(~np.isnan(x))
        x, periods = x[kept], kept if periods is None else periods[kept]
    return x, Timeline(len(x), periods)


def measure_recurrence(model: "Model[Any]", kpss_lags: int | str, regressor: Any) -> Recurrence:
    """Compute the diagnostics."""
    if kpss_lags != "auto":
        kpss_lags = whole_number(kpss_lags, "kpss_lags", 0, ", or 'auto'")
    model._data.axis.require()
    series = continuous_series(model)
    k = series[0] if regressor is None and series else position_of(model, regressor)
    if model._kinds[k] != CONTINUOUS:
        raise ValueError(f"Recurrence needs a continuous regressor, not {model.exog_names[k]!r}.")
    x, timeline = regressor_series(model, k if k in series else 0)
    visits, rows = model._regression.engine.n_visits, len(model._sample.x)
    return Recurrence(
        visits,
        recurrence_index(x, timeline),
        math.log(visits) / math.log(rows) if model._options.compact_set else math.nan,
        ar_root(x, timeline),
        len(x),
        *unit_root_tests(x, timeline, kpss_lags),
    )
