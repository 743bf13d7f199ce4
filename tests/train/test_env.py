import asyncio
import os
import threading

import pytest
from support.work import Gate, Tally

import nbparallel as nbp
from nbparallel import EnvironmentVariable, env
from nbparallel.exceptions import NbparallelError, SerializationError


@pytest.fixture(autouse=True)
def empty_env(runtime):
    yield
    for name in dir(env):
        delattr(env, name)


def on_both_engines(tmp_path, function):
    gate = Gate(tmp_path, os.urandom(4).hex())
    with gate:
        refs = [nbp.remote(lambda: gate.enter(function())).remote() for _ in range(2)]
        gate.reached(2)
    return nbp.get(refs)


def append_to_log(item):
    nbp.env.log.append(item)
    return nbp.env.log


def test_each_process_builds_an_unpicklable_value_once(tmp_path):
    builds = Gate(tmp_path)
    nbp.env.lock = EnvironmentVariable(lambda: (builds.sign(), threading.Lock(), os.getpid()))
    assert not builds.visitors
    for _ in range(3):
        assert on_both_engines(tmp_path, lambda: env.lock[2] == nbp.env.lock[2] == os.getpid()) == [True, True]
    assert env.lock is env.lock and env.lock[2] == os.getpid()
    assert len(builds.visitors) == len(set(builds.visitors)) >= 3


def test_a_value_is_reset_after_each_task_but_not_its_result_nor_in_the_kernel():
    env.log = EnvironmentVariable(list, lambda log: log.clear() or log)
    assert nbp.get([nbp.remote(append_to_log).remote(n) for n in range(20)]) == [[n] for n in range(20)]
    append_to_log(1)
    assert append_to_log(2) == [1, 2]


def test_without_a_reinitializer_the_value_is_kept():
    env.log = EnvironmentVariable(list)
    actor = nbp.remote(Tally).remote()
    assert nbp.get([actor.call.remote(append_to_log, n) for n in range(2)]) == [[0], [0, 1]]


def test_only_a_call_that_used_the_value_resets_it_even_if_it_fails():
    env.count = EnvironmentVariable(lambda: 0, lambda count: count + 1)
    actor = nbp.remote(Tally).remote()
    assert nbp.get(actor.call.remote(lambda: env.count + env.count)) == 0
    nbp.get(actor.add.remote())
    with pytest.raises(ZeroDivisionError):
        nbp.get(actor.call.remote(lambda: env.count / 0))
    assert nbp.get(actor.call.remote(lambda: env.count)) == 2


def test_overlapping_calls_reset_the_value_when_the_last_has_ended():
    env.log = EnvironmentVariable(list, lambda _: [])

    class Overlapping:
        def __init__(self):
            self.go = asyncio.Event()

        async def slow(self):
            append_to_log("slow")
            await self.go.wait()
            return env.log

        async def quick(self, fail=False):
            return append_to_log("quick") if not fail else append_to_log("failed") / 0

        async def release(self):
            self.go.set()

    actor = nbp.remote(Overlapping).remote()
    slow = actor.slow.remote()
    nbp.get(actor.quick.remote())
    actor.release.remote()
    assert nbp.get(slow) == ["slow", "quick"]
    with pytest.raises(TypeError):
        nbp.get(actor.quick.remote(fail=True))
    assert nbp.get(actor.quick.remote()) == ["quick"]


def test_assigning_again_replaces_it_in_the_kernel_engines_actors_and_nested_tasks(tmp_path):
    read = nbp.remote(lambda: env.word)
    actor = nbp.remote(Tally).remote()
    for word in ("old", "new"):
        env.word = EnvironmentVariable(lambda word=word: word)
        assert on_both_engines(tmp_path, lambda: env.word) == [word, word]
        assert nbp.get(nbp.remote(lambda: nbp.get(read.remote())).remote()) == word
        assert nbp.get(actor.call.remote(lambda: env.word)) == env.word == word


def test_assigning_one_variable_leaves_the_others_built():
    env.log = EnvironmentVariable(list)
    actor = nbp.remote(Tally).remote()
    actor.call.remote(append_to_log, 1)
    env.other = EnvironmentVariable(dict)
    assert nbp.get(actor.call.remote(append_to_log, 2)) == [1, 2]


