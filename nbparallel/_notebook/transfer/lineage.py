"""On an engine: giving a cell the values of cells that were still pending when it was submitted.

Those cells are its *ancestors*. The kernel could not send what they had yet to make, and may be busy when
they end, so the cell takes it from their outcomes in the store. It takes only what it reads:

1. Each name comes from the newest ancestor that assigned it, and only that name's parcel is loaded.
2. A token in there leads to another parcel, or to an object that the kernel has lent, and so on.
3. An ancestor's update is loaded if it changes an object that is here by then.

The rule that this rests on: the *nearest* ancestors' outcomes tell of all that any ancestor changed. Each lists the
updates of its own ancestors that it has not outdated, and has refs that lead to the outcomes that it refers to. So
a link of a chain opens only the outcomes that made the objects which it uses, however long the chain is.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ... import _words
from ..._api import objects
from ..._pickling.watch import MISSING
from ..._refs import ObjectRef
from ..._values.library import rules_of
from ..._values.memory import span_of
from ..._values.walker import only
from ...exceptions import MissingResultError
from . import arrays, outcomes, parcels
from .outcomes import Outcome, Update
from .parcels import GATHERED, KERNEL, Objects, Origin, Parcel, Token, Unpacking, base_of, origin_of

LEADER = 0  # as a task's number: the leader of a sweep, whose outcome has the refs of the points
_MOST_SOURCES = 8


class Ancestor(NamedTuple):
    refs: dict[int, ObjectRef]  # of its tasks' outcomes, by their numbers
    shared: frozenset[str] | None  # if it yields lists: the names that are not lists


@dataclass
class Lineage:
    """What the kernel tells a cell about its ancestors."""

    pending: frozenset[int] = frozenset()  # all of them
    nearest: tuple[int, ...] = ()  # those whose outcomes come as the task's arguments, in this order
    ancestors: dict[int, Ancestor] = field(default_factory=dict)  # the nearest, and the suppliers
    suppliers: dict[str, list[int]] = field(default_factory=dict)  # those that may assign each name, newest first
    lenders: dict[Token, list[ObjectRef]] = field(default_factory=dict)  # by base: where lent objects are stored
    counts: dict[int, int] = field(default_factory=dict)  # of the points or ranks of those that yield lists


def flat(values: dict[str, Any], also: Iterable[Any] = ()) -> list[Any]:
    """A cell's inputs as they are pickled, with no container of ours that would get a token."""
    return [" ".join(values), *values.values(), *also]


def named(inputs: list[Any]) -> dict[str, Any]:
    return dict(zip(inputs[0].split(), inputs[1:], strict=False))


class _Loan:
    """A parcel of the kernel's objects. Some may be here already, so its copies serve only as patterns."""

    def __init__(self, found: Objects) -> None:
        self.objects = found
        self.tokens = dict(zip(map(id, found.values()), found, strict=True))
        self.arrays = [obj for obj in found.values() if rules_of(obj).is_block(obj)]
        self.blocks = arrays.covering(self.arrays)


