"""Speed, as ratios measured in one run. Needs the `benchmark` extra."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from harness import run_sections, table

import nprecur as npr
from nprecur import simulation

ROOTS = {"walk": 1.0, "AR(0.9)": 0.9}
SEEDS = (101, 102, 103)


def sine(n, rho, seed):
    frame = simulation.paper_design("nonlinear_coint", rho).sample(n, seed)
    return frame["y"].to_numpy(), frame["x"].to_numpy()


def seconds(*jobs, budget=0.5):
    """Time jobs in turn, so that a noisy spell hits all alike, and return each one's best."""
    best, rounds, start = np.full(len(jobs), np.inf), 0, time.perf_counter()
    while rounds < 3 or time.perf_counter() - start < budget:
        for k, job in enumerate(jobs):
            before = time.perf_counter()
            job()
            best[k] = min(best[k], time.perf_counter() - before)
        rounds += 1
    return best


def fit(y, x, **options):
    return npr.NPRegression(y, x, **options).fit().fittedvalues


def fit_formula(frame):
    return npr.NPRegression.from_formula("y ~ x", frame).fit().fittedvalues


def fit_horizon(y, x, horizon):
    return npr.NPPredictiveRegression(y, x, horizon=horizon).fit().fittedvalues


def fit_autoregression(x):
    return npr.NPAutoReg(x).fit().fittedvalues


def fit_kernelsmooth(y, x):
    from kernelsmooth import KernelRegression

    peer = KernelRegression("lscv")
    peer.fit(x[:, None], y)
    return peer.predict(x[:, None])


@cache
def kernelreg_seconds(rho, seed):
    from statsmodels.nonparametric.kernel_regression import KernelReg

    y, x = sine(1000, rho, seed)
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        KernelReg(y, x, "c", reg_type="lc").fit()
    return time.perf_counter() - start


def spread(values, digits=1):
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return f"{middle:,.{digits}f} ({low:,.{digits}f}-{high:,.{digits}f})"


