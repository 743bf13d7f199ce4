"""One real kernel on two nodes. The last tests take a node away, and then kill the kernel."""

import json
import os
from types import SimpleNamespace

import pytest
from support import eventually
from support.browser import chromium, expect
from support.driver import Notebook

pytestmark = pytest.mark.slow

SETUP = """
import os, sys, time, pathlib, subprocess
import numpy as np
import nbparallel as nbp
from meeting import meet

def node():
    return nbp.get_runtime_context().get_node_id()
"""
# In a module, since cells that visibly write a file wait for each other.
MEETING = """
import os, time

def meet(name, count):
    "Returns only once that many tasks are here together."
    with open(name, "a") as file:
        file.write(".")
    while os.path.getsize(name) < count:
        time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def nodes(cluster):
    with (
        cluster.node(num_cpus=1, num_gpus=1, resources={"a": 9}, env={"OF_THE_NODE": "a"}) as a,
        cluster.node(num_cpus=1, num_gpus=1, resources={"b": 9}) as b,
    ):
        yield SimpleNamespace(a=a, b=b, both=sorted([a, b]))


@pytest.fixture(scope="module")
def nb(cluster, nodes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "meeting.py").write_text(MEETING)
    with Notebook(folder, {**os.environ, "OF_THE_SHELL": "secret"}) as notebook:
        notebook.run("%load_ext nbparallel", timeout=120)
        notebook.run(SETUP)
        notebook.run(f"%nbparallel start --address {cluster.address}", timeout=120)
        yield notebook


def run(nb, source, **options):
    return nb.run(source, timeout=150, **options)


def value(nb, expression):
    return nb.value(expression, timeout=150)


def ask(nb, **request):
    """As the panel does."""
    return json.loads(value(nb, f"nbp._runtime.current.query('panel', request={json.dumps(request).encode()!r})"))


def all_is_free(cluster):
    return eventually(lambda: cluster.free()["CPU"] == 2, 60)


def test_a_sweep_lands_on_both_nodes(nb, nodes):
    run(nb, "%%remote --wait for i in range(2)\nmeet('sweep', 2)\nwhere = node()\nsquare = i * i + 1")
    assert value(nb, "sorted(where), square") == (nodes.both, [1, 2])


def test_a_sweep_that_one_machine_would_batch_keeps_its_order(nb):
    run(nb, "%%remote --wait for i in range(120)\nsquare = i * i")
    assert value(nb, "square") == [i * i for i in range(120)]


def test_a_loop_runs_on_both_nodes_and_keeps_its_order(nb, nodes):
    loop = "for i in range(300):\n    meet('loop', 2)\n    where.add(node())\n    out.append(12 // (i - {}))"
    run(nb, "where, out = set(), []")
    run(nb, "%%parallel --wait\n" + loop.format(-1))
    assert value(nb, "sorted(where), out") == (nodes.both, [12 // (i + 1) for i in range(300)])
    cell = run(nb, "%%parallel --wait\nout = []\n" + loop.format(3), fails=True)
    assert cell.error == "ZeroDivisionError" and "item 3 failed: i = 3" in cell.text
    run(nb, "%nbparallel recover")
    assert value(nb, "out") == [-4, -6, -12]


def test_connecting_again_changes_nothing_and_other_settings_are_refused(nb, cluster):
    assert value(nb, f"nbp.init('auto')['id'] == nbp.init({cluster.address!r})['id']")
    assert "already running" in run(nb, "nbp.init(num_cpus=2)", fails=True).message


def test_a_cell_runs_in_the_background_and_changes_objects_in_place(nb):
    run(nb, "data = np.zeros(300_000); view = data[:2]")
    run(nb, "%%remote\nmeet('cell', 2)\ndata += 1\ntotal = data.sum()")
    run(nb, "meet('cell', 2)")
    assert value(nb, "float(total), view.tolist()") == (300_000, [1, 1])


def begin(nb, source, name):
    """Returns once the cell has come to its `meet(name, 2)`."""
    cell = run(nb, source)
    run(nb, f"meet({name!r}, 2)")
    return cell


@pytest.mark.parametrize("place", ["", " --cpus 0.5", " --on box"])
def test_stop_keeps_what_a_cell_has(nb, place):
    run(nb, "class Box: pass\n%actor box = Box()\nlosses = []; same = losses; score = 'old'")
    name = f"stop{len(place)}"
    begin(nb, f"%%remote{place}\nlosses += [1, 2]\nmeet({name!r}, 2)\ntime.sleep(999)\nscore = 1", name)
    run(nb, "%%remote\nnever_run = sum(losses)")
    run(nb, "%nbparallel stop")
    assert value(nb, "same, score, 'never_run' in globals()") == ([1, 2], "old", False)
    run(nb, "nbp.kill(box)")


def test_the_panel_stops_a_cell_which_may_handle_that(nb):
    source = "try:\n    meet('handled', 2)\n    time.sleep(999)\nexcept KeyboardInterrupt:\n    how = 'early'"
    begin(nb, f"%%remote\n{source}", "handled")
    shown = ask(nb, ask="update", sections=["tasks"], logs_after=0)
    origin = value(nb, "nbp._notebook.attachment.attach().session.dataflow.pending[-1].cell.origin")
    assert ask(nb, ask="stop", runtime=shown["summary"]["runtime"], origin=origin) == {}
    assert value(nb, "how") == "early"


def test_a_stop_during_a_c_call_that_holds_the_gil_comes_before_the_next_statement(nb):
    # `pause` returns only at a signal, and `PyDLL` keeps the GIL.
    source = "import ctypes\nearly = 1\nmeet('gil', 2)\nctypes.PyDLL(None).pause()\ntoo_late = 1"
    begin(nb, f"%%remote\n{source}", "gil")
    run(nb, "%nbparallel stop")
    assert value(nb, "early, 'too_late' in globals()") == (1, False)


def test_stop_keeps_the_finished_points_of_a_sweep(nb):
    body = "if n >= 2:\n    meet('points', 3)\n    time.sleep(999)\ntenfold = n * 10"
    run(nb, f"%%remote for n in range(4)\n{body}")
    run(nb, "meet('points', 3)")
    run(nb, "%nbparallel stop")
    assert value(nb, "tenfold") == [0, 10, None, None]


def test_stop_keeps_the_finished_items_of_a_loop(nb):
    run(nb, "def work(i):\n    if i == 500:\n        meet('items', 2)\n        time.sleep(999)\n    return i")
    body = "    out.append(work(i))\n    if i == 1: print('has two')"
    cell = begin(nb, f"%%parallel\nout = []\nfor i in range(1000):\n{body}\nafter = 1", "items")
    assert nb.until(lambda: "has two" in cell.text, 60)
    run(nb, "%nbparallel stop")
    out = value(nb, "out")
    assert 0 < len(out) <= 500 and out == list(range(len(out))) and not value(nb, "'after' in globals()")
    assert nb.until(lambda: "stopped after" in cell.text, 60)


def test_recover_works_and_the_rest_of_long_jobs_is_refused(nb):
    nb.run("steps = []")
    nb.run("%%remote --wait\nsteps.append(1)\n1 / 0", fails=True)
    nb.run("%nbparallel recover")
    assert nb.value("steps") == [1]
    nb.run("%%remote\nslow = time.sleep(600)")
    for source in ("nbp.peek('slow')", "%%remote --cache\npass", "%%remote --detach\npass"):
        assert "on a cluster" in nb.run(source, fails=True).text
    nb.run("%nbparallel cancel\n%nbparallel restore")


def test_tasks_follow_the_notebooks_globals(nb):
    run(nb, "scale = 2\n@nbp.remote\ndef scaled(x):\n    return x * scale")
    assert value(nb, "nbp.get(scaled.remote(3))") == 6
    run(nb, "scale = 5")
    assert value(nb, "nbp.get(scaled.remote(3))") == 15


def test_output_of_every_kind_is_in_the_cell_before_get_returns(nb):
    source = """
