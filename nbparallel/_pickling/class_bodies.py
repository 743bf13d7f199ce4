"""What cloudpickle loses of a class that travels by value, and what it would run a second time."""

from __future__ import annotations

import contextlib
import enum
import types
from collections.abc import Iterator
from typing import Any

State = tuple[dict[str, Any], dict[str, dict[str, Any]]]  # the class's attributes, and those of an enum's members
_OF_EVERY_MEMBER = frozenset({"_value_", "_name_", "_sort_order_", "_inverted_", "__objclass__"})


def completed(cls: type, arguments: tuple[Any, ...], attributes: dict[str, Any]) -> tuple[tuple[Any, ...], State]:
    """cloudpickle's arguments for the empty class, and the state that is then set on it."""
    attributes = _in_order(cls, attributes)
    if issubclass(cls, enum.Enum):
        return _of_enum(cls, arguments, attributes)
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


def _of_enum(cls: Any, arguments: tuple[Any, ...], attributes: dict[str, Any]) -> tuple[tuple[Any, ...], State]:
    """With its aliases, and with what its `__new__` or `__init__` has set on its members."""
    members = cls.__members__
    values = {name: member._value_ for name, member in members.items()}
    attributes = {name: part for name, part in attributes.items() if name not in members}
    added = {
        name: own
        for name, member in members.items()
        if (own := {key: part for key, part in vars(member).items() if key not in _OF_EVERY_MEMBER})
    }
    return (*arguments[:3], values, *arguments[4:]), (attributes, added)


def set_on_members(cls: Any, state: State) -> None:
    for name, attributes in state[1].items():
        vars(cls[name]).update(attributes)


@contextlib.contextmanager
def without_notebooks_hooks(arguments: tuple[Any, ...]) -> Iterator[None]:
    """Around the making of an empty class. The notebook's metaclass and `__init_subclass__` have done their part."""
    hooks = []
    if isinstance(metaclass := arguments[0], type):  # it is no enum
        bases = (base for direct in types.resolve_bases(arguments[2]) for base in direct.__mro__)
        hooks += [(owner, name) for owner in metaclass.__mro__ for name in ("__new__", "__init__")]
        hooks += [(owner, "__init_subclass__") for owner in bases]
    found = {(o, name): vars(o)[name] for o, name in hooks if o.__module__ == "__main__" and name in vars(o)}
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
