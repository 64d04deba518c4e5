"""What a reader of the summary should know, in plain words."""

import math
from collections.abc import Iterator

import numpy as np

from ..bandwidth.search import Choice, Request
from ..estimators.autoregression import find_autoregression
from ..estimators.regression import Regression
from ..inference.shocks import correlation
from ..kinds import CONTINUOUS, Kinds, flat_bandwidth
from .fitted import Fitted
from .recurrence import Recurrence

_PERSISTENT = 0.9


def shape_of(choice: Choice, kinds: Kinds) -> str:
    """Name what was chosen."""
    if choice.change_from is not None:
        return "walk with drift"
    if choice.bw != flat_bandwidth(kinds):
        return "curve"
    return ("constant", "line", "parabola")[choice.degree if CONTINUOUS in kinds else 0]


def paper_choice(regression: Regression) -> Choice:
    """Return the local constant with one bandwidth that the same cross-validation would take."""
    return regression.choose(Request(regression.request.bounds))


def leading_notes(fitted: Fitted) -> Iterator[str]:
    """Say whether the relation may be spurious, and how errors and intervals were made."""
    if fitted.default_errors.may_have_unit_root and not fitted.estimate.mean.is_exact:
        allowance = (
            "The standard errors allow for that, but"
            if fitted.errors is fitted.default_errors
            else "Only the default cov_type allows for that, and"
        )
        yield (
            "The errors may have a unit root, so the relation may be spurious: see "
            f"test_cointegration(). {allowance} R-squared means little. Consider fitting changes."
        )
    yield fitted.errors.note
    if fitted.problem.regression.layout is None and fitted.estimate.choice.change_from is None:
        shocks = " and for the predictor's shocks" if fitted.uncertainty.biases.any() else ""
        yield (
            f"Each estimate is corrected for smoothing bias{shocks}. The column 'fit' is what "
            "predict() gives."
        )


def fit_notes(
    fitted: Fitted, recurrences: dict[int, Recurrence], could_choose_lags: bool
) -> Iterator[str]:
    """Point out what is unusual about the fit, or wrong with the frame."""
    frame = fitted.frame
    choice = fitted.estimate.choice
    terms = fitted.problem.terms
    if not max(frame.lags) and not frame.horizon and not fitted.default_errors.may_have_unit_root:
        for k, recurrence in recurrences.items():
            yield from _endogeneity(fitted, k, recurrence)
    if choice.change_from is not None:
        yield (
            "No fit in levels is clearly better than a walk with drift, so the fit is of the "
            "change. Its standard errors allow for a root below one."
        )
    elif terms is not None and fitted.problem.regression.layout is not None:
        yield from terms.tangles()
        for effect in terms.held:
            yield (
                f"{effect.label} is in the fit, but its coefficients are not listed: see "
                "get_effect()."
            )
    elif frame.kinds != (CONTINUOUS,):
        yield from _joint_kernel(fitted, recurrences)
    elif choice.bw == (math.inf,):
        shape = ("a constant", "the OLS line", "a single parabola")[choice.degree]
        yield f"The bandwidth is infinite, so the fit is {shape}."
    block = fitted.estimate.regression.block
    is_detected = block and fitted.problem.settings.leave_out == "auto" and frame.horizon <= 1
    if is_detected and choice.was_searched:
        yield (
            "The errors are autocorrelated, and the choice of bandwidth allows for it. "
            "leave_out=0 ignores it."
        )
    if frame.horizon > 1:
        yield (
            f"The sample holds about {len(frame.sample.y) / frame.horizon:.0f} non-overlapping "
            "returns. A curve or a high R-squared is then no evidence of predictability: judge by "
            "the intervals and the tests."
        )
        if fitted.cov_type not in ("overlap", "hodrick"):
            yield "These intervals cover too little under overlap. Use cov_type='overlap'."
    if frame.data.axis.objection:
        yield f"The rows are treated as a cross-section. {frame.data.axis.objection}"
    if (
        frame.own_lags
        and not fitted.estimate.mean.is_exact
        and (block or _is_autocorrelated(fitted))
    ):
        advice = " Try lags='cv'." if could_choose_lags else ""
        yield f"The residuals are autocorrelated, so more lags may fit better.{advice}"


def _is_autocorrelated(fitted: Fitted) -> bool:
    # Ljung and Box's test would take clusters of volatility for autocorrelation.
    residuals = fitted.estimate.mean.residuals
    timeline = fitted.frame.sample.timeline
    return find_autoregression(residuals - residuals.mean(), timeline) is not None


def _joint_kernel(fitted: Fitted, recurrences: dict[int, Recurrence]) -> Iterator[str]:
    names = fitted.frame.names
    kinds = fitted.frame.kinds
    choice = fitted.estimate.choice
    for name, kind, bw in zip(names, kinds, choice.bw, strict=True):
        if kind != CONTINUOUS and bw == 1:
            yield f"{name} is smoothed out: its levels are pooled, so it does not affect the fit."
        elif bw == math.inf and choice.degree:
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
            "improve a joint kernel. Give each a term of its own, as in s(x)."
        )


def _endogeneity(fitted: Fitted, k: int, persistence: Recurrence) -> Iterator[str]:
    sample = fitted.frame.sample
    later, earlier = sample.timeline.neighbours(fitted.frame.sample.x[:, k])
    if (
        not persistence.ar_root > _PERSISTENT
        or persistence.drifts
        or len(later) < 10
        or fitted.estimate.mean.is_exact
    ):
        return
    link = correlation(
        later - earlier, sample.timeline.neighbours(fitted.estimate.mean.residuals)[0]
    )
    if abs(link) > max(3 / np.sqrt(len(later)), 0.05):
        name = "" if fitted.frame.kinds == (CONTINUOUS,) else f" {fitted.frame.names[k]}"
        yield (
            f"The regressor{name} is persistent, and its changes correlate with the residuals "
            f"({link:.2f}), so the paper's theorem does not apply to this same-period fit. To "
            "predict, use lag=1 or NPPredictiveRegression."
        )
