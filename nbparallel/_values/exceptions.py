"""Taking an exception apart, and building it again without its constructor."""

from __future__ import annotations

import contextlib
from typing import Any

# Fields that builtin exceptions keep outside both `args` and `__dict__`.
_EXCEPTION_FIELDS = {AttributeError: ("name",), NameError: ("name",), ImportError: ("name", "path")}


def reduce(error: BaseException) -> Any:
    """pickle calls the constructor with `args`, which is wrong for most custom constructors."""
    kind = type(error)
    custom = any(
        {"__reduce__", "__reduce_ex__"} & vars(base).keys() for base in kind.__mro__ if base.__module__ != "builtins"
    )
    if custom:
        return NotImplemented
    arguments, fields = exception_parts(error)
    return blank_exception, (kind, arguments), fields, None, None, set_fields


def _builtin_base(kind: type) -> Any:
    return next(base for base in kind.__mro__ if base.__module__ == "builtins")


def exception_parts(error: BaseException) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments for `blank_exception` and the fields for `set_fields`."""
    fields = {"args": error.args, **vars(error)}
    for base in type(error).__mro__:
        slots = vars(base).get("__slots__", ())
        for name in (*_EXCEPTION_FIELDS.get(base, ()), *([slots] if isinstance(slots, str) else slots)):
            if hasattr(error, name) and not name.startswith("__"):
                fields[name] = getattr(error, name)
    return _builtin_base(type(error)).__reduce__(error)[1], fields


def blank_exception(kind: type, arguments: tuple[Any, ...]) -> Any:
    base = _builtin_base(kind)
    try:
        error = base.__new__(kind, *arguments)
    except TypeError:  # a class written in C has its own allocator
        error = kind.__new__(kind, *arguments)
    with contextlib.suppress(TypeError):
        base.__init__(error, *arguments)
    return error


def set_fields(error: BaseException, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        try:
            BaseException.__setattr__(error, name, value)
        except (AttributeError, TypeError):  # hidden behind a read-only property
            vars(error)[name] = value
