"""Sampling weights."""

import pickle

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_close, build, mixed, monthly, sine_sample

import nprecur as npr

WEIGHTS = np.random.default_rng(0).lognormal(size=120)


@settings(max_examples=60)
@given(
    st.sampled_from(["walk", "ties", "cauchy"]),
    st.integers(0, 2**32),
    st.sampled_from(naive.KERNELS),
    st.integers(0, 2),
    st.floats(0.05, 9),
    st.integers(0, 3),
)
def test_agreement_with_the_naive_code(kind, seed, kernel, degree, h, leave_out):
    y, x = sine_sample(kind, 70, seed)
    w = np.random.default_rng(seed).lognormal(size=70)
    model = npr.NPRegression(y, x, kernel=kernel, degree=degree, leave_out=leave_out, weights=w)
    residuals = naive.left_out_residuals(y, x, h, kernel, degree, leave_out, w=w)
    assert_close(model.cv(h), np.average(residuals**2, weights=w))
    assert_close(model.fit(h).fittedvalues, naive.fit(y, x, x, h, kernel, degree, w=w))


@pytest.mark.parametrize("kinds", ["cc", "cu"])
@pytest.mark.parametrize("degree", [0, 1])
def test_whole_weights_repeat_rows(kinds, degree):
    y, frame, _ = mixed(kinds)
    counts = 1 + np.arange(120) % 3
    weighted = npr.NPRegression(y, frame, degree=degree, weights=counts).fit(0.5)
    repeated = npr.NPRegression(
        y.repeat(counts), frame.loc[frame.index.repeat(counts)], degree=degree
    ).fit(0.5)
    assert_close(weighted.fittedvalues.repeat(counts), repeated.fittedvalues)
    assert_close(weighted.rsquared, repeated.rsquared)


def test_their_scale_is_irrelevant_to_every_result(model):
    frame = monthly().assign(w=WEIGHTS)
    first, second, plain = (
        build(model, "formula", frame, weights=w).fit() for w in ("w", WEIGHTS / 1024, None)
    )
    for get in (
        lambda r: r.get_prediction().summary_frame().astype(float),
        lambda r: r.predict_quantile(),
        lambda r: r.test_linearity(9).statistics,
        lambda r: r.ivx().params,
        lambda r: npr.backtest(r.model, start=112).r2_oos,
    ):
        assert_close(get(pickle.loads(pickle.dumps(first))), get(second))
        assert not np.allclose(get(first), get(plain))


def test_zero_removes_a_row():
    frame, kept = monthly(), np.arange(120) % 9 > 0
    weighted = npr.NPRegression.from_formula("y ~ x", frame, weights=WEIGHTS * kept).fit()
    assert_close(
        weighted.conf_int(),
        npr.NPRegression.from_formula("y ~ x", frame[kept], weights=WEIGHTS[kept]).fit().conf_int(),
    )


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (-WEIGHTS, "not negative; row 2000-01"),
        (WEIGHTS[1:], "one value for each"),
        ("size", "names no column"),
        (0 * WEIGHTS, "0 usable rows"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        build("regression", "formula", monthly(), weights=weights)


def test_a_backtests_rival_quantiles_are_weighted():
    rng = np.random.default_rng(0)
    is_heavy = np.arange(400) % 2
    y = rng.standard_normal(400) + 10 * is_heavy
    model = npr.NPRegression(y, rng.standard_normal(400), lag=1, weights=1 + 999 * is_heavy)
    forecasts = npr.backtest(model, start=395, quantiles=[0.25]).forecasts
    assert (abs(forecasts[["historical_q0.25", "linear_q0.25"]] - 9.3) < 0.6).all(axis=None)
