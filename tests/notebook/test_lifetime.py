"""Stop, restarts, and what keeps stored objects alive."""

import signal

import psutil
import pytest
from support import eventually, gone, leaks
from support.driver import Notebook


@pytest.mark.colab
def test_stop_ends_this_cells_tasks_and_nothing_else(book):
    book.run("""
import signal
class Keeper:
    def ping(self): return 'alive'
@nbp.remote
def stubborn():
    while True:
        try: gate.wait('never')
        except KeyboardInterrupt: pass
keeper, stored = nbp.remote(Keeper).remote(), nbp.put(5)
earlier = nbp.remote(lambda: gate.wait('earlier') or 6).remote()
""")
    cell = book.start("nbp.get([stubborn.remote() for _ in range(20)])")
    book.reached("never")
    book.interrupt()
    assert book.until(lambda: cell.done, 60) and cell.error == "KeyboardInterrupt"
    book.open("earlier")
    whole = "nbp.remote(num_cpus=3)(lambda: 1).remote()"
    assert book.value(f"nbp.get([{whole}, stored, earlier, keeper.ping.remote()])") == [1, 5, 6, "alive"]


def test_cancelling_during_an_import_does_not_break_the_library(book):
    package = book.cwd / "site-packages" / "heavy"
    package.mkdir(parents=True)
    (package / "part.py").write_text("n = 1")
    (package / "__init__.py").write_text("import heavy.part, gate\ngate.wait('import')")
    book.run("""
sys.path.append('site-packages')
class User:
    def use(self):
        import heavy
        return heavy.part.n
user = nbp.remote(User).remote()
ref = user.use.remote()
""")
    book.reached("import")
    book.run("nbp.cancel(ref); nbp.wait([ref], timeout=0.3);")
    book.open("import")
    assert book.value("nbp.get(user.use.remote())") == 1


def test_memory_names_the_holders_and_free_releases_the_hidden_ones(book):
    book.run("embeddings = nbp.put(np.ones(1_000_000))")
    book.run("nbp.put(np.ones(2_000_000))")
    book.run("def fail(ref): raise ValueError\nfail(nbp.put(np.ones(3_000_000)))", fails=True)
    rows = {size: line for line in book.run("%nbparallel memory").text.splitlines() for size in line.split()}
    assert "embeddings" in rows["8"] and rows["16"].startswith("_") and "traceback" in rows["24"]
    assert "40 MB" in book.run("%nbparallel free").text
    assert book.value("float(nbp.get(embeddings)[0])") == 1


def test_the_set_up_cell_can_run_again(book):
    book.run("ref = nbp.put(3)")
    book.run("%load_ext nbparallel\n%reload_ext nbparallel\nnbp.init(num_cpus=3, num_gpus=2);")
    assert "shutdown()" in book.run("nbp.init(num_cpus=1)", fails=True).message
    book.run("nbp.init(num_cpus=1, ignore_reinit_error=True);")
    assert book.value("nbp.get(ref)") == 3


@pytest.mark.colab
def test_loading_starts_nothing_and_a_shutdown_is_not_the_end(tmp_path):
    with Notebook(tmp_path) as nb:
        nb.run("%load_ext nbparallel\nimport time\n%nbparallel status")
        assert not nb.process.children()
        nb.run("%%remote\ntime.sleep(600); a = 1")
        nb.run("%nbparallel shutdown")
        assert not nb.process.children(recursive=True)
        assert "shut down" in nb.run("a", fails=True).message
        nb.run("%%remote\na = 2")
        assert nb.value("a") == 2


@pytest.mark.parametrize("how", ["killed", "restarted"])
def test_a_kernel_that_ends_leaves_nothing(tmp_path, how):
    before = set(leaks.folders())
    with Notebook(tmp_path) as nb:
        nb.run("%load_ext nbparallel\nimport subprocess, nbparallel\nbig = nbparallel.put(bytes(10_000_000))")
        nb.run("%%remote\nsubprocess.run(['sleep', '600'])")
        eventually(lambda: any(map(is_sleep, nb.process.children(recursive=True))))
        descendants = nb.process.children(recursive=True)
        nb.process.send_signal(signal.SIGKILL) if how == "killed" else nb.manager.restart_kernel()
        assert eventually(lambda: all(gone(p.pid) for p in descendants) and set(leaks.folders()) <= before)
        if how == "restarted":
            nb.process = psutil.Process(nb.manager.provisioner.pid)


def is_sleep(process):
    try:
        return process.name() == "sleep"
    except psutil.NoSuchProcess:
        return False
