"""Speed-ups over version 0.2.0, which is unpacked from git and timed in turn with this one.

Run as a script, this file times one job with whichever version it imports.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

from harness import after, duration, table
from inputs import SEEDS, goyal_welch, returns, sine, surface

import nprecur as npr

RELEASE = "38b0b20"
ROOT = Path(__file__).parents[1]


def fitting(sample, **options):
    return (lambda: None), lambda _: npr.NPRegression(*sample, **options).fit().fittedvalues


def on_returns(n, call, **options):
    sample = returns(n, SEEDS[0])
    return lambda: npr.NPPredictiveRegression(*sample, degree=0, **options).fit(), call


def intervals(n, kernel="gaussian"):
    return on_returns(n, lambda fit: fit.conf_int(), horizon=12, kernel=kernel)


def backtest(name):
    model = npr.NPPredictiveRegression.from_formula(f"ret ~ {name}", goyal_welch())
    return (lambda: model), partial(npr.backtest, start="1946-12", progress=False)


def band(fit):
    return fit.get_curve().conf_int(uniform=True)


# Each gives what to prepare, and the call to time on that.
JOBS = {
    "One regressor, AR(0.9), a million rows": lambda: fitting(sine(10**6, 0.9, 101), degree=0),
    "One regressor, a walk, a million rows": lambda: fitting(sine(10**6, 1.0, 101), degree=0),
    "Returns, a million rows": lambda: fitting(returns(10**6, 101), degree=0),
    "Two regressors, 1,000 rows": lambda: fitting(surface("b sin(a)", 1000, 101, 0.9), degree=0),
    "Two regressors, 20,000 rows": lambda: fitting(surface("b sin(a)", 20_000, 101, 0.9), degree=0),
    "`conf_int()` at horizon 12, 100,000 rows": partial(intervals, 10**5),
    "`conf_int()` at horizon 12, a million rows": partial(intervals, 10**6),
    "The same, Epanechnikov, 10,000 rows": partial(intervals, 10**4, "epanechnikov"),
    "`test_linearity()`, 100,000 rows": partial(on_returns, 10**5, lambda r: r.test_linearity()),
    "Simultaneous band, 100,000 rows": partial(on_returns, 10**5, band),
    "Simultaneous band, a million rows": partial(on_returns, 10**6, band),
    "Monthly backtest on `dp`, defaults": partial(backtest, "dp"),
    "Monthly backtest on `tbl`, defaults": partial(backtest, "tbl"),
}


def run(folder, cache, *arguments):
    """Run Python with the package in a folder, and return the seconds taken and the output."""
    environment = os.environ | {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": cache}
    start = time.perf_counter()
    finished = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=cache, check=True, capture_output=True
    )
    return time.perf_counter() - start, finished.stdout


def previous():
    """Times faster than 0.2.0, with degree=0 on both sides unless defaults are named."""

    def row(name, old, new):
        return name, duration(old), duration(new), f"{old / new:.1f}"

    def rows(folders, cache):
        for name, rounds in (("First run, which compiles", 1), ("A new process", 5)):
            times = [[run(f, cache, "-m", "nprecur")[0] for f in folders] for _ in range(rounds)]
            yield row(name, *map(min, zip(*times, strict=True)))
        for name in JOBS:
            yield row(name, *(float(run(f, cache, __file__, name)[1]) for f in folders))

    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as cache:
        sources = subprocess.check_output(["git", "archive", RELEASE, "nprecur"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=sources, check=True)
        table(("job", "0.2.0", "now", "times faster"), rows((old, ROOT), cache))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        print(after(*JOBS[sys.argv[1]](), budget=2, patience=30))
