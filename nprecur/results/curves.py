"""Drawing one fitted function, or one term, with its band."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..frames.model_frame import Held
from ..kinds import Effect
from ..options import read_alpha
from ..report import plots
from .effects import TermEffect
from .fitted import Fitted
from .prediction import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EFFECT_GRID = 60
_SURFACE_GRID = 40


class View(NamedTuple):
    """What a plot of a fitted function shows."""

    alpha: float
    at: Held = None
    data: bool = True
    uniform: bool = False


def band_label(view: View) -> str:
    """Name the band."""
    return f"{100 * (1 - read_alpha(view.alpha)):g}% {'simultaneous ' if view.uniform else ''}band"


def band_frame(at: Evaluation, view: View) -> pd.DataFrame:
    """Return a fit, the corrected estimate that its band surrounds, and that band."""
    lower, upper = at.mean_interval(view.alpha, True, view.uniform)
    columns = {
        "centre": at.centre(),
        "corrected": at.estimates(True).centre,
        "lower": lower,
        "upper": upper,
    }
    return at.points.frame(
        columns | {"local_nobs": at.fitted.estimate.mean.local_nobs(at.points.values)}
    )


def draw_curve(
    ax: "Axes",
    curve: pd.DataFrame,
    is_continuous: bool,
    line: Floats | None,
    labels: tuple[str, str, str],
    data: tuple[Floats, Floats, str, Floats] | None,
) -> None:
    """Draw a curve over `data`: their places, values and label, and those to keep in view."""
    if not is_continuous:
        plots.levels_with_intervals(ax, curve, line, labels)
    elif data is None:
        # The band can be huge at the ends, so keep in view no more than its usual width allows.
        edges = curve[["lower", "upper"]].to_numpy()
        centre = curve[["centre"]].to_numpy()
        usual = np.abs(edges - centre) <= 3 * np.nanmedian(np.abs(edges - centre))
        plots.curve_with_band(ax, curve, line, labels, edges[usual & np.isfinite(edges)])
    else:
        plots.scatter(ax, *data[:3])
        plots.curve_with_band(ax, curve, line, labels, data[3])


def plot_effect(ax: "Axes", fitted: Fitted, effect: Effect, view: View) -> None:
    """Draw one term: a curve, a curve for each level, the levels themselves, or a surface."""
    frame = fitted.frame
    x = frame.sample.x
    names = frame.regressor_labels
    continuous = [k for k in effect.regressors if k in frame.continuous]
    if len(continuous) > 1:
        at = TermEffect(fitted, effect, 2)
        grids = [frame.grid_along(k, _SURFACE_GRID) for k in continuous[:2]]
        points = np.tile(frame.typical_point(), (_SURFACE_GRID**2, 1))
        points[:, continuous[:2]] = np.transpose(np.meshgrid(*grids), (1, 2, 0)).reshape(-1, 2)
        surface = at.at(points).reshape(_SURFACE_GRID, -1)
        plots.contour(ax, grids[0], grids[1], surface, np.zeros(surface.shape, bool), effect.label)
        plots.scatter(ax, x[:, continuous[0]], x[:, continuous[1]], colour="black", size=1.2)
        plots.finish(ax, names[continuous[0]], names[continuous[1]])
        return
    at = TermEffect(fitted, effect, _EFFECT_GRID)
    curve = band_frame(at, view)
    k = (continuous or at.along)[0]
    if continuous and len(at.along) > 1:
        plots.curves_by_level(ax, curve, at.along.index(k))
    else:
        data = None
        if view.data and continuous and at.coefficient is None:
            partial = (
                np.interp(x[:, k], curve.index, curve["centre"]) + fitted.estimate.mean.residuals
            )
            data = x[:, k], partial, "Partial residuals", partial
        draw_curve(ax, curve, bool(continuous), None, ("Fit", band_label(view), ""), data)
    plots.finish(
        ax,
        names[k],
        effect.label if at.coefficient is None else f"Coefficient of {names[at.coefficient]}",
    )
