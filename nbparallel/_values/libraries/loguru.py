"""loguru. Its sinks travel as `logging`'s handlers do; see `logs.py`."""

from __future__ import annotations

import copy
import pickle
import sys
import types
from typing import Any

from .. import logs
from ..library import Library
from ..rules import Fixed
from ..sentinels import attribute_of
from ..settings import ABSENT, Items, Setters, Settings

_OPTIONS = ("handlers_count", "extra", "patcher", "activation_list", "activation_none")
_LEVELS = ("levels", "levels_ansi_codes", "levels_lookup")


class _Handler:
    def __init__(self, handler: Any) -> None:
        self.handler = handler

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Handler) and self.handler is other.handler

    def __reduce__(self) -> tuple[Any, ...]:
        handler, sink = self.handler, copy.copy(self.handler._sink)
        target: object = None
        fields = vars(sink)
        if "_stream" in fields:
            target = logs.share(fields.pop("_stream"))
        elif "_handler" in fields:
            target = logs.Handler(fields.pop("_handler"))
        elif "_file" in fields:
            _share_file(sink)
        elif isinstance(function := fields.get("_function"), types.BuiltinMethodType) and not isinstance(
            function.__self__, types.ModuleType
        ):
            raise pickle.PicklingError("it keeps its records in the process that made it")
        no_queue = dict.fromkeys(("_queue", "_queue_lock", "_confirmation_event", "_confirmation_lock", "_thread"))
        state = {**handler.__getstate__(), **no_queue, "_enqueue": False, "_sink": sink}
        return _rebuild, (type(handler), state, target)


def _share_file(sink: Any) -> None:
    if sink._file is not None:
        sink._path = logs.share(sink._file).replace("{", "{{").replace("}", "}}")
    sink._file, sink._kwargs = None, {**sink._kwargs, "mode": "a"}
    sink._watch = True  # another process may rotate it


def _rebuild(cls: Any, state: dict[str, Any], target: Any) -> _Handler:
    handler, sink = cls.__new__(cls), state["_sink"]
    if isinstance(target, str):
        sink.__init__(logs.reopen(target))
    elif target is not None:
        sink.__init__(target.handler)
    handler.__setstate__(state)
    return _Handler(handler)


class Core(Settings):
    """An item is a sink's number, or the name of another field."""

    def read(self) -> Items:
        core = self.module.logger._core
        items: Items = {name: _copy(getattr(core, name)) for name in (*_OPTIONS, *_LEVELS)}
        return {**items, **{number: _Handler(handler) for number, handler in core.handlers.items()}}

    def write(self, changes: Items) -> None:
        core = self.module.logger._core
        handlers = dict(core.handlers)
        for item, value in changes.items():
            if item in _LEVELS:
                getattr(core, item).clear()  # the handlers share one of these
                getattr(core, item).update(value)
            elif item in _OPTIONS:
                setattr(core, item, _copy(value))
            else:
                _release(handlers.pop(item, None))
                if value is not ABSENT:
                    handlers[item] = value.handler
        for handler in handlers.values():
            handler._levels_ansi_codes = core.levels_ansi_codes
            for level in core.levels_ansi_codes:
                handler.update_format(level)
        core.handlers, core.enabled = dict(sorted(handlers.items())), {}
        core.min_level = min((handler.levelno for handler in handlers.values()), default=float("inf"))

    def label(self, item: Any) -> str:
        return f"loguru's sink {item}" if isinstance(item, int) else f"loguru's {item}"


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, list | dict) else value


def _release(handler: Any) -> None:
    """To stop a sink would compress or delete a file that other processes still write."""
    if handler is not None and getattr(handler._sink, "_file", None) is not None:
        handler._sink._close_file()


class Logger(Fixed):
    """Its sinks are settings. One from `bind` or `opt` is only options on those."""

    def reduce(self, value: Any) -> Any:
        return (attribute_of, ("loguru", "logger")) if value is sys.modules["loguru"].logger else NotImplemented


class Sinks(Fixed):
    def reduce(self, value: Any) -> Any:
        is_global = value is sys.modules["loguru"].logger._core
        return (attribute_of, ("loguru", "logger._core")) if is_global else NotImplemented


LIBRARY = Library(
    {"Logger": Logger(), "Core": Sinks()},
    settings=[Core("loguru.logger")],
    setters=[Setters("loguru", "add remove configure enable disable level", holders="Logger")],
)
