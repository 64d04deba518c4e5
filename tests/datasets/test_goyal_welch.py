import io
import re
import sys
import zipfile
from math import log

import numpy as np
import pandas as pd
import pytest

from nprecur.datasets import read_goyal_welch

# Invented numbers in the layout of the download.
TEXT = """\
yyyymm,Index,D12,E12,b/m,tbl,AAA,BAA,lty,ntis,Rfree,infl,ltr,corpr,svar,csp,CRSP_SPvw,CRSP_SPvwx
199910,950.00,19.0,1.234,0.50,0.030,0.06,0.070,0.050,0.011,0.002,0.001,0.01,0.02,0.003,NaN,NaN,NaN
199911,"1,000.00",20.0,50.0,0.40,0.040,0.06,0.075,0.052,0.012,0.003,0.002,-0.02,0.01,0.004,0.001,0.05,0.04
199912,"1,250.50",25.0,60.0,0.30,0.045,0.07,0.090,0.055,-0.013,0.004,-0.001,0.03,0.025,0.005,0.002,0.25,0.24
200001,"1,100.00",26.0,65.0,0.35,0.050,0.07,0.080,0.060,0.014,0.005,0.003,0.02,0.03,0.006,NaN,-0.12,-0.13
200002,"1,200.00",27.0,70.0,0.32,0.055,0.08,0.085,0.065,0.015,0.006,0.004,0.01,0.04,0.007,NaN,0.09,0.08
"""
HEADER, *ROWS = TEXT.splitlines(keepends=True)
TABLE = pd.read_csv(io.StringIO(TEXT), thousands=",")
MONTHS = pd.period_range("1999-10", periods=5, freq="M", name="month")


