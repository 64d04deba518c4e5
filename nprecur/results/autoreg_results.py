"""A fitted autoregression."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..inference.paths import Start
from ..options import lists_options, whole_number
from ..report import plots
from ..sample.columns import is_table
from ..sample.dates import looks_like_date
from ..sample.new_rows import read_points
from ..sample.variables import Variable
from .ahead import labels_of, look_ahead
from .curves import View
from .npresults import NPResults
from .points import Points, Vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PREDICT_IS_NOT_FORECAST = (
    "predict takes lagged values of the series, not dates or positions. For future periods use "
    "forecast(steps), and for past ones fittedvalues."
)


class NPAutoRegResults(NPResults):
    """The results of an `NPAutoReg`: those of `NPResults`, with simulation."""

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
    def simulate(
        self,
        steps: int,
        *,
        reps: int | None = None,
        initial: object = None,
        exog: object = None,
        rng: Seed = 0,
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
        exog, rng
            As in `get_forecast`.

        Returns
        -------
        Series, DataFrame or ndarray
            One row for each step.
        """
        frame = self._frame
        steps = whole_number(steps, "steps", 1)
        futures = (
            look_ahead(frame, steps, exog)
            if initial is None or len(frame.own_lags) < len(frame.lags)
            else []
        )
        if initial is None:
            starts = [future.start for future in futures]
            index = labels_of(futures)
        else:
            own = {k: frame.lags[k] for k in frame.own_lags}
            values = read_points(initial, [Variable(None)])[0][:, 0]
            if len(values) != max(own.values()) or np.isnan(values).any():
                raise ValueError(
                    f"initial must hold {max(own.values())} value(s), oldest first: {initial!r}."
                )
            known = futures[0].start.known if futures else np.zeros((steps, len(own)))
            for k, lag in own.items():
                known[:lag, k] = values[-lag:][:steps]
            starts = [Start(known, own, None)]
            index = pd.RangeIndex(1, steps + 1, name="step")
        paths, _ = self._simulate(starts, 1 if reps is None else whole_number(reps, "reps", 1), rng)
        if not frame.data.labelled:
            return paths[:, 0] if reps is None else paths
        return (
            pd.Series(paths[:, 0], index, name=frame.response_name)
            if reps is None
            else pd.DataFrame(paths, index)
        )

    @lists_options
    def plot_drift(self, ax: "Axes | None" = None, *, alpha: float = 0.05) -> "Figure":
        """Plot the expected change, mu(x) - x, which shows mean reversion.

        With several lags, all of them equal x. Other regressors are held at their medians.

        Parameters
        ----------
        ax, alpha
            As in `plot`.
        """
        ax = plots.axes(ax)
        nearest = self._frame.own_lags[0]
        ax.axhline(0, color="black", linewidth=0.6)
        return self._plot_mean(
            ax, nearest, View(alpha), f"Change in {self._frame.response_name}", 1.0
        )

    def _read(self, exog: object) -> Points:
        if not is_table(exog) and any(map(looks_like_date, np.ravel(exog)[:1])):  # type: ignore[call-overload]
            raise ValueError(_PREDICT_IS_NOT_FORECAST)
        return super()._read(exog)
