"""`Pool`, as a thin layer over an `Executor` with workers of its own. Each chunk of items is one call."""

from __future__ import annotations

import concurrent.futures
import functools
import itertools
import math
import multiprocessing
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..._adapters import workers
from ..._adapters.executor import Executor
from ..._adapters.futures import TaskFuture
from ..._api import frontend, lifecycle, waiting
from ..._api import options as checks
from ..._api.functions import name_of
from ..._api.objects import get
from ..._threads import Flag
from ...exceptions import TaskCancelledError

__all__ = ["AsyncResult", "IMapIterator", "Pool", "PoolTaskError"]

_Callback = Callable[[Any], object] | None


class PoolTaskError(Exception):
    """What `imap` yields, as Ray's does, for an item whose call raised `underlying`."""

    def __init__(self, underlying: BaseException) -> None:
        super().__init__(underlying)
        self.underlying = underlying


def _map(function: Callable[..., Any], chunk: list[Any]) -> list[Any]:
    return [function(item) for item in chunk]


def _starmap(function: Callable[..., Any], chunk: list[Any]) -> list[Any]:
    return [function(*item) for item in chunk]


def _map_catching(function: Callable[..., Any], chunk: list[Any]) -> list[Any]:
    results = []
    for item in chunk:
        try:
            results.append(function(item))
        except Exception as error:
            results.append(PoolTaskError(error))
    return results


def _chunks(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(items, size)), [])


def _error_of(future: concurrent.futures.Future[Any]) -> BaseException | None:
    return TaskCancelledError("The pool was terminated.") if future.cancelled() else future.exception()


