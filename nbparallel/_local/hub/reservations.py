"""Placement groups: resources that are set aside, all together or not at all, for the work that names them.

A group is pending until all its bundles fit. Then the ledger books them, and opens a smaller ledger for each.
Work that names a pending group is ready, but is offered nothing. Work that names a removed one is ended.
"""

from __future__ import annotations

import uuid
from dataclasses import dataclass
from typing import Any

from ..._runtime import Demand
from ...exceptions import ActorPlacementGroupRemoved, TaskPlacementGroupRemoved
from .. import wire
from .actors import Actors
from .state import Actor, Board, Task
from .tasks import Tasks

_MOST_REMOVED = 1000  # that are still listed


@dataclass(slots=True)
class Reservation:
    bundles: list[dict[str, float]]
    strategy: str
    name: str
    owner: int  # the actor that it ends with, or 0


class Reservations:
    def __init__(self, board: Board, tasks: Tasks, actors: Actors) -> None:
        self.board = board
        self._tasks, self._actors = tasks, actors
        self._living: dict[str, Reservation] = {}
        self._removed: dict[str, Reservation] = {}
        self.pending: dict[str, list[Demand]] = {}

    def add(self, bundles: list[dict[str, float]], strategy: str, name: str, owner: int) -> str:
        if name and any(other.name == name for other in self._living.values()):
            return ""
        id_ = uuid.uuid4().hex  # so that one from an earlier runtime is not taken for another
        self._living[id_] = Reservation(bundles, strategy, name, owner)
        self.pending[id_] = list(map(Demand.of, bundles))
        return id_

    def place(self) -> None:
        ledger = self.board.ledger
        for id_, demands in list(self.pending.items()):
            if (leases := ledger.offer_all(demands)) is not None:
                del self.pending[id_]
                ledger.reserve(id_, leases)

    def remove(self, id: str) -> None:
        if id not in self._living:
            return
        self._removed[id] = self._living.pop(id)
        if len(self._removed) > _MOST_REMOVED:
            del self._removed[next(iter(self._removed))]
        if self.pending.pop(id, None) is None:
            engines = self.board.engines.values()
            self.board.ledger.unreserve(id, [e.lease for e in engines if e.lease and e.lease.demand.reservation == id])
        self._end_work([task for task in self.board.tasks.values() if task.spec.plan.demand.reservation == id])
        self._end_actors(list(self.board.actors.values()))

    def sweep(self) -> None:
        """Remove the groups of dead actors, and end the work that has come for removed ones."""
        if not (self._living or self._removed):
            return
        board = self.board
        for id_, reservation in list(self._living.items()):
            owner = board.actors.get(reservation.owner)
            if reservation.owner and (owner is None or owner.death is not None):
                self.remove(id_)
        late = [queue for demand, queue in board.ready.items() if self._is_gone(demand)]
        self._end_work([task for queue in late for task in queue.tasks.values()])
        self._end_actors([actor for group in board.groups for actor in group])

    def _is_gone(self, demand: Demand) -> bool:
        return bool(demand.reservation) and demand.reservation not in self._living

    def _end_work(self, tasks: list[Task]) -> None:
        for task in tasks:
            if task.actor is None:
                text = f"{task.spec.plan.name} was stopped, because its placement group was removed."
                self._tasks.end(task, wire.failure(TaskPlacementGroupRemoved, text), "force")

    def _end_actors(self, actors: list[Actor]) -> None:
        for actor in actors:
            if self._is_gone(actor.creation.spec.plan.demand):
                why = "was killed, because its placement group was removed."
                self._actors.end(actor, why, force=True, kind=ActorPlacementGroupRemoved)

    def rows(self, id: str = "") -> list[dict[str, Any]]:
        self.place()
        known = {**self._removed, **self._living}
        return [
            {"id": id_, "bundles": one.bundles, "strategy": one.strategy, "name": one.name, "state": self._state(id_)}
            for id_, one in known.items()
            if id in ("", id_)
        ]

    def _state(self, id_: str) -> str:
        return "PENDING" if id_ in self.pending else "CREATED" if id_ in self._living else "REMOVED"
