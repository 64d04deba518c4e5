"""Nonlinear autoregression."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .. import limits
from ..options import is_word, lists_options, whole_number
from ..results.autoreg_results import NPAutoRegResults
from ..sample.formula import Formula
from ..sample.observations import Observations, from_arrays
from ..sample.row_options import RowOptions
from .base import Model, documents_common_options
from .lags import choose_lags, with_lags


@documents_common_options
class NPAutoReg(Model[NPAutoRegResults]):
    r"""Kernel autoregression, Eq. (1) of Bandi, Corradi and Wilhelm (2016).

    Parameters
    ----------
    endog : array_like
        The series.
    lags : int, list of int or "cv"
        How many lags, or which ones, such as ``[1, 12]``. Each has its own bandwidth. "cv" chooses
        up to 8. In a formula with smooth terms, those that it lacks are added as linear ones.
    exog : array_like or DataFrame, optional
        Outside regressors, of the same period as the response.
    {common}

    Notes
    -----
    .. math:: x_t = \mu(x_{t-1}, \dots, x_{t-p}) + \sigma(x_{t-1}, \dots, x_{t-p})\, u_t

    The default fit is a walk with drift, unless a fit in levels is clearly better.

    References
    ----------
    Bandi, F. M., Corradi, V. and Wilhelm, D. (2016). Possibly nonstationary cross-validation.
    cemmap working paper CWP11/16.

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
        lags: int | list[int] | str = 1,
        *,
        exog: object = None,
        kernel: str = "gaussian",
        degree: int | str | None = None,
        adaptive: bool | None = None,
        compact_set: object = None,
        leave_out: int | str = "auto",
        weights: object = None,
        groups: object = None,
        dates: object = None,
        freq: object = None,
        missing: str = "drop",
    ) -> None:
        options = dict(locals())
        self.chooses_lags = is_word(lags, "cv")
        self._observations = data = from_arrays(
            endog, exog, RowOptions(dates, freq, groups, weights)
        )
        self._lags = _read_lags(choose_lags(data) if self.chooses_lags else lags)
        self._build(with_lags(data, self._lags), options)

    @property
    def lags(self) -> list[int]:
        """The lags, as given or as chosen."""
        return list(self._lags)

    @property
    def observations(self) -> Observations:
        """The series as they were read, without the lags."""
        return self._observations

    @classmethod
    def _complete(cls, formula: str, parsed: Formula) -> Formula:
        if parsed.response is not None:
            return parsed
        if len(parsed.regressors) != 1 or parsed.effects:
            raise ValueError(
                "An autoregression's formula names one series, as in 'np.log(rate)', or that "
                f"and outside regressors, as in 'infl ~ unemp'; got {formula!r}."
            )
        return Formula(parsed.regressors[0], ())

    @classmethod
    def from_observations(cls, data: Observations, keywords: Mapping[str, Any]) -> Self:
        return cls(data, **keywords)


def _read_lags(lags: Any) -> tuple[int, ...]:
    listed = np.ndim(lags) == 1 and len(lags) > 0
    given = [
        whole_number(lag, "lags", 1, ", a list of them, or 'cv'")
        for lag in (lags if listed else [lags])
    ]
    count = len(given) if listed else given[0]
    limits.COLUMNS.check(count, f"The number of regressors, {count},")
    if len(set(given)) < len(given):
        raise ValueError(f"lags must differ from each other; got {lags!r}.")
    return tuple(given) if listed else tuple(range(1, given[0] + 1))
