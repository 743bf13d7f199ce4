"""Tasks: submitting, waiting, failing, retrying, streaming and cancelling."""

import asyncio
import itertools
import logging
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support import eventually, gone
from support.work import add, echo, held, pid, throw


def test_a_task_runs_elsewhere_with_arguments_of_every_kind(api):
    @api.remote
    def spread(a, b=2, *rest, c, **more):
        return a, b, rest, c, more

    assert api.get(api.remote(pid).remote()) != os.getpid()
    assert api.get(spread.remote(1, c=3)) == (1, 2, (), 3, {})
    assert api.get(spread.remote(1, 5, 6, c=3, self=4)) == (1, 5, (6,), 3, {"self": 4})


def test_only_top_level_refs_are_resolved(api):
    @api.remote
    def kinds(direct, nested, named=None):
        return direct, isinstance(nested[0], api.ObjectRef), api.get(nested[0]), named

    ref = api.put(7)
    assert api.get(kinds.remote(ref, [ref], named=ref)) == (7, True, 7, 7)


def test_refs_as_arguments_make_chains_and_diamonds(api):
    plus, ref = api.remote(add), 0
    for _ in range(100):
        ref = plus.remote(ref, 1)
    assert api.get(plus.remote(plus.remote(ref, ref), plus.remote(ref, 5))) == 305


def test_arguments_are_copied_at_submission(api, gate):
    values = [1]
    ref = api.remote(lambda first, values: values).remote(api.remote(held).remote(gate), values)
    values.append(2)
    gate.open()
    assert api.get(ref) == [1]


def test_a_task_whose_ref_is_dropped_still_runs(api, gate):
    api.remote(lambda: gate.sign()).remote()
    assert gate.reached()


def test_several_returns(api):
    @api.remote(num_returns=2)
    def split(text):
        return text.split()

    assert api.get(split.remote("x y")) == ["x", "y"]
    assert api.get(split.options(num_returns=1).remote("x y")) == ["x", "y"]
    assert api.get(split.options(num_return_vals=3).remote("x y z")) == ["x", "y", "z"]
    assert split.options(num_returns=0).remote("x") is None
    for ref in split.remote("x y z"):
        with pytest.raises(ValueError, match="num_returns=2"):
            api.get(ref)


def test_wait_gives_at_most_the_number_asked_for_in_the_order_given(api, gate):
    slow, first, second = api.remote(held).remote(gate), api.put(1), api.remote(echo).remote(2)
    assert api.wait([slow, second]) == ([second], [slow])
    assert api.wait([slow, second, first], num_returns=2) == ([second, first], [slow])
    assert api.wait([second, first]) == ([second], [first])
    assert api.wait([slow], timeout=0) == ([], [slow])
    assert api.wait([slow, first], num_returns=2, timeout=0.2) == ([first], [slow])
    assert api.wait([]) == ([], [])


def test_a_failed_ref_is_ready(api):
    failed = api.remote(throw).remote(KeyError())
    assert api.wait([failed]) == ([failed], [])


def test_a_get_that_times_out_leaves_the_task_running(api, gate):
    slow = api.remote(held).remote(gate, 1)
    for timeout in (0, 0.05):
        with pytest.raises(api.exceptions.GetTimeoutError) as caught:
            api.get(slow, timeout=timeout)
        assert isinstance(caught.value, TimeoutError)
    gate.open()
    assert api.get(slow) == 1


def test_nested_tasks_outnumber_the_cpus(api):
    @api.remote
    def fib(n):
        return n if n < 2 else sum(api.get([fib.remote(n - 1), fib.remote(n - 2)]))

    assert api.get(fib.remote(4), timeout=120) == 3


