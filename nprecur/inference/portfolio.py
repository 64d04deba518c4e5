"""An investor with quadratic utility, as in Section 6.1 of Bandi, Corradi and Wilhelm (2016).

`aversion` is the paper's lambda, gamma / (1 + gamma), and `bills` is the return without stocks.
"""

import math

import numpy as np

from ..arrays import Floats, Integers


def optimal_weights(mean: Floats, variance: Floats, bills: Floats, aversion: float) -> Floats:
    """Return the share held in stocks, given the moments of their excess return."""
    second = variance + mean * mean
    return (1 - aversion * bills) * mean / (aversion * np.where(second > 0, second, np.inf))


def utility(returns: Floats, aversion: float) -> Floats:
    """Return the realised utility of each portfolio return."""
    return returns - aversion / 2 * returns * returns


def fee(returns: Floats, benchmark: Floats, aversion: float) -> float:
    """Solve Eq. (26) on the rising side of the utility, or return NaN if it has no root."""
    # Mean utility is (1 - a^2 var - (1 - a mean)^2) / 2a, and a fee moves only the mean.
    room = np.mean((1 - aversion * benchmark) ** 2) - aversion**2 * returns.var()
    return float(returns.mean() - (1 - math.sqrt(room)) / aversion) if room >= 0 else math.nan


def trades(weights: Floats, returns: Floats, earlier: Integers) -> Floats:
    """Return how much each portfolio trades, after the one that it replaces has drifted.

    `earlier` gives that one's row, or -1 for the first portfolios, which are taken as free.
    """
    growth = 1 + weights * returns
    drifted = weights * (1 + returns) / np.where(growth > 0, growth, np.inf)
    return np.where(earlier >= 0, np.abs(weights - drifted[earlier]), 0.0)


def fee_influence(returns: Floats, benchmark: Floats, aversion: float, paid: float) -> Floats:
    """Return a series whose mean errs as the fee does."""
    gains = utility(returns - paid, aversion) - utility(benchmark, aversion)
    return gains / (1 - aversion * (returns.mean() - paid))
