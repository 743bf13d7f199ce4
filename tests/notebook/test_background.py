"""What waits for a remote cell, what does not, and what its failure does."""

import re

import pytest
from support.driver import Notebook

pytestmark = pytest.mark.colab

MODEL = "class Model:\n    def fit(self, X): self.total = sum(X)\nX, left, right = [1, 2], Model(), Model()"


def test_a_cell_runs_elsewhere_and_shows_its_output_and_last_value(book):
    cell = book.run("%%remote --wait\npid = os.getpid()\nprint('hel' + 'lo')\n1111 * 3")
    assert "hello" in cell.text and "3333" in cell.text
    assert book.value("pid != os.getpid()")
    assert "3333" not in book.run("%%remote --wait\n1111 * 3;").text


def test_the_status_line_says_what_went_and_came(book):
    book.run("X, y = np.ones(50_000), np.ones(25_000)")
    cell = book.run("%%remote --wait\nmodel = np.repeat(X, 12) + y[0]")
    assert re.search(r"done in [\d.]+ m?s · sent X, y \((0\.6 MB|60\d kB)\) · returned model \(4\.8 MB\)", cell.text)


def test_two_fits_on_the_same_data_overlap_and_the_kernel_stays_free(book):
    book.run(MODEL)
    book.run("%%remote\ngate.wait('left')\nleft.fit(X)")
    book.run("%%remote\ngate.wait('right')\nright.fit(X)")
    book.reached("left")
    book.reached("right")
    assert book.value("len(X), X.count(1)") == (2, 1)
    book.open("right")
    assert book.value("right.total") == 3
    book.open("left")
    assert book.value("left.total") == 3


def test_importing_again_what_the_notebook_has_holds_nothing_up(book):
    imports = "from fractions import Fraction\nimport os.path, json, colorsys as hues\n"
    book.run(f"{imports}json = 'mine'")
    book.run(f"%%remote\n{imports}gate.wait('imports')\nhalf = Fraction(1, 2), hues.__name__, os.path.sep")
    book.reached("imports")
    assert book.value("os.sep, hues.__name__, int(Fraction(2))") == ("/", "colorsys", 2)
    book.open("imports")
    assert book.value("str(half[0]), half[1:], json.__name__") == ("1/2", ("colorsys", "/"), "json")


def test_a_chain_advances_while_the_kernel_is_busy(book):
    book.run("%%remote\ngate.wait('first')\na = 1")
    book.run("%%remote\nb = a + 1\ngate.wait(f'second{b}')")
    busy = book.start("gate.wait('kernel')")
    book.reached("kernel")
    book.open("first")
    book.reached("second2")
    book.open("kernel")
    book.open("second2")
    assert book.until(lambda: busy.done, 60) and book.value("b") == 2


def test_stop_ends_the_wait_and_not_the_job(book):
    book.run("score = 0")
    book.run("%%remote\ngate.wait('a')\nscore = 1")
    reader = book.start("seen = score")
    book.shows(reader, "waiting for score")
    book.interrupt()
    assert book.until(lambda: reader.done, 60) and reader.error == "KeyboardInterrupt"
    book.open("a")
    assert book.value("score, 'seen' in dir()") == (1, False)


def test_stop_ends_a_cell_that_is_waited_for(book):
    cell = book.start("%%remote --wait --cpus 3\ngate.wait('a')\nscore = 1")
    book.reached("a")
    book.interrupt()
    assert book.until(lambda: cell.done, 60) and cell.error == "KeyboardInterrupt"
    book.run("%%remote --wait --cpus 3\nother = 1")
    assert book.run("score", fails=True).error == "TaskCancelledError"


def test_completion_and_inspection_never_wait(book):
    book.run("model = 'old'")
    book.run("%%remote\ngate.wait('a')\nmodel = 'new'")
    completed = book.client.complete("model.upp", reply=True, timeout=60)["content"]
    assert any("upper" in match for match in completed["matches"])
    assert book.client.inspect("model", reply=True, timeout=60)["content"]["found"]
    assert "model" in book.run("%who").text
    book.run("model?")
    book.open("a")
    assert book.value("model") == "new"


