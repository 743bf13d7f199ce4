"""Refs and the store, what the runtime says of itself, and bad input."""

import asyncio
import json
import pickle
import threading

import numpy as np
import pytest
from support import eventually
from support.work import Gate, Tally, add, echo, held, throw


def test_get_keeps_order_and_duplicates(api):
    a, b = api.put("a"), api.remote(echo).remote("b")
    assert api.get([b, a, b]) == ["b", "a", "b"]
    assert api.get([]) == []


@pytest.mark.parametrize(
    "value", [None, 2**70, "\udc80é", b"x" * 300_000, {"a": [1, (2,)]}, bytearray(9)], ids=lambda v: type(v).__name__
)
def test_a_value_comes_back_equal(api, value):
    assert api.get([api.put(value), api.remote(echo).remote(value)]) == [value, value]


def test_an_exception_can_be_a_value(api):
    assert api.get(api.remote(echo).remote(api.put(KeyError("kept")))).args == ("kept",)


def test_put_takes_a_snapshot_and_each_get_a_copy(api):
    values = [1]
    ref = api.put(values)
    values.append(2)
    api.get(ref).append(3)
    assert api.get(ref) == [1]


@pytest.mark.parametrize("size", [10, 1000, 1_000_000])
def test_a_stored_array_is_writable_and_writes_stay_private(api, size):
    @api.remote
    def scribble(array):
        array += 1
        return array

    original = np.zeros(size)
    original.flags.writeable = False
    ref = api.put(original)
    api.get(ref)[:] = 5
    assert [array.sum() for array in api.get([scribble.remote(ref), scribble.remote(ref), ref])] == [size, size, 0]


def test_a_large_argument_is_read_afresh_at_each_call(api):
    array, total = np.zeros(500_000), api.remote(lambda array: array.sum())
    first = total.remote(array)
    array[123_456] = 1
    assert api.get([first, total.remote(array)]) == [0, 1]


def test_a_ref_inside_a_result_outlives_the_task(api):
    outer = api.remote(lambda: {"inner": api.put(np.arange(1_000_000))}).remote()
    inner = api.get(outer)["inner"]
    del outer
    api.get(api.remote(echo).remote(np.ones(1_000_000)))
    assert api.get(inner)[-1] == 999_999


def test_a_ref_in_a_closure_or_a_pending_argument_keeps_its_value(api, tmp_path):
    def closure_over(ref):
        return api.remote(lambda gate, nested: api.get(ref) + api.get(nested[0]))

    with Gate(tmp_path) as gate:
        ref = closure_over(api.put(1)).remote(api.remote(held).remote(gate), [api.put(2)])
        gate.reached()
    assert api.get(ref) == 3


def test_an_object_goes_with_its_last_ref(api):
    def listed():
        return [row for row in api.status()["objects"] if 3_000_000 <= row["size"] < 3_100_000]

    ref = api.put(np.ones(3_000_000, np.uint8))
    eventually(listed)
    del ref
    eventually(lambda: not listed())


def test_refs_are_hashable_and_equal_to_their_copies(api):
    ref, other = api.put(1), api.put(1)
    (copy,) = api.get(api.remote(echo).remote([ref]))
    assert len({ref, copy, other}) == 2
    assert copy.hex() == ref.hex() != other.hex()
    assert api.get(pickle.loads(pickle.dumps(other))) == 1
    assert api.ObjectID is api.ObjectRef is type(ref)


def test_refs_can_be_awaited_or_made_into_futures(api):
    async def gather():
        refs = api.put(1), api.remote(echo).remote(2), api.remote(throw).remote(KeyError())
        return await asyncio.gather(*refs, return_exceptions=True)

    *values, error = asyncio.run(gather())
    assert values == [1, 2]
    assert isinstance(error, KeyError)
    assert api.remote(echo).remote(3).future().result(90) == 3


def test_a_custom_serializer_works_in_both_directions(api):
    class Guarded:
        def __init__(self, value):
            self.value, self.lock = value, threading.Lock()

    api.register_custom_serializer(Guarded, serializer=lambda g: g.value, deserializer=Guarded)
    try:
        assert api.get(api.remote(lambda g: Guarded(g.value + 1)).remote(Guarded(1))).value == 2
    finally:
        api.deregister_custom_serializer(Guarded)
    with pytest.raises(TypeError, match="lock"):
        api.put(Guarded(1))


def test_resources_are_reported_in_all_free_and_held(api, tmp_path):
    @api.remote(num_gpus=1, resources={"licence": 0.5})
    def look(gate):
        return gate.enter((api.get_resource_ids(), api.get_runtime_context().get_assigned_resources()))

    def counts(resources):
        return [resources.get(name) for name in ("CPU", "GPU", "licence")]

    assert api.is_initialized()
    assert counts(api.cluster_resources()) == [2, 4, 1]
    with Gate(tmp_path) as gate:
        ref = look.remote(gate)
        eventually(lambda: counts(api.available_resources()) == [1, 3, 0.5], 90)
    ids, assigned = api.get(ref)
    assert [amount for _, amount in ids["GPU"]] == [1]
    assert counts(assigned) == [1, 1, 0.5]
    assert api.get_gpu_ids() == []
    eventually(lambda: counts(api.available_resources()) == [2, 4, 1])


