"""The variance of a weighted sum of the errors, under each assumption about their dependence."""

import math
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Floats
from ..kinds import Bandwidth
from ..sums.interface import Engine, FitRule, LinearMap
from ..timeline import Timeline
from .interpolation import NODES, interpolate
from .shocks import OnePeriod, Shocks

_NODES_PER_BANDWIDTH = 16


class Weighting(NamedTuple):
    """Everything that fixes a fit's weights, and the rows' variances if they are to count."""

    engine: Engine
    bw: Bandwidth
    rule: FitRule
    variances: Floats | None = None

    def at(self, points: Floats | None) -> LinearMap:
        """Return the weights at `points`, or at the sample."""
        return self.engine.linear_map(self.bw, self.rule, points)


class Independent:
    """Serially uncorrelated errors: the Karlsen-Tjostheim variance.

    Attributes
    ----------
    local : bool
        Whether variances are per unit of the local error variance, or already complete.
    """

    local = True
    degrees_of_freedom = math.inf

    def __init__(self, residuals: Floats) -> None:
        self.residuals = residuals

    def of_fit(self, weighting: Weighting, points: Floats) -> Floats:
        """Return the variance of a fit at each point."""
        return weighting.at(points).sum_of_squares(weighting.variances)

    def of_sum(self, weights: Floats) -> float:
        """Return the variance of one weighted sum."""
        return float((weights * weights).sum())

    def draw(self, rng: np.random.Generator) -> Floats:
        """Draw errors with this covariance, as residuals times Gaussian multipliers."""
        return self.residuals * rng.standard_normal(len(self.residuals))


class _Dependent(Independent):
    """A variance that is the largest of some quadratic forms in the weights."""

    def forms(self, weights: Floats) -> Floats:
        """Map weights, one row for each point, to forms, one column for each form."""
        raise NotImplementedError

    def of_fit(self, weighting: Weighting, points: Floats) -> Floats:
        deviations = 1.0 if weighting.variances is None else np.sqrt(weighting.variances)

        def forms_at(at: Floats) -> Floats:
            return np.concatenate(
                [self.forms(batch * deviations) for batch in weighting.at(at).weights()]
            )

        if not len(points):
            return np.empty(0)
        rows = len(weighting.engine.x)
        bw = weighting.bw[0]
        work = f"With serial correlation, {len(points):,} points times {rows:,} rows"
        smooth = weighting.engine.kernel.is_gaussian or bw == math.inf
        if len(weighting.bw) > 1 or not weighting.engine.margins or not smooth:
            limits.DEPENDENT_PAIRS.check(len(points) * rows, work)
            return np.maximum(forms_at(points).max(axis=1), 0)
        # With smooth weights, a few points in each bandwidth determine the forms between them.
        distinct, position = np.unique(points[:, 0], return_inverse=True)
        needed = _NODES_PER_BANDWIDTH * ((distinct[-1] - distinct[0]) / bw + NODES)
        limits.DEPENDENT_PAIRS.check(min(len(distinct), needed) * rows, work)
        forms = interpolate(lambda at: forms_at(at[:, None]), distinct, 2 * bw)
        return np.maximum(forms.max(axis=1), 0)[position]

    def of_sum(self, weights: Floats) -> float:
        return max(float(self.forms(weights[None]).max()), 0.0)


class Banded(_Dependent):
    """Errors with given correlations at lags 1, 2, ... and none beyond."""

    def __init__(self, residuals: Floats, timeline: Timeline, correlations: Floats) -> None:
        super().__init__(residuals)
        self._timeline = timeline
        self._band = np.append(1.0, correlations)

    def forms(self, weights: Floats) -> Floats:
        """Sum w_i w_j r_|ti - tj| over all pairs."""
        line = self._timeline.lay_out(weights, len(self._band))
        earlier = _filter(line, self._band)
        return (line * (2 * earlier - line)).sum(axis=1, keepdims=True)

    def draw(self, rng: np.random.Generator) -> Floats:
        """Draw multipliers with these correlations, by filtering noise in the frequency domain."""
        slots = self._timeline.slots(len(self._band))
        size = 1 << int(slots.max() + 2 * len(self._band)).bit_length()
        spectrum = np.maximum(2 * np.fft.rfft(self._band, size).real - 1, 0)
        line = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * np.sqrt(spectrum))
        return self.residuals * line[slots]


