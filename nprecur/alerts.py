"""The package's warnings."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_LIBRARY_FILES = (
    os.path.dirname(__file__) + os.sep,
    *(sys.modules[name].__file__ or "" for name in ("functools", "contextlib")),
)
_HELD: ContextVar[tuple[type[UserWarning] | None, list[str]]] = ContextVar(
    "held", default=(None, [])
)


class BandwidthWarning(UserWarning):
    """The best bandwidth lies on the edge of the set that was searched."""


class ExtrapolationWarning(UserWarning):
    """Some predictions were made where there are no data."""


def warn(message: str, category: type[UserWarning]) -> None:
    """Warn at the user's own line, however many lazy steps lie in between."""
    withheld, messages = _HELD.get()
    if category is withheld:
        messages.append(message)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_LIBRARY_FILES):
        frame = frame.f_back
        level = level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def held(category: type[UserWarning]) -> Iterator[list[str]]:
    """Collect the warnings of one kind in place of giving them."""
    messages: list[str] = []
    token = _HELD.set((category, messages))
    try:
        yield messages
    finally:
        _HELD.reset(token)
