"""The Colab notebook, where the package is not yet installed. `make test-colab` runs this on Colab's versions."""

import nbclient
import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from support import CHECKOUT
from support.fake_nvml import card
from support.installs import bare_python, from_wheel, without_checkout

pytestmark = [pytest.mark.colab, pytest.mark.slow]


@pytest.fixture
def run(nvml, tmp_path):
    """Runs the notebook with this source to install from, and returns its outputs."""

    def run(source):
        notebook = nbformat.read(CHECKOUT / "notebooks/colab.ipynb", as_version=4)
        notebook.cells[1].source = notebook.cells[1].source.replace('SOURCE = ""', f"SOURCE = {source!r}")
        kernel = AsyncKernelManager()
        kernel.kernel_spec.argv[0] = bare_python(tmp_path / "env")
        client = nbclient.NotebookClient(notebook, kernel, timeout=120, resources={"metadata": {"path": tmp_path}})
        # Otherwise pip would take the record of our own editable install for the package.
        pip = {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_IGNORE_INSTALLED": "1"}
        client.execute(env=without_checkout(nvml.environment) | pip, cleanup_kc=True)
        return [output for cell in notebook.cells for output in cell.get("outputs", [])]

    return run


@pytest.mark.parametrize(
    ("cards", "reading"),
    [([card("GPU-1", use=42)], "GPU 0 (Fake T4): utilisation 42%"), ([], "GPU 0 (n/a): utilisation n/a")],
    ids=["gpu", "no gpu"],
)
def test_the_notebook_installs_a_wheel_runs_and_keeps_the_panels_summary(run, nvml, tmp_path, cards, reading):
    nvml.show(*cards)
    outputs = run(str(from_wheel(tmp_path / "my uploads")))
    text = "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)
    assert "last weight 1.00" in text and "epoch 7 on cpu" in text
    assert "GPUs [0]: within 0.0000 of the exact weights" in text
    assert "Regression.fit [11]: 1 finished" in text and "  %%remote [7]: 3 finished" in text
    assert reading in text
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)


def test_with_no_source_the_first_cell_says_what_to_do(run):
    with pytest.raises(nbclient.exceptions.CellExecutionError) as raised:
        run("")
    assert raised.value.evalue.startswith("nbparallel is not installed. Set SOURCE")
