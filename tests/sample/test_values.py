"""Units, outliers, ties, types and missing values, for every model and interface."""

import decimal

import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import assert_close, bandwidth, build, monthly

import nprecur as npr


@pytest.mark.parametrize(
    ("x_scale", "x_shift", "y_scale", "y_shift"),
    [
        (1e-8, 0, 1, 0),
        (1e9, 0, 1, 0),
        (1, 0, 1e-8, 0),
        (1, 0, 1e9, 0),
        (1, 1e9, 1, 0),
        (1, 0, 1, 1e9),
    ],
)
def test_units_do_not_matter(model, interface, x_scale, x_shift, y_scale, y_shift):
    frame = (monthly() * 1024).round() / 1024  # so that adding 1e9 loses no digits
    plain = build(model, interface, frame).fit()
    moved = build(model, interface, frame * [y_scale, x_scale] + [y_shift, x_shift]).fit()
    scale, shift = (x_scale, x_shift) if model == "autoreg" else (y_scale, y_shift)
    shift *= 3 if model == "predictive" else 1
    assert bandwidth(moved) / x_scale == pytest.approx(bandwidth(plain), rel=1e-6)
    np.testing.assert_allclose((moved.fittedvalues - shift) / scale, plain.fittedvalues, atol=2e-6)
    np.testing.assert_allclose((moved.conf_int() - shift) / scale, plain.conf_int(), atol=2e-5)
    assert max(map(len, str(moved.summary()).splitlines())) <= 80


def test_an_outlier_does_not_hide_the_bandwidth_for_the_rest(model, interface):
    frame = monthly(400)
    degree = 0 if model == "autoreg" else None  # whose default is a line
    clean = build(model, interface, frame, degree=degree).fit()
    frame.iloc[0, 1] = 10_000.0
    moved = np.asarray(
        build(model, interface, frame, degree=degree).fit().fittedvalues - clean.fittedvalues
    )
    assert moved[1:].std() < 0.15 * np.std(clean.fittedvalues)


@pytest.mark.parametrize(
    "tie",
    [
        lambda x: np.where(np.arange(len(x)) % 10 < 7, 0.0, x),
        lambda x: x.round(1),
        lambda x: 1.0 * (x > 0),
    ],
)
@pytest.mark.parametrize("degree", [0, 2])
def test_ties(model, interface, tie, degree):
    frame = monthly(100).assign(x=lambda frame: tie(frame["x"]))
    results = build(model, interface, frame, degree=degree).fit()
    y, x, h = results.model.endog, results.model.exog[:, 0], bandwidth(results)
    assert_close(results.cv, naive.cv(y, x, h, degree=degree, leave_out=results.leave_out))
    assert_close(results.fittedvalues, naive.fit(y, x, x, h, degree=degree))
    assert np.isfinite(np.asarray(results.conf_int())).all()


def test_values_that_differ_by_rounding_support_no_slope_between_them():
    x = np.tile([0.3, 0.1 + 0.2, 5.0, 5.1], 10)
    slopes = (
        npr.NPRegression(np.arange(40.0) % 4, x, degree=1).fit(0.1).get_margeff([0.3, 5.0]).margeff
    )
    assert_close(slopes, [np.nan, 10])


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("degree", [0, 1])
def test_far_from_the_data(model, interface, kernel, degree):
    rng = np.random.default_rng(0)
    frame = monthly(200).assign(x=rng.random(200), y=100 + rng.standard_normal(200))
    results = build(model, interface, frame, kernel=kernel, degree=degree).fit(0.05)
    with pytest.warns(npr.ExtrapolationWarning, match="2 of 3 points") as caught:
        table = results.get_prediction([0.5, 1.5, 5]).summary_frame()
    assert len(caught) == 1
    assert list(table["extrapolated"]) == [False, True, True]
    y, x = results.model.endog, results.model.exog[:, 0]
    assert_close(table["mean"], naive.fit(y, x, [0.5, 1.5, 5], 0.05, kernel, degree))
    width = (table["mean_ci_upper"] - table["mean_ci_lower"]).to_numpy()
    if kernel == "gaussian":
        assert (width[1:] > 50 * width[0]).all()
    else:
        assert table["mean"][1:].isna().all()
        assert np.isnan(width[1:]).all()


