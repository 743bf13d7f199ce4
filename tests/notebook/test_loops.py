"""`%%parallel` gives what the cell gives without it, or refuses and says why."""

import re

import pytest
from support import loops

# The namespace as text. Objects that the notebook defines are shown by their attributes.
DESCRIBE = """
def _describe(value):
    if isinstance(value, dict):
        return [type(value).__name__, *((repr(key), _describe(part)) for key, part in value.items())]
    if isinstance(value, list | tuple):
        return [type(value).__name__, *map(_describe, value)]
    if callable(value):
        return getattr(value, '__name__', '')
    if hasattr(value, 'to_csv'):
        return value.to_csv(), str(value.dtypes)
    if type(value).__module__ == '__main__':
        return _describe(vars(value))
    return repr(value.tolist() if isinstance(value, np.ndarray) else sorted(value) if type(value) is set else value)
"""
DOOR = """
import asyncio, nbparallel as nbp
@nbp.remote
class Door:
    count = 0
    async def enter(self, number):
        self.count += 1
        while self.count < 3:
            await asyncio.sleep(0.01)
        return number
door = Door.remote()
"""
EVERY_SAME = loops.SAME | loops.ON_FRAMES
NAMESPACE = "{n: _describe(v) for n, v in globals().copy().items() if n[0] != '_' and n not in ('In', 'Out')}"


def printed(cell):
    stdout = "".join(output["text"] for output in cell.outputs if output.get("name") == "stdout")
    return stdout, [output["data"]["text/plain"] for output in cell.outputs if "execution_count" in output]


def prepare(book, setup=""):
    book.run(loops.HELPERS + DESCRIBE + setup)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.colab] if name in loops.ON_FRAMES else []) for name in EVERY_SAME]
)
def test_same_as_without_the_magic(book, name):
    setup, source = EVERY_SAME[name]
    found = []
    for magic in ("", "%%parallel --wait\n"):
        book.run("%reset -f\nimport numpy as np")
        prepare(book, setup)
        cell = book.run(magic + source)
        found.append((printed(cell), book.value(NAMESPACE)))
    assert found[1] == found[0]
    assert "items:" in cell.text or name == "no items"
    assert "in order" not in cell.text


@pytest.mark.parametrize("name", loops.REFUSED_AT_ONCE)
def test_refused_before_any_item_runs(book, name):
    setup, source = loops.REFUSED_AT_ONCE[name]
    prepare(book, "def work(x):\n    print('an item ran')\n    return f(x)\n" + setup)
    cell = book.run("%%parallel --wait\n" + source, fails=True)
    assert cell.error == "UsageError" and name.split()[-1] in cell.message and not printed(cell)[0]


@pytest.mark.parametrize("name", loops.REFUSED_WHEN_SEEN)
def test_refused_when_a_check_fails(book, name):
    setup, source = loops.REFUSED_WHEN_SEEN[name]
    prepare(book, setup)
    cell = book.run("%%parallel --wait\n" + source, fails=True)
    assert cell.error == "UsageError" and name.split()[-1] in cell.message


@pytest.mark.colab
def test_items_run_at_once_in_the_background_and_print_in_order(book):
    cell = book.run(
        "%%parallel\npids = []\nfor i in range(3):\n    gate.wait(i)\n    print(f'<{i}>')\n    pids.append(os.getpid())"
    )
    for i in (2, 1, 0):
        book.reached(i)
    for i in (2, 1, 0):
        book.open(i)
    assert book.value("len(set(pids) - {os.getpid()})") == 3
    book.shows(cell, "3/3", "returned")
    assert re.findall(r"<(\d)>", cell.text) == list("012")


def test_an_error_names_its_item_and_recover_keeps_those_before(book):
    prepare(book)
    cell = book.run("%%parallel --wait\nout = []\nfor x in [1, 2, 4, 5, 6, 7]:\n    out.append(risky(x))", fails=True)
    assert cell.error == "ZeroDivisionError" and "item 4 failed: x = 6" in cell.text and "12 // (x % 3)" in cell.text
    book.run("%nbparallel recover")
    assert book.value("out, x") == ([12, 6, 12, 6], 6)
    book.run("%%parallel --wait\nout = {x: risky(x) for x in [1, 2, 3, 4]}", fails=True)
    book.run("%nbparallel recover")
    assert book.value("out") == {1: 12, 2: 6}


