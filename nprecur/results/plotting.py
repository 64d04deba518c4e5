"""The plots of a fitted model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..bandwidth.search import Choice
from ..estimators.least_squares import LeastSquares, Projection
from ..frames.model_frame import Held, RegressorKey
from ..kinds import CONTINUOUS, Bandwidth
from ..options import lists_options, read_alpha, read_levels
from ..report import plots
from ..sample.dates import as_time
from .curves import View, band_frame, band_label, draw_curve, plot_effect
from .notes import paper_choice, shape_of
from .predicting import Predicting
from .prediction import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GRID = 200
_CONTOUR_GRID = 70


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
        levels. Exactly two continuous ones also get `plot_contour`. A model with terms gets a panel
        for each term, with partial residuals.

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
        if self._estimate.regression.layout is not None and regressor is None:
            panels = plots.panels(None, len(frame.effects)) if ax is None else [ax]
            for panel, effect in zip(panels, frame.effects, strict=False):
                plot_effect(panel, self.core, effect, view)
            return (
                plots.figure_of(ax)
                if ax is not None
                else plots.move_legends_below(plots.figure_of(panels[0]))
            )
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
    def plot_quantiles(
        self,
        ax: "Axes | None" = None,
        *,
        q: ArrayLike = (0.05, 0.25, 0.5, 0.75, 0.95),
        data: bool = True,
        regressor: RegressorKey = None,
        at: Held = None,
    ) -> "Figure":
        """Plot conditional quantiles over the data.

        Parameters
        ----------
        ax, data, regressor, at
            As in `plot`.
        q : float or list of float
            The levels.
        """
        frame = self._frame
        estimate = self._estimate
        levels = np.sort(read_levels(q, "q"))

        def draw(ax: "Axes", k: int) -> "Figure":
            points = self._along(k, View(0.05, at)).points
            if data:
                x, y, name = self._data_along(k, points.values)
                plots.scatter(
                    ax,
                    x if k in frame.continuous else np.unique(x, return_inverse=True)[1],
                    y,
                    name,
                )
            curves = pd.DataFrame(estimate.quantiles(points.values, levels), points.index, levels)
            plots.quantile_curves(ax, curves, k in frame.continuous)
            return plots.finish(
                ax,
                frame.regressor_labels[k],
                frame.response_label,
                self._held(points.values[0], [k]),
            )

        figure = self._each_regressor(ax, regressor, draw)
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
        reach = 15 if self.kernel == "gaussian" else 7
        narrow = np.minimum(np.take(self._estimate.choice.bw, pair), np.ptp(grids, axis=1) / reach)
        empty = (
            self._estimate.regression.space_of(pair).plain.mass(tuple(narrow), points[:, pair])
            < 0.5
        )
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
        estimate = self._estimate
        choice = estimate.variance.choice if variance else estimate.choice
        if self._frame.kinds != (CONTINUOUS,) or not choice.was_searched:
            criterion = estimate.variance.cv if variance else estimate.cv_at
            among = None if variance else self._frame.smoothed
            return self._each_regressor(
                ax,
                regressor,
                lambda ax, k: self._plot_profile(ax, k, choice, criterion),
                among=among,
            )
        ax = plots.axes(ax)
        plots.criterion_curve(
            ax, self.cv_var_path if variance else self.cv_path, choice.bw[0], choice.degree
        )
        title = ""
        if choice.adaptive and not variance:
            paper = paper_choice(estimate.regression)
            level = estimate.regression.estimator.fit(paper).cv(self.leave_out)
            ax.axhline(
                level,
                color="black",
                linewidth=0.8,
                label=f"The paper's estimator, at {paper.bw[0]:.3g}",
            )
            title = (
                f"Chosen, after a charge for complexity: a {shape_of(choice, self._frame.kinds)}"
            )
        return plots.finish(ax, "Bandwidth", "Cross-validation criterion", title)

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
        residuals = self._estimate.mean.residuals / np.where(deviation > 0, deviation, 1.0)
        correlations = sample.timeline.autocorrelations(residuals, min(20, self.nobs - 1))
        time = pd.RangeIndex(self.nobs) if labels is None else as_time(labels)
        x = sample.x[:, 0]
        name = frame.regressor_labels[0]
        if frame.kinds != (CONTINUOUS,):
            x = self._estimate.mean.fitted
            name = plots.FITTED
        return plots.residual_panels(fig, time, x, residuals, correlations, name)

    def _each_regressor(
        self,
        ax: "Axes | None",
        regressor: RegressorKey,
        draw: Callable[["Axes", int], "Figure"],
        extras: Sequence[Callable[["Axes"], "Figure"]] = (),
        among: Sequence[int] | None = None,
    ) -> "Figure":
        among = among or range(len(self._frame.kinds))
        if ax is not None or regressor is not None:
            return draw(
                plots.axes(ax),
                among[0] if regressor is None else self._frame.position_of(regressor),
            )
        axes = plots.panels(None, len(among) + len(extras))
        for extra, panel in zip(extras, axes[len(among) :], strict=True):
            extra(panel)
        return [draw(panel, k) for k, panel in zip(among, axes, strict=False)][-1]

    def _along(self, k: int, view: View) -> Evaluation:
        held = None if view.at is None else self._frame.typical_point(view.at)
        return Evaluation(self.core, self.core.along(k, self._frame.grid_along(k, _GRID), held))

    def _plot_mean(
        self, ax: "Axes", k: int, view: View, ylabel: str, tilt: float = 0.0
    ) -> "Figure":
        """Plot the mean along one regressor, less `tilt` times that regressor."""
        frame = self._frame
        sample = self._frame.sample
        at = self._along(k, view)
        points = at.points.values
        grid = frame.grid_along(k, _GRID)
        moving = list(frame.own_lags) if tilt else [k]
        points[:, moving] = grid[:, None]
        line = LeastSquares(sample.y, Projection(sample.x, frame.kinds, sample.weights))(points)
        x, y, name = self._data_along(k, points)
        curve = band_frame(at, view)
        curve[["centre", "corrected", "lower", "upper"]] -= tilt * grid[:, None]
        labels = "Kernel fit", band_label(view), "OLS"
        y = y - tilt * x
        draw_curve(
            ax,
            curve,
            k in frame.continuous,
            line - tilt * grid,
            labels,
            (x, y, name, y) if view.data else None,
        )
        return plots.finish(ax, frame.regressor_labels[k], ylabel, self._held(points[0], moving))

    def _data_along(self, k: int, points: Floats) -> tuple[Floats, Floats, str]:
        """Return the data, moved to where the other regressors are held, and their label."""
        sample = self._frame.sample
        mean = self._estimate.mean
        if len(self._frame.kinds) == 1:
            return sample.x[:, k], sample.y, "Data"
        return (
            sample.x[:, k],
            np.interp(sample.x[:, k], points[:, k], mean(points)) + mean.residuals,
            "Partial residuals",
        )

    def _plot_variance(self, ax: "Axes", k: int, view: View) -> "Figure":
        frame = self._frame
        variance = self._estimate.variance
        squares = self._estimate.mean.residuals**2
        at = self._along(k, view).points
        lower, upper = self.core.uncertainty.variance_band(at.values, read_alpha(view.alpha))
        local_nobs = np.min(
            [each.fit.local_nobs(at.values[:, each.positions]) for each in variance.factors], axis=0
        )
        curve = at.frame(
            {
                "centre": variance(at.values),
                "lower": lower,
                "upper": upper,
                "local_nobs": local_nobs,
            }
        )
        labels = "Kernel variance", band_label(view), "Constant variance"
        shown = np.array([0, np.quantile(squares, 0.95)])  # the largest would flatten the curve
        data = (frame.sample.x[:, k], squares, "Squared residuals", shown) if view.data else None
        draw_curve(
            ax, curve, k in frame.continuous, np.full(len(curve), squares.mean()), labels, data
        )
        return plots.finish(
            ax, frame.regressor_labels[k], "Conditional variance", self._held(at.values[0], [k])
        )

    def _held(self, point: Floats, varying: list[int]) -> str:
        """Say where the other regressors are held, if that fits in a title."""
        frame = self._frame
        others = [k for k in range(len(frame.kinds)) if k not in varying]
        text = ", ".join(f"{frame.names[k]} = {frame.value_name(k, point[k])}" for k in others)
        return text and ("At " + text if len(text) < 100 else "The other regressors held fixed")

    def _plot_profile(
        self, ax: "Axes", k: int, choice: Choice, criterion: Callable[[Bandwidth], float]
    ) -> "Figure":
        """Plot a criterion along one bandwidth."""
        frame = self._frame
        chosen = choice.bw
        bw = chosen[k]
        if frame.kinds[k] == CONTINUOUS:
            spread = frame.sample.x[:, k].std()
            grid = [*np.geomspace(min(bw, spread) / 4, 4 * spread, 20), np.inf]
        else:
            grid = list(np.linspace(0, 1, 15) ** 3)
        tried = np.unique([*grid, bw])
        values = np.array([criterion((*chosen[:k], h, *chosen[k + 1 :])) for h in tried])
        if frame.kinds[k] == CONTINUOUS:
            path = pd.DataFrame({"bw": tried, "degree": choice.degree, "cv": values})
            plots.criterion_curve(ax, path, bw, choice.degree)
        else:
            plots.criterion_by_weight(ax, tried, values, bw)
        return plots.finish(ax, f"Bandwidth of {frame.names[k]}", "Cross-validation criterion")
