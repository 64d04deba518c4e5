"""The options that have a value for each row: dates, groups, weights and the subset."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Flags, Floats
from .columns import as_series, named_column, require_same_index, row_name, to_floats


class RowOptions(NamedTuple):
    """The options as the user gave them."""

    dates: Any = None
    freq: Any = None
    groups: Any = None
    weights: Any = None

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> "RowOptions":
        """Pick them out of a model's keywords."""
        return cls._make(map(keywords.get, cls._fields))

    def source(self) -> dict[str, Any]:
        """Return those that would apply to other data too: names, and the frequency."""
        given = self._replace(freq=getattr(self.freq, "freqstr", self.freq))._asdict()
        return {"options": {name: value for name, value in given.items() if isinstance(value, str)}}

    def read(
        self, size: int, index: pd.Index | None, frame: pd.DataFrame | None
    ) -> tuple[pd.Index | None, pd.Index | None, Floats | None]:
        """Return the dates, the units and the weights."""
        dates, units, given = (
            _per_row(getattr(self, name), name, size, index, frame)
            for name in ("dates", "groups", "weights")
        )
        if given is None:
            return dates, units, None
        weights = to_floats(pd.Series(given, index), "weights")
        for row in np.flatnonzero((weights < 0) | np.isinf(weights))[:1]:
            raise ValueError(
                f"weights must be finite and not negative; row {row_name(index, row)} has "
                f"{weights[row]}."
            )
        return dates, units, weights


def _per_row(
    given: Any, option: str, size: int, index: pd.Index | None, frame: pd.DataFrame | None
) -> pd.Index | None:
    if given is None:
        return None
    if isinstance(given, str):
        if frame is not None and given in frame.columns:
            given = named_column(frame, given)
        elif index is not None and given in index.names:
            given = index.get_level_values(given)
        else:
            raise ValueError(
                f"{option}={given!r} names no column or index level. Check it, or pass the "
                "values themselves."
            )
    if isinstance(given, pd.Series) and index is not None and len(given) == size:
        require_same_index(given.index, index, f"{option} and the data")
    if np.ndim(given) != 1 or len(given) != size:
        what = "date" if option == "dates" else "value"
        raise ValueError(
            f"{option} must hold one {what} for each of the {size} rows; got {np.shape(given)}."
        )
    return pd.Index(given if isinstance(given, pd.Index | list) else as_series(given), copy=True)


def read_subset(subset: Any, index: pd.Index) -> Flags:
    """Mark the rows that a mask, a slice or some labels select."""
    if isinstance(subset, slice):
        subset = index[index.slice_indexer(subset.start, subset.stop, subset.step)]
    if np.ndim(subset) != 1 and not isinstance(subset, list):
        raise TypeError(f"subset must be a boolean mask or a list of index labels; got {subset!r}.")
    values = subset if isinstance(subset, pd.Index) else pd.Index(subset)
    if pd.api.types.infer_dtype(values) == "boolean":
        if isinstance(subset, pd.Series):
            require_same_index(subset.index, index, "subset and data")
        if len(values) != len(index):
            raise ValueError(
                f"subset has {len(values)} entries, but the data have {len(index)} rows."
            )
        return pd.array(values, dtype="boolean").to_numpy(bool, na_value=False).copy()
    if len(values) == len(index) > 2 and values.dtype.kind in "iuf" and values.isin([0, 1]).all():
        raise ValueError("subset holds zeros and ones. For a mask, use subset.astype(bool).")
    positions, unknown = index.get_indexer_non_unique(values)
    if len(unknown):
        raise ValueError(f"subset names {values[unknown[0]]!r}, which is not in the data's index.")
    wanted = np.zeros(len(index), bool)
    wanted[positions] = True
    return wanted
