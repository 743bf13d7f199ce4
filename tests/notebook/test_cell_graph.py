"""How cells are ordered, and what each is sent from those that are still pending."""

import pytest
from support.driver import Notebook

pytestmark = pytest.mark.colab

# Each load of a `Noted` leaves a line in a file, and one named "card" loads only where there is a GPU.
NOTED = """
import os
HERE = os.path.dirname(os.path.abspath(__file__))
dumps = []

class Noted:
    def __init__(self, name): self.name = name
    def __reduce__(self):
        dumps.append(self.name)
        return load, (self.name,)

def load(name):
    assert name != "card" or os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"), "there is no card"
    with open(f"{HERE}/loads.txt", "a") as file:
        print(name, os.getpid(), file=file)
    return Noted(name)
"""


@pytest.fixture
def loads(book):
    """What engines have loaded."""
    (book.cwd / "noted.py").write_text(NOTED)
    (book.cwd / "loads.txt").write_text("")
    book.run("import importlib; importlib.invalidate_caches()\nimport noted; noted.dumps.clear()")
    kernel = str(book.process.pid)
    return lambda: [name for name, pid in map(str.split, (book.cwd / "loads.txt").open()) if pid != kernel]


@pytest.mark.parametrize("end", ["1 / 0", "os.abort()"])
def test_a_failure_does_not_cross_to_a_cell_that_only_comes_after(book, end):
    book.hold(f"%%remote\nnp.save('a.npy', [1]); {end}")
    book.hold("%%remote\nseen = np.load('a.npy').tolist()")
    assert "[1]" in book.finish("seen").text


def test_a_cancelled_cell_lets_the_one_after_it_run(book):
    book.run("%%remote\ngate.wait('a'); open('b.txt', 'w').close()", cell_id="first")
    book.run("%%remote\nopen('b.txt', 'w').close(); y = 2")
    book.run("pass", cell_id="first")
    assert book.value("y") == 2


def test_a_cell_that_needs_a_failed_one_is_not_run_and_says_so(book):
    failed = book.hold("%%remote\na = 1 / 0")
    skipped = [book.run("%%remote\nb = a"), book.run("%%remote\nc = b")]
    reader = book.finish("c")
    assert reader.error == "ZeroDivisionError" and "was not run" in reader.text
    book.shows(failed, "failed after", "Traceback")
    for cell in skipped:
        book.shows(cell, "not run: needs cell [", "ZeroDivisionError")
        assert "Traceback" not in cell.text


def test_a_cell_gets_only_what_it_reads_from_a_pending_one(book, loads):
    book.run("given, losses, weights = noted.Noted('given'), [], []")
    book.hold("%%remote --gpus 1\nweights.append(noted.Noted('card')); losses.append(given.name); acc = np.ones(1)")
    book.run("%%remote\nsummary = acc.tolist() + losses")
    assert "[1.0, 'given']" in book.finish("summary").text
    assert loads() == ["given"] and book.value("noted.dumps") == ["given"]


@pytest.mark.parametrize("link", ["x = noted.Noted(x.name)", "box[0] = noted.Noted(box[0].name)"])
def test_each_link_of_a_pending_chain_loads_one_value(book, loads, link):
    book.hold("%%remote\nx = noted.Noted('link'); box = [x]")
    for _ in range(12):
        book.run(f"%%remote\n{link}")
    book.finish("x, box")
    assert len(loads()) <= 2 * 12


def test_a_sweep_on_a_pending_sweep_has_one_task_wait_for_its_points(book):
    book.hold("%%remote for n in range(6)\nrow = [n]")
    book.run("%%remote for k in range(6)\ntotal = row[k][0] + len(row)")
    assert "[6, 7, 8, 9, 10, 11]" in book.finish("total").text


HELD = "def keep(thing): return {'thing': thing}\nrows, other = [1], [0]"


