"""What a process knows of one group of settings, whether or not it has imported the library yet.

On an engine, an item's value comes from the first of these that has it:

    given   what the submitter had
    own     what this process had once the library was imported, with what later imports and set-ups did

If the submitter's group is *complete*, an item that it lacks has been removed there, and so it is here.
The exception is what came from a module that the submitter has not imported. That import will not run
again, so nothing could bring the item back.
"""

from __future__ import annotations

import pickle
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._pickling.watch import Watch
from ..._values.settings import ABSENT, Items, Settings, differences, is_imported, same
from . import parcels
from .attributes import Held
from .parcels import Parcel

Parcels = dict[Any, Parcel]


class Given(NamedTuple):
    """A group on its way. It stays pickled on an engine that never imports the library."""

    data: bytes  # of `Parcels`
    is_complete: bool


NOTHING = Given(pickle.dumps({}), False)


class _Sent(NamedTuple):
    value: object
    parcel: Parcel
    watch: Watch | None


class Track:
    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self.group: Settings | None = None  # once its library is imported
        self.own: Items = {}
        self.sources: dict[Any, str] = {}  # for own items: the module whose import set each
        self.given = NOTHING
        self.expected: Items | None = None  # as it was when it last conformed
        self.waiting: Parcels = {}  # for a module
        self.excused: set[Any] = set()  # a set-up makes them on each engine
        self.home: dict[str, Any] | None = None  # the namespace for functions in what is waiting
        self._in_force: Parcels = {}
        self._opened: tuple[Given, Parcels] = NOTHING, {}
        self._conformed_to: Given | None = None
        self._sent: dict[Any, _Sent] = {}
        self._packed: tuple[Items, Parcels, Given, list[Watch]] | None = None

    def read(self) -> Items:
        assert self.group is not None
        try:
            return self.group.read()
        except Exception as error:  # a version of the library that keeps them elsewhere
            self._note(f"{self.group.name} cannot be followed between the kernel and engines: {error!r}")
            return {}

    def write(self, values: Items) -> None:
        """Set those that differ."""
        assert self.group is not None
        now = self.read() if values else {}
        changes = {item: value for item, value in values.items() if not same(now.get(item, ABSENT), value)}
        try:
            if changes:
                self.group.write(changes)
        except Exception:
            for item, value in changes.items():
                try:
                    self.group.write({item: value})
                except Exception as error:
                    self._note(f"{self.group.label(item)} could not be set: {error}")

    def parcels(self) -> Parcels:
        if self._opened[0] != self.given:
            self._opened = self.given, pickle.loads(self.given.data)
        return self._opened[1]

    def _open(self, wanted: Parcels) -> Items:
        """The values of those that are of use by now. The others wait."""
        assert self.group is not None
        values: Items = {}
        for item, parcel in wanted.items():
            if _must_wait(parcel.waits_for):
                self.waiting[item] = parcel
                continue
            self.waiting.pop(item, None)
            if not parcel.problem:
                try:
                    values[item] = parcels.load(parcel, self.home)
                except Exception as error:
                    self._note(f"{self.group.label(item)} could not be set: {error}")
                self._in_force[item] = parcel
        return values

    def take(self, wanted: Parcels) -> None:
        """Set these, now or when their library is imported."""
        if self.group is None:
            self.waiting.update(wanted)
        else:
            self.write(self._open(wanted))

    def take_waiting(self) -> None:
        if self.waiting:
            self.take(dict(self.waiting))

    # On an engine

    def conforms(self) -> bool:
        return self._conformed_to == self.given and same(self.read(), self.expected)

    def conform(self, submitter_has: Callable[[str], bool]) -> None:
        """Make every item what it should be at the start of work."""
        given, now, expected = self.parcels(), self.read(), self.expected or {}
        stale = {
            item: parcel
            for item, parcel in given.items()
            if self._in_force.get(item) != parcel or not same(now.get(item, ABSENT), expected.get(item, ABSENT))
        }
        values: Items = {}
        for item in [*now, *self.own]:
            if item in given and not given[item].problem:
                continue
            is_unknown = item in self.sources and not submitter_has(self.sources[item])
            stays = item in given or is_unknown or not self.given.is_complete
            values[item] = self.own.get(item, ABSENT) if stays else ABSENT
            self._in_force.pop(item, None)
        self.write({**values, **self._open(stale)})
        self._conformed_to = self.given

    def catch_up(self, given: Given) -> None:
        """Set only what the submitter has changed, as for an actor."""
        if self.group is None or given == self.given:
            self.given = given
            return
        before, was_complete, self.given = self.parcels(), self.given.is_complete, given
        after = self.parcels()
        values = self._open({item: parcel for item, parcel in after.items() if before.get(item) != parcel})
        if not was_complete:  # its import of a library is no change to that library's defaults
            values = {i: v for i, v in values.items() if i in before or not same(v, self.own.get(i, ABSENT))}
        for item in before.keys() - after.keys():
            self.waiting.pop(item, None)
            values[item] = ABSENT if given.is_complete else self.own.get(item, ABSENT)
        self.write(values)

    def withdraw(self) -> Items:
        """Remove the submitter's additions, for code that is about to make them again. Returns them."""
        given = self.parcels()
        added = {item: value for item, value in self.read().items() if item in given and item not in self.own}
        self.write(dict.fromkeys(added, ABSENT))
        return added

    def adopt(self, changes: Items, source: str) -> None:
        for item, value in changes.items():
            if value is ABSENT:
                self.own.pop(item, None)
            else:
                self.own[item], self.sources[item] = value, source

    def overrule(self, before: Items, changes: Items) -> None:
        """Take back what an import did that the submitter has made too: its settings came after that."""
        given, values, wanted = self.parcels(), {}, {}
        for item in changes:
            if item in before:
                values[item] = before[item]
            elif item in given:
                wanted[item] = given[item]
            elif self.given.is_complete:
                values[item] = ABSENT
        self.write({**values, **self._open(wanted)})

    # In a submitter

    def pack(self, reads: bool) -> Given:
        """The same object for as long as nothing has changed. An engine passes on what it has had no use for."""
        if self.group is None or not (reads or self._packed):
            if not self.waiting:
                return self.given
            return Given(pickle.dumps({**self.parcels(), **self.waiting}, 5), self.given.is_complete)
        last = self._packed
        if last is not None and not reads:
            return last[2]
        now = self.read()
        if last and same(now, last[0]) and self.waiting == last[1] and not any(watch.changed() for watch in last[3]):
            return last[2]
        self._sent = {item: self._send(item, value) for item, value in now.items()}
        items = {item: sent.parcel for item, sent in self._sent.items()}
        given = Given(pickle.dumps({**items, **self.waiting}, 5), self.group.is_complete)
        self._packed = now, dict(self.waiting), given, [sent.watch for sent in self._sent.values() if sent.watch]
        return given

    def functions(self) -> list[types.FunctionType]:
        """Those that travelled by value in what was last packed."""
        watches = self._packed[3] if self._packed else []
        return [function for watch in watches for function, *_ in watch.functions]

    def _send(self, item: Any, value: object) -> _Sent:
        assert self.group is not None
        last = self._sent.get(item)
        if last is not None and same(last.value, value) and not (last.watch and last.watch.changed()):
            return last
        parcel, watch = parcels.pack(value, self.group.waits_for(item), may_change=isinstance(value, Held))
        if parcel.problem and item not in self.excused and not self.group.is_made_anew(item):
            self._note(
                f"{self.group.label(item)} does not reach the engines: {parcel.problem}. "
                "To make one on each engine, set it in a cell with `%%remote --setup`."
            )
        return _Sent(value, parcel, watch)


def _must_wait(module: str) -> bool:
    """Not for Python's own modules, which are quick to import, and whose imports we do not watch."""
    return bool(module) and module.partition(".")[0] not in sys.stdlib_module_names and not is_imported(module)


def rebase(baseline: Items, before: Items, after: Items) -> None:
    """Bring into the baseline what changed in between, so that it does not count as a change from it."""
    for item, value in differences(before, after).items():
        if item in after:
            baseline[item] = value
        else:
            baseline.pop(item, None)
