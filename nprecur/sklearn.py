"""The estimator as a scikit-learn regressor. It needs ``pip install "nprecur[sklearn]"``."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .arrays import Floats
from .models.cross_series import NPRegression
from .sample.aligned import MIN_ROWS

_MOST_JOINT = 3


class KernelRegressor(RegressorMixin, BaseEstimator):
    """`NPRegression` for pipelines and grid searches. The rows are taken to be in time order.

    Parameters
    ----------
    bw : "cv", float or array_like
        As in ``NPRegression.fit``.
    kernel, degree, adaptive, leave_out
        As in `NPRegression`.
    additive : bool, optional
        Whether each feature has a smooth term of its own, or all share one kernel. By default they
        share one if there are at most three.

    Attributes
    ----------
    results_ : NPResults or None
        The fit, whose regressors are named x0, x1, ... It is None if no feature varies.

    Examples
    --------
    >>> import nprecur as npr
    >>> data = npr.datasets.load_returns()
    >>> npr.sklearn.KernelRegressor().fit(data[["dp"]], data["ret"]).predict(data[["dp"]]).shape
    (557,)
    """

    def __init__(
        self,
        bw: Any = "cv",
        *,
        kernel: str = "gaussian",
        degree: int | str | None = None,
        adaptive: bool | None = None,
        leave_out: int | str = "auto",
        additive: bool | None = None,
    ) -> None:
        self.bw = bw
        self.kernel = kernel
        self.degree = degree
        self.adaptive = adaptive
        self.leave_out = leave_out
        self.additive = additive

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the bandwidths.

        Parameters
        ----------
        X, y : array_like
            The features and the response. Constant features are ignored.
        """
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=MIN_ROWS)
        self.varying_ = np.flatnonzero(np.ptp(X, axis=0) > 0)
        self.mean_ = float(np.mean(y))
        self.results_ = None
        if columns := self._columns(X):
            additive = len(columns) > _MOST_JOINT if self.additive is None else self.additive
            formula = "y ~ " + " + ".join(f"s({name})" if additive else name for name in columns)
            options = {
                name: getattr(self, name) for name in ("kernel", "degree", "adaptive", "leave_out")
            }
            self.results_ = NPRegression.from_formula(
                formula, columns | {"y": y}, eval_env={}, **options
            ).fit(self.bw)
        return self

    def predict(self, X: Any) -> Floats:
        """Evaluate the fitted mean.

        Parameters
        ----------
        X : array_like
            The features.
        """
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        if self.results_ is None:
            return np.full(len(X), self.mean_)
        return self.results_.core.estimate.mean(X[:, self.varying_], nearest_if_empty=True)

    def _columns(self, features: Floats) -> dict[str, Floats]:
        return {f"x{k}": features[:, k] for k in self.varying_}
