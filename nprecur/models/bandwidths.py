"""Reading the options that have an entry for each regressor: bandwidths, and their sets."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..bandwidth.feasible import BandwidthSet
from ..bandwidth.search import Request
from ..kinds import CONTINUOUS, Bandwidth, Bounds, Box, Kinds, every_bandwidth
from ..options import is_word


class PerRegressor:
    """Checks options against a model's regressors, or only those `among` them that are smoothed."""

    def __init__(
        self, names: Sequence[str], kinds: Kinds, among: Sequence[int] | None = None
    ) -> None:
        self._among = range(len(kinds)) if among is None else among
        self._names = [names[k] for k in self._among]
        self._kinds = tuple(kinds[k] for k in self._among)
        self._everything = every_bandwidth(kinds)

    def bandwidth(self, bw: Any, option: str, alternative: str = "") -> Bandwidth:
        """Check one bandwidth for all regressors, or one for each."""
        values = _numbers(self._in_order(bw, option))
        if values is not None and len(values) in (1, len(self._kinds)):
            values *= len(self._kinds) // len(values)
            pairs = list(zip(values, self._kinds, strict=True))
            if all(
                h > 0 if kind == CONTINUOUS else 0 <= h <= 1 or h == math.inf for h, kind in pairs
            ):
                given = dict(zip(self._among, values, strict=True))
                return tuple(
                    min(given.get(k, high), high) for k, (_, high) in enumerate(self._everything)
                )
        valid = f"one positive number, np.inf, or one of those for each of {self._names}"
        if set(self._kinds) != {CONTINUOUS}:
            valid += ", with a weight from 0 to 1 for a category"
        raise ValueError(f"{option} must be {alternative}{valid}; got {bw!r}.")

    def request(self, bw: Any, bw_set: Any, option: str, n_visits: int) -> Request:
        """Check a bandwidth option together with its set."""
        everything = self._everything
        if not is_word(bw, "cv"):
            if bw_set is not None:
                raise ValueError(
                    f"{option}_set limits a search, so it needs {option}='cv'. Drop one of them."
                )
            return Request(everything, bw=self.bandwidth(bw, option, "'cv', "))
        if bw_set is None:
            return Request(everything)
        valid = "a BandwidthSet, or (low, high) with 0 <= low <= high and high > 0"
        sets = []
        for entry, kind in self._entries(bw_set, f"{option}_set", valid):
            widest = every_bandwidth((kind,))[0]
            if isinstance(entry, BandwidthSet):
                entry = entry.bounds(n_visits)
            low, high = widest if entry is None else _pair(entry, f"{option}_set", valid)
            if not 0 <= low <= widest[1] or (high == 0 and kind == CONTINUOUS):
                raise ValueError(f"{option}_set must be {valid}; got {bw_set!r}.")
            sets.append((low, min(high, widest[1])))
        given = dict(zip(self._among, sets, strict=True))
        return Request(tuple(given.get(k, widest) for k, widest in enumerate(everything)))

    def compact_set(self, given: Any) -> Box | None:
        """Check the set C."""
        if given is None:
            return None
        valid = "(low, high) with low <= high"
        everything = (-math.inf, math.inf)
        sets = []
        for entry, kind in self._entries(given, "compact_set", valid):
            sets.append(everything if entry is None else _pair(entry, "compact_set", valid))
            if kind != CONTINUOUS and sets[-1] != everything:
                raise ValueError("compact_set cannot limit a category. Give None for it.")
        return tuple(sets)

    def _entries(self, given: Any, option: str, valid: str) -> list[tuple[Any, str]]:
        """Give each regressor its set. A lone set is for all the continuous ones."""
        listed = self._in_order(given, option)
        if isinstance(listed, BandwidthSet) or len(_numbers(listed) or ()) == 2:
            return [(listed if kind == CONTINUOUS else None, kind) for kind in self._kinds]
        if isinstance(listed, list | tuple | np.ndarray) and len(listed) == len(self._kinds):
            return list(zip(listed, self._kinds, strict=True))
        raise ValueError(
            f"{option} must be {valid}, or one such (or None) for each of {self._names}; got "
            f"{given!r}."
        )

    def _in_order(self, given: Any, option: str) -> Any:
        """Turn entries given by name into a list."""
        named = isinstance(given, pd.Series) and len(given) > 1 and given.index.dtype.kind != "i"
        if not named and not isinstance(given, Mapping):
            return given
        for name in set(dict(given)) - set(self._names):
            raise ValueError(f"{option} names {name!r}, but the regressors are {self._names}.")
        return [given.get(name) for name in self._names]


def _numbers(value: object) -> list[float] | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return (
        array.astype(float).ravel().tolist() if array.dtype.kind in "fiu" and array.size else None
    )


def _pair(value: object, name: str, valid: str) -> Bounds:
    values = _numbers(value)
    if values is None or len(values) != 2 or not values[0] <= values[1]:
        raise ValueError(f"{name} must be {valid}; got {value!r}.")
    return values[0], values[1]
