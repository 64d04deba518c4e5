import naive
import numpy as np
import pandas as pd
import pytest
from samples import assert_close, bandwidth, build, monthly

import nprecur as npr
from nprecur.bandwidth import search


def test_arrays_give_arrays_and_pandas_gives_labels(model, interface):
    results = build(model, interface, monthly()).fit()
    vector, table = (np.ndarray, np.ndarray) if interface == "arrays" else (pd.Series, pd.DataFrame)
    for name in ("fittedvalues", "resid", "resid_cv", "bse"):
        assert isinstance(getattr(results, name), vector)
        assert getattr(results, name).shape == (results.nobs,)
    assert isinstance(results.bw, vector)
    assert results.bw.shape == results.bw_var.shape == (1,)
    assert isinstance(results.conf_int(), table)
    assert isinstance(results.predict(0.0), vector)
    assert_close(results.predict(), results.fittedvalues)
    assert results.model.exog.shape == (results.nobs, 1)


def test_the_summary_statistics(model):
    results = build(model, "arrays", monthly(), degree=0).fit(bw_var=1.0)
    y, x, h = results.model.endog, results.model.exog[:, 0], bandwidth(results)
    ell = naive.matrix(x, x, h)
    assert_close(results.resid, y - ell @ y)
    assert_close(results.df_model, np.trace(ell))
    assert_close(results.rsquared, 1 - np.mean((y - ell @ y) ** 2) / y.var())
    assert_close(
        results.predict_variance([0.0]), naive.fit(results.resid**2, x, [0.0], results.bw_var[0])
    )
    assert (results.kernel, results.degree, results.n_visits) == ("gaussian", 0, len(y))
    assert results.cov_type == ("overlap" if model == "predictive" else "kt")


def test_the_curve_is_indexed_by_the_regressor():
    frame = monthly()
    results = npr.NPRegression.from_formula("y ~ np.exp(x)", frame, degree=0).fit()
    curve = results.get_curve(7).summary_frame()
    assert curve.index.name == "np.exp(x)"
    assert_close(curve.index, np.linspace(*np.exp([frame["x"].min(), frame["x"].max()]), 7))
    assert_close(
        curve["mean"],
        naive.fit(results.model.endog, results.model.exog[:, 0], curve.index, bandwidth(results)),
    )


def test_there_are_no_params():
    with pytest.raises(AttributeError, match=r"get_curve.*get_margeff"):
        build("regression", "arrays", monthly()).fit().params  # noqa: B018


def test_searches_run_only_when_needed_and_only_once(model, monkeypatch):
    searches, minimise = [], search.search_axis
    monkeypatch.setattr(
        search, "search_axis", lambda *given: searches.append(given) or minimise(*given)
    )
    built = build(model, "pandas", monthly(), degree=0, leave_out=0)
    assert built.fit(0.5).fittedvalues.notna().all()
    assert len(searches) == 0
    results = built.fit()
    built.fit()
    assert len(searches) == 1
    results.conf_int()
    results.conf_int()
    assert len(searches) == 2


@pytest.mark.parametrize("bw", [0, -1, np.nan, "cv.ls", "0.5", [0.5, 0.5], [], None, True])
@pytest.mark.parametrize("option", ["bw", "bw_var"])
def test_a_bad_bandwidth_lists_what_is_valid(model, option, bw):
    with pytest.raises(ValueError, match=rf"{option} must be 'cv', one positive number.*np\.inf"):
        build(model, "arrays", monthly()).fit(**{option: bw})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "gauss"}, "'gaussian', 'epanechnikov', 'biweight', 'triangular', 'uniform'"),
        ({"degree": 3}, "0, 1 or 2, 'cv' or None"),
        ({"degree": 1.0}, "0, 1 or 2, 'cv' or None"),
        ({"leave_out": -1}, "at least 0, or 'auto'"),
        ({"compact_set": (1, 0)}, r"\(low, high\)"),
        ({"missing": "none"}, "'drop', 'raise'"),
        ({"bandwith": 3}, "no option 'bandwith'.*kernel, degree, adaptive"),
        ({"adaptive": "yes"}, "True, False or None"),
    ],
)
def test_a_bad_model_option_lists_what_is_valid(model, interface, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build(model, interface, monthly(), **options)


@pytest.mark.parametrize(
    ("model", "option"), [("predictive", "horizon"), ("regression", "lag"), ("autoreg", "lags")]
)
@pytest.mark.parametrize("value", [1.5, -1, True, "1"])
def test_lags_and_horizons_are_whole_numbers(model, interface, option, value):
    with pytest.raises(ValueError, match=f"{option} must be an integer of at least"):
        build(model, interface, monthly(), **{option: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(bandwith=3), "no option 'bandwith'.*bw, bw_var"),
        (lambda m: m.fit(cov_type="HC1"), "'kt', 'kt_asymptotic', 'HAC', 'hodrick', 'overlap'"),
        (lambda m: m.fit(cov_type="hodrick"), "NPPredictiveRegression"),
        (lambda m: m.fit(cov_type="kt_asymptotic"), "degree=0 only"),
        (lambda m: m.fit(cov_kwds={"maxlags": 2}), "with cov_type='HAC'"),
        (lambda m: m.fit(cov_type="HAC", cov_kwds={"maxlag": 2}), "'maxlags'"),
        (lambda m: m.fit(cov_type="HAC", cov_kwds={"maxlags": 10**9}), "below the 119 rows"),
        (lambda m: m.fit(0.5, bw_set=(0, 1)), "needs bw='cv'"),
        (lambda m: m.fit(bw_set=(-1, 1)), "bw_set must be a BandwidthSet"),
        (lambda m: m.fit().conf_int(5), "between 0 and 1"),
        (lambda m: m.fit().get_margeff("avg"), "'overall', 'mean', 'median', 'all'"),
        (lambda m: m.fit().predict([np.inf]), "is inf in row 0"),
        (lambda m: m.fit().ase(lambda x: x[:3]), "one finite number for each"),
    ],
)
def test_a_bad_call_says_what_is_valid(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(build("regression", "arrays", monthly(), degree=1))
