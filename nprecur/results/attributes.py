"""What a fit chose, and its values in the sample."""

from typing import NoReturn, Protocol

import numpy as np
import pandas as pd

from ..estimators.estimate import Curve
from ..kinds import Bandwidth
from ..lazy import cached_property
from .fitted import Fitted
from .points import Vector


class Saves(Protocol):
    """What results need of their model."""

    def to_bytes(self, fitted: Fitted | None = None) -> bytes: ...

    def rebuild(self, fitted: Fitted | None = None) -> object: ...

    def reduce(self, fitted: Fitted | None = None) -> tuple[object, ...]: ...


class FitAttributes:
    """The base of `NPResults`, and of each group of its methods."""

    def __init__(self, model: Saves, core: Fitted) -> None:
        self.model = model
        self.core = core
        self._frame = core.frame
        self._estimate = core.estimate

    @property
    def bw(self) -> Vector:
        """The mean's bandwidth for each regressor. A category's is its other levels' weight."""
        return self._by_regressor(self._estimate.choice.bw, "bw")

    @property
    def bw_var(self) -> Vector:
        """The variance's bandwidth, with one entry for each regressor."""
        return self._by_regressor(self._estimate.bw_var, "bw_var")

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self.core.problem.settings.kernel

    @property
    def degree(self) -> int:
        """The degree of the local polynomial, as given or as chosen."""
        return self._estimate.choice.degree

    @property
    def leave_out(self) -> int:
        """The periods that cross-validation left out on each side of a row."""
        return self._estimate.regression.selector.leave_out

    @property
    def cov_type(self) -> str:
        """The kind of standard errors."""
        return self.core.uncertainty.cov_type

    @property
    def cv(self) -> float:
        """The mean's cross-validation criterion at `bw`."""
        return self._estimate.mean_curve.cv()

    @property
    def cv_var(self) -> float:
        """The variance's cross-validation criterion at `bw_var`."""
        return self._estimate.variance_curve.cv()

    @cached_property
    def cv_path(self) -> pd.DataFrame:
        """Every bandwidth tried for the mean: bw, degree, cv, and cv's excess over its minimum."""
        return self._path(self._estimate.mean_curve)

    @cached_property
    def cv_var_path(self) -> pd.DataFrame:
        """The same as `cv_path`, for the variance."""
        return self._path(self._estimate.variance_curve)

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return len(self._frame.sample.y)

    @property
    def n_visits(self) -> int:
        """T_n(C), the number of rows whose regressor lies in the compact set."""
        return self._estimate.regression.n_visits

    @property
    def df_model(self) -> float:
        """The effective number of parameters: the trace of the smoother matrix."""
        return self.core.df_model

    @property
    def rsquared(self) -> float:
        """One less the residual over the total sum of squares. It is 1 for a constant response."""
        return self.core.rsquared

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
        return self.core.at_sample.label(self._estimate.fitted, "fittedvalues")

    @property
    def resid(self) -> Vector:
        """The response less the fitted mean."""
        return self.core.at_sample.label(self._estimate.residuals, "resid")

    @property
    def resid_cv(self) -> Vector:
        """The response less the fit made without that row and its left-out block."""
        return self.core.at_sample.label(self._estimate.mean_curve.left_out_residuals, "resid_cv")

    def _by_regressor(self, bw: Bandwidth, name: str) -> Vector:
        labelled = self._frame.data.labelled
        return pd.Series(bw, self._frame.names, name=name) if labelled else np.array(bw)

    def _path(self, curve: Curve) -> pd.DataFrame:
        path = pd.DataFrame(
            self._frame.by_regressor("bw", bw) | {"degree": degree, "cv": curve.cv(bw, degree)}
            for degree, tried in curve.choice.tried.items()
            for bw in sorted(tried)
        )
        return path.assign(excess=path["cv"] - path["cv"].min())
