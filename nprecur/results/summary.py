"""Gathering a fit's numbers into summary tables."""

import pandas as pd

from ..arrays import Floats
from ..inference.residuals import LJUNG_BOX_LAGS
from ..inference.shocks import estimate_shocks
from ..kinds import CONTINUOUS, flat_bandwidth
from ..report.tables import (
    Report,
    TextTable,
    fixed,
    heading_table,
    named_table,
    number,
    two_column_table,
)
from ..sample.columns import row_name
from ..sample.model_frame import ModelFrame
from .fitted import Fitted
from .notes import bias_notes, fit_notes, interval_note
from .recurrence import (
    continuous_series,
    measure_recurrence,
    recurrence_notes,
    recurrence_table,
    recurrences_table,
)
from .summary_slices import limit_headers, slice_table

_DEGREES = ("local constant", "local linear", "local quadratic")


def summarise(fitted: Fitted, alpha: float, title: str) -> Report:
    """Build the main summary."""
    frame = fitted.frame
    series = continuous_series(frame) if frame.has_time_axis else []
    recurrences = {k: measure_recurrence(fitted, "auto", k) for k in series}
    heading = heading_table(title, frame.timing, _time_axis(frame))
    tables = [heading, _fit_table(fitted)]
    notes = [interval_note(fitted)]
    held = None
    if frame.kinds != (CONTINUOUS,):
        held = frame.typical_point()
        tables.append(_regressor_table(fitted, held))
    for k in range(len(frame.kinds)):
        table, remarks = slice_table(fitted, k, held, alpha)
        tables.append(table)
        notes += remarks
    tables.append(_residual_table(fitted))
    if len(frame.data.kinds) == 1 and recurrences:
        series_of_shocks = fitted.problem.one_period_series if frame.horizon else None
        correlation = series_of_shocks and estimate_shocks(series_of_shocks).correlation
        tables.append(recurrence_table(recurrences[0], correlation))
    elif recurrences:
        tables.append(recurrences_table({frame.names[k]: r for k, r in recurrences.items()}))
    notes += fit_notes(fitted, recurrences)
    notes += [note for each in recurrences.values() for note in recurrence_notes(each)]
    return Report(tables, list(dict.fromkeys(notes)))


def summarise_slopes(fitted: Fitted, slopes: pd.DataFrame, at: str, alpha: float) -> Report:
    """Build the summary of marginal effects. `at` names their one place, if they have one."""

    def label(value: object) -> str:
        if isinstance(value, tuple):
            return ", ".join(map(label, value))
        return number(value) if isinstance(value, float) else row_name(pd.Index([value]), 0)

    labels = list(map(label, slopes.index))
    if at == "average" and fitted.frame.kinds == (CONTINUOUS,):
        labels = [at]
    elif at and fitted.frame.kinds != (CONTINUOUS,):
        labels = [f"{at}, {name}" for name in labels]
    slope, se, lower, upper = slopes.to_numpy().T
    columns = (map(number, column) for column in (slope, se, (lower + upper) / 2, lower, upper))
    headers = ["at", "slope", "std err", "corrected", *limit_headers(alpha)]
    table = named_table(headers, list(zip(labels, *columns, strict=True)))
    heading = heading_table("Marginal Effects", fitted.frame.timing)
    return Report(
        [heading, table], [interval_note(fitted), *bias_notes(fitted, slope, lower, upper)]
    )


def _time_axis(frame: ModelFrame) -> list[str]:
    axis = frame.data.axis
    periods = frame.sample.timeline.periods
    if not frame.has_time_axis:
        return ["Time axis: none, a cross-section"]
    if axis.labels is None or not axis.is_dated:
        return [f"Time axis: {axis.description}"]
    used = axis.labels[frame.sample.positions]
    first, last = (0, -1) if periods is None else (periods.argmin(), periods.argmax())
    return [f"Time axis: {axis.description},", f"{row_name(used, first)} to {row_name(used, last)}"]


def _fit_table(fitted: Fitted) -> TextTable:
    frame = fitted.frame
    estimate = fitted.estimate
    settings = fitted.problem.settings
    choice = estimate.choice
    mean = estimate.mean_curve
    flat = flat_bandwidth(frame.kinds)
    left = [
        ("Method:", _DEGREES[choice.degree] + (" (CV)" if settings.degree == "cv" else "")),
        ("Kernel:", settings.kernel),
        ("Covariance Type:", fitted.uncertainty.cov_type),
        ("No. Observations:", str(len(frame.sample.y))),
        ("Rows dropped:", str(frame.sample.dropped)),
    ]
    if lost := max(frame.lags) + frame.horizon:
        left.append((f"Rows lost to {'horizon' if frame.horizon else 'lag'}:", str(lost)))
    left.append(("Visits T_n(C):", str(estimate.regression.n_visits)))
    left.append(("Df Model:", fixed(fitted.df_model, 2)))
    cv = mean.cv()
    constant = mean.cv(flat, 0)

    def against(rival: float) -> str:
        return fixed(cv / rival, 4) if rival > 1e-20 * constant else "n/a"

    single = frame.kinds == (CONTINUOUS,)
    right = [("Bandwidth:", number(choice.bw[0]))] if single else []
    right += [
        ("Flat fit:", "yes" if choice.bw == flat else "no"),
        ("CV:", number(cv, 5)),
        ("CV / CV of constant:", against(constant)),
    ]
    if set(frame.kinds) == {CONTINUOUS}:
        right.append(("CV / CV of OLS:", against(mean.cv(flat, 1))))
    right.append(("Left out each side:", str(mean.selector.leave_out)))
    right += [("Variance bandwidth:", number(estimate.bw_var[0]))] if single else []
    right.append(("Variance CV:", number(estimate.variance_curve.cv(), 5)))
    return two_column_table(left, [*right, ("R-squared:", fixed(fitted.rsquared, 3))])


def _regressor_table(fitted: Fitted, held: Floats) -> TextTable:
    frame = fitted.frame
    estimate = fitted.estimate
    rows = [
        [
            name,
            kind,
            number(estimate.choice.bw[k]),
            number(estimate.bw_var[k]),
            frame.value_name(k, held[k]),
        ]
        for k, (name, kind) in enumerate(zip(frame.names, frame.kinds, strict=True))
    ]
    return named_table(["", "kind", "bandwidth", "variance bw", "held at"], rows)


def _residual_table(fitted: Fitted) -> TextTable:
    found = fitted.diagnostics
    shape = [
        ("Residual skew:", fixed(found.skew, 3)),
        ("Residual kurtosis:", fixed(found.kurtosis, 3)),
        ("Prob(Jarque-Bera):", fixed(found.jarque_bera_pvalue, 3)),
    ]
    order = [
        ("Residual autocorrelation:", fixed(found.autocorrelation, 3)),
        (
            f"Ljung-Box Q({min(LJUNG_BOX_LAGS, len(fitted.frame.sample.y) - 2)}):",
            fixed(found.ljung_box, 2),
        ),
        ("Prob(Q):", fixed(found.ljung_box_pvalue, 3)),
    ]
    return two_column_table(shape, order if fitted.frame.has_time_axis else [])
