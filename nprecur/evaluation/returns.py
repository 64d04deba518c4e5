"""Checking and compounding the returns on which investors are judged."""

from numbers import Real

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..models.base import AnyModel
from ..sample.aligned import sums_ahead
from ..sample.columns import read_column, require_finite, require_same_index, row_name
from ..sample.spacing import infer_spacing, periods_in_a_year
from ..sample.timeaxis import TimeAxis

_IMPLAUSIBLE_VOLATILITY = 1.5  # a year; in percent, both are far higher
_IMPLAUSIBLE_RATE = 0.5
_USUAL_PERIODS = 12


def yearly_periods(axis: TimeAxis, given: object) -> float | None:
    """Return how many periods make a year, if that is given or the dates show it."""
    if given is not None:
        if isinstance(given, bool) or not isinstance(given, Real) or not 0 < float(given) < np.inf:
            raise ValueError(
                f"periods_per_year must be a positive number, such as 12; got {given!r}."
            )
        return float(given)
    if (dates := axis.dates) is None:
        return None
    return periods_in_a_year(
        dates.dropna(), axis.spacing if axis.is_dated else infer_spacing(dates.dropna())
    )


def require_decimals(returns: Floats, name: str, periods: float | None) -> None:
    """Refuse returns that are plainly in percent."""
    sizes = np.abs(returns)
    sizes = sizes[sizes > 0]  # Stale prices give zeros, which say nothing about units.
    volatility = np.median(sizes) / 0.6745 * (periods or _USUAL_PERIODS) ** 0.5 if len(sizes) else 0
    if volatility > _IMPLAUSIBLE_VOLATILITY:
        raise ValueError(
            f"{name!r} seems to be in percent, or not to be a return: as a decimal it "
            f"would move by {volatility:.0%} a year. Divide it by 100, and fit again."
        )


def in_logs(model: AnyModel) -> AnyModel:
    """Return the same model for the logs of its simple returns."""
    data = model.frame.data
    if data.response is not None:
        raise ValueError(
            f"returns='simple' over several periods needs the response as a column, not as "
            f"{data.response.code!r}. Make it one."
        )
    for row in np.flatnonzero(data.endog <= -1)[:1]:
        raise ValueError(
            f"{model.endog_names!r} is {data.endog[row]:g} in row "
            f"{row_name(data.axis.labels, row)}. A loss of everything cannot be compounded, so "
            "check returns='simple'."
        )
    return model.from_observations(data._replace(endog=np.log1p(data.endog)), model.keywords)


def bill_returns(
    model: AnyModel, riskfree: object, origins: Integers, steps: int, periods: float | None
) -> tuple[Floats, Floats]:
    """Return the bills' log return in the period of each origin, and over the `steps` after it."""
    if riskfree is None:
        raise ValueError("convention='paper' needs riskfree=, the one-period log return of bills.")
    data = model.frame.data
    values, _, labels = read_column(riskfree, "riskfree")
    if labels is not None and data.axis.labels is not None and not labels.equals(data.axis.labels):
        if labels.is_unique and data.axis.labels.isin(labels).any():
            values = pd.Series(values, labels).reindex(data.axis.labels).to_numpy()
        elif not isinstance(labels, pd.RangeIndex):
            require_same_index(labels, data.axis.labels, "riskfree and the model's data")
    if len(values) != len(data.endog):
        raise ValueError(
            f"riskfree has {len(values)} rows, and the model's data {len(data.endog)}."
        )
    require_finite(values, "riskfree", data.axis.labels)
    series = model.frame.series
    places = series.periods.searchsorted(origins)
    values = values[series.positions]
    ahead = sums_ahead(values, steps)[places]
    for place in places[np.isnan(ahead)][:1]:
        raise ValueError(
            "riskfree is missing within the horizon after "
            f"{row_name(data.axis.labels, series.positions[place])}. Fill it in."
        )
    if np.median(ahead) / steps * (periods or _USUAL_PERIODS) > _IMPLAUSIBLE_RATE:
        raise ValueError(
            "riskfree seems to be in percent, or a yearly rate. Give the log return over one "
            "period, as a decimal."
        )
    return pd.Series(values).ffill().to_numpy()[places], ahead
