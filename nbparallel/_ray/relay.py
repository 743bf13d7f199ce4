"""The relay: a small Ray actor beside the kernel. It hosts the monitor, and passes on output and orders.

A task waits for it only if it has written something, or can be stopped as a cell can. No value goes through it.
"""

from __future__ import annotations

import itertools
import os
import select
import tempfile
import threading
import time
import traceback
from collections import OrderedDict, deque
from typing import Any

import ray

from .._execution import asking
from .._monitor.events import Display, Output, TaskEnded
from .._monitor.monitor import Monitor
from .._monitor.service import PanelService
from . import nodes, wire
from .readers import Readers
from .roster import Roster
from .view import View

_TICK = 0.1  # seconds
_LONGEST_LISTEN = 0.5
_MOST_ORDERS = 50_000
_MOST_TRIES = 200_000
_LARGEST_BACKLOG = 1 << 28  # bytes of output that the kernel has not taken

_ring: Any = ray.remote(asking.ring_all)


class Relay:
    """Ray runs `listen` on a thread of its own, and all other calls on one thread, in each caller's order."""

    def open(self, description: dict[str, Any]) -> None:
        """Not the constructor, so that this process can start while the nodes are being inspected."""
        self._description = description
        self._lock = threading.Condition()
        self._roster = Roster(wire.namespace(description["id"]), self._show)
        self._readers = Readers()
        self._monitor = Monitor(View(self._roster, self._readers, description["node"]))
        self._monitor.topics.update(
            reserve=self._roster.reservations.add,
            unreserve=self._roster.reservations.remove,
            reservations=self._roster.reservations.rows,
            named_actors=self._roster.named_actors,
        )
        self._numbers = itertools.count(wire.KERNEL + 1)
        self._orders: deque[wire.Order] = deque(maxlen=_MOST_ORDERS)
        self._order_count = self._mark = self._backlog = 0
        self._unshown: deque[Output | Display] = deque()
        self._tries: OrderedDict[int, str] = OrderedDict()
        self._published: dict[int, Any] = {}
        folder = description["temp_dir"]
        if not os.access(folder, os.W_OK):  # Ray runs as another user, which costs only the sidebar
            folder = tempfile.mkdtemp(prefix="nbparallel-")
        self._service = PanelService(
            self._monitor, folder, cancel=self._cancel, kill=self._roster.kill, stop=self._stop
        )
        threading.Thread(target=self._serve, name="nbparallel-relay", daemon=True).start()

    def _serve(self) -> None:
        while True:
            select.select([self._service.fileno()], [], [], _TICK)
            try:
                with self._lock:
                    self._service.serve()
                    self._service.tick()
                    if overdue := self._roster.newly_overdue():
                        self._order(wire.Cancel(overdue, "escalate", recursive=True, timed_out=True))
                    self._roster.sweep()
                    self._readers.tick(self._roster.nodes)
            except Exception:
                traceback.print_exc()
                time.sleep(_TICK)

    def _cancel(self, task: int) -> None:
        self._order(wire.Cancel([task], "escalate", recursive=True))

    def _stop(self, origin: int) -> None:
        self._order(wire.new_stop(origin))

    def _order(self, order: wire.Order) -> None:
        self._orders.append(order)
        self._order_count += 1
        if isinstance(order, wire.Stop):
            self._ring_busy_engines()

    def _ring_busy_engines(self) -> None:
        """From outside, since an engine hears no order while a C call holds its GIL."""
        busy = [presence for _, presence in self._roster.engines().values() if presence.running]
        for node in {presence.node for presence in busy}:
            pids = [presence.pid for presence in busy if presence.node == node]
            _ring.options(**nodes.on_node(node)).remote(pids)

    def join(self) -> tuple[int, dict[str, Any]]:
        return next(self._numbers), self._description

    def report(self, encoded: bytes) -> bytes:
        report = wire.decode_report(encoded)
        with self._lock:
            for event in report.events:
                if isinstance(event, Output | Display):
                    self._show(event)
                elif isinstance(event, TaskEnded):
                    self._roster.task_ended(event.task)
                self._monitor.record(event)
            for order in report.orders:
                self._order(order)
            self._roster.hear(report)
            orders: list[wire.Order]
            if report.cursor < 0:  # a task may have been cancelled or stopped while its engine was starting
                orders = [order for order in self._orders if isinstance(order, wire.Cancel | wire.Stop)]
            else:
                orders = list(itertools.islice(reversed(self._orders), self._order_count - report.cursor))[::-1]
            return wire.encode(wire.Reply(self._mark, self._order_count, orders))

    def _show(self, event: Output | Display) -> None:
        self._mark += 1
        self._unshown.append(event)
        self._backlog += _size(event)
        while self._backlog > _LARGEST_BACKLOG and len(self._unshown) > 1:
            self._backlog -= _size(self._unshown.popleft())
        self._lock.notify()

    @ray.method(concurrency_group="listen")  # type: ignore[untyped-decorator, unused-ignore]
    def listen(self) -> bytes:
        with self._lock:
            self._lock.wait_for(lambda: self._unshown, _LONGEST_LISTEN)
            events, self._unshown, self._backlog = list(self._unshown), deque(), 0
            return wire.encode((self._mark, events))

    def query(self, topic: str, arguments: dict[str, Any]) -> Any:
        with self._lock:
            return self._monitor.answer(topic, arguments)

    def has_readings(self) -> bool:
        with self._lock:
            self._readers.wanted()
            return all(node in self._readers.readings for node in self._roster.nodes)

    def born(self, births: list[wire.Birth], group: Any, detached: list[Any]) -> None:
        with self._lock:
            self._roster.born(births, group, detached)

    def birth_of(self, ray_id: str) -> wire.Birth | None:
        with self._lock:
            return next((a.birth for a in self._roster.actors.values() if a.birth.ray_id == ray_id), None)

    def began(self, task: int, node: str) -> str | None:
        """The node of the task's last try, if it has had one."""
        earlier, self._tries[task] = self._tries.pop(task, None), node
        if len(self._tries) > _MOST_TRIES:
            self._tries.popitem(last=False)
        return earlier

    def publish(self, slot: Any) -> None:
        self._published[slot.id] = slot

    def published(self, object_id: int) -> Any:
        return self._published.get(object_id)

    def close(self) -> None:
        """End all actors. Ray would too, but only once the kernel disconnects."""
        with self._lock:
            self._roster.end_all()
            self._readers.close()


def _size(event: Output | Display) -> int:
    return 100 + len(event.text if isinstance(event, Output) else event.content)
