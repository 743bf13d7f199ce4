"""What a task does to its process does not reach the next one. There is one engine, so they do meet."""

import gc
import os
import signal
import sys
import time

import pytest
from support import eventually, gone

import nbparallel as nbp

_IMPORTS = """
import asyncio, atexit, builtins, cProfile, faulthandler, gc, io, multiprocessing, os, resource, signal, socket
import sys, tempfile, threading, time, tracemalloc, warnings
"""


@pytest.fixture(scope="module", autouse=True)
def one_engine():
    with nbp.init(num_cpus=1):
        yield


def new_task():
    """A function of its own, so that its first calls are no burst. The code is text, so nothing can be foreseen."""

    @nbp.remote(max_retries=0)
    def do(code, answer="None"):
        scope = {}
        exec(_IMPORTS + code, scope)
        return eval(answer, scope), os.getpid()

    return do


def run(code, answer="None"):
    return nbp.get(new_task().remote(code, answer))


UNDONE = [
    ("signal.signal(signal.SIGTERM, signal.SIG_IGN)", "signal.getsignal(signal.SIGTERM)"),
    ("signal.signal(signal.SIGCHLD, lambda *_: None)", "repr(signal.getsignal(signal.SIGCHLD))"),
    ("signal.signal(signal.SIGINT, signal.SIG_IGN)", "callable(signal.getsignal(signal.SIGINT))"),
    ("signal.alarm(1000)", "signal.getitimer(signal.ITIMER_REAL)[0]"),
    ("signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])", "signal.pthread_sigmask(signal.SIG_BLOCK, [])"),
    ("signal.set_wakeup_fd(os.open(os.devnull, os.O_WRONLY | os.O_NONBLOCK))", "signal.set_wakeup_fd(-1)"),
    ("sys.stdout = io.StringIO()", "type(sys.stdout).__name__"),
    ("del sys.stdout", "type(sys.stdout).__name__"),
    ("sys.stdout.write = len", "sys.stdout.write is len"),
    ("sys.stdout = io.TextIOWrapper(sys.stdout.buffer)", "gc.collect() * 0 or sys.stdout.buffer.closed"),
    ("sys.stdin = io.StringIO('typed')", "sys.stdin.read()"),
    ("os.close(1)", "os.fstat(1).st_ino"),
    ("os.fdopen(2, 'w').close()", "os.fstat(2).st_ino"),
    ("os.set_blocking(1, False)", "os.get_blocking(1)"),
    ("builtins.print = builtins.input = None", "print.__name__, input.__name__"),
    ("import colorsys; builtins.EXTRA = 1", "hasattr(builtins, 'EXTRA')"),
    ("sys.argv.append('--fast')", "sys.argv"),
    ("sys.excepthook = threading.excepthook = print", "print in (sys.excepthook, threading.excepthook)"),
    ("warnings.warn = warnings.showwarning = print", "print in (warnings.warn, warnings.showwarning)"),
    (
        "sys.tracebacklimit = 0; threading.stack_size(1 << 20)",
        "vars(sys).get('tracebacklimit'), threading.stack_size()",
    ),
    ("tempfile.tempdir = '/nowhere'", "tempfile.gettempdir()"),
    ("sys.setprofile(lambda *_: None)", "sys.getprofile() is None"),
    ("gc.disable(); gc.set_threshold(5)", "gc.isenabled(), gc.get_threshold()"),
    ("tracemalloc.start(); faulthandler.enable(2)", "tracemalloc.is_tracing(), faulthandler.is_enabled()"),
    ("os.umask(0o777)", "os.umask(0o022)"),
    ("resource.setrlimit(7, (99, resource.getrlimit(7)[1]))", "resource.getrlimit(7)"),
    ("socket.setdefaulttimeout(0.001)", "socket.getdefaulttimeout()"),
    ("multiprocessing.set_start_method('spawn')", "multiprocessing.set_start_method('fork')"),
    (
        "asyncio.set_event_loop(loop := asyncio.new_event_loop()); loop.close()",
        "[held.is_closed() for held in vars(getattr(asyncio.events._event_loop_policy, '_local', io)).values()"
        " if isinstance(held, asyncio.AbstractEventLoop)]",
    ),
]