def _await(has_come: Callable[[float], bool], timeout: float | None) -> bool:
    """`has_come(seconds)` waits for at most that long."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while not has_come(max(0, min(waiting.SLICE, deadline - time.monotonic()))):
        if time.monotonic() >= deadline:
            return False
        frontend.active.meanwhile()
    return True


class AsyncResult:
    """The outcome of `apply_async` or `map_async`. It is ready once every call has ended, and a callback has run."""

    def __init__(
        self, futures: list[TaskFuture[Any]], is_single: bool, callback: _Callback, error_callback: _Callback
    ) -> None:
        self._futures, self._is_single = futures, is_single
        self._callback, self._error_callback = callback, error_callback
        self._missing, self._lock, self._ready = len(futures), threading.Lock(), Flag()
        self._value: Any = []
        self._error: BaseException | None = None
        for future in futures:
            future.add_done_callback(self._count)
        if not futures:
            self._ready.set()

    def _count(self, _: object) -> None:
        with self._lock:
            self._missing -= 1
            if self._missing:
                return
        try:
            self._error = next((e for e in map(_error_of, self._futures) if e is not None), None)
            if self._error is None:
                values = [future.result() for future in self._futures]
                self._value = values[0] if self._is_single else list(itertools.chain.from_iterable(values))
            if self._error is None and self._callback is not None:
                self._callback(self._value)
            elif self._error is not None and self._error_callback is not None:
                self._error_callback(self._error)
        finally:
            self._futures = []
            self._ready.set()

    def ready(self) -> bool:
        return self._ready.is_set()

    def successful(self) -> bool:
        if not self.ready():
            raise ValueError("This result is not ready.")
        return self._error is None

    def wait(self, timeout: float | None = None) -> None:
        _await(self._ready.wait, timeout)

    def get(self, timeout: float | None = None) -> Any:
        if not _await(self._ready.wait, timeout):
            raise multiprocessing.TimeoutError(f"The result was not ready after {timeout:g} s. The work goes on.")
        if self._error is not None:
            raise self._error
        return self._value

    def _get_or_abandon(self) -> Any:
        try:
            return self.get()
        except KeyboardInterrupt:
            for future in reversed(self._futures):
                future.abandon()
            raise


class IMapIterator:
    """Reads its input as its results are taken, so that may be endless."""

    def __init__(self, calls: Iterator[TaskFuture[Any]], ahead: int, is_ordered: bool) -> None:
        self._calls, self._is_ordered = calls, is_ordered
        self._pending: list[TaskFuture[Any]] = []
        self._results: deque[Any] = deque()
        self._one_has_ended = Flag()  # Stop inside `concurrent.futures.wait` would leave a future locked for good
        self._submit(ahead)

    def _submit(self, count: int | None) -> None:
        flag = self._one_has_ended
        for future in itertools.islice(self._calls, count):
            future.add_done_callback(lambda _: flag.set())
            self._pending.append(future)

    def _submit_rest(self) -> None:
        self._submit(None)

    def __iter__(self) -> IMapIterator:
        return self

    def next(self, timeout: float | None = None) -> Any:
        if not self._results:
            if not self._pending:
                raise StopIteration
            awaited = self._pending[:1] if self._is_ordered else self._pending

            def has_come(seconds: float) -> bool:
                self._one_has_ended.clear()
                if not any(future.done() for future in awaited):
                    self._one_has_ended.wait(seconds)
                return any(future.done() for future in awaited)

            if not _await(has_come, timeout):
                raise multiprocessing.TimeoutError(f"No result was ready after {timeout:g} s. The work goes on.")
            future = next(future for future in awaited if future.done())
            self._pending.remove(future)
            if (error := _error_of(future)) is None:
                self._results += future.result()
            if not future.cancelled():
                self._submit(1)
            if error is not None:
                raise error
        return self._results.popleft()

    __next__ = next


class _Calls(Executor):
    _is_awaited_at_exit = False  # as in `multiprocessing`, where only `join` waits


class Pool:
    """`processes` workers, by default one for each CPU. `ray_remote_args` are a task's options, for each of them."""

    def __init__(
        self,
        processes: int | None = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] | None = None,
        maxtasksperchild: int | None = None,
        context: object = None,
        ray_address: str | None = None,
        ray_remote_args: Mapping[str, Any] | None = None,
    ) -> None:
        if processes is not None:
            checks.whole("processes", processes, least=1)
        if maxtasksperchild is not None:
            checks.whole("maxtasksperchild", maxtasksperchild, least=1)
        if ray_address is not None and not lifecycle.is_initialized():
            lifecycle.init(ray_address)
        self._executor = _Calls(processes, **ray_remote_args or {})
        own = self._executor._use_own_workers(workers.starter(initializer, initargs or ()), maxtasksperchild)
        self._processes = int(self._executor._limit)
        get([own.add()._nbp.ref for _ in range(self._processes)])
        self._is_running = True
        self._results: weakref.WeakSet[AsyncResult] = weakref.WeakSet()  # its futures keep an unfinished one alive
        self._iterators: list[IMapIterator] = []  # those with input left

    def _check_running(self) -> None:
        if not self._is_running:
            raise ValueError("Pool not running")

    def _submit_chunks(
        self, each: Callable[..., list[Any]], func: Callable[..., Any], items: Iterator[Any], size: int
    ) -> Iterator[TaskFuture[Any]]:
        if not callable(func):
            raise TypeError(f"A pool takes a function first, not {type(func).__name__}.")

        def call(chunk: list[Any]) -> list[Any]:  # a function, so that it is stored once for all the chunks
            return each(func, chunk)

        call.__name__ = name_of(func)
        self._executor._lookout.check_inherited(func)
        chunks = _chunks(items, checks.whole("chunksize", size, least=1))
        return (self._executor.submit(call, chunk) for chunk in chunks)

    def _result(self, futures: list[TaskFuture[Any]], is_single: bool, *callbacks: _Callback) -> AsyncResult:
        result = AsyncResult(futures, is_single, *callbacks)
        self._results.add(result)
        return result

    def apply_async(
        self,
        func: Callable[..., Any],
        args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        callback: _Callback = None,
        error_callback: _Callback = None,
        *,
        kwds: Mapping[str, Any] | None = None,
    ) -> AsyncResult:
        self._check_running()
        future = self._executor.submit(func, *args or (), **kwargs or {}, **kwds or {})
        return self._result([future], True, callback, error_callback)

    def apply(
        self,
        func: Callable[..., Any],
        args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        *,
        kwds: Mapping[str, Any] | None = None,
    ) -> Any:
        return self.apply_async(func, args, kwargs, kwds=kwds)._get_or_abandon()

    def _map_async(
        self,
        each: Callable[..., list[Any]],
        func: Callable[..., Any],
        iterable: Iterable[Any],
        chunksize: int | None = None,
        callback: _Callback = None,
        error_callback: _Callback = None,
    ) -> AsyncResult:
        self._check_running()
        items = list(iterable)
        size = max(1, math.ceil(len(items) / (4 * self._processes))) if chunksize is None else chunksize
        return self._result(list(self._submit_chunks(each, func, iter(items), size)), False, callback, error_callback)

    map_async = functools.partialmethod(_map_async, _map)
    starmap_async = functools.partialmethod(_map_async, _starmap)

    def map(self, func: Callable[..., Any], iterable: Iterable[Any], chunksize: int | None = None) -> Any:
        return self._map_async(_map, func, iterable, chunksize)._get_or_abandon()

    def starmap(self, func: Callable[..., Any], iterable: Iterable[Any], chunksize: int | None = None) -> Any:
        return self._map_async(_starmap, func, iterable, chunksize)._get_or_abandon()

    def _imap(self, func: Callable[..., Any], iterable: Iterable[Any], size: int, is_ordered: bool) -> IMapIterator:
        self._check_running()
        calls = self._submit_chunks(_map_catching, func, iter(iterable), size)
        iterator = IMapIterator(calls, 4 * self._processes, is_ordered)
        self._iterators = [other for other in (*self._iterators, iterator) if other._pending]
        return iterator

    def imap(self, func: Callable[..., Any], iterable: Iterable[Any], chunksize: int = 1) -> IMapIterator:
        return self._imap(func, iterable, chunksize, is_ordered=True)

    def imap_unordered(self, func: Callable[..., Any], iterable: Iterable[Any], chunksize: int = 1) -> IMapIterator:
        return self._imap(func, iterable, chunksize, is_ordered=False)

    def close(self) -> None:
        """Take no more work. What has been given goes on, with the rest of each `imap`."""
        self._is_running = False
        while self._iterators:
            self._iterators.pop()._submit_rest()
        self._executor.shutdown(wait=False)

    def terminate(self) -> None:
        """Stop all work. Its results raise `TaskCancelledError`."""
        self._is_running = False
        self._iterators.clear()
        self._executor._abort()
        self._executor.shutdown(wait=False)

    def join(self) -> None:
        if self._is_running:
            raise ValueError("Pool is still running. Call close() or terminate() first.")
        self._executor.shutdown()
        for result in list(self._results):
            result.wait()

    def __enter__(self) -> Pool:
        self._check_running()
        return self

    def __exit__(self, *_: object) -> None:
        self.terminate()
