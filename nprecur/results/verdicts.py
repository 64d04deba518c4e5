"""The outcomes of the tests."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


@dataclass(frozen=True, repr=False, kw_only=True)
class HypothesisTest:
    """The outcome of ``test_cointegration`` or ``test_term``.

    Attributes
    ----------
    null : str
        The null hypothesis.
    statistic, pvalue : float
        The test's statistic, and its simulated p-value.
    nobs, reps : int
        The rows and the draws.
    """

    null: str
    statistic: float
    pvalue: float
    nobs: int
    reps: int
    _title: str
    _heading: tuple[tuple[str, ...], ...]
    _details: tuple[tuple[str, float], ...] = ()
    _notes: tuple[str, ...] = ()

    def summary(self) -> "Summary":
        """Return the test as a printable table."""
        from ..report import tables

        left = [
            ("Statistic:", tables.fixed(self.statistic, 3)),
            ("P-value:", tables.fixed(self.pvalue, len(str(self.reps)))),
            ("Draws:", str(self.reps)),
            ("No. Observations:", str(self.nobs)),
        ]
        right = [(name, tables.fixed(value, 3)) for name, value in self._details]
        heading = tables.heading_table(self._title, *self._heading)
        return tables.Report([heading, tables.two_column_table(left, right)], self._notes)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} (null: {self.null}): statistic={self.statistic:.3f}, "
            f"pvalue={self.pvalue:.4g}; see .summary()>"
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class KernelTest(HypothesisTest):
    """The outcome of ``test_predictability`` or ``test_linearity``.

    Its `null` is "constant" or "linear", and its `statistic` the largest of `statistics`.

    Attributes
    ----------
    statistics : Series
        Z at each bandwidth, in standard deviations of the regressors.
    leave_out : int
        The periods within which rows were not paired.
    """

    statistics: pd.Series = field(compare=False)
    leave_out: int
