"""Which values can change in place, and where an array's or a tensor's memory is."""

from __future__ import annotations

import datetime
import enum
import functools
import logging
import numbers
import pathlib
import re
import sys
import types
import weakref
from typing import Any

from ..._pickling.reducers import is_dense_cpu_tensor, reduce_global_generator
from ..._refs import ObjectRef

Span = tuple[int, int]  # from the lowest address to just past the highest

_FIXED = (
    *(type(None), numbers.Number, str, bytes, range, slice, enum.Enum, pathlib.PurePath, re.Pattern),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo, type(...), type(NotImplemented)),
    *(types.ModuleType, types.CodeType, types.FrameType, types.TracebackType, types.GenericAlias, types.UnionType),
    *(types.WrapperDescriptorType, types.MethodDescriptorType, types.MemberDescriptorType, types.GetSetDescriptorType),
    *(weakref.ref, logging.Logger, ObjectRef, memoryview),
)
_FIXED_NAMES = {"dtype", "generic", "ufunc", "device", "layout", "Size", "InteractiveShell", "PickleBuffer"}
_WRAPPERS = (
    *(tuple, frozenset, types.MethodType, types.BuiltinFunctionType, types.CellType, types.MappingProxyType),
    *(property, staticmethod, classmethod),
)


class Kind(enum.Enum):
    FIXED = enum.auto()  # cannot change, and leads to nothing that we follow
    WRAPPER = enum.auto()  # cannot change, but holds what can
    FUNCTION = enum.auto()
    CLASS = enum.auto()
    ARRAY = enum.auto()
    TENSOR = enum.auto()
    FRAME = enum.auto()  # of pandas; treated as a whole, since it shares memory only until it is written
    OTHER = enum.auto()


@functools.lru_cache(maxsize=4096)
def _kind_of_type(cls: type) -> Kind:
    lineage = {(str(base.__module__).partition(".")[0], base.__name__) for base in cls.__mro__}
    named = any(name in _FIXED_NAMES and package != "__main__" for package, name in lineage)
    if cls is object or issubclass(cls, _FIXED) or named or cls.__module__ == "typing":
        return Kind.FIXED
    if issubclass(cls, _WRAPPERS) or "_pickles_the_same" in vars(cls):
        return Kind.WRAPPER
    if issubclass(cls, type):
        return Kind.CLASS
    for kind, marks in (
        (Kind.FUNCTION, [("builtins", "function")]),
        (Kind.ARRAY, [("numpy", "ndarray")]),
        (Kind.TENSOR, [("torch", "Tensor")]),
        (Kind.FRAME, [("pandas", "DataFrame"), ("pandas", "Series")]),
    ):
        if lineage.intersection(marks):
            return kind
    return Kind.OTHER


def kind_of_type(cls: type) -> Kind:
    try:
        return _kind_of_type(cls)
    except TypeError:  # its metaclass is unhashable
        return _kind_of_type.__wrapped__(cls)


def kind_of(value: object) -> Kind:
    kind = kind_of_type(type(value))
    if kind is Kind.OTHER and type(value).__name__.endswith(("Random", "RandomState", "Generator")):
        return Kind.FIXED if reduce_global_generator(value) else kind
    return kind


def is_flat_array(value: Any) -> bool:
    """An ordinary array, all of whose state is in its memory."""
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None) and bool(
        value.nbytes and not value.dtype.hasobject
    )


def address_of(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def span_of(array: Any) -> Span:
    low = high = address_of(array)
    for length, stride in zip(array.shape, array.strides, strict=True):
        low, high = low + min(0, stride) * (length - 1), high + max(0, stride) * (length - 1)
    return low, high + array.itemsize


def memory_of(tensor: Any) -> Any:
    """An integer array over a tensor's memory, or None if it has none that numpy can see."""
    if not is_dense_cpu_tensor(tensor) or tensor.element_size() > 8:
        return None
    stand_in = getattr(sys.modules["torch"], f"int{8 * tensor.element_size()}")
    return tensor.detach().view(stand_in).numpy()
