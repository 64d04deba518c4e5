"""A formula's terms for an estimator: smooths by their regressors, and patsy's columns."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats
from ..estimators.terms_fit import Layout, Smooth
from ..kinds import CONTINUOUS, Effect
from .model_frame import MOST_LEVELS, ModelFrame

_TANGLED = 0.97


class Terms:
    """Some effects, set up on some rows of a frame's regressors.

    Attributes
    ----------
    linear : dict
        The columns of the design that belong to each linear effect.
    held : list
        Linear effects without columns: absorbed, or already part of a varying coefficient.
    """

    def __init__(self, frame: ModelFrame, effects: Sequence[Effect], x: Floats) -> None:
        self._frame = frame
        self._x = x
        self.smooth = [effect for effect in effects if effect.codings is None]
        smooths = self._smooths()
        by = {k for smooth in smooths for k in smooth.by}
        linear = [effect for effect in effects if effect.codings is not None]
        self._levels = {
            k: np.unique(x[:, k])
            for effect in linear
            for k in effect.regressors
            if frame.kinds[k] != CONTINUOUS
        }
        alone = [effect for effect in linear if len(effect.regressors) == 1]
        absorbed = [
            effect
            for effect in alone
            if len(self._levels.get(effect.regressors[0], ())) > MOST_LEVELS
        ]
        self.held = absorbed + [
            e for e in alone if e.regressors[0] in by and e.codings in (("_x",), ("C(_x)",))
        ]
        self._effects = [effect for effect in linear if effect not in self.held]
        count = sum(
            math.prod([len(self._levels.get(k, [0])) for k in effect.regressors])
            for effect in self._effects
        )
        limits.LINEAR_COLUMNS.check(count, f"The number of linear columns, {count:,},")
        self._plain = [
            effect.regressors[0]
            for effect in self._effects
            if effect.codings == ("_x",) and effect.regressors[0] not in self._levels
        ]
        self._info: Any = None
        self.column_names = [frame.names[k] for k in self._plain]
        self.linear = {effect: slice(k, k + 1) for k, effect in enumerate(self._effects)}
        if len(self._plain) < len(self._effects):
            self._ask_patsy()
        used = tuple({k for effect in self._effects for k in effect.regressors})
        self.layout = Layout(
            smooths, self.design, used, tuple(effect.regressors[0] for effect in absorbed)
        )

    def design(self, points: Floats) -> Floats:
        """Return the linear terms' columns at some points."""
        if self._info is None:
            return points[:, self._plain]
        from patsy import PatsyError, build_design_matrices

        try:
            return np.asarray(build_design_matrices([self._info], self._data(points))[0])[:, 1:]
        except (PatsyError, NotImplementedError) as error:
            raise ValueError(
                f"The linear terms cannot be evaluated at these points: {error}"
            ) from error

    def smooth_of(self, effect: Effect) -> int:
        """Return the place in the layout of the smooth that holds an effect."""
        return [set(smooth.positions) for smooth in self.layout.smooths].index(
            set(effect.regressors)
        )

    def require_distinct(self) -> None:
        """Refuse a linear term that the others reproduce."""
        for effect, others, share in self._overlaps(curved=False):
            if share > 1 - 1e-10 and effect.codings is not None:
                raise ValueError(
                    f"The data cannot tell {effect.label} from {_listed(others)}: they are "
                    "collinear. Drop one."
                )

    def tangles(self) -> Iterator[str]:
        """Name the terms that other terms nearly reproduce, where one of them is smooth.

        Among linear terms alone, such as the lags of a level, the standard errors tell as much.
        """
        named: set[Effect] = set()
        for effect, others, share in self._overlaps(curved=True):
            is_smooth = any(each.codings is None for each in (effect, *others))
            if share > _TANGLED and is_smooth and effect not in named:
                named.update(others)
                yield (
                    f"The data can hardly tell {effect.label} from {_listed(others)}: the other "
                    f"terms explain {share:.1%} of it. Their sum is well estimated, but not their "
                    "separate effects."
                )

    def _smooths(self) -> tuple[Smooth, ...]:
        groups: dict[frozenset[int], list[Effect]] = {}
        for effect in self.smooth:
            if effect.by in effect.regressors:
                raise ValueError(
                    f"In {effect.label}, by= must be another variable than those smoothed."
                )
            for other in self.smooth:
                if set(effect.regressors) & set(other.regressors) and set(effect.regressors) != set(
                    other.regressors
                ):
                    raise ValueError(
                        f"The data cannot tell {effect.label} from {other.label}: a joint kernel "
                        "holds each regressor's own effect. Drop one."
                    )
            groups.setdefault(frozenset(effect.regressors), []).append(effect)
        limits.SMOOTHS.check(len(groups), f"The number of smooth terms, {len(groups)},")
        return tuple(
            Smooth(
                group[0].regressors,
                tuple(dict.fromkeys(e.by for e in group if e.by is not None)),
                any(e.by is None for e in group),
            )
            for group in groups.values()
        )

    def _data(self, points: Floats) -> dict[str, Any]:
        data = {}
        for k in {k for effect in self._effects for k in effect.regressors}:
            data[f"_x{k}_"] = column = points[:, k]
            if k in self._levels:  # A level that a backtest has not yet seen counts as the first.
                codes = pd.Index(self._levels[k]).get_indexer(column).clip(0)
                levels = [
                    plain_level(level) for level in self._frame.variables[k].labels(self._levels[k])
                ]
                data[f"_x{k}_"] = pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
        return data

    def _ask_patsy(self) -> None:
        from patsy import (
            INTERCEPT,
            EvalEnvironment,
            EvalFactor,
            PatsyError,
            Term,
            design_matrix_builders,
        )

        terms = {}
        names = {}
        for effect in self._effects:
            factors = []
            for k, coding in zip(effect.regressors, effect.codings or (), strict=True):
                factors.append(EvalFactor(coding.replace("_x", f"_x{k}_")))
                name = self._frame.names[k]
                names[factors[-1].name()] = (
                    name if coding[0] in "_C" else factors[-1].name().replace(f"_x{k}_", name)
                )
            terms[effect] = Term(factors)
        try:
            data = self._data(self._x)
            (self._info,) = design_matrix_builders(
                [[INTERCEPT, *terms.values()]], lambda: iter([data]), EvalEnvironment([{"np": np}])
            )
        except PatsyError as error:
            raise ValueError(f"Cannot build the linear terms: {error.message}") from error
        self.column_names = self._info.column_names[1:]
        for code in sorted(names, key=len, reverse=True):
            self.column_names = [name.replace(code, names[code]) for name in self.column_names]
        places = {effect: self._info.term_slices[term] for effect, term in terms.items()}
        self.linear = {
            effect: slice(place.start - 1, place.stop - 1) for effect, place in places.items()
        }

    def _overlaps(self, curved: bool) -> Iterator[tuple[Effect, list[Effect], float]]:
        """Yield each term, those that explain most of one of its columns, and their share of it."""
        x = self._x[:: 1 + len(self._x) // 2000] if curved else self._x
        design = self.design(x)
        own = {effect: design[:, place] for effect, place in self.linear.items()}
        for effect in self.smooth:
            positions = effect.regressors if effect.by is None else [effect.by]
            own[effect] = x[:, [k for k in positions if self._frame.kinds[k] == CONTINUOUS]]
        own = {effect: _unit_columns(columns) for effect, columns in own.items()}
        bent = [
            effect
            for effect in self.smooth
            if curved and effect.by is None and len(x) > 20 * len(own)
        ]
        parts = [
            *own.items(),
            *((e, _unit_columns(own[e] ** power)) for e in bent for power in (2, 3)),
        ]
        effects = [effect for effect, columns in parts for _ in columns.T]
        table = np.hstack([columns for _, columns in parts])
        gram = table.T @ table
        for k, effect in enumerate(effects[: sum(columns.shape[1] for columns in own.values())]):
            if not curved and effect.codings is None:
                continue
            others = np.flatnonzero([other is not effect for other in effects])
            slopes = np.linalg.solve(
                gram[np.ix_(others, others)] + 1e-13 * np.eye(len(others)), gram[others, k]
            )
            chief = dict.fromkeys(
                effects[j] for j in others[np.abs(slopes) >= 0.2 * np.abs(slopes).max(initial=0)]
            )
            yield effect, list(chief)[:4], float(slopes @ gram[others, k])


def _listed(effects: list[Effect]) -> str:
    *others, last = (effect.label for effect in effects)
    return f"{', '.join(others)} and {last}" if others else last


def _unit_columns(columns: Floats) -> Floats:
    columns = columns - columns.mean(axis=0)
    return columns / np.sqrt((columns * columns).sum(axis=0)).clip(1e-300)


def plain_level(level: object) -> object:
    """Write a whole number as patsy would, had it not been read as a float."""
    return int(level) if isinstance(level, float) and level.is_integer() else level
