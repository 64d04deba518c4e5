"""The base of the classes that each give `NPResults` some of its methods."""

from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from .results import NPResults


class PartOfResults:
    """A group of methods that only `NPResults` inherits."""

    @property
    def _fitted(self) -> "NPResults":
        return cast("NPResults", self)
