"""One table of several predictors at several horizons."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..models.predictive import NPPredictiveRegression
from ..options import read_rng, whole_number
from ..progress import Progress
from ..report.escaping import for_latex, for_spreadsheet, one_line
from ..sample.columns import split_columns
from .backtest import backtest

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

# Each column's heading in print, and its decimals.
_COLUMNS = {
    "nobs": ("n", 0),
    "bw": ("bw", None),
    "ivx_wald": ("IVX", 2),
    "ivx_pvalue": ("P>IVX", 3),
    "r2_oos_kernel": ("R2 kernel", 3),
    "r2_oos_ols": ("R2 OLS", 3),
    "predictability_pvalue": ("P const", 3),
    "linearity_pvalue": ("P linear", 3),
}
_MODEL_OPTIONS = ("kernel", "degree", "compact_set", "leave_out", "missing")
_ONCE = ("predictability_pvalue", "linearity_pvalue")
_NOTES = (
    "IVX is a linear slope's Wald statistic. R2 is out of sample, against the historical mean.",
    "P const and P linear are the kernel tests' p-values, at horizon 1.",
)


class PredictorTable(pd.DataFrame):
    """The DataFrame that `compare_predictors` returns, with a layout for print.

    Its columns are ``nobs``, ``bw``, ``ivx_coef``, ``ivx_wald``, ``ivx_pvalue``, ``r2_oos_kernel``,
    ``r2_oos_ols``, ``predictability_pvalue`` and ``linearity_pvalue``. The last two are tests of
    one-period returns, so a predictor has the same values at every horizon.
    """

    @property
    def _constructor(self) -> type["PredictorTable"]:
        return PredictorTable  # so that a sorted or trimmed table still escapes its names

    def summary(self) -> "Summary":
        """Return the table as it would be printed in a paper."""
        from ..report import tables

        cells = self._cells()
        table = tables.named_table(
            ["", *cells.columns[1:]], cells.to_numpy().tolist(), "Predictors"
        )
        return tables.Report([table], _NOTES)

    def to_latex(self, buf: Any = None, **options: Any) -> Any:
        """Write the printed table as LaTeX, which needs the booktabs package.

        Parameters
        ----------
        buf, **options
            As in `pandas.DataFrame.to_latex`, such as ``caption`` and ``label``.

        Returns
        -------
        str or None
            The LaTeX, unless it was written to `buf`.
        """
        cells = self._cells().map(for_latex).rename(columns=for_latex)
        layout = {"index": False, "column_format": "l" + "r" * (cells.shape[1] - 1)}
        return cells.to_latex(buf, **layout | options | {"escape": False})

    def to_csv(self, *arguments: Any, **options: Any) -> Any:
        """Write every number as `pandas.DataFrame.to_csv` does, with no name left as a formula."""

        def as_text(value: Any) -> Any:
            return for_spreadsheet(value) if isinstance(value, str) else value

        plain = pd.DataFrame(self).map(as_text).rename(index=as_text, columns=as_text)
        return plain.to_csv(*arguments, **options)

    def _cells(self) -> pd.DataFrame:
        from ..report.tables import fixed, number

        table = pd.DataFrame(self).drop(columns="ivx_coef", errors="ignore")
        table = table if table.index.names == [None] else table.reset_index()
        names = table["predictor"] if "predictor" in table else pd.Series(table.index)
        repeated = (names == names.shift()).to_numpy()
        cells = {}
        for column, values in table.items():
            heading, decimals = _COLUMNS.get(column, (one_line(str(column)), None))
            texts = [
                one_line(str(value))
                if not isinstance(value, float)
                else number(value, 3)
                if decimals is None
                else fixed(value, decimals)
                for value in values
            ]
            cells[heading] = np.where(repeated & (column in ("predictor", *_ONCE)), "", texts)
        return pd.DataFrame(cells)


def compare_predictors(
    endog: Any,
    predictors: Any,
    horizons: int | Sequence[int] = (1, 12, 36),
    *,
    start: Any = None,
    window: int | None = None,
    refit: int = 1,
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
    start, window, refit, progress
        As in `backtest`. Give `start` to judge predictors of unequal length over the same dates.
    reps, rng
        As in ``test_predictability``. An integer seed gives every test the draws that it would
        have alone.
    **model_options
        Options of `NPPredictiveRegression`.

    Returns
    -------
    PredictorTable
        A DataFrame with a row for each predictor and horizon, and ``summary()`` and ``to_latex()``.
    """
    listed = list(horizons) if np.ndim(horizons) == 1 else [horizons]  # type: ignore[arg-type]
    steps = list(
        dict.fromkeys(whole_number(h, "Each of horizons", 1) for h in listed or [horizons])
    )
    whole_number(reps, "reps", 1), read_rng(rng)
    for name in set(model_options) - {*_MODEL_OPTIONS, "dates", "freq"}:
        raise TypeError(
            f"compare_predictors() has no option {name!r}. It takes: horizons, start, window, "
            f"refit, reps, rng, progress, {', '.join(_MODEL_OPTIONS)}, dates, freq."
        )
    if isinstance(predictors, list) and all(isinstance(name, str) for name in predictors):
        raise TypeError(f"predictors must hold the data, as in data[{predictors}].")
    columns, given, _ = split_columns(predictors, "predictors")
    names = [name or f"x{k}" for k, name in enumerate(given, 1)]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"predictors must have one or more columns, with distinct names; got {names}."
        )

    rows = {}
    tests = {}
    cases = [(name, column, h) for name, column in zip(names, columns, strict=True) for h in steps]
    for name, column, horizon in Progress("Comparing", "fit", len(cases), progress).over(cases):
        try:
            model = NPPredictiveRegression(endog, column, horizon=horizon, **model_options)
            results = model.fit()
            linear = results.ivx()
            r2 = backtest(model, start=start, window=window, refit=refit, progress=False).r2_oos
            if name not in tests:
                tests[name] = [
                    test(reps, rng).pvalue
                    for test in (results.test_predictability, results.test_linearity)
                ]
        except ValueError as error:
            raise ValueError(f"For {name!r} at horizon {horizon}: {error}") from error
        rows[name, horizon] = {
            "nobs": results.nobs,
            "bw": np.asarray(results.bw)[0],
            "ivx_coef": np.asarray(linear.params)[0] if linear.df == 1 else np.nan,
            "ivx_wald": linear.wald,
            "ivx_pvalue": linear.pvalue,
            "r2_oos_kernel": r2["kernel"],
            "r2_oos_ols": r2["ols"],
        } | dict(zip(_ONCE, tests[name], strict=True))
    index = pd.MultiIndex.from_tuples(rows, names=["predictor", "horizon"])
    return PredictorTable(list(rows.values()), index)
