"""Product-kernel sums in linear time, for categories and at most one continuous regressor.

Seen from one cell, the categories only give each row a fixed weight, so the sums are those of the
one regressor.
"""

import math

import numpy as np

from ...arrays import Floats
from ..boxes import Window
from ..linear import sum_table
from ..plans import plan_for
from .direct import Metric
from .regressor import ProductRegressor, find_cells


def cell_sums(
    regressor: ProductRegressor,
    metric: Metric,
    powers: tuple[int, int],
    y: Floats,
    targets: Floats | None,
) -> tuple[Floats, float]:
    """Return a table of sums at sorted targets within the sample's range, or at the sample.

    Its rows are for K u^k and then K y u^k, with k below each of `powers`, and last a bound on the
    error for k = 0. Also returns the factor by which each further power can raise that bound.
    """
    first, sources = regressor.continuous, regressor.cells
    cells = sources if targets is None else find_cells(targets[first:])
    x, bw, scale = np.zeros(regressor.size), math.inf, 1.0
    at = x if targets is None else np.zeros(targets.shape[1])
    if first:
        x, bw, scale = regressor.values[0], float(metric.widths[0]), float(metric.scales[0])
        at = x if targets is None else targets[0]
    # A single box is centred on its sources, and those of one cell can lie at an end of the range.
    extent = (float(x[-1] - x[0]) or 1.0) * (2 if regressor.pools else 1)
    plan, unit = plan_for(metric.kernel, powers[0], bw, extent, True)

    def sums(x: Floats, y: Floats, weights: Floats, at: Floats) -> Floats:
        columns = np.array([weights, weights * y])
        window = Window(x, columns, float(weights.sum()), bw, unit, powers[1])
        return sum_table(window, plan, at)[:, : len(at)]

    shared = math.exp(-metric.widths[first]) if regressor.pools else 0.0
    table = np.zeros((sum(powers) + 1, len(at)))
    if shared:
        table += sums(x, y, np.full(len(x), shared), at)
    for codes, members in zip(cells.codes.T, cells.members if shared < 1 else (), strict=False):
        gaps = np.minimum(np.abs(sources.codes.T - codes), metric.steepness[first:])
        weights = np.exp(-(gaps * metric.widths[first:]).sum(axis=1)) * (1 - shared)
        if not regressor.pools:
            table[:, members] = sums(x, y, weights[sources.of_row], at[members])
        elif not gaps.all():
            own = sources.members[int(gaps.argmin())]
            table[:, members] += sums(x[own], y[own], np.full(len(own), 1 - shared), at[members])
    exponents = [*range(powers[0]), *range(powers[1]), 0]
    table *= ((unit * scale) ** np.array(exponents))[:, None]
    return table, plan.growth * unit * scale
