"""Trending and seasonal series: dependent errors, spurious regression, forecasts, variances."""

from functools import partial
from itertools import product

import numpy as np
from harness import covers, in_parallel, percent, quietly, table
from inputs import DECILES, ar1, arma, daily, goyal_welch, macro, walk

import nprecur as npr


def drifting(rng, n):
    return walk(rng, n, 1.0)


def clock(rng, n):
    return np.arange(1, n + 1) / n


def errors(scale=1.0, **process):
    return lambda rng, n: scale * arma(rng, n, **process)


# The regressor, the mean, the errors and the rows. The constants were set on the first eight, and
# the rule for negative lags on the very last.
DEPENDENT = {
    "drift; line; AR(0.7)": (drifting, np.positive, errors(ar=[0.7]), 200),
    "drift; bend; AR(0.9)": (drifting, lambda x: x + 0.001 * x * x, errors(ar=[0.9]), 200),
    "time; sin 6x; AR(0.7)": (clock, lambda x: np.sin(6 * x), errors(0.5, ar=[0.7]), 200),
    "walk; line; lag 12": (walk, lambda x: 0.3 * x, errors(ar=[0] * 11 + [0.8]), 200),
    "time; sin 6x; independent": (clock, lambda x: np.sin(6 * x), errors(0.5), 200),
    "time; sin 30x; independent": (clock, lambda x: np.sin(30 * x), errors(0.3), 200),
    "drift; line; AR(0.5), n = 100": (drifting, np.positive, errors(ar=[0.5]), 100),
    "drift; line; AR(0.5), n = 1,000": (drifting, np.positive, errors(ar=[0.5]), 1000),
}
OTHER_DEPENDENT = {
    "time; logistic; MA(1)": (
        clock,
        lambda x: 3 / (1 + np.exp(6 - 12 * x)),
        errors(0.5, ma=[0.7]),
        300,
    ),
    "time; exponential; AR(2)": (clock, lambda x: np.exp(2 * x), errors(0.3, ar=[1.1, -0.35]), 400),
    "drift; root; ARMA(1, 1)": (
        drifting,
        lambda x: abs(x) ** 0.5,
        errors(0.4, ar=[0.6], ma=[0.3]),
        250,
    ),
    "drift; line; lags 1 and 4": (drifting, lambda x: x / 9, errors(ar=[0.3, 0, 0, 0.5]), 160),
    "walk; tanh; AR(0.8)": (walk, lambda x: 2 * np.tanh(x / 4), errors(0.5, ar=[0.8]), 500),
    "AR(0.9); sine; AR(-0.5)": (errors(ar=[0.9]), np.sin, errors(ar=[-0.5]), 300),
    "time; hump; AR(0.4), n = 100": (clock, lambda x: 8 * x * (1 - x), errors(0.5, ar=[0.4]), 100),
    "time; sin 15x; AR(0.5), n = 1,000": (
        clock,
        lambda x: np.sin(15 * x),
        errors(0.5, ar=[0.5]),
        1000,
    ),
}


def dependent_fit(name, seed):
    regressor, mean, noise, n = (DEPENDENT | OTHER_DEPENDENT)[name]
    rng = np.random.default_rng(seed)
    x = regressor(rng, n)
    y = mean(x) + noise(rng, n)
    results, plain = (
        npr.NPRegression(y, x, **options).fit()
        for options in ({}, {"degree": "cv", "leave_out": 0})
    )
    at = np.quantile(x, DECILES)
    hits = covers(results.get_prediction(at).conf_int(), mean(at)).mean()
    return hits, results.leave_out > 0, results.df_model, results.ase(mean), plain.ase(mean)


