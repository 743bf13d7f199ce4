"""`concurrent.futures` on the engines."""

from __future__ import annotations

import atexit
import concurrent.futures
import contextvars
import functools
import math
import os
import threading
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from typing import Any, NamedTuple, TypeVar

from .._api import calls, frontend, lifecycle, waiting
from .._api import options as checks
from .._api.actors import ActorHandle
from .._api.functions import RemoteFunction, name_of
from .._refs import ObjectRef
from .._runtime import Runtime
from .._threads import new_lock, run_soon
from ..exceptions import ActorDiedError, RuntimeDiedError, TaskError
from . import sharing, workers
from .futures import TaskFuture, as_pools_raise, started, stop

_T = TypeVar("_T")
_MOST_FUNCTIONS = 64
_SHARES = 10_000  # into which the runtime can divide a CPU


def _call(function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
    return function(*args, **kwargs)


class _Request(NamedTuple):
    future: TaskFuture[Any]
    runtime: Runtime
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Executor(concurrent.futures.Executor):
    """A `concurrent.futures.Executor` whose calls are tasks. `options` are a task's, such as `num_gpus`.

    `max_workers` of its calls run at a time, and share the CPUs if those are fewer. With an `initializer` or
    `max_tasks_per_child`, they run on engines of its own. Shutting it down leaves the runtime running.
    """

    _is_awaited_at_exit = True

    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        *,
        max_tasks_per_child: int | None = None,
        **options: Any,
    ) -> None:
        if max_workers is not None and checks.whole("max_workers", max_workers, least=-(1 << 63)) < 1:
            raise ValueError(f"max_workers must be greater than 0, not {max_workers}.")
        self._limit = math.inf if max_workers is None else max_workers
        given = checks.merged({}, checks.check(options, checks.TASK, "an Executor"))
        if given.get("num_returns", 1) != 1:
            raise ValueError("An Executor's calls have one result each, so it cannot take num_returns.")
        self._options = {"max_retries": 0, **given, "catches_exit": True}
        self._task_for = functools.lru_cache(_MOST_FUNCTIONS)(self._make_task)
        self._lock = new_lock()
        self._unfinished: dict[TaskFuture[Any], None] = {}
        self._backlog: deque[Callable[[], None]] = deque()
        self._in_flight: set[TaskFuture[Any]] = set()
        self._closed = False
        self._broken = ""  # why it can run nothing more
        self._workers: workers.Workers | None = None
        self._lookout = sharing.Lookout()
        if initializer is not None or max_tasks_per_child is not None:
            self._use_own_workers(workers.starter(initializer, initargs), max_tasks_per_child)

    def _use_own_workers(self, start: Callable[[], object] | None, most_calls: int | None) -> workers.Workers:
        self._lookout.check_inherited(start, getattr(start, "args", ()))
        most = self._options.get("max_calls", 0)
        if most_calls is not None:
            most = checks.whole("max_tasks_per_child", most_calls, least=1)
        if self._limit == math.inf:
            self._limit = workers.slots_for(self._options)
        elif checks.demand(self._options, cpus=0).amounts():  # a worker beyond those would wait for ever
            self._limit = min(self._limit, workers.slots_for({"num_cpus": 0, **self._options}))
        self._workers = workers.Workers(start, most, self._options)
        return self._workers

    def _make_task(self, function: Callable[..., Any], name: str) -> RemoteFunction:
        return RemoteFunction(function, {"name": name, **self._share_of_cpus, **self._options})

    @functools.cached_property
    def _share_of_cpus(self) -> dict[str, float]:
        """Calls may wait for each other, so `max_workers` of them must run at once even on fewer CPUs."""
        if self._limit == math.inf:
            return {}
        share = lifecycle.runtime().query("resources")["total"].get("CPU", 0) / self._limit
        return {"num_cpus": math.floor(share * _SHARES) / _SHARES} if 0 < share < 1 else {}

    def submit(self, fn: Callable[..., _T], /, *args: Any, **kwargs: Any) -> TaskFuture[_T]:
        """Submit `fn(*args, **kwargs)`. As in a process pool, what cannot be pickled fails the future."""
        if isinstance(fn, RemoteFunction):
            raise TypeError(
                f"submit() takes a plain function. Call {name_of(fn)}.remote(...), or pass its __wrapped__."
            )
        if not callable(fn):
            raise TypeError(f"submit() takes a function first, not {type(fn).__name__}.")
        if _exit.has_passed:
            raise RuntimeError("cannot schedule new futures after interpreter shutdown")
        self._lookout.check_inherited(fn)
        self._lookout.check_arguments((*args, *kwargs.values()))
        future: TaskFuture[_T] = TaskFuture()
        scope, runtime = contextvars.copy_context(), lifecycle.runtime()
        scope.run(frontend.chosen_origin.set, frontend.origin(runtime))
        with self._lock:
            if self._broken:
                raise BrokenProcessPool(self._broken)
            if self._closed:
                raise RuntimeError("cannot schedule new futures after shutdown")
            future.add_done_callback(self._forget)
            try:
                self._unfinished[future] = None
                if self._is_awaited_at_exit:
                    _exit.add(future, runtime)
                request = _Request(future, runtime, fn, args, kwargs)
                self._backlog.append(functools.partial(scope.run, self._launch, request))
                self._advance()
            except KeyboardInterrupt:  # or `shutdown` would wait for a call that nothing launches
                future.abandon()
                raise
        return future

    def map(self, fn: Callable[..., _T], *iterables: Iterable[Any], chunksize: int = 1, **more: Any) -> Iterator[_T]:  # type: ignore[override, unused-ignore]
        """Each item is a task, whatever the `chunksize`."""
        checks.whole("chunksize", chunksize, least=1)
        return super().map(fn, *iterables, **more)

    def _forget(self, future: Any) -> None:
        self._unfinished.pop(future, None)
        _exit.futures.pop(future, None)

    def _advance(self) -> None:
        while self._backlog and len(self._in_flight) < self._limit:
            self._backlog.popleft()()
        if self._closed and not self._backlog and self._workers is not None:
            self._workers.close()

    def _launch(self, request: _Request) -> None:
        future = request.future
        if future.done():
            return
        try:
            self._in_flight.add(future)
            ref, worker = self._send(request)
            future.ref = ref
            ref._runtime.on_ready(ref, lambda _: run_soon(functools.partial(self._finish, future, ref, worker)))
        except KeyboardInterrupt:
            self._in_flight.discard(future)
            future.abandon()
            if threading.current_thread() is threading.main_thread():
                raise
        except BaseException as error:
            self._in_flight.discard(future)
            run_soon(functools.partial(future.settle, None, as_pools_raise(error)))
        else:
            if future.cancelled():
                stop(ref)

    def _send(self, request: _Request) -> tuple[ObjectRef, ActorHandle | None]:
        _, runtime, fn, args, kwargs = request
        if runtime.ended:  # or else the call would start a new one
            raise RuntimeDiedError(runtime.ended)
        if self._broken:
            raise BrokenProcessPool(self._broken)
        if self._workers is not None:
            return self._workers.call(fn, args, kwargs, name_of(fn))
        # A function is stored once. A method or a callable object has state, which each call must see afresh.
        if type(fn) is not types.FunctionType or calls.is_generator(fn):
            return self._task_for(_call, name_of(fn)).remote(fn, *args, **kwargs), None
        return self._task_for(fn, name_of(fn)).remote(*args, **kwargs), None

    def _finish(self, future: TaskFuture[Any], ref: ObjectRef, worker: ActorHandle | None) -> None:
        if worker is None:  # the next call need not wait for this one's value
            self._make_room(future)
        value, error = (None, None) if future.done() else _outcome(ref)
        if worker is not None and self._workers is not None:
            if isinstance(error, ActorDiedError) and not isinstance(error, TaskError):
                error = self._blame_initializer(worker) or error
            is_sound = not future.done() and (error is None or hasattr(error, "_original"))
            with self._lock:
                self._workers.give_back(worker, is_sound)
            self._make_room(future)
        future.ref = None
        future.settle(value, None if error is None else as_pools_raise(error))

    def _make_room(self, future: TaskFuture[Any]) -> None:
        with self._lock:
            self._in_flight.discard(future)
            self._advance()

    def _blame_initializer(self, worker: ActorHandle) -> BaseException | None:
        """A crash costs only its call. A failed initializer would fail again, so it breaks the whole pool."""
        cause = workers.start_failure(worker)
        if cause is None:
            return None
        self._broken = f"The pool's initializer failed, so it can run nothing. {type(cause).__name__}: {cause}"
        error = BrokenProcessPool(self._broken)
        error.__cause__ = cause
        return error

    def _abort(self) -> None:
        """Cancel every unfinished call, running or not."""
        for future in reversed(list(self._unfinished)):
            future.abandon()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._closed, futures = True, list(self._unfinished)
            self._advance()
        if cancel_futures:
            running = started([ref for future in futures if (ref := future.ref)])
            for future in reversed(futures):
                if (ref := future.ref) is None or ref._id not in running:
                    future.abandon()
        if wait:
            try:
                _await(futures)
            except KeyboardInterrupt:
                self._abort()
                raise
            self._task_for.cache_clear()

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is KeyboardInterrupt:
            self._abort()
        self.shutdown()


