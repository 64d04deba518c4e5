"""Dependent errors beside a trending regressor, and spurious regression."""

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ar1, assert_close
from scipy.signal import lfilter
from statsmodels.datasets import macrodata

import nprecur as npr
from nprecur.estimators.autoregression import Autoregression
from nprecur.inference.covariances import Channel, Loadings, Stationary


def notes(results):
    return " ".join(results.summary().extra_txt.split()).split("[")[1:]


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.lists(st.floats(-0.3, 0.3), min_size=1, max_size=3))
def test_covariances_applied_by_filters_are_the_dense_ones(seed, coefficients):
    rng, coefficients = np.random.default_rng(seed), np.array(coefficients)
    periods, scales, columns = (
        rng.permutation(rng.integers(1, 4, 40).cumsum()),
        rng.random(40),
        rng.standard_normal((40, 3)),
    )
    dense = naive.autocovariances(coefficients, 2.0, 120)[
        abs(periods[:, None] - periods)
    ] * np.outer(scales, scales)
    process = Autoregression(coefficients, 2.0, np.eye(len(coefficients)))
    found = Stationary(periods, scales, process.one_sided_taps(), coefficients, 200)
    assert_close(found.times(columns), dense @ columns)
    assert_close(found.quadratic(columns), naive.errors(columns.T, dense) ** 2)

    origins, sizes, taps = np.sort(periods), rng.random(130), np.append(0, rng.random(4))
    loadings = np.array(
        [np.convolve(np.eye(130)[origin], taps)[:130] * sizes for origin in origins]
    )
    assert_close(
        Loadings(origins, [Channel(sizes, taps)]).times(columns), loadings @ loadings.T @ columns
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("regressor", "mean", "feedback", "scale", "most_error"),
    [
        ("drift", np.positive, [0.7], 1.0, 0.6),
        ("time", lambda x: np.sin(6 * x), [0.7], 0.5, 0.2),
        ("walk", lambda x: 0.3 * x, [0] * 11 + [0.8], 1.0, 0.2),
        ("time", lambda x: np.sin(30 * x), [0], 0.3, 0.0125),
    ],
)
def test_intervals_cover_when_neighbours_in_x_are_neighbours_in_time(
    regressor, mean, feedback, scale, most_error
):
    def outcome(seed):
        rng = np.random.default_rng(seed)
        x = (
            np.arange(200) / 200
            if regressor == "time"
            else (rng.standard_normal(200) + (regressor == "drift")).cumsum()
        )
        results = npr.NPRegression(
            mean(x)
            + scale * lfilter([1], [1, *np.negative(feedback)], rng.standard_normal(500))[300:],
            x,
        ).fit()
        at = np.sort(x)[20:-19:20]
        lower, upper = results.get_prediction(at).conf_int().T
        return np.mean((lower < mean(at)) & (mean(at) < upper)), results.ase(mean)

    coverage, error = np.mean([outcome(seed) for seed in range(100)], axis=0)
    assert 0.87 < coverage < 0.99
    assert error < most_error


def test_consumption_on_income():
    results = npr.NPRegression.from_formula(
        "np.log(realcons) ~ np.log(realdpi)", macrodata.load_pandas().data
    ).fit()
    assert results.df_model < 10
    assert results.leave_out > 0
    assert 0 <= results.recurrence().beta <= 1
    assert any("drifts, so it is not recurrent" in note for note in notes(results))


@pytest.mark.slow
def test_only_unrelated_walks_are_called_spurious():
    def outcome(seed, related):
        rng = np.random.default_rng(seed)
        x = ar1(rng, 200, 1.0)
        results = npr.NPRegression(
            x + ar1(rng, 200, 0.5) if related else ar1(rng, 200, 1.0), x
        ).fit()
        called = "spurious" in notes(results)[0]
        assert (
            called
            == ("spurious" in str(results.summary()))
            == (results.test_cointegration().pvalue > 0.05)
        )
        lower, upper = results.get_margeff().conf_int()[0]
        return called, lower < related < upper

    unrelated, related = (
        np.mean([outcome(seed, each) for seed in range(40)], axis=0) for each in (0, 1)
    )
    assert related[0] <= 0.1
    assert min(*unrelated, related[1]) >= 0.825  # three errors below 94%


def test_cointegration_needs_time_and_noise():
    x = np.arange(50.0)
    with pytest.raises(ValueError, match="not exact"):
        npr.NPRegression(2 * x, x).fit().test_cointegration()
    with pytest.raises(ValueError, match="Duplicate dates"):
        npr.NPRegression(
            pd.Series(np.cos(x**2), pd.to_datetime(["2000"] * 50)), x
        ).fit().test_cointegration()


def test_a_fixed_season_is_not_taken_for_a_unit_root():
    called = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x = rng.standard_normal(240).cumsum()
        y = x + 3 * np.sin(np.arange(240) * np.pi / 6) + ar1(rng, 240, 0.5)
        called += "spurious" in str(npr.NPRegression(y, x).fit().summary())
    assert called <= 1


def test_cointegration_is_judged_on_one_period_errors_at_any_horizon():
    y, x = np.random.default_rng(0).standard_normal((2, 300))
    short, long = (
        npr.NPPredictiveRegression(y, x, horizon=horizon).fit().test_cointegration(99)
        for horizon in (1, 36)
    )
    assert long.statistic == pytest.approx(short.statistic)


def test_a_fine_curve_in_a_walk_is_not_given_up_to_autocorrelated_errors():
    mean = npr.simulation.paper_design("nonlinear_coint").mean
    design = npr.simulation.RegressionDesign(mean, rho=1.0, error_rho=0.5)
    fits = (npr.NPRegression(*design.sample(500, seed).to_numpy().T).fit() for seed in range(40))
    assert min(fit.df_model for fit in fits) > 10
