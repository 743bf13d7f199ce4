"""`map` sends batches, and each call is still as a task of its own would be."""

import functools
import itertools
import os
import random
import string
import time
from collections import Counter

import numpy as np
import pytest
from support.work import add, echo

from nbparallel._api.pace import Pace


def test_results_are_in_order_whatever_the_source(api):
    expected = [2 * n for n in range(3000)]
    for items in (range(3000), list(range(3000)), iter(range(3000)), np.arange(3000), dict.fromkeys(range(3000))):
        assert api.map(lambda n: 2 * n, items) == expected
    assert api.map(add, range(3000), iter(range(3000))) == expected
    assert api.map(echo, [(1, 2), "ab", None, [3], {"k": {4}}] * 200) == [(1, 2), "ab", None, [3], {"k": {4}}] * 200
    assert api.map(echo, []) == api.map(echo, iter(())) == api.map(add, [], []) == []
    with pytest.raises(ValueError, match="shorter"):
        api.map(add, range(3), range(2))


def test_numpys_scalars_keep_their_types_and_bits(api):
    kinds = [np.float64, np.float16, np.uint64, np.int8, np.complex64, np.bool_, np.str_]
    columns = [[kind(n % 100) for n in range(500)] for kind in kinds]
    columns += [[np.timedelta64(n, "sD"[n % 2]) for n in range(500)], [np.float32("-0"), np.float32("nan")] * 250]
    for values in [*columns, [np.int8(1), np.float64(2)] * 250]:
        found = api.map(lambda n, values=values: values[n], range(500))
        assert [(type(x), x.dtype, x.tobytes()) for x in found] == [(type(x), x.dtype, x.tobytes()) for x in values]


def test_small_items_share_tasks_unless_an_option_is_of_one_call(api):
    def task_id(_):
        return api.get_runtime_context().get_task_id()

    assert len(set(api.map(task_id, range(5000)))) < 1000
    assert len(set(api.map(task_id, range(100), timeout=60))) == 100


def test_a_batch_hands_back_the_items_that_turn_out_slow(api):
    long_job = Pace(engines=2)
    long_job.heard(items=1_000_000, seconds=10_000)
    longest_budget = long_job.budget(long_job.size(left=None))

    def work(n):
        if n == 5000:
            time.sleep(1.1 * longest_budget)
        return api.get_runtime_context().get_task_id()

    tasks = api.map(work, range(10_000))
    assert len(tasks) == 10_000 and tasks[5000] != tasks[5001]


def test_no_two_calls_share_an_argument_that_can_change(api):
    def grow(items):
        items.append(0)
        return len(items)

    shared = [1]
    assert set(api.map(grow, [shared] * 2000)) == set(api.map(grow, itertools.repeat(shared, 2000))) == {2}
    assert set(api.map(lambda pair: grow(pair[1]), [(n, shared) for n in range(2000)])) == {2}
    assert shared == [1]


def test_an_item_is_taken_as_it_was_when_the_source_gave_it(api):
    def refilled():
        row, numbers = [0], np.zeros(20_000)
        for n in range(300):
            row[0] = numbers[0] = n
            yield row if n % 10 else numbers

    assert api.map(lambda row: int(row[0]), refilled()) == list(range(300))


def test_refs_among_the_items_are_resolved(api):
    items = [api.remote(echo).remote(n) if n % 7 == 0 else n for n in range(100)]
    assert api.map(add, items, range(100)) == [2 * n for n in range(100)]
    assert api.map(echo, items) == list(range(100))


def test_a_generator_is_read_only_a_little_ahead(api):
    read = itertools.count()

    def work(n):
        assert n < 1000

    with pytest.raises(AssertionError):
        api.map(work, read)
    assert next(read) < 1_000_000


def test_an_error_names_its_item(api):
    with pytest.raises(ZeroDivisionError, match=r"on item 1234, 0\]"):
        api.map(lambda n: 1 / n, range(-1234, 1000))

    def broken():
        yield 1
        raise OSError("the source")

    with pytest.raises(OSError, match="the source"):
        api.map(echo, broken())


def test_a_crash_is_retried_and_then_names_its_item(api, gate):
    def dies_once(n):
        if n == 700 and gate.sign() == 1:
            os._exit(1)
        return n

    assert api.map(dies_once, range(1000)) == list(range(1000))
    with pytest.raises(api.exceptions.EngineCrashedError, match="item 700"):
        api.map(lambda n: n == 700 and os._exit(1), range(1000), max_retries=1)


def test_what_a_call_sets_ends_with_it(api):
    def work(n):
        before = os.environ.get("NBP_TEST_ITEM")
        os.environ["NBP_TEST_ITEM"] = str(n)
        return before

    assert set(api.map(work, range(300))) == {None}


