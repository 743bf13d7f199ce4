"""`%%remote --cache`: a hit is like a run, and is never stale."""

import os
import sqlite3

import pytest
from support.counting import Counting

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_book(tmp_path_factory):
    with Counting(tmp_path_factory.mktemp("book")) as book:
        yield book


@pytest.fixture
def book(book):
    book.run("%nbparallel cache clear")
    return book


SETUP = """
import collections, dataclasses, enum, functools, pathlib
import pandas as pd, matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
@dataclasses.dataclass
class Config:
    rate: float = 0.1
    tags: set = dataclasses.field(default_factory=lambda: {'a', 'b', 'c', 'd'})
class Mode(enum.Enum):
    FAST = 1
@functools.lru_cache
def double(n): return 2 * n if n not in {'x', 'y', 'z'} else None
config, NOTHING = Config(), object()
rows = [1]; same = rows; a = np.arange(6.0); view = a[::2]; gone = 1
df = pd.DataFrame({'x': [1, 2], 'name': ['a', 'b'], 'kind': pd.Categorical(['u', 'v'])})
model = RandomForestRegressor(3, random_state=0)
"""
CHAIN = [
    """
rows.append(double(2)); a += 1; config.rate *= 2; df['y'] = df.x * 2; del gone
held = {'rows': rows, 'part': view[1:], 'mode': Mode.FAST, 'nothing': NOTHING, 'config': Config()}
model.fit(df[['x']], df.y)
class Made: size = 3
with open(os.devnull, 'w') as f: pass
np.set_printoptions(precision=3)
print('from Python'); os.system('echo from a child'); plt.plot(rows)
40 + 2
""",
    "score = float(model.predict(df[['x']])[0]) + Made.size + float(a.sum()); held['rows'].append(score > 0)",
    "final = (score, len(rows))",
]
CHECK = """(
    same, view.tolist(), config.rate, df.y.tolist(), held['rows'] is rows, bool(np.shares_memory(held['part'], a)),
    held['mode'] is Mode.FAST, held['nothing'] is NOTHING, type(held['config']) is Config, 'gone' in dir(),
    np.get_printoptions()['precision'], final[1], _
)"""


def test_a_chain_comes_back_whole_in_new_kernels_however_it_is_submitted(tmp_path):
    for number, line in enumerate(["", "", " --wait"]):
        with Counting(tmp_path) as book:
            book.run(SETUP)
            cells = [book.run(f"%%remote --cache{line}\nmark()\n{body}") for body in CHAIN]
            book.run("%nbparallel wait")
            assert book.value(CHECK) == ([1, 4, True], [1, 3, 5], 0.2, [2, 4], *[True] * 5, False, 3, 3, 42)
            assert book.run("f", fails=True).error == "MissingResultError"
            book.shows(cells[0], "from Python", "from a child", "42")
            assert "image/png" in cells[0].mime_types
            for cell in cells:
                book.shows(cell, "cached, saved" if number else "cache miss")
            assert book.count() == 3


@pytest.mark.parametrize(
    ("setup", "train", "check"),
    [
        (
            "import torch\ntorch.manual_seed(0)\nnet = torch.nn.Linear(2, 1); w = net.weight\n"
            "opt = torch.optim.Adam(net.parameters()); sparse = torch.eye(2).to_sparse()",
            "for _ in range(3): opt.zero_grad(); net(torch.randn(4, 2) @ sparse).sum().backward(); opt.step()",
            "w.tolist(), len(opt.state[w]), torch.rand(1).item()",
        ),
        (
            "import keras\nkeras.utils.set_random_seed(0)\n"
            "net = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]); net.compile('sgd', 'mse')",
            "net.fit(np.ones((4, 2)), np.ones(4), verbose=0);",
            "net.get_weights()[1].tolist()",
        ),
    ],
    ids=["torch", "keras"],
)
def test_a_model_that_is_trained_in_place_comes_back_in_a_new_kernel(tmp_path, setup, train, check):
    seen = []
    for _ in range(2):
        with Counting(tmp_path) as book:
            book.run(setup, timeout=120)
            before = book.value(check.partition(",")[0])
            cell, ran = book.cached(train)
            assert ran == (not seen), cell.text
            seen.append(book.value(check))
            assert book.value(check.partition(",")[0]) != before
    assert seen[0] == seen[1] and book.count() == 1


