"""Nonlinear autoregression."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .. import limits
from ..options import lists_options, whole_number
from ..results.autoreg_results import NPAutoRegResults
from ..sample.aligned import Regressor
from ..sample.formula import Sides
from ..sample.observations import Observations, from_arrays
from .base import Model, documents_common_options


@documents_common_options
class NPAutoReg(Model[NPAutoRegResults]):
    r"""Kernel autoregression, Eq. (1) of Bandi, Corradi and Wilhelm (2016).

    .. math:: x_t = \mu(x_{t-1}, \dots, x_{t-p}) + \sigma(x_{t-1}, \dots, x_{t-p})\, u_t

    Parameters
    ----------
    endog : array_like
        The series.
    lags : int or list of int
        How many lags, or which ones, such as ``[1, 12]``. Each has its own bandwidth.
    {common}

    Examples
    --------
    >>> import nprecur as npr
    >>> res = npr.NPAutoReg(npr.datasets.load_returns()["dp"]).fit()
    >>> [str(month) for month in res.forecast(2).index]
    ['1993-07', '1993-08']
    """

    _results = NPAutoRegResults
    _timing_option = "lags"

    @lists_options
    def __init__(
        self,
        endog: object,
        lags: int | list[int] = 1,
        *,
        kernel: str = "gaussian",
        degree: int | str = 0,
        compact_set: object = None,
        leave_out: int | str = "auto",
        dates: object = None,
        freq: object = None,
        missing: str = "drop",
    ) -> None:
        regressors = [Regressor(0, lag) for lag in _read_lags(lags)]
        self._build(from_arrays(endog, endog, dates, freq), regressors, locals(), 0, True)

    @property
    def lags(self) -> list[int]:
        """The lags."""
        return list(self.frame.lags)

    @classmethod
    def _terms(cls, formula: str, left: str | None, right: tuple[str, ...]) -> Sides:
        series = [left, *right] if left else right
        if len(series) != 1:
            raise ValueError(
                f"An autoregression's formula names one series, as in 'np.log(rate)'; got "
                f"{formula!r}. To use another regressor, see NPRegression."
            )
        return series[0], ()

    @classmethod
    def from_observations(cls, data: Observations, keywords: Mapping[str, Any]) -> Self:
        return cls(data, **keywords)


def _read_lags(lags: Any) -> tuple[int, ...]:
    listed = np.ndim(lags) == 1 and len(lags) > 0
    given = [
        whole_number(lag, "lags", 1, ", or a list of them") for lag in (lags if listed else [lags])
    ]
    count = len(given) if listed else given[0]
    limits.REGRESSORS.check(count, f"The number of regressors, {count},")
    if len(set(given)) < len(given):
        raise ValueError(f"lags must differ from each other; got {lags!r}.")
    return tuple(given) if listed else tuple(range(1, given[0] + 1))
