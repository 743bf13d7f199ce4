"""Fixtures for all tests. Every test file is checked for leaked processes and stored files."""

import shutil
import tempfile
import time
import uuid

import pytest
from support import leaks
from support.driver import Notebook
from support.work import Gate


@pytest.fixture(scope="session", autouse=True)
def private_temporary_folder():
    folder = tempfile.mkdtemp(prefix="t", dir="/tmp")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder)
        patch.setenv("IPYTHONDIR", f"{folder}/ipython")
        patch.setenv("JUPYTER_DATA_DIR", f"{folder}/jupyter")  # where the cache's secret is made
        patch.setenv(leaks.MARK, uuid.uuid4().hex)
        patch.setattr(tempfile, "tempdir", folder)
        yield
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module", autouse=True)
def nothing_leaks(private_temporary_folder):
    before = {*leaks.processes(), *leaks.folders()}
    yield
    deadline = time.monotonic() + 15
    while (left := {*leaks.processes(), *leaks.folders()} - before) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not left


@pytest.fixture(scope="module")
def runtime():
    """A runtime in this process, shared by the tests of one file."""
    import nbparallel

    nbparallel.init(num_cpus=2, num_gpus=4, resources={"licence": 1})
    yield nbparallel
    nbparallel.shutdown()


@pytest.fixture
def nb(tmp_path):
    """A real kernel in an empty folder, with the magics, two engines, and the package as `nbp`."""
    with Notebook(cwd=tmp_path) as notebook:
        notebook.run("%load_ext nbparallel")
        notebook.run("import os, sys, time\nimport numpy as np\nimport nbparallel as nbp")
        notebook.run("nbp.init(num_cpus=2);")
        yield notebook


@pytest.fixture
def gate(tmp_path):
    with Gate(tmp_path) as gate:
        yield gate
