"""A fitted model."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..files import write_whole
from ..options import lists_options, read_alpha
from ..sample.columns import to_floats
from ..sample.model_frame import RegressorKey
from .hypotheses import Hypotheses
from .plotting import Plots
from .recurrence import Recurrence, measure_recurrence

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

Function = Callable[[Floats], ArrayLike]


class NPResults(Hypotheses, Plots):
    """The results of a kernel regression, as returned by ``fit``.

    Each quantity is computed when first asked for. A model built from pandas objects or a formula
    gives labelled output, and one built from arrays gives arrays.

    Attributes
    ----------
    model : Model
        The model that was fitted.
    """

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

        return summarise(
            self.core, read_alpha(alpha), title or f"{type(self.model).__name__} Results"
        )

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
        bw = ", ".join(f"{each:.4g}" for each in self._estimate.choice.bw)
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
        return self._estimate.mean_error(self._truth(true_mean, "true_mean")).value(
            self._estimate.choice.bw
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
        mean = self._truth(true_mean, "true_mean")
        variance = None if true_variance is None else self._truth(true_variance, "true_variance")
        entries: dict[str, float] = {}
        for entry, value in self._estimate.optimality(mean, variance).items():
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
