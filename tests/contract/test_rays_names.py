"""What programs for Ray use beyond plain tasks and actors: namespaces, groups, ways to end, and `util`.

They share one file, since each file starts a node of its own on Ray.
"""

import asyncio
import io
import multiprocessing
import os
import threading
from unittest import mock

import joblib
import pytest
from support import eventually
from support.work import Tally, add, echo, held, pid, throw

from nbparallel import exceptions, util
from nbparallel._execution import context
from nbparallel.actor import exit_actor
from nbparallel.experimental import tqdm_ray
from nbparallel.util.joblib import register_ray
from nbparallel.util.multiprocessing import Pool
from nbparallel.util.queue import Empty, Full, Queue
from nbparallel.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy


@pytest.fixture(scope="module", params=["local", pytest.param("ray", marks=pytest.mark.slow)])
def runtime_kind(request):
    """Nothing here depends on how a local engine is started."""
    return request.param


@pytest.fixture(scope="module")
def tallies(api):
    """Two actors of one name."""
    named = api.remote(Tally).options(name="tally", get_if_exists=True)
    return named.remote(1), named.options(namespace="other").remote(2)


def test_a_name_belongs_to_its_namespace(api, tallies):
    def totals():
        return [api.get(api.get_actor("tally", space).add.remote(0)) for space in (None, "other")]

    assert totals() == api.get(api.remote(totals).remote()) == [1, 2]
    assert util.list_named_actors() == ["tally"]
    assert {"name": "tally", "namespace": "other"} in util.list_named_actors(all_namespaces=True)
    with pytest.raises(ValueError, match="No living actor"):
        api.get_actor("tally", namespace="third")
    with pytest.raises(exceptions.ActorAlreadyExistsError):
        api.remote(Tally).options(name="tally", namespace="other").remote()


def test_an_actor_pool_gives_results_in_order_or_as_they_come(api, tallies, gate):
    pool = util.ActorPool(tallies)
    assert list(pool.map(lambda actor, n: actor.call.remote(add, n, n), range(5))) == [0, 2, 4, 6, 8]
    pool.submit(lambda actor, value: actor.call.remote(held, gate, value), "slow")
    pool.submit(lambda actor, error: actor.call.remote(throw, error), KeyError())
    with pytest.raises(TimeoutError):
        pool.get_next(timeout=0)
    with pytest.raises(KeyError):
        pool.get_next_unordered()
    assert pool.pop_idle() in tallies and not pool.has_free()
    gate.open()
    assert (pool.get_next(), pool.has_next()) == ("slow", False)


@pytest.mark.parametrize("way", ["last handle", "exit_actor"])
def test_an_actor_tidies_up_as_it_ends(api, gate, way):
    @api.remote(max_restarts=1)
    class Tidy:
        def __init__(self):
            self.read = "an attribute"

        def read(self):
            return self.read

        def leave(self):
            exit_actor()

        def __ray_shutdown__(self):
            gate.sign()

    actor = Tidy.remote()
    assert api.get(actor.read.remote()) == "an attribute" and not gate.visitors
    if way == "exit_actor":
        for ref in (actor.leave.remote(), actor.read.remote()):
            with pytest.raises(exceptions.RayActorError):
                api.get(ref)
    else:
        del actor
    assert len(gate.reached()) == 1


@pytest.mark.parametrize("kind", ["threads", "async"])
def test_a_full_concurrency_group_holds_up_no_other(api, gate, kind):
    class Threads:
        def call(self, function, *args):
            return function(*args)

    class Async:
        async def call(self, function, *args):
            return function(*args)

    actor = api.remote(concurrency_groups={"io": 1})(Threads if kind == "threads" else Async).remote()
    slow = [actor.call.options(concurrency_group="io").remote(held, gate, n) for n in range(2)]
    gate.reached()
    assert api.get(actor.call.remote(echo, 3), timeout=60) == 3 and len(gate.visitors) == 1
    gate.open()
    assert api.get(slow) == [0, 1]
    with pytest.raises(ValueError, match=r"'oi'.*\['io'\]"):
        actor.call.options(concurrency_group="oi")


def test_a_generator_keeps_what_it_yielded_before_its_error(api):
    @api.remote
    def grow(count):
        items = []
        for n in range(count):
            items.append(n)
            yield items
        if count == 2:
            raise KeyError("later")

    assert api.get(grow.options(num_returns=1).remote(1)) == [0]
    fixed = grow.options(num_returns=3).remote(2)
    dynamic = list(api.get(grow.options(num_returns="dynamic").remote(2)))
    for refs in (fixed, dynamic):
        assert api.get(refs[:2]) == [[0], [0, 1]]
        with pytest.raises(KeyError):
            api.get(refs[2])
    with pytest.raises(ValueError, match="yielded 1 values"):
        api.get(grow.options(num_returns=2).remote(1)[1])


def test_errors_are_caught_as_rays_programs_catch_them(api, gate):
    class Sealed(Exception):
        def __init_subclass__(cls):
            raise TypeError("sealed")

    @api.remote
    class Sleeper:
        async def nap(self):
            gate.sign()
            await asyncio.sleep(90)

    running = (sleeper := Sleeper.remote()).nap.remote()
    gate.reached()
    api.cancel(running)
    for ref, kind in [(api.remote(throw).remote(Sealed()), Sealed), (running, exceptions.TaskCancelledError)]:
        with pytest.raises(exceptions.RayTaskError) as caught:
            api.get(ref)
        assert isinstance(caught.value, kind)
    assert api.get(sleeper.__ray_ready__.remote())


