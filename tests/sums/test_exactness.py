import naive
import numpy as np
import pytest
from samples import assert_close, sine_sample

from nprecur import NPRegression
from nprecur.sums.engines import engine_for
from nprecur.sums.interface import FitRule, Rows
from nprecur.sums.kernels import KERNELS
from nprecur.sums.line_weights import LineWeights
from nprecur.sums.margin import Margin
from nprecur.timeline import Timeline

pytestmark = pytest.mark.slow
BANDWIDTHS = (1e-7, 0.003, 0.04, 0.2, 1.1, 7.0, 300.0, 1e7, np.inf)
every_kernel = pytest.mark.parametrize("kernel", naive.KERNELS)
every_kind = pytest.mark.parametrize("kind", ["walk", "stationary", "ties", "outlier", "cauchy"])


@every_kernel
@every_kind
@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("leave_out", [0, 7])
def test_criterion_and_left_out_residuals(kernel, kind, degree, leave_out):
    y, x = sine_sample(kind, 160)
    model = NPRegression(y, x, kernel=kernel, degree=degree, leave_out=leave_out)
    for h in BANDWIDTHS:
        residuals = naive.left_out_residuals(y, x, h, kernel, degree, leave_out)
        assert_close(model.cv(h), np.mean(residuals**2))
        assert_close(model.fit(h).resid_cv, residuals)


@every_kernel
@every_kind
@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_fits_and_weights_in_and_out_of_sample(kernel, kind, degree):
    y, x = sine_sample(kind, 160)
    points = np.concatenate([x, np.linspace(-6, 6, 41), [x.min() - 1, x.max() + 50]])
    regressor = Margin(x)
    engine = engine_for(Rows(x[:, None], ("continuous",), Timeline(len(x))), KERNELS[kernel])
    for h in BANDWIDTHS:
        ell = naive.matrix(x, points, h, kernel, degree)
        fit = LineWeights(regressor, KERNELS[kernel], h, FitRule(degree), points)
        assert_close(engine.smoother(y).fit((h,), FitRule(degree), points[:, None]), ell @ y)
        assert_close(fit.apply(y), ell @ y)
        assert_close(fit.sum_of_squares(), (ell**2).sum(axis=1))
        mass = engine.mass((h,), points[:, None])
        np.testing.assert_allclose(mass, naive.local_nobs(x, points, h, kernel), 1e-9, 1e-9)
        np.testing.assert_allclose(np.concatenate(list(fit.weights())), ell, 1e-9, 1e-9)
        assert_close(
            LineWeights(regressor, KERNELS[kernel], h, FitRule(degree)).trace(), np.trace(ell)
        )


@every_kernel
@pytest.mark.parametrize("kind", ["walk", "stationary", "ties"])
@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_slopes(kernel, kind, degree):
    y, x = sine_sample(kind, 160)
    regressor, rule = Margin(x), FitRule(max(degree, int(kernel == "uniform")), derivative=1)
    for h in (0.35, 1.15, 7.0, 300.0, np.inf):
        ell = naive.matrix(x, x, h, kernel, rule.degree, slope=True)
        fit = LineWeights(regressor, KERNELS[kernel], h, rule)
        assert_close(fit.apply(y), ell @ y)
        assert_close(fit.sum_of_squares(), (ell**2).sum(axis=1))
        assert_close(fit.transposed(y), y @ np.nan_to_num(ell))
        np.testing.assert_allclose(np.concatenate(list(fit.weights())), ell, 1e-9, 1e-9)


@every_kernel
@pytest.mark.parametrize("kind", ["walk", "ties", "outlier", "cauchy"])
@pytest.mark.parametrize("degree", [0, 1])
def test_a_long_series_at_some_of_its_rows(kernel, kind, degree):
    y, x = sine_sample(kind, 40_000)
    t = np.arange(len(x))
    rows = np.concatenate([t[::2500], np.argsort(x)[[0, 1, 5, -6, -2, -1]]])
    for h, leave_out in [(0.002, 0), (0.05, 12), (0.6, 0), (20.0, 3)]:
        results = NPRegression(y, x, kernel=kernel, degree=degree, leave_out=leave_out).fit(h)
        left_out = [
            naive.weights(x, x[j], h, kernel, degree, abs(t - j) > leave_out, nearest=True) @ y
            for j in rows
        ]
        assert_close(results.resid_cv[rows], y[rows] - left_out)
        assert_close(results.fittedvalues[rows], naive.fit(y, x, x[rows], h, kernel, degree))


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_reference_is_weighted_least_squares_in_sample(degree):
    y, x = sine_sample("stationary", 60)
    for at in x[:10]:
        root = np.sqrt(naive.kernel_values(x - at, 0.8, "gaussian"))
        level, slope = np.polynomial.polynomial.polyfit(x - at, y, degree, w=root)[:2]
        assert_close(naive.weights(x, at, 0.8, degree=degree) @ y, level)
        assert_close(naive.weights(x, at, 0.8, degree=degree, slope=True) @ y, slope)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "biweight", "triangular"])
def test_the_reference_slope_of_degree_zero_is_the_curves_derivative(kernel):
    y, x = sine_sample("stationary", 60)
    below, above = naive.fit(y, x, [0.2 - 1e-6, 0.2 + 1e-6], 0.8, kernel)
    assert_close(naive.fit(y, x, [0.2], 0.8, kernel, slope=True), (above - below) / 2e-6, 1e-7)


@every_kernel
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_the_draft_criterion_is_good_to_six_digits(kernel, degree):
    y, x = sine_sample("walk", 700)
    criterion = (
        NPRegression(y, x, kernel=kernel, leave_out=0)
        .problem.regression.estimator.space.plain.smoother(y)
        .criterion(degree, 0)
    )
    for h in np.geomspace(0.01, 100, 15):
        assert_close(criterion((h,), exact=False), criterion((h,)), 1e-6)


def test_an_outliers_own_left_out_fit_is_exact_in_a_long_sample():
    y, x = sine_sample("outlier", 6000)
    row, others = x.argmax(), x < x.max()
    residuals = NPRegression(y + x * x, x, degree=2, leave_out=0).fit(np.inf).resid_cv
    parabola = np.polynomial.Polynomial.fit(x[others], (y + x * x)[others], 2)
    assert_close(residuals[row], y[row] + x[row] ** 2 - parabola(x[row]))


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("leave_out", [0, 2])
def test_a_draft_is_good_where_many_outliers_see_a_crowd(degree, leave_out):
    y, x = sine_sample("cauchy", 20_000)
    criterion = (
        NPRegression(y, x, leave_out=leave_out)
        .problem.regression.estimator.space.plain.smoother(y)
        .criterion(degree, leave_out)
    )
    for h in (10.0, 30.0, 100.0, 300.0):
        assert_close(criterion((h,), exact=False), criterion((h,)), 1e-6)
