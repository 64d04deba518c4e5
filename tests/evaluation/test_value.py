import numpy as np
import pandas as pd
import pytest
from samples import assert_close, bandwidth

import nprecur as npr
from nprecur.__main__ import main
from nprecur.inference import portfolio

DATA = npr.datasets.load_returns()[:240]


def fit(data=DATA, horizon=1, **options):
    return npr.NPPredictiveRegression(data["ret"], data["dp"], horizon=horizon, **options).fit()


@pytest.mark.parametrize("benchmark", ["ols", "historical"])
@pytest.mark.parametrize("bounds", [None, (0, 1.5)])
def test_the_fee_solves_equation_26(benchmark, bounds):
    results = fit(horizon=6)
    value = npr.economic_value(results, [2, 7], bounds, benchmark)
    simple, x = np.expm1(results.model.endog), results.model.exog[:, 0]
    refit = npr.NPRegression(simple, x, leave_out=6).fit()
    line = np.polyval(np.polyfit(x, simple, int(benchmark == "ols")), x)
    beliefs = {
        "kernel": (refit.fittedvalues, refit.predict_variance()),
        benchmark: (line, np.var(simple - line)),
    }
    for gamma, fee in value.fee_per_horizon.items():
        earned = {}
        for name, (mean, variance) in beliefs.items():
            weights = np.clip(mean / (gamma * (variance + mean**2)), *bounds or (-np.inf, np.inf))
            assert_close(value.weights[name, gamma], weights)
            earned[name] = 1 + weights * simple

        def utility(wealth, aversion=gamma / (1 + gamma)):
            return wealth - aversion / 2 * wealth**2

        assert_close(
            utility(earned["kernel"] - fee).mean(), utility(earned[benchmark]).mean(), 1e-12
        )
        assert utility(earned["kernel"] - fee + 1e-6).mean() > utility(earned[benchmark]).mean()
        assert_close(value.utility["kernel", gamma], utility(earned["kernel"]))
    assert_close(value.fee, value.fee_per_horizon * 2)
    assert value.weights.index.equals(DATA.index[:-6])
    assert "fee is in-sample" in str(value.summary())
    assert_close(
        value.plot().axes[0].lines[1].get_ydata(),
        value.utility["kernel", 7] - value.utility[benchmark, 7],
    )


@pytest.mark.parametrize(
    ("horizon", "fees"),
    [(1, [0.0030, 0.0018, 0.0016]), (36, [0.0787, 0.0437, 0.0393]), (60, [0.0470, 0.0207, 0.0173])],
)
def test_the_papers_convention_on_its_months(data_folder, horizon, fees):
    table = pd.read_csv(data_folder / "us_stocks_sw.csv", index_col="month")["1946-01":"2000-12"]
    data = pd.DataFrame({"ret": table["returns"] / 100, "dp": np.exp(table["dividend"] / 100)})
    data.index = pd.PeriodIndex(data.index, freq="M")
    bills = npr.datasets.read_goyal_welch(data_folder / "goyal_welch_2022.csv")["rf"]
    results = fit(data, horizon, degree=0, leave_out=0 if horizon == 1 else "auto").model.fit(
        bw_var_set=(0, np.inf)
    )
    value = npr.economic_value(results, convention="paper", riskfree=bills)
    np.testing.assert_allclose(value.fee_per_horizon, fees, atol=2e-4, rtol=0)


def test_the_papers_weights():
    results, bills = fit(horizon=3), DATA["rf"].rolling(3).sum().shift(-3).dropna()
    value = npr.economic_value(results, 4, convention="paper", riskfree=DATA["rf"].to_numpy())
    mean, variance = results.fittedvalues, results.predict_variance()
    assert_close(
        value.weights["kernel", 4], (1 - 0.8 * bills) * mean / (0.8 * (variance + mean**2))
    )


