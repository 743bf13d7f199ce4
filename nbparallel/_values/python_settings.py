"""The settings of Python's own modules, for `libraries/standard.py`."""

from __future__ import annotations

import decimal
from typing import Any

from .logs import Loggers
from .settings import Items, Option, Options, Setters, Settings, functions


class _Decimal(Settings):
    """The context's flags are a record of what has happened, and no setting."""

    per_thread = True
    _FIELDS = ("prec", "rounding", "Emin", "Emax", "capitals", "clamp")

    def read(self) -> Items:
        context = decimal.getcontext()
        traps = tuple(signal.__name__ for signal, is_set in context.traps.items() if is_set)
        return {"traps": traps, **{name: getattr(context, name) for name in self._FIELDS}}

    def write(self, changes: Items) -> None:
        context = decimal.getcontext()
        for name, value in changes.items():
            if name == "traps":
                context.traps = {signal: signal.__name__ in value for signal in context.traps}
            else:
                setattr(context, name, value)


def _locale(category: str) -> Option:
    def set_it(locale: Any, value: str | None = None) -> Any:
        return locale.setlocale(getattr(locale, category), value)

    return Option(set_it, set_it)


GROUPS = (
    _Decimal("decimal.context"),
    Loggers("logging.loggers"),
    Options(
        "sys.limits",
        {
            "recursion": functions("getrecursionlimit", "setrecursionlimit"),
            "digits": functions("get_int_max_str_digits", "set_int_max_str_digits"),
        },
    ),
    Options(
        "locale.categories",
        {name: _locale(name) for name in ("LC_COLLATE", "LC_CTYPE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME")},
    ),
    Options("csv.limits", {"field size": functions("field_size_limit", "field_size_limit")}),
    Options("calendar.options", {"first weekday": functions("firstweekday", "setfirstweekday")}),
)

_LOGGING = """
    basicConfig dictConfig fileConfig disable captureWarnings addLevelName setLevel addHandler removeHandler
    setFormatter addFilter removeFilter
"""

SETTERS = {
    "calendar": [Setters("calendar", "setfirstweekday")],
    "csv": [Setters("csv", "field_size_limit")],
    "decimal": [Setters("decimal", "setcontext", holders="getcontext Context", scopes="localcontext")],
    "locale": [Setters("locale", "setlocale")],
    "logging": [Setters("logging", _LOGGING, "root getLogger Logger RootLogger StreamHandler FileHandler handlers")],
    "os": [Setters("os", "chdir putenv unsetenv", holders="environ _Environ")],
    "posix": [Setters("os", "chdir putenv unsetenv")],
    "site": [Setters("sys", "addsitedir")],
    "sys": [Setters("sys", "setrecursionlimit set_int_max_str_digits", holders="path")],
    "time": [Setters("os", "tzset")],
    "warnings": [Setters("warnings", "filterwarnings simplefilter resetwarnings", "filters", scopes="catch_warnings")],
    "atexit": [Setters("", "register")],
    "faulthandler": [Setters("", "enable disable register")],
    "gc": [Setters("", "enable disable set_threshold")],
    "pdb": [Setters("", "set_trace")],
    "random": [Setters("", "setstate")],
}
