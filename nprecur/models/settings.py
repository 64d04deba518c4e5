"""Checking the options of a model and of its fit."""

from collections.abc import Mapping
from numbers import Integral

import numpy as np

from ..estimators.regression import Settings
from ..frames.model_frame import ModelFrame
from ..kinds import CONTINUOUS
from ..limits import check_neighbours
from ..options import is_word, one_of, whole_number
from ..results.problem import ERROR_MODELS, Problem
from ..sums.kernels import KERNELS
from .bandwidths import PerRegressor


def read_settings(options: Mapping[str, object], frame: ModelFrame) -> Settings:
    """Check the options that every model has."""
    degree = options["degree"]
    block = options["leave_out"]
    adaptive = options["adaptive"]
    if adaptive is not None and not isinstance(adaptive, bool | np.bool_):
        raise ValueError(f"adaptive must be True, False or None; got {adaptive!r}.")
    return Settings(
        one_of(options["kernel"], KERNELS, "kernel"),
        None
        if degree is None
        else "cv"
        if is_word(degree, "cv")
        else read_degree(degree, frame, ", 'cv' or None"),
        None if adaptive is None else bool(adaptive),
        PerRegressor(frame.names, frame.kinds).compact_set(options["compact_set"]),
        "auto" if is_word(block, "auto") else whole_number(block, "leave_out", 0, ", or 'auto'"),
    )


def read_degree(degree: object, frame: ModelFrame, alternative: str = "") -> int:
    """Check a polynomial degree."""
    if isinstance(degree, bool) or not isinstance(degree, Integral) or int(degree) not in (0, 1, 2):
        raise ValueError(f"degree must be 0, 1 or 2{alternative}; got {degree!r}.")
    kernels = [effect.regressors for effect in frame.effects if effect.codings is None] or [
        tuple(frame.smoothed)
    ]
    if degree == 2 and not any([frame.kinds[k] for k in each] == [CONTINUOUS] for each in kernels):
        raise ValueError("degree=2 needs a single, continuous regressor. Use 0, 1 or 'cv'.")
    return int(degree)


def read_cov_type(cov_type: object, problem: Problem) -> str:
    """Check the kind of standard errors."""
    frame = problem.frame
    if cov_type is None:
        return "overlap" if frame.horizon > 1 else "kt"
    cov_type = one_of(cov_type, ERROR_MODELS, "cov_type")
    if cov_type in ("hodrick", "overlap") and not frame.horizon:
        raise ValueError(
            f"cov_type={cov_type!r} needs the one-period returns of an NPPredictiveRegression. "
            "Use that model, or 'kt', 'kt_asymptotic' or 'HAC'."
        )
    if cov_type in ("hodrick", "kt_asymptotic") and (
        frame.data.axis.is_panel or (frame.sample.weights is not None and cov_type != "hodrick")
    ):
        raise ValueError(
            f"cov_type={cov_type!r} does not allow for panels or weights. Leave it out."
        )
    if cov_type == "kt_asymptotic" and (
        problem.settings.degree not in (0, None)
        or problem.settings.adaptive
        or problem.regression.layout
    ):
        raise ValueError(
            "cov_type='kt_asymptotic' holds for degree=0 only, with one fixed kernel. Use 'kt'."
        )
    if cov_type == "HAC":
        frame.data.axis.require()
    return cov_type


def read_maxlags(cov_type: str, cov_kwds: object, nobs: int) -> int | None:
    """Check `cov_kwds`, whose only entry is the number of HAC lags."""
    if cov_kwds is None or (isinstance(cov_kwds, Mapping) and not cov_kwds):
        return None
    if cov_type != "HAC" or not isinstance(cov_kwds, Mapping) or set(cov_kwds) != {"maxlags"}:
        raise ValueError(
            f"cov_kwds can only be {{'maxlags': m}}, with cov_type='HAC'; got "
            f"{cov_kwds!r} with {cov_type!r}."
        )
    maxlags = whole_number(cov_kwds["maxlags"], "maxlags", 0)
    if maxlags >= nobs:
        raise ValueError(f"maxlags must be below the {nobs} rows used; got {maxlags}.")
    check_neighbours(nobs, maxlags, "maxlags")
    return maxlags