@pytest.mark.colab
@pytest.mark.parametrize(
    ("setup", "body", "change", "reason"),
    [
        ("k = 1", "v = k", "k = True", "k changed"),
        ("a = np.zeros(10**5)", "v = a.sum()", "a[777] = 1", "a changed"),
        ("a = np.zeros(4); b = a[:2]", "b += 0; v = a + b.sum()", "b = b.copy()", "changed"),
        ("p = [0]; q = p", "v = p is q", "q = [0]", "q changed"),
        ("d = {1: 1, 2: 2}", "v = list(d)", "d = {2: 2, 1: 1}", "d changed"),
        ("def g(): return 1\ndef f(): return g()", "v = f()", "def g(): return 2", "g changed"),
        ("def f(n=1): return n", "v = f()", "def f(n=2): return n", "f changed"),
        ("make = lambda n: lambda: n\nf = make(1)", "v = f()", "f = make(2)", "f changed"),
        ("class A: n = 1\nclass B(A): pass\nb = B()", "v = b.n", "A.n = 2", "changed"),
        ("ref = nbp.put([1])", "v = nbp.get(ref)", "ref = nbp.put([2])", "ref changed"),
        ("f = nbp.remote(lambda: 1)", "v = nbp.get(f.remote())", "f = nbp.remote(lambda: 2)", "f changed"),
        ("import decimal", "v = decimal.Decimal(1) / 3", "decimal.getcontext().prec += 1", "setting"),
        ("import string", "v = string.digits", "string.digits += '0'", "setting"),
        ("", "v = os.getenv('SOME' + '_' * len(os.sep) + 'X')", "os.environ['SOME_X'] = 'y'", "SOME_X"),
        ("", "os.system('echo $OTHER')", "%env OTHER=1", "changed"),
    ],
)
def test_a_change_is_a_miss_that_is_named(book, setup, body, change, reason):
    book.run(setup)
    book.misses(body, "no entry for this code yet")
    book.hits(body)
    book.run(change)
    book.misses(body, reason)
    book.hits(body)


@pytest.mark.colab
def test_comments_and_layout_are_no_change_but_code_is(book):
    book.run("def f(n):\n    return n + 1")
    book.cached("v = f(1)\nv", cell_id="one")
    book.run("# why\n\ndef f(n):\n\n    # so\n    return n + 1")
    assert "2" in book.hits("# a note\n\nv = f( 1 )  # another\nv").text
    book.misses("v = f(1)\nv;")
    assert "the code changed" in book.cached("v = f(2)\nv", cell_id="one")[0].text
    book.misses("v = f(1)\nv", line="--refresh")
    book.misses("v = f(1)\nv", line="--out v")


def test_a_hit_fills_the_caches_that_the_run_filled(book):
    book.run("import functools\nclass Data:\n    @functools.cached_property\n    def total(self): return 3")
    for check in (book.misses, book.hits):
        book.run("data = Data()")
        check("v = data.total")
        assert book.value("vars(data)") == {"total": 3}


def test_a_class_that_a_hit_defines_is_a_new_one(book):
    book.misses("class A: n = 1")
    book.run("A.n = 2")
    book.hits("class A: n = 1")
    assert book.value("A.n") == 1


def test_seeds(book):
    body, drawn = "v = np.random.rand()", []
    for seed, runs in [(0, 1), (0, 0), (1, 1), (0, 0)]:
        book.run(f"np.random.seed({seed})")
        assert book.cached(body)[1] == runs
        assert book.value("[v, np.random.rand()]") == book.value(f"np.random.RandomState({seed}).rand(2).tolist()")
    for other in ("v = 1", "np.random.seed(5); v = np.random.rand()"):
        book.misses(other)
        book.run("np.random.rand()")
        book.hits(other)
    for seed, runs in [(3, 1), (4, 1), (3, 0)]:
        assert book.cached(body, f"--seed {seed}")[1] == runs
        drawn.append(book.value("v"))
    assert drawn[0] == drawn[2] != drawn[1]
    book.run("draw = nbp.remote(lambda: np.random.rand())")
    for seed in (0, 1):
        book.run(f"np.random.seed({seed})")
        book.misses("v = nbp.get(draw.remote())")


