"""Starting and ending: settings, killed hubs and kernels, neighbours, and cramped machines."""

import ast
import contextlib
import os
import signal
import threading
from pathlib import Path

import psutil
import pytest
from support import eventually, gone, programs
from support.work import Gate, Tally, echo, held

import nbparallel as nbp
from nbparallel._hardware.limits import usable_cpus
from nbparallel.exceptions import ObjectLostError, RuntimeDiedError

both_paths = pytest.mark.parametrize("portable", ["0", "1"], ids=["local", "portable"])

# Prints its folders once it has a stored value, an actor, and a task that is in a C call and has a child.
BUSY_PROGRAM = """
    import ctypes, subprocess
    description = nbp.init(num_cpus=2)

    @nbp.remote
    def stuck():
        subprocess.Popen(["sleep", "600"])
        yield
        ctypes.PyDLL(None).sleep(600)

    ref, tally = nbp.put(bytes(1_000_000)), nbp.remote(Tally).remote()
    nbp.get([next(stuck.remote()), tally.add.remote()])
    print([description["store_dir"], description["temp_dir"]], flush=True)
    input()
    print(len(nbp.get(ref)), nbp.get(tally.add.remote()), flush=True)
"""


@pytest.fixture(autouse=True)
def shut_down():
    yield
    nbp.shutdown()


def belongings(program):
    folders = ast.literal_eval(program.stdout.readline())
    return psutil.Process(program.pid).children(recursive=True), folders


def are_gone(processes, folders=()):
    return all(gone(process.pid) for process in processes) and not any(map(os.path.exists, folders))


def test_importing_starts_nothing_and_the_first_use_starts_an_engine_per_cpu():
    printed = programs.run("""
        import psutil
        task = nbp.remote(echo)
        print(nbp.is_initialized(), psutil.Process().children())
        print(nbp.get(task.remote(1)), nbp.is_initialized(), nbp.cluster_resources()["CPU"])
    """)
    assert printed.splitlines() == ["False []", f"1 True {usable_cpus()}.0"]


def test_init_again_does_nothing_unless_the_settings_differ():
    first = nbp.init(num_workers=1, num_gpus=8, include_dashboard=False, redirect_output=True, namespace="n")
    assert first["resources"] == {"CPU": 1, "GPU": 8}
    assert nbp.init(num_cpus=1, num_gpus=8) == nbp.init(num_cpus=3, ignore_reinit_error=True) == first
    with pytest.raises(RuntimeError, match=r"num_cpus.*shutdown\(\)"):
        nbp.init(num_cpus=3, num_gpus=8)


@pytest.mark.parametrize(
    "wrong",
    [{"num_cpu": 1}, {"num_cpus": -1}, {"num_gpus": 0.5}, {"resources": {"GPU": 1}}, {"object_store_memory": "1 GB"}],
    ids=str,
)
def test_a_wrong_setting_is_named_and_starts_nothing(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        nbp.init(**wrong)
    assert not nbp.is_initialized()


@both_paths
def test_shutdown_ends_waits_and_leaves_no_process_file_thread_or_descriptor(tmp_path, monkeypatch, portable):
    monkeypatch.setenv("NBPARALLEL_PORTABLE", portable)
    gate, descriptors = Gate(tmp_path), psutil.Process().num_fds()
    description = nbp.init(num_cpus=1)
    stored, tally = nbp.put(bytearray(b"x" * 1_000_000)), nbp.remote(Tally).remote()
    future, view = nbp.remote(held).remote(gate).future(), nbp.get(stored)
    gate.reached()
    processes = psutil.Process(description["hub_pid"]).children(recursive=True)
    nbp.shutdown()
    assert are_gone(processes, [description["store_dir"], description["temp_dir"]])
    assert gone(description["hub_pid"])
    assert isinstance(future.exception(60), RuntimeDiedError)
    assert view[-1:] == b"x"
    assert not nbp.is_initialized()
    eventually(lambda: not [thread for thread in threading.enumerate() if thread.name.startswith("nbparallel")])
    assert psutil.Process().num_fds() <= descriptors
    nbp.init(num_cpus=1)
    for stale in (lambda: nbp.get(stored), lambda: nbp.remote(echo).remote([stored]), tally.add.remote):
        with pytest.raises(ObjectLostError, match="has ended"):
            stale()


@both_paths
def test_a_killed_hub_fails_every_wait_and_init_starts_afresh(tmp_path, monkeypatch, portable):
    monkeypatch.setenv("NBPARALLEL_PORTABLE", portable)
    gate, description = Gate(tmp_path), nbp.init(num_cpus=2)
    ref, stream = nbp.remote(held).remote(gate), nbp.remote(lambda: (yield gate.enter())).remote()
    gate.reached(2)
    hub = psutil.Process(description["hub_pid"])
    processes, future = hub.children(recursive=True), ref.future()
    hub.kill()
    for wait in (stream.__next__, lambda: nbp.get(ref), lambda: nbp.wait([ref]), future.result, nbp.status):
        with pytest.raises(RuntimeDiedError, match=r"hub died.*init\(\)"):
            wait()
    eventually(lambda: are_gone(processes, [description["store_dir"], description["temp_dir"]]))
    assert nbp.init(num_cpus=1)["id"] != description["id"]
    assert nbp.get(nbp.remote(echo).remote(1)) == 1


@both_paths
def test_a_killed_kernel_leaves_nothing_and_spares_its_neighbour(portable):
    with (
        programs.started(BUSY_PROGRAM, NBPARALLEL_PORTABLE=portable) as killed,
        programs.started(BUSY_PROGRAM, NBPARALLEL_PORTABLE=portable) as neighbour,
    ):
        left, neighbours = belongings(killed), belongings(neighbour)
        killed.kill()
        eventually(lambda: are_gone(*left))
        nbp.init(num_cpus=1)  # looks for abandoned folders
        assert neighbour.communicate("\n", timeout=90)[0].split() == ["1000000", "2"]
        assert are_gone(*neighbours)  # it ended without calling `shutdown`


def test_the_next_start_removes_what_a_wholly_killed_run_left(tmp_path):
    with programs.started(BUSY_PROGRAM) as program:
        processes, folders = belongings(program)
        processes.append(psutil.Process(program.pid))
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):  # engines die with the hub
                    process.send_signal(number)
        eventually(lambda: are_gone(processes))
    users_own = Path(folders[1]).with_name("nbparallel-results")
    users_own.mkdir()
    nbp.init(num_cpus=1)
    assert are_gone([], folders)
    users_own.rmdir()


