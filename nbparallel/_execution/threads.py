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

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import context
from .imports import after_import

_OMP = "OMP_NUM_THREADS"


class Pool(NamedTuple):
    """What is known of one library's threads."""

    name: str  # of its module, or for a C library, what threadpoolctl calls it
    variable: str
    falls_back: bool = False  # on OMP_NUM_THREADS, if its own variable is not set
    fixed: bool = False  # the variable sets the pool's size for good
    resize: Callable[[Any, int], object] | None = None  # given the module; within a fixed pool, sets how many work
    own_limit: Callable[[], int] | None = None  # the most that it uses when left alone, if that is not every CPU


def _physical_cores() -> int:
    import psutil

    return psutil.cpu_count(logical=False) or sys.maxsize


def _resize_numba(numba: Any, count: int) -> None:
    size = numba.config.NUMBA_NUM_THREADS
    # Either call starts its threads, after which it is unsafe to fork.
    if count < size or getattr(sys.modules.get("numba.np.ufunc.parallel"), "_is_initialized", False):
        numba.set_num_threads(min(count, size))


POOLS = (
    Pool("openmp", _OMP),
    Pool("openblas", "OPENBLAS_NUM_THREADS", falls_back=True),
    Pool("mkl", "MKL_NUM_THREADS", falls_back=True),
    Pool("blis", "BLIS_NUM_THREADS", falls_back=True),
    Pool("accelerate", "VECLIB_MAXIMUM_THREADS", falls_back=True, fixed=True),
    Pool("joblib", "LOKY_MAX_CPU_COUNT"),  # LightGBM asks it how many CPUs there are
    Pool("numba", "NUMBA_NUM_THREADS", fixed=True, resize=_resize_numba),
    Pool(
        "numexpr",
        "NUMEXPR_NUM_THREADS",
        falls_back=True,
        resize=lambda numexpr, count: numexpr.set_num_threads(min(count, numexpr.MAX_THREADS)),
        own_limit=lambda: 16,
    ),
    Pool("polars", "POLARS_MAX_THREADS", fixed=True),
    Pool("pyarrow", _OMP, resize=lambda pyarrow, count: pyarrow.set_cpu_count(count)),
    Pool("rayon", "RAYON_NUM_THREADS", fixed=True),
    Pool("tensorflow", "TF_NUM_INTRAOP_THREADS", fixed=True),
    Pool(
        "torch",
        "MKL_NUM_THREADS",
        falls_back=True,
        resize=lambda torch, count: torch.set_num_threads(count),
        own_limit=_physical_cores,
    ),
)


class Threads:
    """Keeps the pools of this process at the size that its place calls for."""

    def __init__(self, place: context.Place) -> None:
        self._place = place
        self._applied_for = (0, 0)
        self._counts: dict[str, int] = {}
        after_import("numba", self._on_numba)

    @property
    def outdated(self) -> bool:
        return self._applied_for != (self._place.threads, self._place.most_threads)

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """What to add to the variables that the user has `given`."""
        chosen: dict[str, str] = {}
        for pool in POOLS:
            if _setting(pool, given) is None:
                count = self._place.most_threads if pool.fixed else 0
                chosen.setdefault(pool.variable, str(count or self._count(pool)))
        return chosen

    def frozen(self) -> dict[str, str]:
        """Variables that must keep their values, whatever the user has given."""
        name = "NUMBA_NUM_THREADS"  # numba refuses to compile once it has changed
        return {name: os.environ[name]} if "numba" in sys.modules and name in os.environ else {}

    def resize(self, given: Mapping[str, str]) -> None:
        """Bring the libraries that have loaded to what `variables` tells the others."""
        before, self._counts = self._counts, {}
        for pool in POOLS:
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
        for pool in POOLS:
            if pool.resize is not None and pool.name in sys.modules and pool.name in self._counts:
                pool.resize(sys.modules[pool.name], self._counts[pool.name])

    def _on_numba(self, numba: Any) -> None:
        """Its variable gave the size of its pool, which may be more than this call is to use."""
        if "numba" in self._counts:
            _resize_numba(numba, self._counts["numba"])


def _setting(pool: Pool, given: Mapping[str, str]) -> str | None:
    """What the user has said of this pool."""
    return given.get(pool.variable, given.get(_OMP) if pool.falls_back else None)
