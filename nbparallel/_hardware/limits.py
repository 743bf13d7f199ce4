"""CPUs and memory as this process may use them, inside a container too."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator

_CGROUPS = "/sys/fs/cgroup"
_MEMBERSHIP = "/proc/self/cgroup"


def _words(path: str, separator: str | None = None) -> list[str]:
    try:
        with open(path, errors="replace") as file:
            return file.read().split(separator)
    except OSError:
        return []


def _positive(words: list[str], index: int = 0) -> float | None:
    try:
        number = float(words[index])
    except (IndexError, ValueError):  # "max", or a file that we do not understand: no limit
        return None
    return number if 0 < number < math.inf else None


def _groups(controller: str, root: str, membership: str) -> Iterator[str]:
    """This process's cgroup folders and their parents, any of which may set a limit."""
    yield from (root, os.path.join(root, controller))
    for line in _words(membership, "\n"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            steps = path.strip("/").split("/")
            yield from (os.path.join(root, controllers, *steps[:depth]) for depth in range(len(steps) + 1))


def usable_cpus(root: str = _CGROUPS, membership: str = _MEMBERSHIP) -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _groups("cpu", root, membership):
        words = _words(f"{group}/cpu.max")
        words = words or _words(f"{group}/cpu.cfs_quota_us") + _words(f"{group}/cpu.cfs_period_us")
        quota, period = _positive(words), _positive(words, 1)
        if quota and period:
            count = min(count, max(1, int(quota / period)))
    return count


def usable_memory(root: str = _CGROUPS, membership: str = _MEMBERSHIP) -> int:
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for group in _groups("memory", root, membership):
        for name in ("memory.max", "memory.limit_in_bytes"):
            total = min(total, int(_positive(_words(f"{group}/{name}")) or total))
    return total


def out_of_memory_kills() -> int:
    """How many processes the system has killed for memory so far; 0 where it does not say."""
    words = _words("/proc/vmstat")
    return int(_positive(words, words.index("oom_kill") + 1) or 0) if "oom_kill" in words else 0
