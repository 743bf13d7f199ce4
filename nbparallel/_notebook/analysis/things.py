"""Questions about one thing that a name may be. `foresight.py` says what things are."""

from __future__ import annotations

import inspect
import types
from typing import Any

from ..._values.libraries.standard import cell_value, is_builtin_container
from ..._values.library import library_of, package_of, rules_of
from ..._values.rules import ASSIGN, Extent
from . import knowledge, library_calls
from .effects import Unsettled
from .facts import IN_PLACE, SET_PART, Facts


def packages_of(value: object) -> set[str]:
    if isinstance(value, types.ModuleType):
        return {value.__name__.partition(".")[0]}
    if isinstance(value, types.FunctionType | types.MethodType | types.BuiltinFunctionType):
        return {library_calls.path_of(value).partition(".")[0]}
    return set(map(package_of, (value if isinstance(value, type) else type(value)).__mro__))


def enclosed_by(function: types.FunctionType) -> dict[str, list[Any]]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: [cell_value(cell)] for name, cell in cells}


def defaults_of(function: types.FunctionType) -> dict[str, list[Any]]:
    names = reversed(function.__code__.co_varnames[: function.__code__.co_argcount])
    positional = zip(names, reversed(function.__defaults__ or ()), strict=False)
    return {name: [value] for name, value in (*positional, *(function.__kwdefaults__ or {}).items())}


def extent_of(thing: Any, method: str) -> Extent:
    if isinstance(thing, Unsettled):
        return Extent.NONE if method in knowledge.READ_ONLY else Extent.DEEP
    if isinstance(thing, Facts):
        return Extent.SHALLOW if method == SET_PART else Extent.NONE
    rules = rules_of(thing)
    if rules.is_data and _is_added(type(thing), method):
        return Extent.DEEP
    return rules.extent(thing, ASSIGN if method in (SET_PART, IN_PLACE, "__iadd__") else method)


def _is_added(cls: type, method: str) -> bool:
    """By a subclass, of whose methods its base's rules know nothing."""
    owner = next((base for base in cls.__mro__ if method in vars(base)), None)
    return owner is not None and not library_of(package_of(owner)).knows_values


def is_certain(thing: Any, method: str) -> bool:
    """An unknown method of an unknown type counts as a change, but most are none."""
    is_known = not isinstance(thing, Unsettled) and (is_builtin_container(thing) or rules_of(thing).is_data)
    is_known = is_known and not _is_added(type(thing), method)
    return is_known or method in (SET_PART, IN_PLACE, "__iadd__", "fit", "partial_fit", "step")


def callee_of(thing: Any, method: str) -> tuple[Any, bool]:
    """The function that a call runs, and whether its first parameter is taken."""
    if isinstance(thing, Unsettled | types.ModuleType):
        return None, False
    if not method and isinstance(thing, Facts | types.FunctionType):
        return inspect.unwrap(thing), False  # type: ignore[arg-type]
    if not method and isinstance(thing, types.MethodType):
        return thing.__func__, True
    owner = thing if isinstance(thing, type) else type(thing)
    found = inspect.getattr_static(owner, method or ("__init__" if owner is thing else "__call__"), None)
    return getattr(found, "__func__", found), not isinstance(found, staticmethod)