def bytes_per_row(y, x):
    tracemalloc.start()
    fit(y, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / len(x)


def peers():
    """Bandwidth and fitted values against other packages; median (range) of three samples."""

    def row(n, name, rho):
        samples = [sine(n, rho, seed) for seed in SEEDS]
        # Not in turn: the peer's BLAS threads spin on for a while, and would be timed as ours.
        ours = np.array([seconds(partial(fit, *sample))[0] for sample in samples])
        theirs = np.array([seconds(partial(fit_kernelsmooth, *sample))[0] for sample in samples])
        slowest = spread([kernelreg_seconds(rho, s) for s in SEEDS] / ours, 0) if n == 1000 else ""
        return f"{n:,}", name, spread(ours * 1e3, 2), spread(theirs / ours, 0), slowest

    headers = "n", "x", "ms", "times faster than kernelsmooth", "than KernelReg"
    table(headers, (row(n, name, rho) for n in (1000, 5000) for name, rho in ROOTS.items()))


def options():
    """Each interface and option, relative to the default fit on arrays."""

    def row(n, name, rho):
        y, x = sine(n, rho, SEEDS[0])
        frame = pd.DataFrame({"y": y, "x": x}, pd.date_range("1950", periods=n, freq="min"))
        jobs = [
            partial(fit, y, x),
            partial(fit, frame["y"], frame["x"]),
            partial(fit_formula, frame),
        ]
        jobs += [partial(fit, y, x, degree=degree) for degree in (1, 2, "cv")]
        jobs += [partial(fit, y, x, kernel=kernel) for kernel in kernels]
        times = seconds(*jobs, budget=2)
        return f"{n:,}", name, f"{times[0] * 1e3:.2f}", *(f"{t:.1f}" for t in times[1:] / times[0])

    kernels = "epanechnikov", "biweight", "triangular", "uniform"
    headers = "n", "x", "ms", "pandas", "formula", "degree 1", "degree 2", 'degree "cv"', *kernels
    sizes = 1000, 30_000, 1_000_000
    table(headers, (row(n, name, rho) for n in sizes for name, rho in ROOTS.items()))


def scale():
    """Large samples, against sorting them."""

    def row(n, name, rho):
        y, x = sine(n, rho, SEEDS[0])
        ours, sorting = seconds(partial(fit, y, x), partial(np.argsort, x), budget=3)
        return (
            f"{n:,}",
            name,
            f"{ours / n * 1e9:.0f}",
            f"{ours / sorting:.1f}",
            f"{bytes_per_row(y, x):.0f}",
        )

    headers = "n", "x", "ns per row", "times np.argsort", "bytes per row"
    table(headers, (row(n, name, rho) for n in (10**6, 10**7) for name, rho in ROOTS.items()))


def awkward():
    """Awkward regressors at 1,000,000 rows, relative to the clean case."""

    def row(name, rho, degree):
        y, x = sine(10**6, rho, SEEDS[0])
        design, rng = simulation.paper_design("nonlinear_coint"), np.random.default_rng(SEEDS[1])
        errors, rows = y - design.true_mean(x), np.arange(len(x))
        regressors = [
            x,
            x.round(1),
            np.where(rng.random(len(x)) < 0.7, 0.0, x),
            np.where(rows == 1234, 1e4 * np.ptp(x), x),
            rng.standard_cauchy(len(x)),
        ]
        times = seconds(
            *(partial(fit, design.true_mean(z) + errors, z, degree=degree) for z in regressors)
        )
        return name, degree, *(f"{t:.1f}" for t in times[1:] / times[0])

    headers = "x", "degree", "rounded to 0.1", "70% tied", "far outlier", "Cauchy"
    table(headers, (row(name, rho, degree) for degree in (0, 1) for name, rho in ROOTS.items()))


def variants():
    """The other models over NPRegression on the same pairs, and horizon 36 over 1; five samples."""

    def ratios(n, rho, seed):
        design = simulation.PredictiveDesign(lambda x: 0.02 * x, rho=rho, correlation=-0.9)
        y, x = design.sample(n, seed).to_numpy().T.copy()
        autoregression, same = seconds(partial(fit_autoregression, x), partial(fit, x[1:], x[:-1]))
        horizons = partial(fit_horizon, y, x, 1), partial(fit_horizon, y, x, 36)
        plain, short, long = seconds(partial(fit, y[1:], x[:-1]), *horizons)
        return autoregression / same, short / plain, long / short

    def row(n, rho):
        found = np.array([ratios(n, rho, seed) for seed in range(101, 106)])
        return f"{n:,}", rho, *map(spread, found.T)

    headers = "n", "rho", "NPAutoReg", "horizon 1", "horizon 36"
    table(headers, (row(n, rho) for n in (1000, 100_000) for rho in (0.98, 1.0)))


def inference():
    """What follows a fit, in fits of the same model."""

    def row(n, name, rho):
        y, x = sine(n, rho, SEEDS[0])
        model = partial(npr.NPRegression, y, x)
        steps = [
            lambda r: r.summary(),
            lambda r: r.conf_int(),
            lambda r: r.get_curve().summary_frame(),
        ]
        jobs = [lambda step=step: step(model().fit()) for step in steps]
        base, *times = seconds(partial(fit, y, x), *jobs)
        return f"{n:,}", name, *(f"{t / base - 1:.1f}" for t in times)

    headers = "n", "x", "summary()", "conf_int()", "get_curve().summary_frame()"
    table(headers, (row(n, name, rho) for n in (1000, 10**6) for name, rho in ROOTS.items()))


def startup():
    """A new process that imports, fits and prints a summary, relative to importing statsmodels."""

    def process(arguments, cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run(
            [sys.executable, *arguments], env=environment, check=True, capture_output=True
        )

    def first_run():
        with tempfile.TemporaryDirectory() as empty:
            process(["-m", "nprecur"], empty)

    with tempfile.TemporaryDirectory() as cache:
        reference, later, first = seconds(
            partial(process, ["-c", "import statsmodels.api"], cache),
            partial(process, ["-m", "nprecur"], cache),
            first_run,
        )
    rows = [("later runs", later), ("first run, which compiles", first)]
    table(("run", "s", "ratio"), ((name, f"{t:.1f}", f"{t / reference:.1f}") for name, t in rows))


def replication():
    """The four tables, 60,000 fits, in KernelReg fits at n = 1,000."""
    start = time.perf_counter()
    for number in (1, 2, 3, 4):
        simulation.replicate_table(number)
    elapsed = time.perf_counter() - start
    fits = {
        name: np.median([kernelreg_seconds(rho, s) for s in SEEDS]) for name, rho in ROOTS.items()
    }
    rows = (
        (name, f"{each:.1f}", f"{elapsed:.0f}", f"{elapsed / each:.1f}")
        for name, each in fits.items()
    )
    table(("KernelReg's x", "KernelReg, s", "tables, s", "ratio"), rows)


if __name__ == "__main__":
    run_sections(__doc__, peers, options, scale, awkward, variants, inference, startup, replication)
