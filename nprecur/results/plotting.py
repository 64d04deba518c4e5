"""The plots of a fitted model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..estimators.estimate import Curve
from ..estimators.least_squares import LeastSquares
from ..kinds import CONTINUOUS
from ..options import lists_options, read_alpha
from ..report import plots
from ..sample.dates import as_time
from ..sample.model_frame import Held, RegressorKey
from .predicting import Predicting
from .prediction import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GRID = 200
_CONTOUR_GRID = 70


class View(NamedTuple):
    """What a plot of a fitted function shows."""

    alpha: float
    at: Held = None
    data: bool = True
    uniform: bool = False


class Plots(Predicting):
    """The plotting methods of `NPResults`."""

    @lists_options
    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        alpha: float = 0.05,
        uniform: bool = False,
        data: bool = True,
        regressor: RegressorKey = None,
        at: Held = None,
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
        """
        frame = self._frame
        view = View(alpha, at, data, uniform)
        whole = ax is None and regressor is None and len(frame.continuous) == 2
        figure = self._each_regressor(
            ax,
            regressor,
            lambda ax, k: self._plot_mean(ax, k, view, frame.response_label),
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
        regressor: RegressorKey = None,
        at: Held = None,
    ) -> "Figure":
        """Plot the squared residuals and the fitted variance with its band.

        Parameters
        ----------
        ax, alpha, data, regressor, at
            As in `plot`.
        """
        view = View(alpha, at, data)
        figure = self._each_regressor(ax, regressor, lambda ax, k: self._plot_variance(ax, k, view))
        return figure if ax is not None else plots.move_legends_below(figure)

    @lists_options
    def plot_contour(
        self,
        ax: "Axes | None" = None,
        *,
        regressors: Sequence[RegressorKey] | None = None,
        at: Held = None,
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
        """
        frame = self._frame
        continuous = frame.continuous
        pair = continuous[:2] if regressors is None else [frame.position_of(r) for r in regressors]
        if len(pair) != 2 or len(set(pair) & set(continuous)) != 2:
            raise ValueError(
                f"A contour plot needs two continuous regressors of {frame.names}. Use plot()."
            )
        grids = [frame.grid_along(k, _CONTOUR_GRID) for k in pair]
        points = np.tile(frame.typical_point(at), (_CONTOUR_GRID**2, 1))
        points[:, pair] = np.transpose(np.meshgrid(*grids), (1, 2, 0)).reshape(-1, 2)
        # A wide bandwidth gives weight to the fit far from any row, so judge by a narrow one too.
        narrow = np.array(self._estimate.choice.bw)
        reach = 15 if self.kernel == "gaussian" else 7
        narrow[pair] = np.minimum(narrow[pair], np.ptp(grids, axis=1) / reach)
        empty = self.core.uncertainty.local_nobs(points, tuple(narrow)) < 0.5
        ax = plots.axes(ax)
        shape = (_CONTOUR_GRID, -1)
        labels = frame.regressor_labels
        surface = self._estimate.mean(points).reshape(shape)
        plots.contour(ax, grids[0], grids[1], surface, empty.reshape(shape), frame.response_label)
        categories = [k for k in range(len(labels)) if k not in continuous]
        alike = (frame.sample.x[:, categories] == points[0, categories]).all(axis=1)
        across, up = frame.sample.x[alike][:, pair].T
        plots.scatter(ax, across, up, colour="black", size=1.2)
        return plots.finish(ax, labels[pair[0]], labels[pair[1]], self._held(points[0], pair))

    @lists_options
    def plot_cv(
        self, ax: "Axes | None" = None, *, variance: bool = False, regressor: RegressorKey = None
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
        """
        curve = self._estimate.variance_curve if variance else self._estimate.mean_curve
        choice = curve.choice
        if self._frame.kinds != (CONTINUOUS,) or not choice.was_searched:
            return self._each_regressor(
                ax, regressor, lambda ax, k: self._plot_profile(ax, k, curve)
            )
        ax = plots.axes(ax)
        path = self.cv_var_path if variance else self.cv_path
        plots.criterion_curve(ax, path, choice.bw[0], choice.degree)
        return plots.finish(ax, "Bandwidth", "Cross-validation criterion")

    @lists_options
    def plot_diagnostics(self, fig: "Figure | None" = None) -> "Figure":
        """Plot standardised residuals over time and the regressor, their Q-Q plot and their ACF.

        With several regressors, the fitted values take the regressor's place.

        Parameters
        ----------
        fig : Figure, optional
            Where to add the four panels. The default is a new figure.
        """
        frame = self._frame
        sample = self._frame.sample
        labels = frame.labels
        deviation = np.sqrt(self._estimate.variance(None))
        residuals = self._estimate.residuals / np.where(deviation > 0, deviation, 1.0)
        correlations = sample.timeline.autocorrelations(residuals, min(20, self.nobs - 1))
        time = pd.RangeIndex(self.nobs) if labels is None else as_time(labels)
        x = sample.x[:, 0]
        name = frame.regressor_labels[0]
        if frame.kinds != (CONTINUOUS,):
            x = self._estimate.fitted
            name = plots.FITTED
        return plots.residual_panels(fig, time, x, residuals, correlations, name)

    def _each_regressor(
        self,
        ax: "Axes | None",
        regressor: RegressorKey,
        draw: Callable[["Axes", int], "Figure"],
        extras: Sequence[Callable[["Axes"], "Figure"]] = (),
    ) -> "Figure":
        frame = self._frame
        if ax is not None or regressor is not None:
            k = frame.position_of(regressor)
            return draw(plots.axes(ax), k)
        axes = plots.panels(None, len(frame.kinds) + len(extras))
        for extra, panel in zip(extras, axes[len(frame.kinds) :], strict=True):
            extra(panel)
        return [draw(panel, k) for k, panel in enumerate(axes[: len(frame.kinds)])][-1]

    def _along(self, k: int, view: View) -> Evaluation:
        held = None if view.at is None else self._frame.typical_point(view.at)
        return Evaluation(self.core, self.core.along(k, self._frame.grid_along(k, _GRID), held))

    def _plot_mean(
        self, ax: "Axes", k: int, view: View, ylabel: str, tilt: float = 0.0
    ) -> "Figure":
        """Plot the mean along one regressor, less `tilt` times that regressor."""
        frame = self._frame
        sample = self._frame.sample
        estimate = self._estimate
        at = self._along(k, view)
        x = frame.sample.x[:, k]
        points = at.points.values
        grid = frame.grid_along(k, _GRID)
        centre = estimate.mean(points)
        line = LeastSquares(sample.y, sample.x, frame.kinds)(points)
        y = sample.y
        name = "Data"
        if frame.kinds != (CONTINUOUS,):
            y = np.interp(x, grid, centre) + estimate.residuals
            name = "Partial residuals"
        band = [edge - tilt * grid for edge in at.mean_interval(view.alpha, True, view.uniform)]
        curve = _curve(at, centre - tilt * grid, band, at.local_nobs)
        labels = "Kernel fit", _band_label(view) + ", bias-corrected", "OLS"
        y = y - tilt * x
        self._draw(ax, k, curve, line - tilt * grid, labels, (y, name, y) if view.data else None)
        return plots.finish(ax, frame.regressor_labels[k], ylabel, self._held(points[0], [k]))

    def _plot_variance(self, ax: "Axes", k: int, view: View) -> "Figure":
        squares = self._estimate.residuals**2
        at = self._along(k, view)
        points = at.points.values
        local_nobs = self.core.uncertainty.local_nobs(points, self._estimate.bw_var)
        curve = _curve(at, at.variance.centre, at.variance_interval(view.alpha), local_nobs)
        labels = "Kernel variance", _band_label(view), "Constant variance"
        shown = np.array([0, np.quantile(squares, 0.95)])  # the largest would flatten the curve
        data = (squares, "Squared residuals", shown) if view.data else None
        self._draw(ax, k, curve, np.full(len(curve), squares.mean()), labels, data)
        xlabel = self._frame.regressor_labels[k]
        return plots.finish(ax, xlabel, "Conditional variance", self._held(points[0], [k]))

    def _draw(
        self,
        ax: "Axes",
        k: int,
        curve: pd.DataFrame,
        line: Floats,
        labels: tuple[str, str, str],
        data: tuple[Floats, str, Floats] | None,
    ) -> None:
        """Draw a curve over `data`: their values, their label, and those to keep in view."""
        frame = self._frame
        if frame.kinds[k] != CONTINUOUS:
            plots.levels_with_intervals(ax, curve, line, labels)
        elif data is None:
            # The band can be huge at the ends, so keep in view no more than its usual width allows.
            edges = curve[["lower", "upper"]].to_numpy()
            centre = curve[["centre"]].to_numpy()
            usual = np.abs(edges - centre) <= 3 * np.nanmedian(np.abs(edges - centre))
            plots.curve_with_band(ax, curve, line, labels, edges[usual & np.isfinite(edges)])
        else:
            plots.scatter(ax, frame.sample.x[:, k], *data[:2])
            plots.curve_with_band(ax, curve, line, labels, data[2])

    def _held(self, point: Floats, varying: list[int]) -> str:
        """Say where the other regressors are held, if that fits in a title."""
        frame = self._frame
        others = [k for k in range(len(frame.kinds)) if k not in varying]
        text = ", ".join(f"{frame.names[k]} = {frame.value_name(k, point[k])}" for k in others)
        return text and ("At " + text if len(text) < 100 else "The other regressors held fixed")

    def _plot_profile(self, ax: "Axes", k: int, curve: Curve) -> "Figure":
        """Plot a criterion along one bandwidth."""
        frame = self._frame
        chosen = curve.choice.bw
        bw = chosen[k]
        if frame.kinds[k] == CONTINUOUS:
            spread = frame.sample.x[:, k].std()
            grid = [*np.geomspace(min(bw, spread) / 4, 4 * spread, 20), np.inf]
        else:
            grid = list(np.linspace(0, 1, 15) ** 3)
        tried = np.unique([*grid, bw])
        values = np.array([curve.cv((*chosen[:k], h, *chosen[k + 1 :])) for h in tried])
        if frame.kinds[k] == CONTINUOUS:
            path = pd.DataFrame({"bw": tried, "degree": curve.choice.degree, "cv": values})
            plots.criterion_curve(ax, path, bw, curve.choice.degree)
        else:
            plots.criterion_by_weight(ax, tried, values, bw)
        return plots.finish(ax, f"Bandwidth of {frame.names[k]}", "Cross-validation criterion")


def _curve(
    at: Evaluation, centre: Floats, band: Sequence[Floats], local_nobs: Floats
) -> pd.DataFrame:
    return at.points.frame(
        {"centre": centre, "lower": band[0], "upper": band[1], "local_nobs": local_nobs}
    )


def _band_label(view: View) -> str:
    return f"{100 * (1 - read_alpha(view.alpha)):g}% {'simultaneous ' * view.uniform}band"
