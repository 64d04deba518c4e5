"""Processes with a known conditional mean and variance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats, Seed
from ..models.autoreg import NPAutoReg
from ..models.base import AnyModel
from ..models.cross_series import NPRegression
from ..models.predictive import NPPredictiveRegression
from ..options import one_of, read_rng, whole_number

Function = Callable[[Floats], ArrayLike]
Draw = tuple[Floats, Floats]
PAPER_DESIGNS = ("linear_ar", "nonlinear_ar", "linear_coint", "nonlinear_coint")
_SPACING = 1 / 64  # of the lattice behind long-horizon moments, in shocks' deviations
_REACH = 7.0


@dataclass(frozen=True)
class Design:
    """What every design has. Build one of its three subclasses, or call `paper_design`.

    Parameters
    ----------
    mean : callable
        Maps an array of the regressor to the conditional mean, element by element.
    variance : callable, optional
        The same for the conditional variance. The default is one.
    grid : array_like, optional
        Where `monte_carlo` compares estimates with the truth. The default is 21 even points over
        the middle 90% of the regressor's values.
    """

    mean: Function
    variance: Function | None = None
    _: KW_ONLY
    grid: ArrayLike | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.mean) or not (self.variance is None or callable(self.variance)):
            raise TypeError("mean and variance must be functions of an array, such as np.sin.")

    def true_mean(self, x: Floats) -> Floats:
        """Evaluate the conditional mean of the regression's response."""
        return self._one_period_mean(x)

    def true_variance(self, x: Floats) -> Floats:
        """Evaluate the conditional variance of the regression's response."""
        return self._one_period_variance(x)

    def sample(self, nobs: int, rng: Seed = 0) -> pd.DataFrame:
        """Draw one sample.

        Parameters
        ----------
        nobs : int
            The number of rows.
        rng : int or Generator
            The seed.

        Returns
        -------
        DataFrame
            The columns ``y`` and ``x``. For an autoregression x is the previous y, so the frame
            suits ``NPRegression.from_formula("y ~ x", ...)`` as well as ``NPAutoReg(frame["y"])``.
        """
        ((y, x),) = self.draws(whole_number(nobs, "nobs", 1), [read_rng(rng)])
        return pd.DataFrame({"y": y, "x": x})

    def draws(self, nobs: int, generators: Sequence[np.random.Generator]) -> list[Draw]:
        """Draw one sample from each generator."""
        raise TypeError("Use AutoregressionDesign, RegressionDesign or PredictiveDesign.")

    def model_of(self, y: Floats, x: Floats, **options: Any) -> AnyModel:
        """Return the model that suits one draw."""
        return NPRegression(y, x, **options)

    def _one_period_mean(self, x: Floats) -> Floats:
        return np.asarray(self.mean(x)) + np.zeros(np.shape(x))

    def _one_period_variance(self, x: Floats) -> Floats:
        if self.variance is None:
            return np.ones(np.shape(x))
        values = np.asarray(self.variance(x)) + np.zeros(np.shape(x))
        if (values < 0).any():
            raise ValueError(
                f"The design's variance is negative at x = {np.asarray(x)[values < 0][0]:g}."
            )
        return values

    def _respond(self, x: Floats, errors: Floats) -> Floats:
        return self._one_period_mean(x) + np.sqrt(self._one_period_variance(x)) * errors


@dataclass(frozen=True)
class AutoregressionDesign(Design):
    """``x[t] = mean(x[t-1]) + sqrt(variance(x[t-1])) * u[t]`` from zero, with normal u.

    Parameters
    ----------
    mean, variance, grid
        As in `Design`.
    """

    def draws(self, nobs: int, generators: Sequence[np.random.Generator]) -> list[Draw]:
        shocks = np.column_stack([generator.standard_normal(nobs) for generator in generators])
        paths = np.zeros((nobs + 1, len(generators)))
        with np.errstate(over="ignore", invalid="ignore"):
            for step, shock in enumerate(shocks):
                paths[step + 1] = self._respond(paths[step], shock)
        if not np.isfinite(paths).all():
            raise ValueError("The design's paths explode. Use a mean that pulls large values back.")
        return [(path[1:], path[:-1]) for path in np.ascontiguousarray(paths.T)]

    def model_of(self, y: Floats, x: Floats, **options: Any) -> AnyModel:
        return NPAutoReg(np.append(x[0], y), **options)


@dataclass(frozen=True, kw_only=True)
class RegressionDesign(Design):
    """``y[t] = mean(x[t]) + sqrt(variance(x[t])) * u[t]``, where x is an AR(1) that starts at zero.

    Parameters
    ----------
    mean, variance, grid
        As in `Design`.
    rho : float
        The AR root of x, whose shocks are standard normal and independent of u.
    error_rho : float
        The AR root of u, which is normal with variance one.
    """

    rho: float = 1.0
    error_rho: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_unit_range(rho=self.rho, error_rho=self.error_rho)

    def draws(self, nobs: int, generators: Sequence[np.random.Generator]) -> list[Draw]:
        draws = []
        for generator in generators:
            shocks, errors = generator.standard_normal((2, nobs))
            x = _autoregress(np.append(0.0, shocks[1:]), self.rho)
            errors[1:] *= math.sqrt(1 - self.error_rho**2)
            draws.append((self._respond(x, _autoregress(errors, self.error_rho)), x))
        return draws


