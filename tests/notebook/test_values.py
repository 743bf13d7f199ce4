"""Real libraries' values, and names that stand in strings, in cells and tasks."""

import pytest

R = "%%remote\n"
SALES = "import duckdb, pandas as pd\nsales = pd.DataFrame({'n': [1, 2]}); texts = {'sum': 'select sum(n) from sales'}"
TABLE = """
import pandas as pd, statsmodels.formula.api as smf
table = pd.DataFrame({'x': [1.0, 2.0, 4.0], 'y': [1.0, 4.0, 16.0]}); formula = 'y ~ bend(x)'
def bend(column): return column ** power
power = 1
"""
MAP = "disk = np.memmap('disk.bin', 'i4', 'w+', shape=(3, 2000)); part = disk[1:, ::-1]"
SAVED = "import joblib, pickle\nclass Kept:\n    def size(self): return k\nthing, k = Kept(), 4"

# name: (cells, an expression that is true afterwards)
CASES = {
    "SQL in a variable": (
        [SALES, R + "sales = sales * 5", R + "n = duckdb.sql(texts['sum']).fetchall()"], "n == [(15,)]"),
    "local SQL": ([SALES, R + "sales['n'] = 4"], "duckdb.execute(texts['sum']).fetchall() == [(8,)]"),
    "SQL in a task": (
        [SALES, "task = nbp.remote(lambda: duckdb.sql(texts['sum']).fetchall())"], "nbp.get(task.remote()) == [(3,)]"),
    "a formula": (
        [TABLE, R + "power = 2", R + "fit = smf.ols(formula, table).fit()", R + "y = fit.predict(table * 2)"],
        "round(y[0]) == 4 == round(fit.predict(table)[1])"),
    "a view of a memory map": ([MAP, R + "part[0, 0] = 7"], "np.fromfile('disk.bin', 'i4')[3999] == 7 == disk[1, -1]"),
    "a memory map that is written later": ([MAP, R + "n = int(disk.sum())", "part[:] = 1"], "n == 0"),
    "a new memory map": ([R + MAP, "part[0, 0] = 7"], "np.fromfile('disk.bin', 'i4')[3999] == 7"),
    "an archive": (["np.savez('z.npz', a=[1])", R + "z = np.load('z.npz')", R + "a = z['a']"], "a == z['a'] == 1"),
    "a file that is being read": (
        ["open('t.csv', 'wb').write(b'a\\r\\nb\\r\\nc\\r\\n'); f = open('t.csv', newline=''); f.readline()",
         R + "b = f.readline()"], "(b, f.read()) == ('b\\r\\n', 'c\\r\\n')"),
    "a figure": (
        ["import matplotlib.pyplot as plt\nfig, ax = plt.subplots()", R + "ax.plot([1, 2])", R + "ax.set_title('t')"],
        "fig.axes == [ax] and len(ax.lines) == 1 and ax.get_title() == 't' and not fig.savefig('f.png')"),
    "a figure from a pending cell": (
        ["import matplotlib.pyplot as plt", R + "fig, ax = plt.subplots()", R + "ax.plot([1, 2])", R + "fig"],
        "len(fig.axes[0].lines) == 1"),
    "a colour bar": (
        ["import matplotlib.pyplot as plt", R + "image = plt.imshow([[1, 2]]); bar = plt.colorbar(); fig = plt.gcf()",
         "fig", R + "fig.savefig('f.png')", "fig", "image.set_clim(0, 9)"], "bar.vmax == 9"),
    "a cached property": (
        ["import functools\nclass Lazy:\n    @functools.cached_property\n    def n(self): return 4\nlazy = Lazy()",
         R + "n = lazy.n", "lazy.n"], "n == 4"),
    "warnings as errors": (
        ["import contextlib, warnings", R + "warnings.simplefilter('error', RuntimeWarning)",
         "n = 0\nwith contextlib.suppress(RuntimeWarning): n = np.log(0)", "del warnings.filters[0]"], "n == 0"),
    "double precision in JAX": (
        ["import jax", R + "jax.config.update('jax_enable_x64', True); x = jax.numpy.ones(1) / 3",
         "third = float(x[0]); jax.config.update('jax_enable_x64', False)"], "third == 1 / 3"),
    "a method that a subclass of a series adds": (
        ["open('pmf.py', 'w').write('import pandas\\nclass Pmf(pandas.Series):\\n  def halve(self): self /= 2')",
         "import importlib; importlib.invalidate_caches()\nfrom pmf import Pmf\np = Pmf([4.0])", R + "p.halve()"],
        "p[0] == 2"),
    "a setting that one's own module makes": (
        ["open('looks.py', 'w').write('import numpy as np\\ndef set_look(): np.set_printoptions(precision=2)')",
         "import importlib; importlib.invalidate_caches()", R + "from looks import set_look\nset_look()",
         R + "text = str(np.ones(1) / 3)", "np.set_printoptions(precision=8)"], "text == '[0.33]'"),
    "SymPy's var": (["from sympy import var", R + "var('u v')", R + "total = u + v"], "str(total) == 'u + v'"),
    "a setting made through a pending import": (
        [R + "import numpy as xp", R + "xp.set_printoptions(precision=2)", R + "text = str(np.ones(1) / 3)",
         "np.set_printoptions(precision=8)"], "text == '[0.33]'"),
    "a style and a plot of a frame": (
        ["import matplotlib as mpl, pandas as pd", R + "mpl.rcParams['patch.linewidth'] = 7",
         R + "width = pd.Series([1]).plot.bar().patches[0].get_linewidth()", "mpl.rcParams['patch.linewidth'] = 1"],
        "width == 7"),
    "an index that frames share": (
        ["import pandas as pd\ns = pd.Series([1, 2], ['a', 'b'])", R + "df = s.to_frame(); df.index = s.index",
         "shared = df.index is s.index", R + "s.index.name = 'key'"], "(df.index.name == 'key') == shared"),
    "sentinels": (
        ["import dataclasses\nEND = object(); task = nbp.remote(lambda: [END, dataclasses.MISSING])"],
        "nbp.get(task.remote()) == [END, dataclasses.MISSING]"),
    "a standard stream": (["def say(file=sys.stdout): return file is sys.stdout", R + "same = say()"], "same"),
    "saving an instance": ([SAVED, R + "joblib.dump(thing, 'kept.pkl')"], "type(joblib.load('kept.pkl')) is Kept"),
    "loading one": (
        [SAVED, "data = pickle.dumps(thing)", R + "n = pickle.loads(data).size()"],
        "n == 4 == nbp.get(nbp.remote(lambda: pickle.loads(data).size()).remote())"),
    "a handler's name": (["e = 1", R + "try: 1 / 0\nexcept Exception as e: pass"], "'e' not in dir()"),
    "last values": (["[1]", R + "[2]", R + "_ + [3]"], "(__, _) == ([2], [2, 3]) and _ in Out.values()"),
    "a seeded data loader from a pending cell": (
        ["import torch\nload = torch.utils.data.DataLoader; torch.manual_seed(0)",
         R + "loader = load(range(9), 9, shuffle=True)", R + "a = [*loader]", R + "b = [*loader]",
         "drawn = a + b; torch.manual_seed(0); again = [*loader, *loader]; torch.seed()"],
        "str(drawn) == str(again)"),
    "a library's ufunc": ([R + "import multiprocessing\nfrom scipy.special import expit"], "expit(0) == 0.5"),
    "a tensor with a graph": (
        ["import torch\nw = torch.ones(1, requires_grad=True)", R + "loss = w * 2"], "repr(loss) == repr(w * 2)"),
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize(("cells", "check"), CASES.values(), ids=CASES)
def test_it_is_as_it_would_be_locally(book, cells, check):
    first = len(book.cells)
    for source in cells:
        cell = book.hold(source) if source.startswith(R) else book.finish(source)
        assert not cell.error, cell.text
    reader = book.finish(f"print('<<', bool({check}), '>>')")
    assert "<< True >>" in reader.text
    assert not [cell.text for cell in list(book.cells.values())[first:] if "nbparallel:" in cell.text]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "remote", "after", "said"),
    [
        ("import ipywidgets\nbar = ipywidgets.IntProgress()", "bar.value = 5", "pass", "bar: a widget works only"),
        ("import duckdb", "duckdb.sql('create table t as select 1')", "pass", "each process's own"),
        (
            "style = {'digits': 1}; np.set_printoptions(formatter={'float': lambda x: str(round(x, style['digits']))})",
            "style['digits'] = 3",
            "np.set_printoptions(formatter=None)",
            "does not see the write",
        ),
        ("def is_gap(x): return x is np.nan\nrow = [1, np.nan]", "gaps = list(map(is_gap, row))", "pass", "pd.isna"),
        ("f = open('out.txt', 'w')", "f.write('a')", "pass", "open for writing"),
        ("pass", "list(map(list, zip(range(9999))))", "_[0]", "Assign it to a name"),
        ("import torch\nw = torch.ones(1, requires_grad=True)", "y = w * 2", "(y + w).backward()", "graph could not"),
        (
            "import pandas as pd\ndf = pd.DataFrame({'a': [1.0, 2.0]}); values = df.to_numpy()",
            "df.loc[0, 'a'] = 9",
            "df",
            "shares with values",
        ),
    ],
)
def test_what_cannot_be_the_same_says_so(book, before, remote, after, said):
    cells = [book.run(before), book.finish(f"%%remote --wait\n{remote}"), book.finish(after)]
    assert said in " ".join(cell.text for cell in cells)


