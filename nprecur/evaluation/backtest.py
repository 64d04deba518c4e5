"""Out-of-sample forecasts, and how they fare against simpler ones."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..inference.accuracy import clark_west, out_of_sample_rsquared, overlap_lags
from ..models.base import AnyModel, Model
from ..options import lists_options, whole_number
from ..report import plots
from ..sample.columns import row_name
from ..sample.dates import as_time
from ..timeline import Timeline
from .forecasters import Scheme, forecast_from
from .origins import Origins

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
_BANDWIDTH_OPTIONS = ("bw", "bw_var", "bw_set", "bw_var_set")


class BacktestResults:
    """Forecasts made with only what was known at each origin, from `backtest`.

    Attributes
    ----------
    model : Model
        The model that was refitted.
    forecasts : DataFrame
        By origin: ``actual``; the means ``kernel``, ``ols`` and ``historical``, and their
        variances, ending in ``_var``; ``bw``, ``bw_var`` and ``extrapolated``. An autoregression
        also has ``no_change``, and several regressors have ``bw_<name>`` and ``bw_var_<name>``.
    """

    def __init__(self, model: AnyModel, scheme: Scheme, forecasts: pd.DataFrame) -> None:
        self.model = model
        self.scheme = scheme
        self.forecasts = forecasts
        self.refitted: dict[
            tuple[bool, bool], pd.DataFrame
        ] = {}  # forecasts of other returns, for investors

    @property
    def r2_oos(self) -> pd.Series:
        """The out-of-sample R-squared of each forecast, against the historical mean."""
        table = self.forecasts
        actual = table["actual"].to_numpy()
        mean = table["historical"].to_numpy()
        names = [name for name in self._names if name != "historical"]
        values = [out_of_sample_rsquared(actual, table[name].to_numpy(), mean) for name in names]
        return pd.Series(values, names, name="r2_oos")

    @property
    def clark_west(self) -> pd.DataFrame:
        """One-sided tests that each forecast adds nothing to a simpler benchmark."""
        origins = Origins(self.model)
        table = self.forecasts
        timeline = Timeline(len(table), origins.periods[self.scheme.first :])
        actual = table["actual"].to_numpy()
        pairs = [("kernel", "historical"), ("ols", "historical"), ("kernel", "ols")]
        pairs += [("kernel", "no_change"), ("ols", "no_change")] * ("no_change" in table)
        tests = [
            clark_west(actual, table[a].to_numpy(), table[b].to_numpy(), timeline, origins.steps)
            for a, b in pairs
        ]
        index = pd.MultiIndex.from_tuples(pairs, names=["forecast", "benchmark"])
        return pd.DataFrame(tests, index, ["statistic", "pvalue"])

    @property
    def extrapolated_share(self) -> float:
        """The share of origins at which the regressors lay outside the data seen until then."""
        return float(self.forecasts["extrapolated"].mean())

    def summary(self) -> "Summary":
        """Return each forecast's accuracy, and the Clark-West tests."""
        from ..report import tables

        table = self.forecasts
        scheme = self.scheme
        r2 = self.r2_oos
        steps = Origins(self.model).steps
        settings = tables.two_column_table(
            [
                ("Forecasts:", str(len(table))),
                ("Window:", "expanding" if scheme.window is None else f"{scheme.window} rows"),
            ],
            [
                ("Origins per refit:", str(scheme.refit)),
                ("Extrapolated:", f"{self.extrapolated_share:.1%}"),
            ],
        )
        errors = table[self._names].sub(table["actual"], axis=0).pow(2).mean() ** 0.5
        accuracy = [
            [NAMES[name], tables.number(error, 5), tables.fixed(r2[name], 4) if name in r2 else ""]
            for name, error in errors.items()
        ]
        tests = [
            [
                f"{NAMES[a]} against {NAMES[b] if b == 'ols' else NAMES[b].lower()}",
                *(tables.fixed(v, 3) for v in row),
            ]
            for (a, b), row in self.clark_west.iterrows()
        ]
        notes = [
            "Clark-West asks whether a forecast holds information that its benchmark lacks. It "
            "discounts estimation noise, so it can reject where the R-squared is negative."
        ]
        if steps > 1:
            notes.append(
                f"The forecasts overlap: only {len(table) // steps} could be separate. "
                f"The tests use {overlap_lags(steps)} Newey-West lags and Student's t."
            )
        parts = [
            tables.heading_table("Out-of-Sample Forecasts", self.model.frame.timing, self._span()),
            settings,
            tables.named_table(["", "RMSE", "R-squared"], accuracy),
            tables.named_table(["", "Clark-West", "P>t"], tests),
        ]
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
        squares = self.forecasts[self._names].sub(self.forecasts["actual"], axis=0) ** 2
        benchmark = squares.drop(columns=["kernel", "ols"]).sum().idxmin()
        gains = squares[["kernel", "ols"]].rsub(squares[benchmark], axis=0).cumsum()
        ax = plots.axes(ax)
        gains.columns = [f"{NAMES[name]} against {NAMES[benchmark].lower()}" for name in gains]
        plots.over_time(ax, gains.set_axis(as_time(gains.index)))
        return plots.finish(ax, "Forecast origin", "Cumulative squared error saved")

    def __repr__(self) -> str:
        return f"<BacktestResults: {len(self.forecasts)} origins; see .summary()>"

    @property
    def _names(self) -> list[str]:
        return [name for name in NAMES if name in self.forecasts]

    def _span(self) -> list[str]:
        labels = self.forecasts.index
        return [f"Origins: {row_name(labels, 0)} to {row_name(labels, -1)}"]


