"""Partially linear, additive and varying-coefficient models."""

import pickle
from functools import partial

import naive
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ar1, assert_close
from statsmodels.iolib.summary2 import summary_col

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")


def sample(n=120, seed=0):
    rng = np.random.default_rng(seed)
    x, z, w = ar1(rng, n, 0.8), ar1(rng, n, 0.5), rng.standard_normal(n)
    frame = pd.DataFrame(
        {
            "x": x,
            "z": z + x / 2,
            "w": w,
            "g": rng.choice(list("abc"), n),
            "k": rng.lognormal(size=n),
        },
        pd.period_range("2000-01", periods=n, freq="M"),
    )
    return frame.assign(
        y=np.sin(x) + frame["z"] ** 2 / 4 + w + (frame["g"] == "b") + rng.standard_normal(n) / 2
    )


def fit(formula, frame, bw="cv", **options):
    model = npr.NPRegression.from_formula(formula, frame, **{"leave_out": 0} | options)
    return model.fit() if isinstance(bw, str) else model.fit(bw, bw_var=np.inf)


def deviation(results, w=None):
    return np.average(results.resid_cv**2, weights=w) ** 0.5


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(0, 2), st.floats(0.4, 3), st.booleans())
def test_partially_linear_fits(seed, degree, h, weighted):
    frame = sample(70, seed)
    y, x, w = (
        frame["y"].to_numpy(),
        frame["x"].to_numpy(),
        frame["k"].to_numpy() if weighted else None,
    )
    results = fit("y ~ s(x) + w + g", frame, h, degree=degree, weights=w)
    design = np.column_stack([frame["g"] == "b", frame["g"] == "c", frame["w"]])
    coefficients, whole = naive.speckman(naive.matrix(x, x, h, degree=degree, w=w), design, w)
    names = ["g[T.b]", "g[T.c]", "w"]
    assert_close(results.linear.params[names], coefficients @ y)
    assert_close(
        results.linear.cov_params().loc[names, names],
        deviation(results, w) ** 2 * coefficients @ coefficients.T,
    )
    assert_close(results.fittedvalues, whole @ y)
    assert_close(results.bse, deviation(results, w) * np.linalg.norm(whole, axis=1))


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.integers(0, 2), st.floats(0.5, 3), st.booleans())
def test_additive_fits(seed, degree, h, weighted):
    frame = sample(60, seed)
    y, w = frame["y"].to_numpy(), frame["k"].to_numpy() if weighted else None
    columns = frame[["x", "z"]].to_numpy().T
    results = fit("y ~ s(x) + s(z) + w", frame, [h, 1.0], degree=degree, weights=w)
    smoothers = [
        naive.matrix(column, column, bw, degree=degree, w=w)
        for column, bw in zip(columns, (h, 1.0), strict=True)
    ]
    additive = naive.backfit_matrix(
        smoothers, [column[:, None][:, : min(degree, 1)] for column in columns], w=w
    )
    coefficients, whole = naive.speckman(additive, frame[["w"]].to_numpy(), w)
    assert_close(results.fittedvalues, whole @ y, 1e-7)
    assert_close(results.predict(frame), whole @ y, 1e-7)
    assert_close(
        results.linear.bse, deviation(results, w) * np.linalg.norm(coefficients, axis=1), 1e-7
    )
    assert_close(results.bse, deviation(results, w) * np.linalg.norm(whole, axis=1), 1e-7)


@pytest.mark.parametrize("degree", [0, 1])
def test_varying_coefficients(degree):
    frame = sample()
    y, z, by = (
        frame["y"].to_numpy(),
        frame["z"].to_numpy(),
        np.column_stack([np.ones(120), frame["w"]]),
    )
    results = fit("y ~ s(z) + s(z, by=w)", frame, 1.5, degree=degree)
    ell = naive.varying_matrix(z, by, z, by, 1.5, degree)
    assert_close(results.fittedvalues, ell @ y)
    assert_close(results.df_model, np.trace(ell))
    effect = results.get_effect("s(z,by=w)", 9).summary_frame()
    slopes = naive.varying_matrix(z, by, effect.index, np.tile([0, 1], (9, 1)), 1.5, degree)
    assert_close(
        effect[["mean", "mean_se"]].T,
        [slopes @ y, deviation(results) * np.linalg.norm(slopes, axis=1)],
    )


