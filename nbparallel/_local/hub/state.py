"""The scheduler's records, and the instructions that it gives.

A task is WAITING for its dependencies and for what it comes after, READY for an engine, ASSIGNED to one, or DONE.

An engine's `queue` holds its assigned tasks in order. Only the first can be running. The engine must
claim a ticket for each, so `Recall` can take back the rest. Nothing is added while a recall is out.
"""

from __future__ import annotations

import enum
import heapq
import itertools
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from ..._monitor.events import TaskEnded
from ..._runtime import ActorPlan, CancelMode, Demand, Plan
from .. import wire
from .objects import FileCounts, Objects
from .resources import Lease, Ledger


class TaskState(enum.Enum):
    WAITING = enum.auto()
    READY = enum.auto()
    ASSIGNED = enum.auto()
    DONE = enum.auto()


class EngineState(enum.Enum):
    HELD = enum.auto()  # not started until the last users of its GPUs have gone
    STARTING = enum.auto()
    UP = enum.auto()
    STOPPING = enum.auto()


WAITING, READY, ASSIGNED, DONE = TaskState
HELD, STARTING, UP, STOPPING = EngineState


@dataclass(slots=True)
class Doom:
    """An assigned task is to end with this error, whatever its engine reports."""

    error: wire.Payload
    mode: CancelMode
    deadline: float  # when asking nicely has failed
    interrupted: bool = False


class Task(Struct, eq=False):
    id: int
    spec: wire.Submit  # in a row, only the pattern that it shares with the others; see `rows.py`
    arguments: wire.Arguments  # with refs or files only if they are its spec's
    order: int  # lower runs first
    state: TaskState = WAITING
    actor: Actor | None = None
    parent: Task | None = None  # the nearest unfinished ancestor
    children: set[Task] | None = None
    depth: int = 0
    missing: int = 0  # objects that it still waits for
    settled: bool = False  # its results have their outcomes
    attempts: int = 0
    engine: Engine | None = None
    ticket: int = 0
    cost: float = 0  # seconds that it is expected to take
    started: float = 0
    doom: Doom | None = None
    extra_time: float = 0  # seconds beyond its timeout

    @property
    def results(self) -> tuple[int, ...]:
        return (self.id,) if self.spec.is_pattern else self.spec.ids


class Kind(NamedTuple):
    """What cannot change once an engine has been used. Only a task of the same kind can use it."""

    threads: int = 1
    gpus: tuple[int, ...] = ()
    shares_gpu: bool = False
    env: tuple[tuple[str, str], ...] = ()
    spare_threads: bool = False


PLAIN = Kind()
CELLS = Kind(spare_threads=True)  # what a cell with no options asks for
MOST_QUEUED = 1000  # tasks on one engine; their tickets must fit in its pipe


@dataclass(slots=True, eq=False)
class Engine:
    id: int
    kind: Kind
    since: float  # when it became idle, or was asked to stop
    actor: Actor | None = None
    state: EngineState = HELD
    lease: Lease | None = None
    queue: OrderedDict[int, Task] = field(default_factory=OrderedDict)  # a dict is slow to find its first
    load: float = 0  # the summed cost of the queue
    tickets: int = 0
    recalling: bool = False
    closed: bool = False  # takes no more until its present task ends
    waits: dict[int, wire.Blocked] = field(default_factory=dict)
    known: set[int] = field(default_factory=set)  # code that it has been sent
    calls: dict[str, int] = field(default_factory=dict)  # for `max_calls`
    warming: str = ""  # the library that it is importing while idle
    warmed: dict[str, int] = field(default_factory=dict)  # how many of each library's modules it has been sent
    sequential: bool = field(init=False)

    def __post_init__(self) -> None:
        self.sequential = self.actor is None or self.actor.plan.sequential

    @property
    def head(self) -> Task | None:
        return next(iter(self.queue.values()), None)


@dataclass(slots=True, eq=False)
class Actor:
    id: int
    plan: ActorPlan
    creation: Task
    engine: Engine | None = None
    constructed: bool = False
    holds_arguments: bool = True  # the constructor's, for a restart
    restarts: int = 0
    death: wire.Payload | None = None
    calls: dict[int, Task] = field(default_factory=dict)  # all that are unfinished
    lanes: dict[object, deque[Task]] = field(default_factory=dict)  # each caller's calls, in order
    runnable: defaultdict[str, deque[Task]] = field(default_factory=lambda: defaultdict(deque))  # by concurrency group

    @property
    def label(self) -> str:
        kind = self.creation.spec.plan.name
        return f"{self.plan.name} ({kind})" if self.plan.name else kind


