"""Whether the items of a loop have met in a file."""

from __future__ import annotations

import logging
import os
import re
import stat
import types
from collections.abc import Callable, Iterable

from ..._execution.settings import bursts
from .messages import Refusal

_PATH = re.compile(r"[\w./~-]*\w\.[A-Za-z]\w{0,9}\b")
_LONGEST_TEXT = 1024
_OWN_FILE = "Give each item a file of its own."


class Meetings:
    """Workers report what Python has opened. C code and subprocesses pass that by, so the files that the work
    names outright are watched from here.
    """

    def __init__(self, texts: Iterable[str], of_tail: Iterable[str], warn: Callable[[str], None]) -> None:
        self._of_tail, self._warn = tuple(map(os.path.abspath, of_tail)), warn
        self._read, self._written, self._appended = set[str](), set[str](), set[str]()
        words = {word for text in texts if len(text) < _LONGEST_TEXT for word in (text, *_PATH.findall(text))}
        paths = filter(_PATH.search, words)
        self._before = {path: _stamp(path) for path in map(os.path.abspath, map(os.path.expanduser, paths))}

    @property
    def has_writes(self) -> bool:
        return bool(self._written or self._appended)

    def _is_of_tail(self, path: str) -> bool:
        """A library may add a suffix, or make a folder of it."""
        return any(path == own or path.startswith((f"{own}.", own + os.sep)) for own in self._of_tail)

    def take(self, *opened: set[str]) -> None:
        """The files that a batch has read, written and appended to."""
        read, written, appended = (set(filter(_is_users, paths)) for paths in opened)
        stale = {path for path in read if self._is_of_tail(path)}
        for path in sorted((read | written | appended) & self._written | (written & self._read) | stale):
            raise Refusal(f"one item writes {os.path.relpath(path)}, and another uses it too. {_OWN_FILE}")
        for path in sorted((read | appended) & self._appended | (appended & self._read)):
            self._warn(f"several items add to {os.path.relpath(path)}, so it is not in the loop's order.")
        self._read |= read
        self._written |= written
        self._appended |= appended

    def check_named(self) -> None:
        """At the end, when all that Python has opened is known."""
        for path in sorted(self._before.keys() - self._written - self._appended):
            if _stamp(path) != self._before[path] and not self._is_of_tail(path):
                raise Refusal(f"all items name {os.path.relpath(path)}, which changed while they ran. {_OWN_FILE}")


def texts_of(code: types.CodeType, shared: Iterable[object]) -> set[str]:
    """The strings in the work's code and its helpers, and the values that may be paths."""
    values = list(shared)
    found = {os.fsdecode(value) for value in values if isinstance(value, str | os.PathLike)}
    for each in bursts.own_code([(code, {}), *values]):
        found.update(constant for constant in each.co_consts if isinstance(constant, str) and "\n" not in constant)
    return found


def log_files(values: Iterable[object]) -> list[str]:
    """Those of the loggers among these, which are open before any item runs."""
    loggers = [value for value in values if isinstance(value, logging.Logger) or value is logging]
    handlers = [handler for each in loggers for handler in (*getattr(each, "handlers", ()), *logging.root.handlers)]
    return sorted({handler.baseFilename for handler in handlers if isinstance(handler, logging.FileHandler)})


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return (found.st_mtime_ns, found.st_size) if stat.S_ISREG(found.st_mode) else None


def _is_users(path: str) -> bool:
    """Libraries keep their caches and locks in hidden folders."""
    folders = os.path.relpath(path).split(os.sep)[:-1]
    return not any(part.startswith(".") and part != ".." for part in folders)
