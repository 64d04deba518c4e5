"""Conditional quantiles at given points."""

from typing import TYPE_CHECKING

import pandas as pd

from ..arrays import Floats
from ..lazy import cached_property
from ..options import lists_options, read_alpha
from .fitted import Fitted
from .points import Points, Table

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


class QuantileResults:
    """Quantiles, their confidence intervals and expected shortfall, from ``get_quantiles``."""

    def __init__(self, fitted: Fitted, points: Points, levels: Floats) -> None:
        self._fitted = fitted
        self._points = points
        self._levels = levels

    @property
    def quantiles(self) -> Table:
        """A row for each point and a column for each level."""
        return self._points.table(dict(zip(self._levels.tolist(), self._values.T, strict=True)))

    @lists_options
    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return a row for each point and level.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        DataFrame
            ``quantile``; its limits ``ci_lower`` and ``ci_upper``, infinite on a side where not one
            nearby row is to be expected; and ``shortfall``, the mean below the quantile for a level
            under a half, and otherwise the mean above it.
        """
        estimate = self._fitted.estimate
        points = self._points.known
        lower, upper = self._fitted.uncertainty.quantile_limits(
            points, self._levels, read_alpha(alpha)
        )
        beyond = estimate.locate(points, estimate.distribution.shortfalls(points, self._levels))
        columns = {
            "quantile": self._values,
            "ci_lower": lower,
            "ci_upper": upper,
            "shortfall": beyond,
        }
        rows = self._points.repeated(pd.Index(self._levels, name="q"))
        return rows.frame({name: values.ravel() for name, values in columns.items()})

    def summary(self, alpha: float = 0.05) -> "Summary":
        """Return `summary_frame` as a printable table.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        """
        from ..report import tables

        frame = self.summary_frame(alpha)
        if self._points.index is None:
            values = [
                ", ".join(map(self._fitted.frame.value_name, range(len(point)), point))
                for point in self._points.values
            ]
            frame.index = pd.MultiIndex.from_product([values, self._levels])
        rows = [
            [tables.label(label), *map(tables.number, row)]
            for label, row in zip(frame.index, frame.to_numpy(), strict=True)
        ]
        body = tables.named_table(
            ["point, q", "quantile", *tables.limit_headers(alpha), "shortfall"], rows
        )
        return tables.Report(
            [tables.heading_table("Conditional Quantiles", self._fitted.frame.timing), body]
        )

    def __repr__(self) -> str:
        return f"<QuantileResults: {len(self._points.values)} points; see .summary_frame()>"

    @cached_property
    def _values(self) -> Floats:
        return self._fitted.estimate.quantiles(self._points.known, self._levels)
