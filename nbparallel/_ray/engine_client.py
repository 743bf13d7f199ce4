"""An engine's client. It also carries the engine's output, and the orders that concern what it runs."""

from __future__ import annotations

import os
import signal
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any

import ray

from .._execution import context, descriptors, interrupts
from .._hardware.sampler import ProcessSampler
from .._monitor.events import Display, Event, Output
from .._monitor.lines import LineJoiner
from .._refs import ObjectRef
from .._threads import new_lock
from ..exceptions import NbparallelError
from . import actors, faults, wire
from .cancelling import Canceller
from .client import Client
from .launcher import Entries
from .lending import Lender
from .surroundings import Baseline
from .table import Waiter

_RAYS_MARKS = (":task_name:", ":actor_name:", ":job_id:", ":task_attempt_")  # for its own log files
_MOST_REMEMBERED = 100_000
_LONGEST_BACKLOG = 2000  # events


class Work:
    """One call, while this engine runs it."""

    __slots__ = ("doom", "further", "interrupt", "job", "start", "values")

    def __init__(self, job: wire.Job, further: tuple[Any, ...]) -> None:
        rest = iter(further)
        self.job, self.start = job, time.time()
        self.values = [next(rest) if value is None else value for value in job.values]
        self.further = list(rest)
        self.doom: wire.Outcome | None = None
        self.interrupt: Callable[[], object] | None = None


class EngineClient(Client):
    def __init__(self, runtime_id: str, entries: Entries) -> None:
        relay: wire.RayActor = ray.get_actor(wire.RELAY, wire.namespace(runtime_id))
        joined = relay.join.remote()
        number, description = joined.future().result()
        environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}  # Ray's choice
        super().__init__(description, relay, number, Baseline(environment), entries, Canceller(joined))
        self.place = context.Place(number, [], {}, 1)
        self.running: dict[int, Work] = {}
        self.forgotten: deque[int] = deque()
        self.on_forget: Callable[[], None] = lambda: None
        self._cancelled: OrderedDict[int, wire.Cancel] = OrderedDict()
        self._descriptors = descriptors.capture()
        self._lines = LineJoiner(self._pass_on)
        self._writing = new_lock()
        self._unflushed = False
        self.lender = Lender(self.place, self.table, self.tasks)
        self._sampler, self._sampled_at = ProcessSampler(), 0.0
        self._usage: tuple[float | None, int | None] = None, None
        self.link.thread.start()

    def shutdown(self) -> None:
        raise NbparallelError("A task cannot shut down the runtime that it runs on.")

    def adopt(self, object_id: int) -> ObjectRef:
        if object_id == self.place.actor_id and object_id not in self.table.slots:
            return self.table.ref_for(actors.slot_for(object_id, "", ray.get_runtime_context().current_actor))
        return super().adopt(object_id)

    def _rest(self, waiter: Waiter, seconds: float) -> bool:
        return self.lender.rest(waiter, seconds)

    # Output

    def emit(self, event: Event) -> None:
        with self._writing:
            if not isinstance(event, Output):
                if isinstance(event, Display):
                    self._lines.flush(event.task)
                self._pass_on(event)
            elif not event.text.startswith(_RAYS_MARKS):
                self._lines.add(event, time.monotonic())
        if len(self.link.events) > _LONGEST_BACKLOG:
            self.link.flush()

    def _pass_on(self, event: Event) -> None:
        self.link.events.append(event)
        self._unflushed = True
        self.link.send_unless_crowded()

    def _read_descriptors(self) -> None:
        for descriptor in self._descriptors:
            for text in descriptor.read() if descriptor.has_more() else ():
                if text and (call := context.current_call()):
                    output = Output(call.origin, call.task, descriptor.stream, text, self.number)
                    self._lines.add(output, time.monotonic())

    def settle_output(self, task: int) -> int:
        """Get all that the task has said to the relay. Returns the mark for its result."""
        with self._writing:
            self._read_descriptors()
            self._lines.flush(task)
            for descriptor in self._descriptors:
                descriptor.trim()
            if self._unflushed or self.link.events:
                self.table.mark = max(self.table.mark, self.link.flush())
                self._unflushed = False
        return self.table.mark

    # Calls

    def enter(self, work: Work) -> None:
        if work.job.plan.method:
            self.link.catch_up()
        self.running[work.job.task] = work
        if (order := self._cancelled.get(work.job.task)) is not None:
            self._stop(work, order)
        if work.job.plan.timeout:  # the relay keeps the time, since a C call here may hold the GIL
            self.link.send()

    def leave(self, work: Work) -> None:
        work.interrupt = None
        self.running.pop(work.job.task, None)

    def interrupt(self, task: int) -> None:
        work = self.running.get(task)
        if work is not None and (interrupt := work.interrupt) is not None:
            interrupt()

    def _stop(self, work: Work, order: wire.Cancel) -> None:
        plan = work.job.plan
        work.doom = work.doom or faults.stopped(plan.name, plan.timeout if order.timed_out else 0)
        self.interrupt(work.job.task)

    def obey(self, order: wire.Order) -> None:
        if isinstance(order, wire.Forget):
            self.forgotten.append(order.id)
        elif isinstance(order, wire.Stop):
            self._stops.setdefault(order.line, set()).add(order.mark)
            interrupts.signal_main_thread(signal.SIGURG)
        elif isinstance(order, wire.CancelOrigin):
            # A running task's children go with it. This is for those whose parent has returned.
            orphans = self.tasks.where(lambda task: task.origin == order.origin and task.parent not in self.running)
            self.cancel_tasks(wire.Cancel(orphans, "escalate", True))
        else:
            self._cancel(order)

    def _cancel(self, order: wire.Cancel) -> None:
        self._cancelled.update(dict.fromkeys(order.tasks, order))
        while len(self._cancelled) > _MOST_REMEMBERED:
            self._cancelled.popitem(last=False)
        for work in filter(None, map(self.running.get, order.tasks)):
            self._stop(work, order)
        self.tasks.cancel(order)
        if order.recursive and self.tasks.pending:
            parents = set(order.tasks)
            self.cancel_tasks(wire.Cancel(self.tasks.where(lambda task: task.parent in parents), order.mode, True))

    def tick(self) -> bool:
        if self._writing.acquire(blocking=False):
            try:
                self._read_descriptors()
                self._lines.flush_old(time.monotonic())
            finally:
                self._writing.release()
        if self.running:
            self.lender.tick()
        if self.forgotten:
            self.on_forget()
        return super().tick() or bool(self.running)

    def presence(self) -> wire.Presence:
        now, place, pid = time.time(), self.place, os.getpid()
        if now - self._sampled_at >= 1:
            self._sampled_at, self._usage = now, self._sampler.read([pid]).get(pid, (None, None))
        running = [
            wire.Running(job.task, job.plan.name, job.origin, now - work.start, job.plan.timeout)
            for work in list(self.running.values())
            if (job := work.job)
        ]
        node, blocked = self.description["node"], self.lender.is_waiting
        return wire.Presence(node, pid, place.actor_id, place.demand, place.gpu_ids, running, blocked, *self._usage)
