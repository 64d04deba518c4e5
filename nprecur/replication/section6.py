"""Section 6 of Bandi, Corradi and Wilhelm (2016), as published and then out of sample."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..datasets import load_returns, read_goyal_welch
from ..estimators.least_squares import LeastSquares
from ..evaluation.backtest import backtest
from ..evaluation.value import economic_value
from ..models.predictive import NPPredictiveRegression
from ..report import plots
from ..results.predictive_results import NPPredictiveResults

HORIZONS = (1, 36, 60)
GAMMAS = (1, 5, 10)
TABLE_5 = ((0.0021, 0.0012, 0.0011), (0.0619, 0.0343, 0.0309), (0.0422, 0.0179, 0.0148))
TRAINING_MONTHS = 240
BOUNDS = (0, 1.5)
_PAPERS_MONTHS = slice("1946-01", "2000-12")


def read_returns(path: str | PathLike[str] | None) -> pd.DataFrame:
    """Return ret, rf and dp, in levels as in the paper, from a file or the embedded data."""
    if path is None:
        return load_returns()
    data = read_goyal_welch(path)
    if not {"ret", "dp"} <= set(data) or data.index.freqstr != "M":
        raise ValueError("The example needs monthly data with CRSP_SPvw, Rfree, Index and D12.")
    data = data[["ret", "dp", "rf"]].dropna()
    needed = TRAINING_MONTHS + 2 * max(HORIZONS)
    if len(data[_PAPERS_MONTHS]) < needed:
        raise ValueError(f"The example needs returns for {needed} months between 1946 and 2000.")
    return data.assign(dp=np.exp(data["dp"]))


class InSample:
    """The paper's fits and fees, on those of its months that the data cover."""

    def __init__(self, data: pd.DataFrame) -> None:
        self.data = data = data[_PAPERS_MONTHS]
        self.fits = {
            horizon: _model(data, horizon, degree=0, leave_out=0 if horizon == 1 else horizon).fit(
                bw_var_set=(0, np.inf)
            )
            for horizon in HORIZONS
        }
        self.values = {
            horizon: economic_value(fit, GAMMAS, convention="paper", riskfree=data["rf"])
            for horizon, fit in self.fits.items()
        }

    def table5(self) -> pd.DataFrame:
        """Return the in-sample fees per horizon beside the published ones."""
        ours = pd.DataFrame({h: value.fee_per_horizon for h, value in self.values.items()}).T
        published = pd.DataFrame(TABLE_5, ours.index, ours.columns)
        return pd.concat({"here": ours, "paper": published}, axis=1).rename_axis("horizon")

    def evidence(self) -> pd.DataFrame:
        """Return the bandwidths and p-values. The kernel tests allow for serial correlation."""
        rows = {}
        for horizon, fit in self.fits.items():
            default = _model(self.data, horizon, degree=0).fit()
            rows[horizon] = {
                "nobs": fit.nobs,
                "bw": np.asarray(fit.bw)[0],
                "bw_var": np.asarray(fit.bw_var)[0],
                "IVX p": fit.ivx().pvalue,
                "predictability p": default.test_predictability().pvalue,
                "linearity p": default.test_linearity().pvalue,
            }
        return pd.DataFrame.from_dict(rows, "index").rename_axis("horizon")

    def figures(self) -> dict[str, Any]:
        """Draw Figures 3 to 7."""
        series = plots.panels(None, 2)
        for ax, name, label in zip(
            series, ("ret", "dp"), ("Log excess return", "Dividend-price ratio"), strict=True
        ):
            ax.plot(plots.plottable(self.data.index), self.data[name].to_numpy(), linewidth=0.8)
            plots.finish(ax, "", label)
        fits = self.fits
        estimates = plots.panels(None, 2 * len(HORIZONS))
        _by_horizon(lambda h, ax: fits[h].plot(ax), estimates[: len(HORIZONS)])
        _by_horizon(lambda h, ax: fits[h].plot_variance(ax), estimates[len(HORIZONS) :])
        return {
            "figure3": series[0].figure,
            "figure4": _by_horizon(lambda h, ax: fits[h].plot_cv(ax)),
            "figure5": plots.move_legends_below(plots.figure_of(estimates[0])),
            "figure6": _by_horizon(lambda h, ax: _squares(fits[h], ax)),
            "figure7": _by_horizon(lambda h, ax: self.values[h].plot(ax)),
        }


class OutOfSample:
    """The same comparison, refitted every month on all the data."""

    def __init__(self, data: pd.DataFrame) -> None:
        start = data.index[TRAINING_MONTHS]
        self.backtests = {h: backtest(_model(data, h, degree=0), start=start) for h in HORIZONS}

    def accuracy(self) -> pd.DataFrame:
        """Return R-squared against the historical mean, and Clark-West p-values."""
        rows = {
            horizon: {
                "forecasts": len(test.forecasts),
                "R2 kernel": test.r2_oos["kernel"],
                "R2 OLS": test.r2_oos["ols"],
                "p vs mean": test.clark_west.loc[("kernel", "historical"), "pvalue"],
                "p vs OLS": test.clark_west.loc[("kernel", "ols"), "pvalue"],
                "extrapolated": test.extrapolated_share,
            }
            for horizon, test in self.backtests.items()
        }
        return pd.DataFrame.from_dict(rows, "index").rename_axis("horizon")

    def fees(self) -> pd.DataFrame:
        """Return the kernel investor's yearly fee against each benchmark."""
        against = {
            name: pd.DataFrame(
                {
                    h: economic_value(test, GAMMAS, BOUNDS, benchmark).fee
                    for h, test in self.backtests.items()
                }
            ).T
            for name, benchmark in (("vs OLS", "ols"), ("vs mean", "historical"))
        }
        return pd.concat(against, axis=1).rename_axis("horizon")

    def figures(self) -> dict[str, Any]:
        """Draw the cumulative differences in squared error."""
        return {"out_of_sample": _by_horizon(lambda h, ax: self.backtests[h].plot(ax))}


def _model(data: pd.DataFrame, horizon: int, **options: Any) -> NPPredictiveRegression:
    return NPPredictiveRegression(data["ret"], data["dp"], horizon=horizon, **options)


def _by_horizon(draw: Callable[[int, Any], Any], axes: Any = None) -> Any:
    axes = plots.panels(None, len(HORIZONS)) if axes is None else axes
    for horizon, ax in zip(HORIZONS, axes, strict=True):
        draw(horizon, ax)
        ax.set_title(f"{horizon} month{'s' * (horizon > 1)}")
    return axes[0].figure


def _squares(fit: NPPredictiveResults, ax: Any) -> None:
    x = fit.core.frame.sample.x[:, 0]
    squares = np.asarray(fit.resid) ** 2
    ends = np.array([x.min(), x.max()])
    plots.scatter(ax, x, squares)
    ax.plot(ends, LeastSquares(squares, x)(ends), "--", color=plots.REFERENCE, label="OLS")
    plots.finish(ax, "dp[t]", "Squared residual")
