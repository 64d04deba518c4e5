"""Models with terms, weights and panels: the coverage of intervals and the size of tests."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from harness import covers, in_parallel, percent, table
from inputs import DECILES, ar1, arma, standardised, walk

import nprecur as npr

ROWS = 400


def control(kind, x, noise, rng):
    """Return a linear term's values. The lagged walk's next shock moves with the error."""
    if kind == "lagged walk, corr. -0.9":
        return np.append(0, (-0.9 * noise + 0.19**0.5 * rng.standard_normal(ROWS)).cumsum()[:-1])
    choices = {
        "stationary": np.tanh(x) + arma(rng, ROWS, [0.5]),
        "trend": np.arange(ROWS) / 100,
        "walk": walk(rng, ROWS),
    }
    return choices[kind]


def linear_hit(kind, rho, seed):
    rng = np.random.default_rng(seed)
    x, noise = 2 * standardised(ar1(rng.standard_normal(ROWS), rho)), rng.standard_normal(ROWS)
    z = control(kind, x, noise, rng)
    frame = pd.DataFrame({"y": np.sin(x) + 0.1 * z + noise, "x": x, "z": z})
    lag = int(kind.startswith("lagged"))
    frame["y"] = frame["y"].shift(lag)
    return covers(
        npr.NPRegression.from_formula("y ~ s(x) + z", frame, lag=lag).fit().linear.conf_int(), 0.1
    )[0]


def linear_terms():
    """Coverage for z in y ~ s(x) + z; n = 400, 1,000 replications."""
    roots, kinds = (0.5, 0.95, 1.0), ("stationary", "trend", "walk", "lagged walk, corr. -0.9")
    rows = (
        (
            kind,
            *(percent(in_parallel(partial(linear_hit, kind, rho), 1000).mean()) for rho in roots),
        )
        for kind in kinds
    )
    table(["z", *(f"x has rho {rho:g}" for rho in roots)], rows)


def band_hit(name, seed):
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal(ROWS)
    z, w = (1.5 * standardised(ar1(shared + rng.standard_normal(ROWS), 0.9)) for _ in "zw")
    x = walk(rng, ROWS) if "integrated" in name else arma(rng, ROWS, [0.5])
    formula, term, signal, truth = {
        "smooth": ("s(z) + x", "s(z)", np.sin(z) + x, lambda at: np.sin(at) - np.sin(z).mean()),
        "additive": (
            "s(z) + s(w)",
            "s(z)",
            np.sin(z) + w * w / 3,
            lambda at: np.sin(at) - np.sin(z).mean(),
        ),
        "coefficient": ("s(z) + s(z, by=x)", "s(z, by=x)", z / 2 + np.sin(z) * x, np.sin),
        "time-varying": (
            "s(trend(), by=x)",
            "s(trend(), by=x)",
            np.sin(np.arange(ROWS) / 80) * x,
            lambda at: np.sin(at / 80),
        ),
    }[name.split(",")[0]]
    data = {"y": signal + rng.standard_normal(ROWS), "x": x, "z": z, "w": w}
    effect = npr.NPRegression.from_formula(f"y ~ {formula}", data).fit().get_effect(term, 25)
    bands = (effect.conf_int(uniform=uniform)[2:-2] for uniform in (False, True))
    pointwise, simultaneous = (covers(band, truth(band.index.to_numpy())) for band in bands)
    return pointwise.mean(), simultaneous.all()


def term_bands():
    """Coverage of a term's band over the central 85% of its range; n = 400, 500 replications."""
    names = (
        "smooth",
        "additive",
        *(
            f"{a}, {b}"
            for a, b in product(("coefficient", "time-varying"), ("stationary", "integrated"))
        ),
    )
    table(
        ("term", "pointwise", "simultaneous"),
        (
            (name, *map(percent, in_parallel(partial(band_hit, name), 500).mean(axis=0)))
            for name in names
        ),
    )


def term_rejects(formula, rho, error_rho, effect, seed):
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal(ROWS)
    x, z = (1.5 * standardised(ar1(shared + rng.standard_normal(ROWS), rho)) for _ in "xz")
    data = {"y": np.sin(x) + effect * abs(z) + arma(rng, ROWS, [error_rho]), "x": x, "z": z}
    return npr.NPRegression.from_formula(formula, data).fit().test_term("z").pvalue <= 0.05


def term_tests():
    """Rejections at 5% by test_term("z"), beside a correlated x; power is against 0.3 abs(z)."""

    def row(formula, rho, error_rho):
        shares = (
            in_parallel(partial(term_rejects, formula, rho, error_rho, effect), reps).mean()
            for effect, reps in ((0, 1000), (0.3, 200))
        )
        return f"`{formula}`", rho, error_rho, *map(percent, shares)

    cases = [
        *product(["y ~ s(x) + s(z)"], (0.95, 1.0), (0.0, 0.5)),
        ("y ~ s(x) + z", 1.0, 0.0),
        ("y ~ x + z", 0.95, 0.0),
    ]
    table(("formula", "rho", "error AR", "size", "power"), (row(*case) for case in cases))


def weighted_hit(rho, sigma, seed):
    rng = np.random.default_rng(seed)
    x = 1.5 * standardised(ar1(rng.standard_normal(500), rho))
    model = npr.NPRegression(
        np.sin(x) + rng.standard_normal(500), x, weights=rng.lognormal(0, sigma, 500)
    )
    at = np.quantile(x, DECILES)
    return covers(model.fit().get_prediction(at).conf_int(), np.sin(at)).mean()


def weights():
    """Coverage with lognormal weights; n = 500, 1,000 replications."""
    rows = (
        (
            sigma,
            *(
                percent(in_parallel(partial(weighted_hit, rho, sigma), 1000).mean())
                for rho in (0.5, 1.0)
            ),
        )
        for sigma in (0.5, 1.0)
    )
    table(("sd of log weights", "rho 0.5", "rho 1"), rows)


def panel_outcomes(units, periods, seed):
    """The regressor and the error each have a unit effect, a date effect and an AR(0.7) part."""
    rng = np.random.default_rng(seed)
    x, noise = (
        (
            rng.standard_normal((units, 1))
            + rng.standard_normal(periods)
            + [arma(rng, periods, [0.7]) for _ in range(units)]
        ).ravel()
        / 2
        for _ in "xe"
    )
    groups = np.arange(units).repeat(periods)

    def fit(y):
        return npr.NPRegression(y, x, groups=groups).fit()

    at = np.quantile(x, DECILES)
    curved = fit(np.sin(x) + noise)
    tests = (
        fit(noise).test_predictability(199, seed),
        fit(x + noise).test_linearity(199, seed),
        curved.test_predictability(199, seed),
    )
    ivx = npr.ivx(noise, x, groups=groups)
    return covers(curved.get_prediction(at).conf_int(), np.sin(at)).mean(), *(
        test.pvalue <= 0.05 for test in (*tests, ivx)
    )


def panels():
    """Panels with unit effects, date effects and AR(0.7) errors; 500 replications."""
    rows = (
        (*shape, *map(percent, in_parallel(partial(panel_outcomes, *shape), 500).mean(axis=0)))
        for shape in product((10, 100), (20, 200))
    )
    table(
        (
            "units",
            "periods",
            "coverage",
            "size: constant",
            "size: linear",
            "power against sin x",
            "size: IVX",
        ),
        rows,
    )
