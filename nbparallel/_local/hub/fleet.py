"""The engine processes: carrying out the scheduler's orders, and telling it what became of them."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import resource
import selectors
import time
from collections.abc import Callable
from typing import Literal

from ..._monitor.events import Output
from ..._monitor.lines import LineJoiner
from .. import pipes, spawn, wire
from .launcher import Launcher
from .process import EngineProcess
from .scheduler import Scheduler
from .state import Death, Instruction, Interrupt, Kill, Recall

_EXIT_PATIENCE = 0.5  # seconds that engines get to end by themselves at shutdown
_HOOK_PATIENCE = 3.0  # the same, if an actor has `__ray_shutdown__`
_DESCRIPTORS_EACH, _DESCRIPTORS_RESERVED = len(pipes.HubEnds._fields) + 2, 48


def most_processes() -> int:
    """How many engines the hub has descriptors for. Without one to spare, ZeroMQ would never let them in."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(1, ((limit if limit > 0 else 1 << 20) - _DESCRIPTORS_RESERVED) // _DESCRIPTORS_EACH)


class Fleet:
    """`receive` takes what engines say, and `send` puts a frame on an engine's work socket."""

    def __init__(
        self,
        scheduler: Scheduler,
        launcher: Launcher,
        selector: selectors.BaseSelector,
        lines: LineJoiner,
        receive: Callable[[int, list[wire.Entry]], None],
        send: Callable[[bytes, bytes], None],
    ) -> None:
        self._scheduler, self._launcher, self._selector = scheduler, launcher, selector
        self._lines, self._receive, self._send = lines, receive, send
        self.processes: dict[int, EngineProcess] = {}
        self._orphans_likely = False
        self._held: dict[int, selectors.SelectorKey] = {}  # pipes that are left unread, by descriptor

    def carry_out(self, orders: list[tuple[int, Instruction]]) -> bool:
        """True if that may have led to events."""
        loaded, is_eventful = {}, False
        for engine_id, order in orders:
            process = self.processes.get(engine_id)
            # Nearly all are a `Run`, and `isinstance` is slow with a union.
            if process is not None and (type(order) is wire.Run or isinstance(order, wire.ToEngine)):
                process.outbox.append(order)
                loaded[engine_id] = process
                continue
            is_eventful = True
            if isinstance(order, wire.EngineSetup):
                self._start(order)
            elif process is None:
                continue
            elif isinstance(order, Recall):
                self._flush(process)
                tickets = process.take_back_tickets()
                self.read_journal(process)
                self._scheduler.recalled(engine_id, tickets)
            elif isinstance(order, Interrupt):
                self._flush(process)
                process.interrupt(order.task)
            elif isinstance(order, Kill):
                process.kill()
        for process in loaded.values():
            self._flush(process)
        return is_eventful

    def _flush(self, process: EngineProcess) -> None:
        if process.outbox:
            process.issue_tickets()  # first, or the engine would take its tasks for recalled
            self._send(wire.work_identity(process.id), wire.encode(process.outbox))
            process.outbox.clear()

    def _start(self, setup: wire.EngineSetup) -> None:
        try:
            if len(self.processes) >= most_processes():
                reason = f"the limit on open files allows only {most_processes()} engines; raise `ulimit -n`"
                raise OSError(errno.EMFILE, reason)
            ours, theirs = pipes.create()
            try:
                self._launcher.launch(wire.encode(setup), theirs)
            except OSError:
                pipes.close(ours)
                raise
            finally:
                pipes.close(set(theirs) - set(ours))
        except OSError as error:
            self._scheduler.engine_died(setup.id, (), Death(f"could not start ({error.strerror})"))
            return
        process = self.processes[setup.id] = EngineProcess(setup.id, ours)
        self._selector.register(ours.journal, selectors.EVENT_READ, functools.partial(self._on_journal, process))
        for descriptor in (ours.out, ours.err):
            reader = functools.partial(self._on_output, process, descriptor)
            self._selector.register(descriptor, selectors.EVENT_READ, reader)

    def read_journal(self, process: EngineProcess) -> None:
        self._receive(process.id, process.journal.read())

    def started(self, engine_id: int, message: wire.Started) -> None:
        process = self.processes[engine_id]
        process.pid = message.pid
        if process.killed:
            process.kill()

    def _on_journal(self, process: EngineProcess) -> None:
        if process.id in self.processes:
            self.read_journal(process)
            if process.journal.closed:
                self._unregister(process.ends.journal)
                if not process.pid:
                    self._bury(process, None)

    def _on_output(self, process: EngineProcess, descriptor: int) -> None:
        if process.id not in self.processes:
            return
        self.read_journal(process)  # so that the first task in its queue is the one that wrote
        text = process.read_output(descriptor)
        if text is None:
            self._unregister(descriptor)
        elif text:
            head = self._scheduler.board.engines[process.id].head
            task, origin = (head.id, head.spec.origin) if head else (0, process.origin)
            process.origin = origin
            stream: Literal["stdout", "stderr"] = "stdout" if descriptor == process.ends.out else "stderr"
            self._receive(process.id, [Output(origin, task, stream, text, process.id)])

    def hold_back(self, process: EngineProcess) -> None:
        """Stop reading what it writes, so that it waits as it would for a slow terminal."""
        for descriptor in (process.ends.journal, process.ends.out, process.ends.err):
            with contextlib.suppress(KeyError):
                self._held[descriptor] = self._selector.unregister(descriptor)

    def let_go(self) -> None:
        while self._held:
            descriptor, key = self._held.popitem()
            self._selector.register(descriptor, key.events, key.data)

    def _unregister(self, descriptor: int) -> None:
        self._held.pop(descriptor, None)
        with contextlib.suppress(KeyError):
            self._selector.unregister(descriptor)

    def reap(self) -> None:
        """Death is known by pid: a forked child can keep an engine's pipes open."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if pid == self._launcher.template:
                self._launcher.template = 0
            for process in list(self.processes.values()):
                if not process.pid:
                    self.read_journal(process)
                if process.pid == pid:
                    self._bury(process, status)

    def _bury(self, process: EngineProcess, status: int | None) -> None:
        if process.pid:
            spawn.kill(-process.pid)
        self._on_output(process, process.ends.out)
        self._on_output(process, process.ends.err)
        head = self._scheduler.board.engines[process.id].head
        if head is not None:
            self._lines.flush(head.id)
        death, tickets = process.death(status, head.id if head else 0), process.take_back_tickets()
        for descriptor in (process.ends.journal, process.ends.out, process.ends.err):
            self._unregister(descriptor)
        pipes.close(process.ends)
        del self.processes[process.id]
        self._scheduler.engine_died(process.id, tickets, death)
        self._orphans_likely = True

    def kill_orphans(self) -> None:
        """A task's child that left its process group becomes the hub's own when the engine dies."""
        pids = {self._launcher.template, *(process.pid for process in self.processes.values())}
        if self._orphans_likely and all(process.pid for process in self.processes.values()):
            self._orphans_likely = False
            if _may_have_children(besides=pids):
                spawn.kill_trees(lambda process: process.pid not in pids and process.ppid() == os.getpid())

    def close(self, gently: bool) -> None:
        """End every process below the hub."""
        self._launcher.close()
        for process in self.processes.values():
            engine = self._scheduler.board.engines[process.id]
            if gently and not engine.queue and not engine.warming and engine.known:
                self._send(wire.work_identity(process.id), wire.encode([wire.Exit()]))
            else:
                process.kill()
        has_hooks = any(e.actor and e.actor.plan.has_shutdown_hook for e in self._scheduler.board.engines.values())
        deadline = time.monotonic() + (_HOOK_PATIENCE if has_hooks else _EXIT_PATIENCE)
        while any(process.pid for process in self.processes.values()) and time.monotonic() < deadline:
            time.sleep(0.002)
            self.reap()
        deadline += 2
        while _may_have_children(besides=set()) and time.monotonic() < deadline:
            if not spawn.kill_trees(lambda process: process.ppid() == os.getpid()):
                self.reap()
                break
            time.sleep(0.002)
            self.reap()


def _may_have_children(besides: set[int]) -> bool:
    """A quick look, which spares most runs psutil's import and its scan of all processes."""
    try:
        with open(f"/proc/self/task/{os.getpid()}/children") as file:
            return bool(set(map(int, file.read().split())) - besides)
    except OSError:
        return True
