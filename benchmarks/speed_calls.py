"""The time of every public call, through every interface."""

import io
import tempfile
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from harness import after, duration, table
from inputs import SEEDS, returns

import nprecur as npr

ORIGINS = 10


def draw(figure):
    figure.savefig(io.BytesIO(), format="rgba")
    plt.close(figure)


def fitted(build):
    return build().fit()


def backtest(build, **options):
    model = build()
    return npr.backtest(model, start=model.endog.size - ORIGINS, progress=False, **options)


def public_calls(path):
    """Map each call's name to its model, what to prepare from its builder, and the call."""
    of_results = {
        "predict_variance()": lambda r: r.predict_variance(),
        "predict(n points)": lambda r: r.predict(r.model.exog[::-1, 0] * 0.99),
        "conf_int()": lambda r: r.conf_int(),
        "get_curve().summary_frame()": lambda r: r.get_curve().summary_frame(),
        "get_curve().conf_int(uniform=True)": lambda r: r.get_curve().conf_int(uniform=True),
        "get_margeff().summary_frame()": lambda r: r.get_margeff().summary_frame(),
        "predict_quantile()": lambda r: r.predict_quantile(),
        "get_quantiles().summary_frame()": lambda r: r.get_quantiles().summary_frame(),
        "local_bw(n points)": lambda r: r.local_bw(r.model.exog[:, 0]),
        "summary()": lambda r: str(r.summary()),
        "compare()": lambda r: npr.compare({"a": r, "b": r}).to_latex(),
        "plot()": lambda r: draw(r.plot()),
        "plot_quantiles()": lambda r: draw(r.plot_quantiles()),
        "plot_cv()": lambda r: draw(r.plot_cv()),
        "test_linearity()": lambda r: r.test_linearity(),
        "test_cointegration()": lambda r: r.test_cointegration(),
        "ivx()": lambda r: r.ivx(),
        "economic_value()": lambda r: npr.economic_value(r, periods_per_year=12).fee,
        "fit(bw=res).fittedvalues": lambda r: r.model.fit(bw=r).fittedvalues,
        "save()": lambda r: r.save(path),
    }
    of_terms = {
        "linear.conf_int()": lambda r: r.linear.conf_int(),
        "get_effect().summary_frame()": lambda r: r.get_effect("s(x)").summary_frame(),
        "test_term()": lambda r: r.test_term("s(x)"),
        "summary(), with terms": lambda r: str(r.summary()),
    }

    def saved(build):
        fitted(build).save(path)

    def unchanged(build):
        return build

    def pair(build):
        return [backtest(build)] * 2

    return {
        "fit().fittedvalues": ("predictive", unchanged, lambda build: fitted(build).fittedvalues),
        **{name: ("predictive", fitted, call) for name, call in of_results.items()},
        "load().fittedvalues": ("predictive", saved, lambda _: npr.load(path).fittedvalues),
        f"backtest(), {ORIGINS} origins": ("predictive", unchanged, backtest),
        "backtest(quantiles=)": ("predictive", unchanged, partial(backtest, quantiles=[0.05])),
        "combine().evaluate()": ("predictive", pair, lambda both: npr.combine(both).evaluate()),
        "summary(), horizon 12": ("long", fitted, lambda r: str(r.summary())),
        "conf_int(), horizon 12": ("long", fitted, lambda r: r.conf_int()),
        "get_forecast(12)": ("autoreg", fitted, lambda r: r.get_forecast(12).conf_int()),
        'fit(), lags="cv"': ("lags", unchanged, fitted),
        "summary(), panel": ("panel", fitted, lambda r: str(r.summary())),
        **{name: ("terms", fitted, call) for name, call in of_terms.items()},
    }


def builders(n):
    """Return, for each kind of model, a function that builds it through each interface."""
    y, x = returns(n, SEEDS[0])
    z = np.random.default_rng(SEEDS[1]).standard_normal(n)
    frame = pd.DataFrame({"y": y, "x": x, "z": z}, pd.date_range("1950", periods=n, freq="h"))

    def three_ways(kind, formula, names, data=frame, **options):
        return (
            partial(kind, *(data[name].to_numpy() for name in names), **options),
            partial(kind, *(data[name] for name in names), **options),
            partial(kind.from_formula, formula, data, **options),
        )

    undated = frame.reset_index(drop=True)
    return {
        "predictive": three_ways(npr.NPPredictiveRegression, "y ~ x", "yx"),
        "long": three_ways(npr.NPPredictiveRegression, "y ~ x", "yx", horizon=12),
        "autoreg": three_ways(npr.NPAutoReg, "x", "x"),
        "lags": three_ways(npr.NPAutoReg, "x", "x", lags="cv"),
        "panel": three_ways(npr.NPRegression, "y ~ x", "yx", undated, groups=np.arange(n) // 50),
        "terms": [partial(npr.NPRegression.from_formula, "y ~ s(x) + z", frame, lag=1)] * 3,
    }


@contextmanager
def timers():
    """Give, by name, a function that times a call through one interface of some builders."""

    def timer(kind, prepare, call, ways, interface=0):
        return after(lambda: prepare(ways[kind][interface]), call)

    matplotlib.use("Agg")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        every = public_calls(Path(folder, "fit.npr"))
        yield {f"`{name}`": partial(timer, *job) for name, job in every.items()}


def calls():
    """Each call on a new fit of simulated returns, through arrays."""
    sizes = 1000, 100_000, 1_000_000
    ways = [builders(n) for n in sizes]
    with timers() as every:
        rows = ((name, *(duration(timer(each)) for each in ways)) for name, timer in every.items())
        table(["call", *(f"{n:,} rows" for n in sizes)], rows)


def interfaces():
    """Each call's time through pandas and a formula, over its time through arrays."""

    def rows(n, every):
        ways = builders(n)
        times = {name: [timer(ways, k) for k in range(3)] for name, timer in every.items()}
        found = pd.DataFrame(times, ["arrays", "pandas", "formula"]).T
        for interface in ("pandas", "formula"):
            ratios = found[interface] / found["arrays"]
            summary = (f"{each:.1f}" for each in (ratios.iloc[0], ratios.median(), ratios.max()))
            yield f"{n:,}", interface, *summary, ratios.idxmax()

    with timers() as every:
        headers = "rows", "interface", "fit", "median call", "highest", "which is"
        table(headers, (row for n in (200, 100_000) for row in rows(n, every)))
