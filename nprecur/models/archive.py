"""Plain state as a zip file of JSON and .npy arrays. Nothing in it is a pickle."""

import datetime
import importlib
import io
import json
import lzma
import math
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__

State = dict[str, Any]
_MANIFEST = "nprecur.json"
_DAMAGE = (
    zipfile.BadZipFile,
    KeyError,
    ValueError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
    IndexError,
    AttributeError,
    zlib.error,
    lzma.LZMAError,
    OverflowError,
)


def pack(state: State, version: int) -> bytes:
    """Encode the state, or raise ValueError naming what cannot be stored."""
    arrays: dict[int, np.ndarray] = {}
    encoded = {key: _encode(value, arrays, key) for key, value in state.items()}
    manifest = {"format_version": version, "nprecur": __version__, "state": encoded}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        with bundle.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest, allow_nan=False).encode())
        for number, array in enumerate(arrays.values()):
            with bundle.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def can_store(value: object) -> bool:
    """Tell whether `pack` would accept a value."""
    try:
        _encode(value, {}, None)
    except ValueError:
        return False
    return True


def unpack(content: bytes, newest: int, subject: str, rebuild: Callable[[State, int], Any]) -> Any:
    """Decode the state and pass it, with its version, to `rebuild`. Errors name `subject`."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as bundle:
            manifest = json.loads(bundle.read(_MANIFEST))
            version = manifest["format_version"]
            writer = manifest.get("nprecur")
            if version <= newest:
                return rebuild(
                    {key: _decode(part, bundle) for key, part in manifest["state"].items()}, version
                )
    except ImportError as error:
        raise ValueError(
            f"{subject} has a formula that needs {error.name!r}. Install it."
        ) from error
    except _DAMAGE as error:
        raise ValueError(
            f"{subject} is damaged, or was not written by nprecur's save() ({error}). Restore it "
            "from a copy; open a pickle with pickle.load."
        ) from error
    raise ValueError(
        f"{subject} comes from a newer nprecur ({writer}, format version {version}); this one "
        f"reads up to format version {newest}. Upgrade nprecur."
    )


def _encode(value: object, arrays: dict[int, np.ndarray], name: object) -> Any:
    """Give JSON's own values as they are, and anything else as ``{kind: content}``."""

    def inner(part: object) -> Any:
        return _encode(part, arrays, name)

    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    match value:
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [inner(part) for part in value]
        case tuple() if type(value) is tuple:
            return {"tuple": inner(list(value))}
        case dict():
            return {
                "dict": [[inner(key), _encode(part, arrays, key)] for key, part in value.items()]
            }
        case np.ndarray() if not value.dtype.hasobject:
            arrays[id(value)] = value
            return {"array": list(arrays).index(id(value))}
        case pd.Categorical():
            return {"labels": inner(pd.CategoricalIndex(value))}
        case pd.Index():
            kind, *content = _describe_index(value)
            return {"index": [kind, inner(list(value.names)), *map(inner, content)]}
        case _ if value is pd.NA or value is pd.NaT:
            return {"missing": str(value)}
        case pd.Period():
            return {"period": [value.ordinal, value.freqstr]}
        case datetime.datetime():
            return {"timestamp": value.isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
        case datetime.timedelta():
            return {"timedelta": pd.Timedelta(value).isoformat()}
        case pd.Interval():
            return {"interval": [inner(value.left), inner(value.right), value.closed]}
    if (path := _import_path(value)) is not None:
        return {"import": path}
    raise ValueError(
        f"Cannot store {name!r}: a {type(value).__name__} like it could not be found from another "
        "process. Make the term that uses it a column before fitting, or move it to an importable "
        "module. An index must hold numbers, text or dates."
    )


def _describe_index(index: pd.Index) -> tuple[Any, ...]:
    if isinstance(index, pd.RangeIndex):
        return "range", index.start, index.stop, index.step
    if isinstance(index, pd.MultiIndex):
        return "multi", *(index.get_level_values(k) for k in range(index.nlevels))
    if isinstance(index, pd.CategoricalIndex):
        return "categorical", index.codes, index.categories, bool(index.ordered)
    if isinstance(index, pd.PeriodIndex):
        return "period", index.asi8, index.freqstr
    if isinstance(index, pd.DatetimeIndex):
        return "datetime", *_describe_dates(index)
    if isinstance(index.dtype, np.dtype) and not index.dtype.hasobject:
        return "plain", index.to_numpy()
    return "objects", index.tolist(), str(index.dtype)


def _describe_dates(index: pd.DatetimeIndex) -> tuple[Any, ...]:
    freq: Any = index.freqstr
    if hasattr(index.freq, "weekmask"):  # A custom calendar's name would lose its holidays.
        freq = [
            type(index.freq).__name__,
            index.freq.n,
            index.freq.weekmask,
            np.array(index.freq.holidays, "datetime64[D]"),
        ]
    elif type(index.freq) is pd.DateOffset:
        freq = ["DateOffset", index.freq.n, index.freq.kwds]
    if index.tz is None:
        return index.to_numpy(), None, freq
    # A fixed offset's name, such as CET, could be mistaken for a zone with summer time.
    offset = index.tz.utcoffset(None)
    file = getattr(index.tz, "_filename", None)
    zone: Any = str(index.tz) if file is None else "dateutil/" + file.rpartition("zoneinfo/")[2]
    if offset is not None and zone != "UTC":
        zone = [offset.total_seconds(), index.tz.tzname(None)]
    else:
        try:
            index.tz_convert(zone)
        except (KeyError, ValueError):
            raise ValueError(
                f"Cannot store the time zone {zone!r}. Use tz_convert with a name such as 'UTC'."
            ) from None
    return index.tz_convert(None).to_numpy(), zone, freq


def _build_dates(values: Any, zone: Any, freq: Any) -> pd.DatetimeIndex:
    if isinstance(zone, list):
        zone = datetime.timezone(datetime.timedelta(seconds=zone[0]), *filter(None, zone[1:]))
    index = pd.DatetimeIndex(values)
    index = index.tz_localize("UTC").tz_convert(zone) if zone else index
    if isinstance(freq, list):
        name, count, *rest = freq
        details = (
            rest[0] if name == "DateOffset" else {"weekmask": rest[0], "holidays": list(rest[1])}
        )
        freq = getattr(pd.offsets, name)(count, **details)
    with suppress(ValueError):  # pandas renames frequencies; the dates stand without one
        index = pd.DatetimeIndex(index, freq=freq)
    return index


def _import_path(value: object) -> list[str] | None:
    """Return the module and attribute under which any process can find `value`."""
    if isinstance(value, ModuleType):
        return None if value.__name__ == "__main__" else [value.__name__, ""]
    attribute = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    home = getattr(value, "__module__", None) or ""
    # The shortest path first, since private modules move between releases.
    for module in (home.partition(".")[0], home, "numpy", "scipy.special"):
        if attribute and module != "__main__" and module in sys.modules:
            with suppress(ImportError):
                if _import(module, attribute) is value:
                    return [module, attribute]
    return None


def _decode(value: object, bundle: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(part, bundle) for part in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return np.load(io.BytesIO(bundle.read(f"{content}.npy")), allow_pickle=False)
    return _DECODERS[kind](_decode(content, bundle))


def _build_index(kind: str, names: list[Any], *content: object) -> pd.Index:
    index: pd.Index
    match kind, content:
        case "range", _:
            index = pd.RangeIndex(*content)
        case "multi", _:
            index = pd.MultiIndex.from_arrays(content)
        case "categorical", (codes, categories, ordered):
            index = pd.CategoricalIndex(pd.Categorical.from_codes(codes, categories, ordered))
        case "period", (ordinals, freq):
            index = pd.PeriodIndex.from_ordinals(ordinals, freq=freq)
        case "datetime", (values, zone, freq):
            index = _build_dates(values, zone, freq)
        case "plain", (values,):
            index = pd.Index(values)
        case "objects", (values, dtype):
            index = pd.Index(values, dtype=object, tupleize_cols=False)
            with suppress(TypeError, ImportError):  # a dtype that this pandas lacks
                index = index.astype(dtype)
        case _:
            raise KeyError(kind)
    return index.set_names(names)


def _import(module: str, attribute: str) -> Any:
    try:
        return reduce(getattr, filter(None, attribute.split(".")), importlib.import_module(module))
    except AttributeError:
        raise ImportError(name=f"{module}.{attribute}") from None


_DECODERS: dict[str, Any] = {
    "float": float,
    "tuple": tuple,
    "dict": dict,
    "index": lambda content: _build_index(*content),
    "labels": lambda index: index.array,
    "missing": lambda text: pd.NaT if text == "NaT" else pd.NA,
    "period": lambda content: pd.Period(ordinal=content[0], freq=content[1]),
    "timestamp": pd.Timestamp,
    "timedelta": pd.Timedelta,
    "date": datetime.date.fromisoformat,
    "interval": lambda content: pd.Interval(*content),
    "import": lambda content: _import(*content),
}
