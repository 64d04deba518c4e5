"""Reading other data, or more rows, in the way that a model read its own."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..sample import observations
from ..sample.categories import as_labels, join
from ..sample.columns import as_frame, is_table, split_columns
from ..sample.formula import Formula, split_formula
from ..sample.observations import Observations
from ..sample.row_options import RowOptions
from ..timeline import UNIT_STRIDE


def observe(
    old: Observations,
    data: Any,
    exog: Any,
    given: Mapping[str, Any],
    appends: bool,
    complete: Callable[[str, Formula], Formula],
) -> Observations:
    """Read new data, after the old rows if it `appends`.

    `complete` is the model's view of a formula.
    """
    source = old.source or {"options": {}}
    if old.formula and "columns" not in source:
        raise ValueError(
            "This model was saved without its source columns. Build it from its formula again."
        )
    options = RowOptions(
        **source["options"] | {name: value for name, value in given.items() if value is not None}
    )
    if old.weights is not None and options.weights is None:
        raise ValueError("The model has weights, so pass weights= for the new rows.")
    table = as_frame(data, "data") if old.formula else _side_by_side(old, data, exog)
    if appends:
        before = pd.DataFrame(source["columns"] if old.formula else _columns(old))
        table, options = _stack(old, before, table, options)
    if old.formula:
        parsed = complete(old.formula, split_formula(old.formula, source["scope"]))
        new = observations.from_formula(old.formula, parsed, table, None, options, source["scope"])
        return new._replace(source=(new.source or {}) | {"options": source["options"]})
    names = [old.endog_name, *(variable.name for variable in old.variables)]
    new = observations.from_arrays(table[0], table.iloc[:, 1:] if old.variables else None, options)
    variables = tuple(
        variable._replace(name=name)
        for variable, name in zip(new.variables, names[1:], strict=True)
    )
    return new._replace(
        endog_name=names[0], variables=variables, labelled=old.labelled, source=old.source
    )


def _columns(old: Observations) -> dict[int, Any]:
    columns: dict[int, Any] = {0: old.endog}
    for k, (variable, values) in enumerate(zip(old.variables, old.exog.T, strict=True), 1):
        codes = np.nan_to_num(values, nan=-1).astype(int) if variable.levels else None
        columns[k] = (
            values
            if codes is None
            else pd.Categorical.from_codes(codes, variable.levels, variable.kind == "ordered")
        )
    return columns


def _side_by_side(old: Observations, data: Any, exog: Any) -> pd.DataFrame:
    """Number the response's column 0, and the regressors' from 1."""
    names = [old.endog_name, *(variable.name for variable in old.variables)]
    if exog is None and is_table(data) and set(names) <= set(frame := as_frame(data, "data")):
        return frame[names].set_axis(range(len(names)), axis=1)
    columns, _, index = split_columns(data, "data")
    if exog is not None:
        others, given, labels = split_columns(exog, "exog")
        columns += (
            [others[given.index(name)] for name in names[1:]]
            if None not in given and set(names[1:]) <= set(given)
            else others
        )
        index = labels if index is None else index
    if len(columns) != len(names) or len({len(column) for column in columns}) > 1:
        raise ValueError(
            f"Pass the response and its {len(names) - 1} regressor(s), with the same rows."
        )
    return pd.DataFrame(dict(enumerate(columns)), index)


def _stack(
    old: Observations, before: pd.DataFrame, new: pd.DataFrame, options: RowOptions
) -> tuple[pd.DataFrame, RowOptions]:
    """Put new rows below the old ones, with the labels and weights of both."""
    axis = old.axis
    for name in set(before) - set(new):
        raise ValueError(f"The new rows need the column {name!r}.")
    dates, units, weights = options.read(len(new), new.index, new)
    labels = new.index if dates is None else dates
    if axis.is_panel and not isinstance(labels, pd.MultiIndex):
        if units is None or not isinstance(axis.labels, pd.MultiIndex):
            raise ValueError(
                "To add rows to a panel, it needs dates, and the new rows need their groups."
            )
        labels = pd.MultiIndex.from_arrays([units, labels])
    index = pd.RangeIndex(len(before)) if axis.labels is None else axis.labels
    periods = None
    if axis.is_dated:
        if labels.dtype != index.dtype and labels.dtype.kind != index.dtype.kind:
            raise ValueError(f"The new rows need dates like the old ones, such as {index[-1]!r}.")
    elif index.dtype.kind == "i":
        if labels.dtype.kind != "i" or labels.min() <= index.max():
            labels = pd.RangeIndex(index.max() + 1, index.max() + 1 + len(new))
        if (
            axis.description.startswith("column") and axis.periods is not None
        ):  # Its gaps still count.
            periods = (
                np.append(axis.periods, axis.periods.max() + np.arange(1, len(new) + 1))
                % UNIT_STRIDE
            )
    table = pd.concat([before, new[list(before)]], ignore_index=True).set_axis(index.append(labels))
    for name in before.select_dtypes("category"):
        table[name] = join(before[name].array, as_labels(new[name]))
    weights = None if old.weights is None or weights is None else np.append(old.weights, weights)
    return table, RowOptions(
        table.index if axis.spacing.unit == "period" and index.dtype.kind == "i" else periods,
        options.freq,
        None,
        weights,
    )
