"""Ordinary least squares with a constant: the benchmark, and the null of the tests."""

import numpy as np

from ..arrays import Floats
from ..kinds import CONTINUOUS, Kinds, dummy_levels, linear_design

_COLLINEAR = 1e-10  # singular values below this share of the largest count as zero


class LeastSquares:
    """A fit of y on the continuous regressors and on a dummy for each level but the first.

    Attributes
    ----------
    basis : ndarray
        Orthonormal columns that span the centred design.
    """

    def __init__(self, y: Floats, x: Floats, kinds: Kinds) -> None:
        self._columns = dummy_levels(x, kinds)
        self._levels = {k: np.unique(x[:, k]) for k, kind in enumerate(kinds) if kind != CONTINUOUS}
        design = linear_design(x, self._columns)
        self._centre, self._level = design.mean(axis=0), float(y.mean())
        design -= self._centre
        scale = np.abs(design).max(axis=0)
        scale[scale == 0] = 1.0
        basis, sizes, directions = np.linalg.svd(design / scale, full_matrices=False)
        kept = sizes > _COLLINEAR * sizes.max(initial=0)
        self.basis = basis[:, kept]
        effects = (y - self._level) @ self.basis
        self._slopes = (effects / sizes[kept]) @ directions[kept] / scale
        self.residuals = y - self._level - self.basis @ effects

    def __call__(self, x: Floats) -> Floats:
        """Evaluate the fit. A level that it has not seen gets the others' average."""
        centred = linear_design(x, self._columns) - self._centre
        for k, levels in self._levels.items():
            own = np.array([regressor == k for regressor, _ in self._columns], bool)
            centred[np.ix_(~np.isin(x[:, k], levels), own)] = 0
        return self._level + centred @ self._slopes
