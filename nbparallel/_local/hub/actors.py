"""Actors: starting them, feeding them calls in order, restarting and ending them."""

from __future__ import annotations

from collections import deque

from ... import _words
from ..._runtime import ActorPlan
from ...exceptions import ActorDiedError, ActorUnavailableError, EngineLimitError
from .. import wire
from .engines import Engines
from .placement import Placement
from .resources import Ledger
from .state import DONE, HELD, MOST_QUEUED, READY, UP, WAITING, Actor, Board, Engine, Task
from .tasks import Tasks

_RUNAWAY_DEPTH = 3  # of nested calls, from which on new actors count against the limit of engines


class Actors:
    def __init__(self, board: Board, engines: Engines, tasks: Tasks, placement: Placement) -> None:
        self.board = board
        self._engines, self._tasks, self._placement = engines, tasks, placement
        self.names: dict[tuple[str, str], Actor] = {}  # by namespace and name

    def refusal(self, group: list[tuple[wire.Submit, ActorPlan]]) -> str:
        names = [(plan.namespace, plan.name) for _, plan in group if plan.name]
        for name in names:
            if name in self.names or names.count(name) > 1:
                return (
                    f"The name {name[1]!r} is taken by another actor. "
                    "Choose another, pass get_if_exists=True, or kill that actor first."
                )
        demands = [spec.plan.demand for spec, _ in group]
        if lacking := Ledger(self.board.ledger.total).lacking(demands):
            return f"The group asks for {_words.amounts(lacking)} in all, which this runtime cannot give."
        return ""

    def create(self, client: int, group: list[tuple[wire.Submit, ActorPlan]]) -> None:
        board, actors = self.board, []
        for spec, plan in group:
            task = self._tasks.add(client, spec)
            actor = task.actor = board.actors[task.id] = Actor(task.id, plan, task)
            board.objects.entries[actor.id].internal = True
            if plan.name:
                self.names[plan.namespace, plan.name] = actor
            if plan.detached:
                board.objects.retain([actor.id])
            actors.append(actor)
        board.groups.append(actors)
        for actor in actors:
            self._tasks.await_dependencies(actor.creation)
        if actors[0].creation.depth >= _RUNAWAY_DEPTH and len(board.actors) > board.engine_limit:
            why = (
                f"was refused: it is nested {actors[0].creation.depth} calls deep, and {board.engine_limit} actors, "
                "the limit for that, already exist. Is there a recursion that does not end?"
            )
            self.end(actors[0], why, kind=EngineLimitError)

    def call(self, client: int, task: Task) -> None:
        actor = self.board.actors.get(task.spec.actor)
        if actor is None or actor.death is not None:
            gone = wire.failure(ActorDiedError, "This actor has ended.")
            self._tasks.end(task, actor.death or gone if actor else gone)
            return
        task.actor = actor
        actor.calls[task.id] = task
        # Order holds per caller. Tasks that share an engine are separate callers. Calls that may
        # overlap have no order, so each is a lane of its own.
        lane: object = task.spec.parent if client in self.board.busy else client
        if not actor.plan.sequential:
            group = task.spec.plan.group
            is_ordered = not actor.plan.is_async and actor.plan.concurrency(group) == 1
            lane = (lane, group) if is_ordered else task.id
        actor.lanes.setdefault(lane, deque()).append(task)
        self._tasks.await_dependencies(task)

    def run(self) -> None:
        board = self.board
        while board.stirred:
            self._feed(board.stirred.popitem()[1])
        for group in list(board.groups):
            if all(actor.creation.state is READY for actor in group):
                self._place(group)

    def _place(self, group: list[Actor]) -> None:
        leases = self.board.ledger.offer_all([actor.creation.spec.plan.demand for actor in group])
        if leases is not None:
            self.board.groups.remove(group)
            for actor, lease in zip(group, leases, strict=True):
                actor.engine = self._engines.lease(lease, actor)
                self._engines.assign(actor.engine, [actor.creation])

    def _feed(self, actor: Actor) -> None:
        if actor.death is not None:
            return
        if actor.creation.state is DONE and not actor.constructed:  # one of its arguments failed
            entry = self.board.objects.entries.get(actor.id)
            self.end(actor, f"never started:\n{entry.outcome.summary if entry and entry.outcome else ''}")
            return
        for key, lane in list(actor.lanes.items()):
            while lane and lane[0].state is not WAITING:
                actor.runnable[lane[0].spec.plan.group].append(lane.popleft())
            if not lane:
                del actor.lanes[key]
        engine = actor.engine
        if engine is None or not actor.constructed or engine.state is not UP or engine.recalling:
            return
        plan = actor.plan
        for group, runnable in actor.runnable.items():
            if plan.sequential:
                room = 0 if engine.closed else MOST_QUEUED - len(engine.queue)
            elif plan.groups and runnable:
                room = plan.concurrency(group) - sum(t.spec.plan.group == group for t in engine.queue.values())
            else:
                room = plan.max_concurrency - len(engine.queue)
            if tasks := self._take(runnable, room):
                self._engines.assign(engine, tasks)

    def _take(self, runnable: deque[Task], most: int) -> list[Task]:
        tasks: list[Task] = []
        while runnable and len(tasks) < most:
            task = runnable.popleft()
            if task.state is READY:
                task.cost = tasks[-1].cost if tasks and tasks[-1].spec is task.spec else self._placement.cost(task)
                tasks.append(task)
        return tasks

    def constructor_ended(self, actor: Actor, outcome: wire.Payload, ran: tuple[float, float]) -> None:
        actor.constructed = not outcome.error
        self._tasks.finish(actor.creation, [outcome], ran)
        if outcome.error:
            self.end(actor, f"failed in its constructor:\n{outcome.summary}")
        elif not actor.plan.max_restarts:
            self._release_arguments(actor)

    def _release_arguments(self, actor: Actor) -> None:
        if actor.holds_arguments:
            actor.holds_arguments = False
            self._tasks.release_inputs(actor.creation)

    def may_restart(self, actor: Actor) -> bool:
        return actor.death is None and not 0 <= actor.plan.max_restarts <= actor.restarts

    def kill(self, actor: Actor, restart: bool) -> None:
        if not (restart and self.may_restart(actor)):
            self.end(actor, "was killed.", force=True)
        elif actor.engine is not None and actor.engine.state is UP:
            self._engines.stop(actor.engine, force=True)

    def end(self, actor: Actor, why: str, force: bool = False, kind: type[Exception] = ActorDiedError) -> None:
        """End it for good. Its calls fail at once; its resources are free when its engine has gone."""
        if actor.death is not None:
            return
        board, engine = self.board, actor.engine
        actor.death = wire.failure(kind, f"The actor {actor.label} {why}")
        self.names.pop((actor.plan.namespace, actor.plan.name), None)
        for task in [actor.creation, *actor.calls.values()]:
            if task.state is not DONE:
                self._tasks.finish(task, [task.doom.error if task.doom else actor.death])
        actor.lanes.clear()
        actor.runnable.clear()
        if engine is not None:
            if engine.state is HELD:
                actor.engine = None
            self._engines.stop(engine, force)
        self._release_arguments(actor)
        if actor.plan.detached:
            board.objects.release([actor.id])
        for group in [group for group in board.groups if actor in group]:
            board.groups.remove(group)
            for member in group:
                self.end(member, f"never started, because {actor.label} of its group {why}")

    def engine_died(self, actor: Actor, engine: Engine, running: list[Task], why: str, free: bool) -> None:
        """`running` are the calls that it may have begun. A `free` restart is not counted."""
        if not (free or self.may_restart(actor)) or actor.death is not None:
            actor.engine = None
            self.end(actor, why)
            return
        error = wire.failure(ActorUnavailableError, f"The actor {actor.label}, which is being restarted, {why}")
        for task in running:
            task.attempts += 1
            if task is not actor.creation and 0 <= task.spec.plan.max_retries < task.attempts and task.engine:
                self._tasks.finish(task, [task.doom.error if task.doom else error])
        self._tasks.requeue(engine, list(engine.queue.values()))
        actor.engine, actor.constructed = None, False
        actor.restarts += not free
        self.board.tasks[actor.id] = actor.creation
        actor.creation.state = READY
        self.board.groups.append([actor])
