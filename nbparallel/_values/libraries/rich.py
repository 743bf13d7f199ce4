"""Rich. A console holds locks, which each process makes for itself."""

from __future__ import annotations

import sys
from typing import Any

from ..library import Library
from ..rules import Hasher, MostlyRead, Snapshot
from ..sentinels import attribute_of

_LOCAL = ("_lock", "_record_buffer_lock", "_thread_locals", "_environ", "_live_stack", "_live", "_render_hooks")


class Console(MostlyRead):
    """To print is no change, unless it records what is printed."""

    is_opaque = True

    def extent(self, value: Any, method: str) -> Any:
        return super().extent(value, "__setitem__" if value.record or value._file is not None else method)

    def parts(self, value: Any) -> Any:
        return [value._record_buffer, value._file]

    def reduce(self, value: Any) -> Any:
        if value is getattr(sys.modules["rich"], "_console", None):
            return _global_console, ()
        state = {name: part for name, part in vars(value).items() if name not in _LOCAL}
        return _console, (type(value), state, value._theme_stack)

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot()


def _global_console() -> Any:
    return attribute_of("rich", "get_console")()


def _console(cls: Any, state: dict[str, Any], themes: Any) -> Any:
    console = cls.__new__(cls)
    attribute_of("rich.console", "Console").__init__(console)
    vars(console).update(state)
    console._thread_locals = type(console._thread_locals)(theme_stack=themes)
    return console


LIBRARY = Library({"Console": Console()})
