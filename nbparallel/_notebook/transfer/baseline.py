"""Finding what a cell has changed, by comparing each object that it was sent with how it was before.

No analysis can foresee all changes in place, so every input is watched, each object for its own state only.
Memory is hashed block by block. Lists, dicts, sets and plain instances are so many that they are compared a
batch at a time, as one flat list of what they hold. Any other object is asked for a snapshot by its rules.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import types
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._pickling import Pickler, custom
from ..._pickling.packed import digest
from ..._pickling.watch import MISSING, Fingerprinter
from ..._values import objects
from ..._values.attributes import slots_of
from ..._values.library import rules_of_type
from ..._values.rules import Nature, Rules, Snapshot, same_objects
from . import arrays
from .parcels import Objects, Token, without_collector

_BATCH = 2000
_TEXT_AND_NUMBERS = frozenset({type(None), bool, int, float, str, bytes})
_chain = itertools.chain.from_iterable


def rules_for(value: object) -> Rules:
    return custom.RULES if custom.covers(type(value)) else rules_of_type(type(value))


@dataclass
class Changes:
    blocks: list[Any] = field(default_factory=list)  # arrays whose memory differs
    objects: list[Any] = field(default_factory=list)
    replaced: list[Any] = field(default_factory=list)  # changed in a way that cannot be set on the original
    caches: list[tuple[Any, list[str]]] = field(default_factory=list)  # only read, but with new attributes

    def all(self) -> list[Any]:
        return [*self.blocks, *self.objects, *self.replaced]

    def only(self, ids: Container[int]) -> Changes:
        groups = ([obj for obj in group if id(obj) in ids] for group in (self.blocks, self.objects, self.replaced))
        return Changes(*groups)


class _Shallow(Pickler):
    """Stops at the next objects that are watched."""

    def __init__(self, watched: Container[int]) -> None:
        super().__init__()
        self._watched = watched
        self.met: set[int] = set()

    def persistent_id(self, obj: object) -> int | None:
        if id(obj) in self._watched:
            self.met.add(id(obj))
            return id(obj)
        return 0 if isinstance(obj, type | types.FunctionType) else None


class _Deep(Fingerprinter):
    """An array of strings is hashed by their addresses, which is far quicker than pickling them."""

    def __init__(self, kept: list[Any]) -> None:
        super().__init__()
        self._kept = kept

    def reduce_by(self, rules: Rules, obj: Any) -> Any:
        if (items := rules.object_array(obj)) is not None and _TEXT_AND_NUMBERS.issuperset(map(type, items)):
            self._kept.append(items)  # so that no other object gets one of those addresses
            return int, (obj.shape, digest([items.tobytes()]))
        if rules.caches and rules.has_plain_state(type(obj)):
            _, content, attributes = rules.state(obj)
            return int, (content, {name: part for name, part in attributes.items() if name not in rules.caches})
        return super().reduce_by(rules, obj)


class _Batch:
    """Objects of one class whose state is a list of parts, or a dict of them."""

    def __init__(self, members: list[Any], base: Any) -> None:
        self._members, self._base, self._class = members, base, type(members[0])
        self._lengths, self._keys, self._values = self._flat()

    def _flat(self) -> tuple[list[int], list[Any], list[Any]]:
        holders: list[Any] = list(map(vars, self._members)) if self._base is object else self._members
        values = list(_chain(map(dict.values, holders))) if self._base in (dict, object) else []
        return list(map(len, holders)), list(_chain(holders)), values

    def differing(self) -> Iterator[tuple[Any, Snapshot]]:
        """Each that may have changed, with the snapshot that its rules would have taken."""
        lengths, keys, values = self._flat()
        same_classes = self._base is not object or set(map(type, self._members)) == {self._class}
        if same_classes and lengths == self._lengths and same_objects(keys + values, self._keys + self._values):
            return
        ends = itertools.accumulate(self._lengths)
        for member, length, end in zip(self._members, self._lengths, ends, strict=True):
            keys, values = self._keys[end - length : end], self._values[end - length : end]
            if self._base is object:
                yield member, Snapshot([self._class], dict(zip(keys, values, strict=True)))
            else:
                yield member, Snapshot([self._class, *(_chain(zip(keys, values, strict=True)) if values else keys)])


def _batch_base(sample: object) -> Any:
    cls: Any = type(sample)
    if cls in (list, dict, set):
        return cls
    is_plain = rules_for(sample).has_plain_state(cls) and objects.plain_base(cls) is object
    return object if is_plain and hasattr(sample, "__dict__") and not slots_of(cls) else None


class Baseline:
    """The state of some objects, before the cell runs. It is also the `Hasher` that their rules are given."""

    def __init__(self, table: Objects, synonyms: dict[Token, Token]) -> None:
        self._table, self._synonyms = table, synonyms
        self._kept: list[Any] = []
        self._batches: list[_Batch] = []
        self._singles: list[Any] = []
        self._unwatched: set[int] = set()
        with without_collector():
            found = list(table.values())
            self._sort(list(dict(zip(map(id, found), found, strict=True)).values()) if synonyms else found)
            blocks = [obj for obj in self._singles if rules_for(obj).is_block(obj)]
            # The oldest token, so that the cells of a chain all report a change under the same one.
            self.blocks = arrays.covering(sorted(blocks, key=self.token_of) if synonyms else blocks)
            self._hashes = list(map(_content_hash, self.blocks))
            self._snapshots = [rules_for(obj).snapshot(obj, self) for obj in self._singles]

    def _sort(self, found: list[Any]) -> None:
        by_class: dict[type, list[Any]] = {}
        for obj in found:
            if (members := by_class.get(type(obj))) is None:
                members = by_class[type(obj)] = []
            members.append(obj)
        for members in by_class.values():
            self._note_unwatched(members)
        for members in by_class.values():
            if self._unwatched:
                members = [obj for obj in members if id(obj) not in self._unwatched]
            if not members or rules_for(members[0]).nature not in (Nature.MUTABLE, Nature.CODE):
                continue
            if (base := _batch_base(members[0])) is None:
                self._singles += members
            else:
                self._batches += [_Batch(members[i : i + _BATCH], base) for i in range(0, len(members), _BATCH)]

    def _note_unwatched(self, members: list[Any]) -> None:
        """A cache is no state. A dict that an object has taken for its `__dict__` is that object's state."""
        rules, cls = rules_for(members[0]), type(members[0])
        if rules.nature is Nature.MUTABLE and hasattr(members[0], "__dict__"):
            if not rules.has_plain_state(cls):
                self._unwatched.update(id(vars(obj)) for obj in members)
            for name in rules.caches:
                self._unwatched.update(id(cache) for obj in members if type(cache := vars(obj).get(name)) is dict)

    @functools.cached_property
    def tokens(self) -> dict[int, Token]:
        """By id."""
        table = self._table
        tokens = dict(zip(map(id, table.values()), table, strict=True))
        tokens.update((id(table[oldest]), oldest) for oldest in self._synonyms.values() if oldest in table)
        for key in self._unwatched:
            tokens.pop(key, None)
        return tokens

    def token_of(self, obj: object) -> Token:
        return self.tokens[id(obj)]

    def shallow(self, value: object) -> bytes:
        return _hash(_Shallow(self.tokens), value)

    def deep(self, value: object) -> bytes:
        return _hash(_Deep(self._kept), value)

    def compare(self, replaced: Sequence[tuple[Any, Any]] = ()) -> Changes:
        """`replaced` are inputs that are known to be, each with the object that has taken its place."""
        hashes = zip(self.blocks, self._hashes, strict=True)
        changes = Changes(blocks=[block for block, before in hashes if _content_hash(block) != before])
        with without_collector():
            suspects = _chain(batch.differing() for batch in self._batches)
            for obj, before in itertools.chain(zip(self._singles, self._snapshots, strict=True), suspects):
                self._compare_one(obj, before, changes)
        if changes.replaced:
            self._add_holders(changes)
        for old, new in replaced:
            self.tokens[id(new)] = self.token_of(old)
            changes.replaced.append(new)
        return changes

    def _compare_one(self, obj: Any, before: Snapshot, changes: Changes) -> None:
        rules = rules_for(obj)
        after = rules.snapshot(obj, self)
        if after.frame != before.frame:
            # An object that never pickles the same twice says nothing by differing.
            if rules.snapshot(obj, self).frame == after.frame:
                changes.replaced.append(obj)
        elif not after.has_content_of(before):
            changes.objects.append(obj)
        elif not after.has_attributes_of(before):
            old, new = before.attributes, after.attributes
            names = [name for name in {**old, **new} if old.get(name, MISSING) is not new.get(name, MISSING)]
            if names and all(rules.is_cache(obj, name, is_new=name not in old) for name in names):
                changes.caches.append((obj, [name for name in names if name not in old and name not in rules.caches]))
            else:
                changes.objects.append(obj)

    def _add_holders(self, changes: Changes) -> None:
        """Whatever holds a replaced object must be given the new one, and a tuple can only be made anew."""
        replaced, listed = set(map(id, changes.replaced)), set(map(id, changes.all()))
        watched = {id(obj): obj for obj in self._table.values() if rules_for(obj).nature is not Nature.FROZEN}
        watched = {key: obj for key, obj in watched.items() if key not in self._unwatched}
        for key, obj in watched.items():
            if key not in listed and not rules_for(obj).is_block(obj):
                with contextlib.suppress(Exception):
                    pickler = _Shallow(watched)
                    pickler.pack(rules_for(obj).state(obj))
                    if pickler.met & replaced:
                        changes.objects.append(obj)

    def unreplaced(self, changes: Changes) -> dict[int, Token]:
        """By id, the tokens that the receiver may go on taking for its own objects."""
        if not changes.replaced:
            return self.tokens
        gone = set(map(id, changes.replaced))
        frozen = (obj for obj in self._table.values() if rules_for(obj).nature is Nature.FROZEN)
        gone.update(id(obj) for obj in frozen if not rules_for(obj).is_leaf)
        return {key: token for key, token in self.tokens.items() if key not in gone}


def _content_hash(block: Any) -> bytes:
    return digest([memoryview(arrays.content_of(block))])


def _hash(pickler: Pickler, value: object) -> bytes:
    try:
        packed = pickler.pack(value)
    except Exception:
        return b"it can no longer be pickled"
    return digest(packed.stream, packed.buffers)
