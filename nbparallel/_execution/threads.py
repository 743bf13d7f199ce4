"""How many threads the libraries in an engine use.

Left alone, each library starts a thread for each core, and engines side by side would crowd each other out.
A library reads its count from a variable, but only when it loads. After that, a *resizable* pool takes a
new count through a call, and a *fixed* one never does.

The rules:

- Work has a thread for each of its CPUs.
- Work with *spare threads* has `place.threads`, which differs from call to call, up to `place.most_threads`.
  A fixed pool gets the most, since it cannot grow later. So such work has engines of its own.
- A variable that the user has set wins. OMP_NUM_THREADS speaks for all the libraries that fall back on it.

So a cell that starts on 8 CPUs while tasks hold 3 has 5 threads in BLAS and torch, and 8 in polars.
"""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Mapping
from typing import Any

from .._values.libraries import BEFORE_IMPORT
from .._values.library import library_of
from .._values.threads import OMP, Pool
from . import context
from .imports import after_import

_SHARED = (  # C libraries, which many packages use
    Pool("openmp", OMP),
    Pool("openblas", "OPENBLAS_NUM_THREADS", falls_back=True),
    Pool("mkl", "MKL_NUM_THREADS", falls_back=True),
    Pool("blis", "BLIS_NUM_THREADS", falls_back=True),
    Pool("accelerate", "VECLIB_MAXIMUM_THREADS", falls_back=True, fixed=True),
    Pool("rayon", "RAYON_NUM_THREADS", fixed=True),
)


@functools.cache
def pools() -> list[Pool]:
    declared = (library_of(package).pool for package in BEFORE_IMPORT)
    return [*_SHARED, *filter(None, declared)]


class Threads:
    """Keeps the pools of this process at the size that its place calls for."""

    def __init__(self, place: context.Place) -> None:
        self._place = place
        self._applied_for = (0, 0)
        self._counts: dict[str, int] = {}
        for pool in pools():
            if pool.fixed and pool.resize is not None:
                after_import(pool.name, self._on_import)

    def are_current(self) -> bool:
        return self._applied_for == (self._place.threads, self._place.most_threads)

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """What to add to the variables that the user has `given`."""
        chosen: dict[str, str] = {}
        for pool in pools():
            if _setting(pool, given) is None:
                count = self._place.most_threads if pool.fixed else 0
                chosen.setdefault(pool.variable, str(count or self._count(pool)))
        return chosen

    def frozen(self) -> dict[str, str]:
        """Variables that must keep their values, whatever the user has given."""
        names = (pool.variable for pool in pools() if pool.is_frozen_by_import and pool.name in sys.modules)
        return {name: os.environ[name] for name in names if name in os.environ}

    def resize(self, given: Mapping[str, str]) -> None:
        """Bring the libraries that have loaded to what `variables` tells the others."""
        before, self._counts = self._counts, {}
        for pool in pools():
            setting = _setting(pool, given)
            if setting is None:
                self._counts[pool.name] = self._count(pool)
            elif setting.isdecimal() and int(setting):
                self._counts[pool.name] = int(setting)
        if before != self._counts and (before or "numpy" in sys.modules):  # Ray may load it before any call
            self._resize_loaded()
        self._applied_for = self._place.threads, self._place.most_threads

    def _count(self, pool: Pool) -> int:
        count = self._place.threads
        if self._place.most_threads and pool.own_limit is not None and count > 1:
            return min(count, pool.own_limit())
        return count

    def _resize_loaded(self) -> None:
        import threadpoolctl

        for library in threadpoolctl.ThreadpoolController().lib_controllers:
            if library.internal_api in self._counts:
                library.set_num_threads(self._counts[library.internal_api])
        for pool in pools():
            if pool.resize is not None and pool.name in sys.modules and pool.name in self._counts:
                pool.resize(sys.modules[pool.name], self._counts[pool.name])

    def _on_import(self, module: Any) -> None:
        """Its variable gave the size of its pool, which may be more than this call is to use."""
        for pool in pools():
            if pool.name == module.__name__ and pool.resize is not None and pool.name in self._counts:
                pool.resize(module, self._counts[pool.name])


def _setting(pool: Pool, given: Mapping[str, str]) -> str | None:
    """What the user has said of this pool."""
    return given.get(pool.variable, given.get(OMP) if pool.falls_back else None)
