"""The kernel tests and IVX."""

import tracemalloc

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ar1, assert_close, build, mixed, monthly, sine_sample

import nprecur as npr
from nprecur.simulation import PredictiveDesign


def both_tests(results, **options):
    return results.test_predictability(**options), results.test_linearity(**options)


@pytest.mark.parametrize("kind", ["walk", "ties", "outlier", "cauchy"])
@pytest.mark.parametrize("leave_out", [0, 4])
def test_statistics(kind, leave_out):
    y, x = sine_sample(kind, 300)
    y[[10, 11, 200]] = np.nan
    t = np.flatnonzero(~np.isnan(y))
    results = npr.NPRegression(y, x, leave_out=leave_out).fit(1.0)
    for linear, test in enumerate(both_tests(results, reps=9)):
        expected = naive.z_statistics(y[t], x[t, None], "c", linear, leave_out, t)
        assert_close(test.statistics, expected)
        assert (test.statistic, test.nobs) == (pytest.approx(expected.max()), 297)


@pytest.mark.parametrize("kinds", ["cc", "cu", "oc", "uo"])
def test_statistics_with_several_regressors(kinds):
    y, frame, x = mixed(kinds, 300)
    results = npr.NPRegression(y, frame, leave_out=2).fit(1.0)
    for linear, test in enumerate(both_tests(results, reps=9)):
        assert_close(test.statistics, naive.z_statistics(y, x, kinds, linear, 2))


@settings(max_examples=40)
@given(st.lists(st.integers(-300, 300), min_size=8, max_size=200), st.sampled_from([1e-8, 1, 1e9]))
def test_statistics_on_any_lattice(values, unit):
    x = np.array([*values, 0, 1, 2], float)
    y = np.cos(np.arange(len(x)) ** 2)
    found = npr.NPRegression(y * unit, x * unit, leave_out=0).fit(np.inf).test_predictability(1)
    np.testing.assert_allclose(
        found.statistics, naive.z_statistics(y, x[:, None], "c", False), 1e-9, 1e-9
    )


def test_pvalues_match_a_direct_bootstrap():
    rng = np.random.default_rng(0)
    x = ar1(rng, 150, 0.9)
    y = 0.08 * abs(x) + rng.standard_normal(150)
    results = npr.NPRegression(y, x, leave_out=0).fit()
    for linear, test in enumerate(both_tests(results, reps=3999)):
        residuals = y - np.polyval(np.polyfit(x, y, linear), x)
        signs = rng.choice([-1, 1], (150, 4000))
        draws = naive.z_statistics(residuals[:, None] * signs, x[:, None], "c", linear)
        expected = np.mean(draws.max(axis=0) >= test.statistic)
        assert 0.01 < expected < 0.99
        assert test.pvalue == pytest.approx(
            expected, abs=4 * (2 * expected * (1 - expected) / 4000) ** 0.5
        )


def test_every_model_has_both_tests(model, interface):
    results = build(model, interface, monthly()).fit()
    constant, linear = both_tests(results, reps=99)
    assert constant.pvalue == 0.01
    assert linear == results.test_linearity(reps=99, rng=np.random.default_rng(0))
    assert "Null: the mean is linear" in str(linear.summary())
    with pytest.raises(ValueError, match="reps must be"):
        results.test_linearity(reps=0)


def test_the_tests_are_of_the_models_own_horizon():
    results = build("predictive", "pandas", monthly(), horizon=12).fit()
    test = results.test_linearity()
    assert_close(
        test.statistics, naive.z_statistics(results.model.endog, results.model.exog, "c", True, 12)
    )
    assert test.nobs == 108


def test_an_exact_null_is_not_rejected():
    x = np.random.default_rng(0).standard_normal(50)
    assert npr.NPRegression(np.full(50, 0.1), x).fit().test_predictability().pvalue == 1
    constant, linear = both_tests(npr.NPRegression(3 * x + 1e6, x).fit())
    assert (constant.pvalue, linear.pvalue) == (0.001, 1)


