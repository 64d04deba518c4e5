"""The reader for Amit Goyal's monthly predictor file."""

import io
import os
import re
import warnings
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

# Open ranges, far wider than history: they catch percentages and codes such as -99.
_RANGES = {
    **dict.fromkeys(["Index", "D12", "E12"], (0, np.inf)),
    **dict.fromkeys(["tbl", "AAA", "BAA", "lty", "infl"], (-0.3, 0.3)),
    **dict.fromkeys(["CRSP_SPvw", "ltr", "corpr", "ntis", "svar"], (-0.9, 0.9)),
    **dict.fromkeys(["Rfree", "csp"], (-0.05, 0.05)),
    "b/m": (0, 10),
}
_COLUMNS = ["yyyymm", *_RANGES]
_MISSING = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "."]
_DATE_FORMATS = ["%Y %m", "%Y %m %d", "%m %Y", "%m %d %Y", "%d %m %Y", "%b %Y", "%B %Y", "%d %b %Y"]


def read_goyal_welch(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read excess returns and the predictors of Welch and Goyal (2008) from Goyal's monthly file.

    Parameters
    ----------
    path : str or path
        A local csv file, or an xlsx workbook, of which the sheet "Monthly" (else the first) is
        read. Workbooks need ``pip install "nprecur[excel]"``.

    Returns
    -------
    DataFrame
        Every month of the file, oldest first, on a ``PeriodIndex``. In logs: ``ret``, the S&P 500
        return less the bill return ``rf``; ``dp``, ``dy`` and ``ep``, dividends over the price,
        dividends over last month's price, and earnings over the price; ``de``, dividends over
        earnings. Not in logs: ``bm``, ``tbl``, ``lty``, ``ltr``, ``tms`` (lty - tbl), ``dfy``
        (BAA - AAA), ``dfr`` (corpr - ltr), ``infl``, ``ntis``, ``svar`` and ``csp``.

    Raises
    ------
    ValueError
        If the file lacks a column, is not monthly, or has a cell whose meaning is in doubt.

    Notes
    -----
    Nothing is lagged. Inflation is published a month late, so forecast with ``infl.shift(1)``.
    A series is NaN where the file does not cover it, as ``ret`` is before 1926.
    """
    file = Path(path).expanduser()
    try:
        cells = _read_sheet(file) if file.suffix.lower() in {".xlsx", ".xlsm"} else _read_csv(file)
        months = _parse_months(cells["yyyymm"])
        raw = _parse_numbers(cells).set_axis(months).sort_index()
    except (ValueError, BadZipFile) as error:
        raise ValueError(f"Cannot read {file.name} as Goyal's monthly file: {error}") from error

    price, dividends, earnings = (np.log(raw[name]) for name in ["Index", "D12", "E12"])
    rf = np.log1p(raw["Rfree"])
    series = {
        "ret": np.log1p(raw["CRSP_SPvw"]) - rf,
        "rf": rf,
        "dp": dividends - price,
        "dy": dividends - price.shift(freq="M"),  # by the calendar, so never across a gap
        "ep": earnings - price,
        "de": dividends - earnings,
        "bm": raw["b/m"],
        **raw[["tbl", "lty", "ltr"]],
        "tms": raw["lty"] - raw["tbl"],
        "dfy": raw["BAA"] - raw["AAA"],
        "dfr": raw["corpr"] - raw["ltr"],
        **raw[["infl", "ntis", "svar", "csp"]],
    }
    return pd.DataFrame(series, index=raw.index)


def _read_sheet(file: Path) -> pd.DataFrame:
    try:
        import openpyxl  # noqa: F401
    except ImportError as error:
        raise ImportError('Workbooks need openpyxl: pip install "nprecur[excel]"') from error
    with warnings.catch_warnings():
        # openpyxl warns of page headers and styles, which do not affect the values.
        warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
        with file.open("rb") as stream, pd.ExcelFile(stream, engine="openpyxl") as book:
            sheet = next((name for name in book.sheet_names if _key(name) == "monthly"), 0)
            return _select(pd.read_excel(book, sheet, header=None, dtype=str).fillna(""))


def _read_csv(file: Path) -> pd.DataFrame:
    # The cells that matter are ASCII, so an undecodable byte in a note does no harm.
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    lines = text.split("\n")
    sep = max(",;\t|", key=max(lines, key=_count_names).count)
    names = range(1 + max(line.count(sep) for line in lines))
    # Unlike the C engine, this one tells an empty cell from one that a short line lacks.
    options = {"engine": "python", "dtype": object, "na_filter": False, "skip_blank_lines": False}
    try:
        grid = pd.read_csv(io.StringIO(text), sep=sep, names=names, **options)
    except pd.errors.ParserError as error:
        raise ValueError(f"it is cut short or not csv ({error}). Save it again.") from error
    return _select(grid, open_ended=bool(lines[-1]))


def _key(name: str) -> str:
    return re.sub(r"[\s./_-]", "", name).lower()


def _count_names(line: str) -> int:
    return len(set(re.findall(r"\w+", line.lower())) & {name.lower() for name in _COLUMNS})


def _select(grid: pd.DataFrame, open_ended: bool = False) -> pd.DataFrame:
    """Cut the needed columns and the rows of data out of a grid, indexed by line number."""
    if grid.empty:
        raise ValueError("it is empty.")
    grid = grid.set_axis(grid.index + 1)
    widths = grid.notna().sum(axis=1)
    grid = grid.map(lambda cell: cell.strip() if isinstance(cell, str) else "")
    top = grid.head(100).apply(" ".join, axis=1).map(_count_names).idxmax()
    columns = _find_columns(grid.loc[top])
    cells = grid.loc[top + 1 :, columns].set_axis(_COLUMNS, axis=1)

    # Skip only blanks and notes: no month, at most one number, and mostly empty.
    numeric = cells.map(lambda cell: re.match(r"\W?\d", cell)).notna()
    cells = cells[numeric["yyyymm"] | (numeric.sum(axis=1) > 1) | (cells.ne("").mean(axis=1) > 0.5)]
    if cells.empty:
        raise ValueError("there are no data below the header.")
    for line in cells.index[widths[cells.index] != widths[top]]:
        raise ValueError(
            f"line {line} has {widths[line]} cells and the header has {widths[top]}. Restore the "
            "line if it was cut short, and put quotes around numbers that contain the separator."
        )
    if open_ended and widths[top] - 1 in columns:
        last = cells.iloc[:, columns.index(widths[top] - 1)]
        problem = "may be cut short. If it is whole, end the file with a line break."
        _refuse(last, last.index.to_series() == len(grid), problem)
    return cells


def _find_columns(header: pd.Series) -> list[int]:
    keys = header.map(_key)
    aliases = {"yyyymm": ["date", "month"]}
    if "price" in keys.values:  # the later layout; in the earlier, "ret" would be a user's own
        aliases |= {"Index": ["price"], "CRSP_SPvw": ["ret"]}
    found = {}
    for name in _COLUMNS:
        # Exact spellings go first, because pandas calls its row numbers "index".
        spellings = [name, *aliases.get(name, [])]
        matches = [header == s for s in spellings] + [keys == _key(s) for s in spellings]
        if (match := next(filter(any, matches), None)) is None:
            continue
        if match.sum() > 1:
            raise ValueError(f"{match.sum()} columns are named {name}. Keep one.")
        found[name] = match.idxmax()
    if missing := [name for name in _COLUMNS if name not in found]:
        fix = "Use the sheet Monthly with its header, saved as xlsx or as UTF-8 csv."
        if keys.isin(["yyyyq", "yyyy"]).any():
            fix = "These are the quarterly or annual data. Use the sheet Monthly."
        raise ValueError(f"missing columns {', '.join(missing)}. {fix}")
    return list(found.values())


def _parse_months(cells: pd.Series) -> pd.PeriodIndex:
    text = cells.str.replace(r"^(\d{3})\W?(\d{3})([.,]0+)?$", r"\1\2", regex=True)  # 192,601.00
    text = text.str.replace(r"[ T]00:00(:00)?$", "", regex=True)
    text = text.str.replace(r"^(\d{4})[Mm]?(\d\d)(\d\d)?$", r"\1 \2 \3", regex=True)
    text = text.str.replace(r"[-/. ]+", " ", regex=True).str.strip()
    # Taking days for months makes months repeat, so the right format finds the most.
    readings = (pd.to_datetime(text, format=form, errors="coerce") for form in _DATE_FORMATS)
    months = max((dates.dt.to_period("M") for dates in readings), key=pd.Series.nunique)
    # Not 1926.1, which may be October with its zero dropped.
    unclear = months.isna() | cells.str.fullmatch(r"\d{4}\.\d")
    _refuse(cells, unclear, "is not a month. Write it like 192601, or delete the line.")
    _refuse(cells, months.duplicated(), "repeats an earlier month. Keep one line for each.")
    index = pd.PeriodIndex(months, name="month")
    sparse = len(index) > 1 and not (index + 1).isin(index).any()
    if sparse or (len(index) > 4 and index.month.max() <= 4):
        raise ValueError("its dates look quarterly or annual. Use the sheet Monthly.")
    return index


def _parse_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    # Every row has rates below one, whose "0," or "0." shows the file's decimal mark.
    flat = cells.stack()
    mark = max(".,", key=lambda mark: flat.str.startswith(f"0{mark}").sum())
    group = "[" + ",.".replace(mark, "") + "' \u2019\xa0\u202f]"
    # Thousands count only ahead of a decimal mark: 1,234 alone could be either.
    pattern = rf"[-+]?(\d+|([1-9]\d?\d?({group}\d\d\d)+|\d*)[{mark}]\d+)([eE][-+]?\d+)? ?%?"
    numbers = {}
    for name, (low, high) in _RANGES.items():
        text = cells[name].str.replace("\u2212", "-")
        text = text[~text.str.lower().isin(_MISSING)]
        problem = f"is not a clear number. Write it like 1234{mark}5, or leave it empty."
        _refuse(text, ~text.str.fullmatch(pattern), problem)
        plain = text.str.replace(f"{group}|%", "", regex=True).str.replace(mark, ".")
        values = plain.astype(float) / np.where(text.str.endswith("%"), 100, 1)
        problem = f"is outside ({low}, {high}). Write 5% as 0{mark}05 and leave gaps empty."
        _refuse(text, ~values.between(low, high, inclusive="neither"), problem)
        numbers[name] = values
    return pd.DataFrame(numbers, index=cells.index)


def _refuse(cells: pd.Series, bad: pd.Series, problem: str) -> None:
    if bad.any():
        line = bad.idxmax()
        raise ValueError(f"{cells[line]!r} in column {cells.name}, line {line}, {problem}")
