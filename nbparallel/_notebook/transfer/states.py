"""One object's own state: noticing that it has changed, and giving the new state to the original."""

from __future__ import annotations

import collections
import contextlib
import copyreg
import functools
import operator
import types
from typing import Any, NamedTuple

from ..._pickling import Pickler, custom
from ..._pickling.packages import package_of
from ..._pickling.packed import digest
from ..._pickling.watch import MISSING, cell_value, fingerprint
from .kinds import Kind, address_of, is_flat_array, kind_of, memory_of

_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__", "__getnewargs_ex__")
_BASES: tuple[Any, ...] = (collections.OrderedDict, dict, list, set, collections.deque)
_BOOKKEEPING = ("__slotnames__", "_abc_impl", "__annotations__", "__dict__", "__weakref__")

Known = dict[int, Any]  # by id: objects that are followed on their own


class Snapshot(NamedTuple):
    parts: list[Any]  # compared by identity
    values: object = None  # compared by equality
    frame: object = None  # the same; if this differs, the state cannot be set on the original


class _Shallow(Pickler):
    """Hashes what an object reduces to, down to the next objects that are followed."""

    def __init__(self, known: Known) -> None:
        super().__init__()
        self._known = known
        self.met: list[Any] = []

    def persistent_id(self, obj: object) -> int | None:
        if id(obj) in self._known or isinstance(obj, type | types.FunctionType):
            self.met.append(obj)
            return id(obj) if id(obj) in self._known else 0
        return None


def _hash(value: object, known: Known) -> bytes:
    try:
        packed = _Shallow(known).pack(value)
    except Exception:
        return b"it can no longer be pickled"
    return digest(packed.stream, packed.buffers)


def neighbours(value: object, known: Known) -> set[int]:
    """The followed objects that a value leads to directly."""
    pickler = _Shallow(known)
    with contextlib.suppress(Exception):
        pickler.pack(value)
    return set(map(id, pickler.met))


@functools.lru_cache(maxsize=4096)
def _plain_base(cls: type) -> Any:
    """The builtin whose content, with the attributes, is all of an instance's state. None if it has more."""
    base = next((base for base in _BASES if issubclass(cls, base)), object)
    for ancestor in cls.__mro__:
        standard = ancestor.__module__ in ("builtins", "collections", "types")
        if standard and not issubclass(ancestor, base if base is not object else types.SimpleNamespace):
            if ancestor is not object and not issubclass(base, ancestor):
                return None
        elif not standard and any(hook in vars(ancestor) for hook in _HOOKS):
            return None
    return None if cls in copyreg.dispatch_table else base


def _base_of(obj: object) -> Any:
    cls: Any = type(obj)
    return None if (cls.__module__, cls.__qualname__) in custom.registered else _plain_base(cls)


def _attributes(obj: object) -> dict[str, Any]:
    found = dict(getattr(obj, "__dict__", ()))
    for name in copyreg._slotnames(type(obj)) if type(obj).__module__ != "builtins" else ():  # type: ignore[attr-defined]
        with contextlib.suppress(AttributeError):
            found[name] = object.__getattribute__(obj, name)
    return found


def _content(obj: Any, base: Any) -> list[Any]:
    if base is object:
        return []
    return [part for pair in base.items(obj) for part in pair] if issubclass(base, dict) else list(base.__iter__(obj))


def _class_attributes(cls: type) -> dict[str, Any]:
    return {name: value for name, value in vars(cls).items() if name not in _BOOKKEEPING}


def _reduced(obj: Any) -> tuple[Any, ...]:
    reducer = copyreg.dispatch_table.get(type(obj))
    reduced = (custom.covers(type(obj)) and custom.RULES.reduce(obj)) or (
        reducer(obj) if reducer else obj.__reduce_ex__(5)
    )
    call, arguments, state, items, pairs, setter = (
        (*reduced, *[None] * 4)[:6] if isinstance(reduced, tuple) else [None] * 6
    )
    return call, arguments, state, items and list(items), pairs and list(pairs), setter


