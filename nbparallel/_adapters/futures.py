"""The future of a call that an `Executor` has taken, and the errors that `concurrent.futures` programs expect."""

from __future__ import annotations

import concurrent.futures
import contextlib
import math
import time
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from .._api import waiting
from .._futures import StopSafeCondition
from .._refs import ObjectRef
from .._threads import Flag
from ..exceptions import (
    ActorDiedError,
    EngineCrashedError,
    NbparallelError,
    OutOfMemoryError,
    RuntimeDiedError,
    TaskError,
)

_T = TypeVar("_T")


class BrokenEngineError(BrokenProcessPool, EngineCrashedError):
    pass


class BrokenMemoryError(BrokenEngineError, OutOfMemoryError):
    pass


class BrokenRuntimeError(BrokenProcessPool, RuntimeDiedError):
    pass


def as_pools_raise(error: BaseException) -> BaseException:
    """A crash is a `BrokenProcessPool` too. `SystemExit` and its like, which `get` disarms, are themselves.

    A call's error has its own message and no more, since programs store and compare that.
    """
    if isinstance(error, TaskError):
        vars(error)["_remark"] = ""
        original: BaseException = vars(error).get("_original", error)
        return error if isinstance(error, type(original)) else original.with_traceback(error.__traceback__)
    if isinstance(error, OutOfMemoryError):
        return BrokenMemoryError(*error.args)
    if isinstance(error, EngineCrashedError | ActorDiedError):
        return BrokenEngineError(*error.args)
    return BrokenRuntimeError(*error.args) if isinstance(error, RuntimeDiedError) else error


def started(refs: list[ObjectRef]) -> set[int]:
    """The ids of those whose tasks are running or have ended."""
    ids = {ref._id for ref in refs}
    with contextlib.suppress(NbparallelError):
        rows = refs[0]._runtime.query("explain", ids=list(ids)) if refs else ()
        ids -= {int(row["id"], 16) for row in rows if row["state"] == "waiting"}
    return ids


def stop(ref: ObjectRef | None) -> None:
    if ref is not None:
        with contextlib.suppress(NbparallelError):
            ref._runtime.cancel(ref, "escalate", recursive=True)


class TaskFuture(concurrent.futures.Future[_T]):
    """Only the runtime knows whether a task has started, so `running` and `cancel` ask it."""

    ref: ObjectRef | None = None  # while it is with the runtime
    _told = False

    def __init__(self) -> None:
        super().__init__()
        self._condition = StopSafeCondition()
        self._ended = ended = Flag()
        self.add_done_callback(lambda _: ended.set())

    def ends_within(self, seconds: float) -> bool:
        """Stop is safe here, as in `futures.wait` it is not."""
        return self.done() or self._ended.wait(seconds)

    def running(self) -> bool:
        ref = self.ref
        return ref is not None and not self.done() and bool(started([ref])) and not self.done()

    def cancel(self) -> bool:
        return not self.running() and self.abandon()

    def abandon(self) -> bool:
        """Cancel it even if it is running."""
        if not super().cancel():
            return False
        with self._condition:
            told, self._told = self._told, True
        if not told:
            self.set_running_or_notify_cancel()  # for `wait` and `as_completed`
            stop(self.ref)
        return True

    def result(self, timeout: float | None = None) -> _T:
        ref, deadline = self.ref, time.monotonic() + (math.inf if timeout is None else timeout)
        if ref is not None:  # a wait of ours, so that Stop and the panel work as they do in `get`
            with waiting.Wait(ref._runtime, [ref]) as meanwhile:
                while not self.done() and (left := deadline - time.monotonic()) > 0:
                    if not self.ends_within(min(left, waiting.SLICE)):
                        with contextlib.suppress(NbparallelError):  # the future will have that error
                            meanwhile()
        return super().result(None if timeout is None else max(0, deadline - time.monotonic()))

    def settle(self, value: _T, error: BaseException | None = None) -> None:
        with contextlib.suppress(concurrent.futures.InvalidStateError):  # it has been cancelled
            if error is None:
                self.set_result(value)
            else:
                self.set_exception(error)
