"""Gaussian sums in linear time, for two continuous regressors."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .basis import Monomials
from .lanes import WIDTH
from .pairs import Metric
from .product_rows import ProductRows
from .sorting import in_halves
from .stencils import LARGEST, ROWS, Axis, Places, sweep_plane

_ONE_THREAD = 10_000  # targets
_ROUNDING = 1e-15
_MOST_NODES = 10_000  # for each row; past that, windows are so narrow that pairs are quicker
_FURTHEST = 2.0**41  # steps from zero, up to which a node's position is exact


class _Layout(NamedTuple):
    """The sources and then any targets, each sorted along the axis that is swept."""

    values: Floats
    weights: Floats
    order: Integers | None  # of the targets, unless they came sorted


class _Accuracy(NamedTuple):
    """A stencil's size for powers up to `top`, its spacing in bandwidths, and its errors."""

    size: int
    top: int
    spacing: float
    cut: float
    error: float


class _Factor(NamedTuple):
    axis: Axis
    places: Places
    last: int  # the furthest node at which a stencil starts


class PlaneSums:
    """Sums of one response at targets within the sample's range, or at the sample."""

    def __init__(self, regressor: ProductRows, y: Floats, targets: Floats | None = None) -> None:
        self._regressor = regressor
        self._y = y
        self._targets = targets
        self._ends = [(float(m.rows[0]), float(m.rows[-1])) for m in regressor.margins.values()]
        self._centres = regressor.values.mean(axis=1).tolist()
        self._layouts: dict[int, _Layout] = {}
        self._latest: dict[int, tuple[object, _Factor]] = {}

    def pays(self, metric: Metric) -> bool:
        """Tell whether the grid is coarse enough to beat weighing the pairs within reach."""
        size = self._regressor.size
        widths = metric.widths.tolist()
        nodes = [
            3 * (high - low) / h + LARGEST
            for (low, high), h in zip(self._ends, widths, strict=True)
        ]
        if nodes[0] * nodes[1] > _MOST_NODES * size:  # Gaps need no nodes.
            gaps = (np.diff(margin.rows) for margin in self._regressor.margins.values())
            nodes = [
                np.minimum(3 * gap / h, LARGEST).sum() + LARGEST
                for gap, h in zip(gaps, widths, strict=True)
            ]
        return nodes[0] * nodes[1] <= _MOST_NODES * size and min(widths) * _FURTHEST > 1

    def __call__(self, metric: Metric, monomials: Monomials) -> tuple[Floats, float]:
        """Return a table of sums, and their errors' growth, as `CellSums` does."""
        widths = [width / math.sqrt(metric.kernel.outer) for width in metric.widths.tolist()]
        lengths = [(high - low) / h for (low, high), h in zip(self._ends, widths, strict=True)]
        swept = int(lengths[1] > 4 * lengths[0] + 100)
        layout = self._layout(swept)
        parents, axes = (tuple(part.tolist()) for part in monomials[:2])
        wanted, top = _wanted(parents, axes, monomials.terms, swept)
        accuracy = _accuracy(metric.exact, top)
        first, second = (
            self._factor(swept, k, widths[k], float(metric.scales[k]), accuracy)
            for k in (swept, 1 - swept)
        )
        across = second.axis._replace(size=-(-second.axis.size // WIDTH) * WIDTH)
        table = np.empty((len(wanted), len(self._y if self._targets is None else self._targets[0])))

        def sweep(part: slice) -> None:
            # An odd number of lanes keeps the rows from competing for the same cache lines.
            lanes = -(-(second.last + accuracy.size) // WIDTH) | 1
            ring = np.empty((1 << (2 * accuracy.size - 1).bit_length(), 2 * WIDTH * lanes))
            sweep_plane(
                first.axis, across, first.places, second.places, layout.weights, part.start,
                part.stop, wanted, metric.exact, ring, np.zeros((3, ROWS, LARGEST + WIDTH)), table,
            )  # fmt: skip

        in_halves(sweep, table.shape[1], _ONE_THREAD)
        table[-1] *= 4 * accuracy.error
        table[-1] += 1e-20 * len(self._y)  # for the sources beyond every stencil
        growth = 2 * max(first.axis.variance, second.axis.variance, 1) ** 0.5
        return table if layout.order is None else table.take(layout.order, axis=1), growth

    def _factor(
        self, swept: int, k: int, width: float, scale: float, accuracy: _Accuracy
    ) -> _Factor:
        """Factorise the kernel along one regressor. A search mostly moves only the other one."""
        key = swept, width, scale, accuracy
        latest = self._latest.get(k)
        if latest is None or latest[0] != key:
            x = self._layout(swept).values[k]
            centre = self._centres[k]
            radius = max(abs(end - centre) for end in self._ends[k]) or 1.0
            factor = _series(x, centre, radius, width, scale, accuracy)
            latest = self._latest[k] = key, factor or _lattice(x, width, scale, accuracy)
        return latest[1]

    def _layout(self, swept: int) -> _Layout:
        if swept not in self._layouts:
            regressor = self._regressor
            order = regressor.sorted_along(swept)[0]
            values = regressor.values[:, order]
            weights = np.array([regressor.weights, regressor.weights * self._y]).take(order, axis=1)
            if self._targets is not None:
                order = self._targets[swept].argsort(kind="stable")
                low, high = np.transpose(self._ends)[..., None]
                values = np.hstack([values, self._targets[:, order].clip(low, high)])
            values = np.ascontiguousarray(values)
            self._layouts[swept] = _Layout(values, weights, order.argsort() if swept else None)
        return self._layouts[swept]


@cache
def _wanted(
    parents: tuple[int, ...], axes: tuple[int, ...], with_y: int, swept: int
) -> tuple[Integers, int]:
    """List the table's rows for `sweep_plane`, and return the highest power too."""
    powers = np.zeros((len(parents), 2), np.int64)
    for m in range(1, len(parents)):
        powers[m] = powers[parents[m]]
        powers[m, axes[m] ^ swept] += 1
    lines = [(m, 0, *each) for m, each in enumerate(powers)]
    lines += [(len(parents) + m, 1, *each) for m, each in enumerate(powers[:with_y])]
    lines.sort(key=lambda line: line[1:])
    return np.array([*lines, (len(lines), 0, ROWS - 1, ROWS - 1)], np.int64), int(powers.max())


@cache
def _accuracy(exact: bool, top: int) -> _Accuracy:
    size = (40 if exact else 16) + WIDTH * (top > 0)
    # This spacing makes the lattice's own error as small as that of ending the stencil.
    spacing = (2**0.5 * math.pi / (size - 1)) ** 0.5
    cut = math.exp(-((spacing * (size - 1) / 2) ** 2)) * 3.5**top
    return _Accuracy(size, top, spacing, cut, max(cut, _ROUNDING))


def _series(
    x: Floats, centre: float, radius: float, width: float, scale: float, accuracy: _Accuracy
) -> _Factor | None:
    """Expand a window about the centre, if it is so wide that a stencil holds the terms."""
    steepness = (radius / width) ** 2
    term = math.exp(-steepness)
    for count in range(1, accuracy.size - accuracy.top + 1 if steepness < 4 else 0):
        term *= steepness / count
        if term < accuracy.cut:
            floor = math.exp(steepness / 2)
            axis = Axis(count + accuracy.top, 0.0, steepness / 2, 1.0, radius * scale, 0.0, floor)
            return _Factor(axis, Places(np.zeros(len(x), np.int64), (x - centre) / radius), 0)
    return None


def _lattice(x: Floats, width: float, scale: float, accuracy: _Accuracy) -> _Factor:
    # With so few digits in the step, nodes and offsets have no rounding error.
    fraction, exponent = math.frexp(width * accuracy.spacing)
    step = math.ldexp(round(256 * fraction), exponent - 8)
    starts = np.floor(x / step) - (accuracy.size // 2 - 1)
    nodes = (starts - starts.min()).astype(np.int64)
    last = int(nodes.max())
    if last > 1000 + len(x) // 100:  # Gaps that no stencil bridges can be shortened.
        distinct, position = np.unique(nodes, return_inverse=True)
        nodes = np.minimum(np.diff(distinct, prepend=0), accuracy.size).cumsum()[position]
        last = int(nodes.max())
    height = step / width * math.sqrt(2 / math.pi)
    floor = accuracy.cut / accuracy.error
    axis = Axis(accuracy.size, step, width**-2, height, scale, (width * scale) ** 2, floor)
    return _Factor(axis, Places(nodes, starts * step - x), last)
