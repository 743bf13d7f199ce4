"""The kernel's side of tokens: which of the notebook's objects each stands for.

A *sheet* is the kernel's objects of one parcel, be it one that the kernel sent or one that it received.
A cell's *ledger* is all the sheets whose tokens its outcome may use. A sheet lives as long as a pending
cell's ledger has it.

A cell is sent only what it reads. But a value that it takes from a pending cell may hold one of that cell's
inputs, which nobody can know in advance. So those are *lent*: the cell is told where they are stored, and
loads them only if it meets their tokens. At first the parcel that went to the pending
cell serves for this. Once local code has touched any of them, they are pickled afresh, as a *loan*.

An object in several parcels has several tokens. The oldest counts, and the others are its *synonyms*.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Container, Iterable
from typing import Any

from ..._pickling.watch import MISSING
from ..._refs import ObjectRef
from ..._values.library import rules_of
from ..._values.memory import span_of
from ..._values.rules import Nature
from ..._values.walker import Region, reach
from . import outcomes, parcels
from .outcomes import Outcome, States, Update
from .parcels import GATHERED, KERNEL, Objects, Origin, Packing, Parcel, Token, Unpacking, base_of

Store = Callable[[Parcel], ObjectRef]
Lenders = dict[Token, list[ObjectRef]]  # by base
_LONG = 1 << 20  # bytes of pickle, past which it takes a while to read a memo
INPUTS, POINT = 2, 3  # the numbers of the kernel's parcels for a cell, after those of its two loans


class Sheet:
    def __init__(self, base: Token, read: Callable[[], Objects], reach: Callable[[], Region]) -> None:
        self.base = base
        self._read: Callable[[], Objects] | Objects = read
        self.reach = functools.cache(reach)  # about the same objects, but cheaper to have when they are many
        self.is_long = self.on_gpu = False
        self.refers: list[Sheet] = []
        self.stored: ObjectRef | None = None  # its parcel, or the outcome with that
        self.loan: Sheet | None = None  # a later parcel with its objects, if they have been touched
        self.fresh_until = 0  # how many of the touches the newer of those two has taken in

    @property
    def objects(self) -> Objects:
        if callable(self._read):
            self._read = self._read()
        return self._read

    def is_stale(self, touched: list[Region]) -> bool:
        if self.stored is None and self.loan is None:
            return True
        return any(touch.overlaps(self.reach()) for touch in touched[self.fresh_until :])

    def drop(self, tokens: Iterable[Token]) -> None:
        """For objects that an older sheet has too."""
        for token in tokens:
            self.objects.pop(token, None)


def _sheet_of(source: Packing | Unpacking, parcel: Parcel, reach: Callable[[], Region]) -> Sheet:
    sheet = Sheet(parcel.base, lambda: source.objects, reach)
    sheet.is_long, sheet.on_gpu = sum(map(len, parcel.packed.stream)) > _LONG, parcel.on_gpu
    return sheet


class Ledger:
    def __init__(self) -> None:
        self.sheets: dict[Token, Sheet] = {}
        self._own: list[Sheet] = []  # those that a descendant inherits. The rest it gets from their own cells.

    def __getitem__(self, token: Token) -> Any:
        return self.sheets[base_of(token)].objects[token]

    def find(self, token: Token) -> Any:
        """None for a token whose copy turned out a thing that can change, where the original is not."""
        sheet = self.sheets.get(base_of(token))
        found = sheet.objects.get(token) if sheet else None
        return found if rules_of(found).nature in (Nature.MUTABLE, Nature.CODE) else None

    def add(self, sheets: Iterable[Sheet]) -> None:
        """With all that they refer to."""
        waiting = list(sheets)
        while waiting:
            sheet = waiting.pop()
            if sheet.base not in self.sheets:
                self.sheets[sheet.base] = sheet
                waiting += sheet.refers

    def keep(self, sheets: list[Sheet]) -> None:
        self._own += sheets
        self.add(sheets)

    def swap(self, replaced: list[tuple[Any, Any]]) -> None:
        for sheet in self.sheets.values() if replaced else ():
            outcomes.swap(sheet.objects, replaced)

    # Sending

    def inherit(self, ancestors: Iterable[Ledger]) -> None:
        self.add(sheet for ancestor in ancestors for sheet in ancestor._own)

    def blocks_in(self, region: Region) -> list[Any]:
        """The inherited arrays that share memory with the region. Only in one parcel do they go on sharing it."""
        if not region.spans:
            return []
        sheets = (sheet for sheet in self.sheets.values() if not sheet.is_long or sheet.reach().overlaps(region))
        found = (obj for sheet in sheets for obj in sheet.objects.values())
        return [obj for obj in found if rules_of(obj).is_block(obj) and region.covers_part_of(span_of(obj))]

    def lend(self, cell: int, touched: list[Region], home: dict[str, Any], store: Store) -> Lenders:
        """Where the objects of each inherited sheet can be loaded from, as they are now. The first place wins."""
        inherited = list(self.sheets.values())
        stale = [sheet for sheet in inherited if sheet.is_stale(touched)]
        for number, on_gpu in enumerate((False, True)):  # apart, so that a cell with no GPU can borrow the rest
            sheets = [sheet for sheet in stale if sheet.on_gpu == on_gpu]
            if found := [obj for sheet in sheets for obj in sheet.objects.values() if _is_worth_lending(obj)]:
                try:
                    packing = parcels.pack(found, Origin(cell, KERNEL, number).base, home)
                except Exception:  # a cell that does need one of them will say so
                    inherited = [sheet for sheet in inherited if sheet not in sheets]
                    continue
                loan = self.send(packing, reach(found), len(touched), store)
                for sheet in sheets:
                    sheet.loan = loan
        for sheet in inherited:
            sheet.fresh_until = len(touched)
        self.keep([sheet.loan for sheet in inherited if sheet.loan is not None])
        return {
            sheet.base: [copy.stored for copy in (sheet.loan, sheet) if copy is not None and copy.stored is not None]
            for sheet in (*inherited, *self._own)
        }

    def send(self, packing: Packing, region: Region, touches: int, store: Store) -> Sheet:
        """Enter a parcel of the kernel's, and store it with the older tokens of its objects."""
        sheet = _sheet_of(packing, packing.parcel, lambda: region)
        synonyms = _synonyms(sorted([*self.sheets.values(), sheet], key=lambda each: each.base))
        own = {token: oldest for token, oldest in synonyms.items() if base_of(token) == sheet.base}
        sheet.drop(own)
        sheet.refers = [self.sheets[base] for base in set(map(base_of, own.values()))]
        sheet.stored, sheet.fresh_until = store(packing.parcel._replace(synonyms=synonyms)), touches
        self.keep([sheet])
        return sheet


