"""Reading a loop's source, and setting on its items the changes that workers have made to their copies.

A source is *settled* if its items exist already, as in a list. Those are pickled a batch at a time. Any other may
give one object again and again with new content, so its items are pickled as they come.

A changed object must belong to one item alone, among those that are out at the same time.
"""

from __future__ import annotations

import contextlib
import itertools
import operator
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._api.items import is_array, is_fixed, length_of
from ..._execution import context
from ..._pickling import diagnose
from ..._pickling.packed import digest
from ..._values import nans
from ..._values.library import package_of
from ..transfer import arrays, parcels
from ..transfer.baseline import rules_for
from ..transfer.parcels import KERNEL, Origin, Packing, Parcel, Token
from . import cells, fresh, sharing
from .messages import Refusal
from .sharing import Shared

_LONGEST_READ = 0.05  # seconds that a slow source may take to fill a batch
_LARGE = 1 << 20  # bytes
_CONTAINERS = (list, tuple, range, dict, set, frozenset, str, bytes, *map(type, ({}.keys(), {}.values(), {}.items())))
_WRAPPERS = (enumerate, zip)
_SAMPLES: list[Any] = [[], (), range(0), {}, {}.values(), {}.items(), set(), "", "é", b""]
_ITERATORS = {type(iter(sample)) for sample in _SAMPLES}


def is_settled(source: Any) -> bool:
    if type(source) in _WRAPPERS:
        return all(is_settled(part) for part in source.__reduce__()[1] if isinstance(part, Iterator))
    if type(source).__name__ == "iterator":  # of a sequence that has no iterator of its own
        return all(map(is_array, source.__reduce__()[1]))
    return type(source) in _CONTAINERS or type(source) in _ITERATORS or is_array(source)


def count_of(source: Any) -> int | None:
    if type(source) in _WRAPPERS and is_settled(source):
        parts = [count_of(part) for part in source.__reduce__()[1] if isinstance(part, Iterator)]
        return min(filter(None, parts), default=None)
    return operator.length_hint(source) if isinstance(source, Iterator) and is_settled(source) else length_of(source)


def are_fixed(items: Sequence[Any]) -> bool:
    classes = set(map(type, items))
    if tuple in classes and not are_fixed([part for item in items if type(item) is tuple for part in item]):
        return False
    # A row of `itertuples` has a class of its own, which would take milliseconds to pickle with each.
    if rows := {cls for cls in classes if cls.__base__ is tuple and package_of(cls) == "pandas"}:
        parts = (part for item in items if type(item) in rows for part in item)
        if not are_fixed([part for part in parts if not cells.is_only_a_value(type(part))]):
            return False
    return all(map(is_fixed, classes - rows - {tuple, fresh.Fresh}))


@dataclass(eq=False)
class Frozen:
    """An item as it was when the source gave it."""

    item: Any
    packing: Packing
    parcel: Parcel


@dataclass(eq=False)
class Load:
    """A batch's items, as they were sent."""

    content: list[Any]
    packings: list[Packing] = field(default_factory=list)


def unfrozen(item: Any) -> Any:
    return item.item if type(item) is Frozen else item


