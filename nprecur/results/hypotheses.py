"""Tests of predictability and of linearity."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from ..arrays import Seed
from ..inference.kernel_tests import BLOCKS_PER_SIGN, kernel_test
from ..kinds import CONTINUOUS, ORDERED, UNORDERED
from ..options import lists_options, read_rng, whole_number
from ..sums.quadratic_forms import SCALES
from .attributes import FitAttributes
from .ivx import IVXResults, ivx_of

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


@dataclass(frozen=True, repr=False)
class KernelTest:
    """The outcome of ``test_predictability`` or ``test_linearity``.

    Attributes
    ----------
    null : {"constant", "linear"}
        The mean under the null hypothesis.
    statistic, pvalue : float
        The largest of `statistics`, and its bootstrap p-value.
    statistics : Series
        Z at each bandwidth, in standard deviations of the regressors.
    nobs, reps, leave_out : int
        The rows, the draws, and the periods within which rows were not paired.
    """

    null: str
    statistic: float
    pvalue: float
    statistics: pd.Series = field(compare=False)
    nobs: int
    reps: int
    leave_out: int
    _heading: tuple[tuple[str, ...], ...]
    _notes: tuple[str, ...]

    def summary(self) -> "Summary":
        """Return the test as a printable table."""
        from ..report import tables

        left = [
            ("Statistic, max Z:", tables.fixed(self.statistic, 3)),
            ("P-value:", tables.fixed(self.pvalue, len(str(self.reps)))),
            ("Bootstrap draws:", str(self.reps)),
            ("No. Observations:", str(self.nobs)),
        ]
        right = [(f"Z at {h:g} sd:", tables.fixed(z, 3)) for h, z in self.statistics.items()]
        title = f"Kernel Test of {'Linearity' if self.null == 'linear' else 'Predictability'}"
        heading = tables.heading_table(title, *self._heading)
        return tables.Report([heading, tables.two_column_table(left, right)], self._notes)

    def __repr__(self) -> str:
        return (
            f"<KernelTest of a {self.null} mean: statistic={self.statistic:.3f}, "
            f"pvalue={self.pvalue:.4g}; see .summary()>"
        )


class Hypotheses(FitAttributes):
    """The testing methods of `NPResults`."""

    @lists_options
    def test_predictability(self, reps: int = 999, rng: Seed = 0) -> KernelTest:
        """Test that the mean is constant, against any smooth alternative.

        The test sets its own bandwidths, and a predictive model's is always of one-period returns.
        Against a linear alternative `ivx` has more power, so report both.

        Parameters
        ----------
        reps : int
            The number of bootstrap draws.
        rng : int or Generator
            The seed.

        Returns
        -------
        KernelTest
            It has ``statistic``, ``pvalue`` and ``summary()``.
        """
        return self._test("constant", reps, rng)

    @lists_options
    def test_linearity(self, reps: int = 999, rng: Seed = 0) -> KernelTest:
        """Test that the mean is linear, with an intercept for each level of a category.

        Parameters
        ----------
        reps, rng
            As in `test_predictability`.

        Returns
        -------
        KernelTest
            It has ``statistic``, ``pvalue`` and ``summary()``.
        """
        if self._frame.kinds in ((UNORDERED,), (ORDERED,)):
            raise ValueError(
                "Dummies fit any function of one category, so its linearity cannot be false. Use "
                "test_predictability()."
            )
        return self._test("linear", reps, rng)

    def ivx(self) -> IVXResults:
        """Run the linear benchmark, `nprecur.ivx`, on this model's data, lag and horizon.

        Returns
        -------
        IVXResults
            It has ``params``, ``wald``, ``pvalue`` and ``summary()``.
        """
        if not min(self._frame.lags) and not self._frame.horizon:
            raise ValueError(
                "IVX tests whether the regressors predict, and this model has lag=0. Fit it with "
                "lag=1, or call nprecur.ivx, which lags them itself."
            )
        return ivx_of(self._frame)

    def _test(self, null: str, reps: int, rng: Seed) -> KernelTest:
        reps = whole_number(reps, "reps", 1)
        generator = read_rng(rng)
        problem = self.core.problem.at_one_period
        frame = problem.frame
        sample = problem.frame.sample
        leave_out = problem.block_for_tests()
        verdict = kernel_test(
            sample.y, sample.x, frame.kinds, null == "linear", sample.timeline, leave_out, reps,
            generator,
        )  # fmt: skip
        dummies = null == "linear" and set(frame.kinds) != {CONTINUOUS}
        hypothesis = f"Null: the mean is {null}" + ", with a dummy for each level" * dummies
        heading = frame.timing, (hypothesis + " (horizon 1)" * bool(frame.horizon),)
        notes = []
        if self._frame.horizon > 1:
            notes.append(
                f"The test is of one-period returns. Judge horizon {self._frame.horizon} by the "
                "fit's bands and by ivx()."
            )
        if leave_out:
            notes.append(
                f"To allow for serial correlation, rows up to {leave_out} periods apart are not "
                f"paired, and signs are drawn in blocks of {BLOCKS_PER_SIGN * leave_out} periods."
            )
        statistics = pd.Series(verdict.statistics, pd.Index(SCALES, name="bw / sd"), name="Z")
        return KernelTest(
            null, float(statistics.max()), verdict.pvalue, statistics, len(sample.y), reps,
            leave_out, heading, tuple(notes),
        )  # fmt: skip