def _is_worth_lending(obj: object) -> bool:
    """What cannot change is as good in the first parcel that held it."""
    return rules_of(obj).nature is not Nature.FROZEN


def _synonyms(sheets: list[Sheet]) -> dict[Token, Token]:
    """A long sheet is read only if it may share an object with another."""

    def shares(sheet: Sheet) -> bool:
        return any(other is not sheet and other.reach().overlaps(sheet.reach()) for other in sheets)

    sheets = [sheet for sheet in sheets if not sheet.is_long or shares(sheet)]
    if len(sheets) < 2:
        return {}
    oldest: dict[int, Token] = {}
    synonyms = {}
    with parcels.without_collector():
        for sheet in sheets:
            tokens = dict(zip(map(id, sheet.objects.values()), sheet.objects, strict=True))
            for key in tokens.keys() & oldest.keys():
                synonyms[tokens.pop(key)] = oldest[key]
            oldest.update(tokens)
    return synonyms


class Arrival:
    """An outcome, loaded into the kernel. Nothing in the notebook changes before `set_changes`."""

    def __init__(self, outcome: Outcome, ref: ObjectRef | None, ledger: Ledger, namespace: dict[str, Any]) -> None:
        self._outcome, self._ledger = outcome, ledger
        self.missing = dict(outcome.missing)
        self._made: list[Sheet] = []
        loaded: dict[Token, Any] = {}
        failures: dict[Token, str] = {}
        for base, parcel in outcome.parcels.items():
            refers = parcel.bases
            try:
                if lost := failures.keys() & refers:
                    failures[base] = failures[min(lost)]
                    continue
                unpacking = Unpacking(parcel, namespace, ledger, copy=True)
            except Exception as error:
                failures[base] = outcomes.load_failure(error)
                continue
            loaded[base], sheet = (
                unpacking.values[0],
                _sheet_of(unpacking, parcel, functools.partial(reach, unpacking.values)),
            )
            sheet.refers, sheet.stored = [ledger.sheets[other] for other in refers], ref
            ledger.sheets[base] = sheet
            self._made.append(sheet)
        self.values = {**dict.fromkeys(outcome.deleted, MISSING), **outcome.plain}
        self.sheets: dict[str, Sheet] = {}  # of the values that have one
        for name, base in outcome.bases.items():
            if base in loaded:
                self.values[name], self.sheets[name] = loaded[base], ledger.sheets[base]
            else:
                self.missing[name] = failures[base]
        self._updates: list[tuple[Update, States]] = [(u, loaded[u.base]) for u in outcome.updates if u.base in loaded]
        self.lost: list[tuple[list[Any], str]] = []  # objects whose changes did not arrive, and why
        for update in outcome.updates:
            if update.base not in loaded and update.names:
                reason = update.failure or failures[update.base]
                self.missing.update(dict.fromkeys(update.names, reason))
                self.lost.append((list(map(ledger.find, update.objects | update.blocks)), reason))
        self.update_sheets = [ledger.sheets[update.base] for update, _ in self._updates]

    def stored_as_of(self, touches: int) -> None:
        """Until a touch after these, its objects are as the outcome in the store has them."""
        for sheet in self._made:
            sheet.fresh_until = touches

    def changed(self) -> list[Any]:
        tokens = (token for update, _ in self._updates for token in update.objects | update.blocks)
        return [obj for obj in map(self._ledger.find, tokens) if obj is not None]

    def cached(self) -> list[Any]:
        return [self._ledger.find(token) for _, states in self._updates for token in states.caches]

    def set_changes(self, spared: Container[int]) -> list[tuple[Any, Any]]:
        """Change the notebook's objects, but for those whose id is `spared`. Returns those replaced, old and new."""

        def original(token: Token) -> Any:
            found = self._ledger.find(token)
            return None if id(found) in spared else found

        memory = self._outcome.memory
        changes = (outcomes.set_changes(update, states, memory, original) for update, states in self._updates)
        return list(itertools.chain.from_iterable(changes))