def test_a_time_varying_coefficient_beside_a_constant():
    frame = sample()
    t, by = np.arange(120.0), frame[["w"]].to_numpy()
    whole = naive.speckman(naive.varying_matrix(t, by, t, by, 15), np.ones((120, 1)))[1]
    results = fit("y ~ s(trend(), by=w)", frame, 15)
    assert_close(results.fittedvalues, whole @ frame["y"])
    assert_close(results.predict(frame[50:60]), results.fittedvalues[50:60])


def test_a_category_as_by_gives_a_curve_for_each_level():
    frame = sample()
    results = fit("y ~ g + s(x, by=g)", frame, 1.0)
    for level, part in frame.groupby("g"):
        alone = npr.NPRegression(part["y"], part["x"]).fit(1.0)
        assert_close(results.fittedvalues[part.index], alone.fittedvalues)
        curve = results.get_effect("s(x, by=g)", 5).predicted_mean[level]
        assert_close(
            curve.iloc[1:-1] + results.fittedvalues.mean(),
            alone.predict(curve.index[1:-1].to_numpy()),
        )


def test_many_levels_are_absorbed_exactly():
    frame = sample(300).assign(firm=np.arange(300) % 75)
    results = fit("y ~ s(x) + w + C(firm)", frame, 0.8, degree=1)
    x, dummies = frame["x"].to_numpy(), pd.get_dummies(frame["firm"]).to_numpy(float)
    smoother = naive.backfit_matrix([naive.matrix(x, x, 0.8, degree=1)], [x[:, None]], dummies)
    whole = naive.speckman(smoother, frame[["w"]].to_numpy())[1]
    assert_close(results.fittedvalues, whole @ frame["y"], 1e-7)
    assert_close(
        results.get_prediction(frame[:5]).se_mean,
        deviation(results) * np.linalg.norm(whole[:5], axis=1),
        1e-7,
    )
    assert list(results.linear.params.index) == ["w"]


@pytest.mark.parametrize(
    "linear",
    [
        "w * C(g)",
        "C(g, Treatment('b')) + np.exp(w)",
        "C(g, Sum):w",
        "bs(w, df=4)",
        "w + z + w:z - 1",
    ],
)
def test_linear_terms_mean_what_they_do_in_patsy(linear):
    frame = sample()
    ols = smf.ols(f"y ~ x + {linear} + 1", frame).fit()
    results = fit(f"y ~ s(x) + {linear}", frame, np.inf, degree=1)
    expected = ols.params.drop(["Intercept", "x"])
    assert_close(results.linear.params[expected.index], expected)
    assert_close(results.predict(frame[:7]), ols.fittedvalues[:7])


def test_effects_add_up_to_the_fit():
    frame = sample(200)
    results = fit("y ~ s(x) + s(z) + w", frame)
    effects = [results.get_effect(term, 5).predicted_mean for term in ("s(x)", "s(z)", "w")]
    grid = {effect.index.name: effect.index for effect in effects}
    assert_close(
        sum(effect.to_numpy() for effect in effects) + results.fittedvalues.mean(),
        results.predict(grid),
        1e-7,
    )
    with pytest.raises(ValueError, match=r"term must be one of \['s\(x\)'"):
        results.get_effect("s(k)")


def test_a_joint_kernels_effect_is_averaged_over_the_other_rows():
    frame = sample()
    results = fit("y ~ x + z", frame, 0.8)
    effect = results.get_effect("x", 4).predicted_mean
    assert_close(effect, [results.predict(frame.assign(x=value)).mean() for value in effect.index])


