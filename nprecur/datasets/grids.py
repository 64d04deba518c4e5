"""A csv file or a sheet as a grid of text, whatever lies around its table."""

import io
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

_ENGINES = {".xlsx": "openpyxl", ".xlsm": "openpyxl", ".xls": "calamine"}
_PACKAGES = {"openpyxl": "openpyxl", "calamine": "python_calamine"}


def read_grid(file: Path, sheets: list[str], likeness: Callable[[str], int]) -> pd.DataFrame:
    """Return the cells, with NaN for those that a short line lacks.

    A workbook gives the first of `sheets` that it has, or for "" its first sheet. `likeness` says
    how much a line of a csv file looks like the header.
    """
    engine = _ENGINES.get(file.suffix.lower())
    return _read_sheet(file, engine, sheets) if engine else _read_csv(file, likeness)


def _read_sheet(file: Path, engine: str, sheets: list[str]) -> pd.DataFrame:
    if not find_spec(_PACKAGES[engine]):
        raise ImportError(f'Workbooks need {_PACKAGES[engine]}: pip install "nprecur[excel]"')
    # The engines warn of page headers and styles, which do not affect the values.
    with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            book = pd.ExcelFile(stream, engine=engine)
            names = {name.strip().lower(): name for name in book.sheet_names} | {"": 0}
            found = [names[sheet] for sheet in sheets if sheet in names]
            grids = [
                pd.read_excel(book, sheet, header=None, dtype=str).fillna("") for sheet in found[:1]
            ]
        except Exception as error:  # Each engine has its own kinds, for each kind of damage.
            raise ValueError(
                f"it is damaged, or not a workbook ({error}). Download it again."
            ) from error
    if not grids:
        raise ValueError(f"it has no sheet {sheets[0]!r}. Its sheets are {book.sheet_names}.")
    return grids[0]


def _read_csv(file: Path, likeness: Callable[[str], int]) -> pd.DataFrame:
    # The cells that matter are ASCII, so an undecodable byte in a note does no harm.
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    lines = text.split("\n")
    sep = max(",;\t|", key=max(lines, key=likeness).count)
    names = range(1 + max(line.count(sep) for line in lines))
    # Unlike the C engine, this one tells an empty cell from one that a short line lacks.
    options = {"engine": "python", "dtype": object, "na_filter": False, "skip_blank_lines": False}
    try:
        return pd.read_csv(io.StringIO(text), sep=sep, names=names, **options)
    except pd.errors.ParserError as error:
        raise ValueError(f"it is cut short or not csv ({error}). Save it again.") from error
