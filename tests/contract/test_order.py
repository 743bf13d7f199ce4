"""Calls that only come after others: they wait for any kind of end, and take neither value nor failure."""

import os

import pytest
from support import eventually
from support.work import Gate, Tally, echo, held, throw


@pytest.fixture
def later(tmp_path):
    """Only counts who has come."""
    return Gate(tmp_path, "later")


def reason(api, ref):
    rows = [row for row in api.status()["tasks"] if int(row["id"], 16) == int(ref.hex(), 16)]
    return rows[0]["waiting_for"] if rows and rows[0]["state"] == "waiting" else None


@pytest.mark.slow
@pytest.mark.parametrize("end", ["value", "error", "crash", "cancel", "force", "timeout"])
def test_a_call_starts_after_an_end_of_any_kind(api, gate, later, end):
    def first():
        gate.enter()
        if end == "crash":
            os._exit(1)
        return 1 / (end != "error")

    earlier = api.remote(first).options(max_retries=0, timeout=8 if end == "timeout" else None).remote()
    actor = api.remote(Tally).remote()
    refs = [
        api.remote(lambda: later.sign())._submit((), {}, [earlier]),
        actor.call._submit((later.sign,), {}, [earlier]),
    ]
    gate.reached()
    if end in ("cancel", "force"):
        api.cancel(earlier, force=end == "force")
    elif end != "timeout":
        eventually(lambda: [reason(api, ref) for ref in refs] == ["the end of first"] * 2)
        assert not later.visitors
        gate.open()
    api.get(refs, timeout=90)
    assert api.wait([earlier], timeout=0)[0] and len(later.visitors) == 2
    assert api.get(api.remote(echo)._submit((), {"value": 3}, [earlier, api.put(1)])) == 3


def test_it_waits_for_the_last_try_of_every_one(api, gate, later):
    def flaky():
        if later.sign() < 3:
            raise ValueError

    earlier = [api.remote(flaky).options(retry_exceptions=True).remote(), api.remote(held).remote(gate)]
    ref = api.remote(lambda: len(later.visitors))._submit((), {}, earlier)
    eventually(lambda: reason(api, ref) == "the end of held")
    gate.open()
    assert api.get(ref) == 3


def test_a_value_is_not_loaded_and_its_ref_may_be_dropped(api, gate):
    class Unloadable:
        def __reduce__(self):
            return throw, (ValueError(),)

    ref = api.remote(echo)._submit((1,), {}, [api.remote(lambda: gate.enter(Unloadable())).remote()])
    eventually(lambda: reason(api, ref) == "the end of <lambda>")
    gate.open()
    assert api.get(ref) == 1


def test_a_failure_still_crosses_to_a_call_that_also_needs_the_value(api, gate):
    failed = api.remote(lambda: 1 / gate.enter(0)).remote()
    ref = api.remote(echo)._submit((failed,), {}, [failed])
    gate.open()
    with pytest.raises(ZeroDivisionError):
        api.get(ref)


def test_waiting_calls_hold_no_cpu(api, gate):
    earlier = api.remote(held).remote(gate)
    waiting = [api.remote(echo)._submit((index,), {}, [earlier]) for index in range(20)]
    assert api.get(api.remote(echo).remote("free"), timeout=90) == "free"
    assert not api.wait(waiting, timeout=0)[0]
    gate.open()
    assert api.get(waiting) == list(range(20))


def test_an_actors_calls_keep_their_order(api, gate):
    actor, earlier = api.remote(Tally).remote(), api.remote(held).remote(gate)
    assert api.get(actor.add.remote(1)) == 1
    refs = [actor.add._submit((10,), {}, [earlier]), actor.add.remote(100)]
    eventually(lambda: reason(api, refs[0]) == "the end of held")
    gate.open()
    assert api.get(refs) == [11, 111]


def test_a_waiting_call_can_be_cancelled_and_then_holds_nothing_back(api, gate, later):
    actor, earlier = api.remote(Tally).remote(), api.remote(held).remote(gate)
    refs = [api.remote(lambda: later.sign())._submit((), {}, [earlier]), actor.add._submit((10,), {}, [earlier])]
    behind = actor.add.remote(1)
    for ref in refs:
        api.cancel(ref)
        with pytest.raises(api.exceptions.TaskCancelledError):
            api.get(ref, timeout=90)
    assert api.get(behind, timeout=90) == 1
    gate.open()
    assert api.get(actor.add._submit((1,), {}, [earlier])) == 2
    assert not later.visitors


def test_a_task_can_order_its_own_calls(api):
    @api.remote
    def parent():
        failed = api.remote(throw).remote(ValueError())
        return api.get(api.remote(echo)._submit((5,), {}, [failed]))

    assert api.get(parent.remote(), timeout=90) == 5
