"""Studies of the tests, the simultaneous bands, and fits with several regressors."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import peers
from harness import in_parallel, percent, table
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
    outcomes = first.test_predictability(rng=seed), second.test_linearity(rng=seed), first.ivx()
    return [outcome.pvalue <= 0.05 for outcome in outcomes]


def autoregression_rejects(rho, seed):
    series = ar1(np.random.default_rng(seed).standard_normal(501), rho)
    return npr.NPAutoReg(series).fit().test_linearity(rng=seed).pvalue <= 0.05


def size():
    """Rejections at 5%: constant / linear (IVX); n = 500, 1,000 replications of 999 draws."""

    def cell(rho, errors, mean=None):
        constant, linear, ivx = in_parallel(partial(rejections, rho, errors, mean), 1000).mean(
            axis=0
        )
        return f"{percent(constant)} / {percent(linear)} ({percent(ivx)})"

    def rows():
        for errors in ERRORS:
            yield errors, *(cell(rho, errors) for rho in roots)
        shares = (in_parallel(partial(autoregression_rejects, rho), 1000).mean() for rho in roots)
        yield "autoregression, linear", *map(percent, shares)
        for errors in ("normal", "normal, corr. -0.9"):
            yield (
                f"power against 0.075 abs(x), {errors}",
                "",
                cell(0.98, errors, TRUTHS["nonlinear"]),
                "",
            )

    roots = 0.5, 0.98, 1.0
    table(["errors", *(f"rho {rho:g}" for rho in roots)], rows())


def band_holds(design, seed):
    model = npr.NPPredictiveRegression(
        *design.sample(600, seed).to_numpy().T, horizon=design.horizon
    )
    grid = np.linspace(*np.quantile(model.exog, [0.1, 0.9]), 40)
    with warnings.catch_warnings(action="ignore", category=npr.ExtrapolationWarning):
        lower, upper = model.fit().get_prediction(grid).conf_int(uniform=True).T
    return ((lower <= design.true_mean(grid)) & (design.true_mean(grid) <= upper)).all()


def simultaneous():
    """Coverage of 95% bands over the central 80% of x; n = 600, 500 or 200 replications."""

    def row(truth, rho, correlation):
        designs = [
            PredictiveDesign(truths[truth], rho=rho, correlation=correlation, horizon=h)
            for h in steps
        ]
        return (
            truth,
            rho,
            correlation,
            *(
                percent(in_parallel(partial(band_holds, d), 500 if d.horizon <= 12 else 200).mean())
                for d in designs
            ),
        )

    truths = TRUTHS | {"strong": lambda x: 0.5 * x}
    steps, cases = (
        (1, 3, 12, 36, 60),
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


def clark_west_rejects(correlation, horizon, seed):
    design = PredictiveDesign(TRUTHS["none"], rho=0.98, correlation=correlation)
    model = npr.NPPredictiveRegression(*design.sample(600, seed).to_numpy().T, horizon=horizon)
    return npr.backtest(model, refit=24, progress=False).clark_west["pvalue"].to_numpy()[:2] <= 0.05


def clark_west():
    """Rejections at 5% without predictability, kernel / OLS; n = 600, rho 0.98, 300 samples."""

    def cell(correlation, horizon):
        shares = in_parallel(partial(clark_west_rejects, correlation, horizon), 300).mean(axis=0)
        return " / ".join(map(percent, shares))

    steps = 1, 12, 36
    rows = ((corr, *(cell(corr, h) for h in steps)) for corr in (0.0, -0.9))
    table(["corr.", *(f"horizon {h}" for h in steps)], rows)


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
        list(product((0, 1), (0.5, 1.0))),
        [*product(SURFACES, [0]), ("sin(a) + b / 2", 3)],
    )
    table(
        ["mean", *(f"degree {d}, rho {rho:g}" for d, rho in cases)],
        (row(*each) for each in designs),
    )
