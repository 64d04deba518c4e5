"""The engine that suits a set of regressors. A new backend is entered here."""

from ..arrays import Flags, Floats
from ..kinds import CONTINUOUS, Kinds
from ..timeline import Timeline
from .interface import Engine
from .kernels import Profile
from .line import LineEngine
from .product import ProductEngine


def engine_for(
    x: Floats, kinds: Kinds, kernel: Profile, timeline: Timeline, inside: Flags | None = None
) -> Engine:
    """Prepare some regressors for kernel fits."""
    engine = LineEngine if kinds == (CONTINUOUS,) else ProductEngine
    return engine(x, kinds, kernel, timeline, inside)
