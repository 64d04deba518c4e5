"""Agreement with other software, and with direct sums on real data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import assert_close, bandwidth, sine_sample
from statsmodels.nonparametric.kernel_regression import KernelReg

import nprecur as npr

FOLDER = Path(__file__).parent / "reference"


def np_model(degree):
    sample = pd.read_csv(FOLDER / "sample.csv")
    return npr.NPRegression(sample["y"], sample["x"], degree=degree, leave_out=0)


def test_fits_match_r_np():
    groups = pd.read_csv(FOLDER / "np_fits.csv").groupby(["degree", "bw"])
    assert len(groups) == 6
    for (degree, bw), reference in groups:
        assert_close(np_model(degree).fit(bw).fittedvalues, reference["fitted"])


def test_fits_with_several_regressors_match_r_np():
    data = pd.read_csv(FOLDER / "mixed.csv")
    data["grade"] = pd.Categorical(data["grade"], ordered=True)
    groups = pd.read_csv(FOLDER / "np_mixed.csv").groupby(
        ["degree", "regressors", "bw", "unordered"]
    )
    assert len(groups) == 8
    for (degree, regressors, bw, unordered), reference in groups:
        bw = [float(each) for each in bw.split()]
        if unordered == "aitchisonaitken":  # np's default, with three levels
            bw[1] = bw[1] / 2 / (1 - bw[1])
        model = npr.NPRegression.from_formula(f"y ~ {regressors}", data, degree=int(degree))
        assert_close(model.fit(bw).fittedvalues, reference["fitted"])


def test_terms_match_r_np():
    data = pd.read_csv(FOLDER / "np_terms.csv")
    linear, varying = (
        npr.NPRegression.from_formula(f"y ~ s(z) + {term}", data).fit(0.4)
        for term in ("x", "s(z, by=x)")
    )
    assert_close(linear.fittedvalues, data["plreg"])
    assert_close(linear.linear.params, data["slope"][:1])
    assert_close(varying.fittedvalues, data["scoef"])
    assert_close(varying.get_margeff("all").margeff.xs("x", level="regressor"), data["coefficient"])


@pytest.mark.parametrize("reference", list(pd.read_csv(FOLDER / "np_criteria.csv").itertuples()))
def test_criteria_match_r_np(reference):
    model = np_model(reference.degree)
    assert_close(model.cv(reference.bw), reference.cv)
    if reference.searched:
        assert model.fit().cv <= reference.cv * (1 + 1e-6)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("degree", "kind"), [(0, "lc"), (1, "ll")])
def test_fits_match_kernelreg(degree, kind):
    y, x = sine_sample("stationary", 100)
    reference = KernelReg(y, x, "c", reg_type=kind, bw=[0.5]).fit()[0]
    assert_close(npr.NPRegression(y, x, degree=degree).fit(0.5).fittedvalues, reference)


@pytest.fixture
def crsp(data_folder):
    table = pd.read_csv(data_folder / "us_stocks_sw.csv", index_col="month").loc[
        "1946-01":"2000-12"
    ]
    return pd.DataFrame({"ret": table["returns"] / 100, "dp": np.exp(table["dividend"] / 100)})


@pytest.mark.parametrize(
    ("horizon", "nobs", "h", "cv", "xi"),
    [
        (1, 659, 0.009543, 0.0016954554, np.inf),
        (36, 624, 0.009562, 0.051999297, 0.004719),
        (60, 600, 0.006274, 0.10964478, 0.004043),
    ],
)
def test_dividend_price_regressions(crsp, horizon, nobs, h, cv, xi):
    """The expected values come from our own direct sums. The paper prints none of them."""
    options = {"horizon": horizon, "degree": 0, "leave_out": 0 if horizon == 1 else "auto"}
    results = npr.NPPredictiveRegression.from_formula("ret ~ dp", crsp, **options).fit(
        bw_var_set=(0, np.inf)
    )
    assert results.nobs == nobs
    assert bandwidth(results) == pytest.approx(h, rel=0.01)
    assert results.cv == pytest.approx(cv, rel=1e-6)
    assert results.bw_var["dp"] == pytest.approx(xi, rel=0.01)
    recurrence = results.recurrence(kpss_lags=20)
    assert (round(recurrence.adf, 2), round(recurrence.kpss, 2)) == (-1.43, 1.06)


def test_a_lag_flips_the_sign_of_the_slope(data_folder):
    data = pd.read_csv(data_folder / "kms_monthly.csv", index_col="Date")
    for lag, slope in ((0, -0.0085), (1, 0.0062)):
        results = npr.NPRegression.from_formula("Ret ~ DP", data, lag=lag, degree=1).fit(np.inf)
        assert results.get_margeff().margeff["DP"] == pytest.approx(slope, abs=5e-5)


def test_a_file_read_without_its_thousands_separator_is_refused(data_folder):
    data = pd.read_csv(data_folder / "goyal_welch_2022.csv", index_col="yyyymm")
    with pytest.raises(ValueError, match=r"'Index' must hold numbers.*'1,0\d\d\.\d+'"):
        npr.NPAutoReg.from_formula("np.log(Index)", data)
