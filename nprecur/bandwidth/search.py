"""Minimising an objective over the bandwidth."""

from typing import NamedTuple

from ..alerts import BandwidthWarning, warn
from ..kinds import Bandwidth, Box, Kinds, every_bandwidth
from ..sums.interface import Objective
from .joint import search_jointly
from .one_axis import search_axis

Tried = dict[int, list[Bandwidth]]  # by degree


class Choice(NamedTuple):
    """A degree and a bandwidth, with those that were tried on the way."""

    degree: int
    bw: Bandwidth
    tried: Tried

    @property
    def was_searched(self) -> bool:
        """Whether the bandwidth was found, and not given."""
        return any(len(bandwidths) > 1 for bandwidths in self.tried.values())


class Request(NamedTuple):
    """How to set a bandwidth: take a whole `choice`, or else `bw`, or else search `bounds`."""

    bounds: Box
    bw: Bandwidth | None = None
    choice: Choice | None = None

    def afresh(self) -> "Request":
        """Return what was first asked for, so that it can be asked of other data."""
        if self.choice is None:
            return self
        return Request(self.bounds, None if self.choice.was_searched else self.choice.bw)


def minimise(objective: Objective, bounds: Box) -> Choice:
    """Find the bandwidth within `bounds` with the lowest objective."""
    if len(bounds) == len(objective.engine.margins) == 1:
        tried: list[Bandwidth] = [(bw,) for bw in search_axis(objective, bounds[0])]
    else:
        tried = search_jointly(objective, bounds)
    return Choice(objective.degree, tried[0], {objective.degree: tried})


def warn_of_edges(bw: Bandwidth, bounds: Box, kinds: Kinds, option: str) -> None:
    """Warn if a search ended on the edge of a set that the user gave."""
    for each, (low, high), natural in zip(bw, bounds, every_bandwidth(kinds), strict=True):
        if low < high and each in (low, high) and each not in natural:
            warn(
                f"The best bandwidth, {each:.4g}, is on the edge of {option} "
                f"({low:.4g}, {high:.4g}). A wider set may fit better.",
                BandwidthWarning,
            )
