"""What the three models share. They differ only in how they align their sample."""

import textwrap
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..bandwidth.feasible import BandwidthSet, Bounds
from ..bandwidth.selection import Regression, Request
from ..inference.estimate import Estimate
from ..inference.shocks import OnePeriod
from ..inference.uncertainty import COV_TYPES, OVERLAP_TYPES, Uncertainty
from ..sample import observations
from ..sample.aligned import align
from ..sample.formula import callers_scope, split_formula
from ..sample.observations import Observations
from ..smoothing.kernels import KERNELS
from ..timeline import require_affordable
from . import options
from .options import Options, lists_options
from .results import NPResults
from .saving import Stored

_Results = TypeVar("_Results", bound=NPResults)
_Class = TypeVar("_Class", bound=type)

_COMMON_PARAMETERS = """\
kernel : {"gaussian", "epanechnikov", "biweight", "triangular", "uniform"}
    The Gaussian's bandwidth is its standard deviation. The others end one bandwidth away.
degree : {0, 1, 2, "cv"}
    0 is the Nadaraya-Watson estimator, 1 local linear and 2 local quadratic. "cv" chooses the
    degree together with the bandwidth.
compact_set : (low, high), optional
    The set C over which the criterion is averaged. Rows outside it still enter the fit.
leave_out : int or "auto"
    Periods that cross-validation leaves out on each side of a row. 0 is leave-one-out. "auto"
    takes the horizon if it is above one, and otherwise a block only if the errors are plainly
    autocorrelated.
dates : str or array_like, optional
    The time axis, or the name of the column that holds it. The default is a date, period or
    increasing integer index, and failing that the order of the rows.
freq : str, optional
    The length of one period, such as "M" or "B", if the dates' own spacing should not decide.
missing : {"drop", "raise"}
    What to do about missing values. Lags and horizons are built before rows are dropped."""


def documents_common_options(model: _Class) -> _Class:
    """Put the shared options' descriptions in a model's docstring."""
    text = model.__doc__ or ""
    indent = "    " if "    {common}" in text else ""  # Python 3.13 strips docstrings' indents
    model.__doc__ = text.replace(indent + "{common}", textwrap.indent(_COMMON_PARAMETERS, indent))
    return model