def dependent(groups=(DEPENDENT, OTHER_DEPENDENT)):
    """Dependent errors: the default, and leave-one-out with degree="cv"; 1,000 replications."""

    def row(name):
        hits, found, freedom, *ases = in_parallel(partial(dependent_fit, name), 1000).mean(axis=0)
        return (
            name,
            percent(hits),
            percent(found),
            f"{freedom:.1f}",
            *(f"{each:.3g}" for each in ases),
        )

    for designs in groups:
        table(
            ("x; mean; errors", "coverage", "% found dependent", "df", "ASE", "leave-one-out's"),
            map(row, designs),
        )


def drift_rejections(rho, bend, seed):
    rng = np.random.default_rng(seed)
    x, noise = drifting(rng, 200), arma(rng, 200, [rho])
    signal = bend * np.sin(x / 30)
    constant = npr.NPRegression(signal + noise, x).fit().test_predictability(199, seed)
    linear = npr.NPRegression(x + signal + noise, x).fit().test_linearity(199, seed)
    return constant.pvalue <= 0.05, linear.pvalue <= 0.05


def drift_tests():
    """Rejections at 5% with a drifting x, n = 200; power is against 2 sin(x / 30)."""

    def row(rho):
        return rho, *(
            percent(each)
            for bend in (0, 2)
            for each in in_parallel(partial(drift_rejections, rho, bend), 1000).mean(axis=0)
        )

    table(
        ("error AR", "size: constant", "linear", "power: constant", "linear"),
        map(row, (0.0, 0.5, 0.8)),
    )


def is_spurious(drift, n, error_rho, seed):
    rng = np.random.default_rng(seed)
    x = walk(rng, n, drift)
    y = walk(rng, n, drift) if error_rho == 1 else x + arma(rng, n, [error_rho])
    results = npr.NPRegression(y, x).fit()
    slope = 0.0 if error_rho == 1 else 1.0
    missed = not covers(results.get_margeff().conf_int(), slope)[0]
    return (
        "spurious" in str(results.summary()),
        results.test_cointegration(199, seed).pvalue <= 0.05,
        missed,
    )


def spurious():
    """Independent and cointegrated walks, in percent of 1,000 replications."""

    def row(error_rho, drift, n):
        shares = in_parallel(partial(is_spurious, drift, n, error_rho), 1000).mean(axis=0)
        return (
            "independent" if error_rho == 1 else f"AR({error_rho}) errors",
            drift,
            n,
            *map(percent, shares),
        )

    cases = [
        *product([1], (0, 0.3), (200, 500)),
        (1, 1, 100),
        *product((0.5, 0.8), (0, 0.3), [200]),
    ]
    table(
        (
            "series",
            "drift",
            "n",
            "called spurious",
            "cointegration found",
            "slope's interval misses",
        ),
        (row(*case) for case in cases),
    )


# How to draw each series, and the right linear model: how often to difference, its lags and trend.
SERIES = {
    "walk": (walk, 1, 0, "n"),
    "walk with drift 0.8": (lambda rng, n: walk(rng, n, 0.8), 1, 0, "c"),
    "AR(0.98)": (errors(ar=[0.98]), 0, 1, "c"),
    "drift 0.5, AR(0.4) changes": (lambda rng, n: (0.5 + arma(rng, n, [0.4])).cumsum(), 1, 1, "c"),
    "AR(0.6)": (errors(ar=[0.6]), 0, 1, "c"),
    "AR(0.9)": (errors(ar=[0.9]), 0, 1, "c"),
    "AR(2) cycle": (errors(ar=[1.3, -0.5]), 0, 2, "c"),
    "falling walk, t(4) shocks": (lambda rng, n: (rng.standard_t(4, n) - 0.3).cumsum(), 1, 0, "c"),
}


def forecast_errors(name, seed):
    from statsmodels.tsa.ar_model import AutoReg

    draw, differences, lags, trend = SERIES[name]
    past, future = np.split(draw(np.random.default_rng(seed), 262), [250])
    ours = npr.NPAutoReg(past).fit().get_forecast(12, reps=2000)
    linear = (
        np.zeros(12)
        if trend == "n"
        else AutoReg(np.diff(past, differences), lags, trend).fit().forecast(12)
    )
    linear = past[-1] + linear.cumsum() if differences else linear
    return np.array(
        [
            covers(ours.conf_int(), future),
            (ours.predicted_mean - future) ** 2,
            (linear - future) ** 2,
        ]
    )[:, [0, -1]]


