"""One table of several predictors at several horizons."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..kinds import CONTINUOUS
from ..models.predictive import NPPredictiveRegression
from ..options import read_rng, whole_number
from ..progress import Progress
from ..report.printed import PrintedTable
from ..sample.columns import split_columns
from .backtest import backtest
from .backtest_results import BacktestResults
from .combining import combine

COMBINATION = "Combination"
_MODEL_OPTIONS = (
    "kernel",
    "degree",
    "adaptive",
    "compact_set",
    "leave_out",
    "weights",
    "groups",
    "dates",
    "freq",
    "missing",
)
_UNPRINTED = "bw", "ivx_wald", "predictability_pvalue_adjusted"
_STARRED = {
    "ivx_coef": "ivx_pvalue",
    "r2_oos_kernel": "clark_west_pvalue_kernel",
    "r2_oos_ols": "clark_west_pvalue_ols",
}


class PredictorTable(PrintedTable):
    """The DataFrame that `compare_predictors` returns, with a layout for print.

    Its columns are ``nobs``, ``bw``, ``ivx_coef``, ``ivx_wald``, ``ivx_pvalue``, ``r2_oos_kernel``,
    ``r2_oos_ols``, ``predictability_pvalue``, ``linearity_pvalue``, ``clark_west_pvalue_kernel``
    and ``clark_west_pvalue_ols``. The p-values of IVX, of predictability and of the kernel's
    forecast are repeated with the suffix ``_adjusted``, for the number of predictors.

    Attributes
    ----------
    backtests : dict
        By predictor and horizon, ready for `combine`.
    """

    _metadata: ClassVar = ["backtests"]
    backtests: dict[tuple[str, int], BacktestResults]
    _title = "Predictors"
    _notes = (
        "Slope is IVX's. R2 is out of sample, against the historical mean, and CW is Clark and "
        "West's test of it. P const and P linear are the kernel tests. Adj. p-values allow for "
        "the number of predictors. *, ** and *** mark 10%, 5% and 1%, unadjusted.",
    )
    _formats: ClassVar = {
        "nobs": ("n", 0, 1),
        "bw": ("bw", None, 1),
        "ivx_coef": ("slope", None, 1),
        "ivx_wald": ("IVX", 2, 1),
        "ivx_pvalue": ("P>IVX", 3, 1),
        "ivx_pvalue_adjusted": ("adj.", 3, 1),
        "predictability_pvalue": ("P const", 3, 1),
        "predictability_pvalue_adjusted": ("adj.", 3, 1),
        "linearity_pvalue": ("P linear", 3, 1),
        "r2_oos_kernel": ("R2 kernel %", 2, 100),
        "clark_west_pvalue_kernel": ("P>CW", 3, 1),
        "clark_west_pvalue_kernel_adjusted": ("adj.", 3, 1),
        "r2_oos_ols": ("R2 OLS %", 2, 100),
        "clark_west_pvalue_ols": ("P>CW", 3, 1),
    }

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        shown = self.drop(columns=list(_UNPRINTED), errors="ignore")
        return PrintedTable._cells(shown if len(shown.columns) else self)

    def _column(self, name: Any, values: pd.Series) -> list[str]:
        from ..report.tables import stars

        cells = super()._column(name, values)
        if _STARRED.get(name) not in self:
            return cells
        return [
            cell and cell + stars(pvalue)
            for cell, pvalue in zip(cells, self[_STARRED[name]], strict=True)
        ]


def compare_predictors(
    endog: Any,
    predictors: Any,
    horizons: int | Sequence[int] = (1, 12, 36),
    *,
    start: Any = None,
    end: Any = None,
    window: int | None = None,
    refit: int = 1,
    sign: int | Mapping[str, int] | None = None,
    floor: float | None = None,
    adjust: str = "holm",
    n_jobs: int | None = None,
    reps: int = 999,
    rng: Seed = 0,
    progress: bool | None = None,
    **model_options: Any,
) -> PredictorTable:
    """Judge each predictor on its own, at each horizon, in and out of sample.

    Parameters
    ----------
    endog : array_like
        One-period log returns.
    predictors : DataFrame
        A column for each predictor, on the same dates and not lagged. Each uses all its rows.
    horizons : list of int
        How many periods of returns to add up.
    start, end, window, refit, floor, n_jobs, progress
        As in `backtest`. Give `start` to judge predictors of unequal length over the same dates.
    sign : {1, -1} or dict, optional
        As in `backtest`. A dict gives the sign of each predictor that has one.
    adjust : str
        The method of statsmodels' ``multipletests`` behind the adjusted p-values.
    reps, rng
        As in ``test_predictability``. An integer seed gives every test the draws that it would
        have alone.
    **model_options
        Options of `NPPredictiveRegression`.

    Returns
    -------
    PredictorTable
        A DataFrame with a row for each predictor and horizon, then for the mean of all their
        forecasts. It has ``summary()``, ``to_latex()`` and ``backtests``.
    """
    from statsmodels.stats.multitest import multipletests

    listed = list(horizons) if np.ndim(horizons) == 1 else [horizons]  # type: ignore[arg-type]
    steps = list(
        dict.fromkeys(whole_number(h, "Each of horizons", 1) for h in listed or [horizons])
    )
    whole_number(reps, "reps", 1), read_rng(rng), multipletests([0.5], method=adjust)
    for name in set(model_options) - set(_MODEL_OPTIONS):
        raise TypeError(
            f"compare_predictors() has no option {name!r}. It takes: horizons, start, end, window, "
            f"refit, sign, floor, adjust, n_jobs, reps, rng, progress, {', '.join(_MODEL_OPTIONS)}."
        )
    if isinstance(predictors, list) and all(isinstance(name, str) for name in predictors):
        raise TypeError(f"predictors must hold the data, as in data[{predictors}].")
    columns, given, _ = split_columns(predictors, "predictors")
    names = [name or f"x{k}" for k, name in enumerate(given, 1)]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"predictors must have one or more columns, with distinct names; got {names}."
        )
    signs = sign if isinstance(sign, Mapping) else dict.fromkeys(names, sign)
    for name in set(signs) - set(names):
        raise ValueError(f"sign names {name!r}, but the predictors are {names}.")

    rows = {}
    backtests = {}
    cases = [(name, column, h) for name, column in zip(names, columns, strict=True) for h in steps]
    for name, column, horizon in Progress("Comparing", "fit", len(cases), progress).over(cases):
        try:
            model = NPPredictiveRegression(endog, column, horizon=horizon, **model_options)
            backtests[name, horizon] = test = backtest(
                model,
                start=start,
                end=end,
                window=window,
                refit=refit,
                sign=signs.get(name),
                floor=floor,
                n_jobs=n_jobs,
                progress=False,
            )
            rows[name, horizon] = _in_sample(model, reps, rng) | _out_of_sample(test)
        except ValueError as error:
            raise ValueError(f"For {name!r} at horizon {horizon}: {error}") from error
    for horizon in steps if len(names) > 1 else ():
        members = [backtests[name, horizon] for name in names]
        # Predictors whose origins never meet have no combination.
        if set.intersection(*(set(each.forecasts.index) for each in members)):
            label = COMBINATION if COMBINATION not in names else f"{COMBINATION} of all"
            rows[label, horizon] = _out_of_sample(combine(members))
    index = pd.MultiIndex.from_tuples(rows, names=["predictor", "horizon"])
    table = PredictorTable(list(rows.values()), index, list(PredictorTable._formats))
    for name in (name for name in table if name.endswith("_adjusted")):
        pvalues = table[name.removesuffix("_adjusted")].iloc[: len(cases)].dropna()
        table[name] = pvalues.groupby("horizon").transform(
            lambda each: multipletests(each, method=adjust)[1]
        )
    table.backtests = backtests
    return table


def _in_sample(model: NPPredictiveRegression, reps: int, rng: Seed) -> dict[str, float]:
    results = model.fit()
    linear = results.ivx()
    return {
        "nobs": results.nobs,
        "bw": np.asarray(results.bw)[0],
        "ivx_coef": np.asarray(linear.params)[0] if linear.df == 1 else np.nan,
        "ivx_wald": linear.wald,
        "ivx_pvalue": linear.pvalue,
        "predictability_pvalue": results.test_predictability(reps, rng).pvalue,
        "linearity_pvalue": results.test_linearity(reps, rng).pvalue
        if model.frame.kinds == (CONTINUOUS,)
        else np.nan,
    }


def _out_of_sample(test: BacktestResults) -> dict[str, float]:
    scores = test.evaluate()
    return {
        f"{column}_{name}": scores.loc[name, column]
        for name in ("kernel", "ols")
        for column in ("r2_oos", "clark_west_pvalue")
    }
