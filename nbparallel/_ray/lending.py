"""A waiting task gives up its CPU. Ray allows that only while the main thread is inside one of its own waits."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterable

import ray

from .._execution import context
from .table import Table, Waiter
from .tasks import Tasks
from .values import Slot

_LOAN = 0.2  # seconds
_IDLE = 0.005  # seconds of CPU that a waiting thread may use between two ticks


class Lender:
    def __init__(self, place: context.Place, table: Table, tasks: Tasks) -> None:
        self._place, self._table, self._tasks = place, table, tasks
        self._main = threading.main_thread().ident or 0
        self._waiters: set[Waiter] = set()
        self._lending = False
        self._used = 0.0
        if threading.get_ident() == self._main:
            signal.signal(signal.SIGURG, lambda *_: self._lending or self._lend(self._awaited(), 1, _LOAN))

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiters or self._table.awaited)

    def rest(self, waiter: Waiter, seconds: float) -> bool:
        """Wait for the waiter's bell."""
        if waiter.bell.acquire(blocking=False):
            return True
        if context.keeps_cpu.get():
            return waiter.bell.acquire(timeout=seconds)
        try:
            self._waiters.add(waiter)
            if threading.get_ident() == self._main and not self._lend(
                list(waiter.pending.values()), waiter.needed, seconds
            ):
                seconds = 0
            return waiter.bell.acquire(timeout=seconds)
        finally:
            self._waiters.discard(waiter)

    def _lend(self, slots: Iterable[Slot], needed: int, seconds: float) -> bool:
        """False if it took all the time."""
        receipts = list({slot.receipt for slot in slots} - {None})
        count = min(needed, len(receipts))
        if self._place.actor is not None or count < 1:
            return True
        try:
            self._lending = True
            return len(ray.wait(receipts, num_returns=count, timeout=seconds)[0]) == count
        finally:
            self._lending = False

    def _awaited(self) -> list[Slot]:
        slots = [slot for waiter in list(self._waiters) for slot in list(waiter.pending.values())]
        return [*slots, *list(self._table.awaited.values()), *self._tasks.awaited_streams()]

    def tick(self) -> None:
        """The task may wait on a future, an event loop or another thread. Then a signal makes it wait in Ray."""
        if self._place.actor is None and not self._lending and self._awaited() and self._main_thread_is_idle():
            signal.pthread_kill(self._main, signal.SIGURG)

    def _main_thread_is_idle(self) -> bool:
        if not hasattr(time, "pthread_getcpuclockid"):
            return True
        before, self._used = self._used, time.clock_gettime(time.pthread_getcpuclockid(self._main))
        return self._used - before < _IDLE
