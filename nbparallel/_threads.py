"""Background threads for work that may block, and signals between threads that Stop cannot wedge."""

from __future__ import annotations

import _thread
import contextlib
import os
import queue
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_IDLE_SECONDS = 1.0


Job = Callable[[], object]
_idle: list[queue.SimpleQueue[None]] = []  # by which each free thread is woken; Stop can leave a lock held
_jobs: deque[Job] = deque()
os.register_at_fork(after_in_child=_idle.clear)
os.register_at_fork(after_in_child=_jobs.clear)


def _run_jobs() -> None:
    """All that there are, since Stop or a lack of threads may have left one with no thread of its own."""
    while True:
        try:
            job = _jobs.popleft()
        except IndexError:
            return
        try:
            job()
        except Exception:
            traceback.print_exc()
        del job


def _work() -> None:
    while True:
        _run_jobs()
        bell: queue.SimpleQueue[None] = queue.SimpleQueue()  # a new one, as the last may have been rung too late
        _idle.append(bell)
        try:
            bell.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            with contextlib.suppress(ValueError):  # or else it has just been chosen
                _idle.remove(bell)
                return


def run_soon(job: Job) -> None:
    """The threads grow without bound, so that a job which waits for a later job cannot deadlock."""
    _jobs.append(job)
    try:
        bell = _idle.pop()
    except IndexError:
        threading.Thread(target=_work, name="nbparallel-callback", daemon=True).start()
    else:
        bell.put(None)


def take(source: queue.SimpleQueue[_T], seconds: float | None) -> _T:
    """As `get`. That alone waits for ever if the time runs out in its first step, which `get_nowait` takes for it."""
    with contextlib.suppress(queue.Empty):
        return source.get_nowait()
    return source.get(timeout=seconds)


class _GuardedLock(_thread.RLock):  # type: ignore[misc, unused-ignore]
    """Python 3.14 handles a signal between a builtin `__enter__` and the block, which leaves the lock held.

    It does not after one that is written in Python.
    """

    def __enter__(self) -> None:  # type: ignore[override]
        depth = self._recursion_count  # type: ignore[attr-defined]
        before = depth()
        try:
            self.acquire()
        except BaseException:
            if depth() > before:
                self.release()
            raise


def new_lock() -> threading.RLock:
    """A reentrant one, which Stop cannot leave held by a `with`."""
    return _GuardedLock() if sys.version_info >= (3, 14) else threading.RLock()


class Bell:
    """One thread waits on `bell`, and another rings. Unlike an `Event`, it has no lock that Stop could leave held."""

    __slots__ = ("bell",)

    def __init__(self) -> None:
        self.bell = threading.Lock()
        self.bell.acquire()

    def ring(self) -> None:
        if self.bell.locked():
            self.bell.release()


class Flag:
    """An `Event` for any number of waiters, none of which Stop can leave holding a lock."""

    def __init__(self) -> None:
        self._is_set = False
        self._waiters: set[queue.SimpleQueue[bool]] = set()

    def is_set(self) -> bool:
        return self._is_set

    def clear(self) -> None:
        self._is_set = False

    def wait(self, timeout: float | None = None) -> bool:
        waiter: queue.SimpleQueue[bool] = queue.SimpleQueue()
        try:
            self._waiters.add(waiter)
            return self._is_set or take(waiter, timeout)
        except queue.Empty:
            return self._is_set
        finally:
            self._waiters.discard(waiter)

    def set(self) -> None:
        self._is_set = True
        for waiter in list(self._waiters):
            waiter.put(True)