class Model(Stored, Generic[_Results]):
    """A kernel regression on an aligned sample."""

    _results: Callable[..., _Results]
    _shift_option: ClassVar[str]

    def _build(self, data: Observations, chosen: Options, lag: int = 0, horizon: int = 0) -> None:
        self._data, self._options, self._lag, self._horizon = data, chosen, lag, horizon
        self._sample = sample = align(data, lag, horizon, chosen.missing)
        objection = data.axis.objection
        self._regression = Regression(
            sample.y,
            sample.x,
            sample.timeline,
            KERNELS[chosen.kernel],
            chosen.degree,
            chosen.compact_set,
            self._leave_out(),
            objection
            and f"The residuals are autocorrelated, so the fit needs a time axis. {objection}",
        )
        if chosen.compact_set is not None and self._count_visits() == 0:
            raise ValueError(
                f"compact_set={chosen.compact_set} holds no row: {self.exog_names[0]!r} runs from "
                f"{sample.x.min():.6g} to {sample.x.max():.6g}. Widen it, or leave it out."
            )

    @classmethod
    def from_formula(cls, formula: str, data: Any, subset: Any = None, **keywords: Any) -> Self:
        """Build the model from a formula.

        Parameters
        ----------
        formula : str
            Such as ``"ret ~ dp"`` or ``"ret ~ np.log(Q('d/p'))"``, with one term on each side. An
            autoregression takes the series alone. Terms may use your own variables and functions.
        data : DataFrame
            A pandas or polars frame, or a dict of columns.
        subset : array_like, optional
            A boolean mask, or index labels. Other rows count as missing.
        **keywords
            The model's options.

        Returns
        -------
        Model
            A model that predicts from the untransformed columns.
        """
        codes = cls._terms(formula, *split_formula(formula))
        time = keywords.pop("dates", None), keywords.pop("freq", None)
        observed = observations.from_formula(formula, codes, data, subset, *time, callers_scope(1))
        return cls._from_observations(observed, **keywords)

    @property
    def endog(self) -> Floats:
        """The response in the rows used, after any horizon is summed."""
        return _read_only(self._sample.y)

    @property
    def exog(self) -> Floats:
        """The regressor in the rows used, after any lag, as one column."""
        return _read_only(self._sample.x)[:, None]

    @property
    def endog_names(self) -> str:
        """The response's name."""
        return self._data.endog_name or "y"

    @property
    def exog_names(self) -> list[str]:
        """The regressor's name, in a list."""
        return [self._data.exog_name or "x"]

    @property
    def formula(self) -> str | None:
        """The formula, if the model was built from one."""
        return self._data.formula

    @lists_options
    def cv(self, bw: ArrayLike, *, degree: int | None = None) -> float:
        """Evaluate the cross-validation criterion.

        Parameters
        ----------
        bw : float
            Any bandwidth, including ``np.inf``.
        degree : {0, 1, 2}, optional
            The default is the model's. It is required if that is "cv".

        Returns
        -------
        float
            The mean squared left-out residual over the compact set.
        """
        bandwidth = options.read_bandwidth(bw, "bw")
        if degree is None and self._options.degree == "cv":
            raise ValueError("The model's degree is 'cv', so pass degree=0, 1 or 2 as well as bw.")
        degree = options.read_degree(self._options.degree if degree is None else degree)
        return self._regression.selector.criterion(degree).value(bandwidth)

    @lists_options
    def fit(
        self,
        bw: ArrayLike = "cv",
        *,
        bw_var: ArrayLike = "cv",
        bw_set: Bounds | BandwidthSet | None = None,
        bw_var_set: Bounds | BandwidthSet | None = None,
        cov_type: str | None = None,
        cov_kwds: Mapping[str, int] | None = None,
    ) -> _Results:
        """Choose the mean's bandwidth. Everything else is computed when first asked for.

        Parameters
        ----------
        bw, bw_var : "cv" or float
            The bandwidths of the mean and of the variance. ``np.inf`` gives a global polynomial.
        bw_set, bw_var_set : (low, high) or BandwidthSet, optional
            Where to search. The default is every positive bandwidth, infinity included.
        cov_type : {"kt", "kt_asymptotic", "HAC", "hodrick", "overlap"}, optional
            The default is "kt", or "overlap" for a horizon above one. The last two are for
            `NPPredictiveRegression`.
        cov_kwds : dict, optional
            ``{"maxlags": m}``, for "HAC".

        Returns
        -------
        NPResults
            The fitted model.
        """
        mean = options.read_request(bw, bw_set, "bw", self._count_visits)
        variance = options.read_request(bw_var, bw_var_set, "bw_var", self._count_visits)
        cov_type = self._read_cov_type(cov_type)
        maxlags = options.read_maxlags(cov_type, cov_kwds, len(self._sample.y))
        return self._fit(mean, variance, cov_type, maxlags)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {' '.join(self._timing())}, {len(self._sample.y)} rows>"

    def _fit(
        self, mean: Request, variance: Request, cov_type: str, maxlags: int | None
    ) -> _Results:
        estimate = Estimate(self._regression, mean, variance)
        if mean.bw is None:
            estimate.mean_choice  # noqa: B018 (the search runs here, where the user expects it)
        series = self._one_period() if cov_type in OVERLAP_TYPES else None
        return self._results(self, Uncertainty(estimate, cov_type, maxlags, series))

    @classmethod
    def _terms(cls, formula: str, left: str | None, right: str | None) -> tuple[str, str | None]:
        if left is None or right is None:
            raise ValueError(
                f"The formula {formula!r} needs a response and a regressor, as in 'ret ~ dp'. For "
                "a series on its own past, use NPAutoReg."
            )
        return left, right

    @classmethod
    def _from_observations(cls, data: Observations, **keywords: Any) -> Self:
        return cls(data, None, **keywords)  # type: ignore[call-arg]

    def _timing(self) -> tuple[str, str]:
        """Say what is regressed on what, in two phrases."""
        lag = f"-{self._lag}" if self._lag else ""
        return f"{self.endog_names}[t]", f"on {self._data.exog_name or 'x'}[t{lag}]"

    def _one_period(self) -> OnePeriod | None:
        return None

    def _automatic_leave_out(self) -> int | str:
        # In rows sorted by the regressor, autocorrelated residuals are a sign of bias.
        return 0 if self._data.axis.is_cross_section or self._sorted_by_regressor else "auto"

    @cached_property
    def _sorted_by_regressor(self) -> bool:
        sample = self._sample
        periods = sample.timeline.periods
        return _is_sorted(sample.x if periods is None else sample.x[periods.argsort(kind="stable")])

    @property
    def _has_time_axis(self) -> bool:
        axis = self._data.axis
        timed = self._lag or self._horizon or axis.is_dated
        return not axis.objection and bool(timed or not self._sorted_by_regressor)

    @cached_property
    def _labels(self) -> pd.Index | None:
        labels = self._data.axis.labels
        return (
            labels[self._sample.positions] if self._data.labelled and labels is not None else None
        )

    def _leave_out(self) -> int | str:
        given = self._options.leave_out
        leave_out = self._automatic_leave_out() if given == "auto" else given
        if isinstance(leave_out, int) and leave_out > 0:
            self._data.axis.require()
            require_affordable(len(self._sample.y), leave_out, "leave_out")
            if leave_out > self._sample.timeline.longest_block():
                option = f"horizon={self._horizon}" if given == "auto" else f"leave_out={given}"
                raise ValueError(
                    f"{option} is too long for the {len(self._sample.y)} usable rows: with that "
                    "many periods left out on each side, cross-validation has no data for some "
                    "row. Supply more data, or shorten it."
                )
        return leave_out

    def _count_visits(self) -> int:
        rows = self._regression.rows
        return int(rows.stop - rows.start)

    def _read_cov_type(self, cov_type: str | None) -> str:
        if cov_type is None:
            return "overlap" if self._horizon > 1 else "kt"
        cov_type = options.one_of(cov_type, COV_TYPES, "cov_type")
        if cov_type in OVERLAP_TYPES and not self._horizon:
            raise ValueError(
                f"cov_type={cov_type!r} needs the one-period returns of an NPPredictiveRegression. "
                "Use that model, or 'kt', 'kt_asymptotic' or 'HAC'."
            )
        if cov_type == "kt_asymptotic" and self._options.degree != 0:
            raise ValueError("cov_type='kt_asymptotic' holds for degree=0 only. Use 'kt'.")
        if cov_type == "HAC":
            self._data.axis.require()
        return cov_type


def _read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view


def _is_sorted(x: Floats) -> bool:
    """Tell whether x is monotonic, looking at its start first since that nearly always decides."""
    start = x[:16].tolist()
    if start not in (sorted(start), sorted(start, reverse=True)):
        return False
    return bool((x[1:] >= x[:-1]).all() or (x[1:] <= x[:-1]).all())