@pytest.mark.parametrize("theta", [0.5, -0.5])
def test_serial_correlation_of_either_sign_gets_a_block(theta):
    rng = np.random.default_rng(0)
    shocks = rng.standard_normal(501)
    results = npr.NPRegression(shocks[1:] + theta * shocks[:-1], ar1(rng, 500, 1.0)).fit()
    test = results.test_predictability(reps=9)
    assert test.leave_out >= 3
    assert "are not paired" in " ".join(str(test.summary()).split())


@pytest.mark.slow
def test_size_and_power():
    def rejections(mean, rho):
        design = PredictiveDesign(mean, rho=rho, correlation=-0.9)
        samples = (design.sample(500, seed).to_numpy().T for seed in range(150))
        fits = (npr.NPPredictiveRegression(*sample, leave_out=0).fit(np.inf) for sample in samples)
        return np.mean(
            [[test.pvalue <= 0.05 for test in both_tests(fit, reps=99)] for fit in fits], 0
        )

    assert (rejections(np.zeros_like, 1.0) < 0.11).all()  # 5% plus three errors
    assert (rejections(lambda x: 0.075 * abs(x), 0.98) > [0.76, 0.53]).all()  # targets less three


def test_one_category_has_no_test_of_linearity():
    results = npr.NPRegression(*mixed("u")[:2]).fit()
    assert results.test_predictability(99).pvalue == 0.01
    with pytest.raises(ValueError, match="cannot be false"):
        results.test_linearity()


def test_a_huge_bootstrap_is_refused():
    y, frame, _ = mixed("cc", 2000)
    for exog, reps in ((frame["x0"], 10**9), (frame, 10**6)):
        with pytest.raises(ValueError, match=r"limit.*Lower reps"):
            npr.NPRegression(y, exog, leave_out=0).fit(1.0).test_linearity(reps)


@pytest.mark.parametrize("horizon", [1, 7])
@pytest.mark.parametrize("kinds", ["c", "ccc"])
def test_ivx(kinds, horizon):
    r, frame, x = mixed(kinds, 217)
    slopes, wald = naive.ivx(r, x, horizon)
    found = npr.NPPredictiveRegression(r, frame, horizon=horizon, leave_out=0).fit(1.0).ivx()
    assert_close(found.params, slopes)
    assert_close(found.wald, wald)
    assert (list(found.params.index), found.nobs) == (list(frame), 217 - horizon)
    assert_close(npr.ivx(r * 1e-8, x * 1e9, horizon).wald, npr.ivx(r, frame, horizon).wald)
    if kinds == "c":
        assert_close(found.walds, [wald])
        assert_close(found.pvalues, [found.pvalue])


def test_ivx_follows_the_models_timing():
    frame = monthly()
    plain = npr.ivx(frame["y"], frame["x"])
    assert build("regression", "formula", frame[::-1]).fit().ivx().wald == plain.wald
    twice = build("regression", "pandas", frame, lag=2).fit().ivx()
    assert_close(twice.wald, npr.ivx(frame["y"][1:], frame["x"].shift()[1:]).wald)
    assert list(npr.NPAutoReg(frame["x"], 2).fit().ivx().params.index) == ["x.L1", "x.L2"]
    with pytest.raises(ValueError, match="lag=0"):
        build("regression", "pandas", frame, lag=0).fit().ivx()


def test_ivx_spans_no_gap():
    frame = monthly()
    absent, blank = (
        frame.drop(frame.index[50]),
        frame.mask(np.tile(frame.index == frame.index[50], (2, 1)).T),
    )
    first, second = (npr.ivx(part["y"], part["x"], 3) for part in (absent, blank))
    assert first.nobs == second.nobs == 113
    assert_close(first.wald, second.wald)


def test_ivx_with_a_category_and_with_bad_input():
    r, frame, _ = mixed("cu")
    assert list(npr.ivx(r, frame).params.index) == ["x0", "x1[c]", "x1[b]"]
    with pytest.raises(ValueError, match="collinear"):
        npr.ivx(r, frame.assign(x1=2 * frame["x0"]))
    with pytest.raises(ValueError, match="shorten the horizon"):
        npr.ivx(r, frame["x0"], 119)
    assert npr.ivx(np.zeros(120), frame["x0"]).pvalue == 1