@pytest.mark.parametrize(
    ("cells", "expression"),
    [
        (["%%remote\nn = len(box['thing'])"], "n == 1"),
        (["rows.append(2)", "%%remote\nn = len(box['thing'])"], "n == 2"),
        (["%%remote\nsame = box['thing'] is rows"], "same"),
        (["%%remote\nbox['thing'].append(2)"], "box['thing'] is rows == [1, 2]"),
        (["%%remote\nagain = keep(rows)", "%%remote\nsame = box['thing'] is again['thing']"], "same"),
        (["%%remote\nouter = [box]", "rows.clear()", "%%remote\nn = len(outer[0]['thing'])"], "n == 0"),
    ],
)
def test_an_input_that_a_pending_result_holds_is_the_notebooks_own_as_it_is_now(book, cells, expression):
    book.run(HELD)
    book.hold("%%remote\nbox = keep(rows)")
    for source in cells:
        book.run(source)
    assert "<True>" in book.finish(f"print(f'<{{{expression.replace(chr(39), chr(34))}}}>')").text


@pytest.mark.parametrize(
    "cells",
    [
        ["rows.append(2)", "for i in range(2)\ny = len(rows) + i", "rows.append(max(y)); ok = rows == [1, 2, 3]"],
        ["view[0] = 14", "box = keep(grid)", "ok = box['thing'].sum() == 29"],
        ["class Unit: size = 1", "Unit.size = 5", "ok = Unit.size == 5"],
        ["def f(): pass\nf.calls = []", "f.calls.append(1)", "f.calls.append(2)", "ok = f.calls == [1, 2]"],
        ["--out box\nrows.append(3); box = keep(rows)", "ok = box == {'thing': [1, 3]}"],
        ["made = {}", *(f"made[{n}] = [{n}]" for n in range(14)), "ok = sum(n for (n,) in made.values()) == 91"],
    ],
)
def test_a_change_reaches_the_end_of_a_pending_chain(book, cells):
    book.run(f"{HELD}\ngrid = np.arange(6.0).reshape(2, 3); view = grid[0]")
    for source in cells:
        book.hold(f"%%remote {source}" if source.startswith(("for i", "--")) else f"%%remote\n{source}")
    assert "<True>" in book.finish("print(f'<{ok}>')").text


@pytest.mark.parametrize("reader", ["len(rows)", "len(box['thing'])"])
@pytest.mark.parametrize("magic", ["", "%%remote --wait\n"])
def test_an_input_that_was_changed_beyond_pickling_is_never_read_as_it_was(book, reader, magic):
    book.run(f"{HELD}\nimport threading; box = keep(rows)")
    book.hold("%%remote\nrows.append(threading.Lock()); k = 1")
    book.run("%%remote\nk += 1")
    cell = book.start(f"{magic}{reader} + k")
    book.release()
    assert book.until(lambda: cell.done, 60) and cell.error == "MissingResultError"


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_change_to_what_a_pending_result_holds_is_reported_whichever_ends_first(book, order):
    book.run(HELD)
    cells = {
        "a": book.run("%%remote\ngate.wait('a'); box = keep(rows)"),
        "b": book.run("%%remote\ngate.wait('b'); rows.append(2)"),
        "c": book.run("%%remote\nseen = list(box['thing'])"),
    }
    for gate in order:
        book.open(gate)
        book.shows(cells[gate], "done in")
        book.run("pass")
    book.run("%nbparallel wait")
    assert book.until(lambda: any("already used the old value" in cell.text for cell in cells.values()), 60)


def test_local_code_does_not_make_a_pending_cells_other_inputs_travel_again(book, loads):
    book.run("given, other = noted.Noted('given'), [1]")
    book.hold("%%remote\nk = len(given.name)")
    book.run("print(other)")
    book.run("%%remote\nk += len(other)")
    assert "6" in book.finish("k").text and book.value("noted.dumps") == ["given"]


def test_a_rolling_chain_lets_go_of_its_earlier_values(book):
    book.run("import gc, weakref\nx = np.zeros(200_000); first = weakref.ref(x)")
    book.run("%%remote\ngate.wait('0'); x = x + 1")
    for link in range(1, 6):
        cell = book.run(f"%%remote\ngate.wait('{link}'); x = x + 1")
        book.open(link - 1)
        book.reached(link)
    assert book.until(lambda: book.value("gc.collect() * 0 or first() is None"), 30) and "done" not in cell.text