def test_a_longer_sweep_runs_only_its_new_points_and_repeats_its_numbers(book):
    values = []
    for count, runs in [(2, 2), (4, 2), (4, 0)]:
        book.run("random.seed(0)")
        cell, ran = book.cached("y = n + random.random()", f"for n in range({count})")
        assert ran == runs
        values.append(book.value("y"))
    assert values[0] == values[1][:2] and values[1] == values[2]
    book.shows(cell, "4 of 4 cached")


def write_text(path, number):
    path.write_text(f"n\n{number}\n")


def write_parquet(path, number):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"n": [number]}), path)


def write_database(path, number):
    with sqlite3.connect(path) as connection:
        connection.executescript(f"drop table if exists t; create table t as select {number} as n")
    connection.close()


@pytest.mark.parametrize(
    ("name", "write", "body"),
    [
        ("a.txt", write_text, "v = int(open('a' + '.t' * len(os.sep) + 'xt').read()[2:])"),
        ("b.csv", write_text, "import polars\nv = polars.scan_csv('b.csv').collect()['n'][0]"),
        ("c.csv", write_text, "import duckdb\nv = duckdb.connect().sql(\"select n from 'c.csv'\").fetchall()[0][0]"),
        ("d1.tab", write_text, "import pyarrow.csv as c\nv = c.read_csv(f'd{len(os.sep)}.tab')[0][0].as_py()"),
        ("set/e.parquet", write_parquet, "import pyarrow.dataset as d\nv = d.dataset('set').to_table()[0][0].as_py()"),
        (
            "f.db",
            write_database,
            "import sqlite3\nv = sqlite3.connect('f.db').execute('select n from t').fetchone()[0]",
        ),
        ("g.txt", write_text, "lines = !cat g.txt\nv = int(lines[1])"),
    ],
)
def test_a_file_that_was_read_counts_by_its_content_whoever_opens_it(book, name, write, body):
    (path := book.cwd / name).parent.mkdir(exist_ok=True)
    write(path, 1)
    book.misses(body)
    path.write_bytes(path.read_bytes())
    book.hits(body)
    write(path, 2)
    book.misses(body, f"{name} changed")
    assert book.value("v") == 2


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("import glob\nv = sorted(glob.glob('in/*'))", "in/new"),
        ("v = os.path.exists('maybe.json')", "maybe.json"),
        ("import pathlib\nv = pathlib.Path(f'ckpt{1 + 1}').exists()", "ckpt2"),
        ("import importlib; importlib.invalidate_caches()\ntry: import extra\nexcept ImportError: pass", "extra.py"),
        ("open('in/first').close(); pattern = 'in/f*'", "in/further"),
        ("try: v = open('absent').read()\nexcept OSError: v = None", "absent"),
    ],
)
def test_a_file_that_appears_is_a_miss(book, body, name):
    (book.cwd / "in").mkdir(exist_ok=True)
    (book.cwd / "in/first").touch()
    book.misses(body)
    book.hits(body)
    (book.cwd / name).touch()
    book.misses(body, name.partition("/")[0].removesuffix(".py"))


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("np.save('out', np.ones(3))", "out.npy"),
        ("import polars\npolars.DataFrame({'n': [1]}).write_parquet('out.parquet')", "out.parquet"),
        ("os.makedirs('made', exist_ok=True)\nopen('made/t', 'w').close()\nos.replace('made/t', 'made/r')", "made/r"),
        ("print(1, file=open('log', 'a'))", "log"),
    ],
)
def test_a_file_that_was_written_must_be_there(book, body, name):
    book.misses(body)
    book.hits(body)
    (book.cwd / name).unlink()
    book.misses(body, f"{name} is gone")
    assert (book.cwd / name).exists()


