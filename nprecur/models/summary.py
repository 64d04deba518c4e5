"""Gathering a fit's numbers into summary tables."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..inference.residuals import LJUNG_BOX_LAGS
from ..kinds import CONTINUOUS, SINGLE
from ..report.tables import (
    Report,
    TextTable,
    fixed,
    heading_table,
    named_table,
    number,
    pvalue,
    two_column_table,
)
from ..sample.columns import row_name
from . import slices
from .notes import bias_notes, fit_notes, interval_note, recurrence_notes
from .recurrence import Recurrence, continuous_series
from .summary_slices import limit_headers, slice_table

if TYPE_CHECKING:
    from .base import Model
    from .results import NPResults

_DEGREES = ("local constant", "local linear", "local quadratic")


def summarise(results: "NPResults", alpha: float, title: str | None) -> Report:
    """Build the main summary."""
    model = results.model
    series = continuous_series(model) if model._has_time_axis else []
    recurrences = {k: results.recurrence(regressor=k) for k in series}
    heading = heading_table(
        title or f"{type(model).__name__} Results", model._timing(), _time_axis(model)
    )
    tables, notes = [heading, _fit_table(results)], [interval_note(results)]
    held = None
    if model._kinds != SINGLE:
        held = slices.typical_point(model)
        tables.append(_regressor_table(results, held))
    for k in range(len(model._kinds)):
        table, remarks = slice_table(results, k, held, alpha)
        tables.append(table)
        notes += remarks
    tables.append(_residual_table(results))
    if len(model._data.kinds) == 1 and recurrences:
        tables.append(_recurrence_table(recurrences[0], results._shock_correlation()))
    elif recurrences:
        tables.append(_recurrences_table({model.exog_names[k]: r for k, r in recurrences.items()}))
    notes += fit_notes(results, recurrences)
    notes += [note for each in recurrences.values() for note in recurrence_notes(each)]
    return Report(tables, list(dict.fromkeys(notes)))


def summarise_recurrence(recurrence: Recurrence) -> Report:
    """Build the summary of the persistence diagnostics."""
    heading = heading_table(
        "Recurrence", [f"Visits to the compact set, T_n(C): {recurrence.n_visits}"]
    )
    return Report(
        [heading, _recurrence_table(recurrence, None)], list(recurrence_notes(recurrence))
    )


def summarise_slopes(results: "NPResults", slopes: pd.DataFrame, at: str, alpha: float) -> Report:
    """Build the summary of marginal effects. `at` names their one place, if they have one."""

    def label(value: Any) -> str:
        if isinstance(value, tuple):
            return ", ".join(map(label, value))
        return number(value) if isinstance(value, float) else row_name(pd.Index([value]), 0)

    labels = list(map(label, slopes.index))
    if at == "average" and results.model._kinds == SINGLE:
        labels = [at]
    elif at and results.model._kinds != SINGLE:
        labels = [f"{at}, {name}" for name in labels]
    slope, se, lower, upper = slopes.to_numpy().T
    columns = (map(number, column) for column in (slope, se, (lower + upper) / 2, lower, upper))
    headers = ["at", "slope", "std err", "corrected", *limit_headers(alpha)]
    table = named_table(headers, list(zip(labels, *columns, strict=True)))
    heading = heading_table("Marginal Effects", results.model._timing())
    return Report(
        [heading, table], [interval_note(results), *bias_notes(results, slope, lower, upper)]
    )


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

    constant = model.cv(np.inf, degree=0)

    def against(rival: float) -> str:
        return fixed(results.cv / rival, 4) if rival > 1e-20 * constant else "n/a"

    single, flat = model._kinds == SINGLE, np.transpose(model._regression.engine.unbounded)[1]
    right = [("Bandwidth:", number(estimate.bw))] if single else []
    right += [
        ("Flat fit:", "yes" if np.all(estimate.bw == flat) else "no"),
        ("CV:", number(results.cv, 5)),
        ("CV / CV of constant:", against(constant)),
    ]
    if set(model._kinds) == {CONTINUOUS}:
        right.append(("CV / CV of OLS:", against(model.cv(np.inf, degree=1))))
    right.append(("Left out each side:", str(results.leave_out)))
    right += [("Variance bandwidth:", number(estimate.bw_var))] if single else []
    right += [
        ("Variance CV:", number(results.cv_var, 5)),
        ("R-squared:", fixed(results.rsquared, 3)),
    ]
    return two_column_table(left, right)


def _regressor_table(results: "NPResults", held: Floats) -> TextTable:
    model, estimate = results.model, results._estimate
    rows = [
        [
            name,
            kind,
            number(estimate.bw[k]),
            number(estimate.bw_var[k]),
            slices.value_name(model, k, held[k]),
        ]
        for k, (name, kind) in enumerate(zip(model.exog_names, model._kinds, strict=True))
    ]
    return named_table(["", "kind", "bandwidth", "variance bw", "held at"], rows)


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
    adf, kpss = _unit_root_cells(recurrence)
    right = [("ADF (unit root):", adf), ("KPSS (stationary):", kpss)]
    return two_column_table(left, right if recurrence.test_nobs else [("ADF and KPSS:", "n/a")])


def _recurrences_table(recurrences: dict[str, Recurrence]) -> TextTable:
    rows = [
        [name, fixed(each.ar_root, 4), fixed(each.beta, 2), *_unit_root_cells(each)]
        for name, each in recurrences.items()
    ]
    return named_table(["", "AR root", "beta", "ADF (unit root)", "KPSS (stationary)"], rows)


def _unit_root_cells(recurrence: Recurrence) -> tuple[str, str]:
    relation = {0.01: "<", 0.1: ">"}.get(recurrence.kpss_pvalue, "=")
    return (
        f"{fixed(recurrence.adf, 2)}, {pvalue(recurrence.adf_pvalue)}",
        f"{fixed(recurrence.kpss, 2)}, p {relation} {fixed(recurrence.kpss_pvalue, 3)}",
    )
