"""Regression of one series on another."""

from typing import Any

from ..bandwidth.feasible import Bounds
from ..sample.observations import from_arrays
from .base import Model, documents_common_options
from .options import lists_options, read_options, whole_number
from .results import NPResults


@documents_common_options
class NPRegression(Model[NPResults]):
    r"""Kernel regression of ``y[t]`` on ``x[t - lag]``, with a cross-validated bandwidth.

    .. math:: y_t = \mu(x_{t-j}) + \sigma(x_{t-j})\, u_t

    The bandwidth is optimal whether x is stationary or null recurrent, like a random walk.

    Parameters
    ----------
    endog, exog : array_like
        The response and the regressor, on the same dates.
    lag : int
        How many periods the regressor precedes the response.
    {common}

    Examples
    --------
    >>> import nprecur as npr
    >>> res = npr.NPRegression.from_formula("ret ~ dp", npr.datasets.load_returns(), lag=1).fit()
    >>> res.nobs
    556
    """

    _results = NPResults
    _shift_option = "lag"

    @lists_options
    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        lag: int = 0,
        kernel: str = "gaussian",
        degree: int | str = 0,
        compact_set: Bounds | None = None,
        leave_out: int | str = "auto",
        dates: Any = None,
        freq: Any = None,
        missing: str = "drop",
    ) -> None:
        chosen = read_options(kernel, degree, compact_set, leave_out, missing)
        self._build(from_arrays(endog, exog, dates, freq), chosen, lag=whole_number(lag, "lag", 0))

    @property
    def lag(self) -> int:
        """How many periods the regressor precedes the response."""
        return self._lag
