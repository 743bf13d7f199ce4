"""The relay's records of clients, actors and nodes. Ray's own listings need its dashboard."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

import ray
from msgspec import Struct, field
from ray._private import state

from .._monitor.events import Output
from . import nodes, wire
from .reservations import Reservations

_SWEEP = 0.5  # seconds
_SILENCE = 3.0  # after which an engine has gone, unless it is in a call, which may hold the GIL
_STATES = {"ALIVE": "alive", "RESTARTING": "restarting", "DEAD": "dead"}
_MOST_DEAD = 20


class Member(Struct):
    heard: float
    presence: wire.Presence | None = None
    holdings: wire.Holdings = field(default_factory=wire.Holdings)


class Actor(Struct):
    birth: wire.Birth
    kept: Any = None  # a detached actor's slot
    state: str = "waiting"
    restarts: int = 0
    pid: int = 0
    error: str | None = None


class Roster:
    def __init__(self, namespace: str, tell: Callable[[Output], None]) -> None:
        self._namespace, self._tell = namespace, tell
        self.members: dict[int, Member] = {}
        self.actors: dict[int, Actor] = {}
        self.nodes: dict[str, nodes.Node] = {}
        self.reservations = Reservations()
        self._groups: list[tuple[Any, list[Actor]]] = []
        self._ended: dict[int, None] = {}  # recently; an engine's report may be older than its task's end
        self._overdue: set[int] = set()
        self._swept = 0.0
        self.sweep()

    def hear(self, report: wire.Report) -> None:
        member = self.members.setdefault(report.client, Member(0))
        member.heard, member.presence = time.monotonic(), report.presence
        member.holdings = report.holdings or member.holdings
        if report.presence is not None:
            report.presence.running = [call for call in report.presence.running if call.task not in self._ended]

    def task_ended(self, task: int) -> None:
        if len(self._ended) > 20_000:
            self._ended = dict.fromkeys(list(self._ended)[10_000:])
        self._ended[task] = None
        self._overdue.discard(task)

    def engines(self) -> dict[int, tuple[Member, wire.Presence]]:
        found = {number: (member, member.presence) for number, member in self.members.items() if member.presence}
        for _, presence in found.values():
            presence.running = [call for call in presence.running if call.task not in self._ended]
        return found

    def newly_overdue(self) -> list[int]:
        now = time.monotonic()
        overdue = {
            call.task
            for member, presence in self.engines().values()
            for call in presence.running
            if call.timeout and call.seconds + now - member.heard > call.timeout
        } - self._overdue
        self._overdue |= overdue
        return list(overdue)

    def born(self, births: list[wire.Birth], group: Any, detached: list[Any]) -> None:
        self.actors.update((birth.id, Actor(birth)) for birth in births)
        for slot in detached:
            self.actors[slot.id].kept = slot
        if group is not None:
            self._groups.append((group, [self.actors[birth.id] for birth in births]))

    def named_actors(self) -> list[tuple[str, str]]:
        named = [actor for actor in self.actors.values() if actor.birth.actor.name]
        for actor in named:
            self._refresh(actor)
        return [(actor.birth.actor.namespace, actor.birth.actor.name) for actor in named if actor.state != "dead"]

    def kill(self, actor_id: int) -> None:
        actor = self.actors.get(actor_id)
        with contextlib.suppress(ValueError):  # it has ended
            if actor is not None:
                handle = ray.get_actor(actor.birth.label, self._namespace)
                if handle._actor_id.hex() == actor.birth.ray_id:  # and not a later one of that name
                    ray.kill(handle)

    def end_all(self) -> None:
        for actor_id in [actor_id for actor_id, actor in self.actors.items() if actor.state != "dead"]:
            self.kill(actor_id)
        for reservation in list(self.reservations.owners):
            self.reservations.remove(reservation)
        while self._groups:
            ray.util.remove_placement_group(self._groups.pop()[0])

    def sweep(self, now: bool = False) -> None:
        if time.monotonic() - self._swept < (0.02 if now else _SWEEP):
            return
        self.count_nodes()
        watched = (actor for _, group in self._groups for actor in group)
        for actor in self.actors.values() if now else (*watched, *self._silent_actors()):
            self._refresh(actor)
        for entry in [entry for entry in self._groups if all(actor.state == "dead" for actor in entry[1])]:
            self._groups.remove(entry)
            ray.util.remove_placement_group(entry[0])
        for reservation, owner in list(self.reservations.owners.items()):
            if owner in self.actors and self.actors[owner].state == "dead":
                self.reservations.remove(reservation)
        for number in [number for number, found in self.engines().items() if self._has_gone(*found)]:
            del self.members[number]
        for actor_id in [actor_id for actor_id, actor in self.actors.items() if actor.state == "dead"][:-_MOST_DEAD]:
            del self.actors[actor_id]
        self._swept = time.monotonic()

    def count_nodes(self) -> None:
        before, self.nodes = self.nodes, {node["NodeID"]: node for node in nodes.living()}
        for node_id in before.keys() - self.nodes.keys():
            self._note_loss(before[node_id])

    def _note_loss(self, node: nodes.Node) -> None:
        engines = [presence for _, presence in self.engines().values() if presence.node == node["NodeID"]]
        text = f"Node {nodes.label(node)} has left the cluster. Its tasks run again elsewhere, if they have retries.\n"
        for origin in {call.origin for presence in engines for call in presence.running}:
            self._tell(Output(origin, 0, "note", text))

    def _silent_actors(self) -> list[Actor]:
        recent = time.monotonic() - _SILENCE / 2
        heard = {presence.actor for member, presence in self.engines().values() if member.heard > recent}
        return [actor for actor_id, actor in self.actors.items() if actor_id not in heard]

    def _refresh(self, actor: Actor) -> None:
        if actor.state != "dead" and (known := state.actors(actor.birth.ray_id)):
            actor.state = _STATES.get(known["State"], "waiting")
            actor.restarts, actor.pid = known["NumRestarts"], known["Pid"]
            if actor.state == "dead":
                actor.kept, actor.error = None, known["DeathCause"].actor_died_error_context.error_message or "ended"
                if "all references to the actor were removed" in actor.error:
                    actor.error = ""  # it is no longer listed

    def _has_gone(self, member: Member, presence: wire.Presence) -> bool:
        if presence.node not in self.nodes:
            return True
        if actor := self.actors.get(presence.actor):
            return actor.state == "dead" or (actor.restarts > 0 and actor.pid != presence.pid and self._silent(member))
        if not self._silent(member):
            return False
        # A task that is tried again elsewhere has left a dead engine behind.
        others = (other for later, other in self.engines().values() if later.heard > member.heard)
        return {call.task for call in presence.running} <= {call.task for other in others for call in other.running}

    @staticmethod
    def _silent(member: Member) -> bool:
        return time.monotonic() - member.heard > _SILENCE