def test_a_task_sees_the_assignment_that_held_when_it_was_submitted(tmp_path):
    with Gate(tmp_path) as gate:
        held = nbp.remote(lambda: gate.enter()).remote()
        env.word = EnvironmentVariable(lambda: "old")
        early = nbp.remote(lambda _: env.word).remote(held)
        env.word = EnvironmentVariable(lambda: "new")
        assert nbp.get(nbp.remote(lambda: env.word).remote()) == "new"
    assert nbp.get(early) == "old"


def test_variables_may_read_each_other_but_not_themselves():
    env.base = EnvironmentVariable(lambda: 2)
    env.double = EnvironmentVariable(lambda: 2 * env.base)
    env.loop = EnvironmentVariable(lambda: env.loop)
    assert nbp.get(nbp.remote(lambda: env.double).remote()) == 4
    with pytest.raises(NbparallelError, match=r"needs env\.loop itself"):
        nbp.get(nbp.remote(lambda: env.loop).remote())


def test_a_failed_initializer_or_reinitializer_fails_that_call_and_the_next_builds_afresh(tmp_path):
    tries = Gate(tmp_path)
    env.log = EnvironmentVariable(lambda: [1 / (tries.sign() - 1)], lambda log: log[5])
    actor = nbp.remote(Tally).remote()
    for error in (ZeroDivisionError, IndexError, IndexError):
        with pytest.raises(error):
            nbp.get(actor.call.remote(append_to_log, 0))
    assert len(tries.visitors) == 3


def test_a_deleted_variable_is_gone_from_engines():
    env.word = env.words = EnvironmentVariable(str)
    actor = nbp.remote(Tally).remote()
    assert nbp.get(actor.call.remote(lambda: env.word)) == ""
    del env.word
    with pytest.raises(AttributeError, match=r"no variable 'word'\. Did you mean words"):
        nbp.get(actor.call.remote(lambda: env.word))


def test_misuse_is_named():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="takes an EnvironmentVariable"):
        env.net = 3
    with pytest.raises(TypeError, match="initializer must be a function"):
        EnvironmentVariable([])
    with pytest.raises(TypeError, match="reinitializer must be a function"):
        EnvironmentVariable(list, 3)
    with pytest.raises(SerializationError, match=r"env\.net\.initializer -> enclosed lock"):
        env.net = EnvironmentVariable(lambda: lock)
    with pytest.raises(NbparallelError, match="cannot be assigned or deleted on an engine"):
        nbp.get(nbp.remote(lambda: setattr(env, "net", EnvironmentVariable(list))).remote())
    assert dir(env) == []


def test_in_a_notebook_it_follows_globals_modules_and_a_restart(nb):
    nb.run("from nbparallel import env\nenv.net = nbp.EnvironmentVariable(lambda: helper(size))")
    nb.run("size = 2\ndef helper(n): return [0] * n\n@nbp.remote\ndef read(): return len(env.net)")
    assert nb.value("nbp.get(read.remote())") == 2
    assert "env.net depends on size, which has changed" in nb.run("size = 3\nread.remote();").text
    nb.run("nbp.shutdown(); nbp.init(num_cpus=1);")
    assert nb.value("nbp.get(read.remote())") == 3

    nb.run("import sqlite3\ndef connect():\n    global db\n    db = sqlite3.connect(':memory:')\n    return db")
    nb.run("env.db = nbp.EnvironmentVariable(connect)\nenv.db")
    assert nb.value("nbp.get(nbp.remote(lambda: env.db.execute('select 7').fetchone()).remote())") == (7,)

    lines = [
        "import nbparallel as nbp",
        "nbp.env.pid = nbp.EnvironmentVariable(lambda: 5)",
        "def f(): return nbp.env.pid",
    ]
    (nb.cwd / "mine.py").write_text("\n".join(lines))
    nb.run("import mine")
    assert nb.value("nbp.get(nbp.remote(mine.f).remote())") == 5
