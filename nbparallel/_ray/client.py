"""The `Runtime` protocol, spoken to Ray. The kernel and each engine have one client."""

from __future__ import annotations

import abc
import functools
import heapq
import itertools
import math
import os
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Literal

import ray

from .. import _runtime
from .._execution import context
from .._execution.errors import unpack_error
from .._monitor.events import Event
from .._pickling import Packed, loads
from .._refs import ObjectRef, stale_ref_error
from .._runtime import STREAM, ActorPlan, Call, CancelMode, Demand, Plan
from ..exceptions import RuntimeDiedError
from . import actors, faults, nodes, values, wire
from .cancelling import Canceller
from .carrying import carried
from .launcher import Entries, Launcher
from .link import Link
from .shortcut import Shortcut
from .surroundings import Baseline
from .table import Table, Waiter
from .tasks import Task, Tasks
from .values import Slot

SLICE = 0.2  # seconds
_MOST_LISTED = 1000


class Client(abc.ABC):
    def __init__(
        self,
        description: dict[str, Any],
        relay: wire.RayActor,
        number: int,
        baseline: Baseline,
        entries: Entries,
        canceller: Canceller,
    ) -> None:
        host = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
        self.description: dict[str, Any] = {
            **description,
            "host": host,
            "node": ray.get_runtime_context().get_node_id(),
        }
        self.number, self.baseline = number, baseline
        self.new_id = itertools.count((number << wire.CLIENT_SHIFT) + 1).__next__
        self.link: Link = Link(relay, number, self)
        self.table: Table = Table(self, self.link.defer, shows_output=number == wire.KERNEL)
        self.tasks: Tasks = Tasks(self.table, self.link, self.new_id, canceller)
        self._shortcut = Shortcut(self.tasks, self.table)
        self.launcher: Launcher = Launcher(description, entries)
        self._ended = ""
        self._next_holdings = 0.0
        self._slot_count = 0
        self._stops: dict[int, set[bytes]] = {}  # by line

    @abc.abstractmethod
    def shutdown(self) -> None: ...

    @property
    def ended(self) -> str:
        return self._ended

    def end(self, why: str) -> None:
        """Every wait, present and future, raises."""
        self._ended = self._ended or why
        self.tasks.end(self._ended)
        self.table.end()
        self.link.is_dismissed = True

    def _check(self) -> None:
        if self._ended:
            raise RuntimeDiedError(self._ended)

    # Calls

    def describe(self, call: Call, actor: ActorPlan | None = None) -> tuple[Task, list[Any]]:
        """Record a call, and give its arguments for Ray."""
        self._check()
        self._shortcut.release()
        plan, parent = call.plan, context.current_call()
        slots = [Slot(self.new_id(), plan.name, index=index) for index in range(max(1, plan.returns))]
        for slot in slots:
            slot.origin, slot.internal = call.origin, actor is not None
        task = Task(call, slots, parent.task if parent else 0)
        code = call.code._state if call.code else None
        surroundings = self._portable(call.surroundings) if call.surroundings else None
        arguments, apart, shared = values.split_arguments(self.description["id"], call.arguments)
        given = [*carried([code, surroundings], task, len(self.tasks.pending)), arguments]
        given += [slot.as_argument() for slot in task.dependencies]
        if task.after:
            given.append(self.tasks.gates.add(task.id, task.after))
        inline = [value if type(value) is bytes else None for value in given]
        ids = code.id if code else 0, surroundings.id if surroundings else 0
        job = wire.Job(self.description["id"], task.id, plan, call.origin, *ids, inline, apart, actor, bool(task.after))
        task.keeps, task.surroundings = (code, surroundings, shared), job.surroundings
        further = [value for value in given if type(value) is not bytes]
        return task, [wire.encode(job), *further, *(buffer.ref for buffer in shared)]

    def _portable(self, surroundings: ObjectRef) -> Slot:
        slot: Slot = surroundings._state
        if not isinstance(slot.keeps, Slot):
            slot.keeps = self.put(self.baseline.subtract(self._fetch(slot)), 0, internal=True)._state
        assert isinstance(slot.keeps, Slot)
        return slot.keeps

    def submit(self, call: Call) -> list[ObjectRef]:
        task, arguments = self.describe(call)
        slots = task.slots  # the task lets go of them when it ends
        target = self.launcher.task(call.plan) if task.actor is None else actors.method(self, task.actor, call.plan)
        self.launch(task, target, arguments)
        return list(map(self.table.ref_for, slots))  # while the call is on its way

    def submit_simple(
        self,
        plan: Plan,
        arguments: bytes,
        code: ObjectRef | None,
        surroundings: ObjectRef | None,
        origin: int,
        actor: ObjectRef | None,
    ) -> ObjectRef:
        return self.submit(Call(plan, Packed((arguments,)), [], code, surroundings, origin, actor))[0]

    def launch(self, task: Task, target: Any, arguments: Sequence[Any]) -> None:
        # Listed first: Stop may land inside Ray, after the call has left, and must still find it.
        self.tasks.pending[task.id], self.tasks.changed = task, True
        slots = task.slots
        try:
            returned = target.remote(*arguments)
        except Exception as error:
            self.tasks.pending.pop(task.id, None)
            raise faults.exception_for(error, task.plan.name) from None
        if task.plan.returns == STREAM:
            task.handle, slots[0].receipt = returned, returned.completed()
            slots[0].data = slots[0].receipt
            self.tasks.follow_stream(task, returned)
            return
        task.handle = receipt = returned[0]
        for slot, data in zip(slots, returned[1:], strict=True):
            slot.receipt, slot.data = receipt, data
        if self.number == wire.KERNEL and not task.makes_actor:  # in an engine, `ray.get` gives up the CPU
            self._shortcut.hold(task)
        else:
            self.tasks.follow(task, receipt)

    def warm(self, modules: Sequence[str], surroundings: ObjectRef) -> None:  # noqa: B027
        """Nothing: Ray does not say which worker a cell will get."""

    def next_items(self, stream: ObjectRef, index: int) -> Future[list[ObjectRef]]:
        self._check()
        return self.tasks.next_items(stream._state, index)

    def create_actors(self, group: Sequence[tuple[Call, ActorPlan]]) -> list[ObjectRef]:
        return list(map(self.table.ref_for, actors.create(self, group)))

    def find_actor(self, name: str, namespace: str) -> tuple[ObjectRef, bytes] | None:
        self._check()
        return actors.find(self, name, namespace)

    def kill(self, actor: ObjectRef, restart: bool) -> None:
        self._check()
        ray.kill(actor._state.actor, no_restart=not restart)

    def retire(self, actor_id: int) -> None:  # noqa: B027
        """Nothing: the engine tells Ray, once the exception has left the user's code."""

    def cancel(self, ref: ObjectRef, mode: CancelMode, recursive: bool) -> None:
        self._check()
        if ref._state.outcome is None:
            self.cancel_tasks(wire.Cancel([ref._id - ref._state.index], mode, recursive))

    def cancel_tasks(self, order: wire.Cancel) -> None:
        if order.tasks:
            self._shortcut.settle()
            self.link.order(order)
            self.tasks.cancel(order)

    def cancel_origin(self, origin: int) -> None:
        self._check()
        self.link.order(wire.CancelOrigin(origin))
        self.cancel_tasks(wire.Cancel(self.tasks.where(lambda task: task.origin == origin), "escalate", True))

    def check_fit(self, name: str, demands: Sequence[Demand]) -> str:
        self._check()
        return nodes.check_fit(name, demands, self.description["autoscaling"])

    def nodes(self) -> list[dict[str, Any]]:
        self._check()
        return list(ray.nodes())  # type: ignore[no-untyped-call]

    def send_stop(self, line: int) -> None:
        self._check()
        self.link.order(wire.new_stop(line))

    def count_stops(self, line: int) -> int:
        return len(self._stops.get(line, ()))

    def check_in(self) -> None:
        self.link.check_in()

    # Objects

    def put(self, value: Packed, origin: int, internal: bool = False) -> ObjectRef:
        self._check()
        data: Any
        data, outcome = values.store(value)
        if outcome.size >= values.INLINE:
            try:
                data = ray.put(data)
            except ray.exceptions.RayError as error:
                raise faults.exception_for(error, "put()") from None
        slot = Slot(self.new_id(), "", data, outcome)
        slot.origin, slot.internal, self.tasks.changed = origin, internal, True
        if internal:
            weakref.finalize(slot, self.link.orders.append, wire.Forget(slot.id))
        return self.table.ref_for(slot)

    def wait(
        self,
        refs: Sequence[ObjectRef],
        count: int,
        timeout: float | None,
        stop_at_error: bool,
        meanwhile: Callable[[], None],
    ) -> list[ObjectRef]:
        self._check()
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        if len(refs) == 1:
            self._shortcut.try_to_read(refs[0]._state, math.inf if timeout is None else timeout)
            if refs[0]._state.outcome is not None:
                return list(refs)
        self._shortcut.release()
        slots, waiter = [ref._state for ref in refs], Waiter(stop_at_error)
        for slot in slots:
            if not slot.watched:
                self.table.watch(slot)
        try:
            self.table.enlist(waiter, slots, count)
            while (left := deadline - time.monotonic()) > 0 and not self._rest(waiter, min(left, SLICE)):
                meanwhile()
        finally:
            self.table.dismiss(waiter)
        self._check()
        ready = [ref for ref in refs if ref._state.outcome is not None]
        failed = [ref for ref in ready if ref._state.outcome.error] if stop_at_error else []
        return failed[:1] or ready[:count]

    def _rest(self, waiter: Waiter, seconds: float) -> bool:
        return waiter.bell.acquire(timeout=seconds)

    def _fetch(self, slot: Slot) -> Packed:
        stored = slot.as_argument()
        if isinstance(stored, ray.ObjectRef):
            try:
                stored = ray.get(stored)
            except ray.exceptions.RayError as error:
                raise faults.exception_for(error, slot.name) from None
        # A result that Ray had to make again may have failed the second time.
        if values.is_own_error(content := values.content_of(stored)):
            raise faults.as_exception(content)
        packed = values.fetch(stored, self.table.ref_for)
        if content.error:
            raise unpack_error(loads(packed))
        return packed

    def read(self, ref: ObjectRef) -> Any:
        self._check()
        return loads(self._fetch(ref._state))

    def state(self, ref: ObjectRef) -> tuple[Literal["pending", "ready", "failed"], str]:
        outcome: wire.Outcome | None = ref._state.outcome
        if outcome is None:
            self._shortcut.release()
            self.table.watch(ref._state)
            return "pending", ""
        return ("failed", outcome.summary.rpartition("\n")[2][:100]) if outcome.error else ("ready", outcome.summary)

    def on_ready(self, ref: ObjectRef, callback: Callable[[ObjectRef], None]) -> None:
        self._shortcut.release()
        self.table.on_ready(ref._state, functools.partial(callback, ref))

    def adopt(self, object_id: int) -> ObjectRef:
        slot = self.table.slots.get(object_id) or self.link.ask("published", object_id)
        if slot is None:
            raise stale_ref_error()
        return self.table.ref_for(slot)

    def publish(self, ref: ObjectRef) -> None:
        self.link.ask("publish", ref._state)

    # The monitor

    def emit(self, event: Event) -> None:
        self.link.events.append(event)

    def query(self, topic: str, **arguments: Any) -> Any:
        self._shortcut.settle()
        self.link.send(fresh=topic in ("status", "explain"))
        return self.link.ask("query", topic, arguments)

    def tick(self) -> bool:
        self._shortcut.settle()
        self.tasks.press()
        return bool(self.tasks.pending)

    def obey(self, order: wire.Order) -> None:
        if isinstance(order, wire.Cancel):
            self.tasks.cancel(order)

    def presence(self) -> wire.Presence | None:
        return None

    def holdings(self, fresh: bool) -> wire.Holdings | None:
        start, count = time.monotonic(), len(self.table.slots)
        if not (self.tasks.changed or count != self._slot_count) or (start < self._next_holdings and not fresh):
            return None
        self.tasks.changed, self._slot_count = False, count
        with self.table.lock:
            slots = list(self.table.slots.values())
        listed = [
            wire.Held(slot.id, made.size, "error" if made.error else made.summary, slot.name or "put", slot.origin)
            for slot in slots
            if (made := slot.outcome) and (not slot.internal or made.size >= values.INLINE)
        ]
        own = [held.size for held in listed if held.id >> wire.CLIENT_SHIFT == self.number]
        largest = heapq.nlargest(_MOST_LISTED, listed, key=lambda held: held.size)
        holdings = wire.Holdings(*self.tasks.describe(), largest, len(own), sum(own))
        self._next_holdings = start + 30 * (time.monotonic() - start)  # so that it never takes much of a busy kernel
        return holdings


def _disown() -> None:
    if isinstance(_runtime.current, Client):
        _runtime.current._ended = (
            "A forked process cannot use its parent's runtime. Submit from the parent, or from a task."
        )


os.register_at_fork(after_in_child=_disown)
