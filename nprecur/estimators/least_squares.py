"""Ordinary least squares with a constant: the benchmark, and the null of the tests."""

import numpy as np

from ..arrays import Floats, dot
from ..kinds import CONTINUOUS, Kinds

_COLLINEAR = 1e-10  # singular values below this share of the largest count as zero


def dummy_levels(x: Floats, kinds: Kinds) -> list[tuple[int, float | None]]:
    """List a linear model's columns: each regressor, with the level if the column is a dummy."""
    found: list[tuple[int, float | None]] = []
    for k, (column, kind) in enumerate(zip(x.T, kinds, strict=True)):
        levels = [None] if kind == CONTINUOUS else np.unique(column[~np.isnan(column)])[1:].tolist()
        found += [(k, level) for level in levels]
    return found


def linear_design(x: Floats, columns: list[tuple[int, float | None]]) -> Floats:
    """Return the columns that `dummy_levels` listed, with NaN where a value is missing."""
    design = x[:, [k for k, _ in columns]]
    for place, (k, level) in enumerate(columns):
        if level is not None:
            design[:, place] = np.where(np.isnan(x[:, k]), np.nan, x[:, k] == level)
    return design


class LeastSquares:
    """A fit of y on the continuous regressors and on a dummy for each level but the first.

    Attributes
    ----------
    basis : ndarray
        Orthonormal columns that span the centred design.
    """

    def __init__(self, y: Floats, x: Floats, kinds: Kinds = (CONTINUOUS,)) -> None:
        x = x.reshape(len(x), -1)
        self._columns = dummy_levels(x, kinds)
        self._levels = {k: np.unique(x[:, k]) for k, kind in enumerate(kinds) if kind != CONTINUOUS}
        design = linear_design(x, self._columns)
        self._centre = np.einsum("ij->j", design) / len(y)
        self._level = float(y.sum()) / len(y)
        design -= self._centre
        scale = np.abs(design).max(axis=0)
        scale[scale == 0] = 1.0
        self.basis, inverse = _orthonormalise(design / scale)
        effects = np.einsum("i,ij->j", y - self._level, self.basis)
        self.slopes = effects @ inverse / scale
        self.residuals = y - self._level - np.einsum("ij,j->i", self.basis, effects)

    def __call__(self, x: Floats) -> Floats:
        """Evaluate the fit. A level that it has not seen gets the others' average."""
        x = x.reshape(len(x), -1)
        centred = linear_design(x, self._columns) - self._centre
        for k, levels in self._levels.items():
            own = np.array([regressor == k for regressor, _ in self._columns], bool)
            centred[np.ix_(~np.isin(x[:, k], levels), own)] = 0
        return self._level + centred @ self.slopes


def _orthonormalise(design: Floats) -> tuple[Floats, Floats]:
    """Return a basis of the columns, and the map from its effects to their slopes."""
    if design.shape[1] == 1 and (size := dot(design[:, 0], design[:, 0]) ** 0.5):
        return design / size, np.array([[1 / size]])
    basis, sizes, directions = np.linalg.svd(design, full_matrices=False)
    kept = sizes > _COLLINEAR * sizes.max(initial=0)
    return basis[:, kept], directions[kept] / sizes[kept, None]
