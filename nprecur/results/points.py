"""Points at which a fit is evaluated, and the labels of the answers."""

from collections.abc import Mapping
from typing import TypeAlias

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

    def limits(self, lower: Floats, upper: Floats) -> Floats | pd.DataFrame:
        """Return an interval for each value."""
        if self.labelled:
            return self.frame({"lower": lower, "upper": upper})
        return np.column_stack([self._fill(lower), self._fill(upper)])

    def _fill(self, answers: Floats | Flags) -> Floats | Flags:
        if self._present is None:
            return answers.copy()
        filled = np.full(len(self.values), False if answers.dtype == bool else np.nan)
        filled[self._present] = answers
        return filled
