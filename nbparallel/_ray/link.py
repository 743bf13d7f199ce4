"""A client's line to the relay: events and orders go out, and everybody's orders come back."""

from __future__ import annotations

import queue
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

import ray

from .._futures import bell_for
from .._monitor.events import Event
from .._threads import Flag, new_lock, take
from ..exceptions import RuntimeDiedError
from . import wire
from .futures import future_of

_TICK = 0.1  # seconds
_BUSY_BEAT, _IDLE_BEAT = 0.2, 1.0
_MOST_IN_FLIGHT = 4
_PATIENCE = 5.0  # seconds


class Reporter(Protocol):
    @property
    def ended(self) -> str: ...

    def end(self, why: str) -> None: ...
    def obey(self, order: wire.Order) -> None: ...
    def presence(self) -> wire.Presence | None: ...
    def holdings(self, fresh: bool) -> wire.Holdings | None: ...

    def tick(self) -> bool:
        """Called about ten times a second. True while there is work that an order could concern."""


class Link:
    def __init__(self, relay: wire.RayActor, number: int, client: Reporter) -> None:
        self.relay, self._number, self._client = relay, number, client
        self.events: deque[Event] = deque()
        self.orders: deque[wire.Order] = deque()
        self._cursor = -1
        self._in_flight: deque[Future[bytes]] = deque(maxlen=_MOST_IN_FLIGHT)
        self._sent_at = self._current_as_of = 0.0
        self._sending, self._hearing = new_lock(), new_lock()
        self._jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.is_dismissed = False  # the client has ended, and has deferred its last callbacks
        self.thread = threading.Thread(target=self._work, name="nbparallel-link", daemon=True)

    def defer(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def _work(self) -> None:
        next_tick = 0.0
        while not (self.is_dismissed and self._jobs.empty()):
            try:
                if time.monotonic() >= next_tick and not self._client.ended:
                    next_tick = time.monotonic() + _TICK
                    self._tick()
                take(self._jobs, _TICK)()
            except (queue.Empty, RuntimeDiedError):
                pass
            except Exception:  # if this thread died, waits would hang
                if not self._client.ended:
                    traceback.print_exc()

    def _tick(self) -> None:
        busy = self._client.tick() or self.events or self.orders
        if time.monotonic() - self._sent_at >= (_BUSY_BEAT if busy else _IDLE_BEAT):
            self.send_unless_crowded()

    def send_unless_crowded(self) -> None:
        """At once when little is being said, since a C call may hold the GIL next. A flood goes in batches."""
        if len(self._in_flight) < _MOST_IN_FLIGHT or self._in_flight[0].done():
            self.send()

    def order(self, order: wire.Order) -> None:
        self.orders.append(order)
        self.defer(lambda: self.send_unless_crowded() if self.orders else None)

    def _check(self) -> None:
        if not self._client.ended and not ray.is_initialized():  # any call would start Ray again, by its defaults
            self._client.end("Ray has been shut down. Call init() to start afresh.")
        if self._client.ended:
            raise RuntimeDiedError(self._client.ended)

    def send(self, fresh: bool = False) -> Future[bytes]:
        client = self._client
        with self._sending:
            self._check()
            presence, holdings = client.presence(), client.holdings(fresh)
            report = wire.Report(
                self._number, self._cursor, _drain(self.events), _drain(self.orders), presence, holdings
            )
            reply: Future[bytes] = self._call("report", wire.encode(report))
            self._in_flight.append(reply)
            now = self._sent_at = time.monotonic()
        reply.add_done_callback(lambda _: self.defer(lambda: self._hear(reply, now)))
        return reply

    def _hear(self, future: Future[bytes], sent_at: float) -> None:
        reply = wire.decode_reply(self._result(future))
        with self._hearing:
            unheard = len(reply.orders) if self._cursor < 0 else reply.cursor - self._cursor
            self._cursor = max(self._cursor, reply.cursor)
            for order in reply.orders[-unheard:] if unheard > 0 else ():
                self._client.obey(order)
            self._current_as_of = max(self._current_as_of, sent_at)

    def catch_up(self) -> None:
        """Hear the latest orders now, if this process is new, or a C call has kept its threads from running."""
        if time.monotonic() - self._current_as_of > _IDLE_BEAT + 3 * _TICK:
            self._exchange()

    def check_in(self) -> None:
        """Report, and hear the orders. A signal's handler may call it, so our own thread does the work."""
        done = Flag()

        def exchange() -> None:
            try:
                self._exchange()
            finally:
                done.set()

        self.defer(exchange)
        done.wait(_PATIENCE)  # the signal may have come while its thread had one of our locks

    def _exchange(self) -> None:
        now = time.monotonic()
        self._hear(self.send(), now)

    def flush(self) -> int:
        """Wait until the relay has all that was emitted. Returns the mark of the output so far."""
        return wire.decode_reply(self._result(self.send(fresh=True))).mark

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call the relay. It takes one client's calls in order, so it knows all that was sent before."""
        return self._result(self._call(method, *arguments))

    def _call(self, method: str, *arguments: Any) -> Future[Any]:
        self._check()
        return future_of(getattr(self.relay, method).remote(*arguments))

    def _result(self, future: Future[Any]) -> Any:
        # `ray.get` would give up a task's CPU, and Ray would start another worker on it.
        bell = bell_for(future)
        while not bell.acquire(timeout=_TICK):
            if self._client.ended:
                raise RuntimeDiedError(self._client.ended)
        error = future.exception()
        if isinstance(error, ray.exceptions.RayTaskError):
            raise ValueError(f"The monitor could not answer: {error.cause!r}")
        if error is not None:
            why = str(error).strip().rpartition("\n")[2]
            self._client.end(f"The connection to the cluster is lost ({why}). Call init() to start afresh.")
            raise RuntimeDiedError(self._client.ended)
        return future.result()


def _drain(items: deque[Any]) -> list[Any]:
    return [items.popleft() for _ in range(len(items))]
