"""Recover, stop and peek: a cell's work is kept through an error or an interrupt, and can be looked at meanwhile."""

import pytest

pytestmark = pytest.mark.colab
UNFINISHED = "[task for task in nbp.status()['tasks'] if task['state'] in ('running', 'waiting')]"
TRAIN = "for epoch in range(3): losses.append(epoch)\ngate.wait('a')\nscore = 'new'"


def start(book, source):
    cell = book.run(source)
    book.reached("a")
    return cell


# Recover


@pytest.mark.parametrize("line", ["", " --wait"])
def test_recover_brings_in_what_a_failed_cell_had(book, line):
    book.run("losses = []; same = losses; a = np.zeros(4); view = a[2:]; score = 'old'; gone = 1")
    source = "for epoch in range(3): losses.append(epoch)\na += 1; del gone; held = [losses]\nscore = losess"
    cell = book.run(f"%%remote{line}\n{source}", fails=bool(line))
    assert "%nbparallel recover" in book.run("same", fails=True).text
    book.shows(cell, "recover` brings in")
    assert "losses" in book.run("%nbparallel recover").text
    assert book.value("same, epoch, view.tolist(), score, held[0] is losses") == ([0, 1, 2], 2, [1, 1], "old", True)
    book.run("gone", fails=True)
    book.run("%nbparallel wait")
    assert "to recover" in book.run("%nbparallel recover", fails=True).text


def test_recover_takes_the_last_failed_cell_or_the_numbered_one(book):
    book.run("n = len(In)")
    for name in "xyz":
        book.run(f"%%remote --wait\n{name} = 1\n1 / 0", fails=True)
    book.run("%nbparallel recover")
    assert book.value("z") == 1 and book.run("y", fails=True)
    book.run(f"%nbparallel recover {book.value('n')}")
    assert book.value("x") == 1 and book.run("y", fails=True)


def test_recover_passes_over_a_cell_that_failed_only_for_needing_the_other(book):
    book.run("%%remote --wait\nmodel = [1]\nprnt(model)", fails=True)
    book.run("%%remote\nmore = model + [2]", fails=True)
    book.run("%nbparallel recover")
    assert book.value("model") == [1]


def test_a_name_that_was_assigned_unseen_is_recovered_too(book):
    book.run("hidden = 'old'")
    book.run("%%remote --wait\nsys._getframe().f_globals.update(hidden='new')\n1 / 0", fails=True)
    book.run("hidden", fails=True)
    book.run("%nbparallel recover")
    assert book.value("hidden") == "new"


def test_restore_and_newer_assignments_win_over_recover(book):
    book.run("kept, other = [0], [0]")
    book.run("%%remote --wait\nkept.append(1); other.append(1); x = y = 1\n1 / 0", fails=True)
    book.run("%nbparallel restore kept\nx = 'mine'\n%nbparallel recover")
    assert book.value("kept, other, x, y") == ([0], [0, 1], "mine", 1)


def test_recover_in_a_chain_that_was_submitted_at_once(book):
    book.run("%%remote\ngate.wait('a')\nmodel = {'w': []}")
    book.run("%%remote\nmodel['w'].append(1); best = model['w']\n1 / 0")
    last = book.run("%%remote\nmodel['w'].append(2); report = len(best)")
    book.run(
        f"open('a.open', 'w').close()\nwhile {UNFINISHED}: pass"  # so the kernel hears of all ends at once
    )
    book.shows(last, "not run")
    assert "recover" in book.run("report", fails=True).text
    book.run("%nbparallel recover")
    assert book.value("model, best is model['w']") == ({"w": [1]}, True)
    book.run("report", fails=True)


@pytest.mark.parametrize(
    "body", ["while True: time.sleep(0.01)", "try: time.sleep(600)\nexcept KeyboardInterrupt: pass"]
)
def test_a_cell_that_timed_out_is_recovered(book, body):
    book.run("%%remote --wait\npass")
    cell = book.run(f"%%remote --wait --timeout 2s\nbig = np.ones(10**6); step = 5\n{body}", fails=True)
    assert cell.error == "TaskTimeoutError"
    book.run("%nbparallel recover")
    assert book.value("step, int(big.sum())") == (5, 10**6)


