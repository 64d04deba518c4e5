"""The time of every public call, through every interface and on unfamiliar inputs."""

import io
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from harness import peak_bytes, seconds, table
from inputs import SEEDS, returns, surface, untuned
from peers import kernelreg_unit

import nprecur as npr

SIZES = (200, 1000, 100_000, 1_000_000)
ORIGINS = 10


def after(prepare, call):
    """Return the best time of a call on something new each time, so that nothing is cached."""
    best, start = np.inf, time.perf_counter()
    for count in range(1000):
        subject, before = prepare(), time.perf_counter()
        call(subject)
        best = min(best, time.perf_counter() - before)
        if time.perf_counter() - start > (0.15 if count else 1.5):
            break
    return best


def milliseconds(value):
    return (
        f"{value * 1e3:,.0f}"
        if value > 0.1
        else f"{value * 1e3:.2g}"
        if value < 0.01
        else f"{value * 1e3:.0f}"
    )


def draw(figure):
    figure.savefig(io.BytesIO(), format="rgba")
    plt.close(figure)


def public_calls(path):
    """Map each call's name to its model, what to prepare from that, and the call itself."""

    def fitted(model):
        return model.fit()

    def saved(model):
        model.fit().save(path)

    def backtest(model):
        return npr.backtest(model, start=len(model.endog) - ORIGINS, progress=False)

    of_results = {
        "predict_variance()": lambda r: r.predict_variance(),
        "predict(n points)": lambda r: r.predict(r.model.exog[::-1, 0] * 0.99),
        "bse": lambda r: r.bse,
        "conf_int()": lambda r: r.conf_int(),
        "get_curve().summary_frame()": lambda r: r.get_curve().summary_frame(),
        "get_curve().conf_int(uniform=True)": lambda r: r.get_curve().conf_int(uniform=True),
        "get_margeff().summary_frame()": lambda r: r.get_margeff().summary_frame(),
        'get_margeff("all").summary_frame()': lambda r: r.get_margeff("all").summary_frame(),
        "cv_path": lambda r: r.cv_path,
        "ase_diagnostics()": lambda r: r.ase_diagnostics(np.zeros_like),
        "recurrence()": lambda r: r.recurrence(),
        "summary()": lambda r: str(r.summary()),
        "plot()": lambda r: draw(r.plot()),
        "plot_variance()": lambda r: draw(r.plot_variance()),
        "plot_cv()": lambda r: draw(r.plot_cv()),
        "plot_diagnostics()": lambda r: draw(r.plot_diagnostics()),
        "get_forecast().summary_frame()": lambda r: r.get_forecast().summary_frame(),
        "test_predictability()": lambda r: r.test_predictability(),
        "test_linearity()": lambda r: r.test_linearity(),
        "ivx()": lambda r: r.ivx(),
        "economic_value()": lambda r: npr.economic_value(r, periods_per_year=12).fee,
        "save()": lambda r: r.save(path),
    }
    return {name: ("predictive", fitted, call) for name, call in of_results.items()} | {
        "load().fittedvalues": ("predictive", saved, lambda _: npr.load(path).fittedvalues),
        f"backtest(), {ORIGINS} origins": ("predictive", lambda model: model, backtest),
        "horizon 12: summary()": ("long", fitted, lambda r: str(r.summary())),
        "horizon 12: conf_int()": ("long", fitted, lambda r: r.conf_int()),
        "NPAutoReg: get_forecast(12)": ("autoreg", fitted, lambda r: r.get_forecast(12).conf_int()),
    }


def builders(n):
    """Return, for each kind of model, a function that builds it through each interface."""
    y, x = returns(n, SEEDS[0])
    frame = pd.DataFrame({"y": y, "x": x}, pd.date_range("1950", periods=n, freq="h"))

    def three_ways(kind, formula, names, **options):
        return (
            partial(kind, *(frame[name].to_numpy() for name in names), **options),
            partial(kind, *(frame[name] for name in names), **options),
            partial(kind.from_formula, formula, frame, **options),
        )

    return {
        "predictive": three_ways(npr.NPPredictiveRegression, "y ~ x", "yx"),
        "long": three_ways(npr.NPPredictiveRegression, "y ~ x", "yx", horizon=12),
        "autoreg": three_ways(npr.NPAutoReg, "x", "x"),
    }