def test_a_placement_group_keeps_its_resources_for_its_own_work(api, gate):
    group = util.placement_group([{"CPU": 1, "licence": 1}], name="first")
    assert api.get(group.ready()) == group == util.get_placement_group("first")
    second = util.placement_group([{"licence": 1}])
    outside = api.remote(resources={"licence": 1}, num_cpus=0)(echo).remote("outside")
    inside = api.remote(scheduling_strategy=PlacementGroupSchedulingStrategy(group, 0, True))

    def of_child():
        return api.get(api.remote(util.get_current_placement_group).remote())

    assert api.get(inside(of_child).remote()) == group
    with pytest.raises(exceptions.ResourceError, match="does not fit bundle 0"):
        inside(echo).options(num_cpus=2).remote(0)
    actor = inside(Tally).options(resources={"licence": 1}).remote()
    call = actor.call.remote(held, gate)
    gate.reached()
    assert not api.wait([outside], timeout=0)[0] and util.placement_group_table(second)["state"] == "PENDING"
    util.remove_placement_group(group)
    with pytest.raises(exceptions.RayActorError):
        api.get(call)
    assert second.wait(60)
    util.remove_placement_group(second)
    assert api.get(outside, timeout=60) == "outside"
    eventually(lambda: api.available_resources().get("CPU") == 2)


def test_work_goes_to_the_node_that_it_names(api):
    (node,) = [row["NodeID"] for row in api.nodes() if row["Alive"] and "licence" in row["Resources"]]
    where = api.remote(lambda: api.get_runtime_context().get_node_id())
    assert api.get(where.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)).remote()) == node


def test_a_queue_is_shared_and_bounded(api):
    queue = Queue(maxsize=2)
    with pytest.raises(Empty):
        queue.get(timeout=0.01)
    writer = api.remote(lambda: [queue.put(n) for n in range(4)]).remote()
    assert [queue.get() for _ in range(4)] == [0, 1, 2, 3]
    api.get(writer)
    queue.put_nowait("a")
    with pytest.raises(Full):
        queue.put_nowait_batch("bc")
    assert (len(queue), queue.get_nowait_batch(1)) == (1, ["a"])
    queue.shutdown()


def test_a_pool_has_the_methods_of_multiprocessings(api, gate):
    with Pool(1, initializer=os.putenv, initargs=("POOL", "set")) as pool:
        assert pool.apply(os.system, ('test "$POOL" = set',)) == 0
        assert pool.starmap(add, [(1, 2), (3, 4)]) == list(pool.imap(abs, [-3, -7])) == [3, 7]
        with pytest.raises(ZeroDivisionError):
            pool.map(lambda n: 1 / n, [1, 0])
        late = pool.apply_async(held, (gate, "late"))
        with pytest.raises(multiprocessing.TimeoutError):
            late.get(timeout=0.01)
        pool.close()
        gate.open()
        pool.join()
        assert late.get(timeout=0) == "late"


def test_joblibs_backend_has_rays_name_here_and_in_a_task(api):
    def job(n):
        return n, api.get_runtime_context().get_task_id()

    def run_jobs():
        with joblib.parallel_config(backend="ray"):
            return joblib.Parallel(n_jobs=2, batch_size=1)(joblib.delayed(job)(n) for n in range(4))

    with mock.patch.dict(context.followers):
        register_ray()
        for results in (run_jobs(), api.get(api.remote(run_jobs).remote())):
            numbers, tasks = zip(*results, strict=True)
            assert numbers == (0, 1, 2, 3) and len(set(tasks)) == 4


def test_the_serializer_helpers(api):
    class Guarded:
        def __init__(self):
            self.lock = threading.Lock()

    is_fine, (failure,) = util.inspect_serializability(Guarded(), print_file=io.StringIO())
    assert (is_fine, failure.name) == (False, "lock")
    util.register_serializer(Guarded, serializer=lambda _: None, deserializer=lambda _: "rebuilt")
    assert api.get(api.remote(echo).remote(Guarded())) == "rebuilt"
    util.deregister_serializer(Guarded)
    with pytest.raises(TypeError, match="lock"):
        api.put(Guarded())


def test_what_cannot_be_honoured_is_refused(api):
    task, nowhere = api.remote(pid), NodeAffinitySchedulingStrategy("ab" * 28, soft=False)
    for words, misuse in [
        ("scheduling_strategy must be", lambda: task.options(scheduling_strategy="PACK")),
        ("which this runtime lacks", lambda: task.options(scheduling_strategy=nowhere).remote()),
        ("memory", lambda: task.options(memory=1 << 60).remote()),
        ("job_config", lambda: api.init(job_config=object())),
        ("placement group asks for", lambda: util.placement_group([{"CPU": 2}, {"CPU": 1}])),
        ("must hold some resource", lambda: util.placement_group([{}])),
        ("STRICT_SPREAD needs", lambda: util.placement_group([{"CPU": 0.1}] * 5, "STRICT_SPREAD")),
        ("only inside an actor", exit_actor),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            misuse()


def test_rays_bar_runs_in_a_task(api):
    assert api.get(api.remote(lambda: sum(tqdm_ray.tqdm(range(4), disable=True))).remote()) == 6


def test_a_ref_takes_a_type_in_an_annotation(api):
    @api.remote
    def total(refs: list[api.ObjectRef[int]]) -> int:
        return sum(api.get(refs))

    assert api.get(total.remote([api.put(1), api.put(2)])) == 3
