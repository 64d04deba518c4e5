"""Gathering a fit's numbers into summary tables."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..inference.residuals import LJUNG_BOX_LAGS
from ..report.tables import (
    Report,
    TextTable,
    fixed,
    heading_table,
    number,
    number_table,
    numbers,
    two_column_table,
)
from ..sample.columns import row_name
from .notes import fit_notes, interval_note, recurrence_notes
from .prediction import PredictionResults
from .recurrence import Recurrence

if TYPE_CHECKING:
    from .base import Model
    from .results import NPResults

_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_DEGREES = ("local constant", "local linear", "local quadratic")


def summarise(results: "NPResults", alpha: float, title: str | None) -> Report:
    """Build the main summary."""
    model = results.model
    recurrence = results.recurrence() if model._has_time_axis else None
    tables = [
        heading_table(
            title or f"{type(model).__name__} Results", model._timing(), _time_axis(model)
        ),
        _fit_table(results),
        _quantile_table(results, alpha),
        _residual_table(results),
    ]
    notes = [interval_note(results), *fit_notes(results, recurrence)]
    if recurrence is not None:
        tables.append(_recurrence_table(recurrence, results._shock_correlation()))
        notes.extend(recurrence_notes(recurrence))
    return Report(tables, notes)


def summarise_recurrence(recurrence: Recurrence) -> Report:
    """Build the summary of the persistence diagnostics."""
    heading = heading_table(
        "Recurrence", [f"Visits to the compact set, T_n(C): {recurrence.n_visits}"]
    )
    return Report(
        [heading, _recurrence_table(recurrence, None)], list(recurrence_notes(recurrence))
    )


def summarise_slopes(results: "NPResults", slopes: pd.DataFrame, alpha: float) -> Report:
    """Build the summary of marginal effects."""
    labels = [
        number(at) if isinstance(at, float) else row_name(slopes.index, k)
        for k, at in enumerate(slopes.index)
    ]
    rows = [
        [label, *map(number, row)] for label, row in zip(labels, slopes.to_numpy(), strict=True)
    ]
    table = number_table(["at", "slope", "std err", *_limit_headers(alpha)], rows)
    heading = heading_table("Marginal Effects", results.model._timing())
    return Report([heading, table], [interval_note(results)])


def _time_axis(model: "Model[Any]") -> list[str]:
    axis, periods = model._data.axis, model._sample.timeline.periods
    if not model._has_time_axis:
        return ["Time axis: none, a cross-section"]
    if axis.labels is None or not axis.is_dated:
        return [f"Time axis: {axis.description}"]
    used = axis.labels[model._sample.positions]
    first, last = (0, -1) if periods is None else (periods.argmin(), periods.argmax())
    return [f"Time axis: {axis.description},", f"{row_name(used, first)} to {row_name(used, last)}"]


def _fit_table(results: "NPResults") -> TextTable:
    model, estimate = results.model, results._estimate
    left = [
        ("Method:", _DEGREES[results.degree] + (" (CV)" if model._options.degree == "cv" else "")),
        ("Kernel:", results.kernel),
        ("Covariance Type:", results.cov_type),
        ("No. Observations:", str(results.nobs)),
        ("Rows dropped:", str(model._sample.dropped)),
    ]
    if model._lag or model._horizon:
        left.append(
            (
                f"Rows lost to {'lag' if model._lag else 'horizon'}:",
                str(model._lag + model._horizon),
            )
        )
    left += [("Visits T_n(C):", str(results.n_visits)), ("Df Model:", fixed(results.df_model, 2))]

    constant, line = (model.cv(np.inf, degree=degree) for degree in (0, 1))

    def against(rival: float) -> str:
        return fixed(results.cv / rival, 4) if rival > 1e-20 * constant else "n/a"

    right = [
        ("Bandwidth:", number(estimate.bw)),
        ("Flat fit:", "yes" if estimate.bw == math.inf else "no"),
        ("CV:", number(results.cv, 5)),
        ("CV / CV of constant:", against(constant)),
        ("CV / CV of OLS:", against(line)),
        ("Left out each side:", str(results.leave_out)),
        ("Variance bandwidth:", number(estimate.bw_var)),
        ("Variance CV:", number(results.cv_var, 5)),
        ("R-squared:", fixed(results.rsquared, 3)),
    ]
    return two_column_table(left, right)


def _quantile_table(results: "NPResults", alpha: float) -> TextTable:
    regressor = results.model._regression.regressor
    # Observed values, so that none falls in a gap between clusters.
    x = regressor.rows[(_QUANTILES * regressor.size).astype(int)] * regressor.scale
    at = PredictionResults(results, results._indexed_by_value(x))
    levels = np.reshape(
        numbers(np.concatenate([at._plain.centre, *at._mean_interval(alpha)])), (3, -1)
    )
    columns = [
        [f"{level:.0%}" for level in _QUANTILES],
        numbers(x),
        levels[0],
        numbers(at._plain.se),
        *levels[1:],
        numbers(np.sqrt(results._estimate.variance(x))),
    ]
    headers = ["quantile", "regressor", "mean", "std err", *_limit_headers(alpha), "cond. sd"]
    return number_table(headers, list(zip(*columns, strict=True)))


def _residual_table(results: "NPResults") -> TextTable:
    found = results._diagnostics
    shape = [
        ("Residual skew:", fixed(found.skew, 3)),
        ("Residual kurtosis:", fixed(found.kurtosis, 3)),
        ("Prob(Jarque-Bera):", fixed(found.jarque_bera_pvalue, 3)),
    ]
    order = [
        ("Residual autocorrelation:", fixed(found.autocorrelation, 3)),
        (f"Ljung-Box Q({min(LJUNG_BOX_LAGS, results.nobs - 2)}):", fixed(found.ljung_box, 2)),
        ("Prob(Q):", fixed(found.ljung_box_pvalue, 3)),
    ]
    return two_column_table(shape, order if results.model._has_time_axis else [])


def _recurrence_table(recurrence: Recurrence, shock_correlation: float | None) -> TextTable:
    left = [
        ("Regressor AR root:", fixed(recurrence.ar_root, 4)),
        ("Recurrence beta:", fixed(recurrence.beta, 2)),
    ]
    if not math.isnan(recurrence.beta_kt):
        left.append(("log T_n(C) / log n:", fixed(recurrence.beta_kt, 2)))
    if shock_correlation is not None:
        left.append(("Shock correlation:", fixed(shock_correlation, 3)))
    relation = {0.01: "<", 0.1: ">"}.get(recurrence.kpss_pvalue, "=")
    right = [
        ("ADF (unit root):", f"{fixed(recurrence.adf, 2)}, p = {fixed(recurrence.adf_pvalue, 3)}"),
        (
            "KPSS (stationary):",
            f"{fixed(recurrence.kpss, 2)}, p {relation} {fixed(recurrence.kpss_pvalue, 3)}",
        ),
    ]
    return two_column_table(left, right if recurrence.test_nobs else [("ADF and KPSS:", "n/a")])


def _limit_headers(alpha: float) -> list[str]:
    return [f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]
