"""The IVX estimator and Wald test of Kostakis, Magdalinos and Stamatogiannis (2015)."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..blas import one_blas_thread
from ..estimators.autoregression import Autoregression, find_autoregression
from ..estimators.least_squares import Intercepts, Projection
from ..kinds import UNORDERED
from ..sums.interface import Rows
from ..sums.series import filter_columns
from ..timeline import Timeline
from .covariances import Stationary
from .panel import Components

_PERSISTENCE = 0.95  # the instrument's root is 1 - n^-0.95
_COLLINEAR = 1e-5  # below this share of its range, what tells a predictor from the rest is rounding


class IVXEstimate(NamedTuple):
    """Slopes with their covariance, and what describes each predictor."""

    slopes: Floats
    covariance: Floats
    wald: float
    nobs: int
    roots: Floats
    shock_correlations: Floats
    is_whitened: bool


@one_blas_thread()
def estimate_ivx(
    returns: Floats, rows: Rows, levels: Floats, horizon: int, whiten: bool
) -> IVXEstimate:
    """Regress the next `horizon` returns on the predictors, which are given on the same dates.

    Values may be missing. No pair or sum spans a gap, and the instrument learns nothing in one.
    Each category in `levels` gets an intercept for each of its levels. If the errors follow an
    autoregression, both sides can be whitened by it, as in Yang, Long, Peng and Cai (2020).
    """
    plain, process = _estimate(returns, rows, levels, horizon, whiten)
    if process is None:
        return plain
    reach = len(process.coefficients)
    slots = rows.timeline.slots(reach)
    table = np.vstack([returns, rows.x.T])
    line = np.pad(
        rows.timeline.lay_out(table, reach, np.nan), ((0, 0), (reach, 0)), constant_values=np.nan
    )
    # Where an earlier value is missing, the next one stands in, so that no row is lost.
    places = np.where(np.isnan(line), line.shape[1] - 1, np.arange(line.shape[1]))
    filled = np.take_along_axis(
        line, np.minimum.accumulate(places[:, ::-1], axis=1)[:, ::-1], axis=1
    )
    white = process.whiten(filled.T)[reach + slots] + 0 * table.T
    found = _estimate(white[:, 0], rows._replace(x=white[:, 1:]), levels, horizon, whiten)[0]
    return found._replace(
        roots=plain.roots, shock_correlations=plain.shock_correlations, is_whitened=True
    )


def _estimate(
    returns: Floats, rows: Rows, levels: Floats, horizon: int, whiten: bool
) -> tuple[IVXEstimate, Autoregression | None]:
    timeline = rows.timeline
    width = rows.x.shape[1]
    shares = (
        np.ones(timeline.size)
        if rows.weights is None
        else np.where(rows.weights > 0, rows.weights, np.nan)
    )
    table = np.vstack(
        [returns, shares, timeline.numbers, timeline.units, levels.T, rows.x.T], dtype=float
    )
    line = timeline.lay_out(table, int(np.cbrt(timeline.length)), np.nan).T
    y = line[1:, 0]
    x = line[:-1, -width:]
    following = line[1:, -width:]
    paired = ~np.isnan(y + following.sum(axis=1) + line[:-1, 1:].sum(axis=1))
    size = int(paired.sum())
    whole = _sums(paired[:, None] * 1.0, horizon)[:, 0] == horizon
    if whole.sum() < width + 3:
        raise ValueError(
            f"IVX needs at least {width + 3} complete stretches of {horizon} period(s), and has "
            f"{whole.sum()}. Supply more data, or shorten the horizon."
        )
    shares, periods, units = line[:-1, 1:4].T
    codes = line[:-1, 4:-width]
    centre = x[paired].mean(axis=0)
    scale = np.ptp(x[paired], axis=0).clip(1e-300)
    kinds = rows.kinds + (UNORDERED,) * codes.shape[1]
    on = Projection(np.hstack([x - centre, codes])[paired], kinds, shares[paired], _COLLINEAR)
    if on.rank < width:
        raise ValueError("IVX cannot separate predictors that are constant or collinear. Drop one.")
    errors = np.zeros(len(y))
    errors[paired] = on.residuals(y[paired] - y[paired][0])
    y, x, following, shares = (
        np.where(paired, part.T, 0.0).T for part in (y - y[paired][0], x, following, shares)
    )
    changes = following - x
    # The published roots have no constant. They tend to one as an offset grows, and lose no digits.
    roots = 1 + (x * changes).sum(axis=0) / (x * x).sum(axis=0)
    shocks = (changes - (roots - 1) * x) / scale
    x = (x - centre * paired[:, None]) / scale

    instrument = _instrument(changes / scale, units, size // (int(timeline.units.max()) + 1))
    origins = np.flatnonzero(whole)
    weights = shares[origins] / shares[origins].mean()
    z = Intercepts(codes[origins], weights).remove(instrument[origins]) * weights[:, None]
    signal = z.T @ _sums(y[:, None], horizon)[whole, 0]
    inverse = np.linalg.pinv(z.T @ _sums(x, horizon)[whole])
    z_sum = _sums(instrument, horizon)[whole]
    loadings = Intercepts(codes[origins], weights).remove(z_sum) * weights[:, None]

    paired_timeline = Timeline(size, periods[paired].astype(np.int64), timeline.is_panel)
    process = dependent = None
    if timeline.is_panel:
        parts = Components(errors[paired], paired_timeline, on.residuals)
        # As the Wald test has no Student's t, this stands in for its fatter tails.
        dependent = parts.covariance(np.full(size, 1 + 1.5 / parts.degrees_of_freedom))
    elif (
        whiten
        and errors.any()
        and (process := find_autoregression(errors[paired], paired_timeline))
    ):
        dependent = Stationary.of_process(paired_timeline.numbers, np.ones(size), process)
    middle = errors @ errors / size * loadings.T @ loadings
    if dependent is not None:
        middle = loadings.T @ dependent.times(loadings, (paired.cumsum() - 1)[origins])
    z_mean = np.average(z_sum, axis=0, weights=weights)
    middle += _explained(errors, shocks, size) * (weights @ weights) * np.outer(z_mean, z_mean)
    centred = shocks[paired] - shocks[paired].mean(axis=0)
    spreads = np.sqrt((centred * centred).sum(axis=0) * (errors @ errors))
    return IVXEstimate(
        inverse @ signal / scale,
        inverse @ middle @ inverse.T / np.outer(scale, scale),
        float(signal @ np.linalg.pinv(middle) @ signal),
        len(z),
        roots,
        errors[paired] @ centred / np.where(spreads > 0, spreads, np.inf),
        dependent is not None,
    ), process


def _instrument(changes: Floats, units: Floats, length: int) -> Floats:
    """Add up each unit's changes, forgetting them a little faster than a random walk would."""
    known = np.flatnonzero(~np.isnan(units))
    parts = np.split(changes, known[1:][np.diff(units[known]) != 0])
    root = np.array([1 - max(length, 2) ** -_PERSISTENCE])
    return np.vstack([filter_columns(part, np.array([0.0, 1.0]), root) for part in parts])


def _explained(errors: Floats, shocks: Floats, size: int) -> float:
    """Return the part of the errors' variance that the shocks explain in the long run."""
    lags = int(np.cbrt(size))
    earlier = np.column_stack([errors, shocks])
    taps = np.append(0.0, 1 - np.arange(1, lags + 1) / (lags + 1))
    weighted = np.array([np.convolve(column, taps)[: len(column)] for column in earlier.T])
    one_sided = weighted @ shocks
    link = errors @ shocks + one_sided[0]
    own = shocks.T @ shocks + one_sided[1:] + one_sided[1:].T
    return float(link @ np.linalg.pinv(own) @ link) / size


def _sums(values: Floats, length: int) -> Floats:
    """Add up each run of `length` rows."""
    if length > len(values):
        return values[:0]
    return np.column_stack([np.convolve(column, np.ones(length), "valid") for column in values.T])
