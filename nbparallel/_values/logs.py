"""The settings of `logging`, and what loguru shares with it: where records go.

A handler travels as a copy that writes to the same place: the standard stream of the process where it
lands, or the end of the same file. One that keeps its records in memory does not travel, since its copy
would swallow them.

A handler is known by its logger, its class and its destination. So the one that a library adds on import
is the same item in every process, and is not doubled.
"""

from __future__ import annotations

import collections
import contextlib
import io
import logging
import os
import pickle
import sys
from typing import Any

from .settings import ABSENT, Items, Settings, comes_from

# These log the business of the process itself, and not of the code that it runs.
_HOSTS = frozenset({"IPKernelApp", "ColabKernelApp", "traitlets", "tornado", "ray", "nbparallel", "_pytest"})
_DEFAULTS = {"level": logging.NOTSET, "propagate": True, "disabled": False, "filters": ()}
_PER_PROCESS = ("lock", "stream", "_closed", "_builtin_open")


def destination(stream: Any) -> str:
    """ "stdout", "stderr", the path of a file, or "" for what exists only in this process."""
    name = getattr(stream, "name", None)
    if not isinstance(name, str):
        return ""
    if name.strip("<>") in ("stdout", "stderr"):
        return name.strip("<>")
    # A stream's name need not be a path: a wrapper may give a description of what it wraps.
    return os.path.abspath(name) if isinstance(stream, io.TextIOWrapper) and os.path.exists(name) else ""


def share(stream: Any) -> str:
    """The stream's destination, which another process is about to write to."""
    where = destination(stream)
    if not where:
        raise pickle.PicklingError(f"it writes to a {type(stream).__name__} in the process that made it")
    if os.path.isabs(where):
        with contextlib.suppress(ImportError, OSError, ValueError):
            import fcntl

            # A file opened with "w" has a position of its own, and would overwrite the other's lines.
            fcntl.fcntl(stream, fcntl.F_SETFL, fcntl.fcntl(stream, fcntl.F_GETFL) | os.O_APPEND)
    return where


def reopen(where: str) -> Any:
    return open(where, "a", buffering=1, encoding="utf-8") if os.path.isabs(where) else getattr(sys, where)


class Handler:
    """A handler as it was when read."""

    def __init__(self, handler: Any) -> None:
        self.handler = handler
        self.options = handler.level, handler.formatter, tuple(handler.filters)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handler) and self.handler is other.handler and self.options == other.options

    def __reduce__(self) -> tuple[Any, ...]:
        handler, where = self.handler, ""
        state = {name: value for name, value in vars(handler).items() if name not in _PER_PROCESS}
        stores = (list, collections.deque)
        if any(isinstance(value, stores) for name, value in state.items() if name not in ("filters", "keywords")):
            raise pickle.PicklingError("it keeps its records in the process that made it")
        if vars(handler).get("stream") is not None:
            where = share(handler.stream)
        return _rebuild, (type(handler), state, where)


def _rebuild(cls: type[logging.Handler], state: dict[str, Any], where: str) -> Handler:
    handler: Any = cls.__new__(cls)
    logging.Handler.__init__(handler)
    vars(handler).update(state)
    if issubclass(cls, logging.FileHandler):
        if not os.path.isdir(folder := os.path.dirname(state["baseFilename"])):
            raise FileNotFoundError(f"there is no folder {folder} here")
        vars(handler).update(mode="a", stream=None, _builtin_open=open)
    elif where:
        handler.stream = reopen(where)
    return Handler(handler)


def _handlers(name: str, logger: logging.Logger) -> Items:
    found: Items = {}
    for handler in logger.handlers:
        cls = type(handler)
        if cls.__module__.partition(".")[0] not in _HOSTS:
            where = getattr(handler, "baseFilename", None) or destination(getattr(handler, "stream", None))
            twins = sum(item[2:4] == (cls.__name__, where) for item in found)
            found["handler", name, cls.__name__, where, twins] = Handler(handler)
    return found


class Loggers(Settings):
    """An item is an aspect, such as "level" or "handler", and a logger's name. The root's is ""."""

    def read(self) -> Items:
        items: Items = {
            ("disable", ""): logging.root.manager.disable,
            ("captures warnings", ""): vars(logging)["_warnings_showwarning"] is not None,
        }
        logger: Any
        for name, logger in [("", logging.root), *logging.root.manager.loggerDict.items()]:
            if type(logger) is logging.PlaceHolder:
                continue
            is_plain = logger.propagate and not (logger.level or logger.handlers or logger.disabled or logger.filters)
            if is_plain or name.partition(".")[0] in _HOSTS:
                continue
            values = logger.level, logger.propagate, logger.disabled, tuple(logger.filters)
            for (aspect, default), value in zip(_DEFAULTS.items(), values, strict=True):
                if value != default:
                    items[aspect, name] = value
            if logger.handlers:
                items.update(_handlers(name, logger))
        items.update((("level name", level), name) for level, name in logging._levelToName.items() if level % 10)
        return items

    def write(self, changes: Items) -> None:
        # Found before any is removed, as that renumbers its twins.
        present = {item: value.handler for item, value in self.read().items() if item[0] == "handler"}
        for item, value in changes.items():
            aspect, name = item[:2]
            if aspect == "disable":
                logging.disable(value)
            elif aspect == "captures warnings":
                logging.captureWarnings(value)
            elif aspect == "level name":
                _name_level(name, value)
            elif aspect == "handler":
                _set_handler(logging.getLogger(name), present.get(item), value)
            else:
                logger, value = logging.getLogger(name), _DEFAULTS[aspect] if value is ABSENT else value
                setattr(logger, aspect, list(value) if isinstance(value, tuple) else value)
                logger.setLevel(logger.level)  # empties the loggers' caches

    def waits_for(self, item: Any) -> str:
        package = item[1].partition(".")[0] if item[0] in ("handler", "filters") else ""
        path = getattr(sys.modules.get(package), "__file__", None) or ""
        return package if "site-packages" in path or "dist-packages" in path else ""

    def is_made_anew(self, item: Any) -> bool:
        """On a library's logger: one for a standard stream, or of the library's own class."""
        value, package = self.read().get(item), self.waits_for(item)
        if not (package and isinstance(value, Handler)):
            return False
        return item[3] in ("stdout", "stderr") or comes_from(value.handler, package)

    def label(self, item: Any) -> str:
        what = item[2] if item[0] == "handler" else item[0]
        return f"the {what} of the logger {item[1]!r}" if item[1] else f"the {what} of the root logger"


def _name_level(level: int, name: Any) -> None:
    if name is ABSENT:
        logging._nameToLevel.pop(logging._levelToName.pop(level, ""), None)
    else:
        logging.addLevelName(level, name)


def _set_handler(logger: logging.Logger, present: Any, wanted: Any) -> None:
    if wanted is ABSENT:
        if present is not None:
            logger.removeHandler(present)
            _release(present)
        return
    if present is None:
        present = wanted.handler
        logger.addHandler(present)
    present.level, present.formatter, filters = wanted.options  # in place, as a variable may hold the handler
    present.filters = list(filters)


def _release(handler: Any) -> None:
    """Close its file. Unlike `close`, this leaves a handler that works if it is put back."""
    if isinstance(handler, logging.FileHandler) and (stream := handler.stream) is not None:
        vars(handler).update(stream=None, mode="a")
        stream.close()
