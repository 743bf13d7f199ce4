"""Waiting for a moment without sleeping.

Waking a core that has gone idle costs more than a short task does, above all in a virtual machine, and a
round trip has about ten wake-ups. So whoever expects an answer at once keeps its core awake briefly, and
yields it to anything that has work.
"""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_SECONDS = 0.0008
_CROWDED, _RESPITE = 0.002, 0.05  # seconds; a yield that took this long, and the pause that follows it
_resume_at = 0.0
_yield_core = ctypes.CDLL(None).sched_yield  # `os.sched_yield` keeps the GIL on most versions


def briefly(attempt: Callable[[], _T]) -> _T:
    """The first true result, or the last false one."""
    global _resume_at
    now = time.monotonic()
    deadline = now + _SECONDS if now >= _resume_at else now
    while not (result := attempt()) and now < deadline:
        _yield_core()
        before, now = now, time.monotonic()
        if now - before > _CROWDED:  # the core is busy, and then a sleeper gets it back sooner than a yielder
            _resume_at = now + _RESPITE
    return result
