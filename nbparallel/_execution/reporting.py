"""The submitter's log levels and warning filters, in a form that an engine can take on."""

from __future__ import annotations

import functools
import logging
import sys
import warnings
from typing import Any, NamedTuple

CAPTURED, FOLLOWED = -7, -8  # levels that nobody uses, as marks in the root logger's cache


class LogSettings(NamedTuple):
    levels: dict[str, int]  # by logger; "" is the root
    handlers: dict[str, tuple[int, str | None, str | None, str]]  # level, format, date format, style
    disabled: int


def logging_changed(since: int) -> bool:
    """Every `setLevel` empties the loggers' caches, which is far cheaper to see than each level."""
    return since not in logging.root._cache  # type: ignore[attr-defined]


def capture_logging() -> LogSettings:
    logging.root.isEnabledFor(CAPTURED)
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    settings = LogSettings({}, dict(_fallback.settings.handlers), logging.root.manager.disable)
    for name, logger in loggers.items():
        if not isinstance(logger, logging.Logger):
            continue
        if logger.level:
            settings.levels[name] = logger.level
        for handler in logger.handlers:
            if isinstance(handler, logging.StreamHandler):
                formatter = handler.formatter or logging.Formatter()
                styles = {logging.StrFormatStyle: "{", logging.StringTemplateStyle: "$"}
                style = styles.get(type(formatter._style), "%")
                settings.handlers[name] = handler.level, formatter._fmt, formatter.datefmt, style
    return settings


class _Fallback(logging.Handler):
    """Stands in for the submitter's handlers, for records that the engine has no handler for."""

    settings = LogSettings({}, {}, 0)

    def emit(self, record: logging.LogRecord) -> None:
        name, handlers = record.name, self.settings.handlers
        while name and name not in handlers:
            name = name.rpartition(".")[0]
        level, layout, dates, style = handlers.get(name, (logging.WARNING, None, None, "%"))
        if record.levelno >= level:
            try:
                text = logging.Formatter(layout, dates, style).format(record)  # type: ignore[arg-type]
            except Exception:  # the format needs a field that a custom formatter adds
                text = logging.Formatter().format(record)
            sys.stderr.write(text + "\n")


_fallback = _Fallback()


def follow_logging(settings: LogSettings) -> None:
    for name in _fallback.settings.levels.keys() - settings.levels.keys():
        logging.getLogger(name).setLevel(logging.NOTSET)
    for name, level in settings.levels.items():
        logging.getLogger(name).setLevel(level)
    logging.disable(settings.disabled)
    _fallback.settings = settings
    logging.lastResort = _fallback
    logging.root.isEnabledFor(FOLLOWED)


class _ByName(type):
    """Matches a warning class by name, so that a filter does not make every engine import its library."""

    def __subclasscheck__(cls, other: type) -> bool:
        wanted = cls.__module__, cls.__qualname__
        return any((base.__module__, base.__qualname__) == wanted for base in other.__mro__)


@functools.cache
def _category(module: str, name: str) -> type:
    return _ByName(name, (Warning,), {"__module__": module, "__qualname__": name})


def capture_filters() -> list[tuple[Any, ...]]:
    return [
        (action, message, (kind.__module__, kind.__qualname__), module, line)
        for action, message, kinds, module, line in warnings.filters
        for kind in (kinds if isinstance(kinds, tuple) else (kinds,))
    ]


def follow_filters(filters: list[tuple[Any, ...]]) -> None:
    warnings.resetwarnings()
    rebuilt = [(action, text, _category(*kind), module, line) for action, text, kind, module, line in filters]
    warnings.filters[:] = rebuilt  # type: ignore[index]
