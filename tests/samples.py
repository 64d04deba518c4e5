"""Data that several test modules share."""

import numpy as np
import pandas as pd

import nprecur as npr


def ar1(rng, n, rho):
    x = rng.standard_normal(n)
    for t in range(1, n):
        x[t] += rho * x[t - 1]
    return x


def regressor(kind, n, rng):
    x = ar1(rng, n, 1.0 if kind == "walk" else 0.5)
    if kind == "ties":
        x = x.round(1)
        x[rng.random(n) < 0.4] = 0.3
    elif kind == "outlier":
        x[n // 3] = 10_000.0
    elif kind == "cauchy":
        x = rng.standard_cauchy(n)
    return x


def sine_sample(kind="walk", n=200, seed=0):
    rng = np.random.default_rng(seed)
    x = regressor(kind, n, rng)
    return np.sin(x) + 0.5 * rng.standard_normal(n), x


def monthly(n=120, seed=0):
    """A frame in which x predicts next month's y."""
    rng = np.random.default_rng(seed)
    x = ar1(rng, n + 1, 0.8)
    columns = {"y": np.sin(x[:-1]) + 0.3 * rng.standard_normal(n), "x": x[1:]}
    return pd.DataFrame(columns, pd.period_range("2000-01", periods=n, freq="M"))


def build(model, interface, frame, **options):
    """Any model through any interface, from columns y and x. The autoregression is of x."""
    kind, formula, columns = {
        "regression": (npr.NPRegression, "y ~ x", "yx"),
        "autoreg": (npr.NPAutoReg, "x", "x"),
        "predictive": (npr.NPPredictiveRegression, "y ~ x", "yx"),
    }[model]
    options = {"regression": {"lag": 1}, "predictive": {"horizon": 3}}.get(model, {}) | options
    if interface == "formula":
        return kind.from_formula(formula, frame, **options)
    if interface == "pandas":
        return kind(*(frame[name] for name in columns), **options)
    return kind(*(frame[name].to_numpy() for name in columns), **options)


def bandwidth(results):
    return float(np.asarray(results.bw)[0])


def assert_close(actual, expected, tolerance=1e-9):
    """Agreement relative to each value, or to the typical size where a value is near zero."""
    expected = np.asarray(expected, float)
    finite = np.abs(expected[np.isfinite(expected)])
    typical = np.median(finite[finite > 0]) if finite.any() else 1.0
    np.testing.assert_allclose(np.asarray(actual, float), expected, tolerance, tolerance * typical)


def mixed(kinds, n=120, seed=0):
    """A response, its regressors as a frame, and the same as numbers. The first c is a walk."""
    rng, frame, y = np.random.default_rng(seed), pd.DataFrame(), 0
    for k, kind in enumerate(kinds):
        if kind == "c":
            values = ar1(rng, n, 0.3) if "c" in kinds[:k] else ar1(rng, n, 1.0) / 3
            frame[f"x{k}"] = values
        else:
            values = rng.integers(3 if kind == "u" else 4, size=n)
            frame[f"x{k}"] = pd.Categorical.from_codes(values, list("dcba"), kind == "o")
        y = y + np.sin(values + k)
    numbers = frame.apply(lambda column: column if column.dtype == float else column.cat.codes)
    return y + 0.4 * rng.standard_normal(n), frame, numbers.to_numpy(float)
