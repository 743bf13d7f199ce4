"""What cloudpickle loses of a class that travels by value, and what it would run a second time."""

from __future__ import annotations

import contextlib
import dis
import enum
import types
from collections.abc import Callable, Iterator
from typing import Any

from .._values.libraries.standard import attributes_of_members
from .functions import global_reads

State = tuple[dict[str, Any], dict[str, Any]]  # the class's attributes, and those of an enum's members
_NO_LIBRARIES = ("__main__", "builtins", "collections")
Filter = Callable[[dict[str, Any]], dict[str, Any]]


def completed(
    cls: type, arguments: tuple[Any, ...], attributes: dict[str, Any], able_to_travel: Filter
) -> tuple[tuple[Any, ...], State]:
    """cloudpickle's arguments for the empty class, and the state that is then set on it."""
    attributes = _in_order(cls, attributes)
    if issubclass(cls, enum.Enum):
        values = {name: member._value_ for name, member in cls.__members__.items()}  # with its aliases
        attributes = {name: part for name, part in attributes.items() if name not in values}
        return (*arguments[:3], values, *arguments[4:]), (attributes, able_to_travel(attributes_of_members(cls)))
    is_made_by_a_function = any(isinstance(base, types.FunctionType) for base in arguments[2])  # as `NamedTuple` is
    if "__slots__" in vars(cls) and not is_made_by_a_function:  # or its instances would have a `__dict__`
        arguments[3]["__slots__"] = vars(cls)["__slots__"]
    return arguments, (attributes, {})


def _in_order(cls: type, attributes: dict[str, Any]) -> dict[str, Any]:
    """cloudpickle sorts them, and leaves out one that a base has too, as `seed = 0`. `vars(cls)` would show both."""

    def is_repeated(name: str) -> bool:
        return name[:1] != "_" and any(vars(base).get(name, cls) is vars(cls)[name] for base in cls.__bases__)

    ordered = {name: member for name, member in vars(cls).items() if name in attributes or is_repeated(name)}
    return {**ordered, **attributes}


def _hooks_of(metaclass: type, bases: tuple[Any, ...]) -> dict[tuple[type, str], Any]:
    """The notebook's functions that run when a class is made."""
    places = [(owner, name) for owner in metaclass.__mro__ for name in ("__new__", "__init__")]
    places += [(owner, "__init_subclass__") for base in bases for owner in base.__mro__]
    return {(o, name): vars(o)[name] for o, name in places if o.__module__ == "__main__" and name in vars(o)}


def has_only_inner_hooks(cls: type) -> bool:
    """All that they have done is in the notebook's own values, which travel. A library would have to be told again."""
    waiting = [] if issubclass(cls, enum.Enum) else list(_hooks_of(type(cls), cls.__bases__).values())
    has_any, seen = bool(waiting), set[int]()
    while waiting:
        value = getattr(member := waiting.pop(), "__func__", member)
        is_code = callable(value) or isinstance(value, types.ModuleType)
        if getattr(value if is_code else type(value), "__module__", None) not in _NO_LIBRARIES:
            return False
        if isinstance(value, types.FunctionType) and id(value) not in seen:
            seen.add(id(value))
            if any(each.opname == "IMPORT_NAME" for each in dis.get_instructions(value)):
                return False
            waiting += (value.__globals__[name] for name in global_reads(value.__code__) if name in value.__globals__)
            waiting += (vars(o)[name] for o in cls.__mro__ for name in value.__code__.co_names if _is_method(o, name))
    return has_any


def _is_method(owner: type, name: str) -> bool:
    is_code = isinstance(vars(owner).get(name), classmethod | staticmethod)
    return is_code and owner.__module__ == "__main__"


@contextlib.contextmanager
def without_hooks(metaclass: type, bases: tuple[Any, ...]) -> Iterator[None]:
    """Around the making of an empty class."""
    found = _hooks_of(metaclass, types.resolve_bases(bases))
    try:
        for owner, name in found:
            type.__setattr__(owner, name, _passing_on(owner, name))
        yield
    finally:
        for (owner, name), hook in found.items():
            type.__setattr__(owner, name, hook)


def _passing_on(owner: Any, name: str) -> Any:
    def hook(first: Any, *rest: Any) -> Any:
        inherited = getattr(super(owner, first), name)
        return inherited(first, *rest) if name == "__new__" else inherited(*rest)

    return staticmethod(hook) if name == "__new__" else classmethod(hook) if name == "__init_subclass__" else hook
