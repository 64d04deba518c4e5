"""Minimising an objective over the bandwidth."""

from typing import NamedTuple

from ..alerts import BandwidthWarning, warn
from ..kinds import Bandwidth, Box, Kinds, every_bandwidth
from ..sums.interface import Objective
from .joint import search_jointly
from .one_axis import search_axis

Tried = dict[int, list[Bandwidth]]  # by degree


class Choice(NamedTuple):
    """A degree and a bandwidth, with those that were tried on the way.

    Attributes
    ----------
    adaptive : bool
        Whether windows widen where rows are sparse. For a variance, whether it is the safer one.
    change_from : int or None
        The regressor that is the response's latest value, if the fit is of the change since.
    parts : tuple
        In a model with terms, the choice for each smooth.
    rougher : tuple or None
        The degree and bandwidth of a close rival with more detail, on which intervals are built.
    """

    degree: int
    bw: Bandwidth
    tried: Tried
    adaptive: bool = False
    change_from: int | None = None
    parts: tuple["Choice", ...] = ()
    rougher: tuple[int, Bandwidth] | None = None

    @property
    def key(self) -> tuple[object, ...]:
        """What determines the fit."""
        parts = tuple(part.key for part in self.parts)
        return self.degree, self.bw, self.adaptive, self.change_from, parts, self.rougher

    @property
    def was_searched(self) -> bool:
        """Whether the bandwidth was found, and not given."""
        return any(len(each) > 1 for each in self.tried.values()) or any(
            part.was_searched for part in self.parts
        )


class Request(NamedTuple):
    """How to set a bandwidth: take a whole `choice`, or else `bw`, or else search `bounds`."""

    bounds: Box
    degree: int | None = 0  # None chooses it too
    adaptive: bool = False
    bw: Bandwidth | None = None
    choice: Choice | None = None

    def afresh(self) -> "Request":
        """Return what was first asked for, so that it can be asked of other data."""
        if self.choice is None:
            return self
        return self._replace(choice=None) if self.choice.was_searched else self

    @property
    def limits(self) -> Box:
        """The bandwidths that may be chosen."""
        return self.bounds if self.bw is None else tuple(zip(self.bw, self.bw, strict=True))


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
