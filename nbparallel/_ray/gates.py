"""Calls that only have to come after others.

Ray has one kind of dependency: it fetches the value, and a crash or a cancellation crosses it. So a call with
`after` depends on a *gate* in their place. A gate is a call on a small actor, the *keeper*, which returns when
the submitter says so. Ray then does the waiting as for any argument: no worker is held, and an actor's calls
keep their order.

The submitter opens a gate once all of the refs have ended, or once the call is cancelled. In that case the gate
returns the cancellation, so the call cannot run even if its engine has not heard the order yet.
"""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections import defaultdict
from typing import Any

import ray

from . import nodes, values, wire
from .table import Table
from .values import Slot

_MOST_GATES = 1 << 30  # Ray counts `open` against the same limit as the waits that it would end


class Keeper:
    def __init__(self) -> None:
        self._verdicts: defaultdict[int, asyncio.Future[bytes]] = defaultdict(asyncio.Future)

    async def wait(self, task: int) -> bytes:
        verdict = await self._verdicts[task]
        del self._verdicts[task]
        return verdict

    async def open(self, task: int, verdict: bytes) -> None:
        self._verdicts[task].set_result(verdict)


class Gates:
    """The gates of one submitter. Its keeper starts with the first."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._keeper: wire.RayActor = None
        self._starting = threading.Lock()
        self._shut: set[int] = set()

    def add(self, task: int, after: list[Slot]) -> wire.RayRef:
        """The argument that holds the task back."""
        with self._starting:
            if self._keeper is None:
                keeper: Any = ray.remote(Keeper)
                here = nodes.on_node(ray.get_runtime_context().get_node_id())
                self._keeper = keeper.options(max_concurrency=_MOST_GATES, **here).remote()
        self._shut.add(task)
        gate = self._keeper.wait.remote(task)

        def open_if_all_have_ended() -> None:
            if all(slot.outcome is not None for slot in reversed(after)):
                self.open(task)

        for slot in after:
            self._table.on_ready(slot, open_if_all_have_ended)
        return gate

    def open(self, task: int, error: wire.Outcome | None = None) -> None:
        """Let the task run, or end with the error. Only the first time counts."""
        with contextlib.suppress(KeyError):
            self._shut.remove(task)
            self._keeper.open.remote(task, values.NONE if error is None else values.stored_failure(error))

    def close(self) -> None:
        self._shut.clear()
        keeper, self._keeper = self._keeper, None
        if keeper is not None and ray.is_initialized():
            ray.kill(keeper)
