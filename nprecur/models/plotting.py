"""The plots of a fitted model."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..bandwidth.selection import Choice
from ..inference.least_squares import LeastSquares
from ..kinds import CONTINUOUS, SINGLE
from ..report import plots
from ..sample.dates import as_dates
from . import slices
from .options import lists_options, read_alpha
from .part import PartOfResults
from .prediction import PredictionResults

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GRID, _CONTOUR_GRID = 200, 70


class Plots(PartOfResults):
    """The plotting methods of `NPResults`."""

    @lists_options
    def plot(
        self, ax: "Axes | None" = None, *, alpha: float = 0.05, regressor: Any = None
    ) -> "Figure":
        """Plot the data, the fitted mean with its band, the OLS line, and where data are thin.

        Several regressors get a panel each, with the others held at their medians or commonest
        levels. Exactly two continuous ones also get `plot_contour`.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw, which is then one regressor. The default is a new figure.
        alpha : float
            One less the band's confidence level.
        regressor : str or int, optional
            The one regressor to show, by name or position.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        model = self._fitted.model
        surface = ax is None and regressor is None and len(slices.continuous_positions(model)) == 2
        return self._each_regressor(
            ax,
            regressor,
            lambda ax, k: self._plot_mean(ax, k, alpha, 0.0, model._response_label()),
            [self.plot_contour] * surface,
        )

    @lists_options
    def plot_variance(
        self, ax: "Axes | None" = None, *, alpha: float = 0.05, regressor: Any = None
    ) -> "Figure":
        """Plot the squared residuals and the fitted variance with its band.

        Parameters
        ----------
        ax, alpha, regressor
            As in `plot`.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        return self._each_regressor(ax, regressor, lambda ax, k: self._plot_variance(ax, k, alpha))

    @lists_options
    def plot_contour(
        self,
        ax: "Axes | None" = None,
        *,
        regressors: Sequence[Any] | None = None,
        at: Mapping[str, Any] | None = None,
    ) -> "Figure":
        """Plot the fitted mean over two continuous regressors, greyed out where there are no data.

        Parameters
        ----------
        ax : Axes, optional
            As in `plot`.
        regressors : pair of str or int, optional
            The regressors across and up. The default is the first two continuous ones.
        at : dict, optional
            Where to hold any others, as in `get_curve`.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        results, model = self._fitted, self._fitted.model
        continuous = slices.continuous_positions(model)
        pair = (
            continuous[:2]
            if regressors is None
            else [slices.position_of(model, r) for r in regressors]
        )
        if len(pair) != 2 or len(set(pair) & set(continuous)) != 2:
            raise ValueError(
                f"A contour plot needs two continuous regressors of {model.exog_names}. Use plot()."
            )
        grids = [slices.grid_along(model, k, _CONTOUR_GRID) for k in pair]
        points = np.tile(slices.typical_point(model, at), (_CONTOUR_GRID**2, 1))
        points[:, pair] = np.transpose(np.meshgrid(*grids), (1, 2, 0)).reshape(-1, 2)
        # A wide bandwidth gives weight to the fit far from any row, so judge by a narrow one too.
        narrow = np.array(results._estimate.bw)
        reach = 15 if results.kernel == "gaussian" else 7
        narrow[pair] = np.minimum(narrow[pair], np.ptp(grids, axis=1) / reach)
        empty = results._uncertainty.local_nobs(points, tuple(narrow)) < 0.5
        ax, shape, labels = plots.axes(ax), (_CONTOUR_GRID, -1), model._regressor_labels()
        surface = results._estimate.mean(points).reshape(shape)
        plots.contour(
            ax, grids[0], grids[1], surface, empty.reshape(shape), model._response_label()
        )
        categories = [k for k in range(len(labels)) if k not in continuous]
        alike = (model.exog[:, categories] == points[0, categories]).all(axis=1)
        across, up = model.exog[alike][:, pair].T
        plots.scatter(ax, across, up, colour="black", size=1.2)
        held = [
            f"{model.exog_names[k]} = {slices.value_name(model, k, points[0, k])}"
            for k in range(len(labels))
            if k not in pair
        ]
        return plots.finish(ax, labels[pair[0]], labels[pair[1]], ", ".join(held) * (len(held) < 4))

    @lists_options
    def plot_cv(
        self, ax: "Axes | None" = None, *, variance: bool = False, regressor: Any = None
    ) -> "Figure":
        """Plot the cross-validation criterion at every bandwidth tried.

        With several regressors, each panel varies one bandwidth and holds the others as selected.

        Parameters
        ----------
        ax, regressor
            As in `plot`.
        variance : bool
            Whether to show the variance's criterion in place of the mean's.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        results, estimate = self._fitted, self._fitted._estimate
        choice = estimate.variance_choice if variance else estimate.mean_choice
        if results.model._kinds != SINGLE:
            return self._each_regressor(
                ax, regressor, lambda ax, k: self._plot_profile(ax, k, choice)
            )
        ax, path = plots.axes(ax), results.cv_var_path if variance else results.cv_path
        plots.criterion_curve(ax, path, choice.bw, choice.degree)
        return plots.finish(ax, "Bandwidth", "Cross-validation criterion")

    @lists_options
    def plot_diagnostics(self, fig: "Figure | None" = None) -> "Figure":
        """Plot standardised residuals over time and the regressor, their Q-Q plot and their ACF.

        With several regressors, the fitted values take the regressor's place.

        Parameters
        ----------
        fig : Figure, optional
            Where to add the four panels. The default is a new figure.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        results, model = self._fitted, self._fitted.model
        sample, labels = results._sample, model._labels
        deviation = np.sqrt(results._estimate.variance(None))
        residuals = results._estimate.residuals / np.where(deviation > 0, deviation, 1.0)
        correlations = sample.timeline.autocorrelations(residuals, min(20, results.nobs - 1))
        time = pd.RangeIndex(results.nobs) if labels is None else as_time(labels)
        x, name = sample.x, model._regressor_labels()[0]
        if model._kinds != SINGLE:
            x, name = results._estimate.fitted, plots.FITTED
        return plots.residual_panels(fig, time, x, residuals, correlations, name)

    def _each_regressor(
        self,
        ax: "Axes | None",
        regressor: Any,
        draw: Callable[[Any, int], "Figure"],
        extras: Sequence[Callable[[Any], "Figure"]] = (),
    ) -> "Figure":
        model = self._fitted.model
        if ax is not None or regressor is not None:
            k = slices.position_of(model, regressor)
            return draw(plots.axes(ax), k)
        axes = plots.panels(None, len(model._kinds) + len(extras))
        for extra, panel in zip(extras, axes[len(model._kinds) :], strict=True):
            extra(panel)
        return [draw(panel, k) for k, panel in enumerate(axes[: len(model._kinds)])][-1]

    def _plot_mean(self, ax: Any, k: int, alpha: float, tilt: float, ylabel: str) -> "Figure":
        """Plot the mean along one regressor, less `tilt` times that regressor."""
        results, model = self._fitted, self._fitted.model
        sample, estimate = results._sample, results._estimate
        at, x = results.get_curve(_GRID, regressor=k), model.exog[:, k]
        points, grid = at._points.values, slices.grid_along(model, k, _GRID)
        centre, line = estimate.mean(points), LeastSquares(sample.y, sample.x, model._kinds)(points)
        y, name = sample.y, "Data"
        if model._kinds != SINGLE:
            y, name = np.interp(x, grid, centre) + estimate.residuals, "Partial residuals"
        band = [edge - tilt * grid for edge in at._mean_interval(alpha)]
        curve = _curve(at, centre - tilt * grid, band, at._local_nobs)
        labels = "Kernel fit", _band_label(alpha) + ", bias-corrected", "OLS"
        y = y - tilt * x
        return self._draw(ax, k, curve, line - tilt * grid, labels, (y, name), y, ylabel)

    def _plot_variance(self, ax: Any, k: int, alpha: float) -> "Figure":
        results = self._fitted
        at, squares = results.get_curve(_GRID, regressor=k), results._estimate.residuals**2
        local_nobs = results._uncertainty.local_nobs(at._points.values, results._estimate.bw_var)
        curve = _curve(at, at._variance.centre, at._variance_interval(alpha), local_nobs)
        labels = "Kernel variance", _band_label(alpha), "Constant variance"
        view = np.array([0, np.quantile(squares, 0.95)])  # the largest would flatten the curve
        level, data = np.full(len(curve), squares.mean()), (squares, "Squared residuals")
        return self._draw(ax, k, curve, level, labels, data, view, "Conditional variance")

    def _draw(
        self,
        ax: Any,
        k: int,
        curve: pd.DataFrame,
        line: Floats,
        labels: tuple[str, str, str],
        data: tuple[Floats, str],
        view: Floats,
        ylabel: str,
    ) -> "Figure":
        model = self._fitted.model
        if model._kinds[k] == CONTINUOUS:
            plots.scatter(ax, model.exog[:, k], *data)
            plots.curve_with_band(ax, curve, line, labels, view)
        else:
            plots.levels_with_intervals(ax, curve, line, labels)
        return plots.finish(ax, model._regressor_labels()[k], ylabel)

    def _plot_profile(self, ax: Any, k: int, choice: Choice) -> "Figure":
        """Plot a criterion along one bandwidth."""
        model, bw = self._fitted.model, choice.bw[k]
        if model._kinds[k] == CONTINUOUS:
            spread = model.exog[:, k].std()
            grid = [*np.geomspace(min(bw, spread) / 4, 4 * spread, 20), np.inf]
        else:
            grid = list(np.linspace(0, 1, 15) ** 3)
        tried = np.unique([*grid, bw])
        values = np.array(
            [choice.value_at((*choice.bw[:k], h, *choice.bw[k + 1 :])) for h in tried]
        )
        if model._kinds[k] == CONTINUOUS:
            path = pd.DataFrame({"bw": tried, "degree": choice.degree, "cv": values})
            plots.criterion_curve(ax, path, bw, choice.degree)
        else:
            plots.criterion_by_weight(ax, tried, values, bw)
        return plots.finish(ax, f"Bandwidth of {model.exog_names[k]}", "Cross-validation criterion")


def as_time(labels: pd.Index) -> pd.Index:
    """Read labels as dates where they can be, for a plot's axis."""
    dates = as_dates(labels)
    return labels if dates is None else dates


def _curve(
    at: PredictionResults, centre: Floats, band: Sequence[Floats], local_nobs: Floats
) -> pd.DataFrame:
    return at._points.frame(
        {"centre": centre, "lower": band[0], "upper": band[1], "local_nobs": local_nobs}
    )


def _band_label(alpha: float) -> str:
    return f"{100 * (1 - read_alpha(alpha)):g}% band"
