"""Every feature, with several regressors, a category or several lags."""

import copy
import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from samples import ar1, assert_close, mixed, monthly

import nprecur as npr
from nprecur import progress

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")


def text_of(results):
    return " ".join(str(results.summary()).split())


@pytest.mark.parametrize(
    "mean", [lambda a, b: np.sin(3 * a) + b, lambda a, b: 2 * np.sin(2 * a) * b, lambda a, b: 0 * a]
)
@pytest.mark.parametrize("seed", range(2))
def test_the_search_beats_a_dense_grid(mean, seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([ar1(rng, 200, 1.0), rng.standard_normal(200)])
    model = npr.NPRegression(mean(*x.T) + rng.standard_normal(200) / 2, x, leave_out=0)
    grid = [*np.geomspace(0.01, 5, 18), np.inf]
    assert model.fit().cv <= min(model.cv(x.std(axis=0) * (a, b)) for a in grid for b in grid) * (
        1 + 1e-4
    )


@pytest.mark.parametrize(
    ("kinds", "options", "slack"),
    [
        ("cu", {}, 1e-4),
        ("oc", {"degree": 1}, 1e-4),
        ("uo", {}, 1e-4),
        ("cc", {"kernel": "biweight"}, 1e-2),
    ],
)
def test_the_search_with_categories_and_other_options(kinds, options, slack):
    y, frame, _ = mixed(kinds, 200)
    model = npr.NPRegression(y, frame, leave_out=0, **options)
    grids = [
        np.geomspace(0.05, 5, 15) if kind == "c" else np.linspace(0, 1, 15) ** 3 for kind in kinds
    ]
    results = model.fit()
    assert results.cv <= min(model.cv([a, b]) for a in grids[0] for b in grids[1]) * (1 + slack)
    assert results.bw.equals(npr.NPRegression(y, frame, leave_out=0, **options).fit().bw)
    assert list(results.cv_path) == ["bw_x0", "bw_x1", "degree", "cv", "excess"]
    assert results.cv == pytest.approx(results.cv_path["cv"].min(), rel=1e-5)


def test_irrelevant_regressors_are_smoothed_out():
    rng = np.random.default_rng(0)
    x, noise = ar1(rng, 100, 0.5).repeat(2), np.tile([1.0, -1.0], 100)
    # Each row has a twin that differs only in the irrelevant regressors, so splitting cannot gain.
    y = np.sin(x) + rng.standard_normal(100).repeat(2) / 3
    frame = pd.DataFrame({"x": x, "noise": noise, "g": np.where(noise > 0, "a", "b")})
    results = npr.NPRegression(y, frame, leave_out=0).fit(bw_set={"x": (0.3, 0.3)})
    assert results.bw.tolist() == [0.3, np.inf, 1]
    assert_close(results.fittedvalues, npr.NPRegression(y, x).fit(0.3).fittedvalues)
    assert "noise is smoothed out" in text_of(results)
    assert "g is smoothed out" in text_of(results)


def test_a_far_outlier_hides_no_interaction():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 2))
    y = np.sin(2 * x[:, 0]) * x[:, 1] + rng.standard_normal(300) / 3
    clean = npr.NPRegression(y, x, leave_out=0).fit()
    x[0, 0] = 1e6
    model = npr.NPRegression(y, x, leave_out=0)
    assert model.fit().cv <= model.cv(clean.bw) * (1 + 1e-4)


def test_no_noise():
    _, _, x = mixed("cc")
    results = npr.NPRegression(x @ [3, -1], x, degree="cv").fit()
    assert (results.degree, *results.bw) == (1, np.inf, np.inf)
    assert_close(results.get_margeff().margeff, [3, -1])
    assert results.bse.max() < 1e-12
    assert "nan" not in text_of(npr.NPRegression(np.ones(120), x).fit()).split()


