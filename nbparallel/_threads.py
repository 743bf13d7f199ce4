"""Background threads for work that may block, and signals between threads that Stop cannot wedge."""

from __future__ import annotations

import os
import queue
import threading
import traceback
from collections.abc import Callable

_IDLE_SECONDS = 1.0


class _Pool:
    """Grows without bound, so that a job which waits for a later job cannot deadlock."""

    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.idle: list[None] = []  # one for each free thread; Stop can leave a semaphore's lock held

    def take_idle(self) -> bool:
        try:
            self.idle.pop()
        except IndexError:
            return False
        return True

    def work(self) -> None:
        while True:
            try:
                self.jobs.get(timeout=_IDLE_SECONDS)()
            except queue.Empty:
                if self.take_idle():
                    return
                continue
            except Exception:
                traceback.print_exc()
            self.idle.append(None)


_pool = _Pool()
os.register_at_fork(after_in_child=lambda: _Pool.__init__(_pool))


def run_soon(job: Callable[[], object]) -> None:
    _pool.jobs.put(job)
    if not _pool.take_idle():
        threading.Thread(target=_pool.work, name="nbparallel-callback", daemon=True).start()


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
            return self._is_set or waiter.get(timeout=timeout)
        except queue.Empty:
            return self._is_set
        finally:
            self._waiters.discard(waiter)

    def set(self) -> None:
        self._is_set = True
        for waiter in list(self._waiters):
            waiter.put(True)
