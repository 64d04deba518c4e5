"""One forecast out of several."""

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..inference.accuracy import Outcomes
from ..options import lists_options, one_of, read_number
from ..sample.dates import as_dates
from ..sums.series import filter_columns
from .backtest_results import BacktestResults, Record
from .forecasters import quantile_name
from .places import find_place

_METHODS = {
    "mean": "mean",
    "median": "median",
    "trimmed": "trimmed mean",
    "dmspe": "discounted-MSPE mean",
}


@lists_options
def combine(
    backtests: Mapping[Hashable, BacktestResults] | Sequence[BacktestResults],
    method: str = "mean",
    *,
    discount: float = 1.0,
    start: Any = None,
    end: Any = None,
) -> BacktestResults:
    r"""Combine the kernel forecasts of several backtests, and likewise their OLS forecasts.

    Parameters
    ----------
    backtests : dict or list
        Backtests of the same response and horizon. The origins that they all share are used.
    method : {"mean", "median", "trimmed", "dmspe"}
        "trimmed" drops the highest and lowest forecast.
    discount : float
        The theta of "dmspe", above 0 and at most 1.
    start, end : optional
        The first and last origin to keep. Earlier ones still train the weights of "dmspe".

    Returns
    -------
    BacktestResults
        Its other columns, such as the variances and the historical mean, are plain averages.

    Notes
    -----
    For "dmspe", forecast i has at origin t a weight in proportion to

    .. math:: \Big(\sum_s \theta^{t-s} (y_s - \hat y_{i,s})^2\Big)^{-1},

    summed over the forecasts whose outcomes were known by t.

    References
    ----------
    Rapach, D. E., Strauss, J. K. and Zhou, G. (2010). Out-of-sample equity premium prediction:
    combination forecasts and links to the real economy. Review of Financial Studies 23, 821-862.
    """
    members = list(
        backtests.values()
        if isinstance(backtests, Mapping)
        else np.ravel(np.array(backtests, object))
    )
    if not members or not all(isinstance(each, BacktestResults) for each in members):
        raise TypeError("backtests must be a dict or list of one or more results of backtest().")
    method = one_of(method, _METHODS, "method")
    if not 0 < read_number(discount, "discount") <= 1 or (discount != 1 and method != "dmspe"):
        raise ValueError(
            f"discount must be above 0 and at most 1, and needs method='dmspe'; got {discount!r}."
        )
    first = members[0].record
    if len(horizons := sorted({each.record.steps for each in members})) > 1:
        raise ValueError(
            f"The backtests have different horizons, {horizons}. Combine one horizon at a time."
        )
    shared = reduce(
        lambda index, each: index[index.isin(each.record.table.index)], members, first.table.index
    )
    if not len(shared):
        raise ValueError(
            "The backtests share no origin. Give them the same start, on the same index."
        )
    tables = [
        each.record.table
        if each.record.table.index.equals(shared)
        else each.record.table.loc[shared]
        for each in members
    ]
    kept = first.table.index.isin(shared)
    outcomes = members[0].outcomes.take(kept)
    if not all(
        np.allclose(table["actual"], outcomes.actual, rtol=1e-9, atol=0) for table in tables
    ):
        raise ValueError("The backtests' outcomes differ, so they are not of the same response.")

    names = [
        name
        for name in first.table
        if all(name in table for table in tables) and not name.startswith("bw")
    ]
    columns = {
        name: np.transpose([table[name].to_numpy(float) for table in tables]) for name in names
    }
    table = pd.DataFrame(
        {
            name: _blend(values, method, discount, outcomes)
            if name in ("kernel", "ols")
            else values.mean(axis=1)
            for name, values in columns.items()
        },
        shared,
    )
    table["actual"] = outcomes.actual
    rows = slice(
        *(
            None
            if given is None
            else find_place(given, option, shared, as_dates(shared), len(shared))
            + (option == "end")
            for given, option in ((start, "start"), (end, "end"))
        )
    )
    if table.iloc[rows].empty:
        raise ValueError(f"No shared origin lies from start={start!r} to end={end!r}.")
    levels = np.array([level for level in first.scheme.levels if quantile_name(level) in names])
    description = (
        members[0].model.frame.response_label,
        f"by the {_METHODS[method]} of {len(members)} forecasts",
    )
    nulls = [each.record.null for each in members if each.record.null is not None]

    def null() -> Floats:
        return max((each() for each in nulls), key=lambda draws: float(np.quantile(draws, 0.95)))

    record = Record(
        table.iloc[rows],
        first.periods[kept][rows],
        first.steps,
        first.scheme._replace(levels=levels),
        description,
        null if nulls else None,
        True,
    )
    return BacktestResults(members[0].model, record)


def _blend(forecasts: Floats, method: str, discount: float, outcomes: Outcomes) -> Floats:
    if method == "median":
        return np.median(forecasts, axis=1)
    if method == "trimmed" and forecasts.shape[1] > 2:
        return np.sort(forecasts, axis=1)[:, 1:-1].mean(axis=1)
    if method != "dmspe":
        return forecasts.mean(axis=1)
    dates = outcomes.dates - outcomes.dates.min()
    squares = np.zeros((dates.max() + 1, forecasts.shape[1]))
    np.add.at(
        squares, dates, (outcomes.actual[:, None] - forecasts) ** 2 * outcomes.weights[:, None]
    )
    losses = filter_columns(
        squares,
        1.0 * (np.arange(outcomes.steps + 1) == outcomes.steps),
        np.array([discount], float),
    )[dates]
    losses += 1e-300 + 1e-30 * losses.max(axis=1, keepdims=True)
    return np.average(forecasts, axis=1, weights=losses.min(axis=1, keepdims=True) / losses)
