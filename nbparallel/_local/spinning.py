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
_yield_core = ctypes.CDLL(None).sched_yield  # `os.sched_yield` keeps the GIL on most versions


def briefly(attempt: Callable[[], _T]) -> _T:
    """The first true result, or the last false one."""
    deadline = time.monotonic() + _SECONDS
    while not (result := attempt()) and time.monotonic() < deadline:
        _yield_core()
    return result
