"""Requests and messages as VS Code, Colab, a subshell console and the debugger send them."""

import re

import ipykernel
import pytest
from support.book import Book

pytestmark = pytest.mark.colab


def finish(book, cell):
    assert book.until(lambda: cell.done, 60)
    return cell


def test_a_variable_viewer_does_not_wait_and_is_not_taken_for_a_cell(book):
    book.run("x = 'old'")
    book.hold("%%remote\nx = 'new'")
    viewer = book.send("print(x, len([type(globals()[name]) for name in list(globals())]))", store_history=False)
    assert finish(book, viewer).text.startswith("old")
    assert "new" in book.finish("print(x)").text


def test_a_mended_cell_of_colabs_is_known_again(book):
    book.run("n = 1")
    for body in ("n = n / 0", "n = n + 1"):
        finish(book, book.send(f"%%remote --wait\n{body}", {"colab": {"cell_id": "abc"}}))
    assert book.value("n") == 2


@pytest.mark.parametrize("source", ["1 + 1", "%whos", "print(x)"])
def test_a_request_beside_the_running_cell_leaves_its_waits_alone(book, source):
    """A kernel with no subshells queues the request."""
    header = {}
    if ipykernel.version_info[0] >= 7:
        header["subshell_id"] = book.control("create_subshell_request", {})["subshell_id"]
    book.run("x = 'old'")
    book.run("%%remote\ngate.wait('remote'); x = 'new'")
    cell = book.start("gate.wait('local')\nprint('x is', x)")
    book.reached("local")
    beside = book.send(source, header=header)
    assert not header or book.until(lambda: beside.done or "waiting for" in beside.text, 60)
    book.open("local")
    book.shows(cell, "waiting for x")
    book.open("remote")
    book.shows(cell, "x is new")
    assert not finish(book, beside).error and finish(book, cell) and (source != "print(x)" or "new" in beside.text)


def test_show_gives_a_cells_output_and_state_again(book):
    book.run("from IPython.display import HTML, display")
    first = book.run("%%remote\nprint('early'); display(HTML('<i>rich</i>'))\ngate.wait('a')\n1 / 0")
    book.shows(first, "rich")
    number = book.value("len(In) - 2")
    live = book.run("%nbparallel show")
    assert all(text in live.text for text in (f"Cell [{number}], so far", "running", "early", "<i>rich</i>"))
    book.open("a")
    book.shows(live, "failed after")
    book.shows(first, "ZeroDivisionError")
    assert "ZeroDivisionError" in book.run(f"%nbparallel show {number}").text
    assert f"The latest that are kept: [{number}]" in book.run("%nbparallel show 99999", fails=True).text


@pytest.mark.parametrize("wait", [False, True])
def test_the_status_line_survives_clear_output(book, wait):
    book.run("from IPython.display import clear_output")
    cell = book.run(f"%%remote\nfor n in range(3): clear_output({wait}); print('frame', n)")
    book.shows(cell, "done in", "frame 2")
    assert len(cell.outputs) == 2 and cell.text.count("frame") == 1


def tell_widget(book, comm, number, request):
    book.tell(comm, {"method": "custom", "content": {"view": "v", "number": number, "request": request}})


@pytest.fixture
def heard(book, monkeypatch):
    """The data of the widgets' messages."""
    heard = []
    monkeypatch.setattr(book, "on_comm", lambda message: heard.append(message["content"]["data"]))
    return heard


def test_a_reopened_front_end_gets_the_widgets_whole_state_and_answers_to_its_polls(book, heard):
    comm = book.value("nbp.panel().model_id")
    book.run("kept = nbp.put(1)")
    heard.clear()
    book.tell(comm, {"method": "request_state"})
    tell_widget(book, comm, 7, {"ask": "update"})
    assert book.until(lambda: any(data.get("content", {}).get("number") == 7 for data in heard), 60)
    state = heard[0]["state"]
    assert state["_esm"] and state["summary"]["runtime"] and ["kept"] in [row["names"] for row in state["objects"]]


def test_what_colab_drops_from_a_thread_is_sent_again(book, heard):
    book.run("""
import threading
panel, dropped = nbp.panel(), []
def send_as_colab(*args, send=panel._send, **kwargs):
    if threading.current_thread() is threading.main_thread():
        return send(*args, **kwargs)
    dropped.append(repr(args))
panel._send = send_as_colab
""")
    book.run("unseen = nbp.put(1)\nwhile 'unseen' not in str(dropped): time.sleep(0.02)")
    book.run("del panel._send")
    assert ["unseen"] in [row["names"] for data in heard for row in data.get("state", {}).get("objects") or ()]


def test_the_widgets_cancel_acts_once_while_a_cell_waits_for_that_work(book):
    panel = book.run("nbp.panel()")
    remote = book.run("%%remote\ngate.wait('never'); x = 1")
    book.reached("never")
    book.shows(panel, "1 running")
    comm, runtime, rows = book.value("(p := nbp.panel()).model_id, p.summary['runtime'], p.groups")
    (row,) = (row for row in rows if "running" in row)
    reader, queued = book.start("x"), book.start("print('in its turn')")
    book.shows(reader, "waiting for x")
    tell_widget(book, comm, 1, {"ask": "cancelgroup", "runtime": runtime, "name": row["name"], "origin": row["origin"]})
    assert finish(book, reader).error == "TaskCancelledError" and "nbparallel/" not in reader.text
    assert finish(book, queued).text == "in its turn\n" and remote.text.strip().startswith("cancelled after")


def test_the_widgets_summary_hears_of_work_that_ends_between_cells(book):
    panel = book.run("nbp.panel()")
    book.run("late = nbp.remote(gate.wait).options(name='late').remote('a')")
    summary = panel.outputs[-1]
    assert book.until(lambda: re.search(r"late \[\d+\]: 1 (running|waiting)", summary["data"]["text/plain"]), 60)
    book.open("a")
    assert book.until(lambda: re.search(r"late \[\d+\]: 1 finished", summary["data"]["text/plain"]), 60)


@pytest.mark.slow
def test_the_runtime_starts_under_the_debugger_and_a_kernel_says_that_it_ends(tmp_path):
    with Book(tmp_path) as book:
        book.run("nbp.shutdown()")
        start = {"clientID": "lab", "adapterID": "python3", "pathFormat": "path", "linesStartAt1": True}
        for number, (command, arguments) in enumerate([("initialize", start), ("attach", {})], 1):
            request = {"type": "request", "seq": number, "command": command, "arguments": arguments}
            assert book.control("debug_request", request)["success"]
        cell = book.run("%%remote\ngate.wait('never')", timeout=120)
        book.reached("never")
        book.control("shutdown_request", {"restart": True})
        book.shows(cell, "the kernel ended")


def test_a_parallel_cell_is_one_row_of_the_panel_and_its_cancel_is_no_failure(book):
    loop = book.run("%%parallel\nfor n in range(5): gate.wait('never')")
    book.reached("never")
    number = book.value("len(In) - 2")
    comm, runtime, rows = book.value("(p := nbp.panel()).model_id, p.summary['runtime'], p.groups")
    (row,) = (row for row in rows if "running" in row)
    assert row["name"] == f"%%parallel [{number}]"
    tell_widget(book, comm, 2, {"ask": "cancelgroup", "runtime": runtime, "name": row["name"], "origin": row["origin"]})
    book.shows(loop, "cancelled after")
    assert "failed" not in loop.text
    assert book.until(lambda: not book.value("any(row['task'] for row in nbp.status()['engines'])"), 60)
