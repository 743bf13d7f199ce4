"""What a cell brings back, packed so that each name can be loaded without the others.

A later cell that reads `accuracy` must not have to load the `model` beside it, which may be large, or on a
GPU that the later cell lacks. And a value that cannot be pickled or loaded must cost only its own name.

So each new value is a parcel of its own, and so are the changes to each input, which are called an *update*.
They are packed smallest first. Where two share an object, the later names it by its token, and so it is the
large one that depends on the small one.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._pickling import diagnose
from ..._pickling.pickler import is_plain
from ..._refs import ObjectRef
from ..._values.attributes import attributes_of
from ..._values.walker import Region, only, reach
from ...exceptions import MissingResultError
from . import arrays, parcels
from .baseline import Baseline, Changes, rules_for
from .parcels import Origin, Packing, Parcel, Token


class Update(NamedTuple):
    """Changes to objects that the receiver has."""

    base: Token  # of the parcel with the `States`
    objects: frozenset[Token]  # whose state is set, or that are replaced
    blocks: frozenset[Token]  # whose memory is overwritten
    names: list[str]  # of the inputs that lead to them; none for caches
    failure: str = ""  # why it could not be pickled. It then has no parcel, and whoever has its objects is told so.
    cached: frozenset[Token] = frozenset()  # whose caches are filled


class States(NamedTuple):
    changed: dict[Token, Any]
    replacements: dict[Token, Any]
    caches: dict[Token, dict[str, Any]]


class Stop(enum.Enum):
    """What a task did when it was told to stop."""

    HANDLED = enum.auto()  # it went on to its end
    RAISED = enum.auto()


@dataclass
class Outcome:
    plain: dict[str, Any] = field(default_factory=dict)  # assigned numbers and short strings
    bases: dict[str, Token] = field(default_factory=dict)  # of the other assigned names' parcels
    deleted: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # why a name could not come back
    parcels: dict[Token, Parcel] = field(default_factory=dict)  # by base, oldest first
    memory: dict[Token, Any] = field(default_factory=dict)  # the new content of blocks
    updates: list[Update] = field(default_factory=list)
    settings: dict[Any, Any] = field(default_factory=dict)  # those that it changed
    has_last_value: bool = False  # whether or not that is among the assigned names
    draws: dict[str, Any] = field(default_factory=dict)  # what it did with each global generator, by package
    stop: Stop | None = None
    # For later cells that were submitted while this one was pending:
    unreached: list[str] = field(default_factory=list)  # names that it was stopped too early to assign
    inherited: list[Update] = field(default_factory=list)  # its ancestors' updates, but for those it outdates
    sources: dict[tuple[int, int], ObjectRef] = field(default_factory=dict)  # outcomes it refers to, by cell and task
    # For showing:
    returned: list[str] = field(default_factory=list)  # the names worth mentioning
    scalars: dict[str, Any] = field(default_factory=dict)
    resident: list[str] = field(default_factory=list)  # the names that live on its engine
    seconds: float = 0
    saved: float | None = None  # if it came from the cache: the seconds that its run took
    remarks: list[str] = field(default_factory=list)  # of the cache's, or a loop's

    @property
    def assigned(self) -> list[str]:
        return [*self.plain, *self.bases]

    def lose(self, missing: Mapping[str, str]) -> None:
        self.missing.update(missing)
        self.deleted = [name for name in self.deleted if name not in missing]
        for name in missing:
            self.plain.pop(name, None)
            self.bases.pop(name, None)

    @property
    def changed_names(self) -> list[str]:
        return list(dict.fromkeys(name for update in self.updates for name in update.names))

    @property
    def size(self) -> int:
        pickled = sum(parcel.packed.size for parcel in self.parcels.values())
        texts = sum(len(value) if isinstance(value, str | bytes) else 8 for value in self.plain.values())
        return pickled + texts + sum(content.nbytes for content in self.memory.values())


class Remains(NamedTuple):
    """What a task that failed leaves. It travels beside its error."""

    changed: list[Token]  # in place
    why_not: str = ""  # there is no outcome
    outcome: ObjectRef | None = None  # what it had at the error
    assigned: Sequence[str] = ()
    returned: Sequence[str] = ()  # the names worth mentioning


def missing_result(name: str, reason: str) -> MissingResultError:
    return MissingResultError(f"{name} was written by a remote cell, but could not be brought back: {reason}")


def not_reached(name: str) -> MissingResultError:
    return MissingResultError(f"The remote cell that was to assign {name} was stopped before it did.")


def load_failure(error: Exception) -> str:
    return f"it was pickled, but loading it raised {type(error).__name__}: {error}"


def gathered_names(outcomes: Iterable[Outcome]) -> list[str]:
    """The names that any task assigned. A name's place here is part of the token of its list."""
    return sorted({name for outcome in outcomes for name in outcome.assigned})


def set_changes(
    update: Update, states: States, memory: Mapping[Token, Any], original: Callable[[Token], Any]
) -> list[tuple[Any, Any]]:
    """Change the objects that `original` gives, and pass over a token for which it gives None.

    Returns the old and the new of each object that is replaced. It is safe to do twice.
    """
    for token in update.blocks:
        if (block := original(token)) is not None:
            arrays.overwrite(block, memory[token])
    for token, state in states.changed.items():
        if (obj := original(token)) is not None:
            rules_for(obj).restore(obj, state)
    for token, attributes in states.caches.items():
        for name, value in attributes.items() if hasattr(obj := original(token), "__dict__") else ():
            vars(obj).setdefault(name, value)
    return [(old, new) for token, new in states.replacements.items() if (old := original(token)) is not None]


