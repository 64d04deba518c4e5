"""Predictive regression at any horizon."""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..bandwidth.feasible import Limits
from ..inference.shocks import OnePeriod
from ..sample.aligned import in_time_order, summed
from ..sample.observations import from_arrays
from ..smoothing.sorting import unsort
from ..timeline import Timeline
from .base import Model, documents_common_options
from .options import lists_options, read_options, whole_number
from .predictive_results import NPPredictiveResults


@documents_common_options
class NPPredictiveRegression(Model[NPPredictiveResults]):
    r"""Kernel regression of the next `horizon` returns on today's predictor.

    .. math:: r_{t+1} + \dots + r_{t+\tau} = \mu(x_t) + \sigma(x_t)\, u_{t+\tau}

    Rows are labelled by the origin t. Cross-validation and intervals allow for the overlap.

    Parameters
    ----------
    endog : array_like
        One-period returns. Use log returns, since they are added up.
    exog : array_like or DataFrame
        One or more predictors on the same dates, not lagged.
    horizon : int
        How many periods of returns to add up.
    {common}

    Examples
    --------
    >>> import nprecur as npr
    >>> data = npr.datasets.load_returns()
    >>> res = npr.NPPredictiveRegression.from_formula("ret ~ dp", data, horizon=36).fit()
    >>> res.leave_out, res.cov_type
    (36, 'overlap')
    """

    _results = NPPredictiveResults
    _shift_option = "horizon"

    @lists_options
    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        horizon: int = 1,
        kernel: str = "gaussian",
        degree: int | str = 0,
        compact_set: Limits | None = None,
        leave_out: int | str = "auto",
        dates: Any = None,
        freq: Any = None,
        missing: str = "drop",
    ) -> None:
        chosen = read_options(kernel, degree, compact_set, leave_out, missing)
        horizon = whole_number(horizon, "horizon", 1)
        self._build(from_arrays(endog, exog, dates, freq), chosen, horizon=horizon)

    @property
    def horizon(self) -> int:
        """How many periods of returns are added up."""
        return self._horizon

    def _response_label(self) -> str:
        return summed(self.endog_names, self._horizon)

    def _at_one_period(self) -> Model[Any]:
        return self if self._horizon == 1 else self._short

    @cached_property
    def _short(self) -> Model[Any]:
        # A block that the user gave for overlapping sums says nothing about one-period returns.
        chosen = self._options._replace(leave_out="auto")
        return NPPredictiveRegression(self._data, None, **chosen._asdict())

    def _one_period(self) -> OnePeriod:
        series = in_time_order(self._data)
        origins = unsort(np.arange(len(series.endog)), series.positions)[self._sample.positions]
        return OnePeriod(series.endog, series.exog, series.earlier(1), origins, self._horizon)

    def _automatic_leave_out(self, x: Floats, timeline: Timeline) -> int | str:
        return self._horizon if self._horizon > 1 else super()._automatic_leave_out(x, timeline)
