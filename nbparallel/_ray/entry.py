"""What Ray runs: one function for all tasks, and one class each for plain and for async actors."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Any

from . import wire
from .engine import Engine, begin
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


class AsyncHost:
    def __init__(self, *job: Any) -> None:
        self._creation: tuple[Engine, Work] | None = _begin(*job)
        self._born: asyncio.Future[tuple[Any, ...]]

    async def ready(self) -> tuple[Any, ...]:
        """The constructor runs on the event loop, so that it can start tasks there."""
        if self._creation is not None:
            (engine, work), self._creation = self._creation, None
            self._born = asyncio.ensure_future(engine.call_async(work))
        return await asyncio.shield(self._born)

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