def test_the_gaussian_limit_is_the_nearest_row():
    results = npr.NPRegression([100.0, 103, 101, 102], [0, 1, 0.4, 0.6]).fit(0.05)
    with pytest.warns(npr.ExtrapolationWarning):
        assert list(results.predict([-1e60, -50, 50, 1e60])) == [100, 100, 103, 103]


def test_a_wide_gap_inside_the_range_gets_a_wide_interval():
    rng = np.random.default_rng(0)
    x = rng.random(200) + np.tile([0, 20], 100)
    results = npr.NPRegression(rng.standard_normal(200), x).fit(0.3)
    with pytest.warns(npr.ExtrapolationWarning, match="1 of 2"):
        among, between = np.ptp(results.get_prediction([0.5, 6]).conf_int(), axis=1)
    assert between > 100 * among


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda frame: frame.assign(x=3.0),
            {},
            r"regressor '\w+' is constant at 3.*Use a regressor",
        ),
        (lambda frame: frame[:2], {}, r"usable rows out of 2.*Supply more data"),
        (lambda frame: frame[:0], {}, r"0 usable rows out of 0.*Supply more data"),
        (lambda frame: frame * np.nan, {}, r"0 usable rows out of 120.*missing values"),
        (lambda frame: frame, {"leave_out": 70}, r"leave_out=70 is too long.*shorten"),
        (
            lambda frame: frame,
            {"compact_set": (50, 60)},
            r"compact_set=\(50.0, 60.0\) holds no row.*Widen",
        ),
        (lambda frame: frame * 1e80, {}, r"limit is 1e\+70.*rescale"),
    ],
)
def test_degenerate_input(model, interface, change, options, message):
    with pytest.raises(ValueError, match=message):
        build(model, interface, change(monthly()), **options)


@pytest.mark.parametrize(
    ("horizon", "message"), [(50, "horizon=50 is too long"), (200, "shorten the horizon")]
)
def test_too_long_a_horizon(interface, horizon, message):
    with pytest.raises(ValueError, match=message):
        build("predictive", interface, monthly(), horizon=horizon)


@pytest.mark.parametrize("degree", [0, 1, 2, "cv"])
def test_a_constant_response_is_fitted_exactly(model, interface, degree):
    frame = monthly().assign(y=0.1)
    if model == "autoreg":
        frame["x"] = np.append(5.0, np.full(119, 0.1))
    results = build(model, interface, frame, degree=degree).fit()
    assert bandwidth(results) == np.inf
    np.testing.assert_array_equal(results.fittedvalues, results.model.endog)
    table = results.get_curve().summary_frame()
    assert table.notna().all(axis=None)
    np.testing.assert_allclose(table[["mean_se", "mean_bc_se", "variance"]], 0, atol=1e-15)
    assert (results.cv, results.rsquared) == (0, 1)
    assert "nan" not in str(results.summary())


@pytest.mark.parametrize("degree", [1, "cv"])
def test_an_exact_line_is_fitted_exactly(model, interface, degree):
    frame = monthly(20 if model == "autoreg" else 120)
    if model == "autoreg":
        frame["x"] = 3.0 ** np.arange(-19, 1)
    frame["y"] = 3 * frame["x"].shift()
    options = {"horizon": 1} if model == "predictive" else {}
    results = build(model, interface, frame, degree=degree, **options).fit()
    assert (bandwidth(results), results.degree, results.leave_out) == (np.inf, 1, 0)
    np.testing.assert_allclose(results.resid, 0, atol=1e-13)
    np.testing.assert_allclose(results.bse, 0, atol=1e-11)
    np.testing.assert_allclose(
        results.get_margeff().summary_frame(), [[3, 0, 3, 3, 3, 0]], atol=1e-9
    )
    assert "nan" not in str(results.summary())