def _layout(tensor: Any) -> tuple[object, ...]:
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype


def _is_keras(obj: object) -> bool:
    return any(package_of(base) == "keras" for base in type(obj).__mro__) and hasattr(obj, "variables")


def snapshot(obj: Any, known: Known) -> Snapshot:
    """An ordinary array's content is not part of it; that is watched block by block."""
    if type(obj) is list:
        return Snapshot(obj[:])
    if type(obj) is dict:
        return Snapshot([*obj, *obj.values()])
    kind = kind_of(obj)
    if kind is Kind.ARRAY:
        if is_flat_array(obj):
            return Snapshot([], (obj.shape, obj.flags.writeable), (address_of(obj), obj.nbytes, obj.dtype))
        return Snapshot([], _hash(obj.copy(), known), (obj.shape, obj.dtype))
    if kind is Kind.FRAME:
        return Snapshot([], fingerprint(obj)[0])
    if kind is Kind.TENSOR:
        memory = memory_of(obj)
        data = _layout(obj) if memory is not None else fingerprint(obj.data)[0]
        return Snapshot([obj.grad if obj.is_leaf else None, *vars(obj).values()], (data, obj.requires_grad))
    if kind is Kind.FUNCTION:
        return Snapshot([*map(cell_value, obj.__closure__ or ()), obj.__defaults__, *vars(obj).values()])
    if kind is Kind.CLASS:
        attributes = _class_attributes(obj)
        return Snapshot(list(attributes.values()), list(attributes))
    if (base := _base_of(obj)) is not None:
        attributes = _attributes(obj)
        return Snapshot([type(obj), *_content(obj, base), *attributes.values()], list(attributes))
    if isinstance(obj, bytearray):
        return Snapshot([], digest([obj]))
    if _is_keras(obj):  # its pickle is an archive with the time in it
        weights = [variable.numpy() for variable in obj.variables]
        return Snapshot([], None, (fingerprint(weights)[0], id(getattr(obj, "optimizer", None)), obj.trainable))
    try:
        reduced = _reduced(obj)
    except Exception:
        return Snapshot([], None, "it cannot be reduced")
    names = sorted(map(str, getattr(obj, "__dict__", ())))
    return Snapshot([], (_hash(reduced[2], known), names), _hash((reduced[:2], reduced[3:5]), known))


def differs(before: Snapshot, after: Snapshot) -> bool:
    return (
        len(before.parts) != len(after.parts)
        or not all(map(operator.is_, before.parts, after.parts))
        or before.values != after.values
    )


def is_cache_only(obj: object, before: Snapshot) -> bool:
    """Libraries add private attributes to an object that is only read, as SciPy does to a matrix."""
    if type(obj).__module__ == "__main__" or kind_of(obj) is not Kind.OTHER or _base_of(obj) is not object:
        return False
    attributes = _attributes(obj)
    old: list[str] = before.values  # type: ignore[assignment]
    kept = all(attributes.get(name, MISSING) is part for name, part in zip(old, before.parts[1:], strict=True))
    return kept and all(name in old or name.startswith("_") for name in attributes)


def state_of(obj: Any) -> Any:
    """What `restore` needs to make the original like `obj`."""
    kind = kind_of(obj)
    if kind is Kind.ARRAY:
        return (obj.shape, obj.flags.writeable) if is_flat_array(obj) else obj.copy()
    if kind is Kind.FRAME:
        return obj.copy(deep=False)
    if kind is Kind.TENSOR:
        return obj.detach(), obj.requires_grad and obj.is_leaf, obj.grad if obj.is_leaf else None, dict(vars(obj))
    if kind is Kind.FUNCTION:
        cells = {i: value for i, value in enumerate(map(cell_value, obj.__closure__ or ())) if value is not MISSING}
        return cells, obj.__defaults__, dict(vars(obj))
    if kind is Kind.CLASS:
        return _class_attributes(obj)
    if (base := _base_of(obj)) is not None:
        return type(obj), _content(obj, base), _attributes(obj)
    if isinstance(obj, bytearray):
        return bytes(obj)
    reduced = _reduced(obj)
    return reduced[2], reduced[5], list(getattr(obj, "__dict__", ()))