@nbp.remote
def inner():
    print("from a nested task", end="")

@nbp.remote
def talk():
    nbp.get(inner.remote())
    os.write(2, b"from C\\n")
    subprocess.run(["echo", "from a child"])
    display({"text/html": "<b>rich</b>"}, raw=True)
    for line in range(500):
        print("line", line)

nbp.get(talk.remote())
print("after get")
"""
    cell = run(nb, source)
    before, _, after = cell.text.partition("after get")
    assert all(text in before for text in ("from a nested task", "from C", "from a child", "<b>rich</b>"))
    assert [line for line in before.splitlines() if line.startswith("line")] == [f"line {n}" for n in range(500)]
    assert not after.strip()
    assert ":task_name:" not in before


def test_late_output_goes_live_to_the_cell_that_submitted_it(nb):
    first = run(nb, "late = nbp.remote(lambda: [meet('late', 2), print('hello'), meet('late', 4)]).remote()")
    second = run(nb, "meet('late', 2)")
    assert nb.until(lambda: "hello" in first.text, 60)
    run(nb, "meet('late', 4); nbp.get(late);")
    assert "hello" not in second.text


def test_a_traceback_has_the_cells_source_and_no_frames_of_ours_or_rays(nb):
    cell = run(nb, "@nbp.remote\ndef lookup():\n    return {}['gone']\nnbp.get(lookup.remote())", fails=True)
    assert cell.error == "KeyError"
    assert "{}['gone']" in cell.text
    assert "_ray/" not in cell.text and "site-packages/ray" not in cell.text


def test_stop_ends_the_cells_tasks_by_force_if_needed_and_spares_actors(nb, cluster):
    run(nb, "class Box:\n    def nap(self): meet('stop', 4); time.sleep(999)\n    def ping(self): return 1")
    run(nb, "box = nbp.remote(Box).remote()")
    source = """
