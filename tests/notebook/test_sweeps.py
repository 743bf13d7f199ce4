"""`%%remote for ...`, with and without `--into`."""

import pytest

BATCHED = "__import__('nbparallel._notebook.cells.batched', fromlist=['*'])"


@pytest.fixture(autouse=True, params=["a task for each point", "batches"])
def either_way(request, book):
    """Short sweeps take the way of long ones too."""
    usual = book.value(f"{BATCHED}.FEWEST_POINTS")
    book.run(f"{BATCHED}.FEWEST_POINTS = {2 if request.param == 'batches' else usual}")
    yield
    book.run(f"{BATCHED}.FEWEST_POINTS = {usual}")


@pytest.mark.colab
def test_each_name_comes_back_as_a_list_in_order(book):
    book.run("n, rows, tag = 99, [], 'mine'")
    cell = book.run(
        "%%remote for tag in [f'run-{n}' for n in (1, 2)] for k in range(2)\n"
        "import math\nif (tag, k) == ('run-1', 0): gate.wait('a')\nrows.append(k)\nloud = tag.upper(), len(rows), k"
    )
    book.shows(cell, "3/4")
    book.open("a")
    assert book.value("loud") == [("RUN-1", 1, 0), ("RUN-1", 1, 1), ("RUN-2", 1, 0), ("RUN-2", 1, 1)]
    assert book.value("n, rows, math.floor(1.5), tag") == (99, [], 1, "mine")


def test_a_sweep_takes_pending_values_and_feeds_a_later_cell(book):
    book.hold("%%remote\nscale = 10")
    book.hold("%%remote for a, b in [(1, 2), (3, 4)] if a < 9\ny = (a + b) * scale")
    book.hold("%%remote\ntotal = sum(y)")
    assert "100" in book.finish("total").text


def test_a_sweep_over_nothing_gives_empty_lists(book):
    book.run("y = 'old'")
    book.run("%%remote for x in []\ny = x")
    assert book.value("y") == []


def test_a_failed_point_fails_the_names_and_is_named(book):
    cell = book.run("%%remote for x in (1, 0)\ny = 1 / x")
    assert book.run("y", fails=True).error == "ZeroDivisionError"
    book.shows(cell, "x=0 failed")


def test_runs_can_be_read_while_running(book):
    cell = book.run("%%remote --into runs for x in (1, 2)\nif x == 2: gate.wait('a')\nacc, model = x / 4, [x]")
    book.shows(cell, "1/2")
    assert book.value("runs.df.status.tolist(), runs.best('acc', mode='max').model") == (["done", "pending"], [1])
    book.open("a")
    book.run("runs.wait();")
    assert book.value("list(runs.df), 'acc' in dir()") == (["x", "acc", "status", "seconds"], False)
    assert book.value("runs.best('acc', mode='max').model, runs.best('acc', mode='min').x") == ([2], 1)
    assert "image/png" in book.run("runs.plot('x', 'acc');").mime_types
    assert "acc" in book.run("runs.best('accuracy')", fails=True).message


def test_a_failed_point_keeps_its_row_and_can_be_retried(book):
    book.run("offset = 0")
    book.run("%%remote --into runs for a in (1, 0) for b in (2, 4)\nq = b / (a + offset)")
    book.run("%nbparallel wait", fails=True)
    assert book.value("runs.df[['a', 'b']].values.tolist()") == [[1, 2], [1, 4], [0, 2], [0, 4]]
    assert book.value("runs.df.status.tolist()") == ["done", "done", "failed", "failed"]
    book.run("offset = 2\nruns.retry().wait();")
    assert book.value("runs.df.q.tolist()") == [2, 4, 1, 2]
    newest = max((row for row in book.value("nbp.panel().groups") if "failed" in row), key=lambda row: row["origin"])
    assert newest["failed"] == 2 and newest["is_old"]


def test_nan_ranks_last_and_text_stays_text(book):
    book.run("%%remote --wait --into runs for x in (np.nan, 1.0, 2.0)\nscore, note = np.float32(x), '<img src=x>'")
    assert book.value("[runs.best('score', mode=mode).x for mode in ('min', 'max')]") == [1, 2]
    assert book.value("'<img' not in runs._repr_html_() and '&lt;img' in runs._repr_html_()")


def test_a_loop_variable_that_is_changed_comes_back_and_is_waited_for(book):
    book.run("def grow(items): items.append(9)\nrow = options = 'old'")
    book.hold("%%remote for row in ([1], [2]) for options in [{'a': 1}]\ngrow(row)\nsize = options.get('a')")
    assert book.finish("print(row, options)").text.split()[-5:] == ["[[1,", "9],", "[2,", "9]]", "old"]


def test_a_shown_table_fills_in_also_after_a_retry(book):
    book.run("offset = 0")
    book.run("%%remote --into runs for a in (1, 0)\ngate.wait('a')\nq = 12 / (a + offset)")
    table = book.run("runs")
    assert "pending" in table.text
    book.open("a")
    book.shows(table, "12", "ZeroDivisionError")
    assert "the code that cell" in book.run("offset = 0.25\nruns.retry();").text
    book.shows(table, "48")
    assert "pending" not in table.text and "failed" not in table.text


def test_a_table_is_marked_as_unfinished_for_as_long_as_a_point_is_pending(book):
    def is_marked(table):
        return "nbparallel" in table.outputs[0]["metadata"]

    book.run("offset = 0")
    sweep = book.run("%%remote --into runs for a in (1, 0)\nif a: gate.wait('never')\nq = 12 / (a + offset)")
    table = book.run("runs")
    book.shows(table, "ZeroDivisionError")
    book.run("offset = 0.25\nruns.retry();")
    book.shows(table, "48")
    assert is_marked(table) and "pending" in table.text
    book.run("%nbparallel cancel")
    book.shows(sweep, "cancelled after")
    assert book.until(lambda: not is_marked(table)) and "cancelled" in table.text and "pending" not in table.text
    assert not is_marked(book.run("runs"))
    book.run("for _ in range(20): display(runs)")
    book.shows(table, "no longer kept current")


def test_a_cut_table_has_its_failures_first_and_says_where_the_rest_is(book):
    book.run("%%remote --wait --into runs for k in range(33)\nq = 1 / (k - 32)", fails=True)
    lines = book.value("repr(runs)").splitlines()
    assert lines[0].split() == ["k", "status", "q", "seconds", "error"]
    assert lines[1].split()[:3] == ["32", "32", "failed"]
    assert lines[-1] == "… and 3 more (3 done). `.df` has every point."


def test_a_sweep_with_no_end_is_refused(book):
    cell = book.run("%%remote for i in __import__('itertools').count()\ny = i", fails=True)
    assert cell.error == "UsageError" and "100,000 points" in cell.message


def test_a_retried_point_draws_from_its_own_stream(book):
    cell = "%%remote --wait --seed 1 --into runs for k in range(3)\nassert k != bad\ndrawn = np.random.rand()"
    book.run("bad = None")
    book.run(cell)
    expected = book.value("runs.df.drawn.tolist()")
    book.run("bad = 2")
    book.run(cell, fails=True)
    book.run("bad = None\nruns.retry().wait();")
    assert book.value("runs.df.drawn.tolist()") == expected
