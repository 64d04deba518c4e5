"""Reading the regressors' values for a prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..kinds import side_by_side
from .categories import Values, read_values
from .columns import as_frame, is_table, named_column, require_finite, split_columns
from .variables import Variable

_ANY_NUMBERS = np.empty(0)
_ANY_LABELS = pd.Categorical([])


def needed_columns(variables: Sequence[Variable]) -> list[str | None]:
    """List the columns from which the regressors are computed."""
    names = [name for v in variables for name in (v.term.columns if v.term else [v.name])]
    return names if None in names else list(dict.fromkeys(names))


def read_points(data: Any, variables: Sequence[Variable]) -> tuple[Floats, pd.Index | None]:
    """Return the regressors' values, and their index if they have one."""
    needed = needed_columns(variables)
    columns, labels = _match(data, needed, variables)
    points = []
    for k, variable in enumerate(variables):
        name = variable.name or "exog"
        term = variable.term
        values: Values
        if term is None:
            column = columns[k if None in needed else needed.index(name)]
            values = read_values(column, name, _ANY_LABELS if variable.levels else _ANY_NUMBERS)
        else:
            sources = {
                source: read_values(columns[needed.index(source)], source, like)
                for source, like in term.columns.items()
            }
            values = term.predict(sources, labels)
        points.append(variable.encode(values))
        require_finite(points[-1], name, labels)
    return side_by_side(points), labels


def _match(
    data: Any, needed: list[str | None], variables: Sequence[Variable]
) -> tuple[list[Any], pd.Index | None]:
    """Find each needed column: by name if both sides have names, and otherwise by position."""
    named = None not in needed
    if (
        isinstance(data, pd.Series)
        and data.index.dtype.kind == "O"
        and set(needed) <= set(data.index)
    ):
        data = data.to_frame().T  # one row of a frame
    if named and not isinstance(data, pd.Series) and is_table(data):
        frame = as_frame(data, "exog")
        by_text = {str(column): column for column in frame.columns}
        for column in needed:
            if column not in by_text:
                raise ValueError(f"exog needs the column {column!r}; it has {list(frame.columns)}.")
        return [named_column(frame, by_text[str(column)]) for column in needed], frame.index
    if len(needed) > 1 and (len(needed) != len(variables) or isinstance(data, pd.Series)):
        raise ValueError(f"exog must be a DataFrame with the columns {needed}.")

    if np.isscalar(data) or data is pd.NA:
        data = [data]
    if len(needed) > 1 and not is_table(data) and np.asarray(data, object).ndim == 1:
        data = [list(data)]  # one point
    columns, _, labels = split_columns(data, "exog")
    if len(columns) != len(needed):
        which = f" ({', '.join(map(str, needed))})" if named else ""
        raise ValueError(f"exog must have {len(needed)} column(s){which}; it has {len(columns)}.")
    return columns, labels
