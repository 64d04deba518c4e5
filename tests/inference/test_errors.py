import naive
import numpy as np
import pytest
import statsmodels.api as sm
from samples import ar1, assert_close, sine_sample
from scipy import stats

import nprecur as npr
from nprecur.inference import bands
from nprecur.simulation import PredictiveDesign, RegressionDesign, monte_carlo, paper_design

every_kernel = pytest.mark.parametrize("kernel", naive.KERNELS)
PERIODS = np.random.default_rng(1).choice([1, 1, 1, 2, 9], 150).cumsum()


def error_options(results):
    """What the naive code needs to know of the error model, and the critical value."""
    errors = results.core.errors
    process = (
        errors.process.cautious[:2] if results.leave_out and results.cov_type == "kt" else None
    )
    return {"cov_type": results.cov_type, "maxlags": 4, "process": process}, stats.t.ppf(
        0.975, min(errors.degrees_of_freedom, 1e15)
    )


@pytest.mark.slow
@every_kernel
@pytest.mark.parametrize("kind", ["walk", "ties", "outlier"])
@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize(("cov_type", "leave_out"), [("kt", 0), ("kt", 4), ("HAC", 2)])
def test_the_columns_of_the_summary_frame(kernel, kind, degree, cov_type, leave_out):
    y, x = sine_sample(kind, 150)
    model = npr.NPRegression(y, x, kernel=kernel, degree=degree, leave_out=leave_out, dates=PERIODS)
    points = x[abs(x) < 100]  # an outlier fits itself, which leaves its variance at rounding level
    for h, xi in [(0.85, 1.35), (3.05, 1.05), (np.inf, np.inf)]:
        results = model.fit(h, bw_var=xi, cov_type=cov_type)
        options, q = error_options(results)
        expected = naive.Inference(y, x, h, xi, kernel, degree, leave_out, PERIODS).frame(
            points, q, **options
        )
        frame = results.get_prediction(points).summary_frame()
        for name, values in expected.items():
            assert_close(frame[name], values)


@every_kernel
def test_the_variances_error_and_band(kernel):
    y, x = sine_sample("stationary", 150)
    frame = (
        npr.NPRegression(y, x, kernel=kernel, leave_out=0)
        .fit(0.9, bw_var=1.6)
        .get_prediction()
        .summary_frame()
    )
    expected = naive.Inference(y, x, 0.9, 1.6, kernel).variance_band(x, stats.norm.ppf(0.975))
    assert_close(frame[["variance_se", "variance_ci_lower", "variance_ci_upper"]].T, expected)


@every_kernel
def test_errors_where_the_bandwidth_is_far_below_the_gaps(kernel):
    y, x = sine_sample("ties", 100)
    reference = naive.Inference(y, x, 1e-6, 1e-5, kernel)
    results = npr.NPRegression(y, x, kernel=kernel, leave_out=0).fit(1e-6, bw_var=1e-5)
    assert_close(results.bse, reference.error(naive.matrix(x, x, 1e-6, kernel)))
    np.testing.assert_allclose(results.predict_variance(), reference.variance(x), 1e-9, 1e-15)
    assert (results.bse > 0).all()  # an isolated row fits itself, but is no less noisy


@every_kernel
def test_the_asymptotic_error(kernel):
    y, x = sine_sample()
    results = npr.NPRegression(y, x, kernel=kernel).fit(0.9, bw_var=2.0, cov_type="kt_asymptotic")
    assert_close(results.bse, naive.Inference(y, x, 0.9, 2.0, kernel).asymptotic_error(x))


def test_a_flat_line_with_hac_errors_is_ols_with_newey_west_on_left_out_residuals():
    y, x = sine_sample("stationary")
    results = npr.NPRegression(y, x, degree=1, leave_out=0).fit(
        np.inf, cov_type="HAC", cov_kwds={"maxlags": 6}
    )
    ols = sm.OLS(y, sm.add_constant(x)).fit()
    assert_close(results.fittedvalues, ols.fittedvalues)
    assert_close([results.rsquared, results.df_model], [ols.rsquared, 2])
    scores = ols.model.exog * ols.get_influence().resid_press[:, None]
    cov = sm.stats.sandwich_covariance.cov_hac(
        (scores, ols.normalized_cov_params), 6, use_correction=False
    )
    assert_close(
        results.get_margeff().summary_frame().iloc[0, :2], [ols.params[1], cov[1, 1] ** 0.5]
    )


def test_the_plain_interval_and_other_levels():
    results = npr.NPRegression(*sine_sample()).fit()
    margin = stats.norm.ppf(0.95) * results.bse[:, None] * [-1, 1]
    assert_close(results.conf_int(0.1, bias_correct=False), results.fittedvalues[:, None] + margin)
    plain = results.get_prediction().summary_frame(0.1, bias_correct=False)
    factor = np.exp(stats.norm.ppf(0.95) * plain["variance_se"] / plain["variance"])
    assert_close(plain["variance_ci_upper"], plain["variance"] * factor)
    frame = results.get_prediction().summary_frame(0.1)
    assert_close(results.conf_int(0.1), frame[["mean_ci_lower", "mean_ci_upper"]])
    assert_close(
        results.get_prediction().conf_int(0.1, obs=True), frame[["obs_ci_lower", "obs_ci_upper"]]
    )


