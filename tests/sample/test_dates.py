"""Labels as people write them, and what must not be taken for time."""

import datetime
import io
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil import tz
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_close, build, monthly

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
FORMS = [
    "%Y-%m",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%d.%m.%y",
    "%b %Y",
    "%B %Y",
    "%b-%y",
    "%d-%b-%Y",
    "%d%b%Y",
    "%Ym%m",
    "%Y:%m",
    "%Y%m",
    "%m/%d/%Y %H:%M",
    "%B %d, %Y",
]
SPELLINGS = {
    form: lambda months, form=form: months.to_timestamp().strftime(form) for form in FORMS
} | {
    "yyyy.mm": lambda months: pd.Index(months.year + months.month / 100),
    "twelfths": lambda months: pd.Index(months.year + (months.month - 0.5) / 12).round(3),
    "yyyymmdd": lambda months: months.to_timestamp(how="end").strftime("%Y%m%d").astype(int),
    "year and month": lambda months: pd.MultiIndex.from_arrays(
        [months.year, months.month], names=["year", "month"]
    ),
    "year and name": lambda months: pd.MultiIndex.from_arrays([months.year, months.strftime("%b")]),
}


def rows(frame, **options):
    model = npr.NPRegression.from_formula("y ~ x", frame, lag=1, **options)
    return np.column_stack([model.endog, model.exog])


@settings(max_examples=250)
@given(
    st.sampled_from(list(SPELLINGS)),
    st.sampled_from(["given", "reversed", "by label", "halves", "shuffled"]),
    st.sampled_from(["1926-07", "1962-01", "1996-11"]),
    st.lists(st.tuples(st.integers(0, 119), st.integers(1, 14)), max_size=3),
    st.booleans(),
)
def test_any_spelling_order_and_gaps_give_the_clean_fit_or_advice_that_does(
    spelling, order, start, holes, as_index
):
    clean = monthly().set_axis(pd.period_range(start, periods=120, freq="M"))
    clean = clean[~np.isin(np.arange(120), [k + j for k, length in holes for j in range(length)])]
    labels = SPELLINGS[spelling](clean.index)
    places = {
        "given": np.arange(len(clean)),
        "reversed": np.arange(len(clean))[::-1],
        "by label": labels.argsort(),
        "halves": np.roll(np.arange(len(clean)), 40),
        "shuffled": np.random.default_rng(0).permutation(len(clean)),
    }[order]
    frame = clean.set_axis(labels).iloc[places]
    if not as_index and labels.nlevels == 1:
        frame = frame.reset_index(names="date")
    try:
        found = rows(frame)
    except ValueError as error:
        found = rows(frame, dates=re.search(r"column '(\w+)'.*dates=", str(error))[1])
    assert_close(found, rows(clean))


def test_columns_of_years_and_months():
    clean = monthly().drop(pd.period_range("2003-01", "2003-12", freq="M"))
    frame = clean.assign(year=clean.index.year, month=clean.index.month).reset_index(drop=True)
    assert_close(rows(frame), rows(clean))
    with pytest.raises(ValueError, match="'month' with its year is not increasing"):
        rows(frame.sort_values(["year", "month"], ascending=[True, False]))


def test_a_column_of_years_shows_its_gaps():
    frame = (
        monthly()
        .assign(yyyy=np.arange(1900, 2020))
        .drop(pd.Period("2004-01"))
        .reset_index(drop=True)
    )
    assert len(rows(frame)) == 117


@pytest.mark.parametrize("lag", [0, 1])
def test_rows_that_are_not_dated_like_the_rest_are_named(lag):
    frame = monthly().set_axis(monthly().index.strftime("%Y%m").astype(int))
    cases = {
        "2000, at position 120": pd.concat([frame, frame[:10].set_axis(range(2000, 2010))]),
        "'Transform:', at position 0": pd.concat(
            [
                frame[:1].set_axis(["Transform:"]),
                monthly().set_axis(SPELLINGS["%m/%d/%Y"](monthly().index)),
            ]
        ),
        "'units'": pd.read_csv(
            io.StringIO("date,y,x\nunits,1,1\n" + frame.to_csv(header=False)), index_col=0
        ),
    }
    for message, data in cases.items():
        with pytest.raises(ValueError, match=f"row labelled {message}"):
            npr.NPRegression.from_formula("y ~ x", data, lag=lag)


@pytest.mark.parametrize("name", ["lifetime", "year_built", "yearly_bonus", "periodic"])
def test_an_unused_column_that_is_not_time_is_ignored(name):
    frame = monthly().reset_index(drop=True)
    assert_close(
        rows(frame.assign(**{name: np.random.default_rng(0).integers(1800, 2100, 120)})),
        rows(frame),
    )


def test_a_blank_day_is_a_holiday_but_scattered_holes_are_refused():
    frame = monthly(1000).set_axis(pd.bdate_range("2010", periods=1000))
    closed = np.arange(1000) % 25 == 7
    blank = frame.mask(np.c_[closed, closed])
    for interface in ("pandas", "formula"):
        assert_close(
            build("predictive", interface, blank, horizon=63).endog,
            build("predictive", interface, frame[~closed], horizon=63).endog,
        )
    assert len(build("regression", "formula", frame, subset=~closed).endog) == 919
    with pytest.raises(ValueError, match=r"'y' is missing in 40 scattered places.*drop their rows"):
        build("predictive", "formula", blank.assign(x=frame["x"]), horizon=20)


