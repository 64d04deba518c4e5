"""The methods of `NPResults` that evaluate the fit."""

import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats, Seed
from ..frames.model_frame import Held, RegressorKey
from ..lazy import cached_property
from ..options import lists_options, one_of, read_levels, whole_number
from .attributes import FitAttributes
from .margins import MarginalEffects
from .points import Points, Vector
from .prediction import Evaluation, PredictionResults
from .quantiles import QuantileResults


class Predicting(FitAttributes):
    """Predictions, intervals and slopes."""

    @property
    def bse(self) -> Vector:
        """The standard error of each fitted value."""
        return self._sample_prediction.se_mean

    @lists_options
    def conf_int(
        self,
        alpha: float = 0.05,
        *,
        bias_correct: bool = True,
        uniform: bool = False,
        rng: Seed = 0,
    ) -> Floats | pd.DataFrame:
        """Return confidence intervals for the mean in each row.

        They are bias-corrected by default, so they are not ``fittedvalues +/- z * bse``.

        Parameters
        ----------
        alpha, bias_correct, uniform, rng
            As in `PredictionResults.summary_frame`.

        Returns
        -------
        DataFrame or ndarray
            The lower and upper limits.
        """
        prediction = self._sample_prediction
        return prediction.conf_int(alpha, bias_correct=bias_correct, uniform=uniform, rng=rng)

    @lists_options
    def predict(self, exog: object = None) -> Vector:
        r"""Evaluate the fitted mean.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            Values of the regressors, to which no lag is applied. A formula model takes the
            untransformed columns. The default is the sample.

        Returns
        -------
        Series or ndarray
            One value for each row of `exog`, and NaN where that is missing.

        Warns
        -----
        ExtrapolationWarning
            If any point lies outside the sample's range or in a gap.

        Notes
        -----
        .. math:: \hat\mu(x) = \sum_i \ell_i(x)\, y_i

        The weights are those of a local polynomial. For degree 0 with one bandwidth h, they are in
        proportion to :math:`K((x_i - x) / h)`.

        References
        ----------
        Bandi, F. M., Corradi, V. and Wilhelm, D. (2016). Possibly nonstationary cross-validation.
        cemmap working paper CWP11/16.
        """
        return self.get_prediction(exog).predicted_mean

    @lists_options
    def predict_variance(self, exog: object = None) -> Vector:
        r"""Evaluate the fitted conditional variance.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        Series or ndarray
            One value for each row of `exog`.

        Notes
        -----
        The paper's estimator is the kernel mean of the squared residuals. The default uses left-out
        residuals, and adds to each window ten rows' worth of one four times as wide:

        .. math::

            \hat\sigma^2(x) = \frac{\sum_i K_i e_i^2 + 10 \hat\sigma^2_{wide}}{\sum_i K_i + 10}.

        Its bandwidth minimises the QLIKE loss. Several regressors enter as a product of such fits.

        References
        ----------
        Patton, A. J. (2011). Volatility forecast comparison using imperfect volatility proxies.
        Journal of Econometrics 160, 246-256.
        """
        points = self._read(exog)
        return points.label(self._estimate.variance(points.known), "variance")

    @lists_options
    def local_bw(self, exog: object = None) -> Vector | pd.DataFrame:
        r"""Return the width of the window at given points.

        With adaptive windows it is :math:`h / g'(x)`, where g is the coordinate in which the kernel
        measures distance. Otherwise it is `bw` everywhere.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        Series, DataFrame or ndarray
            One value for each point, with a column for each of several smoothed regressors.
        """
        points = self._read(exog)
        widths = self._estimate.mean.local_bandwidths(points.known)
        if len(self._frame.smoothed) == 1:
            return points.label(widths[:, self._frame.smoothed[0]], "bw")
        return points.table({self._frame.names[k]: widths[:, k] for k in self._frame.smoothed})

    @lists_options
    def predict_quantile(
        self, exog: object = None, q: ArrayLike = (0.05, 0.5, 0.95)
    ) -> Floats | pd.DataFrame:
        r"""Evaluate conditional quantiles, which never cross.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.
        q : float or list of float
            The levels, between 0 and 1.

        Returns
        -------
        DataFrame or ndarray
            A row for each point and a column for each level.

        Notes
        -----
        .. math:: Q_q(x) = \hat\mu(x) + \hat\sigma(x)\, \hat F_x^{-1}(q)

        F is the kernel-weighted distribution of the standardised left-out residuals.

        References
        ----------
        Akritas, M. G. and Van Keilegom, I. (2001). Non-parametric estimation of the residual
        distribution. Scandinavian Journal of Statistics 28, 549-567.
        """
        return self.get_quantiles(exog, q).quantiles

    @lists_options
    def get_quantiles(
        self, exog: object = None, q: ArrayLike = (0.05, 0.5, 0.95)
    ) -> QuantileResults:
        r"""Evaluate conditional quantiles, with confidence intervals and expected shortfall.

        Parameters
        ----------
        exog, q
            As in `predict_quantile`.

        Returns
        -------
        QuantileResults
            Its ``summary_frame()`` has a row for each point and level.

        Notes
        -----
        With Q as in `predict_quantile`, the expected shortfall at a level under a half is

        .. math:: \frac1q \int_0^q Q_v(x)\, dv.

        A confidence interval adds in squares the errors of the mean, the scale and the shape.

        References
        ----------
        Akritas, M. G. and Van Keilegom, I. (2001). Non-parametric estimation of the residual
        distribution. Scandinavian Journal of Statistics 28, 549-567.
        """
        return QuantileResults(self.core, self._read(exog), read_levels(q, "q"))

    @lists_options
    def get_prediction(self, exog: object = None) -> PredictionResults:
        r"""Evaluate the mean and variance, with standard errors and intervals.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        PredictionResults
            Its ``summary_frame()`` holds everything in one table.

        Notes
        -----
        The fit is a weighted sum of the responses. With Gamma the errors' covariance matrix, as
        `cov_type` estimates it,

        .. math:: \mathrm{se}^2(x) = \ell(x)'\, \Gamma\, \ell(x).

        By default, an interval takes both its centre and its error from a fit of higher degree,
        which allows for smoothing bias.

        References
        ----------
        Karlsen, H. A. and Tjostheim, D. (2001). Nonparametric estimation in null recurrent time
        series. Annals of Statistics 29, 372-416.

        Calonico, S., Cattaneo, M. D. and Farrell, M. H. (2018). On the effect of bias estimation on
        coverage accuracy in nonparametric inference. Journal of the American Statistical
        Association 113, 767-779.
        """
        return (
            self._sample_prediction
            if exog is None
            else PredictionResults(Evaluation(self.core, self._read(exog)))
        )

    @lists_options
    def get_curve(
        self, points: int = 100, *, regressor: RegressorKey = None, at: Held = None
    ) -> PredictionResults:
        """Evaluate the fit on an even grid over one regressor's range, or at a category's levels.

        Parameters
        ----------
        points : int
            The size of the grid.
        regressor : str or int, optional
            Its name or position. The default is the first.
        at : dict, optional
            Where to hold other regressors, by name and on the modelled scale. The default is each
            one's median or commonest level.

        Returns
        -------
        PredictionResults
            Indexed by the regressor, on the scale on which it is modelled.
        """
        k = self._frame.position_of(regressor)
        grid = self._frame.grid_along(k, whole_number(points, "points", 2))
        held = None if at is None else self._frame.typical_point(at)
        return PredictionResults(Evaluation(self.core, self.core.along(k, grid, held)))

    @lists_options
    def get_margeff(self, at: object = "overall") -> MarginalEffects:
        r"""Estimate the mean's slope in each continuous regressor, and each category's contrasts.

        Parameters
        ----------
        at : {"overall", "mean", "median", "all"} or array_like
            The average over the sample; the slope at the regressors' means or medians (and
            commonest levels), or in every row; or values, given as in `predict`.

        Returns
        -------
        MarginalEffects
            Its ``summary_frame()`` has slopes, errors and intervals.

        Notes
        -----
        The average slope in regressor k is

        .. math:: \frac1n \sum_i \frac{\partial \hat\mu}{\partial x_k}(x_i),

        where above degree 0 each slope is the local polynomial's. A contrast is the fit at one
        level less the fit at the first. Errors and intervals are made as in `get_prediction`.

        References
        ----------
        Calonico, S., Cattaneo, M. D. and Farrell, M. H. (2018). On the effect of bias estimation on
        coverage accuracy in nonparametric inference. Journal of the American Statistical
        Association 113, 767-779.
        """
        if not isinstance(at, str):
            points = self._read(at)
            if not isinstance(at, pd.Series | pd.DataFrame):
                points = self._labelled_by_value(points.values)
            return MarginalEffects(self.core, points)
        if one_of(at, ("overall", "mean", "median", "all"), "at") == "overall":
            return MarginalEffects(self.core, None, "average")
        if at == "all":
            return MarginalEffects(self.core, self.core.at_sample)
        centre = self._frame.typical_point(mean=at == "mean")
        return MarginalEffects(self.core, self._labelled_by_value(centre[None]), at)

    @cached_property
    def _sample_prediction(self) -> PredictionResults:
        return PredictionResults(Evaluation(self.core, self.core.at_sample))

    def _read(self, exog: object) -> Points:
        return self.core.read(exog)

    def _labelled_by_value(self, points: Floats) -> Points:
        """Label points that have no labels of their own, if each is one number."""
        names = self._frame.names
        index = pd.Index(points[:, 0], name=names[0]) if len(names) == 1 else None
        return Points(points, index, self._frame.data.labelled)
