"""A regressor: its name, its kind, and how its values become numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..kinds import CONTINUOUS, ORDERED, UNORDERED
from .categories import Values
from .terms import Term


class Variable(NamedTuple):
    """One regressor.

    Attributes
    ----------
    levels : list or None
        A category's labels. Its values are held as positions in this list.
    term : Term or None
        How a formula computes it from columns.
    lag : int
        How many periods it lags, beyond the model's own lag.
    is_response : bool
        Whether it is the response itself.
    """

    name: str | None
    kind: str = CONTINUOUS
    levels: list[Any] | None = None
    term: Term | None = None
    lag: int = 0
    is_response: bool = False

    def encode(self, values: Values) -> Floats:
        """Turn labels into positions, and name any that is not a level."""
        if not isinstance(values, pd.Categorical):
            return values
        positions = {level: float(k) for k, level in enumerate(self.levels or ())}
        codes = np.array([*(positions.get(label, -1.0) for label in values.categories), np.nan])
        encoded = codes[values.codes]
        if (encoded < 0).any():
            raise self.unseen(values[(encoded < 0).argmax()], self.levels or [])
        return encoded

    def labels(self, codes: Floats) -> list[Any]:
        """Undo `encode`, for values that are not missing."""
        return codes.tolist() if self.levels is None else [self.levels[int(k)] for k in codes]

    def unseen(self, label: Any, seen: list[Any]) -> ValueError:
        """Return the error for a level about which the fit knows nothing."""
        label = label.item() if isinstance(label, np.generic) else label
        known = ", ".join(map(repr, seen[:20])) + (", ..." if len(seen) > 20 else "")
        return ValueError(
            f"{self.name or 'exog'!r} has the level {label!r}, which is not in the rows fitted. "
            f"Their levels are {known}."
        )


def describe(name: str | None, values: Values, term: Term | None = None) -> tuple[Variable, Floats]:
    """Return the regressor that has these values, and the values as numbers."""
    if not isinstance(values, pd.Categorical):
        return Variable(name, term=term), values
    # An ordered category's unused levels still count in the distance between the others.
    values = values if values.ordered else values.remove_unused_categories()
    variable = Variable(
        name, ORDERED if values.ordered else UNORDERED, values.categories.tolist(), term
    )
    return variable, variable.encode(values)


def names_of(variables: Sequence[Variable]) -> list[str]:
    """Return the series' names, with y, and x or x1, x2, ..., for those that have none."""
    numbers = np.cumsum([not variable.is_response for variable in variables])
    return [
        v.name or ("y" if v.is_response else f"x{k if numbers[-1] > 1 else ''}")
        for k, v in zip(numbers, variables, strict=True)
    ]
