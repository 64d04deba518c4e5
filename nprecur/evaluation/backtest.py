"""Setting up a backtest."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..inference.predictive_system import null_statistics
from ..models.autoreg import NPAutoReg
from ..models.base import AnyModel, Model
from ..models.lags import choose_lags
from ..options import lists_options, read_levels, read_number, whole_number
from ..results.npresults import NPResults
from ..timeline import UNIT_STRIDE
from .backtest_results import BacktestResults, Record
from .forecasters import Restrictions
from .origins import Origins
from .scheme import Scheme

_BANDWIDTH_OPTIONS = ("bw", "bw_var", "bw_set", "bw_var_set")


@lists_options
def backtest(
    model: AnyModel,
    *,
    start: Any = None,
    end: Any = None,
    window: int | None = None,
    refit: int = 1,
    steps: int = 1,
    quantiles: ArrayLike | None = None,
    sign: int | Mapping[str, int] | None = None,
    floor: float | None = None,
    n_jobs: int | None = None,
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
    start, end : label or int, optional
        The first and last origin: a date or label, or else a position. The defaults are mid-sample
        and the last origin with an outcome.
    window : int, optional
        How many of the latest realised rows, or in a panel periods, to fit on. The default is all
        of them.
    refit : int
        Bandwidths and degree are chosen again at every `refit`-th origin. The others keep them,
        but use the new rows.
    steps : int
        How many periods ahead an autoregression forecasts.
    quantiles : list of float, optional
        Levels at which to forecast quantiles too, against historical and linear ones.
    sign : {1, -1} or dict, optional
        The slope that theory expects, for every continuous regressor or by name. Where the kernel's
        or OLS's slope at the origin disagrees, the historical mean takes its place.
    floor : float, optional
        The least that the kernel and OLS may forecast.
    n_jobs : int, optional
        joblib's number of workers. The forecasts do not depend on it.
    fit_kwds : dict, optional
        ``bw``, ``bw_var``, ``bw_set`` or ``bw_var_set``, as in ``fit``.
    progress : bool, optional
        Whether to show a progress bar. By default it appears after two seconds.

    Returns
    -------
    BacktestResults
        It has ``forecasts``, ``r2_oos``, ``evaluate()``, ``summary()`` and ``plot()``.

    References
    ----------
    Campbell, J. Y. and Thompson, S. B. (2008). Predicting excess stock returns out of sample.
    Review of Financial Studies 21, 1509-1531.

    Examples
    --------
    >>> import nprecur as npr
    >>> model = npr.NPPredictiveRegression.from_formula("ret ~ dp", npr.datasets.load_returns())
    >>> len(npr.backtest(model, start="1990-01").forecasts)
    41
    """
    if not isinstance(model, Model):
        hint = (
            " Pass results.model: a backtest chooses its own bandwidths."
            if hasattr(model, "model")
            else ""
        )
        raise TypeError(f"model must be one of nprecur's three models; got {type(model)}.{hint}")
    if fit_kwds is not None and not isinstance(fit_kwds, Mapping):
        raise TypeError(f"fit_kwds must be a dict; got {fit_kwds!r}.")
    # Standard errors play no part in a forecast, so their options are harmless.
    options: dict[str, Any] = {
        k: v if isinstance(v, NPResults) else copy.deepcopy(v)
        for k, v in (fit_kwds or {}).items()
        if k not in ("cov_type", "cov_kwds")
    }
    for name in set(options) - set(_BANDWIDTH_OPTIONS):
        raise TypeError(
            f"fit_kwds has no option {name!r}. It takes: {', '.join(_BANDWIDTH_OPTIONS)}."
        )
    model.requests(model.problem.regression, **options)
    if not np.ptp(model.endog):
        raise ValueError(f"{model.endog_names!r} is constant, so there is nothing to forecast.")
    origins = Origins(model, whole_number(steps, "steps", 1))
    span = origins.span(start, end)
    if isinstance(model, NPAutoReg) and model.chooses_lags:
        model, origins, span = _with_early_lags(model, origins, start, end, steps)
    if window is not None:
        window = whole_number(
            window,
            "window",
            1 if model.frame.data.axis.is_panel else origins.least_rows,
            ", or None",
        )
    restrictions = Restrictions(
        _read_signs(sign, model), None if floor is None else read_number(floor, "floor")
    )
    levels = np.empty(0) if quantiles is None else read_levels(quantiles, "quantiles")
    scheme = Scheme(
        span,
        window,
        whole_number(refit, "refit", 1),
        steps,
        options,
        restrictions,
        levels,
        n_jobs,
        progress,
    )
    frame = model.frame
    null = None
    if frame.horizon > 1 and frame.continuous and not frame.data.axis.is_panel:
        series = model.problem.one_period_series.select(frame.continuous)
        null = partial(null_statistics, series, span.start, span.stop - span.start, window)
    description = (*frame.timing, f"{steps} steps ahead") if steps > 1 else frame.timing
    return BacktestResults(
        model,
        Record(scheme.run(model), origins.periods[span], origins.steps, scheme, description, null),
    )


def _with_early_lags(
    model: NPAutoReg, origins: Origins, start: Any, end: Any, steps: int
) -> tuple[NPAutoReg, Origins, slice]:
    """Choose the lags again from the rows up to the first origin, and hold them."""
    data = model.observations
    series = model.frame.series
    dates = series.periods % UNIT_STRIDE if data.axis.is_panel else series.periods
    first = (
        np.unique(dates)[len(np.unique(dates)) // 2]
        if start is None
        else origins.date_of(start, "start")
    )
    early = np.full(len(data.endog), np.nan)
    early[series.positions[dates <= first]] = series.endog[dates <= first]
    model = model.from_observations(
        data, model.keywords | {"lags": choose_lags(data._replace(endog=early))}
    )
    origins = Origins(model, steps)
    span = origins.span(start, end)
    return model, origins, slice(max(span.start, int(origins.dates.searchsorted(first))), span.stop)


def _read_signs(sign: Any, model: AnyModel) -> dict[int, int]:
    frame = model.frame
    if sign is None:
        return {}
    signs = (
        {frame.position_of(name): each for name, each in sign.items()}
        if isinstance(sign, Mapping)
        else dict.fromkeys(frame.continuous, sign)
    )
    if any(
        np.ndim(each) or each not in (1, -1) or k not in frame.continuous
        for k, each in signs.items()
    ):
        raise ValueError(
            f"sign must be 1 or -1, or a dict of them by continuous regressor; got {sign!r}."
        )
    return signs
