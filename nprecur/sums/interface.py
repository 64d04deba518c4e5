"""What the layers above may ask of kernel sums, whatever the regressors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..kinds import Bandwidth, Kinds, side_by_side
from ..timeline import Timeline
from .kernels import Profile
from .margin import Margin, binary_scale, typical


class FitRule(NamedTuple):
    """Which local fit to make. A slope's `derivative` is one more than its regressor's position."""

    degree: int
    derivative: int = 0
    shrink: bool = True
    nearest_if_empty: bool = False


class Rows(NamedTuple):
    """The rows of a regression, without its response.

    Attributes
    ----------
    weights : ndarray or None
        How many times each row counts, which is at least once.
    inside : ndarray or None
        The rows over which criteria average, if not all.
    own_lags : tuple
        The regressors that are earlier values of the response, the latest first.
    """

    x: Floats
    kinds: Kinds
    timeline: Timeline
    weights: Floats | None = None
    inside: Flags | None = None
    own_lags: tuple[int, ...] = ()

    @property
    def n_visits(self) -> int:
        """The number of rows over which criteria average."""
        return len(self.x) if self.inside is None else int(self.inside.sum())

    def take(self, rows: Integers) -> "Rows":
        """Keep some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        timeline = self.timeline.select(rows)
        return self._replace(x=self.x[rows], timeline=timeline, weights=weights, inside=None)

    def select(self, positions: Sequence[int]) -> "Rows":
        """Keep some of the regressors."""
        kinds = tuple(self.kinds[k] for k in positions)
        columns = [self.x[:, k] for k in positions]
        return self._replace(
            x=side_by_side(columns) if columns else self.x[:, :0], kinds=kinds, own_lags=()
        )


class LinearMap(ABC):
    """The weights l_i that a fit, or its slope, gives the rows at each of some points."""

    @abstractmethod
    def apply(self, y: Floats) -> Floats:
        """Return the sum of l_i y_i at each point."""

    @abstractmethod
    def sum_of_squares(self, variances: Floats | None = None) -> Floats:
        """Return the sum of l_i^2 at each point, each times its row's variance if given."""

    @abstractmethod
    def trace(self) -> float:
        """Return the sum of each row's weight in its own fit. The points must be the sample."""

    @abstractmethod
    def transposed(self, values: Floats) -> Floats:
        """Return each row's weight in the sum of the fits times `values`, over those that exist."""

    @abstractmethod
    def weights(self) -> Iterator[Floats]:
        """Yield the weights of every row, for a few of the points at a time."""

    def nearby_weights(self) -> tuple[Integers | None, Floats]:
        """Return the rows that have weight, or None for all, and a column for each point."""
        return None, np.ascontiguousarray(np.concatenate(list(self.weights())).T)


class Objective(ABC):
    """A function of the bandwidth that a search can minimise.

    Attributes
    ----------
    size : int
        The rows over which it averages.
    noise : float
        An estimate of the part that no bandwidth can remove.
    """

    engine: "Engine"
    size: int
    degree = 0
    leave_out = 0
    noise = 0.0

    @abstractmethod
    def __call__(self, bw: Bandwidth, exact: bool = True) -> float:
        """Evaluate in units near one, to about seven digits unless `exact`."""

    def alone(self, position: int) -> "Objective | None":
        """Return the objective of one regressor on its own, if that is quicker to search."""
        return None


class Criterion(Objective):
    """Cross-validation, the paper's Eq. (8), or given the truth the distance from it, Eq. (10)."""

    def __init__(self, smoother: "Smoother", degree: int, leave_out: int) -> None:
        self.engine = smoother.engine
        rows = self.engine.rows
        self.size = rows.n_visits
        self._total = float(self.size)
        if rows.weights is not None:
            self._total = rows.weights.sum(where=True if rows.inside is None else rows.inside)
        self.degree = degree
        self.leave_out = leave_out
        self._scale = smoother.scale
        self._rule = FitRule(degree, nearest_if_empty=True)

    def value(self, bw: Bandwidth) -> float:
        """Evaluate exactly, in the squared units of y."""
        return self(bw) * self._scale * self._scale

    @abstractmethod
    def residuals(self, bw: Bandwidth) -> Floats:
        """Return every row's left-out residual, in the user's units and order."""


class Smoother(ABC):
    """Fits of one column, which is held less `offset` and over `scale`."""

    def __init__(self, engine: "Engine", y: Floats, centre: bool) -> None:
        self.engine = engine
        self.offset = typical(y) if centre else 0.0
        self.scale = binary_scale(max(self.offset - y.min(), y.max() - self.offset))

    @abstractmethod
    def fit(self, bw: Bandwidth, rule: FitRule, points: Floats | None = None) -> Floats:
        """Fit at finite `points`, or at the sample in its original order."""

    def totals(self, bw: Bandwidth, points: Floats | None) -> tuple[Floats, Floats]:
        """Return the kernel mass, and the kernel sum of a column that was not centred."""
        mass = self.engine.mass(bw, self.engine.rows.x if points is None else points)
        return mass, mass * self.fit(bw, FitRule(0, nearest_if_empty=True), points)

    @abstractmethod
    def criterion(self, degree: int, leave_out: int, truth: Floats | None = None) -> Criterion:
        """Return the criterion that leaves out `leave_out` periods on each side of a row."""


class Engine(ABC):
    """Regressors prepared once for any number of kernel fits.

    Attributes
    ----------
    margins : dict
        Each continuous regressor, sorted, by its position.
    degrees : tuple
        The degrees that a user may ask for.
    highest_degree : int
        The highest that the distinct values can support.
    """

    margins: dict[int, Margin]
    degrees: tuple[int, ...]
    highest_degree: int

    def __init__(self, rows: Rows, kernel: Profile) -> None:
        self.rows = rows
        self.kernel = kernel

    def outside(self, points: Floats) -> Flags:
        """Mark the points at which some regressor is beyond its range."""
        beyond = np.zeros(len(points), bool)
        for k, margin in self.margins.items():
            beyond |= (points[:, k] < margin.low) | (points[:, k] > margin.high)
        return beyond

    def check_points(self, bw: Bandwidth, points: Floats) -> None:  # noqa: B027
        """Refuse points at which a fit would take too long."""

    @abstractmethod
    def smoother(self, y: Floats, centre: bool = True) -> Smoother:
        """Return a smoother of y. Variances are not centred, which keeps small ones accurate."""

    @abstractmethod
    def linear_map(self, bw: Bandwidth, rule: FitRule, points: Floats | None) -> LinearMap:
        """Return the weights of a fit at finite `points`, or at the sample."""

    @abstractmethod
    def mass(self, bw: Bandwidth, points: Floats) -> Floats:
        """Return the sum of K / K(0), times the rows' weights, at each point."""

    @abstractmethod
    def far_from_data(self, bw: Bandwidth, rule: FitRule, points: Floats) -> Flags:
        """Mark the points so far from the rows that shrinking a fit there is mostly bias."""
