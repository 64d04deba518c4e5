"""Checking what the user passes, with errors that list what is valid."""

import functools
import inspect
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import ParamSpec, TypeVar

import numpy as np

from .arrays import Floats, Seed

_P = ParamSpec("_P")
_R = TypeVar("_R")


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


def one_of(value: object, valid: Collection[str], name: str) -> str:
    """Check that an option is one of some words."""
    if not isinstance(value, str) or value not in valid:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, valid))}; got {value!r}.")
    return str(value)


def whole_number(value: object, name: str, least: int, alternative: str = "") -> int:
    """Check that an option is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}{alternative}; got {value!r}."
        )
    return int(value)


def read_missing(missing: object) -> str:
    """Check what to do about missing values."""
    return one_of(missing, ("drop", "raise"), "missing")


def read_alpha(alpha: object) -> float:
    """Check a significance level."""
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha must lie between 0 and 1, such as 0.05; got {alpha!r}.")
    return float(alpha)


def read_levels(levels: object, name: str) -> Floats:
    """Check the levels of some quantiles."""
    values = np.ravel(np.asarray(levels))
    if values.dtype.kind != "f" or not len(values) or not ((values > 0) & (values < 1)).all():
        raise ValueError(
            f"{name} must hold numbers between 0 and 1, such as [0.05, 0.5]; got {levels!r}."
        )
    return np.array(list(dict.fromkeys(values.tolist())))


def read_number(value: object, name: str, least: float = -np.inf) -> float:
    """Check that an option is a finite number of at least `least`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not least <= float(value)
        or not np.isfinite(float(value))
    ):
        bound = f" of at least {least:g}" if least > -np.inf else ""
        raise ValueError(f"{name} must be a finite number{bound}; got {value!r}.")
    return float(value)


def read_rng(rng: Seed) -> np.random.Generator:
    """Check a seed, and return its generator."""
    if isinstance(rng, np.random.Generator):
        return rng
    return np.random.default_rng(whole_number(rng, "rng", 0, ", or a numpy Generator"))


def is_word(value: object, word: str) -> bool:
    """Tell whether an option, which may be an array, is one word."""
    return isinstance(value, str) and value == word
