"""How the package's functions are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit, typeof

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It frees the GIL and cannot allocate arrays."""
    dispatcher = njit(nogil=True, _nrt=False, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process.
        dispatcher.enable_caching()
    return dispatcher


def compiled_once(function: Callable[..., Any]) -> Any:
    """Compile for the first call's argument types, and trust later calls to have the same.

    Checking the types of several named tuples takes as long as a pass over 1,000 rows.
    """
    dispatcher = compiled(function)
    machine_code = None

    def call(*arguments: Any) -> Any:
        nonlocal machine_code
        if machine_code is None:
            machine_code = dispatcher.compile(tuple(map(typeof, arguments)))
        return machine_code(*arguments)

    return call


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper that only compiled code calls."""
    return njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
