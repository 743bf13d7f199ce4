"""The hub's loop: read all that has come, let the scheduler decide, and send what it says."""

from __future__ import annotations

import contextlib
import gc
import itertools
import os
import selectors
import signal
import time
from collections.abc import Callable
from typing import Any, get_args

import msgspec
import zmq

from ..._execution import garbage
from ..._hardware.limits import usable_cpus, usable_memory
from ..._monitor.events import Display, Event, Output, TaskEnded
from ..._monitor.lines import LineJoiner
from ..._monitor.monitor import Monitor
from ..._monitor.service import PanelService
from .. import folders, journal, memory, sockets, wire
from ..store.files import Files
from . import rows, spinning
from .fleet import Fleet, most_processes
from .launcher import Launcher
from .long_jobs import LongJobs
from .pacing import Pacer
from .scheduler import Scheduler
from .view import View

_PROMPT_TICK, _BUSY_TICK, _RECENT_TICK, _IDLE_TICK = 0.05, 0.2, 0.5, 1.0  # seconds
_MENDING_PERIOD = 0.25  # seconds
_UNCOLLECTED = 100_000  # new objects, beyond those that tasks account for
_MOST_UNSHOWN = 8 << 20  # bytes for the kernel, past which an engine that prints has to wait
# An engine that sends one of these cannot go on until the hub has acted.
_URGENT = {wire.Allocate, wire.Blocked, wire.CreateActors, wire.FindActor, wire.Query, wire.Started, wire.Watch}
_EVENTS, _POLLIN, _SNDMORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.SNDMORE)


