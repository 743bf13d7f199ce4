"""Searches in a real kernel: the live table, Stop, a killed kernel, and cells that are run again."""

import pytest
from support.book import Book

pytestmark = pytest.mark.slow

TRAIN = """
from nbparallel import tune
scale = 2
def train(config):
    for step in range((tune.get_checkpoint() or 0) + 1, 7):
        if step == 4 and config["x"] >= 2:
            gate.wait(f"x{config['x']}")
        with open("steps.log", "a") as log:
            log.write(f"{config['x']}:{step} ")
        tune.save_checkpoint(step)
        yield {"score": scale * config["x"] * step}
"""
RUN = 'results = tune.run(train, {"x": tune.grid_search([0, 1, 2, 3])}, metric="score", mode="max", name="s"%s)'
ALL_STEPS = [f"{x}:{step}" for x in range(4) for step in range(1, 7)]


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path) as book:
        book.run(TRAIN)
        yield book


def halfway(book, options=""):
    cell = book.start(RUN % options)
    book.reached("x2")
    book.reached("x3")
    book.shows(cell, "2 finished, 2 running", "<img")
    return cell


def finish(book):
    book.open("x2")
    book.open("x3")
    assert "Best score: 36" in book.run(RUN % "").text
    assert sorted((book.cwd / "steps.log").read_text().split()) == ALL_STEPS
    assert book.value("results.history['training_iteration'].tolist()") == [1, 2, 3, 4, 5, 6] * 4


def test_stop_ends_the_trials_and_the_cell_continues_the_search(book):
    cell = halfway(book)
    assert not cell.done
    book.interrupt()
    assert book.until(lambda: cell.done, 60) and cell.error == "KeyboardInterrupt"
    assert "run it again with name='s'" in cell.text
    assert book.value("nbp.available_resources()['CPU']") == 3
    finish(book)


def test_a_killed_kernel_loses_and_doubles_no_step(tmp_path):
    with Book(tmp_path) as first:
        first.run(TRAIN)
        halfway(first)
        first.process.kill()
    with Book(tmp_path) as second:
        second.run("1 + 1")  # cell numbers differ
        second.run(TRAIN)
        finish(second)


def test_in_the_background_it_updates_its_own_cell_and_shows_among_the_tasks(book):
    cell = halfway(book, ", wait=False")
    assert book.value("sorted(results.df['status'])") == ["RUNNING", "RUNNING", "TERMINATED", "TERMINATED"]
    running = book.value("sorted(t['name'] for t in nbp.status()['tasks'] if t['state'] == 'running')")
    assert running == ["train s/trial_00002", "train s/trial_00003"]
    book.open("x2")
    book.open("x3")
    book.shows(cell, "4 finished", "Best score: 36")


def test_a_changed_global_is_named_and_a_comment_is_no_change(book):
    finish(book)
    book.run(TRAIN.replace("def train(config):", "\n\ndef train(config):  # explained"))
    finish(book)
    book.run("scale = 3")
    assert "scale (a global)" in book.run(RUN % "", fails=True).message


def test_a_search_waits_for_the_remote_cell_that_makes_its_data(book):
    book.open("x2")
    book.open("x3")
    book.hold("%%remote\nscale = 10")
    assert "Best score: 180" in book.finish(RUN % "").text


def test_a_search_that_is_the_value_of_its_cell_shows_once(book):
    book.open("x2")
    book.open("x3")
    assert book.run((RUN % "").removeprefix("results = ")).text.count("<table") == 1
    assert book.run(RUN % "" + "\ndisplay(results)").text.count("<table") == 2
    assert book.run(RUN % ", verbose=0" + "\nresults").text.count("<table") == 1
    assert book.run("results").text.count("<table") == 1
