import joblib
import naive
import numpy as np
import pandas as pd
import pytest
from samples import assert_close

import nprecur as npr
from nprecur.simulation import (
    AutoregressionDesign,
    PredictiveDesign,
    RegressionDesign,
    monte_carlo,
    paper_design,
    replicate_table,
)

MEANS = {
    "linear_ar": lambda x: 0.9 * x,
    "nonlinear_ar": lambda x: 0.09 * x**2,
    "linear_coint": lambda x: x,
    "nonlinear_coint": lambda x: sum(
        s * np.sin(j * np.pi * x) / j**2 for j, s in enumerate([1, -1, 1, -1], 1)
    ),
}


@pytest.mark.parametrize("name", MEANS)
def test_the_papers_designs(name):
    design = paper_design(name, 0.9)
    y, x = design.sample(20_000, 1).to_numpy().T
    assert x[0] == 0
    assert_close(design.true_mean(x), MEANS[name](x))
    errors = y - MEANS[name](x)
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.025)
    if name.endswith("_ar"):
        np.testing.assert_array_equal(x[1:], y[:-1])
    else:
        assert np.polyfit(x[:-1], x[1:], 1)[0] == pytest.approx(0.9, abs=0.01)


def test_a_users_own_variance_and_correlated_errors():
    y, x = RegressionDesign(np.cos, np.exp, rho=0.3, error_rho=0.5).sample(20_000).to_numpy().T
    errors = (y - np.cos(x)) / np.exp(x / 2)
    assert (errors.std(), np.corrcoef(errors[1:], errors[:-1])[0, 1]) == pytest.approx(
        (1, 0.5), abs=0.025
    )


@pytest.mark.parametrize("rho", [0.9, 1.0])
def test_the_long_horizon_truth_of_a_linear_system_has_its_closed_form(rho):
    design = PredictiveDesign(lambda x: 0.2 * x, rho=rho, correlation=-0.9, horizon=12)
    x = np.array([-30.0, 0.3, 8.0])
    carry = 0.2 * np.append(0, np.cumsum(rho ** np.arange(11)))
    assert_close(design.true_mean(x), 0.2 * x * np.sum(rho ** np.arange(12)), 1e-8)
    assert_close(design.true_variance(x), np.full(3, np.sum(1 - 1.8 * carry + carry**2)), 1e-3)


def test_the_long_horizon_truth_of_a_nonlinear_system_matches_its_samples():
    design = PredictiveDesign(abs, lambda x: 1 + x * x / 4, rho=0.8, correlation=-0.7, horizon=5)
    model = npr.NPPredictiveRegression(*design.sample(400_000).to_numpy().T, horizon=5)
    y, x = model.endog[::5], model.exog[::5, 0]
    errors = (y - design.true_mean(x)) / np.sqrt(design.true_variance(x))
    for part in (errors[x < -1], errors[x > 1]):
        assert (part.mean(), part.std()) == pytest.approx((0, 1), abs=0.025)


def test_a_study_reports_what_its_replications_gave():
    design = RegressionDesign(np.sin, lambda x: 1 + x * x, rho=0.5, grid=[-1.0, 0.0, 0.5, 1.0])
    study = monte_carlo(design, 80, 30, n_jobs=1, leave_out=0)
    errors = study.estimates().to_numpy() - np.sin(design.grid)
    expected = [
        np.median(abs(np.median(errors, axis=0))),
        np.median(errors.std(axis=0, ddof=1)),
        np.median(np.median(abs(errors), axis=0)),
        abs(errors.mean(axis=0)).mean(),
        np.sqrt((errors**2).mean(axis=0)).mean(),
    ]
    assert_close(study.statistics.loc["nonparametric"], expected)
    assert list(study.optimality.index) == [
        "ase_ratio",
        "bw_ratio",
        "ase_ratio_var",
        "bw_ratio_var",
    ]
    assert (study.replications[["ase_ratio", "ase_ratio_var"]] >= 1).all(axis=None)
    assert_close(study.coverage["coverage"], study.coverage_by_decile.mean())
    assert_close(study.plot().axes[0].lines[1].get_ydata(), study.estimates().median())
    assert len(study.plot_cv().axes[0].lines[0].get_xdata()) == 25
    assert "true_rmse" in repr(study)