@nbp.remote
def stubborn():
    while True:
        try:
            meet("stop", 4); time.sleep(999)
        except KeyboardInterrupt:
            pass
refs = [box.nap.remote(), *(stubborn.remote() for _ in range(5))]
meet("stop", 4)
nbp._api.frontend.active.while_waiting.append(lambda: print("waiting", flush=True))
try:
    nbp.get(refs)
finally:
    nbp._api.frontend.active.while_waiting.pop()
"""
    cell = nb.start(source)
    assert nb.until(lambda: "waiting" in cell.text, 120)
    nb.interrupt()
    assert nb.until(lambda: cell.done, 60)
    assert cell.error == "KeyboardInterrupt"
    all_is_free(cluster)
    run(nb, "nbp.wait(refs, num_returns=6);")
    assert value(nb, "{type(ref.future().exception()).__name__ for ref in refs}") == {"TaskCancelledError"}
    assert value(nb, "nbp.get(box.ping.remote())") == 1
    run(nb, "del box, refs")


def test_actor_and_engine_magics(nb):
    counter = "class Counter:\n    n = 0\n    def add(self):\n        self.n += {}\n        return self.n"
    run(nb, counter.format(1))
    run(nb, "%actor counter = Counter()")
    assert value(nb, "nbp.get(counter.add.remote())") == 1
    run(nb, counter.format(10))
    run(nb, "%actor --reload counter")
    assert value(nb, "nbp.get(counter.add.remote())") == 11
    run(nb, "%actor counter = Counter()")
    assert value(nb, "nbp.get(counter.add.remote())") == 10
    run(nb, "%actor --kill counter")
    broken = run(nb, "class Broken:\n    def __init__(self):\n        1 / 0\n%actor b = Broken()", fails=True)
    assert broken.error == "ZeroDivisionError"
    run(nb, "%engine gpu0 --gpus 1")
    run(nb, "%%remote --on gpu0 --wait\nkept = os.environ['CUDA_VISIBLE_DEVICES']")
    run(nb, "%%remote --on gpu0 --wait --out fetched\nfetched = kept")
    assert value(nb, "fetched") == "0"
    run(nb, "%actor --kill gpu0")


@pytest.mark.parametrize("options", ["", "--cpus 1"])
def test_a_slow_start_is_not_taken_for_a_lack_of_resources(nb, options):
    magic = "sys.modules['nbparallel._notebook.magics.actor']"
    run(nb, f"import unittest.mock\nhasty = unittest.mock.patch.object({magic}, '_QUEUE_PATIENCE', 0)\nhasty.start()")
    try:
        source = f"class Broken:\n    def __init__(self):\n        1 / 0\n%actor {options} b = Broken()"
        assert run(nb, source, fails=True).error == "ZeroDivisionError"
    finally:
        run(nb, "hasty.stop()")


def test_the_actor_magic_returns_when_the_resources_are_taken(nb):
    run(nb, "class Holder:\n    pass\n%actor --gpus 1 first = Holder()\n%actor --gpus 1 second = Holder()")
    said = run(nb, "%actor --gpus 1 third = Holder()").text
    assert "waiting for 1 GPU, held by actor Holder 'first', actor Holder 'second'" in said
    run(nb, "%actor --kill third\n%actor --kill second\n%actor --kill first")


def test_env_makes_a_value_once_in_each_process(nb):
    run(nb, "big = np.ones(100_000)\nnbp.env.made = nbp.EnvironmentVariable(lambda: (os.getpid(), big.sum()))")
    assert value(nb, "nbp.get(nbp.remote(lambda: nbp.env.made == (os.getpid(), 100_000)).remote()).__bool__()")


def test_local_modules_travel_without_their_folder(nb):
    package = nb.cwd / "lib" / "mine"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from .inner import answer")
    (package / "inner.py").write_text("def answer():\n    return 42")
    run(nb, "sys.path.append(os.path.abspath('lib'))\nimport mine")
    (nb.cwd / "lib").rename(nb.cwd / "elsewhere")
    assert value(nb, "nbp.get([nbp.remote(resources={n: 1})(mine.answer).remote() for n in 'ab'])") == [42, 42]


def test_a_task_has_its_nodes_environment_and_what_the_notebook_changed(nb):
    run(nb, "%env OF_THE_NOTEBOOK=yes")
    read = "lambda: [os.environ.get('OF_THE_' + name) for name in ('NODE', 'NOTEBOOK', 'SHELL')]"
    assert value(nb, f"nbp.get(nbp.remote(resources={{'a': 1}})({read}).remote())") == ["a", "yes", None]


def test_a_request_must_fit_one_node(nb):
    assert "no node has more than 1 GPU" in run(nb, "scaled.options(num_gpus=2).remote(1)", fails=True).message
    assert "no one node" in run(nb, "scaled.options(resources={'a': 1, 'b': 1}).remote(1)", fails=True).message
    cell = run(nb, "nbp.train.run_pytorch_script(b'pass', 3, num_cpus=1)", fails=True)
    assert cell.error == "ResourceError"


def test_a_training_group_spans_the_nodes_and_then_frees_them(nb, cluster):
    (nb.cwd / "ranks.py").write_text(
        "import os, torch, torch.distributed as dist, nbparallel\n"
        "dist.init_process_group('gloo')\n"
        "total = torch.tensor(dist.get_rank() + 1)\n"
        "dist.all_reduce(total)\n"
        "print('sum', int(total), os.environ['MASTER_ADDR'], nbparallel.get_runtime_context().get_node_id())\n"
    )
    cell = run(nb, "nbp.train.run_pytorch_script('ranks.py', 2, num_cpus=1);")
    reports = [line.partition("sum ")[2].split() for line in cell.text.splitlines() if "sum " in line]
    assert [report[:2] for report in reports] == [["3", "127.0.0.1"]] * 2
    assert reports[0][2] != reports[1][2]
    all_is_free(cluster)
    eventually(lambda: not cluster.free()["groups"])


def test_the_panel_shows_each_node_and_cancels_a_task(nb, nodes):
    def update():
        return ask(nb, ask="update", sections=["tasks", "engines", "hardware"], logs_after=0)

    run(nb, "naps = [nbp.remote(num_gpus=1)(time.sleep).remote(999) for _ in range(2)]")
    eventually(lambda: sum(bool(gpu["holders"]) for gpu in update()["gpus"]) == 2, 90)
    eventually(lambda: all(node["cpu"] is not None for node in update()["nodes"]), 90)
    shown = update()
    busy = sorted(engine["node"] for engine in shown["engines"] if engine["state"] == "busy")
    assert busy == sorted(gpu["node"] for gpu in shown["gpus"]) == [f"127.0.0.1 ({n[:6]})" for n in nodes.both]
    with chromium() as browser, browser.new_page() as page:
        page.goto(value(nb, "nbp.get_webui_url()"))
        for name in busy:
            expect(page.get_by_role("region", name="Hardware")).to_contain_text(f"Node{name}1 CPU at")
            expect(page.get_by_role("region", name="Engines")).to_contain_text(f"GPU 0 · {name}")
    for task in shown["tasks"]:
        assert ask(nb, ask="cancel", runtime=shown["summary"]["runtime"], task=task["id"]) == {}
    assert value(nb, "{type(ref.future().exception()).__name__ for ref in naps}") == {"TaskCancelledError"}


def test_executor_and_joblib(nb, nodes):
    run(nb, "import joblib\ndef placed(name):\n    meet(name, 2)\n    return node()")
    assert value(nb, "sorted(nbp.Executor().map(placed, ['pool'] * 2))") == nodes.both
    run(
        nb, "with joblib.parallel_config('nbparallel'):\n    ran = joblib.Parallel()([joblib.delayed(placed)('j')] * 2)"
    )
    assert value(nb, "sorted(ran)") == nodes.both


def test_a_cell_that_crashes_is_not_run_again(nb):
    cell = run(nb, "%%remote --wait\nmeet('crash', 1)\nos._exit(1)", fails=True)
    assert cell.error == "EngineCrashedError" and (nb.cwd / "crash").read_text() == "."


def test_a_search_runs_on_both_nodes_and_goes_on_from_checkpoints(nb, nodes):
    source = """
