import naive
import numpy as np
import pytest
from samples import ar1, assert_close
from scipy import stats
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.stattools import adfuller, kpss

import nprecur as npr
from nprecur.inference.residuals import diagnose
from nprecur.timeline import Timeline


def recurrence_of(x, **options):
    return npr.NPAutoReg(x, **options).fit(np.inf).recurrence()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("smoothing", [1, 3, 8])
def test_recurrence_matches_statsmodels_and_the_formula(smoothing):
    x = np.convolve(ar1(np.random.default_rng(smoothing), 600, 0.97), np.ones(smoothing), "valid")
    found = recurrence_of(x)
    assert_close([found.adf, found.adf_pvalue, found.adf_lags], adfuller(x, 20, autolag="BIC")[:3])
    assert_close([found.kpss, found.kpss_pvalue, found.kpss_lags], kpss(x)[:3])
    assert_close([found.ar_root, found.beta], [np.polyfit(x[:-1], x[1:], 1)[0], naive.beta(x)])
    assert np.isnan(found.beta_kt)
    assert f"{found.adf:.2f}" in str(found.summary())


@pytest.mark.parametrize(("rho", "beta"), [(0.5, 1.0), (1.0, 0.5)])
def test_beta_tells_a_walk_from_a_stationary_series(rho, beta):
    found = recurrence_of(ar1(np.random.default_rng(0), 100_000, rho))
    assert found.beta == pytest.approx(beta, abs=0.1)
    assert (found.nobs, found.test_nobs) == (100_000, 20_000)
    assert "ADF and KPSS use 20,000 of" in str(found.summary())


def test_beta_kt_needs_a_compact_set():
    x = ar1(np.random.default_rng(0), 400, 0.99)
    visits = np.sum(abs(x[:-1]) <= 2)
    found = recurrence_of(x, compact_set=(-2, 2))
    assert (found.n_visits, found.beta_kt) == (visits, pytest.approx(np.log(visits) / np.log(399)))


def test_the_tests_span_no_gap():
    x = ar1(np.random.default_rng(0), 300, 0.9)
    whole = recurrence_of(x[101:])
    x[100] = np.nan
    assert (recurrence_of(x).adf, recurrence_of(x).test_nobs) == (whole.adf, 199)


def test_residual_diagnostics_match_scipy_and_statsmodels():
    values = np.random.default_rng(0).standard_t(12, 200)
    found, box = diagnose(values, Timeline(200)), acorr_ljungbox(values, [10]).iloc[0]
    shape = (
        stats.skew(values),
        stats.kurtosis(values, fisher=False),
        stats.jarque_bera(values).pvalue,
    )
    assert_close([*found[:3], found.ljung_box, found.ljung_box_pvalue], [*shape, *box])