def test_an_error_in_the_tail_leaves_no_variable_of_another_item(book):
    book.run("table, other = dict.fromkeys(range(50), 0), 'older'")
    loop = "try:\n    for i in range(99):\n        value = abs(i)\n        other = value + 1\n        table[i] += value"
    book.run(f"%%parallel --wait\n{loop}\nexcept KeyError:\n    found = i, value, globals().get('other', 51)")
    assert book.value("found") == (50, 50, 51)


def test_a_change_to_arrays_in_a_column_names_the_matrix_that_misses_it(book):
    book.run("import pandas as pd\nmatrix = np.ones((9, 2))\ndf = pd.DataFrame({'vector': list(matrix)})")
    cell = book.run("%%parallel --wait\nfor vector in df['vector']:\n    vector /= np.linalg.norm(vector)")
    book.shows(cell, "matrix", "memory")


def test_an_error_in_the_tail_or_the_source_comes_in_its_turn(book):
    cell = book.run("%%parallel --wait\nt = 0\nfor x in [1, 2, 'c', 4]:\n    t += x", fails=True)
    assert cell.error == "TypeError" and "item 2 failed: x = 'c'" in cell.text
    book.run("%%parallel --wait\nout = []\nfor x in (6 // n for n in (3, 2, 0)):\n    out.append(abs(x))", fails=True)
    book.run("%nbparallel recover")
    assert book.value("out") == [2, 3]


def test_a_crash_names_its_items(book):
    cell = book.run("%%parallel --wait\nfor x in range(2):\n    x and os._exit(1)", fails=True)
    assert cell.error == "EngineCrashedError" and "item 1 failed" in cell.text


def test_stop_keeps_the_finished_items(book):
    book.run("def work(i): return gate.wait('a') if i == 500 else i")
    cell = book.run("%%parallel\nout = []\nfor i in range(1000):\n    out.append(work(i))\nafter = 1")
    book.reached("a")
    book.shows(cell, "items:")
    assert book.until(lambda: len(book.value("nbp.peek('out')")) > 0)
    book.run("%nbparallel stop")
    out = book.value("out")
    assert out == list(range(len(out))) and len(out) <= 500 and book.value("'after' in globals()") is False


def test_a_timeout_and_a_cancel_end_the_items(book):
    assert (
        book.run("%%parallel --wait --timeout 1s\nfor i in range(9):\n    gate.wait('a')", fails=True).error
        == "TaskTimeoutError"
    )
    book.run("%%parallel\nfor i in range(9):\n    gate.wait('b')")
    book.reached("b")
    book.run("%nbparallel cancel")
    assert book.until(lambda: book.value("nbp.available_resources().get('CPU')") == 3, 30)


def test_resources_are_each_items(book):
    book.run("%%parallel --gpus 1 --cpus 1\nheld = [(nbp.get_gpu_ids(), gate.wait(i))[0] for i in range(2)]")
    for i in (0, 1):
        book.reached(i)
    for i in (0, 1):
        book.open(i)
    assert sorted(book.value("held")) == [[0], [1]]
    assert book.run("%%parallel --gpus 3\n[abs(i) for i in range(2)]", fails=True).error == "ResourceError"


def test_items_have_their_own_streams_which_repeat_under_a_seed(book):
    loop = "%%parallel --wait {}\ndraws = [np.random.rand() for _ in range(300)]"
    found = []
    for seed, option in (("1", ""), ("1", ""), ("2", ""), ("", "--seed 1"), ("", "--seed 1")):
        book.run(f"np.random.seed({seed})")
        assert "a random stream of its own" in book.run(loop.format(option)).text
        found.append(book.value("draws + [np.random.rand()]"))
    assert found[0] == found[1] != found[2] and found[3][:-1] == found[4][:-1] and len(set(found[0])) == 301
    for _ in range(2):
        book.run("%%parallel\nnp.random.seed(1)\ndraws = [np.random.rand() for _ in range(300)]")
        assert book.value("draws") == found[0][:-1]
    book.run("np.random.seed(1)")
    assert "random" not in book.run("%%parallel --wait\nout = [np.sqrt(i) for i in range(9)]").text
    book.run("np.random.seed()")


def test_the_cache_sees_the_files_that_items_read(book):
    book.run("def read(i): return open(f'{chr(105)}n{i}').read()")
    loop = "%%parallel --wait --cache\ntexts = [read(i) for i in range(3)]"
    for i in range(3):
        (book.cwd / f"in{i}").write_text("a")
    assert "cache miss" in book.run(loop).text
    assert "saved" in book.run(loop).text
    (book.cwd / "in2").write_text("bb")
    assert "in2" in book.run(loop).text and book.value("texts") == ["a", "a", "bb"]


