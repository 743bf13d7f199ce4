"""The one walk over values: which objects that can change, and which memory, they lead to.

What a walk finds is a *region*. Code that writes one region and code that reads another must wait for each
other if the two overlap, whatever names they go by.

A walk takes a whole layer of objects at a time, so that the work for each object is done in C. Even so, a
million records take most of a second. So `reach` stops early, and leaves the *rest* to be walked only if a
question cannot be answered without it. Whether a large table overlaps nothing, or only objects that are
yet to be made, costs nothing.
"""

from __future__ import annotations

import bisect
import functools
import gc
import itertools
import types
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from .library import rules_of, rules_of_type
from .memory import Span, span_of
from .rules import Nature

Mark = tuple[int, str]
FIRST_LOOK = 5_000  # objects
_DEEPEST_STRING = 5
_SIZED = frozenset({list, tuple, dict, set, frozenset})


class Region:
    """`marks` stand for objects that do not exist yet."""

    __slots__ = ("_sorted", "functions", "marks", "objects", "rests", "spans")

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.marks = set(marks)
        self.objects: dict[int, Any] = {}  # by id; holding them keeps their ids theirs
        self.spans: set[Span] = set()
        self.functions: list[types.FunctionType] = []  # among the objects that its own walk met
        self.rests: set[Rest] = set()
        self._sorted: tuple[list[Span], list[int]] = [], []

    def __bool__(self) -> bool:
        return bool(self.objects or self.marks or self.rests)

    def add(self, value: Any) -> None:
        """Just this object, and its memory."""
        self.objects[id(value)] = value
        array = rules_of(value).memory(value)
        if array is not None and array.size:
            self.spans.add(span_of(array))

    def update(self, other: Region) -> Region:
        self.marks |= other.marks
        self.objects.update(other.objects)
        self.spans |= other.spans
        self.rests |= other.rests
        return self

    def pieces(self) -> Iterator[Region]:
        """Itself, and then each rest, walked to its end."""
        yield self
        for rest in self.rests:
            yield rest.region

    def overlaps(self, other: Region) -> bool:
        if not self.marks.isdisjoint(other.marks) or not self.rests.isdisjoint(other.rests):
            return True
        if not (self.objects or self.rests) or not (other.objects or other.rests):
            return False
        return any(ours._touches(theirs) for ours in self.pieces() for theirs in other.pieces())

    def _touches(self, other: Region) -> bool:
        if not self.objects.keys().isdisjoint(other.objects.keys()):
            return True
        few, many = (self, other) if len(self.spans) < len(other.spans) else (other, self)
        return any(map(many.covers_part_of, few.spans))

    def covers_part_of(self, span: Span) -> bool:
        """The rests are not asked."""
        if len(self._sorted[0]) != len(self.spans):  # spans are only ever added
            ordered = sorted(self.spans)
            self._sorted = ordered, list(itertools.accumulate((high for _, high in ordered), max))
        (ordered, furthest), (low, high) = self._sorted, span
        before = bisect.bisect_left(ordered, (high, 0))
        return before > 0 and furthest[before - 1] > low


class Rest:
    """A walk that was too long to finish at once."""

    def __init__(self, values: list[Any], with_code: bool) -> None:
        self._values, self._with_code = values, with_code

    @functools.cached_property
    def region(self) -> Region:
        return _Walk(self._with_code, limit=None).run(self._values)


Rests = dict[Hashable, Rest]


def only(values: Iterable[object]) -> Region:
    """These objects, without what they hold."""
    region = Region()
    for value in values:
        rules = rules_of(value)
        if rules.nature in (Nature.MUTABLE, Nature.CODE) and rules.is_followed(value, with_code=True):
            region.add(value)
    return region


def reach(values: Iterable[object], with_code: bool = True, remembered: Rests | None = None) -> Region:
    """Only the notebook's own functions and classes count, and without `with_code` only those given.

    Calling a method changes its object, but hardly ever its class, which other objects share.
    Calls that are given the same `remembered` make each long walk only once.
    """
    values = list(values)
    walk = _Walk(with_code, FIRST_LOOK)
    region = walk.run(values)
    if walk.was_cut:
        rest = Rest(values, with_code)
        region.rests.add(rest if remembered is None else remembered.setdefault((with_code, *map(id, values)), rest))
    return region


def reach_all(values: Iterable[object], with_code: bool = True) -> Region:
    """The same, with no rest."""
    return _Walk(with_code, limit=None).run(list(values))


def strings_in(values: Iterable[object]) -> list[str]:
    """The strings among them, and in the first of the objects that they lead to."""
    layer, found = list(values), []
    for _ in range(_DEEPEST_STRING):
        found += [value for value in layer if type(value) is str]
        inner = (v for v in layer if type(v) in _SIZED or rules_of(v).nature is Nature.MUTABLE)
        layer = _Walk(False, FIRST_LOOK).held_by([v for v in inner if not rules_of(v).is_opaque])[:FIRST_LOOK]
    return found


class _Walk:
    def __init__(self, with_code: bool, limit: int | None) -> None:
        self._with_code, self._left = with_code, limit
        self._region = Region()
        self._passed: dict[int, Any] = {}  # met, but no part of the region
        self.was_cut = False

    def run(self, layer: list[Any]) -> Region:
        with_code = True
        while layer:
            layer, with_code = self._next_layer(self._within_limit(layer), with_code), self._with_code
        return self._region

    def _within_limit(self, layer: list[Any]) -> list[Any]:
        if self._left is None:
            return layer
        if len(layer) > self._left:
            layer, self.was_cut = layer[: self._left], True
        self._left -= len(layer)
        return layer

    def _next_layer(self, layer: list[Any], with_code: bool) -> list[Any]:
        classes = list(map(type, layer))
        mutable, frozen, opaque = set[type](), set[type](), set[type]()
        for cls in set(classes):
            rules = rules_of_type(cls)
            if not rules.is_leaf:
                (opaque if rules.is_opaque else mutable if rules.nature is Nature.MUTABLE else frozen).add(cls)

        def first_met(wanted: set[type], seen: dict[int, Any]) -> list[Any]:
            if not wanted:
                return []
            chosen = list(itertools.compress(layer, map(wanted.__contains__, classes)))
            count = len(seen)
            seen.update(zip(map(id, chosen), chosen, strict=True))
            return list(itertools.islice(reversed(seen.values()), len(seen) - count))[::-1]

        found = self.held_by(first_met(mutable, self._region.objects) + first_met(frozen, self._passed))
        for value in first_met(opaque, self._passed):
            rules = rules_of(value)
            if rules.is_followed(value, with_code):
                if rules.nature is not Nature.FROZEN:
                    self._region.add(value)
                if type(value) is types.FunctionType:
                    self._region.functions.append(value)
                found += itertools.islice(rules.parts(value), self._most())
        return found

    def _most(self) -> int | None:
        """Enough of a long list to see that the limit is passed."""
        return None if self._left is None else self._left + 1

    def held_by(self, holders: list[Any]) -> list[Any]:
        if (most := self._most()) is None:
            return gc.get_referents(*holders)
        found: list[Any] = []
        for holder in holders:
            if type(holder) in _SIZED and len(holder) > most:
                found += itertools.islice(holder.values() if type(holder) is dict else holder, most)
            else:
                found += gc.get_referents(holder)
            if len(found) >= most:
                break
        return found
