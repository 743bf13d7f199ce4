"""Engines and the template die; tasks deadlock, nest without end, or will not stop."""

import contextlib
import ctypes
import os
import random
import signal
import subprocess
import time

import psutil
import pytest
from support import eventually, gone, programs
from support.chaos import killing_engines
from support.work import Tally, echo, held, pid

import nbparallel as nbp
from nbparallel._local.store import payloads
from nbparallel.exceptions import (
    ActorDiedError,
    DeadlockError,
    EngineCrashedError,
    TaskCancelledError,
    TaskTimeoutError,
)

pytestmark = pytest.mark.usefixtures("runtime")


def test_five_thousand_tasks_survive_an_engine_killed_every_fifth_of_a_second():
    @nbp.remote
    def square(number):
        time.sleep(0.0005)
        return number * number

    with killing_engines(random.Random(0), lambda: 0.2) as killed:
        assert nbp.get([square.remote(number) for number in range(5000)]) == [n * n for n in range(5000)]
    assert killed
    eventually(lambda: [engine["state"] for engine in nbp.status()["engines"]] == ["idle"] * 2)


@pytest.mark.parametrize("stage", ["unpickling", "running", "pickling", "writing"])
def test_a_crash_at_any_stage_is_retried_and_then_named(gate, stage):
    def crash_in(now):
        if now == stage and gate.sign() != 2:
            os.kill(os.getpid(), signal.SIGSEGV)

    class Argument:
        def __reduce__(self):
            return crash_in, ("unpickling",)

    class Result:
        def __reduce__(self):
            crash_in("pickling")
            return bytes, (bytes(500_000),)

    @nbp.remote(max_retries=1, max_calls=1)
    def fragile(argument):
        def write_half(file, path, whole=payloads._File.write):
            with open(path, "wb") as half:
                half.write(b"x" * 250_000)
            crash_in("writing")
            whole(file, path)

        payloads._File.write = write_half
        crash_in("running")
        return Result()

    assert nbp.get(fragile.remote(Argument())) == bytes(500_000)
    with pytest.raises(EngineCrashedError, match=r"fragile.*SIGSEGV.*2 tries"):
        nbp.get(fragile.remote(Argument()))
    eventually(lambda: nbp.status()["store"]["used"] == 0)


def test_a_crash_gives_the_last_output_from_python_and_c():
    @nbp.remote(max_retries=0)
    def abort():
        print("from Python")
        os.write(2, b"from C")
        os.abort()

    with pytest.raises(EngineCrashedError, match=r"(?s)abort was killed by SIGABRT.*from Python.*from C"):
        nbp.get(abort.remote())


def test_sys_exit_ends_the_engine_and_not_the_caller():
    def leave():
        raise SystemExit(3)

    with pytest.raises(EngineCrashedError, match="code 3"):
        nbp.get(nbp.remote(leave).options(max_retries=0).remote())
    with pytest.raises(ActorDiedError, match="code 3"):
        nbp.get(nbp.remote(Tally).remote().call.remote(leave))


def test_death_is_noticed_although_a_child_holds_the_pipes_and_children_end_too(gate):
    @nbp.remote(max_retries=0)
    def desert():
        for detach in (False, True):
            if not os.fork():
                if detach:
                    os.setsid()
                gate.enter()
                os._exit(0)
        gate.reached(2)
        os._exit(1)

    with pytest.raises(EngineCrashedError):
        nbp.get(desert.remote(), timeout=90)
    eventually(lambda: all(map(gone, gate.visitors)))


def test_a_child_that_returns_from_its_task_gives_no_second_result():
    @nbp.remote
    def forks():
        child = os.fork()
        return os.waitpid(child, 0)[1] if child else "child"

    assert nbp.get([forks.remote() for _ in range(5)]) == [0] * 5


def test_a_task_can_use_a_pool_of_processes():
    @nbp.remote
    def pooled():
        import multiprocessing

        with multiprocessing.get_context("fork").Pool(2) as pool:
            return pool.map(abs, [-1, -2]), subprocess.run("false").returncode

    assert nbp.get(pooled.remote()) == ([1, 2], 1)


def test_an_idle_engines_death_costs_no_try():
    for _ in range(5):
        os.kill(victim := nbp.get(nbp.remote(pid).options(max_retries=0).remote()), signal.SIGKILL)
        eventually(lambda victim=victim: gone(victim))


def template_and_its_waiting_fork():
    """A dead template is replaced only when an engine is next needed, so this starts one."""
    hub = psutil.Process(nbp.init(ignore_reinit_error=True)["hub_pid"])
    actor = nbp.remote(Tally).remote()
    engine = psutil.Process(nbp.get(actor.pid.remote(), timeout=90))
    eventually(lambda: engine.ppid() == hub.pid)  # so the fork that made it has ended

    def found():
        engines = [engine["pid"] for engine in nbp.status()["engines"]]
        with contextlib.suppress(psutil.NoSuchProcess):
            others = [child for child in hub.children() if child.pid not in engines]
            return [(template, fork) for template in others for fork in template.children() if not gone(fork.pid)]

    (pair,) = eventually(found)
    return pair


def test_a_killed_template_is_replaced_and_its_engines_live_on():
    older = nbp.remote(Tally).remote(5)
    assert nbp.get(older.add.remote()) == 6
    for _ in range(2):
        template, fork = template_and_its_waiting_fork()
        template.kill()
        assert nbp.get(nbp.remote(Tally).remote().add.remote(), timeout=90) == 1
        eventually(lambda template=template, fork=fork: gone(template.pid) and gone(fork.pid))
    assert nbp.get(older.add.remote()) == 7


