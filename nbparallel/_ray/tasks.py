"""The unfinished calls that this process has submitted: their ends, their streams, and cancelling them."""

from __future__ import annotations

import functools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, Literal

import ray

from .. import exceptions
from .._futures import running_future
from .._monitor.events import TaskEnded
from .._refs import ObjectRef
from .._runtime import Call, CancelMode, Plan
from . import faults, wire
from .cancelling import Canceller
from .futures import future_of
from .gates import Gates
from .link import Link
from .table import Table
from .values import Slot, is_own_error

GRACE = 1.5  # seconds that an interrupted task has to end by itself; the order takes some to reach it
_MOST_LISTED = 20_000


class Task:
    __slots__ = (
        *("actor", "deadline", "dependencies", "doom", "handle", "id", "keeps", "mode", "origin", "parent", "plan"),
        *("after", "slots", "surroundings"),
    )

    def __init__(self, call: Call, slots: list[Slot], parent: int) -> None:
        self.id, self.slots, self.parent = slots[0].id, slots, parent
        self.plan: Plan = call.plan
        self.origin = call.origin
        self.dependencies: list[Slot] = [ref._state for ref in call.dependencies]
        self.after: list[Slot] = [ref._state for ref in call.after if ref._state.outcome is None] if call.after else []
        self.actor: Slot | None = call.actor._state if call.actor else None
        self.handle: Any = None  # what `ray.cancel` takes
        self.keeps: object = None
        self.surroundings = 0  # their id
        self.doom: wire.Outcome | None = None
        self.mode: CancelMode = "interrupt"
        self.deadline = 0.0

    @property
    def makes_actor(self) -> bool:
        return self.slots[0].internal


class Stream:
    """The items that have come and have not been taken."""

    def __init__(self) -> None:
        self.items: list[ObjectRef] = []
        self.first = 0
        self.finished = False
        self.requests: list[Future[list[ObjectRef]]] = []