@pytest.mark.parametrize("how", ["get", "wait", "await", "stream"])
def test_a_waiting_task_gives_up_its_cpus(api, how):
    @api.remote
    def numbers():
        yield 5

    @api.remote(num_cpus=2)
    def parent():
        ref = next(numbers.remote()) if how == "stream" else api.remote(echo).remote(5)

        async def awaited():
            return await ref

        if how == "wait":
            api.wait([ref])
        return asyncio.run(awaited()) if how == "await" else api.get(ref)

    assert api.get(parent.remote(), timeout=120) == 5


def test_a_returned_ref_outlives_the_task_that_submitted_it(api, gate):
    inner = api.get(api.remote(lambda: api.remote(held).remote(gate, "late")).remote())
    gate.open()
    assert api.get(inner) == "late"


def test_the_api_is_thread_safe_here_and_in_tasks(api):
    plus = api.remote(add)

    def from_threads():
        def work(number):
            refs = [plus.remote(api.put(number), step) for step in range(10)]
            api.wait(refs, num_returns=5)
            return api.get(refs)

        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(work, range(6)))

    expected = [list(range(number, number + 10)) for number in range(6)]
    assert from_threads() == expected
    assert api.get(api.remote(from_threads).remote()) == expected


def test_a_task_can_start_processes_threads_and_an_event_loop(api):
    @api.remote
    def busy():
        thread = threading.Thread(target=asyncio.run, args=(asyncio.sleep(0),))
        thread.start()
        thread.join()
        child = subprocess.check_output([sys.executable, "-Sc", "print(6)"], text=True)
        return asyncio.run(asyncio.sleep(0, int(child)))

    assert api.get(busy.remote()) == 6


def test_an_error_is_both_its_own_class_and_a_task_error_through_dependants(api):
    @api.remote
    def lookup():
        return {}["missing"]

    with pytest.raises(KeyError) as caught:
        api.get(api.remote(echo).remote(api.remote(echo).remote(lookup.remote())))
    assert isinstance(caught.value, api.exceptions.TaskError)
    assert type(caught.value).__name__ == "KeyError"
    assert caught.value.args == caught.value.cause.args == ("missing",)
    assert "in lookup" in caught.value.traceback_str


def test_an_error_keeps_its_fields_through_a_nested_task(api):
    class Refused(Exception):
        def __init__(self, code, *, reason):
            super().__init__(f"{code}: {reason}")
            self.code = code

    @api.remote
    def inner():
        raise Refused(403, reason="no")

    with pytest.raises(Refused, match="403: no") as caught:
        api.get(api.remote(lambda: api.get(inner.remote())).remote())
    assert caught.value.code == 403


def test_a_result_that_cannot_be_pickled_fails_its_task(api):
    with pytest.raises(TypeError, match="lock"):
        api.get(api.remote(lambda: {"guard": threading.Lock()}).remote())


def test_get_raises_without_waiting_for_the_rest(api, gate):
    with pytest.raises(ZeroDivisionError):
        api.get([api.remote(held).remote(gate), api.remote(lambda: 1 / 0).remote()], timeout=90)


def test_a_crashed_task_is_retried_up_to_its_limit(api, gate):
    @api.remote(max_retries=1)
    def crash_until(count):
        return "done" if gate.sign() >= count else os._exit(1)

    assert api.get(crash_until.remote(2)) == "done"
    with pytest.raises(api.exceptions.WorkerCrashedError, match="crash_until"):
        api.get(crash_until.options(max_retries=0).remote(99))
    assert len(gate.visitors) == 3


@pytest.mark.parametrize(("retry", "runs"), [(False, 1), (True, 3), ([OSError], 3), ([KeyError], 1)])
def test_an_exception_is_retried_only_on_request(api, gate, retry, runs):
    @api.remote(max_retries=2, retry_exceptions=retry)
    def flaky():
        raise FileNotFoundError(gate.sign())

    with pytest.raises(FileNotFoundError):
        api.get(flaky.remote())
    assert len(gate.visitors) == runs


