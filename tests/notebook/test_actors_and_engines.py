"""`%actor`, `%engine` and `%%remote --on`."""

import pytest

pytestmark = pytest.mark.colab

COUNTER = """
class Counter:
    def __init__(self, n): self.n = n
    def add(self):
        self.n += {}
        return self.n
"""
ADD = "nbp.get(counter.add.remote(), timeout=60)"


@pytest.mark.parametrize("decorator", ["", "@nbp.remote"])
def test_an_actor_is_made_listed_and_killed(book, decorator):
    book.run(decorator + COUNTER.format(1))
    book.run("start = {'n': 10}\n%actor --gpus 1 counter = Counter(**{**start})")
    assert book.value(f"{ADD}, nbp.get_actor('counter') == counter") == (11, True)
    assert "Counter" in book.run("%actor").text and "add" in book.run("counter").text
    book.run("%actor --kill counter")
    assert book.run(ADD, fails=True).error == "ActorDiedError"


def test_running_the_line_again_frees_what_the_last_actor_held(book):
    book.run(COUNTER.format(1))
    for again in (False, True, True):
        assert ("Replaced" in book.run("%actor --cpus 3 counter = Counter(0)").text) == again
        assert book.value(ADD) == 1
    book.run("%actor --keep --cpus 3 counter = Counter(0)")
    assert book.value(ADD) == 2


def test_a_line_that_is_refused_leaves_the_old_actor(book):
    book.run(COUNTER.format(1) + "%actor counter = Counter(0)")
    assert book.run("%actor counter = Counter()", fails=True).error == "TypeError"
    assert book.value(ADD) == 1


def test_a_constructor_prints_and_fails_in_the_cell(book):
    book.run("class Broken:\n    def __init__(self):\n        print('set' + 'ting up')\n        raise KeyError('oops')")
    cell = book.run("%actor broken = Broken()", fails=True)
    assert "setting up" in cell.text and "oops" in cell.text


def test_a_redefined_class_is_hinted_at_once_and_reloads_with_the_state(book):
    book.run(COUNTER.format(1) + "%actor counter = Counter(10)")
    book.run(COUNTER.format(100) + "    def new(self): return -self.n")
    assert ["--reload counter" in book.run(ADD).text for _ in range(2)] == [True, False]
    book.run("%actor --reload counter")
    assert book.value(f"{ADD}, nbp.get(counter.new.remote())") == (112, -112)
    assert "--reload" not in book.run(ADD).text


def test_reload_takes_bases_and_helpers(book):
    base = "def step(): return {}\nclass Base:\n    def add(self): return step() + {}"
    book.run(base.format(1, 10))
    book.run("class Child(Base):\n    def add(self): return -super().add()\n%actor counter = Child()")
    book.run(base.format(2, 20))
    book.run("%actor --reload counter")
    assert book.value(ADD) == -22


def test_a_cell_runs_inside_an_actor_in_order_with_its_calls(book):
    book.run(COUNTER.format(1) + "%actor counter = Counter(10)\nk = 3")
    book.run("%%remote --on counter\nself.n *= k\nseen = self.n")
    assert book.value(f"{ADD}, seen, 'self' in dir()") == (31, 30, False)


def test_names_stay_on_an_engine_and_win_over_the_notebooks(book):
    book.run("%engine side --gpus 1\nstep, total = 5, 'mine'")
    book.run("%%remote --on side\nimport threading\nguard, total = threading.Lock(), 0\ndef more(): return step")
    book.run("%%remote --on side\nwith guard: total += more()")
    book.run("step = 7")
    book.run("%%remote --on side --out both\nboth = total + more(), len(nbp.get_gpu_ids())")
    assert book.value("both, total, 'guard' in dir()") == ((12, 1), "mine", False)
    book.run("%%remote --on side --out total\npass")
    assert book.value("total") == 5
    assert "side" in book.run("%engine").text


def test_a_failure_on_an_engine_keeps_the_rest_and_yields_no_old_value(book):
    book.run("%engine side")
    book.run("%%remote --on side\nkept, model = 1, 'yesterday'")
    book.run("%%remote --on side --wait\nmodel = 1 / 0", fails=True)
    assert book.run("%%remote --on side --wait\nprint(model)", fails=True).error == "ZeroDivisionError"
    assert "1001" in book.run("%%remote --on side --wait\nkept + 1000").text


def test_stop_keeps_an_engines_names(book):
    book.run("%engine side")
    book.run("%%remote --on side --wait\nkept = 1")
    cell = book.start("%%remote --on side --wait\ngate.wait('a')")
    book.reached("a")
    book.interrupt()
    assert book.until(lambda: cell.done, 60)
    assert "1001" in book.run("%%remote --on side --wait\nkept + 1000").text


def test_an_engine_that_has_died_says_so(book):
    book.run("%engine side")
    book.run("%%remote --on side --wait\nos.abort()", fails=True)
    assert "SIGABRT" in book.run("%%remote --on side --wait\n1", fails=True).message
    book.run("%engine side")
    book.run("%%remote --on side --wait\n1")
