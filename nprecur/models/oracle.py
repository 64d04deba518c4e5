"""Judging a fit against a known truth."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..sample.columns import to_floats
from .bandwidths import spread_out
from .part import PartOfResults

Function = Callable[[Floats], Any]


class Oracle(PartOfResults):
    """The methods of `NPResults` for simulated data."""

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
        return self._fitted._estimate.mean_error(self._truth(true_mean, "true_mean")).value(
            self._fitted._estimate.bw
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
        for entry, value in self._fitted._estimate.optimality(mean, variance).items():
            entries |= spread_out(entry, value, self._fitted.model.exog_names)
        return pd.Series(entries, name="ase_diagnostics")

    def _truth(self, function: Function, name: str) -> Floats:
        if not callable(function):
            raise TypeError(f"{name} must be a function of the regressor; got {type(function)}.")
        values = to_floats(np.ravel(function(self._fitted._sample.x.copy())), name)
        if len(values) not in (1, self._fitted.nobs) or not np.isfinite(values).all():
            raise ValueError(
                f"{name} must return one finite number for each of the {self._fitted.nobs} values."
            )
        return np.broadcast_to(values, self._fitted.nobs)
