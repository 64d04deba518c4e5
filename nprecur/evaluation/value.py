"""What a kernel forecast is worth to an investor."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ..estimators.estimate import Estimate
from ..inference import portfolio
from ..models.base import AnyModel
from ..options import lists_options, one_of
from ..report import plots
from ..results.npresults import NPResults
from ..sample.columns import row_name
from ..sample.dates import as_time
from .backtest import NAMES, BacktestResults
from .forecasters import RIVALS, forecast_from, moments
from .origins import Origins
from .returns import bill_returns, in_logs, require_decimals, yearly_periods

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from statsmodels.iolib.summary import Summary

_UNKNOWN_FREQUENCY = (
    "The data's frequency is unknown, so the fee cannot be given per year. Pass "
    "periods_per_year=, such as 12, or fit on data with a date index."
)


class _Terms(NamedTuple):
    """How a fee was worked out."""

    timing: Sequence[str]
    horizon: int
    periods_per_year: float | None
    benchmark: str
    convention: str
    bounds: tuple[float, float] | None
    in_sample: bool


class EconomicValue:
    """The portfolios of a kernel and a benchmark investor, from `economic_value`.

    Attributes
    ----------
    weights, utility : DataFrame
        By origin, the share in stocks and the realised utility. Columns are (investor, gamma).
    in_sample : bool
        Whether both investors knew the whole sample.
    """

    def __init__(
        self, fees: pd.Series, weights: pd.DataFrame, utility: pd.DataFrame, terms: _Terms
    ) -> None:
        self._fees = fees
        self.weights = weights
        self.utility = utility
        self._terms = terms
        self.in_sample = terms.in_sample

    @property
    def fee_per_horizon(self) -> pd.Series:
        """By gamma, the return that the kernel investor could give up and do as well as the other.

        Raises ValueError if Eq. (26) has no root. `weights` and `plot` then show why.
        """
        for gamma in self._fees.index[self._fees.isna()]:
            raise ValueError(
                f"Eq. (26) has no root at gamma={gamma:g}: the kernel investor's portfolio is so "
                f"risky, with weights up to {self.weights['kernel', gamma].abs().max():.3g}, that "
                "no payment could make up for it. Limit the weights with bounds=(low, high)."
            )
        return self._fees.copy()

    @property
    def fee(self) -> pd.Series:
        """The fee per year, by gamma."""
        if self._terms.periods_per_year is None:
            raise ValueError(_UNKNOWN_FREQUENCY)
        yearly = self.fee_per_horizon * self._terms.periods_per_year / self._terms.horizon
        return yearly.rename(f"{self._kind.lower()} fee per year")

    def summary(self) -> "Summary":
        """Return the fees and the investors' weights."""
        from ..report import tables

        terms = self._terms
        labels = self.weights.index
        rival = NAMES[self._terms.benchmark]
        span = [f"Origins: {row_name(labels, 0)} to {row_name(labels, -1)}"]
        settings = tables.two_column_table(
            [
                ("Benchmark:", rival),
                ("Convention:", terms.convention),
                ("Portfolios:", str(len(labels))),
            ],
            [
                ("Horizon:", str(terms.horizon)),
                (
                    "Periods per year:",
                    f"{terms.periods_per_year:g}" if terms.periods_per_year else "n/a",
                ),
                (
                    "Bounds:",
                    "none" if terms.bounds is None else "{:g} to {:g}".format(*terms.bounds),
                ),
            ],
        )
        yearly = self.fee if terms.periods_per_year else self.fee_per_horizon * math.nan
        rows = [
            [f"{gamma:g}", tables.fixed(yearly[gamma], 4), tables.fixed(fee, 4)]
            + [
                f"{tables.fixed(held.mean(), 2)} ({tables.fixed(held.std(ddof=0), 2)})"
                for held in (self.weights[name, gamma] for name in ("kernel", terms.benchmark))
            ]
            for gamma, fee in self.fee_per_horizon.items()
        ]
        headers = ["gamma", "fee per year", "per horizon", "kernel weight", "benchmark weight"]
        notes = [
            "A fee of 0.01 is 1% of wealth, before trading costs. Weights are means, with their sd."
        ]
        if terms.in_sample:
            notes.append(
                "This fee is in-sample: both investors knew the returns on which they are judged, "
                "which favours the more flexible fit. Pass a backtest for one that could be earned."
            )
        if terms.convention == "paper":
            notes.append(
                "This convention makes risk aversion gamma / (1 + gamma), which is below "
                "one. It is for replication only."
            )
        heading = tables.heading_table(f"{self._kind} Economic Value", terms.timing, span)
        return tables.Report([heading, settings, tables.named_table(headers, rows)], notes)

    @lists_options
    def plot(
        self, ax: "Axes | None" = None, *, gamma: float | None = None, cumulative: bool = False
    ) -> "Figure":
        """Plot the kernel investor's realised utility less the benchmark's, as in Figure 7.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.
        gamma : float, optional
            The risk aversion to show. The default is the highest.
        cumulative : bool
            Whether to add up the differences over time.
        """
        gammas = self._fees.index
        rival = self._terms.benchmark
        gamma = gammas.max() if gamma is None else gamma
        if gamma not in gammas:
            raise ValueError(f"gamma must be one of {gammas.tolist()}; got {gamma!r}.")
        gain = self.utility["kernel", gamma] - self.utility[rival, gamma]
        gain = (gain.cumsum() if cumulative else gain).set_axis(as_time(gain.index))
        ax = plots.axes(ax)
        plots.over_time(ax, gain.to_frame(f"{self._kind.capitalize()}, gamma = {gamma:g}"))
        rival = NAMES[rival] if rival == "ols" else NAMES[rival].lower()
        ylabel = f"{'Cumulative' if cumulative else 'Realised'} utility, kernel less {rival}"
        return plots.finish(ax, "Origin", ylabel)

    def __repr__(self) -> str:
        return (
            f"<EconomicValue: {self._kind.lower()}, {len(self.weights)} portfolios; see .summary()>"
        )

    @property
    def _kind(self) -> str:
        return "In-Sample" if self.in_sample else "Out-of-Sample"


