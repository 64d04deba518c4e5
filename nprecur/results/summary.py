"""Gathering a fit's numbers into summary tables."""

import numpy as np

from ..arrays import Floats
from ..bandwidth.search import Choice
from ..estimators.terms_fit import TermsFit
from ..frames.model_frame import ModelFrame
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
from ..sample.dates import as_time
from ..sample.time_terms import TREND
from .fitted import Fitted
from .linear import LinearTerms
from .notes import fit_notes, leading_notes, paper_choice, shape_of
from .recurrence import (
    continuous_series,
    measure_recurrence,
    recurrence_notes,
    recurrence_table,
    recurrences_table,
)
from .summary_slices import slice_table
from .term_tests import judge_term

_DEGREES = ("local constant", "local linear", "local quadratic")
_TESTED_ROWS = 50_000


def summarise(fitted: Fitted, alpha: float, title: str, could_choose_lags: bool) -> Report:
    """Build the main summary."""
    frame = fitted.frame
    follows_rows = fitted.estimate.regression.block > 0 or TREND in frame.series_names
    is_timed = frame.has_time_axis or (follows_rows and not frame.data.axis.objection)
    series = continuous_series(frame) if is_timed else []
    recurrences = {k: measure_recurrence(fitted, "auto", k) for k in series}
    formula = [[f"Formula: {frame.data.formula}"]] if frame.effects else []
    heading = heading_table(
        title,
        *formula,
        frame.timing,
        _time_axis(frame) if is_timed else ["Time axis: none, a cross-section"],
    )
    ratios = _cv_ratios(fitted) if fitted.estimate.regression.layout is None else {}
    tables = [heading, _fit_table(fitted, ratios)]
    notes = list(leading_notes(fitted))
    if isinstance(fitted.estimate.mean, TermsFit):
        tables.append(_smooth_table(fitted, fitted.estimate.mean))
        if fitted.problem.terms and fitted.problem.terms.column_names:
            linear = LinearTerms(fitted)
            tables.append(linear.as_table(alpha))
            for name in linear.corrections.index[linear.corrections != 0]:
                notes.append(
                    f"{name} is persistent and its shocks move with the errors, so its "
                    "coefficient is corrected for bias."
                )
    else:
        held = None if frame.kinds == (CONTINUOUS,) else frame.typical_point()
        tables += [] if held is None else [_regressor_table(fitted, held)]
        for k in (k for k in range(len(frame.kinds)) if k not in frame.own_lags[1:]):
            table, remarks = slice_table(fitted, k, held, alpha)
            tables.append(table)
            notes += remarks
    tables.append(_residual_table(fitted, is_timed))
    if len(set(frame.series_names)) == 1 and recurrences:
        link = (
            estimate_shocks(fitted.problem.one_period_series).correlations[0]
            if frame.horizon
            else None
        )
        tables.append(recurrence_table(recurrences[0], link))
    elif recurrences:
        tables.append(
            recurrences_table({frame.series_names[k]: each for k, each in recurrences.items()})
        )
    if fitted.estimate.choice.adaptive and any(each > 1.02 for each in ratios.values()):
        notes.append(
            "The default charges a fit for its degrees of freedom, since the lowest CV is partly "
            "luck. So a CV ratio can be above one."
        )
    notes += fit_notes(fitted, recurrences, could_choose_lags)
    notes += [
        note
        for k, each in recurrences.items()
        for note in recurrence_notes(each, frame.series_names[k])
    ]
    return Report(tables, list(dict.fromkeys(notes)))


def _time_axis(frame: ModelFrame) -> list[str]:
    axis = frame.data.axis
    timeline = frame.sample.timeline
    if axis.labels is None or not axis.is_dated:
        return [f"Time axis: {axis.description}"]
    used = axis.labels[frame.sample.positions]
    used = as_time(used) if axis.is_panel else used
    ends = (row_name(used, place) for place in (timeline.dates.argmin(), timeline.dates.argmax()))
    return [f"Time axis: {axis.description},", " to ".join(ends)]


