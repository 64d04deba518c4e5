"""Restrictions, several steps, quantiles, combinations, anyone's forecasts and tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from samples import assert_close, monthly
from scipy import stats
from statsmodels.iolib.summary2 import summary_col

import nprecur as npr

DATA = npr.datasets.load_returns()[:200]


def run(predictor="dp", data=DATA, horizon=1, **options):
    model = npr.NPPredictiveRegression.from_formula(f"ret ~ {predictor}", data, horizon=horizon)
    return npr.backtest(model, **{"start": 150, "progress": False} | options)


@pytest.fixture(scope="module")
def tests():
    return {name: run(name, horizon=3) for name in ("dp", "rf", "ret")}


def test_a_sign_and_a_floor():
    free = run().forecasts
    assert (free["ols"] != free["historical"]).all()
    assert_close(run(sign=1).forecasts["ols"], free["ols"])
    for name in ("kernel", "ols"):
        assert_close(run(sign={"dp": -1}).forecasts[name], free["historical"])
        assert_close(run(floor=0.005).forecasts[name], free[name].clip(lower=0.005))
    with pytest.raises(ValueError, match="sign must be 1 or -1"):
        run(sign=0)


def test_an_end_and_workers_change_no_forecast():
    whole = run(start=60, refit=7).forecasts
    pd.testing.assert_frame_equal(run(start=60, end="1960", refit=7).forecasts, whole[:"1960"])
    pd.testing.assert_frame_equal(run(start=60, refit=7, n_jobs=2).forecasts, whole)


@pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
def test_several_steps_of_an_autoregression():
    x = monthly()["x"]
    table = npr.backtest(npr.NPAutoReg(x), start=112, steps=4).forecasts
    assert_close(table[["actual", "no_change"]].T, [x[116:], x[112:116]])
    assert_close(
        table["kernel"].iloc[0], npr.NPAutoReg(x[:113]).fit().forecast(4, reps=1000).iloc[-1]
    )
    assert_close(table["ols"].iloc[0], sm.tsa.AutoReg(x[:113], 1).fit().forecast(4).iloc[-1])
    with pytest.raises(ValueError, match="needs an autoregression"):
        run(steps=2)


@pytest.mark.filterwarnings("ignore:The data can hardly")
@pytest.mark.parametrize("job", ["terms", "lags", "restricted", "combined"])
def test_no_look_ahead(job):
    def forecasts(data):
        if job == "lags":
            return npr.backtest(npr.NPAutoReg(data["rf"], "cv"), start=170, refit=40).forecasts
        if job == "terms":
            return run(
                "s(trend(), by=dp) + s(rf) + lag(ret, 1)", data, start=170, refit=4
            ).forecasts
        members = [
            run(name, data, 3, start=170, sign=1, floor=0, quantiles=[0.1]) for name in ("dp", "rf")
        ]
        test = npr.combine(members, "dmspe", discount=0.9) if job == "combined" else members[0]
        return test.forecasts.assign(
            weight=npr.economic_value(test, 5, costs=0.01).weights["kernel", 5]
        )

    changed = DATA.copy()
    changed.iloc[181:] = DATA.iloc[181:].to_numpy()[::-1] * 1.5
    first, second = (forecasts(data).drop(columns="actual") for data in (DATA, changed))
    pd.testing.assert_frame_equal(first[:11], second[:11])
    assert not first[11:].equals(second[11:])


def test_results_own_their_state():
    bw = np.array([0.01])
    test, again = (run(fit_kwds={"bw": given}) for given in (bw, [0.01]))
    bw[0], test.forecasts = 1.0, test.forecasts[:3]
    assert_close(npr.economic_value(test).fee, npr.economic_value(again).fee)
    assert str(test.summary()) == str(again.summary())
    with pytest.raises(ValueError, match="constant"):
        run(data=DATA.assign(ret=0.1))


@pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
def test_quantiles():
    test = run(quantiles=[0.2])
    table, known = test.forecasts, DATA[:151]
    assert_close(
        table["q0.2"].iloc[0],
        npr.NPPredictiveRegression(known["ret"], known["dp"])
        .fit()
        .predict_quantile(known["dp"][-1:], [0.2]),
    )
    linear = sm.QuantReg(
        known["ret"].to_numpy()[1:], sm.add_constant(known["dp"].to_numpy()[:-1])
    ).fit(0.2)
    assert table["linear_q0.2"].iloc[0] == pytest.approx(
        linear.predict([1, known["dp"].iloc[-1]])[0], abs=2e-4
    )
    errors = table["actual"] - table["historical_q0.2"]
    breaches = (errors < 0).sum()
    ratio = 2 * np.diff(stats.binom.logpmf(breaches, 49, [0.2, breaches / 49]))[0]
    pairs = pd.crosstab((errors < 0).to_numpy()[:-1], (errors < 0).to_numpy()[1:])
    clustering = stats.chi2_contingency(pairs, False, "log-likelihood")[0]
    expected = [
        np.maximum(0.2 * errors, -0.8 * errors).mean(),
        breaches / 49,
        stats.chi2.sf(ratio, 1),
        stats.chi2.sf(ratio + clustering, 2),
    ]
    assert_close(test.quantile_scores.loc[0.2, "historical"], expected)
    assert "P Kupiec" in str(test.summary())


@pytest.mark.parametrize("method", ["mean", "median", "trimmed", "dmspe"])
def test_combinations(tests, method):
    members = pd.DataFrame({name: test.forecasts["ols"] for name, test in tests.items()})
    expected = members.mean(axis=1) if method == "mean" else members.median(axis=1)
    if method == "dmspe":
        squares = members.sub(tests["dp"].forecasts["actual"], axis=0).to_numpy() ** 2
        weights = np.array(
            [
                1 / (0.8 ** np.arange(t - 2)[::-1] @ squares[: t - 2]) if t > 2 else np.ones(3)
                for t in range(len(members))
            ]
        )
        expected = (members * weights).sum(axis=1) / weights.sum(axis=1)
    combined = npr.combine(
        tests, method, start="1960", **({"discount": 0.8} if method == "dmspe" else {})
    )
    assert_close(combined.forecasts["ols"], expected["1960":])
    assert "of 3 forecasts" in str(combined.summary())


def test_what_cannot_be_combined(tests):
    for other, message in (
        (run(), "different horizons"),
        (run(data=DATA * 2, horizon=3), "outcomes differ"),
        (run(horizon=3, start=60, end=70), "share no origin"),
    ):
        with pytest.raises(ValueError, match=message):
            npr.combine([tests["dp"], other])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sheet", "first", "spans", "discount"),
    [
        (
            "Monthly",
            "1926-12",
            {
                ("1956-12", "2010-11"): (0.42, 0.40, 0.49),
                ("2010-12", "2022-11"): (-0.27, -0.07, -0.28),
            },
            0.75,
        ),
        ("Quarterly", "1947Q1", {("1964Q4", "2005Q3"): (3.52, 2.86, 3.49)}, 0.9),
    ],
)
def test_combined_forecasts_of_the_equity_premium(data_folder, sheet, first, spans, discount):
    data = npr.datasets.read_goyal_welch(data_folder / "goyal_welch_2022.xlsx", sheet)
    data = data.assign(infl=data["infl"].shift()).drop(
        columns=["rf", "csp", "cay"], errors="ignore"
    )[first:]
    start = pd.Period(next(iter(spans))[0]) - (120 if sheet == "Monthly" else 40)
    options = {
        "start": start,
        "refit": 1000,
        "progress": False,
        "fit_kwds": {"bw": np.inf, "bw_var": np.inf},
    }
    members = [
        npr.backtest(npr.NPPredictiveRegression(data["ret"], data[name], leave_out=0), **options)
        for name in data.columns.drop("ret")
    ]
    for (start, end), expected in spans.items():
        methods = {"mean": {}, "median": {}, "dmspe": {"discount": discount}}
        tables = [
            npr.combine(members, method, start=start, end=end, **own).forecasts
            for method, own in methods.items()
        ]
        # This benchmark counts the first return too, which no model can use as an outcome.
        found = [
            100
            * npr.evaluate(each["actual"], each["ols"], data["ret"].expanding().mean())[
                "r2_oos"
            ].iloc[0]
            for each in tables
        ]
        assert found == pytest.approx(expected, abs=0.05)


def test_anyones_forecasts(tests):
    table = tests["dp"].forecasts
    found = npr.evaluate(
        table["actual"], table[["ols", "kernel"]][::-1], table["historical"], horizon=3
    )
    own = tests["dp"].evaluate()
    assert_close(
        found.drop(columns="clark_west_pvalue").loc[own.index],
        own.drop(columns="clark_west_pvalue"),
    )
    gains = (table["actual"] - table["historical"]) ** 2 - (table["actual"] - table["ols"]) ** 2
    mean = sm.OLS(gains, np.ones(len(gains))).fit(cov_type="HAC", cov_kwds={"maxlags": 4})
    assert_close(
        found.loc["ols", ["rmse", "diebold_mariano"]],
        [((table["actual"] - table["ols"]) ** 2).mean() ** 0.5, mean.tvalues.iloc[0]],
    )
    late = pd.Series(DATA.index.year > 1961, DATA.index.to_timestamp(), name="late")
    for by in (late, lambda index: index.year > 1961, table.index.year > 1961):
        part = tests["dp"].evaluate(by).loc[True, "ols"]
        assert_close(
            part["r2_oos"],
            npr.evaluate(table["actual"]["1962":], table["ols"], table["historical"])[
                "r2_oos"
            ].iloc[0],
        )
    with pytest.raises(ValueError, match="rows, and the outcomes have 47"):
        npr.evaluate(table["actual"], np.zeros(5), table["historical"])


def test_costs_turnover_and_performance():
    table = run().forecasts
    frame = table[["actual", "historical", "historical_var"]].assign(mine=table["ols"])
    value = npr.economic_value(frame, 4, (0, 1.5), returns="simple", costs=0.01)
    held = (table["ols"] * 0.25 / (table["historical_var"] + table["ols"] ** 2)).clip(0, 1.5)
    traded = (
        (held - (held * (1 + table["actual"]) / (1 + held * table["actual"])).shift())
        .abs()
        .fillna(0)
    )
    earned = held * table["actual"] - 0.01 * traded
    expected = [
        12 * (earned.mean() - 2 * earned.var(ddof=0)),
        12**0.5 * earned.mean() / earned.std(ddof=0),
        12 * traded.mean(),
    ]
    assert_close(value.performance.loc["mine", 4], expected)
    gains = value.utility["mine", 4] - value.utility["historical", 4]
    assert value.fee_se[4] == pytest.approx(12 * gains.sem() / 0.2, rel=0.1)
    assert len(value.plot_wealth().axes[0].lines) == 3
    assert (
        len(npr.economic_value((table["actual"], table["ols"], table["historical"])).weights)
        == 49 - 12
    )
    assert "over historical mean" in str(npr.economic_value(run()).summary())


def test_a_category_leaves_one_gap_in_the_table():
    table = npr.compare_predictors(
        DATA["ret"], DATA[["dp"]].assign(g=np.resize(["a", "b"], 200)), 1, start=190, reps=19
    )
    assert table[:2].isna().sum().to_dict() == dict.fromkeys(table, 0) | {"linearity_pvalue": 1}


def test_fits_side_by_side():
    terms = npr.NPRegression.from_formula("ret ~ s(dp) + rf", DATA, lag=1).fit()
    fits = {"A & B": terms, "IVX": terms.ivx(), "OLS": sm.OLS(DATA["ret"], DATA[["dp"]]).fit()}
    table = npr.compare(fits | {str(k): terms for k in range(9)}, digits=4)
    assert float(table.loc["rf", "A & B"].rstrip("*")) == pytest.approx(
        terms.linear.params["rf"], rel=1e-3
    )
    assert table.loc["rf", "OLS"] == ""
    assert max(map(len, str(table.summary()).splitlines())) <= 80
    latex = table.to_latex(caption="Fits")
    assert (
        latex.count(r"A \& B"),
        latex.count(r"\caption"),
        latex.count(r"\begin{tabular}") > 1,
    ) == (1, 1, True)
    assert "dp" in str(summary_col([terms.ivx(), terms.get_margeff()], stars=True))
