"""An engine's main loop: claim a task, run it, write its outcome to the journal."""

from __future__ import annotations

import gc
import itertools
import os
import pickle
import select
import signal
import sys
import time
import types
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, cast

import zmq

from ..._execution import context, interrupts, results, runner
from ..._execution.cards import returner
from ..._execution.garbage import collector
from ..._execution.leftovers import cleaner
from ..._pickling import Packed
from ..._pickling.pickler import ATOMS
from ..._runtime import STREAM
from ...exceptions import TaskError
from .. import pipes, sockets, wire
from ..store import payloads
from . import warming
from .client import EngineClient
from .overlap import Overlap, Stored

_RECENT_RESULTS = 64
_OUTPUT_PATIENCE = 0.5  # seconds; a child process may write for ever
_IDLE_SECONDS, _IDLE_PER_COLLECTION = 1.0, 20  # before an engine tidies up: so long, and so many times what that took
_EXIT_SECONDS = 2


def _end_soon() -> None:
    """Even if an exit handler hangs. Only then does the hub give the unclaimed tasks to others."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_EXIT_SECONDS)


class Loop:
    def __init__(self, client: EngineClient, place: context.Place, ends: pipes.EngineEnds) -> None:
        self.client = client
        self._ends = ends
        self._pid = os.getpid()
        self._code: dict[int, wire.Payload] = {}
        self.runner = runner.Runner(place, lambda code: payloads.fetch(self._code[code]))
        self._overlap = Overlap(self, place.actor) if place.actor and not place.actor.sequential else None
        self._ticket = 0  # claimed, for a task that has not been reached yet
        self._recent: deque[wire.Done] = deque(maxlen=_RECENT_RESULTS)  # for dependants that are queued behind
        self._forgotten = 0
        self._interruptible = 0
        self._interrupter = interrupts.interrupter()
        self.cancelled: deque[int] = deque(maxlen=4096)
        self._unread = select.poll()
        self._unread.register(ends.out_reader, select.POLLIN)
        self._unread.register(ends.err_reader, select.POLLIN)
        signal.signal(signal.SIGINT, self._on_signal)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])  # a mask is inherited

    def run(self) -> None:
        client = self.client
        socket = sockets.connect(client.zmq, client.settings.address, wire.work_identity(client.number))
        seen = 0  # calls that were looked after, and code that was dropped: either may have left garbage
        while True:
            try:
                frame = socket.recv()
            except zmq.Again:
                socket.set(zmq.RCVTIMEO, -1)
                self._tidy_up()
                if returner.keeps_much():
                    _end_soon()
                    break
                continue
            if not self._handle(wire.decode_work(frame)):
                break
            if seen != cleaner.calls + self._forgotten and self.runner.place.actor is None:
                seen = cleaner.calls + self._forgotten
                collector.collect_if_grown()
                socket.set(zmq.RCVTIMEO, int(1000 * max(_IDLE_SECONDS, _IDLE_PER_COLLECTION * collector.seconds)))
            client.flush()
        if self.runner.actor is not None:  # let it close its files
            self.runner.actor = None
            self.runner.main.namespace = {}
            gc.collect()

    def _tidy_up(self) -> None:
        """Garbage can hold refs, and files of the store, which its size does not show."""
        collector.collect()
        self.client.flush()

    def _handle(self, batch: list[wire.ToEngine]) -> bool:
        for message in batch:
            if isinstance(message, wire.Run):
                if not self._take_on(message):
                    return False
            elif isinstance(message, wire.Row):
                for run in message.runs():
                    if not self._take_on(run):
                        return False
            elif isinstance(message, wire.Code):
                self._code[message.id] = message.payload
            elif isinstance(message, wire.Forget):
                self._code.pop(message.id, None)
                self.runner.forget(message.id)
                self._forgotten += 1
            elif isinstance(message, wire.Warm):
                self._warm(message)
            elif isinstance(message, wire.Threads):
                self.runner.place.threads, self.runner.place.most_threads = message.count, message.most
            else:
                return False
        return True

    def _take_on(self, run: wire.Run) -> bool:
        """False if it has spoiled the process."""
        if self._overlap is not None and run.plan.method:
            self._overlap.start(run)
        elif not run.ticket or self._claim(run.ticket):
            self._run(run)
            if cleaner.is_spoiled:
                _end_soon()
                return False
        return True

    def _warm(self, message: wire.Warm) -> None:
        cleaner.catch_up()
        warming.import_library(self.runner, message.modules, message.surroundings)
        signal.signal(signal.SIGINT, self._on_signal)  # frameworks put in handlers of their own
        self.client.send(wire.Warmed())

    def _claim(self, ticket: int) -> bool:
        """A ticket for a later task means that those before it have been recalled."""
        if not self._ticket:
            try:
                data = os.read(self._ends.tickets, pipes.TICKET.size)
            except BlockingIOError:
                return False
            (self._ticket,) = pipes.TICKET.unpack(data)
        if self._ticket != ticket:
            return False
        self._ticket = 0
        return True

    def _on_signal(self, number: int, frame: types.FrameType | None) -> None:
        if os.getpid() != self._pid:
            raise KeyboardInterrupt
        self._read_cancels()
        if self._interruptible in self.cancelled:
            self._interrupter.strike(self._interruptible, frame, interrupts.signal_main_thread)

    def _read_cancels(self) -> None:
        for (task,) in pipes.TASK_ID.iter_unpack(pipes.read_available(self._ends.cancels) or b""):
            self.cancelled.append(task)
            if self._overlap is not None:
                self._overlap.cancel(task)

    def _run(self, run: wire.Run) -> None:
        if run.inputs and not self._fill_in_recent(run):
            self.client.send(wire.Declined(run.task))
            return
        context.latest = context.Running(run.task, run.plan.name, run.origin)
        start = time.time()
        try:
            try:
                self._interruptible = run.task
                if self.cancelled and run.task in self.cancelled:
                    raise KeyboardInterrupt
                stored = self._call(run)
            finally:
                self._interruptible = 0
        except BaseException as error:
            self.fail(run, start, error)
            signal.signal(signal.SIGINT, self._on_signal)  # frameworks put in handlers of their own
        else:
            if run.plan.demand.gpus:  # before the hub counts its cards as free
                returner.hand_back()
            self.report(run, start, stored)
            return
        returner.hand_back()  # only now has the traceback let go of the call's values

    def _fill_in_recent(self, run: wire.Run) -> bool:
        """Put this engine's earlier results in place of their ids. False if it lacks one."""
        run.inputs = tuple([self._result_of(i) if isinstance(i, int) else i for i in run.inputs])
        return int not in map(type, run.inputs)

    def _result_of(self, task: int) -> wire.Payload | int:
        for done in reversed(self._recent):
            if done.task == task:
                return done.outcomes[0]
        return task

    def _call(self, run: wire.Run) -> Stored:
        plan = run.plan
        try:
            function = self.runner.prepare(plan, run.code, run.surroundings)
            args, kwargs = self.arguments(run)
            if self.runner.place.actor is not None and not plan.method:
                value = self._construct(function, args, kwargs)
            else:
                value = runner.run_to_end(function(*args, **kwargs))
            if plan.returns == STREAM:
                value = self.stream(run, runner.items_of(value, plan))
            return self.store_results(run, value)
        finally:
            self.runner.end_call()

    def _construct(self, cls: type, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if self._overlap is not None and self._overlap.is_async:
            self._overlap.construct(cls, args, kwargs)
        else:
            runner.run_to_end(self.runner.construct(cls, args, kwargs))

    # The steps that overlapping calls share.

    def arguments(self, run: wire.Run) -> tuple[Sequence[Any], dict[str, Any]]:
        given = run.arguments
        if isinstance(given, wire.Payload) and type(given.stream) is bytes and not (given.buffers or run.inputs):
            given = given.stream
        if type(given) is bytes and not run.plan.catches_exit:  # most calls
            args, kwargs, _, _ = pickle.loads(given)
            return args, kwargs or {}
        inputs = [payloads.fetch(each) for each in cast("tuple[wire.Payload, ...]", run.inputs)]
        return runner.load_arguments(payloads.fetch(wire.as_payload(run.arguments)), inputs, run.plan)

    def stream(self, run: wire.Run, items: Iterator[Any], first: int = 0) -> Any:
        """Returns what the generator does."""
        for index in itertools.count(first):
            try:
                item = next(items)
            except StopIteration as end:
                return end.value
            payload, _lease = self.client.store(runner.pack_value(item, run.plan))
            self._await_output()
            ends_part = bool(context.latest and context.latest.part)
            self.client.send(wire.Yielded(run.task, index, next(self.client.ids), payload, ends_part))

    def store_results(self, run: wire.Run, value: object) -> Stored:
        if type(value) in ATOMS and run.plan.returns == 1 and len(stream := pickle.dumps(value, 5)) < payloads.INLINE:
            return (wire.Payload(stream, type(value).__name__),), None
        return self._store(runner.pack_results(value, run.plan))

    def _store(self, values: list[Packed]) -> Stored:
        stored = list(map(self.client.store, values))
        return tuple([payload for payload, _ in stored]), (stored, [packed.refs for packed in values])

    def fail(self, run: wire.Run, start: float, error: BaseException) -> None:
        if isinstance(error, SystemExit) and (self.client.forked or not run.plan.catches_exit):
            raise error
        kept: Stored = (), None
        try:
            kept = self._store(results.kept_results(error))
            packed, retry = runner.pack_failure(error, run.plan)
            (failure,), lease = self._store([packed])
        except Exception as second:  # the error was too large for a full store, say
            second.__context__ = None
            packed, retry = runner.pack_failure(second.with_traceback(None), run.plan)
            (failure,), lease = self._store([packed])
        failure.error = TaskError.__name__
        self.report(run, start, ((*kept[0], failure), (kept, lease)), retry)

    def report(self, run: wire.Run, start: float, stored: Stored, retry: bool = False) -> None:
        if self.client.forked:  # the task forked, and the child has come back here
            sys.exit(0)
        outcomes = stored[0]
        self._await_output()
        done = wire.Done(run.task, outcomes, start, time.time(), retry)
        # The hub queues a task behind its dependency only if that has one result.
        if self._overlap is None and len(outcomes) == 1 and not outcomes[0].error:
            self._recent.append(done)
        self.client.send(done)

    def _await_output(self) -> None:
        deadline = 0.0
        try:
            while (found := self._unread.poll(0)) and any(events & select.POLLIN for _, events in found):
                deadline = deadline or time.monotonic() + _OUTPUT_PATIENCE
                if time.monotonic() > deadline:
                    break
                time.sleep(0.0002)
        except RuntimeError:  # an overlapping call is polling too
            time.sleep(0.001)
