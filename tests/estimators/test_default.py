"""The default smoother: when it applies, its arithmetic, and what it chooses."""

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ar1, assert_close, bandwidth, build, mixed, monthly, sine_sample

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")


@pytest.mark.parametrize(
    ("options", "fit", "adaptive", "degree"),
    [
        ({}, {}, True, None),
        ({}, {"bw": 0.5}, False, 0),
        ({}, {"bw_set": (0, np.inf)}, False, 0),
        ({}, {"cov_type": "kt_asymptotic"}, False, 0),
        ({"degree": 1}, {}, False, 1),
        ({"degree": "cv"}, {}, False, None),
        ({"degree": 1, "adaptive": True}, {}, True, 1),
        ({"adaptive": True}, {"bw": 0.5}, True, 0),
        ({"adaptive": False}, {}, False, None),
    ],
)
def test_the_rule_for_degree_and_windows(options, fit, adaptive, degree):
    results = build("regression", "formula", monthly(), **options).fit(**fit)
    assert results.adaptive is adaptive
    assert set(results.cv_path["degree"]) == ({0, 1, 2} if degree is None else {degree})
    assert (results.local_bw().nunique() > 1) == (adaptive and bandwidth(results) < np.inf)


@settings(max_examples=40)
@given(
    st.sampled_from(["walk", "stationary", "ties"]),
    st.integers(0, 2**32),
    st.sampled_from(naive.KERNELS[:3]),
    st.integers(0, 2),
    st.floats(0.3, 3),
    st.booleans(),
)
def test_adaptive_fits_agree_with_the_naive_code(kind, seed, kernel, degree, h, weighted):
    y, x = sine_sample(kind, 60, seed)
    w = np.random.default_rng(seed).lognormal(size=60) if weighted else None
    points = np.array([*x, x.min() - 2, x.max() + 1])
    results = npr.NPRegression(
        y, x, kernel=kernel, degree=degree, adaptive=True, leave_out=0, weights=w
    ).fit(h, bw_var=np.inf)
    ell = naive.adaptive_matrix(x, points, h, kernel, degree, w)
    assert_close(results.predict(points), ell @ y)
    assert_close(results.df_model, np.trace(ell))
    assert_close(
        results.bse,
        np.sqrt(np.average(results.resid_cv**2, weights=w) * (ell[:60] ** 2).sum(axis=1)),
    )
    assert_close(results.local_bw(x), h / naive.warp(x)[1](x))


def test_the_default_is_an_adaptive_fit_at_its_bandwidth():
    y, x = sine_sample("walk", 200)
    results = npr.NPRegression(y, x).fit()
    assert_close(
        results.fittedvalues,
        naive.adaptive_matrix(x, x, bandwidth(results), degree=results.degree) @ y,
    )
    step = 1e-5
    constant = npr.NPRegression(y, x, adaptive=True).fit(0.5)
    inner = np.sort(x)[5:-5:20]
    assert_close(
        constant.get_margeff(inner).margeff,
        (constant.predict(inner + step) - constant.predict(inner - step)) / (2 * step),
        1e-6,
    )


def test_adaptive_windows_with_several_regressors():
    y, frame, x = mixed("ccu", 80)
    results = npr.NPRegression(y, frame, adaptive=True).fit([0.4, 0.8, 0.2])
    warped = np.column_stack([*(naive.warp(column)[0](column) for column in x.T[:2]), x[:, 2]])
    assert_close(
        results.fittedvalues, naive.product_matrix(warped, warped, [0.4, 0.8, 0.2], "ccu") @ y
    )
    assert list(results.local_bw()) == ["x0", "x1", "x2"]


@pytest.mark.parametrize("kind", ["walk", "stationary", "cauchy"])
def test_the_search_scores_the_fits_that_it_returns(kind):
    y, x = sine_sample(kind, 600)
    model = npr.NPRegression(y, x, leave_out=0)
    estimator = model.problem.regression.estimator
    candidates = [
        each
        for each in estimator.ladder.candidates(y, None)
        if each.bw < np.inf and each.freedom < 40
    ]
    assert len(candidates) > 8
    for degree, bw, _, freedom, _ in candidates:
        assert freedom == pytest.approx(
            npr.NPRegression(y, x, degree=degree, adaptive=True).fit(bw).df_model, rel=0.15, abs=1
        )


def test_results_lend_their_whole_choice(model):
    results = build(model, "pandas", monthly()).fit()
    again = build(model, "pandas", monthly()).fit(bw=results)
    assert str(again.summary()) == str(results.summary())
    with pytest.raises(ValueError, match="same kinds of regressors"):
        npr.NPRegression(*mixed("cc")[:2]).fit(results)


@pytest.mark.parametrize(
    ("mean", "word"),
    [
        (np.zeros_like, "constant"),
        (np.positive, "line"),
        (np.square, "parabola"),
        (np.sin, "curve"),
    ],
)
def test_the_default_mostly_finds_the_true_shape(mean, word):
    def shape(seed):
        rng = np.random.default_rng(seed)
        x = 2 * ar1(rng, 300, 0.5)
        summary = npr.NPRegression(mean(x) + rng.standard_normal(300), x).fit().summary()
        return summary.tables[1].data[0][3]

    assert [shape(seed) for seed in range(30)].count(word) >= 21


def test_the_default_beats_the_papers_estimator_on_a_skewed_regressor():
    def errors(seed):
        rng = np.random.default_rng(seed)
        x = rng.lognormal(size=500)
        y = 2 * np.log(x + 0.3) + rng.standard_normal(500)
        return [
            npr.NPRegression(y, x, **options).fit().ase(lambda x: 2 * np.log(x + 0.3))
            for options in ({}, {"degree": 0})
        ]

    default, paper = np.mean([errors(seed) for seed in range(30)], axis=0)
    assert default < 0.6 * paper


def test_a_few_outliers_make_no_curve():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 400))
    y[np.argsort(x)[[200, 201, 203]]] = 7.0
    assert bandwidth(npr.NPRegression(y, x).fit()) == np.inf


def test_the_safer_variance():
    y, x = npr.simulation.RegressionDesign(np.sin, np.exp, rho=0.5).sample(300).to_numpy().T
    results = npr.NPRegression(y, x, degree=0).fit()
    limit = abs(results.resid) + 3 * np.sort(abs(results.resid_cv))[150]
    points = np.linspace(-8, 8, 30)
    assert results.bw_var[0] < np.inf
    assert_close(
        results.predict_variance(points),
        naive.safe_variance(results.resid_cv.clip(-limit, limit), x, points, results.bw_var[0]),
    )


def test_the_variance_does_not_collapse_in_a_tail():
    sp500, vix = (pytest.importorskip(f"arch.data.{name}").load() for name in ("sp500", "vix"))
    daily = vix.assign(ret=np.log(sp500["Adj Close"]).diff()).dropna()
    volatility = (
        252
        * npr.NPPredictiveRegression.from_formula("ret ~ vix", daily)
        .fit()
        .predict_variance([12, 20, 28, 33.5, 40])
    ) ** 0.5
    assert volatility[0] < volatility[1] < volatility[2:].min()
    assert volatility.between(0.06, 0.4).all()