@pytest.mark.parametrize("kernel", ["gaussian", "biweight", "triangular"])
@pytest.mark.parametrize("degree", [0, 1])
@pytest.mark.parametrize(("cov_type", "leave_out"), [("kt", 0), ("kt", 4), ("HAC", 0)])
def test_slopes_and_their_errors(kernel, degree, cov_type, leave_out):
    y, x = sine_sample("stationary", 150)
    model = npr.NPRegression(y, x, kernel=kernel, degree=degree, leave_out=leave_out)
    results = model.fit(1.5, bw_var=2.0, cov_type=cov_type)
    reference = naive.Inference(y, x, 1.5, 2.0, kernel, degree, leave_out)
    options, q = error_options(results)

    def expected(points, fitted_degree):
        ell = naive.matrix(
            x, x if points is None else points, 1.5, kernel, fitted_degree, slope=True
        )
        ell = ell.mean(axis=0, keepdims=True) if points is None else ell
        return ell @ y, reference.error(ell, **options)

    places = [
        ("overall", None),
        ("all", x),
        ("mean", [x.mean()]),
        ("median", [np.median(x)]),
        ([1, -1], [1, -1]),
    ]
    for at, points in places:
        centre, se = expected(points, reference.correcting_degree)
        frame = results.get_margeff(at).summary_frame()
        assert list(frame.columns) == [
            "slope",
            "slope_se",
            "slope_ci_lower",
            "slope_ci_upper",
            "slope_bc",
            "slope_bc_se",
        ]
        assert_close(
            frame.T, [*expected(points, degree), centre - q * se, centre + q * se, centre, se]
        )


def test_the_uniform_kernels_slope_is_the_local_linear_one():
    y, x = sine_sample("stationary")
    slope = npr.NPRegression(y, x, kernel="uniform").fit(0.8).get_margeff([0.0]).margeff
    assert_close(slope, naive.fit(y, x, [0.0], 0.8, "uniform", 1, slope=True))


@pytest.mark.parametrize("horizon", [2, 6])
@pytest.mark.parametrize("degree", [0, 1])
def test_errors_under_overlap(horizon, degree):
    design = PredictiveDesign(lambda x: 0.3 * x, rho=0.9, correlation=-0.8)
    r, x = design.sample(200).to_numpy().T.copy()
    r[[50, 120]], x[[80, 120]] = np.nan, np.nan
    y, z, origins = naive.horizon_pairs(r, x, horizon)
    model = npr.NPPredictiveRegression(r, x, horizon=horizon, degree=degree, leave_out=horizon)
    hodrick, overlap = (
        model.fit(1.0, bw_var=2.0, cov_type=kind) for kind in ("hodrick", "overlap")
    )
    points, q = z[::20], stats.t.ppf(0.975, len(y) / horizon)

    def errors(ell):
        return np.array([naive.overlap_errors(row, r, x, origins, horizon) for row in ell])

    plain = errors(naive.matrix(z, points, 1.0, degree=degree))
    assert_close(hodrick.bse[::20], plain[:, 0])
    assert_close(overlap.bse[::20], plain.max(axis=1))
    frame, corrected = (
        overlap.get_prediction(points).summary_frame(),
        naive.matrix(z, points, 1.0, degree=2 + degree),
    )
    assert_close(frame["mean_ci_upper"], corrected @ y + q * errors(corrected).max(axis=1))
    slopes = naive.matrix(z, z, 1.0, degree=degree, slope=True)
    assert_close(overlap.get_margeff(points).margeff_se, errors(slopes[::20]).max(axis=1))
    assert_close(overlap.get_margeff().margeff_se, errors([slopes.mean(axis=0)]).max())


def test_a_pooled_category_changes_no_error_under_overlap():
    design = PredictiveDesign(lambda x: 0.05 * x, rho=0.98, correlation=-0.9)
    frame = design.sample(400).assign(g=np.resize(list("abc"), 400))
    alone, pooled = (
        npr.NPPredictiveRegression.from_formula(formula, frame, horizon=12).fit(bw, bw_var=np.inf)
        for formula, bw in (("y ~ x", 2.0), ("y ~ x + g", [2.0, 1.0]))
    )
    assert_close(pooled.bse, alone.bse)


@pytest.mark.parametrize("cov_type", ["kt", "HAC"])
def test_interpolated_errors_in_a_long_sample_are_the_direct_ones(cov_type):
    rng = np.random.default_rng(0)
    x = ar1(rng, 6000, 0.9)
    results = npr.NPRegression(np.sin(x) + ar1(rng, 6000, 0.5), x).fit(0.6, cov_type=cov_type)
    assert results.leave_out > 0
    assert_close(results.conf_int()[::100], results.get_prediction(x[::100]).conf_int())


