"""IVX, the linear benchmark for predictability."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..frames.model_frame import MOST_LEVELS, ModelFrame
from ..inference.instruments import IVXEstimate, estimate_ivx
from ..inference.uncertainty import Estimates
from ..kinds import CONTINUOUS
from ..options import lists_options, read_missing, whole_number
from ..sample.observations import from_arrays
from ..sample.row_options import RowOptions
from ..sums.interface import Rows
from ..timeline import Timeline
from .coefficients import Coefficients, named
from .points import Vector

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


class IVXResults(Coefficients):
    """Slopes and Wald tests that hold however persistent the predictors are, from `ivx`.

    At any horizon, the slopes in ``params`` are on the scale of one period's return.

    Attributes
    ----------
    wald : float
        The statistic of the hypothesis that every slope is zero.
    nobs, horizon, df : int
        The returns used, the periods that each spans, and the number of slopes.
    """

    def __init__(
        self, estimate: IVXEstimate, names: list[str], frame: ModelFrame, horizon: int
    ) -> None:
        super().__init__(named(names, frame.data.labelled), frame.response_name, estimate.nobs)
        self._estimate = estimate
        self._names = names
        self._timing = frame.timing
        self.wald = estimate.wald
        self.horizon = horizon
        self.df = len(names)

    @property
    def pvalue(self) -> float:
        """The chi-squared p-value of `wald`."""
        from scipy.special import chdtrc

        return float(chdtrc(self.df, max(self.wald, 0)))

    @property
    def walds(self) -> Vector:
        """The Wald statistic of each slope, given the other predictors."""
        return self._rows.label(self._ratios**2, "wald")

    def summary(self) -> "Summary":
        """Return the estimates and tests as a printable table."""
        from ..report import tables

        overall = tables.two_column_table(
            [("No. Observations:", str(self.nobs)), ("Horizon:", str(self.horizon))],
            [
                (f"Joint Wald, chi2({self.df}):", tables.fixed(self.wald, 3)),
                ("Prob(Wald):", tables.fixed(self.pvalue, 3)),
            ],
        )
        slopes = [map(tables.number, values) for values in (self.params, self.bse)]
        others = self.walds, self.pvalues, self._estimate.roots, self._estimate.shock_correlations
        columns = [self._names, *slopes, *([tables.fixed(v, 3) for v in part] for part in others)]
        headers = ["", "coef", "std err", "Wald", "P>Wald", "AR root", "shock corr"]
        each = tables.named_table(headers, list(zip(*columns, strict=True)))
        notes = [
            "The method is that of Kostakis, Magdalinos and Stamatogiannis (2015). Its AR roots "
            "are fitted without a constant."
        ]
        if self.horizon > 1:
            notes.append("Slopes are on the scale of one period's return.")
        if self._estimate.is_whitened:
            notes.append("The errors are dependent, and the estimates and tests allow for that.")
        return tables.Report(
            [tables.heading_table("IVX Results", self._timing), overall, each], notes
        )

    def __repr__(self) -> str:
        return f"<IVXResults: wald={self.wald:.3f}, pvalue={self.pvalue:.4g}; see .summary()>"

    @property
    def _estimates(self) -> Estimates:
        return Estimates(
            self._estimate.slopes, np.sqrt(np.maximum(self._estimate.covariance.diagonal(), 0))
        )


@lists_options
def ivx(
    endog: object,
    exog: object,
    horizon: int = 1,
    *,
    weights: object = None,
    groups: object = None,
    dates: object = None,
    freq: object = None,
    missing: str = "drop",
) -> IVXResults:
    r"""Test linear predictability by IVX.

    Parameters
    ----------
    endog : array_like
        One-period returns.
    exog : array_like or DataFrame
        One or more predictors on the same dates. They are lagged here. A category becomes dummies.
    horizon : int
        How many periods of returns to add up.
    weights, groups, dates, freq, missing
        As in `NPPredictiveRegression`.

    Returns
    -------
    IVXResults
        It has ``params``, ``wald``, ``pvalue`` and ``summary()``.

    Notes
    -----
    The instrument is a little less persistent than a random walk, so the Wald test is standard:

    .. math::

        z_t = (1 - n^{-0.95})\, z_{t-1} + \Delta x_t, \qquad
        \hat\beta = \Big(\sum_t z_t \tilde x_t'\Big)^{-1} \sum_t z_t \tilde y_{t+1}.

    A tilde marks sums over the horizon, less their mean. If the errors are autocorrelated, both
    sides are first whitened by their autoregression.

    References
    ----------
    Kostakis, A., Magdalinos, T. and Stamatogiannis, M. P. (2015). Robust econometric inference for
    stock return predictability. Review of Financial Studies 28, 1506-1553.

    Yang, B., Long, W., Peng, L. and Cai, Z. (2020). Testing the predictability of US housing price
    index returns based on an IVX-AR model. Journal of the American Statistical Association 115,
    1598-1619.

    Examples
    --------
    >>> import nprecur as npr
    >>> data = npr.datasets.load_returns()
    >>> npr.ivx(data["ret"], data["dp"], horizon=12).nobs
    545
    """
    data = from_arrays(endog, exog, RowOptions(dates, freq, groups, weights))
    return ivx_of(ModelFrame(data, 0, whole_number(horizon, "horizon", 1), read_missing(missing)))


def ivx_of(frame: ModelFrame, whiten: bool = True) -> IVXResults:
    """Run IVX on a model's regressors, as they stood at each origin."""
    series = frame.series
    axis = frame.data.axis
    horizon = max(frame.horizon, 1)
    x = series.earlier([lag if frame.horizon else lag - 1 for lag in frame.lags])
    columns: dict[str, Floats] = {}
    controls = []
    for k, (name, column) in enumerate(zip(frame.names, x.T, strict=True)):
        if frame.kinds[k] == CONTINUOUS:
            columns[name] = column
        elif len(levels := np.unique(frame.sample.x[:, k])) > MOST_LEVELS:
            controls.append(k)
        else:
            columns |= {
                f"{name}[{frame.value_name(k, level)}]": (column == level) + 0 * column
                for level in levels[1:]
            }
    if not columns:
        raise ValueError(
            f"IVX needs a continuous predictor, or a category with at most {MOST_LEVELS} levels."
        )
    weights = None if frame.data.weights is None else frame.data.weights[series.positions]
    if weights is not None and not frame.horizon:  # They belong to the response's row.
        weights = np.roll(weights, -1)
    timeline = Timeline(len(x), None if axis.periods is None else series.periods, axis.is_panel)
    rows = Rows(
        np.column_stack(list(columns.values())), (CONTINUOUS,) * len(columns), timeline, weights
    )
    return IVXResults(
        estimate_ivx(series.endog, rows, x[:, controls], horizon, whiten),
        list(columns),
        frame,
        horizon,
    )
