"""A Ray worker as an engine: it runs a call, and returns a receipt and the results. Errors are results too."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would try to make an enum of each answer
import asyncio
import contextlib
import functools
import inspect
import itertools
import os
import signal
import sys
import threading
import time
import types
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

import ray
from ray._private import state

from .. import _runtime
from .._execution import context, interrupts, runner
from .._execution.results import gathered, kept_results
from .._hardware.limits import usable_cpus
from .._pickling import Packed, classes
from .._pickling.packed import from_bytes
from .._runtime import STREAM, Demand
from .._threads import new_lock
from ..exceptions import EngineCrashedError, TaskError
from . import faults, nodes, values, wire
from .engine_client import EngineClient, Work
from .launcher import Entries
from .values import Stored

_CARRIED = 8192  # bytes; a result up to this size is in the receipt as well

Results = list[tuple[Stored, wire.Outcome]]


class _Inherited(Exception):
    """The call cannot start. It ends with this error, which is a dependency's or its actor's."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored


class Engine:
    def __init__(self, runtime_id: str, entries: Entries) -> None:
        os.environ.setdefault("RAY_IGNORE_UNHANDLED_ERRORS", "1")
        sys.argv[:] = [""]
        self.client = _runtime.current = EngineClient(runtime_id, entries)
        self.client.on_forget = self._forget
        self._pid = os.getpid()
        self._runner = runner.Runner(self.client.place, self._fetch_code)
        self._preparing = new_lock()
        self._at_hand: dict[int, Stored] = {}
        self._demand: Demand | None = None
        self._surroundings = 0
        self._on_main_thread: Work | None = None
        self._interrupter = interrupts.interrupter()
        self._stillborn: wire.Outcome | None = None

    def _fetch_code(self, object_id: int) -> Packed:
        packed = values.fetch(self._at_hand[object_id], self.client.table.ref_for)
        if object_id != self._surroundings:
            return packed
        return self.client.baseline.add(packed)

    def _forget(self) -> None:
        if self._preparing.acquire(blocking=False):
            try:
                while self.client.forgotten and (self.client.place.actor or not self.client.running):
                    self._runner.forget(self.client.forgotten.popleft())
            finally:
                self._preparing.release()

    def _take_place(self, job: wire.Job) -> None:
        """Ray may hand one worker tasks of different sizes, and then an actor."""
        place, demand = self.client.place, job.plan.demand
        place.gpu_ids = list(ray.get_gpu_ids()) if demand.gpus else []
        place.env = {"CUDA_VISIBLE_DEVICES": ",".join(map(str, place.gpu_ids))}
        place.threads, place.most_threads, self._demand = max(1, int(demand.cpus)), 0, demand
        self._runner.forget(job.surroundings)  # so that they are applied afresh
        if job.actor is not None:
            place.actor_id, place.actor = job.task, job.actor
            if job.actor.max_restarts:
                place.restarts = state.actors(ray.get_runtime_context().get_actor_id())["NumRestarts"]
            classes.forget()
            self._runner = runner.Runner(place, self._fetch_code)

    def _count_spare_threads(self, demand: Demand) -> None:
        """Those of this node. Ray's figures lag, so a call whose own CPU they still miss gets one too many."""
        place, node = self.client.place, self.client.description["node"]
        cluster: Any = state
        total = cluster.total_resources_per_node().get(node, {}).get("CPU", 0)
        free = cluster.available_resources_per_node().get(node, {}).get("CPU", 0)
        place.most_threads = max(1, min(int(total), usable_cpus()))
        place.threads = max(1, int(place.most_threads - max(0, total - free - demand.cpus)))

    def _prepare(self, work: Work) -> tuple[Any, Sequence[Any], dict[str, Any]]:
        job, client = work.job, self.client
        code, surroundings, arguments, *inputs = work.values
        if self._stillborn is not None:
            raise _Inherited(values.stored_failure(self._stillborn))
        for index, value in enumerate(inputs):
            if value is None:  # the end of a stream
                value = inputs[index] = values.NONE
            content = values.content_of(value)
            client.table.mark = max(client.table.mark, content.mark)
            if content.error:
                raise _Inherited(value)
        if job.gated:
            inputs.pop()
        if job.plan.outlives_node:
            self._refuse_after_crash(job)
        with self._preparing:
            if not job.plan.method and (job.actor is not None or job.plan.demand != self._demand):
                self._take_place(job)
            if job.plan.demand.spare_threads:
                self._count_spare_threads(job.plan.demand)
            self._at_hand, self._surroundings = {job.code: code, job.surroundings: surroundings}, job.surroundings
            try:
                function = self._runner.prepare(job.plan, job.code, job.surroundings)
            finally:
                self._at_hand = {}
        adopt = client.table.ref_for
        packed = values.fetch(arguments, adopt)
        if job.apart:
            packed.buffers = buffers = list(packed.buffers)
            for index, (buffer,) in zip(job.apart, work.further, strict=True):
                buffers[index] = values.writable_copy(buffer)
        return function, *runner.load_arguments(packed, [values.fetch(value, adopt) for value in inputs], job.plan)

    def _refuse_after_crash(self, job: wire.Job) -> None:
        """Ray tries again after any death. If the earlier try's node still answers, it was the call that crashed."""
        earlier = self.client.link.ask("began", job.task, self.client.description["node"])
        if earlier is not None and nodes.answers(earlier):
            text = f"The engine running {job.plan.name} died, and no retry is left."
            raise _Inherited(values.stored_failure(wire.failure(EngineCrashedError, text)))

    def _invoke(self, work: Work) -> Any:
        if work.doom is not None:
            raise KeyboardInterrupt
        function, args, kwargs = self._prepare(work)
        if work.job.actor is not None:
            return self._runner.construct(function, args, kwargs)
        return function(*args, **kwargs)

    # Plain calls, on the main thread or on one of an actor's threads

    def _enter(self, work: Work) -> None:
        job = work.job
        call = context.latest = context.Running(job.task, job.plan.name, job.origin)
        if (actor := self.client.place.actor) is not None and not actor.sequential:
            context.running.set(call)
        self.client.enter(work)

    @contextlib.contextmanager
    def _interruptible(self, work: Work) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        try:
            self._on_main_thread, work.interrupt = work, interrupts.signal_main_thread
            if _signal.getsignal(signal.SIGINT) is not _on_signal:  # frameworks put in handlers of their own
                signal.signal(signal.SIGINT, _on_signal)
                signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])  # Ray starts its processes deaf to it
            yield
        finally:
            self._on_main_thread = work.interrupt = None

    def on_signal(self, frame: types.FrameType | None) -> None:
        """Ray's cancellation and our order both come here. Only the first is felt."""
        if os.getpid() != self._pid:
            raise KeyboardInterrupt
        work = self._on_main_thread
        if work is not None:
            plan = work.job.plan
            overdue = plan.timeout and time.time() - work.start > plan.timeout
            work.doom = work.doom or faults.stopped(plan.name, plan.timeout if overdue else 0)
            self._interrupter.strike(work.job.task, frame, functools.partial(self.client.interrupt, work.job.task))

    def call(self, work: Work) -> tuple[Any, ...]:
        self._enter(work)
        for attempt in itertools.count():
            try:
                try:
                    with self._interruptible(work):
                        value = runner.run_to_end(self._invoke(work))
                        results = runner.pack_results(value, work.job.plan)
                finally:
                    self._runner.end_call()
                return self._returned(work, results)
            except BaseException as error:
                if not self._should_retry(work, error, attempt):
                    return self._raised(work, error)
        raise AssertionError

    def stream(self, work: Work) -> Iterator[Any]:
        self._enter(work)
        sent = 0
        for attempt in itertools.count():
            try:
                try:
                    with self._interruptible(work):
                        all_items = runner.items_of(runner.run_to_end(self._invoke(work)), work.job.plan)
                    items = itertools.islice(all_items, sent, None)
                    while parts := self._next_item(work, items):
                        sent += 1
                        yield parts[0]  # not `yield from`, since Ray sends values in
                        yield parts[1]
                finally:
                    self._runner.end_call()
                end = self._returned(work, runner.pack_results(None, work.job.plan))
            except GeneratorExit:
                self.client.leave(work)
                raise
            except BaseException as error:
                if self._should_retry(work, error, attempt):
                    continue
                end = self._raised(work, error)
            yield _stream_end(end[0])
            return

    def _next_item(self, work: Work, items: Iterator[Any]) -> tuple[Any, ...]:
        with self._interruptible(work):
            if work.doom is not None:
                raise KeyboardInterrupt
            taken = list(itertools.islice(items, 1))
        return self._item(work, taken[0]) if taken else ()

    # Calls on an async actor's event loop

    def _enter_async(self, work: Work) -> None:
        self._enter(work)
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        if task is not None:
            work.interrupt = lambda: loop.call_soon_threadsafe(lambda: work.interrupt and task.cancel())

    async def call_async(self, work: Work) -> tuple[Any, ...]:
        self._enter_async(work)
        for attempt in itertools.count():
            try:
                value = self._invoke(work)
                value = await value if inspect.iscoroutine(value) else value
                if work.job.plan.yields and inspect.isasyncgen(value):
                    value = await gathered(value, work.job.plan)
                self._runner.end_call()
                return self._returned(work, runner.pack_results(value, work.job.plan))
            except BaseException as error:
                if not self._should_retry(work, error, attempt):
                    return self._raised(work, error)
        raise AssertionError

    async def stream_async(self, work: Work) -> AsyncIterator[Any]:
        self._enter_async(work)
        call = context.running.get()
        try:
            value = self._invoke(work)
            value = await value if inspect.iscoroutine(value) else value
            async for item in value if inspect.isasyncgen(value) else _as_async(runner.items_of(value, work.job.plan)):
                for part in self._item(work, item):
                    yield part
                context.running.set(call)  # Ray may resume us in another context
            self._runner.end_call()
            end = self._returned(work, runner.pack_results(None, work.job.plan))
        except GeneratorExit:
            self.client.leave(work)
            raise
        except BaseException as error:
            end = self._raised(work, error)
        yield _stream_end(end[0])

    # Endings

    def _should_retry(self, work: Work, error: BaseException, attempt: int) -> bool:
        """Ray retries after a crash. It never sees an exception, so those are retried here."""
        plan = work.job.plan
        if work.doom or not plan.retry_on or 0 <= plan.max_retries <= attempt or isinstance(error, _Inherited):
            return False
        return isinstance(error, from_bytes(plan.retry_on))

    def _item(self, work: Work, item: object) -> tuple[Any, ...]:
        packed = runner.pack_value(item, work.job.plan)
        mark = self.client.settle_output(work.job.task)
        return self._parts(work, [values.store(packed, mark=mark)], mark, is_item=True)

    def _returned(self, work: Work, results: list[Packed]) -> tuple[Any, ...]:
        if work.doom is not None:
            raise KeyboardInterrupt
        mark = self._leave(work)
        return self._parts(work, [values.store(packed, mark=mark) for packed in results], mark)

    def _raised(self, work: Work, error: BaseException) -> tuple[Any, ...]:
        plan, mark = work.job.plan, self._leave(work)
        kept = [values.store(packed, mark=mark) for packed in kept_results(error) if work.doom is None]
        if isinstance(error, runner.ActorExit):
            ray.actor.exit_actor()  # type: ignore[no-untyped-call, unused-ignore]
        if isinstance(error, SystemExit) and not plan.catches_exit:
            os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
        if isinstance(error, asyncio.CancelledError) and (actor := self.client.place.actor) and actor.is_async:
            work.doom = work.doom or faults.stopped(plan.name)
        if work.doom is not None:
            stored: Stored = values.stored_failure(work.doom)
            outcome = work.doom
        elif isinstance(error, _Inherited):
            stored, content = error.stored, values.content_of(error.stored)
            outcome = wire.Outcome(content.error, content.summary)
        else:
            stored, outcome = values.store(runner.pack_failure(error, plan)[0], TaskError.__name__, mark)
        if work.job.actor is not None:
            self._stillborn = faults.stillborn(plan.name, outcome.summary)
        if plan.returns == STREAM and not values.is_own_error(outcome):
            outcome.content = values.as_bytes(stored)
        parts = self._parts(work, [*kept, (stored, outcome)], mark)
        return *parts, *[stored] * (plan.returns - len(kept) - 1)

    def _leave(self, work: Work) -> int:
        if os.getpid() != self._pid:  # the task forked, and the child has come back here
            os._exit(0)
        self.client.leave(work)
        return self.client.settle_output(work.job.task)

    def _parts(self, work: Work, results: Results, mark: int, is_item: bool = False) -> tuple[Any, ...]:
        for stored, outcome in results:
            if type(stored) is bytes and len(stored) <= _CARRIED:
                outcome.content = stored
        outcomes = [outcome for _, outcome in results]
        receipt = wire.Receipt(outcomes, self.client.number, work.start, time.time(), mark, is_item)
        return wire.encode(receipt), *[stored for stored, _ in results]


async def _as_async(items: Iterator[Any]) -> AsyncIterator[Any]:
    for item in items:
        yield item


def _stream_end(receipt: bytes) -> bytes:
    if wire.decode_receipt(receipt).outcomes[0].error:
        raise faults.StreamFailed(receipt)
    return receipt


_engine: Engine | None = None


def _on_signal(number: int, frame: types.FrameType | None) -> None:
    if _engine is not None:
        _engine.on_signal(frame)


def shut_down_actor() -> None:
    if runner.current is not None:
        runner.current.shut_down_actor()


def begin(job: wire.Job, further: tuple[Any, ...], entries: Entries) -> tuple[Engine, Work]:
    global _engine
    if _engine is None:
        _engine = Engine(job.runtime, entries)
    return _engine, Work(job, further)
