"""Tasks, actors and cells follow the notebook's code and surroundings."""

import itertools

import pytest
from support.ways import define, each_way, result

_numbers = itertools.count()


@pytest.mark.colab
@each_way
def test_todays_globals_helpers_and_classes_are_used(book, way):
    define(book, """
rate, table = 2, {'k': 0}
class Unit: size = 0
def scale(x): return x * rate
def work(): return scale(5) + table['k'] + Unit.size
""")  # fmt: skip
    assert result(book, way) == 10
    for change, expected in [
        ("rate = 3", 15),
        ("def scale(x): return x + rate", 8),
        ("table['k'] = 100", 108),
        ("Unit.size = 1000", 1108),
        ("class Unit: size = 2000", 2108),
    ]:
        book.run(change)
        assert result(book, way) == expected, change


@each_way
def test_a_reloaded_module_is_used(book, way):
    name = f"helpers{next(_numbers)}"
    (book.cwd / f"{name}.py").write_text("def answer(): return 1\n")
    define(book, f"import importlib\nimportlib.invalidate_caches()\nimport {name}\ndef work(): return {name}.answer()")
    assert result(book, way) == 1
    (book.cwd / f"{name}.py").write_text("def answer(): return 4242\n")
    assert result(book, way) == 1
    book.run(f"importlib.reload({name})")
    assert result(book, way) == 4242


@each_way
def test_notebook_classes_come_back_as_the_same_classes(book, way):
    define(book, """
import dataclasses, enum, functools, pydantic, typing
class Colour(enum.Enum): RED = 1
class Pair(typing.NamedTuple): a: int
class Settings(pydantic.BaseModel): n: int
@dataclasses.dataclass
class Box: colour: Colour; pair: Pair; settings: Settings
@functools.lru_cache
def one(): return 1
def work(): return Box(Colour.RED, Pair(one()), Settings(n='2'))
""")  # fmt: skip
    book.run(way)
    assert book.value("result == work() and result.colour is Colour.RED and type(result.pair) is Pair")
    assert book.value("len(dataclasses.asdict(result))") == 3


def test_fetching_never_changes_a_live_class(book):
    book.run("class Unit: size = 1\nref = nbp.remote(lambda: Unit()).remote()\nnbp.wait([ref]);")
    book.run("Unit.size = 2")
    assert book.value("nbp.get(ref).size, Unit.size") == (2, 2)


def test_a_large_global_is_stored_once(book):
    book.run("big = np.ones(2_000_000)\ntask = nbp.remote(lambda i: float(big[i]))")
    book.run("refs = [task.remote(i) for i in range(30)]; nbp.get(refs);")
    assert book.value("sum(row['size'] > 10e6 for row in nbp.status()['objects'])") == 1
    book.run("big[0] = 5")
    assert book.value("nbp.get(task.remote(0))") == 5


@pytest.mark.colab
@each_way
def test_the_folder_path_and_environment_follow(book, way):
    name = f"place{next(_numbers)}"
    (book.cwd / name / "lib").mkdir(parents=True)
    (book.cwd / name / "n.txt").write_text("7")
    (book.cwd / name / "lib" / f"{name}.py").write_text("n = 8")
    define(book, "def work(): pass")
    book.run(way)
    book.run(f"%cd {name}\n%env COLOUR={name}\nsys.path.append(os.path.abspath('lib'))")
    book.run(f"def work():\n    import {name}\n    return open('n.txt').read(), {name}.n, os.environ['COLOUR']")
    assert result(book, way) == ("7", 8, name)


def test_tasks_draw_different_numbers_and_a_copied_generator_warns_once(book):
    book.run("import random\ndraw = nbp.remote(max_calls=1)(lambda: (np.random.rand(), random.random()))")
    assert book.value("len({x for pair in nbp.get([draw.remote() for _ in range(6)]) for x in pair})") == 12
    cell = book.run("rng = np.random.default_rng(1)\nnbp.map(lambda i: rng.random(), range(6));")
    assert cell.text.count("same random generator") == 1


