"""Starting, reusing and retiring engines, and keeping their queues.

A library reads its GPUs, its variables and sometimes its thread count only once. So an engine has a *kind*,
and runs only work of that kind. A plain engine that has run nothing can still become one for cells.

The rules:

- There is an engine for each CPU, plain or for cells, whether or not there is work. Others go once they have
  been idle for a while.
- A cell goes to the *first choice* whenever that is free, since it has the notebook's imports. It is never retired.
- Work with spare threads is told their number as it is sent, so it is never queued behind other work.
"""

from __future__ import annotations

import itertools
import operator

from ..._runtime import Demand
from .. import wire
from .resources import Lease
from .state import (
    ASSIGNED,
    CELLS,
    HELD,
    PLAIN,
    STARTING,
    STOPPING,
    UP,
    Actor,
    Board,
    Engine,
    Kill,
    Kind,
    Recall,
    Task,
)

_SPARE_SECONDS = 3.0  # that an idle engine beyond one per CPU is kept
_SPECIAL_SECONDS = 120.0  # the same, for the one with its own thread count or variables
_CARD_SECONDS = 20.0  # the same, for one with a GPU, on which even an idle process takes hundreds of MB
_EXIT_SECONDS = 2.0  # that an engine has for `__del__` and `atexit`
_SHUTDOWN_HOOK_SECONDS = 30.0  # the same, for an actor with `__ray_shutdown__`
MOST_FAILED_STARTS = 5
_LAST_TICKET = 0xFFFFFFFF
_SPEC = operator.attrgetter("spec")


def _kind(demand: Demand, gpus: tuple[int, ...]) -> Kind:
    return Kind(max(1, int(demand.cpus)), gpus, 0 < demand.gpus < 1, demand.env, demand.spare_threads)


