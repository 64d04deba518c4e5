"""What a fit chose, and its values in the sample."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, Protocol

import numpy as np
import pandas as pd

from ..bandwidth.search import Choice
from ..kinds import Bandwidth
from ..lazy import cached_property
from .fitted import Fitted
from .points import Vector


class Saves(Protocol):
    """What results need of their model."""

    def to_bytes(self, fitted: Fitted | None = None) -> bytes: ...

    def rebuild(self, fitted: Fitted | None = None) -> object: ...

    def reduce(self, fitted: Fitted | None = None) -> tuple[object, ...]: ...

    def refit(
        self, fitted: Fitted, data: object, exog: object, options: Mapping[str, Any], appends: bool
    ) -> Any: ...


class FitAttributes:
    """The base of `NPResults`, and of each group of its methods."""

    def __init__(self, model: Saves, core: Fitted) -> None:
        self.model = model
        self.core = core
        self._frame = core.frame
        self._estimate = core.estimate

    @property
    def bw(self) -> Vector:
        """The mean's bandwidth for each smoothed regressor, where rows are of typical density.

        A category's is the weight of its other levels.
        """
        return self._by_regressor(self._estimate.choice.bw, self._frame.smoothed, "bw")

    @property
    def bw_var(self) -> Vector:
        """The variance's bandwidth, with one entry for each regressor."""
        return self._by_regressor(
            self._estimate.variance.choice.bw, range(len(self._frame.kinds)), "bw_var"
        )

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self.core.problem.settings.kernel

    @property
    def degree(self) -> int:
        """The degree of the local polynomial, as given or as chosen. Of several, the highest."""
        return self._estimate.choice.degree

    @property
    def adaptive(self) -> bool:
        """Whether windows widen where rows are sparse."""
        return self._estimate.choice.adaptive

    @property
    def leave_out(self) -> int:
        """The periods that cross-validation left out on each side of a row."""
        return self._estimate.regression.block

    @property
    def cov_type(self) -> str:
        """The kind of standard errors."""
        return self.core.cov_type

    @property
    def cv(self) -> float:
        """The mean's cross-validation criterion at `bw`."""
        return self._estimate.mean.cv(self.leave_out)

    @property
    def cv_var(self) -> float:
        """The variance's cross-validation criterion at `bw_var`: QLIKE, or the paper's squares."""
        variance = self._estimate.variance
        return variance.cv(variance.choice.bw)

    @cached_property
    def cv_path(self) -> pd.DataFrame:
        """Every bandwidth tried for the mean: bw, degree, cv, and cv's excess over its minimum."""
        return self._path(self._estimate.choice, self._estimate.cv_at)

    @cached_property
    def cv_var_path(self) -> pd.DataFrame:
        """The same as `cv_path`, for the variance."""
        return self._path(
            self._estimate.variance.choice, lambda bw, degree: self._estimate.variance.cv(bw)
        )

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return len(self._frame.sample.y)

    @property
    def n_visits(self) -> int:
        """T_n(C), the number of rows whose regressor lies in the compact set."""
        return self._estimate.rows.n_visits

    @property
    def df_model(self) -> float:
        """The effective number of parameters: the trace of the smoother matrix."""
        return self._estimate.mean.freedom

    @property
    def rsquared(self) -> float:
        """One less the residual over the total sum of squares. It is 1 for a constant response."""
        return self.core.rsquared

    @property
    def params(self) -> NoReturn:
        """A kernel regression has none: see `get_curve` and `get_margeff`."""
        raise AttributeError(
            "A kernel regression has no params. Use get_curve() for the fitted function, "
            "get_margeff() for its slope, and linear.params for linear terms."
        )

    @property
    def fittedvalues(self) -> Vector:
        """The fitted mean in each row."""
        return self.core.at_sample.label(self._estimate.mean.fitted, "fittedvalues")

    @property
    def resid(self) -> Vector:
        """The response less the fitted mean."""
        return self.core.at_sample.label(self._estimate.mean.residuals, "resid")

    @property
    def resid_cv(self) -> Vector:
        """The response less the fit made without that row and its left-out block."""
        return self.core.at_sample.label(
            self._estimate.mean.left_out_residuals(self.leave_out), "resid_cv"
        )

    def _by_regressor(self, bw: Bandwidth, positions: Sequence[int], name: str) -> Vector:
        values = np.take(bw, positions)
        return (
            pd.Series(values, [self._frame.names[k] for k in positions], name=name)
            if self._frame.data.labelled
            else values
        )

    def _path(self, choice: Choice, criterion: Callable[[Bandwidth, int], float]) -> pd.DataFrame:
        path = pd.DataFrame(
            self._frame.by_regressor("bw", bw) | {"degree": degree, "cv": criterion(bw, degree)}
            for degree, tried in (choice.tried or {choice.degree: [choice.bw]}).items()
            for bw in sorted(tried)
        )
        return path.assign(excess=path["cv"] - path["cv"].min())