def test_a_local_test_for_nan_by_identity_is_told_once_results_have_travelled(nb):
    assert not nb.run("row = [np.nan]; gap = row[0] is np.nan").text
    nb.run("%%remote --wait\nrow = [np.nan]")
    assert "pd.isna" in nb.run("gap = row[0] is np.nan").text


@pytest.mark.parametrize("order", ["C", "F"])
def test_numpys_nan_stays_one_object_and_other_nans_stay_apart(book, order):
    book.run(
        f"codes, table = {{np.nan: 1}}, np.array([['a', np.nan, 'b'], [float('nan'), 1, 2]], object, order={order!r})"
    )
    book.run("%%remote --wait\nfound = [codes.get(x) for x in table.flat]\nkeys = [np.nan, float('nan'), np.nan]")
    assert book.value("found, len(set(keys)), np.nan in keys") == ([None, 1, None, None, None, None], 2, True)


def test_an_error_keeps_a_message_that_needs_what_cannot_travel(book):
    book.run("import threading\nclass Odd(Exception):\n    def __str__(self): return f'held: {self.args[0].locked()}'")
    assert "held: False" in book.run("%%remote --wait\nraise Odd(threading.Lock())", fails=True).message


@pytest.mark.parametrize("body", ["seen.append(n)", "global total; total += n", "counts[n] = 1"])
def test_a_task_that_changes_a_global_is_told_once(book, body):
    book.run(f"seen, total, counts = [], 0, {{}}\ndef work(n): {body}")
    texts = [book.run("nbp.map(work, range(3), progress=False);").text for _ in range(2)]
    assert "stay there" in texts[0] and not texts[1]