def test_threads_follow_num_cpus_unless_the_user_set_them(book):
    book.run("""
@nbp.remote
def threads():
    import threadpoolctl
    np.ones((9, 9)) @ np.ones((9, 9))
    return max(pool['num_threads'] for pool in threadpoolctl.threadpool_info())
""")
    assert book.value("[nbp.get(threads.options(num_cpus=n).remote()) for n in (1, 2, 1)]") == [1, 2, 1]
    book.run(
        "os.environ['OMP_NUM_THREADS'] = '2'\ncount = nbp.get(threads.remote())\ndel os.environ['OMP_NUM_THREADS']"
    )
    assert book.value("count") == 2


@each_way
def test_work_may_start_processes_and_an_event_loop(book, way):
    define(book, """
import asyncio, multiprocessing
def work():
    with multiprocessing.Pool(2) as pool:
        return pool.map(abs, [-1, -2]), asyncio.run(asyncio.sleep(0, 3))
""")  # fmt: skip
    assert result(book, way) == ([1, 2], 3)


@pytest.mark.colab
def test_a_cell_awaits_a_ref(book):
    book.run("import asyncio\nfound = await asyncio.gather(nbp.put(1), nbp.remote(abs).remote(-2))")
    assert book.value("found") == [1, 2]


@each_way
def test_a_stored_array_is_writable_and_private(book, way):
    define(book, "ref = nbp.put(np.ones(2_000_000))\ndef work():\n    a = nbp.get(ref); a /= 2\n    return float(a[0])")
    assert [result(book, way), result(book, way), book.value("float(nbp.get(ref)[0])")] == [0.5, 0.5, 1]


def test_a_cell_that_uses_a_framework_without_gpus_is_told(book):
    assert "sees no GPU" in book.run("%%remote --wait\nif False: import torch").text
    assert "sees no GPU" not in book.run("%%remote --wait --gpus 1\nif False: import torch").text


STATEFUL = """
import random, types
options, table, seen, memo = types.SimpleNamespace(x=1), {'a': 1}, [], {}
rng, count, model = random.Random(0), 0, None
def read(): return options.x, table['a']
def draw(): return _inner()
def _inner(): return rng.random()
def tick():
    global count
    count += 1
    return count
class Log:
    def add(self, item): seen.append(item)
def shadow(seen): seen.append(1); return seen
def cached(key):
    if key not in memo: memo[key] = 1
    return memo[key]
def lazy():
    global model
    if model is None: model = 1
    return model
"""


def test_an_object_from_an_own_module_is_one_object_in_a_cell_too(nb):
    (nb.cwd / "state.py").write_text(STATEFUL)
    (nb.cwd / "user.py").write_text("from state import table\ndef get(): return table['a']")
    nb.run("from state import options, table, read\nimport user")
    nb.run("%%remote\noptions.x = 2; table['a'] = 3\ninside = read(), user.get()")
    nb.run("%%remote\nlater = read()")
    assert nb.value("inside, later, read()") == (((2, 3), 3), (2, 3), (2, 3))
    nb.run("options.x = 4")
    assert nb.value("nbp.map(lambda _: read(), range(4), progress=False)") == [(4, 3)] * 4


def test_state_that_an_own_module_changes_is_said_once_and_a_cache_is_not(nb):
    (nb.cwd / "state.py").write_text(STATEFUL)
    nb.run("import state\nfrom state import tick")
    assert "nbparallel:" not in nb.run("%%remote --wait\nv = state.cached(1), state.lazy(), state.shadow([])").text
    for call, variable in [("state.draw()", "rng"), ("tick()", "count"), ("state.Log()", "seen")]:
        assert f"changes state.{variable}," in nb.run(f"%%remote --wait\nv = {call}").text
        assert "nbparallel:" not in nb.run(f"%%remote --wait\nv = {call}").text
