"""The kernel forecast and its rivals, in sample or origin by origin."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..alerts import BandwidthWarning, counted
from ..arrays import Floats
from ..bandwidth.search import Choice, Request
from ..blas import one_blas_thread
from ..estimators.estimate import Estimate
from ..estimators.least_squares import LeastSquares
from ..inference.uncertainty import Uncertainty
from ..kinds import CONTINUOUS, flat_bandwidth
from ..models.base import AnyModel
from ..progress import Progress
from ..sample.columns import MAX_MAGNITUDE, row_name
from .origins import Information, Origins

RIVALS = ("ols", "historical")


class Scheme(NamedTuple):
    """How a backtest refits."""

    first: int  # the model's row with the first origin
    window: int | None
    refit: int
    fit_kwds: dict[str, Any]
    progress: bool | None


def moments(estimate: Estimate, points: Floats | None) -> dict[str, Any]:
    """Return each forecaster's mean and variance at some points, or at the sample."""
    y = estimate.regression.y
    engine = estimate.regression.engine
    kernel = estimate.mean(points, True), estimate.variance(points, True)
    return _beside_rivals(kernel, y, engine.x, engine.kinds, engine.x if points is None else points)


@one_blas_thread()
def forecast_from(
    origins: Origins,
    model: AnyModel,
    scheme: Scheme,
    transform: Callable[[Any], Any] | None = None,
) -> pd.DataFrame:
    """Forecast the response, or a `transform` of it, from each origin."""
    labels = origins.labels(scheme.first)
    rows = []
    held = None
    work = size = min(len(model.endog), scheme.window or len(model.endog))
    if model.problem.regression.engine.weighs_pairs:
        work *= max(size // 50, 1)
    limits.BACKTEST_ROWS.check(len(labels) * work, f"Fitting {size:,} rows {len(labels):,} times")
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
    model: AnyModel, known: Information, scheme: Scheme, held: tuple[Request, Request] | None
) -> tuple[dict[str, Any], tuple[Request, Request] | None]:
    """Return one origin's row, and the bandwidths to hold until the next refit."""
    y, x, timeline, point, actual = known
    frame = model.frame
    if not np.ptp(x, axis=0).max() >= 1 / MAX_MAGNITUDE:  # as with a rate at its floor
        kernel = y.mean(keepdims=True), y.var(keepdims=True)
        found = _beside_rivals(kernel, y, x, frame.kinds, point)
        extrapolated = (point != x[0]).any()
        bw = bw_var = flat_bandwidth(frame.kinds)
    else:
        regression = model.problem.regression_on(y, x, timeline)
        estimate = Estimate(regression, *held or model.requests(regression, **scheme.fit_kwds))
        found = moments(estimate, point)
        bw = estimate.choice.bw
        bw_var = estimate.bw_var
        held = Request((), choice=estimate.choice), Request((), choice=Choice(0, bw_var, {}))
        uncertainty = Uncertainty(estimate)
        extrapolated = uncertainty.extrapolated(point, uncertainty.local_nobs(point))[0] or any(
            kind != CONTINUOUS and level not in column
            for kind, level, column in zip(frame.kinds, point[0], x.T, strict=True)
        )
    row = {"actual": actual} | {name: values[0] for name, values in found.items()}
    row |= frame.by_regressor("bw", bw) | frame.by_regressor("bw_var", bw_var)
    row["extrapolated"] = bool(extrapolated)
    if model.frame.autoregressive:
        row["no_change"] = point.ravel()[np.argmin(model.frame.lags)]
    return row, held


def _beside_rivals(
    kernel: tuple[Floats, Floats], y: Floats, x: Floats, kinds: tuple[str, ...], points: Floats
) -> dict[str, Any]:
    line = LeastSquares(y, x, kinds)
    ones = np.ones(len(points))
    return {
        "kernel": kernel[0],
        "ols": line(points),
        "historical": y.mean() * ones,
        "kernel_var": kernel[1],
        "ols_var": line.residuals.var() * ones,
        "historical_var": y.var() * ones,
    }
