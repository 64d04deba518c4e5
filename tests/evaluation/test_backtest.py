import naive
import numpy as np
import pandas as pd
import pytest
from samples import assert_close, build, mixed, monthly

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")


def predictive(frame, formula="y ~ x", **options):
    return npr.NPPredictiveRegression.from_formula(formula, frame, **options)


@pytest.mark.parametrize("window", [None, 40])
def test_each_origin_is_a_fit_to_what_was_known(model, window):
    frame, steps = monthly(), 3 if model == "predictive" else 1
    table = npr.backtest(build(model, "formula", frame), start="2008-06", window=window).forecasts
    assert table.index.equals(frame.index[101 : 120 - steps])
    for origin in table.index[::6]:
        known = frame[:origin][-(window or 1000) - steps :]
        results, x = build(model, "formula", known).fit(), known["x"].iloc[-1]
        y, past = results.model.endog, results.model.exog[:, 0]
        line, row = np.polyfit(past, y, 1), table.loc[origin]
        expected = {
            "actual": frame["x" if model == "autoreg" else "y"][origin + 1 : origin + steps].sum(),
            "kernel": results.predict([x]).iloc[0],
            "kernel_var": results.predict_variance([x]).iloc[0],
            "ols": np.polyval(line, x),
            "ols_var": np.var(y - np.polyval(line, past)),
            "historical": y.mean(),
            "historical_var": y.var(),
            "bw": results.bw.iloc[0],
            "bw_var": results.bw_var.iloc[0],
        } | ({"no_change": x} if model == "autoreg" else {})
        assert set(row.index) == {*expected, "extrapolated"}
        assert_close(row[list(expected)], list(expected.values()))
        assert (
            row["extrapolated"]
            == results.get_prediction([x]).summary_frame()["extrapolated"].iloc[0]
        )


def test_between_refits_the_bandwidth_is_held_and_the_data_are_not():
    frame = monthly()
    every, held = (
        npr.backtest(predictive(frame, degree=0), start=100, refit=k).forecasts for k in (1, 5)
    )
    assert_close(held["bw"], every["bw"][::5].repeat(5)[:19])
    y, x = frame["y"].to_numpy(), frame["x"].to_numpy()
    assert_close(
        held["kernel"].iloc[3], naive.fit(y[1:104], x[:103], x[[103]], held["bw"].iloc[3])[0]
    )


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x",
        "y ~ np.exp(standardize(x))",
        "center(y) ~ x",
        "y ~ I(x / x.max())",
        "y ~ x.rank() + g",
        "y ~ C(k, ordered=True)",
    ],
)
@pytest.mark.parametrize("horizon", [1, 4])
def test_no_look_ahead(formula, horizon):
    rng = np.random.default_rng(0)
    frame = monthly(70).assign(g=rng.choice(["p", "q"], 70), k=rng.choice([1, 4, 5], 70))
    frame["y"] /= 20
    changed, origin = frame.copy(), frame.index[60]
    changed.loc[origin + 1 :, ["y", "x"]] *= -3
    changed.loc[origin + 1 :, ["g", "k"]] = "a", 2
    tests = [
        npr.backtest(predictive(f, formula, horizon=horizon), start=59, refit=3)
        for f in (frame, changed)
    ]
    first, second = (test.forecasts.drop(columns="actual") for test in tests)
    pd.testing.assert_frame_equal(first[:origin], second[:origin], check_exact=True)
    assert (first["kernel"] != second["kernel"])[origin + 1 :].any()
    if horizon > 1 and formula in ("y ~ x", "center(y) ~ x"):
        bills = frame["y"] * 0 + 0.003, (frame["y"] * 0 + 0.003).mask(frame.index > origin, 0.01)
        for convention in ("riskfree_units", "paper"):
            weights = [
                npr.economic_value(
                    test,
                    benchmark="historical",
                    convention=convention,
                    riskfree=rf,
                ).weights
                for test, rf in zip([tests[0], tests[1]], bills, strict=True)
            ]
            pd.testing.assert_frame_equal(
                weights[0][:origin], weights[1][:origin], check_exact=True
            )


def test_a_learning_term_is_relearnt_at_each_origin():
    frame, formula = monthly(), "center(y) ~ np.exp(standardize(x))"
    frame = frame.drop(frame.index[[30, 110]])
    row = npr.backtest(predictive(frame[::-1], formula, horizon=2), start="2009-06").forecasts.iloc[
        1
    ]
    assert_close(
        row["kernel"], predictive(frame[:"2009-07"], formula, horizon=2).fit().forecast().iloc[0]
    )
    assert_close(
        row["actual"], frame["y"]["2009-08":"2009-09"].sum() - 2 * frame["y"][:"2009-07"].mean()
    )
    with pytest.raises(ValueError, match="looks ahead"):
        npr.backtest(predictive(frame, "y ~ x.shift(-1)"))


def test_the_automatic_block_is_decided_at_each_origin():
    frame = monthly(200)
    frame.loc["2009":, "y"] += 3 * np.sin(np.arange(92) / 5)
    assert predictive(frame).fit().leave_out > 0
    row = npr.backtest(predictive(frame), start="2008-06", refit=200).forecasts.iloc[0]
    assert_close(row["bw"], predictive(frame[:"2008-06"], leave_out=0).fit().bw.iloc[0])


