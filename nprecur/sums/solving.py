"""Local least squares from kernel sums, with a verdict on whether the sums can be trusted."""

import numpy as np

from ..arrays import Floats
from .boxes import Window, bisect
from .compiling import compiled
from .lanes import WIDTH, add_to, count, first_lanes, load, magnitude, spread, store, where
from .plans import Plan

MAX_DEGREE = 3
_SIDE = MAX_DEGREE + 1
REDO = _SIDE  # the row of `coefficients` that marks targets to be fitted point by point
_LEVERAGE = 0.02  # few targets can exceed this, and theirs are the fits that a lost term ruins
SOLVER_SCRATCH_SIZE = (_SIDE + 1) * _SIDE * WIDTH


@compiled
def solve(
    window: Window,
    plan: Plan,
    targets: Floats,
    start: int,
    stop: int,
    derivative: int,
    sums: Floats,
    scratch: Floats,
    coefficients: Floats,
) -> int:
    """Find q such that the fit (or its slope) gives a source the weight K(u) sum(q[k] u^k).

    The fit is built from polynomials P_k that are orthogonal under the kernel weights. A target
    is marked for `pointwise.local_weights` if cancellation has eaten its sums or if the fit needs
    shrinking. One that is merely ill-conditioned is marked too, unless it lies among so many rows
    that the job would become quadratic: it then keeps the terms that the sums do determine.

    Returns the number of marked targets.
    """
    degree = plan.powers // 2
    noise_row = plan.powers + window.second_powers
    tolerance = 1e-10 if plan.exact else 1e-4
    shrinks = 1.0 if window.bw < np.inf else 0.0
    patience = max(256, (20_000_000 if plan.exact else 100_000) // len(targets))
    norms = _SIDE * _SIDE * WIDTH
    marked = 0
    for at in range(0, stop - start, WIDTH):
        present = first_lanes(stop - start - at)
        mass = load(sums, (0, at))
        noise = load(sums, (noise_row, at))
        redo = where(noise < tolerance * mass, 0.0, 1.0)
        inverse = 1.0 / mass
        store(coefficients, (0, at), inverse * (1.0 - derivative))
        if degree > 0:
            store(scratch, 0, spread(1.0))
            store(scratch, norms, inverse)
            usable = spread(1.0)
            doubtful = spread(0.0)
            remote = spread(0.0)
            for k in range(1, degree + 1):
                row = k * _SIDE * WIDTH
                for j in range(k + 1):
                    store(scratch, row + j * WIDTH, spread(1.0 if j == k else 0.0))
                for lower in range(k):
                    overlap = spread(0.0)
                    other = lower * _SIDE * WIDTH
                    for j in range(lower + 1):
                        overlap += load(scratch, other + j * WIDTH) * load(sums, (k + j, at))
                    overlap *= load(scratch, norms + lower * WIDTH)
                    for j in range(lower + 1):
                        part = overlap * load(scratch, other + j * WIDTH)
                        store(scratch, row + j * WIDTH, load(scratch, row + j * WIDTH) - part)
                norm = size = spread(0.0)
                for j in range(k, -1, -1):
                    norm += load(scratch, row + j * WIDTH) * load(sums, (k + j, at))
                    size = size * plan.growth + magnitude(load(scratch, row + j * WIDTH))
                doubt = noise * size * size
                doubtful = where(doubt < tolerance * norm, doubtful, 1.0)
                # The kernel mass never exceeds n_eff, so this finds every fit that is shrunk.
                at_target = load(scratch, row)
                ceiling = where(norm > 100.0 * doubt, norm, 100.0 * doubt)
                redo = where(at_target * at_target * (usable * shrinks) > ceiling, 1.0, redo)
                remote = where(at_target * at_target * usable > _LEVERAGE * ceiling, 1.0, remote)
                usable = where(norm > 100.0 * doubt, usable, 0.0)
                inverse = where(usable > 0.0, 1.0 / norm, 0.0)
                store(scratch, norms + k * WIDTH, inverse)
                gain = load(scratch, row + derivative * WIDTH) * inverse
                store(coefficients, (k, at), gain)
                for j in range(k):
                    part = gain * load(scratch, row + j * WIDTH)
                    add_to(coefficients, (j, at), part)
            redo = where(doubtful * remote > 0.0, 1.0, redo)
            if count((doubtful > redo) & present):
                last = targets[np.uint64(min(start + at + WIDTH, stop) - 1)]
                radius = plan.radius * window.bw
                low = bisect(window.x, targets[np.uint64(start + at)], -radius)
                if bisect(window.x, last, radius) - low <= patience:
                    redo = where(doubtful > 0.0, 1.0, redo)
        store(coefficients, (REDO, at), redo)
        marked += count((redo > 0.0) & present)
    return marked
