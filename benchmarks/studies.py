"""Statistical studies. Those of the search, the intervals and the paper are in this file."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from harness import in_parallel, percent, run_sections, table
from inputs import SINES
from studies_evaluation import (
    TRUTHS,
    clark_west,
    joint_coverage,
    joint_overlap,
    joint_search,
    long_tests,
    simultaneous,
    size,
)
from studies_quantiles import quantile_coverage, quantile_errors, value_at_risk
from studies_splines import additive, predictors, splines
from studies_terms import linear_terms, panels, term_bands, term_tests, weights
from studies_trends import (
    dependent,
    drift_tests,
    persistent_forecasts,
    spurious,
    squared_returns,
    variances,
)

import nprecur as npr
from nprecur.simulation import (
    AutoregressionDesign,
    PredictiveDesign,
    RegressionDesign,
    monte_carlo,
    paper_design,
    replicate_table,
)

PAPER = ("linear_ar", "nonlinear_ar", "linear_coint", "nonlinear_coint")
KERNELS = ("gaussian", "epanechnikov", "biweight", "triangular", "uniform")


def wavy_variance(x):
    return (1 + 0.5 * np.sin(x)) ** 2


def columns(design, nobs, seed):
    return design.sample(nobs, seed).to_numpy().T


def shortfall(design, kernel, degree, seed):
    y, x = columns(design, 500, seed)
    model = npr.NPRegression(y, x, kernel=kernel, degree=degree, leave_out=0)
    grid = [*np.geomspace(1e-4, 30, 1000) * np.ptp(x), np.inf]
    return model.fit().cv / min(map(model.cv, grid)) - 1


def search():
    """CV found against the best of 1,001 bandwidths; n = 500, 200 samples in each of 8 designs."""

    def row(kernel, degree):
        designs = [paper_design(name, rho) for name in PAPER for rho in (0.9, 1.0)]
        gaps = np.array(
            [in_parallel(partial(shortfall, design, kernel, degree), 200) for design in designs]
        )
        shares = [percent(np.mean(gaps <= limit)) for limit in (1e-4, 1e-3)]
        return kernel, degree, *shares, (gaps <= 1e-4).sum(axis=1).min(), f"{gaps.max():.0e}"

    headers = (
        "kernel",
        "degree",
        "% within 1e-4",
        "% within 1e-3",
        "fewest of 200 within 1e-4",
        "worst",
    )
    cases = [*product(KERNELS, [0]), ("gaussian", 1), ("gaussian", 2)]
    table(headers, (row(*case) for case in cases))


def coverage():
    """Coverage of 95% intervals over the deciles; n = 500, 1,000 replications."""

    def cell(design, degree):
        found = monte_carlo(design, 500, measure=["coverage"], degree=degree).coverage["coverage"]
        return percent(found["default"])

    designs = {name: partial(paper_design, name) for name in PAPER}
    for name, mean in (("linear", np.positive), ("sines", SINES)):
        regression = partial(RegressionDesign, mean)
        designs[f"{name}, heteroskedastic"] = lambda rho, f=regression: f(wavy_variance, rho=rho)
        designs[f"{name}, AR(0.5) errors"] = lambda rho, f=regression: f(rho=rho, error_rho=0.5)
    cases = list(product((None, 0), (0.5, 0.95, 1.0)))
    rows = (
        (name, *(cell(make(rho), degree) for degree, rho in cases))
        for name, make in designs.items()
    )
    table(["design", *(f"degree {degree}, rho {rho:g}" for degree, rho in cases)], rows)


def kt_interval(design, seed):
    y, x = columns(design, 600, seed)
    model = partial(npr.NPPredictiveRegression, y, x, horizon=design.horizon, degree=0)
    chosen = model().fit()
    plain = model(leave_out=0).fit(chosen.bw, bw_var=chosen.bw_var, cov_type="kt")
    deciles = np.quantile(chosen.model.exog, np.arange(1, 10) / 10)
    with warnings.catch_warnings(action="ignore", category=npr.ExtrapolationWarning):
        lower, upper = plain.get_prediction(deciles).conf_int(bias_correct=False).T
    truth = design.true_mean(deciles)
    return np.mean((lower <= truth) & (truth <= upper)), np.median(upper - lower)


def horizons():
    """Coverage and width of 95% intervals in predictive systems; n = 600, 500 replications."""

    def row(horizon, truth, rho, correlation):
        design = PredictiveDesign(TRUTHS[truth], rho=rho, correlation=correlation, horizon=horizon)
        found = monte_carlo(design, 600, 500, measure=["coverage", "variance_coverage"]).coverage
        design.true_mean(np.zeros(1))  # It is tabulated once, and not by each worker's copy.
        kt_share, kt_width = in_parallel(partial(kt_interval, design), 100).T
        default = percent(found.loc["default", "coverage"]), f"{found.loc['default', 'width']:.2f}"
        kt = percent(kt_share.mean()), f"{np.median(kt_width):.2f}"
        return (
            horizon,
            truth,
            rho,
            correlation,
            *default,
            *kt,
            percent(found.loc["variance", "coverage"]),
        )

    headers = (
        "horizon",
        "truth",
        "rho",
        "corr.",
        "default",
        "width",
        "plain KT",
        "width",
        "variance",
    )
    table(headers, (row(*case) for case in product((1, 12, 36), TRUTHS, (0.98, 1.0), (0.0, -0.9))))


def forecast_hits(design, degree, seed):
    series = design.sample(1012, seed)["y"].to_numpy()
    with warnings.catch_warnings(action="ignore", category=npr.ExtrapolationWarning):
        lower, upper = (
            npr.NPAutoReg(series[:1000], degree=degree)
            .fit()
            .get_forecast(12, reps=2000)
            .conf_int()
            .T
        )
    return ((lower <= series[1000:]) & (series[1000:] <= upper))[[0, -1]]


def forecasts():
    """Coverage of 95% forecast intervals; n = 1,000, 1,000 replications."""
    designs = {
        "0.09 x^2": paper_design("nonlinear_ar", 0.9),
        "0.5 x + 2 tanh(x) exp(-x^2 / 8), heteroskedastic": AutoregressionDesign(
            lambda x: 0.5 * x + 2 * np.tanh(x) * np.exp(-x * x / 8), wavy_variance
        ),
        "random walk": paper_design("linear_ar", 1.0),
    }

    def row(name, degree):
        hits = in_parallel(partial(forecast_hits, designs[name], degree), 1000)
        return name, degree, *map(percent, hits.mean(axis=0))

    table(
        ("mean", "degree", "1 step", "12 steps"),
        (row(*case) for case in product(designs, (None, 0))),
    )


def uniform_hit(design, options, seed):
    y, x = columns(design, 500, seed)
    grid = np.quantile(x, np.linspace(0.05, 0.95, 40), method="nearest")
    lower, upper = (
        npr.NPRegression(y, x).fit(**options).get_prediction(grid).conf_int(uniform=True).T
    )
    return ((lower <= design.true_mean(grid)) & (design.true_mean(grid) <= upper)).all()


def bands():
    """Coverage of simultaneous bands at 40 points, and of variance bands; n = 500, 300 samples."""

    def row(rho, error_rho, cov_type):
        design = RegressionDesign(np.sin, wavy_variance, rho=rho, error_rho=error_rho)
        uniform = in_parallel(partial(uniform_hit, design, {"cov_type": cov_type}), 300).mean()
        measures = ["coverage", "variance_coverage"]
        found = monte_carlo(design, 500, 300, measure=measures, cov_type=cov_type).coverage[
            "coverage"
        ]
        return (
            rho,
            error_rho,
            cov_type,
            *map(percent, (found["default"], uniform, found["variance"])),
        )

    headers = "rho", "error AR", "cov_type", "pointwise", "simultaneous", "variance"
    table(headers, (row(*case) for case in product((0.5, 1.0), (0.0, 0.5), ("kt", "HAC"))))


def noiseless_ratio(design, seed):
    y, x = columns(design, 500, seed)
    fits = [npr.NPRegression(y, x, leave_out=leave_out).fit() for leave_out in ("auto", 0)]
    return fits[0].leave_out > 0, fits[0].ase(design.mean) / fits[1].ase(design.mean)


def noiseless():
    """How often leave_out="auto" takes a block under independent noise, and the cost in ASE."""

    def row(name, rho, sd):
        mean = {"sin": np.sin, "linear": np.positive}[name]
        design = RegressionDesign(mean, lambda x: sd**2, rho=rho)
        fired, ratio = in_parallel(partial(noiseless_ratio, design), 200).T
        return (
            name,
            rho,
            sd,
            percent(fired.mean()),
            f"{np.exp(np.log(ratio).mean()):.2f}",
            f"{ratio.max():.1f}",
        )

    headers = "mean", "rho", "noise sd", "% with a block", "ASE over leave-one-out's", "worst"
    table(headers, (row(*case) for case in product(("sin", "linear"), (0.9, 1.0), (1, 0.1, 0.001))))


def theorems():
    """Median ratios to the oracle in the sine design, the variance's with sd 1 + sin(x) / 2."""

    def row(rho, nobs):
        options = {"measure": ["optimality"], "degree": 0, "leave_out": 0}
        mean = monte_carlo(paper_design("nonlinear_coint", rho), nobs, **options).optimality[
            "median"
        ]
        variance = monte_carlo(RegressionDesign(SINES, wavy_variance, rho=rho), nobs, **options)
        medians = (
            *mean[["ase_ratio", "bw_ratio"]],
            *variance.optimality["median"].filter(like="_var"),
        )
        return rho, f"{nobs:,}", *(f"{value:.3f}" for value in medians)

    headers = "rho", "n", "mean: ASE", "bandwidth", "variance: ASE", "bandwidth"
    table(headers, (row(*case) for case in product((0.5, 1.0), (200, 2000, 20_000))))


