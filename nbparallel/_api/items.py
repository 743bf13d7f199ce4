"""The items of a `map`, on their way into batches.

Each call must get its arguments as a task of its own would: as they were when the source gave them, and with no
object in common with another call. Items that cannot change need no care. The others are pickled one by one,
unless a quick look shows that they share nothing.
"""

from __future__ import annotations

import contextlib
import gc
import itertools
import operator
import sys
import time
from collections.abc import Iterable, Sequence, Sized
from typing import Any

from .._execution.batches import Apart
from .._pickling import Packed, diagnose
from .._refs import ObjectRef
from .._values.library import rules_of_type
from .._values.rules import Nature
from . import code
from .batching import Slices, Source

_LARGE = 64 << 10  # bytes; such an item is a batch by itself
_LONGEST_READ = 0.05  # seconds that a slow source may take to fill a batch
_DEEPEST_LOOK = 6
_CONTAINERS = frozenset({tuple, list, dict, set, frozenset})


def is_fixed(cls: type) -> bool:
    return cls is not ObjectRef and rules_of_type(cls).nature is Nature.FIXED


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) is numpy.ndarray and value.ndim > 0 and not value.dtype.hasobject


def length_of(items: object) -> int | None:
    with contextlib.suppress(Exception):  # a plain loop never asks, and that of a group-by with a missing key fails
        return len(items) if isinstance(items, Sized) else None
    return None


def is_endless(items: object) -> bool:
    is_repeated = type(items) is itertools.repeat and operator.length_hint(items, -1) < 0
    return is_repeated or type(items) in (itertools.count, itertools.cycle)


def source_of(iterables: Sequence[Iterable[Any]], name: str) -> Source:
    """With several iterables, an item is a tuple."""
    first, totals = iterables[0], [total for total in map(length_of, iterables) if total is not None]
    if len(iterables) > 1:
        finite = len(iterables) - sum(map(is_endless, iterables))
        is_strict = finite == len(iterables) or finite > max(1, len(totals))  # `map` has compared the totals
        return _Reader(zip(*iterables, strict=is_strict), min(totals, default=None), name, has_tuples=True)
    if totals and (type(first) is range or is_array(first)):
        return Slices(first)
    return _Listed(first, name) if type(first) in (list, tuple) else _Reader(first, min(totals, default=None), name)


def share_nothing(items: Sequence[Any]) -> bool:
    """True only for builtin containers of fixed values, none of which is there twice."""
    layer, seen = items, set[int]()
    for _ in range(_DEEPEST_LOOK):
        classes = set(map(type, layer))
        containers = classes & _CONTAINERS
        if not all(map(is_fixed, classes - containers)):
            return False
        if not containers:
            return True
        if classes != containers:
            layer = list(itertools.compress(layer, map(containers.__contains__, map(type, layer))))
        if containers != {tuple}:
            count = len(seen)
            seen.update(map(id, layer))
            if len(seen) - count != len(layer):
                return False
        layer = gc.get_referents(*layer)
    return False


class Lone(list[Any]):
    """A batch of one item, which is sent as it is."""


class _Reader:
    def __init__(self, items: Iterable[Any], total: int | None, name: str, has_tuples: bool = False) -> None:
        self._items, self.total, self._name, self._has_tuples = iter(items), total, name, has_tuples
        self._fixed: set[type] = set()
        self._lone: Lone | None = None  # it ended the last batch, and the source has not moved since

    def take(self, count: int) -> Sequence[Any]:
        taken, fixed, clock = list[Any](), self._fixed, time.perf_counter
        deadline, size = clock() + _LONGEST_READ, 0
        for item in itertools.islice(self._items, 0 if self._lone else count):
            if type(item) not in fixed and not (type(item) is tuple and fixed.issuperset(map(type, item))):
                if (item := self._frozen(item)) is None and self._lone:
                    break
                size += item.size if type(item) is Packed else 0
            taken.append(item)
            if size > _LARGE or clock() > deadline:
                break
        if taken or not self._lone:
            return taken
        lone, self._lone = self._lone, None
        return lone

    def _frozen(self, item: Any) -> Any:
        """The item or its pickle. None if it must go alone."""
        parts = item if type(item) is tuple else (item,)
        if all(is_fixed(type(part)) for part in parts):
            self._fixed.update(map(type, parts))
            return item
        has_ref = any(type(part) is ObjectRef for part in (item if self._has_tuples else (item,)))
        packed = None if has_ref else diagnose.pack(item, f"An argument of {self._name}", "item")
        if packed is None or sum(map(len, packed.buffers)) > _LARGE:
            self._lone = Lone([item])
            return None
        code.warn_of_copies(code.generator_states(packed), self._name)
        packed.buffers = [bytearray(buffer) for buffer in packed.buffers]  # the source may write there again
        return packed


class _Listed:
    """A list is looked at a batch at a time, which is much quicker, for as long as its items are that simple."""

    def __init__(self, items: Any, name: str) -> None:
        self._items, self._next, self._name = items, 0, name
        self.total: int | None = len(items)
        self._reader: _Reader | None = None

    def take(self, count: int) -> Sequence[Any]:
        if self._reader is None:
            taken: Sequence[Any] = self._items[self._next : self._next + count]
            if share_nothing(taken):
                self._next += len(taken)
                return taken
            self._reader = _Reader(itertools.islice(self._items, self._next, None), None, self._name)
        return self._reader.take(count)


def for_sending(items: Sequence[Any]) -> Iterable[Any]:
    return Apart(items) if type(items) is list and Packed in set(map(type, items)) else items
