"""A fitted model."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from ..alerts import warn
from ..arrays import Floats, Seed
from ..bandwidth.selection import Choice
from ..inference.residuals import Diagnostics, diagnose
from ..inference.uncertainty import Uncertainty
from ..kinds import SINGLE, Bandwidth
from ..sample.new_rows import needed_columns, read_points
from ..smoothing.weights import Rule
from ..timeline import dot
from . import slices
from .bandwidths import spread_out
from .hypotheses import Hypotheses
from .margins import MarginalEffects
from .options import lists_options, one_of, read_alpha, whole_number
from .oracle import Oracle
from .plotting import Plots
from .points import Points, Vector
from .prediction import PredictionResults
from .recurrence import Recurrence, measure_recurrence
from .saving import Stored, save

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

    from .base import Model


class NPResults(Stored, Hypotheses, Oracle, Plots):
    """The results of a kernel regression, as returned by ``fit``.

    Each quantity is computed when first asked for. A model built from pandas objects or a formula
    gives labelled output, and one built from arrays gives arrays.

    Attributes
    ----------
    model : Model
        The model that was fitted.
    """

    def __init__(self, model: "Model[Any]", uncertainty: Uncertainty) -> None:
        self.model, self._uncertainty, self._estimate = model, uncertainty, uncertainty.estimate
        self._sample = model._sample

    @property
    def bw(self) -> Vector:
        """The mean's bandwidth for each regressor. A category's is its other levels' weight."""
        return self._by_regressor(self._estimate.bw, "bw")

    @property
    def bw_var(self) -> Vector:
        """The variance's bandwidth, with one entry for each regressor."""
        return self._by_regressor(self._estimate.bw_var, "bw_var")

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self.model._options.kernel

    @property
    def degree(self) -> int:
        """The degree of the local polynomial, as given or as chosen."""
        return self._estimate.degree

    @property
    def leave_out(self) -> int:
        """The periods that cross-validation left out on each side of a row."""
        return self.model._regression.selector.leave_out

    @property
    def cov_type(self) -> str:
        """The kind of standard errors."""
        return self._uncertainty.cov_type

    @property
    def cv(self) -> float:
        """The mean's cross-validation criterion at `bw`."""
        return self._estimate.mean_choice.value

    @property
    def cv_var(self) -> float:
        """The variance's cross-validation criterion at `bw_var`."""
        return self._estimate.variance_choice.value

    @cached_property
    def cv_path(self) -> pd.DataFrame:
        """Every bandwidth tried for the mean: bw, degree, cv, and cv's excess over its minimum."""
        return self._path(self._estimate.mean_choice)

    @cached_property
    def cv_var_path(self) -> pd.DataFrame:
        """The same as `cv_path`, for the variance."""
        return self._path(self._estimate.variance_choice)

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return len(self._sample.y)

    @property
    def n_visits(self) -> int:
        """T_n(C), the number of rows whose regressor lies in the compact set."""
        return self.model._regression.engine.n_visits

    @cached_property
    def df_model(self) -> float:
        """The effective number of parameters: the trace of the smoother matrix."""
        engine = self.model._regression.engine
        return engine.linear_fit(self._estimate.bw, Rule(self.degree), None).trace()

    @cached_property
    def rsquared(self) -> float:
        """One less the residual over the total sum of squares. It is 1 for a constant response."""
        residuals, centred = self._estimate.residuals, self._sample.y - self._sample.y.mean()
        return 1 - dot(residuals, residuals) / (dot(centred, centred) or 1.0)

    @property
    def params(self) -> NoReturn:
        """A kernel regression has none: see `get_curve` and `get_margeff`."""
        raise AttributeError(
            "A kernel regression has no params. Use get_curve() for the fitted function and "
            "get_margeff() for its slope."
        )

    @property
    def fittedvalues(self) -> Vector:
        """The fitted mean in each row."""
        return self._at_sample.label(self._estimate.fitted, "fittedvalues")

    @property
    def resid(self) -> Vector:
        """The response less the fitted mean."""
        return self._at_sample.label(self._estimate.residuals, "resid")

    @property
    def resid_cv(self) -> Vector:
        """The response less the fit made without that row and its left-out block."""
        return self._at_sample.label(self._estimate.left_out_residuals, "resid_cv")

    @property
    def bse(self) -> Vector:
        """The standard error of each fitted value."""
        return self._sample_prediction.se_mean

    @lists_options
    def conf_int(
        self,
        alpha: float = 0.05,
        *,
        bias_correct: bool = True,
        uniform: bool = False,
        rng: Seed = 0,
    ) -> Floats | pd.DataFrame:
        """Return confidence intervals for the mean in each row.

        They are bias-corrected by default, so they are not ``fittedvalues +/- z * bse``.

        Parameters
        ----------
        alpha, bias_correct, uniform, rng
            As in `PredictionResults.summary_frame`.

        Returns
        -------
        DataFrame or ndarray
            The lower and upper limits.
        """
        prediction = self._sample_prediction
        return prediction.conf_int(alpha, bias_correct=bias_correct, uniform=uniform, rng=rng)

    @lists_options
    def predict(self, exog: Any = None) -> Vector:
        """Evaluate the fitted mean.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            Values of the regressors, to which no lag is applied. A formula model takes the
            untransformed columns. The default is the sample.

        Returns
        -------
        Series or ndarray
            One value for each row of `exog`, and NaN where that is missing.

        Warns
        -----
        ExtrapolationWarning
            If any point lies outside the sample's range or in a gap.
        """
        return self.get_prediction(exog).predicted_mean

    @lists_options
    def predict_variance(self, exog: Any = None) -> Vector:
        """Evaluate the fitted conditional variance.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        Series or ndarray
            The kernel mean of the squared residuals, at `bw_var`.
        """
        points = self._points(exog, self._estimate.bw_var)
        return points.label(self._estimate.variance(points.known), "variance")

    @lists_options
    def get_prediction(self, exog: Any = None) -> PredictionResults:
        """Evaluate the mean and variance, with standard errors and intervals.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        PredictionResults
            Its ``summary_frame()`` holds everything in one table.
        """
        return (
            self._sample_prediction if exog is None else PredictionResults(self, self._points(exog))
        )

    @lists_options
    def get_curve(
        self, points: int = 100, *, regressor: Any = None, at: Mapping[str, Any] | None = None
    ) -> PredictionResults:
        """Evaluate the fit on an even grid over one regressor's range, or at a category's levels.

        Parameters
        ----------
        points : int
            The size of the grid.
        regressor : str or int, optional
            Its name or position. The default is the first.
        at : dict, optional
            Where to hold other regressors, by name and on the modelled scale. The default is each
            one's median or commonest level.

        Returns
        -------
        PredictionResults
            Indexed by the regressor, on the scale on which it is modelled.
        """
        k = slices.position_of(self.model, regressor)
        grid = slices.grid_along(self.model, k, whole_number(points, "points", 2))
        held = None if at is None else slices.typical_point(self.model, at)
        return PredictionResults(self, slices.along(self.model, k, grid, held))

    @lists_options
    def get_margeff(self, at: Any = "overall") -> MarginalEffects:
        """Estimate the slope of the mean with respect to each modelled, continuous regressor.

        Parameters
        ----------
        at : {"overall", "mean", "median", "all"} or array_like
            The average over the sample; the slope at the regressors' means or medians (and
            commonest levels), or in every row; or values, given as in `predict`.

        Returns
        -------
        MarginalEffects
            Its ``summary_frame()`` has slopes, errors and intervals.
        """
        if not isinstance(at, str):
            points = self._points(at)
            if not isinstance(at, pd.Series | pd.DataFrame):
                points = slices.labelled_by_value(self.model, points.values)
            return MarginalEffects(self, points)
        if one_of(at, ("overall", "mean", "median", "all"), "at") == "overall":
            return MarginalEffects(self, None, "average")
        if at == "all":
            return MarginalEffects(self, self._at_sample)
        centre = slices.typical_point(self.model, mean=at == "mean")
        centre = centre if self.model._kinds == SINGLE else centre[None]
        return MarginalEffects(self, slices.labelled_by_value(self.model, centre), at)

    @lists_options
    def recurrence(self, kpss_lags: int | str = "auto", *, regressor: Any = None) -> Recurrence:
        """Describe how persistent a regressor is. Nothing in the fit depends on the answer.

        Parameters
        ----------
        kpss_lags : int or "auto"
            The lags of the KPSS test's long-run variance.
        regressor : str or int, optional
            Its name or position. The default is the first continuous one.

        Returns
        -------
        Recurrence
            T_n(C), the recurrence index, the AR root, and the ADF and KPSS tests.
        """
        return measure_recurrence(self.model, kpss_lags, regressor)

    @lists_options
    def summary(self, alpha: float = 0.05, *, title: str | None = None) -> "Summary":
        """Summarise the fit.

        Parameters
        ----------
        alpha : float
            One less the intervals' confidence level.
        title : str, optional
            Replaces the default title.

        Returns
        -------
        statsmodels.iolib.summary.Summary
            Prints as text, and has ``as_latex``, ``as_html`` and ``as_csv``.
        """
        from .summary import summarise

        return summarise(self, read_alpha(alpha), title)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the results, with the data that they use, for `nprecur.load`.

        Parameters
        ----------
        path : str or path
            An existing file is replaced only once the new one is complete.

        Raises
        ------
        ValueError
            If the formula uses something that another process could not import.
        """
        save(self, path)

    def __repr__(self) -> str:
        timing = " ".join(self.model._timing())
        bw = ", ".join(f"{each:.4g}" for each in np.ravel(self._estimate.bw))
        return f"<{type(self).__name__}: {timing}, bw={bw}; see .summary()>"

    @cached_property
    def _at_sample(self) -> Points:
        return Points(self._sample.x, self.model._labels, self.model._data.labelled, complete=True)

    @cached_property
    def _sample_prediction(self) -> PredictionResults:
        return PredictionResults(self, self._at_sample)

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self._estimate.residuals, self._sample.timeline)

    @property
    def _is_exact(self) -> bool:
        """Whether the residuals are only rounding, so that patterns in them mean nothing."""
        return self.rsquared > 1 - 1e-12

    def _own_notes(self) -> list[str]:
        """Return summary notes particular to the kind of model."""
        return []

    def _shock_correlation(self) -> float | None:
        return None

    def _read_points(self, exog: Any) -> tuple[Floats, pd.Index | None]:
        data = self.model._data
        wanted = needed_columns(data.variables)
        if (
            isinstance(exog, pd.Series)
            and exog.name == data.endog_name
            and exog.name not in (*wanted, None)
        ):
            raise ValueError(f"exog is named {exog.name!r}, like the response. Pass {wanted[0]!r}.")
        return read_points(exog, data.variables)

    def _warn_if_stale(self, origin: int) -> None:
        """Say so when a forecast, which has no label to show it, starts before the last row."""
        data = self.model._data
        if not data.labelled and data.axis.periods is None and origin < len(data.exog) - 1:
            warn(
                f"The last {len(data.exog) - 1 - origin} values are missing, so the forecast is "
                f"made from position {origin}.",
                UserWarning,
            )

    def _points(self, exog: Any, bw: Bandwidth | None = None) -> Points:
        if exog is None:
            return self._at_sample
        values, labels = self._read_points(exog)
        points = Points(values, labels, labels is not None or self.model._data.labelled)
        slices.require_seen_levels(self.model, points.known)
        points.check_extrapolation(self._uncertainty, bw)
        return points

    def _by_regressor(self, bw: Bandwidth, name: str) -> Vector:
        values = np.ravel(bw)
        return (
            pd.Series(values, self.model.exog_names, name=name)
            if self.model._data.labelled
            else values
        )

    def _path(self, choice: Choice) -> pd.DataFrame:
        path = pd.DataFrame(
            spread_out("bw", bw, self.model.exog_names) | {"degree": degree, "cv": value}
            for bw, degree, value in choice.path()
        )
        return path.assign(excess=path["cv"] - path["cv"].min())
