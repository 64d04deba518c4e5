"""What the three models share. They differ only in how they align their sample."""

import textwrap
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..bandwidth.engine import PRODUCT_DEGREES, engine_for
from ..bandwidth.feasible import Limits
from ..bandwidth.regression import Regression
from ..bandwidth.selection import Request
from ..inference.estimate import Estimate
from ..inference.shocks import OnePeriod
from ..inference.uncertainty import COV_TYPES, OVERLAP_TYPES, Uncertainty
from ..kinds import CONTINUOUS, SINGLE, as_matrix
from ..sample import observations
from ..sample.aligned import align, require_variation
from ..sample.formula import Sides, callers_scope, split_formula
from ..sample.observations import Observations
from ..sample.variables import Variable, names_of
from ..smoothing.kernels import KERNELS
from ..timeline import Timeline, require_affordable
from . import options
from .bandwidths import PerRegressor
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
    degree together with the bandwidth. Degree 2 needs a single, continuous regressor.
compact_set : (low, high), optional
    The set C over which the criterion is averaged. Rows outside it still enter the fit. For
    several regressors, give a pair or None for each, in a list or by name.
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
    _is_autoregression: ClassVar[bool] = False

    def _build(
        self, data: Observations, chosen: Options, lags: tuple[int, ...] = (0,), horizon: int = 0
    ) -> None:
        self._data, self._lags, self._lag, self._horizon = data, lags, max(lags), horizon
        self._sample = sample = align(data, lags, horizon, chosen.missing)
        self._kinds = data.kinds * len(lags)
        require_variation(sample.x, data.variables * len(lags))
        self._per_regressor = PerRegressor(self.exog_names, self._kinds)
        compact_set = self._per_regressor.compact_set(chosen.compact_set)
        self._options = chosen._replace(compact_set=compact_set)
        self._require_degree(chosen.degree)
        self._regression = self._regression_on(sample.y, sample.x, sample.timeline)

    @classmethod
    def from_formula(cls, formula: str, data: Any, subset: Any = None, **keywords: Any) -> Self:
        """Build the model from a formula.

        Parameters
        ----------
        formula : str
            Such as ``"ret ~ dp"`` or ``"ret ~ np.log(Q('d/p')) + C(regime)"``. An autoregression
            takes the series alone. Terms may use your own variables and functions.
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
        """The regressors in the rows used, after any lag. A category is its level's position."""
        return as_matrix(_read_only(self._sample.x))

    @property
    def endog_names(self) -> str:
        """The response's name."""
        return self._data.endog_name or "y"

    @property
    def exog_names(self) -> list[str]:
        """The regressors' names."""
        return names_of(self._variables)

    @property
    def formula(self) -> str | None:
        """The formula, if the model was built from one."""
        return self._data.formula

    @lists_options
    def cv(self, bw: ArrayLike, *, degree: int | None = None) -> float:
        """Evaluate the cross-validation criterion.

        Parameters
        ----------
        bw : float or array_like
            Any bandwidth, including ``np.inf``, or one for each regressor.
        degree : {0, 1, 2}, optional
            The default is the model's. It is required if that is "cv".

        Returns
        -------
        float
            The mean squared left-out residual over the compact set.
        """
        bandwidth = self._per_regressor.bandwidth(bw, "bw")
        if degree is None and self._options.degree == "cv":
            raise ValueError("The model's degree is 'cv', so pass degree=0, 1 or 2 as well as bw.")
        degree = options.read_degree(self._options.degree if degree is None else degree)
        self._require_degree(degree)
        return self._regression.selector.criterion(degree).value(bandwidth)

    @lists_options
    def fit(
        self,
        bw: ArrayLike = "cv",
        *,
        bw_var: ArrayLike = "cv",
        bw_set: Limits | None = None,
        bw_var_set: Limits | None = None,
        cov_type: str | None = None,
        cov_kwds: Mapping[str, int] | None = None,
    ) -> _Results:
        """Choose the mean's bandwidth. Everything else is computed when first asked for.

        Parameters
        ----------
        bw, bw_var : "cv", float or array_like
            The bandwidths of the mean and of the variance: one number, or one for each regressor,
            in order or by name. ``np.inf`` gives a global polynomial. A category takes the weight
            of its other levels, from 0 to 1.
        bw_set, bw_var_set : (low, high) or BandwidthSet, optional
            Where to search, for all the continuous regressors or, in a list, for each regressor.
            The default is every positive bandwidth, infinity included.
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
        mean, variance = self._requests(self._regression, bw, bw_var, bw_set, bw_var_set)
        cov_type = self._read_cov_type(cov_type)
        maxlags = options.read_maxlags(cov_type, cov_kwds, len(self._sample.y))
        return self._fit(mean, variance, cov_type, maxlags)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {' '.join(self._timing())}, {len(self._sample.y)} rows>"

    def _requests(
        self,
        regression: Regression,
        bw: Any = "cv",
        bw_var: Any = "cv",
        bw_set: Any = None,
        bw_var_set: Any = None,
    ) -> tuple[Request, Request]:
        """Check the bandwidth options of the mean and the variance."""
        return (
            self._per_regressor.request(bw, bw_set, "bw", regression.engine),
            self._per_regressor.request(bw_var, bw_var_set, "bw_var", regression.engine),
        )

    def _with_data(self, data: Observations) -> Self:
        """Return the same model for other observations."""
        return self._from_observations(data, **self._keywords())

    def _keywords(self) -> dict[str, Any]:
        return {self._shift_option: getattr(self, self._shift_option), **self._options._asdict()}

    def _fit(
        self, mean: Request, variance: Request, cov_type: str, maxlags: int | None
    ) -> _Results:
        estimate = Estimate(self._regression, mean, variance)
        if mean.bw is None:
            estimate.mean_choice  # noqa: B018 (the search runs here, where the user expects it)
        series = self._one_period() if cov_type in OVERLAP_TYPES else None
        return self._results(self, Uncertainty(estimate, cov_type, maxlags, series))

    @classmethod
    def _terms(cls, formula: str, left: str | None, right: tuple[str, ...]) -> Sides:
        if left is None or not right:
            raise ValueError(
                f"The formula {formula!r} needs a response and a regressor, as in 'ret ~ dp'. For "
                "a series on its own past, use NPAutoReg."
            )
        return left, right

    @classmethod
    def _from_observations(cls, data: Observations, **keywords: Any) -> Self:
        return cls(data, None, **keywords)  # type: ignore[call-arg]

    @property
    def _variables(self) -> tuple[Variable, ...]:
        """The regressors, as a prediction reads them."""
        return self._data.variables

    def _timing(self) -> tuple[str, str]:
        """Say what is regressed on what, in two phrases."""
        return self._response_label(), f"on {', '.join(self._regressor_labels())}"

    def _response_label(self) -> str:
        return f"{self.endog_names}[t]"

    def _regressor_labels(self) -> list[str]:
        return [f"{name}[t{f'-{self._lag}' if self._lag else ''}]" for name in self.exog_names]

    def _one_period(self) -> OnePeriod | None:
        return None

    def _at_one_period(self) -> "Model[Any]":
        """Return the model on which the kernel tests run."""
        return self

    def _block_for_tests(self) -> int:
        """Return the fit's block, or else one for negative autocorrelation, which tests feel."""
        selector, sample = self._regression.selector, self._sample
        if selector.leave_out or not self._has_time_axis:
            return selector.leave_out
        automatic = self._leave_out(sample.x, sample.timeline) == "auto"
        return self._regression.block_needed(selector, -1) if automatic else 0

    def _regression_on(self, y: Floats, x: Floats, timeline: Timeline) -> Regression:
        """Apply the model's options to some rows, and decide nothing by any others."""
        chosen, objection = self._options, self._data.axis.objection
        engine = engine_for(x, self._kinds, KERNELS[chosen.kernel], chosen.compact_set, timeline)
        if chosen.compact_set is not None and not engine.n_visits:
            ranges = " and ".join(
                f"{name!r} runs from {column.min():.6g} to {column.max():.6g}"
                for name, column, kind in zip(
                    self.exog_names, as_matrix(x).T, self._kinds, strict=True
                )
                if kind == CONTINUOUS
            )
            raise ValueError(
                f"compact_set={chosen.compact_set} holds no row: {ranges}. Widen it, or leave it "
                "out."
            )
        if objection:
            objection = (
                f"The residuals are autocorrelated, so the fit needs a time axis. {objection}"
            )
        return Regression(y, engine, chosen.degree, self._leave_out(x, timeline), objection)

    def _require_degree(self, degree: int | str) -> None:
        if self._kinds != SINGLE and degree not in (*PRODUCT_DEGREES, "cv"):
            raise ValueError(
                f"degree={degree} needs a single, continuous regressor. Use 0, 1 or 'cv'."
            )

    def _automatic_leave_out(self, x: Floats, timeline: Timeline) -> int | str:
        # In rows sorted by a regressor, autocorrelated residuals are a sign of bias.
        unordered = self._data.axis.is_cross_section or self._is_sorted_by_regressor(x, timeline)
        return 0 if unordered else "auto"

    def _is_sorted_by_regressor(self, x: Floats, timeline: Timeline) -> bool:
        x = x if timeline.periods is None else x[timeline.periods.argsort(kind="stable")]
        columns = zip(as_matrix(x).T, self._kinds, strict=True)
        return any(_is_sorted(column) for column, kind in columns if kind == CONTINUOUS)

    @cached_property
    def _has_time_axis(self) -> bool:
        axis, sample = self._data.axis, self._sample
        timed = self._lag or self._horizon or axis.is_dated
        return not axis.objection and bool(
            timed or not self._is_sorted_by_regressor(sample.x, sample.timeline)
        )

    @cached_property
    def _labels(self) -> pd.Index | None:
        labels = self._data.axis.labels
        return (
            labels[self._sample.positions] if self._data.labelled and labels is not None else None
        )

    def _leave_out(self, x: Floats, timeline: Timeline) -> int | str:
        given = self._options.leave_out
        leave_out = self._automatic_leave_out(x, timeline) if given == "auto" else given
        if isinstance(leave_out, int) and leave_out > 0:
            self._data.axis.require()
            require_affordable(len(x), leave_out, "leave_out")
            if leave_out > timeline.longest_block():
                option = f"horizon={self._horizon}" if given == "auto" else f"leave_out={given}"
                raise ValueError(
                    f"{option} is too long for the {len(x)} usable rows: with that "
                    "many periods left out on each side, cross-validation has no data for some "
                    "row. Supply more data, or shorten it."
                )
        return leave_out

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
