"""Estimates that read like a linear model's coefficients."""

import math
from abc import ABC, abstractmethod
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..inference.uncertainty import Estimates
from ..options import read_alpha
from .points import Points, Table, Vector

if TYPE_CHECKING:
    from ..report.tables import TextTable


class Coefficients(ABC):
    """Estimates with errors, tests and intervals, as statsmodels' ``summary_col`` expects them.

    Attributes
    ----------
    nobs : int
        The rows used.
    """

    def __init__(self, rows: Points, response: str, nobs: int) -> None:
        self._rows = rows
        self._response = response
        self.nobs = nobs

    @property
    def model(self) -> SimpleNamespace:
        """The names of the response and of the coefficients."""
        index = self._rows.index
        names = list(map(str, range(len(self._rows.values)) if index is None else index))
        return SimpleNamespace(
            endog_names=self._response, exog_names=names, data=SimpleNamespace(param_names=names)
        )

    @property
    def params(self) -> Vector:
        """The estimates."""
        return self._rows.label(self._estimates.centre, "params")

    @property
    def bse(self) -> Vector:
        """Their standard errors."""
        return self._rows.label(self._estimates.se, "bse")

    @property
    def tvalues(self) -> Vector:
        """The estimates over their errors."""
        return self._rows.label(self._ratios, "tvalues")

    @property
    def pvalues(self) -> Vector:
        """The two-sided p-values of `tvalues`."""
        from scipy.special import stdtr

        return self._rows.label(
            2 * stdtr(self._degrees_of_freedom, -np.abs(self._ratios)), "pvalues"
        )

    def conf_int(self, alpha: float = 0.05) -> Table:
        """Return confidence intervals.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        DataFrame or ndarray
            The lower and upper limits.
        """
        from scipy.special import ndtri, stdtrit

        freedom = self._degrees_of_freedom
        tail = read_alpha(alpha) / 2
        return self._rows.limits(
            *self._estimates.interval(
                -(ndtri(tail) if freedom == math.inf else stdtrit(freedom, tail))
            )
        )

    def as_table(
        self, alpha: float = 0.05, heading: str = "coef", labels: list[str] | None = None
    ) -> "TextTable":
        """Lay out the estimates as an OLS summary does.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        heading, labels
            The names of the first column of numbers, and of the rows.
        """
        from ..report import tables

        lower, upper = np.asarray(self.conf_int(alpha)).T
        columns = [
            labels or self.model.exog_names,
            *(map(tables.number, values) for values in (self.params, self.bse)),
            *(
                [tables.fixed(value, 3) for value in values]
                for values in (self.tvalues, self.pvalues)
            ),
            *(map(tables.number, values) for values in (lower, upper)),
        ]
        headers = ["", heading, "std err", "t", "P>|t|", *tables.limit_headers(alpha)]
        return tables.named_table(headers, list(zip(*columns, strict=True)))

    @property
    @abstractmethod
    def _estimates(self) -> Estimates: ...

    @property
    def _degrees_of_freedom(self) -> float:
        return math.inf

    @property
    def _ratios(self) -> Floats:
        centre, se = self._estimates
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(centre == 0, 0.0, centre / se)


def named(names: list[str], labelled: bool) -> Points:
    """Return the rows of a table with some names."""
    return Points(np.zeros(len(names)), pd.Index(names), labelled)
