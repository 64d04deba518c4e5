import naive
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from samples import ar1, assert_close, bandwidth, build, monthly

import nprecur as npr
from nprecur.simulation import AutoregressionDesign, paper_design


def test_one_step_is_the_prediction_at_the_last_value(interface):
    frame = monthly()
    results = build("autoreg", interface, frame).fit()
    prediction, forecast = results.get_prediction(frame["x"].iloc[-1]), results.get_forecast(3)
    assert_close(results.forecast(), prediction.predicted_mean)
    assert_close(np.asarray(forecast.conf_int(0.1))[:1], prediction.conf_int(0.1, obs=True))
    table = forecast.summary_frame()
    assert_close(table[["obs_ci_lower", "obs_ci_upper"]], forecast.conf_int())
    assert_close(table[["mean", "mean_se"]].T, [forecast.predicted_mean, forecast.se_mean])


def test_two_steps_average_over_the_shock_and_do_not_iterate_the_mean():
    series = AutoregressionDesign(lambda x: 2 * np.cos(x)).sample(400)["y"].to_numpy()
    results = npr.NPAutoReg(series).fit()
    y, x, h = series[1:], series[:-1], bandwidth(results)
    reference = naive.Inference(y, x, h, results.bw_var[0])
    shocks = reference.resid_cv / np.sqrt(reference.level(reference.resid_cv, x))
    first = naive.fit(y, x, series[-1:], h)
    deviation = np.sqrt(reference.level(reference.resid_cv, series[-1:]))
    second = naive.fit(y, x, first + deviation * (shocks - shocks.mean()) / shocks.std(), h)
    error = second.std() / 10_000**0.5
    assert results.forecast(2)[1] == pytest.approx(second.mean(), abs=4 * error)
    assert abs(naive.fit(y, x, first, h)[0] - second.mean()) > 10 * error


def test_forecasts_are_seeded():
    results = build("autoreg", "arrays", monthly()).fit()
    np.testing.assert_array_equal(
        results.forecast(5), results.forecast(5, rng=np.random.default_rng(0))
    )
    np.testing.assert_array_equal(results.simulate(5, reps=3), results.simulate(5, reps=3))
    assert (results.forecast(5)[1:] != results.forecast(5, rng=1)[1:]).all()


@pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
def test_forecast_intervals_are_calibrated():
    hits = []
    for seed in range(300):
        series = paper_design("nonlinear_ar", 0.9).sample(306, seed)["y"].to_numpy()
        lower, upper = npr.NPAutoReg(series[:300]).fit().get_forecast(6, reps=500).conf_int().T
        hits.append((lower <= series[300:]) & (series[300:] <= upper))
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.04)  # three errors


def test_simulated_paths_behave_like_the_data():
    x = 3 + ar1(np.random.default_rng(0), 3000, 0.7)
    paths = npr.NPAutoReg(x, degree=1).fit().simulate(300, reps=200, initial=3.0)
    assert paths.shape == (300, 200)
    assert (paths.mean(), paths.std()) == pytest.approx((x.mean(), x.std()), rel=0.03)
    assert np.corrcoef(paths[1:].ravel(), paths[:-1].ravel())[0, 1] == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("options", [{"kernel": "uniform"}, {"degree": 2}])
def test_paths_stay_finite_beyond_the_data(options):
    series = AutoregressionDesign(lambda x: 0.15 * x * x).sample(100)["y"]
    results = npr.NPAutoReg(series, **options).fit(np.inf if "degree" in options else 0.3)
    assert results.simulate(200, reps=50, initial=20.0).abs().max(axis=None) < 1e3


def test_a_longer_lag_forecasts_from_the_right_values():
    x = monthly()["x"].copy()
    results = npr.NPAutoReg(x, [3], leave_out=0).fit(0.5)
    assert_close(results.forecast(3), results.predict(x.to_numpy()[-3:]))
    x.iloc[-2] = np.nan
    with pytest.raises(ValueError, match="need 'x' in the 3 periods up to 2009-12"):
        npr.NPAutoReg(x, [3]).fit().forecast(2)


