"""The sidebar and the widget, in a real JupyterLab and a real Notebook under a `base_url` prefix."""

import json
import re

import pytest
from support import eventually
from support.browser import expect, fetch
from support.fake_nvml import card

pytestmark = pytest.mark.slow

SET_UP = """
import time, numpy as np, nbparallel as nbp
nbp.init(num_cpus=1);
"""
BLOCKED = """
@nbp.remote(num_gpus=1)
def train():
    print("epoch \\x1b[32mone\\x1b[0m")
    time.sleep(600)
weights = nbp.put(np.zeros((500, 1000)))
nbp.get(train.remote())
"""


def show_from_palette(tab):
    tab.command("apputils:activate-command-palette")
    tab.page.locator(".lm-CommandPalette-input").fill("nbparallel")
    tab.page.get_by_text("Show nbparallel Panel").click()


def test_both_views_live_while_a_cell_is_blocked_and_the_sidebar_cancels(open_notebook, nvml):
    tab = open_notebook([SET_UP, "nbp.panel()", BLOCKED])
    show_from_palette(tab)
    expect(tab.sidebar).to_contain_text("No runtime is running")
    expect(tab.sidebar.locator(".nbp-Panel")).to_be_focused()
    for index in range(3):
        tab.run(index)
    for view in (tab.sidebar, tab.widget):
        expect(view.get_by_role("region", name="Object store")).to_contain_text("weights[3]4 MBndarray (500, 1000)")
        expect(view.get_by_role("log")).to_contain_text("epoch one")
        expect(view).to_contain_text("held by train on engine")
    for use in (37, 91):
        nvml.show(card("GPU-1", use=use))
        for view in (tab.sidebar, tab.widget):
            expect(view).to_contain_text(f"Use{use}%")
    expect(tab.cell(1).get_by_text("nbparallel at cell")).to_be_hidden()

    for view in (tab.sidebar, tab.widget):
        tab.notebook("{ it.content.activeCellIndex = 0 }")
        view.get_by_role("button", name="Go to cell 3").first.click()
        expect(tab.cell(2)).to_be_focused()

    expect(tab.cell(2)).to_contain_text("[*]")
    tab.sidebar.get_by_role("button", name="Cancel train").click()
    expect(tab.cell(2)).to_contain_text("TaskCancelledError")
    for view in (tab.sidebar, tab.widget):
        expect(view).to_contain_text("1 cancelled")


def test_a_widgets_click_acts_in_a_busy_cell_or_says_what_to_do(open_notebook, jupyter):
    start = "slow = nbp.remote(lambda: time.sleep(600)).options(name='slow')\nref = slow.remote()"
    busy = "late = nbp.put('made in a busy cell')\nnbp.get(ref)"
    deaf = "import ctypes\nref = slow.remote()\ninput()\nopen('deaf', 'w').close()\nctypes.PyDLL(None).sleep(600)"
    tab = open_notebook([f"{SET_UP}{start}\ndisplay(nbp.panel())\n{busy}", deaf])
    tab.run(0)
    expect(tab.widget.get_by_role("region", name="Object store")).to_contain_text("late")
    tab.widget.get_by_label("Filter logs by text").press_sequentially("dd b")  # the notebook's shortcuts
    assert tab.notebook("it.content.widgets.length") == 2
    tab.widget.get_by_role("button", name="Cancel slow").click()
    expect(tab.cell(0)).to_contain_text("TaskCancelledError")
    # A request that comes before a failed one has ended is aborted.
    eventually(lambda: tab.notebook("it.sessionContext.session.kernel.status") == "idle")
    tab.page.mouse.move(900, 10)  # or the next button would slide under it, and take no click

    tab.run(1)
    expect(tab.widget.get_by_role("button", name="Cancel slow")).to_be_visible()
    tab.page.locator(".jp-Stdin-input").press("Enter")
    eventually((jupyter.notebooks / "deaf").exists)  # from here on it holds the GIL, and a print might never be sent
    tab.widget.get_by_role("button", name="Cancel slow").click()
    expect(tab.widget.get_by_role("alert")).to_contain_text("Interrupt the running cell")
    tab.notebook("it.sessionContext.session.kernel.interrupt()")
    expect(tab.widget.get_by_text("1 cancelled")).to_have_count(2)
    expect(tab.widget.get_by_role("alert")).to_have_count(0)