@pytest.mark.parametrize(("change", "answer"), UNDONE, ids=[change for change, _ in UNDONE])
def test_a_change_is_undone_in_the_same_process(change, answer):
    before = run("", answer)
    run(change)
    assert run("", answer) == before


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        ("sys.__stdout__.close()", "sys.__stdout__.closed"),
        ("os.dup2(os.open(os.devnull, os.O_WRONLY), 1)", "os.path.samestat(os.fstat(1), os.stat(os.devnull))"),
        ("os.environ['CUDA_VISIBLE_DEVICES'] = '5'", "os.environ['CUDA_VISIBLE_DEVICES'] == '5'"),
        ("atexit.register(time.sleep, 1000); sys.stdin.close()", "sys.stdin.closed"),
    ],
)
def test_an_engine_that_cannot_be_mended_is_replaced_and_no_task_is_lost(change, answer):
    step = new_task()
    (_, spoiled), *later = nbp.get([step.remote(code, answer) for code in (change, "", "", "")])
    assert all(not found and pid != spoiled for found, pid in later)
    eventually(lambda: gone(spoiled))


def test_an_old_wrapper_that_is_collected_does_not_free_the_descriptor(tmp_path):
    def leave_one():
        cycle = [os.fdopen(1, "w")]
        cycle.append(cycle)

    def open_a_file():
        gc.collect()
        with open(tmp_path / "data", "w") as file:
            return file.fileno()

    assert nbp.get([nbp.remote(step).remote() for step in (leave_one, open_a_file)])[1] > 2


def test_a_visible_change_is_undone_in_a_burst():
    @nbp.remote
    def step(number):
        before = signal.getsignal(signal.SIGUSR1)
        if number % 50 == 49:
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        return before

    assert set(nbp.get([step.remote(number) for number in range(500)])) == {signal.SIG_DFL}


def test_an_unseen_change_in_a_burst_does_not_last():
    @nbp.remote
    def step(number):
        if number == 299:
            exec("import signal; signal.signal(signal.SIGUSR1, signal.SIG_IGN)")

    nbp.get([step.remote(number) for number in range(300)])
    assert run("", "signal.getsignal(signal.SIGUSR1)")[0] == signal.SIG_DFL


@pytest.mark.parametrize(
    ("change", "probe"),
    [
        (
            "import signal; signal.signal(signal.SIGUSR1, signal.SIG_IGN)",
            "__import__('signal').getsignal(__import__('signal').SIGUSR1) == 1",
        ),
        ("import decimal; decimal.getcontext().prec = 5", "__import__('decimal').getcontext().prec == 5"),
    ],
)
def test_an_unseen_change_is_undone_while_its_burst_goes_on(change, probe):
    @nbp.remote
    def step(number):
        found = eval(probe)
        if number == 500:
            exec(change)
            assert eval(probe)
            time.sleep(0.025)  # past the time of the next check
        return found

    assert not any(nbp.get([step.remote(number) for number in range(2000)]))


def test_what_a_module_sets_up_as_it_is_imported_stays(tmp_path, monkeypatch):
    (tmp_path / "prepared.py").write_text(
        "import builtins, signal, socket\n"
        "socket.setdefaulttimeout(77); signal.signal(signal.SIGUSR2, signal.SIG_IGN); builtins.PREPARED = 1"
    )
    monkeypatch.syspath_prepend(tmp_path)
    answer = "socket.getdefaulttimeout(), signal.getsignal(signal.SIGUSR2), PREPARED, gc.isenabled()"
    run("gc.disable(); import prepared")
    assert run("import prepared", answer)[0] == (77, signal.SIG_IGN, 1, True)


def test_an_actor_keeps_its_own():
    @nbp.remote
    class Keeper:
        def swap(self):
            return signal.signal(signal.SIGUSR1, signal.SIG_IGN)

    actor = Keeper.remote()
    assert nbp.get([actor.swap.remote(), actor.swap.remote()]) == [signal.SIG_DFL, signal.SIG_IGN]
    nbp.kill(actor)


def test_text_in_a_tasks_own_wrapper_is_shown(capsys):
    def rewrap():
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w")
        print("held back")

    nbp.get(nbp.remote(rewrap).remote())
    assert "held back" in capsys.readouterr().out


@pytest.mark.parametrize("change", ["signal.alarm(1000)", "decimal.getcontext().prec = 5"])
def test_a_pause_ends_a_burst(change):
    do, answer = new_task(), "signal.getitimer(signal.ITIMER_REAL)[0], __import__('decimal').getcontext().prec"
    for _ in range(5):
        nbp.get([do.remote("") for _ in range(100)])
        nbp.get(do.remote("time.sleep(0.05)"))
        assert nbp.get([do.remote(f"import decimal; {change}"), do.remote("", answer)])[1][0] == (0, 28)