def test_a_dependant_gets_the_value_of_the_successful_try(api, gate):
    @api.remote(retry_exceptions=True)
    def flaky():
        return 10 // (gate.sign() - 1)

    assert api.get(api.remote(add).remote(flaky.remote(), 1)) == 11


def test_max_calls_retires_the_engine(api):
    task = api.remote(max_calls=1)(lambda: os.getpid())
    first, second = api.get(task.remote()), api.get(task.remote())
    assert first != second
    eventually(lambda: gone(first))


def test_a_timeout_ends_the_task_without_a_retry(api, gate):
    with pytest.raises(api.exceptions.TaskTimeoutError, match="held") as caught:
        api.get(api.remote(held).options(timeout=0.3).remote(gate), timeout=90)
    assert isinstance(caught.value, TimeoutError)
    assert len(gate.visitors) <= 1


def test_a_timeout_does_not_count_the_wait_to_start(api, gate):
    ref = api.remote(echo).options(timeout=5).remote(api.remote(held).remote(gate, 1))
    short = api.remote(echo).options(timeout=0.05).remote(api.remote(held).remote(gate, 1))
    assert api.wait([ref, short], timeout=0.3)[0] == []
    gate.open()
    assert api.get(ref) == 1


def test_env_vars_reach_only_the_task_that_asks(api):
    read = api.remote(lambda: os.environ.get("CONTRACT_COLOUR"))
    assert api.get(read.options(runtime_env={"env_vars": {"CONTRACT_COLOUR": "red"}}).remote()) == "red"
    assert api.get([read.remote() for _ in range(4)]) == [None] * 4


@pytest.mark.parametrize("force", [False, True])
def test_cancel_fails_dependants_and_spares_the_rest(api, gate, force):
    before = api.remote(echo).remote(1)
    middle = api.remote(held).remote(gate, before)
    after = api.remote(echo).remote(middle)
    (engine,) = gate.reached()
    api.cancel(middle, force=force)
    api.cancel(before, force=force)
    for ref in (middle, after):
        with pytest.raises(api.exceptions.TaskCancelledError):
            api.get(ref, timeout=90)
    assert api.get(before) == 1
    eventually(lambda: gone(engine) == force)
    assert gate.visitors == [engine]


def test_a_cancelled_task_runs_its_finally_blocks(api, gate):
    @api.remote
    def tidy():
        try:
            gate.enter()
        finally:
            gate.sign()

    ref = tidy.remote()
    gate.reached()
    api.cancel(ref)
    assert gate.reached(2)


def test_a_task_cancelled_before_it_starts_never_runs(api, gate):
    first = api.remote(held).options(num_cpus=2).remote(gate)
    gate.reached()
    queued, dependant = api.remote(held).remote(gate), api.remote(held).remote(gate, first)
    for ref in (queued, dependant):
        api.cancel(ref)
        with pytest.raises(api.exceptions.TaskCancelledError):
            api.get(ref, timeout=90)
    gate.open()
    api.get(api.remote(echo).remote(first))
    assert len(gate.visitors) == 1


@pytest.mark.parametrize("recursive", [True, False])
def test_cancel_reaches_children_unless_told_not_to(api, gate, recursive):
    @api.remote
    def child():
        try:
            gate.enter()
        except KeyboardInterrupt:
            gate.sign()
            raise
        gate.sign()
        gate.sign()

    parent = api.remote(lambda: api.get(child.remote())).remote()
    gate.reached()
    api.cancel(parent, recursive=recursive)
    with pytest.raises(api.exceptions.TaskCancelledError):
        api.get(parent, timeout=90)
    if not recursive:
        gate.open()
    assert len(gate.reached(2 if recursive else 3)) == (2 if recursive else 3)


def test_a_generator_streams_its_values(api, gate):
    @api.remote
    def count():
        yield 1
        yield gate.enter(2)

    stream = count.remote()
    assert api.get(next(stream)) == 1
    assert api.wait([stream], timeout=0.05) == ([], [stream])
    gate.open()
    assert api.wait([stream]) == ([stream], [])
    assert [api.get(ref) for ref in stream] == [2]
    assert list(stream) == []


