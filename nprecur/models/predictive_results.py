"""A fitted predictive regression."""

from ..inference.shocks import estimate_shocks
from ..kinds import SINGLE, incomplete
from ..sample.aligned import in_time_order
from .options import lists_options
from .points import Points, Vector
from .prediction import PredictionResults
from .results import NPResults
from .slices import require_seen_levels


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
        data = self.model._data
        series = in_time_order(data)
        latest = series.positions[~incomplete(series.exog)][-1:]
        self._warn_if_stale(int(latest[0]))
        labels = None if data.axis.labels is None else data.axis.labels[latest]
        points = Points(data.exog[latest], labels, data.labelled)
        require_seen_levels(self.model, points.known)
        points.check_extrapolation(self._uncertainty)
        return PredictionResults(self, points)

    def _shock_correlation(self) -> float | None:
        if self.model._kinds != SINGLE:
            return None
        series = self.model._one_period()
        assert series is not None
        return estimate_shocks(series).correlation
