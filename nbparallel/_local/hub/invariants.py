"""What must hold of the scheduler after every `schedule`. Only tests ask."""

from __future__ import annotations

from collections import Counter

from .resources import Ledger
from .state import ASSIGNED, CELLS, DONE, HELD, READY, STOPPING, UP, WAITING, Board
from .tasks import needed_objects


def check(board: Board) -> None:
    _check_counts(board)
    _check_tasks(board)
    _check_engines(board)


def _check_counts(board: Board) -> None:
    entries, expected = board.objects.entries, Counter[int]()
    for held in board.objects.held.values():
        expected.update(held)
    specs = [t.spec for t in board.tasks.values() if t.actor is None or t is not t.actor.creation]
    for spec in specs + [actor.creation.spec for actor in board.actors.values() if actor.holds_arguments]:
        expected.update([*filter(None, needed_objects(spec)), *spec.arguments.refs])
    expected.update(a.id for a in board.actors.values() if a.plan.detached and a.death is None)
    for entry in entries.values():
        expected.update(entry.outcome.refs if entry.outcome else ())
        expected.update(entry.stream.items.values() if entry.stream else ())
        assert (entry.outcome is None) == (entry.producer is not None), "an object that nothing will resolve"
        assert entry.producer is None or entry.producer.state is not DONE
    assert dict(expected) == {object_id: entry.count for object_id, entry in entries.items()}


def _check_tasks(board: Board) -> None:
    queued = {task for queue in board.ready.values() for task in queue.tasks.values()}
    assert queued == {t for t in board.tasks.values() if t.state is READY and t.actor is None}
    for task in board.tasks.values():
        assert task.state is not DONE
        assert (task.state is ASSIGNED) == (task.engine is not None)
        assert task.engine is None or task.engine.queue[task.id] is task
        if task.doom is None:
            pending = {i for i in task.spec.dependencies if board.objects.entries[i].outcome is None}
            earlier = {i for i in task.spec.after if board.objects.entries[i].outcome is None}
            assert task.missing == len(pending | earlier)
            assert task.state is WAITING or not earlier, "a task has gone ahead of one that it comes after"
        assert task.state is not WAITING or task.missing
        assert task.state is not READY or not task.missing
    assert all(board.tasks.get(i) is task for actor in board.actors.values() for i, task in actor.calls.items())
    for demand, queue in board.ready.items():
        assert queue.first().order == min(queue.tasks)
        assert len(board.busy) >= board.engine_limit or not board.ledger.offer(demand), "a slot is unused"


def _ledgers(ledger: Ledger) -> list[Ledger]:
    return [ledger, *(inner for bundles in ledger.reserved.values() for _, inner in bundles)]


def _check_engines(board: Board) -> None:
    engines = board.engines.values()
    leases = [*(e.lease for e in engines if e.lease), *board.job_leases.values()]
    expected = board.ledger.with_only(leases, holds_reservations=True)
    for ours, theirs in zip(_ledgers(board.ledger), _ledgers(expected), strict=True):
        assert (ours.free, ours.cards) == (theirs.free, theirs.cards)
        assert min([0, *ours.cards, *(n for name, n in ours.free.items() if name != "CPU")]) == 0
    idle = [engine for kind in board.idle.values() for engine in kind]
    assert set(board.busy.values()) == {e for e in engines if e.lease and e.actor is None}
    assert set(idle) == {e for e in engines if not e.lease and e.state is not STOPPING}
    for engine in engines:
        assert all(task.engine is engine and task.id in board.tasks for task in engine.queue.values())
        assert engine.lease or not engine.queue
        assert engine.state is not UP or engine.head is None or engine.head.started, "its deadlines are not watched"
        assert not (engine.warming and engine.lease), "work waits for an import"
        assert not engine.warmed or engine.kind == CELLS
        assert engine.queue or engine.actor or not engine.lease or engine.state is STOPPING
        assert len(engine.queue) < 2 or not engine.kind.spare_threads, "its threads were counted before it could start"
        assert all(t.spec.plan.demand.spare_threads == engine.kind.spare_threads for t in engine.queue.values())
    assert sum(bool(e.warming) for e in engines if e.state is not STOPPING) <= 1
    if (first := board.first_choice) is not None:
        assert first in engines and first.kind == CELLS and first.state is not STOPPING
    for card in range(len(expected.cards)):
        users = [e for e in engines if card in e.kind.gpus and e.state is not HELD]
        assert len(users) < 2 or all(e.kind.shares_gpu for e in users), "two processes have one whole GPU"
