"""The package's warnings."""

import os
import sys
import warnings
from types import FrameType

_LIBRARY_FILES = (os.path.dirname(__file__) + os.sep, sys.modules["functools"].__file__ or "")


class BandwidthWarning(UserWarning):
    """The best bandwidth lies on the edge of the set that was searched."""


class ExtrapolationWarning(UserWarning):
    """Some predictions were made where there are no data."""


def warn(message: str, category: type[UserWarning]) -> None:
    """Warn at the user's own line, however many lazy steps lie in between."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_LIBRARY_FILES):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
