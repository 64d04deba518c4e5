"""The time axis: order, gaps, subsets and labels."""

import io

import naive
import numpy as np
import pandas as pd
import pytest
from samples import ar1, assert_close, build, monthly

import nprecur as npr

MONTHS = pd.period_range("2000-01", periods=120, freq="M")
STARTS = MONTHS.to_timestamp()
AXES = {
    "periods": MONTHS,
    "month starts": STARTS,
    "month ends": pd.date_range("2000-01", periods=120, freq="ME"),
    "trading month ends": pd.date_range("2000-01", periods=120, freq="BME"),
    "mid-months in a time zone": (STARTS + pd.Timedelta(days=14)).tz_localize("America/New_York"),
    "quarters": pd.date_range("2000-01", periods=120, freq="QE"),
    "quarterly periods": pd.period_range("2000Q1", periods=120, freq="Q"),
    "quarters as text": pd.period_range("2000Q1", periods=120, freq="Q").astype(str),
    "years": pd.date_range("1900", periods=120, freq="YS"),
    "weeks with holidays": pd.date_range("2000-01-07", periods=120, freq="W-FRI")
    - pd.to_timedelta(1 * (np.arange(120) % 17 == 3), "D"),
    "yyyymm": pd.Index(MONTHS.year * 100 + MONTHS.month),
    "yyyymmdd": pd.Index(MONTHS.year * 10_000 + MONTHS.month * 100 + 28),
    "yyyyq": pd.Index(20_000 + np.arange(120) // 4 * 10 + np.arange(120) % 4 + 1),
    "yyyymm as floats": pd.Index(MONTHS.year * 100.0 + MONTHS.month),
    "yyyymm as text": MONTHS.strftime("%Y%m"),
    "text with slashes": STARTS.strftime("%Y/%m/%d"),
    "text with offsets": STARTS.tz_localize("Europe/London").astype(str),
    "text": MONTHS.astype(str),
    "date objects": pd.Index(STARTS.date),
    "arrow dates": pd.Index(STARTS.date, dtype="date32[pyarrow]"),
    "integer years": pd.Index(np.arange(1900, 2020)),
}


def on_axis(model, interface, frame, **options):
    """Arrays have no index, so they get it through dates=."""
    return build(
        model,
        interface,
        frame,
        **options,
        **({"dates": frame.index} if interface == "arrays" else {}),
    )


def expected_rows(model, frame):
    """y, x, and the period of each row, from a complete frame with NaN in its gaps."""
    y, x = frame.to_numpy().T
    y, x, t = naive.horizon_pairs(
        x if model == "autoreg" else y, x, 3 if model == "predictive" else 1
    )
    return y, x, t if model == "predictive" else t + 1


@pytest.mark.parametrize("axis", AXES)
def test_no_pair_horizon_or_block_spans_an_absent_period(model, interface, axis):
    frame, absent = monthly().set_axis(AXES[axis]), np.isin(np.arange(120), [30, 61, 62])
    y, x, t = expected_rows(model, frame.mask(np.c_[absent, absent]))
    built = on_axis(model, interface, frame[~absent], leave_out=4)
    assert_close(built.endog, y)
    assert_close(built.exog[:, 0], x)
    assert_close(built.cv(0.3), naive.cv(y, x, 0.3, leave_out=4, t=t))
    if interface != "arrays":
        assert built.fit().resid.index.equals(frame.index[t])


def test_missing_values_and_subsets_are_gaps_too(model):
    frame, hole = monthly(), np.isin(np.arange(120), [30, 61, 62])
    blanked = frame.mask(np.c_[hole, hole])
    y, x, t = expected_rows(model, blanked)
    subsets = (
        ~hole,
        pd.Series(~hole, frame.index),
        list(frame.index[~hole]),
        frame.index[~hole].astype(str),
    )
    models = [
        build(model, interface, blanked, leave_out=4)
        for interface in ("arrays", "pandas", "formula")
    ]
    models += [
        build(model, "formula", frame, leave_out=4, subset=s, missing="raise") for s in subsets
    ]
    for built in models:
        assert_close(built.cv(0.3), naive.cv(y, x, 0.3, leave_out=4, t=t))


def test_one_interior_nan_in_eighty_rows_leaves_77_pairs(interface):
    frame = monthly(80)
    frame.iloc[40] = np.nan
    assert build("autoreg", interface, frame).fit().nobs == 77


def test_a_longer_lag_pairs_by_period():
    frame = monthly().drop(MONTHS[50])
    built = npr.NPRegression.from_formula("y ~ x", frame, lag=3)
    expected = pd.concat([frame["y"], frame["x"].shift(3, "M")], axis=1).dropna().sort_index()
    assert_close(np.column_stack([built.endog, built.exog]), expected)


@pytest.mark.parametrize(
    ("subset", "message"),
    [
        ([True, False], "2 entries"),
        (["1999-01"], "not in the data's index"),
        (pd.Series([True] * 120), "unequal"),
        (np.arange(120) % 2, r"astype\(bool\)"),
    ],
)
def test_a_subset_that_does_not_fit_is_refused(subset, message):
    with pytest.raises(ValueError, match=message):
        npr.NPRegression.from_formula("y ~ x", monthly(), subset)


@pytest.mark.parametrize("axis", AXES)
def test_dates_in_any_order_give_the_sorted_result(model, interface, axis):
    frame = monthly().set_axis(AXES[axis])
    expected = on_axis(model, interface, frame).fit()
    for rows in (frame[::-1], frame.sample(frac=1, random_state=0)):
        results = on_axis(model, interface, rows).fit()
        np.testing.assert_array_equal(results.fittedvalues, expected.fittedvalues)
        assert_close(results.bse, expected.bse)
        assert interface == "arrays" or results.resid.index.equals(expected.resid.index)


def test_a_same_period_fit_keeps_the_input_order_and_still_knows_time():
    frame = monthly().sample(frac=1, random_state=0)
    shuffled, ordered = (
        npr.NPRegression.from_formula("y ~ x", f, leave_out=3).fit() for f in (frame, monthly())
    )
    assert shuffled.bse.index.equals(frame.index)
    assert_close(shuffled.bse.sort_index(), ordered.bse)
    assert str(shuffled.summary()) == str(ordered.summary())


def test_duplicate_dates_are_refused_wherever_time_is_used(model, interface):
    frame = monthly().set_axis(MONTHS.insert(10, MONTHS[9])[:-1])
    with pytest.raises(ValueError, match="Duplicate dates: 2000-10"):
        on_axis(model, interface, frame)
    with pytest.raises(ValueError, match="Duplicate dates"):
        on_axis("regression", interface, frame, lag=0, leave_out=2)
    with pytest.raises(ValueError, match="Duplicate dates"):
        on_axis("regression", interface, frame, lag=0).fit(cov_type="HAC")


@pytest.mark.parametrize(
    "axis", ["month starts", "periods", "text", "date objects", "yyyymm", "yyyyq"]
)
def test_a_date_column_out_of_order_must_be_named(model, axis):
    frame = monthly().assign(date=AXES[axis])[::-1].reset_index(drop=True)
    with pytest.raises(ValueError, match=r"'date' is not increasing.*dates="):
        build(model, "formula", frame)
    results = build(model, "formula", frame, dates="date").fit()
    np.testing.assert_array_equal(
        results.fittedvalues, build(model, "formula", monthly()).fit().fittedvalues
    )
    assert results.resid.index[0] == AXES[axis][0 if model == "predictive" else 1]


@pytest.mark.parametrize(
    "labels",
    [
        *(
            STARTS.strftime(form)
            for form in ("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%b %Y", "%b-%y", "%d-%b-%Y", "%Ym%m")
        ),
        pd.bdate_range("2021-01-04", periods=120).strftime("%m/%d/%Y"),
        pd.Index(2000 + np.arange(120) / 12),
        pd.Index(STARTS.year),
    ],
)
@pytest.mark.parametrize("as_index", [True, False])
def test_dates_in_a_local_form_are_read_or_refuse_reversed_rows(model, labels, as_index):
    frame = monthly().reset_index(drop=True)
    dated = frame.set_axis(labels) if as_index else frame.assign(date=labels)
    expected = build(model, "formula", frame).fit().cv
    assert build(model, "formula", dated).fit().cv == expected
    if as_index and labels.is_unique:
        assert build(model, "formula", dated[::-1]).fit().cv == expected
        return
    with pytest.raises(ValueError, match=r"is not increasing.*dates="):
        build(model, "formula", dated[::-1])


def test_stacked_firms_are_not_one_series():
    panel = pd.MultiIndex.from_product([list("abc"), range(1960, 2000)])
    assert len(npr.NPAutoReg(monthly()["x"].set_axis(panel)).endog) == 117
    with pytest.raises(ValueError, match=r"panel.*groups="):
        npr.NPAutoReg(monthly()["x"].set_axis(panel.get_level_values(1)))


def test_a_subset_can_pick_one_firm_from_a_panel(model):
    panel = pd.concat({"a": monthly(seed=1), "b": monthly()}, names=["firm", "month"]).reset_index()
    results = build(model, "formula", panel, dates="month", subset=panel["firm"] == "b").fit()
    expected = build(model, "formula", monthly().rename_axis("month")).fit()
    pd.testing.assert_series_equal(results.bse, expected.bse)
    if model != "regression":
        pd.testing.assert_series_equal(results.forecast(), expected.forecast())


def test_a_date_column_shows_gaps_that_the_index_has_lost(model):
    dated = monthly().drop(MONTHS[50:55])
    results = build(model, "formula", dated.reset_index(names="month")).fit()
    np.testing.assert_array_equal(
        results.fittedvalues, build(model, "formula", dated).fit().fittedvalues
    )
    assert "Time axis: column 'month', in months" in str(results.summary())


@pytest.mark.parametrize("footer", [",,", "Source: made up,,"])
@pytest.mark.parametrize("axis", ["yyyymm", "text"])
@pytest.mark.parametrize("reading", ["index", "column"])
def test_a_files_blank_or_footer_row_changes_nothing(model, footer, axis, reading):
    frame = monthly().set_axis(AXES[axis]).rename_axis("date").round(6)
    file = io.StringIO(frame[::-1].to_csv() + footer)
    if reading == "index":
        results = build(model, "formula", pd.read_csv(file, index_col="date")).fit()
    else:
        results = build(model, "formula", pd.read_csv(file), dates="date").fit()
    expected = build(model, "formula", frame).fit()
    np.testing.assert_array_equal(results.fittedvalues, expected.fittedvalues)
    assert "Time axis" in str(results.summary())
    if model != "regression":
        np.testing.assert_array_equal(results.forecast(), expected.forecast())


def test_one_duplicate_does_not_turn_a_series_into_a_cross_section():
    frame = monthly(300).assign(y=ar1(np.random.default_rng(5), 300, 0.8))
    with pytest.raises(ValueError, match=r"autocorrelated.*Duplicate dates: 2024-12"):
        npr.NPRegression.from_formula("y ~ x", pd.concat([frame, frame[-1:]])).fit()


def test_a_thinned_integer_index_names_its_remedy():
    with pytest.raises(ValueError, match=r"0 usable rows.*reset_index"):
        npr.NPAutoReg(monthly().reset_index(drop=True)["x"][::3])


def test_an_automatic_block_does_not_rest_on_rows_out_of_order():
    frame = monthly(300).assign(y=ar1(np.random.default_rng(5), 300, 0.8)).reset_index(names="date")
    with pytest.raises(ValueError, match=r"autocorrelated, so the fit needs a time axis.*dates="):
        npr.NPRegression.from_formula("y ~ x", frame[::-1].reset_index(drop=True)).fit()


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([f"firm {k}" for k in range(120)]),
        pd.Index(np.arange(120) % 7),
        pd.Index(np.random.default_rng(0).permutation(120) * 1000),
        pd.Index(np.arange(120) * 10**15),
        pd.Index(np.linspace(0, 1, 120)),
        STARTS[np.arange(120) % 12],
        STARTS.where(np.arange(120) != 5),
    ],
)
def test_a_cross_section_works_with_any_index(index):
    frame = (
        monthly()
        .assign(y=lambda frame: frame["y"].shift(-1).fillna(0), born=STARTS[::-1])
        .set_axis(index)
    )
    results = npr.NPRegression.from_formula("y ~ x", frame).fit()
    assert results.resid.index.equals(index)
    assert_close(
        results.bse,
        npr.NPRegression(frame["y"].to_numpy(), frame["x"].to_numpy(), leave_out=0).fit().bse,
    )
    assert "No. Observations:,120" in results.summary().as_csv()


