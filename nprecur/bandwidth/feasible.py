"""The sets over which bandwidths are searched."""

import math
from dataclasses import astuple, dataclass
from numbers import Real

from ..kinds import Bounds


@dataclass(frozen=True)
class BandwidthSet:
    r"""The random feasible set of Eq. (6) in Bandi, Corradi and Wilhelm (2016).

    .. math:: \underline c\, T_n(C)^{-\underline\eta} \le h \le \bar c\, T_n(C)^{-\bar\eta}

    Parameters
    ----------
    c_lower, c_upper : float
        Positive constants, in the regressor's units.
    eta_lower, eta_upper : float
        The rates of the lower and of the upper end. They must satisfy
        ``1/5 < eta_upper < eta_lower < 1`` and ``1 - 2 * eta_lower + eta_upper > 0``.

    Examples
    --------
    >>> BandwidthSet(1.0, 4.0, 0.5, 0.25).bounds(10_000)
    (0.01, 0.4)
    """

    c_lower: float
    c_upper: float
    eta_lower: float
    eta_upper: float

    def __post_init__(self) -> None:
        if not all(
            isinstance(value, Real) and 0 < float(value) < math.inf for value in astuple(self)
        ):
            raise ValueError(f"Every entry must be a positive, finite number; got {self}.")
        if not 1 / 5 < self.eta_upper < self.eta_lower < 1:
            raise ValueError(f"The rates must satisfy 1/5 < eta_upper < eta_lower < 1; got {self}.")
        if not 1 - 2 * self.eta_lower + self.eta_upper > 0:
            raise ValueError(f"The rates must satisfy 1 - 2 eta_lower + eta_upper > 0; got {self}.")

    def bounds(self, n_visits: int) -> Bounds:
        """Return the ends of the set.

        Parameters
        ----------
        n_visits : int
            T_n(C), the number of rows whose regressor lies in the compact set.

        Returns
        -------
        tuple of float
            The smallest and the largest feasible bandwidth.
        """
        low = self.c_lower * n_visits**-self.eta_lower
        high = self.c_upper * n_visits**-self.eta_upper
        if low > high:
            raise ValueError(
                f"{self} is empty for T_n(C) = {n_visits}: it runs from {low:.4g} to {high:.4g}. "
                "Lower c_lower or raise c_upper."
            )
        return float(low), float(high)
