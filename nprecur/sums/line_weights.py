"""A fit as a linear map: the weights l_i(x) that it gives each row, and sums over them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..lazy import cached_property
from .boxes import SCRATCH_SIZE, STRIDE, Window
from .interface import FitRule, LinearMap
from .kernels import FLAT, Profile
from .lanes import WIDTH
from .margin import Margin, typical
from .plans import Plan, plan_for
from .pointwise import NOBODY, add_weights, point_scratch, weight_rows
from .solving import REDO, SOLVER_SCRATCH_SIZE, solve
from .sorting import unsort
from .sweep import kernel_sums

_REACH = 8.5  # bandwidths, beyond which a Gaussian weight is below rounding
_BATCH = 1 << 18  # explicit weights held at a time


class _Term(NamedTuple):
    """One part of the weights: ``coefficient * profile(d / bw) * (d / unit)**power``."""

    profile: Profile
    power: int
    coefficient: Floats


class _Rows(NamedTuple):
    """Explicit weights of several targets, end to end."""

    targets: Integers
    defined: Flags
    owner: Integers  # for each weight, its position in `targets`
    sources: Integers
    weights: Floats

    def add_up(self, values: Floats) -> Floats:
        sums = np.bincount(self.owner, values, len(self.targets))
        return np.where(self.defined, sums, np.nan)


class LineWeights(LinearMap):
    """The weights of a local fit, or of its slope, at given points.

    Most targets are served by kernel sums, in linear time. The rest get explicit weights.

    Parameters
    ----------
    points : ndarray, optional
        Finite points in any order. The default is the sample. Results follow their order.
    """

    def __init__(
        self,
        regressor: Margin,
        kernel: Profile,
        bw: float,
        rule: FitRule,
        points: Floats | None = None,
    ) -> None:
        self.regressor = regressor
        self.rule = rule
        self._bw = regressor.scaled_bandwidth(bw)
        self._kernel = kernel if self._bw < math.inf else FLAT
        if points is None:
            self._targets = regressor.distinct
            self._target_of = regressor.source_of_original_row
        else:
            scaled = regressor.scaled_points(points)
            self._targets, self._target_of = np.unique(scaled, return_inverse=True)
        self._counts = regressor.count_columns
        self._window = self._view(self._kernel, 2 * rule.degree + 1)[0]
        # Slopes are found per unit of the plan, and reported per unit of x.
        self._per_x = 1 / self._window.unit / regressor.scale if rule.derivative else 1.0

    @cached_property
    def _shares(self) -> Floats | None:
        """The rows' own weights, in their original order."""
        margin = self.regressor
        return None if margin.weights is None else unsort(margin.weights, margin.order)

    def apply(self, y: Floats) -> Floats:
        offset = typical(y)
        columns = self.regressor.columns(y, offset)[1]
        terms, marked = self._terms
        result = self._add_terms(terms, columns)[0]
        for rows in self._explicit(np.flatnonzero(marked)):
            result[rows.targets] = rows.add_up(rows.weights * columns[1, rows.sources])
        return result[self._target_of] * self._per_x + (0 if self.rule.derivative else offset)

    def sum_of_squares(self, variances: Floats | None = None) -> Floats:
        if self._shares is not None:
            variances = self._shares if variances is None else variances * self._shares
        columns = None if variances is None else self.regressor.columns(variances)[1]
        by_source = self._counts[0] if columns is None else columns[1]
        terms, marked = self._terms
        products = [
            _Term(a.profile.times(b.profile), a.power + b.power, a.coefficient * b.coefficient)
            for a in terms
            for b in terms
        ]
        result, faint = self._add_terms(products, columns)
        for rows in self._explicit(np.flatnonzero(marked | faint)):
            result[rows.targets] = rows.add_up(rows.weights**2 * by_source[rows.sources])
        return np.maximum(result, 0)[self._target_of] * self._per_x * self._per_x

    def trace(self) -> float:
        terms, marked = self._terms
        own = terms[0].coefficient.copy()
        for rows in self._explicit(np.flatnonzero(marked)):
            is_own = rows.sources == rows.targets[rows.owner]
            own[rows.targets] = rows.add_up(rows.weights * is_own)
        return float((own * self._counts[0]).sum())

    def transposed(self, values: Floats) -> Floats:
        terms, marked = self._terms
        shares = np.bincount(self._target_of, values)
        result = np.zeros(len(self.regressor.distinct))
        for term in terms:
            # Sources and targets trade places, which turns u into -u.
            columns = np.array([shares, term.coefficient * shares])
            plan, unit = self._plan(term.profile, term.power + 1)
            window = Window(self._targets, columns, 0.0, self._bw, unit, plan.powers)
            sums = sum_table(window, plan, self.regressor.distinct)
            factor = (-unit / self._window.unit) ** term.power * (-1) ** term.profile.signs
            result += factor * sums[plan.powers + term.power, : len(result)]
        for rows in self._explicit(np.flatnonzero(marked)):
            shares[rows.targets[~rows.defined]] = 0
            weights = rows.weights * shares[rows.targets][rows.owner]
            result += np.bincount(rows.sources, weights, len(result))
        result = result[self.regressor.source_of_original_row] * self._per_x
        return result if self._shares is None else result * self._shares

    def weights(self) -> Iterator[Floats]:
        for rows in self._explicit(self._target_of, max(1, _BATCH // self.regressor.size)):
            matrix = np.zeros((len(rows.targets), len(self.regressor.distinct)))
            matrix[rows.owner, rows.sources] = rows.weights * self._per_x
            matrix[~rows.defined] = np.nan
            matrix = matrix.take(self.regressor.source_of_original_row, axis=1)
            yield matrix if self._shares is None else matrix * self._shares

    def nearby_weights(self) -> tuple[Integers | None, Floats]:
        margin = self.regressor
        reach = _REACH * self._bw if self._kernel.is_gaussian else self._bw * (1 + 1e-15)
        low, high = margin.rows.searchsorted([self._targets[0] - reach, self._targets[-1] + reach])
        terms, marked = self._terms
        rows = np.sort(margin.order[low:high]) if high - low < 0.8 * margin.size else None
        x = margin.in_original_order
        x = x if rows is None else x[rows]
        matrix = np.zeros((len(x), -(-len(self._targets) // WIDTH) * WIDTH))
        for profile in dict.fromkeys(term.profile for term in terms):
            own = [term for term in terms if term.profile == profile]
            coefficients = np.zeros((1 + max(term.power for term in own), matrix.shape[1]))
            for term in own:
                coefficients[term.power, : len(marked)] += term.coefficient * self._per_x
            add_weights(
                x, self._targets, self._bw, self._window.unit, profile, coefficients, matrix
            )
        matrix = matrix[:, : len(marked)]
        if marked.any():  # Such a point's window can reach further.
            if rows is not None:
                near = (rows, matrix)
                matrix = np.zeros((margin.size, len(marked)))
                rows = None
                matrix[near[0]] = near[1]
            for part in self._explicit(np.flatnonzero(marked)):
                by_source = np.zeros((len(margin.distinct), len(part.targets)))
                by_source[part.sources, part.owner] = part.weights * self._per_x
                by_source[:, ~part.defined] = np.nan
                matrix[:, part.targets] = by_source[margin.source_of_original_row]
        if self._shares is not None:
            matrix *= (self._shares if rows is None else self._shares[rows])[:, None]
        ordered = np.array_equal(self._target_of, np.arange(len(marked)))
        return rows, np.ascontiguousarray(matrix if ordered else matrix[:, self._target_of])

    @cached_property
    def _terms(self) -> tuple[list[_Term], Flags]:
        """The weights in terms of kernel sums, and the targets where that form does not hold."""
        degree = self.rule.degree
        size = len(self._targets)
        window, plan = self._view(self._kernel, 2 * degree + 1)
        sums = sum_table(window, plan, self._targets)
        solved = np.empty((REDO + 1, size + WIDTH))
        scratch = np.empty(SOLVER_SCRATCH_SIZE)
        derivative = min(self.rule.derivative, degree)
        solve(window, plan, self._targets, 0, size, derivative, sums, scratch, solved)
        marked = solved[REDO, :size] > 0
        coefficients = np.where(marked, 0.0, solved[: degree + 1, :size])
        if self.rule.derivative == derivative:
            return [_Term(self._kernel, k, q) for k, q in enumerate(coefficients)], marked
        if self._kernel == FLAT:
            return [_Term(self._kernel, 0, np.zeros(size))], marked
        profile, factor, power = self._kernel.descent()
        change = coefficients[0] * factor * (window.unit / self._bw) ** (power + 1)
        descent = _Term(profile, power, change)
        drift = self._add_terms([descent], None)[0]
        return [_Term(self._kernel, 0, -drift * coefficients[0]), descent], marked

    def _plan(self, profile: Profile, powers: int) -> tuple[Plan, float]:
        return plan_for(profile, powers, self._bw, self.regressor.extent, True)

    def _view(
        self, profile: Profile, powers: int, columns: Floats | None = None
    ) -> tuple[Window, Plan]:
        plan, unit = self._plan(profile, powers)
        weights, second_powers = (self._counts, 1) if columns is None else (columns, powers)
        mass = self.regressor.mass
        return Window(self.regressor.distinct, weights, mass, self._bw, unit, second_powers), plan

    def _add_terms(self, terms: list[_Term], columns: Floats | None) -> tuple[Floats, Flags]:
        """Sum the terms over the sources, times the second of `columns` or else the counts.

        Also marks the targets where the first term's kernel mass is lost in rounding.
        """
        size = len(self._targets)
        result = np.zeros(size)
        faint = []
        for profile in dict.fromkeys(term.profile for term in terms):
            own = [term for term in terms if term.profile == profile]
            window, plan = self._view(profile, 1 + max(term.power for term in own), columns)
            sums = sum_table(window, plan, self._targets)[:, :size]
            faint.append(sums[-1] >= 1e-10 * sums[0])
            for term in own:
                row = sums[term.power + (0 if columns is None else plan.powers)]
                result += term.coefficient * row * (window.unit / self._window.unit) ** term.power
        return result, faint[0]

    def _explicit(self, wanted: Integers, most: int = _BATCH) -> Iterator[_Rows]:
        if not len(wanted):
            return
        size = len(self.regressor.distinct)
        work = point_scratch(size)
        room = min(max(size, _BATCH), size * len(wanted))
        sources = np.empty(room, np.int64)
        weights = np.empty(room)
        layout = np.empty((2, min(most, len(wanted))), np.int64)
        descent = self._kernel.descent()[0]
        # An unshrunk fit is asked for to learn how little is known, so it may drop no degree.
        needed = (
            min(self.rule.derivative, self.rule.degree) if self.rule.shrink else self.rule.degree
        )
        while len(wanted):
            targets = self._targets[wanted[:most]]
            done = weight_rows(
                self._window, self._kernel, descent, self.rule, targets, NOBODY, work, layout,
                sources, weights,
            )  # fmt: skip
            owner = np.arange(done).repeat(layout[0, :done])
            defined = layout[1, :done] >= needed
            yield _Rows(wanted[:done], defined, owner, sources[: len(owner)], weights[: len(owner)])
            wanted = wanted[done:]


def sum_table(window: Window, plan: Plan, targets: Floats) -> Floats:
    """Return a new table of kernel sums at sorted targets, with spare columns at its end."""
    sums = np.empty((plan.powers + window.second_powers + 1, len(targets) + STRIDE + WIDTH))
    kernel_sums(window, plan, targets, 0, len(targets), np.empty(SCRATCH_SIZE), sums)
    return sums