def test_a_failed_cell_never_yields_the_old_value(book):
    book.run("model, rows, other = 'yesterday', [], 5\nalias = rows")
    failed = book.run("%%remote\nrows.append(1)\nmodel = 1 / 0  # the culprit")
    book.shows(failed, "ZeroDivisionError", "the culprit")
    assert not failed.error and all("ename" not in output for output in failed.outputs)
    for source in ("print(model.upper())", "alias", "def f(): return model\nf()", "%%remote --wait\nx = model"):
        reader = book.run(source, fails=True)
        assert reader.error == "ZeroDivisionError" and "YESTERDAY" not in reader.text
    assert book.value("other") == 5
    book.run("model = 'mended'\n%nbparallel restore rows alias")
    assert book.value("model, rows, alias") == ("mended", [], [])


def test_a_failure_passes_down_a_chain(book):
    book.run("b = 'yesterday'")
    book.run("%%remote\ngate.wait('a')\na = 1 / 0")
    book.run("%%remote\nb = a")
    book.open("a")
    assert book.run("b", fails=True).error == "ZeroDivisionError"


def test_a_mended_cell_starts_from_the_values_before_it(book):
    book.run("n = 1")
    book.shows(book.run("%%remote\nn = n / 0", cell_id="step"), "ZeroDivisionError")
    book.run("%%remote\nn = n + 1", cell_id="step")
    assert book.value("n") == 2


def test_a_crashed_cell_is_not_run_again(book):
    cell = book.run("%%remote\nwith open('runs.txt', 'a') as f: f.write('x')\nprint('last words')\nos.abort()\na = 1")
    book.shows(cell, "SIGABRT", "last words")
    assert book.run("a", fails=True).error == "EngineCrashedError"
    assert (book.cwd / "runs.txt").read_text() == "x"


def test_a_timeout(book):
    assert book.run("%%remote --wait --timeout 0.3s\ngate.wait('a')", fails=True).error == "TaskTimeoutError"


def test_running_a_cell_again_cancels_its_last_run(book):
    book.run("%%remote --cpus 3\ngate.wait('a'); a = 'first'", cell_id="fit")
    again = book.run("%%remote --cpus 3\na = 'second'", cell_id="fit")
    assert book.value("a") == "second" and "cancelled" in again.text


def test_without_cell_ids_both_runs_go_on(book):
    source = "%%remote\ngate.wait('a'); print('ran', 'through')"
    cells = [book.run(source, cell_id=""), book.run(source, cell_id="")]
    book.open("a")
    for cell in cells:
        book.shows(cell, "ran through")


def test_wait_raises_the_first_failure_once(book):
    book.run("%%remote\ngate.wait('a')\nraise KeyError('first')")
    book.shows(book.run("%%remote\nraise ValueError('second')"), "ValueError")
    book.open("a")
    assert book.run("%nbparallel wait", fails=True).error == "KeyError"
    book.run("%nbparallel wait")


def test_cancel_takes_the_number_of_a_cell(book):
    book.run("%%remote\ngate.wait('a'); a = 1")
    book.run("%%remote\ngate.wait('b'); b = 2")
    number = re.search(r"\[(\d+)\] +gate.wait\('a'\)", book.run("%nbparallel status").text)[1]
    book.run(f"%nbparallel cancel {number}")
    book.open("b")
    assert book.value("b") == 2 and book.run("a", fails=True).error == "TaskCancelledError"


def test_status_says_why_a_task_waits(book):
    book.run("%%remote --cpus 3\ngate.wait('a')")
    book.reached("a")
    book.run("@nbp.remote\ndef queued(): pass\nref = queued.remote()")
    assert re.search("queued is waiting for .*CPU", book.run("%nbparallel status").text)


def test_a_leftover_that_cannot_be_pickled_costs_only_its_name(book):
    book.run("%%remote\nwith open('w.txt', 'w') as f: size = f.write('hi')")
    assert book.value("size") == 2
    reader = book.run("f", fails=True)
    assert reader.error == "MissingResultError" and "could not be brought back" in reader.message


def test_an_input_that_cannot_be_pickled_is_named_at_once(book):
    book.run("import threading, types\nclient = types.SimpleNamespace(guard=threading.Lock())")
    assert "client.guard" in book.run("%%remote\nx = client", fails=True).message


def test_out_limits_what_comes_back(book):
    book.run("rows, b = [], 'kept'")
    book.run("%%remote --out a\nrows.append(1)\na = b = 1")
    assert book.value("a, b, rows") == (1, "kept", [])


def test_a_change_that_nobody_could_foresee_is_reported_and_out_prevents_it(book):
    (book.cwd / "opaque.py").write_text("def grow(xs): xs.append(1)")
    book.run("import opaque\nrows = []")
    cell = book.run("%%remote\ngate.wait('a')\nopaque.grow(rows)")
    assert book.value("len(rows)") == 0
    book.open("a")
    book.run("%nbparallel wait")
    book.shows(cell, "changed rows in place", "already used the old value")
    book.hold("%%remote --out rows\nopaque.grow(rows)")
    assert "[1, 1]" in book.finish("rows").text


