"""Sorting and reordering. Long arrays are handled in pieces, by two threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers

ONE_PIECE = 400_000
_PIECES = 256


def sort_with_order(x: Floats) -> tuple[Floats, Integers]:
    """Return the sorted values, and the position that each came from."""
    if len(x) <= ONE_PIECE:
        order = x.argsort()
        return x.take(order), order

    # Pieces of the range that fit the processor's cache keep the time for each row level.
    low, high = np.quantile(x[:: len(x) // 4096], [0.005, 0.995])
    position = x.clip(low, high)
    position -= low
    position *= (_PIECES - 1) / max(high - low, 1e-300)
    pieces = position.astype(np.uint8)
    order = pieces.argsort(kind="stable")  # a radix sort, in linear time
    values = position
    gather(x, order, values)
    edges = np.append(pieces.searchsorted(np.arange(_PIECES, dtype=np.uint8), sorter=order), len(x))

    def finish(piece: slice) -> None:
        within = values[piece].argsort()
        values[piece] = values[piece].take(within)
        order[piece] = order[piece].take(within)

    _in_pieces(finish, edges.tolist())
    return values, order


def gather(values: Floats, order: Integers, out: Floats) -> None:
    """Set `out` to ``values[order]``."""
    in_halves(lambda part: values.take(order[part], out=out[part], mode="clip"), len(order))


def unsort(values: NDArray[Any], order: Integers) -> NDArray[Any]:
    """Undo `gather`."""
    result = np.empty_like(values)
    in_halves(lambda part: result.__setitem__(order[part], values[part]), len(order))
    return result


def in_halves(job: Callable[[slice], Any], size: int) -> list[Any]:
    """Do a job on each half of a long range at once, or on the whole of a short one."""
    return [job(slice(0, size))] if size <= ONE_PIECE else _in_pieces(job, [0, size // 2, size])


def _in_pieces(job: Callable[[slice], Any], edges: Sequence[int]) -> list[Any]:
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(job, map(slice, edges, edges[1:])))
