"""Attributes that are computed when first asked for."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class cached_property(functools.cached_property[_Value]):
    """Python's own, without the lock that 3.11 shares among all the instances of a class.

    That lock makes unrelated threads queue, and a process forked while it is held hang.
    """

    def __init__(self, function: Callable[[Any], _Value]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