def _fit_table(fitted: Fitted, ratios: dict[str, float]) -> TextTable:
    frame = fitted.frame
    estimate = fitted.estimate
    settings = fitted.problem.settings
    choice = estimate.choice
    regression = estimate.regression
    timeline = frame.sample.timeline
    is_joint = regression.layout is None
    method = _DEGREES[choice.degree] + (" (CV)" if estimate.mean_request.degree is None else "")
    left = [
        ("Method:", method if is_joint else "sum of terms"),
        ("Kernel:", settings.kernel + (", adaptive" if choice.adaptive else "")),
        ("Covariance Type:", fitted.cov_type),
        (
            "No. Observations:",
            str(timeline.size) + ("" if frame.sample.weights is None else ", weighted"),
        ),
    ]
    if timeline.is_panel:
        left.append(("No. Units:", str(timeline.units.max() + 1)))
    left.append(("Rows dropped:", str(frame.sample.dropped)))
    if max(frame.lags) + frame.horizon:
        lost = len(frame.data.endog) - timeline.size - frame.sample.dropped
        left.append((f"Rows lost to {'horizon' if frame.horizon else 'lag'}:", str(lost)))
    left.append(("Visits T_n(C):", str(estimate.rows.n_visits)))
    left.append(("Df Model:", fixed(estimate.mean.freedom, 2)))

    single = frame.kinds == (CONTINUOUS,)
    cv = estimate.mean.cv(regression.block)
    right = [("Shape:", shape_of(choice, frame.kinds))] if is_joint else []
    right += [("Bandwidth:", number(choice.bw[0]))] if single else []
    right.append(("CV:", number(cv, 5)))
    right += [
        (f"CV / CV of {name}:", "n/a" if np.isnan(ratio) else fixed(ratio, 4))
        for name, ratio in ratios.items()
    ]
    right.append(("Left out each side:", str(regression.block)))
    right += [("Variance bandwidth:", number(estimate.variance.choice.bw[0]))] if single else []
    return two_column_table(left, [*right, ("R-squared:", fixed(fitted.rsquared, 3))])


def _cv_ratios(fitted: Fitted) -> dict[str, float]:
    """Return the criterion over those of simpler fits, and of the paper's if this is not it."""
    regression = fitted.estimate.regression
    kinds = fitted.frame.kinds
    choices = {"constant": Choice(0, flat_bandwidth(kinds), {})}
    if set(kinds) == {CONTINUOUS}:
        choices["OLS"] = Choice(1, flat_bandwidth(kinds), {})
    if fitted.estimate.choice.adaptive and kinds == (CONTINUOUS,):
        choices["paper's"] = paper_choice(regression)
    cv = fitted.estimate.mean.cv(regression.block)
    rivals = {
        name: regression.estimator.fit(choice).cv(regression.block)
        for name, choice in choices.items()
    }
    return {
        name: cv / rival if rival > 1e-20 * rivals["constant"] else np.nan
        for name, rival in rivals.items()
    }


def _smooth_table(fitted: Fitted, fit: TermsFit) -> TextTable:
    terms = fitted.problem.terms
    frame = fitted.frame
    assert terms is not None
    rows = []
    for effect in terms.smooth:
        place = terms.smooth_of(effect)
        smooth = fit.layout.smooths[place]
        own = fit.parts[place].fit
        shape = shape_of(own.choice, tuple(frame.kinds[k] for k in smooth.positions))
        shape = "dropped" if shape == "constant" and effect.by is None else shape
        sharing = sum(terms.smooth_of(other) == place for other in terms.smooth)
        pvalue = (
            judge_term(fitted, effect, np.random.default_rng(0)).pvalue
            if len(fit.y) <= _TESTED_ROWS
            else np.nan
        )
        freedom = own.freedom / sharing - (effect.by is None)
        rows.append(
            [
                effect.label,
                shape,
                ", ".join(number(bw, 3) for bw in own.choice.bw),
                fixed(max(freedom, 0), 2),
                fixed(pvalue, 3),
            ]
        )
    return named_table(["", "shape", "bandwidth", "df", "p-value"], rows)


def _regressor_table(fitted: Fitted, held: Floats) -> TextTable:
    frame = fitted.frame
    estimate = fitted.estimate
    rows = [
        [
            name,
            kind,
            number(estimate.choice.bw[k]),
            number(estimate.variance.choice.bw[k]),
            frame.value_name(k, held[k]),
        ]
        for k, (name, kind) in enumerate(zip(frame.names, frame.kinds, strict=True))
    ]
    return named_table(["", "kind", "bandwidth", "variance bw", "held at"], rows)


def _residual_table(fitted: Fitted, is_timed: bool) -> TextTable:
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
    return two_column_table(shape, order if is_timed else [])
