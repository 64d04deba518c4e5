import naive
import numpy as np
import pytest
from samples import ar1, assert_close, bandwidth, build, monthly, sine_sample

import nprecur as npr
from nprecur.simulation import PredictiveDesign, RegressionDesign, paper_design


def best_on_a_dense_grid(model, points=400):
    grid = np.geomspace(1e-5, 50, points) * np.ptp(model.exog)
    return min(map(model.cv, [*grid, np.inf]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["linear_ar", "nonlinear_ar", "linear_coint", "nonlinear_coint"])
@pytest.mark.parametrize("rho", [0.9, 1.0])
def test_the_minimum_is_global_in_the_papers_designs(name, rho):
    for seed in range(12):
        model = npr.NPRegression.from_formula(
            "y ~ x", paper_design(name, rho).sample(500, seed), degree=0, leave_out=0
        )
        assert model.fit().cv <= best_on_a_dense_grid(model) * (1 + 1e-4)


@pytest.mark.parametrize(
    ("n", "mean", "noise"),
    [
        (40, lambda x: np.cos(18 * x), 0.3),
        (150, lambda x: np.sin(50 * x), 0.2),
        (60, lambda x: 0.5 * x, 1),
    ],
)
@pytest.mark.parametrize("even", [True, False])
def test_the_minimum_is_global_in_small_samples(model, interface, n, mean, noise, even):
    rng = np.random.default_rng(n)
    frame = monthly(n + 1)
    frame["x"] = x = np.linspace(0, 1, n + 1) if even else rng.random(n + 1)
    frame["y"] = np.roll(mean(x), 1) + noise * rng.standard_normal(n + 1)
    options = {"degree": 0} | ({"horizon": 1} if model == "predictive" else {})
    built = build(model, interface, frame, **options)
    results = built.fit()
    assert bandwidth(results) > 0
    assert bandwidth(results) == bandwidth(build(model, interface, frame, **options).fit())
    assert results.cv <= best_on_a_dense_grid(built) * (1 + 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [12, 36])
def test_the_minimum_is_global_with_blocks(horizon):
    for seed in range(5):
        frame = PredictiveDesign(lambda x: 0.02 * x, rho=1.0).sample(400, seed)
        model = npr.NPPredictiveRegression.from_formula("y ~ x", frame, horizon=horizon, degree=0)
        assert model.fit().cv <= best_on_a_dense_grid(model, 200) * (1 + 1e-4)


@pytest.mark.parametrize("kernel", naive.KERNELS[1:])
def test_compact_kernels_come_close_to_the_minimum(kernel):
    model = npr.NPRegression(*sine_sample("walk", 400), kernel=kernel, degree=0)
    assert model.fit().cv <= best_on_a_dense_grid(model) * 1.02


def test_a_threaded_search_finds_the_minimum():
    model = npr.NPRegression.from_formula(
        "y ~ x", paper_design("nonlinear_coint").sample(25_000), degree=0
    )
    assert model.fit().cv <= best_on_a_dense_grid(model, 100) * (1 + 1e-6)


def test_the_variances_bandwidth_minimises_its_own_criterion():
    frame = RegressionDesign(np.sin, lambda x: np.exp(x), rho=0.5).sample(300)
    results = npr.NPRegression.from_formula("y ~ x", frame, degree=0, leave_out=0).fit()
    squares, x = results.resid.to_numpy() ** 2, frame["x"].to_numpy()
    assert_close(results.cv_var, naive.cv(squares, x, results.bw_var["x"]))
    assert results.cv_var <= best_on_a_dense_grid(npr.NPRegression(squares, x, leave_out=0)) * (
        1 + 1e-4
    )


def test_a_flat_fit_is_an_ordinary_answer():
    x = np.tile(np.arange(20.0), 2)
    results = npr.NPRegression(np.repeat([1.0, -1.0], 20), x, leave_out=0).fit()
    assert bandwidth(results) == np.inf
    np.testing.assert_allclose(results.fittedvalues, 0, atol=1e-14)
    assert "The bandwidth is infinite, so the fit is a constant" in str(results.summary())


def test_the_path_holds_exact_values_of_every_bandwidth_tried():
    y, x = sine_sample("walk", 120)
    results = npr.NPRegression(y, x, degree=0, leave_out=0).fit()
    path = results.cv_path
    assert list(path.columns) == ["bw", "degree", "cv", "excess"]
    assert_close(path["cv"], [naive.cv(y, x, bw) for bw in path["bw"]])
    assert path.loc[path["bw"] == bandwidth(results), "excess"].item() <= 1e-7 * results.cv
    assert results.bw_var[0] in set(results.cv_var_path["bw"])


def test_the_compact_set_limits_the_criterion_but_not_the_data():
    y, x = sine_sample("walk", 150)
    limits = tuple(np.sort(x)[[30, 100]])
    results = npr.NPRegression(y, x, compact_set=limits, degree=0, leave_out=3).fit()
    assert results.n_visits == 71
    assert_close(results.cv, naive.cv(y, x, bandwidth(results), leave_out=3, compact_set=limits))
    assert_close(results.fittedvalues, naive.fit(y, x, x, bandwidth(results)))


def test_a_set_that_holds_the_minimum_finds_it_quietly():
    model = npr.NPRegression(*sine_sample("stationary", 300), degree=0)
    free = bandwidth(model.fit())
    for low, high in [(0.9, 1.02), (0.98, 30), (0, 1.1), (0.5, np.inf)]:
        assert bandwidth(model.fit(bw_set=(low * free, high * free))) == pytest.approx(
            free, rel=0.01
        )


@pytest.mark.parametrize(("limits", "edge"), [((2.0, 3.0), 2.0), ((0.01, 0.02), 0.02)])
def test_a_minimum_on_the_edge_warns_at_the_users_line(limits, edge):
    with pytest.warns(npr.BandwidthWarning, match="edge of bw_set") as caught:
        results = npr.NPRegression(*sine_sample("stationary", 300)).fit(bw_set=limits)
    assert bandwidth(results) == edge
    assert caught[0].filename == __file__


def test_the_papers_sets_shrink_with_the_visits():
    y, x = sine_sample("stationary", 300)
    limits = npr.BandwidthSet(0.01, 0.1, 0.5, 0.25)
    with pytest.warns(npr.BandwidthWarning, match="bw_set"):
        results = npr.NPRegression(y, x, compact_set=(-1, 1)).fit(bw_set=limits, bw_var_set=limits)
    assert bandwidth(results) == pytest.approx(0.1 * np.sum(abs(x) <= 1) ** -0.25)
    with pytest.warns(npr.BandwidthWarning, match="bw_var_set"):
        assert results.bw_var[0] == bandwidth(results)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ((1, 1, 0.5, 0.1), "1/5 <"),
        ((1, 1, 0.3, 0.4), "1/5 <"),
        ((1, 1, 0.9, 0.3), "1 - 2"),
        ((0, 1, 0.5, 0.3), "positive"),
    ],
)
def test_the_papers_conditions_on_a_set_are_checked(entries, message):
    with pytest.raises(ValueError, match=message):
        npr.BandwidthSet(*entries)