def test_a_task_that_reads_a_table_with_a_nan_key_is_told(book):
    book.run("codes = {'x': 1, np.nan: 0}\ndef code_of(text): return codes.get(text)")
    assert "reads codes, which has NaN as a key" in book.run("nbp.map(code_of, ['x'], progress=False);").text


@pytest.mark.slow
def test_models_that_were_fitted_on_the_same_data_do_not_wait_for_each_other(book):
    book.run("""
from sklearn.neighbors import KNeighborsRegressor
X, y = np.ones((9, 2)), np.ones(9)
left, right = (KNeighborsRegressor(algorithm='brute').fit(X, y) for _ in 'lr')
""")
    for name in ("left", "right"):
        book.run(f"%%remote\ngate.wait('{name}'); {name}.fit(X, y)")
    book.reached("left")
    book.reached("right")
    assert book.value("len(X)") == 9


def test_a_thread_never_reads_the_older_value_of_a_pending_name(book):
    book.run("""
import threading
score, seen = 'old', []
def watch():
    gate.wait('read')
    try: seen.append(score)
    except NameError: seen.append('absent')
    gate.wait('end')
threading.Thread(target=watch).start()
""")
    book.run("%%remote\ngate.wait('a'); score = 'new'")
    book.open("read")
    book.reached("end")
    book.open("end")
    assert book.value("seen") == ["absent"]


