"""Random notebooks: adding %%remote to any cells changes no value that a later cell reads.

Each notebook runs in a real kernel, and then plainly in this process. For more notebooks than CI has
time for, set NBPARALLEL_NOTEBOOKS.
"""

import decimal
import os
import random
import re
import textwrap

import numpy as np
import pytest
from support.driver import Notebook

pytestmark = pytest.mark.slow

SET_UP = """
import decimal, random, time, numpy as np
random.seed(0); np.random.seed(0)
np.set_printoptions(precision=8); decimal.getcontext().prec = 28
END = object()
class Box:
    def __init__(self, rows): self.rows, self.calls = rows, 0
    def add(self, n):
        self.rows.append(n)
        self.calls += 1
def make_counter(start):
    def bump():
        nonlocal start
        start += 1
        return start
    return bump
def push(rows, n): rows.append(n)
def log(n): l0.append(n)
def scaled(n): return n + n0
n0, n1, n2 = 1, 2, 3
l0, l2 = [0], [2]
l1 = l0
a0 = np.arange(24.0).reshape(4, 6)
a1, a2 = a0[1:, ::2], np.ones((3, 3))
d0, d1 = {"rows": l2}, {"rows": [9]}
b0, b1 = Box(l2), Box([7])
f0, f1 = make_counter(0), make_counter(100)
spare = 0
marks = [END, (1, [2])]
"""

# N, L, A, D, B and F stand for a name that holds a number, a list, an array, a dict, a Box and a function.
STATEMENTS = [
    *("N = K", "N = N + K", "N += len(L)", "N = int(A.sum()) % 99", "N = scaled(K)", "N = F()", "N = B.calls"),
    *("L = [K]", "L = L", "L = L + [N]", "L = list(L)", "L.append(N)", "L += [K]", "L[0] = K", "L.reverse()"),
    *("L = D['rows']", "L = B.rows", "push(L, K)", "log(K)", "push(D['rows'], N)", "L, L = L, L"),
    *("A = A", "A = A.T", "A = A[::-1]", "A = A[-2:, -2:]", "A = A * 2", "A = A.copy()", "A += N", "A[0, 0] = K"),
    *("A[:, -1] *= 2", "A.fill(K)", "np.add(a2, 1, out=a2)"),
    *("D = {'rows': L}", "D = D", "D['rows'] = L", "D['rows'].append(K)", "D[K] = N", "D = dict(D)"),
    *("B = Box([K])", "B = B", "B.add(N)", "B.rows = L", "B.rows.append(K)", "B.calls += K"),
    *("F = make_counter(N)", "F = F", "F()", "F = lambda: n1 + len(l1)"),
    *("def scaled(n): return n * K + n2", "def log(n): l2.append(-n)"),
    *("if N % 2: N = K", "if N % 2: L = L", "for rows in (L, L): rows.append(K)", "for i in range(2): N += i"),
    *("spare = K", "spare = K; del spare", "N = sum(x for x in L)"),
]
SHARED_STATE = [
    *("N = random.randrange(99)", "N = int(np.random.randint(99))", "random.shuffle(L)", "np.random.seed(K)"),
    *("random.seed(K)", "np.set_printoptions(precision=K % 5 + 1)", "decimal.getcontext().prec = K"),
    *(
        "N = len(str(np.array([1 / 3])))",
        "N = len(str(decimal.Decimal(1) / 3))",
        "marks.reverse()",
        "marks.append(END)",
    ),
]
READS = [
    *("N", "L", "A.tolist()", "D", "(B.rows, B.calls)", "F()", "scaled(1)", "L is L", "D['rows'] is L"),
    *("B.rows is L", "F is F", "bool(np.shares_memory(A, A))", "spare", "random.random()", "np.random.rand()"),
    *("str(np.array([1 / 7]))", "[mark is END for mark in marks]"),
]
EVERYTHING = ["n0", "n1", "n2", "l0", "l1", "l2", "a0.tolist()", "a1.tolist()", "a2.tolist()", "d0", "d1"]
EVERYTHING += ["(b0.rows, b0.calls)", "(b1.rows, b1.calls)", "f0()", "f1()", "l0 is l1", "a0 is a1", "b0 is b1"]
EVERYTHING += ["random.random()", "np.random.rand()", "str(decimal.Decimal(1) / 7)", "marks.count(END)"]