def test_polars_dates_keep_their_zone():
    frame = monthly().drop(pd.period_range("2003-01", "2003-12", freq="M"))
    zoned = frame.to_timestamp().tz_localize("Europe/London").reset_index(names="date")
    for options in ({}, {"dates": "date"}, {"dates": "date", "freq": "M"}):
        assert_close(rows(pl.from_pandas(zoned), **options), rows(frame))


@pytest.mark.parametrize("ordered", [True, False])
def test_other_libraries_categories(ordered):
    frame = (
        monthly()
        .reset_index(drop=True)
        .assign(x=pd.Categorical(np.resize([30, 10, 20], 120), [30, 20, 10], ordered))
    )
    table = pa.Table.from_pandas(frame)
    others = [table, table.to_pandas(types_mapper=pd.ArrowDtype)]
    if ordered:
        others.append(
            pl.DataFrame(
                {
                    "y": frame["y"],
                    "x": pl.Series(
                        frame["x"].astype(str).tolist(), dtype=pl.Enum(["30", "20", "10"])
                    ),
                }
            )
        )
    expected = npr.NPRegression.from_formula("y ~ x", frame).fit(0.3).fittedvalues
    for other in others:
        assert_close(npr.NPRegression.from_formula("y ~ x", other).fit(0.3).fittedvalues, expected)
        assert_close(
            npr.NPRegression(np.asarray(other["y"]), other["x"]).fit(0.3).fittedvalues, expected
        )


INDEXES = {
    "third Fridays": pd.date_range("2000", periods=125, freq="WOM-3FRI"),
    "30 days": pd.date_range("2000", periods=125, freq="30D"),
    "a skipped midnight": pd.date_range(end="2018-11-06", periods=125).tz_localize(
        "America/Sao_Paulo", nonexistent="shift_forward"
    ),
    "own holidays": pd.date_range(
        "2021-07-01",
        periods=125,
        freq=pd.offsets.CustomBusinessDay(holidays=["2021-12-20", "2021-09-06"]),
    ),
    "dateutil": pd.date_range("2020-11-27", periods=125, tz=tz.gettz("Europe/Paris")),
    "a fixed offset named CET": pd.date_range(
        "2020-11-27", periods=125, tz=datetime.timezone(datetime.timedelta(hours=1), "CET")
    ),
}


@pytest.mark.parametrize("name", INDEXES)
def test_forecasts_keep_the_indexs_own_calendar_even_once_saved(name):
    index = INDEXES[name]
    results = npr.NPAutoReg(monthly()["x"].set_axis(index[:120])).fit()
    for each in (results, pickle.loads(pickle.dumps(results))):
        assert list(map(str, each.forecast(5, reps=10).index)) == list(map(str, index[120:]))


def test_timedelta_levels_are_saved():
    frame = monthly().assign(x=pd.Categorical(pd.to_timedelta(np.arange(120) % 3, "D")))
    results = npr.NPRegression.from_formula("y ~ x", frame).fit()
    pd.testing.assert_series_equal(
        pickle.loads(pickle.dumps(results)).get_curve().predicted_mean,
        results.get_curve().predicted_mean,
    )


def test_a_start_is_read_as_people_mean_it():
    def first(frame, start, **options):
        return npr.backtest(
            build("predictive", "formula", frame, **options), start=start, end=start
        ).forecasts.index[0]

    frame = monthly()
    assert first(frame, 2008) == pd.Period("2008-01")
    assert first(frame.reset_index(names="date"), "2008-03") == 98
    assert first(frame.set_axis(np.arange(1900, 2020)), "1965") == 1965
    assert first(frame.set_axis(frame.index.strftime("%Y%m").astype(int)), "200801") == 200801
    with pytest.raises(ValueError, match="could be a year or a position"):
        first(monthly(2100).set_axis(pd.bdate_range("2010", periods=2100)), 2015)


def test_advice_on_a_formula_works():
    frame = monthly().rename(columns={"x": "10yr"})
    with pytest.raises(ValueError, match=r"write Q\('10yr'\)"):
        npr.NPRegression.from_formula("y ~ 10yr", frame)
    with pytest.raises(ValueError, match=r"'foo'.*Define it, or pass eval_env"):
        npr.NPRegression.from_formula("y ~ foo(y)", frame)

    class Wrapped(npr.NPRegression):
        @classmethod
        def from_formula(cls, formula, data):
            return super().from_formula(formula, data, lag=1)

    factor = 3
    expected = factor * frame["y"].to_numpy()[:, None]
    assert_close(Wrapped.from_formula("y ~ I(factor * y)", frame).exog, expected[:-1])
    assert_close(
        npr.NPRegression.from_formula("y ~ I(k * y)", frame, eval_env={"k": 3}).exog, expected
    )
