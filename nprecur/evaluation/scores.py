"""Judging anyone's forecasts against a benchmark."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..inference.accuracy import Outcomes
from ..options import lists_options, whole_number
from ..report.printed import PrintedTable
from ..sample.columns import require_finite, split_columns, to_floats
from ..sample.dates import as_dates, as_stamps
from ..sample.future import like
from ..sample.timeaxis import Contents, read_axis
from ..timeline import UNIT_STRIDE


class ForecastTable(PrintedTable):
    """The DataFrame that `evaluate` returns, with ``summary()`` and ``to_latex()``.

    Its columns are ``nobs``, ``rmse``, ``r2_oos``, ``clark_west``, ``clark_west_pvalue``,
    ``diebold_mariano`` and ``diebold_mariano_pvalue``.
    """

    _title = "Forecast Accuracy"
    _notes = (
        "R2 is against the benchmark. Both tests are one-sided. Clark-West (CW) holds only if the "
        "forecast's model nests the benchmark's. Diebold-Mariano (DM) holds for any two.",
    )
    _formats: ClassVar = {
        "nobs": ("n", 0, 1),
        "rmse": ("RMSE", None, 1),
        "r2_oos": ("R2 %", 2, 100),
        "clark_west": ("CW", 2, 1),
        "clark_west_pvalue": ("P>CW", 3, 1),
        "diebold_mariano": ("DM", 2, 1),
        "diebold_mariano_pvalue": ("P>DM", 3, 1),
    }


@lists_options
def evaluate(
    actual: object, forecasts: object, benchmark: object, horizon: int = 1, by: object = None
) -> ForecastTable:
    r"""Compare any forecasts with a benchmark.

    Parameters
    ----------
    actual : array_like
        The outcome of each origin's forecast.
    forecasts : DataFrame or array_like
        A column for each forecaster. Pandas objects are matched by their index, and only origins
        with no missing value are used.
    benchmark : array_like or str
        The forecast to beat, or the name of its column.
    horizon : int
        How many periods each outcome spans. The tests allow for the overlap.
    by : array_like, Series or callable, optional
        Splits the origins, as into recessions or decades. A callable is given the index.

    Returns
    -------
    ForecastTable
        A row for each forecaster, within each group.

    Notes
    -----
    For outcomes y, a forecast f and the benchmark g,

    .. math:: R^2_{OS} = 1 - \sum_t (y_t - f_t)^2 \Big/ \sum_t (y_t - g_t)^2.

    Diebold and Mariano's statistic is the t-ratio of the mean of :math:`(y-g)^2-(y-f)^2`, and Clark
    and West's that of :math:`2(y-g)(f-g)`. Both use ``2*(horizon-1)`` Newey-West lags.

    References
    ----------
    Clark, T. E. and West, K. D. (2007). Approximately normal tests for equal predictive accuracy in
    nested models. Journal of Econometrics 138, 291-311.

    Diebold, F. X. and Mariano, R. S. (1995). Comparing predictive accuracy. Journal of Business and
    Economic Statistics 13, 253-263.
    """
    table, dates = gather(actual, forecasts, benchmark)
    happened, *values, rival = table.to_numpy().T.copy()
    outcomes = Outcomes(happened, dates, whole_number(horizon, "horizon", 1), np.ones(len(table)))
    return score(
        outcomes,
        dict(zip(table.columns[1:-1], values, strict=True)),
        rival,
        groups_of(by, table.index, len(table)),
    )


def gather(actual: Any, forecasts: Any, benchmark: Any) -> tuple[pd.DataFrame, Integers]:
    """Return the outcomes, forecasts and benchmark side by side in time order, with dates."""
    columns, names, _ = split_columns(forecasts, "forecasts")
    named = {
        name or ("forecast" if len(names) == 1 else f"forecast{k}"): column
        for k, (name, column) in enumerate(zip(names, columns, strict=True), 1)
    }
    if isinstance(benchmark, str):
        if benchmark not in named:
            raise ValueError(f"benchmark={benchmark!r} is not among the forecasts, {list(named)}.")
        benchmark = named.pop(benchmark)
    first, last = (
        split_columns(each, name)[0]
        for each, name in ((actual, "actual"), (benchmark, "benchmark"))
    )
    if (
        len(first) != 1
        or len(last) != 1
        or not named
        or len(set(names) - {None}) < len([name for name in names if name])
    ):
        raise ValueError(
            "actual and benchmark must each be one column, and forecasts one or more with "
            "distinct names."
        )
    parts = [("actual", first[0]), *named.items(), ("benchmark", last[0])]
    index = next(
        (column.index for _, column in parts if isinstance(column, pd.Series)),
        pd.RangeIndex(len(first[0])),
    )
    values = []
    for name, column in parts:
        if isinstance(column, pd.Series) and not column.index.equals(index):
            if not column.index.is_unique or not index.isin(column.index).any():
                raise ValueError(
                    f"{name!r} cannot be matched with the outcomes by its index. Align them first."
                )
            column = column.reindex(index)
        if len(column) != len(index):
            raise ValueError(
                f"{name!r} has {len(column)} rows, and the outcomes have {len(index)}."
            )
        values.append(to_floats(column, name))
        require_finite(values[-1], name, index)
    axis = read_axis(index, None, None, None, Contents(values))
    dates = axis.numbers(len(index)) % UNIT_STRIDE if axis.is_panel else axis.numbers(len(index))
    kept = np.flatnonzero(~np.isnan(np.sum(values, axis=0)))
    if not len(kept):
        raise ValueError("No origin has an outcome, every forecast and the benchmark.")
    kept = kept[dates[kept].argsort(kind="stable")]
    return pd.DataFrame(np.transpose(values), index, [name for name, _ in parts]).iloc[kept], dates[
        kept
    ]


def groups_of(by: Any, index: pd.Index, size: int) -> pd.Index | None:
    """Return each origin's group."""
    if by is None:
        return None
    by = by(index) if callable(by) else by
    if isinstance(by, pd.Series) and not by.index.equals(index):
        own = as_dates(index)
        given = as_dates(by.index)
        if own is not None and given is not None and not isinstance(by.index, pd.MultiIndex):
            own = like(own, given) if isinstance(given, pd.PeriodIndex) else own
            by = by.set_axis(as_stamps(like(given, own)))
            index = as_stamps(own)
        if not by.index.is_unique or not index.isin(by.index).any():
            raise ValueError(
                "by cannot be matched with the origins by its index. Give it one value for "
                "each date."
            )
        by = by.reindex(index)
    if np.ndim(by) != 1 or len(by) != size:
        raise ValueError(
            f"by must hold one value for each of the {size} origins, or be a Series on their dates."
        )
    return pd.Index(by)


