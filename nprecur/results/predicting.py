"""The methods of `NPResults` that evaluate the fit."""

import pandas as pd

from ..arrays import Floats, Seed
from ..kinds import Bandwidth
from ..lazy import cached_property
from ..options import lists_options, one_of, whole_number
from ..sample.model_frame import Held, RegressorKey
from .attributes import FitAttributes
from .margins import MarginalEffects
from .points import Points, Vector
from .prediction import PredictionResults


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
        """Evaluate the fitted mean.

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
        """
        return self.get_prediction(exog).predicted_mean

    @lists_options
    def predict_variance(self, exog: object = None) -> Vector:
        """Evaluate the fitted conditional variance.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        Series or ndarray
            The kernel mean of the squared residuals, at `bw_var`.
        """
        points = self._read(exog, self._estimate.bw_var)
        return points.label(self._estimate.variance(points.known), "variance")

    @lists_options
    def get_prediction(self, exog: object = None) -> PredictionResults:
        """Evaluate the mean and variance, with standard errors and intervals.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            As in `predict`.

        Returns
        -------
        PredictionResults
            Its ``summary_frame()`` holds everything in one table.
        """
        return (
            self._sample_prediction
            if exog is None
            else PredictionResults(self.core, self._read(exog))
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
        return PredictionResults(self.core, self.core.along(k, grid, held))

    @lists_options
    def get_margeff(self, at: object = "overall") -> MarginalEffects:
        """Estimate the slope of the mean with respect to each modelled, continuous regressor.

        Parameters
        ----------
        at : {"overall", "mean", "median", "all"} or array_like
            The average over the sample; the slope at the regressors' means or medians (and
            commonest levels), or in every row; or values, given as in `predict`.

        Returns
        -------
        MarginalEffects
            Its ``summary_frame()`` has slopes, errors and intervals.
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
        return PredictionResults(self.core, self.core.at_sample)

    def _read(self, exog: object, bw: Bandwidth | None = None) -> Points:
        return self.core.read(exog, bw)

    def _labelled_by_value(self, points: Floats) -> Points:
        """Label points that have no labels of their own, if each is one number."""
        names = self._frame.names
        index = pd.Index(points[:, 0], name=names[0]) if len(names) == 1 else None
        return Points(points, index, self._frame.data.labelled)
