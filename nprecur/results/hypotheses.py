"""The methods of `NPResults` that test hypotheses."""

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..inference.kernel_tests import kernel_test
from ..inference.linear_terms import DRAWS
from ..inference.serial import REPS
from ..kinds import CONTINUOUS, ORDERED, UNORDERED
from ..options import lists_options, read_rng, whole_number
from ..sums.quadratic_forms import SCALES
from .attributes import FitAttributes
from .effects import find_term
from .ivx import IVXResults, ivx_of
from .term_tests import judge_term
from .verdicts import HypothesisTest, KernelTest

_FEWEST_ROWS = 20


class Hypotheses(FitAttributes):
    """The testing methods of `NPResults`."""

    @lists_options
    def test_predictability(self, reps: int = 999, rng: Seed = 0) -> KernelTest:
        r"""Test that the mean is constant, against any smooth alternative.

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

        Notes
        -----
        With e the residuals under the null and K a Gaussian kernel of bandwidth h,

        .. math:: Z_h = \frac{\sum K_{st} e_s e_t}{(2 \sum K_{st}^2 e_s^2 e_t^2)^{1/2}},

        summed over pairs more than `leave_out` periods apart. The statistic is the largest Z at 1,
        1/2, 1/4 and 1/8 standard deviations. Its distribution is drawn from the model of the
        errors. Against a linear alternative `ivx` has more power, so report both.

        References
        ----------
        Wang, Q. and Phillips, P. C. B. (2012). A specification test for nonlinear nonstationary
        models. Annals of Statistics 40, 727-758.
        """
        return self._test("constant", reps, rng)

    @lists_options
    def test_linearity(self, reps: int = 999, rng: Seed = 0) -> KernelTest:
        r"""Test that the mean is linear, with an intercept for each level of a category.

        Parameters
        ----------
        reps, rng
            As in `test_predictability`.

        Returns
        -------
        KernelTest
            It has ``statistic``, ``pvalue`` and ``summary()``.

        Notes
        -----
        The test is that of `test_predictability`, on the least-squares residuals

        .. math:: e_t = y_t - \hat a - \hat b' x_t.

        References
        ----------
        Wang, Q. and Phillips, P. C. B. (2012). A specification test for nonlinear nonstationary
        models. Annals of Statistics 40, 727-758.
        """
        if self._frame.kinds in ((UNORDERED,), (ORDERED,)):
            raise ValueError(
                "Dummies fit any function of one category, so its linearity cannot be false. Use "
                "test_predictability()."
            )
        return self._test("linear", reps, rng)

    @lists_options
    def test_cointegration(self, reps: int = REPS, rng: Seed = 0) -> HypothesisTest:
        r"""Test that the errors have a unit root, which would make the relation spurious.

        Parameters
        ----------
        reps, rng
            As in `test_predictability`.

        Returns
        -------
        HypothesisTest
            A small ``pvalue`` means that the errors are stationary: the series are cointegrated.

        Notes
        -----
        .. math:: t = (\hat\phi_1 + \dots + \hat\phi_p - 1) / \mathrm{se}

        The coefficients are those of the residuals' autoregression. A kernel fit hides more of a
        random walk than a line does, so each draw of the null goes through the same smoother.

        References
        ----------
        Engle, R. F. and Granger, C. W. J. (1987). Co-integration and error correction.
        Econometrica 55, 251-276.
        """
        reps = whole_number(reps, "reps", 1)
        generator = read_rng(rng)
        self._frame.data.axis.require()
        if self.nobs < _FEWEST_ROWS or self.core.estimate.mean.is_exact:
            raise ValueError(
                f"The test needs at least {_FEWEST_ROWS} rows, and a fit that is not exact."
            )
        process = self.core.default_errors.root_test
        null = "the errors have a unit root"
        return HypothesisTest(
            null=null,
            statistic=process.statistic,
            pvalue=process.pvalue(reps, generator),
            nobs=self.nobs,
            reps=reps,
            _title="Test of Cointegration",
            _heading=(self._frame.timing, (f"Null: {null}",)),
        )

    @lists_options
    def test_term(self, term: str | int, *, rng: Seed = 0) -> HypothesisTest:
        r"""Test that a term or regressor does not matter, given the others.

        Parameters
        ----------
        term : str or int
            A term as written, such as ``"s(x)"``, or a regressor's name or position.
        rng : int or Generator
            The seed.

        Returns
        -------
        HypothesisTest
            It has ``statistic``, ``pvalue`` and ``summary()``.

        Notes
        -----
        The model without the term, whose smoother is S, is tested against polynomials X in it of
        degree 1, 2, 4 and 8. With Gamma the errors' covariance matrix, each gives

        .. math:: W = y'A\, (A' \Gamma A)^{-1} A'y, \qquad A = (I - S)'(I - S) X.

        The p-value allows for taking the most striking of them.

        References
        ----------
        Ledwina, T. (1994). Data-driven version of Neyman's smooth test of fit. Journal of the
        American Statistical Association 89, 1000-1005.
        """
        found = find_term(self._frame, term)
        verdict = judge_term(self.core, found, read_rng(rng))
        null = (
            f"{self._frame.names[found] if isinstance(found, int) else found.label} does not matter"
        )
        return HypothesisTest(
            null=null,
            statistic=verdict.statistic,
            pvalue=verdict.pvalue,
            nobs=self.nobs,
            reps=DRAWS,
            _title="Test of a Term",
            _heading=(self._frame.timing, (f"Null: {null}",)),
            _details=tuple(
                (f"Wald, chi2({count}):", float(each))
                for count, each in zip(verdict.counts, verdict.statistics, strict=True)
            ),
        )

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
        return ivx_of(self._frame, self.core.problem.settings.leave_out != 0)

    def _test(self, null: str, reps: int, rng: Seed) -> KernelTest:
        reps = whole_number(reps, "reps", 1)
        generator = read_rng(rng)
        frame = self._frame
        biases = self.core.shock_biases if frame.horizon > 1 else np.zeros(1)
        verdict = kernel_test(self.core.default_errors, null == "linear", biases, reps, generator)
        hypothesis = f"Null: the mean is {null}"
        if null == "linear" and set(frame.kinds) != {CONTINUOUS}:
            hypothesis += ", with a dummy for each level"
        notes = [
            "The statistic is the largest Z. Its draws have the errors' dependence and changing "
            "variance."
        ]
        if verdict.block:
            notes.append(f"Rows up to {verdict.block} periods apart are not paired.")
        statistics = pd.Series(verdict.statistics, pd.Index(SCALES, name="bw / sd"), name="Z")
        return KernelTest(
            null=null,
            statistic=float(statistics.max()),
            pvalue=verdict.pvalue,
            statistics=statistics,
            nobs=self.nobs,
            reps=reps,
            leave_out=verdict.block,
            _title=f"Kernel Test of {'Linearity' if null == 'linear' else 'Predictability'}",
            _heading=(frame.timing, (hypothesis,)),
            _details=tuple((f"Z at {h:g} sd:", z) for h, z in statistics.items()),
            _notes=tuple(notes),
        )
