"""Checking what the user passes, with errors that list what is valid."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from ..arrays import Seed
from ..bandwidth.engine import DEGREES
from ..bandwidth.feasible import Limits
from ..smoothing.kernels import KERNELS
from ..timeline import require_affordable

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Options(NamedTuple):
    """The options that every model has, apart from its time axis."""

    kernel: str
    degree: int | str
    compact_set: Limits | None
    leave_out: int | str
    missing: str


def lists_options(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Make the error for a misspelt keyword list the valid ones."""
    valid = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: _P.args, **keywords: _P.kwargs) -> _R:
        for name in keywords:
            if name not in valid:
                owner = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]
                raise TypeError(
                    f"{owner}() has no option {name!r}. It takes: {', '.join(valid) or 'none'}."
                )
        return function(*args, **keywords)

    return checked


def read_options(
    kernel: Any, degree: Any, compact_set: Any, leave_out: Any, missing: Any
) -> Options:
    """Check the options that every model has, but for `compact_set`, which needs the data."""
    return Options(
        one_of(kernel, KERNELS, "kernel"),
        "cv" if is_word(degree, "cv") else read_degree(degree, ", or 'cv'"),
        compact_set,
        "auto"
        if is_word(leave_out, "auto")
        else whole_number(leave_out, "leave_out", 0, ", or 'auto'"),
        read_missing(missing),
    )


def one_of(value: Any, valid: Collection[str], name: str) -> str:
    """Check that an option is one of some words."""
    if not isinstance(value, str) or value not in valid:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, valid))}; got {value!r}.")
    return str(value)


def whole_number(value: Any, name: str, least: int, alternative: str = "") -> int:
    """Check that an option is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}{alternative}; got {value!r}."
        )
    return int(value)


def read_degree(degree: Any, alternative: str = "") -> int:
    """Check a polynomial degree."""
    if isinstance(degree, bool) or not isinstance(degree, Integral) or int(degree) not in DEGREES:
        raise ValueError(f"degree must be 0, 1 or 2{alternative}; got {degree!r}.")
    return int(degree)


def read_missing(missing: Any) -> str:
    """Check what to do about missing values."""
    return one_of(missing, ("drop", "raise"), "missing")


def read_alpha(alpha: Any) -> float:
    """Check a significance level."""
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha must lie between 0 and 1, such as 0.05; got {alpha!r}.")
    return float(alpha)


def read_rng(rng: Seed) -> np.random.Generator:
    """Check a seed, and return its generator."""
    if isinstance(rng, np.random.Generator):
        return rng
    return np.random.default_rng(whole_number(rng, "rng", 0, ", or a numpy Generator"))


def read_maxlags(cov_type: str, cov_kwds: Any, nobs: int) -> int | None:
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
    require_affordable(nobs, maxlags, "maxlags")
    return maxlags


def is_word(value: Any, word: str) -> bool:
    """Tell whether an option, which may be an array, is one word."""
    return isinstance(value, str) and value == word
