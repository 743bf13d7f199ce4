"""Freeing what finished work has left in cycles.

A cell's namespace and its functions refer to each other, and so do a task's globals and a trial's. Python collects
by the number of objects, so a few large arrays in such a cycle would stay for hours. Here it goes by bytes.

A whole collection takes a tenth of a second once torch or pandas is loaded. So it is made only if the process has
grown, and the young objects are tried first.
"""

from __future__ import annotations

import ctypes
import functools
import gc
import mmap
import os
import resource
import sys
import time

_WORTH_A_LOOK, _WORTH_ANY_TIME = 16 << 20, 96 << 20  # bytes of growth
_MOST_TIME = 0.1  # the share of it that collections for less than that may take


def _resident() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # only the peak, which macOS gives in bytes
    descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    try:
        return int(os.read(descriptor, 128).split()[1]) * mmap.PAGESIZE
    finally:
        os.close(descriptor)


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def trim() -> None:
    """The C allocator keeps what is freed, unless it is asked."""
    if malloc_trim := getattr(_libc(), "malloc_trim", None):  # glibc's
        malloc_trim(0)


class Collector:
    def __init__(self) -> None:
        self.seconds = 0.0  # that the last whole collection took
        self._level = sys.maxsize  # the least that the process has had since
        self._rested_at = 0.0

    def _growth(self) -> int:
        try:
            size = _resident()
        except OSError:  # a task has used up the descriptors
            return _WORTH_A_LOOK
        self._level = min(self._level, size)
        return size - self._level

    def collect_if_grown(self) -> None:
        if self._growth() < _WORTH_A_LOOK:
            return
        gc.collect(1)
        growth = self._growth()
        if growth >= _WORTH_ANY_TIME or (growth >= _WORTH_A_LOOK and time.monotonic() > self._rested_at):
            self.collect()

    def collect(self) -> None:
        start = time.monotonic()
        gc.collect()
        trim()  # or the next garbage would fill that room, and not show as growth
        self.seconds = time.monotonic() - start
        self._level, self._rested_at = sys.maxsize, start + self.seconds / _MOST_TIME
        self._growth()


collector = Collector()
