"""The user's own modules, as the kernel has them.

Their source travels with the tasks. So an engine runs what the kernel imported, even if the file has
since changed or is on another machine, and reloads a module when the kernel does. A small
compiled module, such as `%%cython` makes, travels too, since it is on no path.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
import time
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .._own_files import is_own_file
from . import imports

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_COMPILED = tuple(importlib.machinery.EXTENSION_SUFFIXES)
_LARGEST_COMPILED = 16 << 20  # bytes
_STARTED = time.time_ns()


class Source(NamedTuple):
    path: str
    text: bytes | None  # None for a namespace package
    version: int  # when it was reloaded, or 0


@dataclass(slots=True)
class _Seen:
    module: types.ModuleType
    spec: object  # `importlib.reload` makes a new one
    modified: float
    code: list[object]  # `%autoreload` may swap these without a reload


def _own_file(name: str, module: object) -> str | None:
    if not isinstance(module, types.ModuleType) or name.partition(".")[0] in ("__main__", "nbparallel"):
        return None
    attributes = object.__getattribute__(module, "__dict__")  # does not wake a lazy module
    path = attributes.get("__file__")
    if not isinstance(path, str) or attributes.get("__name__") != name or not is_own_file(path):
        return None
    return path if path.endswith(".py") or _is_stray_binary(name, path) else None


def _is_stray_binary(name: str, path: str) -> bool:
    if "." in name or not path.endswith(_COMPILED) or os.path.dirname(path) in sys.path:
        return False
    return os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_COMPILED


def _code_of(module: types.ModuleType) -> list[object]:
    members = list(vars(module).values())
    members += [m for cls in members if issubclass(type(cls), type) for m in vars(cls).values()]
    return [member.__code__ for member in members if type(member) is types.FunctionType]


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def _is_autoreloaded(name: str, path: str) -> bool:
    """Whether `%autoreload` has taken in the file as it is now. For a new constant, it changes no code."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.extensions.autoreload" in sys.modules else None
    reloader = getattr(shell and shell.magics_manager.registry.get("AutoreloadMagics"), "_reloader", None)
    return reloader is not None and reloader.modules_mtimes.get(name) == _modified(path) and path not in reloader.failed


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
        if seen and same and _modified(path) == seen.modified:
            return
        if seen and same and _code_of(module) == seen.code and not _is_autoreloaded(name, path):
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


class _Finder:
    """The engine's side."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.loaded: dict[str, Source] = {}
        self.sought_at: dict[str, int] = {}  # of any module, which tells when it was imported
        self._copies: TemporaryDirectory[str] | None = None

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        self.sought_at[name] = time.time_ns()
        source = self.sources.get(name)
        if source is None:
            return None
        if source.text is not None and source.path.endswith(_COMPILED):
            self.loaded[name] = source
            return importlib.util.spec_from_file_location(name, self._binary(source.path, source.text))
        if source.text is not None:
            return importlib.util.spec_from_file_location(name, source.path, loader=_Loader(name, source.path))
        if os.path.isdir(source.path):
            return None
        return importlib.machinery.ModuleSpec(name, None, is_package=True)

    def _binary(self, path: str, content: bytes) -> str:
        """A file to load it from. On another machine, that is a copy."""
        if os.path.isfile(path):
            return path
        import tempfile

        self._copies = self._copies or tempfile.TemporaryDirectory(prefix="nbparallel-modules-")
        path = os.path.join(self._copies.name, os.path.basename(path))
        if not os.path.exists(path):
            with open(path, "wb") as file:
                file.write(content)
        return path


_finder = _Finder()
tracker = Tracker()


def follow(sources: dict[str, Source]) -> bool:
    """Import from these sources from now on. True if that meant reloading a module."""
    imports.add_finder(_finder)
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


def own_paths() -> dict[str, str]:
    """In an engine: the user's modules of Python that it has loaded or been sent."""
    loaded = {name: _own_file(name, module) for name, module in list(sys.modules.items())}
    paths = {**loaded, **{name: source.path for name, source in _finder.sources.items()}}
    return {name: path for name, path in paths.items() if path and path.endswith(".py")}


def text_of(name: str, path: str) -> bytes:
    """In an engine: what importing it would run."""
    if (source := _finder.sources.get(name)) is not None and source.text is not None:
        return source.text
    with open(path, "rb") as file:
        return file.read()


def was_sent(name: str) -> bool:
    return name in _finder.loaded


def was_sought(name: str) -> bool:
    return name in _finder.sought_at


def loaded_at(name: str) -> int:
    """In an engine, in nanoseconds. One that is not loaded will be no earlier than now."""
    return _finder.sought_at.get(name, _STARTED) if name in sys.modules else time.time_ns()


def _differs(name: str, source: Source) -> bool:
    loaded = _finder.loaded.get(name)
    if loaded is None:  # a task imported it from the disk, at a time when it may have read otherwise
        return True
    return loaded.text != source.text or loaded.version < source.version
