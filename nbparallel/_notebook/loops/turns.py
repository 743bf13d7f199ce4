"""Whether an item is, when its turn comes, as it was when it was sent.

Items are sent ahead, so the work misses what the tail does meanwhile to them or to their source. This is checked
only where the tail can reach either. The source is then read a second time, in step with the tail.
"""

from __future__ import annotations

import ast
import contextlib
import copy
from collections.abc import Iterator, Sequence
from typing import Any

from ..._pickling.watch import MISSING, fingerprint
from . import feeding, names
from .feeding import Feed
from .messages import Entry, Refusal, Special
from .slicing import Slice


def twin_of(source: Any) -> Iterator[Any] | None:
    """Another iterator over a settled source, if that can be had. Call it before anything is read."""
    if not feeding.is_settled(source):
        return None
    if type(source) not in (enumerate, zip):
        return copy.copy(source) if isinstance(source, Iterator) else iter(source)
    wrapper, arguments, *_ = source.__reduce__()
    twins = {id(part): twin_of(part) for part in arguments if isinstance(part, Iterator)}  # as in `zip(it, it)`
    made: Iterator[Any] = wrapper(*(twins.get(id(part), part) for part in arguments))
    return made


class Turns:
    def __init__(self, sliced: Slice, feed: Feed, twin: Iterator[Any] | None, writers: list[str]) -> None:
        """`writers` are the names through which the tail can reach the items."""
        self._target, self._feed, self._twin, self._writers = sliced.loop.target, feed, twin, writers
        self._read = {name for node in sliced.work() if isinstance(node, ast.Name) for name in sliced.sight.reads(node)}
        self._stamps: dict[int, Any] = {}  # by item, from when it is sent until its turn

    def _stamp(self, item: Any) -> Any:
        """What the tail alone uses of an item is the leader's own object, and so is never out of date."""
        if feeding.are_fixed([item]):
            return item
        parts = names.unpacked(self._target, item)
        return fingerprint([part for name, part in parts if name in self._read or feeding.are_fixed([part])])

    def sent(self, first: int, items: Sequence[Any]) -> None:
        for number, item in enumerate(items, first):
            if number not in self._stamps:
                self._stamps[number] = self._stamp(feeding.unfrozen(item))

    @contextlib.contextmanager
    def changing(self, first: int, items: Sequence[Any]) -> Iterator[None]:
        """Around setting the work's own changes on a batch's items."""
        numbered = list(enumerate(map(feeding.unfrozen, items), first))
        for number, item in numbered:
            self._compare(number, item)
        yield
        self._stamps.update((number, self._stamp(item)) for number, item in numbered)

    def mark(self, first: int, items: Sequence[Any], log: list[Entry], ends: list[int]) -> None:
        """Begin each item's entries with one that has `check` called."""
        marked: list[Entry] = []
        for index, (start, end) in enumerate(zip([0, *ends], list(ends), strict=False)):
            marked += [(Special.TURN, first + index, feeding.unfrozen(items[index])), *log[start:end]]
            ends[index] = len(marked)
        log[: len(marked) - len(ends)] = marked

    def check(self, number: int, item: Any) -> None:
        self._compare(number, item if self._twin is None else self._next())
        del self._stamps[number]

    def check_end(self) -> None:
        if self._twin is not None and self._next() is not MISSING:
            raise self._refusal("adds to its own source")

    def _next(self) -> Any:
        assert self._twin is not None
        try:
            return next(self._twin, MISSING)
        except RuntimeError:  # a dict or a set has changed in size
            raise self._refusal("changes its own source") from None

    def _compare(self, number: int, item: Any) -> None:
        if item is MISSING:
            raise self._refusal("shortens its own source")
        now, before = self._stamp(item), self._stamps[number]
        if not self._feed.is_refilled and now != before and fingerprint(now) != fingerprint(before):  # as for a NaN
            raise self._refusal(f"changes item {number} before its turn")

    def _refusal(self, what: str) -> Refusal:
        return Refusal(f"it {what}, through {' or '.join(self._writers)}.")