def calls():
    """Milliseconds of each call on a new fit, through arrays / pandas / a formula."""
    matplotlib.use("Agg")
    ways = [builders(n) for n in SIZES]

    def row(name, kind, prepare, call):
        cells = (
            [after(lambda build=build: prepare(build), call) for build in each[kind]]
            for each in ways
        )
        return f"`{name}`", *(" / ".join(map(milliseconds, times)) for times in cells)

    def rows(path):
        yield row(
            "fit().fittedvalues",
            "predictive",
            lambda build: build,
            lambda build: build().fit().fittedvalues,
        )
        for name, (kind, prepare, call) in public_calls(path).items():
            yield row(name, kind, lambda build, prepare=prepare: prepare(build()), call)

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        table(["call", *(f"{n:,}" for n in SIZES)], rows(Path(folder, "fit.npr")))


def unfamiliar():
    """Nanoseconds per row at 1,000 / 100,000 / 1,000,000 rows, with independent errors."""
    steps = {
        "variance": lambda r: r.predict_variance(),
        "predict": lambda r: r.predict(r.model.exog[:, 0] + 1e-4),
        "bse": lambda r: r.bse,
        "conf_int": lambda r: r.conf_int(),
        "slopes": lambda r: r.get_margeff().summary_frame(),
        "test, 99 draws": lambda r: r.test_linearity(99),
    }

    def costs(y, x):
        model = partial(npr.NPRegression, y, x, leave_out=0)
        fit = seconds(lambda: model().fit().fittedvalues, budget=0.1)[0]
        return np.array(
            [fit, *(after(lambda: model().fit(), step) for step in steps.values())]
        ) / len(x)

    def row(*samples):
        found = np.array([costs(y, x) for _, y, x in samples]) * 1e9
        return samples[0][0], *(" / ".join(f"{ns:,.0f}" for ns in column) for column in found.T)

    with warnings.catch_warnings(action="ignore"):
        table(["input", "fit", *steps], map(row, *(untuned(n, SEEDS[0]) for n in SIZES[1:])))


def evaluation():
    """Tests with 999 draws and backtests of 1,150 months from month 240, in KernelReg fits."""

    def row(name, job):
        took = seconds(job)[0]
        return name, f"{took:.3f}", f"{took / kernelreg_unit():.3f}"

    def rows():
        for leave_out in (0, 5):
            results = npr.NPPredictiveRegression(
                *returns(1000, SEEDS[0]), leave_out=leave_out
            ).fit()
            yield row(f"test, n = 1,000, leave_out {leave_out}", results.test_linearity)
        for horizon in (1, 36):
            model = npr.NPPredictiveRegression(*returns(1150, SEEDS[0]), horizon=horizon)
            yield row(
                f"backtest, horizon {horizon}",
                partial(npr.backtest, model, start=240, progress=False),
            )

    table(("job", "s", "KernelReg fits"), rows())


def several():
    """Fits with two regressors or a category, and their peak memory."""

    def row(n, levels, degree):
        y, frame = surface("sin(a) + b / 2", n, SEEDS[0], 0.9, levels)
        fits = []

        def fit():
            fits.append(npr.NPRegression(y, frame, degree=degree).fit())
            return fits[-1].fittedvalues

        took = after(lambda: None, lambda _: fit())
        trials = len(fits[-1]._estimate.mean_choice.tried[degree])
        memory = peak_bytes(
            lambda: npr.NPRegression(y, frame, degree=degree).fit(fits[-1].bw).resid_cv
        )
        second = f"{levels} levels" if levels else "continuous"
        return (
            f"{n:,}",
            second,
            degree,
            milliseconds(took),
            trials,
            f"{took / trials / n * 1e9:,.0f}",
            f"{memory / n:,.0f}",
        )

    cases = [(n, 0, degree) for n in (200, 1000, 5000) for degree in (0, 1)] + [(20_000, 0, 0)]
    cases += [(n, 3, 0) for n in SIZES[1:]] + [(100_000, 3, 1), (100_000, 50, 0)]
    headers = (
        "n",
        "second regressor",
        "degree",
        "ms",
        "bandwidths tried",
        "ns per row and trial",
        "bytes per row",
    )
    table(headers, (row(*case) for case in cases))
