"""Points at which a fit is evaluated, and the labels of the answers."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats
from ..kinds import incomplete

Vector: TypeAlias = Floats | pd.Series
Table: TypeAlias = Floats | pd.DataFrame


class Points:
    """Values of the regressors, some perhaps missing.

    Answers are computed at `known` and given back with one row for each value, by position.
    """

    def __init__(
        self, values: Floats, index: pd.Index | None, labelled: bool, complete: bool = False
    ) -> None:
        self.values = values
        self.index = index
        self.labelled = labelled
        self._present = None if complete or not np.isnan(values).any() else ~incomplete(values)
        self.known = values if self._present is None else values[self._present]

    def label(self, answers: Floats, name: str) -> Vector:
        """Return one answer for each value, as a Series if labels are wanted."""
        filled = self._fill(answers)
        return pd.Series(filled, self.index, name=name, copy=False) if self.labelled else filled

    def frame(self, columns: Mapping[str, Floats | Flags]) -> pd.DataFrame:
        """Return several answers for each value."""
        return pd.DataFrame(
            {name: self._fill(column) for name, column in columns.items()}, self.index
        )

    def table(self, columns: Mapping[Any, Floats]) -> Table:
        """Return several answers for each value, as a DataFrame if labels are wanted."""
        return (
            self.frame(columns)
            if self.labelled
            else np.column_stack(list(map(self._fill, columns.values())))
        )

    def limits(self, lower: Floats, upper: Floats) -> Table:
        """Return an interval for each value."""
        return self.table({"lower": lower, "upper": upper})

    def repeated(self, inner: pd.Index) -> "Points":
        """Give each point a row for each entry of an inner index."""
        outer = pd.RangeIndex(len(self.values)) if self.index is None else self.index
        levels = [outer.get_level_values(k).repeat(len(inner)) for k in range(outer.nlevels)]
        index = pd.MultiIndex.from_arrays(
            [*levels, inner[np.tile(np.arange(len(inner)), len(outer))]]
        )
        return Points(self.values.repeat(len(inner), axis=0), index, self.labelled)

    def _fill(self, answers: Floats | Flags) -> Floats | Flags:
        if self._present is None:
            return answers.copy()
        filled = np.full(len(self.values), False if answers.dtype == bool else np.nan)
        filled[self._present] = answers
        return filled
