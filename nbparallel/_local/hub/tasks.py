"""A task's life: from submission, through its dependencies, to its outcome.

`rows.py` does what `add` and `finish` do for many routine tasks at once, so a change to those belongs there too.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._monitor.events import TaskEnded
from ..._runtime import STREAM, CancelMode
from ...exceptions import _WHILE_RUNNING, TaskCancelledError
from .. import wire
from .engines import Engines
from .objects import LOST, Entry, Stream
from .state import ASSIGNED, DONE, READY, UP, WAITING, Actor, Board, Doom, Engine, Interrupt, Task

GRACE = 1.0  # seconds that an interrupted task has to end by itself
_CANCELLED = TaskCancelledError.__name__
_DEPTH_WEIGHT = 1 << 48  # nested tasks go first, so that few parents wait at a time


def needed_objects(spec: wire.Submit) -> list[int]:
    """With zeros, which are no object's id, for what it does without."""
    return [*spec.dependencies, *spec.after, spec.code, spec.surroundings, spec.actor]


def _needs(task: Task, awaited: int) -> bool:
    """Whether it takes the value of an object that it waits for, as opposed to only coming after it."""
    return not task.spec.after or awaited in task.spec.dependencies


class Tasks:
    def __init__(self, board: Board, engines: Engines) -> None:
        self.board = board
        self._engines = engines
        self._failing: list[tuple[Task, wire.Payload]] = []

    def add(self, client: int, spec: wire.Submit) -> Task:
        """Record a task and its results. `await_dependencies` must follow."""
        board, objects = self.board, self.board.objects
        task = board.tasks[spec.ids[0]] = Task(spec.ids[0], spec, spec.arguments, next(board.serial))
        if spec.parent and (parent := board.tasks.get(spec.parent)):
            task.depth = parent.depth + 1
            task.order -= task.depth * _DEPTH_WEIGHT
            self._attach(task, parent)
        for result in spec.ids:
            objects.add(result, Entry(client, spec.origin, spec.plan.name, False, 1, None, task))
        if spec.plan.returns == STREAM:
            objects.entries[task.id].stream = Stream()
        objects.retain(needed_objects(spec))
        if spec.arguments.refs or spec.arguments.files:
            objects.retain_payload(spec.arguments)
        return task

    @staticmethod
    def _attach(task: Task, parent: Task | None) -> None:
        task.parent = parent
        if parent is not None:
            parent.children = parent.children or set()
            parent.children.add(task)

    def await_dependencies(self, task: Task) -> None:
        spec = task.spec
        for object_id in (*spec.dependencies, *spec.after) if spec.after else spec.dependencies:
            entry = self.board.objects.entries.get(object_id)
            outcome = entry.outcome if entry else LOST
            if outcome is not None and outcome.error and _needs(task, object_id):
                self.end(task, outcome)
                return
            if entry and outcome is None:
                entry.dependants = entry.dependants or {}
                task.missing += task.id not in entry.dependants
                entry.dependants[task.id] = task
        if not task.missing:
            self.board.make_ready(task)

    def requeue(self, engine: Engine, tasks: Sequence[Task]) -> None:
        """Take tasks off their engine, to run later."""
        for task in reversed(tasks):
            self._engines.unassign(engine, task)
            task.state = WAITING
            if task.doom is not None:
                self.finish(task, [task.doom.error])
            elif not task.missing:
                self.board.make_ready(task)
                if task.actor is not None and task is not task.actor.creation:
                    task.actor.runnable[task.spec.plan.group].appendleft(task)

    def finish(self, task: Task, outcomes: Sequence[wire.Payload], ran: tuple[float, float] | None = None) -> None:
        """End a task that no engine will touch again."""
        board, engine = self.board, task.engine
        if task.state is READY:
            board.leave_ready(task)
        elif engine is not None:
            self._engines.unassign(engine, task)
        task.state = DONE
        del board.tasks[task.id]
        if task.missing:
            for object_id in (*task.spec.dependencies, *task.spec.after):
                if (entry := board.objects.entries.get(object_id)) and entry.dependants:
                    entry.dependants.pop(task.id, None)
        if task.parent is not None or task.children:
            self._leave_family(task)
        self._report(task, outcomes[-1], engine, ran)
        actor: Actor | None = task.actor
        if actor is not None:
            actor.calls.pop(task.id, None)
            board.stirred[actor.id] = actor
        self.settle(task, outcomes)
        if actor is None or task is not actor.creation:
            self.release_inputs(task)

    def release_inputs(self, task: Task) -> None:
        objects, arguments = self.board.objects, task.spec.arguments
        objects.release(needed_objects(task.spec))
        if arguments.refs or arguments.files:
            objects.release_payload(arguments)

    def _leave_family(self, task: Task) -> None:
        if task.parent is not None and task.parent.children:
            task.parent.children.discard(task)
        for child in task.children or ():
            self._attach(child, task.parent)
        task.parent = task.children = None

    def disown_children(self, task: Task) -> None:
        for child in task.children or ():
            child.parent = None
        task.children = None

    def _report(
        self, task: Task, outcome: wire.Payload, engine: Engine | None, ran: tuple[float, float] | None
    ) -> None:
        start, end = ran or (task.started or self.board.now, self.board.now)
        spec, where = task.spec, 0 if engine is None else engine.id
        event = TaskEnded(task.id, spec.plan.name, spec.origin, "finished", where, start, end, "")
        if outcome.error == _CANCELLED:
            event.state = "cancelled"
        elif outcome.error:
            event.state, event.error = "failed", outcome.summary
        self.board.ended.append(event)

    def settle(self, task: Task, outcomes: Sequence[wire.Payload]) -> None:
        """Give the results their outcomes, once. An error stands for the rest, and spreads to what needs it."""
        if task.settled:
            return
        task.settled = True
        is_outermost = not self._failing
        for index, result in enumerate(task.results):
            outcome = outcomes[index] if index < len(outcomes) else outcomes[-1]
            for dependant in self.board.objects.resolve(result, outcome):
                if outcome.error and _needs(dependant, result):
                    self._failing.append((dependant, outcome))
                    continue
                dependant.missing -= 1
                if not dependant.missing and dependant.state is WAITING:
                    self.board.make_ready(dependant)
        if is_outermost and self._failing:  # a loop, not recursion: a chain of dependants can be long
            for dependant, error in self._failing:
                self.end(dependant, error)
            self._failing.clear()

    def end(self, task: Task, error: wire.Payload, mode: CancelMode | None = None) -> None:
        """End a task early, wherever it is. With no `mode`, its results fail without waiting for that."""
        engine = task.engine
        if task.state is DONE:
            return
        if task.state is not ASSIGNED or engine is None or not task.started + task.ticket:
            self.finish(task, [error])
            return
        if task.doom is None:
            task.doom = Doom(error, mode or "interrupt", self.board.now + GRACE)
        elif mode is not None and mode != "interrupt" and task.doom.mode != "force":
            task.doom.mode = mode
        if mode is None:
            self.settle(task, [task.doom.error])
        if engine.sequential:
            self._engines.recall(engine)  # then nothing but this task can be hit
        else:
            self.enforce(engine, task)

    def enforce(self, engine: Engine, task: Task) -> None:
        """Press on a doomed task that its engine has claimed."""
        doom = task.doom
        if doom is None or engine.state is not UP or engine.recalling:
            return
        engine.closed = True
        overdue = self.board.now >= doom.deadline
        if doom.mode == "force" or (overdue and doom.mode == "escalate" and engine.actor is None):
            self._engines.stop(engine, force=True)
        elif not doom.interrupted:
            doom.interrupted = True
            self.board.orders.append((engine.id, Interrupt(task.id)))
        elif overdue:
            self.settle(task, [doom.error])

    def cancel(self, tasks: list[Task], mode: CancelMode, recursive: bool) -> None:
        for task in tasks if recursive else ():
            tasks += task.children or ()
        for task in tasks:
            if task.actor is None or task is not task.actor.creation:
                ending = _WHILE_RUNNING if task.started and mode != "force" else " was cancelled."
                error = wire.failure(TaskCancelledError, task.spec.plan.name + ending)
                # Only `kill` costs an actor its state.
                self.end(task, error, "escalate" if task.actor else mode)
