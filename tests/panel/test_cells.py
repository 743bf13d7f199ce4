"""A background cell's output and state in a real browser, through reloads, pastes, restarts and cancels."""

import os
import re
import signal

import pytest
from support import eventually
from support.browser import Jupyter, Tab, expect

pytestmark = pytest.mark.slow

SET_UP = """
%load_ext nbparallel
import os, time, nbparallel as nbp
from IPython.display import clear_output
nbp.init(num_cpus=3)
def step(name):
    while not os.path.exists(name): time.sleep(0.02)
    print("past", name)
print("kernel", os.getpid())
"""


@pytest.fixture
def allow(jupyter):
    made = []

    def allow(*names):
        for name in names:
            made.append(jupyter.notebooks / name)
            made[-1].touch()

    yield allow
    for path in made:
        path.unlink()


@pytest.mark.parametrize("application", [None, "notebooks"], ids=["lab", "notebook"])
def test_output_follows_a_cell_through_a_reload_a_paste_and_a_closed_tab(open_notebook, allow, application):
    steps = "%%remote\nprint('begun')\nstep('a')\nstep('b')\nstep('c')\nx = 1 / 0"
    tasks = "print('local')\nref = nbp.remote(step).remote('c')"
    tab = open_notebook([SET_UP, steps, "%%remote\ny = x", tasks, "%%remote\nprint('cleared')"], application)
    for index in (0, 1, 4):
        tab.run(index)
    expect(tab.output(4)).to_contain_text("done in")
    tab.command("notebook:clear-cell-output")
    expect(tab.output(1)).to_contain_text("begun")
    tab.save()
    for index in (2, 3):  # the file never hears of these
        tab.run(index)
    expect(tab.output(3)).to_contain_text("local")

    tab.open()
    allow("a")
    expect(tab.output(1)).to_contain_text(re.compile(r"running.*begun\s+past a", re.S))
    expect(tab.cell(2).locator(".nbp-Badge")).to_have_text("waiting")

    tab.notebook("{ it.content.activeCellIndex = 1 }")
    tab.command("notebook:cut-cell")
    expect(tab.cell(1)).to_contain_text("y = x")
    tab.command("notebook:paste-cell-above")
    allow("b")
    expect(tab.output(1)).to_contain_text(re.compile(r"begun\s+past a\s+past b"))

    tab.leave()
    allow("c")
    tab.open()
    expect(tab.output(1)).to_contain_text("ZeroDivisionError")
    expect(tab.output(2)).to_contain_text("not run: needs cell [2]")
    expect(tab.output(3)).to_contain_text("past c")
    expect(tab.page.locator(".nbp-Badge")).to_have_count(0)
    saved = tab.save()
    assert re.match(r"failed after .*\nbegun\npast a\npast b\npast c\n.*ZeroDivisionError", saved[1], re.S)
    assert saved[3:] == ["local\npast c\n", ""]


def test_output_stays_true_through_a_clearing_a_late_paste_and_a_second_view(open_notebook, allow):
    steps = "%%remote\nprint('begun')\nstep('a')\nstep('b')\nstep('c')"
    tab = open_notebook([SET_UP, steps, "ref = nbp.remote(step).remote('a')", "pass"])
    for index in range(3):
        tab.run(index)
    expect(tab.cell(2)).to_contain_text("[3]")
    tab.command("notebook:cut-cell")
    expect(tab.output(1)).to_contain_text("begun")
    tab.notebook("{ it.content.activeCellIndex = 1 }")
    tab.command("notebook:clear-cell-output")
    expect(tab.output(1)).to_have_text(re.compile(r"^running.*as of \d+:\d+ \S+$"))

    allow("a")
    expect(tab.output(1)).to_contain_text("past a")
    tab.page.wait_for_timeout(4000)  # by when a page no longer counts the cut cell's output as news
    tab.command("notebook:paste-cell-above")
    eventually(lambda: "past a\n" in tab.save())

    tab.command("docmanager:clone")
    expect(tab.page.locator(".nbp-Badge")).to_have_count(2)
    allow("b")
    eventually(lambda: "past b" in "".join(tab.save()))
    allow("c")
    eventually(lambda: any(re.fullmatch(r"done in .*\npast a\npast b\npast c\n", text) for text in tab.save()))


def test_cells_and_the_widget_say_that_the_kernel_has_ended(open_notebook):
    tab = open_notebook([SET_UP, "%%remote\nprint('begun')\nstep('never')", "nbp.panel()"])

    def start():
        for index in range(3):
            tab.run(index)
        expect(tab.widget).to_contain_text("1 running")
        expect(tab.output(1)).to_contain_text("begun")
        return int(re.search(r"kernel (\d+)", tab.save()[0])[1])

    def check():
        for index in (1, 2):
            expect(tab.output(index)).to_contain_text("the kernel ended")
        expect(tab.widget).to_have_count(0)
        expect(tab.output(2)).not_to_contain_text("widget")
        saved = tab.save()
        assert "begun" in saved[1] and "1 unfinished" in saved[2] and "running" not in "".join(saved)

    start()
    tab.notebook("it.sessionContext.restartKernel().then(() => null)")
    check()
    tab.wait_for_kernel()
    kernel = start()
    tab.leave()
    os.kill(kernel, signal.SIGKILL)
    tab.open()
    check()


