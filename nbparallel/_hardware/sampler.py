"""Readings of this machine and of chosen processes. A figure that cannot be had is None, never 0."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from .gpus import read_gpu
from .limits import container_memory


class Reading(Struct):
    time: float
    cpu: float | None  # percent of the CPUs that we may run on, since the reading before
    memory_used: int
    memory_total: int
    gpus: list[dict[str, Any]]  # as `read_gpu` gives them


class Sampler:
    """Any thread may read, one at a time."""

    def __init__(self, gpu_uuids: Iterable[str] = ()) -> None:
        self._uuids = list(gpu_uuids)
        self._before = _cpu_seconds()

    def read(self) -> Reading:
        import psutil

        now, cpu = _cpu_seconds(), None
        busy, total = now[0] - self._before[0], now[1] - self._before[1]
        if total > 0:  # the system counts in ticks, and none may have passed
            self._before, cpu = now, round(min(100.0, max(0.0, 100 * busy / total)), 1)
        memory = psutil.virtual_memory()
        used, allowed = container_memory() or (memory.total - memory.available, memory.total)
        gpus = [read_gpu(uuid) for uuid in self._uuids]
        return Reading(time.time(), cpu, used, allowed, gpus)


def _cpu_seconds() -> tuple[float, float]:
    """Busy, and in all."""
    import psutil

    cpus = psutil.cpu_times(percpu=True)
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    ours = [times for index, times in enumerate(cpus) if index in allowed] or cpus
    idle = sum(times.idle + getattr(times, "iowait", 0) for times in ours)
    # Guest time is already part of user time.
    total = sum(sum(times) - getattr(times, "guest", 0) - getattr(times, "guest_nice", 0) for times in ours)
    return total - idle, total


class ProcessSampler:
    def __init__(self) -> None:
        self._known: dict[int, Any] = {}

    def read(self, pids: Iterable[int]) -> dict[int, tuple[float | None, int]]:
        """Percent of one CPU since the reading before, and resident bytes. A dead process is left out."""
        import psutil

        known, self._known, readings = self._known, {}, {}
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                process = self._known[pid] = known.get(pid) or psutil.Process(pid)
                cpu = process.cpu_percent()
                readings[pid] = cpu if pid in known else None, process.memory_info().rss
        return readings
