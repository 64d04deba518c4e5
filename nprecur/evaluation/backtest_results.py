"""Out-of-sample forecasts, and how they fare against simpler ones."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..inference.accuracy import Outcomes, breach_tests, nearest_linear, overlap_lags
from ..lazy import cached_property
from ..models.base import AnyModel
from ..options import lists_options
from ..report import plots
from ..sample.columns import row_name
from ..sample.dates import as_time
from ..timeline import UNIT_STRIDE
from .forecasters import quantile_name
from .scheme import Scheme
from .scores import ForecastTable, groups_of, score

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from statsmodels.iolib.summary import Summary

NAMES = {
    "kernel": "Kernel",
    "ols": "OLS",
    "historical": "Historical mean",
    "no_change": "No change",
}


class Record(NamedTuple):
    """What a backtest found, and how.

    Attributes
    ----------
    periods : ndarray
        Each origin's period. Its forecast spans `steps`.
    null : callable or None
        Draws Clark and West's statistic, where Student's t would not do.
    """

    table: pd.DataFrame
    periods: Integers
    steps: int
    scheme: Scheme
    description: tuple[str, ...]
    null: Callable[[], Floats] | None
    is_combined: bool = False


class BacktestResults:
    """Forecasts made with only what was known at each origin, from `backtest` or `combine`.

    Attributes
    ----------
    model : Model
        The model that was refitted. For a combination, the first one.
    forecasts : DataFrame
        By origin: ``actual``; the means ``kernel``, ``ols`` and ``historical``, and their
        variances, ending in ``_var``; ``bw``, ``bw_var`` and ``extrapolated``. An autoregression
        also has ``no_change``, and several regressors have ``bw_<name>`` and ``bw_var_<name>``.
        Quantiles are named like ``q0.05``, ``historical_q0.05`` and ``linear_q0.05``. It is a
        copy, so changing it changes no other result.
    """

    def __init__(self, model: AnyModel, record: Record) -> None:
        self.model = model
        self.record = record
        self.forecasts = record.table.copy()
        self.refitted: dict[tuple[bool, bool], pd.DataFrame] = {}  # for investors' other returns
        self._table = table = record.table
        self._names = [name for name in NAMES if name in table]
        self._means = {name: table[name].to_numpy() for name in self._names}
        is_panel = model.frame.data.axis.is_panel
        self._units = record.periods // UNIT_STRIDE if is_panel else 0 * record.periods
        weights = table["weight"].to_numpy() if "weight" in table else np.ones(len(table))
        self.outcomes = Outcomes(
            table["actual"].to_numpy(),
            record.periods - self._units * UNIT_STRIDE,
            record.steps,
            weights,
        )

    @property
    def r2_oos(self) -> pd.Series:
        """The out-of-sample R-squared of each forecast, against the historical mean."""
        means = self._means
        return pd.Series(
            {
                name: self.outcomes.rsquared(means[name], means["historical"])
                for name in means
                if name != "historical"
            },
            name="r2_oos",
        )

    @property
    def clark_west(self) -> pd.DataFrame:
        r"""One-sided tests that each forecast adds nothing to a simpler benchmark.

        The kernel can be simpler than OLS, so it is tested against the nearest forecast between
        that and the simplest. At a horizon above one, p-values also come from a bootstrap.

        Notes
        -----
        For outcomes y, a forecast f and its benchmark g, the statistic is the t-ratio of the mean
        of

        .. math:: 2\, (y_t - g_t)(f_t - g_t).

        References
        ----------
        Clark, T. E. and West, K. D. (2007). Approximately normal tests for equal predictive
        accuracy in nested models. Journal of Econometrics 138, 291-311.
        """
        means = self._means
        pairs = [("kernel", "historical"), ("ols", "historical"), ("kernel", "ols")]
        pairs += [("kernel", "no_change"), ("ols", "no_change")] if "no_change" in means else []
        simplest = min(
            (name for name in means if name not in ("kernel", "ols")),
            key=lambda name: self.outcomes.mean_square(means[name]),
        )
        benchmarks = means | {"ols": nearest_linear(means["kernel"], means[simplest], means["ols"])}
        tests = [self.outcomes.clark_west(means[a], benchmarks[b]) for a, b in pairs]
        index = pd.MultiIndex.from_tuples(pairs, names=["forecast", "benchmark"])
        return pd.DataFrame(
            [(statistic, self._adjust(statistic, pvalue)) for statistic, pvalue in tests],
            index,
            ["statistic", "pvalue"],
        )

    @property
    def extrapolated_share(self) -> float:
        """The share of origins at which the regressors lay outside the data seen until then."""
        return float(self._table["extrapolated"].mean())

    @property
    def quantile_scores(self) -> pd.DataFrame:
        r"""By level and forecaster: ``pinball`` loss, ``breach_rate``, and two tests' p-values.

        The breach rate is the share of outcomes below the quantile. Kupiec's test is of that rate,
        and Christoffersen's of the rate and the breaches' independence together.

        Notes
        -----
        The pinball loss of a forecast Q of the quantile at level q is the mean of

        .. math:: (y_t - Q_t)\, (q - 1\{y_t < Q_t\}).

        References
        ----------
        Kupiec, P. H. (1995). Techniques for verifying the accuracy of risk measurement models.
        Journal of Derivatives 3(2), 73-84.

        Christoffersen, P. F. (1998). Evaluating interval forecasts. International Economic Review
        39, 841-862.
        """
        levels = self.record.scheme.levels
        outcomes = self.outcomes
        if not len(levels):
            raise AttributeError(
                "There are no quantiles. Run the backtest with quantiles=[0.05], say."
            )
        rows = {}
        for level in levels.tolist():
            for name in ("kernel", "historical", "linear"):
                errors = outcomes.actual - self._table[quantile_name(level, name)].to_numpy()
                averages = np.average(
                    [errors * (level - (errors < 0)), errors < 0], axis=1, weights=outcomes.weights
                )
                rows[level, name] = (
                    *averages,
                    *breach_tests(errors < 0, level, outcomes, self._units),
                )
        index = pd.MultiIndex.from_tuples(rows, names=["q", "forecast"])
        return pd.DataFrame(
            list(rows.values()),
            index,
            ["pinball", "breach_rate", "kupiec_pvalue", "christoffersen_pvalue"],
        )

    @lists_options
    def evaluate(self, by: object = None) -> ForecastTable:
        """Compare each forecast with the historical mean.

        Parameters
        ----------
        by : array_like, Series or callable, optional
            Splits the origins, as in `nprecur.evaluate`.

        Returns
        -------
        ForecastTable
            RMSE, R-squared, and the tests of Clark and West and of Diebold and Mariano.
        """
        others = {name: values for name, values in self._means.items() if name != "historical"}
        return score(
            self.outcomes,
            others,
            self._means["historical"],
            groups_of(by, self._table.index, len(self._table)),
            self._adjust,
        )

    def summary(self) -> "Summary":
        """Return each forecast's accuracy, and the tests."""
        from ..report import tables

        table = self._table
        scheme = self.record.scheme
        steps = self.record.steps
        r2 = self.r2_oos
        left = [
            ("Forecasts:", str(len(table))),
            ("Window:", "expanding" if scheme.window is None else f"{scheme.window} rows"),
        ]
        right = [
            ("Origins per refit:", str(scheme.refit)),
            ("Extrapolated:", f"{self.extrapolated_share:.1%}"),
        ]
        accuracy = [
            [
                NAMES[name],
                tables.number(self.outcomes.mean_square(values) ** 0.5, 5),
                tables.fixed(r2[name], 4) if name in r2 else "",
            ]
            for name, values in self._means.items()
        ]
        tests = [
            [f"{NAMES[a]} against {in_a_sentence(b)}", *(tables.fixed(value, 3) for value in row)]
            for (a, b), row in self.clark_west.iterrows()
        ]
        span = [f"Origins: {row_name(table.index, 0)} to {row_name(table.index, -1)}"]
        parts = [
            tables.heading_table("Out-of-Sample Forecasts", self.record.description, span),
            tables.two_column_table(left, right),
            tables.named_table(["", "RMSE", "R-squared"], accuracy),
            tables.named_table(["", "Clark-West", "P>t"], tests),
        ]
        notes = [
            "Clark-West asks whether a forecast holds information that its benchmark lacks. It "
            "discounts estimation noise, so it can reject where the R-squared is negative."
        ]
        if steps > 1:
            method = (
                "the larger p-value of Student's t and a bootstrap"
                if self.record.null
                else "Student's t"
            )
            notes.append(
                f"The forecasts overlap: only {len(table) // steps} could be separate. The "
                f"tests use {overlap_lags(steps)} Newey-West lags and {method}."
            )
        if scheme.restrictions.signs or scheme.restrictions.floor is not None:
            notes.append(
                "The kernel and OLS forecasts are restricted in their slope's sign, or by a floor."
            )
        if len(scheme.levels):
            rows = [
                [
                    f"{level:g}, {name}",
                    tables.number(row[0]),
                    *(tables.fixed(value, 4) for value in row[1:]),
                ]
                for (level, name), *row in self.quantile_scores.itertuples()
            ]
            parts.append(
                tables.named_table(
                    ["quantile", "pinball", "breach rate", "P Kupiec", "P Christoffersen"], rows
                )
            )
        return tables.Report(parts, notes)

    @lists_options
    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Plot the cumulative squared errors of the benchmark, less each forecast's.

        A rising line beats the benchmark: the historical mean or, for an autoregression, the
        better of that and no change.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.
        """
        squares = self._table[self._names].sub(self._table["actual"], axis=0) ** 2
        benchmark = squares.drop(columns=["kernel", "ols"]).sum().idxmin()
        gains = squares[["kernel", "ols"]].rsub(squares[benchmark], axis=0).cumsum()
        ax = plots.axes(ax)
        gains.columns = [f"{NAMES[name]} against {in_a_sentence(benchmark)}" for name in gains]
        plots.over_time(ax, gains.set_axis(as_time(gains.index)))
        return plots.finish(ax, "Forecast origin", "Cumulative squared error saved")

    def __repr__(self) -> str:
        return f"<BacktestResults: {len(self._table)} origins; see .summary()>"

    @cached_property
    def _null(self) -> Floats | None:
        return None if self.record.null is None else self.record.null()

    def _adjust(self, statistic: float, pvalue: float) -> float:
        if self._null is None or np.isnan(pvalue):
            return pvalue
        return max(pvalue, (1 + int((self._null >= statistic).sum())) / (1 + len(self._null)))


def in_a_sentence(name: str) -> str:
    """Name a forecaster within a sentence."""
    return "OLS" if name == "ols" else NAMES.get(name, name).lower()
