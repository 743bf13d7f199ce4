"""Which plain task runs where.

A ready task takes a free slot if there is one. Short tasks also queue behind each other on an engine,
so that it never waits for the hub. Whatever is queued is recalled once it would be better off elsewhere.
"""

from __future__ import annotations

import itertools
from collections import deque
from dataclasses import dataclass, field

from ..._runtime import Demand
from .engines import Engines
from .state import MOST_QUEUED, UP, WAITING, Board, Engine, Task

BACKLOG = 0.06  # seconds of work that may be queued on one engine
_ROUND = 0.0005  # seconds of work that an engine is dealt at a time, if its tasks are shorter
_CHEAPEST = 1e-6
_STALL = 0.05  # seconds after which a task is not short after all
_MOST_NAMES = 10_000


@dataclass(slots=True)
class _Hand:
    """What is dealt to one engine, and how much it may still take."""

    engine: Engine
    rival: float  # see `_first_rival`
    seconds: float
    room: int
    tasks: list[Task] = field(default_factory=list)


class Placement:
    def __init__(self, board: Board, engines: Engines) -> None:
        self.board = board
        self._engines = engines
        self._pace: dict[str, float] = {}  # seconds that a function has lately taken

    def observe(self, name: str, seconds: float) -> None:
        pace = self._pace
        if name not in pace and len(pace) >= _MOST_NAMES:
            pace.clear()
        pace[name] = (pace.get(name, seconds) + abs(seconds) + _CHEAPEST) / 2  # the clock may be set back

    def cost(self, task: Task) -> float:
        plan = task.spec.plan
        if plan.max_calls or plan.timeout or plan.demand.spare_threads:  # these must start when they are sent
            return BACKLOG
        return self._pace.get(plan.name, BACKLOG)

    def run(self) -> None:
        board = self.board
        self._fill_free_slots()
        engines = [e for e in board.busy.values() if e.state is UP and not e.recalling]
        if board.ready:
            self._queue_ready([e for e in engines if not e.closed and not e.waits and e.load < BACKLOG])
        for engine in engines:
            if engine.lease is not None and engine.lease.demand not in board.ready:
                self._share_or_extend(engine, engine.lease.demand)

    def _fill_free_slots(self) -> None:
        board = self.board
        demands = list(board.ready)
        while demands:
            demand = min(demands, key=lambda d: board.ready[d].first().order) if demands[1:] else demands[0]
            lease = self._engines.offer(demand)
            if lease is not None:
                self._take(self._engines.lease(lease), board.ready[demand].first())
            if lease is None or demand not in board.ready:
                demands.remove(demand)

    def _take(self, engine: Engine, task: Task) -> None:
        if task.state is not WAITING:
            self.board.leave_ready(task)
        task.cost = self.cost(task)
        self._engines.assign(engine, [task])

    def _queue_ready(self, engines: list[Engine]) -> None:
        hands: dict[Demand, list[_Hand]] = {}
        for engine in sorted(engines, key=lambda engine: engine.load):
            if engine.lease is not None and engine.lease.demand in self.board.ready:
                hand = _Hand(engine, self._first_rival(engine), BACKLOG - engine.load, MOST_QUEUED - len(engine.queue))
                hands.setdefault(engine.lease.demand, []).append(hand)
        for demand, alike in hands.items():
            self._deal(demand, deque(alike))
            for hand in alike:
                if hand.tasks:
                    self._engines.assign(hand.engine, hand.tasks)

    def _deal(self, demand: Demand, hands: deque[_Hand]) -> None:
        """In rounds, so that a short queue is spread evenly. A hand that has to pass is out."""
        queue = self.board.ready[demand]
        while hands and queue.tasks:
            hand, first = hands.popleft(), queue.first()
            cost = self.cost(first)
            share = max(1, min(len(queue.tasks) // (2 * (len(hands) + 1)), int(_ROUND / cost)))
            most = min(share, int(hand.seconds / cost), hand.room - len(hand.tasks))
            if most > 0 and (tasks := queue.take(first.spec.plan, most, hand.rival)):
                for task in tasks:
                    task.cost = cost
                hand.seconds -= cost * len(tasks)
                hand.tasks += tasks
                hands.append(hand)
        if not queue.tasks:
            del self.board.ready[demand]

    def _first_rival(self, engine: Engine) -> float:
        """The order of the first task or actor of another demand that this engine's lease would let start."""
        board, lease = self.board, engine.lease
        if lease is None or (not board.groups and board.ready.keys() <= {lease.demand}):
            return float("inf")
        rivals = [(q.first().order, [demand]) for demand, q in board.ready.items() if demand != lease.demand]
        rivals += [(g[0].creation.order, [a.creation.spec.plan.demand for a in g]) for g in board.groups]
        board.ledger.release(lease)
        first = min((order for order, asked in rivals if board.ledger.offer_all(asked)), default=float("inf"))
        board.ledger.book(lease)
        return first

    def _share_or_extend(self, engine: Engine, demand: Demand) -> None:
        behind = itertools.islice(engine.queue.values(), 1, None)
        if len(engine.queue) > 1 and self._engines.offer(demand) and any(not t.missing for t in behind):
            self._engines.recall(engine)
        elif not engine.closed and not engine.waits:
            while (
                engine.load < BACKLOG and len(engine.queue) < MOST_QUEUED and (task := self._follower(engine, demand))
            ):
                self._take(engine, task)

    def _follower(self, engine: Engine, demand: Demand) -> Task | None:
        """A task that waits only for this engine's queue, and can take its inputs straight from there."""
        entries = self.board.objects.entries
        entry = entries.get(next(reversed(engine.queue)))
        if entry is None or not entry.dependants:
            return None
        task = next(iter(entry.dependants.values()))
        if (
            task.state is WAITING
            and task.actor is None
            and task.spec.plan.demand == demand
            and engine.load + self.cost(task) <= BACKLOG
            and self._will_have_inputs(engine, task)
            and task.order < self._first_rival(engine)
        ):
            return task
        return None

    def _will_have_inputs(self, engine: Engine, task: Task) -> bool:
        entries, queue = self.board.objects.entries, engine.queue
        for needed in task.spec.dependencies:
            if not (entries[needed].outcome or (needed in queue and queue[needed].spec.plan.returns == 1)):
                return False
        # An engine would not know of a retry of what it only comes after.
        return not task.spec.after or all(entries[earlier].outcome for earlier in task.spec.after)

    def recall_stalled(self) -> None:
        for engine in self.board.busy.values():
            head = engine.head
            if head is not None and head.started and self.board.now - head.started > _STALL:
                engine.closed = True
                if len(engine.queue) > 1:
                    self._engines.recall(engine)
