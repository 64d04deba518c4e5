"""The summary's tables of the fit along each regressor."""

import numpy as np

from ..arrays import Floats
from ..kinds import CONTINUOUS
from ..report.tables import TextTable, number, number_table, numbers
from .fitted import Fitted
from .notes import bias_notes
from .prediction import Evaluation

_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_LEVELS_SHOWN = 12
_EXTRAPOLATED = "* The sample has next to no rows like this one, so the fit is extrapolated."


def slice_table(
    fitted: Fitted, k: int, held: Floats | None, alpha: float
) -> tuple[TextTable, list[str]]:
    """Show the fit along one regressor, with any others at `held`. Also returns notes on it."""
    frame = fitted.frame
    x, columns, remark = (_quantiles if frame.kinds[k] == CONTINUOUS else _levels)(fitted, k)
    at = Evaluation(fitted, fitted.along(k, x, held))
    points = at.points.values
    plain = at.plain
    (lower, upper) = at.mean_interval(alpha)
    title = ""
    notes = bias_notes(fitted, plain.centre, lower, upper)
    if held is not None:
        title = f"Fit by {frame.names[k]}{remark}"
        flags = fitted.uncertainty.extrapolated(points, at.local_nobs)
        first = next(iter(columns))
        columns[first] = np.char.add(np.where(flags, "* ", ""), columns[first]).tolist()
        notes += [_EXTRAPOLATED] * bool(flags.any())

    levels = numbers(np.concatenate([plain.centre, at.corrected.centre, lower, upper]))
    mean, *interval = np.reshape(levels, (4, -1)).tolist()
    columns |= {"mean": mean, "std err": [number(se, 3) for se in plain.se]}
    columns |= dict(zip(["corrected", *limit_headers(alpha)], interval, strict=True))
    columns["cond. sd"] = [number(sd, 3) for sd in np.sqrt(fitted.estimate.variance(points))]
    return number_table(list(columns), list(zip(*columns.values(), strict=True)), title), notes


def limit_headers(alpha: float) -> list[str]:
    """Return the headers of an interval's two columns."""
    return [f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]


def _quantiles(fitted: Fitted, k: int) -> tuple[Floats, dict[str, list[str]], str]:
    # Observed values, so that none falls in a gap between clusters.
    margin = fitted.estimate.engine.margins[k]
    x = margin.rows[(_QUANTILES * margin.size).astype(int)] * margin.scale
    return x, {"pct": [f"{level:.0%}" for level in _QUANTILES], "regressor": numbers(x)}, ""


def _levels(fitted: Fitted, k: int) -> tuple[Floats, dict[str, list[str]], str]:
    frame = fitted.frame
    levels, counts = np.unique(frame.sample.x[:, k], return_counts=True)
    shown = np.sort(np.argsort(-counts, kind="stable")[:_LEVELS_SHOWN])
    names = [frame.value_name(k, level) for level in levels[shown]]
    remark = f" ({len(shown)} commonest of {len(levels)} levels)" * (len(shown) < len(levels))
    return levels[shown], {"level": names, "rows": list(map(str, counts[shown]))}, remark
