"""An autoregression's lags: adding them to its regressors, and choosing how many."""

import math
from collections.abc import Sequence

import numpy as np

from ..estimators.fit import mean_square
from ..estimators.ladder import PER_PARAMETER
from ..estimators.regression import Settings
from ..frames.model_frame import ModelFrame
from ..kinds import CONTINUOUS, Effect
from ..results.problem import Problem
from ..sample.observations import Observations
from ..sample.variables import Variable

MOST_LAGS = 8
_ROWS_PER_LAG = 15


def with_lags(data: Observations, lags: Sequence[int]) -> Observations:
    """Put the lags that the regressors lack in front of them."""
    present = {variable.lag for variable in data.variables if variable.is_response}
    if 0 in present:
        raise ValueError(
            f"{data.endog_name!r} cannot explain itself. Write lag({data.endog_name}, 1)."
        )
    added = [
        Variable(data.endog_name, lag=lag, is_response=True) for lag in lags if lag not in present
    ]
    count = len(added)
    effects = [
        Effect(f"lag({data.endog_name}, {v.lag})", (k,), None, ("_x",))
        for k, v in enumerate(added)
        if data.effects
    ]
    for effect in data.effects:
        by = None if effect.by is None else effect.by + count
        effects.append(
            effect._replace(regressors=tuple(k + count for k in effect.regressors), by=by)
        )
    described = [
        *((variable, data.endog) for variable in added),
        *zip(data.variables, data.exog.T, strict=True),
    ]
    return data.with_regressors(described)._replace(effects=tuple(effects))


def choose_lags(data: Observations) -> int:
    """Compare additive fits with ever more lags, on the same rows.

    A joint kernel of many lags is too noisy to say which are needed. Each lag is charged as by BIC.
    """
    most = min(max(int(np.isfinite(data.endog).sum()) // _ROWS_PER_LAG, 1), MOST_LAGS)
    longest = with_lags(data, range(1, most + 1))
    effects = longest.effects or tuple(
        Effect(str(k), (k,), None, None if kind == CONTINUOUS else ("_x",))
        for k, kind in enumerate(longest.kinds)
    )
    added = len(longest.variables) - len(data.variables)
    scores = {}
    for count in range(1, most + 1):
        unwanted = {k for k in range(added) if longest.variables[k].lag > count}
        kept = tuple(effect for effect in effects if effect.regressors[0] not in unwanted)
        frame = ModelFrame(longest._replace(effects=kept))
        regression = Problem(frame, Settings("gaussian", None, None, None, 0)).regression
        fit = regression.estimator.fit(regression.choose(regression.request))
        size = len(fit.y)
        misfit = size * math.log(
            mean_square(fit.residuals, fit.rows) + 1e-20 * fit.y.var() + 1e-300
        )
        scores[count] = (
            misfit + PER_PARAMETER * fit.freedom + (math.log(size) - PER_PARAMETER) * count
        )
    return min(scores, key=scores.__getitem__)
