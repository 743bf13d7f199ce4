"""A client's refs: one `ObjectRef` for each id, and a log of those taken and dropped for the hub."""

from __future__ import annotations

import weakref

from .._refs import ObjectRef
from .._runtime import Runtime
from .._threads import new_lock


class Claim(weakref.ref[ObjectRef]):
    __slots__ = ("id", "watched")
    id: int
    watched: bool  # the hub will send its outcome


class Claims:
    def __init__(self) -> None:
        self.by_id: dict[int, Claim] = {}
        # A dropped ref appends its claim here through a callback written in C, which neither Stop nor
        # a lock can get in the way of. Ints are changes as the hub reads them.
        self.log: list[Claim | int] = []
        self._on_drop = self.log.append  # one for all claims, since each would weigh on the collector
        self._position = 0
        self._lock = new_lock()

    def new(self, runtime: Runtime, object_id: int, name: str = "") -> ObjectRef:
        """The ref for an object of this client's making, which the hub counts without being told."""
        ref = ObjectRef(runtime, object_id, name)
        claim = Claim(ref, self._on_drop)
        claim.id, claim.watched = object_id, True
        self.by_id[object_id] = claim
        return ref

    def find(self, object_id: int) -> ObjectRef | None:
        claim = self.by_id.get(object_id)
        return None if claim is None else claim()

    def adopt(self, runtime: Runtime, object_id: int, counted: bool) -> ObjectRef:
        """The ref for another's object. `counted` says that the hub has just added one for this client."""
        with self._lock:
            ref = self.find(object_id)
            if ref is None:
                ref = ObjectRef(runtime, object_id)
                claim = Claim(ref, self._on_drop)
                # No call from here on, so Stop cannot come between the claim and its count.
                claim.id, claim.watched, self.by_id[object_id] = object_id, False, claim
                self.log += () if counted else (object_id,)
            elif counted:
                self.log.append(-object_id)
            return ref

    def unsent(self) -> tuple[int, tuple[int, ...]]:
        """The changes so far, and how many came before them. They stay until `mark_sent`."""
        changes: list[int] = []
        with self._lock:
            position, entries = self._position, self.log[:]
            for entry in entries:
                if isinstance(entry, int):
                    changes.append(entry)
                    continue
                changes.append(-entry.id)
                if self.by_id.get(entry.id) is entry:
                    del self.by_id[entry.id]
        return position, tuple(changes)

    def compact(self) -> None:
        with self._lock:
            # Other threads add without the lock, so the second copy takes in what came during the first.
            old, self.by_id = self.by_id, dict(self.by_id)
            self.by_id.update(old)

    def mark_sent(self, position: int) -> None:
        """A finalizer that submits in the middle of a send may have got further already."""
        if position > self._position:
            # One statement with no call in it, so that no signal is handled between its halves.
            self.log[: position - self._position], self._position = (), position