def test_an_empty_set_is_refused():
    with pytest.raises(ValueError, match=r"is empty.*raise c_upper"):
        npr.NPRegression(*sine_sample()).fit(bw_set=npr.BandwidthSet(100, 0.01, 0.5, 0.3))


def test_the_automatic_block_follows_the_residuals_autocorrelation():
    rng = np.random.default_rng(0)
    x = ar1(rng, 400, 0.5)
    y = np.sin(x) + ar1(rng, 400, 0.6)
    model = npr.NPRegression(y, x)
    block = model.fit().leave_out
    assert 6 <= block <= 12  # 0.6 to the power 8 is 0.02.
    assert_close(model.cv(0.4), naive.cv(y, x, 0.4, leave_out=block))
    assert npr.NPRegression(y, np.sort(x)).fit().leave_out > 0


@pytest.mark.parametrize("sd", [1.0, 0.001])
def test_the_automatic_block_stays_away_from_independent_errors(sd):
    design = RegressionDesign(np.sin, lambda x: sd**2, rho=1.0)
    fits = [
        npr.NPRegression.from_formula("y ~ x", design.sample(300, seed)).fit()
        for seed in range(100)
    ]
    assert sum(results.leave_out > 0 for results in fits) <= 3


def test_oracles_search_the_true_error():
    design = RegressionDesign(np.sin, lambda x: np.exp(x / 2), rho=0.7)
    y, x = design.sample(150).to_numpy().T
    results = npr.NPRegression(y, x, compact_set=(-2, 2), degree=0, leave_out=0).fit()
    found = results.ase_diagnostics(design.mean, design.variance)
    cases = [
        ("", y, np.sin(x), results.bw),
        ("_var", (y - np.sin(x)) ** 2, np.exp(x / 2), results.bw_var),
    ]
    for suffix, response, truth, (bw,) in cases:

        def ase(h, response=response, truth=truth):
            return np.mean((naive.fit(response, x, x, h) - truth)[abs(x) <= 2] ** 2)

        own = found.filter(regex=f"[^r]{suffix}$").rename(
            lambda name, s=suffix: name.removesuffix(s)
        )
        assert_close(own[["ase", "oracle_ase"]], [ase(bw), ase(own["oracle_bw"])])
        assert own["oracle_ase"] <= min(map(ase, np.geomspace(0.05, 20, 40))) * (1 + 1e-4)
        assert_close(
            own[["ase_ratio", "bw_ratio"]], [own["ase"] / own["oracle_ase"], bw / own["oracle_bw"]]
        )
    assert_close(results.ase(np.sin), found["ase"])


def test_two_infinite_bandwidths_have_a_ratio_of_one():
    found = npr.NPRegression(np.full(30, 2.0), np.arange(30.0)).fit().ase_diagnostics(lambda x: 2.0)
    assert (found["oracle_bw"], found["bw_ratio"], found["ase_ratio"]) == (np.inf, 1, 1)


@pytest.mark.parametrize(("mean", "degree"), [(np.zeros_like, 0), (np.positive, 1), (np.square, 2)])
def test_cross_validation_mostly_finds_the_true_degree(mean, degree):
    samples = (RegressionDesign(mean, rho=0.5).sample(300, seed) for seed in range(30))
    fits = [npr.NPRegression.from_formula("y ~ x", frame, degree="cv").fit() for frame in samples]
    assert sum(fit.degree == degree and bandwidth(fit) == np.inf for fit in fits) >= 18


def test_a_chosen_degree_fits_as_if_it_had_been_given(model, interface):
    built = build(model, interface, monthly(), degree="cv")
    chosen = built.fit()
    given = build(model, interface, monthly(), degree=chosen.degree, leave_out=chosen.leave_out)
    assert_close(chosen.conf_int(), given.fit(chosen.bw).conf_int())
    assert set(chosen.cv_path["degree"]) == {0, 1, 2}
    assert built.cv(chosen.bw, degree=chosen.degree) == chosen.cv
    assert bandwidth(built.fit(0.7)) == 0.7
    with pytest.raises(ValueError, match="pass degree=0, 1 or 2"):
        built.cv(0.5)
