"""The samples that the benchmarks and studies share."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import nprecur as npr

ROOTS = {"walk": 1.0, "AR(0.9)": 0.9}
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
