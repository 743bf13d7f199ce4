"""Background threads for work that may block."""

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
        self.idle = threading.Semaphore(0)

    def work(self) -> None:
        while True:
            try:
                self.jobs.get(timeout=_IDLE_SECONDS)()
            except queue.Empty:
                if self.idle.acquire(blocking=False):
                    return
                continue
            except Exception:
                traceback.print_exc()
            self.idle.release()


_pool = _Pool()
os.register_at_fork(after_in_child=lambda: _Pool.__init__(_pool))


def run_soon(job: Callable[[], object]) -> None:
    _pool.jobs.put(job)
    if not _pool.idle.acquire(blocking=False):
        threading.Thread(target=_pool.work, name="nbparallel-callback", daemon=True).start()