def test_bandwidths_and_sets_by_regressor():
    y, frame, x = mixed("ccu")
    model = npr.NPRegression(y, frame, leave_out=0, compact_set={"x1": (-1, 1)})
    inside, bw = abs(x[:, 1]) <= 1, {"x2": 0.2, "x0": 0.5, "x1": np.inf}
    expected = np.mean(naive.product_residuals(y, x, [0.5, np.inf, 0.2], "ccu")[inside] ** 2)
    assert_close([model.cv(bw), model.cv(pd.Series(bw)), model.fit(bw).cv], [expected] * 3)
    assert model.fit(np.inf).bw.tolist() == [np.inf, np.inf, 1]
    assert model.fit(0.5).n_visits == inside.sum()
    with pytest.warns(npr.BandwidthWarning, match=r"edge of bw_set \(5, 6\)"):
        assert model.fit(bw_set=[(5, 6), None, None]).bw["x0"] in (5, 6)
    for bad in ([1, 1], [1, 1, 2], 2, [0, 1, 1], {"x0": 1}):
        with pytest.raises(
            ValueError, match=r"each of \['x0', 'x1', 'x2'\].*0 to 1 for a category"
        ):
            model.fit(bad)
    with pytest.raises(ValueError, match="names 'w'"):
        model.fit({"w": 1})
    with pytest.raises(ValueError, match="holds no row: 'x0' runs from"):
        npr.NPRegression(y, frame, compact_set=(90, 91))


def test_curves_hold_the_others_at_typical_values():
    y, frame, x = mixed("ccu")
    results = npr.NPRegression(y, frame).fit(0.5)
    curve = results.get_curve(7, regressor="x1").predicted_mean
    held = {"x0": np.median(x[:, 0]), "x2": frame["x2"].mode()[0]}
    assert_close(curve.index, np.linspace(x[:, 1].min(), x[:, 1].max(), 7))
    assert_close(curve, results.predict(pd.DataFrame({"x1": curve.index, **held})))
    levels = results.get_curve(regressor=2, at={"x0": 0, "x1": 1}).predicted_mean
    assert_close(levels, results.predict(pd.DataFrame({"x0": 0, "x1": 1, "x2": levels.index})))
    at_median = results.get_margeff("median").margeff
    assert_close(at_median, results.get_margeff({"x1": np.median(x[:, 1]), **held}).margeff)
    assert list(at_median.index) == ["x0", "x1", "x2[T.c]", "x2[T.b]"]
    assert results.get_margeff(frame[3:5]).margeff.index.tolist() == [
        (row, name) for row in (3, 4) for name in at_median.index
    ]
    with pytest.raises(ValueError, match=r"must be one of \['x0'"):
        results.get_curve(regressor="w")


@pytest.mark.parametrize(("kinds", "panels"), [("cc", 4), ("uc", 2), ("o", 1), ("ccc", 3)])
def test_summaries_plots_and_copies(kinds, panels, tmp_path):
    y, frame, _ = mixed(kinds)
    results = npr.NPPredictiveRegression(pd.Series(y), frame, horizon=2, degree="cv").fit()
    assert all(name in text_of(results) for name in frame)
    assert max(map(len, str(results.summary()).splitlines())) <= 78
    assert len(results.plot().axes) == panels  # a contour has a colour bar
    assert (
        len(results.plot_variance().axes) == len(results.plot_cv(variance=True).axes) == len(kinds)
    )
    assert len(results.plot_diagnostics().axes) == 4
    assert_close(results.forecast(), results.predict(frame[-1:]))
    band = results.get_curve(9).summary_frame(uniform=True)
    assert (band["mean_ci_upper"] > results.get_curve(9).conf_int()["upper"]).any()
    results.save(tmp_path / "fit")
    for same in (
        npr.load(tmp_path / "fit"),
        pickle.loads(pickle.dumps(results)),
        copy.deepcopy(results),
    ):
        assert str(same.summary()) == str(results.summary())
        pd.testing.assert_frame_equal(same.cv_var_path, results.cv_var_path)


def test_the_contour_greys_out_empty_regions():
    rng = np.random.default_rng(0)
    x = rng.random(300)[:, None] + rng.random((300, 2)) / 10
    ax = npr.NPRegression(x[:, 0] ** 2, x).fit(np.inf).plot_contour().axes[0]
    grey = ax.collections[-1].get_paths()[0]
    assert [grey.contains_point(at) for at in ((0.15, 0.95), (0.95, 0.15), (0.5, 0.5))] == [
        True,
        True,
        False,
    ]
    with pytest.raises(ValueError, match="two continuous regressors"):
        npr.NPRegression(x[:, 0], x[:, 1]).fit().plot_contour()


