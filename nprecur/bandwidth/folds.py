"""Leaving out stretches of time, on a table of cells, so that a loss costs nothing per row."""

from functools import lru_cache

import numpy as np

from ..arrays import Floats, Integers
from ..sums.kernels import KERNELS, Profile
from ..timeline import Timeline

FOLDS = 10
_STRETCHES = 40


class Folds:
    """Rows counted by cell of one regressor, and by fold.

    A fold is every tenth stretch of time, and a stretch is several left-out blocks long. So a
    pattern must recur in other episodes to count.

    Parameters
    ----------
    cells : ndarray
        Each row's cell, from zero.
    are_levels : bool
        Whether cells are the levels of a category, and not evenly spaced.
    """

    def __init__(
        self,
        cells: Integers,
        are_levels: bool,
        timeline: Timeline,
        block: int,
        weights: Floats | None,
        kernel: Profile = KERNELS["gaussian"],
    ) -> None:
        size = timeline.size
        length = max(min(max(size // _STRETCHES, 4 * block), size // 4), 1)
        folds = np.empty(size, np.int64)
        folds[timeline.order] = np.arange(size) // length % FOLDS
        self.cell_count = int(cells.max()) + 1
        self._places = cells + self.cell_count * folds
        self._are_levels = are_levels
        self._kernel = kernel
        self._weights = None if weights is None else weights / weights.mean()

    def table(self, values: Floats | None = None) -> Floats:
        """Add up values, or count the rows, by fold and cell."""
        if self._weights is not None:
            values = self._weights if values is None else values * self._weights
        return (
            np.bincount(self._places, values, FOLDS * self.cell_count)
            .reshape(FOLDS, -1)
            .astype(float)
        )

    def histogram(self, bins: Integers, count: int) -> Floats:
        """Count the rows by bin, fold and cell."""
        cells = FOLDS * self.cell_count
        found = np.bincount(self._places + cells * bins, self._weights, cells * count)
        return found.reshape(count, FOLDS, -1).astype(float)

    def smooth(self, tables: Floats, bandwidths: Floats) -> Floats:
        """Take kernel sums along the last axis, with a new first axis for the bandwidths.

        A bandwidth is in cells, or for levels the weight of the others.
        """
        shape = (-1,) + (1,) * tables.ndim
        if self._are_levels:
            return tables + bandwidths.reshape(shape) * (tables.sum(-1, keepdims=True) - tables)
        gains = _gains(self._kernel, self.cell_count, tuple(bandwidths.tolist()))
        waves = np.fft.rfft(tables, 2 * self.cell_count) * gains.reshape(
            *shape[:-1], gains.shape[1]
        )
        return np.maximum(np.fft.irfft(waves)[..., : self.cell_count], 0)

    def taps(self, distances: Integers, bandwidths: Floats) -> Floats:
        """Return the kernel at some distances between cells, in a row for each bandwidth."""
        if self._are_levels:
            return np.where(distances == 0, 1.0, bandwidths[:, None])
        return kernel_at(self._kernel, np.abs(distances) / bandwidths[:, None])


def kernel_at(kernel: Profile, u: Floats) -> Floats:
    """Evaluate a kernel at distances in bandwidths, which are not negative."""
    if kernel.is_gaussian:
        return np.exp(-np.minimum(u * u, 400) / 2)
    return (1 - np.minimum(u, 1) ** kernel.inner) ** kernel.outer * (u <= 1)


@lru_cache(16)
def _gains(kernel: Profile, cells: int, bandwidths: tuple[float, ...]) -> Floats:
    """Return the kernel's spectrum. Ladders in cells recur from one fit to the next."""
    distances = np.minimum(np.arange(2 * cells), np.arange(2 * cells, 0, -1))
    return np.fft.rfft(kernel_at(kernel, distances / np.array(bandwidths)[:, None])).real


def others(tables: Floats) -> Floats:
    """Replace each fold's entries by the sum of the other folds'."""
    return tables.sum(axis=-2, keepdims=True) - tables
