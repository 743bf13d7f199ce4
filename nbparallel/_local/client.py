"""The `Runtime` protocol, spoken to a hub. The kernel and each engine have one client."""

from __future__ import annotations

import abc
import contextlib
import errno
import functools
import itertools
import math
import operator
import os
import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Literal

from .. import _runtime, exceptions
from .._execution import context, garbage, interrupts
from .._execution.errors import unpack_error
from .._futures import running_future
from .._monitor.events import Event, TaskEnded
from .._pickling import Packed, loads
from .._refs import ObjectRef
from .._runtime import ActorPlan, Call, CancelMode, Plan
from .._threads import new_lock
from . import journal, memory, wire
from .counting import Claims
from .inlets import Inlet
from .mailbox import Mailbox, Request
from .store import payloads, refilling

HUB_DIED = "The hub died{}. Call init() to start afresh."
_STATE = operator.attrgetter("_state")


class Client(abc.ABC):
    def __init__(self, settings: wire.Settings, number: int, descriptor: int) -> None:
        self.settings = settings
        self.description = settings.description
        self.number = number
        self.ids = itertools.count((number << wire.CLIENT_SHIFT) + 1)
        self._claims = Claims()
        self._journal = journal.Writer(descriptor)
        self._crowd = memory.HighWater()
        self._sending = new_lock()
        self._mailbox: Mailbox | None = None
        self.forked = False

    @abc.abstractmethod
    def shutdown(self) -> None: ...

    @abc.abstractmethod
    def _open_inlet(self) -> Inlet: ...

    def _blocked(self, ids: list[int], count: int, has_timeout: bool) -> Callable[[], None] | None:
        """Called before a wait. What it returns is called after."""
        return None

    def _tick(self) -> None:
        with contextlib.suppress(exceptions.RuntimeDiedError):
            self.flush()
        refilling.forget_old()
        if self._crowd.has_receded(len(self._claims.by_id)):
            self._claims.compact()
            garbage.trim()

    @property
    def ended(self) -> str:
        if self.forked:
            return "A forked process cannot use its parent's runtime. Submit from the parent, or from a task."
        return self._mailbox.ended if self._mailbox else ""

    def _check(self) -> None:
        if self.forked or (self._mailbox is not None and self._mailbox.ended):
            raise exceptions.RuntimeDiedError(self.ended)

    @property
    def mailbox(self) -> Mailbox:
        """Made on first use, since most engines never need one."""
        return self._mailbox or self._open_mailbox()

    @interrupts.uncut
    def _open_mailbox(self) -> Mailbox:
        """The hub talks only to an engine's first socket, so there is no second try."""
        with self._sending:
            if self._mailbox is None:
                self._mailbox = Mailbox(self, self._claims, self._open_inlet(), self._tick)
            return self._mailbox

    def send(self, message: wire.ToHub | None) -> None:
        self._check()
        try:
            with self._sending:
                if self._claims.log:
                    position, changes = self._claims.unsent()
                    self._journal.write(wire.encode(wire.Envelope(position, changes, message)))
                    self._claims.mark_sent(position + len(changes))
                else:
                    self._journal.write(wire.encode(wire.Envelope(0, (), None) if message is None else message))
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EBADF):
                raise
            raise exceptions.RuntimeDiedError(self.ended or HUB_DIED.format("")) from None

    def flush(self) -> None:
        if (self._claims.log or self._journal.unfinished) and not self.ended:
            self.send(None)

    def _ask(self, make: Callable[[int], wire.ToHub], then: Callable[[Request], None] | None = None) -> Request:
        self._check()
        number, request = self.mailbox.expect_reply(then)
        self.send(make(number))
        return request

    def _new_ref(self, name: str = "") -> ObjectRef:
        return self._claims.new(self, next(self.ids), name)

    def store(self, packed: Packed, share: bool = False) -> tuple[wire.Payload, object]:
        return payloads.store(packed, self._allocate, share)

    def _allocate(self, wanted: list[tuple[int, bytes]], on_disk: bool) -> tuple[Any, ObjectRef]:
        lease = self._new_ref()
        return self._ask(lambda request: wire.Allocate(request, lease._id, wanted, on_disk)).result()[0], lease

    def _describe(self, call: Call, arguments: wire.Payload) -> tuple[wire.Submit, list[ObjectRef]]:
        plan, task = call.plan, next(self.ids)
        refs = [self._claims.new(self, task, plan.name)]
        code, surroundings = call.code._id if call.code else 0, call.surroundings._id if call.surroundings else 0
        message = wire.Submit((task,), wire.shared(plan), arguments, (), code, surroundings, call.origin, 0, 0)
        if plan.returns > 1:
            refs += [self._new_ref(plan.name) for _ in range(1, plan.returns)]
            message.ids = _ids(refs)
        if self.number != wire.KERNEL and (parent := context.current_call()):
            message.parent = parent.task
        if call.actor:
            message.actor = call.actor._id
        if call.dependencies:
            message.dependencies = _ids(call.dependencies)
        if call.after:
            message.after = _ids(call.after)
        return message, refs

    def submit(self, call: Call) -> list[ObjectRef]:
        arguments, _lease = self.store(call.arguments, share=True)
        is_tied = call.dependencies or call.after or arguments.refs or arguments.files
        if self.number == wire.KERNEL and call.plan.returns == 1 and not is_tied:
            return [self.submit_simple(call.plan, arguments, call.code, call.surroundings, call.origin, call.actor)]
        if self._mailbox is None:  # or else `send` checks
            self.mailbox.check()
        message, refs = self._describe(call, arguments)
        self.send(message)
        return refs

    def submit_simple(
        self,
        plan: Plan,
        arguments: wire.Arguments,
        code: ObjectRef | None,
        surroundings: ObjectRef | None,
        origin: int,
        actor: ObjectRef | None,
    ) -> ObjectRef:
        """It serves every routine task, and so takes a payload too."""
        pattern = wire.pattern(
            plan,
            code._id if code else 0,
            surroundings._id if surroundings else 0,
            origin,
            actor._id if actor else 0,
        )
        ref = self._claims.new(self, next(self.ids), plan.name)
        self.send(wire.Routine(pattern, ref._id, arguments))
        return ref

    def warm(self, modules: Sequence[str], surroundings: ObjectRef) -> None:
        self.send(wire.Warm(list(modules), surroundings._id))

    def next_items(self, stream: ObjectRef, index: int) -> Future[list[ObjectRef]]:
        items: Future[list[ObjectRef]] = running_future()
        resume = self._blocked([stream._id], 1, has_timeout=True)

        def finish(answer: Request) -> None:
            if resume is not None:
                resume()
            try:
                items.set_result(answer.result()[1])
            except exceptions.RuntimeDiedError as error:
                items.set_exception(error)

        self._ask(lambda request: wire.NextItems(request, stream._id, index), finish)
        return items

    def create_actors(self, group: Sequence[tuple[Call, ActorPlan]]) -> list[ObjectRef]:
        members, handles, leases = [], [], []
        for call, plan in group:
            arguments, lease = self.store(call.arguments, share=True)
            message, refs = self._describe(call, arguments)
            members.append((message, plan))
            handles.append(refs[0])
            leases.append(lease)
        self._ask(lambda request: wire.CreateActors(request, members)).result()
        return handles

    def find_actor(self, name: str, namespace: str) -> tuple[ObjectRef, bytes] | None:
        interface, refs = self._ask(lambda request: wire.FindActor(request, name, namespace)).result()
        return (refs[0], interface) if refs else None

    def kill(self, actor: ObjectRef, restart: bool) -> None:
        self.send(wire.KillActor(actor._id, restart))

    def retire(self, actor_id: int) -> None:
        self.send(wire.Retire(actor_id))

    def put(self, value: Packed, origin: int, internal: bool = False) -> ObjectRef:
        self.mailbox.check()
        payload, _lease = self.store(value, share=internal)
        ref = self._new_ref()
        ref._state = payload
        self.send(wire.Put(ref._id, payload, origin, internal))
        return ref

    def _watch(self, refs: Sequence[ObjectRef]) -> Request | None:
        claims = self._claims.by_id
        ids = [ref._id for ref in refs if ref._state is None and not claims[ref._id].watched]
        if not ids:
            return None
        answer = self._ask(lambda request: wire.Watch(request, ids))
        for object_id in ids:
            claims[object_id].watched = True
        return answer

    def wait(
        self,
        refs: Sequence[ObjectRef],
        count: int,
        timeout: float | None,
        stop_at_error: bool,
        meanwhile: Callable[[], None],
    ) -> list[ObjectRef]:
        self._check()
        pick = functools.partial(_pick_ready, refs, count, stop_at_error)
        ready, enough = pick()
        if enough:
            return ready
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        if answer := self._watch(refs):
            answer.result()
            ready, enough = pick()
        self.flush()  # a dropped actor may hold what these tasks need
        if enough or timeout == 0:
            return ready
        resume = None
        if self.number != wire.KERNEL:
            pending = [ref._id for ref in refs if ref._state is None]
            resume = self._blocked(pending, count - (len(refs) - len(pending)), timeout is not None)
        try:
            self.mailbox.wait(refs, count, deadline, stop_at_error, meanwhile)
        finally:
            if resume is not None:
                resume()
        return pick()[0]

    def read(self, ref: ObjectRef) -> Any:
        self._check()
        outcome: wire.Payload = ref._state
        if not outcome.error:
            if not outcome.buffers and type(outcome.stream) is bytes:
                return pickle.loads(outcome.stream)
            return loads(payloads.fetch(outcome, ref))
        if outcome.error == exceptions.TaskError.__name__:
            raise unpack_error(loads(payloads.fetch(outcome, ref)))
        raise exceptions._from_runtime(outcome.error, outcome.summary)

    def state(self, ref: ObjectRef) -> tuple[Literal["pending", "ready", "failed"], str]:
        outcome: wire.Payload | None = ref._state
        if outcome is None:
            if not self.ended:
                self._watch([ref])
            return "pending", ""
        if outcome.error:
            return "failed", outcome.summary.rpartition("\n")[2][:100]
        return "ready", outcome.summary

    def on_ready(self, ref: ObjectRef, callback: Callable[[ObjectRef], None]) -> None:
        if ref._state is not None or self.ended:
            callback(ref)
            return
        self._watch([ref])
        if resume := self._blocked([ref._id], 1, has_timeout=True):
            self.mailbox.on_ready(ref, lambda _: resume())
        self.mailbox.on_ready(ref, callback)

    def cancel(self, ref: ObjectRef, mode: CancelMode, recursive: bool) -> None:
        self.send(wire.Cancel(ref._id, mode, recursive))

    def cancel_origin(self, origin: int) -> None:
        self.send(wire.CancelOrigin(origin))

    def adopt(self, object_id: int) -> ObjectRef:
        self.mailbox.check()  # its thread reports the ref's drop, if nothing else is being sent
        return self._claims.adopt(self, object_id, counted=False)

    def publish(self, ref: ObjectRef) -> None:  # noqa: B027
        """Nothing: the hub knows every object by its id."""

    def emit(self, event: Event) -> None:
        if not isinstance(event, TaskEnded):  # the hub knows those best
            self.send(event)

    def query(self, topic: str, **arguments: Any) -> Any:
        return self._ask(lambda request: wire.Query(request, topic, arguments)).result()[0]


def _ids(refs: Sequence[ObjectRef]) -> tuple[int, ...]:
    return tuple([ref._id for ref in refs])


def _pick_ready(refs: Sequence[ObjectRef], count: int, stop_at_error: bool) -> tuple[list[ObjectRef], bool]:
    # No generator: Python would swallow a Stop that landed as it closed one that was left unfinished.
    ready = list(itertools.islice(filter(_STATE, refs), count))
    if stop_at_error and (failed := [ref for ref in ready if ref._state.error]):
        return failed[:1], True
    return ready, len(ready) >= count


def _disown() -> None:
    if isinstance(_runtime.current, Client):
        _runtime.current.forked = True


os.register_at_fork(after_in_child=_disown)
