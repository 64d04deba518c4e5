"""Giving forecasts to investors."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..estimators.estimate import Estimate
from ..inference import portfolio
from ..inference.accuracy import Outcomes
from ..models.autoreg import NPAutoReg
from ..models.base import AnyModel
from ..options import lists_options, one_of, read_number, whole_number
from ..results.npresults import NPResults
from ..sample.timeaxis import Contents, TimeAxis, read_axis
from ..timeline import UNIT_STRIDE
from .backtest_results import BacktestResults
from .forecasters import Historical, Linear, Restrictions
from .origins import Information, Origins
from .returns import bill_returns, in_logs, require_decimals, yearly_periods
from .scores import gather
from .value_results import UNKNOWN_FREQUENCY, Conditions, EconomicValue, Portfolio

_WARM_UP = 12  # outcomes behind the first variance of forecasts that have none


class _Beliefs(NamedTuple):
    """By origin, the outcome ``actual``, and each investor's mean and variance."""

    table: pd.DataFrame
    periods: Integers
    steps: int
    axis: TimeAxis
    timing: Sequence[str]


@lists_options
def economic_value(
    results_or_backtest: NPResults | BacktestResults | pd.DataFrame | tuple[Any, Any, Any],
    gamma: float | Sequence[float] = (1, 5, 10),
    bounds: tuple[float | None, float | None] | None = None,
    benchmark: str | None = None,
    returns: str = "log",
    convention: str = "riskfree_units",
    riskfree: Any = None,
    periods_per_year: float | None = None,
    *,
    costs: float = 0.0,
    forecast: str | None = None,
    horizon: int = 1,
) -> EconomicValue:
    r"""Find the fee that an investor would pay for a forecast, the paper's Eq. (26).

    Parameters
    ----------
    results_or_backtest : BacktestResults, NPResults, DataFrame or tuple
        A backtest or combination of excess returns, by an `NPPredictiveRegression` or an
        `NPRegression` with ``lag=1``. Results give an in-sample fee. Anyone's forecasts can be a
        frame like a backtest's, or ``(actual, forecasts, benchmark)`` as for `evaluate`. Without a
        ``_var`` column, an investor uses the variance of the outcomes so far, after the first 12.
    gamma : float or list of float
        Relative risk aversion.
    bounds : (low, high), optional
        Limits on the share in stocks, such as ``(0, 1.5)``. Either can be None.
    benchmark : str, optional
        The rival behind ``fee``: "ols", the default, "historical", or a column of the frame.
    returns : {"log", "simple"}
        What the response holds, as decimals.
    convention : {"riskfree_units", "paper"}
        The default measures wealth in bills, and refits both investors to compounded simple
        returns. "paper" reproduces Table 5, but implies a risk aversion below one.
    riskfree : array_like, optional
        The one-period log return of bills, on the same dates. Only "paper" needs it.
    periods_per_year : float, optional
        Needed if the dates do not show it.
    costs : float
        The cost of trading, as a share of the amount traded, such as 0.005.
    forecast : str, optional
        The column that the investor trusts. The default is "kernel", or the only candidate.
    horizon : int
        How many periods each outcome in a frame spans.

    Returns
    -------
    EconomicValue
        It has ``fee``, ``fee_se``, ``performance``, ``weights``, ``summary()`` and
        ``plot_wealth()``.

    Raises
    ------
    ValueError
        If returns are plainly in percent, or the frequency is unknown. If Eq. (26) has no root,
        asking for the fee raises it.

    Notes
    -----
    An investor holds the share w in stocks that maximises the expected utility U. In the default
    convention, for an excess return R with the forecast mean mu and variance sigma squared,

    .. math::

        w = \frac{\mu}{\gamma (\sigma^2 + \mu^2)}, \qquad
        U(v) = v - \frac{\gamma}{2 (1 + \gamma)} v^2, \qquad v = 1 + w R.

    The fee Delta leaves the investor as well off as the benchmark's:

    .. math:: \sum_t U(v_t - \Delta) = \sum_t U(v^b_t).

    References
    ----------
    Fleming, J., Kirby, C. and Ostdiek, B. (2001). The economic value of volatility timing. Journal
    of Finance 56, 329-352.

    Bandi, F. M., Corradi, V. and Wilhelm, D. (2016). Possibly nonstationary cross-validation.
    cemmap working paper CWP11/16.
    """
    source = results_or_backtest
    gammas = _read_gammas(gamma)
    limits = _read_bounds(bounds)
    costs = read_number(costs, "costs", 0)
    simple = one_of(returns, ("log", "simple"), "returns") == "simple"
    paper = one_of(convention, ("riskfree_units", "paper"), "convention") == "paper"
    model = None if isinstance(source, pd.DataFrame | tuple) else _model_of(source)
    if model is None and paper:
        raise ValueError("convention='paper' needs fitted results or a backtest.")
    if model is not None:
        per_year = yearly_periods(model.frame.data.axis, periods_per_year)
        require_decimals(model.frame.data.endog, model.endog_names, per_year)
        beliefs = _of_model(source, model, simple, paper)
    else:
        beliefs = _of_frames(source, whole_number(horizon, "horizon", 1))
        per_year = yearly_periods(beliefs.axis, periods_per_year)
        require_decimals(
            beliefs.table["actual"].to_numpy() / beliefs.steps**0.5, "actual", per_year
        )
        beliefs = beliefs if simple else beliefs._replace(table=_as_simple(beliefs.table))
    if per_year is None and not paper:
        raise ValueError(UNKNOWN_FREQUENCY)
    table, periods, steps = beliefs[:3]
    names = [name for name in table if f"{name}_var" in table and name != "bw"]
    usual = [
        name for name in ("ols", "benchmark", "historical") if name in names and name != forecast
    ]
    benchmark = one_of(
        next(iter(usual), None) if benchmark is None else benchmark,
        [name for name in names if name != (forecast or "kernel")],
        "benchmark",
    )
    others = [name for name in names if name not in (benchmark, "historical")]
    investor = one_of(
        forecast or ("kernel" if "kernel" in others else others[0] if len(others) == 1 else None),
        others or names,
        "forecast",
    )

    expected = bills = np.ones(1)
    if model is not None and paper:
        latest, bills = bill_returns(model, riskfree, periods, steps, per_year)
        expected = (
            bills if isinstance(source, NPResults) else steps * latest
        )  # Later rates are not yet known.
    actual = table["actual"].to_numpy()
    earlier = pd.Index(periods).get_indexer(periods - steps)
    portfolios = {}
    for name in dict.fromkeys(
        [investor, benchmark, *(name for name in ("ols", "historical") if name in names)]
    ):
        for each in gammas:
            held = portfolio.optimal_weights(
                table[name].to_numpy(), table[f"{name}_var"].to_numpy(), expected, each / (1 + each)
            )
            held = held if limits is None else held.clip(*limits)
            traded = portfolio.trades(held, actual, earlier)
            portfolios[name, each] = Portfolio(held, traded, bills + held * actual - costs * traded)
    outcomes = Outcomes(
        actual,
        periods % UNIT_STRIDE if beliefs.axis.is_panel else periods,
        steps,
        np.ones(len(actual)),
    )
    terms = Conditions(
        beliefs.timing,
        per_year,
        investor,
        benchmark,
        convention,
        limits,
        costs,
        isinstance(source, NPResults),
    )
    return EconomicValue(portfolios, table.index, outcomes, bills, terms)