class Server:
    def __init__(self, settings: wire.Settings, launcher: Launcher, kernels_journal: int, kernels_mail: int) -> None:
        self._settings = settings
        capacity = settings.description["object_store_memory"]
        self._files = Files(settings.memory, settings.disk, capacity, reuse=not settings.portable)
        resources = {"memory": float(usable_memory()), **settings.description["resources"]}
        self._scheduler = scheduler = Scheduler(resources, self._files, most_processes(), usable_cpus())
        self._board = scheduler.board
        self._selector = selectors.DefaultSelector()
        self._lines = LineJoiner(self._pass_on)
        self._fleet = Fleet(scheduler, launcher, self._selector, self._lines, self._receive, self._send)
        self.monitor = Monitor(View(self._board, self._files, self._fleet.processes, settings.gpus))
        self._long_jobs = LongJobs(settings, scheduler, self.monitor.present)
        self._panel = PanelService(
            self.monitor,
            settings.sockets,
            cancel=lambda task: scheduler.cancel(wire.KERNEL, wire.Cancel(task, "escalate", True)),
            kill=lambda actor: scheduler.kill_actor(wire.KERNEL, wire.KillActor(actor, False)),
            stop=self._long_jobs.stop_cell,
            jobs=self._long_jobs,
        )
        self.monitor.topics.update(
            reprieve=scheduler.reprieve, start_job=self._long_jobs.start, watch_jobs=self._long_jobs.watch
        )
        self.monitor.topics.update(
            reserve=scheduler.reservations.add,
            unreserve=scheduler.reservations.remove,
            reservations=scheduler.reservations.rows,
            named_actors=scheduler.named_actors,
        )
        self._epoch = time.time() - time.monotonic()
        self._listening: set[int] = set()  # engines whose mail socket has connected
        self._positions: dict[int, int] = {}
        self._queries: list[tuple[int, wire.Query]] = []
        self._ending = ""
        self._next_mending = 0.0
        self._kernel, self._from_kernel = journal.Reader(kernels_journal, wire.decode_entry), 0
        self._outbox, self._backlogged = journal.Outbox(kernels_mail), False
        self._pacer = Pacer(scheduler, kernels_journal)
        self._crowd = memory.HighWater()
        self._router = sockets.unbounded(zmq.Context(), zmq.ROUTER)
        self._router.router_mandatory = True
        self._router.backlog = 1024
        self._router.bind(settings.address)
        self._handlers: dict[type, Callable[[int, Any], None]] = {
            wire.Envelope: self._open_envelope,
            wire.Submit: scheduler.submit,
            wire.Routine: lambda client, message: scheduler.submit(client, message.in_full()),
            wire.CreateActors: scheduler.create_actors,
            wire.FindActor: scheduler.find_actor,
            wire.KillActor: scheduler.kill_actor,
            wire.Retire: scheduler.retire,
            wire.Put: scheduler.put,
            wire.Watch: scheduler.watch,
            wire.NextItems: scheduler.next_items,
            wire.Cancel: scheduler.cancel,
            wire.CancelOrigin: scheduler.cancel_origin,
            wire.Warm: scheduler.warm,
            wire.Warmed: scheduler.warmed,
            wire.Declined: scheduler.declined,
            wire.Yielded: scheduler.yielded,
            wire.Blocked: scheduler.blocked,
            wire.Unblocked: scheduler.unblocked,
            wire.Started: self._fleet.started,
            wire.Done: self._done,
            wire.Allocate: self._allocate,
            wire.Query: lambda client, query: self._queries.append((client, query)),
            **dict.fromkeys(get_args(Event), lambda _, event: self.monitor.record(event)),
            Output: self._output,
            Display: self._display,
        }
        self._row_handlers: dict[type, Callable[[int, Any], None]] = {
            wire.Routine: scheduler.submit_all,
            wire.Done: self._all_done,
        }

    def serve(self) -> None:
        wake, woken = os.pipe()
        os.set_blocking(woken, False)
        signal.set_wakeup_fd(woken, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: self._end("shutdown"))

        def on_signal() -> None:
            os.read(wake, 4096)
            self._fleet.reap()

        self._selector.register(wake, selectors.EVENT_READ, on_signal)
        self._selector.register(self._kernel.descriptor, selectors.EVENT_READ, self._read_kernel)
        self._selector.register(self._router.fileno(), selectors.EVENT_READ, lambda: None)
        self._selector.register(self._panel.fileno(), selectors.EVENT_READ, self._panel.serve)
        # Collections would look at every queued task, and the hub makes few cycles. See `_tick`.
        gc.freeze()
        gc.disable()
        try:
            os.write(1, b"ready\n")
            self._loop()
        finally:
            self._panel.close()
            self._fleet.close(gently=self._ending == "shutdown")
        self._lines.flush_old(float("inf"))
        self._board.mail[wire.KERNEL].append(wire.Goodbye())
        self._deliver_mail()
        self._outbox.drain(100)
        self._router.context.destroy(linger=100)

    def _end(self, why: str) -> None:
        self._ending = why

    def _loop(self) -> None:
        board, next_tick = self._board, 0.0
        while not self._ending:
            ready = spinning.briefly(lambda: self._selector.select(0)) if self._pacer.expectant else []
            ready = ready or self._selector.select(max(0, next_tick - time.monotonic()))
            now, self._from_kernel = time.monotonic(), 0
            board.now = self._epoch + now
            for key, _ in ready:
                key.data()
            if now >= next_tick:
                self._tick()
                next_tick = now + _IDLE_TICK
            self._act()
            # ZeroMQ's descriptor signals only changes, and a send may have used the signal up.
            while self._read_greetings():
                self._act()
            next_tick = min(next_tick, now + self._until_tick(has_heard=bool(ready)))
            self._pacer.after_turn(self._from_kernel)

    def _until_tick(self, has_heard: bool) -> float:
        """A tick takes a core from the engines for a third of a millisecond, so it comes no sooner than it must."""
        if self._lines.partial or self._kernel.closed or self._scheduler.watches_clock():
            return _PROMPT_TICK
        if self._board.tasks:
            return _BUSY_TICK
        return _RECENT_TICK if has_heard else _IDLE_TICK

    def _tick(self) -> None:
        if os.getppid() != self._settings.kernel:
            self._end("orphaned")
        if (now := time.monotonic()) >= self._next_mending:
            self._next_mending = now + _MENDING_PERIOD
            self._mend_folders()
        self._fleet.reap()
        self._long_jobs.tick()
        self._scheduler.tick()
        self._lines.flush_old(self._board.now)
        self._files.sweep(self._board.now)
        self._fleet.kill_orphans()
        self._panel.tick()
        if self._crowd.has_receded(max(len(self._board.tasks), len(self._board.objects.entries))):
            self._give_back_memory()
        elif gc.get_count()[0] > _UNCOLLECTED + 10 * (len(self._board.tasks) + len(self._board.objects.entries)):
            gc.collect()
        for client in [c for c in self._positions if c != wire.KERNEL and c not in self._board.engines]:
            del self._positions[client]
            self._listening.discard(client)

    def _mend_folders(self) -> None:
        """Once the temporary folder has been cleaned, new engines would try to connect for ever."""
        settings = self._settings
        with contextlib.suppress(FileNotFoundError, FileExistsError, zmq.ZMQError):  # the cleaner is still at it
            for folder in {settings.sockets, settings.disk, settings.memory}:
                folders.make_again(folder)
            if not os.path.exists(settings.address.removeprefix("ipc://")):
                self._router.bind(settings.address)

    def _give_back_memory(self) -> None:
        objects, history = self._board.objects, self.monitor.ended
        memory.compact(self._board.tasks, objects.entries, *objects.held.values())
        # The history was written into the gaps between the queued tasks, and would keep all of their pages.
        packed = wire.encode(list(history))
        history.clear()
        gc.collect()
        history.extend(msgspec.msgpack.decode(packed, type=list[TaskEnded]))
        del packed
        garbage.trim()

    def _read_greetings(self) -> bool:
        """Each socket sends one when it connects. True if there was any."""
        greeted = False
        while self._router.get(_EVENTS) & _POLLIN:  # type: ignore[operator]
            identity, greeted = self._router.recv_multipart()[0], True
            client = int(identity[1:])
            if identity == wire.work_identity(client):
                self._scheduler.engine_up(client)
            else:
                self._listening.add(client)
                self._positions.setdefault(client, 0)
        return greeted

    def _read_kernel(self) -> None:
        entries = self._kernel.read(self._pacer.intake())
        self._from_kernel += len(entries)
        self._receive(wire.KERNEL, entries)
        if self._kernel.closed:  # `_tick` will see that the kernel has died
            self._selector.unregister(self._kernel.descriptor)

    def _receive(self, client: int, entries: list[wire.Entry]) -> None:
        """What a burst consists of is passed on in rows: the kernel's tasks, and an engine's results."""
        for kind, alike in itertools.groupby(entries, type):
            row: list[Any] = list(alike)
            if len(row) >= rows.SHORTEST and kind in self._row_handlers:
                self._row_handlers[kind](client, row)
            else:
                for entry in row:
                    self._receive_one(client, entry)

    def _receive_one(self, client: int, entry: wire.Entry) -> None:
        self._handlers[type(entry)](client, entry)
        if client and type(entry) in _URGENT:
            self._pacer.engine_waits()

    def _open_envelope(self, client: int, envelope: wire.Envelope) -> None:
        if changes := envelope.changes:
            seen = self._positions.get(client, 0)
            self._positions[client] = max(seen, envelope.position + len(changes))
            self._scheduler.count_refs(client, changes[seen - envelope.position :])
        if envelope.message is not None:
            self._receive_one(client, envelope.message)

    def _act(self) -> None:
        self._follow_scheduler()
        while self._queries:  # last, so that an answer reflects all that its asker sent before
            self._answer(*self._queries.pop(0))
            self._follow_scheduler()  # the panel's queries can cancel and kill
        self._deliver_mail()

    def _follow_scheduler(self) -> None:
        board = self._board
        self._scheduler.schedule()
        while board.orders:
            orders, board.orders = board.orders, []
            if self._fleet.carry_out(orders):
                self._scheduler.schedule()
        if board.ended:
            self.monitor.record_ended(board.ended)
        self._pacer.tasks_ended(len(board.ended))
        board.ended.clear()

    def _deliver_mail(self) -> None:
        mail = self._board.mail
        if letters := mail.pop(wire.KERNEL, None):
            self._outbox.write(wire.encode(letters))
        if len(self._outbox.backlog) < _MOST_UNSHOWN // 2:
            self._fleet.let_go()
        if self._backlogged != bool(self._outbox.backlog):
            self._backlogged = not self._backlogged
            if self._backlogged:
                self._selector.register(self._outbox.descriptor, selectors.EVENT_WRITE, self._outbox.flush)
            else:
                self._selector.unregister(self._outbox.descriptor)
        for client in list(mail):
            if client in self._listening and mail[client]:
                self._send(wire.mail_identity(client), wire.encode(mail.pop(client)))
            elif not mail[client] or client not in self._board.engines:
                del mail[client]

    def _send(self, identity: bytes, frame: bytes) -> None:
        try:
            self._router.send(identity, _SNDMORE)
            self._router.send(frame)
        except zmq.ZMQError as error:
            if error.errno != zmq.EHOSTUNREACH:  # then it has died, which `waitpid` will say
                raise

    def _done(self, engine: int, message: wire.Done) -> None:
        if self._lines.partial:
            self._lines.flush(message.task)
        self._scheduler.done(engine, message)

    def _all_done(self, engine: int, messages: list[wire.Done]) -> None:
        for message in messages if self._lines.partial else ():
            self._lines.flush(message.task)
        self._scheduler.all_done(engine, messages)

    def _output(self, client: int, output: Output) -> None:
        if process := self._fleet.processes.get(client):
            process.remember_output(output.task, output.text)
        self._lines.add(output, self._board.now)
        self._hold_back_a_flood(client)

    def _hold_back_a_flood(self, client: int) -> None:
        if len(self._outbox.backlog) > _MOST_UNSHOWN and (process := self._fleet.processes.get(client)):
            self._fleet.hold_back(process)

    def _pass_on(self, output: Output) -> None:
        self.monitor.record(output)
        self._board.mail[wire.KERNEL].append(output)

    def _display(self, client: int, display: Display) -> None:
        self._lines.flush(display.task)
        self._board.mail[wire.KERNEL].append(display)
        self._hold_back_a_flood(client)

    def _allocate(self, client: int, message: wire.Allocate) -> None:
        granted = []
        for size, digest in message.wanted:
            granted.append(self._files.allocate(size, digest, message.on_disk))
            self._files.retain([granted[-1][0]], written=False)
        lease = wire.Payload(files=tuple(path for path, _ in granted))
        self._board.objects.put(client, wire.Put(message.lease, lease, 0, True), written=False)
        self._files.release(lease.files)
        self._board.mail[client].append(wire.Reply(message.request, granted))

    def _answer(self, client: int, message: wire.Query) -> None:
        try:
            reply = wire.Reply(message.request, self.monitor.answer(message.topic, message.arguments))
        except Exception as error:  # a failed report is no reason to lose the runtime
            reply = wire.Reply(message.request, error=f"Cannot report on {message.topic}: {error!r}")
        self._board.mail[client].append(reply)
