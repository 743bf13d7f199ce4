"""The user's own modules, as the kernel has them.

Their source travels with the tasks. So an engine runs what the kernel imported, even if the file has
since changed or is on another machine, and reloads a module when the kernel does.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
import time
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

_INSTALLED = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class Source(NamedTuple):
    path: str
    text: bytes | None  # None for a namespace package
    version: int  # when it was reloaded, or 0


class _Seen(NamedTuple):
    module: types.ModuleType
    spec: object  # `importlib.reload` makes a new one
    modified: float
    code: list[object]  # `%autoreload` may swap these without a reload


def is_own_file(path: str) -> bool:
    """False for the standard library and for installed packages."""
    return not (path.startswith((_STANDARD_LIBRARY, "<frozen")) or any(part in path for part in _INSTALLED))


def _own_file(name: str, module: object) -> str | None:
    if not isinstance(module, types.ModuleType) or name.partition(".")[0] in ("__main__", "nbparallel"):
        return None
    attributes = object.__getattribute__(module, "__dict__")  # does not wake a lazy module
    path = attributes.get("__file__")
    if not isinstance(path, str) or not path.endswith(".py") or attributes.get("__name__") != name:
        return None
    return path if is_own_file(path) else None


def _code_of(module: types.ModuleType) -> list[object]:
    members = list(vars(module).values())
    members += [m for cls in members if issubclass(type(cls), type) for m in vars(cls).values()]
    return [member.__code__ for member in members if type(member) is types.FunctionType]


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


class Tracker:
    """The submitting side. `sources` is replaced, never changed, so it can be compared by identity."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self._seen: dict[str, _Seen] = {}
        self._others: set[str] = set()
        self._count = 0

    def refresh(self, thorough: bool = False) -> dict[str, Source]:
        modules = sys.modules
        for name, seen in self._seen.items():
            if modules.get(name) is not seen.module or seen.module.__spec__ is not seen.spec:
                self._count = 0
        if len(modules) != self._count or thorough:
            self._count = len(modules)
            for name in [name for name in list(modules) if name not in self._others]:
                self._look_at(name, modules.get(name))
            self._seen = {name: seen for name, seen in self._seen.items() if name in modules}
        return self.sources

    def _look_at(self, name: str, module: Any) -> None:
        path = _own_file(name, module)
        if path is None:
            self._others.add(name)
            return
        seen = self._seen.get(name)
        same = seen is not None and seen.module is module and seen.spec is module.__spec__
        if seen and same and (_modified(path) == seen.modified or _code_of(module) == seen.code):
            return
        self._seen = {**self._seen, name: _Seen(module, module.__spec__, _modified(path), _code_of(module))}
        if name in _finder.loaded:
            source = _finder.loaded[name]  # an engine passes on what it was given
        else:
            try:
                with open(path, "rb") as file:
                    source = Source(path, file.read(), time.time_ns() if seen else 0)
            except OSError:
                return
        sources = {**self.sources, name: source}
        while name := name.rpartition(".")[0]:
            parent = sys.modules.get(name)
            if name not in sources and parent is not None and getattr(parent, "__file__", None) is None:
                sources[name] = Source(next(iter(getattr(parent, "__path__", ())), ""), None, 0)
        self.sources = sources


class _Loader(importlib.machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> types.CodeType:
        source = _finder.sources[fullname]
        _finder.loaded[fullname] = source
        return compile(source.text or b"", self.path, "exec", dont_inherit=True)


class _Finder(importlib.abc.MetaPathFinder):
    """The engine's side."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.loaded: dict[str, Source] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        source = self.sources.get(name)
        if source is None:
            return None
        if source.text is not None:
            return importlib.util.spec_from_file_location(name, source.path, loader=_Loader(name, source.path))
        if os.path.isdir(source.path):
            return None
        return importlib.machinery.ModuleSpec(name, None, is_package=True)


_finder = _Finder()
tracker = Tracker()


def follow(sources: dict[str, Source]) -> bool:
    """Import from these sources from now on. True if that meant reloading a module."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _finder.sources = {**_finder.sources, **sources}
    stale = [
        name
        for name, source in sources.items()
        if source.text is not None and name in sys.modules and _differs(name, source)
    ]
    for name in sorted(stale, key=lambda name: sources[name].version):
        try:
            importlib.reload(sys.modules[name])
        except Exception:
            del sys.modules[name]  # the task that needs it will import it, and show the error
    return bool(stale)


def _differs(name: str, source: Source) -> bool:
    loaded = _finder.loaded.get(name)
    if loaded is None:  # a task imported it from the disk, at a time when it may have read otherwise
        return True
    return loaded.text != source.text or loaded.version < source.version