@pytest.mark.parametrize(
    ("predictors", "horizon", "slopes", "wald"),
    [
        ("DP", 1, ["0.006489"], "2.031"),
        ("DP", 4, ["0.006931"], "2.271"),
        ("DE", 1, ["-0.0033"], "0.393"),
        ("DP TBL", 1, ["0.0061", "-0.0807"], "3.644"),
        *(
            ("DE", horizon, [], wald)
            for horizon, wald in {
                4: "0.138",
                12: "0.005",
                24: "0.472",
                36: "0.803",
                48: "0.422",
                60: "0.637",
            }.items()
        ),
    ],
)
def test_published_ivx_values(data_folder, predictors, horizon, slopes, wald):
    data = pd.read_csv(data_folder / "kms_monthly.csv", index_col="Date")
    found = npr.ivx(data["Ret"], data[predictors.split()], horizon)
    for value, printed in zip([found.wald, *found.params], [wald, *slopes], strict=False):
        assert f"{value:.{len(printed.split('.')[1])}f}" == printed


def test_ivx_allows_for_autocorrelated_errors():
    def rejects(seed):
        rng = np.random.default_rng(seed)
        shocks = rng.standard_normal(501)
        return npr.ivx(shocks[1:] + 0.5 * shocks[:-1], ar1(rng, 500, 1.0)).pvalue <= 0.05

    assert np.mean([rejects(seed) for seed in range(400)]) < 0.085  # Ignoring them gives 15%.


def test_ivx_ignores_offsets_and_unused_rows():
    data = npr.datasets.load_returns()
    x = data[["dp", "rf"]]
    plain, moved = npr.ivx(data["ret"], x), npr.ivx(data["ret"], x + np.array([1e7, 0]))
    assert_close(moved.params, plain.params, 1e-4)
    assert moved.wald == pytest.approx(plain.wald, rel=0.02)
    ret, coded = (
        data["ret"].mask(data.index < "1948-01"),
        x.mask(np.c_[data.index == "1947-05", data.index == "1947-05"], -999999),
    )
    assert_close(npr.ivx(ret, coded).wald, npr.ivx(ret, x).wald)


def test_ivx_tells_no_predictor_from_rounding():
    data = npr.datasets.load_returns()
    with pytest.raises(ValueError, match="collinear"):
        npr.ivx(data["ret"], data[["dp", "rf"]].assign(gap=(data["dp"] - data["rf"]).round(9)))
    assert npr.ivx(np.full(557, 0.1), data["dp"].to_numpy()).pvalue == 1
    assert (
        npr.ivx(data["ret"].to_numpy(), np.random.default_rng(0).standard_normal((557, 13))).df
        == 13
    )


def test_many_levels_take_memory_in_step_with_the_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "y": rng.standard_normal(30_000),
            "x": rng.standard_normal(30_000),
            "g": pd.Categorical(rng.integers(1000, size=30_000)),
        }
    )
    model = npr.NPPredictiveRegression.from_formula("y ~ x + g", frame, leave_out=0)
    options = {"bw": [1.0, 0.5], "bw_var": np.inf}
    tracemalloc.start()
    assert list(model.fit(**options).ivx().params.index) == ["x"]
    assert len(npr.backtest(model, start=29_998, fit_kwds=options).forecasts) == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000 * 1000 * 8 / 4


@pytest.mark.slow
def test_predictability_holds_its_size_at_a_long_horizon_with_correlated_shocks():
    design = npr.simulation.PredictiveDesign(np.zeros_like, rho=1.0, correlation=-0.9)
    rejected = 0
    for seed in range(200):
        y, x = design.sample(400, seed).to_numpy().T
        results = npr.NPPredictiveRegression(y, x, horizon=40).fit()
        rejected += results.test_predictability(99, seed).pvalue <= 0.05
    assert rejected <= 22
