"""Python's own types."""

from __future__ import annotations

import collections
import datetime
import enum
import functools
import inspect
import logging
import marshal
import operator
import pickle
import re
import sys
import types
import uuid
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from .. import exceptions, python_settings
from ..holders import Holder
from ..library import Library, rules_of
from ..rules import ASSIGN, Extent, Fixed, Frozen, Hasher, Nature, RandomGenerator, Rules, Snapshot, Step, words
from ..sentinels import attribute_of, bare_objects, called_in, is_in_a_module, once_in_each_process

CONTAINER_CHANGES = words("""
    append appendleft extend extendleft insert remove pop popleft popitem clear sort reverse rotate add discard
    update setdefault subtract move_to_end difference_update intersection_update symmetric_difference_update
    __setitem__ __delitem__ __iadd__
""")
CONTAINER_PARTS = words("get pop popleft popitem setdefault")  # methods that return an element
_MOST_ELEMENTS = 1000
_BOOKKEEPING = words("""
    __slotnames__ _abc_impl __dict__ __weakref__ __annotations__ __annotations_cache__ __annotate_func__
""")
EMPTY = object()  # in a closure's cell


def cell_value(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return EMPTY


class Container(Rules):
    """A user's subclass may do anything in its methods, so it is treated as an unknown type."""

    is_container = True

    def extent(self, value: Any, method: str) -> Extent:
        if not is_builtin_container(value):
            return Extent.DEEP
        return Extent.SHALLOW if method in CONTAINER_CHANGES else Extent.NONE

    def step(self, value: Any, step: Step) -> list[Any] | None:
        how, key = step
        if how == "attr" or not is_builtin_container(value):
            return super().step(value, step)
        if how == "call" and key not in CONTAINER_PARTS:
            return []
        if how == "key" and isinstance(value, dict) and key in value:
            return [dict.__getitem__(value, key)]
        if how == "key" and isinstance(value, list | tuple) and type(key) is int and -len(value) <= key < len(value):
            return [value[key]]
        if len(value) > _MOST_ELEMENTS or isinstance(value, collections.defaultdict):
            return None
        return list(value.values() if isinstance(value, dict) else value)

    def describe(self, value: Any) -> str:
        return f"{type(value).__name__} ({len(value)})"


def is_builtin_container(value: object) -> bool:
    return rules_of(value).is_container and type(value).__module__ in ("builtins", "collections")


class FrozenContainer(Container):
    nature = Nature.FROZEN

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.NONE


class Bytes(Container):
    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot(values=hasher.deep(value))

    def state(self, value: Any) -> Any:
        return bytes(value)

    def restore(self, value: Any, state: Any) -> None:
        value[:] = state


class Text(Fixed):
    def describe(self, value: Any) -> str:
        return f"{type(value).__name__} ({len(value)})"


class Shared(Fixed):
    """There is one in each process, which pickle finds by its name."""

    covers_subclasses = True


class Constant(Frozen):
    """It holds nothing that can change."""

    is_leaf = True

    def step(self, value: Any, step: Step) -> list[Any] | None:
        return []


class Bare(Constant):
    def reduce(self, value: Any) -> Any:
        return bare_objects.reduce(value)

    def essence(self, value: Any) -> Any:
        """One of the notebook's travels under a random key."""
        reduced = self.reduce(value)
        return reduced if reduced is NotImplemented or reduced[0] is attribute_of else NotImplemented


class Method(Frozen):
    def extent(self, value: Any, method: str) -> Extent:
        changes = rules_of(value.__self__).extent(value.__self__, value.__name__) is not Extent.NONE
        return Extent.DEEP if changes else Extent.NONE


class BuiltinFunction(Method):
    nature = Nature.FIXED


class _Code(Rules):
    nature = Nature.CODE
    is_opaque = True

    def extent(self, value: Any, method: str) -> Extent:
        is_class_method = bool(method) and isinstance(inspect.getattr_static(value, method, None), classmethod)
        changes = (method == ASSIGN or is_class_method) and value.__module__ == "__main__"
        return Extent.SHALLOW if changes else Extent.NONE

    def step(self, value: Any, step: Step) -> list[Any] | None:
        return super().step(value, step) if step[0] == "attr" else []


class Function(_Code):
    def is_followed(self, value: Any, with_code: bool) -> bool:
        # A library's closure may wrap one of the notebook's functions.
        is_closure = bool(value.__closure__) and "<locals>" in value.__code__.co_name + value.__qualname__
        is_ours = value.__globals__.get("__name__") == "__main__" or value.__module__ == "__main__"
        return is_closure or (is_ours and with_code)

    def parts(self, value: Any) -> Iterable[Any]:
        return [value.__closure__, value.__defaults__, value.__kwdefaults__, *vars(value).values()]

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot([*map(cell_value, value.__closure__ or ()), value.__defaults__, *vars(value).values()])

    def state(self, value: Any) -> Any:
        cells = {i: held for i, held in enumerate(map(cell_value, value.__closure__ or ())) if held is not EMPTY}
        return cells, value.__defaults__, dict(vars(value))

    def restore(self, value: Any, state: Any) -> None:
        cells, value.__defaults__, attributes = state
        for index, held in cells.items():
            value.__closure__[index].cell_contents = held
        vars(value).update(attributes)


class Class(_Code):
    covers_subclasses = True

    def is_followed(self, value: Any, with_code: bool) -> bool:
        return with_code and value.__module__ == "__main__"

    def parts(self, value: Any) -> Iterable[Any]:
        members = (member for member in vars(value).items() if member[0] != "__annotate_func__")
        public = (part for name, part in members if callable(part) or not name[0] == name[-1] == "_")
        return [*value.__bases__, *public]

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        attributes = self.state(value)
        return Snapshot(list(attributes.values()), values=list(attributes))

    def state(self, value: Any) -> Any:
        return {name: member for name, member in vars(value).items() if name not in _BOOKKEEPING}

    def restore(self, value: Any, state: Any) -> None:
        present = Class.state(self, value)
        for name in present.keys() - state.keys():
            if not name.startswith("__"):
                delattr(value, name)
        for name, member in state.items():
            if isinstance(member, types.MemberDescriptorType | types.GetSetDescriptorType):
                continue
            if name not in present or (present[name] is not member and not self._was_only_copied(name, member)):
                type.__setattr__(value, name, member)

    @staticmethod
    def _was_only_copied(name: str, member: object) -> bool:
        """Special attributes were copied for the journey, and are not the cell's doing."""
        return name[0] == name[-1] == "_" and not isinstance(member, tuple | frozenset | types.FunctionType)


class EnumClass(Class):
    """A member travels as its name, so its attributes count as its class's."""

    def parts(self, value: Any) -> Iterable[Any]:
        return [*super().parts(value), *attributes_of_members(value).values()]

    def state(self, value: Any) -> Any:
        return {**super().state(value), **attributes_of_members(value)}

    def restore(self, value: Any, state: Any) -> None:
        set_on_members(value, {path: part for path, part in state.items() if "." in path})
        super().restore(value, {name: part for name, part in state.items() if "." not in name})


def attributes_of_members(cls: type) -> dict[str, Any]:
    """If it is an enum: by names such as "EARTH.mass", those that are neither enum's own nor cached properties."""
    members: Mapping[str, Any] = cls.__members__ if isinstance(cls, enum.EnumMeta) else {}
    return {
        f"{name}.{key}": part
        for name, member in members.items()
        for key, part in vars(member).items()
        if not (key[0] == key[-1] == "_" or isinstance(getattr(cls, key, None), functools.cached_property))
    }


def set_on_members(cls: Any, attributes: dict[str, Any]) -> None:
    for path, part in attributes.items():
        name, _, key = path.rpartition(".")
        vars(cls[name])[key] = part


class CodeObject(Fixed):
    def reduce(self, value: Any) -> Any:
        """cloudpickle drops the file name, and with it a traceback's source."""
        return marshal.loads, (marshal.dumps(value),)


class ForwardReference(Fixed):
    _KEPT = ("__forward_is_argument__", "__forward_is_class__", "__forward_module__", "__owner__", "__extra_names__")

    def reduce(self, value: Any) -> Any:
        """Without the namespace that it was made in, which is the whole notebook's."""
        return type(value), (value.__forward_arg__,), (None, {name: getattr(value, name) for name in self._KEPT})


class Error(Rules):
    def reduce(self, value: Any) -> Any:
        return exceptions.reduce(value)


class CachedFunction(Rules):
    def extent(self, value: Any, method: str) -> Extent:
        return Extent.NONE

    def reduce(self, value: Any) -> Any:
        found: Any = sys.modules.get(value.__module__)
        for part in value.__qualname__.split("."):
            found = getattr(found, part, None)
        if found is value and value.__module__ != "__main__":
            return NotImplemented
        return _cached, (value.__wrapped__, value.cache_parameters())


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class CachedProperty(Rules):
    def reduce(self, value: Any) -> Any:
        """It holds a lock before Python 3.12."""
        return type(value), (value.func,), {"attrname": value.attrname}


class WeakKeys(Rules):
    """There is one inside every `singledispatch` function."""

    def reduce(self, value: Any) -> Any:
        if type(value) is not weakref.WeakKeyDictionary:
            return NotImplemented
        return type(value), (), None, None, iter(list(value.items()))


class GlobalOrOwnGenerator(RandomGenerator):
    """`from random import random` holds the global generator. A copy would repeat it in every task."""

    is_opaque = True

    def __init__(self, module: str, name: str) -> None:
        self._place = module, name

    def _is_global(self, value: object) -> bool:
        module, name = self._place
        return getattr(sys.modules.get(module), name, None) is value

    def is_followed(self, value: Any, with_code: bool) -> bool:
        return not self._is_global(value)

    def parts(self, value: Any) -> Iterable[Any]:
        return [getattr(value, "_bit_generator", None), type(value), *getattr(value, "__dict__", {}).values()]

    def reduce(self, value: Any) -> Any:
        return (attribute_of, self._place) if self._is_global(value) else NotImplemented


_FIXED = (
    *(type(None), bool, int, float, complex, range, slice, type(...), type(NotImplemented), memoryview, weakref.ref),
    *(types.FrameType, types.TracebackType, types.GenericAlias, types.UnionType, types.WrapperDescriptorType),
    *(types.MethodDescriptorType, types.MemberDescriptorType, types.GetSetDescriptorType, re.Pattern),
    *(datetime.tzinfo, pickle.PickleBuffer),
)
_CONSTANTS = (datetime.date, datetime.time, datetime.timedelta, uuid.UUID)
_OF_NEWER_PYTHONS: dict[str | type, Rules] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    _OF_NEWER_PYTHONS[annotationlib.ForwardRef] = ForwardReference()


class Sentinel(Fixed):
    """Python 3.15's own."""

    def reduce(self, value: Any) -> Any:
        if is_in_a_module(value):
            return NotImplemented
        options = {} if repr(value) == value.__name__ else {"repr": repr(value)}
        return once_in_each_process(value, called_in, value.__module__, type(value), (value.__name__,), options)

    def essence(self, value: Any) -> Any:
        return type(value), (value.__module__, value.__name__)


class LazyImport(Fixed):
    """What `lazy import` binds until the name is first read. It travels as what it stands for."""

    def reduce(self, value: Any) -> Any:
        return operator.getitem, ((value.resolve(),), 0)


LIBRARY = Library(
    types={
        **dict.fromkeys(_FIXED, Fixed()),
        **dict.fromkeys((str, bytes), Text()),
        **dict.fromkeys((types.ModuleType, enum.Enum, logging.Logger), Shared()),
        **dict.fromkeys(_CONSTANTS, Constant()),
        **dict.fromkeys((types.CellType, types.MappingProxyType, property, staticmethod, classmethod), Frozen()),
        types.MethodType: Method(),
        types.BuiltinFunctionType: BuiltinFunction(),
        **dict.fromkeys((tuple, frozenset), FrozenContainer()),
        **dict.fromkeys((list, dict, set, collections.deque), Container()),
        "_Environ": Holder("os", "environ"),
        object: Bare(),
        "sentinel": Sentinel(),
        "lazy_import": LazyImport(),
        bytearray: Bytes(),
        types.FunctionType: Function(),
        type: Class(),
        enum.EnumMeta: EnumClass(),
        types.CodeType: CodeObject(),
        BaseException: Error(),
        type(functools.lru_cache(len)): CachedFunction(),
        functools.cached_property: CachedProperty(),
        weakref.WeakKeyDictionary: WeakKeys(),
        **_OF_NEWER_PYTHONS,
    },
    unpicklers=words("pickle.load pickle.loads pickle.Unpickler _pickle.load _pickle.loads shelve.open"),
    settings=python_settings.GROUPS,
)
