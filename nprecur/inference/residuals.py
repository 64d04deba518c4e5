"""Diagnostics of residuals."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot
from ..timeline import Timeline

LJUNG_BOX_LAGS = 10


class Diagnostics(NamedTuple):
    """The residuals' shape and serial correlation."""

    skew: float
    kurtosis: float
    jarque_bera_pvalue: float
    autocorrelation: float
    ljung_box: float
    ljung_box_pvalue: float


def diagnose(residuals: Floats, timeline: Timeline) -> Diagnostics:
    """Compute the diagnostics, pairing no rows across a gap. Zero residuals count as normal."""
    from scipy.special import chdtrc

    size = len(residuals)
    centred = residuals - residuals.mean()
    variance = dot(centred, centred) / size
    skew = 0.0
    kurtosis = 3.0
    if variance > 0:
        centred /= variance**0.5
        squares = centred * centred
        skew = dot(squares, centred) / size
        kurtosis = dot(squares, squares) / size
    jarque_bera = size / 6 * (skew**2 + (kurtosis - 3) ** 2 / 4)
    lags = min(LJUNG_BOX_LAGS, size - 2)
    correlations = timeline.autocorrelations(residuals, lags)
    ljung_box = size * (size + 2) * float((correlations**2 / (size - np.arange(1, lags + 1))).sum())
    pvalues = float(chdtrc(2, jarque_bera)), float(chdtrc(lags, ljung_box))
    return Diagnostics(skew, kurtosis, pvalues[0], float(correlations[0]), ljung_box, pvalues[1])
