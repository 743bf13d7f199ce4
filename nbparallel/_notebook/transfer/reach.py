"""Regions: the mutable objects and the memory that can be reached from some values."""

from __future__ import annotations

import bisect
import gc
import itertools
import math
import types
from collections.abc import Hashable, Iterable
from typing import Any

from ..._api.actors import ActorHandle
from .kinds import Kind, Span, kind_of, kind_of_type, memory_of, span_of


class Region:
    """Keys are ids, or marks for objects that a pending cell has yet to make."""

    __slots__ = ("objects", "spans")

    def __init__(self, marks: Iterable[Hashable] = ()) -> None:
        self.objects: dict[Hashable, Any] = dict.fromkeys(marks)  # holding them keeps their ids theirs
        self.spans: set[Span] = set()

    def __bool__(self) -> bool:
        return bool(self.objects)

    def add(self, value: Any) -> None:
        """Just this object, and its memory."""
        self.objects[id(value)] = value
        kind = kind_of(value)
        array = value if kind is Kind.ARRAY else memory_of(value) if kind is Kind.TENSOR else None
        if array is not None and array.size:
            self.spans.add(span_of(array))

    def update(self, other: Region) -> Region:
        self.objects.update(other.objects)
        self.spans |= other.spans
        return self

    def overlaps(self, other: Region) -> bool:
        if not self.objects.keys().isdisjoint(other.objects.keys()):
            return True
        few, many = sorted((self.spans, other.spans), key=len)
        ordered = sorted(few)
        furthest = list(itertools.accumulate((high for _, high in ordered), max))
        for low, high in many if few else ():
            before = bisect.bisect_left(ordered, (high, 0))
            if before and furthest[before - 1] > low:
                return True
        return False


def only(values: Iterable[object]) -> Region:
    region = Region()
    for value in values:
        if kind_of(value) not in (Kind.FIXED, Kind.WRAPPER):
            region.add(value)
    return region


def _parts(value: Any, kind: Kind) -> Iterable[Any]:
    if kind is Kind.FUNCTION:
        return [value.__closure__, value.__defaults__, value.__kwdefaults__, *vars(value).values()]
    if kind is Kind.CLASS:
        public = (part for name, part in vars(value).items() if callable(part) or not name[0] == name[-1] == "_")
        return [*value.__bases__, *public]
    if kind is Kind.ARRAY:
        return value.ravel().tolist() if value.dtype.kind == "O" else ()
    if kind is Kind.TENSOR:
        return [value.grad] if value.is_leaf else ()
    if isinstance(value, ActorHandle):
        return [value._nbp.follower and value._nbp.follower.cls]
    if "_pickles_the_same" in vars(type(value)):
        return [vars(value).get("__wrapped__")]
    return ()


def reach(values: Iterable[object], with_code: bool = True, limit: float = math.inf) -> Region:
    """Only the notebook's own functions and classes count, and without `with_code` only those given.

    Calling a method changes its object, but hardly ever its class, which other objects share.
    """
    region, seen = Region(), set[int]()
    layer, is_first = list(values), True
    while layer and len(seen) < limit:
        worthwhile = {cls for cls in set(map(type, layer)) if kind_of_type(cls) is not Kind.FIXED}
        ordinary, found = [], list[Any]()
        for value in [value for value in layer if type(value) in worthwhile]:
            if id(value) in seen or len(seen) >= limit:
                continue
            seen.add(id(value))
            kind = Kind.OTHER if type(value) in (list, dict) else kind_of(value)
            if kind is Kind.OTHER:
                region.objects[id(value)] = value
                ordinary.append(value)
            elif kind is Kind.WRAPPER and "_pickles_the_same" not in vars(type(value)):
                ordinary.append(value)
            elif kind is not Kind.FIXED and _is_followed(value, kind, with_code or is_first):
                if kind is not Kind.WRAPPER:
                    region.add(value)
                found += _parts(value, kind)
        layer, is_first = found + gc.get_referents(*ordinary), False
    return region


def _is_followed(value: Any, kind: Kind, with_code: bool) -> bool:
    if kind is Kind.FUNCTION:  # a library's closure may wrap one of the notebook's
        is_closure = bool(value.__closure__) and "<locals>" in value.__code__.co_name + value.__qualname__
        ours = value.__globals__.get("__name__") == "__main__" or value.__module__ == "__main__"
        return is_closure or (ours and with_code)
    if kind is Kind.CLASS:
        return with_code and value.__module__ == "__main__"
    return True


def functions_in(region: Region, namespace: dict[str, Any]) -> list[types.FunctionType]:
    return [v for v in region.objects.values() if type(v) is types.FunctionType and v.__globals__ is namespace]