def test_recover_keeps_settings_and_draws_and_loses_only_what_cannot_travel(book):
    book.run("import random; random.seed(1); expected = random.random(), random.random(); random.seed(1)")
    book.run("class Odd(Exception):\n    def __reduce__(self): return Odd, ()")
    source = "os.environ['KEPT'] = 'yes'; first = random.random(); lazy = (n for n in 'ab')\nraise Odd()"
    book.run(f"%%remote --wait\n{source}", fails=True)
    assert "lazy could not" in book.run("%nbparallel recover").text
    assert book.value("(first, random.random()) == expected, os.environ.pop('KEPT')") == (True, "yes")
    assert book.run("lazy", fails=True).error == "MissingResultError"
    book.run("random.seed()")


def test_a_failed_sweep_is_recovered_as_lists(book):
    book.run("%%remote --wait --cpus 3 for n in (1, 2, 0)\nx = n\ny = 2 // n", fails=True)
    book.run("%nbparallel recover")
    assert book.value("x, y") == ([1, 2, 0], [2, 1, None])


@pytest.mark.parametrize(
    ("source", "reason"),
    [("%%remote --wait\nx = 1\nos._exit(1)", "engine died"), ("%%remote --wait --on e --out x\nx = 1\n1 / 0", "--out")],
)
def test_recover_says_why_it_cannot(book, source, reason):
    book.run("%engine e")
    book.run(source, fails=True)
    assert reason in book.run("%nbparallel recover", fails=True).text


def test_what_is_kept_for_recover_leaves_the_store_with_the_failure(book):
    book.run("%%remote --wait\nbig = np.ones(10**7)\n1 / 0", fails=True)
    assert book.value("nbp.status()['store']['used']") >= 8 * 10**7
    book.run("%nbparallel restore")
    assert book.until(lambda: book.value("nbp.status()['store']['used']") < 10**7, 30)


# Stop


@pytest.mark.parametrize("line", ["", " --on box"])
def test_stop_keeps_what_the_cell_has(book, line):
    book.run("class Box: pass\n%actor box = Box()\nlosses = []; same = losses; score = 'old'")
    cell = start(book, f"%%remote{line}\n{TRAIN}")
    book.run("%nbparallel stop")
    assert book.value("same, epoch, score") == ([0, 1, 2], 2, "old")
    book.shows(cell, "stopped after", "did not get to score")
    book.run("%nbparallel wait")


def test_a_cell_that_handles_the_stop_finishes_as_usual(book):
    cell = start(book, "%%remote\ntry: gate.wait('a')\nexcept KeyboardInterrupt: print('early')\nscore = 1")
    book.run("%nbparallel stop")
    assert book.value("score") == 1
    book.shows(cell, "early", "done in")


def test_a_cells_own_handler_of_the_signal_gets_the_stop(book):
    source = "import signal\nseen = []\nsignal.signal(2, lambda *_: open('a.open', 'w').close())\ngate.wait('a')\nx = 1"
    start(book, f"%%remote\n{source}")
    book.run("%nbparallel stop")
    assert book.value("x") == 1


def test_cells_behind_a_stopped_one_get_what_it_had_and_never_an_old_value(book):
    book.run("losses = []; score = 'old'; n = len(In)")
    start(book, f"%%remote\n{TRAIN}")
    book.run("%%remote\ntotal = sum(losses)")
    book.run("%%remote\nreport = score")
    book.run(f"%nbparallel stop {book.value('n')}")
    assert book.value("total") == 3
    assert "stopped before" in book.run("report", fails=True).text


def test_stop_for_all_leaves_waiting_cells_unrun(book):
    book.run("losses = []; total = 'old'")
    start(book, f"%%remote\n{TRAIN}")
    later = book.run("%%remote\ntotal = sum(losses)")
    book.run("%nbparallel stop")
    book.shows(later, "before it began")
    assert book.value("losses, total") == ([0, 1, 2], "old")


def test_a_cell_that_does_not_answer_is_named_with_the_cure(book):
    book.run("import collections, itertools")
    steps = "itertools.chain(map(os.mkfifo, ['a.reached']), range(10**12))"
    start(book, f"%%remote\nx = 2\ncollections.deque({steps}, 0)")
    assert "long C call" in book.run("nbp.peek('x', timeout=0.3)", fails=True).text
    assert "%nbparallel cancel" in book.run("%nbparallel stop").text
    book.run("%nbparallel cancel")
    assert book.run("x", fails=True).error == "TaskCancelledError"


