"""Sentinels: objects that have no state, and are told by `is`. A copy of one is of no use.

One that a module holds travels as its name there, like `dataclasses.MISSING`. One that the notebook holds has no
such name in an engine, so it is given a key, under which each process keeps its one copy.
"""

from __future__ import annotations

import importlib
import operator
import sys
import types
import uuid
from collections.abc import Callable
from typing import Any

_NOTEBOOK = ("__main__", "__mp_main__")


def attribute_of(module: str, path: str) -> Any:
    return operator.attrgetter(path)(importlib.import_module(module))


def _members(module: object) -> dict[str, Any]:
    if not isinstance(module, types.ModuleType):
        return {}
    members: dict[str, Any] = object.__getattribute__(module, "__dict__")  # it does not wake a lazy module
    return members


def module_that_has(value: object, name: str) -> str:
    """The first that was loaded, and never the notebook. "" if there is none."""
    modules = ((key, module) for key, module in list(sys.modules.items()) if key not in _NOTEBOOK)
    return next((key for key, module in modules if _members(module).get(name) is value), "")


def names_in_own_module(cls: type) -> dict[int, str]:
    """By id, the stateless instances of a class that its own module has at its top."""
    if cls.__basicsize__ > _Plain.__basicsize__ or vars(cls).get("__slots__") or cls.__module__ == "__main__":
        return {}
    members = _members(sys.modules.get(str(cls.__module__)))
    return {id(v): name for name, v in list(members.items()) if type(v) is cls and not getattr(v, "__dict__", None)}


class _Plain:
    pass


class BareObjects:
    """Those made by `object()`."""

    def __init__(self) -> None:
        self._places: dict[int, tuple[object, str, str]] = {}  # by id: itself, its module and its name
        self._searched: set[str] = set()
        self._keys: dict[int, str] = {}
        self._by_key: dict[str, object] = {}

    def reduce(self, value: object) -> Any:
        if id(value) not in self._keys and id(value) not in self._places:
            self._search_new_modules()
        if id(value) in self._places:
            return attribute_of, self._places[id(value)][1:]
        if id(value) not in self._keys and any(
            value is held for held in list(_members(sys.modules["__main__"]).values())
        ):
            self._keep(value, uuid.uuid4().hex)
        return (_by_key, (self._keys[id(value)],)) if id(value) in self._keys else NotImplemented

    def _search_new_modules(self) -> None:
        # In the order in which they finished loading, so one that only imports a sentinel comes after its home.
        for name in [name for name in list(sys.modules) if name not in self._searched and name not in _NOTEBOOK]:
            self._searched.add(name)
            for attribute, value in list(_members(sys.modules.get(name)).items()):
                if type(value) is object and attribute.isidentifier() and name != "builtins":
                    self._places.setdefault(id(value), (value, name, attribute))

    def _keep(self, value: object, key: str) -> None:
        self._keys[id(value)], self._by_key[key] = key, value

    def by_key(self, key: str) -> object:
        if key not in self._by_key:
            self._keep(object(), key)
        return self._by_key[key]


bare_objects = BareObjects()


def _by_key(key: str) -> object:
    return bare_objects.by_key(key)


# Values that pickle would look up by their own name, such as a type alias. The notebook's have no such name there.
_keys_of_named: dict[int, str] = {}
_named: dict[str, object] = {}


def is_in_a_module(value: Any) -> bool:
    return (
        value.__module__ not in _NOTEBOOK and _members(sys.modules.get(value.__module__)).get(value.__name__) is value
    )


def once_in_each_process(value: object, make: Callable[..., object], *arguments: object) -> tuple[Any, ...]:
    """As `__reduce__`."""
    if id(value) not in _keys_of_named:
        _keep_named(value, uuid.uuid4().hex)
    return _find_or_make, (_keys_of_named[id(value)], make, arguments)


def _keep_named(value: object, key: str) -> None:
    _keys_of_named[id(value)], _named[key] = key, value


def _find_or_make(key: str, make: Callable[..., object], arguments: tuple[object, ...]) -> object:
    if key not in _named:
        _keep_named(make(*arguments), key)
    return _named[key]


def called_in(module: str, make: Callable[..., object], arguments: tuple[object, ...], options: dict[str, Any]) -> Any:
    """For what takes its `__module__` from its caller."""
    return eval(
        "make(*arguments, **options)", {"__name__": module, "make": make, "arguments": arguments, "options": options}
    )
