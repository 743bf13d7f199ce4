"""Measuring time, and the memory and CPU time of this process and all below it."""

from __future__ import annotations

import contextlib
import statistics
import time
from collections.abc import Callable
from typing import Any


def median(trial: Callable[[], float], most: int = 5, seconds: float = 3) -> float:
    """Of up to `most` trials. No new one starts after `seconds`."""
    deadline, results = time.perf_counter() + seconds, [trial()]
    while len(results) < most and time.perf_counter() < deadline:
        results.append(trial())
    return statistics.median(results)


def timed(action: Callable[[], Any], expected: Any) -> float:
    start = time.perf_counter()
    result = action()
    seconds = time.perf_counter() - start
    if result != expected:
        raise AssertionError(f"a wrong result: {result!r:.200}, not {expected!r:.200}")
    return seconds


def _tree() -> list[Any]:
    import psutil

    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def _total(read: Callable[[Any], float], processes: list[Any]) -> float:
    import psutil

    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += read(process)
    return total


def memory() -> float:
    """Bytes, with shared pages split among their users (PSS) where the system tells."""
    return _total(lambda process: getattr(info := process.memory_full_info(), "pss", info.uss), _tree())


def resident() -> float:
    """Bytes. Unlike PSS, this does not move when other programs load or drop a shared library."""
    return _total(lambda process: process.memory_info().rss, _tree())


def cpu_seconds(process: Any) -> float:
    """Linux also counts in nanoseconds. `cpu_times` counts hundredths of a second."""
    try:
        total = 0
        for thread in process.threads():
            with open(f"/proc/{process.pid}/task/{thread.id}/schedstat") as file:
                total += int(file.read().split()[0])
    except OSError:
        total = 0
    return total / 1e9 or sum(process.cpu_times()[:2])


def cpu_share(seconds: float) -> float:
    """The part of one core that the whole tree uses while this thread sleeps."""
    processes = _tree()
    before = _total(cpu_seconds, processes)
    time.sleep(seconds)
    return max(0, _total(cpu_seconds, processes) - before) / seconds