def restore(obj: Any, state: Any) -> None:
    kind = kind_of(obj)
    if kind is Kind.ARRAY and isinstance(state, tuple):
        if obj.shape != state[0]:
            obj.shape = state[0]
        obj.flags.writeable = state[1]
    elif kind is Kind.ARRAY:
        obj[...] = state
    elif kind is Kind.FRAME:
        obj.__setstate__(state.__getstate__())
    elif kind is Kind.TENSOR:
        data, requires_grad, grad, attributes = state
        obj.grad = None
        if memory_of(data) is None or _layout(obj) != _layout(data):
            obj.data = data
        if obj.is_leaf:
            obj.requires_grad_(requires_grad)
        obj.grad = grad
        vars(obj).update(attributes)
    elif kind is Kind.FUNCTION:
        cells, obj.__defaults__, attributes = state
        for index, value in cells.items():
            obj.__closure__[index].cell_contents = value
        vars(obj).update(attributes)
    elif kind is Kind.CLASS:
        _restore_class(obj, state)
    elif (base := _base_of(obj)) is not None:
        _restore_plain(obj, base, *state)
    elif isinstance(obj, bytearray):
        obj[:] = state
    else:
        _restore_reduced(obj, *state)


def _restore_class(cls: type, attributes: dict[str, Any]) -> None:
    present = _class_attributes(cls)
    for name in present.keys() - attributes.keys():
        if not name.startswith("__"):
            delattr(cls, name)
    for name, value in attributes.items():
        # Descriptors and special attributes were copied for the journey, and are not the cell's doing.
        copied = name in present and (name[0] == name[-1] == "_" or kind_of(value) is Kind.WRAPPER)
        copied = copied and not isinstance(value, tuple | frozenset | types.FunctionType)
        if present.get(name, MISSING) is not value and not copied and not _is_slot(value):
            type.__setattr__(cls, name, value)


def _is_slot(value: object) -> bool:
    return isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType)


def _restore_plain(obj: Any, base: Any, cls: type, content: list[Any], attributes: dict[str, Any]) -> None:
    if type(obj) is not cls:
        obj.__class__ = cls
    if base is not object:
        base.clear(obj)
        if issubclass(base, dict):
            for key, value in zip(content[::2], content[1::2], strict=True):
                base.__setitem__(obj, key, value)
        else:
            (base.update if base is set else base.extend)(obj, content)
    slots = copyreg._slotnames(cls) if cls.__module__ != "builtins" else ()  # type: ignore[attr-defined]
    for name in slots:
        if name in attributes:
            object.__setattr__(obj, name, attributes[name])
        else:
            with contextlib.suppress(AttributeError):
                object.__delattr__(obj, name)
    if hasattr(obj, "__dict__"):
        vars(obj).clear()
        vars(obj).update((name, value) for name, value in attributes.items() if name not in slots)


def _restore_reduced(obj: Any, state: Any, setter: Any, names: list[str]) -> None:
    """As pickle would. An attribute that the class leaves out of its state stays as it is."""
    stored = _reduced(obj)[2]
    if isinstance(stored, dict) and hasattr(obj, "__dict__"):
        for name in (stored.keys() & vars(obj).keys()) - set(names):
            del vars(obj)[name]
    if setter is not None:
        setter(obj, state)
    elif hasattr(obj, "__setstate__"):
        obj.__setstate__(state)
    else:
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        if attributes:
            vars(obj).update(attributes)
        for name, value in (slots or {}).items():
            object.__setattr__(obj, name, value)
