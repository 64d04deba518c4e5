"""Sorting a long array in pieces that fit the processor's cache."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..arrays import Floats, Integers

_ONE_PIECE = 400_000
_PIECES = 256


def sort_with_order(x: Floats) -> tuple[Floats, Integers]:
    """Return the sorted values, and the position that each came from."""
    if len(x) <= _ONE_PIECE:
        order = x.argsort()
        return x.take(order), order

    low, high = np.quantile(x[:: len(x) // 4096], [0.005, 0.995])
    position = x.clip(low, high)
    position -= low
    position *= (_PIECES - 1) / max(high - low, 1e-300)
    pieces = position.astype(np.uint8)
    order = pieces.argsort(kind="stable")  # a radix sort, in linear time
    values = x.take(order, out=position, mode="clip")
    edges = np.append(pieces.searchsorted(np.arange(_PIECES, dtype=np.uint8), sorter=order), len(x))

    def finish(start: int, stop: int) -> None:
        within = values[start:stop].argsort()
        values[start:stop] = values[start:stop].take(within)
        order[start:stop] = order[start:stop].take(within)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(finish, edges[:-1], edges[1:]))
    return values, order