def test_data_that_a_query_or_a_journal_hides_counts(book):
    write_text(book.cwd / "lazy.csv", 1)
    book.run("import polars, sqlite3\nquery = polars.scan_csv('lazy.csv')")
    book.misses("v = query.collect()['n'][0]")
    write_text(book.cwd / "lazy.csv", 2)
    book.misses("v = query.collect()['n'][0]", "lazy.csv changed")
    book.run("db = sqlite3.connect('w.db'); db.executescript('pragma journal_mode=wal; create table t (n)');")
    body = "v = sqlite3.connect('w.db').execute('select count(*) from t').fetchone()[0]"
    book.misses(body), book.hits(body)
    book.run("db.executescript('insert into t values (1)');")
    book.misses(body, "w.db changed")


def test_a_time_that_the_cell_asked_for_counts(book):
    (book.cwd / "stamp").write_text("same")
    book.misses("v = os.path.getmtime('stamp')"), book.hits("v = os.path.getmtime('stamp')")
    os.utime(book.cwd / "stamp", (5, 5))
    book.misses("v = os.path.getmtime('stamp')", "stamp changed")


def test_what_a_module_remembers_of_an_older_file_is_not_kept(book):
    (book.cwd / "rate.txt").write_text("1")
    (book.cwd / "params.py").write_text("RATE = open('rate.txt').read()")
    book.run("import importlib; importlib.invalidate_caches()\nimport params")
    book.misses("v = params.RATE"), book.hits("v = params.RATE")
    (book.cwd / "rate.txt").write_text("2")
    book.misses("v = params.RATE", "not kept in the cache: params may have read rate.txt")


def test_a_hit_says_what_it_could_not_check_and_reading_a_variable_is_no_change(book):
    body = "import joblib\nv = joblib.Parallel(1)([joblib.delayed(abs)(1)])"
    book.misses(body)
    book.run("os.environ['PATH'];")
    assert "not checked: data from a subprocess" in book.hits(body).text


def test_a_cell_that_changes_what_it_read_is_never_a_hit(book):
    (book.cwd / "count").write_text("0")
    for _ in range(2):
        book.misses("import pathlib\np = pathlib.Path('count'); p.write_text(str(int(p.read_text()) + 1))", "not kept")
    book.run("m = np.memmap('map', 'u1', 'w+', shape=1)")
    for _ in range(2):
        book.misses("m[0] += 1; m.flush()", "not kept")
    assert (book.cwd / "count").read_text() == "2" and book.value("int(m[0])") == 2


def test_modules_and_libraries_count_in_a_new_kernel(tmp_path):
    site = tmp_path / "site-packages"
    (site / "lib-1.0.dist-info").mkdir(parents=True)
    (site / "lib.py").write_text("N = 1")
    (tmp_path / "outer.py").write_text("def f():\n    import inner\n    return inner.N")
    (tmp_path / "inner.py").write_text("N = 1")
    (tmp_path / "unrelated.py").write_text("N = 1")

    def run():
        with Counting(tmp_path) as book:
            book.run(f"sys.path.append({str(site)!r})\nimport lib, unrelated\nfrom outer import f")
            return book.cached("v = f() + lib.N")[0].text, book.value("v")

    run()
    (tmp_path / "inner.py").write_text("# a note\nN = 1")
    (tmp_path / "unrelated.py").write_text("N = 22")
    assert "cached" in run()[0]
    (tmp_path / "inner.py").write_text("N = 10")
    text, value = run()
    assert "the module inner changed" in text and value == 11
    (site / "lib-1.0.dist-info").rename(site / "lib-2.0.dist-info")
    assert "from 1.0 to 2.0" in run()[0]


def test_what_cannot_be_kept_still_runs_and_says_why(book):
    book.run("class Box:\n    def get(self): return 1\n%actor box = Box()")
    for _ in range(2):
        book.misses("v = nbp.get(box.get.remote())", "uses an actor")
        book.misses("ref = nbp.put(1)", "refs")


