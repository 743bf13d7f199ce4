"""Acting when a module is imported, so that processes which never import it pay nothing."""

from __future__ import annotations

import contextlib
import importlib.machinery
import sys
import threading
import types
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed.importlib import MetaPathFinderProtocol

_MACHINERY = ("importlib", "_frozen_importlib", "pkgutil", "pkg_resources")
Hook = Callable[[types.ModuleType], None]
Around = Callable[[str], contextlib.AbstractContextManager[None]]


class _Thread(threading.local):
    is_inside = False  # an import, or whatever else `as_one_import` covers
    is_searching = False


class _Finder:
    """Finds nothing itself. It wraps the loader of what the other finders find."""

    def __init__(self) -> None:
        self.hooks: dict[str, dict[Hook, None]] = {}
        self.around: Around | None = None
        self.shield: Callable[[], contextlib.AbstractContextManager[None]] | None = None
        self.watcher: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
        self.thread = _Thread()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if self.thread.is_searching or not (name in self.hooks or self._surrounds(name) or self.shield):
            return None
        spec = self._search(name, path, target)
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module: types.ModuleType) -> None:
            around, nothing = self.around if self._surrounds(name) else None, contextlib.nullcontext()
            with around(name) if around else nothing:
                with self.watcher() if around else nothing, self.shield() if self.shield else nothing:
                    execute(module)
                _finish(name, module)
                for hook in list(self.hooks.get(name, ())):
                    hook(module)

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec

    def _surrounds(self, name: str) -> bool:
        package = name.partition(".")[0]
        is_inert = (package in sys.stdlib_module_names and name not in self.hooks) or package == "nbparallel"
        return self.around is not None and not self.thread.is_inside and not is_inert

    def _search(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None
    ) -> importlib.machinery.ModuleSpec | None:
        self.thread.is_searching = True  # another finder may ask all the rest, as this one does
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            return next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self.thread.is_searching = False


def _finish(name: str, module: types.ModuleType) -> None:
    """What Python does a moment later, which the code that runs in between must be able to rely on."""
    parent, _, child = name.rpartition(".")
    if sys.modules.get(name) is module:
        if module.__spec__ is not None:
            module.__spec__._initializing = False  # type: ignore[attr-defined]
        if parent in sys.modules and child not in vars(sys.modules[parent]):
            setattr(sys.modules[parent], child, module)


_finder = _Finder()


def add_finder(finder: MetaPathFinderProtocol) -> None:
    """Put it before Python's own, but behind the one that calls the hooks."""
    if finder not in sys.meta_path:
        sys.meta_path.insert(0, finder)
    if sys.meta_path[0] is not _finder:
        sys.meta_path[:] = [_finder, *(other for other in sys.meta_path if other is not _finder)]


def after_import(name: str, hook: Hook) -> None:
    """Call `hook(module)` now if it is imported, and otherwise when it is."""
    if name in sys.modules:
        hook(sys.modules[name])
        return
    add_finder(_finder)
    _finder.hooks.setdefault(name, {})[hook] = None


def is_importing() -> bool:
    """Whether the caller runs for an import, or for a search among the installed packages."""
    frame: types.FrameType | None = sys._getframe()
    while frame is not None and not str(frame.f_globals.get("__name__")).startswith(_MACHINERY):
        frame = frame.f_back
    return frame is not None


def around_imports(around: Around | None) -> None:
    """Run each import inside `around(name)`, but for those within `as_one_import`, and Python's unhooked ones."""
    _finder.around = around
    if around is not None:
        add_finder(_finder)


def watch_imports(watcher: Callable[[], contextlib.AbstractContextManager[None]]) -> None:
    """Run the module's own code inside `watcher()`, for each import that `around_imports` covers."""
    _finder.watcher = watcher


def shield_imports(shield: Callable[[], contextlib.AbstractContextManager[None]] | None) -> None:
    """Run the code of each module that is imported inside `shield()`."""
    _finder.shield = shield
    if shield is not None:
        add_finder(_finder)


@contextlib.contextmanager
def as_one_import() -> Iterator[None]:
    was_inside, _finder.thread.is_inside = _finder.thread.is_inside, True
    try:
        yield
    finally:
        _finder.thread.is_inside = was_inside