class Engines:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.failed_starts = 0  # in a row
        self._ids = itertools.count(1)

    def offer(self, demand: Demand) -> Lease | None:
        """A lease for a plain task, if it could start now."""
        board = self.board
        if len(board.busy) >= board.engine_limit:
            return None
        if not demand.gpus:
            return board.ledger.offer(demand)
        count = max(1, int(demand.gpus))
        warm = [k.gpus for k in board.idle if len(k.gpus) == count and k == _kind(demand, k.gpus)]
        return board.ledger.offer(demand, warm)

    def lease(self, lease: Lease, actor: Actor | None = None) -> Engine:
        """Book the lease on an idle engine or a new one. An actor always gets a new one."""
        board, kind = self.board, _kind(lease.demand, lease.gpus)
        board.ledger.book(lease)
        if actor is None and kind == CELLS:
            engine = self.free_for_cells()
            self._leave_idle(engine)
        elif actor is None and kind in board.idle:
            engine = next((e for e in reversed(board.idle[kind]) if e.state is UP), board.idle[kind][0])
            self._leave_idle(engine)
        else:
            # An idle engine may still hold memory on its cards.
            for other in [k for k in board.idle if set(k.gpus) & set(kind.gpus)]:
                for stale in list(board.idle[other]):
                    self.stop(stale)
            engine = self._add(kind, actor)
        engine.lease = lease
        if actor is None:
            board.busy[engine.id] = engine
        return engine

    def free_for_cells(self) -> Engine:
        """The idle engine that a cell would get now. One is made if there is none."""
        board = self.board
        free = [engine for engine in board.idle.get(CELLS, ()) if not engine.warming]
        if not free:
            unused = (engine for engine in board.idle.get(PLAIN, ()) if not engine.tickets)
            engine = next(unused, None) or self._add(CELLS, None)
            self._leave_idle(engine)
            engine.kind = CELLS
            board.idle.setdefault(CELLS, []).append(engine)
            free = [engine]
        if board.first_choice is None:
            board.first_choice = free[-1]
        return board.first_choice if board.first_choice in free else free[-1]

    def _add(self, kind: Kind, actor: Actor | None) -> Engine:
        engine = Engine(next(self._ids), kind, self.board.now, actor)
        self.board.engines[engine.id] = engine
        self._start_if_clear(engine)
        return engine

    def _start_if_clear(self, engine: Engine) -> None:
        kind, actor, others = engine.kind, engine.actor, self.board.engines.values()
        if kind.gpus and any(e.state is STOPPING and set(e.kind.gpus) & set(kind.gpus) for e in others):
            return
        engine.state = STARTING
        setup = wire.EngineSetup(engine.id, kind.gpus, kind.threads)
        if actor is not None:
            setup.actor_id, setup.actor, setup.restarts = actor.id, actor.plan, actor.restarts
        self.board.orders.append((engine.id, setup))

    def came_up(self, engine: Engine) -> None:
        self.failed_starts = 0
        if engine.state is STARTING:
            engine.state = UP
            self._send(engine, list(engine.queue.values()))

    def assign(self, engine: Engine, tasks: list[Task]) -> None:
        queue = engine.queue
        load = engine.load
        for task in tasks:
            task.state, task.engine, task.ticket, task.started = ASSIGNED, engine, 0, 0
            queue[task.id] = task
            load += task.cost
        engine.load = load
        if engine.state is UP:
            self._send(engine, tasks)

    def _send(self, engine: Engine, tasks: list[Task]) -> None:
        board, known, entries = self.board, engine.known, self.board.objects.entries
        self._issue(engine, tasks)
        for spec, alike in itertools.groupby(tasks, _SPEC):
            row = list(alike)
            if spec.code and spec.code not in known:
                self.send_code(engine, spec.code)
            if spec.surroundings and spec.surroundings not in known:
                self.send_code(engine, spec.surroundings)
            if engine.kind.spare_threads:
                self._send_threads(engine, spec.plan.demand)
            inputs = tuple([entries[i].outcome or i for i in spec.dependencies]) if spec.dependencies else ()
            task, plan = row[0], wire.shared(spec.plan)
            run = wire.Run(
                task.ticket, task.id, plan, task.arguments, inputs, spec.code, spec.surroundings, spec.origin
            )
            if len(row) == 1:
                board.orders.append((engine.id, run))
            else:
                board.orders.append((engine.id, wire.Row(run, [t.id for t in row], [t.arguments for t in row])))

    def _issue(self, engine: Engine, tasks: list[Task]) -> None:
        """Give them their tickets, and start the clock of those that run at once."""
        if not engine.sequential:
            for task in tasks:
                task.started = self.board.now
        elif tasks:
            last = engine.tickets if engine.tickets + len(tasks) <= _LAST_TICKET else 0
            for ticket, task in enumerate(tasks, last + 1):
                task.ticket = ticket
            engine.tickets = last + len(tasks)
            if len(tasks) == len(engine.queue):
                tasks[0].started = self.board.now

    def _send_threads(self, engine: Engine, demand: Demand) -> None:
        board = self.board
        others = board.ledger.held_cpus() - demand.cpus
        count = max(1, int(round(board.most_threads - others, 4)))
        board.orders.append((engine.id, wire.Threads(count, board.most_threads)))

    def send_code(self, engine: Engine, code: int) -> None:
        entry = self.board.objects.entries.get(code)
        if code not in engine.known and entry is not None and entry.outcome is not None:
            engine.known.add(code)
            self.board.orders.append((engine.id, wire.Code(code, entry.outcome)))

    def unassign(self, engine: Engine, task: Task) -> None:
        """See also `rows.finish`."""
        del engine.queue[task.id]
        task.engine = None
        engine.load -= task.cost
        if engine.actor is not None:
            self.board.stirred[engine.actor.id] = engine.actor
        if task.started and engine.sequential:
            engine.closed = False
            if (head := engine.head) is not None:
                head.started = self.board.now
            if engine.waits:  # a thread that outlives its task gives up nobody's CPU
                engine.waits.clear()
                self.update_lending(engine)
        if not engine.queue:
            engine.load, engine.closed = 0, False
            if engine.actor is None and engine.state is not STOPPING:
                self._release(engine)
                engine.since = self.board.now
                self.board.idle.setdefault(engine.kind, []).append(engine)

    def update_lending(self, engine: Engine) -> None:
        if engine.lease is not None and engine.lease.lent != bool(engine.waits):
            self.board.ledger.lend(engine.lease, bool(engine.waits))

    def recall(self, engine: Engine) -> None:
        if not engine.recalling and engine.state is UP:
            engine.recalling = True
            self.board.orders.append((engine.id, Recall()))

    def _release(self, engine: Engine) -> None:
        if engine.lease is not None:
            self.board.ledger.release(engine.lease)
        engine.lease = None
        engine.waits.clear()
        self.board.busy.pop(engine.id, None)

    def _leave_idle(self, engine: Engine) -> None:
        idle = self.board.idle.get(engine.kind, [])
        if engine in idle:
            idle.remove(engine)
            if not idle:
                del self.board.idle[engine.kind]

    def stop(self, engine: Engine, force: bool = False) -> None:
        """Its lease lasts until it has died. One that never started goes at once, and must have no task."""
        self._withdraw(engine)
        if engine.state is HELD:
            self.remove(engine)
        elif force or engine.state is not STOPPING:
            self.board.orders.append((engine.id, wire.Exit() if engine.state is UP and not force else Kill()))
            engine.state, engine.since = STOPPING, self.board.now

    def _withdraw(self, engine: Engine) -> None:
        self._leave_idle(engine)
        if engine is self.board.first_choice:
            self.board.first_choice = None

    def remove(self, engine: Engine) -> None:
        self._withdraw(engine)
        self._release(engine)
        del self.board.engines[engine.id]
        for other in self.board.engines.values() if engine.kind.gpus else ():
            if other.state is HELD:
                self._start_if_clear(other)

    def keep_warm(self) -> None:
        """Have an engine for each CPU, and retire those that have been idle for long beyond that."""
        board = self.board
        cpus = min(int(board.ledger.total.get("CPU", 0)), board.engine_limit)
        plain = sum(e.kind == PLAIN and e.state is not STOPPING for e in board.busy.values())
        plain += len(board.idle.get(PLAIN, ()))
        for_cells = sum(e.kind == CELLS and e.state is not STOPPING for e in board.engines.values())
        for _ in range(cpus - plain - for_cells if self.failed_starts < MOST_FAILED_STARTS else 0):
            board.idle.setdefault(PLAIN, []).append(self._add(PLAIN, None))
        special = [e for kind, idle in board.idle.items() if kind != PLAIN and not kind.gpus for e in idle]
        special = [engine for engine in special if engine is not board.first_choice]
        special.sort(key=lambda engine: -engine.since)
        spare = [*board.idle.get(PLAIN, [])[: max(0, plain - cpus)], *special[max(cpus, 2) :]]
        for engine in {*spare, *special}:
            if board.now - engine.since > (_SPARE_SECONDS if engine in spare else _SPECIAL_SECONDS):
                self.stop(engine)
        for engine in [e for kind, idle in board.idle.items() if kind.gpus for e in idle]:
            if board.now - engine.since > _CARD_SECONDS:
                self.stop(engine)
        for engine in list(board.engines.values()):
            patience = _SHUTDOWN_HOOK_SECONDS if engine.actor and engine.actor.plan.has_shutdown_hook else _EXIT_SECONDS
            if engine.state is STOPPING and board.now - engine.since > patience:
                self.stop(engine, force=True)
