"""Names for the array types used throughout the package."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Seed = int | np.random.Generator
_ONE_THREAD = 10_000  # entries, below which BLAS wakes none


def dot(a: Floats, b: Floats) -> float:
    """Take an inner product without waking BLAS threads, which would then spin beside ours."""
    return float(a.dot(b) if len(a) < _ONE_THREAD else np.einsum("i,i", a, b))


def mean_of(values: Floats, weights: Floats | None = None) -> float:
    """Return the weighted mean, without the overhead of NumPy's."""
    if weights is None:
        return float(values.sum()) / len(values)
    return dot(values, weights) / float(weights.sum())
