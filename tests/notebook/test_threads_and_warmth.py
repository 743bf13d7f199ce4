"""A plain cell has the threads of a local one, and finds the kernel's heavy libraries already imported."""

import psutil
import pytest
from support import eventually, gone
from support.book import Book

from nbparallel._hardware.limits import usable_cpus

pytestmark = pytest.mark.slow

THREADS = """
import threadpoolctl
def threads():
    np.eye(2)
    return max(pool['num_threads'] for pool in threadpoolctl.threadpool_info())
"""
LIBRARY = """
import os, sys
with open({log!r}, "a") as log:
    print(os.getpid(), repr(os.environ.get("CUDA_VISIBLE_DEVICES")), file=log)
if os.getpid() != int(os.environ["KERNEL_PID"]):
    {in_engine}
"""


@pytest.fixture
def fresh(tmp_path):
    """A notebook with 3 CPUs, whose engines have run nothing."""
    (tmp_path / "site-packages").mkdir()
    with Book(tmp_path) as book:
        book.run("sys.path.insert(0, os.path.abspath('site-packages'))\nos.environ['KERNEL_PID'] = str(os.getpid())")
        yield book


def install(book, name, in_engine="pass"):
    """A stand-in for a library, which notes who imports it."""
    path = book.cwd / "site-packages" / f"{name.replace('.', '/')}/__init__.py"
    path.parent.mkdir(parents=True)
    path.write_text(LIBRARY.format(log=str(book.cwd / f"{name}.log"), in_engine=in_engine))


def importers(book, name):
    """The engines that have begun to import it, each with the GPUs that it saw."""
    lines = (book.cwd / f"{name}.log").read_text().splitlines()[1:]
    return {int(line.split()[0]): line.split()[1] for line in lines}


def warmed(book, name):
    (engine,) = eventually(lambda: importers(book, name))
    return engine


def engine_of_a_cell(book):
    book.run("%%remote --wait\nwhere = os.getpid()")
    return book.value("where")


def test_a_cell_has_the_threads_that_other_work_leaves(book):
    most = min(3, usable_cpus())
    book.run(THREADS)
    book.run("%%remote\nalone = threads()")
    assert book.value("alone") == most
    book.run("%%remote --cpus 1\nexact = threads()")
    assert book.value("exact, nbp.get(nbp.remote(threads).remote())") == (1, 1)
    book.run("%%remote\ngate.wait('first'); first = threads()")
    book.reached("first")
    book.run("%%remote\nsecond = threads()")
    assert book.value("second") == most - 1
    book.open("first")
    assert book.value("first") == most


def test_one_engine_imports_what_the_kernel_has_and_gets_the_cells(fresh):
    install(fresh, "seaborn", "print('noise'); os.write(2, b'noise')")
    install(fresh, "seaborn.lazy")
    install(fresh, "lightweight")
    before = fresh.value("nbp.status()['task_counts'], len(nbp.status()['engines'])")
    cells = [fresh.run("import lightweight, seaborn")]
    engine = warmed(fresh, "seaborn")
    cells.append(fresh.run("__import__('seaborn.lazy');"))
    assert warmed(fresh, "seaborn.lazy") == engine
    assert fresh.value("nbp.status()['task_counts'], len(nbp.status()['engines'])") == before
    eventually(lambda: engine_of_a_cell(fresh) == engine)
    assert [engine_of_a_cell(fresh) for _ in range(3)] == [engine] * 3
    assert importers(fresh, "seaborn") == {engine: "''"}
    assert not importers(fresh, "lightweight")
    assert not any("noise" in cell.text for cell in cells)
    assert "shown" in fresh.run("%%remote --wait\nos.write(1, b'shown\\n');").text


def test_no_work_waits_for_an_import(fresh):
    install(fresh, "seaborn", "import time; time.sleep(600)")
    fresh.run("import seaborn")
    engine = warmed(fresh, "seaborn")
    assert engine_of_a_cell(fresh) != engine
    fresh.run("refs = [nbp.remote(gate.wait).remote(name) for name in 'abc']")
    for name in "abc":
        fresh.reached(name)


@pytest.mark.parametrize("fault", ["raise ImportError", "os.abort()", "import gate"])
def test_a_library_that_fails_or_wants_the_users_code_is_given_up(fresh, fault):
    install(fresh, "seaborn", fault)
    install(fresh, "xarray")
    with open(fresh.cwd / "gate.py", "a") as own:
        own.write("\nopen(f'{HERE}/ran.{os.getpid()}', 'w').close()")
    fresh.run("import importlib; importlib.reload(gate)")
    cell = fresh.run("import seaborn, xarray")
    failed, successor = warmed(fresh, "seaborn"), warmed(fresh, "xarray")
    assert gone(failed) and list(importers(fresh, "seaborn")) == [failed]
    assert not {f"ran.{failed}", f"ran.{successor}"} & {path.name for path in fresh.cwd.iterdir()}
    eventually(lambda: engine_of_a_cell(fresh) == successor)
    assert not cell.text


def test_the_users_own_module_with_a_heavy_name_is_not_imported(fresh):
    (fresh.cwd / "seaborn.py").write_text(LIBRARY.format(log=str(fresh.cwd / "seaborn.log"), in_engine="pass"))
    install(fresh, "xarray")
    fresh.run("import seaborn, xarray")
    warmed(fresh, "xarray")
    assert not importers(fresh, "seaborn")


def test_an_engine_that_is_lost_has_a_warm_successor(fresh):
    install(fresh, "seaborn")
    fresh.run("import seaborn")
    first = warmed(fresh, "seaborn")
    eventually(lambda: engine_of_a_cell(fresh) == first)
    fresh.finish("%%remote --wait\nos._exit(1)")
    (second,) = eventually(lambda: importers(fresh, "seaborn").keys() - {first})
    eventually(lambda: engine_of_a_cell(fresh) == second)


def test_a_cell_finds_what_torch_imported_lazily(fresh):
    fresh.run("import torch\noptimizer = torch.optim.SGD(torch.nn.Linear(2, 1).parameters(), 0.1)", timeout=200)
    check = "%%remote --wait\nwarm = 'torch._dynamo' in sys.modules"

    def has_torch(pid):
        return any("libtorch" in area.path for area in psutil.Process(pid).memory_maps())

    engines = fresh.value("[engine['pid'] for engine in nbp.status()['engines']]")
    eventually(lambda: any(map(has_torch, engines)), 120)
    eventually(lambda: fresh.run(check) and fresh.value("warm"), 120)
    assert sum(map(has_torch, engines)) == 1