def test_forecasts_start_after_the_last_observed_value():
    x = monthly()["x"]
    padded = npr.NPAutoReg(x.reindex(pd.period_range("2000-01", "2010-06", freq="M"))).fit()
    pd.testing.assert_series_equal(padded.forecast(3), npr.NPAutoReg(x).fit().forecast(3))
    assert padded.simulate(2).index[0] == pd.Period("2010-01")
    with pytest.warns(UserWarning, match="last 6 values are missing"):
        npr.NPAutoReg(np.append(x, np.full(6, np.nan))).fit().forecast()


@pytest.mark.parametrize(
    "call",
    [
        lambda r: r.predict(start=120),
        lambda r: r.predict("2010-01"),
        lambda r: r.predict(pd.Timestamp("2010-01")),
        lambda r: r.get_prediction(pd.period_range("2010-01", periods=2, freq="M")),
    ],
)
def test_predict_points_to_forecast(call):
    with pytest.raises(ValueError, match=r"forecast\(steps\)"):
        call(build("autoreg", "pandas", monthly()).fit())


def test_too_large_a_simulation_is_refused():
    with pytest.raises(ValueError, match="over the limit of 100,000,000"):
        build("autoreg", "arrays", monthly()).fit().forecast(10**6)


def test_unemployment_needs_more_lags_and_the_bill_rate_is_more_volatile_when_high():
    data = sm.datasets.macrodata.load_pandas().data.set_axis(
        pd.period_range("1959Q1", "2009Q3", freq="Q")
    )
    results = npr.NPAutoReg.from_formula("tbilrate", data).fit()
    assert "more lags" in str(npr.NPAutoReg.from_formula("unemp", data).fit().summary())
    assert "more lags" not in str(
        npr.NPAutoReg(ar1(np.random.default_rng(0), 300, 0.5)).fit().summary()
    )
    low, high = results.predict_variance(pd.DataFrame({"tbilrate.L1": [3, 12]}))
    assert high > 5 * low
    assert str(results.forecast().index[0]) == "2009Q4"


@pytest.mark.filterwarnings("ignore:The last 1 values are missing")
def test_the_predictive_forecast_uses_the_latest_predictor(interface):
    frame = monthly()
    frame.iloc[-1] = np.nan
    frame.iloc[-2, 0] = np.nan
    results = build("predictive", interface, frame).fit()
    expected = results.get_prediction(frame["x"].iloc[-2])
    assert_close(results.forecast(), expected.predicted_mean)
    assert_close(results.get_forecast().summary_frame(), expected.summary_frame())
    assert interface == "arrays" or list(results.forecast().index) == [frame.index[-2]]


def test_horizon_one_is_a_regression_at_lag_one():
    predictive = build("predictive", "pandas", monthly(), horizon=1).fit()
    lagged = build("regression", "pandas", monthly()).fit()
    np.testing.assert_array_equal(predictive.conf_int(), lagged.conf_int())
    assert (predictive.resid.index + 1).equals(lagged.resid.index)


def test_a_walks_intervals_allow_for_a_root_below_one():
    series = np.random.default_rng(1).standard_normal(300).cumsum()
    results = npr.NPAutoReg(series).fit()
    at = np.array([series.min(), series.mean()])
    frame = results.get_prediction(at).summary_frame()
    assert_close(frame["mean_bc"], at + np.diff(series).mean())
    assert frame["mean_bc_se"].iloc[0] > 1.5 * frame["mean_bc_se"].iloc[1]


def test_a_falling_trend_is_forecast_through_zero():
    y = np.linspace(20, 0.5, 100) + np.random.default_rng(0).standard_normal(100) / 10
    forecast = npr.NPRegression.from_formula("y ~ trend()", {"y": y}).fit().get_forecast(12)
    lower, upper = np.asarray(forecast.conf_int())[-1]
    assert lower < 0.5 - 12 * 19.5 / 99 < upper < 0