def test_errors_at_many_points_are_interpolated_closely():
    frame = sample(600)
    results = fit("y ~ s(x) + s(z) + w", frame)
    assert_close(results.bse[::10], results.get_prediction(frame[::10]).se_mean, 0.01)


def test_one_smooth_alone_is_the_plain_model():
    frame = sample()
    assert_close(fit("y ~ s(x)", frame).conf_int(), fit("y ~ x", frame).conf_int())


def test_terms_become_curves_lines_or_nothing():
    frame = sample(800)
    results = fit("y ~ s(x) + s(z) + s(w) + s(k) + g", frame)
    table = {row[0]: row[1:] for row in results.summary().tables[2].data[1:]}
    assert [table[f"s({name})"][0] for name in "xzwk"] == ["curve", "parabola", "line", "dropped"]
    assert results.test_term("s(x)").pvalue < 0.001 < results.test_term("k").pvalue
    assert "g[T.b]" in str(summary_col([results.linear, results.get_margeff()], stars=True))
    assert len(results.plot().axes) == 5
    assert str(pickle.loads(pickle.dumps(results)).summary()) == str(results.summary())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ s(x) + x", r"cannot tell x from s\(x\)"),
        ("y ~ s(x) + w + I(2 * w)", r"cannot tell w from I\(2 \* w\)"),
        ("y ~ s(x) + s(x, z)", r"cannot tell s\(x\) from s\(x, z\)"),
        ("y ~ s(x, k=5)", "takes no other option"),
        ("y ~ s(x):w", "on its own"),
        ("y ~ s(x, by=x)", "another variable"),
        ("y ~ s(x) + lag(z, -1)", "no negative lag"),
        ("y ~ s(x, by=C(k))", "varying coefficients.*limit of 12"),
        (
            "y ~ " + " + ".join(f"s(I(x + {k} * z * w))" for k in range(41)),
            "smooth terms.*limit of 40",
        ),
    ],
)
def test_terms_that_cannot_be_fitted_are_named(formula, message):
    with pytest.raises(ValueError, match=message):
        npr.NPRegression.from_formula(formula, sample())


def test_a_drifting_regressor_beside_a_trend_is_named():
    frame = sample().assign(x=lambda frame: (frame["w"] + 1).cumsum())
    with pytest.warns(UserWarning, match=r"hardly tell trend\(\) from s\(x\)"):
        results = fit("y ~ s(x) + trend()", frame)
    assert "hardly tell" in " ".join(str(results.summary()).split())


def test_lags_follow_the_time_axis():
    frame = sample().drop(pd.Period("2004-01"))
    shifted = frame.reindex(sample().index)
    by_hand = frame.assign(
        a=shifted["x"].shift(3),
        b=shifted["y"].shift(2),
        c=(shifted["z"] - shifted["z"].shift()).shift(),
    )
    results = fit("y ~ s(lag(x, 2)) + lag(y) + I(z - lag(z, 1))", frame[::-1], 0.7, lag=1)
    assert_close(results.fittedvalues, fit("y ~ s(a) + b + c", by_hand, 0.7).fittedvalues)
    assert_close(
        results.predict({"x.L2": 0.1, "y.L1": 0.2, "z": 0.5, "z.L1": 0.2}),
        fit("y ~ s(a) + b + c", by_hand, 0.7).predict({"a": 0.1, "b": 0.2, "c": 0.3}),
    )


def test_a_users_own_function_wins():
    def s(values):
        return values**2

    lag = trend = s  # noqa: F841 (the formula uses them)
    frame = sample()
    model = npr.NPRegression.from_formula("y ~ s(x) + lag(z) + trend(w)", frame)
    assert_close(model.exog, frame[["x", "z", "w"]] ** 2)