def test_status_is_json_and_follows_a_named_task(api, tmp_path):
    def states():
        return [task["state"] for task in api.status()["tasks"] if task["name"] == "fold-3"]

    @api.remote(name="fold-3")
    def fold(gate):
        context = api.get_runtime_context()
        return gate.enter((context.get_task_id(), context.get_actor_id()))

    with Gate(tmp_path) as gate:
        ref = fold.remote(gate)
        eventually(lambda: states() == ["running"], 90)
    task_id, actor_id = api.get(ref)
    eventually(lambda: states() == ["finished"])
    status = json.loads(json.dumps(api.status(), allow_nan=False))
    assert {"engines", "tasks", "actors", "objects", "gpus"} <= status.keys()
    assert len(status["gpus"]) == 4
    assert task_id in [task["id"] for task in status["tasks"]]
    assert actor_id is api.get_runtime_context().get_task_id() is None


def test_the_timeline_has_tasks_and_the_spans_inside_them(api, tmp_path):
    @api.remote
    def traced():
        with api.profile("inner step", {"fold": 3}):
            pass

    def read():
        api.timeline(tmp_path / "trace.json")
        events = {event["name"]: event for event in json.loads((tmp_path / "trace.json").read_text())}
        return {"traced", "inner step", "outer step"} <= events.keys() and events

    with api.profile("outer step"):
        api.get(traced.remote())
    events = eventually(read)
    task, span = events["traced"], events["inner step"]
    assert task["ph"] == span["ph"] == "X"
    assert task["ts"] <= span["ts"] <= task["ts"] + task["dur"]
    assert (task["pid"], task["tid"], span["args"]) == (span["pid"], span["tid"], {"fold": "3"})


def test_every_error_has_one_base_and_rays_names_are_aliases(api):
    errors = api.exceptions
    assert all(issubclass(getattr(errors, n), errors.NbparallelError) for n in errors.__all__ if n.endswith("Error"))
    assert (errors.RayError, errors.RayTaskError) == (errors.NbparallelError, errors.TaskError)
    assert (errors.RayActorError, errors.WorkerCrashedError) == (errors.ActorDiedError, errors.EngineCrashedError)


def test_a_wrong_call_fails_in_the_caller(api):
    task, kind = api.remote(add), api.remote(Tally)
    tally, ref = kind.remote(), api.put(1)
    for error, words, misuse in [
        (TypeError, "add.remote", lambda: task(1, 0)),
        (TypeError, "'b'", lambda: task.remote(1)),
        (TypeError, "'c'", lambda: task.remote(1, 2, c=3)),
        (TypeError, "Tally.remote", lambda: kind()),
        (TypeError, "too many", lambda: kind.remote(1, 2)),
        (TypeError, "too many", lambda: tally.add.remote(1, 2)),
        (TypeError, "add.remote", lambda: tally.add(1)),
        (AttributeError, "subtract", lambda: tally.subtract),
        (TypeError, "function or a class", lambda: api.remote(3)),
        (TypeError, "lock", lambda: task.remote(1, threading.Lock())),
        (ValueError, "int", lambda: api.get(1)),
        (TypeError, "str", lambda: api.get([ref, "x"])),
        (ValueError, "timeout", lambda: api.get(ref, timeout=-1)),
        (TypeError, "list", lambda: api.wait(ref)),
        (ValueError, "once", lambda: api.wait([ref, ref])),
        (ValueError, "num_returns", lambda: api.wait([ref], num_returns=2)),
        (ValueError, "num_returns", lambda: api.wait([ref], num_returns=0)),
        (TypeError, "ref", lambda: api.put(ref)),
        (TypeError, "refs", lambda: api.cancel(tally)),
        (ValueError, "handle", lambda: api.kill(ref)),
        (ValueError, "nobody", lambda: api.get_actor("nobody")),
        (ValueError, "name", lambda: kind.options(get_if_exists=True).remote()),
        (TypeError, "class", lambda: api.register_custom_serializer(1, serializer=str, deserializer=str)),
    ]:
        with pytest.raises(error, match=words):
            misuse()


def test_a_wrong_option_is_named(api):
    for target, name, values in [
        (add, "num_cpu", [1]),
        (add, "num_cpus", [-1, "2", float("nan"), True]),
        (add, "num_gpus", [1.5, -1]),
        (add, "num_returns", [-1, 1.5, "many"]),
        (add, "resources", [["licence"], {"CPU": 1}, {"licence": -1}]),
        (add, "max_retries", [-2, "3"]),
        (add, "retry_exceptions", ["yes", [int]]),
        (add, "max_calls", [-1]),
        (add, "timeout", [0, -1, "1"]),
        (add, "name", [3]),
        (add, "runtime_env", [{"pip": ["x"]}, {"env_vars": {"A": 1}}]),
        (add, "max_restarts", [1]),
        (Tally, "num_returns", [2]),
        (Tally, "max_concurrency", [0]),
        (Tally, "max_restarts", [-2]),
        (Tally, "lifetime", ["long"]),
    ]:
        for value in values:
            with pytest.raises((TypeError, ValueError), match=name):
                api.remote(**{name: value})(target)
            with pytest.raises((TypeError, ValueError), match=name):
                api.remote(target).options(**{name: value})


@pytest.mark.parametrize("options", [{"num_cpus": 3}, {"num_gpus": 5}, {"resources": {"telescope": 1}}], ids=str)
def test_a_request_that_can_never_be_met_fails_at_once(api, options):
    for target in (echo, Tally):
        with pytest.raises(api.exceptions.ResourceError, match=target.__name__):
            api.remote(target).options(**options).remote(1)