@pytest.mark.parametrize("horizon", [1, 4])
@pytest.mark.parametrize("convention", ["riskfree_units", "paper"])
def test_simple_returns_give_what_their_logs_give(horizon, convention):
    options = {"convention": convention, "riskfree": DATA["rf"]}
    logs, simple = fit(horizon=horizon), fit(DATA.assign(ret=np.expm1(DATA["ret"])), horizon)
    for wrap in (lambda results: results, lambda results: npr.backtest(results.model, start=228)):
        expected = npr.economic_value(wrap(logs), **options).utility
        found = npr.economic_value(wrap(simple), returns="simple", **options).utility
        assert_close(found, expected, 1e-6)


def test_a_backtests_investors_are_refitted_at_every_origin():
    value = npr.economic_value(npr.backtest(fit(horizon=3).model, start=230), 5, (0, 1))
    known = fit(DATA[:233], 3).model
    refit = npr.NPRegression(np.expm1(known.endog), known.exog, leave_out=3).fit()
    at = DATA["dp"].to_numpy()[[232]]
    mean, variance = refit.predict(at), refit.predict_variance(at)
    assert_close(
        value.weights["kernel", 5].iloc[2], (mean / (5 * (variance + mean**2))).clip(0, 1)[0]
    )
    assert not value.in_sample
    assert "Out-of-Sample" in str(value.summary())


def test_given_bandwidths_are_kept_and_searched_ones_chosen_again(tmp_path):
    flat = fit().model.fit(np.inf, bw_var=np.inf)
    assert_close(npr.economic_value(flat, benchmark="historical").fee + 1, [1, 1, 1])
    results = fit(horizon=12)
    results.save(tmp_path / "fit")
    assert npr.economic_value(npr.load(tmp_path / "fit")).fee.equals(
        npr.economic_value(results).fee
    )
    held = results.model.fit(bandwidth(results), bw_var=results.bw_var)
    assert not npr.economic_value(held).fee.equals(npr.economic_value(results).fee)


def test_a_regression_at_lag_one_is_the_same():
    lagged = npr.economic_value(npr.NPRegression.from_formula("ret ~ dp", DATA, lag=1).fit())
    pd.testing.assert_frame_equal(lagged.weights, npr.economic_value(fit()).weights)


@pytest.mark.parametrize(
    ("freq", "periods"), [("QE", 4), ("YE", 1), ("W", 52), ("B", 252), ("D", 365)]
)
def test_the_frequency_comes_from_the_dates(freq, periods):
    value = npr.economic_value(fit(DATA.set_axis(pd.date_range("1800", periods=240, freq=freq))))
    assert_close(value.fee, value.fee_per_horizon * periods)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA.assign(ret=100 * DATA["ret"]), {}, "'ret' seems to be in percent.*Divide"),
        (DATA.assign(ret=20 * DATA["ret"] * (np.arange(240) % 3 == 0)), {}, "in percent"),
        (DATA.reset_index(drop=True), {}, "frequency is unknown.*periods_per_year"),
        (DATA, {"convention": "paper"}, "needs riskfree"),
        (
            DATA,
            {"convention": "paper", "riskfree": 100 * DATA["rf"]},
            "riskfree seems to be in percent",
        ),
        (
            DATA,
            {"convention": "paper", "riskfree": DATA["rf"][:100]},
            "riskfree is missing.*1955-05",
        ),
        (DATA, {"convention": "paper", "riskfree": np.zeros(7)}, "riskfree has 7 rows"),
        (DATA, {"gamma": [1, 0]}, "gamma must be"),
        (DATA, {"bounds": (1, 0)}, "bounds must be"),
        (DATA, {"benchmark": "mean"}, "'ols', 'historical'"),
        (DATA, {"periods_per_year": -1}, "periods_per_year must be"),
    ],
)
def test_no_silent_number(data, options, message):
    with pytest.raises(ValueError, match=message):
        npr.economic_value(fit(data), **options)


def test_no_root():
    assert np.isnan(portfolio.fee(np.array([-9.0, 11.0]), np.ones(2), 0.5))
    test = npr.backtest(fit().model, start=100, fit_kwds={"bw": 2e-4, "bw_var": 1e-5})
    value = npr.economic_value(test)
    assert value.weights["kernel", 1].abs().max() > 50
    for ask in (lambda: value.fee, lambda: value.fee_per_horizon, value.summary):
        with pytest.raises(ValueError, match=r"no root at gamma=1.*bounds="):
            ask()