@lists_options
def economic_value(
    results_or_backtest: NPResults | BacktestResults,
    gamma: float | Sequence[float] = (1, 5, 10),
    bounds: tuple[float | None, float | None] | None = None,
    benchmark: str = "ols",
    returns: str = "log",
    convention: str = "riskfree_units",
    riskfree: Any = None,
    periods_per_year: float | None = None,
) -> EconomicValue:
    """Find the fee that an investor would pay for the kernel forecast, the paper's Eq. (26).

    This is the measure of Fleming, Kirby and Ostdiek (2001), for quadratic utility.

    Parameters
    ----------
    results_or_backtest : NPResults or BacktestResults
        Of an `NPPredictiveRegression`, or an `NPRegression` with ``lag=1``, of excess returns.
        Results give an in-sample fee.
    gamma : float or list of float
        Relative risk aversion.
    bounds : (low, high), optional
        Limits on the share in stocks, such as ``(0, 1.5)``. Either can be None.
    benchmark : {"ols", "historical"}
        The other investor's forecast. Both have a constant variance.
    returns : {"log", "simple"}
        What the response holds, as decimals.
    convention : {"riskfree_units", "paper"}
        The default measures wealth in bills, and refits both investors to compounded simple
        returns. "paper" reproduces Table 5, but implies a risk aversion below one.
    riskfree : array_like, optional
        The one-period log return of bills, on the same dates. Only "paper" needs it.
    periods_per_year : float, optional
        Needed if the dates do not show it.

    Returns
    -------
    EconomicValue
        It has ``fee``, ``fee_per_horizon``, ``weights``, ``utility``, ``summary()`` and ``plot()``.

    Raises
    ------
    ValueError
        If returns are plainly in percent, or the frequency is unknown. If Eq. (26) has no root,
        asking for the fee raises it.
    """
    source = results_or_backtest
    model = _model_of(results_or_backtest)
    gammas = _read_gammas(gamma)
    limits = _read_bounds(bounds)
    benchmark = one_of(benchmark, RIVALS, "benchmark")
    simple = one_of(returns, ("log", "simple"), "returns") == "simple"
    paper = one_of(convention, ("riskfree_units", "paper"), "convention") == "paper"
    periods = yearly_periods(model, periods_per_year)
    origins = Origins(model)
    require_decimals(model, periods)
    if periods is None and not paper:
        raise ValueError(_UNKNOWN_FREQUENCY)

    in_sample = isinstance(source, NPResults)
    first = 0 if isinstance(source, NPResults) else source.scheme.first
    expected = bills = np.ones(1)
    if paper:
        latest, bills = bill_returns(
            model, riskfree, origins.periods[first:], origins.steps, periods
        )
        expected = (
            bills if in_sample else origins.steps * latest
        )  # The later rates are not yet known.
    table = _beliefs(source, origins, simple, paper)

    weights = {}
    utility = {}
    fees = []
    for each in gammas:
        aversion = each / (1 + each)
        earned = {}
        for name in ("kernel", benchmark):
            mean = table[name].to_numpy()
            variance = table[f"{name}_var"].to_numpy()
            held = portfolio.optimal_weights(mean, variance, expected, aversion)
            weights[name, each] = held if limits is None else held.clip(*limits)
            earned[name] = bills + weights[name, each] * table["actual"].to_numpy()
            utility[name, each] = portfolio.utility(earned[name], aversion)
        fees.append(portfolio.fee(earned["kernel"], earned[benchmark], aversion))

    def by_investor(columns: dict[tuple[str, float], Any]) -> pd.DataFrame:
        frame = pd.DataFrame(columns, table.index).rename_axis(columns=["investor", "gamma"])
        return frame[["kernel", benchmark]]

    name = f"{'in' if in_sample else 'out-of'}-sample fee per horizon"
    return EconomicValue(
        pd.Series(fees, pd.Index(gammas, name="gamma"), name=name),
        by_investor(weights),
        by_investor(utility),
        _Terms(
            model.frame.timing,
            origins.steps,
            periods,
            benchmark,
            convention,
            limits,
            in_sample,
        ),
    )