def test_a_forked_child_of_the_kernel_gets_an_error_and_harms_nothing():
    printed = programs.run("""
        ref = nbp.put(1)
        if not os.fork():
            try:
                nbp.remote(echo).remote(1)
            except nbp.exceptions.RuntimeDiedError as error:
                print(error)
            sys.exit()
        os.wait()
        print(nbp.get(nbp.remote(echo).remote(ref)))
    """)
    assert printed.startswith("A forked process")
    assert printed.endswith("\n1")


def test_a_long_temporary_folder_with_odd_characters(tmp_path):
    folder = tmp_path / ("é *" * 40)
    folder.mkdir()
    source = "nbp.init(object_store_memory=1); print(len(nbp.get(nbp.remote(echo).remote(bytes(1_000_000)))))"
    assert programs.run(source, TMPDIR=str(folder)) == "1000000"
    assert not list(folder.iterdir())


def test_with_few_descriptors_objects_cost_none_and_engines_are_rationed():
    printed = programs.run("""
        import pickle, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        nbp.init(num_cpus=32)
        views = nbp.get([nbp.put(pickle.PickleBuffer(bytearray(200_000))) for _ in range(300)])
        nbp.get([nbp.remote(time.sleep).remote(0.01) for _ in range(40)])
        actors = [nbp.remote(Tally).remote() for _ in range(12)]
        try:
            nbp.get([actor.add.remote() for actor in actors], timeout=90)
        except nbp.exceptions.ActorDiedError as error:
            print(error)
        print(nbp.get(actors[0].add.remote(0)) in (0, 1))
    """)
    assert "ulimit -n" in printed
    assert printed.endswith("True")


def test_a_hub_that_cannot_start_says_why(monkeypatch, tmp_path):
    (tmp_path / "zmq.py").write_text("raise ImportError('this zmq is broken')")
    __import__("nbparallel._local.start")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RuntimeDiedError, match="this zmq is broken"):
        nbp.init(num_cpus=1)
    assert not nbp.is_initialized()


def test_a_thread_that_could_not_start_costs_no_later_job():
    printed = programs.run("""
        import threading, unittest.mock
        from nbparallel._threads import run_soon
        ran = threading.Semaphore(0)
        with unittest.mock.patch.object(threading.Thread, "start", side_effect=RuntimeError):
            try: run_soon(ran.release)
            except RuntimeError: pass
        for jobs in (2, 1):
            run_soon(ran.release)
            print(*[ran.acquire(timeout=30) for _ in range(jobs)])
            while threading.active_count() > 1: time.sleep(0.05)
    """)
    assert printed.split() == ["True"] * 3