@pytest.mark.parametrize(
    "dtype",
    ["Float64", "float64[pyarrow]", object, "float32", "Int64", "int16", "uint8"],
)
def test_every_dtype_gives_what_float64_gives(model, interface, dtype):
    frame = (monthly() * 10 + 100).round()
    if dtype not in ("int16", "uint8"):
        frame.iloc[40] = np.nan
    expected = build(model, interface, frame).fit().fittedvalues
    converted = frame.astype(dtype)
    if dtype is object:
        converted.iloc[40], converted.iloc[3] = (
            [None, pd.NA],
            [decimal.Decimal(v) for v in frame.iloc[3]],
        )
    np.testing.assert_array_equal(build(model, interface, converted).fit().fittedvalues, expected)


@pytest.mark.parametrize("dtype", [bool, "boolean"])
def test_booleans_are_zeros_and_ones(model, interface, dtype):
    frame = (monthly() > 0).astype(dtype)
    expected = build(model, interface, frame.astype(float)).fit().fittedvalues
    np.testing.assert_array_equal(build(model, interface, frame).fit().fittedvalues, expected)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        read_only,
        lambda values: np.repeat(values, 2)[::2],
        lambda values: values[:, None],
        lambda values: values.astype(">f8"),
        lambda values: np.ma.masked_equal(np.nan_to_num(values, nan=-99), -99),
        lambda values: [None if np.isnan(value) else value for value in values],
        lambda values: pl.Series(values, nan_to_null=True),
        lambda values: pl.DataFrame({"only": values}),
        lambda values: pd.DataFrame({"only": values}),
    ],
)
def test_every_container_gives_what_an_array_gives(container):
    y, x = monthly().to_numpy().T.copy()
    x[7] = np.nan
    for make in (npr.NPRegression, npr.NPPredictiveRegression, lambda y, x: npr.NPAutoReg(x)):
        expected, results = make(y, x).fit(), make(container(y), container(x)).fit()
        np.testing.assert_array_equal(results.fittedvalues, expected.fittedvalues)
    np.testing.assert_array_equal(
        results.predict(np.asarray(container(x[:5])).ravel()), expected.predict(x[:5])
    )


@pytest.mark.parametrize(
    "table",
    [
        pl.from_pandas,
        lambda frame: {name: list(frame[name]) for name in frame},
        pd.DataFrame.to_records,
    ],
)
def test_other_tables_work_with_formulas(model, table):
    frame = monthly().to_timestamp().reset_index(names="month")[::-1].reset_index(drop=True)
    expected = build(model, "formula", frame, dates="month").fit().fittedvalues
    found = build(model, "formula", table(frame), dates="month").fit().fittedvalues
    np.testing.assert_array_equal(found, expected)
    assert list(found.index) == list(expected.index)


def test_the_users_data_and_the_results_never_touch(model, interface):
    values = monthly().to_numpy().copy()
    frame, original = pd.DataFrame(values, columns=["y", "x"], copy=False), values.copy()
    expected = build(model, interface, frame.copy()).fit().conf_int()
    built = build(model, interface, frame)
    results = built.fit()
    np.testing.assert_array_equal(values, original)
    values[:] = 0
    for output in (results.fittedvalues, results.resid, results.resid_cv, results.bse, results.bw):
        output[:] = 7
    np.testing.assert_array_equal(results.conf_int(), expected)
    with pytest.raises(ValueError, match="read-only"):
        built.endog[0] = 1


@pytest.mark.parametrize("text", ["1,234.5", "."])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_is_refused_by_column_and_value(model, interface, text, dtype):
    frame = monthly().astype({"x": str})
    frame.iloc[5, 1] = text
    where = "(exog|endog)' .* row 5" if interface == "arrays" else "x' .* row 2000-06"
    with pytest.raises(ValueError, match=f"{where} is '{text}'.*read_csv"):
        build(model, interface, frame.astype({"x": dtype}))


@pytest.mark.parametrize(
    "convert", [lambda p: p, lambda p: p.to_timestamp(), lambda p: p.to_timestamp().date]
)
def test_dates_are_a_regressor_in_years_but_no_response(interface, convert):
    frame = monthly().assign(x=lambda frame: convert(frame.index))
    assert build("regression", interface, frame, lag=0).exog[:, 0] == pytest.approx(
        2000 + np.arange(120) / 12, abs=0.01
    )
    with pytest.raises(ValueError, match=r"must hold numbers.*2000.*dates="):
        build("autoreg", interface, frame)


