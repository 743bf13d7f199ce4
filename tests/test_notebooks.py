"""The example notebooks, which assert their own results. tests/panel/test_colab.py runs the one that installs."""

import nbclient
import nbformat
import pytest
from support import CHECKOUT
from support.offline import loopback_only

pytestmark = pytest.mark.slow
NOTEBOOKS = sorted(path for path in CHECKOUT.glob("notebooks/*.ipynb") if path.stem != "colab")


@pytest.mark.timeout(600)
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_to_its_end(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    with loopback_only():
        nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)
    assert any("assert " in cell.source for cell in cells)