def fill_in(template, rng):
    def name(match):
        kind = match[0]
        return str(rng.randrange(1, 50)) if kind == "K" else f"{kind.lower()}{rng.randrange(3 if kind in 'NLA' else 2)}"

    return re.sub(r"\b[NLADBFK]\b", name, template)


def generate(seed):
    """A list of (kind, source), where the kind is "remote", "sweep", "local" or "read"."""
    rng, cells, may_fail = random.Random(seed), [], seed % 4 == 0
    # A failed cell's draws and settings never arrive, where a plain run keeps those from before the error.
    statements = STATEMENTS if may_fail else STATEMENTS + SHARED_STATE
    for _ in range(rng.randint(5, 14)):
        kind = rng.choices(["remote", "local", "read"], [6, 2, 2])[0]
        count = rng.randint(1, 3) if kind == "remote" else 1
        lines = [fill_in(rng.choice(READS if kind == "read" else statements), rng) for _ in range(count)]
        if kind == "remote" and may_fail and rng.random() < 0.2:
            lines.insert(rng.randint(0, count), "1 / 0")
        if kind == "remote":
            lines.insert(0, f"time.sleep({rng.choice([0, 0, 0.02, 0.08])})  # {seed}.{len(cells)}")
        cells.append((kind, "\n".join(lines)))
        if rng.random() < 0.1:
            cells.append(("sweep", fill_in("len(L) + N + point", rng)))
            cells.append(("remote", fill_in("L.append(sum(swept))", rng)))
    return cells + [("read", expression) for expression in rng.sample(EVERYTHING, len(EVERYTHING))]


def run_plainly(source, namespace):
    try:
        exec(source, namespace)
    except (ZeroDivisionError, NameError) as error:
        return type(error).__name__
    return None


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with Notebook(tmp_path_factory.mktemp("same")) as notebook:
        notebook.run("%load_ext nbparallel\n%nbparallel start --cpus 3")
        yield notebook


@pytest.fixture(autouse=True)
def own_settings():
    """The plain run is in this process."""
    states = random.getstate(), np.random.get_state()
    with np.printoptions(), decimal.localcontext():
        yield
    random.setstate(states[0])
    np.random.set_state(states[1])


def as_typed(kind, source):
    return {
        "remote": f"%%remote\n{source}",
        "sweep": f"%%remote for point in range(2)\nswept = {source}",
        "local": source,
        "read": f"print('<<', repr({source}), '>>')",
    }[kind]


def run_to_end(kernel, source):
    cell = kernel.start(source)
    assert kernel.until(lambda: cell.done, 60), f"the cell hangs:\n{source}"
    return cell


@pytest.mark.parametrize("seed", range(int(os.environ.get("NBPARALLEL_NOTEBOOKS", 60))))
def test_remote_changes_no_value_that_is_read(kernel, seed):
    cells = generate(seed)
    listing = "\n".join(f"# {kind}\n{textwrap.indent(source, '  ')}" for kind, source in cells[: -len(EVERYTHING)])
    run_to_end(kernel, "%nbparallel wait")
    kernel.run("%nbparallel restore")
    kernel.run(f"# notebook {seed}{SET_UP}")
    shown = [run_to_end(kernel, as_typed(kind, source)) for kind, source in cells]
    run_to_end(kernel, "%nbparallel wait")
    reference, has_failed = {}, False
    run_plainly(SET_UP, reference)
    for (kind, source), cell in zip(cells, shown, strict=True):
        has_failed |= "1 / 0" in source
        report = f"{source}\n{cell.text}\n{listing}"
        if cell.error == "ZeroDivisionError" or "not run: needs" in cell.text:
            assert has_failed, report
            continue  # it said why it did not run, so it does not run plainly either
        if kind == "sweep":
            run_plainly(f"swept = [{source} for point in range(2)]", reference)
        elif kind != "read":
            error = run_plainly(source, reference)
            assert kind == "remote" or cell.error == error, report
        elif run_plainly(f"seen = repr({source})", reference):
            assert cell.error == "NameError", report
        else:
            assert f"<< {reference['seen']} >>" in cell.text, report
    assert not [cell.text for cell in shown if "foreseen" in cell.text], listing
