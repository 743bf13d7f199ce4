"""Actors: order, handles, names, lifetime, restarts and overlapping calls."""

import asyncio
import os
import threading
import time

import pytest
from support import eventually, gone
from support.work import Tally, echo, held, throw


@pytest.fixture(scope="module")
def shared(api):
    return api.remote(Tally).remote()


def test_calls_run_in_order(api):
    tally = api.remote(Tally).remote(api.put(10))
    assert api.get([tally.add.remote() for _ in range(700)]) == list(range(11, 711))


def test_order_holds_when_an_argument_is_late(api, shared, gate):
    start = api.get(shared.add.remote(0))
    refs = [shared.add.remote(api.remote(held).remote(gate, 10)), shared.add.remote(1)]
    assert api.wait(refs, timeout=0.1)[0] == []
    gate.open()
    assert api.get(refs) == [start + 10, start + 11]


def test_a_call_that_waits_for_its_argument_does_not_hold_up_other_callers(api, shared):
    start = api.get(shared.add.remote(0))
    through_a_task = api.remote(lambda tally: api.get(tally.add.remote(1)) - start).remote(shared)
    assert api.get(shared.add.remote(through_a_task), timeout=90) == start + 2


def test_an_error_in_a_call_or_its_argument_leaves_the_actor_alive(api, shared):
    start = api.get(shared.add.remote(0))
    refs = [shared.call.remote(throw, KeyError()), shared.add.remote(api.remote(throw).remote(KeyError()))]
    assert api.get(shared.add.remote()) == start + 1
    for ref in refs:
        with pytest.raises(KeyError):
            api.get(ref)


def test_an_actor_holds_a_cpu_only_if_it_asks(api, shared):
    api.get(shared.pid.remote())
    eventually(lambda: api.available_resources().get("CPU") == 2)
    asking = api.remote(Tally).options(num_cpus=1).remote()
    api.get(asking.pid.remote())
    eventually(lambda: api.available_resources().get("CPU") == 1)
    api.kill(asking)
    eventually(lambda: api.available_resources().get("CPU") == 2)


def test_an_actor_waits_for_its_resource(api):
    licensed = api.remote(Tally).options(resources={"licence": 1})
    first = licensed.remote()
    api.get(first.add.remote())
    call = licensed.remote(5).add.remote()
    assert api.wait([call], timeout=0.1)[0] == []
    del first
    assert api.get(call, timeout=90) == 6


def test_gpus_are_handed_out_once(api):
    @api.remote(num_gpus=2)
    class Holder:
        def ids(self):
            return [int(i) for i in api.get_gpu_ids()], os.environ["CUDA_VISIBLE_DEVICES"]

    holders = [Holder.remote(), Holder.remote()]
    (first, visible), (second, _) = api.get([h.ids.remote() for h in holders])
    assert visible == ",".join(map(str, first))
    assert len(first) == len(second) == 2
    assert "GPU" not in api.available_resources()
    del holders
    eventually(lambda: api.available_resources().get("GPU") == 4)


def test_methods_of_every_kind(api):
    class Base:
        def inherited(self):
            return "base"

    @api.remote
    class Kinds(Base):
        def __init__(self):
            return "ignored"

        @api.method(num_returns=2)
        def pair(self):
            return 1, 2

        @staticmethod
        def static(value):
            return value

        @classmethod
        def named(cls):
            return cls.__name__

        def count(self, n):
            yield from range(n)

    kinds = Kinds.remote()
    assert api.get(kinds.pair.remote()) == [1, 2]
    assert api.get(kinds.pair.options(num_returns=1).remote()) == (1, 2)
    assert api.get([kinds.inherited.remote(), kinds.static.remote(3), kinds.named.remote()]) == ["base", 3, "Kinds"]
    assert api.get(list(kinds.count.remote(3))) == [0, 1, 2]


def test_an_actor_lives_as_long_as_a_call(api):
    assert api.get(api.remote(Tally).remote(4).add.remote()) == 5


