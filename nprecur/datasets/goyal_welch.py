"""The reader for Amit Goyal's predictor file."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from .grids import read_grid

# Open ranges, far wider than history: they catch percentages and codes such as -99.
_RANGES = {
    **dict.fromkeys(["Index", "D12", "E12"], (0, np.inf)),
    **dict.fromkeys(["tbl", "AAA", "BAA", "lty", "infl"], (-0.3, 0.3)),
    **dict.fromkeys(
        ["CRSP_SPvw", "ltr", "corpr", "ntis", "svar", "cay", "ik", "eqis"], (-0.9, 0.9)
    ),
    **dict.fromkeys(["Rfree", "csp"], (-0.05, 0.05)),
    "b/m": (0, 10),
}
_PERIODS = {"yyyymm": "month", "yyyyq": "quarter", "yyyy": "year"}
_COLUMNS = [*_PERIODS, *_RANGES]
_MISSING = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "."]
_DATE_FORMATS = ["%Y %m", "%Y %m %d", "%m %Y", "%m %d %Y", "%d %m %Y", "%b %Y", "%B %Y", "%d %b %Y"]


def read_goyal_welch(path: str | os.PathLike[str], sheet: str | None = None) -> pd.DataFrame:
    """Read excess returns and the predictors of Welch and Goyal (2008) from Goyal's file.

    Parameters
    ----------
    path : str or path
        A local csv file, or an xlsx or xls workbook, of monthly, quarterly or annual data.
        Workbooks need ``pip install "nprecur[excel]"``.
    sheet : str, optional
        The workbook's sheet. The default is "Monthly", else "Quarterly", "Annual" or the first.

    Returns
    -------
    DataFrame
        Every period of the file, oldest first, on a ``PeriodIndex``, with each series that its
        columns allow. In logs: ``ret``, the S&P 500 return less the bill return ``rf``; ``dp``,
        ``dy`` and ``ep``, dividends over the price, dividends over the last period's price, and
        earnings over the price; ``de``, dividends over earnings. Not in logs: ``bm``, ``tbl``,
        ``lty``, ``ltr``, ``tms`` (lty - tbl), ``dfy`` (BAA - AAA), ``dfr`` (corpr - ltr), ``infl``,
        ``ntis``, ``svar``, ``csp``, ``cay``, ``ik`` and ``eqis``.

    Raises
    ------
    ValueError
        If the file is damaged, has no dates or no series, or has a cell whose meaning is in doubt.

    Notes
    -----
    Nothing is lagged. Inflation is published a month late, so forecast with ``infl.shift(1)``.
    A series is NaN where the file does not cover it, as ``ret`` is before 1926.

    References
    ----------
    Welch, I. and Goyal, A. (2008). A comprehensive look at the empirical performance of equity
    premium prediction. Review of Financial Studies 21, 1455-1508.
    """
    file = Path(path).expanduser()
    sheets = ["monthly", "quarterly", "annual", ""] if sheet is None else [str(sheet).lower()]
    try:
        cells = _select(read_grid(file, sheets, _count_names))
        dates = cells.iloc[:, 0]
        periods = _parse_months(dates) if dates.name == "yyyymm" else _parse_longer(dates)
        raw = _parse_numbers(cells).set_axis(periods).sort_index()
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name} as Goyal's file: {error}") from error
    # A series can be built if it has a value when every column of the file has one.
    complete = pd.DataFrame(0.5, pd.period_range(periods[0], periods=2), raw.columns)
    return _build(raw).loc[:, _build(complete).iloc[1].notna()]


def _build(raw: pd.DataFrame) -> pd.DataFrame:
    raw = raw.reindex(columns=list(_RANGES))
    price, dividends, earnings = (np.log(raw[name]) for name in ["Index", "D12", "E12"])
    rf = np.log1p(raw["Rfree"])
    series = {
        "ret": np.log1p(raw["CRSP_SPvw"]) - rf,
        "rf": rf,
        "dp": dividends - price,
        "dy": dividends - price.set_axis(raw.index + 1),  # by the calendar, so never across a gap
        "ep": earnings - price,
        "de": dividends - earnings,
        "bm": raw["b/m"],
        **raw[["tbl", "lty", "ltr"]],
        "tms": raw["lty"] - raw["tbl"],
        "dfy": raw["BAA"] - raw["AAA"],
        "dfr": raw["corpr"] - raw["ltr"],
        **raw[["infl", "ntis", "svar", "csp", "cay", "ik", "eqis"]],
    }
    return pd.DataFrame(series, index=raw.index)


def _key(name: str) -> str:
    return re.sub(r"[\s./_-]", "", name).lower()


def _count_names(line: str) -> int:
    return len(set(re.findall(r"\w+", line.lower())) & {name.lower() for name in _COLUMNS})


def _select(grid: pd.DataFrame) -> pd.DataFrame:
    """Cut the needed columns and the rows of data out of a grid, indexed by line number."""
    if grid.empty:
        raise ValueError("it is empty.")
    grid = grid.set_axis(grid.index + 1)
    widths = grid.notna().sum(axis=1)
    grid = grid.map(lambda cell: cell.strip() if isinstance(cell, str) else "")
    top = grid.head(100).apply(" ".join, axis=1).map(_count_names).idxmax()
    columns = _find_columns(grid.loc[top])
    cells = grid.loc[top + 1 :, list(columns.values())].set_axis(list(columns), axis=1)

    # Skip only blanks and notes: no date, at most one number, and mostly empty.
    numeric = cells.map(lambda cell: re.match(r"\W?\d", cell)).notna()
    cells = cells[
        numeric.iloc[:, 0] | (numeric.sum(axis=1) > 1) | (cells.ne("").mean(axis=1) > 0.5)
    ]
    if cells.empty:
        raise ValueError("there are no data below the header.")
    for line in cells.index[widths[cells.index] != widths[top]]:
        raise ValueError(
            f"line {line} has {widths[line]} cells and the header has {widths[top]}. Restore the "
            "line if it was cut short, and put quotes around numbers that contain the separator."
        )
    return cells


def _find_columns(header: pd.Series) -> dict[str, int]:
    keys = header.map(_key)
    aliases = {"yyyymm": ["date", "month"], "yyyyq": ["quarter"], "yyyy": ["year"]}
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
    # Goyal's own name goes before a column that a user has added.
    dates = sorted(
        found.keys() & _PERIODS, key=lambda name: (keys[found[name]] != name, _COLUMNS.index(name))
    )
    series = [name for name in found if name in _RANGES]
    if not dates or not series:
        missing = (
            "column of dates, such as yyyymm or yyyyq"
            if not dates
            else "series, such as Index or D12"
        )
        raise ValueError(
            f"it has no {missing}. Use a sheet with its header, saved as xlsx or as UTF-8 csv."
        )
    return {name: found[name] for name in (dates[0], *series)}


def _parse_longer(cells: pd.Series) -> pd.PeriodIndex:
    """Read quarters such as 19261 or 1926Q1, or years."""
    digits = cells.str.replace(r"[.,]0+$|[-,.:' Qq\xa0\u202f]", "", regex=True)
    unit, example, pattern = (
        ("Q", "19261", r"[12]\d{3}[1-4]") if cells.name == "yyyyq" else ("Y", "1926", r"[12]\d{3}")
    )
    name = _PERIODS[cells.name]
    _refuse(
        cells,
        ~digits.str.fullmatch(pattern),
        f"is not a {name}. Write it like {example}, or delete the line.",
    )
    _refuse(cells, digits.duplicated(), f"repeats an earlier {name}. Keep one line for each.")
    return pd.PeriodIndex(
        digits.str.replace(r"(\d{4})(\d)", r"\1Q\2", regex=True), freq=unit, name=name
    )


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
        raise ValueError(
            "its dates look quarterly or annual. If they are, write them like 19261 "
            "under yyyyq, or 1926 under yyyy."
        )
    return index


def _parse_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    # Every row has rates below one, whose "0," or "0." shows the file's decimal mark.
    flat = cells.stack()
    mark = max(".,", key=lambda mark: flat.str.startswith(f"0{mark}").sum())
    group = "[" + ",.".replace(mark, "") + "' \u2019\xa0\u202f]"
    # Thousands count only ahead of a decimal mark: 1,234 alone could be either.
    pattern = rf"[-+]?(\d+|([1-9]\d?\d?({group}\d\d\d)+|\d*)[{mark}]\d+)([eE][-+]?\d+)? ?%?"
    numbers = {}
    for name in cells.columns[1:]:
        low, high = (-0.3, 0.3) if name == "Rfree" and "yyyymm" not in cells else _RANGES[name]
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
