"""The example notebooks, which assert their own results. tests/panel/test_colab.py runs the one that installs."""

import nbclient
import nbformat
import pytest
from support import CHECKOUT
from support.offline import loopback_only

pytestmark = pytest.mark.slow
NOTEBOOKS = sorted(path for path in CHECKOUT.glob("notebooks/*.ipynb") if path.stem not in ("colab", "long_job"))


def execute(path, folder):
    notebook = nbformat.read(path, as_version=4)
    with loopback_only():
        nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_to_its_end(path, tmp_path):
    cells = execute(path, tmp_path)
    assert all(cell.execution_count for cell in cells)
    assert any("assert " in cell.source for cell in cells)


def test_the_long_job_comes_back_after_a_restart(tmp_path):
    first, second = (execute(CHECKOUT / "notebooks/long_job.ipynb", tmp_path) for _ in range(2))
    assert "cached, saved" in str(second[1].outputs) and "cached" not in str(first[1].outputs)
    assert first[-2].outputs == second[-2].outputs
