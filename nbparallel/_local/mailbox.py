"""What comes to a client from the hub: outcomes, replies and output, and the waits that they end.

Only the mailbox's own thread reads the inlet. Stop reaches only the main thread, so it cannot lose
a message.
"""

from __future__ import annotations

import contextlib
import itertools
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from .._execution import output
from .._monitor.events import Display, Output
from .._refs import ObjectRef
from .._runtime import Runtime
from .._threads import Bell, new_lock
from ..exceptions import RuntimeDiedError
from . import wire
from .counting import Claims
from .inlets import Inlet

_TICK, _IDLE_TICK = 0.1, 0.5  # seconds; dropped refs reach the hub within about this
_IDLE_AFTER = 1.0  # seconds without mail
_SLICE = 0.2
_SHOWN = {Output, Display}


class Request:
    """A question to the hub. Not a `Future`, whose lock Stop can leave held, which would stop the mailbox."""

    __slots__ = ("_bell", "_outcome", "_then")

    def __init__(self, then: Callable[[Request], None] | None) -> None:
        self._then = then
        self._outcome: tuple[Any, list[ObjectRef]] | Exception = None, []
        self._bell = threading.Lock()
        self._bell.acquire()

    def finish(self, outcome: tuple[Any, list[ObjectRef]] | Exception) -> None:
        self._outcome = outcome
        self._bell.release()
        if self._then is not None:
            self._then(self)

    def result(self) -> tuple[Any, list[ObjectRef]]:
        """The reply's value and refs. Ask only once."""
        while not self._bell.acquire(timeout=_SLICE):  # a signal that another thread took is handled in between
            pass
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class _Waiter(Bell):
    __slots__ = ("needed", "pending", "stop_at_error")

    def __init__(self, stop_at_error: bool) -> None:
        super().__init__()
        self.pending: set[int] = set()
        self.needed = 0
        self.stop_at_error = stop_at_error


class Mailbox:
    """`tick` is called a few times a second on the mailbox's thread."""

    def __init__(self, runtime: Runtime, claims: Claims, inlet: Inlet, tick: Callable[[], None]) -> None:
        self._runtime, self._claims, self._inlet, self._tick = runtime, claims, inlet, tick
        self.ended = ""
        self._lock = new_lock()
        self._waiters: set[_Waiter] = set()
        self._callbacks: dict[int, list[tuple[ObjectRef, Callable[[ObjectRef], None]]]] = {}
        self._requests: dict[int, Request] = {}
        self._numbers = itertools.count(1)
        self.thread = threading.Thread(target=self._receive, name="nbparallel-mailbox", daemon=True)
        self.thread.start()

    def _receive(self) -> None:
        next_tick = heard_at = 0.0
        with contextlib.closing(self._inlet):
            while not self.ended:
                if mail := self._inlet.receive(_TICK if time.monotonic() - heard_at < _IDLE_AFTER else _IDLE_TICK):
                    self._sort(mail)
                    heard_at = time.monotonic()
                if (not mail or heard_at >= next_tick) and not self.ended:
                    next_tick = time.monotonic() + _TICK
                    self._tick()

    def _sort(self, mail: list[wire.ToClient]) -> None:
        if not _SHOWN.isdisjoint(map(type, mail)):  # first, so that output is complete before `get` returns
            _guarded(output.show, [letter for letter in mail if type(letter) in _SHOWN])
        due: list[tuple[Any, Any]] = []  # callbacks, each with its argument
        with self._lock:
            for kind, alike in itertools.groupby(mail, type):
                letters: list[Any] = list(alike)
                if kind is wire.Resolved:
                    self._resolve(letters, due)
                for reply in letters if kind is wire.Reply else ():
                    refs = [self._claims.adopt(self._runtime, i, counted=True) for i in reply.refs]
                    due.append((self._answer, (reply, refs)))
            for waiter in self._waiters:
                if waiter.needed <= 0:
                    waiter.ring()
        for callback, argument in due:
            _guarded(callback, argument)
        if type(mail[-1]) is wire.Goodbye:
            self.end("The runtime was shut down.")

    def _resolve(self, letters: list[wire.Resolved], due: list[tuple[Any, Any]]) -> None:
        ended, failed = [], []
        for letter in letters:
            ref = self._claims.find(letter.id)
            if ref is not None and ref._state is None:
                ref._state = letter.outcome
                ended.append(letter.id)
                if letter.outcome.error:
                    failed.append(letter.id)
        for waiter in self._waiters:
            is_stopped = waiter.stop_at_error and not waiter.pending.isdisjoint(failed)
            waiter.needed = 0 if is_stopped else waiter.needed - len(waiter.pending.intersection(ended))
        for object_id in ended if self._callbacks else ():
            due += [(callback, ref) for ref, callback in self._callbacks.pop(object_id, ())]

    def _answer(self, answer: tuple[wire.Reply, list[ObjectRef]]) -> None:
        reply, refs = answer
        if request := self._requests.pop(reply.request, None):
            request.finish(ValueError(reply.error) if reply.error else (reply.value, refs))

    def expect_reply(self, then: Callable[[Request], None] | None) -> tuple[int, Request]:
        number, request = next(self._numbers), Request(then)
        with self._lock:
            self.check()
            self._requests[number] = request
        return number, request

    def on_ready(self, ref: ObjectRef, callback: Callable[[ObjectRef], None]) -> None:
        with self._lock:
            if ref._state is None and not self.ended:
                self._callbacks.setdefault(ref._id, []).append((ref, callback))
                return
        callback(ref)

    def wait(
        self,
        refs: Sequence[ObjectRef],
        count: int,
        deadline: float,
        stop_at_error: bool,
        meanwhile: Callable[[], None],
    ) -> None:
        waiter = _Waiter(stop_at_error)
        try:
            with self._lock:
                self.check()
                waiter.pending = {ref._id for ref in refs if ref._state is None}
                waiter.needed = count - (len(refs) - len(waiter.pending))
                if waiter.needed <= 0 or (stop_at_error and any(r._state and r._state.error for r in refs)):
                    return
                self._waiters.add(waiter)
            while (left := deadline - time.monotonic()) > 0 and not waiter.bell.acquire(timeout=min(left, _SLICE)):
                meanwhile()
            self.check()
        finally:
            with self._lock:
                self._waiters.discard(waiter)

    def check(self) -> None:
        if self.ended:
            raise RuntimeDiedError(self.ended)

    def end(self, why: str) -> None:
        """Every wait, present and future, raises."""
        with self._lock:
            self.ended = self.ended or why
            callbacks, self._callbacks = self._callbacks, {}
            requests, self._requests = self._requests, {}
            for waiter in self._waiters:
                waiter.ring()
        while requests:
            requests.popitem()[1].finish(RuntimeDiedError(self.ended))
        for ref, callback in itertools.chain.from_iterable(callbacks.values()):
            _guarded(callback, ref)


def _guarded(callback: Callable[[Any], None], argument: object) -> None:
    """If the mailbox's thread died, every wait would hang."""
    try:
        callback(argument)
    except Exception:
        traceback.print_exc()