from nbparallel import tune
def train(config):
    start = tune.get_checkpoint() or 0
    meet("trials", 2)
    for step in range(start + 1, 5):
        if step == 3 and not start:
            os._exit(1)
        tune.save_checkpoint(step)
        yield {"score": step * config["x"], "node": node()}
results = tune.run(train, {"x": tune.grid_search([1, 2])}, metric="score", mode="max", max_failures=1)
"""
    assert "Best score: 8" in run(nb, source).text
    assert value(nb, "results.history['score'].tolist()") == [1, 2, 3, 4, 2, 4, 6, 8]
    assert value(nb, "sorted(set(results.history['node']))") == nodes.both


def test_ranks_run_a_cell_on_both_nodes(nb, nodes):
    run(nb, "%engine pair --ranks 2 --cpus 1")
    run(nb, "%%remote --on pair --wait --out placed\nplaced = node()")
    assert value(nb, "sorted(placed)") == nodes.both
    run(nb, "%engine --kill pair")


def test_a_sweep_is_right_when_a_node_is_killed(nb, cluster, nodes):
    run(nb, "stored = nbp.remote(lambda: (meet('stored', 2), np.arange(1e6))[1])")
    run(nb, "earlier = [stored.remote() for _ in 'ab']")
    run(nb, "nbp.wait(earlier, num_returns=2);")
    cell = run(nb, "%%remote for i in range(6)\nmeet('loss', 3)\ncube = i ** 3\nwhere = node()")
    eventually(lambda: (nb.cwd / "loss").exists() and (nb.cwd / "loss").stat().st_size == 2, 120)
    cluster.kill_node(nodes.b)
    with open(nb.cwd / "loss", "a") as file:
        file.write(".")
    assert value(nb, "cube, set(where)") == ([0, 1, 8, 27, 64, 125], {nodes.a})
    assert value(nb, "[int(array[-1]) for array in nbp.get(earlier)]") == [999_999] * 2
    assert "(raylet)" not in cell.text


def test_a_killed_kernel_releases_all_that_it_held(nb, cluster):
    run(nb, "kept = nbp.remote(Box).options(name='kept', lifetime='detached', num_cpus=0.5).remote()")
    run(nb, "nbp.get(kept.ping.remote()); busy = nbp.remote(num_cpus=0.5)(time.sleep).remote(999)")
    folder = value(nb, "nbp.init('auto')['temp_dir']")
    eventually(lambda: not cluster.free()["CPU"], 60)
    nb.process.kill()
    eventually(lambda: cluster.free() == {"CPU": 1, "actors": 0, "groups": 0}, 60)
    eventually(lambda: not os.path.exists(folder))
