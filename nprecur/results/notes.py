"""What a reader of the summary should know, in plain words."""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..inference.shocks import correlation
from ..inference.uncertainty import OVERLAP_TYPES
from ..kinds import CONTINUOUS
from .fitted import Fitted
from .recurrence import Recurrence

_FLAT_FITS = ("a constant", "the OLS line", "a single parabola")
_PERSISTENT = 0.9


def interval_note(fitted: Fitted) -> str:
    """Say how errors and intervals were made."""
    uncertainty = fitted.uncertainty
    leave_out = fitted.estimate.regression.selector.leave_out
    dependence = f"allow for serial correlation up to lag {leave_out}"
    overlap = "allow for overlapping returns and for shocks to the predictor"
    if fitted.frame.kinds != (CONTINUOUS,):
        overlap = (
            "are Hodrick's alone, since the allowance for a predictor's shocks needs a single, "
            "continuous one. Intervals use the error from the sums' residuals if that is larger"
        )
    kinds = {
        "kt": "are Karlsen-Tjostheim's, which hold with or without stationarity"
        + (f", and {dependence}" if leave_out else ""),
        "kt_asymptotic": "are Karlsen-Tjostheim's asymptotic ones, for uncorrelated errors",
        "HAC": f"are Newey-West's, with {uncertainty.maxlags} lags",
        "hodrick": "are Hodrick's, which allow for overlapping returns",
        "overlap": f"{overlap}; the quantile is Student's t with "
        f"{uncertainty.covariance.degrees_of_freedom:.0f} degrees of freedom",
    }
    return (
        f"Standard errors {kinds[uncertainty.cov_type]}. Intervals are centred on an estimate "
        "that is corrected for smoothing bias."
    )


def bias_notes(fitted: Fitted, estimates: Floats, lower: Floats, upper: Floats) -> list[str]:
    """Say so if some estimates lie outside their own intervals."""
    if fitted.is_exact or not np.any((estimates < lower) | (estimates > upper)):
        return []
    remedy = " A local constant flattens steep relations: try degree='cv'." * (
        fitted.estimate.choice.degree == 0
    )
    return [f"Some estimates lie outside their intervals, which is a sign of that bias.{remedy}"]


def fit_notes(fitted: Fitted, recurrences: dict[int, Recurrence]) -> Iterator[str]:
    """Point out what is unusual about the fit, or wrong with the frame."""
    frame = fitted.frame
    choice = fitted.estimate.choice
    block = fitted.estimate.regression.selector.leave_out
    if not max(frame.lags) and not frame.horizon:
        for k, recurrence in recurrences.items():
            yield from _endogeneity(fitted, k, recurrence)
    if frame.kinds != (CONTINUOUS,):
        yield from _several_regressors(fitted, recurrences)
    elif fitted.estimate.choice.bw == (math.inf,):
        yield f"The bandwidth is infinite, so the fit is {_FLAT_FITS[choice.degree]}."
    if (
        fitted.estimate.regression.selector.leave_out
        and fitted.problem.settings.leave_out == "auto"
        and frame.horizon <= 1
    ):
        yield (
            f"The errors are autocorrelated, so cross-validation left out {block} "
            "periods on each side of every row. leave_out=0 gives plain leave-one-out."
        )
    if frame.horizon > 1:
        yield (
            f"The sample holds about {len(frame.sample.y) / frame.horizon:.0f} non-overlapping "
            "returns. A finite bandwidth or a high R-squared is then no evidence of "
            "predictability: judge by the intervals."
        )
        if fitted.uncertainty.cov_type not in OVERLAP_TYPES:
            yield "These intervals cover too little under overlap. Use cov_type='overlap'."
    if frame.data.axis.objection:
        yield f"The rows are treated as a cross-section. {frame.data.axis.objection}"
    found = fitted.diagnostics
    plain = abs(found.autocorrelation) > 3 / len(frame.sample.y) ** 0.5
    if frame.autoregressive and (plain or found.ljung_box_pvalue < 0.001) and not fitted.is_exact:
        yield (
            "The residuals are autocorrelated: the series needs more lags, and these intervals and "
            f"forecasts may mislead. Try lags={max(frame.lags) + 1}; cov_type='HAC' allows for it "
            "in the standard errors."
        )


def _several_regressors(fitted: Fitted, recurrences: dict[int, Recurrence]) -> Iterator[str]:
    names = fitted.frame.names
    kinds = fitted.frame.kinds
    for name, kind, bw in zip(names, kinds, fitted.estimate.choice.bw, strict=True):
        if kind != CONTINUOUS and bw == 1:
            yield f"{name} is smoothed out: its levels are pooled, so it does not affect the fit."
        elif bw == math.inf and fitted.estimate.choice.degree:
            yield f"{name} has an infinite bandwidth, so the fit is linear in it."
        elif bw == math.inf:
            yield f"{name} is smoothed out: at an infinite bandwidth it does not affect the fit."
    if len(kinds) > 1:
        yield "Each table of the fit holds the other regressors at their typical values."
    if set(kinds) != {CONTINUOUS}:
        yield "A category's bandwidth is the weight of its other levels: 0 splits the sample."
    yield (
        "The theory of Bandi, Corradi and Wilhelm (2016) covers one continuous regressor. Beyond "
        "that, the method is supported by simulations only."
    )
    walks = [names[k] for k, each in recurrences.items() if each.adf_pvalue > 0.01]
    if len(walks) > 2:
        yield (
            f"{', '.join(walks)} may each have a unit root. Three or more independent random walks "
            "are not recurrent: they never return to where they were, so more data need not "
            "improve the fit. Difference some, or use stationary combinations."
        )


def _endogeneity(fitted: Fitted, k: int, persistence: Recurrence) -> Iterator[str]:
    sample = fitted.frame.sample
    later, earlier = sample.timeline.neighbours(fitted.frame.sample.x[:, k])
    if not persistence.ar_root > _PERSISTENT or len(later) < 10 or fitted.is_exact:
        return
    link = correlation(later - earlier, sample.timeline.neighbours(fitted.estimate.residuals)[0])
    if abs(link) > max(3 / np.sqrt(len(later)), 0.05):
        name = "" if fitted.frame.kinds == (CONTINUOUS,) else f" {fitted.frame.names[k]}"
        yield (
            f"The regressor{name} is persistent, and its changes correlate with the residuals "
            f"({link:.2f}), so the paper's theorem does not apply to this same-period fit. To "
            "predict, use lag=1 or NPPredictiveRegression."
        )
