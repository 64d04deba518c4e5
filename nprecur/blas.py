"""Keeping matrix products on one thread.

The package's products are small and many. BLAS threads wait for each other by spinning, which
makes such a job ten or more times slower whenever another process wants a core.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .lazy import cached_property

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController


class _Limit:
    """The limit is the whole process's, so the first user sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._users = 0
        self._renew_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _controller(self) -> "ThreadpoolController":
        import scipy.linalg  # noqa: F401 (SciPy has its own BLAS, which must be loaded to be seen)
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limiter = self._controller.limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limiter.restore_original_limits()


one_blas_thread = _Limit()
