"""How a library's file declares its pool of threads. `_execution/threads.py` has the rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

OMP = "OMP_NUM_THREADS"


class Pool(NamedTuple):
    name: str  # of its module, or for a C library, what threadpoolctl calls it
    variable: str
    falls_back: bool = False  # on OMP_NUM_THREADS, if its own variable is not set
    fixed: bool = False  # the variable sets the pool's size for good
    resize: Callable[[Any, int], object] | None = None  # given the module; within a fixed pool, sets how many work
    own_limit: Callable[[], int] | None = None  # the most that it uses when left alone, if that is not every CPU
    is_frozen_by_import: bool = False  # the library fails if its variable changes after it has loaded
