"""The global random generators, in cells, sweeps and tasks."""

import pytest
from support.driver import Notebook, plain

pytestmark = [pytest.mark.colab, pytest.mark.slow]

R = "%%remote\n"
SEED = "import random; random.seed(1); np.random.seed(1)"
BOTH = "(random.random(), float(np.random.rand()))"
NOISE = "import numpy as np\ndef noise(): return float(np.random.rand())\ndef prepare(): np.random.seed(7)\n"


@pytest.fixture(autouse=True)
def unseeded(book):
    (book.cwd / "opaque.py").write_text(NOISE)
    book.run("import importlib, random; importlib.invalidate_caches()\nimport opaque; random.seed(); np.random.seed()")


def numbers(book, cells):
    first = len(book.cells)
    for source in cells:
        assert not (book.hold(source) if source.startswith("%%remote") else book.finish(source)).error
    text = book.finish(f"print('<<', a, b, {BOTH})").text.partition("<<")[2]
    book.release()
    book.run("%nbparallel wait")
    assert not [cell.text for cell in list(book.cells.values())[first:] if "nbparallel:" in cell.text]
    return text


@pytest.mark.parametrize(
    "cells",
    [
        [SEED, f"{R}a = {BOTH}", f"{R}b = {BOTH}"],
        [SEED, f"{R}a = {BOTH}", f"b = {BOTH}"],
        [SEED, f"{R}a = 1", f"b = {BOTH}"],
        [SEED, f"{R}a = random.gauss(0, 1), np.random.randn()", f"{R}b = random.gauss(0, 1), np.random.randn()"],
        [f"{R}{SEED}\na = {BOTH}", f"{R}b = {BOTH}"],
        [f"{R}{SEED}", f"a = b = {BOTH}"],
        [SEED, f"{R}a = {BOTH}", f"{R}b = {BOTH}", "random.seed(2); np.random.seed(2)"],
        [SEED, f"{R}a = {BOTH}", f"{R}random.seed(2); np.random.seed(2)\nb = {BOTH}"],
        [SEED, f"def draw(): return {BOTH}", f"{R}a = draw()", f"{R}b = [draw() for _ in 'ab']"],
        [SEED, f"{R}from numpy.random import rand\na = rand()", f"{R}b = rand()"],
        [SEED, "from random import shuffle", f"{R}a = [1, 2, 3]; shuffle(a)", f"{R}b = [4, 5, 6]; shuffle(b)"],
        [SEED, f"{R}a = opaque.noise()", "a", f"{R}b = opaque.noise()", "b"],
        ["random.seed(1)", f"{R}opaque.prepare(); a = 1", "a", f"{R}b = {BOTH}"],
        [SEED, "def prepare(n):\n    if n: np.random.seed(n)", f"{R}a = {BOTH}", f"prepare(None); b = {BOTH}"],
        [SEED, "def prepare(n):\n    if n: np.random.seed(n)", f"{R}a = {BOTH}", f"{R}prepare(None); b = {BOTH}"],
        [SEED, "%engine side", f"%%remote --on side --out a\na = {BOTH}", f"b = {BOTH}"],
    ],
)
def test_a_seeded_notebook_draws_what_it_would_locally(book, cells):
    remote = numbers(book, cells)
    book.run("random.seed(); np.random.seed()")
    assert remote == numbers(book, map(plain, cells))


def overlap(book, *lines):
    for name, line in zip("ab", lines, strict=True):
        book.run(f"%%remote {line}\n{name} = {BOTH}; gate.wait('{name}')")
    book.reached("a")
    book.reached("b")
    book.open("a")
    book.open("b")
    return book.value("a, b")


def test_unseeded_cells_overlap_and_share_no_stream(book):
    a, b = overlap(book, "", "")
    assert len({*a, *b, *book.value(BOTH)}) == 6


def test_cells_with_their_own_seeds_overlap_and_leave_the_notebooks_alone(book):
    expected = [book.value(f"(random.seed({n}), np.random.seed({n}), {BOTH})[2]") for n in (5, 6, 1)]
    book.run(SEED)
    assert [*overlap(book, "--seed 5", "--seed 6"), book.value(BOTH)] == expected
    assert book.run("%%remote --seed -1\npass", fails=True).error == "UsageError"


@pytest.mark.parametrize("second", [f"{R}b = opaque.noise()", "b = opaque.noise()"])
@pytest.mark.parametrize(("before", "first"), [(SEED, "a = opaque.noise()"), ("pass", "opaque.prepare()")])
def test_draws_that_overlap_unseen_are_named_with_the_cure(book, before, first, second):
    book.run(before)
    cells = [book.run(f"{R}gate.wait('a'); {first}"), book.run(second), book.run("b")]
    book.open("a")
    book.run("%nbparallel wait")
    book.shows(cells[0], "numpy's global random generator", "--seed N")


def test_a_failed_cell_does_not_fail_the_next_one_that_draws(book):
    book.run(SEED)
    book.hold(f"{R}a = np.random.rand() / 0 + None")
    book.run(f"{R}b = np.random.rand()")
    assert "True" in book.finish("b == np.random.RandomState(1).rand()").text


@pytest.mark.parametrize(
    "source",
    [
        f"%%remote for n in range(4)\nfound = {BOTH}",
        "%%remote for n in range(4)\nfound = opaque.noise(), -opaque.noise()",
        f"found = nbp.get([nbp.remote(lambda: {BOTH}).remote() for _ in range(4)])",
        f"found = nbp.map(lambda n: {BOTH}, range(4))",
        f"{R}found = nbp.map(lambda n: {BOTH}, range(4))",
    ],
)
def test_points_and_tasks_have_their_own_streams_which_repeat_if_seeded(book, source):
    def twice():
        book.run(SEED)
        return [number for _ in range(2) for pair in (book.run(source), book.value("found"))[1] for number in pair]

    first = twice()
    assert first == twice() and len(set(first)) == 16


def test_an_import_that_the_notebook_has_made_draws_nothing_on_the_engine(book):
    (book.cwd / "eager.py").write_text("import random\nTAG = random.random()")
    book.run("importlib.invalidate_caches()\nimport eager; random.seed(1)")
    book.run(f"{R}import eager\na = random.random()")
    assert book.value("a == random.Random(1).random()")


def test_what_a_task_seeds_ends_with_it(book):
    book.run("task = nbp.remote(lambda seed: np.random.seed(1) if seed else float(np.random.rand()))")
    drawn = book.value(
        "[nbp.get([task.remote(True) for _ in range(9)]) and nbp.get(task.remote(False)) for _ in 'abc']"
    )
    assert len(set(drawn)) == 3


def test_a_seed_from_before_the_extension_was_loaded_counts(tmp_path):
    with Notebook(tmp_path) as nb:
        nb.run("import random as r\nr.seed(3)\n%load_ext nbparallel")
        nb.run("%%remote\na = r.random()")
        assert nb.value("a == r.Random(3).random()")


def test_a_seed_holds_when_loading_the_cells_results_first_imports_the_generator(tmp_path):
    with Notebook(tmp_path) as nb:
        nb.run("%load_ext nbparallel\nimport numpy as np")
        cell = nb.run("%%remote --wait\nimport pandas as pd\nnp.random.seed(1024)")
        assert nb.value("np.random.rand() == np.random.RandomState(1024).rand()") and "overlapped" not in cell.text