class Tasks:
    def __init__(self, table: Table, link: Link, new_id: Callable[[], int], canceller: Canceller) -> None:
        self._table, self._link, self._new_id, self._canceller = table, link, new_id, canceller
        self.gates = Gates(table)
        self.pending: dict[int, Task] = {}
        self._doomed: dict[int, Task] = {}
        self.pumps: set[threading.Thread] = set()
        self.changed = False
        self._ended = ""

    def follow(self, task: Task, receipt: wire.RayRef) -> None:
        future_of(receipt).add_done_callback(functools.partial(self._heard, task))
        for slot in task.slots:
            slot.watched = True

    def _heard(self, task: Task, future: Future[bytes | None]) -> None:
        receipt = faults.receipt_of(future, task.plan.name, task.actor is not None)
        self._table.after_output(receipt.mark, functools.partial(self.finish, task, receipt))

    def finish(self, task: Task, receipt: wire.Receipt) -> None:
        if self.pending.pop(task.id, None) is None:
            return
        outcomes = receipt.outcomes
        state: Literal["finished", "failed", "cancelled"] = "finished"
        if outcomes[-1].error:
            error = outcomes[-1] if receipt.engine else _best_reason(task, outcomes[-1])
            state = "cancelled" if error.error == exceptions.TaskCancelledError.__name__ else "failed"
            kept = outcomes[:-1]
            outcomes = kept + [error] * (len(task.slots) - len(kept))
            if task.makes_actor:
                self._link.defer(functools.partial(_end_stillborn, task.slots[0].actor))
        elif task.actor is not None and task.actor.surroundings is not None:
            task.actor.surroundings = task.surroundings
        start, end = (receipt.start, receipt.end) if receipt.engine else (time.time(),) * 2
        reason = outcomes[-1].summary if state == "failed" else ""
        self._link.events.append(
            TaskEnded(task.id, task.plan.name, task.origin, state, receipt.engine, start, end, reason)
        )
        self.changed = True
        self._doomed.pop(task.id, None)
        slots, task.after = task.slots, []
        # Ray may keep its callback, and so the task, for a while.
        task.slots, task.dependencies, task.actor, task.keeps, task.handle = [], [], None, None, None
        for slot, outcome in zip(slots, outcomes, strict=True):
            self._table.resolve(slot, outcome)

    def follow_stream(self, task: Task, generator: Any) -> None:
        end = task.slots[0]
        end.keeps, end.watched = Stream(), True
        pump = threading.Thread(target=self._pump, args=(task, end, generator), name="nbparallel-stream", daemon=True)
        self.pumps.add(pump)
        pump.start()

    def _pump(self, task: Task, end: Slot, generator: Any) -> None:
        """The engine yields a receipt and then a value for each item, and at last the call's receipt."""

        def take() -> wire.RayRef:
            while not ray.wait([generator], timeout=0.2, fetch_local=False)[0]:
                if self._ended or task.id not in self.pending:
                    raise KeyboardInterrupt
            return next(generator)

        try:
            while (receipt := wire.decode_receipt(ray.get([take()])[0])).is_item:
                item = Slot(self._new_id(), task.plan.name, take(), receipt.outcomes[0])
                item.origin = task.origin
                add = functools.partial(self._add_item, end, self._table.ref_for(item))
                self._after_output(receipt.mark, add)
                del item, add
        except BaseException as error:
            receipt = faults.receipt_of_error(error, task.plan.name, task.actor is not None)
        if not self._ended:
            self._after_output(receipt.mark, functools.partial(self.finish, task, receipt))
        self._add_item(end, None)
        self.pumps.discard(threading.current_thread())

    def _after_output(self, mark: int, action: Callable[[], None]) -> None:
        shown = threading.Event()
        self._table.after_output(mark, shown.set)
        while not shown.wait(0.2) and not self._ended:
            pass
        action()

    def _add_item(self, end: Slot, item: ObjectRef | None) -> None:
        stream = end.keeps
        if isinstance(stream, Stream):
            with self._table.lock:
                stream.items += [item] if item else []
                stream.finished = item is None
                requests, stream.requests, items = stream.requests, [], list(stream.items) if stream.requests else []
            for request in requests:
                if self._ended:
                    request.set_exception(exceptions.RuntimeDiedError(self._ended))
                else:
                    request.set_result(items)

    def next_items(self, end: Slot, index: int) -> Future[list[ObjectRef]]:
        request: Future[list[ObjectRef]] = running_future()
        stream = end.keeps
        assert isinstance(stream, Stream)
        with self._table.lock:
            stream.items, stream.first = stream.items[index - stream.first :], index
            if stream.items or stream.finished:
                request.set_result(list(stream.items))
            else:
                stream.requests.append(request)
        return request

    def awaited_streams(self) -> list[Slot]:
        ends = (slot for task in list(self.pending.values()) for slot in task.slots[:1])
        return [end for end in ends if isinstance(end.keeps, Stream) and end.keeps.requests]

    def where(self, chosen: Callable[[Task], bool]) -> list[int]:
        return [task.id for task in list(self.pending.values()) if chosen(task)]

    def cancel(self, order: wire.Cancel) -> None:
        """The submitter's part. Ray takes back what is queued; the engine interrupts what runs."""
        cancelled = []
        for task in filter(None, map(self.pending.get, order.tasks)):
            if task.slots and not task.makes_actor:
                if task.doom is None:
                    timeout = task.plan.timeout if order.timed_out else 0
                    task.doom = faults.stopped(task.plan.name, timeout, is_running=False)
                    task.deadline = time.monotonic() + GRACE
                    self._doomed[task.id] = task
                elif order.mode in ("interrupt", task.mode) or task.mode == "force":
                    continue
                task.mode = order.mode
                self.gates.open(task.id, task.doom)
                cancelled.append(task)
        self._cancel_on_ray(cancelled, force=order.mode == "force")

    def _cancel_on_ray(self, tasks: Iterable[Task], force: bool) -> None:
        """Never an actor's call: one that Ray takes back leaves a gap in the order, which stalls the actor."""
        handles = [handle for task in tasks if (handle := task.handle) is not None and not task.plan.method]
        self._canceller.cancel(handles, force)

    def press(self) -> None:
        """Give up on doomed tasks whose time is up."""
        forced = []
        for task in [task for task in list(self._doomed.values()) if task.deadline <= time.monotonic()]:
            if task.mode == "escalate" and task.actor is None:
                task.mode, task.deadline = "force", time.monotonic() + GRACE
                forced.append(task)
            elif task.doom is not None:
                self._doomed.pop(task.id, None)
                self.finish(task, wire.Receipt([task.doom]))
        self._cancel_on_ray(forced, force=True)

    def describe(self) -> tuple[list[wire.Pending], list[tuple[str, int, int]]]:
        tasks = list(self.pending.values())
        counts = Counter((task.plan.name, task.origin) for task in tasks)
        return list(map(_row, tasks[:_MOST_LISTED])), [(*key, count) for key, count in counts.items()]

    def end(self, why: str) -> None:
        self._ended = why

    def abandon(self, cancel: bool) -> None:
        tasks = list(self.pending.values())
        if cancel:
            self._cancel_on_ray([task for task in tasks if not task.makes_actor], force=True)
        self._canceller.close()
        for task in tasks:
            task.handle = task.keeps = None
        self.pending.clear()
        self._doomed.clear()
        self.gates.close()


def _row(task: Task) -> wire.Pending:
    awaited = [slot.name for slot in task.dependencies if slot.outcome is None]
    earlier = [slot.name for slot in task.after if slot.outcome is None]
    actor = task.actor.id if task.actor else 0
    return wire.Pending(task.id, task.plan.name, task.origin, task.plan.demand, actor, awaited[:3], earlier[:3])


def _best_reason(task: Task, error: wire.Outcome) -> wire.Outcome:
    """Ray says only that the call did not run. This process may know why."""
    if task.doom is not None:
        return task.doom
    born = task.actor and task.actor.outcome
    if born and born.error == exceptions.TaskError.__name__:
        return faults.stillborn(task.plan.name.partition(".")[0], born.summary)
    earlier = (slot.outcome for slot in task.dependencies if slot.outcome and is_own_error(slot.outcome))
    return next(earlier, error)


def _end_stillborn(actor: wire.RayActor) -> None:
    if actor is not None:
        ray.kill(actor)