def test_every_expression_is_shown_if_the_notebook_asks_for_that(book):
    book.run("get_ipython().ast_node_interactivity = 'all'")
    text = book.run("%%remote --wait\n111 * 3\n111 * 4").text
    book.run("get_ipython().ast_node_interactivity = 'last_expr'")
    assert "333" in text and "444" in text


def test_a_library_that_is_not_followed_is_named_once(book):
    (book.cwd / "site-packages").mkdir(exist_ok=True)
    (book.cwd / "site-packages" / "foreign.py").write_text("def set_mode(mode): pass")
    book.run("sys.path.append('site-packages')\nimport foreign")
    book.run("foreign.set_mode('fast')")
    texts = [book.run("%%remote --wait\npass").text for _ in range(2)]
    assert "foreign.set_mode" in texts[0] and "--setup" in texts[0] and "--setup" not in texts[1]
    assert book.run("%%remote --setup --cpus 1\npass", fails=True).error == "UsageError"


def test_a_setting_that_nobody_foresaw_is_reported(book):
    book.run("import functools\nquietly = functools.partial(np.set_printoptions, precision=2)")
    cell = book.run("%%remote\ngate.wait('a'); quietly()")
    book.run("print(np.ones(1) / 3)")
    book.open("a")
    book.run("%nbparallel wait\nnp.set_printoptions(precision=8)")
    book.shows(cell, "could not be foreseen", "already used the old value")


@pytest.mark.parametrize("code", ["bucket('a')", "index = {word: n for n, word in enumerate(words)}"])
def test_a_cell_that_depends_on_the_hashes_of_text_is_told(nb, code):
    nb.run("words = {'a', 'b'}\ndef bucket(word): return hash(word) % 8")
    harmless = "class Key:\n    def __hash__(self): return hash('k')\nfound = Key() in words, sorted(words)"
    assert "PYTHONHASHSEED" not in nb.run(f"%%remote --wait\n{harmless}").text
    assert "PYTHONHASHSEED" in nb.run(f"%%remote --wait\n{code}").text


@pytest.mark.parametrize(
    "cell",
    [
        "%%remote --wait\nout = {n: n for n in NAME}",
        "%%remote --wait\nout = ' '.join(str(n) for n in NAME)",
        "%%remote --wait\nout = first_of_NAME()",
        "%%parallel --wait\nout = [abs(n) for n in NAME]",
    ],
)
def test_a_cell_that_goes_through_a_set_in_another_order_is_told(book, cell, request):
    name = f"shrunk{request.node.callspec.indices['cell']}"  # since a note is given once
    book.run(f"small, {name} = {{1, 2, 3}}, set(range(1000))\nfor n in {name} - {{5, 64}}: {name}.discard(n)")
    book.run(f"def first_of_small(): return list(small)[0]\ndef first_of_{name}(): return list({name})[0]")
    assert "order of its own" not in book.run(cell.replace("NAME", "small")).text
    assert "order of its own" not in book.run(f"%%remote --wait\nfound = 5 in {name}, sorted({name})").text
    assert f"may go through {name} in another order" in book.run(cell.replace("NAME", name)).text


def test_a_set_of_dates_has_the_order_of_a_text_and_any_order_suits_a_search(nb):
    nb.run("import datetime\ndays, stop = {datetime.date(2020, 1, n) for n in (1, 2)}, {'a', 'b'}")
    nb.run("def is_dull(text): return any(word in text for word in stop)")
    assert "nbparallel:" not in nb.run("%%remote --wait\nis_dull('a')").text
    assert "may go through days" in nb.run("%%remote --wait\nlist(days)").text
