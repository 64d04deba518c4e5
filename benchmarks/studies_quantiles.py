"""Conditional quantiles against the truth, against linear QuantReg and against R's npqreg."""

from functools import partial
from itertools import product

import numpy as np
import peers
from harness import covers, geometric_mean, in_parallel, percent, table
from inputs import DECILES, ar1, daily, standardised
from scipy import stats

import nprecur as npr

LEVELS = np.array([0.01, 0.05, 0.5, 0.95, 0.99])
COMPARED = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def changing_skew(x, q):
    power = 0.5 * np.tanh(x) + 1e-9
    return np.sin(x) + np.expm1(power * stats.norm.ppf(q)) / power


# The quantile function of y given x.
DESIGNS = {
    "skewed": lambda x, q: np.sin(x) + stats.gamma.ppf(q, 2) / 1.4,
    "t(4)": lambda x, q: np.sin(x) + stats.t.ppf(q, 4) / 1.4,
    "heteroskedastic": lambda x, q: np.sin(x) + (1 + 0.5 * np.sin(1.5 * x)) * stats.norm.ppf(q),
    "shape changes": changing_skew,
    "linear, normal": lambda x, q: x + stats.norm.ppf(q),
    "linear, t(4)": lambda x, q: x + stats.t.ppf(q, 4),
    "linear, spread grows": lambda x, q: x + np.maximum(1 + 0.15 * x, 0.1) * stats.norm.ppf(q),
}


def sample(name, rho, n, seed):
    rng = np.random.default_rng(seed)
    x = 1.5 * standardised(ar1(rng.standard_normal(n), rho))
    return DESIGNS[name](x, rng.random(n)), x, rng


def calibration(name, rho, seed):
    y, x, rng = sample(name, rho, 1000, seed)
    results, at, inner = (
        npr.NPRegression(y, x).fit(),
        np.quantile(x, DECILES),
        np.array([0.1, 0.5, 0.9]),
    )
    below = DESIGNS[name](x, rng.random((4, 1000)))[..., None] < results.predict_quantile(q=LEVELS)
    limits = results.get_quantiles(at, inner).summary_frame()[["ci_lower", "ci_upper"]]
    return [
        *below.mean(axis=(0, 1)),
        *covers(limits, DESIGNS[name](at[:, None], inner).ravel()).reshape(-1, 3).mean(axis=0),
    ]


def quantile_coverage():
    """Share of new outcomes below each curve, and coverage of intervals; n = 1,000, 300 samples."""
    cases = product(list(DESIGNS)[:4], (0.5, 1.0))
    rows = (
        (*case, *map(percent, in_parallel(partial(calibration, *case), 300).mean(axis=0)))
        for case in cases
    )
    table(
        ["errors", "rho", *(f"below {level:.0%}" for level in LEVELS), "covers 10%", "50%", "90%"],
        rows,
    )


def squared_errors(name, rho, rival, seed):
    y, x, _ = sample(name, rho, 500, seed)
    fits = npr.NPRegression(y, x).fit().predict_quantile(q=COMPARED), rival(y, x, COMPARED)[1]
    return [np.mean((fit - DESIGNS[name](x[:, None], COMPARED)) ** 2) for fit in fits]


def quantile_errors():
    """Squared error at five levels over each rival's; n = 500, 200 samples, or 4 for npqreg."""
    ratios = []

    def row(name, rho):
        linear = np.divide(
            *in_parallel(partial(squared_errors, name, rho, peers.quantreg), 200).mean(axis=0)
        )
        if "R np" in peers.installed():
            errors = in_parallel(partial(squared_errors, name, rho, peers.npqreg), 4)
            ratios.append(np.divide(*errors[~np.isnan(errors[:, 1])].mean(axis=0)))
        return name, rho, f"{linear:.2f}", f"{ratios[-1]:.2f}" if ratios else ""

    table(
        ("design", "rho", "over QuantReg's", "over npqreg's"),
        (row(*case) for case in product(DESIGNS, (0.5, 1.0))),
    )
    finished = [ratio for ratio in ratios if ratio > 0] or [np.nan]
    print(f"\nGeometric mean over npqreg's: {geometric_mean(finished):.2f}")


def value_at_risk():
    """Daily S&P 500 returns out of sample from 2003, on the volatility of the last 22 days."""
    returns = daily()["ret"]
    model = npr.NPPredictiveRegression(returns, returns.pow(2).rolling(22).mean() ** 0.5)
    scores = npr.backtest(
        model, start="2003", refit=22, quantiles=[0.001, 0.01, 0.05], progress=False
    ).quantile_scores
    rows = (
        (*key, f"{loss * 1e4:.2f}", f"{100 * rate:.2f}", *(f"{p:.3f}" for p in tests))
        for key, loss, rate, *tests in scores.itertuples()
    )
    table(
        ("q", "forecast", "pinball loss, basis points", "% breached", "Kupiec", "Christoffersen"),
        rows,
    )
