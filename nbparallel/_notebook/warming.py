"""Telling the runtime which heavy libraries the kernel has imported, so that an engine has them before a cell asks.

It follows `sys.modules`, not the notebook's names: torch, for one, imports half of itself only when the first
optimizer is made. Only heavy libraries count. They are slow to import and known to do nothing else then,
and each copy costs memory. The hub's `warming.py` decides when and where.
"""

from __future__ import annotations

import contextlib
import sys

from .._api import code
from .._refs import ObjectRef
from .._runtime import Runtime
from .._values.library import library_of
from .._values.rules import words

# Of these we know nothing but that they are heavy. The others say so in their files in `_values`.
_ALSO_HEAVY = words("lightning torchvision transformers catboost lightgbm skimage xgboost geopandas networkx xarray")


def _is_heavy(module: str) -> bool:
    package = module.partition(".")[0]
    return (package in _ALSO_HEAVY or library_of(package).is_heavy) and not module.endswith(".__main__")


class Warmer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._seen: set[str] = set()
        self._count = 0
        self._surroundings: ObjectRef | None = None  # the runtime does not keep them alive

    def after_cell(self) -> None:
        """Call it on the main thread, whose settings the engine is to have. It waits for no answer."""
        count = len(sys.modules)
        if count == self._count:
            return
        new = [name for name in list(sys.modules) if name not in self._seen]
        heavy = list(filter(_is_heavy, new))
        if heavy:
            with contextlib.suppress(Exception):  # the next submission meets the same error, and says so
                self._surroundings = code.surroundings(self._runtime)
                self._runtime.warm(heavy, self._surroundings)
        self._seen.update(new)
        self._count = count