def tables():
    """Tables 1-4 with the paper's estimator and with the default; 1,000 replications."""

    def gain(ours):
        kernel = ours.xs("nonparametric", level="estimator")
        return np.exp(np.log(kernel["rmse_paper"] / kernel["rmse"]).mean())

    plain = {number: replicate_table(number) for number in (1, 2, 3, 4)}
    chosen = {number: replicate_table(number, degree=None, leave_out="auto") for number in plain}

    def row(numbers):
        ours, better = (
            pd.concat([source[number] for number in numbers]) for source in (plain, chosen)
        )
        agrees = ours.filter(like="_agrees").to_numpy()
        return (
            " and ".join(map(str, numbers)),
            f"{agrees.sum()} of {agrees.size}",
            f"{gain(ours):.2f}",
            f"{gain(better):.2f}",
        )

    headers = "table", "agree", 'published "RMSE" over ours, degree 0', "default"
    table(headers, map(row, [[1], [2], [3], [4], [1, 3], [2, 4]]))
    for number, ours in plain.items():
        misses = ours[~ours.filter(like="_agrees").all(axis=1)]
        if len(misses):
            print(f"\nDisagreements in Table {number}:\n{misses.to_string()}")


def degrees():
    """Median absolute error of each degree over degree 0's, away from the paper's designs."""
    means = {
        "constant": np.zeros_like,
        "0.3 x": lambda x: 0.3 * x,
        "tanh(x)": np.tanh,
        "abs(x) / 2": lambda x: abs(x) / 2,
        "x^3 / 50": lambda x: x**3 / 50,
        "2 exp(-2 x^2)": lambda x: 2 * np.exp(-2 * x * x),
        "step at 0": lambda x: 1.0 * (x > 0),
        "sin(2 x)": lambda x: np.sin(2 * x),
    }

    def row(name):
        errors = np.zeros(5)
        cases = list(product((0.5, 0.95), (200, 1000)))
        for (rho, nobs), (k, degree) in product(cases, enumerate((0, 1, 2, "cv", None))):
            found = monte_carlo(
                RegressionDesign(means[name], rho=rho), nobs, 300, measure=[], degree=degree
            )
            errors[k] += np.log(found.statistics.loc["nonparametric", "rmse"]) / len(cases)
        return name, *(f"{ratio:.2f}" for ratio in np.exp(errors[1:] - errors[0]))

    table(("mean", "degree 1", "degree 2", 'degree "cv"', "default"), map(row, means))


if __name__ == "__main__":
    run_sections(
        __doc__,
        search,
        coverage,
        bands,
        noiseless,
        horizons,
        forecasts,
        theorems,
        tables,
        degrees,
        size,
        simultaneous,
        clark_west,
        joint_search,
        joint_coverage,
        joint_overlap,
        long_tests,
        splines,
        additive,
        predictors,
        dependent,
        drift_tests,
        spurious,
        persistent_forecasts,
        variances,
        squared_returns,
        linear_terms,
        term_bands,
        term_tests,
        weights,
        panels,
        quantile_coverage,
        quantile_errors,
        value_at_risk,
    )
