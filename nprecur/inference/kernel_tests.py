"""Kernel tests of a constant or a linear mean, with a bootstrap from the model of the errors."""

from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Floats, Integers
from ..blas import one_blas_thread
from ..estimators.least_squares import Projection
from ..progress import Progress
from ..sums.interface import Rows
from ..sums.quadratic_forms import POWERS, check_forms, kernel_power, quadratic_forms, standardise
from .errors import ErrorModel

_HELD = 1 << 23  # draws times rows at a time
_TILE = 128
_MOST_ROWS = 20_000  # in a longer sample, the statistic's distribution is taken from a few
_FEW_ROWS = 4000


class Verdict(NamedTuple):
    """A test's statistic at each bandwidth, and the p-value of the largest."""

    statistics: Floats
    pvalue: float
    block: int


@one_blas_thread()
def kernel_test(
    errors: ErrorModel, linear: bool, biases: Floats, reps: int, rng: np.random.Generator
) -> Verdict:
    """Test that the mean is constant or linear, pairing no rows within the left-out block.

    The draws hold the regressors fixed, so the `biases` of their slopes are first taken out of y.
    """
    regression = errors.estimate.regression
    rows = regression.rows
    y = regression.y - rows.x @ biases if biases.any() else regression.y
    block = 0 if rows.timeline.is_panel else regression.block  # A panel's draws cover its pairs.
    order = rows.timeline.order
    drawn = order if len(y) <= _MOST_ROWS else _spread_out(rows, block)
    work = f"{len(drawn):,} rows times reps={reps:,} times {1 + block} (leave_out + 1)"
    limits.TEST_DRAWS.check(len(drawn) * reps * (1 + block), work)
    check_forms(len(drawn), rows.kinds, reps)
    check_forms(len(y), rows.kinds, 1)

    residuals = _null(rows, linear).remove(y[:, None])
    largest = np.abs(residuals).max()
    if largest <= max(1e-13 * np.ptp(y), 4e-16 * np.abs(y).max()):
        return Verdict(np.zeros(POWERS.shape[1]), 1.0, block)
    standardised = rows._replace(x=standardise(rows.x, rows.kinds))
    statistics = _statistics(standardised.take(order), residuals[order] / largest, block)[:, 0]

    part = standardised.take(drawn)
    null = _null(part, linear)
    draws = errors.null_draws(drawn, null.remove(residuals[drawn])[:, 0], null)
    exceeding = 0
    step = _HELD // len(drawn)
    for done in Progress("Bootstrap", "batch", -(-reps // step)).over(range(0, reps, step)):
        values = null.remove(draws(rng, min(step, reps - done))) / largest
        highest = _statistics(part, values, block).max(axis=0)
        exceeding += int(np.sum(highest >= statistics.max() - 1e-9))
    return Verdict(statistics, (1 + exceeding) / (1 + reps), block)


def _null(rows: Rows, linear: bool) -> Projection:
    kept = rows if linear else rows.select([])
    return Projection(kept.x, kept.kinds, rows.weights)


def _spread_out(rows: Rows, block: int) -> Integers:
    """Take even stretches of the rows, long enough to keep their dependence, or whole units."""
    order = rows.timeline.order
    if rows.timeline.is_panel:
        return order
    length = min(40 * block, len(order)) or 1
    starts = np.linspace(0, len(order) - length, max(_FEW_ROWS // length, 4)).astype(int)
    return order[np.unique(starts[:, None] + np.arange(length))]


def _statistics(rows: Rows, values: Floats, block: int) -> Floats:
    """Return Z at each bandwidth for each column of residuals, whose rows are in time order."""
    x = rows.x
    kinds = rows.kinds
    values = (
        values if rows.weights is None else values * (rows.weights / rows.weights.max())[:, None]
    )
    slots = rows.timeline.slots(block)
    forms = quadratic_forms(x, kinds, values)
    noise = 1e-12 * forms[1]
    step = max(_TILE * 1024 // values.shape[1], _TILE)
    for start in range(0, len(x), step):
        for lag in range(min(block + 1, len(x) - start)):
            first = slice(start, min(start + step, len(x) - lag))
            second = slice(first.start + lag, first.stop + lag)
            pairs = (slots[second] - slots[first] <= block) * (2 if lag else 1)
            weights = np.ones((2, 1, 1))
            if lag:
                weights = kernel_power(x[first], x[second], kinds)(POWERS[..., None])
            products = values[first] * values[second]
            forms[0] -= (weights[0] * pairs) @ products
            products *= products
            forms[1] -= (weights[1] * pairs) @ products
    # Where no two rows are near each other, there is no evidence either way.
    return forms[0] / np.sqrt(2 * np.where(forms[1] > noise, forms[1], np.inf))
