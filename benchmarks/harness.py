"""What the benchmark scripts share: timers, a command line of sections, Markdown tables."""

import argparse
import os
import time
import tracemalloc
import warnings

import numpy as np
from joblib import Parallel, delayed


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


def after(prepare, call, budget=0.15, patience=1.5):
    """Return the best time of a call on something new each time, so that nothing is cached.

    The first call may compile, so it is repeated unless it outlasts the `patience`.
    """
    best = np.inf
    start = time.perf_counter()
    for count in range(1000):
        subject = prepare()
        before = time.perf_counter()
        call(subject)
        best = min(best, time.perf_counter() - before)
        if time.perf_counter() - start > (budget if count else patience):
            break
        start = start if count else time.perf_counter()
    return best


def duration(took):
    value, unit = (took, "s") if took >= 0.9995 else (took * 1e3, "ms")
    return f"{value:.{1 if value < 9.95 else 0}f} {unit}" if value > 1 else f"{value:.2f} {unit}"


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def in_parallel(function, reps):
    """Call a function with each seed. STUDY_SHARE=0.1 runs a tenth of them, for a quick look."""
    seeds = range(max(round(reps * float(os.environ.get("STUDY_SHARE", 1))), 2))
    return np.array(Parallel(-1)(delayed(quietly)(function, seed) for seed in seeds))


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return function(*arguments)


def geometric_mean(values, axis=None):
    return np.exp(np.log(values).mean(axis=axis))


def covers(limits, truth):
    lower, upper = np.asarray(limits).T
    return (lower <= truth) & (truth <= upper)


def percent(share):
    return f"{100 * share:.1f}"


def table(headers, rows):
    print("\n| " + " | ".join(headers) + " |\n|" + "---|" * len(headers), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def run_sections(description, *sections):
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(by_name)} (default: all)")
    names = parser.parse_args().names or list(by_name)
    for unknown in set(names) - set(by_name):
        parser.error(f"no section is called {unknown}")
    for name in names:
        start = time.perf_counter()
        print(f"\n## {name}: {by_name[name].__doc__}", flush=True)
        by_name[name]()
        print(f"\n({time.perf_counter() - start:.0f} s)")
