"""Speed, as ratios measured in one run."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from harness import duration, peak_bytes, run_sections, seconds, table
from inputs import SEEDS, goyal_welch, sine, surface, untuned
from peers import kernelreg_unit
from speed_calls import calls, interfaces
from speed_peers import fit, one_regressor, same_estimator, scale, terms
from speed_previous import previous

import nprecur as npr


def once(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def unfamiliar():
    """The default fit's time on inputs that the engine was not tuned on, and its peak memory."""

    def row(*samples):
        jobs = [partial(fit, y, x) for _, y, x in samples]
        times = [duration(seconds(job, budget=0.2)[0]) for job in jobs]
        return samples[0][0], *times, f"{peak_bytes(jobs[-1]) / sizes[-1]:.0f}"

    sizes = 1000, 100_000, 1_000_000
    with warnings.catch_warnings(action="ignore"):
        rows = map(row, *(untuned(n, SEEDS[0]) for n in sizes))
        table(["input", *(f"{n:,} rows" for n in sizes), "bytes per row"], rows)


def options():
    """Each option's time over the default's, on the sine design with an AR(0.9) regressor."""

    def times(n):
        job = partial(fit, *sine(n, 0.9, SEEDS[0]))
        cases = {
            "weights": {"weights": np.random.default_rng(SEEDS[1]).lognormal(size=n)},
            "groups": {"groups": np.arange(n) // 100},
            **{f"degree={each!r}": {"degree": each} for each in (0, 1, 2, "cv")},
            **{f"kernel={each!r}": {"kernel": each} for each in ("epanechnikov", "uniform")},
        }
        found = seconds(job, *(partial(job, **each) for each in cases.values()), budget=2)
        return pd.Series(found[1:] / found[0], list(cases))

    sizes = 1000, 30_000, 1_000_000
    found = pd.DataFrame({n: times(n) for n in sizes})
    rows = ((f"`{name}`", *(f"{t:.1f}" for t in row)) for name, *row in found.itertuples())
    table(["option", *(f"{n:,} rows" for n in sizes)], rows)


def several():
    """A joint kernel of an AR(0.9) and a second regressor."""

    def cell(n, levels, degree):
        job = partial(fit, *surface("sin(a) + b / 2", n, SEEDS[0], 0.9, levels), degree=degree)
        return duration(seconds(job)[0] if n <= 1000 else once(job))

    sizes = 1000, 20_000, 100_000, 1_000_000
    rows = (
        (name, label, *(cell(n, levels, degree) for n in sizes))
        for name, levels in (("Continuous", 0), ("Three levels", 3))
        for label, degree in (("Default", None), ("`degree=0`", 0))
    )
    table(["second regressor", "fit", *(f"{n:,} rows" for n in sizes)], rows)


def whole_jobs():
    """Long jobs, in KernelReg fits of 1,000 rows."""
    data = goyal_welch()

    def study():
        found = npr.compare_predictors(data["ret"], data.drop(columns="ret"), 1, start="1956-12")
        combined = npr.combine(found.backtests)
        npr.economic_value(combined, gamma=5, bounds=(0, 1.5), costs=0.005).summary().as_latex()
        return found.to_latex(), combined.evaluate().to_latex()

    def tables():
        return [npr.simulation.replicate_table(number) for number in (1, 2, 3, 4)]

    def row(name, job):
        took = once(job)
        return name, duration(took), f"{took / kernelreg_unit():.1f}"

    jobs = {"14 predictors: tests, backtests, combination, value": study, "Tables 1-4": tables}
    table(("job", "time", "KernelReg fits"), (row(*job) for job in jobs.items()))


if __name__ == "__main__":
    run_sections(
        __doc__,
        one_regressor,
        same_estimator,
        scale,
        terms,
        previous,
        calls,
        interfaces,
        unfamiliar,
        options,
        several,
        whole_jobs,
    )
