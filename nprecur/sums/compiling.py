"""How the package's functions are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numba import config, njit, typeof
from numba.core.caching import FunctionCache, IndexDataCacheFile

Compiled = Callable[..., Any]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@cache
def _digest() -> bytes:
    """Fingerprint every source that can be compiled into a function."""
    sources = sorted(files(__package__).iterdir(), key=lambda file: file.name)
    return hashlib.sha256(b"".join(f.read_bytes() for f in sources if f.is_file())).digest()


@cache
def _announce() -> None:
    with suppress(AttributeError, OSError, ValueError):  # There may be nowhere to write to.
        sys.stderr.write("nprecur is compiling its kernels, which takes some seconds, once.\n")


class _Cache(FunctionCache):
    """A cache that goes stale with any helper, where numba's sees only the function's own file.

    A damaged or unwritable one costs a compilation, and nothing more.
    """

    def __init__(self, function: Compiled) -> None:
        super().__init__(function)
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, _digest())

    def load_overload(self, signature: object, context: object) -> object:
        found = None
        try:
            found = super().load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
        if found is None:
            _announce()
        return found

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


def _refuse(*arguments: object) -> None:
    raise RuntimeError("nprecur's kernels run only when compiled. Unset NUMBA_DISABLE_JIT.")


def compiled(function: Compiled) -> Any:
    """Compile a function that Python calls. It frees the GIL and cannot allocate arrays."""
    if config.DISABLE_JIT:
        return _refuse
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process.
        dispatcher._cache = _Cache(function)
    return dispatcher


def compiled_once(function: Compiled) -> Compiled:
    """Compile for the first call's argument types, and on later calls check only their layout.

    Checking the types of several named tuples takes as long as a pass over 1,000 rows.
    """
    if config.DISABLE_JIT:
        return _refuse
    dispatcher = compiled(function)
    machine_code = None
    arrays: list[int] = []

    def call(*arguments: Any) -> Any:
        nonlocal machine_code, arrays
        if machine_code is None:
            arrays = [k for k, value in enumerate(arguments) if isinstance(value, np.ndarray)]
        for k in arrays:
            if not arguments[k].flags.c_contiguous:
                raise TypeError(f"Argument {k} of {function.__name__} must be contiguous.")
        if machine_code is None:
            machine_code = dispatcher.compile(tuple(map(typeof, arguments)))
        return machine_code(*arguments)

    return call


def inlined(function: Compiled) -> Compiled:
    """Compile a helper that only compiled code calls."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