class Feed:
    """A source for the batcher. Call `first` before the slicing, and set `shared` before anything is taken."""

    shared: Shared

    def __init__(self, source: Any, namespace: dict[str, Any], total: int | None, is_settled: bool) -> None:
        self.total, self.is_settled, self._namespace = total, is_settled, namespace
        self.iterator, self._ahead = iter(source), list[Any]()
        self._wrap = fresh.wrap_for(self.iterator)
        self._error: Exception | None = None
        self.read = 0
        self.outputs: dict[int, list[tuple[str, str]]] = {}  # of the source, by the item that they come before
        self.made_from: set[str] = set()  # names that inner loops took their items from, and which must not change
        self.kept: set[str] = set()  # names that work must not have
        self.private: set[str] = set()
        self._out: dict[int, list[Packing]] = {}  # by first item: those whose batches have not been replayed
        self._previous: Frozen | None = None
        self.is_refilled = False
        self.keeps_apart = False  # an item that the work can change is a batch by itself
        self._numbers = itertools.count(1)

    def first(self) -> list[Any]:
        self._ahead = list(itertools.islice(self.iterator, 1))
        return list(self._ahead)

    def rest(self) -> Iterator[Any]:
        return itertools.chain(self._ahead, self.iterator)

    def has_more_after(self, count: int) -> bool:
        return count < self.read or bool(self._ahead)

    def take(self, count: int) -> Sequence[Any]:
        taken = self._take_settled(count) if self.is_settled else self._take_lazily(count)
        if not taken and self._error is not None:
            raise self._error
        return taken

    def _take_settled(self, count: int) -> list[Any]:
        taken = self._ahead
        if self.keeps_apart and not are_fixed(taken[:1]):
            count = 1
        try:
            taken.extend(itertools.islice(self.iterator, 0 if self._error else max(0, count + 1 - len(taken))))
        except Exception as error:
            self._error = error
        if self.keeps_apart and not are_fixed(taken[:count]):
            count = max(1, next(index for index, item in enumerate(taken) if not are_fixed([item])))
        self._ahead = taken[count:]
        self.read += len(taken) - len(self._ahead)
        return taken[:count]

    def _take_lazily(self, count: int) -> list[Any]:
        taken, size, deadline = list[Any](), 0, time.perf_counter() + _LONGEST_READ
        items, self._ahead = self.rest(), []
        try:
            with self._holding_output():
                for item in itertools.islice(items, 0 if self._error else count):
                    is_value = are_fixed([wrapped := self._wrap(item)])
                    is_alone = self.keeps_apart and not is_value
                    if is_alone and taken:
                        self._ahead = [item]
                        break
                    taken.append(wrapped if is_value else self._freeze(item))
                    self.read += 1
                    size += _size(taken[-1])
                    if is_alone or size > _LARGE or time.perf_counter() > deadline:
                        break
        except Exception as error:
            self._error = error
        return taken

    @contextlib.contextmanager
    def _holding_output(self) -> Iterator[None]:
        before, context.tap = context.tap, lambda *event: self.outputs.setdefault(self.read, []).append(event)
        try:
            yield
        finally:
            context.tap = before

    # Sending

    def _pack(self, items: Sequence[Any], base: Token) -> Packing:
        """The first value is the globals that only the items' own functions read, and the second their `Links`."""
        links = cells.links_of(items)
        namespace, extra, tokens = self._namespace, dict[str, Any](), self.shared.tokens
        while True:
            try:
                packing = parcels.pack_once([extra, links, *items], base, namespace, [], tokens.get if tokens else None)
            except Exception as error:
                roots = [*extra.items(), *(("item", item) for item in items)]
                raise diagnose.explain(error, "An item of this loop", roots) from None
            wanted = sharing.globals_of(packing.functions, namespace) - self.private - extra.keys()
            if ordered := sorted(wanted & self.kept):
                raise Refusal(f"a function among its items reads {ordered[0]}, which the loop changes.")
            if not (more := sharing.present(wanted - self.shared.values.keys(), namespace)):
                return packing
            extra.update((name, namespace[name]) for name in more)

    def _new_base(self) -> Token:
        return Origin(next(self._numbers), KERNEL, 0).base

    def _freeze(self, item: Any) -> Frozen:
        packing = self._pack([item], self._new_base())
        packed = packing.parcel.packed
        packed.buffers = [bytearray(buffer) for buffer in packed.buffers]  # the source may write there again
        if (last := self._previous) is not None and not self.is_refilled and _may_share(last.packing, packing):
            again, before = self._pack([last.item], last.parcel.base).parcel.packed, last.parcel.packed
            self.is_refilled = digest(again.stream, again.buffers) != digest(before.stream, before.buffers)
        self._previous, self._out[self.read] = Frozen(item, packing, packing.parcel), [packing]
        return self._previous

    def load(self, first: int, items: Sequence[Any]) -> Load:
        if not self.is_settled:
            packings = [item.packing for item in items if type(item) is Frozen]
            return Load(nans.kept([item.parcel if type(item) is Frozen else item for item in items]), packings)
        if are_fixed(items):
            return Load(nans.kept(items))
        self._out[first] = packings = [self._pack(items, self._new_base())]
        return Load([packings[0].parcel], packings)

    # After a batch

    def check_use(self, load: Load, used: frozenset[Token]) -> None:
        """`used` are the bases of the parcels whose objects a report names."""
        if self.is_refilled and any(packing.parcel.base in used for packing in load.packings):
            raise Refusal("its source gives one object again and again, and the loop keeps or changes that.")

    def set_changes(self, load: Load, known: parcels.Known, states: dict[Token, Any], memory: dict[Token, Any]) -> None:
        changed = {token: known[token] for token in (*states, *memory)}
        self.check_use(load, frozenset(map(parcels.base_of, changed)))
        packings = [packing for each in self._out.values() for packing in each]
        homes = {id(obj): parcels.base_of(token) for token, obj in changed.items()}
        for packing in packings:
            for key in homes.keys() & map(id, packing.objects.values()):
                if homes[key] != packing.parcel.base:
                    raise _shared_by_items(next(obj for obj in changed.values() if id(obj) == key))
        _check_memory([changed[token] for token in memory], [array for each in packings for array in each.arrays])
        for token, content in memory.items():
            arrays.overwrite(changed[token], content)
        for token, state in states.items():
            rules_for(changed[token]).restore(changed[token], state)

    def replayed(self, first: int, count: int) -> None:
        for number in [number for number in self._out if first <= number < first + count]:
            del self._out[number]


def _size(item: Any) -> int:
    return item.parcel.packed.size if type(item) is Frozen else sum(part.size for part in fresh.parts_of(item))


def _may_share(first: Packing, second: Packing) -> bool:
    spans = arrays.stretches([*first.arrays, *second.arrays])
    ids = set(map(id, first.objects.values()))
    return not ids.isdisjoint(map(id, second.objects.values())) or any(len(members) > 1 for _, members in spans)


def _shared_by_items(obj: object) -> Refusal:
    return Refusal(f"an item changes an object, of type {type(obj).__name__}, that another item holds too.")


def _check_memory(changed: list[Any], everything: Iterable[Any]) -> None:
    ids = set(map(id, changed))
    for _, members in arrays.stretches(everything) if changed else ():
        for block in [member for member in members if id(member) in ids] if len(members) > 1 else ():
            if any(other is not block and sys.modules["numpy"].shares_memory(block, other) for other in members):
                raise _shared_by_items(block)