def test_a_cells_state_stays_in_view_and_the_panel_tells_of_cancels_and_failures(open_notebook, allow):
    long = "%%remote\nprint('wiped')\nclear_output()\nprint(*range(200), sep='\\n')\nstep('never')"
    sweep = "%%remote --wait for n in range(3)\nstep('never')"
    cells = [SET_UP, long, sweep, "%%remote\nimport time\nstep('a'); x = 1 / 0", "%%remote\ny = x", "%%remote\nz = y"]
    tab = open_notebook(cells)
    tab.command("nbparallel:show-panel")
    for index in (0, 1):
        tab.run(index)
    expect(tab.output(1)).to_contain_text(re.compile(r"^running[^\n]*0\n1\n.*199", re.S))
    for top in (0, 1500):
        tab.page.locator(".jp-WindowedPanel-outer").evaluate(f"it => it.scrollTo(0, {top})")
        expect(tab.cell(1).locator(".nbp-Badge > span")).to_be_in_viewport(ratio=1)
    tasks = tab.sidebar.get_by_role("region", name="Tasks")
    expect(tasks.get_by_text(re.compile(r"running.*\d (ms|s|min)\b")).first).to_be_visible()

    tab.run(2)
    tab.sidebar.get_by_role("button", name="Cancel %%remote [3]").dblclick(delay=150)
    expect(tab.sidebar).to_contain_text("3 cancelled")
    eventually(lambda: "cancelled after" in tab.save()[2])
    assert tab.save()[1].startswith("running") and "failed" not in tab.save()[2]

    for index in (3, 4, 5):
        tab.run(index)
    expect(tab.sidebar.get_by_role("button", name="Cancel %%remote [6]")).to_be_visible()
    tab.page.mouse.move(900, 10)
    allow("a")
    rows = tasks.get_by_role("listitem")
    expect(rows.first).to_contain_text(re.compile(r"\[4\].*step\('a'\); x = 1 / 0.*ZeroDivisionError"))
    expect(rows.get_by_text("not run: needs cell [")).to_have_count(2)
    expect(tab.sidebar.locator("summary")).to_have_count(1)
    expect(tab.sidebar.locator(".nbp-failing")).to_have_text("1 failed")

    tab.notebook("it.content.widgets[3].model.sharedModel.setSource('x = 1')")
    tab.run(3)
    expect(tab.sidebar.locator(".nbp-failing")).to_have_count(0)


def test_with_a_kernel_on_another_machine_each_part_works_or_says_what_to_do(browser, jupyter, allow, tmp_path):
    """This server has only a gateway's address, as it would for a kernel far away."""
    gateway = {"JUPYTER_GATEWAY_URL": jupyter.url.rstrip("/"), "JUPYTER_GATEWAY_AUTH_TOKEN": jupyter.token}
    with Jupyter(tmp_path, {**os.environ, **gateway, "no_proxy": "127.0.0.1"}) as near:
        near.write_notebook("far.ipynb", [SET_UP + "nbp.panel()", "%%remote\nstep('a')", "%nbparallel show 2"])
        tab = Tab(browser, near, "far.ipynb", "notebooks")
        tab.command("nbparallel:show-panel")
        for index in (0, 1):
            tab.run(index)
        expect(tab.sidebar).to_contain_text("This kernel runs on another machine. Use %nbparallel panel")
        expect(tab.widget).to_contain_text("1 running")
        tab.save()
        tab.open()
        expect(tab.output(1)).to_contain_text("no longer hears from this cell. `%nbparallel show 2`")
        allow("a")
        tab.run(2)
        expect(tab.output(2)).to_contain_text(re.compile("done in.*past a", re.S))
        tab.page.close()


@pytest.mark.parametrize("application", [None, "notebooks"], ids=["lab", "notebook"])
def test_a_searchs_chart_and_table_show_in_an_untrusted_notebook(open_notebook, jupyter, application):
    search = """
from nbparallel import tune
def climb(config):
    for step in range(1, 4): yield {"y": config["x"] * step}
tune.run(climb, {"x": tune.grid_search([1, 2])}, metric="y", mode="max")
"""
    tab = open_notebook([SET_UP, search], application)
    for index in (0, 1):
        tab.run(index)
    expect(tab.output(1)).to_contain_text("2 finished")
    tab.wait_for_kernel()
    tab.save()
    file = jupyter.notebooks / tab.notebook("it.context.path")
    tab.leave()
    file.write_text(file.read_text().replace("climb", "rise"))  # its signature no longer fits

    tab.open()
    assert tab.notebook("it.model.cells.get(1).trusted") is False
    chart = tab.output(1).get_by_alt_text("A chart of y")
    expect(chart).to_be_visible()
    expect(chart).to_have_js_property("naturalWidth", 720)
    expect(tab.output(1).get_by_role("row")).to_have_count(3)
