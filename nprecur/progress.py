"""A progress bar that appears only once a job has proved long."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeVar

PATIENCE = 2.0  # seconds
_Item = TypeVar("_Item")


class Progress:
    """Counts steps on standard error. `show` forces the bar on or off."""

    def __init__(
        self, title: str, unit: str, total: int | None = None, show: bool | None = None
    ) -> None:
        self._options = {"desc": title, "unit": unit, "total": total, "leave": bool(show)}
        self._due = time.monotonic() + {None: PATIENCE, True: -1.0, False: float("inf")}[show]
        self._steps = 0
        self._bar: Any = None

    def advance(self, steps: int = 1) -> None:
        """Count finished steps."""
        self._steps += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif time.monotonic() > self._due:
            from tqdm import tqdm

            self._bar = tqdm(initial=self._steps, **self._options)

    def over(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """Yield the items, counting each as a step."""
        with self:
            for item in items:
                yield item
                self.advance()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *reason: Any) -> None:
        if self._bar is not None:
            self._bar.close()