def test_returns_can_be_their_own_predictor():
    returns = DATA["ret"]
    same, copied = (npr.NPPredictiveRegression(returns, x).fit() for x in (returns, returns.copy()))
    assert npr.economic_value(same).fee.equals(npr.economic_value(copied).fee)


def test_other_models_are_refused():
    for model in (npr.NPAutoReg(DATA["ret"]), npr.NPRegression(DATA["ret"], DATA["dp"], lag=2)):
        with pytest.raises(ValueError, match="NPRegression with lag=1"):
            npr.economic_value(model.fit())
    with pytest.raises(TypeError, match="fitted results, a backtest"):
        npr.economic_value(fit().model)


def test_comparing_predictors():
    name = "=a_b & <c>"
    predictors = pd.DataFrame({"dp": DATA["dp"], name: DATA["rf"]})
    table = npr.compare_predictors(DATA["ret"], predictors, [1, 6], start=220, reps=49)
    assert table.index.tolist() == [
        ("dp", 1),
        ("dp", 6),
        (name, 1),
        (name, 6),
        ("Combination", 1),
        ("Combination", 6),
    ]
    results = fit(horizon=6)
    linear = results.ivx()
    expected = [
        results.nobs, bandwidth(results), linear.params["dp"], linear.wald, linear.pvalue,
        *npr.backtest(results.model, start=220).r2_oos,
        results.test_predictability(49).pvalue, results.test_linearity(49).pvalue,
    ]  # fmt: skip
    names = "nobs bw ivx_coef ivx_wald ivx_pvalue r2_oos_kernel r2_oos_ols"
    names += " predictability_pvalue linearity_pvalue"
    assert_close(table.loc[("dp", 6), names.split()], expected)
    combined = npr.combine([table.backtests["dp", 6], table.backtests[name, 6]])
    assert_close(table.loc[("Combination", 6), ["r2_oos_kernel", "r2_oos_ols"]], combined.r2_oos)
    smaller, larger = table["ivx_pvalue"].xs(1, level="horizon").dropna().sort_values()
    assert_close(
        table["ivx_pvalue_adjusted"].xs(1, level="horizon").dropna().sort_values(),
        np.minimum([2 * smaller, max(2 * smaller, larger)], 1),
    )
    assert max(map(len, str(table.summary()).splitlines())) <= 80
    for latex in (table.to_latex(caption="Predictors"), table.summary().as_latex()):
        assert latex.count(r"=a\_b \& \textless{}c\textgreater{}") == 2  # once in each panel
    edited = table.sort_values("bw")[["bw", "ivx_wald"]].assign(note="50%")
    for each in (edited, edited.reset_index(), edited.xs(6, level="horizon")):
        assert r"=a\_b" in each.to_latex()
        assert r"50\%" in each.summary().as_latex()
        assert "'=a_b" in each.to_csv()
    with pytest.raises(ValueError, match="unequal indexes"):
        npr.compare_predictors(DATA["ret"], {"dp": DATA["dp"][::-1]})
    assert "\n'=a_b" in table.to_csv()
    assert "&lt;c&gt;" in table.to_html()
    with pytest.raises(ValueError, match=r"For 'flat' at horizon 1.*constant"):
        npr.compare_predictors(DATA["ret"], predictors.assign(flat=1.0)[["flat"]])


@pytest.mark.slow
def test_the_worked_example(tmp_path, capsys):
    main(["returns", "--output", str(tmp_path)])
    assert "Table 5: in-sample fee" in capsys.readouterr().out
    assert {f"figure{k}.png" for k in range(3, 8)} < {path.name for path in tmp_path.iterdir()}
    table = pd.read_csv(tmp_path / "table5.csv", header=[0, 1], index_col=0)
    data = npr.datasets.load_returns()
    value = npr.economic_value(
        fit(data, 36, degree=0).model.fit(bw_var_set=(0, np.inf)),
        convention="paper",
        riskfree=data["rf"],
    )
    assert_close(table.loc[36, "here"], value.fee_per_horizon)
    with pytest.raises(SystemExit):
        main(["returns", str(tmp_path / "table5.csv")])
    assert "no column of dates" in capsys.readouterr().err
