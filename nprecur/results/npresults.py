"""A fitted model."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..estimators.fit import mean_square
from ..estimators.oracle import optimality
from ..files import write_whole
from ..frames.model_frame import RegressorKey
from ..lazy import cached_property
from ..options import lists_options, read_alpha, whole_number
from ..sample.columns import to_floats
from .effects import TermEffect, find_term
from .forecasting import Forecasting
from .hypotheses import Hypotheses
from .linear import LinearTerms
from .prediction import PredictionResults
from .recurrence import Recurrence, measure_recurrence

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

Function = Callable[[Floats], ArrayLike]


class NPResults(Hypotheses, Forecasting):
    """The results of a kernel regression, as returned by ``fit``.

    Each quantity is computed when first asked for. A model built from pandas objects or a formula
    gives labelled output, and one built from arrays gives arrays.

    Attributes
    ----------
    model : Model
        The model that was fitted.
    """

    @cached_property
    def linear(self) -> LinearTerms:
        """The linear terms, with ``params``, ``bse``, ``pvalues`` and ``conf_int()``."""
        return LinearTerms(self.core)

    @lists_options
    def get_effect(self, term: str | int, points: int = 100) -> PredictionResults:
        r"""Evaluate one term on an even grid.

        Parameters
        ----------
        term : str or int
            A term as written, such as ``"s(x)"``, which is centred over the sample. With a
            continuous ``by`` variable, the effect is its coefficient. For a regressor in a joint
            kernel, it is the fit averaged over the other regressors' rows: all of them up to 1,000
            rows, and beyond that an even selection.
        points : int
            The size of the grid.

        Returns
        -------
        PredictionResults
            Indexed by the term's regressors.

        Notes
        -----
        The effect of a term in x, with the other regressors held at any z, is

        .. math:: \hat m(x) = \hat\mu(x, z) - \frac1n \sum_i \hat\mu(x_i, z).

        References
        ----------
        Buja, A., Hastie, T. and Tibshirani, R. (1989). Linear smoothers and additive models.
        Annals of Statistics 17, 453-510.
        """
        return PredictionResults(
            TermEffect(self.core, find_term(self._frame, term), whole_number(points, "points", 2))
        )

    @lists_options
    def append(
        self,
        data: object,
        exog: object = None,
        *,
        weights: object = None,
        groups: object = None,
        dates: object = None,
    ) -> Self:
        """Add rows to the sample, keeping the degree, bandwidths and block.

        Parameters
        ----------
        data, exog, weights, groups, dates
            The new rows, as in `apply`.

        Returns
        -------
        NPResults
            New results. These are unchanged.
        """
        return self.model.refit(
            self.core, data, exog, {"weights": weights, "groups": groups, "dates": dates}, True
        )

    @lists_options
    def apply(
        self,
        data: object,
        exog: object = None,
        *,
        weights: object = None,
        groups: object = None,
        dates: object = None,
    ) -> Self:
        """Fit other data with the same degree, bandwidths and block, and no search.

        Parameters
        ----------
        data : DataFrame or array_like
            A frame with the model's columns, or the response.
        exog : array_like, optional
            The regressors, if `data` is the response.
        weights, groups, dates : optional
            As in the model. They are needed only if the model did not take them by name.

        Returns
        -------
        NPResults
            New results.
        """
        return self.model.refit(
            self.core, data, exog, {"weights": weights, "groups": groups, "dates": dates}, False
        )

    @lists_options
    def recurrence(
        self, kpss_lags: int | str = "auto", *, regressor: RegressorKey = None
    ) -> Recurrence:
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
        return measure_recurrence(self.core, kpss_lags, regressor)

    @lists_options
    def summary(self, alpha: float = 0.05, *, title: str | None = None) -> "Summary":
        """Summarise the fit.

        Parameters
        ----------
        alpha : float
            One less the intervals' confidence level.
        title : str, optional
            Replaces the default title.
        """
        from .summary import summarise

        title = title or f"{type(self.model).__name__} Results"
        # Only an autoregression has the option.
        could_choose_lags = not getattr(self.model, "chooses_lags", True)
        return summarise(self.core, read_alpha(alpha), title, could_choose_lags)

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
        write_whole(path, self.model.to_bytes(self.core))

    def __reduce__(self) -> tuple[object, ...]:
        return self.model.reduce(self.core)

    def __deepcopy__(self, memo: dict[int, object]) -> object:
        return self.model.rebuild(self.core)

    def __repr__(self) -> str:
        bw = ", ".join(f"{each:.4g}" for each in self.bw)
        return f"<{type(self).__name__}: {' '.join(self._frame.timing)}, bw={bw}; see .summary()>"

    def ase(self, true_mean: Function) -> float:
        """Return the average squared error over the compact set, the paper's Eq. (10).

        Parameters
        ----------
        true_mean : callable
            Maps an array of the regressor, or a matrix like ``model.exog`` for several, to the true
            conditional mean.

        Returns
        -------
        float
            The mean squared distance between the fit and the truth.
        """
        return mean_square(
            self._estimate.mean.fitted - self._truth(true_mean, "true_mean"), self._estimate.rows
        )

    def ase_diagnostics(
        self, true_mean: Function, true_variance: Function | None = None
    ) -> pd.Series:
        """Compare the bandwidths with those that an oracle would choose from the same sets.

        Parameters
        ----------
        true_mean, true_variance : callable
            Map the regressors to the truth, as in `ase`.

        Returns
        -------
        Series
            ``ase``, ``oracle_bw``, ``oracle_ase``, ``ase_ratio`` and ``bw_ratio``. Given the true
            variance, each is repeated for it with the suffix ``_var``. For several regressors the
            bandwidths' entries end in their names, as in ``oracle_bw_dp``.
        """
        if self._estimate.regression.layout is not None:
            raise ValueError("ase_diagnostics needs one kernel, not several terms. Use ase().")
        mean = self._truth(true_mean, "true_mean")
        variance = None if true_variance is None else self._truth(true_variance, "true_variance")
        entries: dict[str, float] = {}
        for entry, value in optimality(self._estimate, mean, variance).items():
            entries |= self._frame.by_regressor(entry, value)
        return pd.Series(entries, name="ase_diagnostics")

    def _truth(self, function: Function, name: str) -> Floats:
        if not callable(function):
            raise TypeError(f"{name} must be a function of the regressor; got {type(function)}.")
        x = self._frame.sample.x.copy()
        values = to_floats(np.ravel(function(x[:, 0] if x.shape[1] == 1 else x)), name)
        if len(values) not in (1, self.nobs) or not np.isfinite(values).all():
            raise ValueError(
                f"{name} must return one finite number for each of the {self.nobs} values."
            )
        return np.broadcast_to(values, self.nobs)
