"""What every estimator of the mean offers. Each is linear in the response once it is chosen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Integers, dot
from ..bandwidth.search import Choice, Request
from ..lazy import cached_property
from ..sums.interface import Rows
from .dependence import Dependence


class Covariance(ABC):
    """A covariance matrix of the rows' errors, known by its products.

    Columns have an entry for each of `rows`, or for every row if that is None.
    """

    diagonal: Floats | None = None  # if there is nothing else

    @abstractmethod
    def times(self, columns: Floats, rows: Integers | None = None) -> Floats:
        """Multiply the matrix by each column."""

    def quadratic(self, columns: Floats, rows: Integers | None = None) -> Floats:
        """Return the variance of each column's weighted sum of the errors."""
        return np.einsum("ij,ij->j", columns, self.times(columns, rows))


class Weights(ABC):
    """The weights that a fit, or its slope, gives the rows at each of some points."""

    @abstractmethod
    def apply(self, y: Floats) -> Floats:
        """Return the weighted sum of y at each point."""

    @abstractmethod
    def transposed(self, values: Floats) -> Floats:
        """Return each row's weight in the sum of the points' fits times `values`."""

    @abstractmethod
    def columns(self) -> Floats:
        """Return the weights themselves, with a column for each point."""

    @abstractmethod
    def variances(self, covariances: Sequence[Covariance]) -> Floats:
        """Return the variance at each point, in a row for each covariance."""


class Fit(ABC):
    """A mean at one choice. Methods take finite points, or None for the sample.

    Attributes
    ----------
    response : ndarray
        What the weights apply to: y, less the `offset`.
    """

    rows: Rows
    y: Floats
    response: Floats
    choice: Choice

    @abstractmethod
    def __call__(self, points: Floats | None, nearest_if_empty: bool = False) -> Floats:
        """Evaluate the fit."""

    @abstractmethod
    def weights(
        self, points: Floats | None, slope_in: int | None = None, shrink: bool = True
    ) -> Weights:
        """Return the weights of the fit, or of its slope in one regressor."""

    @abstractmethod
    def left_out_residuals(self, block: int) -> Floats:
        """Return y less the fit without each row and `block` periods on either side of it."""

    @abstractmethod
    def corrected(self, for_slopes: bool = False, cautious: bool = False) -> "Fit":
        """Return the fit of higher degree that takes out the smoothing bias.

        A `cautious` one allows for a bend that dependent errors could have hidden.
        """

    @abstractmethod
    def of_response(self, y: Floats) -> "Fit":
        """Return the same fit of another response."""

    @abstractmethod
    def trace(self) -> float:
        """Return the sum of each row's weight in its own fit."""

    @abstractmethod
    def local_nobs(self, points: Floats) -> Floats:
        """Return the kernel mass at each point, in rows."""

    @abstractmethod
    def local_bandwidths(self, points: Floats) -> Floats:
        """Return the window's width in each regressor at each point."""

    @abstractmethod
    def far_from_data(self, points: Floats) -> Flags:
        """Mark the points at which shrinking the fit is mostly bias."""

    @abstractmethod
    def closeness(self, first: Integers, second: Integers) -> tuple[float, Floats]:
        """Return a rough trace, and how much pairs of rows weigh each other, from 0 to 1."""

    @abstractmethod
    def active(self) -> list[int]:
        """List the regressors on which the fit depends."""

    def offset(self, points: Floats, slope_in: int | None = None) -> Floats | float:
        """Return the part of the fit, or of its slope, that is not estimated."""
        return 0.0

    def check_points(self, points: Floats) -> None:  # noqa: B027
        """Refuse points at which the fit would take too long."""

    @cached_property
    def fitted(self) -> Floats:
        """The fit at the sample."""
        return self(None)

    @cached_property
    def residuals(self) -> Floats:
        """The response less the fit."""
        return self.y - self.fitted

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are only rounding, so that patterns in them mean nothing."""
        size = 1e-12 * np.ptp(self.y) + 4e-16 * abs(self.y[0])
        return bool(dot(self.residuals, self.residuals) <= len(self.y) * size * size)

    @cached_property
    def freedom(self) -> float:
        """The effective number of parameters."""
        return self.trace()

    @cached_property
    def smoother(self) -> Weights:
        """The weights at the sample."""
        return self.weights(None)

    def cv(self, block: int) -> float:
        """Return the mean squared left-out residual over the compact set."""
        return mean_square(self.left_out_residuals(block), self.rows)


class Estimator(ABC):
    """A family of fits to one response, and how to choose among them."""

    @abstractmethod
    def fit(self, choice: Choice) -> Fit:
        """Return the fit at a choice."""

    @abstractmethod
    def choose(self, request: Request, dependence: Dependence | None) -> Choice:
        """Cross-validate, allowing for the errors' dependence if there is any."""

    @abstractmethod
    def with_response(self, y: Floats) -> "Estimator":
        """Return the same family for another response, with whatever has been prepared."""

    @abstractmethod
    def pilots(self, choice: Choice) -> list[Choice]:
        """List fits from about as rough as a choice up to a line, simplest first."""


def mean_square(values: Floats, rows: Rows) -> float:
    """Return the weighted mean of squares over the compact set."""
    if rows.weights is None and rows.inside is None:
        return dot(values, values) / len(values)
    shares = np.ones(len(values)) if rows.weights is None else rows.weights
    shares = shares if rows.inside is None else shares * rows.inside
    return dot(values, values * shares) / shares.sum()
