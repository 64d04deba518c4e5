"""Several fits in one table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..report.printed import PrintedTable
from ..results.notes import shape_of
from ..results.npresults import NPResults


class ComparisonTable(PrintedTable):
    """The DataFrame of text that `compare` returns, with ``summary()`` and ``to_latex()``."""

    _notes = (
        "Standard errors are in parentheses. *, ** and *** mark 10%, 5% and 1%. A smoothed "
        "regressor's entry is its average slope, corrected for smoothing bias.",
    )


def compare(fits: Mapping[str, Any] | Sequence[Any], *, digits: int = 3) -> ComparisonTable:
    """Set fits side by side, as a journal prints them.

    Parameters
    ----------
    fits : dict or list
        By column heading: results of the three models, or anything with ``params``, ``bse`` and
        ``pvalues``, such as IVX results or a statsmodels fit.
    digits : int
        The significant digits of estimates and errors.

    Returns
    -------
    ComparisonTable
        Estimates over their errors, then each fit's description.

    Examples
    --------
    >>> import nprecur as npr
    >>> res = npr.NPPredictiveRegression.from_formula("ret ~ dp", npr.datasets.load_returns()).fit()
    >>> npr.compare({"Kernel": res, "IVX": res.ivx()}).loc["Observations"].tolist()
    ['556', '556']
    """
    from ..report.tables import number, stars

    named = (
        fits
        if isinstance(fits, Mapping)
        else {f"({k})": fit for k, fit in enumerate(np.ravel(np.array(fits, object)), 1)}
    )
    if not named or not all(
        isinstance(fit, NPResults) or hasattr(fit, "pvalues") for fit in named.values()
    ):
        raise TypeError(
            "fits must be a dict or list of fitted results, or of objects with params, "
            "bse and pvalues."
        )
    estimates = [_estimates(fit) for fit in named.values()]
    facts = [_facts(fit) for fit in named.values()]
    labels = []
    rows = []
    for name in dict.fromkeys(name for each in estimates for name in each):
        found = [each.get(name) for each in estimates]
        labels += [name, ""]
        rows.append(
            ["" if each is None else number(each[0], digits) + stars(each[2]) for each in found]
        )
        rows.append(["" if each is None else f"({number(each[1], digits)})" for each in found])
    for name in dict.fromkeys(
        name for each in sorted(facts, key=len, reverse=True) for name in each
    ):
        labels.append(name)
        rows.append([each.get(name, "") for each in facts])
    return ComparisonTable(rows, labels, list(named))


def _estimates(fit: Any) -> dict[str, tuple[float, float, float]]:
    if not isinstance(fit, NPResults):
        names = fit.params.index if isinstance(fit.params, pd.Series) else fit.model.exog_names
        return dict(
            zip(map(str, names), zip(fit.params, fit.bse, fit.pvalues, strict=True), strict=True)
        )
    terms = fit.core.problem.terms
    linear = _estimates(fit.linear) if terms is not None and terms.column_names else {}
    return _estimates(fit.get_margeff()) | linear


def _facts(fit: Any) -> dict[str, str]:
    from ..report.tables import fixed, number

    facts = {"Response": str(fit.model.endog_names)}
    if isinstance(fit, NPResults):
        frame = fit.core.frame
        choice = fit.core.estimate.choice
        facts["Response"] = frame.response_label if frame.horizon > 1 else frame.response_name
        facts["Shape"] = "terms" if choice.parts else shape_of(choice, frame.kinds)
        facts |= {f"Bandwidth of {frame.names[k]}": number(choice.bw[k], 3) for k in frame.smoothed}
        facts["Degrees of freedom"] = fixed(fit.df_model, 1)
    if hasattr(fit, "rsquared"):
        facts["R-squared"] = fixed(fit.rsquared, 3)
    return facts | ({"Observations": str(int(fit.nobs))} if hasattr(fit, "nobs") else {})