def test_three_random_walks_get_a_note():
    rng = np.random.default_rng(0)
    walks, y = rng.standard_normal((200, 3)).cumsum(axis=0), rng.standard_normal(200)
    assert "not recurrent" in text_of(npr.NPRegression(y, walks, lag=1).fit())
    assert "not recurrent" not in text_of(npr.NPAutoReg(walks[:, 0], 3).fit())
    walks[:, 2] = rng.standard_normal(200)
    results = npr.NPRegression(y, walks, lag=1).fit()
    assert "not recurrent" not in text_of(results)
    assert "covers one continuous regressor" in text_of(results)
    assert results.recurrence(regressor="x3").ar_root < 0.3 < results.recurrence().ar_root


def test_several_lags():
    series = monthly()["x"].copy()
    series.iloc[50] = np.nan
    results = npr.NPAutoReg(series, [1, 3]).fit([0.5, 0.8])
    table = pd.DataFrame({"y": series, "x.L1": series.shift(1), "x.L3": series.shift(3)}).dropna()
    x = table.to_numpy()[:, 1:]
    assert results.fittedvalues.index.equals(table.index)
    assert_close(results.fittedvalues, naive.product_matrix(x, x, [0.5, 0.8], "cc") @ table["y"])
    assert_close(results.predict(table.iloc[:4, ::-1]), results.fittedvalues[:4])
    assert_close(results.forecast(), results.predict([series.iloc[-1], series.iloc[-3]]))
    assert npr.NPAutoReg(series, 2).lags == [1, 2]
    assert results.plot_drift().axes[0].get_xlabel() == "x[t-1]"
    with pytest.raises(ValueError, match="must differ"):
        npr.NPAutoReg(series, [2, 2])


def test_forecasts_follow_a_second_order_recursion():
    series = np.sin(0.7 * np.arange(110))
    results = npr.NPAutoReg(series[:100], 2, degree=1).fit()
    assert_close(results.forecast(10, reps=10), series[100:], 1e-7)
    assert_close(results.simulate(5, initial=series[:2]), series[2:7], 1e-7)


def test_the_error_against_a_known_truth():
    y, frame, x = mixed("cc")
    results = npr.NPRegression(y, frame, degree=0).fit()

    def truth(x):
        return np.sin(x[:, 0]) + np.sin(x[:, 1] + 1)

    found = results.ase_diagnostics(truth)
    assert_close(
        [found["ase"], results.ase(truth)], [np.mean((results.fittedvalues - truth(x)) ** 2)] * 2
    )
    assert_close(
        results.model.fit(found.filter(like="oracle_bw").tolist()).ase(truth), found["oracle_ase"]
    )
    grid = [results.model.fit([a, b]).ase(truth) for a in (0.2, 0.3, 0.5) for b in (0.2, 0.3, 0.5)]
    assert found["oracle_ase"] <= min(*grid, found["ase"])
    assert_close(found["ase_ratio"], found["ase"] / found["oracle_ase"])


def test_intervals_are_calibrated():
    shares, points = [], np.array([[a, b] for a in (-0.6, 0, 0.6) for b in (-0.6, 0, 0.6)])
    for seed in range(25):
        rng = np.random.default_rng(seed)
        x = np.column_stack([ar1(rng, 400, 0.5), rng.standard_normal(400)])
        y = np.sin(2 * x[:, 0]) + x[:, 1] ** 2 / 2 + rng.standard_normal(400) / 2
        lower, upper = npr.NPRegression(y, x).fit().get_prediction(points).conf_int().T
        truth = np.sin(2 * points[:, 0]) + points[:, 1] ** 2 / 2
        shares.append(np.mean((lower < truth) & (truth < upper)))
    assert np.mean(shares) > 0.89  # 94% less three errors


def test_limits_and_the_progress_bar(monkeypatch, capsys):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.random((100_001, 3)))
    with pytest.raises(ValueError, match=r"every pair of rows.*limit of 100,000"):
        npr.NPRegression(x[0], x)
    x = x[[0, 1]].copy()
    with pytest.raises(ValueError, match=r"every pair of rows.*limit of 100,000"):
        npr.NPRegression(x[0], x, kernel="biweight")
    x[1] = np.where(x[1] > 0.5, "a", "b")
    assert np.isfinite(
        npr.NPRegression(x[0] + rng.random(len(x)), x, leave_out=0).fit(0.1, bw_var=1).bse
    ).all()
    monkeypatch.setattr(progress, "PATIENCE", -1)
    npr.NPRegression(*mixed("cc")[:2]).fit()
    assert "Choosing bandwidths" in capsys.readouterr().err