@pytest.mark.parametrize("change", ["held['new'] = 1", "held['list'].reverse()", "held['list'].insert(0, held.pop(1))"])
def test_what_a_changed_container_holds_keeps_its_identity(book, change):
    book.run("""
import collections, datetime, decimal
things = object(), (1, [2]), frozenset('ab'), datetime.date.today(), decimal.Decimal(1), 'long ' * 9, 1e300, 2 ** 99
things += collections.namedtuple('Pair', 'a b')(1, 2), float('nan')
held = {**dict(enumerate(things)), 'list': list(things)}
""")
    book.run(f"%%remote\n{change}")
    assert book.value("{*map(id, things)} == {*map(id, held['list'])} >= {id(held[n]) for n in range(2, 9)}")


def test_the_notebooks_own_open_is_used(book):
    book.run("from gzip import open")
    book.run("%%remote --wait\nopen('r.gz', 'wt').close()")
    assert (book.cwd / "r.gz").read_bytes()[:2] == b"\x1f\x8b"


def test_a_subclass_of_a_fixed_type_may_have_state(book):
    book.run("class Tagged(str): tag = 0\nclass Size: w = 0\nword, size = Tagged('a'), Size()")
    book.run("%%remote\nword.tag = size.w = 5")
    assert book.value("word.tag, size.w") == (5, 5)


@pytest.mark.parametrize("reader", ["rows[-1]['rule']()", "[row for row in rows][-1]['rule']()"])
@pytest.mark.parametrize("magic", ["", "%%remote\n"])
def test_a_function_at_the_end_of_a_long_table_is_found(book, reader, magic):
    book.run("cut, k = 0, 10\nrows = [{'id': n} for n in range(30_000)] + [{'rule': lambda: cut + k}]")
    book.hold("%%remote\ncut = 5")
    book.finish(f"{magic}seen = {reader}")
    assert "15" in book.finish("seen").text


def test_a_change_at_the_end_of_a_long_table_is_waited_for_and_found(book):
    book.run("rows = [{'id': n} for n in range(30_000)]; last = rows[-1]")
    book.hold("%%remote\nlast['id'] = -7")
    assert book.value("len(rows), rows[0]") == (30_000, {"id": 0})
    assert "-7" in book.finish("min(row['id'] for row in rows)").text
    book.run("%%remote\nrows[20_000]['name'] = rows[20_000].pop('id')")
    assert book.value("rows[20_000]") == {"name": 20_000}


def test_a_result_that_cannot_be_loaded_costs_only_its_own_name(book):
    cell = book.hold(
        "%%remote\nclass Broken:\n    def __reduce__(self): return int, ('x',)\nbad, good = [Broken()], [1]"
    )
    book.run("%%remote\nmore = good + [2]")
    assert "[1, 2]" in book.finish("more").text
    reader = book.run("bad", fails=True)
    assert reader.error == "MissingResultError" and "loading it raised ValueError" in reader.message
    book.shows(cell, "could not return bad")


@pytest.mark.parametrize("how", ["%nbparallel shutdown", "nbp.shutdown()"])
def test_a_session_goes_away_whole_at_shutdown(tmp_path, how):
    with Notebook(tmp_path) as nb:
        nb.run("%load_ext nbparallel\nimport gc, time, weakref, nbparallel as nbp\nclass Big: pass")
        hooks = nb.value("sum(map(len, get_ipython().events.callbacks.values()))")
        nb.run("big = Big(); gone = [weakref.ref(big), weakref.ref(nbp._api.frontend.active.session)]")
        nb.run("%engine side")
        cell = nb.run("%%remote\ntime.sleep(600); a = big")
        nb.run(f"{how}\ndel big")
        assert nb.until(lambda: "cancelled" in cell.text, 60)
        assert nb.until(lambda: nb.value("gc.collect() * 0 or [ref() for ref in gone] == [None, None]"), 30)
        assert nb.value("sum(map(len, get_ipython().events.callbacks.values()))") == hooks
        assert "shut down" in nb.run("a", fails=True).message
        assert nb.run("%%remote --on side\npass", fails=True).error == "UsageError"
