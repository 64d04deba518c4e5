"""The plots of a fitted model."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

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


class View(NamedTuple):
    """What a plot of a fitted function shows."""

    alpha: float
    at: Mapping[str, Any] | None = None
    data: bool = True
    uniform: bool = False


class Plots(PartOfResults):
    """The plotting methods of `NPResults`."""

    @lists_options
    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        alpha: float = 0.05,
        uniform: bool = False,
        data: bool = True,
        regressor: Any = None,
        at: Mapping[str, Any] | None = None,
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
        uniform : bool
            Whether the band holds along the whole curve at once, and not just point by point.
        data : bool
            Whether to show the data. Without them, the axis fits the band.
        regressor : str or int, optional
            The one regressor to show, by name or position.
        at : dict, optional
            Where to hold the other regressors, as in `get_curve`.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        model, view = self._fitted.model, View(alpha, at, data, uniform)
        whole = ax is None and regressor is None and len(slices.continuous_positions(model)) == 2
        figure = self._each_regressor(
            ax,
            regressor,
            lambda ax, k: self._plot_mean(ax, k, view, model._response_label()),
            [lambda ax: self.plot_contour(ax, at=at)] * whole,
        )
        return figure if ax is not None else plots.move_legends_below(figure)

    @lists_options
    def plot_variance(
        self,
        ax: "Axes | None" = None,
        *,
        alpha: float = 0.05,
        data: bool = True,
        regressor: Any = None,
        at: Mapping[str, Any] | None = None,
    ) -> "Figure":
        """Plot the squared residuals and the fitted variance with its band.

        Parameters
        ----------
        ax, alpha, data, regressor, at
            As in `plot`.

        Returns
        -------
        Figure
            The figure drawn on.
        """
        view = View(alpha, at, data)
        figure = self._each_regressor(ax, regressor, lambda ax, k: self._plot_variance(ax, k, view))
        return figure if ax is not None else plots.move_legends_below(figure)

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
        return plots.finish(ax, labels[pair[0]], labels[pair[1]], self._held(points[0], pair))

    @lists_options
    def plot_cv(
        self, ax: "Axes | None" = None, *, variance: bool = False, regressor: Any = None
    ) -> "Figure":
        """Plot the cross-validation criterion at every bandwidth tried.

        With several regressors, each panel varies one bandwidth and holds the others as selected.
        A bandwidth that was given is likewise shown among its neighbours.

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
        if results.model._kinds != SINGLE or len(choice.tried[choice.degree]) == 1:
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

    def _plot_mean(self, ax: Any, k: int, view: View, ylabel: str, tilt: float = 0.0) -> "Figure":
        """Plot the mean along one regressor, less `tilt` times that regressor."""
        results, model = self._fitted, self._fitted.model
        sample, estimate = results._sample, results._estimate
        at, x = results.get_curve(_GRID, regressor=k, at=view.at), model.exog[:, k]
        points, grid = at._points.values, slices.grid_along(model, k, _GRID)
        centre, line = estimate.mean(points), LeastSquares(sample.y, sample.x, model._kinds)(points)
        y, name = sample.y, "Data"
        if model._kinds != SINGLE:
            y, name = np.interp(x, grid, centre) + estimate.residuals, "Partial residuals"
        band = [edge - tilt * grid for edge in at._mean_interval(view.alpha, True, view.uniform)]
        curve = _curve(at, centre - tilt * grid, band, at._local_nobs)
        labels = "Kernel fit", _band_label(view) + ", bias-corrected", "OLS"
        y = y - tilt * x
        self._draw(ax, k, curve, line - tilt * grid, labels, (y, name, y) if view.data else None)
        return plots.finish(ax, model._regressor_labels()[k], ylabel, self._held(points[0], [k]))

    def _plot_variance(self, ax: Any, k: int, view: View) -> "Figure":
        results, squares = self._fitted, self._fitted._estimate.residuals**2
        at = results.get_curve(_GRID, regressor=k, at=view.at)
        points = at._points.values
        local_nobs = results._uncertainty.local_nobs(points, results._estimate.bw_var)
        curve = _curve(at, at._variance.centre, at._variance_interval(view.alpha), local_nobs)
        labels = "Kernel variance", _band_label(view), "Constant variance"
        shown = np.array([0, np.quantile(squares, 0.95)])  # the largest would flatten the curve
        data = (squares, "Squared residuals", shown) if view.data else None
        self._draw(ax, k, curve, np.full(len(curve), squares.mean()), labels, data)
        xlabel = results.model._regressor_labels()[k]
        return plots.finish(ax, xlabel, "Conditional variance", self._held(points[0], [k]))

    def _draw(
        self,
        ax: Any,
        k: int,
        curve: pd.DataFrame,
        line: Floats,
        labels: tuple[str, str, str],
        data: tuple[Floats, str, Floats] | None,
    ) -> None:
        """Draw a curve over `data`: their values, their label, and those to keep in view."""
        model = self._fitted.model
        if model._kinds[k] != CONTINUOUS:
            plots.levels_with_intervals(ax, curve, line, labels)
        elif data is None:
            # The band can be huge at the ends, so keep in view no more than its usual width allows.
            edges, centre = curve[["lower", "upper"]].to_numpy(), curve[["centre"]].to_numpy()
            usual = np.abs(edges - centre) <= 3 * np.nanmedian(np.abs(edges - centre))
            plots.curve_with_band(ax, curve, line, labels, edges[usual & np.isfinite(edges)])
        else:
            plots.scatter(ax, model.exog[:, k], *data[:2])
            plots.curve_with_band(ax, curve, line, labels, data[2])

    def _held(self, point: Floats, varying: list[int]) -> str:
        """Say where the other regressors are held, if that fits in a title."""
        model = self._fitted.model
        others = [k for k in range(len(model._kinds)) if k not in varying]
        text = ", ".join(
            f"{model.exog_names[k]} = {slices.value_name(model, k, point[k])}" for k in others
        )
        return text and ("At " + text if len(text) < 100 else "The other regressors held fixed")

    def _plot_profile(self, ax: Any, k: int, choice: Choice) -> "Figure":
        """Plot a criterion along one bandwidth."""
        model, chosen = self._fitted.model, np.ravel(choice.bw).tolist()
        bw = chosen[k]
        if model._kinds[k] == CONTINUOUS:
            spread = model.exog[:, k].std()
            grid = [*np.geomspace(min(bw, spread) / 4, 4 * spread, 20), np.inf]
        else:
            grid = list(np.linspace(0, 1, 15) ** 3)
        tried = np.unique([*grid, bw])
        moved = ([*chosen[:k], h, *chosen[k + 1 :]] for h in tried)
        values = np.array(
            [choice.value_at(model._per_regressor.bandwidth(each, "bw")) for each in moved]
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


def _band_label(view: View) -> str:
    return f"{100 * (1 - read_alpha(view.alpha)):g}% {'simultaneous ' * view.uniform}band"