def test_the_templates_waiting_fork_is_replaced_when_it_is_killed():
    _, fork = template_and_its_waiting_fork()
    fork.kill()
    eventually(lambda: gone(fork.pid))
    assert nbp.get(nbp.remote(Tally).remote().add.remote(), timeout=90) == 1


def test_a_long_c_call_is_not_taken_for_death_and_a_timeout_ends_it_by_force(gate):
    @nbp.remote
    def deaf(seconds):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT] * (seconds > 1))
        gate.sign()
        return ctypes.PyDLL(None).sleep(seconds)

    refs = [deaf.remote(1), deaf.options(timeout=0.5).remote(600)]
    assert nbp.get(refs[0]) == 0
    with pytest.raises(TaskTimeoutError):
        nbp.get(refs[1], timeout=90)


def test_a_task_that_ignores_its_cancel_still_ends_as_cancelled(gate):
    @nbp.remote
    def stubborn():
        while True:
            with contextlib.suppress(KeyboardInterrupt):
                return gate.enter("finished")

    ref = stubborn.remote()
    gate.reached()
    nbp.cancel(ref)
    with pytest.raises(TaskCancelledError):
        nbp.get(ref, timeout=90)
    nbp.cancel(ref, force=True)
    eventually(lambda: gone(gate.visitors[0]))


def test_a_forced_cancel_of_a_call_leaves_the_actor_its_state(gate):
    tally = nbp.remote(Tally).remote(5)
    ref = tally.call.remote(held, gate)
    gate.reached()
    nbp.cancel(ref, force=True)
    with pytest.raises(TaskCancelledError):
        nbp.get(ref, timeout=90)
    assert nbp.get(tally.add.remote()) == 6


def test_an_engine_with_a_gpu_is_reused_and_retired_before_the_card_passes_on():
    task = nbp.remote(pid).options(num_gpus=4)
    first = nbp.get(task.remote())
    assert nbp.get(task.remote()) == first
    assert nbp.get(nbp.remote(lambda: psutil.pid_exists(first)).options(num_gpus=1).remote()) is False


@pytest.mark.parametrize(
    ("options", "words"), [({"num_gpus": 4}, "4 GPUs"), ({"resources": {"licence": 1}}, "licence")]
)
def test_a_parent_that_waits_for_what_it_holds_gets_an_error(options, words):
    @nbp.remote(**options)
    def parent():
        return nbp.get(nbp.remote(echo).remote(nbp.remote(pid).options(**options).remote()))

    with pytest.raises(DeadlockError, match=f"pid needs .*{words}.* held by parent"):
        nbp.get(parent.remote(), timeout=90)


def test_a_child_that_only_waits_for_another_holder_is_no_deadlock(gate):
    holder = nbp.remote(held).options(num_gpus=2).remote(gate)
    gate.reached()
    parent = nbp.remote(lambda: nbp.get(nbp.remote(echo).options(num_gpus=2).remote(1))).options(num_gpus=2).remote()
    assert nbp.wait([parent], timeout=0.7)[0] == []
    gate.open()
    assert nbp.get([holder, parent]) == [None, 1]


def test_actors_that_wait_for_themselves_or_each_other_get_an_error():
    def ask(actor):
        return nbp.get(actor.add.remote())

    first, second = nbp.remote(Tally).remote(), nbp.remote(Tally).remote()
    for ref in (first.call.remote(ask, first), first.call.remote(lambda: nbp.get(second.call.remote(ask, first)))):
        with pytest.raises(DeadlockError, match=r"Tally\.add can never run"):
            nbp.get(ref, timeout=90)
    assert nbp.get(first.add.remote()) == 1


def test_a_task_that_waits_for_its_own_dependant_gets_an_error(gate):
    @nbp.remote
    class Box:
        def swap(self, content=None):
            previous, self.content = getattr(self, "content", None), content
            return previous

    box = Box.remote()
    dependant = nbp.remote(echo).remote(nbp.remote(lambda: nbp.get(nbp.get(gate.enter(box).swap.remote()))).remote())
    nbp.get(box.swap.remote([dependant]))
    gate.open()
    with pytest.raises(DeadlockError):
        nbp.get(dependant, timeout=90)


@pytest.mark.slow
def test_runaway_nesting_of_tasks_or_actors_is_refused():
    printed = programs.run("""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))  # lowers the limit of engines, to save time
        nbp.init(num_cpus=2)

        @nbp.remote
        def deeper():
            return nbp.get(deeper.remote())

        @nbp.remote
        class Deeper:
            def go(self):
                return nbp.get(Deeper.remote().go.remote())

        def show_refusal(ref):
            try:
                nbp.get(ref)
            except nbp.exceptions.EngineLimitError as error:
                print(error)

        show_refusal(Deeper.remote().go.remote())
        while len(nbp.status()["engines"]) > 2:
            time.sleep(0.1)
        show_refusal(deeper.remote())
        print(nbp.get(nbp.remote(echo).remote("still working")))
    """)
    actors, tasks, last = printed.splitlines()
    assert "29 actors" in actors
    assert "29 tasks" in tasks
    assert last == "still working"


def test_an_engine_holds_neither_of_the_kernels_pipes_to_the_hub():
    """The template is a fork of the hub, and the end of either is seen by those pipes closing."""

    def pipes_of(process):
        folder, links = f"/proc/{process}/fd", set()
        for name in os.listdir(folder):
            with contextlib.suppress(FileNotFoundError):
                links.add(os.readlink(f"{folder}/{name}"))
        return {link for link in links if link.startswith("pipe:")}

    engine = psutil.Process(nbp.get(nbp.remote(pid).remote()))
    between = pipes_of(os.getpid()) & pipes_of(engine.ppid())
    assert len(between) == 2
    assert not between & pipes_of(engine.pid)
