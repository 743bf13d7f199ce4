"""Stop can land between any two steps of the kernel's client. Here it is made to land on each in turn."""

import contextlib
import gc
import itertools
import multiprocessing
import sys

import pytest
from support import eventually
from support.interrupting import is_interrupted_at
from support.work import Tally, echo, held

import nbparallel as nbp
from nbparallel._execution import interrupts
from nbparallel._local.mailbox import Mailbox
from nbparallel._threads import new_lock
from nbparallel.util.multiprocessing import Pool

pytestmark = [
    pytest.mark.usefixtures("runtime"),
    # Python itself swallows a KeyboardInterrupt that lands in a weak reference's callback.
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
LONG, LARGE = bytes(100_000), bytes(200_000)  # in a message, and in a file


@pytest.mark.slow
@pytest.mark.parametrize("name", ["task", "long", "large", "nested", "actor", "wait", "stream"])
def test_stop_at_every_step_leaves_the_runtime_whole_and_leaks_nothing(name):
    task, tally = nbp.remote(echo), nbp.remote(Tally).remote()
    stream = nbp.remote(lambda: (yield 1))
    action = {
        "task": lambda: nbp.get(task.remote(nbp.put(1))),
        "long": lambda: nbp.get(task.remote(LONG)),
        "large": lambda: nbp.get(task.remote(LARGE)),
        "nested": lambda: nbp.get(nbp.get(maker.remote())[0]),
        "actor": lambda: nbp.get(tally.add.remote(0)),
        "wait": lambda: nbp.cancel(nbp.wait([task.remote(1), task.remote(2)])[1][0]),
        "stream": lambda: nbp.get(list(stream.remote())),
    }[name]
    maker, kept = nbp.remote(lambda: [nbp.put("inner")]), nbp.put("kept")
    action()
    for step in itertools.count():
        if not is_interrupted_at(step, action):
            break
        assert nbp.get(task.remote(kept), timeout=60) == "kept", step
    assert step > 30
    assert nbp.get(tally.add.remote()) == 1
    del kept
    eventually(lambda: gc.collect() is not None and not nbp.status()["objects"])


def test_a_finalizer_may_submit_in_the_middle_of_a_submission(runtime, monkeypatch):
    client, task = nbp.put(0)._runtime, nbp.remote(echo)
    transmit, inner = client._journal.write, []

    def transmit_after_a_finalizer(frame):
        monkeypatch.undo()
        inner.append(task.remote(nbp.put("inner")))
        transmit(frame)

    nbp.get(task.remote(0))
    with client._sending:  # keeps the mailbox's thread from sending first
        nbp.put("dropped")
        monkeypatch.setattr(client._journal, "write", transmit_after_a_finalizer)
        outer = task.remote("outer")
    assert nbp.get([outer, inner.pop()]) == ["outer", "inner"]
    del outer
    eventually(lambda: not nbp.status()["objects"])


def test_a_cancel_as_an_engine_opens_its_mailbox_leaves_it_able_to_get():
    """The hub would not talk to a second one."""

    @nbp.remote
    def read_after_a_cancel(value):
        def cancel(frame, event, argument):
            if event == "return" and frame.f_code is Mailbox.__init__.__code__:
                strikes.append(frame.f_code.co_name)
                interrupts.interrupter().strike("this task", frame, resend=lambda: None)

        strikes = []
        with contextlib.suppress(KeyboardInterrupt):
            sys.setprofile(cancel)
            nbp.available_resources()
        sys.setprofile(None)
        return strikes, nbp.get(nbp.remote(echo).remote(value))

    fresh = read_after_a_cancel.options(runtime_env={"env_vars": {"AN_ENGINE": "of its own"}})
    assert nbp.get(fresh.remote(1), timeout=30) == (["__init__"], 1)


@pytest.mark.slow
def test_stop_at_every_step_of_an_executors_call_strands_no_future():
    for step in itertools.count():
        executor = nbp.Executor(1)
        executor.submit(echo, 0).result()
        if not is_interrupted_at(step, lambda executor=executor: executor.submit(echo, 1).result()):
            break
        assert executor.submit(echo, 2).result(timeout=60) == 2, step
        eventually(lambda executor=executor: all(future.done() for future in list(executor._unfinished)))
    assert step > 30


def test_stop_at_every_step_of_a_wait_in_imap_loses_no_result(gate):
    def look():
        with contextlib.suppress(multiprocessing.TimeoutError):
            results.next(timeout=0)

    with Pool(1) as pool:
        results = pool.imap(held, [gate])
        gate.reached()
        for step in itertools.count():
            if not is_interrupted_at(step, look):
                break
        assert step > 5
        gate.open()
        assert len([results.next(timeout=60), *results]) == 1


def test_stop_at_every_step_of_taking_a_lock_leaves_it_free():
    lock = new_lock()

    def take_twice():
        with lock, lock:
            pass

    for step in itertools.count():
        if not is_interrupted_at(step, take_twice):
            break
        assert not lock._is_owned(), step
    assert step > 1
