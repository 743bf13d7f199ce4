"""What the monitor tells the panel, and what a click does, on a real runtime."""

import json
import os
import time

import numpy as np
import pytest
from support import eventually

import nbparallel as nbp
from nbparallel import _runtime, tune
from nbparallel._monitor import limits, timeline
from nbparallel._monitor.events import CellRun, Output, Span, TaskEnded
from nbparallel._panel import reporter
from nbparallel.exceptions import ActorDiedError, TaskCancelledError


@pytest.fixture
def fresh():
    with nbp.init(num_cpus=2, object_store_memory=3_000_000):
        yield _runtime.current


def ask(kind="update", **fields):
    return json.loads(reporter.ask(json.dumps({"ask": kind, **fields}).encode()))


def click(kind, **fields):
    return ask(kind, runtime=ask()["summary"]["runtime"], **fields)


def group(name):
    return next((row for row in ask()["groups"] if row["name"] == name), {})


@nbp.remote
def forever(*_):
    time.sleep(600)


@nbp.remote
def quick(*_):
    return 1


@nbp.remote
class Keeper:
    def ping(self):
        return 1


def test_with_no_runtime_the_answer_is_empty_and_none_starts():
    assert ask() == {} and not nbp.is_initialized()


@pytest.mark.slow
def test_an_update_stays_under_100_kb_with_100_000_tasks_and_10_000_objects(fresh):
    objects = [nbp.put(bytes(index % 500)) for index in range(10_000)]
    nbp.get([quick.remote() for _ in range(30_000)])
    held_up = [forever.remote() for _ in range(70_000)]
    late = quick.remote(held_up[0])
    wide = "\N{SNOWMAN}\x01" * 5000
    for number in range(1, 400):
        fresh.emit(CellRun(number, number, "c" * 36, wide[:80]))
        fresh.emit(Output(0, number, "stdout", wide + "\n", 1))
        fresh.emit(Span(f"{number}{wide}", number % 50, time.time() - number / 9, time.time(), {}))
    failing = nbp.remote(num_cpus=0)(lambda number: int(f"{number}{wide}"))
    nbp.wait([failing.options(name=f"{n}{wide}").remote(n) for n in range(4)], num_returns=4)

    answer = reporter.ask(b'{"ask": "update", "final": true}')
    update = json.loads(answer)
    assert len(answer) < 100_000
    assert all(update[table] for table in ("groups", "tasks", "failures", "bars", "engines", "objects", "logs"))
    totals = update["summary"]["tasks"]
    assert (totals["finished"], totals["running"] + totals["waiting"]) == (30_000, 70_001)
    assert update["summary"]["store"]["objects"] == len(objects)
    assert group("quick")["reason"] == "the result of forever" and late


def test_progress_and_the_reason_to_wait_are_by_function(fresh):
    nbp.get(quick.remote())
    refs = [forever.remote() for _ in range(5)]
    eventually(lambda: group("forever").get("running") == 2)
    assert group("forever")["waiting"] == len(refs) - 2
    assert group("quick")["finished"] == 1
    eventually(lambda: group("forever")["reason"] == "1 CPU, held by forever")


def test_equal_failures_make_one_row_with_the_traceback(fresh):
    @nbp.remote
    def divide(by):
        return 1 / by

    nbp.wait([divide.remote(by) for by in (0, 0, 0, "x")], num_returns=4)
    failures = {row["error"].splitlines()[-1].partition(":")[0]: row for row in ask()["failures"]}
    assert {name: row["count"] for name, row in failures.items()} == {"ZeroDivisionError": 3, "TypeError": 1}
    assert "return 1 / by" in failures["TypeError"]["error"]


def test_one_fault_makes_one_failure_headed_by_the_start_of_its_message(fresh):
    @nbp.remote
    def check():
        raise ValueError("the cause\nand some advice")

    cause = check.remote()
    nbp.wait([quick.remote(cause), quick.remote(cause)], num_returns=2)
    update = ask(final=True)
    assert [row["headline"] for row in update["failures"]] == ["ValueError: the cause"]
    first, second = update["groups"]
    assert (first["name"], first["failed"], second["skipped"], second["needs"]) == ("check", 1, 2, "check")


def test_a_search_is_one_row_with_no_actor_and_cancels_by_trial_or_as_a_whole(fresh, tmp_path):
    def train(config):
        yield {"score": config["x"]}
        time.sleep(600 if config["x"] else 0)

    results = tune.run(train, {"x": tune.grid_search(range(6))}, name="s", local_dir=tmp_path, verbose=0, wait=False)
    eventually(lambda: [group("train s").get(state) for state in ("finished", "running", "waiting")] == [1, 2, 3])
    update = eventually(lambda: (found := ask(final=True))["tasks"] and found)
    assert len(update["groups"]) == 1 and update["actors"] == [] and "nbparallel:" not in json.dumps(update)
    click("cancel", task=update["tasks"][0]["id"])
    eventually(lambda: [group("train s").get(state) for state in ("cancelled", "running")] == [1, 2])
    click("cancelgroup", name="train s", origin=0)
    assert sorted(trial.status for trial in results.wait().trials) == [
        *["CANCELLED"] * 3,
        "TERMINATED",
    ]  # no more start
    eventually(lambda: group("train s").get("cancelled") == 5)
    assert ask()["failures"] == []


