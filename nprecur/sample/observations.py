"""The user's series as float64 on one time axis, before any lag or horizon is applied."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Flags, Floats
from ..kinds import Kinds, side_by_side
from .categories import Values, read_values
from .columns import as_frame, named_column, read_column, require_same_index, split_columns
from .formula import Sides
from .terms import Term, bind_term
from .timeaxis import TimeAxis, read_axis
from .variables import Variable, describe


class Observations(NamedTuple):
    """The series in the order given, with NaN where a value is missing or outside the subset.

    Attributes
    ----------
    exog : ndarray
        A column for each variable. An autoregression's is the response.
    labelled : bool
        Whether results should be pandas objects.
    response : Term or None
        How a formula computes the response, if that may mix rows. A backtest evaluates it anew.
    """

    endog: Floats
    exog: Floats
    endog_name: str | None
    variables: tuple[Variable, ...]
    axis: TimeAxis
    labelled: bool
    formula: str | None = None
    response: Term | None = None
    subset: Flags | None = None

    @property
    def kinds(self) -> Kinds:
        """The kind of each regressor."""
        return tuple(variable.kind for variable in self.variables)


def from_arrays(endog: Any, exog: Any, dates: Any, freq: Any) -> Observations:
    """Read a response and its regressors. An autoregression passes the same object twice."""
    if isinstance(endog, Observations):  # a formula or a saved file has been read already
        return endog
    y = read_column(endog, "endog")
    index = y.labels
    described = [(Variable(y.name), y.values)]
    if exog is not endog:
        columns, names, labels = split_columns(exog, "exog")
        if len(y.values) != len(columns[0] if columns else ()):
            raise ValueError(
                f"endog has {len(y.values)} rows and exog has {len(columns[0]) if columns else 0}. "
                "Pass both on the same dates: the model applies lags and horizons itself."
            )
        limits.REGRESSORS.check(len(columns), f"The number of regressors, {len(columns)},")
        if index is not None and labels is not None:
            require_same_index(index, labels, "endog and exog")
        index = labels if index is None else index
        for name in names:
            if name is not None and names.count(name) > 1:
                raise ValueError(
                    f"exog has {names.count(name)} columns named {name!r}. Rename them."
                )
        described = [
            describe(name, read_values(column, name or "exog"))
            for name, column in zip(names, columns, strict=True)
        ]
    given = _read_dates(dates, len(y.values), index, None)
    axis = read_axis(index, given, freq, None, [y.values, *(values for _, values in described)])
    return assemble(y.values, y.name, described, axis, index is not None)


def from_formula(
    formula: str,
    codes: Sides,
    data: Any,
    subset: Any,
    dates: Any,
    freq: Any,
    scope: Mapping[str, Any],
) -> Observations:
    """Evaluate a response and its regressors. An autoregression has no code for the latter."""
    limits.REGRESSORS.check(len(codes[1]), f"The number of regressors, {len(codes[1])},")
    frame = as_frame(data, "data")
    response = bind_term(str(codes[0]), frame, scope, numeric=True)
    regressors = [bind_term(code, frame, scope, numeric=False) for code in codes[1]]
    wanted = None if subset is None else _read_subset(subset, frame.index)
    for term in (response, *regressors) if wanted is not None else ():
        term.columns = {name: _restrict(column, wanted) for name, column in term.columns.items()}
    used = [column for term in (response, *regressors) for column in term.columns.values()]
    given = _read_dates(dates, len(frame), frame.index, frame)
    axis = read_axis(frame.index, given, freq, frame, used)
    order = axis.order()
    labels = axis.labels if order is None or axis.labels is None else axis.labels[order]

    def evaluate(term: Term) -> Values:
        if order is None:
            return _restrict(term.evaluate(term.columns, labels), wanted)
        # Terms such as x.diff() must see the rows in time order.
        term.columns = {name: column[order] for name, column in term.columns.items()}
        return _restrict(term.evaluate(term.columns, labels)[order.argsort()], wanted)

    y = evaluate(response)
    if isinstance(y, pd.Categorical):
        raise ValueError(f"The response {response.code!r} must hold numbers, but holds labels.")
    described = [describe(term.name, evaluate(term), term) for term in regressors]
    observed = assemble(y, response.name, described or [(Variable(response.name), y)], axis, True)
    return observed._replace(
        formula=formula, response=None if response.is_row_wise else response, subset=wanted
    )


def assemble(
    y: Floats,
    name: str | None,
    described: list[tuple[Variable, Floats]],
    axis: TimeAxis,
    labelled: bool,
) -> Observations:
    """Put a response together with its regressors and their values."""
    variables = tuple(variable for variable, _ in described)
    x = side_by_side([values for _, values in described])
    return Observations(y, x, name, variables, axis, labelled)


def _restrict(values: Values, wanted: Flags | None) -> Values:
    """Forget whatever lies outside the subset."""
    if wanted is None:
        return values
    values = values.copy()
    values[~wanted] = np.nan
    unordered = isinstance(values, pd.Categorical) and not values.ordered
    return values.remove_unused_categories() if unordered else values  # type: ignore[union-attr]


def _read_dates(
    dates: Any, size: int, index: pd.Index | None, frame: pd.DataFrame | None
) -> pd.Index | None:
    if dates is None:
        return None
    if isinstance(dates, str):
        if frame is not None and dates in frame.columns:
            dates = named_column(frame, dates)
        elif index is not None and dates in index.names:
            dates = index.get_level_values(dates)
        else:
            raise ValueError(
                f"dates={dates!r} names no column or index level. Check it, or pass the "
                "dates themselves."
            )
    if isinstance(dates, pd.Series):
        if index is not None and len(dates) == size:
            require_same_index(dates.index, index, "dates and the data")
    elif not isinstance(dates, pd.Index | list):
        dates = np.asarray(dates)
    if np.ndim(dates) != 1 or len(dates) != size:
        raise ValueError(
            f"dates must hold one date for each of the {size} rows; got {np.shape(dates)}."
        )
    return pd.Index(dates, copy=True)


def _read_subset(subset: Any, index: pd.Index) -> Flags:
    if isinstance(subset, slice):
        subset = index[index.slice_indexer(subset.start, subset.stop, subset.step)]
    if np.ndim(subset) != 1 and not isinstance(subset, list):
        raise TypeError(f"subset must be a boolean mask or a list of index labels; got {subset!r}.")
    values = subset if isinstance(subset, pd.Index) else pd.Index(subset)
    if pd.api.types.infer_dtype(values) == "boolean":
        if isinstance(subset, pd.Series):
            require_same_index(subset.index, index, "subset and data")
        if len(values) != len(index):
            raise ValueError(
                f"subset has {len(values)} entries, but the data have {len(index)} rows."
            )
        return pd.array(values, dtype="boolean").to_numpy(bool, na_value=False).copy()
    if len(values) == len(index) > 2 and values.dtype.kind in "iuf" and values.isin([0, 1]).all():
        raise ValueError("subset holds zeros and ones. For a mask, use subset.astype(bool).")
    positions, unknown = index.get_indexer_non_unique(values)
    if len(unknown):
        raise ValueError(f"subset names {values[unknown[0]]!r}, which is not in the data's index.")
    wanted = np.zeros(len(index), bool)
    wanted[positions] = True
    return wanted