def macro_forecast(name, lags, origin):
    from statsmodels.tsa.ar_model import AutoReg

    series = np.log(macro()[name].to_numpy())
    past, outcome = series[: len(series) - 8 - origin], series[-1 - origin]
    ours = npr.NPAutoReg(past, lags).fit().get_forecast(8, reps=2000)
    linear = AutoReg(past, 4).fit().get_prediction(len(past), len(past) + 7)
    return [
        [covers(each.conf_int()[-1:], outcome)[0], (each.predicted_mean[-1] - outcome) ** 2]
        for each in (ours, linear)
    ]


def persistent_forecasts():
    """Forecasts from 250 rows against the right linear model, and of macrodata against AR(4)."""

    def row(name):
        hits, ours, linear = in_parallel(partial(forecast_errors, name), 1000).mean(axis=0)
        return name, *map(percent, hits), *(f"{ratio:.2f}" for ratio in np.sqrt(ours / linear))

    table(
        ("series", "coverage: 1 step", "12 steps", "RMSE ratio: 1 step", "12 steps"),
        map(row, SERIES),
    )

    def real(name, lags):
        ours, linear = np.mean(
            [quietly(macro_forecast, name, lags, origin) for origin in range(60)], axis=0
        )
        return (
            f"log {name}",
            lags,
            percent(ours[0]),
            percent(linear[0]),
            f"{(ours[1] / linear[1]) ** 0.5:.2f}",
        )

    cases = product(("realgdp", "cpi", "realcons", "m1"), (1, "cv"))
    table(
        ("8 steps, last 60 origins", "lags", "coverage", "AR(4)'s", "RMSE ratio"),
        (real(*case) for case in cases),
    )


def variances():
    """Out-of-sample QLIKE less a constant variance's, and the least volatility over that."""
    monthly, days = goyal_welch(), daily().dropna()
    cases = {
        name: (monthly["ret"], monthly[name], "1946-12") for name in monthly.columns.drop("ret")
    }
    excesses = []

    def row(name, case):
        found = npr.backtest(
            npr.NPPredictiveRegression(*case[:2]), start=case[2], progress=False
        ).forecasts
        losses = [
            np.mean(
                np.log(found[f"{each}_var"])
                + (found["actual"] - found[each]) ** 2 / found[f"{each}_var"]
            )
            for each in ("kernel", "historical")
        ]
        excesses.append(losses[0] - losses[1])
        return (
            name,
            f"{excesses[-1]:z.3f}",
            f"{(found['kernel_var'] / found['historical_var']).min() ** 0.5:.2f}",
        )

    table(
        ("predictor", "QLIKE excess", "least volatility"),
        map(row, [*cases, "VIX"], [*cases.values(), (days["ret"], days["vix"], 250)]),
    )
    print(f"\nMean: {np.mean(excesses):.3f}")


def squared_returns_hit(squares, seed):
    x = ar1(np.random.default_rng(seed).standard_normal(len(squares)), 0.99)
    results = npr.NPPredictiveRegression(squares, x, horizon=22).fit()
    hits = covers(
        results.get_prediction(np.quantile(x, DECILES)).conf_int(), results.model.endog.mean()
    )
    return hits.mean(), results.ivx().pvalue <= 0.05


def squared_returns():
    """Daily S&P 500 squared returns summed over 22 days, on an unrelated AR(0.99); 1,000 draws."""
    shares = in_parallel(partial(squared_returns_hit, daily()["ret"].to_numpy() ** 2), 1000).mean(
        axis=0
    )
    table(("coverage", "IVX rejects"), [map(percent, shares)])
