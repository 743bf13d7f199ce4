"""CPUs and memory as this process may use them, inside a container too."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator

_CGROUPS = "/sys/fs/cgroup"
_MEMBERSHIP = "/proc/self/cgroup"
_MEMORY_FILES = (  # in each version of cgroups: the limit, the use, and the line of memory.stat for idle cache
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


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
        for name, *_ in _MEMORY_FILES:
            total = min(total, int(_positive(_words(f"{group}/{name}")) or total))
    return total


def container_memory(root: str = _CGROUPS, membership: str = _MEMBERSHIP) -> tuple[int, int] | None:
    """Bytes in use and allowed, under the tightest limit. Cached files that can be dropped do not count as used."""
    limit = usable_memory(root, membership)
    for group in _groups("memory", root, membership):
        for most, current, cached in _MEMORY_FILES:
            if _positive(_words(f"{group}/{most}")) == limit and (used := _positive(_words(f"{group}/{current}"))):
                return max(0, min(limit, int(used) - _count(_words(f"{group}/memory.stat"), cached))), limit
    return None


def _count(words: list[str], name: str) -> int:
    return int(_positive(words, words.index(name) + 1) or 0) if name in words else 0


def out_of_memory_kills() -> int:
    """How many processes the system has killed for memory so far; 0 where it does not say."""
    return _count(_words("/proc/vmstat"), "oom_kill")
