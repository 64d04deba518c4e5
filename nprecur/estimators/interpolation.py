"""Evaluating a costly, smooth function at many points through a few."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from ..arrays import Floats

NODES = 40
_FINEST = 16  # a stretch this many times below the given width is not halved again
_UNIT_NODES = chebyshev.chebpts1(NODES)
_ANALYSIS = np.linalg.inv(chebyshev.chebvander(_UNIT_NODES, NODES - 1))


def interpolate(
    function: Callable[[Floats], Floats], points: Floats, width: float, is_smooth: bool
) -> Floats:
    """Return ``function(points)``, one row for each of the sorted, distinct points.

    A stretch no longer than `width` is interpolated at Chebyshev nodes if the series converges
    to eleven digits of its smallest value. Any other is halved, until few points are left in it.
    A function with corners never converges, so a short, crowded stretch is taken as it is.
    """
    if len(points) <= NODES:
        return function(points)
    centre = (points[0] + points[-1]) / 2
    radius = (points[-1] - points[0]) / 2
    crowded = 2 * radius * _FINEST <= width and len(points) > 32 * NODES
    if crowded or (is_smooth and 2 * radius <= width):
        values = function(centre + radius * _UNIT_NODES)
        if np.isfinite(values).all():
            series = _ANALYSIS @ values
            if crowded or (np.abs(series[-4:]) <= 1e-11 * np.abs(values).min(axis=0)).all():
                return chebyshev.chebval((points - centre) / radius, series).T
    middle = int(points.searchsorted(centre))
    return np.concatenate(
        [interpolate(function, part, width, is_smooth) for part in np.split(points, [middle])]
    )
