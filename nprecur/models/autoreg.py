"""Nonlinear autoregression."""

from typing import Any, Self

import numpy as np

from ..bandwidth.feasible import Bounds
from ..sample.columns import ONE_REGRESSOR
from ..sample.observations import Observations, from_arrays
from .autoreg_results import NPAutoRegResults
from .base import Model, documents_common_options
from .options import lists_options, read_options, whole_number


@documents_common_options
class NPAutoReg(Model[NPAutoRegResults]):
    r"""Kernel autoregression, Eq. (1) of Bandi, Corradi and Wilhelm (2016).

    .. math:: x_t = \mu(x_{t-1}) + \sigma(x_{t-1})\, u_t

    Parameters
    ----------
    endog : array_like
        The series.
    lags : int or list of int
        1, or a list of one lag, such as ``[4]``.
    {common}

    Examples
    --------
    >>> import nprecur as npr
    >>> res = npr.NPAutoReg(npr.datasets.load_returns()["dp"]).fit()
    >>> [str(month) for month in res.forecast(2).index]
    ['1993-07', '1993-08']
    """

    _results = NPAutoRegResults
    _shift_option = "lags"

    @lists_options
    def __init__(
        self,
        endog: Any,
        lags: int | list[int] = 1,
        *,
        kernel: str = "gaussian",
        degree: int | str = 0,
        compact_set: Bounds | None = None,
        leave_out: int | str = "auto",
        dates: Any = None,
        freq: Any = None,
        missing: str = "drop",
    ) -> None:
        chosen = read_options(kernel, degree, compact_set, leave_out, missing)
        self._build(from_arrays(endog, endog, dates, freq), chosen, lag=_one_lag(lags))

    @property
    def lags(self) -> list[int]:
        """The lag, in a list."""
        return [self._lag]

    @property
    def exog_names(self) -> list[str]:
        """The lagged series' name, such as ``rate.L1``, in a list."""
        return [f"{self.endog_names}.L{self._lag}"]

    @classmethod
    def _terms(cls, formula: str, left: str | None, right: str | None) -> tuple[str, None]:
        series = left or right
        if series is None or (left and right):
            raise ValueError(
                f"An autoregression's formula names one series, as in 'np.log(rate)'; got "
                f"{formula!r}. To use another regressor, see NPRegression."
            )
        return series, None

    @classmethod
    def _from_observations(cls, data: Observations, **keywords: Any) -> Self:
        return cls(data, **keywords)

    def _timing(self) -> tuple[str, str]:
        return f"{self.endog_names}[t]", f"on {self.endog_names}[t-{self._lag}]"

    def _automatic_leave_out(self) -> int:
        return 0


def _one_lag(lags: Any) -> int:
    listed = np.ndim(lags) == 1 and len(lags) > 0
    lag = whole_number(next(iter(lags)) if listed else lags, "lags", 1, ", or a list of them")
    if (len(lags) if listed else lag) > 1:
        raise ValueError(
            f"lags={lags!r} asks for several lags, but {ONE_REGRESSOR}. Use lags=1, or choose one "
            f"lag with a list such as lags=[{lag}]."
        )
    return lag
