"""The five kernels, each scaled so that K(0) = 1."""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from ..arrays import Floats
from .compiling import inlined
from .lanes import Lanes, low_bits_as_exponent, magnitude, spread, where

UNDERFLOW = 500.0  # exp(-x) counts as zero from here on
_TAYLOR = tuple(1 / math.factorial(k) for k in range(14))
# Adding this rounds to an integer, and leaves that integer plus the exponent bias in the low bits.
_ROUNDER = 1.5 * 2**52 + 1023


class Profile(NamedTuple):
    """The function sign(u)^signs (1 - |u|^inner)^outer on [-1, 1].

    With ``inner = 0`` it is exp(-outer u^2 / 2). The family holds every kernel, its square and
    its derivative.
    """

    inner: int
    outer: int
    signs: int = 0

    @property
    def is_gaussian(self) -> bool:
        """Whether the support is the whole line."""
        return self.inner == 0

    def times(self, other: "Profile") -> "Profile":
        """Multiply by another profile of the same kernel."""
        return Profile(self.inner, self.outer + other.outer, self.signs + other.signs)

    def descent(self) -> tuple["Profile", float, int]:
        """Write -K'(u) as ``factor * u**power * profile(u)``; return profile, factor, power."""
        if self.is_gaussian:
            return self, 1.0, 1
        profile = Profile(self.inner, self.outer - 1, self.inner % 2)
        return profile, float(self.inner * self.outer), self.inner - 1

    def rate_of_descent(self, u: Floats) -> Floats:
        """Return a kernel's -K'(u) / K(u), or zero outside its support."""
        if self.is_gaussian:
            return u
        room = 1 - np.abs(u) ** self.inner
        slope = self.inner * self.outer * np.sign(u) * np.abs(u) ** (self.inner - 1)
        return slope / np.where(room > 0, room, np.inf)

    def polynomial(self, side: int) -> Polynomial:
        """Return a compact profile on the negative (-1) or the positive (1) side."""
        return side**self.signs * (1 - Polynomial([0, side]) ** self.inner) ** self.outer

    def integral(self) -> float:
        """Integrate an even profile over the line."""
        if self.is_gaussian:
            return math.sqrt(2 * math.pi / self.outer)
        return 2 * float(self.polynomial(1).integ()(1))


KERNELS = {
    "gaussian": Profile(0, 1),
    "epanechnikov": Profile(2, 1),
    "biweight": Profile(2, 2),
    "triangular": Profile(1, 1),
    "uniform": Profile(2, 0),
}
FLAT = KERNELS["uniform"]


@inlined
def decay(x: Lanes, exact: bool) -> Lanes:
    """Compute exp(-x) for x >= 0: to rounding if `exact`, else to eight digits."""
    rounded = _ROUNDER - x * 1.4426950408889634
    twos = rounded - _ROUNDER
    r = twos * -0.6931471805599453 - x
    square = r * r
    even = spread(_TAYLOR[6])
    odd = spread(_TAYLOR[7])
    if exact:
        even += square * (_TAYLOR[8] + square * (_TAYLOR[10] + square * _TAYLOR[12]))
        odd += square * (_TAYLOR[9] + square * (_TAYLOR[11] + square * _TAYLOR[13]))
    even = 1.0 + square * (_TAYLOR[2] + square * (_TAYLOR[4] + square * even))
    odd = 1.0 + square * (_TAYLOR[3] + square * (_TAYLOR[5] + square * odd))
    return where(x < UNDERFLOW, (even + r * odd) * low_bits_as_exponent(rounded), 0.0)


@inlined
def _compact(distance: Lanes, bw: float, inner: int, outer: int) -> Lanes:
    """Evaluate (1 - |u|^inner)^min(outer, 2)."""
    size = magnitude(distance)
    inverse = 1 / bw
    # Arithmetic on the flags, unlike a conditional, is lifted out of the caller's loop.
    tapered = 1.0 * (outer > 0)
    squared = 1.0 * (outer > 1)
    curved = tapered * (inner - 1) * inverse * inverse
    straight = tapered * (2 - inner) * inverse
    base = 1.0 - size * (size * curved + straight)
    edge = bw * (1 - 1.2e-16 * tapered)  # decided on distances, where it is exact
    return where(size <= edge, base * (base * squared + (1 - squared)), 0.0)


@inlined
def weigh_kernel(distance: Lanes, bw: float, kernel: Profile, exact: bool) -> Lanes:
    """Evaluate one of the five kernels at ``distance / bw``."""
    if kernel.inner == 0:
        return decay(distance * distance * (0.5 * kernel.outer / bw / bw), exact)
    return _compact(distance, bw, kernel.inner, kernel.outer)


@inlined
def weigh(distance: Lanes, bw: float, profile: Profile, exact: bool) -> Lanes:
    """Evaluate any profile at ``distance / bw``."""
    weight = weigh_kernel(distance, bw, profile, exact)
    if profile.outer > 2:
        weight *= _compact(distance, bw, profile.inner, profile.outer - 2)
    if profile.signs > 0:
        left = weight * (-1.0 if profile.signs == 1 else 1.0)
        weight = where(distance > 0.0, weight, where(distance < 0.0, left, 0.0))
    return weight
