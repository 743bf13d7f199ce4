"""Numba."""

from __future__ import annotations

import sys
from typing import Any

from ..library import Library
from ..threads import Pool


def _resize(numba: Any, count: int) -> None:
    size = numba.config.NUMBA_NUM_THREADS
    # Either call starts its threads, after which it is unsafe to fork.
    if count < size or getattr(sys.modules.get("numba.np.ufunc.parallel"), "_is_initialized", False):
        numba.set_num_threads(min(count, size))


LIBRARY = Library(
    pool=Pool("numba", "NUMBA_NUM_THREADS", fixed=True, resize=_resize, is_frozen_by_import=True), is_heavy=True
)
