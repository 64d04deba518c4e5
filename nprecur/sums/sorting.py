"""Sorting and reordering. Long arrays are handled by two threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers

ONE_PIECE = 400_000
_FEW = 5000


def sort_with_order(x: Floats) -> tuple[Floats, Integers]:
    """Return the sorted values, and the position that each came from."""
    if len(x) <= _FEW:
        order = x.argsort()
        return x.take(order), order

    # NumPy sorts values far quicker than positions, so each position rides in its value's low bits.
    bits = (1 << len(x).bit_length()) - 1
    keys = x - x[len(x) // 2]
    packed = keys.view(np.int64)
    packed &= ~bits
    packed |= np.arange(len(x))
    keys.sort()
    order = packed & bits
    values = keys
    gather(x, order, values)
    if len(descents := np.flatnonzero(values[1:] < values[:-1])):
        _settle(values, order, descents)
    return values, order


def _settle(values: Floats, order: Integers, descents: Integers) -> None:
    """Finish a sort that could not tell some close values apart."""
    near = np.unique(
        (descents[: len(values) // 64, None] + np.arange(-7, 9)).clip(0, len(values) - 1)
    )
    for part in (near, slice(None)):
        within = values[part].argsort(kind="stable")
        values[part] = values[part].take(within)
        order[part] = order[part].take(within)
        if (values[1:] >= values[:-1]).all():
            return


def gather(values: Floats, order: Integers, out: Floats) -> None:
    """Set `out` to ``values[order]``."""
    in_halves(lambda part: values.take(order[part], out=out[part], mode="clip"), len(order))


def unsort(values: NDArray[Any], order: Integers) -> NDArray[Any]:
    """Undo `gather`."""
    result = np.empty_like(values)
    in_halves(lambda part: result.__setitem__(order[part], values[part]), len(order))
    return result


def in_halves(job: Callable[[slice], Any], size: int, whole: int = ONE_PIECE) -> list[Any]:
    """Do a job on each half of a long range at once, or on the whole of a short one."""
    if size <= whole:
        return [job(slice(0, size))]
    with ThreadPoolExecutor(1) as helper:
        second = helper.submit(job, slice(size // 2, size))
        return [job(slice(0, size // 2)), second.result()]