def test_items_have_streams_of_their_own_that_repeat_under_a_seed(api):
    def draws(seed):
        random.seed(seed), np.random.seed(seed)
        return api.map(lambda _: (random.random(), np.random.rand()), range(500))

    other, first = draws(2), draws(1)
    assert (draws(2), draws(1)) == (other, first) and len(set(itertools.chain(*first, *other))) == 2000


class Model:
    def __init__(self, gate=None, factor=1):
        self.factor = factor
        if gate:
            gate.sign()

    def __call__(self, batch):
        return batch * self.factor


def test_a_class_is_built_once_in_each_actor(api, gate):
    found = api.map(functools.partial(Model, gate, 3), np.arange(101), actors=2, batch_size=8, num_gpus=1)
    assert found == list(range(0, 303, 3)) and len(set(gate.visitors)) == len(gate.visitors) == 2
    assert api.map(Model, range(50), actors=2) == list(range(50))
    assert api.map(Model, iter(range(50)), actors=1, batch_size=7, num_gpus=4) == list(range(50))


def test_a_function_can_take_batches_too(api):
    assert api.map(lambda batch: [len(batch)] * len(batch), range(8), batch_size=3) == [3] * 6 + [2] * 2


def test_wrong_uses_of_actors_and_batches_say_what_is_wrong(api):
    with pytest.raises(TypeError, match="needs `actors`"):
        api.map(Model, range(3), batch_size=2)
    with pytest.raises(TypeError, match="a class that has `__call__`"):
        api.map(echo, range(3), actors=1)
    with pytest.raises(ValueError, match="a result for each item, not 4 for 2"):
        api.map(functools.partial(Model, factor=2), range(4), actors=1, batch_size=2)
    with pytest.raises(ValueError, match="batch_size"):
        api.map(echo, range(3), batch_size=0)


def test_an_error_in_the_constructor_comes_out(api):
    class Broken(Model):
        def __init__(self):
            raise FileNotFoundError("no weights")

    with pytest.raises(Exception, match="no weights"):
        api.map(Broken, range(3), actors=2)


def test_apply_runs_on_every_runtime(api):
    import pandas as pd

    frame = pd.DataFrame({"k": list("abab"), "v": [1, 2, 3, 4]})
    assert api.apply(frame, lambda row: row.k * row.v, axis=1).tolist() == ["a", "bb", "aaa", "bbbb"]
    assert api.apply(frame.groupby("k").v, lambda group: group.sum()).to_dict() == {"a": 4, "b": 6}


def test_results_that_reuse_one_buffer_stay_apart(api):
    buffer = np.zeros(3)

    def fill(n):
        buffer[:] = n
        return {"view": buffer[1:]}

    assert [result["view"][0] for result in api.map(fill, range(300))] == list(range(300))


@pytest.mark.parametrize("period", [2, 7, 100])
def test_results_that_reuse_one_buffer_stay_apart_among_others_that_are_none(api, period):
    buffer = np.zeros(3)

    def fill(n):
        buffer[:] = n
        return buffer if n % period == period - 1 else None

    found = [result[0] for result in api.map(fill, range(300)) if result is not None]
    assert found == list(range(period - 1, 300, period))


@pytest.mark.parametrize("holder", [tuple, list, lambda pair: dict(enumerate(pair))])
def test_results_that_reuse_one_buffer_stay_apart_after_others_without_it(api, holder):
    buffer = np.zeros(3)

    def fill(n):
        buffer[:] = n
        return holder((n, buffer if n % 10 > 6 else None))

    found = [result[1][0] for result in api.map(fill, range(300)) if result[1] is not None]
    assert found == [n for n in range(300) if n % 10 > 6]


def test_iterables_have_one_length_unless_one_is_endless(api):
    assert api.map(pow, range(4), itertools.repeat(2)) == [0, 1, 4, 9]
    assert api.map(pow, iter([2, 3]), itertools.count()) == [1, 3]
    with pytest.raises(ValueError, match="one length, but one is shorter: they have 4, 3 items"):
        api.map(pow, range(4), range(3))
    with pytest.raises(TypeError, match="Bind a fixed argument"):
        api.map(pow, np.arange(4), itertools.repeat(2), batch_size=2)


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_a_sparse_matrix_goes_in_slices(api, form):
    from scipy import sparse

    assert api.map(lambda rows: rows.toarray().sum(axis=1), sparse.identity(5, format=form), batch_size=2) == [1] * 5


def test_texts_far_longer_than_the_first_do_not_fill_one_batch(api):
    def task_of(text):
        return api.get_runtime_context().get_task_id()

    tasks = api.map(task_of, ["a", "b", *(letter * (1 << 20) for letter in string.ascii_letters)])
    assert max(Counter(tasks).values()) <= 8
