"""Working through items in batches, for `map`, `apply`, `%%parallel` and long sweeps.

The batcher reads its source only as far as the engines need, keeps two batches in flight for each engine, and
gives the results in the order of the items. `pace.py` sizes the batches. What an item is, and what a batch's task
does with it, is the caller's affair.
"""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .._execution.batches import Done
from .._refs import ObjectRef
from .._runtime import Demand, Runtime
from ..exceptions import EngineCrashedError, NbparallelError
from . import waiting
from .options import local_resources
from .pace import MOST_BYTES, Pace

_MOST_ENGINES = 64  # for tasks that hold nothing
_MOST_IN_FLIGHT = 4096  # batches
_MOST_AHEAD = 256 << 20  # bytes of items that have been sent, and whose results have not been taken
_STRETCH = 1.25  # a batch may be that much longer, to spare a few items one of their own
_SAMPLE = 16  # items
_LEAST_WEIGHT = 16 << 10  # bytes that a batch counts for


class Source(Protocol):
    total: int | None

    def take(self, count: int) -> Sequence[Any]:
        """Up to that many further items, or none at the end."""


class Slices:
    def __init__(self, items: Any) -> None:
        self._items, self._next = items, 0
        self.total: int | None = len(items)

    def take(self, count: int) -> Sequence[Any]:
        taken: Sequence[Any] = self._items[self._next : self._next + count]
        self._next += len(taken)
        return taken


@dataclass(eq=False)
class Batch:
    first: int  # the number of its first item
    items: Sequence[Any]
    budget: float = 0
    ref: ObjectRef | None = None
    size: int = 0  # bytes, which the submitter fills in
    kept: Any = None  # the submitter's own
    done: Done | None = None
    error: Exception | None = None

    @property
    def label(self) -> str:
        count = len(self.items)
        return f"item {self.first}" if count < 2 else f"one of the items {self.first} to {self.first + count - 1}"


def engines_for(runtime: Runtime, demand: Demand) -> int:
    total = local_resources(runtime)
    fits = [total.get(name, 0) / amount for name, amount in demand.amounts().items()]
    return max(1, int(min(fits, default=_MOST_ENGINES) + 1e-6))


