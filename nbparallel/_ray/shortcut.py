"""A quick call that the kernel waits for at once is read by the waiting thread itself.

That spares it Ray's callback thread, whose wake-up is a tenth of a round trip. So the newest call is *held*, with no
callback, until it has been read or something else may care: the next call, any other wait, or the next tick.
"""

from __future__ import annotations

import ray

from . import wire
from .table import Table
from .tasks import Task, Tasks
from .values import Slot

_PATIENCE = 0.005  # seconds


class Shortcut:
    def __init__(self, tasks: Tasks, table: Table) -> None:
        self._tasks, self._table = tasks, table
        self._held: dict[int, Task] = {}
        self._read: dict[int, tuple[Task, wire.Receipt]] = {}

    def hold(self, task: Task) -> None:
        self._held[task.id] = task

    def release(self) -> None:
        """Follow the held calls in the usual way. To do that twice is harmless, so Stop may land anywhere."""
        for task in list(self._held.values()):
            if (receipt := task.handle) is not None:
                self._tasks.follow(task, receipt)
            self._held.pop(task.id, None)

    def try_to_read(self, slot: Slot, seconds: float) -> None:
        """Give the slot its outcome, if its call is held, and soon succeeds with no output still to show."""
        task = self._held.get(slot.id)
        if task is None or task.slots != [slot] or seconds <= 0:
            return
        try:
            (encoded,) = ray.get([slot.receipt], timeout=min(seconds, _PATIENCE))
        except ray.exceptions.RayError:
            return
        receipt = wire.decode_receipt(encoded)
        if not receipt.outcomes[0].error and receipt.mark <= self._table.mark:
            self._table.resolve(slot, receipt.outcomes[0])
            self._read[task.id] = task, receipt
            self._held.pop(task.id, None)

    def settle(self) -> None:
        """Do the bookkeeping that has been put off."""
        self.release()
        for task, receipt in list(self._read.values()):
            self._tasks.finish(task, receipt)
            self._read.pop(task.id, None)
