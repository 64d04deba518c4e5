"""Trending forecasts, outside regressors, chosen lags, and new data for an old fit."""

import numpy as np
import pandas as pd
import pytest
from samples import ar1, assert_close, build, monthly
from statsmodels.datasets import macrodata

import nprecur as npr
from nprecur.estimators.regression import Regression

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
MACRO = macrodata.load_pandas().data.set_axis(pd.period_range("1959Q1", periods=203, freq="Q"))


def test_a_trending_series_is_forecast_along_its_trend():
    series = np.log(MACRO["realgdp"])
    frame = npr.NPAutoReg(series).fit().get_forecast(12).summary_frame()
    assert frame["mean"].diff().iloc[-1] == pytest.approx(series.diff().mean(), rel=0.1)
    growth = (frame["obs_ci_upper"] - frame["obs_ci_lower"]).diff()[1:]
    assert (growth > 0).all()
    assert growth.iloc[0] < 2 * growth.iloc[1]


def test_a_walk_shows_no_mean_reversion():
    def spread(seed):
        lines = (
            npr.NPAutoReg(ar1(np.random.default_rng(seed), 250, 1.0))
            .fit()
            .plot_drift()
            .axes[0]
            .lines
        )
        return np.ptp(next(line for line in lines if line.get_label() == "Kernel fit").get_ydata())

    assert sum(spread(seed) < 1e-9 for seed in range(12)) >= 9


def test_lags_are_chosen():
    def chosen(seed, third):
        x = np.random.default_rng(seed).standard_normal(400)
        for t in range(3, 400):
            x[t] += 0.4 * x[t - 1] + third * np.cos(2 * x[t - 3])
        return npr.NPAutoReg(x, "cv").lags

    assert [chosen(seed, 0) for seed in range(8)].count([1]) >= 7
    assert [chosen(seed, 1) for seed in range(8)].count([1, 2, 3]) >= 7


def test_outside_regressors_in_an_autoregression():
    formula = npr.NPAutoReg.from_formula("infl ~ unemp", MACRO, lags=2)
    assert formula.exog_names == ["infl.L1", "infl.L2", "unemp"]
    assert_close(npr.NPAutoReg(MACRO["infl"], 2, exog=MACRO["unemp"]).exog, formula.exog)
    terms = npr.NPAutoReg.from_formula(
        "infl ~ s(lag(infl, 1)) + s(lag(unemp, 1))", MACRO, lags=2
    ).fit()
    assert list(terms.linear.params.index) == ["infl.L2"]


def test_future_values_are_matched_by_date_and_needed_only_beyond_the_lag():
    past = MACRO[:-4]
    results = npr.NPRegression.from_formula(
        "infl ~ s(lag(unemp, 2)) + trend()", past, leave_out=0
    ).fit()
    expected = results.predict(
        {"unemp.L2": MACRO["unemp"].to_numpy()[-6:-2], "trend": np.arange(199, 203)}
    )
    assert_close(results.forecast(2), expected[:2])
    for exog in (
        MACRO[::-1],
        MACRO["unemp"],
        MACRO[-4:].to_timestamp(),
        MACRO["unemp"].to_numpy()[-4:-2],
    ):
        assert_close(results.forecast(4, exog=exog), expected)
    assert results.forecast(4, MACRO).index.equals(MACRO.index[-4:])
    for exog in (None, MACRO[-3:]):
        with pytest.raises(ValueError, match=r"needs 'unemp' at 2008Q4.*exog="):
            results.forecast(3, exog)


def test_a_date_regressor_carries_itself_forward():
    frame = monthly().assign(
        date=lambda frame: frame.index.to_timestamp(),
        y=lambda frame: frame["y"] + np.arange(120) / 10,
    )
    results = npr.NPRegression.from_formula("y ~ date", frame, leave_out=0).fit()
    assert_close(
        results.forecast(2), results.predict({"date": pd.to_datetime(["2010-01", "2010-02"])})
    )


@pytest.mark.parametrize("appends", [True, False])
def test_new_data_keep_the_choices_and_need_no_search(model, interface, appends, monkeypatch):
    frame = monthly(160)
    old = build(model, interface, frame[:120]).fit()
    expected = build(
        model, interface, frame if appends else frame[120:], leave_out=old.leave_out
    ).fit(old)
    expected.bw_var  # noqa: B018
    monkeypatch.setattr(Regression, "_choose", None)
    new = [frame[120:]]
    if interface == "arrays":
        new = [frame[name].to_numpy()[120:] for name in ("x" if model == "autoreg" else "yx")]
    found = (old.append if appends else old.apply)(*new)
    assert_close(found.fittedvalues, expected.fittedvalues)
    assert_close(found.predict_variance(), expected.predict_variance())
    assert (old.nobs, type(found.fittedvalues)) == (len(old.resid), type(old.fittedvalues))
    assert interface == "arrays" or found.resid.index.equals(expected.resid.index)


def test_appending_to_a_panel_with_weights_categories_and_nested_lags(tmp_path):
    panel = pd.concat(
        {name: monthly(40, seed) for seed, name in enumerate("abc")}, names=["firm", "month"]
    ).reset_index()
    panel = panel.assign(w=1 + panel.index % 3, g=np.resize(["p", "q"], 120))
    options = {"groups": "firm", "dates": "month", "weights": "w"}
    formula, early = "y ~ s(I(x - lag(x, 1))) + g", panel["month"] < "2002-09"
    npr.NPRegression.from_formula(formula, panel[early], **options).fit(0.7).save(
        tmp_path / "fit.npr"
    )
    found = npr.load(tmp_path / "fit.npr").append(panel[~early])
    assert_close(
        found.fittedvalues.sort_index(),
        npr.NPRegression.from_formula(formula, panel, **options).fit(0.7).fittedvalues,
    )
    with pytest.raises(ValueError, match="Duplicate dates"):
        found.append(panel[-1:])
    with pytest.raises(ValueError, match="need the column 'x'"):
        found.append(panel[-1:].drop(columns="x"))