def test_a_replication_is_an_ordinary_fit():
    seen = []

    def mean(x):
        seen.append(x.copy())
        return np.sin(x)

    design = RegressionDesign(mean, lambda x: 0.0, rho=0.5, grid=[0.0, 1.0])
    study = monte_carlo(design, 50, 2, n_jobs=1, measure=[], bw=0.4, degree=1)
    x = seen[0]
    assert_close(study.estimates().iloc[0], naive.fit(np.sin(x), x, [0, 1], 0.4, degree=1))
    assert_close(study.estimates("ols").iloc[0], [0, x @ np.sin(x) / (x @ x)])
    with pytest.raises(ValueError, match="Include 'coverage'"):
        study.coverage  # noqa: B018


def small_study(**options):
    design = AutoregressionDesign(lambda x: np.sin(x), lambda x: 1 + abs(x))
    study = monte_carlo(design, 60, 24, **options)
    return pd.concat([study.replications, study.estimates()], axis=1)


def test_results_depend_on_the_seed_and_not_on_the_workers():
    alone = small_study(n_jobs=1)
    pd.testing.assert_frame_equal(small_study(n_jobs=2), alone, check_exact=True)
    assert not small_study(n_jobs=1, rng=1).equals(alone)
    assert not alone.duplicated().any()


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_the_same_call_runs_on_a_dask_cluster():
    from distributed import Client, LocalCluster, get_task_stream

    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "n_workers": 2,
        "threads_per_worker": 1,
    }
    with (
        LocalCluster(**options) as cluster,
        Client(cluster),
        get_task_stream() as tasks,
        joblib.parallel_config("dask"),
    ):
        remote = small_study()
    assert tasks.data
    pd.testing.assert_frame_equal(remote, small_study(n_jobs=1), check_exact=True)


@pytest.mark.parametrize(
    ("name", "nobs", "rho", "published"),
    [
        ("linear_ar", 200, 0.9, (0.157, 0.297, 0.199)),
        ("nonlinear_ar", 500, 0.5, (0.048, 0.088, 0.067)),
        ("linear_coint", 500, 1.0, (0.059, 0.703, 0.180)),
        ("nonlinear_coint", 1000, 0.99, (0.064, 0.194, 0.138)),
    ],
)
def test_cells_of_the_papers_tables(name, nobs, rho, published):
    # The tolerances for two runs of 1,000, scaled to a run of 400 against one of 1,000.
    widen = np.sqrt((1 / 400 + 1 / 1000) / (2 / 1000))
    study = monte_carlo(
        paper_design(name, rho), nobs, 400, n_jobs=1, measure=[], degree=0, leave_out=0
    )
    bias, stdev, rmse = study.statistics.iloc[0, :3]
    assert bias == pytest.approx(published[0], abs=0.05 * widen)
    assert stdev == pytest.approx(published[1], rel=0.3 * widen)
    assert rmse == pytest.approx(published[2], rel=0.15 * widen)


def test_a_chosen_degree_beats_the_paper_on_a_line():
    study = monte_carlo(
        paper_design("linear_coint", 0.5), 200, 150, n_jobs=1, measure=[], degree="cv"
    )
    assert study.statistics.loc["nonparametric", "rmse"] < 0.311 / 2


def test_the_ase_ratio_falls_with_the_sample():
    studies = (
        monte_carlo(paper_design("nonlinear_coint", 0.5), n, 60, n_jobs=1, measure="optimality")
        for n in (100, 10_000)
    )
    small, large = (study.optimality.loc["ase_ratio", "upper_quartile"] for study in studies)
    assert 1 <= large < min(small, 1.1)


def test_a_table_stands_beside_the_published_one():
    table = replicate_table(4, reps=20, n_jobs=1)
    assert table.index.names == ["T", "rho", "estimator"]
    assert len(table) == 30
    row = table.loc[500, 0.9, "nonparametric"]
    assert list(row[["bias_paper", "stdev_paper", "rmse_paper"]]) == [0.058, 0.158, 0.112]
    assert row["rmse_agrees"] == (abs(row["rmse"] / 0.112 - 1) <= 0.15)
    assert (table.filter(like="_se") > 0).all(axis=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paper_design("linear"), "'linear_ar', 'nonlinear_ar'"),
        (lambda: paper_design("linear_ar", 1.5), "rho must be"),
        (lambda: replicate_table(5), "1, 2, 3 or 4"),
        (lambda: monte_carlo("linear_ar", 100), "must be a Design"),
        (
            lambda: monte_carlo(paper_design("linear_ar"), 100, 2, n_jobs=1, degre=1),
            "no option 'degre'",
        ),
        (lambda: AutoregressionDesign(lambda x: x * x + 2).sample(100), "explode"),
        (lambda: RegressionDesign(np.sin, np.sin).sample(100), "variance is negative"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
