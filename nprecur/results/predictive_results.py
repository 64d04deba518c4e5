"""A fitted predictive regression."""

from ..kinds import incomplete
from ..options import lists_options
from .npresults import NPResults
from .points import Points, Vector
from .prediction import PredictionResults


class NPPredictiveResults(NPResults):
    """The results of an `NPPredictiveRegression`: those of `NPResults`, and a forecast."""

    @lists_options
    def forecast(self) -> Vector:
        """Forecast the return over the horizon that starts at the latest value of the predictors.

        Returns
        -------
        Series or ndarray
            One value, labelled by its origin.
        """
        return self.get_forecast().predicted_mean

    @lists_options
    def get_forecast(self) -> PredictionResults:
        """Forecast as `forecast` does, with intervals and the conditional variance.

        Returns
        -------
        PredictionResults
            ``conf_int()`` is for the expected return, and ``conf_int(obs=True)`` for the return.
        """
        data = self._frame.data
        series = self._frame.series
        latest = series.positions[~incomplete(series.exog)][-1:]
        self.core.warn_if_stale(int(latest[0]))
        labels = None if data.axis.labels is None else data.axis.labels[latest]
        points = Points(data.exog[latest], labels, data.labelled)
        return PredictionResults(self.core, self.core.checked(points))
