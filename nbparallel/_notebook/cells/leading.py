"""The engines' side of a long sweep, whose points travel in batches. `batched.py` is the kernel's side.

A *leader* task runs the batcher, so the sweep advances while the kernel is busy. A batch is a generator task that
yields each point's outcome. So every point has a ref of its own as soon as it has ended, and a crash takes none
that has finished. A point that fails, fails its batch: the batch's ref is then that point's, and the points behind
it are sent again.
"""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

from ..._api import calls, lifecycle, objects, waiting
from ..._api.batching import Batch, Batcher, Slices, engines_for
from ..._api.functions import RemoteFunction
from ..._api.pace import Pace
from ..._api.streams import ObjectRefGenerator
from ..._execution import runner
from ..._execution.batches import Done
from ..._execution.leftovers import cleaner
from ..._execution.results import Final
from ..._refs import ObjectRef
from ..transfer.outcomes import Outcome
from ..transfer.parcels import Parcel
from . import body
from .course import Request, Variables

Point = tuple[int, Variables]  # with its number
News = dict[int, ObjectRef]  # for points that have ended, by their places in the sweep
_MOST_POINTS = 256  # in a batch


class Orders(NamedTuple):
    """What the kernel tells a leader."""

    cell: int
    request: ObjectRef
    inputs: ObjectRef
    surroundings: ObjectRef  # the kernel's, at the submission
    options: dict[str, Any]  # of a point
    points: list[Point]
    outlives_failures: bool


def lead(orders: Orders, *awaited: object) -> Generator[News, None, Final]:
    """It ends with an outcome that only leads to those of the points, or with the error that has ended the sweep."""
    leader = _Leader(orders)
    yield from leader.run()
    if leader.error is not None:
        if orders.outlives_failures:
            return Final(Outcome())
        raise leader.error
    refs = [leader.refs[place] for place in range(len(orders.points))]
    sources = {(orders.cell, task): ref for task, ref in enumerate(refs, 1)}
    return Final(Outcome(sources=sources, draws=objects.get(refs[0]).draws))


def run_batch(
    request: Request, inputs: list[ObjectRef], points: Sequence[Point], budget: float
) -> Generator[Outcome | Parcel, None, Final]:
    """The inputs come as a ref, since each point needs a reading of its own."""
    assert runner.current is not None
    begin = time.perf_counter()
    objects.wait(inputs)
    start, done = time.perf_counter(), 0
    for number, variables in points:
        if done:
            runner.current.end_call()
            if cleaner.is_spoiled or time.perf_counter() - start > budget:
                break
            runner.current.prepare_again()
        own = dataclasses.replace(request, task=number, point=variables)
        yield body.run(own, inputs[0]._runtime.read(inputs[0]))
        done += 1
    return Final(Done(done, time.perf_counter() - start, None, start - begin))


class _Leader:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._runtime = orders, lifecycle.runtime()
        self._task = RemoteFunction(run_batch, {"max_retries": 0, "own_streams": True}).options(**orders.options)
        engines = engines_for(self._runtime, demand := self._task._plan.demand)
        pace = Pace(engines, _MOST_POINTS)
        self._batcher = Batcher(self._runtime, Slices(orders.points), self._submit, engines, pace, lambda done: None)
        self._batcher.demand, self._batcher.outlives_errors = demand, True
        self.refs: News = {}
        self.error: Exception | None = None

    def _submit(self, batch: Batch) -> ObjectRef:
        orders = self._orders
        call = self._task._call(self._runtime, (orders.request, [orders.inputs], batch.items, batch.budget), {})
        call.surroundings, batch.size = orders.surroundings, call.arguments.size
        stream: ObjectRefGenerator = calls.submit(self._runtime, call)
        batch.kept = _Reading(stream, batch.first)
        return stream.completed()

    def run(self) -> Iterator[News]:
        next_look = time.monotonic() + waiting.SLICE
        with self._batcher as batcher:
            while batcher.has_more() and not self._must_end():
                news = {place: ref for batch in batcher.take_ended() for place, ref in self._all_of(batch).items()}
                if time.monotonic() > next_look or self._must_end():  # a slow point must not hide those before it
                    next_look = time.monotonic() + waiting.SLICE
                    for batch in batcher.flying.values():
                        news.update(batch.kept.so_far())
                if news:
                    self.refs.update(news)
                    yield news

    def _must_end(self) -> bool:
        return self.error is not None and not self._orders.outlives_failures

    def _all_of(self, batch: Batch) -> News:
        if batch.ref is None:  # it could not be submitted
            assert batch.error is not None
            raise batch.error
        reading: _Reading = batch.kept
        news = reading.rest()
        if batch.error is not None:
            self.error = self.error or batch.error
            # An engine that dies after its last point has failed none but that one.
            last = min(reading.place, batch.first + len(batch.items) - 1)
            news[last] = batch.ref
            self._batcher.send_again(batch, last + 1 - batch.first)
        return news


class _Reading:
    """The outcomes that one batch has yielded."""

    def __init__(self, stream: ObjectRefGenerator, first: int) -> None:
        self._stream, self.place = stream, first  # of the next point

    def so_far(self) -> News:
        return self._placed(iter(lambda: next(self._stream) if self._stream.next_ready() else None, None))

    def rest(self) -> News:
        return self._placed(self._stream)

    def _placed(self, refs: Iterator[ObjectRef]) -> News:
        news = dict(enumerate((ref for ref in refs if ref != self._stream.completed()), self.place))
        self.place += len(news)
        return news
