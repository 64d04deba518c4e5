"""Product-kernel fits against direct sums."""

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_close, mixed

import nprecur as npr
from nprecur.sums import pair_runs, product_rows

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
ROUTES = [
    ("cc", False),
    ("cc", True),
    ("ucc", False),
    ("cu", False),
    ("cu", True),
    ("oc", True),
    ("uco", True),
]
ROUTES += [("u", True), ("uo", False), ("uo", True)]


@pytest.fixture(params=ROUTES, ids=lambda route: route[0] + "-quickly" * route[1])
def kinds(request, monkeypatch):
    layout, quickly = request.param
    monkeypatch.setattr(product_rows, "_FEW_ROWS", 0 if quickly else np.inf)
    monkeypatch.setattr(product_rows.ProductRows, "by_cells", quickly and layout != "cc")
    return layout


def bandwidths(kinds, h, weight, kernel="gaussian"):
    return [h * (1 if kernel == "gaussian" else 2.5) if kind == "c" else weight for kind in kinds]


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "triangular"])
@pytest.mark.parametrize(("degree", "leave_out"), [(0, 0), (0, 3), (1, 0), (1, 3)])
def test_left_out_residuals(kinds, kernel, degree, leave_out):
    y, frame, x = mixed(kinds, 90)
    y[[20, 21, 50]] = np.nan
    t = np.flatnonzero(~np.isnan(y))
    model = npr.NPRegression(y, frame, kernel=kernel, degree=degree, leave_out=leave_out)
    for h, weight in ((0.12, 0.0), (0.6, 0.2), (np.inf, 1.0)):
        bw = bandwidths(kinds, h, weight, kernel)
        expected = naive.product_residuals(y[t], x[t], bw, kinds, kernel, degree, leave_out, t)
        assert_close(model.fit(bw).resid_cv, expected)
        assert_close(model.cv(bw), np.mean(expected**2))


@pytest.mark.parametrize("kernel", naive.KERNELS)
@pytest.mark.parametrize("degree", [0, 1])
def test_fits_in_and_out_of_sample(kinds, kernel, degree):
    y, frame, x = mixed(kinds, 80)
    _, new, points = mixed(kinds, 70, seed=1)
    bw = bandwidths(kinds, 0.5, 0.1, kernel)
    results = npr.NPRegression(y, frame, kernel=kernel, degree=degree, leave_out=0).fit(bw)
    ell = naive.product_matrix(x, x, bw, kinds, kernel, degree)
    assert_close(results.fittedvalues, ell @ y)
    assert_close(results.df_model, np.trace(ell))
    assert_close(
        results.predict(new), naive.product_matrix(x, points, bw, kinds, kernel, degree) @ y
    )


@pytest.mark.parametrize(("kernel", "degree"), [("gaussian", 0), ("gaussian", 1), ("biweight", 0)])
def test_errors_and_intervals(kinds, kernel, degree):
    y, frame, x = mixed(kinds, 100)
    bw, xi = bandwidths(kinds, 1.2, 0.2, kernel), bandwidths(kinds, 2.0, 0.5, kernel)
    results = npr.NPRegression(y, frame, kernel=kernel, degree=degree, leave_out=0).fit(
        bw, bw_var=xi
    )
    found = results.get_prediction().summary_frame()
    plain = naive.product_matrix(x, x, bw, kinds, kernel, degree)
    sharp = [h if kind == "c" else h / 100 for h, kind in zip(bw, kinds, strict=True)]
    corrected = naive.product_matrix(x, x, sharp, kinds, kernel, 2 + degree)
    smooth = naive.product_matrix(x, x, xi, kinds, kernel)
    noise = smooth @ naive.product_residuals(y, x, bw, kinds, kernel, degree) ** 2
    assert_close(found["mean_se"], np.sqrt(plain**2 @ noise))
    assert_close(found["mean_bc"], corrected @ y)
    assert_close(found["mean_bc_se"], np.sqrt(corrected**2 @ noise))
    assert_close(found["variance"], smooth @ (y - plain @ y) ** 2)
    mass = [np.exp(naive.product_kernel(x, at, bw, kinds, kernel)).sum() for at in x]
    assert_close(found["local_nobs"], mass)
    assert (found["variance_ci_lower"] < found["variance"]).all()
    assert (found["variance"] < found["variance_ci_upper"]).all()


