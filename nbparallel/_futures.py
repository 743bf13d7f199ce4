"""Futures that Stop cannot wedge."""

from __future__ import annotations

import operator
import threading
from concurrent.futures import Future
from typing import Any

from ._threads import new_lock


class StopSafeCondition(threading.Condition):
    # The standard ones are written in Python, so KeyboardInterrupt inside them leaves the lock held.
    __enter__ = property(operator.attrgetter("_lock.__enter__"))
    __exit__ = property(operator.attrgetter("_lock.__exit__"))

    def __init__(self) -> None:
        super().__init__(new_lock())


def running_future() -> Future[Any]:
    """One that cannot be cancelled, and whose setter never blocks on a thread that was interrupted."""
    future: Future[Any] = Future()
    future._condition = StopSafeCondition()
    future.set_running_or_notify_cancel()
    return future


def bell_for(future: Future[Any]) -> threading.Lock:
    """A lock that can be acquired once the future is done. Stop is safe there, as in `futures.wait` it is not."""
    bell = threading.Lock()
    bell.acquire()
    future.add_done_callback(lambda _: bell.release())
    return bell
