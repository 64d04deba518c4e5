"""The user's series as float64 on one time axis, before any lag or horizon is applied."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Flags, Floats
from ..kinds import Effect, Kinds, side_by_side
from .categories import Values, as_labels, read_values
from .columns import as_frame, read_column, require_same_index, split_columns
from .formula import Formula
from .row_options import RowOptions, read_subset
from .syntax import parse
from .terms import Term, bind_term
from .time_terms import TimeTerms
from .timeaxis import Contents, TimeAxis, read_axis
from .variables import Variable, describe


class Observations(NamedTuple):
    """The series in the order given, with NaN where a value is missing or outside the subset.

    Attributes
    ----------
    exog : ndarray
        A column for each variable.
    labelled : bool
        Whether results should be pandas objects.
    response : Term or None
        How a formula computes the response, if that may mix rows. A backtest evaluates it anew.
    effects : tuple
        The terms, if the formula has a smooth one.
    source : dict or None
        What is needed to read more rows: the formula's `columns` and `scope`, and the `options`
        that were given as text.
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
    weights: Floats | None = None
    effects: tuple[Effect, ...] = ()
    source: dict[str, Any] | None = None

    @property
    def kinds(self) -> Kinds:
        """The kind of each regressor."""
        return tuple(variable.kind for variable in self.variables)

    def with_regressors(self, described: list[tuple[Variable, Floats]]) -> "Observations":
        """Replace the regressors and their values."""
        columns = [values for _, values in described]
        x = side_by_side(columns) if columns else self.endog[:, None][:, :0]
        return self._replace(exog=x, variables=tuple(variable for variable, _ in described))


def from_arrays(endog: Any, exog: Any, options: RowOptions) -> Observations:
    """Read a response and its regressors, of which an autoregression needs none."""
    if isinstance(endog, Observations):  # a formula or a saved file has been read already
        return endog
    y = read_column(endog, "endog")
    index = y.labels
    described = []
    if exog is not None:
        columns, names, labels = split_columns(exog, "exog")
        if len(y.values) != len(columns[0] if columns else ()):
            raise ValueError(
                f"endog has {len(y.values)} rows and exog has {len(columns[0]) if columns else 0}. "
                "Pass both on the same dates: the model applies lags and horizons itself."
            )
        limits.COLUMNS.check(len(columns), f"The number of regressors, {len(columns):,},")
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
    dates, units, weights = options.read(len(y.values), index, None)
    used = Contents([y.values, *(values for _, values in described)], None, units)
    axis = read_axis(index, dates, options.freq, None, used)
    data = Observations(y.values, y.values, y.name, (), axis, index is not None)
    return data._replace(weights=weights, source=options.source()).with_regressors(described)


def from_formula(
    text: str,
    formula: Formula,
    data: Any,
    subset: Any,
    options: RowOptions,
    scope: Mapping[str, Any],
) -> Observations:
    """Evaluate a response and its regressors."""
    limits.COLUMNS.check(
        len(formula.regressors), f"The number of regressors, {len(formula.regressors):,},"
    )
    frame = as_frame(data, "data")
    timed = TimeTerms(scope)
    written, codes, lags = zip(
        timed.split(str(formula.response), keep_lag=True),
        *map(timed.split, formula.regressors),
        strict=True,
    )
    # The index's levels count as columns, as in C(firm).
    levels = [name for name in frame.index.names if isinstance(name, str) and name in text]
    added = {name: frame.index.get_level_values(name) for name in levels if name not in frame}
    added |= dict.fromkeys(timed.derived, np.nan)
    filled = frame.assign(**added) if added else frame
    terms = [bind_term(code, filled, scope, numeric=not k) for k, code in enumerate(codes)]
    lagged = {
        name: bind_term(code, filled, scope, False)
        for name, (code, _) in timed.derived.items()
        if code
    }
    wanted = None if subset is None else read_subset(subset, frame.index)
    every = [*terms, *lagged.values()]
    for term in every if wanted is not None else ():
        term.columns = {name: _restrict(column, wanted) for name, column in term.columns.items()}
    dates, units, weights = options.read(len(frame), frame.index, frame)
    used = Contents([column for term in every for column in term.columns.values()], wanted, units)
    axis = read_axis(frame.index, dates, options.freq, frame, used)
    order = axis.order()
    labels = axis.labels if order is None or axis.labels is None else axis.labels[order]
    derived: dict[str, Values] = {}
    read = {name: column for term in every for name, column in term.columns.items()}
    captured = {name: value for term in every for name, value in term.scope.items()}
    source = options.source() | {
        "columns": {name: column for name, column in read.items() if name not in timed.derived},
        "scope": captured | timed.constants,
    }

    def evaluate(term: Term) -> Values:
        for name in derived.keys() & term.columns.keys():
            term.columns[name] = (
                as_labels(derived[name]) if parse(term.code).labelled else derived[name]
            )
        if order is None:
            return _restrict(term.evaluate(term.columns, labels), wanted)
        # Terms such as x.diff() must see the rows in time order.
        term.columns = {name: column[order] for name, column in term.columns.items()}
        return _restrict(term.evaluate(term.columns, labels)[order.argsort()], wanted)

    for name, (code, lag) in timed.derived.items():
        if code:
            derived[name] = _earlier(lagged[name], evaluate(lagged[name]), axis, lag)
        else:
            derived[name] = axis.trend(len(frame))
    for term in terms if axis.is_panel else ():
        term.require_own_unit()
    y = evaluate(terms[0])
    if isinstance(y, pd.Categorical):
        raise ValueError(f"The response {written[0]!r} must hold numbers, but holds labels.")
    names = [term.bare_column or code for term, code in zip(terms, written, strict=True)]
    described = []
    for term, name, lag in zip(terms[1:], names[1:], lags[1:], strict=True):
        variable, values = describe(name, evaluate(term), term)
        described.append((variable._replace(lag=lag, is_response=name == names[0]), values))
    weights = None if weights is None else _restrict(weights, wanted)
    return Observations(
        y,
        y,
        names[0],
        (),
        axis,
        True,
        text,
        None if terms[0].is_row_wise else terms[0],
        wanted,
        weights,
        formula.effects,
        source,
    ).with_regressors(described)


def _earlier(term: Term, values: Values, axis: TimeAxis, lag: int) -> Values:
    if not term.is_row_wise:
        raise ValueError(
            f"{term.code!r} may mix rows, so write its lag as a whole term, or make it a column."
        )
    periods = pd.Index(axis.numbers(len(values)))
    return pd.api.extensions.take(values, periods.get_indexer(periods - lag), allow_fill=True)


def _restrict(values: Values, wanted: Flags | None) -> Values:
    """Forget whatever lies outside the subset."""
    if wanted is None:
        return values
    values = values.copy()
    values[~wanted] = np.nan
    unordered = isinstance(values, pd.Categorical) and not values.ordered
    return values.remove_unused_categories() if unordered else values  # type: ignore[union-attr]
