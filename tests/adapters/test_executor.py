"""`Executor` keeps the promises of `concurrent.futures`."""

import asyncio
import concurrent.futures as futures
import functools
import multiprocessing
import os
import sys
import threading

import numpy as np
import pytest
from support import eventually, programs
from support.work import add, echo, held, pid, throw


def test_calls_run_on_engines_and_leave_the_runtime_running(runtime):
    with runtime.Executor() as pool:
        assert isinstance(pool, futures.Executor)
        assert pool.submit(pid).result() != os.getpid()
        assert pool.submit(dict, fn=1, self=2, function=3).result() == {"fn": 1, "self": 2, "function": 3}
        assert list(pool.map(functools.partial(add, 1), range(50), chunksize=7)) == list(range(1, 51))
        last = [pool.submit(pow, 2, n) for n in range(10)]
    assert all(future.done() for future in last)
    assert sorted(future.result() for future in futures.as_completed(last)) == [2**n for n in range(10)]
    assert runtime.is_initialized()
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(pid)


def test_asyncio_runs_calls_in_it(runtime):
    async def main():
        with runtime.Executor() as pool:
            loop = asyncio.get_running_loop()
            return await asyncio.gather(*(loop.run_in_executor(pool, add, n, 1) for n in range(5)))

    assert asyncio.run(main()) == [1, 2, 3, 4, 5]


def test_a_failure_of_any_kind_is_in_the_future(runtime):
    with runtime.Executor(max_retries=0) as pool:
        assert isinstance(pool.submit(throw, KeyError("k")).exception(), KeyError)
        assert str(pool.submit(throw, ValueError("its own words")).exception()) == "its own words"
        assert isinstance(pool.submit(add, 1).exception(), TypeError)
        assert "lock" in str(pool.submit(echo, threading.Lock()).exception())
        assert "generator" in str(pool.submit(lambda: (yield)).exception())
        assert isinstance(pool.submit(os._exit, 1).exception(), runtime.exceptions.EngineCrashedError)
        assert pool.submit(echo, 1).result() == 1


def test_a_method_sees_its_object_as_it_is_at_each_call(runtime):
    array = np.zeros(1_000_000)
    with runtime.Executor() as pool:
        before = pool.submit(array.sum)
        array[500_000] = 1
        assert [before.result(), pool.submit(array.sum).result()] == [0, 1]


@pytest.mark.parametrize("limit", [{"max_workers": 1}, {"num_cpus": 2}], ids=str)
def test_only_a_call_that_has_not_started_can_be_cancelled(runtime, gate, limit):
    pool = runtime.Executor(**limit)
    first, second, third = (pool.submit(held, gate, n) for n in range(3))
    gate.reached()
    assert (first.running(), second.running()) == (True, False)
    assert (first.cancel(), second.cancel(), second.cancel()) == (False, True, True)
    assert futures.wait([second], timeout=30).done == {second}
    with pytest.raises(futures.TimeoutError):
        first.result(timeout=0.05)
    pool.shutdown(wait=False, cancel_futures=True)
    gate.open()
    assert (first.result(), third.cancelled()) == (0, True)
    runtime.get(runtime.remote(pid).options(num_cpus=2).remote())
    assert len(gate.visitors) == 1


def test_max_workers_lets_the_rest_through_in_order(runtime, gate):
    with runtime.Executor(1) as pool:
        assert list(pool.map(lambda _: gate.sign(), range(6))) == [1, 2, 3, 4, 5, 6]


def test_max_workers_run_at_once_even_on_fewer_cpus(runtime, gate):
    with runtime.Executor(3) as pool:
        calls = [pool.submit(held, gate, n) for n in range(3)]
        try:
            gate.reached(3)
        finally:
            gate.open()
    assert [call.result() for call in calls] == [0, 1, 2]


