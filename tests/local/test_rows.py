"""Tasks that the hub takes in a row leave its records as they would have one by one, whichever of them is odd."""

import pytest
from support.world import FileCounts

from nbparallel._local import wire
from nbparallel._local.hub import rows
from nbparallel._local.hub.scheduler import Scheduler
from nbparallel._runtime import ActorPlan, Demand, Plan

CODE, FIRST, ODD, OTHER, ENGINE = 1, 2, 110, 200, 1
IDS = range(100, 130)
TASK, METHOD = Plan("f", Demand(), max_retries=1), Plan("f", Demand(0), max_retries=1, method="f")


def spec(task, plan=TASK, dependencies=(), parent=0, actor=0):
    return wire.Submit((task,), plan, wire.Payload(), dependencies, CODE, 0, 1, parent, actor)


def report(task, retry=False, **outcome):
    return wire.Done(task, (wire.Payload(summary=str(task), **outcome),), 0, 0.0001, retry)


# name: (what happens once all are queued, how the odd one ends)
CASES = {
    "nothing": (None, {}),
    "an error": (None, {"error": "TaskError"}),
    "a retry": (None, {"error": "TaskError", "retry": True}),
    "a ref in the result": (None, {"refs": (CODE,)}),
    "a result in the store": (None, {"files": ("file",)}),
    "a dropped ref": (lambda s: s.count_refs(0, [-ODD]), {}),
    "a cancel": (lambda s: s.cancel(0, wire.Cancel(ODD, "interrupt", True)), {}),
    "a child": (lambda s: s.submit(ENGINE, spec(OTHER, parent=ODD)), {}),
    "a dependant": (lambda s: s.submit(0, spec(OTHER, dependencies=(ODD,))), {}),
    "a watcher": (lambda s: (s.count_refs(7, [ODD]), s.watch(7, wire.Watch(1, [ODD]))), {}),
    "a wait": (lambda s: s.blocked(ENGINE, wire.Blocked(1, [CODE], 1, False)), {}),
}


def with_a_queue(actor):
    """One engine, which has shown the function to be short and has then been given all the tasks."""
    files = FileCounts()
    scheduler = Scheduler({"CPU": 1.0}, files, most_processes=9, cores=1)
    scheduler.board.now = 1.0
    scheduler.put(0, wire.Put(CODE, wire.Payload(), 1, True))
    if actor:
        scheduler.create_actors(0, wire.CreateActors(0, [(spec(FIRST), actor)]))
    else:
        scheduler.submit(0, spec(FIRST))
    scheduler.schedule()
    scheduler.engine_up(ENGINE)
    scheduler.done(ENGINE, report(FIRST))
    pattern = wire.pattern(METHOD if actor else TASK, CODE, 0, 1, FIRST if actor else 0)
    scheduler.submit_all(0, [wire.Routine(pattern, task, b"%d" % task) for task in IDS])
    scheduler.schedule()
    assert list(scheduler.board.engines[ENGINE].queue) == list(IDS)
    return scheduler, files


def one_by_one(orders):
    messages = wire.decode_work(wire.encode([order for _, order in orders if isinstance(order, wire.ToEngine)]))
    runs = [each for message in messages for each in (message.runs() if isinstance(message, wire.Row) else [message])]
    for run in runs:
        if isinstance(run, wire.Run):
            run.arguments = wire.as_payload(run.arguments)
    return runs, [order for order in orders if not isinstance(order[1], wire.ToEngine)]


def records(actor, happen, ending):
    scheduler, files = with_a_queue(actor)
    board, engine = scheduler.board, scheduler.board.engines[ENGINE]
    if happen:
        happen(scheduler)
    board.now = 2.0
    scheduler.all_done(ENGINE, [report(task, **(ending if task == ODD else {})) for task in IDS[:-5]])
    return {
        "tasks": [(t.id, t.order, t.state, t.missing, t.started, bool(t.parent)) for t in board.tasks.values()],
        "objects": {i: (entry.count, entry.outcome) for i, entry in board.objects.entries.items()},
        "engine": (list(engine.queue), round(engine.load, 9), engine.closed, engine.waits, engine.lease.lent),
        "calls": [list(each.calls) for each in board.actors.values()],
        "said": (one_by_one(board.orders), board.ended, {client: mail for client, mail in board.mail.items() if mail}),
        "files": files.users,
    }


@pytest.mark.parametrize("actor", [None, ActorPlan(), ActorPlan(max_concurrency=50)], ids=["task", "actor", "threads"])
@pytest.mark.parametrize(("happen", "ending"), CASES.values(), ids=CASES)
def test_a_row_ends_as_its_tasks_would_one_by_one(monkeypatch, actor, happen, ending):
    in_a_row = records(actor, happen, ending)
    monkeypatch.setattr(rows, "SHORTEST", 1000)
    assert in_a_row == records(actor, happen, ending)


def test_all_of_a_routine_row_but_its_last_task_is_taken_at_once():
    board = with_a_queue(None)[0].board
    assert rows.finish(board, board.engines[ENGINE], list(map(report, IDS))) == len(IDS) - 1


def test_the_hub_watches_the_clock_only_for_a_queue_or_a_deadline():
    scheduler, _ = with_a_queue(None)
    assert scheduler.watches_clock()
    scheduler.all_done(ENGINE, list(map(report, IDS[:-1])))
    assert not scheduler.watches_clock()
    scheduler.cancel(0, wire.Cancel(IDS[-1], "escalate", True))
    assert scheduler.watches_clock()
