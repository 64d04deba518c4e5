"""Tables that turn a box's power moments into a polynomial for its kernel sums.

Positions are measured in *units*, half the width of a box. For a source at z and a target at t,
both taken from the centres of their boxes, ``matrices[k, offset]`` holds the coefficients of
K(u) u^k as a polynomial in z (rows) and t (columns).
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial, chebyshev
from numpy.polynomial.polynomial import polyvander

from ..arrays import Floats
from .kernels import FLAT, Profile
from .lanes import WIDTH

MAX_TERMS = 24
_EPSILON = float(np.finfo(float).eps)


class Plan(NamedTuple):
    """How to take kernel sums for one profile, at any bandwidth."""

    profile: Profile
    powers: int  # sums are taken for u^0 .. u^(powers - 1)
    exact: bool  # False is the search's quicker draft, good to about seven digits
    terms: int
    matrices: Floats
    noise: Floats  # by offset: the error that one source can add to the sum for u^0
    growth: float  # and the factor by which each further power can raise it
    radius: float  # in bandwidths: sources further away are ignored
    tail: float  # the error that one ignored source adds
    direct_noise: float


def aligned(*shape: int, allocate: Callable[[int], Floats] = np.empty) -> Floats:
    """Allocate an array that starts on a cache line, since lanes that straddle two are slower."""
    size = math.prod(shape)
    memory = allocate(size + WIDTH)
    start = -(memory.__array_interface__["data"][0] // memory.itemsize) % WIDTH
    return memory[start : start + size].reshape(shape)


def plan_for(
    profile: Profile, powers: int, bw: float, extent: float, exact: bool
) -> tuple[Plan, float]:
    """Return the plan and its unit for sources that span `extent`.

    A wide bandwidth gets a single box, whose sums are zero at targets outside that span.
    """
    if bw == math.inf:
        return _compact_plan(FLAT, powers, 0.0, exact), extent / 2
    # The unit over the bandwidth. A Gaussian's is the widest at which its terms are enough.
    ratio = 0.5 if profile.inner else (1.5 if exact else 1.75) / math.sqrt(profile.outer)
    # A box far wider than the data would drown the higher moments in rounding, so halve it.
    halvings = math.frexp(1.99 * ratio * bw / extent)[1] - 1
    if halvings > 0:
        ratio = math.ldexp(ratio, -halvings)
    if profile.inner:
        return _compact_plan(profile, powers, ratio, exact), ratio * bw
    return _gaussian_plan(profile, powers, ratio, halvings >= 0, exact), ratio * bw


@cache
def _compact_plan(profile: Profile, powers: int, ratio: float, exact: bool) -> Plan:
    """Expand the kernel's polynomial, one side at a time if it has a corner at zero."""
    sides = (-1, 1) if profile.inner == 1 else (1,)
    terms = profile.inner * profile.outer + powers
    terms += terms % 2
    matrices = aligned(powers, len(sides), terms, -(-terms // WIDTH) * WIDTH)
    matrices.fill(0.0)
    for offset, side in enumerate(sides):
        shape = profile.polynomial(side)(Polynomial([0, ratio])).coef.astype(float)
        for k in range(powers):
            for n, coefficient in enumerate(shape, start=k):
                for j in range(n + 1):
                    matrices[k, offset, j, n - j] = coefficient * math.comb(n, j) * (-1) ** (n - j)
    noise = np.full(len(sides), 8 * _EPSILON * (1 + 2 * ratio) ** (2 * profile.outer))
    return Plan(profile, powers, exact, terms, matrices, noise, 2.5, 1.0, 0.0, 4 * _EPSILON)


@cache
def _gaussian_plan(profile: Profile, powers: int, ratio: float, one_box: bool, exact: bool) -> Plan:
    """Interpolate the kernel at Chebyshev nodes, and measure the error of doing so."""
    growth = 2.0
    steepness = profile.outer * ratio**2 / 2
    reach = 2 if not exact else 3 if powers == 1 else 4
    offsets = np.zeros(1) if one_box else 2.0 * np.arange(-reach, reach + 1)

    def tabulate(points: Floats) -> Floats:
        u = offsets[:, None, None] + points[:, None] - points
        return np.exp(-steepness * u * u) * u ** np.arange(powers)[:, None, None, None]

    probes = np.cos(np.linspace(0, np.pi, 61))
    truth = tabulate(probes)
    for terms in range(WIDTH, (MAX_TERMS if exact else 16) + 1, WIDTH):
        matrices = _interpolate(tabulate(chebyshev.chebpts1(terms)))
        basis = polyvander(probes, terms - 1)
        errors = np.abs(basis @ matrices @ basis.T - truth).max(axis=(2, 3))
        noise = (errors / growth ** np.arange(powers)[:, None]).max(axis=0)
        if noise.max() < (1e-14 if exact else 1e-7):
            break
    deviations = 3.0 * reach if exact else 6.2
    tail = math.exp(-(deviations**2) / 2) * (deviations / 3) ** (powers - 1) if exact else 0.0
    radius = deviations / math.sqrt(profile.outer)
    direct_noise = 4 * _EPSILON if exact else 2e-8
    noise += _EPSILON * np.abs(truth[0]).max(axis=(1, 2))
    return Plan(profile, powers, exact, terms, matrices, noise, growth, radius, tail, direct_noise)


def _interpolate(values: Floats) -> Floats:
    """Find power-series coefficients from values on a square grid of Chebyshev nodes."""
    terms = values.shape[-1]
    angles = np.pi * (np.arange(terms)[::-1] + 0.5) / terms
    analysis = np.cos(np.arange(terms)[:, None] * angles) * 2 / terms
    analysis[0] /= 2
    series = analysis @ values @ analysis.T
    # Rounding in the high Chebyshev terms would be magnified by the change to powers.
    series[np.abs(series) < _EPSILON / 2 * np.abs(values).max(axis=(2, 3), keepdims=True)] = 0
    to_powers = _chebyshev_to_powers(terms)
    return np.matmul(to_powers @ series, to_powers.T, out=aligned(*series.shape))


@cache
def _chebyshev_to_powers(terms: int) -> Floats:
    matrix = np.zeros((terms, terms))
    for n, series in enumerate(np.eye(terms)):
        matrix[: n + 1, n] = chebyshev.cheb2poly(series)
    return matrix
