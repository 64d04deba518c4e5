"""Regression of one series on others."""

from ..options import lists_options, whole_number
from ..results.npresults import NPResults
from ..sample.observations import from_arrays
from ..sample.row_options import RowOptions
from .base import Model, documents_common_options


@documents_common_options
class NPRegression(Model[NPResults]):
    r"""Kernel regression of ``y[t]`` on ``x[t - lag]``, with a cross-validated bandwidth.

    Parameters
    ----------
    endog : array_like
        The response.
    exog : array_like or DataFrame
        One or more regressors, on the same dates. Categorical and text columns are categories.
    lag : int
        How many periods the regressors precede the response.
    {common}

    Notes
    -----
    With j the `lag`, the model is

    .. math:: y_t = \mu(x_{t-j}) + \sigma(x_{t-j})\, u_t.

    For the local constant with one regressor, the cross-validated bandwidth is asymptotically
    optimal whether x is stationary or null recurrent, like a random walk. The other fits are
    supported by simulation.

    References
    ----------
    Bandi, F. M., Corradi, V. and Wilhelm, D. (2016). Possibly nonstationary cross-validation.
    cemmap working paper CWP11/16.

    Examples
    --------
    >>> import nprecur as npr
    >>> res = npr.NPRegression.from_formula("ret ~ dp", npr.datasets.load_returns(), lag=1).fit()
    >>> res.nobs
    556
    """

    _results = NPResults
    _timing_option = "lag"

    @lists_options
    def __init__(
        self,
        endog: object,
        exog: object,
        *,
        lag: int = 0,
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
        lag = whole_number(lag, "lag", 0)
        self._build(
            from_arrays(endog, exog, RowOptions(dates, freq, groups, weights)), locals(), lag
        )

    @property
    def lag(self) -> int:
        """How many periods the regressors precede the response."""
        return self.frame.lag
