"""The periods after the sample: their labels, and the regressors that are known in them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..frames.model_frame import ModelFrame
from ..inference.paths import Start
from ..sample.columns import as_frame, is_table, row_name
from ..sample.dates import as_dates, in_years
from ..sample.future import future_labels, like
from ..sample.new_rows import needed_columns, read_points
from ..sample.spacing import count_periods
from ..sample.time_terms import TREND
from ..timeline import UNIT_STRIDE


class Ahead(NamedTuple):
    """One series' future: where its paths start, its last observed row, and the steps' labels."""

    start: Start
    origin: int
    labels: pd.Index


def look_ahead(frame: ModelFrame, steps: int, exog: Any) -> list[Ahead]:
    """Prepare the steps after the last observed response, for each unit of a panel."""
    series = frame.series
    axis = frame.data.axis
    axis.require()
    if frame.horizon:
        raise ValueError(
            "A predictive regression forecasts one sum over its horizon. Use get_forecast()."
        )
    observed = np.flatnonzero(~np.isnan(series.endog))
    units = series.periods[observed] // UNIT_STRIDE if axis.is_panel else 0 * observed
    own = {k: frame.lags[k] for k in frame.own_lags}
    found = []
    for place in observed[np.diff(units, append=-1) != 0]:
        period = int(series.periods[place])
        origin = int(series.positions[place])
        labels = future_labels(axis, origin, steps)
        known = series.earlier(frame.lags, period + np.arange(1, steps + 1))
        for k, lag in enumerate(frame.lags):
            if k not in own and lag < steps:
                wanted = np.isnan(known[lag:, k])
                if wanted.any() or (exog is not None and not lag):
                    given = _outside(frame, k, place, labels[: steps - lag], exog)
                    known[lag:, k] = np.where(np.isnan(given), known[lag:, k], given)
            for step in np.flatnonzero(np.isnan(known[: lag if k in own else steps, k]))[:1]:
                name = frame.series_names[k]
                if step < lag:
                    raise ValueError(
                        f"Forecasts at lag {lag} need {name!r} in the {lag} periods up to "
                        f"{row_name(axis.labels, origin)}, but some are missing. Fill them in."
                    )
                name = needed_columns([frame.data.variables[k]])[0] or name
                raise ValueError(
                    f"The forecast needs {name!r} at {row_name(labels, step - lag)}. Pass its "
                    "future values as exog=."
                )
        if axis.is_panel:
            unit = pd.Index(
                [frame.unit_of(origin)] * steps, name=frame.unit_name, tupleize_cols=False
            )
            labels = pd.MultiIndex.from_arrays([unit, labels])
        # Rows without periods of their own are numbered from the first that the fit could use.
        shift = max(frame.lags) if axis.periods is None else 0
        found.append(Ahead(Start(known, own, period - shift), origin, labels))
    return found


def labels_of(futures: list[Ahead]) -> pd.Index:
    """Return each unit's steps in turn."""
    first, *others = (future.labels for future in futures)
    return first.append(others) if others else first


def _outside(frame: ModelFrame, k: int, place: int, labels: pd.Index, exog: Any) -> Floats:
    """Return an outside regressor's future values, or NaN where nobody has given them."""
    series = frame.series
    axis = frame.data.axis
    variable = frame.data.variables[k]
    if variable.name == TREND:
        return series.exog[place, k] + np.arange(1, len(labels) + 1)
    future = as_dates(labels) if axis.is_dated and labels.name != "step" else None
    if (
        future is not None
        and (past := axis.dates) is not None
        and np.allclose(in_years(past), frame.data.exog[:, k], rtol=0, atol=1e-9)
    ):
        return in_years(future)
    if exog is None:
        return np.full(len(labels), np.nan)
    outside = [
        j
        for j, each in enumerate(frame.data.variables)
        if not each.is_response and each.name != TREND
    ]
    if (
        isinstance(exog, pd.Series)
        and exog.name is not None
        and len({frame.series_names[j] for j in outside}) > 1
    ):
        exog = exog.to_frame()
    if is_table(exog) and variable.name is not None:
        table = as_frame(exog, "exog")
        values = read_points(table, [variable])[0][:, 0]
        name = None if axis.labels is None else axis.labels.names[-1]
        index = (
            pd.Index(table[name])
            if name in table and not isinstance(table.index, pd.MultiIndex)
            else table.index
        )
    else:
        distinct = {frame.series_names[j]: frame.data.variables[j] for j in outside}
        points, index = read_points(exog, list(distinct.values()))
        values = points[:, list(distinct).index(frame.series_names[k])]
    if axis.is_panel:
        if is_table(exog) and frame.unit_name in table:
            units = pd.Index(table[frame.unit_name])
        elif isinstance(index, pd.MultiIndex):
            units = index.get_level_values(frame.unit_name if frame.unit_name in index.names else 0)
        else:
            raise ValueError("For a panel, exog needs an index of (unit, date).")
        own = units == frame.unit_of(int(series.positions[place]))
        values = values[own]
        index = index[own]
    given = None if index is None or future is None else as_dates(index)
    if given is None or future is None:
        is_numbered = (
            index is not None
            and labels.name != "step"
            and labels.dtype.kind == index.dtype.kind == "i"
            and labels[0] in index
            and index.is_unique
        )
        places = index.get_indexer(labels) if is_numbered else np.arange(len(labels))
    else:
        counts = count_periods(future.append(like(given, future)), axis.spacing)
        if pd.Index(counts[len(future) :]).has_duplicates:
            raise ValueError("exog has two rows for one period. Keep one.")
        places = pd.Index(counts[len(future) :]).get_indexer(counts[: len(future)])
    return np.append(values, np.nan)[np.where(places < len(values), places, -1)]