def test_a_loop_waits_for_the_cell_that_it_reads(book):
    book.hold("%%remote\nxs, k = [1, 2], 10")
    book.run("%%parallel\nys = [abs(x * k) for x in xs]")
    book.run("%%remote\nz = sum(ys)")
    book.release()
    assert book.value("z") == 30


def test_of_several_loops_a_refused_one_runs_in_order(book):
    prepare(book)
    cell = book.run("%%parallel --wait\nys = [f(x) for x in range(3)]\ns = 1\nfor y in ys:\n    s = f(s + y)")
    assert "line 4 ran in order" in cell.text and book.value("s == f(f(f(1 + f(0)) + f(1)) + f(2))")


def test_what_cannot_be_in_order_is_said(book):
    book.run("def note(i):\n    with open('notes.txt', 'a') as file:\n        file.write('.')")
    assert "several items add to notes.txt" in book.run("%%parallel --wait\nfor i in range(9):\n    note(i)").text
    book.run("import logging\nlog = logging.getLogger('items')\nlog.addHandler(logging.FileHandler('items.log'))")
    assert "may log to items.log" in book.run("%%parallel --wait\nfor i in range(9):\n    log.error(i)").text
    book.run("log.handlers.pop().close()")
    cell = book.run("%%parallel --wait\nit = iter(range(999))\nfor i in it:\n    if i == 3:\n        break")
    assert "were taken from it" in cell.text
    cell = book.run("%%parallel --wait\nfor i in range(2):\n    lazy = (x for x in range(i))")
    assert "could not return lazy" in cell.text


def test_a_setting_that_items_make_stays(book):
    book.run("%%parallel --wait\nfor i in range(9):\n    os.environ['NBP_ITEM'] = str(i)")
    assert book.value("os.environ.pop('NBP_ITEM')") == "8"


@pytest.mark.parametrize(
    ("body", "is_carried"),
    [
        ("os.environ['NBP_ITEM'] = str(i); out.append(read())", False),
        ("out.append(read()); os.environ['NBP_ITEM'] = str(i)", True),
        ("os.environ.setdefault('NBP_ITEM', str(i)); out.append(read())", True),
        ("if i >= 0: os.environ['NBP_ITEM'] = str(i)\n    out.append(read())", True),
    ],
)
def test_a_setting_that_an_item_may_leave_for_the_next_is_warned_of(book, body, is_carried):
    book.run("def read(): return os.environ.get('NBP_ITEM')")
    cell = book.run(f"%%parallel --wait\nout = []\nfor i in range(4):\n    {body}")
    book.run("del os.environ['NBP_ITEM']")
    assert ("another value than in order" in cell.text) == is_carried


def test_further_items_begin_while_the_first_ones_wait(book):
    book.run(DOOR)
    book.run("%%parallel --wait\nout = [nbp.get(door.enter.remote(i)) for i in range(3)]")
    assert book.value("out") == [0, 1, 2]


def test_a_loop_can_be_the_first_to_call_a_remote_function(book):
    book.run("import nbparallel as nbp\n@nbp.remote\ndef negated(x): return -x")
    book.run("%%parallel --wait\nout = [nbp.get(negated.remote(i)) for i in range(4)]")
    assert book.value("out") == [0, -1, -2, -3]


def test_a_setting_that_varies_under_the_tail_is_warned_of(book):
    loop = "total = np.zeros(1)\nfor i in range(1, 9):\n    np.set_printoptions(precision=i)\n    total = total + i / 7"
    assert "later value" not in book.run(f"%%parallel --wait\n{loop}").text
    for use in ("print(total)", "text = '%s' % total"):
        assert "later value" in book.run(f"%%parallel --wait\n{loop}\n    {use}").text


def test_a_helper_that_keeps_state_in_its_module_is_refused(book):
    (book.cwd / "counting.py").write_text("seen = []\ndef count(x):\n    seen.append(x)\n")
    book.run("import counting")
    assert "counting.seen" in book.run("%%parallel\nfor i in range(3):\n    counting.count(i)", fails=True).text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "figures"),
    [
        ("for i in range(3):\n    plt.plot([0, f(i)])\nlines = len(plt.gca().lines)", 1),
        ("fig, ax = plt.subplots()\nfor i in range(3):\n    ax.plot([0, f(i)])\nlines = len(ax.lines)", 1),
        ("fig, axes = plt.subplots(3)\nfor i, ax in enumerate(axes):\n    ax.plot([f(i)])", 1),
        ("fig, axes = plt.subplots(3)\nfor i in range(3):\n    ax = axes[i]\n    ax.plot([f(i)])", 1),
        ("lines = 0\nfor i in range(3):\n    plt.figure()\n    lines += len(plt.plot([f(i)]))\n    plt.show()", 3),
    ],
)  # fmt: skip
def test_figures(book, source, figures):
    prepare(book, "import matplotlib.pyplot as plt")
    count = "\nlines = len([line for ax in axes for line in ax.lines])" if "axes" in source else ""
    cell = book.run("%%parallel --wait\n" + source + count)
    assert book.value("lines") == 3 and sum("image/png" in each.get("data", {}) for each in cell.outputs) == figures