def swap(mapping: dict[Any, Any], replaced: list[tuple[Any, Any]]) -> None:
    """Put each replacement wherever the mapping has the old object."""
    if new := {id(old): replacement for old, replacement in replaced}:
        mapping.update({key: new[id(value)] for key, value in mapping.items() if id(value) in new})


def inside(region: Region, changed: Iterable[Any]) -> set[int]:
    """The ids of those that the region has, or shares memory with."""
    changed = list(changed)
    found = {key for piece in region.pieces() for key in piece.objects.keys() & map(id, changed)} if changed else set()
    on_memory = (obj for obj in changed if id(obj) not in found and rules_for(obj).is_block(obj))
    return found | {id(obj) for obj in on_memory if region.overlaps(only([obj]))}


class _Item(NamedTuple):
    """What goes into one parcel."""

    value: object
    name: str = ""  # if it is assigned
    changes: Changes | None = None
    names: tuple[str, ...] = ()  # of the inputs that those changes are in


class Packer:
    def __init__(self, cell: int, task: int, namespace: dict[str, Any], baseline: Baseline) -> None:
        self._cell, self._task, self._namespace, self._baseline = cell, task, namespace, baseline

    def outcome(self, assigned: dict[str, Any], changes: Changes, inputs: dict[str, Any]) -> Outcome:
        plain = {name: value for name, value in assigned.items() if is_plain(value)}
        items = [_Item(value, name) for name, value in assigned.items() if name not in plain]
        items += self._updates(changes, inputs)
        if len(items) > 1:
            items.sort(key=_bulk)
        if not items:
            return Outcome(plain)
        replaced = set(map(id, changes.replaced))
        known = arrays.Blocks(block for block in self._baseline.blocks if id(block) not in replaced)
        outcome, found = self._pack(items, changes, [known], {**inputs, **assigned})
        if (shared := arrays.shared_blocks(found)) or any(map(arrays.needs_block, found)):
            layers = [known, arrays.Blocks(shared)]
            outcome, _ = self._pack([*map(_Item, shared), *items], changes, layers, {**inputs, **assigned})
        outcome.plain = plain
        return outcome

    def _updates(self, changes: Changes, inputs: dict[str, Any]) -> Iterator[_Item]:
        """One for each set of input names that lead to the same changed objects."""
        changed = changes.all()
        holders: dict[int, tuple[str, ...]] = dict.fromkeys(map(id, changed), ())
        for name, value in inputs.items() if changed else ():
            for key in inside(reach([value]), changed):
                holders[key] += (name,)
        for names in dict.fromkeys(holders.values()):
            part = changes.only({key for key, held_by in holders.items() if held_by == names})
            yield _Item(None, changes=part, names=names)
        if caches := [(obj, names) for obj, names in changes.caches if names]:
            yield _Item(None, changes=Changes(caches=caches))

    def _states(self, changes: Changes) -> States:
        token_of = self._baseline.token_of
        return States(
            {token_of(obj): rules_for(obj).state(obj) for obj in changes.objects},
            {token_of(obj): obj for obj in changes.replaced},
            {token_of(obj): {n: attributes_of(obj)[n] for n in names} for obj, names in changes.caches},
        )

    def _pack(
        self, items: list[_Item], changes: Changes, layers: list[arrays.Blocks], values: dict[str, Any]
    ) -> tuple[Outcome, list[Any]]:
        """The outcome, and the arrays in it that lie in no known block."""
        outcome, found, broken = Outcome(), [], []
        tokens: dict[int, Token] = dict(self._baseline.unreplaced(changes))
        packings: list[Packing] = []  # they keep their objects' ids from being used again
        for number, item in enumerate(items):
            base = Origin(self._cell, self._task, number).base
            try:
                value = item.value if item.changes is None else self._states(item.changes)
                packing = parcels.pack_once([value], base, self._namespace, layers, tokens.get if tokens else None)
            except Exception:
                outcome.missing.update((name, _culprit(name, values)) for name in item.names or (item.name,) if name)
                if item.changes is not None and item.changes.all():
                    broken += item.changes.all()
                    tokens_of = frozenset(map(self._baseline.token_of, item.changes.all()))
                    reason = outcome.missing[item.names[0]] if item.names else "it cannot be pickled"
                    outcome.updates.append(Update(base, tokens_of, frozenset(), list(item.names), reason))
                continue
            packings.append(packing)
            found += packing.arrays
            outcome.parcels[base] = packing.parcel
            if item is not items[-1]:
                tokens.update(zip(map(id, packing.objects.values()), packing.objects, strict=True))
            if item.changes is not None:
                self._add_update(outcome, base, item.changes, list(item.names))
            elif item.name:
                outcome.bases[item.name] = base
        for name in [name for name in outcome.bases if broken and inside(reach([values[name]]), broken)]:
            outcome.missing[name] = _culprit(name, values)
        for name in outcome.missing:
            outcome.bases.pop(name, None)
        return outcome, found

    def _add_update(self, outcome: Outcome, base: Token, changes: Changes, names: list[str]) -> None:
        token_of = self._baseline.token_of
        memory = {token_of(block): arrays.content_of(block) for block in changes.blocks}
        touched = itertools.chain(changes.objects, changes.replaced)
        outcome.memory.update(memory)
        cached = frozenset(token_of(obj) for obj, _ in changes.caches)
        outcome.updates.append(Update(base, frozenset(map(token_of, touched)), frozenset(memory), names, cached=cached))


def _bulk(item: _Item) -> int:
    region = reach(item.changes.all() if item.changes else [item.value], with_code=False)
    return len(region.objects) + 1_000_000 * bool(region.rests)


def _culprit(name: str, values: dict[str, Any]) -> str:
    culprits = diagnose.find_culprits([(name, values[name])])
    return str(culprits[0]) if culprits else "it cannot be pickled"