def test_cancel_ends_one_task_or_one_group_and_nothing_else(fresh):
    doomed, other = [forever.remote() for _ in range(200)], forever.options(name="other").remote()
    assert click("cancel", task=doomed[0].hex()) == {}
    with pytest.raises(TaskCancelledError):
        nbp.get(doomed[0])
    assert nbp.wait(doomed[1:], timeout=0)[0] == []
    click("cancelgroup", name="forever", origin=0)
    eventually(lambda: group("forever").get("cancelled") == 200)
    eventually(lambda: group("other").get("running"))
    assert nbp.wait([other], timeout=0)[0] == []


def test_kill_ends_the_actor_for_good(fresh):
    keeper = Keeper.options(max_restarts=3).remote()
    nbp.get(keeper.ping.remote())
    click("kill", actor=ask()["actors"][0]["id"])
    with pytest.raises(ActorDiedError):
        nbp.get(keeper.ping.remote())


def test_a_click_meant_for_an_earlier_runtime_does_nothing(fresh):
    keeper = Keeper.remote()
    assert "has ended" in ask("kill", runtime="an earlier one", actor=ask()["actors"][0]["id"])["error"]
    assert nbp.get(keeper.ping.remote()) == 1


@pytest.mark.parametrize("request_", [b"", b"\xff", b"[]", b'{"ask": "dance"}', b'{"ask": "update", "sections": 3}'])
def test_a_bad_request_is_refused_and_the_runtime_goes_on(fresh, request_):
    assert "no request of the panel's" in json.loads(reporter.ask(request_))["error"]
    assert nbp.get(quick.remote()) == 1


def test_only_the_sections_and_the_log_entries_that_are_asked_for_come(fresh):
    say = nbp.remote(lambda text: print(text))
    nbp.get(say.remote("first"))
    seen = ask()["logs"][0][0]
    nbp.get(say.remote("second"))
    update = ask(sections=["logs"], logs_after=seen)
    assert [entry[3] for entry in update["logs"]] == ["second\n"]
    assert set(update) == {"summary", "logs", "cells"}


def test_spilled_objects_and_their_holders_are_shown(fresh):
    refs = [nbp.put(np.zeros(250_000)) for _ in range(2)]
    task = forever.remote(refs[1])
    update = ask(final=True)
    assert update["summary"]["store"]["spilled"] >= 2_000_000
    rows = {int(row["id"], 16): row for row in update["objects"]}
    assert [rows[ref._id]["where"] for ref in refs] == ["memory", "disk"]
    assert rows[refs[0]._id]["holders"] == ["kernel"] and "tasks or objects" in rows[refs[1]._id]["holders"]
    assert rows[refs[0]._id]["type"] == "ndarray (250000,) float64" and task


def test_our_own_calls_are_not_shown(fresh):
    nbp.get(quick.options(name="nbparallel:report").remote())
    running = forever.options(name="nbparallel:verdicts").remote()
    assert "nbparallel:" not in json.dumps([ask(), nbp.status()["tasks"], nbp.timeline()]) and running


def test_the_link_for_the_server_goes_with_the_runtime_and_dead_ones_are_swept(tmp_path):
    (tmp_path / "kernel-killed.json.nbparallel").symlink_to(tmp_path / "gone")
    with nbp.init(num_cpus=1):
        _runtime.current.query("advertise", connection_file=str(tmp_path / "kernel-1.json"))
        assert [(link.name, link.is_socket()) for link in tmp_path.iterdir()] == [("kernel-1.json.nbparallel", True)]
    assert os.listdir(tmp_path) == []


def test_fitting_cuts_the_long_tables_and_spares_the_short():
    fitted = limits.fit({"long": ["x" * 97] * 1000, "short": ["y" * 97] * 3, "also long": ["z" * 97] * 500}, 2300)
    assert {name: len(rows) for name, rows in fitted.items()} == {"short": 3, "long": 10, "also long": 10}


def test_a_dear_result_is_reused_for_as_long_as_its_share_demands():
    calls = []
    paced = limits.Paced(lambda: calls.append(sum(range(500_000))))
    for share in (1e-9, 1e-9, 1e9):
        paced.get(share)
    assert len(calls) == 2


def test_a_dense_timeline_is_merged_but_keeps_every_task_and_the_one_failure():
    states = ["failed" if n == 777 else "finished" for n in range(20_000)]
    ended = [TaskEnded(n, "f", 1, state, 1 + n % 2, n / 1e3, (n + 1) / 1e3, "") for n, state in enumerate(states)]
    bars = timeline.draw(ended, [], [], now=9999)
    assert len(bars) < 300 and sum(bar.count for bar in bars) == 20_000
    assert [(bar.start, bar.count) for bar in bars if bar.kind == "failed"] == [(0.777, 1)]