def test_a_seeded_notebook_repeats_and_its_cells_differ(book):
    def draws():
        book.run("import random\nrandom.seed(1); np.random.seed(1)")
        for name in "ab":
            book.run(f"%%remote\n{name} = random.random(), float(np.random.rand())")
        return book.value("[*a, *b]")

    first = draws()
    assert first == draws() and len(set(first)) == 4


def test_a_syntax_error_shows_at_once_at_its_line(book):
    cell = book.run("%%remote\na = 1\n\nb = = 2", fails=True)
    assert cell.error == "SyntaxError" and "line 4" in cell.text + cell.message


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("%%remote --gpsu 1\nx = 1", "--gpsu"),
        ("%%remote --cpus many\nx = 1", "--cpus"),
        ("%%remote --timeout soon\nx = 1", "--timeout"),
        ("%%remote --out\nx = 1", "--out"),
        ("%%remote --out a.b\nx = 1", "--out"),
        ("%%remote --wait --background\nx = 1", "--background"),
        ("%%remote --into runs\nx = 1", "--into"),
        ("%%remote --on nobody\nx = 1", "nobody"),
        ("%%remote for x in\nx = 1", "for x in"),
        ("%%remote for x in [1] --wait\nx = 1", "--wait"),
        ("%actor --gpus -1 a = list()", "--gpus"),
        ("%actor a = len([])", "len"),
        ("%actor a + 1", "a + 1"),
        ("%actor --kill nobody", "nobody"),
        ("%actor --reload nobody", "nobody"),
        ("%engine two words", "words"),
        ("%nbparallel stauts", "stauts"),
        ("%nbparallel start --cpus -1", "--cpus"),
        ("%nbparallel free nothing", "nothing"),
    ],
)
def test_a_wrong_option_is_a_usage_error_that_names_it(shared_book, source, named):
    cell = shared_book.run(source, fails=True)
    assert cell.error == "UsageError" and named in cell.message


def test_a_reset_forgets_the_names_of_a_failed_cell(book):
    book.run("seen = []\ndef f(): return seen")
    book.run("%%remote --wait\nseen.append(1)\nlost = 1 / 0", fails=True)
    book.run("%reset -f")
    assert book.run("lost", fails=True).error == book.run("seen", fails=True).error == "NameError"


def test_an_impossible_request_fails_at_once(book):
    assert "64" in book.run("%%remote --gpus 64\nx = 1", fails=True).message


def test_an_unattended_run_waits_and_fails(tmp_path):
    with Notebook(tmp_path, attended=False) as nb:
        nb.run("%load_ext nbparallel")
        assert "saved" in nb.run("%%remote\nprint('sa' + 'ved')").text
        assert nb.run("%%remote\n1 / 0", fails=True).error == "ZeroDivisionError"
        nb.run("%%remote --background\nimport os\nwhile not os.path.lexists('go'): pass\nprint('la' + 'te'); x = 1")
        (tmp_path / "go").touch()
        assert "late" in nb.run("x").text


STOP_AT = """
import signal
def stop_at(number, line, body):
    '''Run a remote cell, with Stop at that call after its launch began. False once that is in the wait, or beyond.'''
    names = []

    def count(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("nbparallel._notebook"):
            if names or frame.f_code.co_name == "launch":
                names.append(frame.f_code.co_name)
            if len(names) > number:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

    sys.setprofile(count)
    try:
        get_ipython().run_cell_magic("remote", line, body)
    except KeyboardInterrupt:
        return "wait_for" not in names
    finally:
        sys.setprofile(None)
    return False
"""


@pytest.mark.slow
@pytest.mark.parametrize("line", ["--wait", "--background", "--wait --on side", "--wait --into runs for n in (1, 2)"])
def test_stop_at_any_step_of_sending_a_cell_leaves_nothing_running(book, line):
    book.run("%engine side")
    book.run(STOP_AT)
    body, number = "gate.wait('a')\nscore = 1", 0
    while book.value(f"stop_at({number}, {line!r}, {body!r})"):
        book.run("%nbparallel wait\n%nbparallel restore")
        unfinished = "[task for task in nbp.status()['tasks'] if task['state'] in ('waiting', 'running')]"
        assert book.until(lambda unfinished=unfinished: not book.value(unfinished), 30), number
        number += 1
    assert number > 10
