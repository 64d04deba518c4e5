"""One pass over the targets: kernel sums, left-out terms, local fits and their squared errors."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .blocks import Blocks, block_sums
from .boxes import SCRATCH_SIZE, STRIDE, Window, bisect_near
from .compiling import compiled_once, inlined
from .interface import FitRule
from .lanes import WIDTH, Lanes, first_lanes, load, load_until, spread, store, total, where
from .plans import Plan, aligned, plan_for
from .pointwise import Excluded, PointScratch, local_weights, point_scratch
from .solving import MAX_DEGREE, REDO, SOLVER_SCRATCH_SIZE, solve
from .sorting import ONE_PIECE, in_halves
from .sweep import kernel_sums

CHUNK = 512  # targets at a time, so that their sums stay in the fastest cache
_REFITS = 2.0  # visits to each source, by refits, that cost as much as a more accurate pass
_CROWD = 64  # sources in a window; smaller ones are cheap to refit, and not counted


class Workspace(NamedTuple):
    """The memory that one pass needs. Passes that run at once each need their own."""

    boxes: Floats
    solver: Floats
    sums: Floats
    coefficients: Floats
    work: PointScratch
    own: Excluded


def workspace(sources: int) -> Workspace:
    """Allocate memory for passes over this many sources."""
    return Workspace(
        aligned(SCRATCH_SIZE),
        aligned(SOLVER_SCRATCH_SIZE),
        aligned(3 * MAX_DEGREE + 4, CHUNK + STRIDE + WIDTH),
        aligned(REDO + 1, CHUNK + WIDTH),
        point_scratch(sources),
        Excluded(np.empty(1, np.int64), np.empty(1)),
    )


@inlined
def _shares(blocks: Blocks, start: int, stop: int) -> Lanes:
    return load_until(blocks.shares, start, stop if len(blocks.shares) else 0, 1.0)


@inlined
def _remove_left_out(
    plan: Plan,
    blocks: Blocks,
    removed: Floats,
    observed: Floats,
    start: int,
    stop: int,
    sums: Floats,
) -> None:
    for at in range(0, stop - start, WIDTH):
        share = _shares(blocks, start + at, stop)
        own = share * load_until(observed, start + at, stop, 0.0)
        store(sums, (0, at), load(sums, (0, at)) - share)
        store(sums, (plan.powers, at), load(sums, (plan.powers, at)) - own)
    for row in range(len(removed)):
        for j in range(start, stop):
            slot = np.uint64(blocks.slot[np.uint64(j)])
            sums[row, np.uint64(j - start)] -= removed[row, slot]


@inlined
def _weighted_sum(window: Window, weights: Floats, low: int, high: int) -> float:
    result = spread(0.0)
    for i in range(low, high, WIDTH):
        weight = load_until(weights, i - low, high - low, 0.0)
        result += weight * load_until(window.weights, (1, i), high, 0.0)
    return total(result)


def fit_targets(
    window: Window,
    plan: Plan,
    rule: FitRule,
    targets: Floats,
    observed: Floats,
    blocks: Blocks,
    removed: Floats,
    space: Workspace,
    fits: Floats,
) -> float:
    """Fit at sorted targets, and return the sum of squared differences from `observed`.

    Rows are left out as `blocks` says, and `observed` is then each target's own y. The fits are
    stored if `fits` has room.
    """
    if plan.exact and len(targets) <= ONE_PIECE:
        return _fit(window, plan, rule, targets, observed, blocks, removed, space, fits, np.inf)
    if plan.exact:
        # Drafts already run two at a time.
        def fit(part: slice) -> float:
            own_blocks = blocks.of_targets(part)
            own_space = workspace(len(window.x)) if part.start else space
            return _fit(
                window, plan, rule, targets[part], observed[part], own_blocks, removed, own_space,
                fits[part], np.inf,
            )  # fmt: skip

        return sum(in_halves(fit, len(targets)))

    # Blocks make a pass dearer, and a compact kernel has no better plan to turn to.
    cost = len(window.x) * (1 + max(blocks.span, 0))
    budget = _REFITS * cost if plan.profile.is_gaussian else np.inf
    loss = _fit(window, plan, rule, targets, observed, blocks, removed, space, fits, budget)
    if loss < 0:
        # A crowd's error has drowned the sums of the outliers that see it, and each refit visits
        # the whole crowd. The exact plan's longer series is cheaper.
        extent = float(window.x[-1] - window.x[0])
        finer, unit = plan_for(plan.profile, plan.powers, window.bw, extent, True)
        window = window._replace(unit=unit)
        plan = finer._replace(exact=False, direct_noise=plan.direct_noise)
        removed = block_sums(window, plan, blocks) if blocks.span > 0 else removed
        loss = _fit(window, plan, rule, targets, observed, blocks, removed, space, fits, np.inf)
    return loss


@compiled_once
def _fit(
    window: Window,
    plan: Plan,
    rule: FitRule,
    targets: Floats,
    observed: Floats,
    blocks: Blocks,
    removed: Floats,
    space: Workspace,
    fits: Floats,
    budget: float,
) -> float:
    """Make the pass, or return -1 once refits have visited more sources than `budget`."""
    sums = space.sums
    coefficients = space.coefficients
    weights = space.work.weights
    values = sums[len(sums) - 1]
    span = blocks.span
    loss = 0.0
    known_target = np.nan
    known_sum = 0.0
    low = high = 0
    for start in range(0, len(targets), CHUNK):
        stop = min(start + CHUNK, len(targets))
        kernel_sums(window, plan, targets, start, stop, space.boxes, sums)
        if span >= 0:
            _remove_left_out(plan, blocks, removed, observed, start, stop, sums)
        marked = solve(window, plan, targets, start, stop, 0, sums, space.solver, coefficients)
        for at in range(0, stop - start, WIDTH):
            value = spread(0.0)
            for k in range(rule.degree + 1):
                value += load(coefficients, (k, at)) * load(sums, (plan.powers + k, at))
            store(values, at, value)

        for j in range(start, stop if marked else start):
            if coefficients[REDO, np.uint64(j - start)] == 0:
                continue
            first = blocks.slot[j] - span if span > 0 else 0
            share = blocks.shares[j] if len(blocks.shares) else 1.0
            excluded = Excluded(space.own.sources[: span + 1], space.own.weights[: span + 1])
            if span > 0:
                last = first + 2 * span + 1
                excluded = Excluded(blocks.source[first:last], blocks.timeline[1][first:last])
            # Tied targets share their weights, unless the rows that they leave out differ.
            if (
                span > 0
                or targets[j] != known_target
                or (span == 0 and share != excluded.weights[0])
            ):
                known_target = targets[j]
                if span == 0:
                    excluded.sources[0] = bisect_near(window.x, high, known_target, 0.0) - 1
                    excluded.weights[0] = share
                low, high, rank = local_weights(
                    window, plan.profile, rule, known_target, excluded, space.work
                )
                known_sum = _weighted_sum(window, weights, low, high) if rank >= 0 else np.nan
                budget -= max(high - low - _CROWD, 0)
                if budget < 0:
                    return -1.0
            fit = known_sum
            # Only a source with tied rows can have both weight and a row that is left out.
            for k in range(len(excluded.sources) if window.mass > len(window.x) else 0):
                if low <= excluded.sources[k] < high:
                    y = blocks.timeline[2, first + k] if span > 0 else share * observed[j]
                    fit -= weights[np.uint64(excluded.sources[k] - low)] * y
            values[j - start] = fit

        squares = spread(0.0)
        for at in range(0, stop - start, WIDTH):
            error = load_until(observed, start + at, len(observed), 0.0) - load(values, at)
            squares += where(
                first_lanes(stop - start - at),
                error * error * _shares(blocks, start + at, stop),
                0.0,
            )
        loss += total(squares)
        for j in range(start, stop if len(fits) else start):
            fits[np.uint64(j)] = values[np.uint64(j - start)]
    return loss