@dataclass(frozen=True, kw_only=True)
class PredictiveDesign(Design):
    """``y[t] = mean(x[t-1]) + sqrt(variance(x[t-1])) * u[t]``, summed over a horizon.

    Samples hold one-period returns and the predictor on the same dates. `true_mean` and
    `true_variance` are those of the sum of the next `horizon` returns, found by quadrature.

    Parameters
    ----------
    mean, variance, grid
        As in `Design`, for one period.
    rho : float
        The AR root of x, which starts at zero and has standard normal shocks.
    correlation : float
        Between u[t] and the shock to x[t].
    horizon : int
        How many returns are summed.
    """

    rho: float = 1.0
    correlation: float = 0.0
    horizon: int = 1
    _tables: dict[int, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_unit_range(rho=self.rho, correlation=self.correlation)
        whole_number(self.horizon, "horizon", 1)

    def true_mean(self, x: Floats) -> Floats:
        """Evaluate the expected sum of the next `horizon` returns."""
        return self._one_period_mean(x) if self.horizon == 1 else self._moments(x)[0]

    def true_variance(self, x: Floats) -> Floats:
        """Evaluate the variance of the sum of the next `horizon` returns."""
        return self._one_period_variance(x) if self.horizon == 1 else self._moments(x)[1]

    def draws(self, nobs: int, generators: Sequence[np.random.Generator]) -> list[Draw]:
        draws = []
        for generator in generators:
            shocks, own = generator.standard_normal((2, nobs))
            x = _autoregress(shocks, self.rho)
            errors = self.correlation * shocks + math.sqrt(1 - self.correlation**2) * own
            draws.append((self._respond(np.append(0.0, x[:-1]), errors), x))
        return draws

    def model_of(self, y: Floats, x: Floats, **options: Any) -> AnyModel:
        return NPPredictiveRegression(y, x, horizon=self.horizon, **options)

    def _moments(self, x: Floats) -> tuple[Floats, Floats]:
        bound = 2 ** math.ceil(math.log2(max(np.abs(x).max(), 32)))
        if bound not in self._tables:
            self._tables[bound] = self._tabulate(bound)
        lattice, mean, variance = self._tables[bound]
        return np.interp(x, lattice, mean), np.interp(x, lattice, variance)

    def _tabulate(self, bound: float) -> tuple[Floats, Floats, Floats]:
        """Work back from the horizon's end, on a lattice of the values that x can reach."""
        last = round((bound + _REACH * (math.sqrt(self.horizon) + 1)) / _SPACING)
        lattice = np.arange(-last, last + 1, dtype=float) * _SPACING
        shocks = np.arange(-_REACH / _SPACING, _REACH / _SPACING + 1) * _SPACING
        density = np.exp(-shocks * shocks / 2)
        density /= density.sum()

        def expect(values: Floats, weights: Floats) -> Floats:
            return np.interp(self.rho * lattice, lattice, np.correlate(values, weights, "same"))

        drift = self._one_period_mean(lattice)
        spread = self._one_period_variance(lattice)
        mean = drift
        variance = spread
        for _ in range(self.horizon - 1):
            later = expect(mean, density)
            link = 2 * self.correlation * np.sqrt(spread) * expect(mean, density * shocks)
            variance = spread + link + expect(variance + mean * mean, density) - later * later
            mean = drift + later
        return lattice, mean, variance


def paper_design(name: str, rho: float = 1.0) -> Design:
    """Return one of the four designs of Bandi, Corradi and Wilhelm (2016), Section 5.

    Parameters
    ----------
    name : {"linear_ar", "nonlinear_ar", "linear_coint", "nonlinear_coint"}
        Autoregressions with the means ``rho * x`` and ``rho * x**2 / 10``, and regressions on an
        AR(1) with the means ``x`` and ``sum((-1)**(j+1) * sin(j*pi*x) / j**2 for j in 1..4)``.
    rho : float
        The persistence.

    Returns
    -------
    Design
        With the grid inferred for the paper's tables.
    """
    _require_unit_range(rho=rho)
    match one_of(name, PAPER_DESIGNS, "name"):
        case "linear_ar":
            return AutoregressionDesign(partial(np.multiply, rho), grid=np.linspace(-5, 5, 21))
        case "nonlinear_ar":
            return AutoregressionDesign(partial(_parabola, rho), grid=np.linspace(-3, 3, 21))
        case "linear_coint":
            return RegressionDesign(np.positive, rho=rho, grid=np.linspace(-5, 5, 21))
    return RegressionDesign(_sines, rho=rho, grid=np.linspace(0, 1, 21))


def _parabola(rho: float, x: Floats) -> Floats:
    return rho * x * x / 10


def _sines(x: Floats) -> Floats:
    return np.sum([(-1) ** (j + 1) * np.sin(j * np.pi * x) / j**2 for j in range(1, 5)], axis=0)


def _autoregress(shocks: Floats, rho: float) -> Floats:
    from scipy.signal import lfilter

    return np.asarray(lfilter([1.0], [1.0, -rho], shocks)) if rho else shocks


def _require_unit_range(**parameters: Any) -> None:
    for name, value in parameters.items():
        if not isinstance(value, Real) or not -1 <= float(value) <= 1:
            raise ValueError(f"{name} must be a number from -1 to 1; got {value!r}.")