def test_a_generator_that_fails_gives_its_values_and_then_its_error(api):
    @api.remote
    def count():
        yield from range(3)
        raise LookupError("ran dry")

    *values, last = count.remote()
    assert api.get(values) == [0, 1, 2]
    with pytest.raises(LookupError, match="ran dry"):
        api.get(last)


def test_a_retried_generator_repeats_no_value(api, gate):
    @api.remote
    def count():
        yield from range(2)
        if gate.sign() == 1:
            os._exit(1)
        yield 2

    assert api.get(list(count.remote())) == [0, 1, 2]


def test_a_generator_can_be_cancelled(api, gate):
    @api.remote
    def count():
        yield 1
        yield gate.enter()

    stream = count.remote()
    assert api.get(next(stream)) == 1
    api.cancel(stream)
    with pytest.raises(api.exceptions.TaskCancelledError):
        api.get(next(stream), timeout=90)


def test_a_generator_can_fill_a_fixed_number_of_refs_or_be_read_asynchronously(api):
    @api.remote
    def count(n):
        yield from range(n)

    async def read():
        return [await ref async for ref in count.remote(3)]

    assert api.get(count.options(num_returns=2).remote(2)) == [0, 1]
    assert asyncio.run(read()) == [0, 1, 2]
    assert list(count.remote(0)) == []


@pytest.mark.parametrize("options", [{"resources": {"licence": 1}}, {"num_cpus": 2}])
def test_a_resource_is_exclusive(api, options):
    @api.remote(**options)
    def span():
        start = time.time()
        time.sleep(0.05)
        return start, time.time()

    spans = sorted(api.get([span.remote() for _ in range(3)]))
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(spans))


def test_fractions_of_a_cpu_run_together(api, gate):
    refs = [api.remote(held).options(num_cpus=0.5).remote(gate, n) for n in range(4)]
    assert len(set(gate.reached(4))) == 4
    gate.open()
    assert api.get(refs) == [0, 1, 2, 3]


def test_fractions_of_a_gpu_share_one_card(api, gate):
    task = api.remote(num_gpus=0.5)(lambda: gate.enter(api.get_gpu_ids()))
    refs = [task.remote(), task.remote()]
    gate.reached(2)
    gate.open()
    assert [len(ids) for ids in api.get(refs)] == [1, 1]


def test_a_task_with_no_gpu_sees_none(api):
    look = api.remote(lambda: (api.get_gpu_ids(), os.environ.get("CUDA_VISIBLE_DEVICES")))
    assert api.get(look.remote()) == ([], "")


def test_a_log_level_that_one_task_sets_does_not_reach_the_next(api):
    def swap():
        before = logging.root.level
        logging.root.setLevel(5)
        return before

    task = api.remote(swap)
    assert {api.get(task.remote()) for _ in range(6)} == {logging.root.level}


def test_a_long_queue_does_not_hold_the_functions_values_once_for_each_call(api, gate):
    table = os.urandom(60_000)
    look_up = api.remote(lambda index, after: table[index])
    start = api.remote(held).remote(gate)
    refs = [look_up.remote(index, start) for index in range(600)]
    before = psutil.Process().memory_info().rss
    refs += [look_up.remote(index, start) for index in range(600, 1200)]
    assert psutil.Process().memory_info().rss - before < 600 * len(table) / 2
    gate.open()
    assert bytes(api.get(refs)) == table[:1200]


def test_a_vast_number_of_retries_is_no_limit_and_a_vast_count_is_refused(api):
    assert api.get(api.remote(echo).options(max_retries=2**70).remote(1)) == 1
    with pytest.raises(ValueError, match="max_calls must be below 2"):
        api.remote(echo).options(max_calls=2**70)