def test_weekends_and_holidays_are_not_gaps_unless_freq_says_so(model, interface):
    frame = monthly().set_axis(pd.bdate_range("2021-01-04", periods=121).delete(50))
    lost = 3 if model == "predictive" else 1
    assert on_axis(model, interface, frame).fit().nobs == 120 - lost
    assert on_axis(model, interface, frame, freq="B").fit().nobs == 120 - 2 * lost
    assert on_axis(model, interface, frame[:50], freq="D", leave_out=0).fit().nobs == 50 - 10 * lost


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"freq": "fortnight"}, "freq must be"),
        ({"freq": "Y"}, "Duplicate dates"),
        ({"dates": "when"}, "names no column"),
        ({"dates": [1, 2]}, "one date for each"),
        ({"dates": ["soon"] * 120}, r"'soon'.*pd\.to_datetime"),
        ({"dates": STARTS.where(np.arange(120) != 5)}, "position 5 is missing"),
        ({"dates": range(120), "freq": "M"}, "freq needs dates"),
    ],
)
def test_a_time_axis_that_cannot_be_read(model, options, message):
    with pytest.raises(ValueError, match=message):
        build(model, "formula", monthly(), **options)


@pytest.mark.parametrize(
    ("axis", "described"),
    [
        ("periods", "index, in months, 2000-02 to 2009-12"),
        ("quarters", "in quarters"),
        ("integer years", "in years"),
    ],
)
def test_the_summary_names_the_time_axis(axis, described):
    assert described in str(
        build("autoreg", "pandas", monthly().set_axis(AXES[axis])).fit().summary()
    )


