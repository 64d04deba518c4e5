"""The persistence diagnostics of a model's regressor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..frames.model_frame import ModelFrame
from ..inference.persistence import ar_root, has_drift, recurrence_index, unit_root_tests
from ..kinds import CONTINUOUS
from ..options import whole_number
from ..sample.time_terms import TREND
from ..timeline import Timeline
from .fitted import Fitted

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

    from ..report.tables import TextTable


@dataclass(frozen=True)
class Recurrence:
    """How persistent a regressor is, from ``recurrence``. Too short a series gives NaN.

    Attributes
    ----------
    n_visits : int
        T_n(C), the rows whose regressor lies in the compact set.
    beta : float
        A rough, unit-free recurrence index: near 1 if stationary, near 0.5 for a random walk, and
        near 0 under drift.
    beta_kt : float
        log T_n(C) / log n. It depends on C, so it is NaN unless ``compact_set`` was given.
    drifts : bool
        Whether it trends away from where it has been, and so is not recurrent.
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
    drifts: bool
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
        """Return the diagnostics as a printable table."""
        from ..report import tables

        visits = f"Visits to the compact set, T_n(C): {self.n_visits}"
        heading = tables.heading_table("Recurrence", [visits])
        return tables.Report([heading, recurrence_table(self)], list(recurrence_notes(self)))


def continuous_series(frame: ModelFrame) -> list[int]:
    """List the continuous regressors, counting all the lags of one series as one."""
    firsts = {
        frame.series_names[k]: k for k in frame.continuous[::-1] if frame.series_names[k] != TREND
    }
    return sorted(firsts.values())


def regressor_series(frame: ModelFrame, k: int) -> tuple[Floats, Timeline]:
    """Return every observed value of a regressor, even one with no response to go with it."""
    x = frame.data.exog[:, k]
    periods = frame.data.axis.periods
    if np.isnan(x.min()):
        kept = np.flatnonzero(~np.isnan(x))
        x = x[kept]
        periods = kept if periods is None else periods[kept]
    return x, Timeline(len(x), periods, frame.data.axis.is_panel)


def measure_recurrence(
    fitted: Fitted, kpss_lags: int | str, regressor: str | int | None
) -> Recurrence:
    """Compute the diagnostics."""
    frame = fitted.frame
    if kpss_lags != "auto":
        kpss_lags = whole_number(kpss_lags, "kpss_lags", 0, ", or 'auto'")
    frame.data.axis.require()
    series = continuous_series(frame)
    k = series[0] if regressor is None and series else frame.position_of(regressor)
    if frame.kinds[k] != CONTINUOUS:
        raise ValueError(f"Recurrence needs a continuous regressor, not {frame.names[k]!r}.")
    x, timeline = regressor_series(frame, k)
    visits = fitted.problem.regression.rows.n_visits
    rows = len(frame.sample.x)
    return Recurrence(
        visits,
        recurrence_index(x, timeline),
        math.log(visits) / math.log(rows) if fitted.problem.settings.compact_set else math.nan,
        has_drift(x, timeline),
        ar_root(x, timeline),
        len(x),
        *unit_root_tests(x, timeline, kpss_lags),
    )


def recurrence_notes(recurrence: Recurrence, name: str = "The regressor") -> Iterator[str]:
    """Say if a regressor drifts, and which rows the unit-root tests used, if not all."""
    if recurrence.drifts:
        yield (
            f"{name} drifts, so it is not recurrent: each range of its values belongs to one "
            "stretch of time, and a curve in it may be a change over time."
        )
    if 0 < recurrence.test_nobs < recurrence.nobs:
        yield (
            f"ADF and KPSS use {recurrence.test_nobs:,} of the regressor's {recurrence.nobs:,} "
            "values: the latest of its longest stretch without a gap."
        )


def recurrence_table(recurrence: Recurrence, shock_correlation: float | None = None) -> "TextTable":
    """Lay out one regressor's diagnostics."""
    from ..report.tables import fixed, two_column_table

    left = [
        ("Regressor AR root:", fixed(recurrence.ar_root, 4)),
        ("Recurrence beta:", fixed(recurrence.beta, 2)),
    ]
    if not math.isnan(recurrence.beta_kt):
        left.append(("log T_n(C) / log n:", fixed(recurrence.beta_kt, 2)))
    if shock_correlation is not None:
        left.append(("Shock correlation:", fixed(shock_correlation, 3)))
    adf, kpss = _unit_root_cells(recurrence)
    right = [("ADF (unit root):", adf), ("KPSS (stationary):", kpss)]
    return two_column_table(left, right if recurrence.test_nobs else [("ADF and KPSS:", "n/a")])


def recurrences_table(recurrences: dict[str, Recurrence]) -> "TextTable":
    """Lay out several regressors' diagnostics."""
    from ..report.tables import fixed, named_table

    rows = [
        [name, fixed(each.ar_root, 4), fixed(each.beta, 2), *_unit_root_cells(each)]
        for name, each in recurrences.items()
    ]
    return named_table(["", "AR root", "beta", "ADF (unit root)", "KPSS (stationary)"], rows)


def _unit_root_cells(recurrence: Recurrence) -> tuple[str, str]:
    from ..report.tables import fixed, pvalue

    if not recurrence.test_nobs:
        return "n/a", "n/a"
    relation = {0.01: "<", 0.1: ">"}.get(recurrence.kpss_pvalue, "=")
    return (
        f"{fixed(recurrence.adf, 2)}, {pvalue(recurrence.adf_pvalue)}",
        f"{fixed(recurrence.kpss, 2)}, p {relation} {fixed(recurrence.kpss_pvalue, 3)}",
    )
