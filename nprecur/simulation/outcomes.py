"""The outcome of a Monte Carlo study."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..lazy import cached_property
from ..options import one_of
from ..report import plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DECILES = np.arange(1, 10) / 10
PAPER_STATISTICS = ("bias", "stdev", "rmse")
_ESTIMATORS = ("nonparametric", "ols", "ols_with_constant")
_INTERVALS = ("default", "plain", "variance")
_RESAMPLES = 100


class MonteCarloResults:
    """Tables and plots from `monte_carlo`.

    The estimators are "nonparametric"; "ols", through the origin as in the paper; and
    "ols_with_constant". A compact kernel has no estimate far from the data, and statistics skip
    those replications point by point.

    Attributes
    ----------
    replications : DataFrame
        One row for each: its ``bw``, ``degree`` and ``leave_out``, and any optimality measures.
    """

    def __init__(
        self, grid: Floats, truth: Floats, bandwidths: Floats, records: list[dict[str, Any]]
    ) -> None:
        self._grid = pd.Index(grid, name="x")
        self._truth = truth
        self._bandwidths = bandwidths
        self._recorded = {
            name: np.array([record[name] for record in records]) for name in records[0]
        }
        scalars = {name: values for name, values in self._recorded.items() if values.ndim == 1}
        self.replications = pd.DataFrame(scalars).rename_axis("replication")

    def estimates(self, estimator: str = "nonparametric") -> pd.DataFrame:
        """Return one estimator's values, by replication (rows) and grid point (columns)."""
        return pd.DataFrame(
            self._recorded[one_of(estimator, _ESTIMATORS, "estimator")], columns=self._grid
        )

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """Errors by estimator.

        ``bias``, ``stdev`` and ``rmse`` follow the paper: medians over the grid of the absolute
        median error, the standard deviation and the median absolute error. ``true_bias`` and
        ``true_rmse`` are means over the grid of the absolute mean error and the root mean square.
        """
        rows = {}
        for estimator in _ESTIMATORS:
            errors = self._errors(estimator)
            true = (
                np.abs(np.nanmean(errors, axis=0)).mean(),
                np.sqrt(np.nanmean(errors**2, axis=0)).mean(),
            )
            rows[estimator] = [*_paper_statistics(errors), *true]
        columns = [*PAPER_STATISTICS, "true_bias", "true_rmse"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("estimator")

    def standard_errors(self, estimator: str = "nonparametric") -> pd.Series:
        """Return Monte Carlo errors of the paper's three statistics, by resampling replications."""
        errors = self._errors(one_of(estimator, _ESTIMATORS, "estimator"))
        picks = np.random.default_rng(0).integers(len(errors), size=(_RESAMPLES, len(errors)))
        resampled = [_paper_statistics(errors[pick]) for pick in picks]
        return pd.Series(np.std(resampled, axis=0, ddof=1), PAPER_STATISTICS, name=estimator)

    @property
    def coverage_by_decile(self) -> pd.DataFrame:
        """The share of intervals that hold the truth, at each decile of the regressor."""
        shares = {name: scores[:, 0].mean(axis=0) for name, scores in self._intervals().items()}
        return pd.DataFrame(shares, pd.Index(DECILES, name="quantile"))

    @property
    def coverage(self) -> pd.DataFrame:
        """Coverage averaged over the deciles, its Monte Carlo error, and the median width.

        The rows are the "default" bias-corrected interval, the "plain" one and, if measured, the
        "variance" function's band.
        """
        rows = {
            name: (
                shares.mean(),
                shares.std(ddof=1) / len(shares) ** 0.5,
                np.nanmedian(scores[:, 1]),
            )
            for name, scores in self._intervals().items()
            for shares in [scores[:, 0].mean(axis=1)]
        }
        columns = ["coverage", "mc_error", "width"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("interval")

    @property
    def optimality(self) -> pd.DataFrame:
        """Quartiles of the ASE and bandwidth ratios, which the theorems send to one."""
        self._require("ase_ratio", "optimality")
        ratios = self.replications.filter(like="ratio")
        # Order statistics, since interpolating next to an infinite ratio is undefined.
        quartiles = np.quantile(ratios, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
        return pd.DataFrame(
            quartiles.T, ratios.columns, ["lower_quartile", "median", "upper_quartile"]
        )

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Plot the truth, the median estimates and their spread, like the paper's Figure 2.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.
        """
        ax = plots.axes(ax)
        spread = self.estimates().quantile([0.05, 0.5, 0.95]).to_numpy()
        ax.plot(self._grid, self._truth, color="black", linewidth=1.2, label="Truth")
        ax.plot(self._grid, spread[1], color=plots.FIT, linewidth=2, label="Kernel fit, median")
        ax.fill_between(
            self._grid,
            spread[0],
            spread[2],
            color=plots.FIT,
            alpha=0.2,
            linewidth=0,
            label="Middle 90%",
        )
        ax.plot(
            self._grid,
            self.estimates("ols").median(),
            "--",
            color=plots.REFERENCE,
            label="OLS, median",
        )
        return plots.finish(ax, "x", "Conditional mean")

    def plot_cv(self, ax: "Axes | None" = None) -> "Figure":
        """Plot the average criterion and the median bandwidth, like the paper's Figure 1.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.
        """
        self._require("criterion", "criterion")
        ax = plots.axes(ax)
        bw = float(np.median(self._recorded["bw"]))
        average = self._recorded["criterion"].mean(axis=0)
        ax.semilogx(self._bandwidths, average, color=plots.FIT, label="Average criterion")
        if np.isfinite(bw):
            ax.axvline(
                bw, linestyle="--", color=plots.REFERENCE, label=f"Median bandwidth: {bw:.3g}"
            )
        if average.max() > 2 * average.min():  # the flat fit's error would hide the minimum
            ax.set_ylim(0.95 * average.min(), 2 * average.min())
        return plots.finish(ax, "Bandwidth", "Cross-validation criterion")

    def __repr__(self) -> str:
        tables = [self.statistics]
        tables += [self.coverage] if self._recorded.keys() & _INTERVALS else []
        tables += [self.optimality] if "ase_ratio" in self._recorded else []
        heading = f"Monte Carlo results, {len(self.replications):,} replications"
        return "\n\n".join(
            [heading, *(table.to_string(float_format="{:.3f}".format) for table in tables)]
        )

    def _errors(self, estimator: str) -> Floats:
        """Return the errors at the grid points that have at least two estimates."""
        errors = self._recorded[estimator] - self._truth
        return errors[:, (~np.isnan(errors)).sum(axis=0) > 1]

    def _intervals(self) -> dict[str, Floats]:
        if "variance" not in self._recorded:
            self._require("default", "coverage")
        return {name: self._recorded[name] for name in _INTERVALS if name in self._recorded}

    def _require(self, recorded: str, measure: str) -> None:
        if recorded not in self._recorded:
            raise ValueError(
                f"This was not measured. Include {measure!r} in monte_carlo's measure."
            )


def _paper_statistics(errors: Floats) -> Floats:
    by_point = np.abs(_medians(errors)), np.nanstd(errors, axis=0, ddof=1), _medians(np.abs(errors))
    return np.nanmedian(by_point, axis=1)


def _medians(values: Floats) -> Floats:
    """Take each column's median, skipping NaN, several times faster than `numpy.nanmedian`."""
    ordered = np.sort(values, axis=0)
    counts = (~np.isnan(values)).sum(axis=0)
    return np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]), axis=0).mean(
        axis=0
    )
