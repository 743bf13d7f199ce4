"""Finding tasks that can never start, because what they need is held by something waiting for them."""

from __future__ import annotations

from collections.abc import Iterator

from ... import _words
from ...exceptions import DeadlockError, EngineLimitError
from .. import wire
from .state import UP, Board, Engine, Task


def find_victims(board: Board) -> list[tuple[Task, wire.Payload]]:
    """Tasks to fail so that one deadlocked engine can go on.

    Suppose that every blocked engine is stuck, then clear each whose wait could end even so.
    """
    crowded = len(board.busy) >= board.engine_limit and all(e.waits for e in board.busy.values())
    stuck = {
        engine: wait
        for engine in board.engines.values()
        for wait in engine.waits.values()
        if engine.state is UP and (wait.strict or (crowded and engine.actor is None))
    }
    while stuck:
        causes = dict(_cannot_start(board, list(stuck)))
        held_up = _held_up(board, [*causes, *(e.head for e in stuck if e.head is not None)])
        cleared = [e for e, wait in stuck.items() if _may_end(board, wait, held_up)]
        if not cleared:
            for wait in reversed(stuck.values()):
                if victims := [(t, causes[t]) for t in _needed(board, wait.ids) if t in causes]:
                    return victims
            return _break_cycle(board, list(stuck.values()), held_up)
        for engine in cleared:
            del stuck[engine]
    return []


def _break_cycle(board: Board, waits: list[wire.Blocked], held_up: set[Task]) -> list[tuple[Task, wire.Payload]]:
    """Nothing lacks a resource, so these wait for each other's results."""
    if all(wait.strict for wait in waits):
        for task in _needed(board, waits[-1].ids):
            if task in held_up:
                text = f"{task.spec.plan.name} can never finish: it waits for a task that is waiting for it."
                return [(task, wire.failure(DeadlockError, text))]
    return []


def _cannot_start(board: Board, stuck: list[Engine]) -> Iterator[tuple[Task, wire.Payload]]:
    # Whoever made a placement group may yet remove it, so what it holds counts as free for others.
    left = board.ledger.with_only([engine.lease for engine in stuck if engine.lease], holds_reservations=False)

    def starved(task: Task, lacking: dict[str, float]) -> wire.Payload:
        holders = {
            engine.actor.label if engine.actor else engine.head.spec.plan.name if engine.head else "?"
            for engine in stuck
            if engine.lease and lacking.keys() & engine.lease.demand.amounts().keys()
        }
        return wire.failure(
            DeadlockError,
            f"{task.spec.plan.name} needs {_words.amounts(lacking)}, held by {', '.join(sorted(holders))}, "
            "which is waiting for it. Ask for less in one of them, or pass the ref on instead of waiting.",
        )

    crowded = sum(engine.actor is None for engine in stuck) >= board.engine_limit
    for demand, queue in board.ready.items():
        if crowded:
            error = wire.failure(
                EngineLimitError,
                f"{queue.first().spec.plan.name} needs an engine, but {board.engine_limit} tasks, the limit, "
                "are already waiting for other tasks. Is there a recursion that does not end?",
            )
        elif lacking := left.lacking([demand]):
            error = starved(queue.first(), lacking)
        else:
            continue
        yield from ((task, error) for task in queue.tasks.values())
    for group in board.groups:
        if lacking := left.lacking([actor.creation.spec.plan.demand for actor in group]):
            yield from ((actor.creation, starved(actor.creation, lacking)) for actor in group)
    for engine in stuck:
        for task in engine.actor.calls.values() if engine.actor else ():
            if task is not engine.head and engine.actor:
                text = (
                    f"{task.spec.plan.name} can never run: its actor, {engine.actor.label}, is in a call that "
                    "is waiting for it. Call the method directly, or give the actor max_concurrency."
                )
                yield task, wire.failure(DeadlockError, text)


def _held_up(board: Board, tasks: list[Task]) -> set[Task]:
    """These tasks, and all that wait for them."""
    found = set(tasks)
    while tasks:
        task = tasks.pop()
        later = list(task.actor.calls.values()) if task.actor and task is task.actor.creation else []
        for entry in filter(None, map(board.objects.entries.get, task.results)):
            later += (entry.dependants or {}).values()
        tasks += set(later) - found
        found.update(later)
    return found


def _may_end(board: Board, wait: wire.Blocked, held_up: set[Task]) -> bool:
    entries = map(board.objects.entries.get, wait.ids)
    hopeful = (e is None or e.producer not in held_up or bool(e.stream and e.stream.produced) for e in entries)
    return sum(hopeful) >= wait.count


def _needed(board: Board, ids: list[int]) -> list[Task]:
    """The unfinished tasks that these objects come from, directly or not."""
    ids, found = list(ids), dict[Task, None]()
    while ids:
        entry = board.objects.entries.get(ids.pop())
        if entry is not None and entry.producer is not None and entry.producer not in found:
            found[entry.producer] = None
            ids += [*entry.producer.spec.dependencies, *entry.producer.spec.after, entry.producer.spec.actor]
    return list(found)
