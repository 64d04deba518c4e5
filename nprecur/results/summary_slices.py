"""The summary's tables of the fit along each regressor."""

import numpy as np

from ..arrays import Floats
from ..kinds import CONTINUOUS
from ..report.tables import TextTable, limit_headers, number, number_table, numbers
from .fitted import Fitted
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
    name = frame.names[k]
    if k in frame.own_lags and len(frame.own_lags) > 1:  # One lag is never far from the others.
        points[:, frame.own_lags] = x[:, None]
        name = f"{frame.response_name}, at every lag alike"
    corrected = at.estimates(True)
    lower, upper = at.mean_interval(alpha)
    title = ""
    notes = []
    if held is not None:
        title = f"Fit by {name}{remark}"
        flags = fitted.estimate.extrapolated(points)
        first = next(iter(columns))
        columns[first] = np.char.add(np.where(flags, "* ", ""), columns[first]).tolist()
        notes = [_EXTRAPOLATED] if flags.any() else []

    levels = numbers(np.concatenate([corrected.centre, lower, upper, at.centre()]))
    estimate, *others = np.reshape(levels, (4, -1)).tolist()
    columns |= {"estimate": estimate, "std err": [number(se, 3) for se in corrected.se]}
    columns |= dict(zip([*limit_headers(alpha), "fit"], others, strict=True))
    columns["cond. sd"] = [number(sd, 3) for sd in np.sqrt(fitted.estimate.variance(points))]
    return number_table(list(columns), list(zip(*columns.values(), strict=True)), title), notes


def _quantiles(fitted: Fitted, k: int) -> tuple[Floats, dict[str, list[str]], str]:
    # Observed values, so that none falls in a gap between clusters.
    column = fitted.frame.sample.x[:, k]
    places = (_QUANTILES * len(column)).astype(int)
    x = np.sort(column)[places]
    return x, {"pct": [f"{level:.0%}" for level in _QUANTILES], "regressor": numbers(x)}, ""


def _levels(fitted: Fitted, k: int) -> tuple[Floats, dict[str, list[str]], str]:
    frame = fitted.frame
    levels, counts = np.unique(frame.sample.x[:, k], return_counts=True)
    shown = np.sort(np.argsort(-counts, kind="stable")[:_LEVELS_SHOWN])
    names = [frame.value_name(k, level) for level in levels[shown]]
    remark = (
        f" ({len(shown)} commonest of {len(levels)} levels)" if len(shown) < len(levels) else ""
    )
    return levels[shown], {"level": names, "rows": list(map(str, counts[shown]))}, remark
