"""The submitter's warning filters, in a form that an engine can take on."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Iterable
from typing import Any


class _ByName(type):
    """Matches a warning class by name, so that a filter does not make every engine import its library."""

    def __subclasscheck__(cls, other: type) -> bool:
        wanted = cls.__module__, cls.__qualname__
        return any((base.__module__, base.__qualname__) == wanted for base in other.__mro__)


@functools.cache
def _category(module: str, name: str) -> type:
    return _ByName(name, (Warning,), {"__module__": module, "__qualname__": name})


def _loaded_category(module: str, name: str) -> type:
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return found if isinstance(found, type) and module != "__main__" else _category(module, name)


def capture_filters(filters: Iterable[tuple[Any, ...]] | None = None) -> list[tuple[Any, ...]]:
    return [
        (action, message, (kind.__module__, kind.__qualname__), module, line)
        for action, message, kinds, module, line in (warnings.filters if filters is None else filters)
        for kind in (kinds if isinstance(kinds, tuple) else (kinds,))
    ]


def follow_filters(filters: list[tuple[Any, ...]], behind: Iterable[tuple[Any, ...]] = ()) -> None:
    """Replace this process's with captured ones, and after them some that are its own."""
    warnings.resetwarnings()
    rebuilt = [(action, text, _loaded_category(*kind), module, line) for action, text, kind, module, line in filters]
    warnings.filters[:] = [*rebuilt, *behind]  # type: ignore[index]
