"""A fitted autoregression."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats, Seed
from ..inference.paths import simulate_fitted
from ..kinds import Bandwidth
from ..options import lists_options, read_rng, whole_number
from ..report import plots
from ..sample.aligned import Series
from ..sample.columns import is_table, row_name
from ..sample.dates import as_time, looks_like_date
from ..sample.future import future_labels
from ..sample.new_rows import read_points
from ..sample.variables import Variable
from .forecast import ForecastResults
from .npresults import NPResults
from .plotting import View
from .points import Points, Vector
from .prediction import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PREDICT_IS_NOT_FORECAST = (
    "predict takes lagged values of the series, not dates or positions. For future periods use "
    "forecast(steps), and for past ones fittedvalues."
)


class NPAutoRegResults(NPResults):
    """The results of an `NPAutoReg`: those of `NPResults`, with forecasts and simulation."""

    @lists_options
    def predict(self, exog: object = None, start: None = None, end: None = None) -> Vector:
        """Evaluate the fitted mean at lagged values of the series.

        Parameters
        ----------
        exog : array_like or DataFrame, optional
            Lagged values on the modelled scale. A frame's columns are named like ``rate.L1``.
        start, end
            Not supported: use `forecast`.

        Returns
        -------
        Series or ndarray
            One value for each row of `exog`.
        """
        if start is not None or end is not None:
            raise ValueError(_PREDICT_IS_NOT_FORECAST)
        return super().predict(exog)

    @lists_options
    def forecast(self, steps: int = 1, *, reps: int = 10_000, rng: Seed = 0) -> Vector:
        """Forecast the periods after the last observed value.

        Parameters
        ----------
        steps, reps, rng
            As in `get_forecast`.

        Returns
        -------
        Series or ndarray
            The expected value at each step.
        """
        return self.get_forecast(steps, reps=reps, rng=rng).predicted_mean

    @lists_options
    def get_forecast(self, steps: int = 1, *, reps: int = 10_000, rng: Seed = 0) -> ForecastResults:
        """Forecast with intervals.

        Iterating a nonlinear mean is biased, so steps beyond the first come from simulated paths.

        Parameters
        ----------
        steps : int
            How many periods ahead.
        reps : int
            How many paths to simulate.
        rng : int or Generator
            The seed.

        Returns
        -------
        ForecastResults
            Labelled by the dates that follow, or by step where the dates have no frequency.
        """
        start, position = self._latest()
        self.core.warn_if_stale(position)
        paths, means = self._simulate(start, steps, whole_number(reps, "reps", 2), rng)
        origin = self.core.checked(Points(start[None, np.negative(self._frame.lags)], None, False))
        future = Points(means, self._future(steps), self._frame.data.labelled, complete=True)
        return ForecastResults(future, paths, Evaluation(self.core, origin))

    @lists_options
    def simulate(
        self, steps: int, *, reps: int | None = None, initial: object = None, rng: Seed = 0
    ) -> Vector | pd.DataFrame:
        """Simulate the fitted model, resampling its standardised residuals.

        Parameters
        ----------
        steps : int
            The length of each path.
        reps : int, optional
            How many paths, each a column. The default is one path, as a vector.
        initial : float or array_like, optional
            The values before the first step, back to the longest lag and oldest first. The default
            continues the sample, and its dates.
        rng : int or Generator
            The seed.

        Returns
        -------
        Series, DataFrame or ndarray
            One row for each step.
        """
        start = (
            self._latest()[0]
            if initial is None
            else read_points(initial, [Variable(None)])[0][:, 0]
        )
        if len(start) != max(self._frame.lags) or np.isnan(start).any():
            raise ValueError(
                f"initial must hold {max(self._frame.lags)} value(s), oldest first: {initial!r}."
            )
        paths, _ = self._simulate(
            start, steps, 1 if reps is None else whole_number(reps, "reps", 1), rng
        )
        if not self._frame.data.labelled:
            return paths[:, 0] if reps is None else paths
        index = self._future(steps) if initial is None else pd.RangeIndex(1, steps + 1, name="step")
        if reps is None:
            return pd.Series(paths[:, 0], index, name=self._frame.response_name)
        return pd.DataFrame(paths, index)

    @lists_options
    def plot_forecast(
        self, steps: int = 12, ax: "Axes | None" = None, *, history: int = 60, rng: Seed = 0
    ) -> "Figure":
        """Draw a fan chart: recent values, then the forecast with 50%, 80% and 95% intervals.

        Parameters
        ----------
        steps, rng
            As in `get_forecast`.
        ax : Axes, optional
            As in `plot`.
        history : int
            How many past rows to show.
        """
        forecast = self.get_forecast(steps, rng=rng)
        series = self._observed()
        shown = slice(-whole_number(history, "history", 1), None)
        labels = self._frame.data.axis.labels
        future = self._future(steps)
        if labels is None or future.name == "step":
            past = pd.Index(series.periods[shown] - series.periods[-1], name="Steps ahead")
        else:
            past = as_time(labels[series.positions[shown]])
            future = as_time(future)
        bands = {
            f"{level}%": np.asarray(forecast.conf_int(1 - level / 100)) for level in (95, 80, 50)
        }
        ax = plots.axes(ax)
        mean = pd.Series(np.asarray(forecast.predicted_mean), future)
        plots.fan(ax, pd.Series(series.endog[shown], past), mean, bands)
        return plots.finish(ax, str(past.name or ""), self._frame.response_name)

    @lists_options
    def plot_drift(self, ax: "Axes | None" = None, *, alpha: float = 0.05) -> "Figure":
        """Plot the expected change, mu(x) - x, which shows mean reversion.

        With several lags, x is the shortest one and the others are held at their medians.

        Parameters
        ----------
        ax, alpha
            As in `plot`.
        """
        ax = plots.axes(ax)
        nearest = int(np.argmin(self._frame.lags))
        ax.axhline(0, color="black", linewidth=0.6)
        return self._plot_mean(
            ax, nearest, View(alpha), f"Change in {self._frame.response_name}", 1.0
        )

    def _observed(self) -> Series:
        """Return the series up to its last observed value."""
        series = self._frame.series
        end = len(series.endog) - int((~np.isnan(series.endog[::-1])).argmax())
        return Series._make(column[:end] for column in series)

    def _latest(self) -> tuple[Floats, int]:
        """Return the values from which paths start, and the last one's position in the input."""
        series = self._observed()
        lag = max(self._frame.lags)
        start = series.endog[-lag:]
        origin = int(series.positions[-1])
        if np.isnan(start).any() or series.periods[-1] - series.periods[-lag] != lag - 1:
            raise ValueError(
                f"Forecasts at lag {lag} need the {lag} periods up to "
                f"{row_name(self._frame.data.axis.labels, origin)}, but some are missing. "
                "Fill them in."
            )
        return start, origin

    def _future(self, steps: int) -> pd.Index:
        return future_labels(self._frame.data.axis, self._latest()[1], steps)

    def _simulate(self, start: Floats, steps: int, reps: int, rng: Seed) -> tuple[Floats, Floats]:
        limits.PATH_STEPS.check(whole_number(steps, "steps", 1) * reps, "steps times reps")
        if self._estimate.engine.weighs_pairs:
            work = f"With several lags, steps times reps times the {self.nobs:,} rows"
            limits.PATH_PAIRS.check(steps * reps * self.nobs, work)
        return simulate_fitted(self._estimate, start, self._frame.lags, steps, reps, read_rng(rng))

    def _read(self, exog: object, bw: Bandwidth | None = None) -> Points:
        if not is_table(exog) and any(map(looks_like_date, np.ravel(exog)[:1])):  # type: ignore[call-overload]
            raise ValueError(_PREDICT_IS_NOT_FORECAST)
        return super()._read(exog, bw)