def test_a_handle_can_be_passed_stored_and_returned_and_the_last_one_ends_the_actor(api):
    tally = api.remote(Tally).remote()
    pid = api.get(tally.pid.remote())
    assert api.get(api.remote(lambda t: api.get(t.add.remote())).remote(tally)) == 1
    stored = api.put({"inside": tally})
    del tally
    back = api.get(api.remote(echo).remote(stored))["inside"]
    del stored
    assert api.get(back.add.remote()) == 2
    del back
    eventually(lambda: gone(pid))


def test_an_actor_made_in_a_task_outlives_the_task(api):
    tally = api.get(api.remote(lambda: api.remote(Tally).remote(7)).remote())
    assert api.get(tally.add.remote()) == 8


def test_a_name_finds_the_actor_until_it_is_killed(api, gate):
    named = api.remote(Tally).options(name="votes")
    tally = named.remote()
    assert api.get(api.get_actor("votes").add.remote(3)) == 3
    assert api.get(named.options(get_if_exists=True).remote(100).add.remote()) == 4
    assert api.get(api.remote(lambda: api.get(api.get_actor("votes").add.remote())).remote()) == 5
    with pytest.raises(ValueError, match="votes"):
        named.remote()
    refs = [tally.call.remote(held, gate), tally.add.remote()]
    (pid,) = gate.reached()
    api.kill(tally)
    for ref in [*refs, tally.add.remote()]:
        with pytest.raises(api.exceptions.RayActorError):
            api.get(ref, timeout=90)
    eventually(lambda: gone(pid))
    with pytest.raises(ValueError, match="votes"):
        api.get_actor("votes")
    assert api.get(named.options(get_if_exists=True).remote(100).add.remote()) == 101


def test_a_detached_actor_outlives_its_handles(api):
    api.get(api.remote(Tally).options(name="kept", lifetime="detached").remote().add.remote())
    found = api.get_actor("kept")
    assert api.get(found.add.remote()) == 2
    api.kill(found)


def test_a_failed_constructor_shows_on_every_call(api):
    @api.remote
    class Broken:
        def __init__(self):
            raise OSError("no such device")

        def ping(self):
            return 1

    broken = Broken.remote()
    for _ in range(2):
        with pytest.raises(api.exceptions.RayActorError, match="no such device"):
            api.get(broken.ping.remote())


def test_a_failed_argument_of_the_constructor_shows_on_calls(api):
    tally = api.remote(Tally).remote(api.remote(throw).remote(OSError("no such file")))
    with pytest.raises(api.exceptions.RayActorError, match="no such file"):
        api.get(tally.add.remote(), timeout=90)


def test_an_actor_restarts_from_its_constructor_up_to_its_limit(api):
    def restarted():
        return api.get_runtime_context().was_current_actor_reconstructed

    def answers():
        try:
            return api.get(tally.add.remote(0))
        except api.exceptions.RayActorError:  # a call can be caught up in the restart
            return None

    tally = api.remote(Tally).options(max_restarts=1).remote(api.put(100))
    assert api.get([tally.add.remote(), tally.call.remote(restarted)]) == [101, False]
    with pytest.raises(api.exceptions.RayActorError):
        api.get(tally.die.remote())
    assert eventually(answers, 90) == 100
    assert api.get(tally.call.remote(restarted))
    for call in (tally.die, tally.add):
        with pytest.raises(api.exceptions.RayActorError):
            api.get(call.remote())


def test_a_call_is_retried_on_the_restarted_actor_if_asked(api, gate, runtime_kind):
    retries = -1 if runtime_kind == "ray" else 1  # Ray also counts the tries that find the actor still restarting
    tally = api.remote(Tally).options(max_restarts=1, max_task_retries=retries).remote()
    ref = tally.call.remote(held, gate, "again")
    gate.reached()
    api.kill(tally, no_restart=False)
    assert len(set(gate.reached(2))) == 2
    gate.open()
    assert api.get(ref) == "again"


