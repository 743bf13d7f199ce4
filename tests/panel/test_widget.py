"""The widget's kernel side: what a saved notebook keeps, and which thread pushes."""

import nbclient
import nbformat
import pytest

pytestmark = pytest.mark.colab


def test_a_saved_notebook_keeps_a_summary_of_the_last_state(tmp_path):
    sources = [
        "import numpy as np, nbparallel as nbp\nnbp.panel()",
        "weights = nbp.put(np.zeros((500, 1000)))\nsquare = nbp.remote(lambda x: x * x).options(name='<b>square')",
        "nbp.get([square.remote(x) for x in range(7)]);",
        "nbp.shutdown()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook, cwd=tmp_path)
    view, summary = (output.data for output in notebook.cells[0].outputs)
    assert "application/vnd.jupyter.widget-view+json" in view
    assert "<b>square [3]: 7 finished" in summary["text/plain"]
    assert "  weights: ndarray (500, 1000) float64, 4 MB" in summary["text/plain"]
    assert "&lt;b&gt;square" in summary["text/html"]
    assert [cell.outputs for cell in notebook.cells[1:]] == [[]] * 3


def test_in_our_waits_the_main_thread_pushes_and_between_cells_nothing_does(nb):
    nb.run("""
import threading
panel, pushers = nbp.panel(), []
panel.observe(lambda _: pushers.append(threading.current_thread().name), "summary")
ref = nbp.remote(lambda: time.sleep(600)).remote()
""")
    nb.run("pushers.clear()\nwhile 'MainThread' not in pushers: nbp.wait([ref], timeout=0.5)")
    nb.run("pushers.clear()\nwhile 'nbparallel-widget' not in pushers: time.sleep(0.05)")
    nb.run("pushers.clear()")
    nb.pause(2.5)  # more than a period, in which nothing must happen
    assert "nbparallel-widget" not in nb.value("pushers")


def test_the_widget_holds_no_object_and_a_closed_one_is_replaced(nb):
    nb.run("kept = nbp.put(1)\nfirst = nbp.panel()\nfirst")
    assert nb.value("[row['names'] for row in nbp.panel().objects]") == [["kept"]]
    nb.run("first.close()")
    assert nb.value("nbp.panel() is not first and nbp.panel() is nbp.panel()")


def test_on_colab_the_view_names_the_manager_that_draws_it(nb):
    nb.run("""
import types
output = sys.modules["google.colab.output"] = types.ModuleType("google.colab.output")
output._widgets = types.SimpleNamespace(_installed_url=None)
output.enable_custom_widget_manager = lambda: setattr(output._widgets, "_installed_url", "manager.js")
""")
    view = nb.run("%nbparallel panel").outputs[0]
    (metadata,) = view["metadata"].values()
    assert metadata == {"colab": {"custom_widget_manager": {"url": "manager.js"}}}
