"""`concurrent.futures` on the engines."""

from __future__ import annotations

import concurrent.futures
import contextlib
import contextvars
import functools
import math
import threading
import time
import types
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .._api import calls, frontend, lifecycle, waiting
from .._api import options as checks
from .._api.functions import RemoteFunction, name_of
from .._refs import ObjectRef
from .._threads import run_soon
from ..exceptions import NbparallelError

_T = TypeVar("_T")
_MOST_FUNCTIONS = 64


def _call(function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
    return function(*args, **kwargs)


def _started(refs: list[ObjectRef]) -> set[int]:
    """The ids of those whose tasks are running or have ended."""
    ids = {ref._id for ref in refs}
    with contextlib.suppress(NbparallelError):
        rows = refs[0]._runtime.query("explain", ids=list(ids)) if refs else ()
        ids -= {int(row["id"], 16) for row in rows if row["state"] == "waiting"}
    return ids


def _stop(ref: ObjectRef | None) -> None:
    if ref is not None:
        with contextlib.suppress(NbparallelError):
            ref._runtime.cancel(ref, "escalate", recursive=True)


class TaskFuture(concurrent.futures.Future[_T]):
    """Only the runtime knows whether a task has started, so `running` and `cancel` ask it."""

    ref: ObjectRef | None = None  # while it is with the runtime
    _told = False

    def running(self) -> bool:
        ref = self.ref
        return ref is not None and not self.done() and bool(_started([ref])) and not self.done()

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
            _stop(self.ref)
        return True

    def result(self, timeout: float | None = None) -> _T:
        ref, deadline = self.ref, time.monotonic() + (math.inf if timeout is None else timeout)
        if ref is not None:  # a wait of ours, so that Stop and the panel work as they do in `get`
            with waiting.Wait(ref._runtime, [ref]) as meanwhile:
                while not self.done() and (left := deadline - time.monotonic()) > 0:
                    if not concurrent.futures.wait([self], min(left, waiting.SLICE)).done:
                        with contextlib.suppress(NbparallelError):  # the future will have that error
                            meanwhile()
        return super().result(None if timeout is None else max(0, deadline - time.monotonic()))


class Executor(concurrent.futures.Executor):
    """A `concurrent.futures.Executor` whose calls are tasks. `options` are a task's, such as `num_gpus`.

    `max_workers` limits how many of its calls run at a time. Shutting it down leaves the runtime running.
    """

    def __init__(self, max_workers: int | None = None, **options: Any) -> None:
        self._limit = math.inf if max_workers is None else checks.whole("max_workers", max_workers, least=1)
        self._options = checks.merged({}, checks.check(options, checks.TASK, "an Executor"))
        if self._options.get("num_returns", 1) != 1:
            raise ValueError("An Executor's calls have one result each, so it cannot take num_returns.")
        self._task_for = functools.lru_cache(_MOST_FUNCTIONS)(self._make_task)
        self._lock = threading.RLock()
        self._unfinished: dict[TaskFuture[Any], None] = {}
        self._backlog: deque[Callable[[], bool]] = deque()
        self._in_flight = 0
        self._closed = False

    def _make_task(self, function: Callable[..., Any], name: str) -> RemoteFunction:
        return RemoteFunction(function, {"name": name, **self._options})

    def submit(self, fn: Callable[..., _T], /, *args: Any, **kwargs: Any) -> concurrent.futures.Future[_T]:
        """Submit `fn(*args, **kwargs)`. As in a process pool, what cannot be pickled fails the future."""
        if isinstance(fn, RemoteFunction):
            raise TypeError(
                f"submit() takes a plain function. Call {name_of(fn)}.remote(...), or pass its __wrapped__."
            )
        if not callable(fn):
            raise TypeError(f"submit() takes a function first, not {type(fn).__name__}.")
        future: TaskFuture[_T] = TaskFuture()
        scope = contextvars.copy_context()
        scope.run(frontend.chosen_origin.set, frontend.origin(lifecycle.runtime()))
        with self._lock:
            if self._closed:
                raise RuntimeError("cannot schedule new futures after shutdown")
            self._unfinished[future] = None
            self._backlog.append(functools.partial(scope.run, self._launch, future, fn, args, kwargs))
            future.add_done_callback(self._forget)
            self._advance()
        return future

    def _forget(self, future: Any) -> None:
        self._unfinished.pop(future, None)

    def _advance(self) -> None:
        while self._backlog and self._in_flight < self._limit:
            self._in_flight += self._backlog.popleft()()

    def _launch(self, future: TaskFuture[Any], fn: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        if future.done():
            return False
        # A function is stored once. A method or a callable object has state, which each call must see afresh.
        if type(fn) is not types.FunctionType or calls.is_generator(fn):
            task, args = self._task_for(_call, name_of(fn)), (fn, *args)
        else:
            task = self._task_for(fn, name_of(fn))
        try:
            ref = future.ref = task.remote(*args, **kwargs)
        except Exception as error:
            run_soon(functools.partial(_settle, future.set_exception, error))
            return False
        except BaseException:
            future.abandon()
            raise
        ref._runtime.on_ready(ref, lambda _: run_soon(functools.partial(self._finish, future, ref)))
        if future.cancelled():
            _stop(ref)
        return True

    def _finish(self, future: TaskFuture[Any], ref: ObjectRef) -> None:
        with self._lock:
            self._in_flight -= 1
            self._advance()
        try:
            _settle(future.set_result, None if future.done() else ref._runtime.read(ref))
        except Exception as error:
            _settle(future.set_exception, error)
        future.ref = None

    def _abort(self) -> None:
        """Cancel every unfinished call, running or not."""
        for future in reversed(list(self._unfinished)):
            future.abandon()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._closed, futures = True, list(self._unfinished)
        if cancel_futures:
            started = _started([ref for future in futures if (ref := future.ref)])
            for future in reversed(futures):
                if (ref := future.ref) is None or ref._id not in started:
                    future.abandon()
        if wait:
            self._await(futures)
            self._task_for.cache_clear()

    def _await(self, futures: Iterable[TaskFuture[Any]]) -> None:
        try:
            for future in futures:
                while not concurrent.futures.wait([future], waiting.SLICE).done:
                    frontend.active.meanwhile()
        except KeyboardInterrupt:
            self._abort()
            raise

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is KeyboardInterrupt:
            self._abort()
        self.shutdown()


def _settle(setter: Callable[[Any], None], value: object) -> None:
    with contextlib.suppress(concurrent.futures.InvalidStateError):  # it has been cancelled
        setter(value)
