"""Reducers for what pickle would copy, return read-only, or refuse."""

from __future__ import annotations

import contextlib
import functools
import importlib
import marshal
import pickle
import sys
import types
import weakref
from typing import Any

_CACHE_WRAPPER = type(functools.lru_cache(len))
_SMALL_TENSOR = 65536  # bytes
# Fields that builtin exceptions keep outside both `args` and `__dict__`.
_EXCEPTION_FIELDS = {AttributeError: ("name",), NameError: ("name",), ImportError: ("name", "path")}


def reduce(obj: Any) -> Any:
    kind = type(obj)
    name = kind.__name__
    if name == "ndarray" and kind.__module__ == "numpy":
        return _reduce_array(obj)
    if name in ("Tensor", "Parameter") and kind.__module__.startswith("torch"):
        return _reduce_tensor(obj)
    if kind is types.CodeType:  # cloudpickle drops the file name, and with it a traceback's source
        return marshal.loads, (marshal.dumps(obj),)
    if issubclass(kind, BaseException):
        return _reduce_exception(obj)
    if kind is _CACHE_WRAPPER and not _importable(obj):
        return _cached, (obj.__wrapped__, obj.cache_parameters())
    if kind is functools.cached_property:  # it holds a lock before Python 3.12
        return kind, (obj.func,), {"attrname": obj.attrname}
    if kind is weakref.WeakKeyDictionary:  # inside every `singledispatch` function
        return kind, (), None, None, iter(list(obj.items()))
    return NotImplemented


def reduce_global_generator(obj: object) -> tuple[Any, ...] | None:
    """`from random import random` holds the global generator. A copy would repeat it in every task."""
    for module, name in (("random", "_inst"), ("numpy.random.mtrand", "_rand"), ("torch", "default_generator")):
        if getattr(sys.modules.get(module), name, None) is obj:
            return _attribute_of, (module, name)
    return None


def _attribute_of(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _importable(obj: Any) -> bool:
    found: Any = sys.modules.get(obj.__module__)
    for part in obj.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is obj and obj.__module__ != "__main__"


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def raw_bytes(owner: Any, address: int, size: int) -> Any:
    """A uint8 array over memory that `owner` keeps alive.

    It is marked writable even if the owner is not, or pickle would bring it back read-only.
    """
    import numpy

    interface = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, False)}
    return numpy.asarray(types.SimpleNamespace(__array_interface__=interface, owner=owner))


def _reduce_array(array: Any) -> Any:
    if array.dtype.hasobject or not array.nbytes:
        return NotImplemented
    if not array.flags.forc:
        array = array.copy()
    order = "C" if array.flags.c_contiguous else "F"
    memory = array
    if not (array.flags.writeable and array.dtype.kind in "biufc" and array.dtype.isnative):
        memory = raw_bytes(array, array.__array_interface__["data"][0], array.nbytes)
    return _array, (pickle.PickleBuffer(memory), array.dtype, array.shape, order)


def _array(buffer: Any, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    import numpy

    return numpy.ndarray(shape, dtype, buffer, order=order)


def is_dense_cpu_tensor(tensor: Any) -> bool:
    torch = sys.modules["torch"]
    return bool(
        type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and tensor.device.type == "cpu"
        and tensor.layout is torch.strided
        and not (tensor.is_quantized or tensor.is_nested or tensor.is_conj() or tensor.is_neg())
        and tensor.numel()
    )


def _reduce_tensor(tensor: Any) -> Any:
    if not is_dense_cpu_tensor(tensor):
        return NotImplemented
    # Dimensions go in their order in memory, so a transposed or channels-last tensor stays one.
    order = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride(axis))
    dense = tensor.detach().permute(order).contiguous()
    memory = raw_bytes(dense, dense.data_ptr(), dense.numel() * dense.element_size())
    layout = (tensor.dtype, tuple(dense.shape), order)
    arguments = (pickle.PickleBuffer(memory), *layout, type(tensor).__name__, tensor.requires_grad)
    return _tensor, arguments, vars(tensor) or None, None, None, set_attributes


def _tensor(buffer: Any, dtype: Any, shape: tuple[int, ...], order: list[int], kind: str, grad: bool) -> Any:
    import torch

    tensor = torch.frombuffer(buffer, dtype=dtype).reshape(shape)
    if len(buffer) < _SMALL_TENSOR:
        tensor = tensor.clone()  # only a tensor that owns its memory can be resized
    tensor = tensor.permute([order.index(axis) for axis in range(len(order))]).detach()
    return torch.nn.Parameter(tensor, grad) if kind == "Parameter" else tensor.requires_grad_(grad)


def set_attributes(obj: Any, attributes: dict[str, Any]) -> None:
    vars(obj).update(attributes)


def _reduce_exception(error: BaseException) -> Any:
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
