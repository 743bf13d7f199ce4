"""The cluster's present state, as the rows that the monitor asks for."""

from __future__ import annotations

import itertools
import time
from collections import Counter
from collections.abc import Collection, Iterator

import ray

from .. import _words
from .._hardware.gpus import read_gpu
from .._monitor.monitor import Row
from . import nodes, wire
from .readers import Readers
from .roster import Actor, Roster

_Started = dict[int, tuple[int, wire.Running, float]]  # by task: its engine, the call, and its seconds so far


class View:
    def __init__(self, roster: Roster, readers: Readers, kernels_node: str) -> None:
        self._roster, self._readers, self._kernels_node = roster, readers, kernels_node

    def _label(self, node_id: str) -> str | None:
        node = self._roster.nodes.get(node_id)
        return nodes.label(node) if node else None

    def resources(self) -> Row:
        self._roster.count_nodes()
        rows = [
            {"node": nodes.label(node), "resources": nodes.public(node["Resources"])}
            | {key: self._readers.readings.get(node_id, {}).get(key) for key in ("cpu", "memory_used", "memory_total")}
            for node_id, node in self._roster.nodes.items()
        ]
        return {"total": self._total(), "available": nodes.public(ray.available_resources()), "nodes": rows}

    def _total(self) -> dict[str, float]:
        return nodes.total(self._roster.nodes.values())

    def engines(self) -> list[Row]:
        self._readers.wanted()
        return [self._engine_row(number, presence) for number, (_, presence) in self._roster.engines().items()]

    def _engine_row(self, number: int, engine: wire.Presence) -> Row:
        head = engine.running[0] if engine.running else None
        holds = bool(head or engine.actor)
        return {
            "id": number,
            "node": self._label(engine.node),
            "pid": engine.pid if engine.node == self._kernels_node else None,
            "state": "idle" if head is None else "blocked" if engine.blocked else "busy",
            "actor": f"{engine.actor:x}" if engine.actor else None,
            "task": head and f"{head.task:x}",
            "task_name": head and head.name,
            "origin": head.origin if head else 0,
            "resources": engine.demand.amounts() if holds else {},
            "gpus": engine.gpus if holds else [],
            "cpu": engine.cpu,
            "memory": engine.memory,
        }

    def actors(self) -> list[Row]:
        self._roster.sweep(now=True)
        engines = {presence.actor: number for number, (_, presence) in self._roster.engines().items()}
        calls = Counter(task.actor for task in self._pending().values())
        listed = (actor for actor in self._roster.actors.values() if actor.error != "")
        return [_actor_row(actor, engines.get(actor.birth.id), calls[actor.birth.id]) for actor in listed]

    def gpus(self) -> list[Row]:
        engines = [(number, m.presence) for number, m in list(self._roster.members.items()) if m.presence]
        rows = []
        for node_id, node in list(self._roster.nodes.items()):
            unread = [{"id": i, "uuid": None, **read_gpu("")} for i in range(int(node["Resources"].get("GPU", 0)))]
            here = [(number, e) for number, e in engines if e.node == node_id and (e.running or e.actor)]
            for gpu in self._readers.readings.get(node_id, {}).get("gpus", unread):
                holders = [number for number, engine in here if str(gpu["id"]) in map(str, engine.gpus)]
                rows.append({**gpu, "node": nodes.label(node), "engines": holders})
        return rows

    def store(self) -> Row:
        held = [member.holdings for member in self._roster.members.values()]
        return {
            "capacity": int(self._total().get("object_store_memory", 0)),
            "used": sum(holdings.object_bytes for holdings in held),
            "spilled": 0,
            "objects": sum(holdings.object_count for holdings in held),
        }

    def _pending(self) -> dict[int, wire.Pending]:
        return {task.task: task for member in self._roster.members.values() for task in member.holdings.tasks}

    def _started(self) -> _Started:
        now, engines = time.monotonic(), self._roster.engines().items()
        return {
            call.task: (number, call, call.seconds + now - member.heard)
            for number, (member, presence) in engines
            for call in presence.running
        }

    def tasks(self) -> Iterator[Row]:
        started, pending = self._started(), self._pending()
        return (self._task_row(task, started, pending) for task in {**started, **pending})

    def explain(self, ids: list[int]) -> list[Row]:
        self._roster.sweep(now=True)
        started, pending = self._started(), self._pending()
        free = Counter(self._total())
        for number, (_, engine) in self._roster.engines().items():
            free.subtract(self._engine_row(number, engine)["resources"])
        return [
            {**self._task_row(task, started, pending), "object": task, "has_room": _has_room(pending[task], free)}
            for task in ids
            if task in pending
        ]

    def task_counts(self) -> Counter[tuple[str, int, str]]:
        running = Counter((call.name, call.origin) for _, call, _ in self._started().values())
        unfinished: Counter[tuple[str, int]] = Counter()
        for member in self._roster.members.values():
            unfinished.update({(name, origin): count for name, origin, count in member.holdings.task_counts})
        groups = (("waiting", unfinished - running), ("running", running))
        return Counter({(*key, state): count for state, counts in groups for key, count in counts.items()})

    def _task_row(self, task: int, started: _Started, pending: dict[int, wire.Pending]) -> Row:
        engine, call, seconds = started.get(task) or (None, pending[task], None)
        reason, stalled = (None, False) if engine else self._reason(pending[task])
        return {
            "id": f"{task:x}",
            "name": call.name,
            "state": "running" if engine else "waiting",
            "origin": call.origin,
            "engine": engine,
            "seconds": seconds,
            "waiting_for": reason,
            "stalled": stalled,
            "error": None,
        }

    def _reason(self, task: wire.Pending) -> tuple[str, bool]:
        """What it waits for, and whether only the end of an actor can give it that."""
        if task.awaited:
            return f"the result of {', '.join(task.awaited)}", False
        if task.earlier:
            return f"the end of {', '.join(task.earlier)}", False
        actors = self._roster.actors
        actor = actors.get(task.actor or task.task)
        if actor is not None and actor.state != "waiting":
            return f"the actor {_actor_label(actor)}", False
        wanted, total = (actor.birth.plan.demand if actor else task.demand).amounts(), self._total()
        for resource, amount in wanted.items():
            holders = [a for a in actors.values() if a.state == "alive" and resource in a.birth.plan.demand.amounts()]
            if amount > total.get(resource, 0):
                return f"a node with {_words.amount(resource, amount)}", False
            if amount > total[resource] - sum(a.birth.plan.demand.amounts()[resource] for a in holders) + 1e-6:
                users = ", ".join(itertools.islice(dict.fromkeys(f"actor {_actor_label(a)}" for a in holders), 4))
                return f"{_words.amount(resource, amount)}, held by {users}", True
        return _words.amounts(wanted) if wanted else "an engine to start", False

    def objects(self, limit: int, also: Collection[int] = ()) -> list[Row]:
        rows: dict[int, Row] = {}
        for number, member in self._roster.members.items():
            for held in member.holdings.objects:
                row = rows.get(held.id) or rows.setdefault(held.id, _object_row(held))
                row["holders"].append("kernel" if number == wire.KERNEL else f"engine {number}")
        largest = sorted(rows, key=lambda object_id: -rows[object_id]["size"])[:limit]
        return [rows[object_id] for object_id in dict.fromkeys([*largest, *also]) if object_id in rows]


def _has_room(task: wire.Pending, free: Counter[str]) -> bool:
    """Whether nothing of ours is in its way. Ray does not say if it is starting a worker, or others hold the room."""
    if task.awaited or task.earlier:
        return False
    return all(amount <= free[name] + 1e-6 for name, amount in task.demand.amounts().items())


def _actor_label(actor: Actor) -> str:
    name = actor.birth.actor.name
    return f"{actor.birth.plan.name} {name!r}" if name else actor.birth.plan.name


def _actor_row(actor: Actor, engine: int | None, calls: int) -> Row:
    birth = actor.birth
    return {
        "id": f"{birth.id:x}",
        "name": birth.actor.name or None,
        "class": birth.plan.name,
        "state": actor.state,
        "engine": engine,
        "resources": birth.plan.demand.amounts(),
        "restarts": actor.restarts,
        "calls": calls,
        "origin": birth.origin,
        "error": actor.error,
    }


def _object_row(held: wire.Held) -> Row:
    return {
        "id": f"{held.id:x}",
        "size": held.size,
        "type": held.summary,
        "where": "memory",
        "made_by": held.made_by,
        "origin": held.origin,
        "holders": [],
    }
