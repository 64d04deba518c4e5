"""Nonlinear autoregression."""

from typing import Any, Self

import numpy as np

from ..arrays import Floats
from ..bandwidth.feasible import Limits
from ..sample.formula import Sides
from ..sample.observations import Observations, from_arrays
from ..sample.variables import Variable, require_few
from ..timeline import Timeline
from .autoreg_results import NPAutoRegResults
from .base import Model, documents_common_options
from .options import lists_options, read_options, whole_number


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
    _shift_option = "lags"
    _is_autoregression = True

    @lists_options
    def __init__(
        self,
        endog: Any,
        lags: int | list[int] = 1,
        *,
        kernel: str = "gaussian",
        degree: int | str = 0,
        compact_set: Limits | None = None,
        leave_out: int | str = "auto",
        dates: Any = None,
        freq: Any = None,
        missing: str = "drop",
    ) -> None:
        chosen = read_options(kernel, degree, compact_set, leave_out, missing)
        self._build(from_arrays(endog, endog, dates, freq), chosen, _read_lags(lags))

    @property
    def lags(self) -> list[int]:
        """The lags."""
        return list(self._lags)

    @property
    def exog_names(self) -> list[str]:
        """The names of the lagged series, such as ``rate.L1``."""
        return [f"{self.endog_names}.L{lag}" for lag in self._lags]

    @property
    def _variables(self) -> tuple[Variable, ...]:
        return tuple(Variable(self._data.endog_name and name) for name in self.exog_names)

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
    def _from_observations(cls, data: Observations, **keywords: Any) -> Self:
        return cls(data, **keywords)

    def _regressor_labels(self) -> list[str]:
        return [f"{self.endog_names}[t-{lag}]" for lag in self._lags]

    def _automatic_leave_out(self, x: Floats, timeline: Timeline) -> int:
        return 0


def _read_lags(lags: Any) -> tuple[int, ...]:
    listed = np.ndim(lags) == 1 and len(lags) > 0
    given = [
        whole_number(lag, "lags", 1, ", or a list of them") for lag in (lags if listed else [lags])
    ]
    require_few(len(given) if listed else given[0], f"lags={lags!r} asks for")
    if len(set(given)) < len(given):
        raise ValueError(f"lags must differ from each other; got {lags!r}.")
    return tuple(given) if listed else tuple(range(1, given[0] + 1))