class Autocorrelated(Banded):
    """Errors with the residuals' autocorrelations up to `lags`, and their sizes or given ones."""

    def __init__(
        self, residuals: Floats, timeline: Timeline, lags: int, sizes: Floats | None = None
    ) -> None:
        # In a draw, the residuals' own signs would apply their correlation a second time.
        sizes = np.abs(residuals) if sizes is None else sizes
        super().__init__(sizes, timeline, timeline.autocorrelations(residuals, lags))

    def forms(self, weights: Floats) -> Floats:
        """Add the independent form, as a floor: truncated correlations can sum to zero or less."""
        return np.column_stack([super().forms(weights), (weights * weights).sum(axis=1)])


class NeweyWest(Banded):
    """The Bartlett sum of weights times residuals."""

    local = False

    def __init__(self, residuals: Floats, timeline: Timeline, lags: int) -> None:
        super().__init__(residuals, timeline, 1 - np.arange(1, lags + 1) / (lags + 1))

    def forms(self, weights: Floats) -> Floats:
        """Sum over pairs of scores."""
        return super().forms(weights * self.residuals)


class Hodrick(_Dependent):
    """Overlapping sums of one-period returns, each return counted once."""

    local = False

    def __init__(self, series: OnePeriod, degrees_of_freedom: float = math.inf) -> None:
        self._series = series
        self.degrees_of_freedom = degrees_of_freedom
        self._sum = np.append(0.0, np.ones(series.horizon))
        used = self._spread(np.ones((1, len(series.origins))), self._sum)[0] > 0
        self._deviations = np.where(used, series.returns - series.returns[used].mean(), 0.0)

    def forms(self, weights: Floats) -> Floats:
        """Sum the squared contributions of each one-period return."""
        scores = self._spread(weights, self._sum) * self._deviations
        return (scores * scores).sum(axis=1, keepdims=True)

    def draw(self, rng: np.random.Generator) -> Floats:
        """Draw overlapping sums of the one-period returns times Gaussian multipliers."""
        returns = self._deviations * rng.standard_normal(len(self._deviations))
        return np.convolve(returns[1:], self._sum[1:], "valid")[self._series.origins]

    def _spread(self, weights: Floats, taps: Floats) -> Floats:
        """Carry each origin's weight forward to the later periods that it depends on."""
        line = np.zeros((len(weights), len(self._series.returns)))
        line[:, self._series.origins] = weights
        return _filter(line, taps)


class Overlap(Hodrick):
    """The larger of Hodrick's variance and one that adds the predictor's shocks."""

    def __init__(self, series: OnePeriod, shocks: Shocks) -> None:
        super().__init__(series, series.independent_returns)
        decay = shocks.root ** np.arange(series.horizon - 1)
        self._carry = np.concatenate([[0.0], decay.cumsum()[::-1], [0.0]])
        self._return_shocks = np.where(np.isnan(shocks.returns), self._deviations, shocks.returns)
        self._predictor_shocks = shocks.slope * np.nan_to_num(shocks.predictor)

    def forms(self, weights: Floats) -> Floats:
        """Return Hodrick's form and the adjusted one."""
        exposure = self._spread(weights, self._sum)
        adjusted = self._spread(weights, self._carry) * self._predictor_shocks
        adjusted += exposure * self._return_shocks
        return np.column_stack(
            [(s * s).sum(axis=1) for s in (exposure * self._deviations, adjusted)]
        )


def _filter(rows: Floats, taps: Floats) -> Floats:
    """Sum ``taps[k] * row[t - k]`` over k, along each row."""
    return np.array([np.convolve(row, taps)[: len(row)] for row in rows])


def critical_value(alpha: float, degrees_of_freedom: float) -> float:
    """Return the two-sided quantile of Student's t, or of the normal for infinite freedom."""
    from scipy.special import ndtri, stdtrit

    if degrees_of_freedom == math.inf:
        return -float(ndtri(alpha / 2))
    return -float(stdtrit(degrees_of_freedom, alpha / 2))
