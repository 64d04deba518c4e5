"""Names for the array types used throughout the package."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Seed = int | np.random.Generator


def dot(a: Floats, b: Floats) -> float:
    """Take an inner product without waking BLAS threads, which would then spin beside ours."""
    return float(np.einsum("i,i", a, b))
