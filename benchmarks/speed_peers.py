"""Time and error against other packages. A kernel peer that is not installed is left out."""

from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
import peers
from harness import duration, geometric_mean, seconds, table
from inputs import SEEDS, arma, real_series, standardised, surface
from studies_quantiles import COMPARED
from studies_quantiles import sample as quantile_sample
from studies_splines import REGRESSORS, UNSEEN, additive_fit, additive_sample

import nprecur as npr

PAPER = {"degree": 0, "leave_out": 0}


def fit(y, x, **options):
    return npr.NPRegression(y, x, **options).fit().fittedvalues


def ratio(value):
    return f"{value:,.{1 if value < 20 else 0}f}"


def curves(n, count=4):
    """Yield y, x and the mean, for shapes that nothing was tuned on, with each kind of x."""
    rng = np.random.default_rng([SEEDS[0], n])
    for shape, regressor in zip(list(UNSEEN.values())[:count], cycle(REGRESSORS.values())):
        x = standardised(regressor(rng, n))
        yield shape(x) + rng.standard_normal(n), x[:, None], shape(x)


def one_regressor():
    """Ten curves at n = 1,000: geometric means of time, and of ASE against the truth."""
    samples = list(curves(1000, 10))

    def ours(y, x, **options):
        return seconds(partial(fit, y, x, **options), budget=0.2)[0], fit(y, x, **options)

    def at_its_bandwidth(peer, y, x):
        took, bw = peer(y, x)
        return took, npr.NPRegression(y, x, **PAPER).fit(bw).fittedvalues

    def measure(method):
        found = [(*method(y, x), mean) for y, x, mean in samples]
        return geometric_mean([(took, np.mean((f - mean) ** 2)) for took, f, mean in found], 0)

    methods = {"nprecur, default": ours, "nprecur, the paper's estimator": partial(ours, **PAPER)}
    methods["mgcv-rust"] = peers.mgcv_rust
    methods |= {"R mgcv": peers.r_mgcv} if "R np" in peers.installed() else {}
    methods |= {name: partial(at_its_bandwidth, peer) for name, peer in peers.installed().items()}
    found = {name: measure(method) for name, method in methods.items()}
    default = found["nprecur, default"]
    table(
        ("package", "time", "time over the default's", "error over the default's"),
        (
            (name, duration(took), ratio(took / default[0]), f"{error / default[1]:.2f}")
            for name, (took, error) in found.items()
        ),
    )


def same_estimator():
    """Times faster than each peer, with the paper's estimator on both sides."""
    rivals = peers.installed()

    def row(name, y, x):
        x = np.reshape(np.asarray(x), (len(y), -1))
        took = seconds(partial(fit, y, x, **PAPER))[0]
        found = [peer(y, x) for peer in rivals.values()]
        least = min(peers.regret(y, x, bw) for _, bw in found)
        return name, f"{len(y):,}", *(ratio(t / took) for t, _ in found), f"{1 + least:.3f}"

    cases = [*real_series(), ("two regressors", *surface("sin(a) + b / 2", 1000, SEEDS[0], 0.9))]
    table(("data", "n", *rivals, "best peer's CV over ours"), (row(*case) for case in cases))


def scale():
    """The default against mgcv-rust and sorting, over four curves. It draws speed.png."""
    import matplotlib.pyplot as plt

    jobs = {
        "mgcv-rust": lambda y, x: peers.spline(y, x).predict(x),
        "nprecur, default": fit,
        "nprecur, the paper's estimator": partial(fit, **PAPER),
        "Sorting x": lambda y, x: np.argsort(x[:, 0]),
    }

    def measure(n):
        # Not in turn: a peer's threads spin on for a while, and would be timed as ours.
        times = [
            [seconds(partial(job, y, x), budget=0.2)[0] for job in jobs.values()]
            for y, x, _ in curves(n)
        ]
        return geometric_mean(times, 0)

    sizes = 200, 1000, 10_000, 100_000, 1_000_000
    times = pd.DataFrame(map(measure, sizes), sizes, list(jobs))
    table(
        ("n", "default", "times faster than mgcv-rust", "in sorts", "paper's estimator"),
        (
            (f"{n:,}", duration(ours), ratio(spline / ours), ratio(ours / sort), duration(paper))
            for n, spline, ours, paper, sort in times.itertuples()
        ),
    )
    ax = (times * 1e3).plot(loglog=True, style=["s-", "o-", "^-", "k:"], figsize=(6.4, 4))
    ax.set(xlabel="Rows", ylabel="Milliseconds to choose and fit")
    ax.grid(alpha=0.3)
    plt.savefig("speed.png", dpi=110, bbox_inches="tight")


def terms():
    """Additive, partially linear, varying-coefficient and quantile fits, searches included."""
    has_r = "R np" in peers.installed()

    def row(name, n, job, peer, rival):
        took = seconds(job)[0]
        compared = (peer, ratio(rival() / took)) if rival else ("", "")
        return name, f"{n:,}", duration(took), *compared

    def additive(name, n):
        y, _, x = additive_sample(name, 0.9, n, SEEDS[0])
        rival = (lambda: peers.mgcv_rust(y, x)[0]) if n <= 100_000 else None
        label = f"{x.shape[1]} additive terms"
        return row(label, n, lambda: additive_fit(y, x).fittedvalues, "mgcv-rust", rival)

    def semiparametric(name, formula, peer, n):
        rng = np.random.default_rng(SEEDS[0])
        z = arma(rng, n, [0.9]) / 2
        x = z / 2 + rng.standard_normal(n)
        y = np.sin(z) * (x if "by" in formula else 1) + x + rng.standard_normal(n) / 2
        data = pd.DataFrame({"y": y, "x": x, "z": z})
        model = partial(npr.NPRegression.from_formula, formula, data)
        rival = (lambda: peers.in_r(peer, y, x, z)[0]) if has_r and n == 1000 else None
        return row(name, n, lambda: model().fit().fittedvalues, f"R's `{peer}`", rival)

    def quantiles(n):
        y, x, _ = quantile_sample("heteroskedastic", 0.5, n, SEEDS[0])
        rival = (lambda: peers.npqreg(y, x, COMPARED)[0]) if has_r and n == 500 else None

        def job():
            return npr.NPRegression(y, x).fit().predict_quantile(q=COMPARED)

        return row("Five quantiles", n, job, "R's `npqreg`", rival)

    def rows():
        for n in (10_000, 100_000, 1_000_000):
            yield additive("curve, line, nothing", n)
        for n in (1000, 10_000):
            yield additive("three of ten", n)
        for n in (1000, 1_000_000):
            yield semiparametric("Partially linear", "y ~ s(z) + x", "npplreg", n)
        for n in (1000, 1_000_000):
            yield semiparametric("Varying coefficient", "y ~ s(z) + s(z, by=x)", "npscoef", n)
        yield from map(quantiles, (500, 100_000, 1_000_000))

    table(("model", "n", "time", "peer", "times faster"), rows())
