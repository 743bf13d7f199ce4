"""A day's work leaves the engines, the hub and the store as they were."""

import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from support import eventually
from support.driver import Notebook

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")]
MB = 1_000_000


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """With one engine, so that all work meets the same process."""
    with Notebook(cwd=tmp_path_factory.mktemp("heavy")) as book:
        book.run("%load_ext nbparallel\nimport os, sys, time\nimport numpy as np\nimport nbparallel as nbp")
        book.info = book.value("dict(nbp.init(num_cpus=1))")
        book.run("%%remote --wait\nnp.ones(1);")
        yield book


def growth(book, source, processes):
    """By how many MB the peak of the largest process rises while the cell runs."""

    def peak():
        lines = [Path(f"/proc/{each.pid}/status").read_text().partition("VmHWM:")[2] for each in processes()]
        return max(int(line.split()[0]) for line in lines if line) * 1024 // MB

    for process in processes():
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    before = peak()
    book.run(source, timeout=150)
    return peak() - before


@pytest.mark.parametrize(
    "source",
    [
        "%%remote --wait --out s for k in range(12)\nZ = np.full(5_000_000, k + 1.0)\ns = score(Z)",
        "nbp.get([nbp.remote(in_a_cycle).remote(k) for k in range(12)]);",
        "nbp.tune.run(lambda config: {'s': in_a_cycle(1)}, num_samples=12, verbose=0);",
    ],
    ids=["points", "tasks", "trials"],
)
def test_an_engine_frees_each_piece_of_work(book, source):
    book.run(
        "def score(Z): return float(Z.sum())\n"
        "def in_a_cycle(k):\n    held = [np.full(5_000_000, k + 1.0)]; held.append(held)\n    return score(held[0])"
    )
    assert growth(book, source, lambda: psutil.Process(book.info["hub_pid"]).children(recursive=True)) < 200


def test_old_versions_of_a_global_leave_the_store(book):
    book.run("@nbp.remote\ndef total(): return float(G.sum())")
    for number in range(6):
        book.run(f"G = np.full(2_500_000, {number}.0); nbp.get(total.remote());")
    eventually(lambda: book.value("nbp.status()['store']['used']") < 45 * MB)


@pytest.mark.parametrize(
    "printing",
    [
        "print('\\rstart', end='')\nfor i in range(20_000): print('x' * 100, end='')",
        "for i in range(400): print('\\r' + 'x' * 20_000)",
        "for i in range(100): print('\\r' + 'x' * 20_000 + '\\x1b[A' * (i % 2))",
    ],
)
def test_text_that_redraws_keeps_to_the_output_limit(book, printing):
    assert len(book.run(f"%%remote --wait\n{printing}").text) < 350_000


def test_a_flood_waits_for_a_kernel_that_is_not_reading(book):
    flood = """
import ctypes
def flood():
    for i in range(2000): print(f'\\r{i} ' + 'x' * 50_000, end='')
    return 'all'
ref = nbp.remote(flood).remote()
ctypes.PyDLL(None).sleep(3)  # it holds the GIL
assert nbp.get(ref) == 'all'
"""
    assert growth(book, flood, lambda: [psutil.Process(book.info["hub_pid"])]) < 60


def test_a_rewrapped_stdout_puts_no_output_into_a_later_cells_file(book):
    book.run("%%remote --wait\nsys.stdout = os.fdopen(sys.stdout.fileno(), 'w', 1)")
    cell = book.run(
        "%%remote --wait\nimport ctypes, gc\ngc.collect()\nwith open('data.txt', 'w') as f:\n"
        "    ctypes.CDLL(None).puts(b'from ' + b'C')\n    f.write('data')\ndel f"
    )
    assert (book.cwd / "data.txt").read_text() == "data" and "from C" in cell.text


def test_engines_are_the_first_to_go_when_memory_runs_out(book):
    def score(pid):
        return int(Path(f"/proc/{pid}/oom_score_adj").read_text())

    engine = book.value("nbp.get(nbp.remote(os.getpid).remote())")
    assert score(engine) == 1000 and score(book.info["hub_pid"]) == score(os.getpid())
    killed = book.run("%%remote --wait\nos.kill(os.getpid(), 9)", fails=True)
    assert "out of memory" in killed.message


def test_in_a_removed_folder_work_runs_and_relative_paths_fail(book):
    book.run("home = os.getcwd(); os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone')")
    book.run("%%remote --wait\nx = 2")
    assert book.run("%%remote --wait\nopen('stray.txt', 'w')", fails=True).error == "FileNotFoundError"
    book.run("os.chdir(home)")


def test_a_cleaned_temporary_folder_is_made_again(book):
    shutil.rmtree(book.info["temp_dir"])
    book.run("class A:\n    def f(self): return 1")
    assert book.value("nbp.get(nbp.remote(A).remote().f.remote())") == 1
