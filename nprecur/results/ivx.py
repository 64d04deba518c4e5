"""IVX, the linear benchmark for predictability."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..estimators.least_squares import dummy_levels, linear_design
from ..inference.instruments import IVXEstimate, estimate_ivx
from ..options import lists_options, read_missing, whole_number
from ..sample.aligned import Regressor
from ..sample.model_frame import ModelFrame
from ..sample.observations import from_arrays
from ..timeline import Timeline
from .points import Vector

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


class IVXResults:
    """Slopes and Wald tests that hold however persistent the predictors are, from `ivx`.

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
        self._estimate = estimate
        self._names = names
        self._labelled = frame.data.labelled
        self._timing = frame.timing
        self.wald = estimate.wald
        self.nobs = estimate.nobs
        self.horizon = horizon
        self.df = len(names)

    @property
    def pvalue(self) -> float:
        """The chi-squared p-value of `wald`."""
        return float(_upper_tail(self.df, self.wald))

    @property
    def params(self) -> Vector:
        """The slopes. At any horizon they are on the scale of one period's return."""
        return self._label(self._estimate.slopes.copy(), "params")

    @property
    def bse(self) -> Vector:
        """The slopes' standard errors."""
        return self._label(np.sqrt(np.maximum(self._estimate.covariance.diagonal(), 0)), "bse")

    @property
    def walds(self) -> Vector:
        """The Wald statistic of each slope, given the other predictors."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(
                self._estimate.slopes, self._estimate.slopes / np.asarray(self.bse), 0
            )
        return self._label(ratios * ratios, "wald")

    @property
    def pvalues(self) -> Vector:
        """The p-values of `walds`."""
        return self._label(_upper_tail(1, np.asarray(self.walds)), "pvalues")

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
        notes += ["Slopes are on the scale of one period's return."] * (self.horizon > 1)
        return tables.Report(
            [tables.heading_table("IVX Results", self._timing), overall, each], notes
        )

    def __repr__(self) -> str:
        return f"<IVXResults: wald={self.wald:.3f}, pvalue={self.pvalue:.4g}; see .summary()>"

    def _label(self, values: Floats, name: str) -> Vector:
        return pd.Series(values, self._names, name=name) if self._labelled else values


@lists_options
def ivx(
    endog: object,
    exog: object,
    horizon: int = 1,
    *,
    dates: object = None,
    freq: object = None,
    missing: str = "drop",
) -> IVXResults:
    """Test linear predictability by IVX (Kostakis, Magdalinos and Stamatogiannis, 2015).

    Parameters
    ----------
    endog : array_like
        One-period returns.
    exog : array_like or DataFrame
        One or more predictors on the same dates. They are lagged here. A category becomes dummies.
    horizon : int
        How many periods of returns to add up.
    dates, freq, missing
        As in `NPPredictiveRegression`.

    Returns
    -------
    IVXResults
        It has ``params``, ``wald``, ``pvalue`` and ``summary()``.

    Examples
    --------
    >>> import nprecur as npr
    >>> data = npr.datasets.load_returns()
    >>> npr.ivx(data["ret"], data["dp"], horizon=12).nobs
    545
    """
    data = from_arrays(endog, exog, dates, freq)
    regressors = [Regressor(k) for k in range(len(data.variables))]
    horizon = whole_number(horizon, "horizon", 1)
    return ivx_of(ModelFrame(data, regressors, horizon, missing=read_missing(missing)))


def ivx_of(frame: ModelFrame) -> IVXResults:
    """Run IVX on a model's regressors, as they stood at each origin."""
    series = frame.series
    horizon = max(frame.horizon, 1)
    shifts = [(k, lag if frame.horizon else lag - 1) for k, lag in frame.regressors]
    x = np.column_stack([(series.earlier(lag) if lag else series.exog)[:, k] for k, lag in shifts])
    columns = dummy_levels(x, frame.kinds)
    names = [
        frame.names[k] + ("" if level is None else f"[{frame.value_name(k, level)}]")
        for k, level in columns
    ]
    timeline = Timeline(len(x), None if frame.data.axis.periods is None else series.periods)
    estimate = estimate_ivx(series.endog, linear_design(x, columns), timeline, horizon)
    return IVXResults(estimate, names, frame, horizon)


def _upper_tail(degrees_of_freedom: int, statistic: float | Floats) -> Floats:
    from scipy.special import chdtrc

    return chdtrc(degrees_of_freedom, np.maximum(statistic, 0))
