"""What the three models share. They differ only in how they align their sample."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

from numpy.typing import ArrayLike

from ..arrays import Floats
from ..bandwidth.search import Request
from ..estimators.estimate import Estimate
from ..estimators.regression import Regression
from ..inference.uncertainty import OVERLAP_TYPES, Uncertainty
from ..options import lists_options, read_missing
from ..results.fitted import Fitted
from ..results.npresults import NPResults
from ..results.problem import Problem
from ..sample import observations
from ..sample.aligned import Regressor
from ..sample.formula import Sides, callers_scope, split_formula
from ..sample.model_frame import ModelFrame
from ..sample.observations import Observations
from . import saving
from .bandwidths import PerRegressor
from .settings import read_cov_type, read_degree, read_maxlags, read_settings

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


class Model(Generic[_Results]):
    """A kernel regression on an aligned sample."""

    _results: type[_Results]
    _timing_option: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("nprecur."):
            saving.MODELS[cls.__name__] = cls

    def _build(
        self,
        data: Observations,
        regressors: Sequence[Regressor],
        options: Mapping[str, object],
        horizon: int = 0,
        autoregressive: bool = False,
    ) -> None:
        missing = read_missing(options["missing"])
        self.frame = frame = ModelFrame(data, regressors, horizon, autoregressive, missing)
        self._per_regressor = PerRegressor(frame.names, frame.kinds)
        self.problem = Problem(frame, read_settings(options, frame))
        self.problem.regression.engine  # noqa: B018 (a job that is too large is refused here)

    @classmethod
    def from_formula(
        cls, formula: str, data: object, subset: object = None, **keywords: object
    ) -> Self:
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
        return cls.from_observations(observed, keywords)

    @classmethod
    def from_observations(cls, data: Observations, keywords: Mapping[str, Any]) -> Self:
        """Build the model from series that have been read already."""
        return cls(data, None, **keywords)  # type: ignore[call-arg]

    @property
    def endog(self) -> Floats:
        """The response in the rows used, after any horizon is summed."""
        return _read_only(self.frame.sample.y)

    @property
    def exog(self) -> Floats:
        """The regressors in the rows used, after any lag. A category is its level's position."""
        return _read_only(self.frame.sample.x)

    @property
    def endog_names(self) -> str:
        """The response's name."""
        return self.frame.response_name

    @property
    def exog_names(self) -> list[str]:
        """The regressors' names."""
        return list(self.frame.names)

    @property
    def formula(self) -> str | None:
        """The formula, if the model was built from one."""
        return self.frame.data.formula

    @property
    def keywords(self) -> dict[str, object]:
        """The options that would build this model again from its observations."""
        timing = {self._timing_option: getattr(self, self._timing_option)}
        return timing | self.problem.settings._asdict() | {"missing": self.frame.missing}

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
        own = self.problem.settings.degree
        if degree is None and own == "cv":
            raise ValueError("The model's degree is 'cv', so pass degree=0, 1 or 2 as well as bw.")
        degree = read_degree(own if degree is None else degree, self.frame)
        return self.problem.regression.selector.criterion(degree).value(bandwidth)

    @lists_options
    def fit(
        self,
        bw: ArrayLike = "cv",
        *,
        bw_var: ArrayLike = "cv",
        bw_set: object = None,
        bw_var_set: object = None,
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
        mean, variance = self.requests(self.problem.regression, bw, bw_var, bw_set, bw_var_set)
        cov_type = read_cov_type(cov_type, self.problem)
        maxlags = read_maxlags(cov_type, cov_kwds, len(self.endog))
        return self.carry_out(mean, variance, cov_type, maxlags)

    def requests(
        self,
        regression: Regression,
        bw: object = "cv",
        bw_var: object = "cv",
        bw_set: object = None,
        bw_var_set: object = None,
    ) -> tuple[Request, Request]:
        """Check the bandwidth options of the mean and the variance."""
        return (
            self._per_regressor.request(bw, bw_set, "bw", regression.n_visits),
            self._per_regressor.request(bw_var, bw_var_set, "bw_var", regression.n_visits),
        )

    def carry_out(
        self, mean: Request, variance: Request, cov_type: str, maxlags: int | None
    ) -> _Results:
        """Fit with options that have been checked."""
        estimate = Estimate(self.problem.regression, mean, variance)
        if mean.bw is None:
            estimate.choice  # noqa: B018 (the search runs here, where the user expects it)
        series = self.problem.one_period_series if cov_type in OVERLAP_TYPES else None
        uncertainty = Uncertainty(estimate, cov_type, maxlags, series)
        return self._results(self, Fitted(self.problem, uncertainty))

    def to_bytes(self, fitted: Fitted | None = None) -> bytes:
        """Return the saved form of the model, or of one of its fits."""
        return saving.pack(saving.state_of(self, fitted))

    def reduce(self, fitted: Fitted | None = None) -> tuple[object, ...]:
        """Return what `pickle` needs for the model, or for one of its fits."""
        return saving.loads, (self.to_bytes(fitted),)

    def rebuild(self, fitted: Fitted | None = None) -> object:
        """Copy the model, or one of its fits. The arrays are never written to, and are shared."""
        return saving.rebuild(saving.state_of(self, fitted, in_memory=True))

    def __reduce__(self) -> tuple[object, ...]:
        return self.reduce()

    def __deepcopy__(self, memo: dict[int, object]) -> object:
        return self.rebuild()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {' '.join(self.frame.timing)}, {len(self.endog)} rows>"

    @classmethod
    def _terms(cls, formula: str, left: str | None, right: tuple[str, ...]) -> Sides:
        if left is None or not right:
            raise ValueError(
                f"The formula {formula!r} needs a response and a regressor, as in 'ret ~ dp'. For "
                "a series on its own past, use NPAutoReg."
            )
        return left, right


AnyModel = Model[Any]


def _read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view
