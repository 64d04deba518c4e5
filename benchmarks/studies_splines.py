"""The default against mgcv-rust's splines: errors and intervals, with one regressor and several."""

from functools import partial
from itertools import product

import numpy as np
from harness import covers, geometric_mean, in_parallel, percent, table
from inputs import DECILES, ar1, arma, goyal_welch, standardised, walk
from peers import spline

import nprecur as npr

# The default's constants were set on these shapes, and three of them on the next ten too.
SHAPES = {
    "none": np.zeros_like,
    "weak slope": lambda z: 0.15 * z,
    "line": lambda z: 2 * z,
    "parabola": lambda z: 0.7 * z * z,
    "tanh": lambda z: 1.5 * np.tanh(3 * z),
    "kink": lambda z: 2 * np.maximum(z, 0),
    "sine": lambda z: np.sin(4 * z),
    "bump": lambda z: z + 2.5 * np.exp(-16 * z * z),
    "step": lambda z: 1.5 * (z > 0.2),
    "chirp": lambda z: 1.5 * np.sin(2.2 * np.exp(0.9 * np.minimum(z, 2.2))),
}
MORE_SHAPES = {
    "softplus": lambda z: np.logaddexp(0, 2 * z),
    "logistic": lambda z: 3 / (1 + np.exp(np.clip(1 - 2 * z, -99, 99))),
    "signed root": lambda z: 1.2 * np.sign(z) * abs(z) ** 0.5,
    "two bumps": lambda z: 2 * np.exp(-6 * (z + 0.6) ** 2) + 1.5 * np.exp(-3 * (z - 0.9) ** 2),
    "damped wave": lambda z: 2 * np.cos(3 * z) / (1 + z * z),
    "dead zone": lambda z: 1.5 * (z - z.clip(-0.5, 0.5)),
    "log of size": lambda z: 1.5 * np.log1p(z * z),
    "slow wave on a slope": lambda z: 0.5 * z + 0.6 * np.sin(1.5 * z),
    "faint hump": lambda z: 0.5 * np.exp(-z * z / 2),
    "saturation": lambda z: 1.2 * np.arcsinh(2 * z),
}
UNSEEN = {
    "arctangent": lambda z: 1.3 * np.arctan(1.5 * z - 0.5),
    "hyperbola": lambda z: 1.4 * np.hypot(z - 0.3, 0.5),
    "peak": lambda z: 2.5 / (1 + 4 * (z + 0.2) ** 2),
    "ripple": lambda z: 0.8 * z * np.exp(-z * z / 4) + 0.5 * np.cos(2.5 * z),
    "Gompertz": lambda z: 2.5 * np.exp(-np.exp(np.clip(-1.5 * z, -9, 9))),
    "two terraces": lambda z: np.tanh(4 * z + 2) + 0.7 * np.tanh(4 * z - 3),
    "gentle slope": lambda z: 0.4 * z,
    "dip on a slope": lambda z: 0.7 * z - 1.5 * np.exp(-2 * (z - 0.5) ** 2),
    "wave": lambda z: 0.9 * np.sin(2 * z + 1),
    "ceiling": lambda z: 1.5 * np.minimum(z, 0.7),
}
EVERY_SHAPE = SHAPES | MORE_SHAPES | UNSEEN
ROUGH = "kink", "step", "signed root", "dead zone", "ceiling"
REGRESSORS = {
    "AR(0.5)": lambda rng, n: arma(rng, n, [0.5]),
    "walk": walk,
    "skewed": lambda rng, n: np.exp(0.8 * standardised(arma(rng, n, [0.9]))),
    "heavy-tailed": lambda rng, n: ar1(rng.standard_t(3, n), 0.5),
}
SIZES = {200: 200, 1000: 100, 10_000: 30}  # rows, and replications


def against_spline(shape, regressor, n, seed):
    """Return the default's and the spline's squared error, coverage and width."""
    rng, mean = np.random.default_rng([seed, n]), EVERY_SHAPE[shape]
    z = standardised(REGRESSORS[regressor](rng, n))
    y = mean(z) + rng.standard_normal(n)
    ours, theirs, at = npr.NPRegression(y, z).fit(), spline(y, z), np.quantile(z, DECILES)
    design = np.asarray(theirs.evaluate_lpmatrix(at[:, None]))
    margin = 1.96 * np.sqrt(np.einsum("ij,jk,ik->i", design, theirs.get_vcov(), design))
    limits = (
        ours.get_prediction(at).conf_int(),
        theirs.predict(at[:, None])[:, None] + np.outer(margin, [-1, 1]),
    )
    fits = ours.fittedvalues, theirs.predict(z[:, None])
    return [
        [np.mean((fit - mean(z)) ** 2), covers(each, mean(at)).mean(), np.diff(each).mean()]
        for fit, each in zip(fits, limits, strict=True)
    ]


