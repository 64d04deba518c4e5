"""Figures. matplotlib is imported only when one is drawn."""

import textwrap
from itertools import cycle
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats
from .escaping import for_plot, percent_as_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

FIT = "C0"
REFERENCE = "C3"
DATA = "0.55"
FITTED = "Fitted value"
THIN_ROWS = 10  # local_nobs below which the plots mark the data as thin
_CORRECTED = "Bias-corrected"
_MAX_MARKERS = 5000
_MAX_TICKS = 60
_EMPTY = "0.88"


def axes(ax: "Axes | None") -> "Axes":
    """Return `ax`, or the axes of a new figure."""
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1] if ax is None else ax


def panels(fig: "Figure | None", count: int) -> "list[Axes]":
    """Return a list of new axes on `fig`, or on a new figure."""
    import matplotlib.pyplot as plt

    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    if fig is None:
        size = (5 * columns, 3.6 * rows) if count > 1 else None
        fig = plt.figure(figsize=size, layout="constrained")
    return [fig.add_subplot(rows, columns, k + 1) for k in range(count)]


def finish(ax: "Axes", xlabel: str, ylabel: str, title: str = "") -> "Figure":
    """Label the axes, add a legend if there is one to add, and return the figure."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    for axis, text, room in ((ax.xaxis, xlabel, 50), (ax.yaxis, ylabel, 38)):
        axis.set_label_text(_wrapped(text, 2 * room))
        if len(text) > room:
            axis.label.set_fontsize("x-small")
    ax.set_title(_wrapped(title, 60), fontsize="medium")
    if isinstance(locator := ax.xaxis.get_major_locator(), AutoDateLocator):
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    for artist in ax.get_legend_handles_labels()[0]:
        artist.set_label(percent_as_text(str(artist.get_label())))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small")
    return figure_of(ax)


def figure_of(ax: "Axes") -> "Figure":
    """Return the figure that holds some axes."""
    return cast("Figure", ax.figure)


def move_legends_below(figure: "Figure") -> "Figure":
    """Replace the legends of a figure that `panels` made with one that hides no data."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries = dict(zip(labels, handles, strict=True)) | entries
        if legend := ax.get_legend():
            legend.remove()
    style = {"fontsize": "small", "frameon": False}
    if not entries:
        return figure
    if len(figure.axes) == 1:
        figure.axes[0].legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2 + len(entries) % 2, **style
        )
    else:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=5, **style)
    return figure


def _wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(for_plot, lines))