class Batcher:
    """Iterate over it inside `with`. A batch that comes out has `done`, or an `error` and is then the last."""

    def __init__(
        self,
        runtime: Runtime,
        source: Source,
        submit: Callable[[Batch], ObjectRef],
        engines: int,
        pace: Pace,
        on_progress: Callable[[int], None],
    ) -> None:
        self._runtime, self._source, self._submit, self._pace = runtime, source, submit, pace
        self._on_progress = on_progress
        self.demand: Demand | None = None  # if set, more is sent while such resources lie idle
        self.fails_fast = False  # an error comes out at once, ahead of the items before it
        self.splits_crashes = False  # the items of a batch whose engine died are sent again, one by one
        self.outlives_errors = False  # the other batches go on, for a caller of `take_ended`
        self._usual_window = 2 * engines
        self._window = engines  # none is queued until there is a time to size it by
        self.flying: dict[ObjectRef, Batch] = {}
        self._ended: dict[int, Batch] = {}  # by first item, until their turn
        self._returned: list[Batch] = []  # items to send again
        self._singles: list[range] = []
        self._read = self._done = self._ahead = self.next = 0  # `next` is the first item that has not come out
        self._limit: float = math.inf  # no item from this one on is wanted

    def __enter__(self) -> Batcher:
        return self

    def __exit__(self, *_: object) -> None:
        self._cut(0)

    def __iter__(self) -> Iterator[Batch]:
        while True:
            self._fill()
            if (batch := self._ended.pop(self.next, None)) is not None:
                self.next, self._ahead = self.next + len(batch.items), self._ahead - _weight(batch)
                yield batch
                if batch.done is None or batch.done.is_last:
                    return
            elif self.flying:
                self._wait()
            else:
                return

    def drain(self, patience: float) -> Iterator[Batch]:
        """Send no more, and give the batches that end in time, for as long as they leave no gap."""
        deadline = time.monotonic() + patience
        while True:
            head = [ref for ref, batch in self.flying.items() if batch.first == self.next]
            if head and self._runtime.wait(head, 1, max(0, deadline - time.monotonic()), False, lambda: None):
                self._arrive(head[0])
            if (batch := self._ended.pop(self.next, None)) is None or batch.done is None:
                return
            self.next += len(batch.items)
            yield batch

    def has_more(self) -> bool:
        return bool(self.flying or self._ended or self._returned) or self._read < self._limit

    def take_ended(self) -> list[Batch]:
        """In place of iterating, where order does not matter: those that have ended, after a short wait at most."""
        self._fill()
        if self.flying and not self._ended:
            if ready := self._runtime.wait(list(self.flying), 1, waiting.SLICE, False, lambda: None):
                self._arrive(ready[0])
            else:
                self._widen()
        ended, self._ended = list(self._ended.values()), {}
        self._ahead -= sum(map(_weight, ended))
        return ended

    def take_back(self, batch: Batch, start: int) -> None:
        """The items of a batch from that index on, which it is never going to begin. They are sent again."""
        self._split(batch, start)

    def _cut(self, limit: int) -> None:
        """Cancel the batches that begin at this item or later, and send none."""
        self._limit = min(self._limit, limit)
        self._returned = [batch for batch in self._returned if batch.first < limit]
        for ref in [ref for ref, batch in self.flying.items() if batch.first >= limit][::-1]:
            del self.flying[ref]
            with contextlib.suppress(NbparallelError):
                self._runtime.cancel(ref, "escalate", recursive=True)

    def _fill(self) -> None:
        while len(self.flying) < self._window and (batch := self._next_batch()) is not None:
            batch.budget = self._pace.budget(len(batch.items))
            try:
                batch.ref = self._submit(batch)
            except Exception as error:
                self._fail(batch, error)
            else:
                self.flying[batch.ref] = batch
                self._ahead += _weight(batch)
                self._pace.sent(len(batch.items), batch.size)

    def _next_batch(self) -> Batch | None:
        total = self._source.total
        left = None if total is None else total - self._read + sum(len(batch.items) for batch in self._returned)
        size = self._pace.size(left)
        if self._returned:
            batch = min(self._returned, key=lambda batch: batch.first)
            self._returned.remove(batch)
            size = len(batch.items) if len(batch.items) < size * _STRETCH else size
            size = 1 if any(batch.first in span for span in self._singles) else size
            return self._split(batch, min(size, _most_by_text(batch.items[:size])))
        if self._read >= self._limit or (
            self._ahead > _MOST_AHEAD and len(self.flying) + len(self._ended) >= self._window
        ):
            return None
        try:
            items = self._source.take(size)
        except Exception as error:
            self._fail(Batch(self._read, ()), error)
            return None
        if not len(items):
            self._limit = self._read
            return None
        self._read += len(items)
        return self._split(Batch(self._read - len(items), items), _most_by_text(items))

    def _split(self, batch: Batch, count: int) -> Batch:
        if count >= len(batch.items):
            return batch
        if batch.first + count < self._limit:
            self._returned.append(Batch(batch.first + count, batch.items[count:]))
        batch.items = batch.items[:count]
        return batch

    def _wait(self) -> None:
        refs, start = list(self.flying), time.monotonic()
        with waiting.Wait(self._runtime, refs) as meanwhile:
            while not (ready := self._runtime.wait(refs, 1, self._patience(start), False, meanwhile)):
                meanwhile()
                if self._widen():
                    return
        self._arrive(ready[0])

    def _patience(self, start: float) -> float | None:
        """A wait with no end is one in which the hub can see a deadlock."""
        may_widen = self._window < self._usual_window or (self.demand is not None and time.monotonic() < start + 5)
        return waiting.SLICE if may_widen and self._read < self._limit else None

    def _widen(self) -> bool:
        """If resources lie idle, as when items wait for other tasks, and lend their CPUs meanwhile."""
        if self._window < self._usual_window:  # the first batches are slow, so those after them have one item too
            self._window = self._usual_window
            return True
        assert self.demand is not None
        if len(self.flying) < self._window or self._window == _MOST_IN_FLIGHT:
            return False
        free = self._runtime.query("resources")["available"]
        if is_idle := all(free.get(name, 0) >= amount for name, amount in self.demand.amounts().items()):
            self._window = min(2 * self._window, _MOST_IN_FLIGHT)
        return is_idle

    def _arrive(self, ref: ObjectRef) -> None:
        """Take in a batch whose ref is ready."""
        batch = self.flying[ref]
        try:
            done = self._runtime.read(ref)
        except Exception as error:
            del self.flying[ref]
            if type(error) is EngineCrashedError and self.splits_crashes and len(batch.items) > 1:
                self._singles.append(range(batch.first, batch.first + len(batch.items)))
                self._returned.append(Batch(batch.first, batch.items))
                self._ahead -= _weight(batch)
            else:
                self._fail(batch, error)
            return
        del self.flying[ref]
        if done.is_last:
            self._cut(batch.first + 1)
        batch.done, self._ended[batch.first] = done, self._split(batch, done.items)
        self._pace.heard(done.items, done.seconds, done.overhead, done.size)
        self._window = max(self._window, self._usual_window)
        self._done += done.items
        self._on_progress(self._done)

    def _fail(self, batch: Batch, error: Exception) -> None:
        batch.error = error
        self._ended[batch.first] = batch
        if not self.outlives_errors:
            self._cut(0 if self.fails_fast else batch.first)
        if self.fails_fast:
            self.next = batch.first


def _weight(batch: Batch) -> int:
    return max(batch.size, _LEAST_WEIGHT)


def _most_by_text(items: Sequence[Any]) -> int:
    """How many of them fit a batch. The pace knows only the size of earlier items, and texts can be far longer."""
    sample = items[:: -1 - len(items) // _SAMPLE] if type(items) in (list, tuple) else ()
    parts = (part for item in sample for part in (item if type(item) is tuple else (item,)))
    size = sum(len(part) for part in parts if type(part) in (str, bytes))
    return max(1, MOST_BYTES * len(sample) // size) if size else len(items)