@pytest.mark.slow
def test_a_loop_that_only_draws_on_its_axes_is_known_before_it_starts(book):
    prepare(book, "import matplotlib.pyplot as plt")
    start, drawing = "%%parallel --wait\nfig, axes = plt.subplots(3)\n", "for ax in axes.flat:\n    ax.plot([0])\n"
    assert "needs ax, whose figure all items draw on" in book.run(start + drawing, fails=True).message
    cell = book.run(f"{start}for i in range(3):\n    axes[i].plot([f(i)])\n{drawing}")
    assert "ran in order" in cell.text and book.value("[len(ax.lines) for ax in axes]") == [2] * 3


@pytest.mark.slow
def test_separate_figures_are_saved_through_their_axes(book):
    prepare(book, "import matplotlib.pyplot as plt\naxes = [plt.subplots(2)[1][0] for _ in range(2)]")
    book.run("%%parallel --wait\nfor n, ax in enumerate(axes):\n    ax.figure.savefig(f'own{n}.png')")
    assert len(list(book.cwd.glob("own?.png"))) == 2


def images(cell):
    return [output["data"]["image/png"] for output in cell.outputs if "image/png" in output.get("data", {})]


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "for i in range(3):\n    plt.figure()\n    plt.plot([0, f(i)])\nplt.title('the last');",
        "for i in range(3):\n    fig, ax = plt.subplots()\n    ax.plot([0, f(i)])\nax.set_title('the last');",
        "plt.plot([1, 0])\nfor i in range(2):\n    plt.figure()\n    plt.plot([0, f(i)])\n    plt.show()",
        "for i in range(2):\n    plt.plot([0, f(i)])\n    plt.show()",
        "for i in range(2):\n    plt.plot([0, f(i)])\n    display(plt.gcf())\n    plt.clf()",
    ],
)
def test_the_items_own_figures_are_those_of_a_plain_run(book, source):
    prepare(book, "import matplotlib.pyplot as plt")
    expected = images(book.run(source))
    assert expected and images(book.run("%%parallel --wait\n" + source)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "for i in range(3):\n    plt.figure(1)\n    plt.plot([f(i)])",
        "for i in range(4):\n    if i % 2 == 0:\n        plt.figure()\n    plt.plot([f(i)])",
        "for i in range(4):\n    if i % 2 == 0:\n        plt.figure()\n    pd.Series([f(i)]).plot()",
        "plt.figure(figsize=(2, 2))\nfor i in range(2):\n    plt.plot([f(i)])\n    plt.show()",
        "t = 0\nfor i in range(2):\n    t += f(i)\n    plt.figure()\n    plt.title(t)\n    plt.show()",
    ],
)
def test_items_that_meet_on_a_figure_are_refused(book, source):
    prepare(book, "import matplotlib.pyplot as plt")
    cell = book.run("%%parallel --wait\n" + source, fails=True)
    assert cell.error == "UsageError" and "figure" in cell.message


CROSS_VALIDATION = """
scores, best = [], -9
for fold, (train, test) in enumerate(KFold(5).split(X)):
    model.set_params(ridge__alpha=fold + 1)
    scaled = scaler.fit_transform(X[train])
    model.fit(scaled, y[train])
    scores.append(score := model.score(scaler.transform(X[test]), y[test]))
    if score > best:
        best, kept = score, copy.deepcopy(model)
"""
MODELS = """
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
X = np.random.default_rng(0).random((40, 3))
y = X @ [1, 2, 3]
"""