class ReadyQueue:
    """The ready tasks that have one demand, by `order`."""

    def __init__(self) -> None:
        self.tasks: dict[int, Task] = {}
        self._heap: list[int] = []  # may hold orders of tasks that have left

    def add(self, task: Task) -> None:
        self.tasks[task.order] = task
        heapq.heappush(self._heap, task.order)

    def add_newest(self, tasks: list[Task]) -> None:
        """Their orders ascend, and are the highest so far, so the heap stays one."""
        orders = [task.order for task in tasks]
        self.tasks.update(zip(orders, tasks, strict=True))
        self._heap += orders

    def first(self) -> Task:
        while self._heap[0] not in self.tasks:
            heapq.heappop(self._heap)
        return self.tasks[self._heap[0]]

    def take(self, plan: Plan, most: int, last_order: float) -> list[Task]:
        """Remove the first tasks, for as long as they have that plan."""
        tasks, heap, taken = self.tasks, self._heap, []
        while heap and most and heap[0] <= last_order:
            if (task := tasks.get(heap[0])) is not None:
                if task.spec.plan is not plan:
                    break
                taken.append(tasks.pop(task.order))
                most -= 1
            heapq.heappop(heap)
        return taken


class Recall(NamedTuple):
    """Take back the unclaimed tickets, and answer with `Scheduler.recalled`."""


class Interrupt(NamedTuple):
    task: int


class Kill(NamedTuple):
    pass


Instruction = wire.EngineSetup | wire.ToEngine | Recall | Interrupt | Kill


class Death(NamedTuple):
    """How an engine ended."""

    how: str  # as in "it was killed by SIGSEGV"
    last_output: str = ""
    out_of_memory: bool = False


class Board:
    """All of the scheduler's state. `orders`, `mail` and `ended` are its output."""

    def __init__(self, resources: dict[str, float], files: FileCounts, most_processes: int, cores: int) -> None:
        self.now = 0.0
        self.orders: list[tuple[int, Instruction]] = []  # by engine
        self.mail: defaultdict[int, list[wire.ToClient]] = defaultdict(list)  # by client
        self.ended: list[TaskEnded] = []
        self.ledger = Ledger(resources)
        self.jobs: dict[str, tuple[Lease, int]] = {}  # detached; with the task that holds its resources for it, or 0
        self.job_leases: dict[str, Lease] = {}  # those that are booked
        self.objects: Objects[Task] = Objects(files, self.mail)
        self.tasks: dict[int, Task] = {}
        self.serial = itertools.count()  # for their `order`
        self.ready: dict[Demand, ReadyQueue] = {}  # none is empty
        self.engines: dict[int, Engine] = {}
        self.busy: dict[int, Engine] = {}  # the engines that hold a lease for plain tasks
        self.idle: dict[Kind, list[Engine]] = {}
        self.first_choice: Engine | None = None  # for cells: one engine gets them all if it can, and keeps its imports
        self.most_threads = max(1, min(int(resources.get("CPU", 0)), cores))
        self.actors: dict[int, Actor] = {}
        self.groups: list[list[Actor]] = []  # waiting to start
        self.stirred: dict[int, Actor] = {}  # actors that may have a call to start
        # For plain tasks. Where the system allows few processes, some are left for actors.
        self.engine_limit = min(2 * int(resources.get("CPU", 0)) + 128, max(1, most_processes * 3 // 4))

    def make_ready(self, task: Task) -> None:
        task.state = READY
        if task.actor is not None:
            self.stirred[task.actor.id] = task.actor
            return
        queue = self.ready.get(task.spec.plan.demand)
        if queue is None:
            queue = self.ready[task.spec.plan.demand] = ReadyQueue()
        queue.add(task)

    def leave_ready(self, task: Task) -> None:
        if task.actor is None:
            queue = self.ready[task.spec.plan.demand]
            del queue.tasks[task.order]
            if not queue.tasks:
                del self.ready[task.spec.plan.demand]