def test_a_quadratic_job_past_its_limit_is_refused():
    y, x = sine_sample("stationary", 70_000)
    results = npr.NPRegression(y, {"x": x, "g": np.resize(["a", "b"], len(x))}, leave_out=0).fit(
        0.5, bw_var=0.5, cov_type="HAC"
    )
    with pytest.raises(ValueError, match=r"limit of 4,000,000,000.*get_curve"):
        results.conf_int()
    assert np.isfinite(results.get_prediction({"x": [0.0, 1.0], "g": "a"}).se_mean).all()


@pytest.mark.parametrize(("leave_out", "most_rows"), [(0, 1000), (0, 100), (4, 1000)])
def test_a_uniform_band_is_wider_by_the_quantile_of_the_largest_deviation(
    leave_out, most_rows, monkeypatch
):
    monkeypatch.setattr(bands, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(bands, "_FEW_ROWS", 150)
    y, x = sine_sample("stationary", 300)
    points = np.linspace(-1.5, 1.5, 25)
    results = npr.NPRegression(y, x, leave_out=leave_out).fit(0.3, bw_var=np.inf)
    prediction = results.get_prediction(points)
    frame = prediction.summary_frame(uniform=True)
    quantiles = (frame["mean_ci_upper"] - frame["mean_bc"]) / frame["mean_bc_se"]

    ell = naive.matrix(x, points, 0.3, degree=2)
    cov = (
        ell
        @ naive.Inference(y, x, 0.3, np.inf, leave_out=leave_out).covariance(
            **error_options(results)[0]
        )
        @ ell.T
    )
    draws = np.random.default_rng(1).multivariate_normal(np.zeros(25), cov, 20_000)
    expected = np.quantile(abs(draws / frame["mean_bc_se"].to_numpy()).max(axis=1), 0.95)
    np.testing.assert_allclose(
        quantiles, results.core.errors.quantile(2 * stats.norm.sf(expected)), rtol=0.045
    )  # three errors of 2,000 draws
    assert_close(prediction.conf_int(uniform=True), frame[["mean_ci_lower", "mean_ci_upper"]])
    assert prediction.conf_int(uniform=True, rng=1)[0, 0] != frame["mean_ci_lower"][0]


def test_a_uniform_band_is_refused_where_it_may_not_cover():
    results = npr.NPPredictiveRegression(*sine_sample(), horizon=6).fit(cov_type="kt")
    with pytest.raises(ValueError, match="needs cov_type='overlap'"):
        results.conf_int(uniform=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("horizon", "cov_type", "mean", "rho"),
    [
        (1, "HAC", lambda x: 0.075 * abs(x), 0.98),
        (12, "overlap", lambda x: 0.075 * abs(x), 0.98),
        (36, "overlap", lambda x: 0.5 * x, 0.9),
        (126, "overlap", np.zeros_like, 0.98),
    ],
)
def test_uniform_bands_are_calibrated(horizon, cov_type, mean, rho):
    design, covered = PredictiveDesign(mean, rho=rho, horizon=horizon), 0
    for seed in range(300):
        model = npr.NPPredictiveRegression(
            *design.sample(max(400, 10 * horizon), seed).to_numpy().T, horizon=horizon
        )
        grid = np.quantile(model.exog, np.linspace(0.1, 0.9, 20), method="nearest")
        prediction = model.fit(cov_type=cov_type).get_prediction(grid)
        lower, upper = prediction.conf_int(uniform=True).T
        assert (upper > prediction.conf_int()[:, 1]).all()
        covered += ((lower < design.true_mean(grid)) & (design.true_mean(grid) < upper)).all()
    assert 268 <= covered < 300  # Coverage of 93% falls below this once in a hundred times.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "options"),
    [
        (paper_design("nonlinear_coint", 1.0), {}),
        (paper_design("nonlinear_coint", 0.95), {"degree": "cv"}),
        (paper_design("linear_ar", 1.0), {}),
        (RegressionDesign(np.sin, rho=0.95, error_rho=0.5), {}),
        (RegressionDesign(np.zeros_like, lambda x: 0.2 + x * x / 3, rho=0.9), {}),
        (PredictiveDesign(lambda x: 0.02 * x, rho=0.98, correlation=-0.9, horizon=12), {}),
    ],
)
def test_default_intervals_are_calibrated(design, options):
    found = monte_carlo(design, 500, 200, n_jobs=1, measure=["coverage"], **options).coverage.loc[
        "default"
    ]
    assert 0.92 - 2 * found["mc_error"] <= found["coverage"] <= 0.97 + 2 * found["mc_error"]


def test_the_variance_band_is_calibrated_where_the_variance_curves():
    design = RegressionDesign(np.sin, lambda x: (1 + 0.5 * np.sin(x)) ** 2, rho=0.5)
    found = monte_carlo(design, 500, 200, n_jobs=1, measure=["variance_coverage"]).coverage
    assert found.loc["variance", "coverage"] >= 0.9
