"""The kernel forecast and its rivals, in sample or origin by origin."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..alerts import BandwidthWarning, counted
from ..arrays import Floats
from ..bandwidth.selection import Request
from ..blas import one_blas_thread
from ..inference.estimate import Estimate
from ..inference.least_squares import LeastSquares
from ..inference.uncertainty import Uncertainty
from ..kinds import CONTINUOUS, SINGLE, as_matrix
from ..models.bandwidths import spread_out
from ..models.base import Model
from ..progress import Progress
from ..sample.columns import MAX_MAGNITUDE, row_name
from .origins import Information, Origins

RIVALS = ("ols", "historical")
MAX_WORK = 20_000_000_000  # origins times rows, and times rows / 50 where fits weigh every pair


class Scheme(NamedTuple):
    """How a backtest refits."""

    first: int  # the model's row with the first origin
    window: int | None
    refit: int
    fit_kwds: dict[str, Any]
    progress: bool | None


def moments(estimate: Estimate, points: Floats | None) -> dict[str, Any]:
    """Return each forecaster's mean and variance at some points, or at the sample."""
    y, engine = estimate.regression.y, estimate.regression.engine
    kernel = estimate.mean(points, True), estimate.variance(points, True)
    return _beside_rivals(kernel, y, engine.x, engine.kinds, engine.x if points is None else points)


@one_blas_thread()
def forecast_from(
    origins: Origins,
    model: Model[Any],
    scheme: Scheme,
    transform: Callable[[Any], Any] | None = None,
) -> pd.DataFrame:
    """Forecast the response, or a `transform` of it, from each origin."""
    labels, rows, held = origins.labels(scheme.first), [], None
    _require_affordable(model, len(labels), scheme.window)
    steps = enumerate(origins.information(scheme.first, scheme.window))
    with counted(BandwidthWarning, f"searches in the backtest's {len(labels)} origins"):
        for count, known in Progress("Backtest", "origin", len(labels), scheme.progress).over(
            steps
        ):
            if transform is not None:
                known = known._replace(y=transform(known.y), actual=transform(known.actual))
            try:
                row, held = _forecast(model, known, scheme, held if count % scheme.refit else None)
            except ValueError as error:
                raise ValueError(f"At the origin {row_name(labels, count)}: {error}") from error
            rows.append(row)
    return pd.DataFrame(rows, labels)


def _forecast(
    model: Model[Any], known: Information, scheme: Scheme, held: tuple[Request, Request] | None
) -> tuple[dict[str, Any], tuple[Request, Request] | None]:
    """Return one origin's row, and the bandwidths to hold until the next refit."""
    y, x, timeline, point, actual = known
    if model._kinds == SINGLE and not np.ptp(x) >= 1 / MAX_MAGNITUDE:  # as with a rate at its floor
        found = _beside_rivals((y.mean(keepdims=True), y.var(keepdims=True)), y, x, SINGLE, point)
        bw, bw_var, extrapolated = np.inf, np.inf, bool(point[0] != x[0])
    else:
        regression = model._regression_on(y, x, timeline)
        estimate = Estimate(regression, *held or model._requests(regression, **scheme.fit_kwds))
        found, bw, bw_var = moments(estimate, point), estimate.bw, estimate.bw_var
        held = Request(bw, None, estimate.degree), Request(bw_var, None)
        uncertainty = Uncertainty(estimate)
        extrapolated = uncertainty.extrapolated(point, uncertainty.local_nobs(point))[0] or any(
            kind != CONTINUOUS and level not in column
            for kind, level, column in zip(model._kinds, point.ravel(), as_matrix(x).T, strict=True)
        )
    row = {"actual": actual} | {name: values[0] for name, values in found.items()}
    row |= spread_out("bw", bw, model.exog_names) | spread_out("bw_var", bw_var, model.exog_names)
    row["extrapolated"] = bool(extrapolated)
    if model._is_autoregression:
        row["no_change"] = point.ravel()[np.argmin(model._lags)]
    return row, held


def _beside_rivals(
    kernel: tuple[Floats, Floats], y: Floats, x: Floats, kinds: tuple[str, ...], points: Floats
) -> dict[str, Any]:
    line, ones = LeastSquares(y, x, kinds), np.ones(len(points))
    return {
        "kernel": kernel[0],
        "ols": line(points),
        "historical": y.mean() * ones,
        "kernel_var": kernel[1],
        "ols_var": line.residuals.var() * ones,
        "historical_var": y.var() * ones,
    }


def _require_affordable(model: Model[Any], origins: int, window: int | None) -> None:
    rows, engine = min(len(model.endog), window or len(model.endog)), model._regression.engine
    weighs_pairs = model._kinds != SINGLE and not engine.regressor.by_cells
    if origins * rows * (max(rows / 50, 1) if weighs_pairs else 1) > MAX_WORK:
        work = "origins times rows" + " squared, over 50," * weighs_pairs
        raise ValueError(
            f"A backtest fits once at each of {origins:,} origins, on up to {rows:,} rows, and "
            f"{work} is limited to {MAX_WORK:,}. Use a later start, or a window."
        )