def splines(shapes=(SHAPES, MORE_SHAPES, UNSEEN)):
    """Mean ASE over mgcv-rust's, as geometric means over four regressors; and 95% intervals."""

    def row(name, cells):
        ratios = cells[..., 0, :] / cells[..., 1, :]
        by_size = [geometric_mean(ratios[:, k, :, 0]) for k in range(len(SIZES))]
        errors = (f"{value:.2f}" for value in (*by_size, geometric_mean(by_size)))
        return (
            name,
            *errors,
            *map(percent, cells[..., 1].mean(axis=(0, 1, 2))),
            f"{geometric_mean(ratios[..., 2]):.2f}",
        )

    def rows(names):
        found = []
        for name in names:
            cases = product(SIZES.items(), REGRESSORS)
            cells = [
                in_parallel(partial(against_spline, name, kind, n), reps).mean(axis=0)
                for (n, reps), kind in cases
            ]
            found.append(np.reshape(cells, (len(SIZES), len(REGRESSORS), 2, 3)))
            yield row(name + (" (not smooth)" if name in ROUGH else ""), found[-1][None])
        yield row("**all**", np.array(found))

    for names in shapes:
        table(
            [
                "shape",
                *(f"n = {n:,}" for n in SIZES),
                "all n",
                "coverage",
                "spline's",
                "width over spline's",
            ],
            rows(names),
        )


ADDITIVE = {
    "two curves": ("tanh", "parabola"),
    "a curve and nothing": ("damped wave", "none"),
    "curve, line, nothing": ("sine", "line", "none"),
    "three curves": ("logistic", "two bumps", "log of size"),
    "three of ten": ("tanh", "parabola", "line", *["none"] * 7),
    "six of ten": ("softplus", "weak slope", "sine", "faint hump", "kink", "line", *["none"] * 4),
}


def additive_sample(name, rho, n, seed):
    """Return y, its mean, and regressors whose shocks correlate 0.5."""
    rng, shapes = np.random.default_rng([seed, n]), ADDITIVE[name]
    shocks = rng.standard_normal((len(shapes), n)) + rng.standard_normal(n)
    x = np.array([standardised(ar1(each, rho)) for each in shocks])
    mean = sum(EVERY_SHAPE[shape](z) for shape, z in zip(shapes, x, strict=True))
    return mean + rng.standard_normal(n), mean, np.ascontiguousarray(x.T)


def additive_fit(y, x):
    columns = {f"x{k}": column for k, column in enumerate(x.T)}
    formula = "y ~ " + " + ".join(f"s({name})" for name in columns)
    return npr.NPRegression.from_formula(formula, columns | {"y": y}).fit()


def additive_errors(name, rho, n, seed):
    y, mean, x = additive_sample(name, rho, n, seed)
    return [
        np.mean((fit - mean) ** 2)
        for fit in (additive_fit(y, x).fittedvalues, spline(y, x).predict(x))
    ]


def additive():
    """Mean ASE of additive fits over mgcv-rust's; 60 samples in each cell."""
    cases, ratios = list(product((300, 1000), (0.9, 1.0))), []

    def row(name):
        found = [
            np.divide(*in_parallel(partial(additive_errors, name, rho, n), 60).mean(axis=0))
            for n, rho in cases
        ]
        ratios.extend(found)
        return name, *(f"{ratio:.2f}" for ratio in found)

    table(["terms", *(f"n = {n:,}, rho {rho:g}" for n, rho in cases)], map(row, ADDITIVE))
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}")


def predictors():
    """Monthly backtests from 1947: R-squared in percent, and the most extreme forecast."""
    data = goyal_welch()

    def row(name):
        model = partial(npr.NPPredictiveRegression, data["ret"], data[name])
        tests = [
            npr.backtest(model(**options), start="1946-12", progress=False)
            for options in ({}, {"degree": 0})
        ]
        sizes = tests[0].forecasts[["kernel", "ols"]].abs()
        beyond = (sizes["kernel"] > 0.05) & (sizes["kernel"] > sizes["ols"] + 1e-9)
        r2 = (
            f"{100 * value:z.2f}"
            for value in (*(each.r2_oos["kernel"] for each in tests), tests[0].r2_oos["ols"])
        )
        largest = (
            percent(each.abs().max())
            for each in (sizes["kernel"], tests[1].forecasts["kernel"], sizes["ols"])
        )
        return name, *r2, *largest, beyond.sum()

    headers = (
        "predictor",
        "R2 default",
        "degree 0",
        "OLS",
        "largest: default",
        "degree 0",
        "OLS",
        "beyond 5% and OLS",
    )
    table(headers, map(row, data.columns.drop("ret")))
