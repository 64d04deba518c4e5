"""An investor with quadratic utility, as in Section 6.1 of Bandi, Corradi and Wilhelm (2016).

`aversion` is the paper's lambda, gamma / (1 + gamma), and `bills` is the return without stocks.
"""

import math

import numpy as np

from ..arrays import Floats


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
