"""Predictive regression at any horizon."""

from ..options import lists_options, whole_number
from ..results.predictive_results import NPPredictiveResults
from ..sample.observations import from_arrays
from ..sample.row_options import RowOptions
from .base import Model, documents_common_options


@documents_common_options
class NPPredictiveRegression(Model[NPPredictiveResults]):
    r"""Kernel regression of the next `horizon` returns on today's predictor.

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

    Notes
    -----
    With tau the `horizon`, the model is

    .. math:: r_{t+1} + \dots + r_{t+\tau} = \mu(x_t) + \sigma(x_t)\, u_{t+\tau}.

    Above horizon 1, standard errors are Hodrick's, or larger where the predictors' shocks call for
    it.

    References
    ----------
    Bandi, F. M., Corradi, V. and Wilhelm, D. (2016). Possibly nonstationary cross-validation.
    cemmap working paper CWP11/16.

    Hodrick, R. J. (1992). Dividend yields and expected stock returns: alternative procedures for
    inference and measurement. Review of Financial Studies 5, 357-386.

    Examples
    --------
    >>> import nprecur as npr
    >>> data = npr.datasets.load_returns()
    >>> res = npr.NPPredictiveRegression.from_formula("ret ~ dp", data, horizon=36).fit()
    >>> res.leave_out, res.cov_type
    (36, 'overlap')
    """

    _results = NPPredictiveResults
    _timing_option = "horizon"

    @lists_options
    def __init__(
        self,
        endog: object,
        exog: object,
        *,
        horizon: int = 1,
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
        horizon = whole_number(horizon, "horizon", 1)
        self._build(
            from_arrays(endog, exog, RowOptions(dates, freq, groups, weights)), locals(), 0, horizon
        )

    @property
    def horizon(self) -> int:
        """How many periods of returns are added up."""
        return self.frame.horizon