def test_gaps_and_interfaces():
    frame = monthly()
    frame.iloc[100, 0] = np.nan
    tables = [
        npr.backtest(build("predictive", way, frame), start=90).forecasts
        for way in ("arrays", "pandas")
    ]
    assert list(tables[0].index) == [*range(90, 97), *range(100, 117)]
    assert_close(tables[0], tables[1])
    lagged = npr.backtest(build("regression", "formula", frame), start=90).forecasts
    pd.testing.assert_frame_equal(lagged, npr.backtest(predictive(frame), start=90).forecasts)


@pytest.mark.parametrize(
    ("index", "start"),
    [
        (lambda months: months, pd.Period("2009-03", "M")),
        (lambda months: months, pd.Timestamp("2009-03-15")),
        (lambda months: months.to_timestamp(how="end").normalize(), "2009-03"),
        (lambda months: months.to_timestamp().tz_localize("Asia/Tokyo"), "2009-02-20"),
        (lambda months: months.to_timestamp(), pd.Period("2009-03", "M")),
        (lambda months: months.strftime("%Y%m").astype(int), 200903),
        (lambda months: months.strftime("%Y%m").astype(int), "2009-03"),
        (lambda months: months.astype(str), "2009-03"),
        (lambda months: pd.RangeIndex(1880, 2000), 1990),
        (lambda months: pd.Index([f"row {k}" for k in range(120)]), "row 110"),
        (lambda months: months, 110),
    ],
)
def test_start_is_a_label_a_date_or_a_position(index, start):
    frame = monthly()
    frame.index = index(frame.index)
    assert (
        npr.backtest(predictive(frame), start=start, refit=20).forecasts.index[0]
        == frame.index[110]
    )


def test_statistics():
    test = npr.backtest(predictive(monthly(), horizon=3), refit=10)
    table = test.forecasts
    squares = table[["kernel", "ols", "historical"]].sub(table["actual"], axis=0) ** 2
    assert len(table) == 59
    assert_close(test.r2_oos, 1 - squares.sum()[["kernel", "ols"]] / squares["historical"].sum())
    gains = squares["historical"] - squares["kernel"] + (table["historical"] - table["kernel"]) ** 2
    from statsmodels.regression.linear_model import OLS

    reference = OLS(gains.to_numpy(), np.ones(59)).fit(cov_type="HAC", cov_kwds={"maxlags": 4})
    assert_close(test.clark_west.loc[("kernel", "historical"), "statistic"], reference.tvalues[0])
    assert f"{test.r2_oos['kernel']:.4f}" in str(test.summary())
    drawn = test.plot().axes[0].lines[1].get_ydata()
    assert_close(drawn, (squares["historical"] - squares["kernel"]).cumsum())


def test_a_flat_fit_is_no_evidence():
    test = npr.backtest(predictive(monthly()), fit_kwds={"bw": np.inf, "bw_var": np.inf})
    assert test.clark_west.loc[("kernel", "historical")].tolist() == [0, 0.5]


def test_an_autoregression_meets_the_no_change_forecast():
    test = npr.backtest(npr.NPAutoReg(monthly()["x"], [2, 3]), start=112, refit=5)
    assert list(test.r2_oos.index) == ["kernel", "ols", "no_change"]
    assert_close(test.forecasts["no_change"], monthly()["x"][112:118])
    assert_close(test.forecasts["actual"], monthly()["x"][114:])
    assert {"bw_x.L2", "bw_var_x.L3"} < set(test.forecasts)
    assert "against no change" in str(test.summary())


def test_a_regressor_that_is_constant_for_a_while():
    y, frame, _ = mixed("cu", 60)
    frame.loc[:52, "x0"], frame.loc[:52, "x1"] = 0.0, "d"
    frame.loc[53, "x1"] = "c"
    for exog in (frame, frame["x0"]):
        table = npr.backtest(npr.NPPredictiveRegression(y, exog), start=51).forecasts
        assert_close(table["kernel"][:3], table["historical"][:3])
        assert table["extrapolated"][:3].tolist() == [False, False, True]


def test_the_spelling_of_levels_does_not_matter_at_a_new_one():
    frame = monthly().assign(g=["b", "c"] * 59 + ["new"] * 2)
    tables = [
        npr.backtest(predictive(f, "y ~ x + g"), start=118).forecasts
        for f in (frame, frame.replace({"g": {"b": "z"}}))
    ]
    assert_close(*(table[["kernel", "ols"]] for table in tables))


def test_one_warning_and_a_progress_bar(capsys):
    with pytest.warns(npr.BandwidthWarning, match="9 searches") as caught:
        npr.backtest(predictive(monthly()), start=110, fit_kwds={"bw_set": (5, 6)}, progress=True)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert "9/9" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 3}, "must leave 10 realised rows.*from 2000-11 to 2009-11"),
        ({"start": "2020-01"}, "one outcome after"),
        ({"start": "soon"}, "start must be a date or label"),
        ({"start": 0.5}, "start must be a date or label"),
        ({"window": 4}, "window must be an integer of at least 10"),
        ({"refit": 0}, "refit must be"),
        ({"fit_kwds": {"bandwidth": 1}}, "It takes: bw"),
        ({"fit_kwds": {"bw": -1}}, "bw must be"),
        ({"begin": 5}, "no option 'begin'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        npr.backtest(predictive(monthly()), **options)


def test_what_cannot_be_backtested():
    with pytest.raises(TypeError, match=r"results\.model"):
        npr.backtest(predictive(monthly()).fit())
    with pytest.raises(ValueError, match=r"lag=0.*lag=1"):
        npr.backtest(build("regression", "formula", monthly(), lag=0))
    with pytest.raises(ValueError, match=r"over the limit.*later start"):
        npr.backtest(npr.NPAutoReg(np.random.default_rng(0).random(300_000)))
