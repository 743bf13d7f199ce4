"""Adapting a library once it is imported, so that processes which never import it pay nothing."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import sys
import types
from collections.abc import Callable, Sequence

Hook = Callable[[types.ModuleType], None]


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self) -> None:
        self.hooks: dict[str, dict[Hook, None]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in self.hooks else None
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: types.ModuleType) -> None:
            execute(module)
            for hook in list(self.hooks[name]):
                hook(module)

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


_finder = _Finder()


def after_import(name: str, hook: Hook) -> None:
    """Call `hook(module)` now if it is imported, and otherwise when it is."""
    if name in sys.modules:
        hook(sys.modules[name])
        return
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _finder.hooks.setdefault(name, {})[hook] = None
