"""A process's slots, and the waits on them.

Ray reports a result on its own network thread. So nothing here calls Ray while it holds the lock,
and other callbacks than a waiter's are handed to `defer`.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from .._refs import ObjectRef
from .._runtime import Runtime
from .._threads import Bell, new_lock
from . import faults, wire
from .futures import future_of
from .values import Slot


class Waiter(Bell):
    __slots__ = ("needed", "pending", "stop_at_error")

    def __init__(self, stop_at_error: bool) -> None:
        super().__init__()
        self.pending: dict[int, Slot] = {}
        self.needed = 0
        self.stop_at_error = stop_at_error


class Table:
    def __init__(self, runtime: Runtime, defer: Callable[[Callable[[], object]], None], shows_output: bool) -> None:
        self._runtime, self._defer, self._shows_output = runtime, defer, shows_output
        self.slots: weakref.WeakValueDictionary[int, Slot] = weakref.WeakValueDictionary()
        self.lock = new_lock()
        self.mark = 0  # in the kernel, how much output has been shown; in an engine, how much precedes its results
        self._held_back: list[tuple[int, Callable[[], None]]] = []
        self._waiters: set[Waiter] = set()
        self.awaited: dict[int, Slot] = {}  # those with callbacks
        self._ended = False

    def ref_for(self, slot: Slot) -> ObjectRef:
        """The one ref of this process for the slot's object."""
        with self.lock:
            slot = self.slots.setdefault(slot.id, slot)
            ref = slot.ref() if slot.ref else None
            if ref is None:
                ref = ObjectRef(self._runtime, slot.id, slot.name)
                ref._state, slot.ref = slot, weakref.ref(ref)
            return ref

    def watch(self, slot: Slot) -> None:
        """Ask for the outcome of an object that another process submitted."""
        receipt = slot.receipt
        if slot.outcome is None and not slot.watched and receipt is not None and not self._ended:
            future_of(receipt).add_done_callback(functools.partial(self._heard, slot))
            slot.watched = True

    def _heard(self, slot: Slot, future: Future[bytes | None]) -> None:
        receipt = faults.receipt_of(future, slot.name, slot.actor is not None)
        outcome = receipt.outcomes[min(slot.index, len(receipt.outcomes) - 1)]
        self.after_output(receipt.mark, lambda: self.resolve(slot, outcome))

    def after_output(self, mark: int, action: Callable[[], None]) -> None:
        if mark > self.mark:
            with self.lock:
                if not self._shows_output:
                    self.mark = max(self.mark, mark)
                elif mark > self.mark:
                    self._held_back.append((mark, action))
                    return
        action()

    def output_shown(self, mark: int) -> None:
        with self.lock:
            self.mark, held = mark, self._held_back
            self._held_back = [entry for entry in held if entry[0] > mark]
        for needed, action in held:
            if needed <= mark:
                action()

    def resolve(self, slot: Slot, outcome: wire.Outcome) -> None:
        with self.lock:
            if slot.outcome is not None:
                return
            slot.outcome = outcome
            for waiter in self._waiters:
                if waiter.pending.pop(slot.id, None):
                    waiter.needed = 0 if waiter.stop_at_error and outcome.error else waiter.needed - 1
                    if waiter.needed <= 0:
                        waiter.ring()
            self._call_back(slot)

    def _call_back(self, slot: Slot) -> None:
        if self.awaited.pop(slot.id, None):
            callbacks, slot.callbacks = slot.callbacks, []
            for callback in callbacks:
                self._defer(callback)

    def on_ready(self, slot: Slot, callback: Callable[[], None]) -> None:
        self.watch(slot)
        with self.lock:
            if slot.outcome is None and not self._ended:
                self.awaited[slot.id] = slot
                slot.callbacks.append(callback)
                return
        callback()

    def enlist(self, waiter: Waiter, slots: Sequence[Slot], count: int) -> None:
        with self.lock:
            waiter.pending = {slot.id: slot for slot in slots if slot.outcome is None}
            waiter.needed = count - (len(slots) - len(waiter.pending))
            failed = waiter.stop_at_error and any(slot.outcome and slot.outcome.error for slot in slots)
            if waiter.needed <= 0 or failed or self._ended:
                waiter.ring()
            self._waiters.add(waiter)

    def dismiss(self, waiter: Waiter) -> None:
        with self.lock:
            self._waiters.discard(waiter)

    def end(self) -> None:
        with self.lock:
            self._ended = True
            self._held_back.clear()
            for waiter in self._waiters:
                waiter.ring()
            for slot in list(self.awaited.values()):
                self._call_back(slot)

    def release(self) -> None:
        """Let go of all that is Ray's. Dropped later, it would be counted against the next connection."""
        with self.lock:
            slots = list(self.slots.values())
        for slot in slots:
            slot.data = slot.receipt = slot.actor = slot.keeps = slot.methods = None
