"""The threads that run callbacks. A cell whose callback is left without one never ends."""

import importlib.util
import threading

import pytest


@pytest.fixture
def threads():
    """A copy of the module, in which no other test has left a thread."""
    spec = importlib.util.find_spec("nbparallel._threads")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_a_thread_that_is_chosen_as_it_retires_leaves_no_job_stranded(threads):
    chosen, retired, ran = threading.Event(), threading.Event(), threading.Event()

    class Idle(list):
        def remove(self, bell):
            if not chosen.is_set():
                threads.run_soon(chosen.set)
            super().remove(bell)
            retired.set()

    threads._idle, threads._IDLE_SECONDS = Idle(), 0.01
    threads.run_soon(lambda: None)
    assert retired.wait(30)
    threads.run_soon(ran.set)
    assert ran.wait(30)


def test_a_wait_whose_time_runs_out_at_once_ends(threads):
    results = []
    waiter = threading.Thread(
        target=lambda: results.extend(threads.Flag().wait(1e-6) for _ in range(2000)), daemon=True
    )
    waiter.start()
    waiter.join(60)
    assert results == [False] * 2000