def score(
    outcomes: Outcomes,
    forecasts: Mapping[str, Floats],
    benchmark: Floats,
    groups: pd.Index | None,
    adjust: Callable[[float, float], float] = lambda statistic, pvalue: pvalue,
) -> ForecastTable:
    """Fill the table. `adjust` can replace a p-value of Clark and West's."""
    rows = {}
    for group in [None] if groups is None else groups.dropna().unique().sort_values():
        chosen = (
            np.ones(len(benchmark), bool)
            if groups is None
            else np.asarray(pd.Series(groups == group).fillna(False), bool)
        )
        own = outcomes.take(chosen)
        rival = benchmark[chosen]
        for name, values in forecasts.items():
            forecast = values[chosen]
            statistic, pvalue = own.clark_west(forecast, rival)
            rows[group, name] = (
                len(rival), own.mean_square(forecast) ** 0.5, own.rsquared(forecast, rival),
                statistic, adjust(statistic, pvalue), *own.diebold_mariano(forecast, rival),
            )  # fmt: skip
    index = pd.MultiIndex.from_tuples(
        rows, names=[None if groups is None else groups.name or "group", "forecast"]
    )
    return ForecastTable(
        list(rows.values()),
        index.droplevel(0) if groups is None else index,
        list(ForecastTable._formats),
    )
