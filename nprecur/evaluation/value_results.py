"""Investors' portfolios, and what a forecast is worth to them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..inference import portfolio
from ..inference.accuracy import Outcomes
from ..options import lists_options
from ..report import plots
from ..sample.columns import row_name
from ..sample.dates import as_time
from .backtest_results import NAMES, in_a_sentence

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from statsmodels.iolib.summary import Summary

UNKNOWN_FREQUENCY = (
    "The data's frequency is unknown, so the fee cannot be given per year. Pass "
    "periods_per_year=, such as 12, or fit on data with a date index."
)


class Conditions(NamedTuple):
    """How a fee was worked out."""

    timing: Sequence[str]
    periods_per_year: float | None
    investor: str
    benchmark: str
    convention: str
    bounds: tuple[float, float] | None
    costs: float
    in_sample: bool


class Portfolio(NamedTuple):
    """One investor's share in stocks, trades and return after costs, by origin."""

    held: Floats
    traded: Floats
    earned: Floats


class EconomicValue:
    """The portfolios of investors who trust different forecasts, from `economic_value`.

    Attributes
    ----------
    weights, utility : DataFrame
        By origin, the share in stocks and the realised utility of the investor and the benchmark.
        Columns are (investor, gamma).
    in_sample : bool
        Whether the investors knew the whole sample.
    """

    def __init__(
        self,
        portfolios: dict[tuple[str, float], Portfolio],
        index: pd.Index,
        outcomes: Outcomes,
        bills: Floats,
        terms: Conditions,
    ) -> None:
        self._portfolios = portfolios
        self._index = index
        self._outcomes = outcomes
        self._bills = bills
        self._terms = terms
        self._gammas = pd.Index(dict.fromkeys(gamma for _, gamma in portfolios), name="gamma")
        self._rivals = list(
            dict.fromkeys(
                [terms.benchmark, *(name for name, _ in portfolios if name != terms.investor)]
            )
        )
        pair = [
            (name, gamma) for name in (terms.investor, terms.benchmark) for gamma in self._gammas
        ]
        names = {"columns": ["investor", "gamma"]}
        self.weights = pd.DataFrame({key: portfolios[key].held for key in pair}, index).rename_axis(
            **names
        )
        self.utility = pd.DataFrame({key: self._utility(*key) for key in pair}, index).rename_axis(
            **names
        )
        self.in_sample = terms.in_sample

    @property
    def fee_per_horizon(self) -> pd.Series:
        """By gamma, the return that the investor could give up and do as well as the benchmark.

        Raises ValueError if Eq. (26) has no root. `weights` and `plot` then show why.
        """
        fees = self._fees(self._terms.benchmark)[0]
        for gamma in self._gammas[np.isnan(fees)]:
            largest = np.abs(self._portfolios[self._terms.investor, gamma].held).max()
            raise ValueError(
                f"Eq. (26) has no root at gamma={gamma:g}: the {self._terms.investor} investor's "
                f"portfolio is so risky, with weights up to {largest:.3g}, that no payment could "
                "make up for it. Limit the weights with bounds=(low, high)."
            )
        return pd.Series(fees, self._gammas, name=f"{self._kind.lower()} fee per horizon")

    @property
    def fee(self) -> pd.Series:
        """The fee per year, by gamma."""
        return (self.fee_per_horizon * self._per_year()).rename(
            f"{self._kind.lower()} fee per year"
        )

    @property
    def fee_se(self) -> pd.Series:
        """The standard error of `fee`, allowing for overlap."""
        return pd.Series(
            self._fees(self._terms.benchmark)[1] * self._per_year(), self._gammas, name="fee_se"
        )

    @property
    def performance(self) -> pd.DataFrame:
        """By investor and gamma: ``certainty_equivalent``, ``sharpe_ratio`` and ``turnover``.

        All are per year and after costs. The certainty equivalent is the mean excess return less
        gamma / 2 times its variance.
        """
        per_year = self._per_year()
        rows = {}
        for (name, gamma), (_, traded, earned) in self._portfolios.items():
            excess = earned - self._bills
            ratio = excess.mean() / excess.std() if excess.std() > 1e-14 else math.nan
            rows[name, gamma] = (
                (excess.mean() - gamma / 2 * excess.var()) * per_year,
                ratio * per_year**0.5,
                traded.mean() * per_year,
            )
        index = pd.MultiIndex.from_tuples(rows, names=["investor", "gamma"])
        return pd.DataFrame(
            list(rows.values()), index, ["certainty_equivalent", "sharpe_ratio", "turnover"]
        )

    def summary(self) -> "Summary":
        """Return the fees over each rival, and every investor's performance."""
        from ..report import tables

        terms = self._terms
        labels = self._index
        self.fee_per_horizon  # noqa: B018 (it names the cause if there is no fee)
        left = [
            ("Benchmark:", NAMES.get(terms.benchmark, terms.benchmark)),
            ("Convention:", terms.convention),
            ("Portfolios:", str(len(labels))),
        ]
        right = [
            ("Horizon:", str(self._outcomes.steps)),
            (
                "Periods per year:",
                f"{terms.periods_per_year:g}" if terms.periods_per_year else "n/a",
            ),
            ("Bounds:", "none" if terms.bounds is None else "{:g} to {:g}".format(*terms.bounds)),
            ("Trading costs:", f"{terms.costs:g}"),
        ]
        scale = self._per_year() if terms.periods_per_year else 1.0
        columns = [[f"{gamma:g}" for gamma in self._gammas]]
        headers = ["gamma"]
        for rival in self._rivals:
            columns += [
                [tables.fixed(value * scale, 4) for value in part] for part in self._fees(rival)
            ]
            headers += [f"over {in_a_sentence(rival)}", "std err"]
        span = [f"Origins: {row_name(labels, 0)} to {row_name(labels, -1)}"]
        parts = [
            tables.heading_table(f"{self._kind} Economic Value", terms.timing, span),
            tables.two_column_table(left, right),
            *tables.wide_tables(
                headers,
                list(zip(*columns, strict=True)),
                f"Fee per {'year' if terms.periods_per_year else 'horizon'}",
            ),
        ]
        if terms.periods_per_year:
            rows = [
                [
                    f"{NAMES.get(name, name)}, {gamma:g}",
                    tables.fixed(equivalent, 4),
                    *(tables.fixed(v, 2) for v in (*others, held.mean(), held.std())),
                ]
                for ((name, gamma), equivalent, *others), (held, _, _) in zip(
                    self.performance.itertuples(), self._portfolios.values(), strict=True
                )
            ]
            parts.append(
                tables.named_table(
                    ["investor, gamma", "cert. equiv.", "Sharpe", "turnover", "weight", "its sd"],
                    rows,
                )
            )
        notes = ["A fee of 0.01 is 1% of wealth. Returns are after trading costs."]
        if terms.in_sample:
            notes.append(
                "This fee is in-sample: both investors knew the returns on which they are judged, "
                "which favours the more flexible fit. Pass a backtest for one that could be earned."
            )
        if terms.convention == "paper":
            notes.append(
                "This convention makes risk aversion gamma / (1 + gamma), which is below "
                "one. It is for replication only."
            )
        return tables.Report(parts, notes)

    @lists_options
    def plot(
        self, ax: "Axes | None" = None, *, gamma: float | None = None, cumulative: bool = False
    ) -> "Figure":
        """Plot the kernel investor's realised utility less the benchmark's, as in Figure 7.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.
        gamma : float, optional
            The risk aversion to show. The default is the highest.
        cumulative : bool
            Whether to add up the differences over time.
        """
        gamma = self._read_gamma(gamma)
        terms = self._terms
        gain = pd.Series(
            self._utility(terms.investor, gamma) - self._utility(terms.benchmark, gamma),
            as_time(self._index),
        )
        ax = plots.axes(ax)
        plots.over_time(
            ax,
            (gain.cumsum() if cumulative else gain).to_frame(
                f"{self._kind.capitalize()}, gamma = {gamma:g}"
            ),
        )
        difference = f"{in_a_sentence(terms.investor)} less {in_a_sentence(terms.benchmark)}"
        ylabel = f"{'Cumulative' if cumulative else 'Realised'} utility, {difference}"
        return plots.finish(ax, "Origin", ylabel)

    @lists_options
    def plot_wealth(self, ax: "Axes | None" = None, *, gamma: float | None = None) -> "Figure":
        """Plot each investor's cumulative log return over bills, after costs.

        Parameters
        ----------
        ax, gamma
            As in `plot`. With overlapping horizons, wealth is split evenly among the origins.
        """
        gamma = self._read_gamma(gamma)
        returns = {
            NAMES.get(name, name): each.earned - self._bills
            for (name, own), each in self._portfolios.items()
            if own == gamma
        }
        table = pd.DataFrame(returns, as_time(self._index)).clip(lower=-0.999)
        ax = plots.axes(ax)
        plots.over_time(
            ax, np.log1p(table.groupby(level=0, sort=False).mean()).cumsum() / self._outcomes.steps
        )
        return plots.finish(ax, "Origin", "Cumulative log excess return", f"gamma = {gamma:g}")

    def __repr__(self) -> str:
        return (
            f"<EconomicValue: {self._kind.lower()}, {len(self._index)} portfolios; see .summary()>"
        )

    @property
    def _kind(self) -> str:
        return "In-Sample" if self._terms.in_sample else "Out-of-Sample"

    def _per_year(self) -> float:
        if self._terms.periods_per_year is None:
            raise ValueError(UNKNOWN_FREQUENCY)
        return self._terms.periods_per_year / self._outcomes.steps

    def _read_gamma(self, gamma: float | None) -> float:
        if gamma is not None and gamma not in self._gammas:
            raise ValueError(f"gamma must be one of {self._gammas.tolist()}; got {gamma!r}.")
        return self._gammas.max() if gamma is None else gamma

    def _utility(self, name: str, gamma: float) -> Floats:
        return portfolio.utility(self._portfolios[name, gamma].earned, gamma / (1 + gamma))

    def _fees(self, rival: str) -> Floats:
        """Return the fees over one rival, and below them their errors."""
        found = []
        for gamma in self._gammas:
            returns = (
                self._portfolios[self._terms.investor, gamma].earned,
                self._portfolios[rival, gamma].earned,
            )
            paid = portfolio.fee(*returns, gamma / (1 + gamma))
            found.append(
                [
                    paid,
                    self._outcomes.error_of_mean(
                        portfolio.fee_influence(*returns, gamma / (1 + gamma), paid)
                    ),
                ]
            )
        return np.transpose(found)