class Gathering(Arrival):
    """The outcomes of a sweep's points, or of ranks: each name as a list, with None where one did not assign it.

    Imports and definitions are `shared`, and come once.
    """

    def __init__(
        self,
        cell: int,
        parts: list[tuple[Outcome, ObjectRef]],
        shared: Container[str],
        ledger: Ledger,
        namespace: dict[str, Any],
    ) -> None:
        super().__init__(Outcome(), None, ledger, namespace)
        arrivals = [Arrival(outcome, ref, ledger, namespace) for outcome, ref in parts]
        for arrival in arrivals:
            self._made += arrival._made
            self.missing.update(arrival.missing)
            self.values.update((name, value) for name, value in arrival.values.items() if value is MISSING)
        for number, name in enumerate(outcomes.gathered_names(outcome for outcome, _ in parts)):
            values = [arrival.values.get(name) for arrival in arrivals]
            values = [None if value is MISSING else value for value in values]
            base = Origin(cell, GATHERED, number).base
            self.sheets[name] = Sheet(base, {base: values}.copy, functools.partial(reach, [values]))
            self.sheets[name].refers = [arrival.sheets[name] for arrival in arrivals if name in arrival.sheets]
            self.values[name] = next((v for v in values if v is not None), None) if name in shared else values
        for name in self.missing:
            self.values.pop(name, None)
