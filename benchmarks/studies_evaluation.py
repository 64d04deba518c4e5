"""Studies of the tests, the simultaneous bands, and fits with several regressors."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import peers
from harness import covers, in_parallel, percent, table
from inputs import SURFACES, ar1, surface

import nprecur as npr
from nprecur.simulation import PredictiveDesign

TRUTHS = {
    "none": np.zeros_like,
    "linear": lambda x: 0.02 * x,
    "nonlinear": lambda x: 0.075 * abs(x),
}


def garch(shocks):
    errors, variance = np.empty_like(shocks), 1.0
    for t, shock in enumerate(shocks):
        errors[t] = shock * variance**0.5
        variance = 0.05 + 0.1 * errors[t] ** 2 + 0.85 * variance
    return errors


def moving_average(shocks, theta):
    return shocks + theta * np.append(0, shocks[:-1])


ERRORS = {
    "normal": (np.positive, 0.0),
    "normal, corr. -0.9": (np.positive, -0.9),
    "GARCH": (garch, 0.0),
    "GARCH, corr. -0.9": (garch, -0.9),
    "MA(1) 0.5": (partial(moving_average, theta=0.5), 0.0),
    "MA(1) -0.5": (partial(moving_average, theta=-0.5), 0.0),
}


def rejections(rho, errors, mean, seed):
    """Test a constant and a linear mean; without a `mean`, each under its own null."""
    shape, correlation = ERRORS[errors]
    shocks, own = np.random.default_rng(seed).standard_normal((2, 501))
    x = ar1(shocks, rho)
    noise, earlier = (
        shape(correlation * shocks + (1 - correlation**2) ** 0.5 * own),
        np.append(0, x[:-1]),
    )
    first, second = (
        npr.NPPredictiveRegression(truth(earlier) + noise, x).fit()
        for truth in ((mean, mean) if mean else (TRUTHS["none"], TRUTHS["linear"]))
    )
    outcomes = first.test_predictability(199, seed), second.test_linearity(199, seed), first.ivx()
    return [outcome.pvalue <= 0.05 for outcome in outcomes]


def autoregression_rejects(rho, seed):
    series = ar1(np.random.default_rng(seed).standard_normal(501), rho)
    return npr.NPAutoReg(series).fit().test_linearity(199, seed).pvalue <= 0.05


def size():
    """Rejections at 5%, and power against 0.075 abs(x); n = 500, 1,000 replications."""

    def cell(rho, errors, mean=None):
        return map(percent, in_parallel(partial(rejections, rho, errors, mean), 1000).mean(axis=0))

    def rows():
        for errors, rho in product(ERRORS, roots):
            yield errors, rho, *cell(rho, errors)
        for rho in roots:
            share = in_parallel(partial(autoregression_rejects, rho), 1000).mean()
            yield "autoregression", rho, "", percent(share), ""
        for errors in ("normal", "normal, corr. -0.9", "MA(1) 0.5"):
            yield f"power: {errors}", 0.98, *cell(0.98, errors, TRUTHS["nonlinear"])

    roots = 0.5, 0.98, 1.0
    table(["errors", "rho", "constant", "linear", "IVX"], rows())


def rows_for(horizon):
    return max(600, 10 * horizon)


def long_rejections(horizon, rho, truths, seed):
    def fit(truth):
        design = PredictiveDesign(TRUTHS[truth], rho=rho, correlation=-0.9)
        y, x = design.sample(rows_for(horizon), seed).to_numpy().T
        return npr.NPPredictiveRegression(y, x, horizon=horizon).fit()

    tests = fit(truths[0]).test_predictability(199, seed), fit(truths[1]).test_linearity(199, seed)
    return [test.pvalue <= 0.05 for test in tests]


def long_tests():
    """Rejections at 5% with shock correlation -0.9; 1,000 replications, and 200 for power."""

    def row(horizon, rho):
        size = in_parallel(partial(long_rejections, horizon, rho, ("none", "linear")), 1000)
        power = in_parallel(partial(long_rejections, horizon, rho, ("nonlinear",) * 2), 200)
        return horizon, rho, *map(percent, [*size.mean(axis=0), *power.mean(axis=0)])

    headers = "horizon", "rho", "size: constant", "linear", "power: constant", "linear"
    table(headers, (row(*case) for case in product((12, 36, 126), (0.98, 1.0))))


def band_holds(design, seed):
    model = npr.NPPredictiveRegression(
        *design.sample(rows_for(design.horizon), seed).to_numpy().T, horizon=design.horizon
    )
    grid = np.linspace(*np.quantile(model.exog, [0.1, 0.9]), 40)
    with warnings.catch_warnings(action="ignore", category=npr.ExtrapolationWarning):
        band = model.fit().get_prediction(grid).conf_int(uniform=True)
    return covers(band, design.true_mean(grid)).all()


def simultaneous():
    """Coverage of 95% bands over the central 80% of x; n = 600, 300 or 200 replications."""

    def row(truth, rho, correlation):
        designs = [
            PredictiveDesign(truths[truth], rho=rho, correlation=correlation, horizon=h)
            for h in steps
        ]
        for design in designs:  # The truth is tabulated once, and not by each worker's copy.
            design.true_mean(np.zeros(1))
        return (
            truth,
            rho,
            correlation,
            *(
                percent(in_parallel(partial(band_holds, d), 300 if d.horizon <= 12 else 200).mean())
                for d in designs
            ),
        )

    truths = TRUTHS | {"strong": lambda x: 0.5 * x}
    steps, cases = (
        (1, 12, 36, 126),
        [*product(TRUTHS, (0.98, 1.0), (0.0, -0.9)), ("strong", 0.9, 0.0)],
    )
    table(
        ["truth", "rho", "corr.", *(f"horizon {h}" for h in steps)], (row(*case) for case in cases)
    )


def long_hits(slope, rho, category, seed):
    design = PredictiveDesign(lambda x: slope * x, rho=rho, horizon=12)
    (y, a), rng = design.sample(500, seed).to_numpy().T, np.random.default_rng(seed + 10**6)
    b = rng.choice(["p", "q"], 500) if category else rng.standard_normal(500)
    grid = np.quantile(a, np.linspace(0.1, 0.9, 9))
    results = npr.NPPredictiveRegression(y, {"a": a, "b": b}, horizon=12).fit()
    with warnings.catch_warnings(action="ignore", category=npr.ExtrapolationWarning):
        prediction = results.get_prediction({"a": grid, "b": "p" if category else 0.0})
    bands = (prediction.conf_int(uniform=uniform).to_numpy().T for uniform in (False, True))
    inside = [
        (lower <= design.true_mean(grid)) & (design.true_mean(grid) <= upper)
        for lower, upper in bands
    ]
    return inside[0].mean(), inside[1].all()


def joint_overlap():
    """Pointwise / simultaneous coverage at horizon 12, with an irrelevant b; 200 samples."""

    def row(slope, rho):
        found = (
            in_parallel(partial(long_hits, slope, rho, category), 200) for category in (False, True)
        )
        return slope, rho, *(" / ".join(map(percent, each.mean(axis=0))) for each in found)

    table(
        ("slope", "rho", "b continuous", "b a category"),
        (row(*case) for case in ((0, 0.98), (0.05, 0.98), (0.3, 0.9))),
    )


def backtest_rejects(truth, correlation, horizon, seed):
    design = PredictiveDesign(TRUTHS[truth], rho=0.98, correlation=correlation)
    model = npr.NPPredictiveRegression(*design.sample(360, seed).to_numpy().T, horizon=horizon)
    return npr.backtest(model, refit=24, progress=False).clark_west["pvalue"].to_numpy() <= 0.05


def clark_west():
    """Rejections at 5% in backtests; n = 360, rho 0.98, 1,000 samples, or 200 with a signal."""

    def row(truth, correlation, horizon):
        rejects = partial(backtest_rejects, truth, correlation, horizon)
        shares = in_parallel(rejects, 1000 if truth == "none" else 200).mean(axis=0)
        return truth, correlation, horizon, *map(percent, shares)

    cases = [
        *product(["none"], (0.0, -0.9), (1, 12, 36)),
        *product(["linear", "nonlinear"], [-0.9], (1, 12, 36)),
    ]
    headers = "truth", "corr.", "horizon", "kernel over mean", "OLS over mean", "kernel over OLS"
    table(headers, (row(*case) for case in cases))


def regrets(name, seed):
    y, frame = surface(name, 300, seed)
    rivals = [peer for peer in (peers.kernelreg, peers.r_np) if peer in peers.installed().values()]
    return [peers.regret(y, frame.to_numpy(), peer(y, frame.to_numpy())[1]) for peer in rivals]


def joint_search():
    """Two regressors, one a random walk, against KernelReg and np if installed; n = 300."""

    def row(name):
        found = in_parallel(partial(regrets, name), 50).min(axis=1)
        return (
            name,
            np.sum(1 / (1 + found) <= 1 + 1e-4),
            np.sum(found > 1e-3),
            f"{-found.min():.0e}",
        )

    headers = "mean", "of 50: no worse than the better peer, by 1e-4", "better by 1e-3", "worst"
    table(headers, map(row, SURFACES))


def joint_hits(name, rho, levels, degree, seed):
    y, frame = surface(name, 1000, seed, rho, levels)
    across = np.quantile(frame["a"], [0.2, 0.35, 0.5, 0.65, 0.8])
    a, b = (
        values.ravel() for values in np.meshgrid(across, range(3) if levels else (-0.8, 0, 0.8))
    )
    with warnings.catch_warnings(action="ignore", category=npr.ExtrapolationWarning):
        prediction = (
            npr.NPRegression(y, frame, degree=degree).fit().get_prediction({"a": a, "b": b})
        )
    lower, upper = prediction.conf_int().to_numpy().T
    return np.mean((lower <= SURFACES[name](a, b)) & (SURFACES[name](a, b) <= upper))


def joint_coverage():
    """Coverage of 95% intervals at 15 interior points; n = 1,000, 100 replications."""

    def row(name, levels):
        shares = (
            in_parallel(partial(joint_hits, name, rho, levels, degree), 100)
            for degree, rho in cases
        )
        return name + ", b a category" * bool(levels), *(percent(share.mean()) for share in shares)

    cases, designs = (
        list(product((None, 0), (0.5, 1.0))),
        [*product(SURFACES, [0]), ("sin(a) + b / 2", 3)],
    )
    table(
        ["mean", *(f"degree {d}, rho {rho:g}" for d, rho in cases)],
        (row(*each) for each in designs),
    )