@pytest.mark.slow
def test_a_persistent_predictors_interval_survives_its_shocks():
    def covers(seed):
        rng = np.random.default_rng(seed)
        shocks, own, x = rng.standard_normal((3, 300))
        frame = pd.DataFrame(
            {"y": np.sin(np.roll(x, 1)) - 0.9 * shocks + 0.44 * own, "x": x, "z": shocks.cumsum()}
        )
        lower, upper = fit("y ~ s(x) + z", frame, lag=1).linear.conf_int().loc["z"]
        return lower < 0 < upper

    assert 0.88 < np.mean([covers(seed) for seed in range(300)]) < 0.99  # Uncorrected, it is 0.73.


@pytest.mark.slow
def test_the_size_of_a_terms_test():
    def rejects(seed):
        rng = np.random.default_rng(seed)
        x = ar1(rng, 300, 0.95)
        frame = pd.DataFrame(
            {"y": np.sin(x) + rng.standard_normal(300), "x": x, "z": x + ar1(rng, 300, 0.95)}
        )
        return fit("y ~ s(x) + s(z)", frame).test_term("s(z)").pvalue <= 0.05

    assert 0.015 < np.mean([rejects(seed) for seed in range(250)]) < 0.09


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("formula", ["y ~ s(z) + s(z, by=x)", "y ~ s(z, by=x)"])
def test_a_varying_coefficients_quick_search_agrees_with_the_exact_one(formula, kernel):
    rng = np.random.default_rng(5)
    z, x, noise = rng.standard_normal((3, 600))
    data = {"y": np.sin(2 * z) * x + noise / 2, "x": x, "z": z}
    model = partial(npr.NPRegression.from_formula, formula, data, kernel=kernel, leave_out=0)
    quick = model().fit()
    # A compact set that holds every row changes only the route.
    exact = model(compact_set={"z": (-9, 9)}).fit()
    assert quick.bw["z"] < np.inf
    assert_close(quick.fittedvalues, exact.fittedvalues)


def test_a_smooth_trend_leaves_the_season_to_its_own_term():
    t = np.arange(480)
    signal = (t / 100) ** 2 + 3 * np.sin(t * np.pi / 6)
    data = {"y": signal + np.random.default_rng(0).standard_normal(480) / 3, "month": t % 12}
    results = npr.NPRegression.from_formula("y ~ s(trend()) + s(month)", data).fit()
    assert results.df_model < 25
    assert np.mean((results.fittedvalues - signal) ** 2) < 0.01
    assert not {"spurious", "drifts"} & set(str(results.summary()).replace(",", "").split())


def test_a_power_that_patsy_would_ignore_is_refused():
    data = dict(zip("yxz", np.random.default_rng(0).standard_normal((3, 50)), strict=True))
    with pytest.raises(ValueError, match=r"I\(z\*\*2\)"):
        npr.NPRegression.from_formula("y ~ s(x) + z**2", data)


def test_a_persistent_linear_term_is_corrected_at_a_long_horizon():
    design = npr.simulation.PredictiveDesign(np.zeros_like, rho=0.99, correlation=-0.9)
    found = []
    for seed in range(30):
        data = design.sample(600, seed).assign(z=np.random.default_rng([seed, 1]).random(600))
        linear = (
            npr.NPPredictiveRegression.from_formula("y ~ s(z) + x", data, horizon=12).fit().linear
        )
        found.append([linear.params["x"], linear.params["x"] - linear.corrections["x"]])
    corrected, plain = np.mean(found, axis=0)
    assert abs(corrected) < 0.6 * plain


def test_a_line_is_not_lost_to_a_smooth_trend():
    from statsmodels.datasets import macrodata

    data = macrodata.load_pandas().data[1:]
    results = npr.NPRegression.from_formula("infl ~ s(unemp) + s(trend())", data).fit()
    assert results.get_margeff().summary_frame().loc["unemp", "slope"] < -0.5