class Inheritance:
    """A cell's inputs. `table` has every object among them by its token."""

    def __init__(self, inputs: Parcel, lineage: Lineage, nearest: Iterable[Outcome], namespace: dict[str, Any]) -> None:
        self._lineage, self._namespace = lineage, namespace
        self.table: Objects = {}
        self.synonyms = dict(inputs.synonyms)
        self._values: dict[Token, Any] = {}  # of the parcels that are loaded, by base
        self._loans: dict[ObjectRef | Token, _Loan] = {}
        self._refs = {(c, n): ref for c, a in lineage.ancestors.items() for n, ref in a.refs.items()}
        self._outcomes: dict[tuple[int, int], Outcome] = {}
        tasks = [(cell, n) for cell in lineage.nearest for n in lineage.ancestors[cell].refs]
        for task, outcome in zip(tasks, nearest, strict=True):
            self._take_in(task, outcome)
        found = (u for outcome in self._outcomes.values() for u in (*outcome.inherited, *outcome.updates))
        self._updates = {u.base: u for u in sorted(found) if origin_of(u.base).cell in lineage.pending}
        self._inputs = inputs

    def values(self, needs: set[str], with_tokens: bool) -> dict[str, Any]:
        """The cell's names. One that is not among its `needs` is left out if it cannot be had."""
        unpacking = Unpacking(self._inputs, self._namespace, {})
        values: dict[str, Any] = named(unpacking.values)
        if with_tokens or self._lineage.pending:
            self._enter(unpacking.objects)
        self._catch_up(values)
        for name, suppliers in self._lineage.suppliers.items():
            try:
                self._supply(name, suppliers, values)
            except MissingResultError:
                values.pop(name, None)
                if name in needs:
                    raise
        self._catch_up(values)
        return {name: value for name, value in values.items() if value is not MISSING}

    def hand_on(self, outcome: Outcome) -> None:
        """Add what the cell's descendants need to know of its ancestors."""
        changed = frozenset().union(*(update.objects for update in outcome.updates))
        outcome.inherited = [
            update
            for update in self._updates.values()
            if not (changed >= self._oldest(update.objects) and outcome.memory.keys() >= self._oldest(update.blocks))
        ]
        tokens = {base for parcel in outcome.parcels.values() for base in parcel.bases}
        origins = set(map(origin_of, tokens.union(update.base for update in outcome.inherited)))
        lists = {origin.cell for origin in origins if origin.task == GATHERED}
        tasks = {(origin.cell, origin.task) for origin in origins}
        outcome.sources = {task: ref for task, ref in self._refs.items() if task in tasks or task[0] in lists}
        if len(outcome.sources) > _MOST_SOURCES:  # each ref costs all who open it, and these lead to the rest
            outcome.sources = {task: ref for task, ref in self._refs.items() if task[0] in self._lineage.ancestors}

    # Outcomes

    def _take_in(self, task: tuple[int, int], outcome: Outcome) -> None:
        self._outcomes[task] = outcome
        self._refs.update(outcome.sources)

    def _outcome(self, cell: int, task: int) -> Outcome:
        if (cell, task) not in self._outcomes:
            self._find(cell, task)
            self._take_in((cell, task), objects.get(self._refs[cell, task]))
        return self._outcomes[cell, task]

    def _find(self, cell: int, task: int) -> None:
        """Open outcomes, newest first, until one has the ref."""
        while (cell, task) not in self._refs:
            unopened = self._refs.keys() - self._outcomes.keys()
            self._outcome(*(cell, LEADER) if (cell, LEADER) in unopened else max(unopened))

    def _all_outcomes(self, cell: int) -> list[Outcome]:
        tasks = [(cell, task) for task in range(1, self._lineage.counts.get(cell, 1) + 1)]
        for task in tasks:
            self._find(*task)
        unopened = [task for task in tasks if task not in self._outcomes]
        for task, outcome in zip(unopened, objects.get([self._refs[task] for task in unopened]), strict=True):
            self._take_in(task, outcome)
        return [self._outcomes[task] for task in tasks]

    # Names

    def _supply(self, name: str, suppliers: list[int], values: dict[str, Any]) -> None:
        for cell in suppliers:
            parts, shared = self._all_outcomes(cell), self._lineage.ancestors[cell].shared
            for part in parts:
                if name in part.missing:
                    raise outcomes.missing_result(name, part.missing[name])
            if parts and all(name in part.unreached for part in parts):
                raise outcomes.not_reached(name)
            makers = [part for part in parts if name in part.plain or name in part.bases]
            if makers and (shared is None or name in shared):
                values[name] = self._value_in(makers[0], name)
            elif makers:
                values[name] = self._list(Origin(cell, GATHERED, outcomes.gathered_names(parts).index(name)))
            elif not parts:
                values[name] = []  # a sweep with no points
            elif any(name in part.deleted for part in parts):
                values[name] = MISSING
            else:
                continue
            return

    def _value_in(self, outcome: Outcome, name: str) -> Any:
        if name not in outcome.bases:
            return outcome.plain.get(name)
        try:
            return self._load(outcome.bases[name])
        except MissingResultError:
            raise
        except Exception as error:
            raise outcomes.missing_result(name, outcomes.load_failure(error)) from error

    def _list(self, origin: Origin) -> Any:
        if origin.base not in self.table:
            parts = self._all_outcomes(origin.cell)
            name = outcomes.gathered_names(parts)[origin.parcel]
            self.table[origin.base] = [self._value_in(part, name) for part in parts]
        return self.table[origin.base]

    # Objects

    def _oldest(self, tokens: Iterable[Token]) -> set[Token]:
        return {self.synonyms.get(token, token) for token in tokens}

    def _enter(self, found: Objects) -> None:
        self.table.update(found)
        self.table.update((self.synonyms[token], found[token]) for token in self.synonyms.keys() & found.keys())

    def _parcel(self, base: Token) -> Parcel:
        origin = origin_of(base)
        return self._outcome(origin.cell, origin.task).parcels[base]

    def _is_of_ancestor(self, base: Token) -> bool:
        origin = origin_of(base)
        return origin.cell in self._lineage.pending and origin.task not in (KERNEL, GATHERED)

    def _load(self, base: Token) -> Any:
        """An ancestor's parcel. It refers only to older ones, so those are loaded oldest first."""
        met, wanted, waiting = {base}, [], [base]
        while waiting:
            if (next_base := waiting.pop()) not in self._values and self._is_of_ancestor(next_base):
                wanted.append(next_base)
                new = self._parcel(next_base).bases - met
                met |= new
                waiting += sorted(new)
        for parcel in map(self._parcel, sorted(wanted)):
            if parcel.base not in self._values:  # a list may have loaded it meanwhile
                self._require(parcel.refers)
                unpacking = Unpacking(parcel, self._namespace, self.table)
                self._values[parcel.base] = unpacking.values[0]
                self._enter(unpacking.objects)
        return self._values[base]

    def _require(self, tokens: list[Token]) -> None:
        """Have these in the table. Those of ancestors' parcels are there already."""
        absent: defaultdict[Token, list[Token]] = defaultdict(list)
        tokens = list(itertools.filterfalse(self.table.__contains__, tokens))
        for token in [token for token in self._oldest(tokens) if token not in self.table]:
            absent[base_of(token)].append(token)
        for base, wanted in absent.items():
            origin = origin_of(base)
            if origin.task == GATHERED and origin.cell in self._lineage.pending:
                self._list(origin)
                continue
            for ref in self._lineage.lenders.get(base, ()):
                if wanted := [token for token in wanted if token not in self.table]:
                    self._borrow(self._loan(ref, base), wanted)
            if not self.table.keys() >= set(wanted):
                raise MissingResultError(
                    "A value from a pending cell holds an object of the notebook's that can no longer be pickled. "
                    "Run this cell again."
                )
        self.table.update((token, self.table[self.synonyms[token]]) for token in self.synonyms.keys() & tokens)

    def _loan(self, ref: ObjectRef, base: Token) -> _Loan:
        if ref in self._loans or base in self._loans:
            return self._loans.get(ref) or self._loans[base]
        stored = objects.get(ref)
        parcel, key = (stored.parcels[base], base) if isinstance(stored, Outcome) else (stored, ref)
        self._require(parcel.refers)
        self.synonyms = {**parcel.synonyms, **self.synonyms}
        found = Unpacking(parcel, self._namespace, self.table).objects
        oldest = (self.synonyms.get(token, token) for token in found)
        loan = self._loans[key] = _Loan(dict(zip(oldest, found.values(), strict=True)))
        return loan

    def _borrow(self, loan: _Loan, tokens: list[Token]) -> None:
        """Copy these out of the loan, so that they lead to our own objects wherever we have them."""

        def ours(key: int) -> Token | None:
            token = loan.tokens.get(key)
            return token if token in self.table else None

        patterns = [loan.objects[token] for token in tokens if token in loan.objects]
        packing = parcels.pack(patterns, 0, self._namespace, ours, loan.blocks)
        # An update may name any array on the same memory, so those come too.
        memory = only(packing.arrays)
        if views := [array for array in loan.arrays if memory.covers_part_of(span_of(array))]:
            packing = parcels.pack(patterns + views, 0, self._namespace, ours, loan.blocks)
        made = Unpacking(packing.parcel, self._namespace, self.table).objects
        for number, pattern in packing.objects.items():
            if id(pattern) in loan.tokens and number in made:
                self.table[loan.tokens[id(pattern)]] = made[number]

    # Updates

    def _original(self, token: Token) -> Any:
        return self.table.get(self.synonyms.get(token, token))

    def _concerns_us(self, update: Update) -> bool:
        return not self.table.keys().isdisjoint(self._oldest(update.objects | update.blocks))

    def _catch_up(self, values: dict[str, Any]) -> None:
        """Loading an update can bring objects that another one changes, so all are loaded before any is set."""
        while due := [u for u in self._updates.values() if u.base not in self._values and self._concerns_us(u)]:
            for update in due:
                if update.failure:
                    raise outcomes.missing_result(_words.listed(update.names) or "An input", update.failure)
                self._load(update.base)
        for base, update in self._updates.items():
            if base in self._values:
                memory = self._outcome(*origin_of(base)[:2]).memory
                replaced = outcomes.set_changes(update, self._values[base], memory, self._original)
                outcomes.swap(self.table, replaced)
                outcomes.swap(values, replaced)
