"""A fitted predictive regression."""

import numpy as np

from ..kinds import incomplete
from ..options import lists_options
from ..timeline import UNIT_STRIDE
from .npresults import NPResults
from .points import Points, Vector
from .prediction import Evaluation, PredictionResults


class NPPredictiveResults(NPResults):
    """The results of an `NPPredictiveRegression`: those of `NPResults`, and a forecast."""

    @lists_options
    def forecast(self) -> Vector:  # type: ignore[override]
        """Forecast the return over the horizon that starts at the latest value of the predictors.

        Returns
        -------
        Series or ndarray
            One value, or one for each unit of a panel, labelled by its origin.
        """
        return self.get_forecast().predicted_mean

    @lists_options
    def get_forecast(self) -> PredictionResults:  # type: ignore[override]
        r"""Forecast as `forecast` does, with intervals and the conditional variance.

        Returns
        -------
        PredictionResults
            ``conf_int()`` is for the expected return, and ``conf_int(obs=True)`` for the return.

        Notes
        -----
        The forecast is direct, from the latest values of the predictors:

        .. math:: E_T (r_{T+1} + \dots + r_{T+\tau}) = \hat\mu(x_T).
        """
        data = self._frame.data
        series = self._frame.series
        x = series.earlier(self._frame.lags)
        complete = np.flatnonzero(~incomplete(x))
        units = series.periods[complete] // UNIT_STRIDE if data.axis.is_panel else 0 * complete
        places = complete[np.diff(units, append=-1) != 0]
        latest = series.positions[places]
        self.core.warn_if_stale(int(latest[-1]))
        labels = None if data.axis.labels is None else data.axis.labels[latest]
        return PredictionResults(
            Evaluation(self.core, self.core.checked(Points(x[places], labels, data.labelled)))
        )
