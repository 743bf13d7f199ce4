"""Short tasks queue up on engines and travel in batches. None of that may show."""

import ctypes
import os
import signal
from collections import Counter

import pytest
from support import eventually
from support.work import Tally, echo

import nbparallel as nbp
from nbparallel.exceptions import ActorDiedError, EngineCrashedError, TaskCancelledError

pytestmark = pytest.mark.usefixtures("runtime")


@pytest.fixture
def quick(tmp_path):
    """A task that the scheduler has learnt to be short. `runs()` counts how often each number has run."""
    log = os.fspath(tmp_path / "runs")

    @nbp.remote(max_retries=0)
    def quick(number, action=None, after=None):
        if number >= 0:
            with open(log, "a") as file:
                file.write(f"{number}\n")
        if action is not None:
            action()
        return number

    nbp.get([quick.remote(-1) for _ in range(200)])
    quick.runs = lambda: Counter(map(int, (tmp_path / "runs").read_text().split()))
    return quick


def burst(quick, odd_one):
    """200 short tasks that become ready together, of which number 100 does something else."""
    start = nbp.remote(ctypes_sleep).remote(50_000)
    return [quick.remote(number, odd_one if number == 100 else None, start) for number in range(200)]


def ctypes_sleep(microseconds):
    """Holds the GIL throughout."""
    ctypes.PyDLL(None).usleep(microseconds)


def test_a_slow_task_holds_back_neither_finished_results_nor_those_behind_it(quick, gate):
    def stall():
        gate.sign()
        ctypes.PyDLL(None).pause()

    refs = burst(quick, stall)
    slow = refs.pop(100)
    try:
        assert nbp.get(refs, timeout=90) == [*range(100), *range(101, 200)]
        gate.reached()
        assert quick.runs() == Counter(range(200))
    finally:
        nbp.cancel(slow, force=True)


def test_a_task_can_wait_for_one_that_is_queued_behind_it(quick):
    @nbp.remote
    class Box:
        async def fill(self, refs):
            self.refs = refs

        async def read(self):
            return getattr(self, "refs", None)

    box = Box.remote()
    refs = burst(quick, lambda: nbp.get(eventually(lambda: nbp.get(box.read.remote()))))
    box.fill.remote(refs[101:])
    assert nbp.get(refs, timeout=90) == list(range(200))


def test_a_crash_fails_only_the_running_task_and_no_neighbour_runs_twice(quick):
    refs = burst(quick, lambda: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(EngineCrashedError):
        nbp.get(refs.pop(100))
    assert nbp.get(refs) == [*range(100), *range(101, 200)]
    assert quick.runs() == Counter(range(200))


@pytest.mark.parametrize("force", [False, True])
def test_a_cancel_hits_only_its_task(quick, gate, force):
    refs = burst(quick, gate.enter)
    gate.reached()
    nbp.cancel(victim := refs.pop(100), force=force)
    assert nbp.get(refs) == [*range(100), *range(101, 200)]
    with pytest.raises(TaskCancelledError):
        nbp.get(victim)
    assert quick.runs() == Counter(range(200))


def test_a_failure_in_a_chain_stops_what_is_queued_behind_it(quick):
    refs = [nbp.remote(ctypes_sleep).remote(50_000)]
    for number in range(100):
        refs.append(quick.remote(number, (lambda: 1 / 0) if number == 50 else None, refs[-1]))
    with pytest.raises(ZeroDivisionError):
        nbp.get(refs[-1])
    assert nbp.get(refs[50]) == 49
    assert quick.runs() == Counter(range(51))


def test_two_slow_calls_of_a_quick_function_run_side_by_side(quick, gate):
    refs = [quick.remote(number, gate.enter) for number in range(4)]
    assert len(set(gate.reached(2))) == 2
    gate.open()
    assert nbp.get(refs) == [0, 1, 2, 3]


def test_an_actors_crash_loses_no_earlier_result_and_runs_no_call_twice():
    tally = nbp.remote(Tally).options(max_restarts=1).remote()
    before, crash, after = [tally.add.remote() for _ in range(50)], tally.die.remote(), tally.add.remote(7)
    assert nbp.get([*before, after]) == [*range(1, 51), 7]
    with pytest.raises(ActorDiedError):
        nbp.get(crash)


def test_submitted_tasks_go_on_while_the_kernel_is_in_a_c_call(tmp_path):
    mark, ref = tmp_path / "done", 0
    for _ in range(300):
        ref = nbp.remote(echo).remote(ref)
    nbp.remote(lambda _: mark.touch()).remote(ref)
    script = f"for i in $(seq 900); do [ -e '{mark}' ] && exit 0; sleep 0.1; done; exit 1"
    assert ctypes.PyDLL(None).system(script.encode()) == 0


def test_results_that_pile_up_while_the_kernel_is_in_a_c_call_all_arrive():
    start = nbp.remote(ctypes_sleep).remote(50_000)
    refs = [nbp.remote(lambda number, _: bytes([number]) * 100_000).remote(number, start) for number in range(100)]
    ctypes_sleep(500_000)
    assert nbp.get(refs) == [bytes([number]) * 100_000 for number in range(100)]


def odd_at(number):
    if number == 700:
        raise KeyError(number)
    if number == 1400:
        return bytes(1 << 20)
    if number == 2100:
        return nbp.remote(echo).remote(number)
    return number


class Odd:
    def at(self, number):
        return odd_at(number)


@pytest.mark.parametrize("on_actor", [False, True])
def test_the_odd_ones_in_a_long_burst_end_as_they_would_alone(on_actor):
    task = nbp.remote(Odd).remote().at if on_actor else nbp.remote(odd_at)
    refs = [task.remote(number) for number in range(3000)]
    follower = nbp.remote(echo).remote(refs[2800])
    del refs[2900:2950]
    with pytest.raises(KeyError):
        nbp.get(refs[700])
    assert nbp.get([refs[1400], nbp.get(refs[2100]), follower]) == [bytes(1 << 20), 2100, 2800]
    del refs[2100], refs[1400], refs[700]
    assert nbp.get(refs) == [n for n in range(3000) if n not in (700, 1400, 2100) and not 2900 <= n < 2950]
    name = "Odd.at" if on_actor else "odd_at"
    assert eventually(lambda: nbp.status()["task_counts"][name] == {"finished": 2999, "failed": 1})


def test_a_crash_in_a_row_of_plain_numbers_runs_no_neighbour_twice(tmp_path):
    log = os.fspath(tmp_path / "runs")

    @nbp.remote(max_retries=0)
    def note(number):
        with open(log, "a") as file:
            file.write(f"{number}\n")
        return os._exit(1) if number % 1000 == 999 else number

    refs = [note.remote(number) for number in range(3000)]
    for number in (2999, 1999, 999):
        with pytest.raises(EngineCrashedError):
            nbp.get(refs.pop(number))
    assert nbp.get(refs) == [number for number in range(3000) if number % 1000 != 999]
    assert sorted(map(int, (tmp_path / "runs").read_text().split())) == list(range(3000))


def test_a_burst_keeps_to_max_calls():
    process = nbp.remote(max_calls=10)(lambda number: os.getpid())
    assert max(Counter(nbp.get([process.remote(number) for number in range(60)])).values()) <= 10
