"""The kernel's side of tokens: which of the notebook's objects each stands for.

A *sheet* is the kernel's objects of one parcel, be it one that the kernel sent or one that it received.
A cell's *ledger* is all the sheets whose tokens its outcome may use. A sheet lives as long as a pending
cell's ledger has it.

A cell is sent only what it reads. But a value that it takes from a pending cell may hold one of that cell's
inputs, which nobody can know in advance. So those are *lent*: the cell is told where they are stored, and
loads them only if it meets their tokens. While the notebook stands still, the parcel that went to the pending
cell serves for this. Once local code may have changed anything, they are pickled afresh, as a *loan*.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Container, Iterable
from typing import Any

from ..._pickling.watch import MISSING
from ..._refs import ObjectRef
from ..._values.library import rules_of
from ..._values.memory import span_of
from ..._values.rules import Nature
from ..._values.walker import Region
from . import outcomes, parcels
from .outcomes import Outcome, States, Update
from .parcels import GATHERED, KERNEL, Objects, Origin, Packing, Parcel, Token, Unpacking, base_of

Store = Callable[[Parcel], ObjectRef]
INPUTS, POINT = 2, 3  # the numbers of the kernel's parcels for a cell, after those of its two loans


class Sheet:
    def __init__(self, base: Token, read: Callable[[], Objects], size: int = 0, on_gpu: bool = False) -> None:
        self.base, self.size, self.on_gpu = base, size, on_gpu
        self._read: Callable[[], Objects] | Objects = read
        self.refers: list[Sheet] = []
        self.copies: list[ObjectRef] = []  # where its objects are stored, newest first
        self.loan: Sheet | None = None  # of the newest, if that is a loan
        self.copied_at: int | None = None  # the notebook's version when the newest was made

    @property
    def objects(self) -> Objects:
        if callable(self._read):
            self._read = self._read()
        return self._read

    def drop(self, tokens: Iterable[Token]) -> None:
        """For objects that an older sheet has too."""
        for token in tokens:
            self.objects.pop(token, None)


def _sheet_of(source: Packing | Unpacking, parcel: Parcel) -> Sheet:
    return Sheet(parcel.base, lambda: source.objects, parcel.packed.size, parcel.on_gpu)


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
        found = (obj for sheet in self.sheets.values() for obj in sheet.objects.values())
        return [obj for obj in found if rules_of(obj).is_block(obj) and region.covers_part_of(span_of(obj))]

    def lend(self, cell: int, version: int, home: dict[str, Any], store: Store) -> dict[Token, list[ObjectRef]]:
        """Where the objects of each inherited sheet can be loaded from, as they are now."""
        stale = [sheet for sheet in self.sheets.values() if sheet.copied_at != version]
        for number, on_gpu in enumerate((False, True)):
            sheets = [sheet for sheet in stale if sheet.on_gpu == on_gpu]
            found = [obj for sheet in sheets for obj in sheet.objects.values() if _is_worth_lending(obj)]
            loan = []
            if found:
                with contextlib.suppress(Exception):  # a cell that does need it will say so
                    packing = parcels.pack(found, Origin(cell, KERNEL, number).base, home)
                    loan = [self.send(packing, version, store)]
            for sheet in sheets:
                sheet.copies = loan + sheet.copies[-1:] if loan or not found else []
                sheet.copied_at = version
                sheet.loan = self._own[-1] if loan else None
        self.keep([sheet.loan for sheet in self.sheets.values() if sheet.loan is not None])
        return {base: sheet.copies for base, sheet in self.sheets.items()}

    def send(self, packing: Packing, version: int, store: Store) -> ObjectRef:
        """Enter a parcel of the kernel's, and store it with the older tokens of its objects."""
        sheet = _sheet_of(packing, packing.parcel)
        sheets = sorted([*self.sheets.values(), sheet], key=lambda each: each.base)
        synonyms = _synonyms(sheets)
        own = {token: oldest for token, oldest in synonyms.items() if base_of(token) == sheet.base}
        sheet.drop(own)
        sheet.refers = [self.sheets[base] for base in set(map(base_of, own.values()))]
        sheet.copies, sheet.copied_at = [store(packing.parcel._replace(synonyms=synonyms))], version
        self.keep([sheet])
        return sheet.copies[0]


def _is_worth_lending(obj: object) -> bool:
    """What cannot change is as good in the first parcel that held it."""
    return rules_of(obj).nature is not Nature.FROZEN


def _synonyms(sheets: list[Sheet]) -> dict[Token, Token]:
    """The largest sheet is read only if another has any object."""
    if not any(sheet.objects for sheet in sorted(sheets, key=lambda sheet: sheet.size)[:-1]):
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
            refers = set(map(base_of, parcel.refers))
            try:
                if lost := refers & failures.keys():
                    failures[base] = failures[min(lost)]
                    continue
                unpacking = Unpacking(parcel, namespace, ledger, copy=True)
            except Exception as error:
                failures[base] = outcomes.load_failure(error)
                continue
            loaded[base], sheet = unpacking.values[0], _sheet_of(unpacking, parcel)
            sheet.refers, sheet.copies = [ledger.sheets[other] for other in refers], [ref] if ref else []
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
        for update in outcome.updates:
            if update.base in failures:
                self.missing.update(dict.fromkeys(update.names, failures[update.base]))
        self.update_sheets = [ledger.sheets[update.base] for update, _ in self._updates]

    def stored_as_of(self, version: int) -> None:
        """Until the notebook is past this version, its objects are as the outcome in the store has them."""
        for sheet in self._made:
            sheet.copied_at = version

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
            self.sheets[name] = Sheet(base, {base: values}.copy)
            self.sheets[name].refers = [arrival.sheets[name] for arrival in arrivals if name in arrival.sheets]
            self.values[name] = next((v for v in values if v is not None), None) if name in shared else values
        for name in self.missing:
            self.values.pop(name, None)