@pytest.mark.parametrize("restarts", [0, 1])
def test_an_actor_has_the_environment_of_each_call_even_after_a_restart(api, monkeypatch, restarts):
    tally = api.remote(Tally).options(max_restarts=restarts, max_task_retries=-restarts).remote()
    for colour in ("red", "green", "red"):
        monkeypatch.setenv("COLOUR", colour)
        api.wait([tally.call.remote(api.remote(throw).remote(KeyError()))])  # it ends before it loads anything
        assert api.get(tally.call.remote(os.getenv, "COLOUR")) == colour
        api.status()  # by now the call's end is on record
        assert api.get(tally.call.remote(os.getenv, "COLOUR")) == colour
    if restarts:
        first = api.get(tally.pid.remote())
        api.kill(tally, no_restart=False)
        eventually(lambda: api.get(tally.pid.remote()) != first, 90)
        assert api.get(tally.call.remote(os.getenv, "COLOUR")) == "red"


def test_a_queued_call_can_be_cancelled(api, shared, gate):
    start = api.get(shared.add.remote(0))
    shared.call.remote(held, gate)
    cancelled, kept = shared.add.remote(api.remote(held).remote(gate, 100)), shared.add.remote(1)
    api.cancel(cancelled)
    with pytest.raises(api.exceptions.TaskCancelledError):
        api.get(cancelled, timeout=90)
    gate.open()
    assert api.get(kept) == start + 1


def test_a_call_that_sleeps_is_interrupted_and_the_actor_goes_on(api, shared, gate):
    start = api.get(shared.add.remote(0))
    sleeping = shared.call.remote(lambda: (gate.sign(), time.sleep(1000)))
    gate.reached()
    api.cancel(sleeping)
    assert api.get(shared.add.remote(1), timeout=90) == start + 1
    with pytest.raises(api.exceptions.TaskCancelledError):
        api.get(sleeping)


def test_an_interrupt_that_lands_in_a_destructor_comes_again(api, shared, gate):
    class Slow:
        def __del__(self):
            gate.enter()

    def sleep_after_a_destructor():
        Slow()
        time.sleep(1000)

    start = api.get(shared.add.remote(0))
    sleeping = shared.call.remote(sleep_after_a_destructor)
    gate.reached()
    api.cancel(sleeping)
    assert api.get(shared.add.remote(1), timeout=90) == start + 1


def test_max_concurrency_overlaps_that_many_calls(api, gate):
    @api.remote(max_concurrency=3)
    class Meeting:
        def __init__(self):
            self.barrier = threading.Barrier(3)

        def join(self):
            gate.enter()
            return self.barrier.wait(60)

    meeting = Meeting.remote()
    refs = [meeting.join.remote() for _ in range(6)]
    gate.reached(3)
    api.wait(refs, timeout=0.1)
    assert len(gate.visitors) == 3
    gate.open()
    assert sorted(api.get(refs)) == [0, 0, 1, 1, 2, 2]


def test_async_methods_overlap_await_refs_stream_and_can_be_cancelled(api):
    @api.remote
    class Door:
        def __init__(self):
            self.event = asyncio.Event()

        async def enter(self):
            await self.event.wait()
            return "in"

        def open(self):
            self.event.set()

        async def fetch(self, refs):
            return await refs[0]

        async def count(self):
            for number in range(2):
                yield number

    door = Door.remote()
    waiting, cancelled = door.enter.remote(), door.enter.remote()
    assert api.get(door.fetch.remote([api.remote(echo).remote(4)])) == 4
    assert api.get(list(door.count.remote())) == [0, 1]
    api.cancel(cancelled)
    with pytest.raises(api.exceptions.TaskCancelledError):
        api.get(cancelled, timeout=90)
    door.open.remote()
    assert api.get(waiting, timeout=90) == "in"


def test_an_actor_knows_itself(api, shared):
    def look():
        context = api.get_runtime_context()
        return context.get_actor_id(), context.current_actor

    actor_id, handle = api.get(shared.call.remote(look))
    assert handle == shared
    assert actor_id in [actor["id"] for actor in api.status()["actors"] if actor["state"] == "alive"]
