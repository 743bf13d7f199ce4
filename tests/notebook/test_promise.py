"""Deleting a `%%remote` line changes no result. Each remote cell stays pending until something waits for it."""

import pytest
from support.driver import plain

R = "%%remote\n"

# name: (cells, an expression)
BASIC = {
    "names in and out": (
        ["k = 3\ndef f(x): return x * k", R + "a = f(2)\nb = np.arange(a)"], "a, type(b), b.tolist()"),
    "a chain": ([R + "a = 1", R + "b = a + 1", R + "a = b * 10"], "a, b"),
    "a read hidden in a function": (["def report(): return score + 1", R + "score = 1"], "report()"),
    "a read hidden in a method": (
        ["class Report:\n    def __str__(self): return f'{score}'\nreport, score = Report(), 0", R + "score = 1"],
        "str(report)"),
    "a read hidden in a table of lambdas": (["cut = 0\nrules = {'a': lambda: cut}", R + "cut = 5"], "rules['a']()"),
    "a later assignment wins": ([R + "a = 'old'; b = 1", "a = 'new'", "b"], "a"),
    "inputs are read at submission": (["n = [1]", R + "m = sum(n)", "n.append(5)"], "m, n"),
    "a queued cell keeps its ready inputs": (["n = 1", R + "a = 10", R + "b = a + n", "n = 2"], "b"),
    "definitions and imports": (
        [R + "import math as m\ndef root(x): return m.sqrt(x) + shift", "shift = 1"], "root(9), m.floor(2.5)"),
    "a submodule": ([R + "import xml.dom.minidom"], "xml.dom.minidom.__name__"),
    "a star import": ([R + "from string import *"], "digits"),
    "a class and its instance": (
        [R + "class P:\n    def f(self): return k\np = P()", "k = 4"], "isinstance(p, P), p.f(), P().f()"),
    "a dataclass and an enum": (
        ["import dataclasses, enum\nclass C(enum.Enum): A = 1\n@dataclasses.dataclass\nclass D: c: C; xs: list",
         "d = D(C.A, [])", R + "d.xs.append(C.A); e = D(C.A, d.xs)"],
        "d, e == d, e.c is C.A, e.xs is d.xs"),
    "a class attribute": (
        ["class T:\n    made = 0\n    def __init__(self): T.made += 1", R + "a, b = T(), T()"], "T.made, type(a) is T"),
    "del": (["a = b = 1", R + "del a"], "'a' in globals(), b"),
    "an assignment that is not reached": (["a = 1", R + "if a > 5: a = 2"], "a"),
    "a global statement": (["n = 0\ndef bump():\n    global n\n    n += 1", R + "bump(); bump()"], "n"),
    "a walrus and a loop variable": ([R + "for i in range(3): (last := i * 2)"], "i, last"),
    "globals()": ([R + "for c in 'ab': globals()[c + '1'] = c"], "a1, b1"),
    "eval": (["x = 0", R + "x = 4", R + "y = eval('x' + '+ 1')"], "y"),
    "an f-string": (["x = 0", R + "x = 4"], "f'{x:>3}'"),
    "an alias": (["rows = [1]; alias = rows", R + "rows.append(2)"], "alias, alias is rows"),
    "a holder": (["rows = [1]; box = {'rows': rows}", R + "rows.append(2)"], "box"),
    "a change inside a helper": (["def grow(xs): xs.append(0)\nrows = []", R + "grow(rows)"], "rows"),
    "a change through a loop": (["rows = [[], []]; first = rows[0]", R + "for r in rows: r.append(1)"], "first"),
    "a change and then a local one": (["rows = []", R + "rows.append(1)", "rows.append(2)"], "rows"),
    "a cycle": (["a = []; a.append(a)", R + "a.append(1); b = a[0]"], "b is a, len(a)"),
    "collections": (
        ["from collections import *\nc, d, q, o = Counter(), defaultdict(list), deque(maxlen=2), OrderedDict(a=1, b=2)",
         "all_ = [c, d, q, o]", R + "c.update('aab'); d[1].append(2); q.extend([1, 2, 3]); o.move_to_end('a')"],
        "all_"),
    "a defaultdict that is only indexed": (
        ["import collections\nd = collections.defaultdict(list)", R + "d['k'].append(1)"], "dict(d)"),
    "sets, bytes and slots": (
        ["class S: __slots__ = ('v',)\ns, t, b = S(), {1}, bytearray(b'a'); held = s, t, b",
         R + "s.v = 1; t |= {2}; b += b'b'"], "held[0].v, held[1:]"),
    "a shuffle": (["import random\nxs = list(range(9))", R + "random.Random(1).shuffle(xs)"], "xs"),
    "a generator object": (["rng = np.random.default_rng(0)", R + "a = rng.random()", R + "b = rng.random()"],
                           "a, b, rng.random()"),
    "an iterator": (["it = iter([1, 2, 3])", R + "a = next(it)"], "a, list(it)"),
    "a text buffer": (["import io\nlog = io.StringIO(); same = log", R + "log.write('hi')"], "same.getvalue()"),
    "printing to a text buffer": (["import io\nlog = io.StringIO()", R + "print('hi', file=log)"], "log.getvalue()"),
    "a bound method": (["rows = []; add = rows.append", R + "add(1)"], "rows"),
    "a partial": (
        ["import functools\ndef push(xs, x): xs.append(x)\nrows = []; add = functools.partial(push, rows)",
         R + "add(1)"], "rows"),
    "a callback": (["rows = []", R + "list(map(rows.append, [1, 2]))"], "rows"),
    "a function as a callback": (
        ["rows = [[], []]\ndef grow(xs): xs.append(0)", R + "list(map(grow, rows))"], "rows"),
    "a lambda as a callback": (["rows = [[], []]", R + "list(map(lambda xs: xs.append(0), rows))"], "rows"),
    "a mutable default": (["def memo(x, seen=[]):\n    seen.append(x)\n    return seen", R + "memo(1)"], "memo(2)"),
    "a context manager": (
        ["class Timer:\n    def __enter__(self): self.on = 1\n    def __exit__(self, *_): self.off = 1\nt = Timer()",
         R + "with t: pass"], "vars(t)"),
    "an array's view": (["a = np.zeros((3, 4)); v = a[1]", R + "a += 1"], "v.tolist(), np.shares_memory(a, v)"),
    "a view that is written": (["a = np.zeros(6); v = a[::2]", R + "v[:] = 7"], "a.tolist()"),
    "a view that is made": (["a = np.zeros(6)", R + "v = a.reshape(2, 3).T", "v[0] = 1"], "a.tolist()"),
    "out=": (["a = np.ones(3)", R + "np.multiply(a, 3, out=a)"], "a.tolist()"),
    "a large array": (["a = np.zeros(500_000); v = a[-2:]", R + "a[-1] = 3; b = a * 2", "b[0] = 1"],
                      "v.tolist(), b.sum()"),
    "odd arrays": (
        ["s = np.zeros(2, 'i4,f4'); o = np.array([[], None], object); m = np.ma.array([1, 2]); held = s, o, m",
         R + "s['f0'] = 3; o[0].append(1); m[0] = np.ma.masked"], "held"),
    "a file": ([R + "with open('x.txt', 'w') as f: f.write('hi')"], "open('x.txt').read()"),
    "a computed path": (
        ["import pathlib; folder = pathlib.Path('.')", R + "np.save(folder / 'w.npy', [1, 2])"],
        "np.load('w.npy').tolist()"),
    "a file that is overwritten later": (
        ["open('y.txt', 'w').write('1')", R + "y = open('y.txt').read()", "open('y.txt', 'w').write('2')"], "y"),
    "a line magic": (["n = 1", R + "n = 2", R + "%time m = n * 3", "%time k = m + 1"], "m, k"),
    "a cell magic": (["n = 1", R + "n = 2", "%%time\nm = n"], "m"),
    "top-level await": ([R + "import asyncio\nx = await asyncio.sleep(0, 5)"], "x"),
    "tasks from a cell": (
        ["@nbp.remote\ndef mul(x): return x * k\nk = 1", R + "k = 2\nys = nbp.get([mul.remote(i) for i in (1, 2)])"],
        "ys"),
    "a task that reads a result": (["k = 1\ntask = nbp.remote(lambda: k)", R + "k = 2"], "nbp.get(task.remote())"),
    "a ref": ([R + "ref = nbp.put([1])"], "nbp.get(ref)"),
    "a name that is also a magic": ([R + "history = [1]", "history"], "history"),
    "a shadowed builtin": ([R + "max = 3"], "max"),
    "the last value": (["[5]", R + "x = _"], "x"),
}  # fmt: skip

