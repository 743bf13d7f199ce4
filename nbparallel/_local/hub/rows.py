"""The tasks of a burst, taken a row at a time.

One by one, a small task costs the hub as much as it costs its engine, and most of that is asking about cases that do
not arise. So *routine* tasks that come in a row are recorded, and later ended, in one pass. A routine task comes from
the kernel, has one result, waits for nothing, and has no ref or file in its arguments. Those of a row differ only in
their ids and arguments, and share the rest as their *pattern*. Anything unusual hands a task back to `Tasks`: an error,
a cancel, a child, a dependant, a result in the store.

Each function leaves the board as `Tasks` would have, one task at a time. A task that has left it is not updated.
"""

from __future__ import annotations

from collections import deque

from ..._monitor.events import TaskEnded
from .. import wire
from .objects import Entry
from .state import READY, Board, Engine, ReadyQueue, Task
from .tasks import needed_objects

SHORTEST = 8  # messages; fewer are quicker one by one


def can_add(board: Board, spec: wire.Submit) -> bool:
    if actor := board.actors.get(spec.actor):
        return actor.death is None and actor.plan.sequential
    return not spec.actor and not spec.plan.max_calls


def add(board: Board, spec: wire.Submit, row: list[wire.Routine]) -> None:
    """As `Scheduler.submit`, for tasks of one pattern."""
    actor = board.actors.get(spec.actor)
    objects, origin, name, kernel = board.objects, spec.origin, spec.plan.name, wire.KERNEL
    ids = [message.id for message in row]
    numbered = zip(row, board.serial, strict=False)
    tasks = [Task(message.id, spec, message.arguments, order, READY, actor) for message, order in numbered]
    entries = [Entry(kernel, origin, name, False, 1, None, task) for task in tasks]
    board.tasks.update(zip(ids, tasks, strict=True))
    objects.entries.update(zip(ids, entries, strict=True))
    objects.held[kernel].update(dict.fromkeys(ids, 1))
    objects.retain(needed_objects(spec), times=len(tasks))
    if actor is None:
        board.ready.setdefault(spec.plan.demand, ReadyQueue()).add_newest(tasks)
    else:
        actor.calls.update(zip(ids, tasks, strict=True))
        actor.lanes.setdefault(kernel, deque()).extend(tasks)
        board.stirred[actor.id] = actor


def finish(board: Board, engine: Engine, reports: list[wire.Done]) -> int:
    """As `Tasks.finish`, for as many of the first reports as are routine and of one pattern. Returns their number.

    It leaves the last report alone, since the end of that task may leave the engine idle.
    """
    queue, tasks, entries = engine.queue, board.tasks, board.objects.entries
    first = engine.head
    if first is None or not first.spec.is_pattern or first.id != reports[0].task or engine.waits:
        return 0
    spec, count, load, ended = first.spec, 0, engine.load, board.ended
    name, origin, where = spec.plan.name, spec.origin, engine.id
    held, mail = board.objects.held[wire.KERNEL], board.mail[wire.KERNEL]
    for report in reports[:-1]:
        number = report.task
        task, outcome, entry = queue.get(number), report.outcomes[0], entries.get(number)
        if task is None or task.spec is not spec or task.doom or task.children:
            break
        if outcome.error or outcome.refs or outcome.files:
            break
        if entry is not None:
            if entry.dependants or entry.watchers:
                break
            entry.outcome, entry.producer = outcome, None
            if number in held:
                mail.append(wire.Resolved(number, outcome))
        del queue[number], tasks[number]
        load -= task.cost
        ended.append(TaskEnded(number, name, origin, "finished", where, report.start, report.end, ""))
        count += 1
    if count:
        engine.load = load
        _move_on(board, engine, reports[:count])
        board.objects.release(needed_objects(spec), times=count)
    return count


def _move_on(board: Board, engine: Engine, ended: list[wire.Done]) -> None:
    engine.closed = False
    if (head := engine.head) is not None:
        head.started = board.now
    if (actor := engine.actor) is not None:
        board.stirred[actor.id] = actor
        for report in ended:
            del actor.calls[report.task]