def test_stop_ends_the_tasks_that_the_cell_waited_for(book):
    book.run("wait = nbp.remote(lambda: gate.wait('a'))")
    start(book, "%%remote\nx = 1\nnbp.get(wait.remote())")
    book.run("%nbparallel stop")
    assert book.value("x") == 1
    assert book.until(lambda: not book.value(UNFINISHED), 30)


@pytest.mark.parametrize("into", ["", "--into runs "])
def test_a_stopped_sweep_keeps_its_finished_points(book, into):
    cell = start(book, f"%%remote --cpus 3 {into}for n in range(5)\nhalf = n\nif n == 2: gate.wait('a')\ny = n * 10")
    assert book.value("nbp.peek('half')") == {"n=2": 2}
    book.run("%nbparallel stop")
    book.shows(cell, "2 of 5 points finished")
    if not into:
        assert book.value("half, y") == ([0, 1, None, None, None], [0, 10, None, None, None])
        return
    assert book.value("[run.status for run in runs]") == ["done"] * 2 + ["cancelled"] * 3
    book.open("a")
    assert book.value("[run.y for run in runs.retry().wait()]") == [0, 10, 20, 30, 40]


def test_an_engine_keeps_its_names_through_a_stop_and_ranks_refuse(book):
    book.run("%engine e\n%engine group --ranks 2")
    start(book, "%%remote --on e\nstep = 1\ngate.wait('a')")
    assert book.value("nbp.peek('step')") == 1
    book.run("%nbparallel stop")
    book.run("%%remote --on e --out step\npass")
    assert book.value("step") == 1
    book.run("%%remote --on group\nmine = rank\nopen(f'r{rank}.reached', 'w').close()\ngate.wait('a')")
    book.reached("r0"), book.reached("r1")
    assert book.value("nbp.peek('mine')") == {"rank 0": 0, "rank 1": 1}
    assert "cancel" in book.run("%nbparallel stop", fails=True).text
    book.run("%nbparallel cancel\n%engine --kill group")


# Peek


def test_peek_gives_a_copy_and_disturbs_nothing(book):
    book.run("losses = []; offset = 10\nclass Step: pass")
    cell = start(book, f"%%remote\nstep = Step()\n{TRAIN}")
    book.run("nbp.peek('losses').append('mine')")
    assert book.value("nbp.peek('[float(np.mean(losses)) + offset, (epoch := 9), print(7)]')") == [11, 9, None]
    assert book.value("type(nbp.peek('step')) is Step")
    assert book.run("nbp.peek('score')", fails=True).error == "NameError"
    assert book.run("nbp.peek('losses[7]')", fails=True).error == "IndexError"
    assert book.run("nbp.peek('(n for n in losses)')", fails=True).error == "SerializationError"
    book.open("a")
    assert book.value("losses, epoch, nbp.peek('losses') == losses") == ([0, 1, 2], 2, True)
    book.shows(cell, "done in")
    assert not cell.text.startswith("7") and "\n7" not in cell.text


def test_peek_sees_into_the_function_that_the_cell_is_in(book):
    book.run("def train():\n    curve = [3, 2]\n    gate.wait('a')\n    return curve")
    start(book, "%%remote\nresult = train()")
    assert book.value("nbp.peek('curve[-1]')") == 2


def test_peek_finds_the_cell_that_writes_the_name(book):
    book.run("n = len(In)")
    start(book, "%%remote\nx = i = 'first'\ngate.wait('a')")
    book.run("%%remote\ny = i = 'second'\ngate.wait('b')")
    book.run("%%remote\nz = x")
    book.reached("b")
    assert book.value("nbp.peek('x'), nbp.peek('y'), nbp.peek('i'), nbp.peek('i', cell=n)") == (
        *("first", "second"),
        *("second", "first"),
    )
    assert "waiting" in book.run("nbp.peek('z', timeout=0.2)", fails=True).text


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("nbp.peek([1])", "in quotes"),
        ("nbp.peek('x = 1')", "SyntaxError"),
        ("nbp.peek('x', cell=99999)", "no remote cell"),
        ("%nbparallel stop soon", "numbers of cells"),
        ("%nbparallel recover 1 2", "one cell"),
        ("%nbparallel cache empty", "clear"),
        ("%nbparallel jobs stop abc", "no job 'abc'"),
        ("%%remote --cache --on e\npass", "--on"),
        ("%%remote --detach for n in (1, 2)\npass", "sweep"),
        ("%%remote --detach --timeout 1s\npass", "--timeout"),
    ],
)
def test_bad_input_names_its_cause(book, source, says):
    assert says in book.run(source, fails=True).text
