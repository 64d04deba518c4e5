"""What the three models share. They differ only in how they align their sample."""

import textwrap
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from numpy.typing import ArrayLike

from ..alerts import warn
from ..arrays import Floats
from ..bandwidth.search import Request
from ..estimators.estimate import Estimate
from ..estimators.regression import Regression
from ..frames.model_frame import ModelFrame
from ..options import lists_options, read_missing
from ..results.fitted import Fitted
from ..results.npresults import NPResults
from ..results.problem import Problem
from ..sample import observations
from ..sample.formula import Formula, callers_scope, split_formula
from ..sample.observations import Observations
from ..sample.row_options import RowOptions
from . import new_data, saving
from .bandwidths import PerRegressor
from .settings import read_cov_type, read_degree, read_maxlags, read_settings

_Results = TypeVar("_Results", bound=NPResults)
_Class = TypeVar("_Class", bound=type)

_COMMON_PARAMETERS = """\
kernel : {"gaussian", "epanechnikov", "biweight", "triangular", "uniform"}
    The Gaussian's bandwidth is its standard deviation. The others end one bandwidth away.
degree : {None, 0, 1, 2, "cv"}
    None chooses the degree and the bandwidth together, with adaptive windows; but if a bandwidth
    or its set is given, it means 0. 0 is the Nadaraya-Watson estimator, 1 local linear and 2 local
    quadratic, and "cv" the best of them. Degree 2 needs a single, continuous regressor.
    ``degree=0, leave_out=0`` is the paper's estimator.
adaptive : bool, optional
    Whether windows widen where rows are sparse. By default they do unless a degree or a bandwidth
    is given.
compact_set : (low, high), optional
    The set C over which the criterion is averaged. Rows outside it still enter the fit. For
    several regressors, give a pair or None for each, in a list or by name.
leave_out : int or "auto"
    Periods that cross-validation leaves out on each side of a row. 0 is leave-one-out. "auto"
    allows for overlap, and for whatever dependence the errors show.
weights : str or array_like, optional
    Sampling weights, or the name of their column. Their scale is irrelevant, and 0 removes a row.
groups : str or array_like, optional
    Each row's unit in a panel, or the name of that column. An index of (unit, date) implies it.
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
        self, data: Observations, options: Mapping[str, object], lag: int = 0, horizon: int = 0
    ) -> None:
        if not data.variables:
            raise TypeError(
                "exog must hold one or more regressors. For a series on its own past, use "
                "NPAutoReg."
            )
        self.frame = frame = ModelFrame(data, lag, horizon, read_missing(options["missing"]))
        self.problem = Problem(frame, read_settings(options, frame))
        self.problem.regression.estimator  # noqa: B018 (a job that is too large is refused here)
        if self.problem.terms is not None:
            self.problem.terms.require_distinct()

    @classmethod
    def from_formula(
        cls,
        formula: str,
        data: object,
        subset: object = None,
        *,
        eval_env: object = 0,
        **keywords: object,
    ) -> Self:
        """Build the model from a formula.

        Parameters
        ----------
        formula : str
            ``"y ~ x + z"`` is one joint kernel. Once a term is ``s(x)``, ``s(x, z)`` or
            ``s(z, by=x)``, the terms add up, and the others are linear. ``lag(x, k)`` and
            ``trend()`` follow the time axis. An autoregression can name its series alone.
        data : DataFrame
            A pandas or polars frame, or a dict of columns.
        subset : array_like, optional
            A boolean mask, or index labels. Other rows count as missing.
        eval_env : int or dict
            Where the formula finds your variables and functions: so many calls above the caller,
            or in a dict.
        **keywords
            The model's options.

        Returns
        -------
        Model
            A model that predicts from the untransformed columns.
        """
        scope = callers_scope(eval_env)
        parsed = cls._complete(formula, split_formula(formula, scope))
        observed = observations.from_formula(
            formula, parsed, data, subset, RowOptions.among(keywords), scope
        )
        return cls.from_observations(observed, keywords)

    @classmethod
    def from_observations(cls, data: Observations, keywords: Mapping[str, Any]) -> Self:
        """Build the model from series that have been read already."""
        return cls(data, None, **keywords)  # type: ignore[call-arg]

    @property
    def observations(self) -> Observations:
        """The series as they were read."""
        return self.frame.data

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
            The default is the model's, or else 0. It is required if the model's is "cv".

        Returns
        -------
        float
            The mean squared left-out residual over the compact set.
        """
        frame = self.frame
        regression = self.problem.regression
        bandwidth = PerRegressor(frame.names, frame.kinds, frame.smoothed).bandwidth(bw, "bw")
        own = self.problem.settings.degree or 0
        if degree is None and own == "cv":
            raise ValueError("The model's degree is 'cv', so pass degree=0, 1 or 2 as well as bw.")
        degree = read_degree(own if degree is None else degree, self.frame)
        request = Request(
            regression.request.bounds, degree, bool(self.problem.settings.adaptive), bandwidth
        )
        return regression.estimator.fit(regression.choose(request)).cv(regression.block)

    @lists_options
    def fit(
        self,
        bw: ArrayLike | NPResults = "cv",
        *,
        bw_var: ArrayLike = "cv",
        bw_set: object = None,
        bw_var_set: object = None,
        cov_type: str | None = None,
        cov_kwds: Mapping[str, int] | None = None,
    ) -> _Results:
        r"""Choose the mean's degree and bandwidth. The rest is computed when first asked for.

        .. math:: CV(h) = \frac{1}{T_n(C)} \sum_t (y_t - \hat\mu_{h,-t}(x_t))^2 \, 1\{x_t \in C\}

        With a named degree this is minimised exactly. The default minimises its generalised form,
        with a charge that sends close contests to the simpler fit.

        Parameters
        ----------
        bw, bw_var : "cv", float or array_like
            The bandwidths of the mean and of the variance: one number, or one for each regressor,
            in order or by name. ``np.inf`` gives a global polynomial. A category takes the weight
            of its other levels, from 0 to 1. Results as `bw` lend their whole choice.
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

        References
        ----------
        Bandi, F. M., Corradi, V. and Wilhelm, D. (2016). Possibly nonstationary cross-validation.
        cemmap working paper CWP11/16.
        """
        cov_type = read_cov_type(cov_type, self.problem)
        maxlags = read_maxlags(cov_type, cov_kwds, len(self.endog))
        mean, variance = self.requests(
            self.problem.regression, bw, bw_var, bw_set, bw_var_set, cov_type
        )
        for message in self.problem.terms.tangles() if self.problem.terms else ():
            warn(message, UserWarning)
        return self.carry_out(mean, variance, cov_type, maxlags)

    def requests(
        self,
        regression: Regression,
        bw: object = "cv",
        bw_var: object = "cv",
        bw_set: object = None,
        bw_var_set: object = None,
        cov_type: str | None = None,
    ) -> tuple[Request, Request]:
        """Check the bandwidth options of the mean and the variance."""
        frame = self.frame
        settings = self.problem.settings
        visits = regression.rows.n_visits
        variance = PerRegressor(frame.names, frame.kinds).request(
            bw_var, bw_var_set, "bw_var", visits
        )
        is_open = variance.bw is None and bw_var_set is None
        if isinstance(bw, NPResults):
            other = bw.core.estimate
            smooths = [
                each.layout and each.layout.smooths for each in (regression, other.regression)
            ]
            if (
                bw_set is not None
                or other.rows.kinds != frame.kinds
                or smooths[0] != smooths[1]
                or other.choice.change_from not in (None, *frame.own_lags)
            ):
                raise ValueError(
                    "Results can serve as bw only for the same kinds of regressors and terms, and "
                    "without bw_set."
                )
            mean, held = other.settled()
            return mean, held if is_open else variance
        given = PerRegressor(frame.names, frame.kinds, frame.smoothed).request(
            bw, bw_set, "bw", visits
        )
        is_given = given.bw is not None or bw_set is not None or cov_type == "kt_asymptotic"
        mean = settings.request(given.bounds, is_given)._replace(bw=given.bw)
        is_papers = (mean.degree, mean.adaptive, settings.leave_out, regression.layout) == (
            0,
            False,
            0,
            None,
        )
        return mean, variance._replace(adaptive=is_open and not is_papers)

    def carry_out(
        self, mean: Request, variance: Request, cov_type: str, maxlags: int | None
    ) -> _Results:
        """Fit with options that have been checked."""
        estimate = Estimate(self.problem.regression, mean, variance)
        if mean.bw is None:
            estimate.choice  # noqa: B018 (the search runs here, where the user expects it)
        return self._results(self, Fitted(self.problem, estimate, cov_type, maxlags))

    def refit(
        self, fitted: Fitted, data: object, exog: object, options: Mapping[str, Any], appends: bool
    ) -> _Results:
        """Fit other rows, or more, with the choices of one of this model's fits."""
        observed = new_data.observe(self.observations, data, exog, options, appends, self._complete)
        model = self.from_observations(observed, self.keywords)
        estimate = fitted.estimate
        if model.frame.kinds != self.frame.kinds:
            raise ValueError(
                f"The new data's regressors are {model.frame.kinds}, but the model's are "
                f"{self.frame.kinds}."
            )
        model.problem.regression.saved_block = estimate.regression.block
        return model.carry_out(*estimate.settled(), fitted.cov_type, fitted.maxlags)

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
    def _complete(cls, formula: str, parsed: Formula) -> Formula:
        if parsed.response is None or not parsed.regressors:
            raise ValueError(
                f"The formula {formula!r} needs a response and a regressor, as in 'ret ~ dp'. For "
                "a series on its own past, use NPAutoReg."
            )
        return parsed


AnyModel = Model[Any]


def _read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view
