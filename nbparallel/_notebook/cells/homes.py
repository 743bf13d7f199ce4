"""Values that the notebook has from its user's own modules, as after `from config import settings`.

In the kernel, the name and the module's functions lead to one object. So for as long as a cell runs, the engine's
modules get the copy that the cell was sent.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any

from ..._execution import modules

Homes = dict[str, tuple[str, str]]  # by the notebook's name: a module, and the name there


@contextlib.contextmanager
def at_home(homes: Homes, namespace: dict[str, Any]) -> Iterator[None]:
    copies = {}
    for name, (module, attribute) in homes.items():
        with contextlib.suppress(ImportError, AttributeError, KeyError):
            copies[id(getattr(importlib.import_module(module), attribute))] = namespace[name]
    scopes = [vars(sys.modules[name]) for name in modules.own_paths() if name in sys.modules] if copies else []
    originals = [(scope, key, value) for scope in scopes for key, value in scope.items() if id(value) in copies]
    try:
        for scope, key, value in originals:
            scope[key] = copies[id(value)]
        yield
    finally:
        for scope, key, value in originals:
            if scope.get(key) is copies[id(value)]:
                scope[key] = value