FRAME = "import pandas as pd\ndf = pd.DataFrame({'x': [1, 2, 3], 'y': [1.0, None, 3.0]}); same = df"
FIT = """
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X, y = np.arange(8.0).reshape(4, 2), np.arange(4.0)
scaler = StandardScaler(); pipe = make_pipeline(scaler, LinearRegression())
"""
NET = """
import torch
torch.manual_seed(0)
net = torch.nn.Sequential(torch.nn.Linear(2, 2, bias=False), torch.nn.BatchNorm1d(2)); x = torch.rand(4, 2)
opt = torch.optim.Adam(net.parameters(), 0.1)
schedule = torch.optim.lr_scheduler.StepLR(opt, 1, 0.5)
def step(): opt.zero_grad(); net(x).pow(3).sum().backward(); opt.step(); schedule.step()
def weights(): return {k: v.double().round(decimals=4).tolist() for k, v in net.state_dict().items()}
"""
NOT_ON_COLAB = {
    # Colab's IPython cannot assign from a shell line on its Python, even in a local cell.
    "a shell line": (["word = 'old'", R + "word = 'new'", R + "said = !echo {word} $word\nsaid = list(said)"], "said"),
    "a local shell line": ([R + "word = 'new'", "said = !echo {word}"], "list(said)"),
    "a new column": ([FRAME, R + "df['z'] = df.x * 2"], "same.to_dict()"),
    "loc": ([FRAME, R + "df.loc[0, 'x'] = 9"], "same.x.tolist()"),
    "inplace=True": ([FRAME, R + "df.dropna(inplace=True)"], "same.to_dict()"),
    "renamed columns": ([FRAME, R + "df.columns = ['a', 'b']"], "list(same)"),
    "a query": ([FRAME, "cut = 0", R + "cut = 2", R + "big = df.query('x > @cut')"], "big.to_dict()"),
    "a local query": ([FRAME, "cut = 0", R + "cut = 2"], "len(df.query('x > @cut'))"),
    "a scaler inside a pipeline": ([FIT, R + "pipe.fit(X, y)"], "scaler.mean_.tolist(), pipe[0] is scaler"),
    "a fit that returns its model": ([FIT, R + "fitted = pipe.fit(X, y)"], "fitted is pipe"),
    "a model and its optimizer": ([NET, R + "step()", "step()", R + "step()"], "weights(), opt.param_groups[0]['lr']"),
    "an optimizer made remotely": (
        [NET, R + "opt = torch.optim.SGD(net.parameters(), 0.1)\nstep()", "step()"], "weights()"),
    "gradients": ([NET, R + "net[0](x).sum().backward()"], "net[0].weight.grad.tolist()"),
    "eval mode": ([NET, R + "net.eval()"], "net.training"),
    "a tensor on an array": (
        ["import torch\na = np.zeros(3); t = torch.from_numpy(a)", R + "t.add_(2)"], "a.tolist(), t.tolist()"),
    "a sparse matrix": (
        ["import scipy.sparse as sp\nm = sp.eye(2, format='csr'); same = m", R + "m.data *= 3"],
        "same.toarray().tolist()"),
    "a pydantic model": (
        ["import pydantic\nclass M(pydantic.BaseModel): n: int\nm = M(n=1); same = m", R + "m.n = 2; k = M(n=3)"],
        "same, type(k) is M"),
}  # fmt: skip


def result_of(book, cells, expression):
    for source in cells:
        cell = book.hold(source) if source.startswith("%%remote") else book.finish(source)
        assert not cell.error, cell.text
    reader = book.finish(f"print('<<', repr(({expression})), '>>')")
    assert not reader.error, reader.text
    return reader.text.partition("<<")[2].rpartition(">>")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "expression"),
    [pytest.param(*case, id=name, marks=pytest.mark.colab) for name, case in BASIC.items()]
    + [pytest.param(*case, id=name, marks=pytest.mark.slow) for name, case in NOT_ON_COLAB.items()],
)
def test_same_result(book, cells, expression):
    first = len(book.cells)
    remote = result_of(book, cells, expression)
    assert not [cell.text for cell in list(book.cells.values())[first:] if "nbparallel:" in cell.text]
    book.clear()
    assert remote == result_of(book, map(plain, cells), expression) != ""
