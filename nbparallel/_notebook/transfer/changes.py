"""What a cell did to the objects that it was sent, found on the engine and applied elsewhere.

The kernel applies an outcome to its own objects. An engine whose cell comes after a pending one
applies that outcome, in the same way, to its copies of them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._pickling import diagnose
from ..._pickling.packed import digest
from ..._pickling.watch import MISSING
from . import arrays, bundles, states
from .bundles import Bundle, Table, Token
from .kinds import is_flat_array
from .reach import Region, only, reach


@dataclass
class Outcome:
    bundle: Bundle  # (assigned names, [(token, state)], [(token, replacement)])
    memory: list[tuple[Token, Any]] = field(default_factory=list)  # new content of arrays
    changed: list[Token] = field(default_factory=list)  # but for caches
    changed_names: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # why a name could not come back
    returned: list[str] = field(default_factory=list)  # the names worth mentioning
    scalars: dict[str, Any] = field(default_factory=dict)
    resident: list[str] = field(default_factory=list)  # the names that live on its engine
    seconds: float = 0

    @property
    def size(self) -> int:
        return self.bundle.packed.size + sum(content.nbytes for _, content in self.memory)


class Changed(NamedTuple):
    blocks: list[Any]
    objects: list[Any]
    replaced: list[Any]  # changed in a way that cannot be set on the original
    caches: list[Any]

    def region(self) -> Region:
        return only([*self.blocks, *self.objects, *self.replaced])


def _content_hash(block: Any) -> bytes:
    return digest([memoryview(arrays.as_bytes(block if block.flags.forc else block.copy()))])


class Baseline:
    """The state of every object in a table, before the cell runs."""

    def __init__(self, table: Table) -> None:
        self.tokens = {id(obj): token for token, obj in table.items()}
        self.known = {id(obj): obj for obj in table.values()}
        self.blocks = arrays.covering(filter(is_flat_array, self.known.values()))
        self._hashes = [_content_hash(block) for block in self.blocks]
        self._before = [states.snapshot(obj, self.known) for obj in self.known.values()]

    def compare(self) -> Changed:
        pairs = zip(self.blocks, self._hashes, strict=True)
        changed = Changed([block for block, known in pairs if _content_hash(block) != known], [], [], [])
        for obj, before in zip(self.known.values(), self._before, strict=True):
            after = states.snapshot(obj, self.known)
            if after.frame != before.frame:
                # An object that never pickles the same twice says nothing by differing.
                if states.snapshot(obj, self.known).frame == after.frame:
                    changed.replaced.append(obj)
            elif states.differs(before, after):
                (changed.caches if states.is_cache_only(obj, before) else changed.objects).append(obj)
        if changed.replaced:
            self._add_holders(changed)
        return changed

    def _add_holders(self, changed: Changed) -> None:
        """Whatever holds a replaced object must be given the new one."""
        replaced, listed = set(map(id, changed.replaced)), set(map(id, [*changed.objects, *changed.replaced]))
        for obj in self.known.values():
            if id(obj) not in listed and not is_flat_array(obj):
                with contextlib.suppress(Exception):
                    if states.neighbours(states.state_of(obj), self.known) & replaced:
                        changed.objects.append(obj)

    def tokens_of(self, changed: Changed) -> list[Token]:
        return [self.tokens[id(obj)] for obj in (*changed.blocks, *changed.objects, *changed.replaced)]


def names_touching(region: Region, values: dict[str, Any]) -> list[str]:
    return [name for name, value in values.items() if reach([value]).overlaps(region)] if region else []


def within(changed: Changed, values: Iterable[Any]) -> Changed:
    region = reach(values)
    return Changed(*([obj for obj in group if only([obj]).overlaps(region)] for group in changed))


def pack_outcome(
    prefix: tuple[int, int],
    namespace: dict[str, Any],
    assigned: dict[str, Any],
    baseline: Baseline,
    changed: Changed,
    inputs: dict[str, Any],
) -> Outcome:
    """What cannot be pickled is left out, and costs only the names that lead to it."""
    replaced = set(map(id, changed.replaced))
    known = {key: token for key, token in baseline.tokens.items() if key not in replaced}
    blocks = [block for block in baseline.blocks if id(block) in known]
    missing: dict[str, str] = {}

    def attempt(value: object) -> Bundle:
        return bundles.pack(value, prefix, namespace, bundles.Everything(), known, blocks).bundle

    def content() -> object:
        updates = [(baseline.tokens[id(obj)], states.state_of(obj)) for obj in (*changed.objects, *changed.caches)]
        return assigned, updates, [(baseline.tokens[id(obj)], obj) for obj in changed.replaced]

    def fails(value: Any, as_state: bool = False) -> bool:
        try:
            attempt(states.state_of(value) if as_state else value)
        except Exception:
            return True
        return False

    tokens, names = baseline.tokens_of(changed), names_touching(changed.region(), inputs)
    try:
        bundle = attempt(content())
    except Exception:
        broken = [obj for obj in changed.objects if fails(obj, True)] + list(filter(fails, changed.replaced))
        lost = [name for name, value in assigned.items() if fails(value)]
        for name in lost + names_touching(only(broken), {**inputs, **assigned}):
            culprits = diagnose.find_culprits([(name, assigned.get(name, inputs.get(name)))])
            missing[name] = str(culprits[0]) if culprits else "it cannot be pickled"
        gone = set(map(id, broken))
        assigned = {name: value for name, value in assigned.items() if name not in missing}
        changed = Changed(*([obj for obj in group if id(obj) not in gone] for group in changed))._replace(caches=[])
        bundle = attempt(content())
    memory = [(baseline.tokens[id(b)], arrays.as_bytes(b if b.flags.forc else b.copy())) for b in changed.blocks]
    return Outcome(bundle, memory, tokens, names, missing=missing)


class Applied(NamedTuple):
    values: dict[str, Any]  # by name; MISSING for one that was deleted
    created: Table
    replaced: list[tuple[Any, Any]]  # old and new


def apply(outcome: Outcome, table: Table, namespace: dict[str, Any], copy: bool, spare: Container[int] = ()) -> Applied:
    """Change the table's objects, but for those whose id is in `spare`. It is safe to do twice."""
    for token, content in outcome.memory:
        if id(table[token]) not in spare:
            arrays.overwrite(table[token], content)
    (values, updates, replacements), created = bundles.unpack(outcome.bundle, namespace, table, copy)
    for token, state in updates:
        if id(table[token]) not in spare:
            states.restore(table[token], state)
    replaced = [(table[token], new) for token, new in replacements if id(table[token]) not in spare]
    return Applied({**dict.fromkeys(outcome.deleted, MISSING), **values}, created, replaced)


def gather(outcomes: list[Outcome], shared: Container[str], namespace: dict[str, Any], copy: bool) -> Applied:
    """Each name as a list, with None where one run did not assign it. Imports and definitions are `shared`."""
    parts = [apply(outcome, {}, namespace, copy) for outcome in outcomes]
    created = {token: obj for part in parts for token, obj in part.created.items()}
    values: dict[str, Any] = {}
    for name in dict.fromkeys(name for part in parts for name in part.values):
        if name in shared:
            values[name] = next(part.values[name] for part in parts if name in part.values)
        else:
            values[name] = created[outcomes[0].bundle.prefix[0], -1, name] = [part.values.get(name) for part in parts]
    return Applied(values, created, [])


def swap(mapping: dict[Any, Any], replaced: list[tuple[Any, Any]]) -> None:
    """Put each replacement wherever the mapping has the old object."""
    new = {id(old): replacement for old, replacement in replaced}
    mapping.update({key: new[id(value)] for key, value in mapping.items() if id(value) in new} if new else {})