def test_infinity_is_refused_by_name_and_row(model, interface):
    frame = monthly()
    frame.iloc[5, 1] = -np.inf
    with pytest.raises(
        ValueError, match="is -inf in row " + ("5" if interface == "arrays" else "2000-06")
    ):
        build(model, interface, frame)


def test_missing_values_can_be_refused(model, interface):
    frame = monthly()
    frame.iloc[5, 1] = np.nan
    with pytest.raises(ValueError, match=r"is missing in row .*missing='drop'"):
        build(model, interface, frame, missing="raise")


def test_predictions_keep_every_row_by_position(model, interface):
    results = build(model, interface, monthly()).fit()
    new = pd.DataFrame({"x.L1" if model == "autoreg" else "x": [0.5, np.nan, -0.5]}, [0, 0, 1])
    first, last = results.predict([0.5, -0.5])
    pd.testing.assert_series_equal(
        results.predict(new), pd.Series([first, np.nan, last], [0, 0, 1], name="mean")
    )
    table = results.get_prediction(new).summary_frame()
    assert table.iloc[1].drop("extrapolated").isna().all()
    assert table.iloc[[0, 2]].notna().all(axis=None)
    assert len(results.get_prediction(new[:0]).summary_frame()) == 0
    assert results.get_prediction(new[1:2]).conf_int().isna().all(axis=None)


@pytest.mark.parametrize("interface", ["pandas", "formula"])
def test_columns_are_matched_by_name(model, interface):
    results = build(model, interface, monthly()).fit()
    name = results.model.exog_names[0]
    new = pd.DataFrame({"y": [1.0, 1.0], name: [0.5, -0.5]})
    for frame in (new, new[[name, "y"]], new.to_dict("list"), pl.from_pandas(new)):
        assert_close(results.predict(frame), results.predict([0.5, -0.5]))
    assert_close(results.predict(new.iloc[1]), results.predict(-0.5))
    with pytest.raises(ValueError, match=f"needs the column '{name}'"):
        results.predict(new[["y"]])
    if model != "autoreg":
        with pytest.raises(ValueError, match="like the response"):
            results.predict(new["y"])


@pytest.mark.parametrize("kind", [npr.NPRegression, npr.NPPredictiveRegression])
def test_unequal_rows_are_refused(kind):
    frame = monthly()
    with pytest.raises(ValueError, match=r"unequal indexes.*Align"):
        kind(frame["y"][1:], frame["x"][:-1])
    with pytest.raises(ValueError, match="endog has 119 rows and exog has 120"):
        kind(frame["y"].to_numpy()[1:], frame["x"].to_numpy())


def test_too_many_neighbours_are_refused():
    y, x = np.random.default_rng(0).standard_normal((2, 200_000))
    for option, make in [
        ("leave_out", lambda: npr.NPAutoReg(x, leave_out=50_000)),
        ("horizon", lambda: npr.NPPredictiveRegression(y, x, horizon=50_000)),
        (
            "maxlags",
            lambda: npr.NPRegression(y, x).fit(cov_type="HAC", cov_kwds={"maxlags": 50_000}),
        ),
    ]:
        with pytest.raises(ValueError, match=f"{option}=50000 times .* over the limit"):
            make()


def test_too_many_extrapolated_points_are_refused():
    y, x = np.random.default_rng(0).random((2, 100_000))
    with pytest.raises(ValueError, match=r"100,000 points lie outside.*Predict at fewer"):
        npr.NPRegression(y, x, degree=1).fit(0.5).predict(x + 1)


def test_too_many_regressors_are_refused():
    frame = monthly()
    for make in (
        lambda: npr.NPPredictiveRegression(frame["y"], np.eye(120, 40)),
        lambda: npr.NPRegression.from_formula(
            "y ~ " + " + ".join(f"x{k}" for k in range(13)),
            frame.assign(**{f"x{k}": np.eye(120)[k] for k in range(13)}),
        ),
        lambda: npr.NPAutoReg(frame["x"], 13),
    ):
        with pytest.raises(ValueError, match=r"number of regressors.*limit of 12"):
            make()