@pytest.mark.parametrize(("kernel", "degree"), [("gaussian", 0), ("gaussian", 1), ("biweight", 0)])
@pytest.mark.parametrize("kinds", [route for route in ROUTES if "c" in route[0]], indirect=True)
def test_slopes(kinds, kernel, degree):
    y, frame, x = mixed(kinds, 100)
    bw = bandwidths(kinds, 1.2, 0.2, kernel)
    model = npr.NPRegression(y, frame, kernel=kernel, degree=degree, leave_out=0)
    results, axes = (
        model.fit(bw, bw_var=np.inf),
        [k for k, kind in enumerate(kinds) if kind == "c"],
    )
    ell = np.array([naive.product_matrix(x, x, bw, kinds, kernel, degree, slope=k) for k in axes])
    noise = np.mean(naive.product_residuals(y, x, bw, kinds, kernel, degree) ** 2)
    assert_close(
        results.get_margeff("all").summary_frame()["slope"].unstack()[[f"x{k}" for k in axes]],
        (ell @ y).T,
    )
    average = results.get_margeff().summary_frame().loc[[f"x{k}" for k in axes]]
    assert_close(average["slope"], ell.mean(axis=1) @ y)
    assert_close(average["slope_se"], np.sqrt(noise * (ell.mean(axis=1) ** 2).sum(axis=1)))
    sharp = [h if kind == "c" else h / 100 for h, kind in zip(bw, kinds, strict=True)]
    centres = [
        naive.product_matrix(x, x, sharp, kinds, kernel, 3, slope=k).mean(axis=0) @ y for k in axes
    ]
    assert_close(average[["slope_ci_lower", "slope_ci_upper"]].mean(axis=1), centres)


def test_a_categorys_contrasts():
    y, frame, x = mixed("cu", 100)
    results = npr.NPRegression(y, frame, leave_out=0).fit([0.8, 0.1], bw_var=np.inf)
    base, other = (
        naive.product_matrix(x, np.c_[x[:, 0], [level] * 100], [0.8, 0.1], "cu") for level in (0, 2)
    )
    noise = np.mean(results.resid_cv**2)
    for at, ell in (("overall", (other - base).mean(axis=0, keepdims=True)), ("all", other - base)):
        found = results.get_margeff(at).summary_frame().filter(like="x1[T.b]", axis=0)
        assert_close(
            found[["slope", "slope_se"]].T, [ell @ y, np.sqrt(noise * (ell**2).sum(axis=1))]
        )


def test_a_degree_0_slope_is_the_curves_derivative():
    y, _, x = mixed("cc")
    results, step = npr.NPRegression(y, x).fit([0.5, 0.7]), np.array([0, 1e-5])
    change = (results.predict(x[:5] + step) - results.predict(x[:5] - step)) / 2e-5
    assert_close(results.get_margeff(x[:5]).margeff[1::2], change, 1e-7)


def test_hac_errors():
    y, frame, x = mixed("ccu")
    bw = [0.9, 0.9, 0.3]
    results = npr.NPRegression(y, frame, leave_out=0).fit(
        bw, cov_type="HAC", cov_kwds={"maxlags": 3}
    )
    scores = naive.product_matrix(x, x, bw, "ccu") * naive.product_residuals(y, x, bw, "ccu")
    bartlett = np.maximum(1 - abs(np.subtract.outer(*[np.arange(len(y))] * 2)) / 4, 0)
    assert_close(results.bse, np.sqrt(((scores @ bartlett) * scores).sum(axis=1)))


def test_hodricks_errors():
    r, frame, x = mixed("cc", 150)
    results = npr.NPPredictiveRegression(r, frame, horizon=6).fit(0.8, cov_type="hodrick")
    origins = np.arange(144)
    ell = naive.product_matrix(x[origins], x[:144:20], [0.8, 0.8], "cc")
    expected = [naive.overlap_errors(row, r, x[:, 0], origins, 6)[0] for row in ell]
    assert_close(results.bse[::20], expected)


def test_flat_lines_are_ols_and_a_weight_of_zero_splits_the_sample():
    y, frame, x = mixed("ccu", 200)
    results = npr.NPRegression(y, x[:, :2], degree=1).fit(np.inf)
    design = naive.design_matrix(x[:, :2], "cc")
    coefficients = np.linalg.lstsq(design, y, rcond=None)[0]
    assert_close(results.fittedvalues, design @ coefficients)
    assert_close(results.get_margeff().margeff, coefficients[1:])
    split, rows = npr.NPRegression(y, frame[["x0", "x2"]]).fit([0.4, 0]), x[:, 2] == 1
    assert_close(
        split.fittedvalues[rows], npr.NPRegression(y[rows], x[rows, 0]).fit(0.4).fittedvalues
    )


@pytest.mark.parametrize("degree", [0, 1])
def test_units_offsets_and_order_do_not_matter(degree):
    y, _, x = mixed("ccc")
    bw, factors = np.array([0.3, 0.6, 0.8]), np.array([1e-8, 1e9, 1.0])
    plain = npr.NPRegression(y, x, degree=degree, leave_out=0).fit(bw, bw_var=np.inf)
    moved = npr.NPRegression(y, (x * factors + [0, 0, 1e4])[:, ::-1], degree=degree, leave_out=0)
    moved = moved.fit((bw * factors)[::-1], bw_var=np.inf)
    assert_close(moved.resid_cv, plain.resid_cv)
    assert_close(moved.fittedvalues, plain.fittedvalues)


