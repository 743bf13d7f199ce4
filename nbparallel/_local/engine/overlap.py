"""Calls that overlap: on threads, or on an event loop if the actor has async methods."""

from __future__ import annotations

import contextvars
import inspect
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol

from ..._execution import context, results, runner
from ..._runtime import STREAM, ActorPlan
from .. import wire

if TYPE_CHECKING:
    import asyncio

Stored = tuple[tuple[wire.Payload, ...], object]  # a call's outcomes, and what must live until the hub has them


class Steps(Protocol):
    """What overlapping calls share with those of the engine's main loop."""

    runner: runner.Runner
    cancelled: deque[int]

    def arguments(self, run: wire.Run) -> tuple[Sequence[Any], dict[str, Any]]: ...
    def stream(self, run: wire.Run, items: Iterator[Any], first: int = 0) -> None: ...
    def store_results(self, run: wire.Run, value: object) -> Stored: ...
    def fail(self, run: wire.Run, start: float, error: BaseException) -> None: ...
    def report(self, run: wire.Run, start: float, stored: Stored) -> None: ...


class Overlap:
    """The hub sends no more calls at a time than the actor allows. Each concurrency group has its own threads."""

    def __init__(self, loop: Steps, plan: ActorPlan) -> None:
        self._engine = loop
        self.is_async = plan.is_async
        self._running: dict[int, asyncio.Task[None]] = {}
        groups = {"": plan.max_concurrency, **dict(plan.groups)}
        if plan.is_async:
            import asyncio

            self._events = {group: asyncio.new_event_loop() for group in groups}
            for events in self._events.values():
                threading.Thread(target=events.run_forever, name="nbparallel-actor", daemon=True).start()
        else:
            self._threads = {group: ThreadPoolExecutor(count, "nbparallel-actor") for group, count in groups.items()}

    def construct(self, cls: type, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        """On the event loop, so that the constructor can start tasks on it."""
        import asyncio

        async def build() -> None:
            if (pending := self._engine.runner.construct(cls, args, kwargs)) is not None:
                await pending

        built: Future[None] = asyncio.run_coroutine_threadsafe(build(), self._events[""])
        built.result()

    def start(self, run: wire.Run) -> None:
        call = context.latest = context.Running(run.task, run.plan.name, run.origin)
        try:
            function = self._engine.runner.prepare(run.plan, run.code, run.surroundings)
        except Exception as error:
            self._engine.fail(run, time.time(), error)
            return
        scope = contextvars.copy_context()
        scope.run(context.running.set, call)
        if self.is_async:
            self._events[run.plan.group].call_soon_threadsafe(self._start_task, run, function, context=scope)
        else:
            self._threads[run.plan.group].submit(scope.run, self._run_on_thread, run, function)

    def cancel(self, task: int) -> None:
        """A thread cannot be interrupted; its call runs on, and its result is dropped."""
        if (running := self._running.get(task)) is not None:  # one that starts later sees that it is cancelled
            running.get_loop().call_soon_threadsafe(running.cancel)

    def _start_task(self, run: wire.Run, function: Any) -> None:
        self._events[run.plan.group].create_task(self._run_async(run, function))

    def _run_on_thread(self, run: wire.Run, function: Any) -> None:
        engine, start = self._engine, time.time()
        try:
            try:
                args, kwargs = engine.arguments(run)
                value = runner.run_to_end(function(*args, **kwargs))
                if run.plan.returns == STREAM:
                    engine.stream(run, runner.items_of(value, run.plan))
                stored = engine.store_results(run, value)
            finally:
                engine.runner.end_call()
            engine.report(run, start, stored)
        except BaseException as error:
            self._fail(run, start, error)

    async def _run_async(self, run: wire.Run, function: Any) -> None:
        import asyncio

        engine, start = self._engine, time.time()
        try:
            self._running[run.task] = asyncio.current_task()  # type: ignore[assignment]
            if run.task in engine.cancelled:
                raise asyncio.CancelledError
            try:
                stored = engine.store_results(run, await self._call_async(run, function))
            finally:
                engine.runner.end_call()
            engine.report(run, start, stored)
        except BaseException as error:
            self._fail(run, start, error)
        finally:
            del self._running[run.task]

    async def _call_async(self, run: wire.Run, function: Any) -> object:
        args, kwargs = self._engine.arguments(run)
        value = function(*args, **kwargs)
        if inspect.iscoroutine(value):
            value = await value
        if run.plan.returns == STREAM and inspect.isasyncgen(value):
            index = 0
            async for item in value:
                self._engine.stream(run, iter([item]), index)
                index += 1
        elif run.plan.returns == STREAM:
            self._engine.stream(run, runner.items_of(value, run.plan))
        elif run.plan.yields and inspect.isasyncgen(value):
            return await results.gathered(value, run.plan)
        return value

    def _fail(self, run: wire.Run, start: float, error: BaseException) -> None:
        if isinstance(error, runner.ActorExit):  # the hub has been told, and ends the main loop
            return
        if isinstance(error, SystemExit) and not run.plan.catches_exit:
            os._exit(error.code if isinstance(error.code, int) else 0)
        self._engine.fail(run, start, error)