def test_a_failure_or_a_stop_is_not_kept_but_a_handled_stop_is(book):
    for _ in range(2):
        book.run("%%remote --cache --wait\nmark(); 1 / 0", fails=True)
    handled = "try: gate.wait('a')\nexcept KeyboardInterrupt: pass"
    for body in ("gate.wait('a')", handled):
        book.run(f"%%remote --cache\nmark()\n{body}")
        book.reached("a")
        book.run("%nbparallel stop")
        (book.cwd / "a.reached").unlink()
    (book.cwd / "a.reached").touch()
    assert "stopped early" in book.hits(handled).text
    book.open("a")
    book.misses("gate.wait('a')")


def entries(book):
    return sorted((book.cwd / ".nbparallel/cache/entries").glob("*/*"))


@pytest.mark.parametrize("place", [0, 30, 120, 0.5, -1, None])
def test_a_damaged_entry_is_a_miss(book, place):
    book.misses("v = np.arange(1000)")
    (entry,) = entries(book)
    data = bytearray(entry.read_bytes())
    if place is not None:
        data[int(len(data) * place) if isinstance(place, float) else place] ^= 1
    entry.write_bytes(data[:-100] if place is None else data)
    book.misses("v = np.arange(1000)", "damaged")
    book.hits("v = np.arange(1000)")


def test_another_users_entry_is_never_unpickled(book, tmp_path):
    book.run("class Trap:\n    def __reduce__(self): return os.mkfifo, (f'loaded{time.time_ns()}',)")
    book.run(f"mine, os.environ['JUPYTER_DATA_DIR'] = os.environ['JUPYTER_DATA_DIR'], {str(tmp_path)!r}")
    book.misses("v = Trap()")
    book.run("os.environ['JUPYTER_DATA_DIR'] = mine")
    (trace,) = book.cwd.glob("loaded*")
    trace.unlink()
    assert "not yours" in book.run("%nbparallel cache").text
    book.misses("v = Trap()", "not yours")
    assert not trace.exists()


def test_the_least_recently_used_go_first_and_the_list_says_what_is_left(book):
    book.run("os.environ.update({'NBPARALLEL_CACHE_SIZE': '25MB'})")
    bodies = [f"{name} = np.ones(10**7, 'u1')" for name in "abc"]
    try:
        book.misses(bodies[0]), book.misses(bodies[1]), book.hits(bodies[0]), book.misses(bodies[2])
        book.hits(bodies[0]), book.hits(bodies[2])
        book.misses("big = np.ones(3 * 10**7, 'u1')", "over the limit")
        text = book.run("%nbparallel cache").text
        assert "2 entries · 20 MB of 25 MB" in text and "10 MB" in text
        book.run(f"%nbparallel cache clear {entries(book)[0].parent.name[:6]}")
        assert len(entries(book)) == 1
        book.misses(bodies[1], "was dropped")
        book.run("os.environ['NBPARALLEL_CACHE_SIZE'] = 'lots'")
        assert "500MB" in book.run("%nbparallel cache", fails=True).text
    finally:
        book.run("del os.environ['NBPARALLEL_CACHE_SIZE']")
    assert (book.cwd / ".nbparallel/cache/.gitignore").read_text() == "*\n"


def test_a_full_disk_costs_the_entry_and_not_the_result(tmp_path):
    with Counting(tmp_path) as book:
        book.run("import resource")
        limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, -1))"
        book.misses(f"{limit}\nv = 'x' * 3000", "not kept in the cache: File too large")
        assert book.value("len(v)") == 3000
        assert not list((tmp_path / ".nbparallel/cache/entries").iterdir())


def test_two_kernels_share_the_folder(tmp_path):
    source = "%%remote --cache --wait for n in range(40)\nv = np.full(1000, n)"
    with Counting(tmp_path) as one, Counting(tmp_path) as other:
        first = one.start(source)
        other.run(source)
        assert one.until(lambda: first.done, 60) and not first.error
        assert one.value("[int(a[-1]) for a in v]") == other.value("[int(a[0]) for a in v]") == list(range(40))
        other.shows(other.run(source), "40 of 40 cached")
