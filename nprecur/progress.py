"""Running long jobs, with a progress bar that appears only once one has proved long."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self, TypeVar

PATIENCE = 2.0  # seconds
_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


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
        elif time.monotonic() > self._due and sys.stderr is not None:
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

    def __exit__(self, *reason: object) -> None:
        if self._bar is not None:
            self._bar.close()


def in_parallel(
    job: Callable[[_Item], _Outcome], items: Sequence[_Item], n_jobs: int | None
) -> Iterable[_Outcome]:
    """Do a job for each item through joblib, and give the outcomes in order as they come."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    streams = getattr(get_active_backend()[0], "supports_return_generator", False)
    pool = Parallel(n_jobs=n_jobs, return_as="generator" if streams else "list")
    return pool(delayed(job)(item) for item in items)