def test_collinear_and_two_valued_regressors():
    y, _, x = mixed("cc")
    twice = npr.NPRegression(y, x[:, [0, 0]] * [1, 2], degree=1, leave_out=0).fit(
        [1, 2], bw_var=np.inf
    )
    once = npr.NPRegression(y, x[:, 0], degree=1, leave_out=0).fit(0.5**0.5)
    assert_close(twice.fittedvalues, once.fittedvalues)
    assert np.isfinite(twice.conf_int()).all()
    x = np.column_stack([x[:, 0], x[:, 1] > 0])
    results = npr.NPRegression(y, x, leave_out=0).fit(0.7)
    expected = naive.product_matrix(x, x, [0.7, 0.7], "cc", degree=2) @ y
    assert_close(results.conf_int().mean(axis=1), expected)


@pytest.mark.parametrize("degree", [0, 1])
def test_far_from_the_data(degree):
    y, _, x = mixed("cc")
    results = npr.NPRegression(y + 100, x, degree=degree).fit(0.3)
    with pytest.warns(npr.ExtrapolationWarning, match="2 of 3 points"):
        found = results.get_prediction([x[0], [50, 0], [1e60, -1e60]]).summary_frame()
    assert found["extrapolated"].tolist() == [False, True, True]
    assert (abs(found["mean"] - 100) < 5).all()
    assert (found["mean_bc_se"][1:] > 100).all()


def test_threads_and_many_regressors(monkeypatch):
    monkeypatch.setattr(pair_runs, "_PIECE", 1000)
    y, frame, x = mixed("cccccu", 150)
    bw = [1.5] * 5 + [0.3]
    results = npr.NPRegression(y, frame, leave_out=2).fit(bw, bw_var=np.inf)
    assert_close(results.resid_cv, naive.product_residuals(y, x, bw, "cccccu", leave_out=2))
    expected = naive.product_matrix(x, x, [*bw[:5], 0.003], "cccccu", degree=2) @ y
    assert_close(results.conf_int().mean(axis=1), expected)


@pytest.mark.parametrize("layout", ["cc", "cu", "co"])
def test_a_long_series_at_some_of_its_rows(layout):
    y, frame, x = mixed(layout, 6000)
    bw, rows = bandwidths(layout, 0.3, 0.05), np.arange(0, 6000, 400)
    results = npr.NPRegression(y, frame, degree=1, leave_out=4).fit(bw)
    ell = [
        naive.product_weights(x, x[j], bw, layout, degree=1, keep=abs(np.arange(6000) - j) > 4)
        for j in rows
    ]
    assert_close(results.resid_cv[rows], y[rows] - np.array(ell) @ y)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(-20, 20), st.integers(-3, 3), st.integers(0, 2)),
        min_size=6,
        max_size=40,
    ),
    st.sampled_from([0.3, 2.1, 17.0, np.inf]),
    st.sampled_from([0.0, 0.01, 0.6, 1.0]),
    st.sampled_from(naive.KERNELS),
)
def test_agreement_on_any_lattice(rows, h, weight, kernel):
    x = np.array([*rows, (-21, 4, 0), (21, -4, 1)], float)
    y = np.cos(np.arange(len(x)) ** 2)
    frame = pd.DataFrame(x).astype({2: pd.CategoricalDtype([0.0, 1.0, 2.0], ordered=True)})
    bw = [h, 1.7, weight]
    results = npr.NPRegression(y, frame, kernel=kernel, leave_out=0).fit(bw)
    assert_close(results.resid_cv, naive.product_residuals(y, x, bw, "cco", kernel))
    assert_close(results.fittedvalues, naive.product_matrix(x, x, bw, "cco", kernel) @ y)


@given(
    seed=st.integers(0, 2**32 - 1),
    shapes=st.tuples(*[st.sampled_from(["normal", "cauchy", "tied", "offset"])] * 2),
    widths=st.tuples(*[st.sampled_from([0.004, 0.05, 0.4, 2.0, 50.0, np.inf])] * 2),
    degree=st.sampled_from([0, 1]),
)
@settings(max_examples=40)
def test_the_grid_agrees_with_pairs_on_awkward_regressors(seed, shapes, widths, degree):
    rng = np.random.default_rng(seed)
    draws = {
        "normal": rng.standard_normal,
        "cauchy": rng.standard_cauchy,
        "tied": lambda n: rng.standard_normal(n).round(1),
        "offset": lambda n: 1e4 + rng.standard_normal(n),
    }
    x = np.column_stack([draws[shape](700) for shape in shapes])
    y = np.sin(x[:, 0]) + rng.standard_normal(700)
    results = npr.NPRegression(y, x, degree=degree, leave_out=0).fit(widths)
    ell = naive.product_matrix(x, x[::20], widths, "cc", "gaussian", degree)
    assert_close(results.fittedvalues[::20], ell @ y)
    assert_close(results.predict(x)[::20], ell @ y)