def csv(table=TABLE, **columns):
    return table.assign(**columns).to_csv(index=False, lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_goyal_welch(tmp_path / name)

    return read


def test_definitions(read):
    data = read(TEXT)
    expected = {
        "ret": log(1.25 / 1.004), "rf": log(1.004), "dp": log(25 / 1250.5), "dy": log(25 / 1000),
        "ep": log(60 / 1250.5), "de": log(25 / 60), "bm": 0.3, "tbl": 0.045, "lty": 0.055,
        "ltr": 0.03, "tms": 0.01, "dfy": 0.02, "dfr": -0.005, "infl": -0.001, "ntis": -0.013,
        "svar": 0.005, "csp": 0.002,
    }  # fmt: skip
    pd.testing.assert_index_equal(data.index, MONTHS)
    assert list(data) == list(expected)
    assert data.loc["1999-12"].to_dict() == pytest.approx(expected, abs=1e-14)
    assert list(data.columns[data.iloc[0].isna()]) == ["ret", "dy", "csp"]


def test_dy_uses_no_price_across_a_missing_month(read):
    data = read(TEXT.replace(ROWS[2], ""))
    pd.testing.assert_index_equal(data.index, MONTHS.delete(2))
    np.testing.assert_allclose(data["dy"], [np.nan, log(20 / 950), np.nan, log(27 / 1100)])


def test_a_series_that_the_months_do_not_cover_is_nan(read):
    pd.testing.assert_frame_equal(read(csv(csp=np.nan)), read(TEXT).assign(csp=np.nan))


LATER = {"Index": "price", "D12": "d12", "E12": "e12", "CRSP_SPvw": "ret", "CRSP_SPvwx": "retx"}
SAME = {
    "bom and crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "decimal commas": TABLE.to_csv(sep=";", decimal=",", index=False).replace("1250", "1.250"),
    "quoted decimal commas": TABLE.to_csv(decimal=",", index=False),
    "no final line break": TEXT.rstrip(),
    "no final line break after a needed column": csv(TABLE.iloc[:, :-1]).rstrip(),
    "tabs": TABLE.to_csv(sep="\t", index=False),
    "title and footer": f"Donn\xe9es; Index, D12\n\n{TEXT}\nSource: Goyal, 2022\n".encode("cp1252"),
    "blank rows and columns": "".join(f",{line},\n,,\n" for line in TEXT.splitlines()),
    "row numbers": TABLE.reset_index().to_csv(),
    "newest first": HEADER + "".join(ROWS[::-1]),
    "columns reversed": csv(TABLE.iloc[:, ::-1]),
    "percent format": csv(tbl=TABLE["tbl"].map("{:.2%}".format)),
    "spreadsheet gaps": TEXT.replace("NaN", "#N/A"),
    "names from R": TEXT.replace("b/m", "b.m").replace("NaN", "NA"),
    "later names": csv(TABLE.rename(columns=LATER)),
    "a user's own columns": csv(ret=0.5, price=1.0, date="x"),
    "month as a number": csv(yyyymm=TABLE["yyyymm"].map("{:,.2f}".format)),
    "month renamed": csv(yyyymm=MONTHS).replace("yyyymm", "Date"),
    **{
        form: csv(yyyymm=MONTHS.to_timestamp().strftime(form))
        for form in ["%Y%m%d", "%Y-%m-%d 00:00:00", "%m/%d/%Y", "%d/%m/%Y", "%b %Y", "%YM%m"]
    },
}


@pytest.mark.parametrize("case", SAME)
def test_a_resaved_file_gives_the_same_frame(read, case):
    pd.testing.assert_frame_equal(read(SAME[case]), read(TEXT), rtol=0, atol=1e-14)


QUARTERS = [19991, 19992, 19993, 19994, 20001]
REFUSED = {
    "no column of dates": "a,b\n1,2\n",
    "no series": "yyyymm,b\n1,2\n",
    "'19995' in column yyyyq, line 2, is not a quarter": csv(yyyymm=[19995, *QUARTERS[1:]]).replace(
        "yyyymm", "yyyyq"
    ),
    "UTF-8": TEXT.encode("utf-16"),
    "it is empty": "",
    "no data below the header": HEADER,
    "'19991' in column yyyymm, line 2, is not a month": csv(yyyymm=QUARTERS),
    "dates look quarterly": csv(yyyymm=[199901, 199902, 199903, 199904, 200001]),
    "quarterly or annual": csv(yyyymm=[199903, 199906, 199909, 199912, 200003]),
    "'Oct-99' in column yyyymm": csv(yyyymm=MONTHS.strftime("%b-%y")),
    "'1999.1' in column yyyymm": csv(yyyymm=TABLE["yyyymm"] / 100),
    "'199913' in column yyyymm, line 4": TEXT.replace("199912", "199913"),
    "'Mean' in column yyyymm, line 7": TEXT + ROWS[4].replace("200002", "Mean"),
    "'199911' in column yyyymm, line 7, repeats": TEXT + ROWS[1],
    "2 columns are named tbl": TEXT.replace("CRSP_SPvwx", "tbl"),
    "line 6 has 17 cells and the header has 18": TEXT[:-7],
    "cut short or not csv": TEXT[: TEXT.index("200.00")],
    "line 3 has 19 cells": TEXT.replace('"', ""),
    "'1,000' in column Index, line 3, is not a clear number": TEXT.replace("1,000.00", "1,000"),
    "'0,045' in column tbl, line 4": TEXT.replace("0.045", '"0,045"'),
    "'#REF!' in column tbl, line 4": TEXT.replace("0.045", "#REF!"),
    "'3.0' in column tbl, line 2, is outside": csv(tbl=TABLE["tbl"] * 100),
    "'-99' in column CRSP_SPvw, line 2": TEXT.replace("NaN", "-99"),
    "'0' in column Index, line 2": TEXT.replace("950.00", "0"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_doubtful_file_is_refused_with_the_cause(read, cause):
    with pytest.raises(ValueError, match=rf"data\.csv.*{re.escape(cause)}"):
        read(REFUSED[cause])


def test_a_workbook_is_read_from_its_monthly_sheet(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        TABLE.rename(columns={"yyyymm": "yyyy"}).to_excel(book, sheet_name="Annual")
        dated = TABLE.assign(yyyymm=MONTHS.to_timestamp())
        dated.to_excel(book, sheet_name="Monthly", startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read_goyal_welch(str(tmp_path / "book.xlsx")), read(TEXT))


@pytest.mark.parametrize(
    ("absent", "lost"),
    [(["csp"], ["csp"]), (["b/m", "Rfree"], ["bm", "rf", "ret"]), (["D12"], ["dp", "dy", "de"])],
)
def test_every_series_that_can_be_built_is_read(read, absent, lost):
    pd.testing.assert_frame_equal(
        read(csv(TABLE.drop(columns=absent))), read(TEXT).drop(columns=lost)
    )


@pytest.mark.parametrize(
    ("name", "dates", "first"),
    [
        ("yyyyq", QUARTERS, "1999Q1"),
        ("yyyyq", [f"{each:,.1f}" for each in QUARTERS], "1999Q1"),
        ("quarter", pd.period_range("1999Q1", periods=5, freq="Q"), "1999Q1"),
        ("yyyy", range(1990, 1995), "1990"),
    ],
)
def test_quarters_and_years(read, tmp_path, name, dates, first):
    table = TABLE.assign(yyyymm=list(map(str, dates)), ik=0.03).rename(columns={"yyyymm": name})
    data = read(csv(table))
    assert data.index.equals(pd.period_range(pd.Period(first), periods=5))
    np.testing.assert_array_equal(data, read(TEXT).assign(ik=0.03))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="Monthly")
        table.to_excel(book, sheet_name="Other")
    pd.testing.assert_frame_equal(read_goyal_welch(tmp_path / "book.xlsx", "other"), data)
    with pytest.raises(ValueError, match=r"no sheet 'annual'.*Other"):
        read_goyal_welch(tmp_path / "book.xlsx", "Annual")


def test_the_older_workbook_format(read, tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Monthly")
    for (row, column), cell in np.ndenumerate(
        np.vstack([TABLE.columns, np.where(TABLE.isna(), "NaN", TABLE.astype(object))])
    ):
        sheet.write(row, column, cell)
    book.save(tmp_path / "book.xls")
    pd.testing.assert_frame_equal(read_goyal_welch(tmp_path / "book.xls"), read(TEXT))


def test_a_damaged_workbook_is_refused(read, tmp_path):
    TABLE.to_excel(tmp_path / "book.xlsx")
    content = (tmp_path / "book.xlsx").read_bytes()
    with zipfile.ZipFile(other := io.BytesIO(), "w") as bundle:
        bundle.writestr("data.csv", TEXT)
    middle = content.index(b"sheet1.xml") + 100
    for damaged in (
        TEXT,
        other.getvalue(),
        content[:-200],
        content[:middle] + bytes(50) + content[middle + 50 :],
    ):
        with pytest.raises(ValueError, match=r"bad\.xlsx.*damaged, or not a workbook"):
            read(damaged, "bad.xlsx")


def test_only_workbooks_need_openpyxl(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert len(read(TEXT)) == 5
    with pytest.raises(ImportError, match=re.escape('pip install "nprecur[excel]"')):
        read(b"", "book.xlsx")


def test_a_url_is_not_opened(tmp_path):
    (tmp_path / "data.csv").write_text(TEXT)
    with pytest.raises(OSError, match="file:"):
        read_goyal_welch((tmp_path / "data.csv").as_uri())


def test_the_published_csv_and_workbook_agree(data_folder):
    data = read_goyal_welch(data_folder / "goyal_welch_2022.csv")
    book = read_goyal_welch(data_folder / "goyal_welch_2022.xlsx")
    assert data.index.equals(pd.period_range("1871-01", "2022-12", freq="M"))
    assert data["ret"].dropna().index.equals(pd.period_range("1926-01", "2022-12", freq="M"))
    # The csv rounds dividends, earnings and bond returns to four decimals, and Rfree to six.
    pd.testing.assert_frame_equal(data, book, rtol=0, atol=1.1e-4)
    pd.testing.assert_series_equal(data["ret"], book["ret"], rtol=0, atol=5e-7)


def test_predictors_match_an_independent_construction(data_folder):
    data = read_goyal_welch(data_folder / "goyal_welch_2022.csv").loc["1926-12":"2012-12"]
    theirs = pd.read_csv(data_folder / "kms_monthly.csv")
    for name in ["dp", "dy", "ep", "de", "tbl", "lty", "tms", "dfy"]:
        # The median, because a later vintage revises some months.
        assert np.median(abs(data[name].to_numpy() - theirs[name.upper()])) < 1e-4, name
