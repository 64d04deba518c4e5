"""The engine that suits a set of regressors. A new backend is entered here."""

from ..arrays import Integers
from ..kinds import CONTINUOUS
from .interface import Engine, Rows
from .kernels import Profile
from .line import LineEngine
from .product import ProductEngine


def engine_for(rows: Rows, kernel: Profile, order: Integers | None = None) -> Engine:
    """Prepare rows for kernel fits. `order`, if known, sorts the first continuous regressor."""
    if rows.kinds == (CONTINUOUS,):
        return LineEngine(rows, kernel, order)
    return ProductEngine(rows, kernel)
