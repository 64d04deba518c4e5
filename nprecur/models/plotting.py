"""The plots of a fitted model."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..inference.shocks import fit_line
from ..report import plots
from ..sample.dates import as_dates
from .options import lists_options, read_alpha

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .results import NPResults

_GRID = 200


class Plots:
    """The plotting methods of `NPResults`."""

    @lists_options
    def plot(self, ax: "Axes | None" = None, *, alpha: float = 0.05) -> "Figure":
        """Plot the data, the fitted mean with its band, the OLS line, and where data are thin.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.
        alpha : float
            One less the band's confidence level.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        return self._plot_mean(ax, alpha, 0.0, self._fitted.model._timing()[0])

    @lists_options
    def plot_variance(self, ax: "Axes | None" = None, *, alpha: float = 0.05) -> "Figure":
        """Plot the squared residuals and the fitted variance with its band.

        Parameters
        ----------
        ax, alpha
            As in `plot`.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        results = self._fitted
        at, squares = results.get_curve(_GRID), results._estimate.residuals**2
        grid = at._points.values
        local_nobs = results._uncertainty.local_nobs(grid, results._estimate.bw_var)
        curve = _curve(grid, at._variance.centre, at._variance_interval(alpha), local_nobs)
        ax = plots.axes(ax)
        plots.scatter(ax, results._sample.x, squares, "Squared residuals")
        labels = "Kernel variance", _band_label(alpha), "Constant variance"
        view = np.array(
            [0, np.quantile(squares, 0.95)]
        )  # the largest squares would flatten the curve
        plots.curve_with_band(ax, curve, np.full(_GRID, squares.mean()), labels, view)
        return plots.finish(ax, self._regressor_label(), "Conditional variance")

    @lists_options
    def plot_cv(self, ax: "Axes | None" = None, *, variance: bool = False) -> "Figure":
        """Plot the cross-validation criterion at every bandwidth tried.

        Parameters
        ----------
        ax : Axes, optional
            As in `plot`.
        variance : bool
            Whether to show the variance's criterion in place of the mean's.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        results, ax = self._fitted, plots.axes(ax)
        if variance:
            plots.criterion_curve(ax, results.cv_var_path, results._estimate.bw_var, 0)
        else:
            plots.criterion_curve(ax, results.cv_path, results._estimate.bw, results.degree)
        return plots.finish(ax, "Bandwidth", "Cross-validation criterion")

    @lists_options
    def plot_diagnostics(self, fig: "Figure | None" = None) -> "Figure":
        """Plot standardised residuals over time and the regressor, their Q-Q plot and their ACF.

        Parameters
        ----------
        fig : Figure, optional
            Where to add the four panels. The default is a new figure.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        results = self._fitted
        sample, labels = results._sample, results.model._labels
        deviation = np.sqrt(results._estimate.variance(None))
        residuals = results._estimate.residuals / np.where(deviation > 0, deviation, 1.0)
        correlations = sample.timeline.autocorrelations(residuals, min(20, results.nobs - 1))
        time = pd.RangeIndex(results.nobs) if labels is None else as_time(labels)
        return plots.residual_panels(
            fig, time, sample.x, residuals, correlations, self._regressor_label()
        )

    @property
    def _fitted(self) -> "NPResults":
        return cast("NPResults", self)

    def _regressor_label(self) -> str:
        return self._fitted.model._timing()[1].removeprefix("on ")

    def _plot_mean(self, ax: "Axes | None", alpha: float, tilt: float, ylabel: str) -> "Figure":
        """Plot the mean less `tilt` times the regressor."""
        results = self._fitted
        x, y, at = (
            results._sample.x,
            results._sample.y - tilt * results._sample.x,
            results.get_curve(_GRID),
        )
        grid = at._points.values
        lower, upper = at._mean_interval(alpha)
        shift = tilt * grid
        centre = results._estimate.mean(grid) - shift
        curve = _curve(grid, centre, (lower - shift, upper - shift), at._local_nobs)
        ax = plots.axes(ax)
        plots.scatter(ax, x, y, "Data")
        labels = "Kernel fit", _band_label(alpha) + ", bias-corrected", "OLS"
        plots.curve_with_band(ax, curve, fit_line(y, x)(grid), labels, y)
        return plots.finish(ax, self._regressor_label(), ylabel)


def as_time(labels: pd.Index) -> pd.Index:
    """Read labels as dates where they can be, for a plot's axis."""
    dates = as_dates(labels)
    return labels if dates is None else dates


def _curve(
    grid: Floats, centre: Floats, band: tuple[Floats, Floats], local_nobs: Any
) -> pd.DataFrame:
    return pd.DataFrame(
        {"centre": centre, "lower": band[0], "upper": band[1], "local_nobs": local_nobs}, grid
    )


def _band_label(alpha: float) -> str:
    return f"{100 * (1 - read_alpha(alpha)):g}% band"
