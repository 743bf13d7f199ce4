"""The engines' side of a long sweep, whose points travel in batches. `batched.py` is the kernel's side.

A *leader* task runs the batcher, so the sweep advances while the kernel is busy. Each point is still as a task:

- A batch is a generator that yields each point's outcome. So a point has a ref of its own as soon as it has ended,
  and a crash takes none that has finished.
- A point that fails, fails its batch. The batch's ref is then that point's, and the points behind it are sent again.
- So are the points behind a slow one. A batch claims each in a file, which the leader can close.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import time
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

from ..._api import calls, lifecycle, objects, waiting
from ..._api.batching import Batch, Batcher, Slices, engines_for
from ..._api.functions import RemoteFunction
from ..._api.pace import Pace
from ..._api.streams import ObjectRefGenerator
from ..._execution import runner
from ..._execution.asking import Line
from ..._execution.batches import Done
from ..._execution.leftovers import cleaner
from ..._execution.results import Final
from ..._refs import ObjectRef
from ..transfer.outcomes import Outcome
from ..transfer.parcels import Parcel
from . import body
from .course import Request, Variables

Point = tuple[int, Variables]  # with its number
Ended = dict[int, ObjectRef]  # points, by their places in the sweep
_MOST_POINTS = 256  # in a batch


class Orders(NamedTuple):
    """What the kernel tells a leader."""

    cell: int
    line: Line
    request: ObjectRef
    inputs: ObjectRef
    surroundings: ObjectRef  # the kernel's, at the submission
    options: dict[str, Any]  # of a point
    points: list[Point]
    outlives_failures: bool

    def batch_task(self) -> RemoteFunction:
        return RemoteFunction(run_batch, {"max_retries": 0, "own_streams": True}).options(**self.options)


class News(NamedTuple):
    """What a leader tells the kernel."""

    ended: Ended
    batches: list[ObjectRef]  # that are under way


class Claims(NamedTuple):
    """A file to which a batch appends a byte before each point. Any byte of the leader's closes it."""

    path: str

    def _append(self) -> int:
        """Returns how many bytes came before."""
        with open(self.path, "ab", buffering=0) as file:
            file.write(b".")
            return file.tell() - 1

    def claim(self, index: int) -> bool:
        """A batch begins its first point whatever the answer."""
        try:
            return self._append() == index
        except OSError:
            return False

    def close(self) -> int:
        """Returns how many points the batch has claimed."""
        return self._append()

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self.path)


def run_batch(
    request: Request, inputs: list[ObjectRef], points: Sequence[Point], budget: float, claims: Claims
) -> Generator[Outcome | Parcel, None, Final]:
    """The inputs come as a ref, since each point needs a reading of its own."""
    assert runner.current is not None
    begin = time.perf_counter()
    objects.wait(inputs)
    start, done = time.perf_counter(), 0
    for number, variables in points:
        if done and (cleaner.is_spoiled or time.perf_counter() - start > budget):
            break
        if len(points) > 1 and not claims.claim(done) and done:
            break
        own = dataclasses.replace(request, task=number, point=variables)
        try:
            with runner.current.part(number):
                outcome = body.run(own, inputs[0]._runtime.read(inputs[0]))
        except StopIteration as error:
            return Final(None, error)
        yield outcome
        del outcome
        done += 1
    return Final(Done(done, time.perf_counter() - start, None, start - begin))


def lead(orders: Orders, *awaited: object) -> Generator[News, None, Final]:
    """It ends with an outcome that only leads to those of the points, or with the error that has ended the sweep."""
    leader = _Leader(orders)
    yield from leader.run()
    if leader.error is not None:
        if orders.outlives_failures:
            return Final(Outcome())
        if isinstance(leader.error, StopIteration):
            return Final(None, leader.error)
        raise leader.error
    sources = {(orders.cell, place + 1): ref for place, ref in leader.ended.items()}
    return Final(Outcome(sources=sources, draws=objects.get(leader.ended[0]).draws))


class _Sent:
    """What the leader knows of a batch that is under way."""

    def __init__(self, stream: ObjectRefGenerator, first: int, claims: Claims) -> None:
        self._stream, self.claims = stream, claims
        self.place = first  # of the next point to end
        self._claimed = 0  # at the last look

    def take_outcomes(self, has_ended: bool) -> Ended:
        ended = {}
        while has_ended or self._stream.next_ready():
            ref = next(self._stream, None)
            if ref is None or ref == self._stream.completed():  # the second stands for its error
                break
            ended[self.place] = ref
            self.place += 1
        return ended

    def is_stuck(self) -> bool:
        """It has begun a point, but none since the last look."""
        before, self._claimed = self._claimed, self.claims.size()
        return 0 < before == self._claimed


class _Leader:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._runtime, self._task = orders, lifecycle.runtime(), orders.batch_task()
        engines = engines_for(self._runtime, demand := self._task._plan.demand)
        pace = Pace(engines, _MOST_POINTS)
        self._batcher = Batcher(self._runtime, Slices(orders.points), self._submit, engines, pace, lambda done: None)
        self._batcher.demand, self._batcher.outlives_errors = demand, True
        self.ended: Ended = {}
        self.error: Exception | None = None

    def _submit(self, batch: Batch) -> ObjectRef:
        orders = self._orders
        claims = Claims(orders.line.path(f"{batch.first}.claims"))
        arguments = orders.request, [orders.inputs], batch.items, batch.budget, claims
        call = self._task._call(self._runtime, arguments, {})
        call.surroundings, batch.size = orders.surroundings, call.arguments.size
        stream: ObjectRefGenerator = calls.submit(self._runtime, call)
        batch.kept = _Sent(stream, batch.first, claims)
        return stream.completed()

    def run(self) -> Iterator[News]:
        next_look, last = time.monotonic() + waiting.SLICE, News({}, [])
        with self._batcher as batcher:
            while batcher.has_more() and not self._must_end():
                ended = {place: ref for batch in batcher.take_ended() for place, ref in self._close(batch).items()}
                if time.monotonic() > next_look or self._must_end():
                    next_look = time.monotonic() + waiting.SLICE
                    for batch in batcher.flying.values():
                        ended.update(self._look_at(batch))
                self.ended.update(ended)
                if ended or list(batcher.flying) != last.batches:
                    yield (last := News(ended, list(batcher.flying)))

    def _must_end(self) -> bool:
        return self.error is not None and not self._orders.outlives_failures

    def _look_at(self, batch: Batch) -> Ended:
        """A slow point must neither hide those before it, nor hold up those behind it."""
        sent: _Sent = batch.kept
        if sent.is_stuck() and sent.claims.size() < len(batch.items):
            self._batcher.take_back(batch, sent.claims.close())
        return sent.take_outcomes(has_ended=False)

    def _close(self, batch: Batch) -> Ended:
        if batch.ref is None:  # it could not be submitted
            assert batch.error is not None
            raise batch.error
        sent: _Sent = batch.kept
        ended = sent.take_outcomes(has_ended=True)
        sent.claims.remove()
        if batch.error is not None:
            self.error = self.error or batch.error
            # An engine that dies after its last point has failed none but that one.
            failed = min(sent.place, batch.first + len(batch.items) - 1)
            ended[failed] = batch.ref
            self._batcher.take_back(batch, failed + 1 - batch.first)
        return ended