@lists_options
def backtest(
    model: AnyModel,
    *,
    start: Any = None,
    window: int | None = None,
    refit: int = 1,
    fit_kwds: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> BacktestResults:
    """Forecast out of sample, against OLS and the historical mean.

    Each origin uses only the rows whose response was complete by then. Formula terms that learn
    from the data, such as ``center``, are evaluated anew on those rows.

    Parameters
    ----------
    model : Model
        Any of the three models, not yet fitted. An `NPRegression` needs a lag.
    start : label or int, optional
        The first origin: a date or label, or else a position. The default is mid-sample.
    window : int, optional
        How many of the latest realised rows to fit on. The default is all of them.
    refit : int
        Bandwidths and degree are chosen again at every `refit`-th origin. The others keep them,
        but use the new rows.
    fit_kwds : dict, optional
        ``bw``, ``bw_var``, ``bw_set`` or ``bw_var_set``, as in ``fit``.
    progress : bool, optional
        Whether to show a progress bar. By default it appears after two seconds.

    Returns
    -------
    BacktestResults
        It has ``forecasts``, ``r2_oos``, ``clark_west``, ``summary()`` and ``plot()``.

    Examples
    --------
    >>> import nprecur as npr
    >>> model = npr.NPPredictiveRegression.from_formula("ret ~ dp", npr.datasets.load_returns())
    >>> len(npr.backtest(model, start="1990-01").forecasts)
    41
    """
    if not isinstance(model, Model):
        hint = " Pass results.model: a backtest chooses its own bandwidths." * hasattr(
            model, "model"
        )
        raise TypeError(f"model must be one of nprecur's three models; got {type(model)}.{hint}")
    if fit_kwds is not None and not isinstance(fit_kwds, Mapping):
        raise TypeError(f"fit_kwds must be a dict; got {fit_kwds!r}.")
    # Standard errors play no part in a forecast, so their options are harmless.
    options = {k: v for k, v in (fit_kwds or {}).items() if k not in ("cov_type", "cov_kwds")}
    for name in set(options) - set(_BANDWIDTH_OPTIONS):
        raise TypeError(
            f"fit_kwds has no option {name!r}. It takes: {', '.join(_BANDWIDTH_OPTIONS)}."
        )
    model.requests(model.problem.regression, **options)
    origins = Origins(model)
    if window is not None:
        window = whole_number(window, "window", origins.least_rows, ", or None")
    scheme = Scheme(
        origins.first_row(start), window, whole_number(refit, "refit", 1), options, progress
    )
    return BacktestResults(model, scheme, forecast_from(origins, model, scheme))