def _of_model(source: Any, model: AnyModel, simple: bool, paper: bool) -> _Beliefs:
    """Refit the investors to the return that the convention uses, if that is not the one fitted."""
    origins = Origins(model)
    axis = model.frame.data.axis
    as_fitted = (not simple) if paper else simple and origins.steps == 1
    if isinstance(source, BacktestResults) and (as_fitted or source.record.is_combined):
        record = source.record
        if not as_fitted and (simple or paper):
            raise ValueError(
                "A combination cannot be refitted, so it needs log returns, or simple ones at "
                "horizon 1."
            )
        table = record.table if as_fitted else _as_simple(record.table)
        return _Beliefs(table, record.periods, record.steps, axis, record.description)
    transform = None if as_fitted or paper else np.expm1
    model = in_logs(model) if simple and not as_fitted else model
    if isinstance(source, BacktestResults):
        record = source.record
        if (simple, paper) not in source.refitted:
            source.refitted[simple, paper] = record.scheme._replace(
                transform=transform, levels=np.empty(0)
            ).run(model)
        return _Beliefs(
            source.refitted[simple, paper], record.periods, record.steps, axis, record.description
        )
    estimate = source.core.estimate
    sample = model.frame.sample
    if not as_fitted:
        y = sample.y if transform is None else transform(sample.y)
        regression = model.problem.regression_on(y, sample.x, sample.timeline, sample.weights)
        estimate = Estimate(
            regression, estimate.mean_request.afresh(), estimate.variance_request.afresh()
        )
    y = estimate.regression.y
    known = Information(y, sample.x, sample.timeline, sample.weights, sample.x, [], y)
    columns = {
        "actual": y,
        "kernel": estimate.mean(None, True),
        "kernel_var": estimate.variance(None, True),
    }
    columns |= Linear(model, Restrictions({}, None))(known, True) | Historical(np.empty(0))(
        known, True
    )
    table = pd.DataFrame(columns).iloc[origins.rows].set_axis(origins.labels(slice(None)))
    return _Beliefs(table, origins.periods, origins.steps, axis, model.frame.timing)


