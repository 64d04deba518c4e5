"""The samples that the benchmarks and studies share."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import nprecur as npr

SEEDS = (101, 102, 103)
SINES = npr.simulation.paper_design("nonlinear_coint").mean
SURFACES = {
    "sin(a) + b / 2": lambda a, b: np.sin(a) + b / 2,
    "sines(a) + 0.3 b^2": lambda a, b: SINES(a) + 0.3 * b * b,
    "b sin(a)": lambda a, b: b * np.sin(a),
    "sin(a)": lambda a, b: np.sin(a),
}


def ar1(shocks, rho):
    return lfilter([1], [1, -rho], shocks)


def sine(n, rho, seed):
    frame = npr.simulation.paper_design("nonlinear_coint", rho).sample(n, seed)
    return frame["y"].to_numpy(), frame["x"].to_numpy()


def surface(name, n, seed, rho=1.0, levels=0):
    """Return y and a frame of a, an AR(1), and b, which is normal or else has some levels."""
    rng = np.random.default_rng(seed)
    a = ar1(rng.standard_normal(n), rho)
    b = rng.integers(levels, size=n) if levels else rng.standard_normal(n)
    y = SURFACES[name](a, b % 3 if levels else b) + rng.standard_normal(n) / 2
    return y, pd.DataFrame({"a": a, "b": pd.Categorical(b) if levels else b})


def returns(n, seed):
    """Return monthly-sized returns and a persistent predictor with correlated shocks."""
    design = npr.simulation.PredictiveDesign(lambda x: 0.1 + 0.02 * x, rho=0.99, correlation=-0.9)
    y, x = design.sample(n, seed).to_numpy().T.copy()
    return y / 25, x


def untuned(n, seed):
    """Yield the name, y and x of inputs unlike those that the engine was tuned on."""
    rng = np.random.default_rng(seed)
    noise, normal = rng.standard_normal((2, n))
    regressors = {
        "t(2) x": rng.standard_t(2, n),
        "lognormal x": np.exp(1.5 * normal),
        "five tight clusters": rng.integers(5, size=n) + normal / 50,
        "integer x": rng.poisson(20, n) / 4,
        "trending x": np.linspace(0, 20, n) + normal / 10,
    }
    for name, x in regressors.items():
        yield name, np.sin(x) + noise / 2, x
    yield "t(2) errors", np.sin(normal) + rng.standard_t(2, n), normal
    yield "nearly noiseless", np.sin(3 * normal) + noise / 1e4, normal


def real_series():
    """Yield the name, y and x of regressions on data that ship with packages."""
    from statsmodels import datasets

    monthly = npr.datasets.load_returns()
    series = {
        "sunspots": datasets.sunspots.load_pandas().data["SUNACTIVITY"],
        "bill rate": datasets.macrodata.load_pandas().data["tbilrate"],
        "dividend-price ratio": monthly["dp"],
    }
    for name, values in series.items():
        yield name, values.to_numpy()[1:], values.to_numpy()[:-1]
    yield "returns on dp", monthly["ret"].to_numpy()[1:], monthly["dp"].to_numpy()[:-1]


DECILES = np.arange(1, 10) / 10


def standardised(x):
    return (x - x.mean()) / x.std()


def walk(rng, n, drift=0.0):
    return (rng.standard_normal(n) + drift).cumsum()


def arma(rng, n, ar=(), ma=()):
    """Draw a stationary series with unit shocks."""
    return lfilter([1, *ma], [1, *np.negative(ar)], rng.standard_normal(n + 300))[300:]


def macro():
    from statsmodels.datasets import macrodata

    data = macrodata.load_pandas().data
    return data.set_axis(pd.period_range("1959Q1", periods=len(data), freq="Q"))


def daily():
    """Return the S&P 500's daily log returns, beside the VIX where that is known."""
    from arch.data import sp500, vix

    return pd.DataFrame({"ret": np.log(sp500.load()["Adj Close"]).diff()}).join(vix.load())[1:]


def goyal_welch():
    """Return the monthly returns and 14 predictors, from the folder that NPRECUR_DATA names."""
    data = npr.datasets.read_goyal_welch(Path(os.environ["NPRECUR_DATA"], "goyal_welch_2022.csv"))
    return data.assign(infl=data["infl"].shift()).drop(columns=["rf", "csp"])["1926-12":]
