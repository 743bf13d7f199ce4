"""The state of an ordinary object: reading it, and setting it on another object of the same class.

An object is *plain* if its attributes, and its content as a builtin container, are all of its state. Then
we read and set those ourselves. Any other object says what its state is through pickle's hooks, and is
*reduced*: only the part that pickle would set after building it can be set in place.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import copyreg
import functools
import itertools
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from . import own_classes
from .attributes import attributes_of, own_dict, replace_attributes

_BASES: tuple[Any, ...] = (collections.OrderedDict, dict, list, set, collections.deque)
_ATOMS = (str, bytes, int, float)


@functools.lru_cache(maxsize=4096)
def plain_base(cls: type) -> Any:
    """The builtin whose content, with the attributes, is all of an instance's state. None if it has more."""
    base = next((base for base in _BASES if issubclass(cls, base)), object)
    for ancestor in cls.__mro__:
        standard = ancestor.__module__ in ("builtins", "collections", "types")
        if standard and not issubclass(ancestor, base if base is not object else types.SimpleNamespace):
            if ancestor is not object and not issubclass(base, ancestor):
                return None
        elif not standard and own_classes.has_hooks(ancestor):
            return None
    return None if cls in copyreg.dispatch_table else base


def content_of(value: Any, base: Any) -> list[Any]:
    """For a mapping, each key is followed by its value."""
    if base is object:
        return []
    if issubclass(base, dict):
        return list(itertools.chain.from_iterable(base.items(value)))
    return list(base.__iter__(value))


class PlainState(NamedTuple):
    cls: type
    content: list[Any]
    attributes: dict[str, Any]


def plain_state(value: object, base: Any) -> PlainState:
    return PlainState(type(value), content_of(value, base), attributes_of(value))


def _keeping(old: list[Any], new: list[Any]) -> list[Any]:
    """The new items, with each string or number that was there before as the very same object.

    Other objects keep their identity on the journey. For these there are too many, and no need.
    """

    def key(item: Any) -> object:
        return item.hex() if type(item) is float else item  # 0.0 equals -0.0, and NaN equals nothing

    kept = {(type(item), key(item)): item for item in old if type(item) in _ATOMS}
    return [kept.get((type(item), key(item)), item) if type(item) in _ATOMS else item for item in new]


def restore_plain(value: Any, base: Any, state: PlainState) -> None:
    content = _keeping(content_of(value, base), state.content)
    held = _keeping(list(attributes_of(value).values()), list(state.attributes.values()))
    attributes = dict(zip(state.attributes, held, strict=True))
    if type(value) is not state.cls:
        value.__class__ = state.cls
    if base is not object:
        base.clear(value)
        if issubclass(base, dict):
            for key, item in zip(content[::2], content[1::2], strict=True):
                base.__setitem__(value, key, item)
        else:
            (base.update if base is set else base.extend)(value, content)
    if own_dict(value) is not value:
        replace_attributes(value, attributes.items())


class Recipe(NamedTuple):
    """What `__reduce__` returns, with every part present."""

    build: Any = None
    arguments: Any = None
    state: Any = None
    items: Any = None
    pairs: Any = None
    set_state: Callable[[Any, Any], None] | None = None


def standard_reduction(value: Any) -> Any:
    reducer = copyreg.dispatch_table.get(type(value)) or own_classes.reducer_of(type(value))
    return reducer(value) if reducer else value.__reduce_ex__(5)


def as_recipe(reduced: object) -> Recipe:
    if not isinstance(reduced, tuple):  # the name of a global
        return Recipe()
    recipe = Recipe(*reduced)
    return recipe._replace(items=recipe.items and list(recipe.items), pairs=recipe.pairs and list(recipe.pairs))


class ReducedState(NamedTuple):
    state: Any
    set_state: Callable[[Any, Any], None] | None
    names: list[str]  # of its attributes


def restore_reduced(value: Any, present: Recipe, new: ReducedState) -> None:
    """As pickle would. An attribute that the class leaves out of its state stays as it is."""
    if isinstance(present.state, dict) and hasattr(value, "__dict__"):
        for name in (present.state.keys() & vars(value).keys()) - set(new.names):
            del vars(value)[name]
    if new.set_state is not None:
        new.set_state(value, new.state)
    elif hasattr(value, "__setstate__"):
        value.__setstate__(copy.copy(new.state) if type(new.state) is dict else new.state)  # it may use it up
    else:
        attributes, slots = new.state if isinstance(new.state, tuple) else (new.state, None)
        if attributes:
            vars(value).update(attributes)
        for name, item in (slots or {}).items():
            object.__setattr__(value, name, item)


def set_attributes(value: Any, attributes: dict[str, Any]) -> None:
    vars(value).update(attributes)


def with_attributes(cls: type, attributes: dict[str, Any]) -> Any:
    """An instance that its constructor has had no part in."""
    value: Any = object.__new__(cls)
    set_attributes(value, attributes)
    return value


def keeping_attributes(reduced: tuple[Any, ...], attributes: dict[str, Any]) -> tuple[Any, ...]:
    """The recipe of an array or a frame, which then sets them too."""
    build, arguments, state, *_ = Recipe(*reduced)
    return build, arguments, (state, attributes), None, None, _set_state_and_attributes


def _set_state_and_attributes(value: Any, both: tuple[Any, dict[str, Any]]) -> None:
    if both[0] is not None:
        value.__setstate__(both[0])
    set_attributes(value, both[1])


def restore_added(value: Any, present: dict[str, Any], new: dict[str, Any]) -> None:
    """An attribute that cannot be pickled was never sent, so it has not been deleted."""
    for name in present.keys() - new.keys():
        with contextlib.suppress(Exception):
            cloudpickle.dumps(present[name])
            del vars(value)[name]
    set_attributes(value, new)
