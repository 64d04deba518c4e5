"""Conditional quantiles, and the intervals that share their distribution."""

import numpy as np
import pandas as pd
import pytest
from samples import assert_close, build, mixed, monthly
from scipy import stats

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")


def skewed(n=2000, seed=0):
    """The errors lean right where x is positive, and left where it is negative."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, n)
    return np.sin(x) + np.sign(x) * (rng.exponential(size=n) - 1), x


def test_every_model_has_quantiles_that_never_cross(model, interface):
    results = build(model, interface, monthly()).fit()
    levels = np.linspace(0.01, 0.99, 25)
    found = results.predict_quantile(np.linspace(-9, 9, 40), q=levels)
    assert isinstance(found, np.ndarray if interface == "arrays" else pd.DataFrame)
    assert (np.diff(found, axis=1) >= 0).all()
    assert np.shape(results.predict_quantile()) == (results.nobs, 3)
    assert len(results.plot_quantiles().axes[0].lines) == 6


def test_with_one_shape_they_are_the_left_out_residuals_quantiles():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(90)
    results = npr.NPRegression(x + rng.standard_normal(90), x).fit()
    residuals = results.resid_cv - results.resid_cv.mean()
    frame = results.get_quantiles([0.5], [0.1, 0.8]).summary_frame()
    assert_close(
        frame["quantile"],
        results.predict([0.5]) + np.quantile(residuals, [0.1, 0.8], method="hazen"),
    )
    assert_close(
        frame["shortfall"],
        results.predict([0.5])
        + np.array([np.sort(residuals)[:9].mean(), np.sort(residuals)[-18:].mean()]),
    )


def test_the_shape_follows_the_regressor():
    results = npr.NPRegression(*skewed()).fit()
    levels, at = np.array([0.05, 0.5, 0.95]), np.array([-1.2, 1.2])
    truth = np.sin(at)[:, None] + np.array(
        [1 - stats.expon.ppf(1 - levels), stats.expon.ppf(levels) - 1]
    )
    np.testing.assert_allclose(results.predict_quantile(at, levels), truth, atol=0.25)
    limits = results.get_prediction(at).conf_int(0.1, obs=True)
    np.testing.assert_allclose(limits, results.predict_quantile(at, [0.05, 0.95]), atol=0.02)


def test_the_shape_follows_a_category():
    y, x = skewed()
    results = npr.NPRegression(y - np.sin(x), {"side": np.where(x > 0, "right", "left")}).fit()
    left, right = results.predict_quantile({"side": ["left", "right"]}, [0.5])[0.5]
    assert [left, right] == pytest.approx([0.307, -0.307], abs=0.1)


def test_a_quantile_too_extreme_for_the_rows_has_an_open_interval():
    frame = (
        npr.NPRegression(*skewed(200))
        .fit()
        .get_quantiles([0.0], [0.001, 0.5, 0.999])
        .summary_frame()
    )
    assert np.isinf(frame[["ci_lower", "ci_upper"]]).to_numpy().tolist() == [
        [True, False],
        [False, False],
        [False, True],
    ]


def test_counts_get_no_negative_limit():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(500)
    results = npr.NPRegression(rng.poisson(np.exp(x)), x).fit()
    assert (
        results.get_prediction().conf_int(obs=True).min()
        == results.predict_quantile(q=[0.01]).min()
        == 0
    )


def test_terms_missing_points_and_bad_levels():
    y, frame, _ = mixed("ccu", 200)
    results = npr.NPRegression.from_formula("y ~ s(x0) + x1 + x2", frame.assign(y=y)).fit()
    found = results.get_quantiles(frame[:3].assign(x1=[0, np.nan, 1])).summary_frame()
    assert found["quantile"].isna().groupby(level=0).all().tolist() == [False, True, False]
    for bad in (5, [0.0, 0.5], [], "median"):
        with pytest.raises(ValueError, match="q must hold numbers between 0 and 1"):
            results.predict_quantile(q=bad)
