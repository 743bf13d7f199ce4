"""What keeps the panel cheap: bounds on an update's size, and on the time spent making it."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec

_T = TypeVar("_T")


class Paced(Generic[_T]):
    """A result whose cost grows with the user's work. The dearer it was, the longer it is reused."""

    def __init__(self, compute: Callable[[], _T]) -> None:
        self._compute = compute
        self._last: tuple[_T, float, float] | None = None  # the result, when it was made, and its CPU time

    def get(self, share: float) -> _T:
        """`share` is the most of one CPU that repeated calls may use."""
        last = self._last
        if last is None or time.monotonic() - last[1] >= last[2] / share:
            before = time.thread_time()
            last = self._last = self._compute(), time.monotonic(), time.thread_time() - before
        return last[0]


def clip(text: str, most: int) -> str:
    """Both ends of a long text: a traceback says most at its end."""
    return text if len(text) <= most else f"{text[: most // 3]} … {text[-(most - most // 3) :]}"


def fit(tables: dict[str, list[Any]], room: int) -> dict[str, list[Any]]:
    """Cut the tails of the longest tables, so that their rows take at most `room` bytes of JSON in all."""
    ends = {
        name: list(itertools.accumulate(len(msgspec.json.encode(row)) + 1 for row in rows))
        for name, rows in tables.items()
    }
    fitted = {}
    for done, name in enumerate(sorted(tables, key=lambda name: ends[name][-1:])):
        share = room // (len(tables) - done)
        count = sum(end <= share for end in ends[name])
        fitted[name] = tables[name][:count]
        room -= ends[name][count - 1] if count else 0
    return fitted
