"""Waiting for a moment without sleeping.

Waking a core that has gone idle costs more than a short task does, above all in a virtual machine, and a
round trip has several wake-ups. So when the hub expects an event at once, it keeps its core awake briefly,
and yields it to anything that has work.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_SECONDS = 0.0008
_CROWDED, _RESPITE = 0.002, 0.05  # seconds; a yield that took this long, and the pause that follows it
_resume_at = 0.0


def briefly(attempt: Callable[[], _T]) -> _T:
    """The first true result, or the last false one."""
    global _resume_at
    now = time.monotonic()
    deadline = now + _SECONDS if now >= _resume_at else now
    while not (result := attempt()) and now < deadline:
        os.sched_yield()
        before, now = now, time.monotonic()
        if now - before > _CROWDED:  # the core is busy, and then a sleeper gets it back sooner than a yielder
            _resume_at = now + _RESPITE
    return result
