"""What Ray runs: one function for all tasks, and one class each for plain and for async actors."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Any

from .._futures import running_future
from . import wire
from .engine import Engine, begin, shut_down_actor
from .engine_client import Work
from .launcher import Entries


def _begin(encoded: bytes, *further: Any) -> tuple[Engine, Work]:
    return begin(wire.decode_job(encoded), further, ENTRIES)


def run(*job: Any) -> tuple[Any, ...]:
    engine, work = _begin(*job)
    return engine.call(work)


def run_stream(*job: Any) -> Iterator[Any]:
    engine, work = _begin(*job)
    yield from engine.stream(work)


class Host:
    def __init__(self, *job: Any) -> None:
        # An error waits for `ready`, since Ray would keep only its text.
        engine, work = _begin(*job)
        self._born = engine.call(work)

    def ready(self) -> tuple[Any, ...]:
        return self._born

    def call(self, *job: Any) -> tuple[Any, ...]:
        return run(*job)

    def stream(self, *job: Any) -> Iterator[Any]:
        yield from run_stream(*job)

    def __ray_shutdown__(self) -> None:
        shut_down_actor()


class AsyncHost:
    def __init__(self, *job: Any) -> None:
        self._creation = [_begin(*job)]
        self._born = running_future()  # not one of asyncio's, since each concurrency group has its own event loop

    async def ready(self) -> tuple[Any, ...]:
        """The constructor runs on the event loop, so that it can start tasks there."""
        try:
            engine, work = self._creation.pop()
        except IndexError:
            pass
        else:
            self._constructing = asyncio.ensure_future(engine.call_async(work))
            self._constructing.add_done_callback(self._pass_on)
        born: tuple[Any, ...] = self._born.result() if self._born.done() else await asyncio.wrap_future(self._born)
        return born

    def _pass_on(self, constructing: asyncio.Future[Any]) -> None:
        try:
            self._born.set_result(constructing.result())
        except BaseException as error:
            self._born.set_exception(error)

    def __ray_shutdown__(self) -> None:
        shut_down_actor()

    async def call(self, *job: Any) -> tuple[Any, ...]:
        await AsyncHost.ready(self)
        engine, work = _begin(*job)
        return await engine.call_async(work)

    async def stream(self, *job: Any) -> AsyncIterator[Any]:
        await AsyncHost.ready(self)
        engine, work = _begin(*job)
        async for part in engine.stream_async(work):
            yield part


ENTRIES = Entries(run, run_stream, Host, AsyncHost)
