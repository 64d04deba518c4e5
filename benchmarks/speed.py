"""Speed, as ratios measured in one run. Peers run if they are installed."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
import peers as other_packages
from harness import peak_bytes, run_sections, seconds, spread, table
from inputs import ROOTS, SEEDS, real_series, sine, surface, untuned
from speed_calls import calls, evaluation, several, unfamiliar

import nprecur as npr
from nprecur import simulation


def fit(y, x, **options):
    return npr.NPRegression(y, x, **options).fit().fittedvalues


def fit_formula(frame):
    return npr.NPRegression.from_formula("y ~ x", frame).fit().fittedvalues


def fit_horizon(y, x, horizon):
    return npr.NPPredictiveRegression(y, x, horizon=horizon).fit().fittedvalues


def fit_autoregression(x):
    return npr.NPAutoReg(x).fit().fittedvalues


def peers():
    """Times faster than each installed peer, and by how much its CV exceeds ours at worst."""
    rivals = other_packages.installed()

    def row(name, samples):
        samples = [(y, np.reshape(np.asarray(x), (len(y), -1))) for y, x in samples]
        # Not in turn: a peer's BLAS threads spin on for a while, and would be timed as ours.
        ours = np.array([seconds(partial(fit, *sample))[0] for sample in samples])
        cells = []
        for rival, peer in rivals.items():
            if len(samples[0][0]) > 1000 and rival != "kernelsmooth":
                cells.append("")
                continue
            times, chosen = zip(*(peer(*sample) for sample in samples), strict=True)
            regrets = [other_packages.regret(*s, bw) for s, bw in zip(samples, chosen, strict=True)]
            cells.append(f"{spread(times / ours, 0)}; {max(regrets):z.1%}")
        return name, f"{len(samples[0][0]):,}", f"{np.median(ours) * 1e3:.2f}", *cells

    def rows():
        for n in (1000, 5000):
            for name, rho in ROOTS.items():
                yield row(name, [sine(n, rho, seed) for seed in SEEDS])
        for name, y, x in (*untuned(1000, SEEDS[0]), *real_series()):
            yield row(name, [(y, x)])
        for name, rho in ROOTS.items():
            samples = [surface("sin(a) + b / 2", 1000, seed, rho) for seed in SEEDS]
            yield row(f"two regressors, {name}", samples)

    table(("x", "n", "ms", *rivals), rows())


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
            f"{peak_bytes(partial(fit, y, x)) / n:.0f}",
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
    unit = other_packages.kernelreg_unit()
    table(
        ("KernelReg, s", "tables, s", "ratio"),
        [(f"{unit:.1f}", f"{elapsed:.0f}", f"{elapsed / unit:.1f}")],
    )


if __name__ == "__main__":
    run_sections(
        __doc__,
        peers,
        scale,
        calls,
        unfamiliar,
        options,
        awkward,
        variants,
        evaluation,
        several,
        startup,
        replication,
    )
