"""Checking what the user passes, with errors that list what is valid."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from ..arrays import Seed
from ..bandwidth.feasible import UNBOUNDED, BandwidthSet, Bounds
from ..bandwidth.selection import DEGREES, Request
from ..smoothing.kernels import KERNELS
from ..timeline import require_affordable

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Options(NamedTuple):
    """The options that every model has, apart from its time axis."""

    kernel: str
    degree: int | str
    compact_set: Bounds | None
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
    """Check the options that every model has."""
    return Options(
        one_of(kernel, KERNELS, "kernel"),
        "cv" if _is_word(degree, "cv") else read_degree(degree, ", or 'cv'"),
        None
        if compact_set is None
        else _pair(compact_set, "compact_set", "(low, high) with low <= high"),
        "auto"
        if _is_word(leave_out, "auto")
        else whole_number(leave_out, "leave_out", 0, ", or 'auto'"),
        one_of(missing, ("drop", "raise"), "missing"),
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


def read_bandwidth(bw: Any, name: str, alternative: str = "") -> float:
    """Check a bandwidth, which may be given as one number for each regressor."""
    values = _numbers(bw)
    if values is None or len(values) != 1 or not values[0] > 0:
        raise ValueError(
            f"{name} must be {alternative}one positive number for the one regressor, or "
            f"np.inf; got {bw!r}."
        )
    return values[0]


def read_request(bw: Any, bw_set: Any, name: str, count_visits: Callable[[], int]) -> Request:
    """Check a bandwidth option together with its set."""
    if not _is_word(bw, "cv"):
        if bw_set is not None:
            raise ValueError(
                f"{name}_set limits a search, so it needs {name}='cv'. Drop one of them."
            )
        return Request(read_bandwidth(bw, name, "'cv', "))
    if bw_set is None:
        return Request(None, UNBOUNDED)
    if isinstance(bw_set, BandwidthSet):
        return Request(None, bw_set.bounds(count_visits()))
    valid = "a BandwidthSet, or (low, high) with 0 <= low <= high and high > 0"
    low, high = _pair(bw_set, f"{name}_set", valid)
    if low < 0 or high == 0:
        raise ValueError(f"{name}_set must be {valid}; got {bw_set!r}.")
    return Request(None, (low, high))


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


def _is_word(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _numbers(value: Any) -> list[float] | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float).ravel().tolist() if array.dtype.kind in "fiu" else None


def _pair(value: Any, name: str, valid: str) -> Bounds:
    values = _numbers(value)
    if values is None or len(values) != 2 or not values[0] <= values[1]:
        raise ValueError(f"{name} must be {valid}; got {value!r}.")
    return values[0], values[1]
