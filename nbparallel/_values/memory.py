"""Where an array's bytes are. A numpy array stands for the memory of any library's array."""

from __future__ import annotations

import types
from typing import Any

Span = tuple[int, int]  # from the lowest address to just past the highest


def address_of(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def span_of(array: Any) -> Span:
    low = high = address_of(array)
    for length, stride in zip(array.shape, array.strides, strict=True):
        low, high = low + min(0, stride) * (length - 1), high + max(0, stride) * (length - 1)
    return low, high + array.itemsize


def raw_bytes(owner: Any, address: int, size: int) -> Any:
    """A uint8 array over memory that `owner` keeps alive.

    It is marked writable even if the owner is not, or pickle would bring it back read-only.
    """
    import numpy

    interface = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, False)}
    return numpy.asarray(types.SimpleNamespace(__array_interface__=interface, owner=owner))


def as_bytes(array: Any) -> Any:
    """The memory of a contiguous array."""
    return raw_bytes(array, address_of(array), array.nbytes)
