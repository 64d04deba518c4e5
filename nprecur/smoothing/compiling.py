"""How the package's functions are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It frees the GIL and cannot allocate arrays."""
    dispatcher = njit(nogil=True, _nrt=False, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process.
        dispatcher.enable_caching()
    return dispatcher


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper that only compiled code calls."""
    return njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
