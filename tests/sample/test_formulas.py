import numpy as np
import pandas as pd
import pytest
from samples import assert_close, monthly

import nprecur as npr

KINDS = {
    "regression": npr.NPRegression,
    "autoreg": npr.NPAutoReg,
    "predictive": npr.NPPredictiveRegression,
}
spread = np.arange(3.0)  # a global that shares a column's name


def formula(model, term):
    return term if model == "autoreg" else f"y ~ {term}"


def regressor(model, values):
    """The part of a column that a model of lag 0 or 1 uses as its regressor."""
    return np.asarray(values)[: None if model == "regression" else -1]


@pytest.mark.parametrize(
    ("term", "compute"),
    [
        ("np.exp(x)", np.exp),
        ("I(x**2)", np.square),
        ("abs(x)", abs),
        ("center(x)", lambda x: x - x.mean()),
        (
            "standardize(np.exp(x))",
            lambda x: (np.exp(x) - np.exp(x).mean()) / np.exp(x).std(ddof=0),
        ),
        ("I(x - x.mean())", lambda x: x - x.mean()),
        ("I(x > 0)", lambda x: x > 0),
        ("x.map(lambda v: 2 * v)", lambda x: 2 * x),
        ("x - 1", lambda x: x),
        ("0 + x", lambda x: x),
        ('Q("b/m")', lambda x: 2 * x),
        ("I(I * 2)", lambda x: 6 * x),
        ("C", lambda x: 4 * x),
        ("\N{MICRO SIGN}", lambda x: 5 * x),
    ],
)
def test_terms(model, term, compute):
    frame = monthly()
    frame[["b/m", "I", "C", "\N{MICRO SIGN}"]] = np.outer(frame["x"], [2, 3, 4, 5])
    built = KINDS[model].from_formula(formula(model, term), frame)
    assert_close(built.exog[:, 0], regressor(model, compute(frame["x"])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x**2", r"I\(x\*\*2\)"),
        ("y ~ x^2", r"I\(x\*\*2\)"),
        ("y ~ x*x", r"I\(x\*x\)"),
        ("y ~ x - y", r"I\(x - y\)"),
        ("y - x ~ x", r"left side.*I\(y - x\)"),
        ("y + x ~ x", "one response"),
        ("y ~ x:y", r"every interaction.*'x \+ y'.*I\(x\*y\)"),
        ("y ~ x*y - x:y", "must add up regressors"),
        ("y ~ x + x:y", "every interaction"),
        ("y ~ x + x**2", r"I\(x\*\*2\)"),
        ("y ~ b/m", r"Q\('b/m'\)"),
        ("y ~ 1", "needs a response and a regressor"),
        ("x", "needs a response and a regressor"),
        ("C(y) ~ x", "must hold numbers"),
        ("y ~ bs(x, df=4)", "basis"),
        ("y ~ z", "'z' is not a column.*'y', 'x'"),
        ("y ~ log(x)", r"'log'.*np\.log"),
        ("y ~ x.mean()", "one value for each"),
        ("y ~ x.sort_values()", "unequal indexes"),
        ("y ~ (x", "Cannot read"),
        ("y ~ div yield", r"Q\('div yield'\)"),
    ],
)
@pytest.mark.parametrize("kind", [npr.NPRegression, npr.NPPredictiveRegression])
def test_habits_get_a_message(kind, text, message):
    with pytest.raises(ValueError, match=message):
        kind.from_formula(text, monthly())


def test_an_autoregressions_formula():
    frame = monthly()
    for text in ("np.exp(x)", "np.exp(x) ~ 1"):
        built = npr.NPAutoReg.from_formula(text, frame)
        assert built.exog_names == ["np.exp(x).L1"]
        assert_close(built.endog, np.exp(frame["x"][1:]))
    with pytest.raises(ValueError, match="names one series"):
        npr.NPAutoReg.from_formula("y + x", frame)
    with pytest.raises(ValueError, match=r"I\(x\*\*2\)"):
        npr.NPAutoReg.from_formula("x**2", frame)


@pytest.mark.parametrize(("value", "problem"), [(0.0, "is -inf"), (-1.0, "is undefined")])
@pytest.mark.parametrize("term", ["np.log(x)", "center(np.log(x))"])
def test_a_bad_logarithm_names_the_term_and_row(model, term, value, problem):
    frame = monthly().abs()
    frame.loc["2003-04", "x"] = value
    with pytest.raises(ValueError, match=rf"np\.log\(x\)\)?' {problem} in row 2003-04"):
        KINDS[model].from_formula(formula(model, term), frame)
    assert (
        KINDS[model].from_formula(formula(model, term), frame, subset=frame["x"] > 0).fit().nobs
        > 115
    )


@pytest.mark.parametrize("term", ["center(x)", "I(x > 0)"])
def test_a_missing_value_costs_only_its_own_rows(model, term):
    frame = monthly()
    frame.iloc[10, 1] = np.nan
    results = KINDS[model].from_formula(formula(model, term), frame).fit()
    nobs, dropped = {"regression": (119, 1), "autoreg": (117, 2), "predictive": (118, 1)}[model]
    assert results.nobs == nobs
    assert f"Rows dropped:,{dropped}," in results.summary().as_csv()


def test_locals_are_seen_and_formula_functions_win(model):
    def double(values):
        return 2 * values

    C, I, center, weights = 2, "no", None, np.linspace(1, 2, 120)  # noqa: E741, F841
    frame = monthly()
    built = KINDS[model].from_formula(formula(model, "I(double(center(x)) * C * weights)"), frame)
    assert_close(built.exog[:, 0], regressor(model, 4 * (frame["x"] - frame["x"].mean()) * weights))


@pytest.mark.parametrize("kind", [npr.NPRegression, npr.NPPredictiveRegression])
def test_predictions_come_from_untransformed_columns(kind):
    frame = monthly().assign(spread=lambda frame: frame["x"] / 2)
    results = kind.from_formula("y ~ center(x + spread)", frame).fit()
    assert_close(results.predict(frame[:5]), results.fittedvalues[:5])
    with pytest.raises(ValueError, match="needs the column 'spread'"):
        results.predict(frame[["x"]][:3])
    with pytest.raises(ValueError, match="DataFrame with the columns"):
        results.predict([0.0])


@pytest.mark.parametrize("term", ["I(x - x.mean())", "x.diff()", "x.rank()", "I(x / x.max())"])
def test_a_term_that_mixes_rows_cannot_predict_new_ones(term):
    frame = monthly()
    results = npr.NPRegression.from_formula(f"y ~ {term}", frame).fit()
    assert results.get_curve().predicted_mean.notna().all()
    with pytest.raises(ValueError, match=r"depends on other rows.*center\(\)"):
        results.predict(frame[:5])


def test_terms_see_the_rows_in_time_order(model):
    frame = monthly()
    forward, backward = (
        KINDS[model].from_formula(formula(model, "x.diff()"), f).fit() for f in (frame, frame[::-1])
    )
    pd.testing.assert_series_equal(backward.fittedvalues.sort_index(), forward.fittedvalues)


def test_a_duplicated_column_is_refused():
    frame = monthly()
    with pytest.raises(ValueError, match="2 columns named 'x'"):
        npr.NPRegression.from_formula("y ~ x", pd.concat([frame, frame["x"]], axis=1))