def _of_frames(source: Any, steps: int) -> _Beliefs:
    if isinstance(source, pd.DataFrame):
        if "actual" not in source:
            raise ValueError("The frame needs a column 'actual', beside one for each forecast.")
        forecasts = source.drop(
            columns=[
                name for name in source if str(name).startswith(("actual", "bw", "extrapolated"))
            ]
        )
        table, dates = gather(source["actual"], forecasts, np.zeros(len(source)))
        table = table.iloc[:, :-1]
    elif len(source) == 3:
        table, dates = gather(*source)
    else:
        raise ValueError("A tuple must be (actual, forecasts, benchmark).")
    lacking = [
        name
        for name in table.columns[1:]
        if not name.endswith("_var") and f"{name}_var" not in table
    ]
    realised = dates.searchsorted(dates - steps, "right")
    if lacking:
        shared = table.get(
            "historical_var",
            np.append(np.nan, table["actual"].expanding(_WARM_UP).var(ddof=0))[realised],
        )
        table = table.assign(**{f"{name}_var": shared for name in lacking}).dropna()
    if len(table) < 2:
        raise ValueError(
            f"Forecasts without variances need more than {_WARM_UP} realised outcomes."
        )
    axis = read_axis(table.index, None, None, None, Contents([table["actual"].to_numpy()]))
    return _Beliefs(table, axis.numbers(len(table)), steps, axis, ["Given forecasts"])


def _as_simple(table: pd.DataFrame) -> pd.DataFrame:
    """Turn moments of log returns into those of simple ones, taking them to be normal."""
    columns: dict[str, Floats] = {"actual": np.expm1(table["actual"])}
    for name in (name for name in table if f"{name}_var" in table and name != "bw"):
        growth = np.exp(table[name] + table[f"{name}_var"] / 2)
        columns |= {name: growth - 1, f"{name}_var": np.expm1(table[f"{name}_var"]) * growth**2}
    return pd.DataFrame(columns)


def _model_of(source: Any) -> AnyModel:
    if not isinstance(source, NPResults | BacktestResults):
        raise TypeError(
            f"economic_value takes fitted results, a backtest or a frame of forecasts; "
            f"got {type(source)}."
        )
    model = cast(AnyModel, source.model)
    if isinstance(model, NPAutoReg) or not (
        model.frame.horizon or max(model.frame.lags) == 1 or model.frame.lag == 1
    ):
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