def test_the_sidebar_survives_a_reload_and_a_restart_and_follows_the_notebook(open_notebook, jupyter):
    tab = open_notebook([SET_UP + BLOCKED, SET_UP + "second = nbp.put(2)"])
    name = tab.notebook("it.context.path")
    tab.command("nbparallel:show-panel")
    tab.run(0)
    expect(tab.sidebar).to_contain_text("weights")

    eventually(lambda: '"current": "nbparallel-sidebar"' in json.dumps(jupyter.api(f"lab/api/workspaces/{name[:-6]}")))
    tab.page.reload()
    expect(tab.sidebar.get_by_role("log")).to_contain_text("epoch one")
    expect(tab.sidebar.get_by_role("button", name="Cancel train")).to_be_visible()

    tab.notebook("it.sessionContext.restartKernel().then(() => null)")
    expect(tab.sidebar).to_contain_text("No runtime is running")
    tab.wait_for_kernel()
    tab.run(1)
    expect(tab.sidebar).to_contain_text("second")
    expect(tab.sidebar).not_to_contain_text("epoch one")

    jupyter.write_notebook("other.ipynb", ["pass"])
    tab.command("docmanager:open", path="other.ipynb")
    expect(tab.sidebar).to_contain_text(re.compile("other.ipynb.*No runtime is running", re.S))
    tab.command("docmanager:open", path=name)
    expect(tab.sidebar).to_contain_text("second")

    tab.command("launcher:create")
    expect(tab.cell(1)).to_be_hidden()
    tab.sidebar.get_by_role("button", name="Go to cell 1").first.click()
    expect(tab.cell(1)).to_be_focused()


def test_the_sidebar_works_in_notebook_and_does_not_poll_while_hidden(open_notebook):
    tab = open_notebook([SET_UP + "weights = nbp.put(1)"], application="notebooks")
    tab.run(0)
    show_from_palette(tab)
    expect(tab.sidebar.get_by_text("weights")).to_be_visible()
    expect(tab.sidebar.locator(".nbp-Panel")).to_be_focused()

    polls = []
    tab.page.on("request", lambda request: "/nbparallel/kernels/" in request.url and polls.append(request))
    eventually(lambda: tab.page.wait_for_timeout(100) or polls)
    tab.page.locator(".jp-SidePanel-collapse:visible").first.click()
    expect(tab.sidebar).to_be_hidden()
    tab.page.wait_for_timeout(500)
    polls.clear()
    tab.page.wait_for_timeout(2500)  # more than two periods, in which nothing must happen
    assert polls == []


def test_the_route_needs_a_login_and_is_no_activity(jupyter):
    route = f"nbparallel/kernels/{jupyter.api('api/kernels', {})['id']}"
    update = b'{"ask": "update"}'
    cross_site_check = {"Cookie": "_xsrf=abcd", "X-XSRFToken": "abcd"}
    for headers in ({}, cross_site_check, {"Authorization": "token wrong"}):
        for each in (route, route.replace("/kernels/", "/cells/")):
            assert fetch(jupyter.url + each, update, **headers)[0] == 403

    def polling_is_no_activity():  # other tests' kernels may still stir
        before = jupyter.api("api/status")["last_activity"]
        assert jupyter.api(route, {"ask": "update"}) == jupyter.api("nbparallel/kernels/gone", {}) == {}
        return jupyter.api("api/status")["last_activity"] == before

    eventually(polling_is_no_activity)


def test_the_panel_stops_a_cell_and_a_detached_job(open_notebook):
    train = "\nsteps.append(1); print('training')\ntime.sleep(600)"
    cells = ["%load_ext nbparallel\nimport time\nsteps = []", f"%%remote{train}", f"%%remote --detach{train}", "steps"]
    loop = "%%parallel\nfor n in range(3):\n    time.sleep(600 * n); print('item', n)"
    tab = open_notebook([*cells, loop])
    show_from_palette(tab)
    tab.run(0)
    for index, button in ((1, "Stop %%remote"), (2, "Stop job")):
        tab.run(index)
        expect(tab.cell(index).locator(".jp-OutputArea")).to_contain_text("training")
        tab.sidebar.get_by_role("button", name=button).click()
        expect(tab.cell(index)).to_contain_text("stopped after")
    tab.run(3)
    expect(tab.cell(3)).to_contain_text("[1, 1]")
    tab.run(4)
    expect(tab.output(4)).to_contain_text("item 0")
    tab.sidebar.get_by_role("button", name="Stop %%parallel").click()
    expect(tab.output(4)).to_contain_text("stopped after")
