"""What tasks, actors and cells show, and how they fail."""

import re
from pathlib import Path

import pytest
from support.ways import define, each_way


@pytest.mark.colab
@each_way
def test_output_is_live_and_complete(book, way):
    define(book, """
import logging, subprocess, warnings
def work():
    print('un' + 'flushed', end='')
    os.write(1, b'from ' + b'C\\n')
    subprocess.run(['echo', 'a', 'child'])
    gate.wait('a')
    logging.warning('log' + 'ged'); warnings.warn('war' + 'ned'); print('last ' + 'words')
    raise ValueError
""")  # fmt: skip
    cell = book.start(way)
    book.shows(cell, "unflushed", "from C", "a child")
    book.open("a")
    assert book.until(lambda: cell.done, 60) and cell.error == "ValueError"
    assert all(text in cell.text for text in ("logged", "warned", "last words"))


@pytest.mark.colab
def test_late_output_goes_to_the_cell_that_submitted(book):
    define(book, "def work():\n    gate.wait('a')\n    print('from the' + ' engine')")
    cells = [book.run("refs = [task.remote()]"), book.run("refs.append(actor.call.remote())")]
    book.open("a")
    other = book.run("nbp.get(refs);")
    assert [cell.text.count("from the engine") for cell in (*cells, other)] == [1, 1, 0]


@each_way
def test_the_kernels_log_level_and_warning_filters_apply(book, way):
    define(book, """
import logging, warnings
def work():
    logging.getLogger('mine').info('in' + 'formed'); warnings.warn('hush' + 'ed')
""")  # fmt: skip
    book.run("logging.basicConfig(force=True); logging.getLogger('mine').setLevel('ERROR')")
    assert "informed" not in book.run(way).text
    book.run("logging.getLogger('mine').setLevel('INFO'); warnings.filterwarnings('ignore', 'hush')")
    text = book.run(way).text
    book.run("warnings.filters.pop(0);")
    assert "informed" in text and "hushed" not in text


@each_way
def test_rich_output_arrives_and_no_figure_leaks(book, way):
    define(book, """
def work():
    import matplotlib.pyplot as plt
    from IPython.display import HTML
    display(HTML('<b>bold</b>'))
    before = plt.get_fignums()
    plt.plot([1, 2])
    return before
""")  # fmt: skip
    for _ in range(2):
        assert {"text/html", "image/png"} <= book.run(way).mime_types
        assert book.value("result") == []


def test_each_bar_updates_in_place(book):
    book.run("""
@nbp.remote
def work(name):
    from tqdm.auto import tqdm
    for _ in tqdm(range(20), desc=name, mininterval=0): time.sleep(0.005)
""")
    cell = book.run("nbp.get([work.remote(name) for name in ('left', 'right')]);")
    assert sorted(re.findall(r"(left|right): +(\d+)%", cell.text)) == [("left", "100"), ("right", "100")]


@each_way
def test_a_flood_is_bounded_and_the_rest_is_in_a_file(book, way):
    define(book, "def work():\n    for i in range(20_000): print('line', i)")
    cell = book.run(way)
    rest = Path(re.search(r"more lines are in (\S+)", cell.text)[1]).read_text()
    assert cell.text.count("\n") < 4000
    assert len(set(re.findall(r"line (\d+)", cell.text + "\n" + rest))) == 20_000


@pytest.mark.colab
@each_way
def test_an_error_keeps_its_class_and_fields_and_shows_the_cells_source(book, way):
    define(book, """
class Refused(Exception):
    def __init__(self, status, reason):
        super().__init__(f'{status}: {reason}')
        self.status = status
def work():
    raise Refused(429, 'slow down')
""")  # fmt: skip
    cell = book.run(way, fails=True)
    assert cell.error == "Refused" and "----> 6     raise Refused(429, 'slow down')" in cell.text
    assert "nbparallel/_" not in cell.text and len(cell.text.splitlines()) < 35
    book.run("error = sys.last_value")
    assert book.value("isinstance(error, Refused), isinstance(error, nbp.exceptions.TaskError)") == (True, True)
    assert book.value("error.status") == 429


@pytest.mark.colab
@each_way
def test_debug_enters_the_failed_frame(book, way):
    define(book, "def work():\n    secret = 6 * 7 * 1001\n    raise ValueError")
    book.run(way, fails=True)
    cell = book.start("%debug")
    book.answer("p secret")
    book.answer("q")
    assert book.until(lambda: cell.done, 60) and "42042" in cell.text


@each_way
def test_what_cannot_be_pickled_is_named_at_submission(book, way):
    define(book, "import threading, types\nclient = None\ndef work(): return client")
    book.run("client = types.SimpleNamespace(pool_guard=threading.Lock())")
    cell = book.run(way, fails=True)
    assert cell.error == "SerializationError" and "client.pool_guard" in cell.message


def test_diagnose_serialization(book):
    book.run("import threading\nlock, fine = threading.Lock(), 1\ndef work(): return lock, fine")
    assert "work -> global lock" in book.run("found = nbp.diagnose_serialization(work)").text
    assert book.value("found, nbp.diagnose_serialization(lambda: fine)") == ({"lock"}, True)


@each_way
def test_a_crash_names_the_signal_and_the_last_output(book, way):
    define(book, "import ctypes\ndef work():\n    print('about ' + 'to')\n    ctypes.string_at(0)")
    message = book.run(way, fails=True).message
    assert "SIGSEGV" in message and "about to" in message
    assert book.value("nbp.get(nbp.remote(abs).remote(-1))") == 1


def test_map_shows_a_bar_and_raises_the_first_error(book):
    cell = book.run("squares = nbp.map(lambda x: x * x, range(5))")
    assert "5/5" in cell.text and book.value("squares") == [0, 1, 4, 9, 16]
    failing = "nbp.map(lambda x: gate.wait('never') if x else 1 / x, range(3))"
    assert book.run(failing, fails=True).error == "ZeroDivisionError"


def test_as_completed_follows_the_finishing_order_and_a_ref_says_what_it_is(book):
    book.run("@nbp.remote\ndef slow(): gate.wait('a')\nrefs = [slow.remote(), nbp.put(1)]")
    assert re.search("slow.*pending", book.run("refs[0]").text)
    book.run("done = nbp.as_completed(refs)")
    assert book.value("next(done) == refs[1]")
    book.open("a")
    assert book.value("list(done) == refs[:1]")


def test_logs_shows_what_engines_printed(book):
    book.run("%%remote --wait\nprint('for the', 'record')")
    assert "for the record" in book.run("%nbparallel logs").text


def test_an_error_with_half_an_emoji_is_shown_and_ends_its_cell(book):
    cell = book.run("%%remote\nraise ValueError('half ' + chr(0xD83D))")
    book.shows(cell, "half \\ud83d")
    assert book.finish("%nbparallel wait").done