def scatter(
    ax: "Axes", x: Any, y: Floats, label: str | None = None, colour: str = DATA, size: float = 3
) -> None:
    """Draw the data, or an even selection of them if they would only blot the figure."""
    step = max(-(-len(y) // _MAX_MARKERS), 1)
    if label and step > 1:
        label += f" (1 in {step})"
    ax.plot(
        x[::step], y[::step], ".", color=colour, markersize=size, alpha=0.6, label=label, zorder=1
    )


def curve_with_band(
    ax: "Axes", curve: pd.DataFrame, line: Floats | None, labels: tuple[str, str, str], view: Floats
) -> None:
    """Draw a fit with its band and a reference line, and mark where data are thin.

    `curve` has the columns centre, lower, upper, local_nobs and perhaps corrected. The vertical
    range covers `view` and the fit, and the band only so far, since it is huge without data.
    """
    grid = curve.index.to_numpy()
    centre, lower, upper, local_nobs = (
        curve[["centre", "lower", "upper", "local_nobs"]].to_numpy(float).T
    )
    shown = np.concatenate(
        [
            view,
            *(
                each[local_nobs >= min(1, local_nobs.max())]
                for each in (centre, line)
                if each is not None
            ),
        ]
    )
    low = np.nanmin(shown)
    high = np.nanmax(shown)
    margin = 0.08 * (high - low) or abs(high) or 1.0
    band = (edge.clip(low - 2 * margin, high + 2 * margin) for edge in (lower, upper))
    ax.plot(grid, centre, color=FIT, linewidth=2, label=labels[0])
    if "corrected" in curve:
        ax.plot(grid, curve["corrected"].to_numpy(), color=FIT, linewidth=0.8, label=_CORRECTED)
    ax.fill_between(grid, *band, color=FIT, alpha=0.22, linewidth=0, label=labels[1])
    if line is not None:
        ax.plot(grid, line, "--", color=REFERENCE, linewidth=1.2, label=labels[2])
    if (local_nobs < THIN_ROWS).any():
        ax.fill_between(
            grid, 0, 0.02, where=local_nobs < THIN_ROWS, transform=ax.get_xaxis_transform(),
            color="C1", linewidth=0, label=f"Thin data (under {THIN_ROWS} rows)",
        )  # fmt: skip
    ax.set_ylim(low - margin, high + margin)


def levels_with_intervals(
    ax: "Axes", curve: pd.DataFrame, line: Floats | None, labels: tuple[str, str, str]
) -> None:
    """Draw what `curve_with_band` does, for the levels of a category."""
    places = np.arange(len(curve))
    centre, lower, upper = curve[["centre", "lower", "upper"]].to_numpy(float).T
    size = min(6.0, 150 / len(places))
    ax.plot(places, centre, "o", color=FIT, markersize=size, label=labels[0])
    ax.vlines(places, lower, upper, color=FIT, alpha=0.22, linewidth=size, label=labels[1])
    if "corrected" in curve:
        ax.plot(
            places, curve["corrected"].to_numpy(), "_", color=FIT, markersize=size, label=_CORRECTED
        )
    if line is not None:
        ax.plot(places, line, "_", color=REFERENCE, markersize=2.3 * size, label=labels[2])
    _name_levels(ax, curve.index)


def curves_by_level(ax: "Axes", curve: pd.DataFrame, along: int) -> None:
    """Draw a curve and band for each combination of the index's levels other than `along`."""
    others = [k for k in range(curve.index.nlevels) if k != along]
    for k, (level, part) in enumerate(
        curve.groupby(level=others[0] if len(others) == 1 else others, sort=False)
    ):
        grid = part.index.get_level_values(along)
        ax.plot(grid, part["corrected"].to_numpy(), color=f"C{k}", label=for_plot(f" {level}"))
        ax.fill_between(grid, part["lower"], part["upper"], color=f"C{k}", alpha=0.15, linewidth=0)


def quantile_curves(ax: "Axes", curves: pd.DataFrame, is_continuous: bool) -> None:
    """Draw a column for each level of a quantile."""
    from matplotlib import colormaps

    places = curves.index.to_numpy() if is_continuous else np.arange(len(curves))
    for level, values in curves.items():
        colour = colormaps["viridis"](0.05 + 0.8 * level)
        ax.plot(
            places,
            values.to_numpy(),
            "-" if is_continuous else "o",
            color=colour,
            label=f"q = {level:g}",
        )
    if not is_continuous:
        _name_levels(ax, curves.index)


def _name_levels(ax: "Axes", levels: pd.Index) -> None:
    places = np.arange(len(levels))
    step = -(-len(places) // _MAX_TICKS)
    names = [str(level) for level in levels[::step]]
    if (
        max(len(word) for name in names for word in (*name.split(), "")) * len(names) <= 55
        and len(names) < 9
    ):
        ticks = [_wrapped(name, max(48 // len(names), 10)) for name in names]
        ax.set_xticks(places, ticks, fontsize="small")
    else:
        ticks = [
            for_plot(name if len(name) <= 16 else f"{name[:9]}...{name[-4:]}") for name in names
        ]
        ax.set_xticks(places[::step], ticks, rotation=90, fontsize=min(8, 270 / len(names)))
    ax.set_xlim(-0.5, len(places) - 0.5)


def contour(
    ax: "Axes", across: Floats, up: Floats, surface: Floats, empty: Flags, label: str
) -> None:
    """Draw a surface as filled contours, and grey out where it is `empty` of data."""
    from matplotlib.ticker import MaxNLocator

    shown = surface[np.isfinite(surface) & (~empty | empty.all())]
    low, high = (shown.min(), shown.max()) if len(shown) else (0.0, 0.0)
    margin = 0.0 if high - low > 1e-9 * abs(high) else abs(high) / 100 or 1.0
    levels = MaxNLocator(12).tick_values(low - margin, high + margin)
    filled = ax.contourf(across, up, surface.clip(levels[0], levels[-1]), levels, cmap="viridis")
    ax.figure.colorbar(filled, ax=ax, label=_wrapped(label, 45))
    if empty.any():
        ax.contourf(across, up, empty * 1.0, [0.5, 1.5], colors=[_EMPTY])
        ax.fill([], [], color=_EMPTY, label="No data nearby")  # for the legend


def criterion_curve(ax: "Axes", path: pd.DataFrame, bw: float, degree: int) -> None:
    """Draw each degree's criterion against the bandwidth, with its flat fit as a level line."""
    for each, part in path.groupby("degree"):
        finite = part[np.isfinite(part["bw"])]
        flat = part[np.isinf(part["bw"])]
        style: dict[str, Any] = {"color": f"C{each}", "linewidth": 1.2}
        ax.plot(finite["bw"], finite["cv"], ".-", label=f"Degree {each}", **style)
        for level in flat["cv"]:
            chosen = ", selected" if np.isinf(bw) and each == degree else ""
            ax.axhline(level, linestyle=":", label=f"Infinite bandwidth{chosen}", **style)
    if np.isfinite(bw):
        ax.axvline(bw, linestyle="--", color=REFERENCE, linewidth=1, label=f"Selected: {bw:.4g}")
    if np.isfinite(path["bw"]).any():
        ax.set_xscale("log")
        _plain_log_ticks(ax.xaxis)
    if path["cv"].max() > 5 * path["cv"].min() > 0:
        ax.set_yscale("log")
        _plain_log_ticks(ax.yaxis)


def _plain_log_ticks(axis: "Axis") -> None:
    """Label a short logarithmic axis at 1, 2 and 5, since matplotlib's labels would collide."""
    from matplotlib.ticker import LogLocator, NullFormatter

    low, high = axis.get_view_interval()
    if high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def criterion_by_weight(ax: "Axes", weights: Floats, values: Floats, selected: float) -> None:
    """Draw the criterion against the weight of a category's other levels."""
    ax.plot(weights, values, ".-", color=FIT, linewidth=1.2)
    ax.axvline(
        selected, linestyle="--", color=REFERENCE, linewidth=1, label=f"Selected: {selected:.4g}"
    )


def residual_panels(
    fig: "Figure | None",
    time: pd.Index,
    x: Floats,
    residuals: Floats,
    correlations: Floats,
    x_name: str,
) -> "Figure":
    """Draw standardised residuals over time and against x, their quantiles and their ACF."""
    from scipy.special import ndtri

    over_time, against_x, quantiles, acf = panels(fig, 4)
    label = "Standardised residual"
    scatter(over_time, plottable(time), residuals)
    finish(over_time, str(time.name or "Time"), label, "Over time")
    scatter(against_x, x, residuals)
    finish(
        against_x, x_name, label, "Against the regressor" if x_name != FITTED else "Against the fit"
    )
    count = min(len(residuals), _MAX_MARKERS)
    levels = (np.arange(count) + 0.5) / count
    scatter(quantiles, ndtri(levels), np.quantile(residuals, levels, method="hazen"))
    quantiles.axline((0, 0), slope=1, color=REFERENCE, linewidth=1)
    finish(quantiles, "Normal quantile", label, "Normal Q-Q")
    lags = np.arange(1, len(correlations) + 1)
    bound = 1.96 / len(residuals) ** 0.5
    acf.bar(lags, correlations, width=0.4, color=FIT)
    acf.axhspan(-bound, bound, color=FIT, alpha=0.15, linewidth=0)
    acf.locator_params(axis="x", integer=True)
    for ax in (over_time, against_x, acf):
        ax.axhline(0, color="black", linewidth=0.6)
    return finish(acf, "Lag", "Autocorrelation", "Correlogram")


def fan(ax: "Axes", history: pd.Series, mean: pd.Series, bands: dict[str, Floats]) -> None:
    """Draw recent values, then the forecast inside its intervals, widest first."""
    past = plottable(history.index)
    future = plottable(mean.index)
    ax.plot(past, history.to_numpy(), color="black", linewidth=1.2, label="Observed")
    future = np.append(past[-1:], future)
    last = history.iloc[-1]
    ax.plot(future, np.append(last, mean), color=FIT, linewidth=2, label="Forecast")
    for depth, (label, band) in enumerate(bands.items(), 1):
        lower, upper = (np.append(last, edge) for edge in band.T)
        ax.fill_between(
            future, lower, upper, color=FIT, alpha=0.12 * depth, linewidth=0, label=label
        )


def over_time(ax: "Axes", table: pd.DataFrame) -> None:
    """Draw each column against the index, above and below a line at zero."""
    ax.axhline(0, color="black", linewidth=0.6)
    for (label, values), colour in zip(table.items(), cycle((FIT, REFERENCE, DATA))):
        ax.plot(plottable(table.index), values.to_numpy(), color=colour, linewidth=1.2, label=label)


def plottable(index: pd.Index) -> Any:
    """Return an index's values in a form that matplotlib can place, or else their positions."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        return index.tz_localize(None).to_numpy()
    return index.to_numpy() if index.dtype.kind in "iuf" else np.arange(len(index))
