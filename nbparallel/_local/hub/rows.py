"""The tasks of a burst, taken a row at a time.

One by one, a small task costs the hub as much as it costs its engine, and most of that is asking about cases that do
not arise. So *routine* tasks that come in a row are recorded, and later ended, in one pass. A routine task comes from
the kernel, has one result and no `max_calls`, waits for nothing, and has no ref or file in its arguments. Anything
unusual hands it back to `Tasks`: an error, a cancel, a child, a dependant, a result in the store.

Each function leaves the board as `Tasks` would have, one task at a time.
"""

from __future__ import annotations

import operator

from ..._monitor.events import TaskEnded
from .. import wire
from .objects import Entry
from .state import DONE, Board, Engine, Task
from .tasks import needed_objects

SHORTEST = 8  # messages; fewer are quicker one by one

# What the tasks of a row have in common.
kin_of = operator.attrgetter(
    "plan", "code", "surroundings", "origin", "actor", "parent", "dependencies", "after", "arguments.refs",
    "arguments.files",
)  # fmt: skip


def is_routine(client: int, spec: wire.Submit) -> bool:
    is_tied = spec.parent or spec.dependencies or spec.after or spec.arguments.refs or spec.arguments.files
    return client == wire.KERNEL and not is_tied and spec.plan.returns == 1 and not spec.plan.max_calls


def add(board: Board, specs: list[wire.Submit]) -> list[Task]:
    """As `Tasks.add`, for routine tasks of one kin."""
    first, objects = specs[0], board.objects
    kin, origin, name = kin_of(first), first.origin, first.plan.name
    tasks = [Task(spec.ids[0], spec, order, 0, kin) for spec, order in zip(specs, board.serial, strict=False)]
    ids = [task.id for task in tasks]
    board.tasks.update(zip(ids, tasks, strict=True))
    objects.entries.update({task.id: Entry(wire.KERNEL, origin, name, False, 1, None, task) for task in tasks})
    objects.held[wire.KERNEL].update(dict.fromkeys(ids, 1))
    objects.retain(needed_objects(first), times=len(tasks))
    return tasks


def finish(board: Board, engine: Engine, reports: list[wire.Done]) -> int:
    """As `Tasks.finish`, for as many of the first reports as are routine and of one kin. Returns their number.

    It leaves the last report alone, since the end of that task may leave the engine idle.
    """
    queue, tasks, entries = engine.queue, board.tasks, board.objects.entries
    first = engine.head
    if first is None or first.kin is None or first.id != reports[0].task or not engine.sequential or engine.waits:
        return 0
    kin, spec, count = first.kin, first.spec, 0
    name, origin = spec.plan.name, spec.origin
    held, mail = board.objects.held[wire.KERNEL], board.mail[wire.KERNEL]
    for report in reports[:-1]:
        task, outcome, entry = queue.get(report.task), report.outcomes[0], entries.get(report.task)
        if task is None or (task.kin is not kin and task.kin != kin) or task.doom or task.children:
            break
        if outcome.error or outcome.refs or outcome.files:
            break
        if entry is not None:
            if entry.dependants or entry.watchers:
                break
            entry.outcome, entry.producer = outcome, None
            if task.id in held:
                mail.append(wire.Resolved(task.id, outcome))
        del queue[task.id], tasks[task.id]
        task.state, task.engine, task.settled = DONE, None, True
        engine.load -= task.cost
        board.ended.append(TaskEnded(task.id, name, origin, "finished", engine.id, report.start, report.end, ""))
        count += 1
    if count:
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
