"""The notebook's own code that runs while a parcel is unpickled, such as `__hash__` for the keys of a dict.

A parcel's functions take no globals along, and its values get their names only once all have been loaded. So the
first instance of a class with such code brings the globals which that reads. They are in the namespace for as long
as the parcel loads.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any

from ..._pickling.functions import all_code, global_reads
from ..._pickling.watch import MISSING, is_constant

_REDUCERS = ("__reduce__", "__reduce_ex__")
_lend: contextvars.ContextVar[Callable[[str, Any], None]] = contextvars.ContextVar("lend")


def globals_of(cls: type, home: dict[str, Any]) -> dict[str, Any]:
    """Code and constants come first, since other values may hold instances too."""
    own = [base for base in reversed(cls.__mro__) if base.__module__ == "__main__"]
    members = {name: member for base in own for name, member in vars(base).items()}
    hooks = ["__setstate__", "__new__", *_REDUCERS]
    hooks += ["__hash__", "__eq__"] if members.get("__hash__") else []
    hooks += ["__init__", "__setitem__", "append", "extend"] if members.keys() & _REDUCERS else []
    found, waiting, seen = dict[str, Any](), [members[name] for name in hooks if name in members], set[int]()
    while waiting:
        function = _function_in(waiting.pop())
        if function is not None and function.__globals__ is home and id(function) not in seen:
            seen.add(id(function))
            read = {name: home[name] for name in global_reads(function.__code__) if name in home}
            found.update(read)
            named = (name for code in all_code(function.__code__) for name in code.co_names)
            waiting += [*read.values(), *(members[name] for name in named if name in members)]
    return dict(sorted(found.items(), key=lambda pair: not is_constant(pair[1])))


def _function_in(value: Any) -> types.FunctionType | None:
    """For a class, the one that sets up its instances."""
    match value:
        case type():
            value = inspect.getattr_static(value, "__init__")
        case property():
            value = value.fget
        case functools.cached_property() | functools.partial():
            value = value.func
    function = inspect.unwrap(value) if is_constant(value) and not isinstance(value, types.ModuleType) else None
    return function if isinstance(function, types.FunctionType) else None


class _Global:
    def __init__(self, name: str, value: Any) -> None:
        self._pair = name, value

    def __reduce__(self) -> tuple[Any, ...]:
        return _set, self._pair


def _set(name: str, value: Any) -> None:
    _lend.get()(name, value)


def bringing(wanted: dict[str, Any], reduced: tuple[Any, ...]) -> tuple[Any, ...]:
    """The recipe, with those globals ahead of all that it holds."""
    build, arguments, *rest = reduced
    return _built, (tuple(_Global(*pair) for pair in wanted.items()), build, arguments), *rest


def _built(_: object, build: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return build(*arguments)


@contextlib.contextmanager
def lending_to(namespace: dict[str, Any]) -> Iterator[None]:
    """Around a load. The namespace is then as it was."""
    before: dict[str, Any] = {}

    def lend(name: str, value: Any) -> None:
        before.setdefault(name, namespace.get(name, MISSING))
        namespace[name] = value

    token = _lend.set(lend)
    try:
        yield
    finally:
        _lend.reset(token)
        for name, value in before.items():
            if value is MISSING:
                namespace.pop(name, None)
            else:
                namespace[name] = value
