"""The methods of `NPResults` that carry the fit forward in time."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats, Seed
from ..inference.errors import Serial
from ..inference.paths import Start, simulate_fitted
from ..options import lists_options, read_rng, whole_number
from ..report import plots
from ..sample.dates import as_time
from ..sample.time_terms import TREND
from ..timeline import UNIT_STRIDE
from .ahead import labels_of, look_ahead
from .forecast import ForecastResults
from .plotting import Plots
from .points import Points, Vector
from .prediction import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Forecasting(Plots):
    """Forecasts of the periods after the sample."""

    @lists_options
    def forecast(
        self, steps: int = 1, exog: object = None, *, reps: int = 10_000, rng: Seed = 0
    ) -> Vector:
        """Forecast the periods after the last observed response.

        Parameters
        ----------
        steps, exog, reps, rng
            As in `get_forecast`.

        Returns
        -------
        Series or ndarray
            The expected value at each step.
        """
        return self.get_forecast(steps, exog, reps=reps, rng=rng).predicted_mean

    @lists_options
    def get_forecast(
        self, steps: int = 1, exog: object = None, *, reps: int = 10_000, rng: Seed = 0
    ) -> ForecastResults:
        r"""Forecast with intervals.

        Parameters
        ----------
        steps : int
            How many periods ahead.
        exog : DataFrame or array_like, optional
            Future values of outside regressors, where no lag supplies them. Rows with dates are
            matched by date, and others are taken in order.
        reps : int
            How many paths to simulate.
        rng : int or Generator
            The seed.

        Returns
        -------
        ForecastResults
            Labelled by the dates that follow, or by step where the dates have no frequency. A
            panel has each unit's steps in turn.

        Notes
        -----
        Iterating a nonlinear mean is biased, so the forecast averages over B simulated paths:

        .. math:: \hat y_{T+s} = \frac1B \sum_b \hat\mu(x^{(b)}_{T+s}) + E_T\, u_{T+s}.

        The last term is the forecast of the errors, which is zero if they are independent. The
        paths also carry the fit's own error, and intervals take their quantiles.
        """
        futures = look_ahead(self._frame, whole_number(steps, "steps", 1), exog)
        self.core.warn_if_stale(futures[-1].origin)
        paths, means = self._simulate(
            [future.start for future in futures], whole_number(reps, "reps", 2), rng
        )
        origins = Points(np.array([future.start.known[0] for future in futures]), None, False)
        # A walk or a trend is always forecast beyond the data, and the intervals allow for it.
        is_walk = self._estimate.choice.change_from is not None
        if not (is_walk or TREND in self._frame.series_names or self._frame.effects):
            self.core.checked(origins)
        first = (
            None if isinstance(self.core.default_errors, Serial) else Evaluation(self.core, origins)
        )
        labels = labels_of(futures)
        return ForecastResults(
            Points(means, labels, self._frame.data.labelled, complete=True), paths, first
        )

    @lists_options
    def plot_forecast(
        self,
        steps: int = 12,
        ax: "Axes | None" = None,
        *,
        exog: object = None,
        history: int = 60,
        rng: Seed = 0,
    ) -> "Figure":
        """Draw a fan chart: recent values, then the forecast with 50%, 80% and 95% intervals.

        A panel's first twelve units get a chart each.

        Parameters
        ----------
        steps, exog, rng
            As in `get_forecast`.
        ax : Axes, optional
            As in `plot`.
        history : int
            How many past rows to show.
        """
        frame = self._frame
        series = self._frame.series
        history = whole_number(history, "history", 1)
        forecast = self.get_forecast(steps, exog, rng=rng)
        futures = look_ahead(frame, steps, exog)[:12]
        bands = {
            f"{level}%": np.asarray(forecast.conf_int(1 - level / 100)) for level in (95, 80, 50)
        }
        axes = plots.panels(None, len(futures)) if ax is None else [ax]
        for k, (panel, future) in enumerate(zip(axes, futures, strict=False)):
            own = slice(k * steps, (k + 1) * steps)
            distances = series.periods - series.periods[series.positions == future.origin]
            shown = np.flatnonzero((distances <= 0) & (distances > -UNIT_STRIDE // 2))[-history:]
            ahead = as_time(future.labels.get_level_values(-1))
            if frame.data.axis.labels is None or ahead.name == "step":
                past = pd.Index(distances[shown], name="Steps ahead")
            else:
                past = as_time(frame.data.axis.labels[series.positions[shown]]).get_level_values(-1)
            mean = pd.Series(np.asarray(forecast.predicted_mean)[own], ahead)
            plots.fan(
                panel,
                pd.Series(series.endog[shown], past),
                mean,
                {name: band[own] for name, band in bands.items()},
            )
            title = str(frame.unit_of(future.origin)) if frame.data.axis.is_panel else ""
            plots.finish(panel, str(past.name or ""), frame.response_name, title)
        return plots.figure_of(axes[0])

    def _simulate(self, starts: list[Start], reps: int, rng: Seed) -> tuple[Floats, Floats]:
        draws = len(starts) * len(starts[0].known) * reps
        limits.PATH_STEPS.check(draws, "steps times reps")
        if len(self._frame.continuous) > 1 and not self._frame.effects and self._frame.own_lags:
            limits.PATH_PAIRS.check(
                draws * self.nobs,
                f"With several lags, steps times reps times the {self.nobs:,} rows",
            )
        generator = read_rng(rng)
        found = [
            simulate_fitted(self.core.default_errors, start, reps, generator) for start in starts
        ]
        return np.concatenate([paths for paths, _ in found]), np.concatenate(
            [means for _, means in found]
        )
