"""What every blocking call shares: Stop, hooks, and a word when a wait may never end."""

from __future__ import annotations

import gc
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeVar

from .._futures import bell_for
from .._pickling.watch import clock
from .._refs import ObjectRef, Source
from . import frontend
from .options import number

_T = TypeVar("_T")
SLICE = 0.2  # seconds between calls of `meanwhile`
_FIRST_LOOK, _LATER_LOOKS = 1.0, 3.0
_MOST_EXPLAINED = 50


def seconds(timeout: object) -> float | None:
    return None if timeout is None or timeout == math.inf else number("timeout", timeout)


class Wait:
    """Wraps a wait for `refs`. `cancels` is False where Stop should end only the wait."""

    __slots__ = ("_cancels", "_next_look", "_refs", "_runtime", "_suspicious")

    def __init__(self, runtime: Source, refs: Iterable[ObjectRef], cancels: bool = True) -> None:
        self._runtime, self._refs, self._cancels = runtime, refs, cancels
        self._next_look = 0.0
        self._suspicious = False

    def __enter__(self) -> Callable[[], None]:
        return self.meanwhile

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        clock.waits += 1
        if kind is KeyboardInterrupt and self._cancels and not self._runtime.ended:
            frontend.active.stopped(self._runtime)

    def meanwhile(self) -> None:
        frontend.active.meanwhile()
        now = time.monotonic()
        self._next_look = self._next_look or now + _FIRST_LOOK
        if now >= self._next_look:
            self._next_look = now + _LATER_LOOKS
            self._look_for_stall()

    def _look_for_stall(self) -> None:
        pending = [ref._id for ref in self._refs if self._runtime.state(ref)[0] == "pending"]
        stalled = [row for row in self._runtime.query("explain", ids=pending[:_MOST_EXPLAINED]) if row["stalled"]]
        if stalled and not self._suspicious:
            self._suspicious, self._next_look = True, time.monotonic() + _FIRST_LOOK
            gc.collect()  # the actor's last handle may be in a cycle
        elif stalled:
            self._next_look = math.inf
            name, reason = stalled[0]["name"], stalled[0]["waiting_for"]
            cure = "that is removed" if "placement group" in reason else "such an actor ends"
            frontend.active.note(f"{name} is waiting for {reason}. It can start only once {cure}.")


def result_of(future: Future[_T], ref: ObjectRef) -> _T:
    with Wait(ref._runtime, [ref]) as meanwhile:
        bell = bell_for(future)
        while not bell.acquire(timeout=SLICE):
            meanwhile()
    return future.result()
