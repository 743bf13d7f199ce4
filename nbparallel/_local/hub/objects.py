"""Which objects exist, and what keeps each alive.

An object's count is its refs in clients, plus the tasks that need it, plus the objects that contain it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from ...exceptions import ObjectLostError
from .. import wire

LOST = wire.failure(ObjectLostError, "This ref's value is gone: every counted copy of the ref was dropped.")
_ITEMS_PER_REPLY = 1000
_Task = TypeVar("_Task")  # the scheduler's record, which is only kept here


class FileCounts(Protocol):
    def retain(self, paths: Iterable[str], written: bool) -> None: ...
    def release(self, paths: Iterable[str]) -> None: ...


@dataclass(slots=True)
class Stream:
    produced: int = 0
    items: dict[int, int] = field(default_factory=dict)  # not yet handed out, by index
    reader: tuple[int, wire.NextItems] | None = None


class Entry(Struct, Generic[_Task], gc=False):
    """The collector does not see it, so nothing that it holds may lead back to it."""

    owner: int  # the client that hears of its outcome without asking
    origin: int
    name: str  # of its task; "" for a `put`
    internal: bool = False
    count: int = 0
    outcome: wire.Payload | None = None
    producer: _Task | None = None
    dependants: dict[int, _Task] | None = None
    watchers: set[int] | None = None
    stream: Stream | None = None


class Objects(Generic[_Task]):
    def __init__(self, files: FileCounts, mail: defaultdict[int, list[wire.ToClient]]) -> None:
        self.entries: dict[int, Entry[_Task]] = {}
        self.held: defaultdict[int, dict[int, int]] = defaultdict(dict)  # each client's share of the counts
        self.freed: list[int] = []  # internal objects that are gone: code, and actors
        self._files = files
        self._mail = mail

    def add(self, object_id: int, entry: Entry[_Task]) -> None:
        """The entry's count must be 1, for its owner's ref."""
        self.entries[object_id] = entry
        self.held[entry.owner][object_id] = 1

    def take(self, client: int, object_id: int) -> None:
        if entry := self.entries.get(object_id):
            entry.count += 1
            held = self.held[client]
            held[object_id] = held.get(object_id, 0) + 1

    def count(self, client: int, changes: Iterable[int]) -> None:
        """Refs that the client has taken (+id) and dropped (-id)."""
        held, dropped = self.held[client], []
        for change in changes:
            if change > 0:
                self.take(client, change)
            elif count := held.pop(-change, 0):  # Stop can come between making a ref and sending its task
                dropped.append(-change)
                if count > 1:
                    held[-change] = count - 1
        self.release(dropped)

    def drop_client(self, client: int) -> None:
        self.release([i for i, count in self.held.pop(client, {}).items() for _ in range(count)])

    def retain(self, ids: Iterable[int], times: int = 1) -> None:
        for object_id in ids:
            if entry := self.entries.get(object_id):
                entry.count += times

    def release(self, ids: list[int], times: int = 1) -> None:
        """Uses up the list. No recursion: a chain of refs can be long."""
        if times > 1:
            self.retain(ids, 1 - times)  # only the last release can free an object
        entries = self.entries
        for object_id in ids:
            entry = entries.get(object_id)
            if entry is None:
                continue
            entry.count -= 1
            if entry.count:
                continue
            del entries[object_id]
            if entry.internal:
                self.freed.append(object_id)
            if entry.stream is not None:
                ids += entry.stream.items.values()
                entry.stream.items.clear()
                self._serve(entry.stream, ended=True)
            if entry.outcome is not None:
                ids += entry.outcome.refs
                if entry.outcome.files:
                    self._files.release(entry.outcome.files)

    def retain_payload(self, payload: wire.Payload, written: bool = True) -> None:
        if payload.refs:
            self.retain(payload.refs)
        if payload.files:
            self._files.retain(payload.files, written)

    def release_payload(self, payload: wire.Payload) -> None:
        if payload.files:
            self._files.release(payload.files)
        if payload.refs:
            self.release(list(payload.refs))

    def put(self, client: int, message: wire.Put, written: bool = True) -> None:
        self.add(message.id, Entry(client, message.origin, "", message.internal, 1, message.payload))
        self.retain_payload(message.payload, written)

    def resolve(self, object_id: int, outcome: wire.Payload) -> Iterable[_Task]:
        """Give an object its outcome, and return the tasks that were waiting for it. See also `rows.finish`."""
        entry = self.entries.get(object_id)
        if entry is None:
            return ()
        entry.outcome, entry.producer = outcome, None
        if outcome.refs or outcome.files:
            self.retain_payload(outcome)
        for client in entry.watchers | {entry.owner} if entry.watchers else (entry.owner,):
            if object_id in self.held.get(client, ()):
                self._mail[client].append(wire.Resolved(object_id, outcome))
        if entry.stream is not None:
            self._serve(entry.stream, ended=True)
        dependants, entry.dependants, entry.watchers = entry.dependants, None, None
        return dependants.values() if dependants else ()

    def watch(self, client: int, object_id: int) -> None:
        entry = self.entries.get(object_id)
        outcome = entry.outcome if entry else LOST
        if outcome is not None:
            self._mail[client].append(wire.Resolved(object_id, outcome))
        elif entry:
            entry.watchers = {client, *(entry.watchers or ())}

    def add_item(self, message: wire.Yielded) -> None:
        entry = self.entries.get(message.task)
        # A generator that runs again after a crash repeats the items that it had already made.
        if entry and entry.stream and entry.outcome is None and message.index == entry.stream.produced:
            item: Entry[_Task] = Entry(entry.owner, entry.origin, entry.name, count=1, outcome=message.payload)
            self.entries[message.id] = item
            self.retain_payload(message.payload)
            entry.stream.items[message.index] = message.id
            entry.stream.produced += 1
            self._serve(entry.stream, ended=False)

    def read_items(self, client: int, request: wire.NextItems) -> None:
        entry = self.entries.get(request.stream)
        stream = entry.stream if entry and entry.stream else Stream()
        stream.reader = client, request
        self._serve(stream, ended=entry is None or entry.outcome is not None)

    def _serve(self, stream: Stream, ended: bool) -> None:
        if stream.reader is None or not (stream.items or ended):
            return
        (client, request), stream.reader = stream.reader, None
        indices = range(request.index, min(stream.produced, request.index + _ITEMS_PER_REPLY))
        ids = [stream.items.pop(index) for index in indices if index in stream.items]
        self._mail[client].append(wire.Reply(request.request, refs=tuple(ids)))
        for object_id in ids:
            self.take(client, object_id)
            self.watch(client, object_id)
        self.release(ids)
