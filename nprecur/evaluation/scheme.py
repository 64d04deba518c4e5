"""The one loop of a backtest."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..alerts import BandwidthWarning, held, warn
from ..arrays import Floats, Integers
from ..blas import one_blas_thread
from ..models.base import AnyModel
from ..progress import Progress, in_parallel
from ..sample.columns import row_name
from .forecasters import (
    Columns,
    Forecaster,
    Historical,
    Kernel,
    Linear,
    LinearQuantiles,
    NoChange,
    Restrictions,
)
from .origins import Origins

_ORIGINS_PER_JOB = 100
_LEADING = "actual", "kernel", "ols", "historical", "kernel_var", "ols_var", "historical_var"


class Scheme(NamedTuple):
    """Which origins a backtest uses, and how it forecasts from them.

    Attributes
    ----------
    transform : callable or None
        Applied to the response, as for an investor's simple returns.
    """

    span: slice
    window: int | None
    refit: int
    steps: int
    fit_kwds: dict[str, Any]
    restrictions: Restrictions
    levels: Floats
    n_jobs: int | None
    progress: bool | None
    transform: Callable[[Floats], Floats] | None = None

    def forecasters(self, model: AnyModel) -> list[Forecaster]:
        """Return the forecasters. A new one is entered here."""
        found = [
            Kernel(model, self.fit_kwds, self.restrictions, self.levels),
            Linear(model, self.restrictions),
            Historical(self.levels),
        ]
        found += [NoChange(k) for k in model.frame.own_lags[:1]]
        return [*found, LinearQuantiles(model, self.levels)] if len(self.levels) else found

    def run(self, model: AnyModel) -> pd.DataFrame:
        """Forecast from each origin."""
        origins = Origins(model, self.steps)
        dates = np.unique(origins.dates[self.span])
        work = size = min(len(model.endog), self.window or len(model.endog))
        if len(model.frame.continuous) > 1 and not model.frame.effects:
            work *= min(max(size // 50, 1), 100)
        limits.BACKTEST_ROWS.check(len(dates) * work, f"Fitting {size:,} rows {len(dates):,} times")
        # Each batch begins with a refit, so the forecasts do not depend on the workers.
        length = -(-_ORIGINS_PER_JOB // self.refit) * self.refit
        batches = [dates[start : start + length] for start in range(0, len(dates), length)]
        rows: list[Columns] = []
        messages: list[str] = []
        with Progress("Backtest", "origin", len(dates), self.progress) as bar:
            if self.n_jobs in (None, 1):
                done = (_forecast(self, model, batch, bar.advance) for batch in batches)
            else:
                done = in_parallel(partial(_forecast, self, model), batches, self.n_jobs)  # type: ignore[assignment]
            for own_rows, own_messages in done:
                rows += own_rows
                messages += own_messages
                bar.advance(0 if self.n_jobs in (None, 1) else len(own_rows))
        if messages:
            warn(
                f"{len(messages)} searches in the backtest's {len(dates)} origins gave a warning "
                f"like this: {messages[0]}",
                BandwidthWarning,
            )
        counts = [len(row["actual"]) for row in rows]
        columns = {
            name: np.repeat([row[name] for row in rows], counts)
            if np.ndim(rows[0][name]) == 0
            else np.concatenate([row[name] for row in rows])
            for name in dict.fromkeys([*_LEADING, *rows[0]])
        }
        if (weights := model.frame.sample.weights) is not None:
            columns["weight"] = weights[origins.rows[self.span]]
        return pd.DataFrame(columns, origins.labels(self.span))


@one_blas_thread()
def _forecast(
    scheme: Scheme, model: AnyModel, dates: Integers, advance: Callable[[], None] = lambda: None
) -> tuple[list[Columns], list[str]]:
    origins = Origins(model, scheme.steps)
    forecasters = scheme.forecasters(model)
    rows = []
    with held(BandwidthWarning) as messages:
        for count, known in enumerate(origins.information(dates, scheme.window)):
            if scheme.transform is not None:
                known = known._replace(
                    y=scheme.transform(known.y), actual=scheme.transform(known.actual)
                )
            row = {"actual": known.actual}
            try:
                for forecaster in forecasters:
                    row |= forecaster(known, count % scheme.refit == 0)
            except ValueError as error:
                label = row_name(
                    origins.labels(slice(None)), origins.dates.searchsorted(dates[count])
                )
                raise ValueError(f"At the origin {label}: {error}") from error
            rows.append(row)
            advance()
    return rows, messages