def _outcome(ref: ObjectRef) -> tuple[Any, BaseException | None]:
    try:
        return ref._runtime.read(ref), None
    except BaseException as error:
        if ref._runtime.ended or ref._runtime.state(ref)[0] != "ready":
            return None, error
        broken = BrokenProcessPool(f"The result of {ref._name} cannot be unpickled: {error!r}")
        broken.__cause__ = error
        return None, broken


def _await(futures: Iterable[TaskFuture[Any]]) -> None:
    for future in futures:
        while not future.ends_within(waiting.SLICE):
            frontend.active.meanwhile()


class _Exit:
    """Holds the interpreter until every call has ended, as the standard executors do.

    It waits twice: while threads can still be started, and again after the last thread, which may have submitted more.
    """

    def __init__(self) -> None:
        self.futures: dict[TaskFuture[Any], None] = {}
        self.has_passed = False
        self._runtime_id = ""

    def add(self, future: TaskFuture[Any], runtime: Runtime) -> None:
        self.futures[future] = None
        if self._runtime_id != runtime.description["id"]:  # the last to register is first, so we precede its shutdown
            self._runtime_id = runtime.description["id"]
            atexit.unregister(self._close)
            atexit.register(self._close)

    def wait(self) -> None:
        while pending := [future for future in list(self.futures) if not future.done()]:
            _await(pending)

    def _close(self) -> None:
        self.wait()
        self.has_passed = True


_exit = _Exit()
threading._register_atexit(_exit.wait)  # type: ignore[attr-defined]
os.register_at_fork(after_in_child=_exit.futures.clear)
