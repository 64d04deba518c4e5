"""Property-based tests, seeded by the profile in conftest.py."""

import csv
import html
import io
import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from samples import assert_close, bandwidth, build, monthly, sine_sample

import nprecur as npr

kernels = st.sampled_from(naive.KERNELS)
degrees = st.integers(0, 2)
kinds = st.sampled_from(["walk", "stationary", "ties", "outlier", "cauchy"])
seeds = st.integers(0, 2**32)
bandwidths = st.one_of(st.floats(-5, 4).map(lambda power: 10**power), st.just(np.inf))


@settings(max_examples=150)
@given(kinds, st.integers(12, 110), seeds, kernels, degrees, bandwidths, st.integers(0, 4))
def test_agreement_with_the_naive_code(kind, n, seed, kernel, degree, h, leave_out):
    y, x = sine_sample(kind, n, seed)
    t = np.random.default_rng(seed).integers(1, 4, n).cumsum()
    model = npr.NPRegression(y, x, kernel=kernel, degree=degree, leave_out=leave_out, dates=t)
    assert_close(model.cv(h), naive.cv(y, x, h, kernel, degree, leave_out, t))
    assert_close(model.fit(h).fittedvalues, naive.fit(y, x, x, h, kernel, degree))


@settings(max_examples=60)
@given(kinds, seeds, degrees, st.integers(-30, 30), st.integers(-30, 30), st.integers(-1000, 1000))
def test_scale_and_offset_change_nothing(kind, seed, degree, x_power, y_power, offset):
    y, x = sine_sample(kind, 120, seed)
    a, b = -(3.0**x_power), 3.0**y_power
    plain = npr.NPRegression(y, x, degree=degree).fit()
    model = npr.NPRegression(b * (y + offset), a * (x + offset), degree=degree)
    assert model.fit().cv / b**2 == pytest.approx(plain.cv, rel=1e-6)
    moved = model.fit(bandwidth(plain) * abs(a))
    assert_close(moved.fittedvalues / b - offset, plain.fittedvalues, 1e-7)


@settings(max_examples=60)
@given(kinds, seeds, kernels, degrees, bandwidths)
def test_row_order_plays_no_part_without_blocks(kind, seed, kernel, degree, h):
    y, x = sine_sample(kind, 90, seed)
    order = np.random.default_rng(seed).permutation(len(x))
    options = {"kernel": kernel, "degree": degree, "leave_out": 0}
    given, shuffled = (
        npr.NPRegression(y, x, **options),
        npr.NPRegression(y[order], x[order], **options),
    )
    assert shuffled.fit().cv == pytest.approx(given.fit().cv, rel=1e-6)
    assert_close(shuffled.fit(h, bw_var=1.0).bse, given.fit(h, bw_var=1.0).bse[order])


finite = st.floats(-1e70, 1e70)


@settings(max_examples=250)
@given(
    st.lists(st.tuples(finite, finite), min_size=3, max_size=40),
    kernels,
    st.sampled_from([0, 1, 2, "cv", None]),
)
def test_finite_input_gives_no_nan_and_no_crash(rows, kernel, degree):
    y, x = np.array(rows).T
    assume(np.ptp(x) >= 1e-70)
    results = npr.NPRegression(y, x, kernel=kernel, degree=degree).fit()
    assert bandwidth(results) > 0
    assert np.isfinite([results.cv, results.cv_var, results.rsquared, results.df_model]).all()
    assert np.isfinite(results.fittedvalues).all()
    assert results.get_prediction().summary_frame().notna().all(axis=None)
    assert max(map(len, str(results.summary()).splitlines())) <= 80


@pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
@settings(max_examples=60)
@given(st.lists(finite, min_size=12, max_size=40), st.sampled_from(["autoreg", "predictive"]))
def test_finite_series_give_finite_forecasts(values, model):
    assume(np.ptp(values[:-3]) >= 1e-70)
    results = build(model, "arrays", pd.DataFrame({"y": values[::-1], "x": values})).fit()
    assert np.isfinite(results.forecast()).all()
    assert results.get_forecast().summary_frame().notna().all(axis=None)
    assert "nan" not in str(results.summary().tables[2])


@settings(max_examples=60)
@given(st.text(min_size=1, max_size=70))
def test_any_text_can_name_a_column(name):
    assume(name != "y")
    frame = monthly(40).rename(columns={"x": name})
    results = npr.NPRegression.from_formula(f"y ~ Q({name!r})", frame).fit(0.5)
    assert list(results.bw.index) == [name]
    copy = pickle.loads(pickle.dumps(results))
    assert_close(
        copy.predict(frame), npr.NPRegression(frame["y"], frame[name]).fit(0.5).predict(frame)
    )

    summary = results.summary()
    assert max(map(len, str(summary).splitlines())) <= 80
    cells = [cell for row in csv.reader(io.StringIO(summary.as_csv())) for cell in row]
    if name.isprintable() and " " not in name:
        assert html.escape(name) in summary.as_html()
        assert any(name in cell for cell in cells)
