"""Several regressors and categories, from the user's columns to the results."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import assert_close, monthly

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
LEVELS = ["low", "mid", "high"]


def data():
    rng, frame = np.random.default_rng(1), monthly()
    codes = rng.integers(3, size=120)
    return frame.assign(
        y=frame["y"] + codes, z=rng.standard_normal(120), k=codes, g=np.take(LEVELS, codes)
    )


def fit(formula, frame=None, bw=0.4, **options):
    frame = data() if frame is None else frame
    return npr.NPRegression.from_formula(formula, frame, **options).fit(bw)


@pytest.mark.parametrize(
    "right",
    ["x*z", "x + z + x:z", "(x + z)**2", "1 + x + z - 1", "x + z + x", "(x + z)", "x*(z + 1)"],
)
def test_interactions_are_implicit(right):
    assert fit(f"y ~ {right}").model.exog_names == ["x", "z"]


@pytest.mark.parametrize(
    ("term", "change"),
    [
        ("g", lambda g: g),
        ("g", lambda g: g.astype("category")),
        ("g", lambda g: g.astype("string[pyarrow]")),
        ("g", lambda g: g.astype(object)),
        ("C(g)", lambda g: g.map({"low": "01", "mid": "2", "high": "3.5"})),
        ("C(k)", lambda g: g),
        ("C(k, Treatment(1))", lambda g: g),
        ("C(g, levels=['high', 'mid', 'low', 'none'])", lambda g: g),
        ("C(k * 2 + 1)", lambda g: g),
        ("g.str.upper()", lambda g: g),
        ("pd.cut(k, [-1, 0, 1, 2]).cat.as_unordered()", lambda g: g),
    ],
)
def test_ways_to_make_a_category(term, change, tmp_path):
    frame = data().assign(g=lambda frame: change(frame["g"]))
    results = fit(f"y ~ x + {term}", frame)
    expected = npr.NPRegression(frame["y"], frame[["x", "k"]].astype({"k": "category"})).fit(0.4)
    assert_close(results.fittedvalues, expected.fittedvalues)
    results.save(tmp_path / "fit")
    for same in (results, npr.load(tmp_path / "fit")):
        assert_close(same.predict(frame.iloc[[7, 3], ::-1]), expected.fittedvalues.iloc[[7, 3]])


def test_ordered_levels_keep_their_order_and_distance():
    frame = data()
    frame["o"] = pd.Categorical(frame["g"], LEVELS, ordered=True)
    ordered = fit("y ~ o", frame).fittedvalues
    weights = 0.4 ** abs(np.subtract.outer(*[frame["k"].to_numpy()] * 2))
    assert_close(ordered, weights @ frame["y"] / weights.sum(axis=1))
    for term in ("C(k, ordered=True)", f"C(g, levels={LEVELS}, ordered=True)", "C(o)"):
        results = fit(f"y ~ {term}", frame)
        assert_close(results.fittedvalues, ordered)
        assert_close(results.predict(frame[:3]), ordered[:3])
    assert list(fit("y ~ o", frame).get_curve().predicted_mean.index) == LEVELS
    with pytest.raises(ValueError, match=r"no order of its own.*levels="):
        fit("y ~ C(g, ordered=True)")
    with pytest.raises(ValueError, match="'high' is not among levels"):
        fit("y ~ C(g, levels=['low', 'mid'])")


@pytest.mark.parametrize(
    "values",
    [
        ["1", "2"],
        ["1,234.5", "7"],
        ["5%", "6%"],
        ["$3", "n/a"],
        ["(2.0)", "."],
        ["2020-01-31", "2020-02-29"],
        ["1/2/2020", "x"],
        ["Jan 2000", "Feb 2000"],
        ["2000m1", "2000m2"],
        [1.5, "low"],
    ],
)
def test_numbers_stored_as_text_are_refused(values):
    frame = data().assign(g=values * 60)
    with pytest.raises(ValueError, match=r"'g' must hold numbers.*C\(g\)"):
        fit("y ~ x + g", frame)
    assert len(fit("y ~ x + C(g)", frame).get_curve(regressor="g").predicted_mean) == 2


def test_identifiers_are_not_levels_and_labels_with_digits_are():
    with pytest.raises(ValueError, match="'g' must hold numbers"):
        fit("y ~ g", data().assign(g=[f"{k / 7:.2f} kg" for k in range(120)]))
    assert fit("y ~ g", data().assign(g=["3M", "10Y", "Q1", "18-25", "Decile 1"] * 24)).nobs == 120


def test_the_kind_does_not_depend_on_chance():
    frame = data().assign(firm=pd.Categorical(np.arange(120) % 70))
    mapped = fit("y ~ g.map({'low': 1.5, 'mid': 2.5, 'high': 30.0})", frame)
    assert set(mapped.model.exog[:, 0]) == {1.5, 2.5, 30}
    assert len(fit("y ~ firm", frame).get_curve().predicted_mean) == 70
    measured = frame.astype({"x": "category", "y": "category"})
    assert_close(fit("y ~ x", measured).fittedvalues, fit("y ~ x", frame).fittedvalues)
    frame["o"] = pd.Categorical(frame["k"], ordered=True)
    assert_close(fit("y ~ I(o * 2)", frame).model.exog[:, 0], 2 * frame["k"])


def test_an_unseen_level_is_named():
    frame = data()
    frame["o"] = pd.Categorical(frame["g"], [*LEVELS, "crisis"], ordered=True)
    for term in ("g", "C(g)", "o"):
        with pytest.raises(
            ValueError, match=r"level 'crisis', which is not in the rows fitted.*'mid'"
        ):
            fit(f"y ~ x + {term}", frame).predict({"x": 0, "g": "crisis", "o": "crisis"})
    frame.iloc[-1, frame.columns.get_loc("g")] = "new"
    with pytest.raises(ValueError, match="level 'new'"):
        npr.NPPredictiveRegression.from_formula("y ~ x + g", frame).fit(0.4).forecast()
    with pytest.raises(ValueError, match="level 'high'"):
        fit("y ~ x + g", frame, subset=frame["g"] != "high").get_curve(at={"g": "high"})


def test_missing_labels_gaps_and_order():
    frame = data()
    frame.loc["2001-01", "g"], frame.loc["2002-01", "g"], frame.loc["2003-01", "z"] = (
        None,
        " ",
        np.nan,
    )
    results = fit("y ~ x + z + g", frame.drop(frame.index[70])[::-1], lag=1)
    assert results.nobs == 114
    assert_close(results.model.exog[:11, :2], frame[["x", "z"]][:11])
    predictions = results.predict(frame["2000-12":"2001-01"])
    assert predictions.isna().tolist() == [False, True]
    with pytest.raises(ValueError, match="'z' is missing in row 2003-01"):
        fit("y ~ x + z", frame, missing="raise")


def test_a_subset_forgets_the_other_levels():
    frame = data()
    results = fit("y ~ x + g", frame, subset=frame["g"] != "high")
    assert b"high" not in results.__reduce__()[1][0]


def test_tables_and_arrays():
    frame = data()
    expected, y = fit("y ~ x + g", frame).fittedvalues.to_numpy(), frame["y"].to_numpy()
    columns = frame[["x", "g"]]
    for exog in (columns, columns.to_numpy(), columns.to_numpy().tolist(), pl.from_pandas(columns)):
        results = npr.NPRegression(y, exog).fit(0.4)
        assert_close(results.fittedvalues, expected)
        assert_close(results.predict(columns.to_numpy()[:3]), expected[:3])
        assert_close(results.predict(columns.iloc[0].tolist()), expected[:1])
    assert_close(results.predict(columns.iloc[1]), expected[1:2])
    arrays = npr.NPRegression(y, frame[["x", "z"]].to_numpy()).fit(0.4)
    assert (arrays.model.exog_names, type(arrays.bw)) == (["x1", "x2"], np.ndarray)
    with pytest.raises(ValueError, match=r"must have 2 column\(s\); it has 3"):
        arrays.predict(np.zeros((4, 3)))


def test_degenerate_regressors():
    frame = data()
    with pytest.raises(ValueError, match=r"'const' is constant.*needs no constant"):
        npr.NPRegression(frame["y"], frame[["x"]].assign(const=1.0))
    with pytest.raises(ValueError, match="'g' is constant at 'low'"):
        fit("y ~ x + g", frame.assign(g="low"))
    with pytest.raises(ValueError, match="2 columns named 'x'"):
        npr.NPRegression(frame["y"], frame[["x", "x"]])
    with pytest.raises(ValueError, match="degree=2 needs a single"):
        fit("y ~ x + z", degree=2)
    with pytest.raises(ValueError, match="'g' holds labels"):
        fit("y ~ np.log(g)")
    with pytest.raises(ValueError, match="'g' must hold numbers"):
        fit("g ~ x")