def _beliefs(
    source: NPResults | BacktestResults, origins: Origins, simple: bool, paper: bool
) -> pd.DataFrame:
    """Return each investor's moments of the return that the convention uses, and its outcome."""
    model = _model_of(source)
    transform = None
    as_fitted = (not simple) if paper else simple and origins.steps == 1
    if not as_fitted:
        model = in_logs(model) if simple else model
        transform = None if paper else np.expm1
    if isinstance(source, BacktestResults):
        if not as_fitted and (simple, paper) not in source.refitted:
            refitted = forecast_from(Origins(model), model, source.scheme, transform)
            source.refitted[simple, paper] = refitted
        return source.forecasts if as_fitted else source.refitted[simple, paper]
    estimate = source.core.estimate
    sample = model.frame.sample
    if not as_fitted:
        y = sample.y if transform is None else transform(sample.y)
        requests = estimate.mean_request.afresh(), estimate.variance_request.afresh()
        estimate = Estimate(model.problem.regression_on(y, sample.x, sample.timeline), *requests)
    columns = {"actual": estimate.regression.y} | moments(estimate, None)
    return pd.DataFrame(columns, origins.labels(0))


def _model_of(source: Any) -> AnyModel:
    if not isinstance(source, NPResults | BacktestResults):
        raise TypeError(f"economic_value takes fitted results or a backtest; got {type(source)}.")
    model = cast(AnyModel, source.model)
    if model.frame.autoregressive or not (model.frame.horizon or set(model.frame.lags) == {1}):
        raise ValueError(
            "economic_value needs forecasts of returns from an NPPredictiveRegression, or from an "
            f"NPRegression with lag=1; got {' '.join(model.frame.timing)}."
        )
    return model


def _read_gammas(gamma: Any) -> list[float]:
    gammas = list(gamma) if pd.api.types.is_list_like(gamma) else [gamma]
    if not gammas or not all(
        isinstance(g, Real) and not isinstance(g, bool) and 0 < float(g) < math.inf for g in gammas
    ):
        raise ValueError(f"gamma must be a positive number, or a list of them; got {gamma!r}.")
    return list(dict.fromkeys(gammas))


def _read_bounds(bounds: Any) -> tuple[float, float] | None:
    if bounds is None:
        return None
    if np.shape(bounds) == (2,):
        low, high = (
            edge if given is None else given
            for given, edge in zip(bounds, (-math.inf, math.inf), strict=True)
        )
        if (
            isinstance(low, Real)
            and isinstance(high, Real)
            and -math.inf < float(high) >= float(low) < math.inf
        ):
            return float(low), float(high)
    raise ValueError(
        f"bounds must be (low, high) with low <= high, such as (0, 1.5); got {bounds!r}."
    )
