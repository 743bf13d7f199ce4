"""The hub's present state, as the rows that the monitor asks for."""

from __future__ import annotations

import heapq
import itertools
import operator
from collections import Counter
from collections.abc import Collection, Iterator

from ... import _words
from ..._hardware.gpus import Gpu, read_gpu
from ..._monitor.monitor import Row
from .. import wire
from ..store.files import Files
from .objects import Entry
from .process import EngineProcess
from .state import ASSIGNED, UP, WAITING, Actor, Board, Engine, Task

_NAME_AND_ORIGIN = operator.attrgetter("spec.plan.name", "spec.origin")
_OLDEST = 50


def _state(task: Task) -> str:
    return "running" if task.state is ASSIGNED and task.started else "waiting"


def _user(engine: Engine) -> str:
    head = engine.head
    return f"actor {engine.actor.label}" if engine.actor else head.spec.plan.name if head else ""


class View:
    def __init__(self, board: Board, files: Files, processes: dict[int, EngineProcess], gpus: list[Gpu]) -> None:
        self._board, self._files, self._processes, self._gpus = board, files, processes, gpus

    def resources(self) -> Row:
        ledger, usage = self._board.ledger, self._files.usage()
        return {
            "total": {**ledger.total, "object_store_memory": float(usage["capacity"])},
            "available": {**ledger.available(), "object_store_memory": float(usage["capacity"] - usage["used"])},
        }

    def engines(self) -> list[Row]:
        return [self._engine_row(engine) for engine in self._board.engines.values()]

    def _engine_row(self, engine: Engine) -> Row:
        head, process = engine.head, self._processes.get(engine.id)
        state = "blocked" if engine.waits else "busy" if head else "idle"
        return {
            "id": engine.id,
            "pid": (process and process.pid) or None,
            "state": state if engine.state is UP else engine.state.name.lower().replace("held", "starting"),
            "actor": engine.actor and f"{engine.actor.id:x}",
            "task": head and f"{head.id:x}",
            "task_name": head and head.spec.plan.name,
            "origin": head.spec.origin if head else 0,
            "resources": engine.lease.demand.amounts() if engine.lease else {},
            "gpus": [self._gpus[index].id for index in engine.kind.gpus],
        }

    def actors(self) -> list[Row]:
        return [self._actor_row(actor) for actor in self._board.actors.values()]

    def _actor_row(self, actor: Actor) -> Row:
        starting = "restarting" if actor.restarts else "starting" if actor.engine else "waiting"
        return {
            "id": f"{actor.id:x}",
            "name": actor.plan.name or None,
            "class": actor.creation.spec.plan.name,
            "state": "dead" if actor.death else "alive" if actor.constructed else starting,
            "engine": actor.engine and actor.engine.id,
            "resources": actor.creation.spec.plan.demand.amounts(),
            "restarts": actor.restarts,
            "calls": len(actor.calls),
            "origin": actor.creation.spec.origin,
            "error": actor.death and actor.death.summary,
        }

    def gpus(self) -> list[Row]:
        engines = list(self._board.engines.values())
        return [
            {"id": gpu.id, "uuid": gpu.uuid or None, **read_gpu(gpu.uuid)}
            | {"engines": [engine.id for engine in engines if index in engine.kind.gpus and engine.lease]}
            for index, gpu in enumerate(self._gpus)
        ]

    def store(self) -> Row:
        entries = self._board.objects.entries.values()
        return {**self._files.usage(), "objects": sum(not e.internal and bool(e.outcome) for e in entries)}

    def tasks(self) -> Iterator[Row]:
        reasons: dict[object, tuple[str, bool]] = {}
        return (self._task_row(task, reasons) for task in itertools.chain(self._running(), self._waiting()))

    def _waiting(self) -> Iterator[Task]:
        """The oldest few, then one of each function and cell, so that a long queue hides no other's reason to wait."""
        tasks = self._board.tasks.values()
        first = dict.fromkeys(itertools.islice((task for task in tasks if _state(task) == "waiting"), _OLDEST))
        yield from first
        if len(first) == _OLDEST:
            latest = dict(zip(map(_NAME_AND_ORIGIN, tasks), tasks, strict=True)).values()
            samples = dict.fromkeys(task for task in latest if _state(task) == "waiting" and task not in first)
            yield from samples
            yield from (
                task for task in tasks if _state(task) == "waiting" and task not in first and task not in samples
            )

    def task_counts(self) -> Counter[tuple[str, int, str]]:
        unfinished = Counter(map(_NAME_AND_ORIGIN, self._board.tasks.values()))  # no Python code runs per task
        running = Counter(map(_NAME_AND_ORIGIN, self._running()))
        groups = (("waiting", unfinished - running), ("running", running))
        return Counter({(*key, state): count for state, counts in groups for key, count in counts.items()})

    def _running(self) -> list[Task]:
        return [task for engine in self._board.engines.values() for task in engine.queue.values() if task.started]

    def explain(self, ids: list[int]) -> list[Row]:
        entries = ((object_id, self._board.objects.entries.get(object_id)) for object_id in ids)
        reasons: dict[object, tuple[str, bool]] = {}
        return [{**self._task_row(e.producer, reasons), "object": id_} for id_, e in entries if e and e.producer]

    def _task_row(self, task: Task, reasons: dict[object, tuple[str, bool]]) -> Row:
        state = _state(task)
        reason, stalled = self._reason(task, reasons) if state == "waiting" else (None, False)
        return {
            "id": f"{task.id:x}",
            "name": task.spec.plan.name,
            "state": state,
            "origin": task.spec.origin,
            "engine": task.engine and task.engine.id,
            "seconds": self._board.now - task.started if state == "running" else None,
            "waiting_for": reason,
            "stalled": stalled,
            "error": None,
        }

    def _reason(self, task: Task, known: dict[object, tuple[str, bool]]) -> tuple[str, bool]:
        """What it waits for, and whether only the end of an actor can give it that."""
        board, actor = self._board, task.actor
        if task.engine is not None:
            return "its turn on the engine" if task.engine.state is UP else "an engine to start", False
        if task.state is WAITING:
            if needed := self._unfinished(task.spec.dependencies):
                return f"the result of {needed}", False
            return f"the end of {self._unfinished(task.spec.after)}", False
        if actor is not None and actor.engine is not None:
            return f"the actor {actor.label}", False
        group = next((group for group in board.groups if actor in group), []) if actor else []
        demands = tuple(member.creation.spec.plan.demand for member in group) or (task.spec.plan.demand,)
        if reservation := demands[0].reservation:
            return f"{'room in its' if reservation in board.ledger.reserved else 'its pending'} placement group", False
        if demands not in known:
            lacking = board.ledger.lacking(demands)
            holders = [
                engine
                for engine in board.engines.values()
                if engine.lease and not engine.waits and lacking.keys() & engine.lease.demand.amounts().keys()
            ]
            jobs = [
                f"job {job}"
                for job, lease in board.job_leases.items()
                if lacking.keys() & lease.demand.amounts().keys()
            ]
            bundles = [lease for group in board.ledger.reserved.values() for lease, _ in group]
            reserved = ["a placement group" for lease in bundles if lacking.keys() & lease.demand.amounts().keys()]
            holders = [engine for engine in holders if engine.lease and engine.lease.bundle < 0]
            users = ", ".join(
                itertools.islice(dict.fromkeys(filter(None, [*jobs, *reserved, *map(_user, holders)])), 4)
            )
            text = f"{_words.amounts(lacking)}, held by {users}" if users else "a free engine"
            known[demands] = (
                text,
                bool(holders or reserved) and not jobs and all(e.actor and e.state is UP for e in holders),
            )
        return known[demands]

    def _unfinished(self, ids: Collection[int]) -> str:
        entries = filter(None, map(self._board.objects.entries.get, ids))
        names = dict.fromkeys(entry.name for entry in entries if entry.outcome is None)
        return ", ".join(itertools.islice(names, 3))

    def objects(self, limit: int, also: Collection[int] = ()) -> list[Row]:
        entries = self._board.objects.entries
        sizes = {
            object_id: entry.outcome.size
            for object_id, entry in entries.items()
            if entry.outcome and (not entry.internal or (entry.outcome.files and entry.outcome.size))
        }
        chosen = dict.fromkeys([*heapq.nlargest(limit, sizes, key=sizes.__getitem__), *also])
        return [self._object_row(object_id, entries[object_id]) for object_id in chosen if object_id in sizes]

    def _object_row(self, object_id: int, entry: Entry[Task]) -> Row:
        outcome = entry.outcome
        assert outcome is not None
        shares = {client: held[object_id] for client, held in self._board.objects.held.items() if object_id in held}
        holders = ["kernel" if client == wire.KERNEL else f"engine {client}" for client in shares]
        return {
            "id": f"{object_id:x}",
            "size": outcome.size,
            "type": "error" if outcome.error else outcome.summary,
            "where": "disk" if self._files.is_spilled(outcome.files) else "memory",
            "made_by": entry.name or "put",
            "origin": entry.origin,
            "holders": holders + ["tasks or objects"] * (entry.count > sum(shares.values())),
        }