CONTINUING = {name: axis for name, axis in AXES.items() if name != "text with offsets"}
CONTINUING |= {
    "hours across a clock change": pd.date_range(
        "2021-03-09 06:00", periods=120, freq="h", tz="America/New_York"
    ),
    "business days": pd.DatetimeIndex(list(pd.bdate_range("2021-01-04", periods=120))),
    "days as periods": pd.period_range("2021-01-04", periods=120, freq="D"),
    "row numbers": pd.RangeIndex(120),
}


@pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
@pytest.mark.parametrize("axis", CONTINUING)
@pytest.mark.parametrize("interface", ["pandas", "formula"])
def test_forecast_labels_continue_the_index(interface, axis):
    frame = monthly().set_axis(CONTINUING[axis])
    forecast = build("autoreg", interface, frame.iloc[:-5]).fit().forecast(5, reps=10)
    assert list(forecast.index) == list(frame.index[-5:])
    assert build("predictive", interface, frame).fit().forecast().index[0] == frame.index[-1]


@pytest.mark.parametrize(
    "index",
    [pd.bdate_range("2021-01-04", periods=121).delete(50), [f"row {k}" for k in range(120)]],
)
def test_forecasts_count_steps_where_there_is_no_frequency(index):
    forecast = build("autoreg", "pandas", monthly().set_axis(index)).fit().forecast(3)
    assert forecast.index.equals(pd.RangeIndex(1, 4, name="step"))