@pytest.mark.slow
def test_a_model_from_before_the_loop_is_fitted_by_each_item(book):
    prepare(book, MODELS)
    found = []
    for magic in ("", "%%parallel --wait"):
        book.run("model = alias = make_pipeline(PolynomialFeatures(), Ridge())\nscaler = StandardScaler()")
        book.run(magic + CROSS_VALIDATION)
        found.append(book.value("scores, [each[-1].coef_.tolist() for each in (kept, alias)], scaler.mean_.tolist()"))
    assert found[1] == found[0]
    for making, fit in (("warm_start=True", "fit"), ("", "partial_fit")):
        book.run(f"model = SGDRegressor(random_state=0, {making})")
        cell = book.run(f"%%parallel --wait\nfor i in range(3):\n    model.{fit}(X[i:], y[i:])", fails=True)
        assert cell.error == "UsageError" and "model" in cell.message


def test_an_import_that_a_break_cuts_short_can_be_made_again(book):
    (book.cwd / "slow").mkdir()
    (book.cwd / "slow/part.py").write_text("X = 1")
    waits = "import os, time, slow.part\nopen('began', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.01)"
    (book.cwd / "slow/__init__.py").write_text(waits + "\nY = slow.part.X")
    book.run("def load(): return __import__('slow').Y\ndef began():\n    while not os.path.exists('began'): pass")
    book.run("%%parallel --wait\nfor i in range(3):\n    if i == 0:\n        began()\n        break\n    load()")
    assert book.until(lambda: book.value("nbp.available_resources().get('CPU')") == 3, 30)
    (book.cwd / "go").touch()
    book.run("%%parallel --wait\nout = [load() for i in range(30)]")
    assert book.value("out") == [1] * 30


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["no_grad", "inference_mode"])
def test_a_model_is_evaluated_without_gradients(book, mode):
    book.run("import torch\nnet, batches = torch.nn.Linear(2, 1), list(torch.rand(9, 4, 2))")
    loop = f"""
total, tracked = 0, []
with torch.{mode}():
    for batch in batches:
        out = net(batch)
        tracked.append(out.requires_grad)
        total += out.sum().item()
after = [net(batch).requires_grad for batch in batches]"""
    found = []
    for magic in ("", "%%parallel --wait"):
        book.run(magic + loop)
        found.append(book.value("total, tracked, after, torch.is_grad_enabled()"))
    assert found[1] == found[0] and found[0][1:] == ([False] * 9, [True] * 9, True)


@pytest.mark.parametrize("source", ["[noted(x) for x in range(4)]", "[grow(row) for row in [shared, [], shared]]"])
def test_a_refused_comprehension_is_told_of_in_the_users_words(book, source):
    book.run("log, shared = [], []\ndef noted(x): log.append(x); return len(log)\ndef grow(row): row.append(1)")
    cell = book.run(f"%%parallel --wait\nout = {source}", fails=True)
    assert cell.error == "UsageError" and "__" not in cell.message


def test_what_c_code_writes_comes_with_its_item(book):
    body = "time.sleep(0.002)\n    os.write(1, f'c{i} '.encode())\n    total += i\n    print(total, end=' ')"
    cell = book.run(f"%%parallel --wait\nimport time\ntotal = 0\nfor i in range(40):\n    {body}")
    words = cell.text.split()[-80:]
    assert [set(words[n : n + 2]) for n in range(0, 80, 2)] == [{f"c{i}", str(i * (i + 1) // 2)} for i in range(40)]


def test_maps_bar_counts_items_whatever_the_batch_size(book):
    assert "10/10" in book.run("nbp.map(list, range(10), batch_size=4);").text


def test_apply_has_a_bar_of_its_rows(book):
    book.run("import pandas as pd\nframe = pd.DataFrame({'a': range(37)})")
    assert "37/37" in book.run("out = nbp.apply(frame, lambda row: row.a, axis=1)").text


def test_the_engine_of_remote_cells_leads_the_loop(book):
    """It has the notebook's imports. As one more plain engine, it would have a worker retired after each loop."""
    book.run("%%remote --wait\nfirst = os.getpid()")
    book.run("%%parallel --wait\nleader = os.getpid()\nworkers = [os.getpid() for _ in range(4)]")
    assert book.value("leader == first and leader not in workers")


def test_output_of_a_program_that_opens_dev_stderr_is_kept_or_said_to_be_missing(book):
    loop = "for i in range(40):\n    os.system(f'sleep 0.002; echo warning {i}. > /dev/stderr')"
    cell = book.run(f"%%parallel --wait\n{loop}")
    assert re.findall(r"warning (\d+)\.", cell.text) == [str(i) for i in range(40)]
    loop = "for i in range(2):\n    os.system('echo one > /dev/stderr; echo two > /dev/stderr')"
    assert "may be missing" in book.run(f"%%parallel --wait\n{loop}").text