def test_stop_inside_the_block_ends_its_calls(runtime, gate):
    with pytest.raises(KeyboardInterrupt), runtime.Executor() as pool:
        future = pool.submit(held, gate)
        gate.reached()
        raise KeyboardInterrupt
    assert future.cancelled()
    eventually(lambda: runtime.available_resources().get("CPU") == 2)


def test_a_task_that_holds_every_cpu_can_use_one(runtime):
    @runtime.remote(num_cpus=2)
    def outer():
        with runtime.Executor() as pool:
            return list(pool.map(abs, [-1, -2]))

    assert runtime.get(outer.remote(), timeout=90) == [1, 2]


def test_bad_input_is_named(runtime):
    for words, misuse in [
        ("max_workers", lambda: runtime.Executor(0)),
        ("num_gpu", lambda: runtime.Executor(num_gpu=1)),
        ("num_returns", lambda: runtime.Executor(num_returns=2)),
        ("not int", lambda: runtime.Executor().submit(3)),
        ("echo.remote", lambda: runtime.Executor().submit(runtime.remote(echo), 1)),
        ("5 GPUs", lambda: runtime.Executor(num_gpus=5).submit(pid).result()),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            misuse()


def test_a_call_that_exits_or_crashes_runs_once(runtime, gate):
    with runtime.Executor() as pool:
        assert pool.submit(lambda: sys.exit(gate.sign())).exception().code == 1
        assert isinstance(pool.submit(lambda: os._exit(gate.sign())).exception(), futures.BrokenExecutor)
    assert len(gate.visitors) == 2


def test_calls_see_the_globals_that_the_initializer_set():
    programs.run("""
        model = None
        def load(value):
            global model
            model = value
        with nbp.Executor(1, initializer=load, initargs=[7], max_tasks_per_child=2) as pool:
            first, second, third = (pool.submit(lambda: (model, pid())).result() for _ in range(3))
        assert first == second != third and first[0] == third[0] == 7
    """)


def test_a_failed_initializer_breaks_the_pool(runtime):
    with runtime.Executor(1, initializer=throw, initargs=[KeyError("no model")]) as pool:
        for future in [pool.submit(pid), pool.submit(pid)]:
            assert isinstance(future.exception(timeout=90), futures.BrokenExecutor)
        with pytest.raises(futures.BrokenExecutor, match="no model"):
            pool.submit(pid)


def test_a_call_can_use_a_managers_queue(runtime):
    with multiprocessing.get_context("spawn").Manager() as manager, runtime.Executor() as pool:
        queue = manager.Queue()
        pool.submit(queue.put, "news").result()
        assert queue.get(timeout=0) == "news"


def test_a_script_waits_for_its_calls_as_it_ends(tmp_path):
    programs.run(f"""
        import pathlib, time
        pool = nbp.Executor(1)
        pool.submit(time.sleep, 0.2)
        pool.submit(pathlib.Path({str(tmp_path)!r}, "saved").touch)
    """)
    assert (tmp_path / "saved").exists()


class ExitsOnArrival:
    def __reduce__(self):
        return sys.exit, (1,)


def test_an_argument_that_cannot_be_unpickled_breaks_only_its_call(runtime):
    with runtime.Executor() as pool:
        with pytest.raises(futures.BrokenExecutor, match="arguments of id cannot be unpickled"):
            pool.submit(id, ExitsOnArrival()).result()
        assert pool.submit(abs, -1).result() == 1


def test_memory_that_a_forked_pool_would_share_gets_a_warning():
    programs.run("""
        import multiprocessing, warnings, numpy as np
        shared, plain = np.frombuffer(multiprocessing.RawArray("d", 4))[1:], np.zeros(4)[1:]
        def fill(): shared.fill(1)
        with warnings.catch_warnings(record=True) as said, nbp.Executor(1) as pool:
            pool.submit(lambda: plain.sum())
            assert not said
            pool.submit(lambda: fill())
            nbp.Executor(1, initializer=len, initargs=[shared])
        assert [str(each.message).split(" is in shared memory")[0] for each in said] == [
            "The global shared", "An argument of the initializer"
        ]
    """)
