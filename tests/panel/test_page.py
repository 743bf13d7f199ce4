"""The plain page in Chromium. It is the quickest host, so the shared view's details are tested here."""

import subprocess
import sys
import time
import urllib.parse

import numpy as np
import psutil
import pytest
from support import eventually
from support.browser import expect, fetch
from support.fake_nvml import UNSUPPORTED, card
from support.widget_host import WidgetHost

import nbparallel as nbp
from nbparallel.exceptions import ActorDiedError, TaskCancelledError

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>"


@pytest.fixture
def page(browser):
    with nbp.init(num_cpus=2), browser.new_page() as page:
        errors = []
        page.on("pageerror", errors.append)
        page.goto(nbp.get_webui_url())
        yield page
        assert errors == []


def section(page, name):
    return page.get_by_role("region", name=name, exact=True)


@nbp.remote
def say(text):
    print(text)
    return int(nbp.get_runtime_context().get_worker_id(), 16)


@nbp.remote
def forever():
    time.sleep(600)


def test_the_page_is_on_loopback_behind_its_token():
    url = nbp.get_webui_url()
    address = urllib.parse.urlsplit(url)
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]
    assert [ip for ip, port in listening if port == address.port] == ["127.0.0.1"]
    assert nbp.get_webui_url() == url and len(address.path) > 30 and not nbp.is_initialized()
    assert fetch(url)[0] == 200 and fetch(url + "ask", b'{"ask": "update"}') == (200, b"{}")
    for wrong in (f"http://{address.netloc}/", url[:-2] + "/", url[:-1] + "x/"):
        assert [fetch(wrong)[0], fetch(wrong + "page.js")[0], fetch(wrong + "ask", b"{}")[0]] == [403] * 3
    assert fetch(url + "../page.py")[0] == 404


def test_a_script_shows_its_variables_and_gpus_and_the_page_says_when_it_has_ended(browser, nvml):
    nvml.show(card("GPU-1", use=63, milliwatts=UNSUPPORTED), card("GPU-2", use=UNSUPPORTED))
    script = """
import numpy as np, nbparallel as nbp
@nbp.remote(num_gpus=1)
class Model: pass
model, weights = Model.remote(), nbp.put(np.zeros((300, 1000)))
small = [nbp.put(bytes(100)) for _ in range(400)]
tiny = nbp.put(None)
print(nbp.get_webui_url(), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, env=nvml.environment, **pipes) as run, browser.new_page() as page:
        page.goto(run.stdout.readline())
        store, cards = section(page, "Object store"), section(page, "Hardware").get_by_role("listitem")
        expect(store.get_by_role("listitem").first).to_contain_text("weights2.4 MBndarray (300, 1000) float64")
        expect(store).to_contain_text("tiny")
        expect(store).to_contain_text("of 402 objects")
        expect(cards.nth(0)).to_contain_text("Use63%")
        expect(cards.nth(0)).to_contain_text("40 °C · power n/a · held by Model on engine")
        expect(cards.nth(1)).to_contain_text("Usen/a")
        expect(cards.nth(1)).to_contain_text("30 W · free")
        run.communicate("\n")
        expect(page.get_by_role("alert")).to_contain_text("may have ended")


def test_with_no_gpu_there_is_a_note_and_the_machines_charts(page):
    hardware = section(page, "Hardware")
    if not nbp.status()["gpus"]:
        expect(hardware).to_contain_text("This runtime has no GPUs.")
    for chart in ("CPU", "RAM"):
        expect(hardware.get_by_role("img", name=chart).locator("polyline")).not_to_have_count(0)
    expect(section(page, "Engines").get_by_role("listitem").first).to_contain_text("idle · CPU 0%")


def test_users_text_stays_text(page):
    @nbp.remote
    def fail():
        print(MARKUP)
        with nbp.profile(MARKUP):
            raise ValueError(MARKUP)

    actor = nbp.remote(type("Named", (), {})).options(name=MARKUP).remote()
    refs = [fail.options(name=MARKUP).remote(), nbp.put(type(MARKUP, (), {})())]
    page.locator("summary").click()
    expect(page.locator("details pre")).to_contain_text(f"raise ValueError(MARKUP)\nValueError: {MARKUP}")
    for name in ("Tasks", "Engines", "Object store", "Logs", "Timeline"):
        expect(section(page, name)).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0 and page.title() == "nbparallel" and actor and refs


def test_logs_have_colours_and_filters_and_a_bar_keeps_to_one_line(page):
    first = nbp.get(say.remote("plain \x1b[38;2;1;2;3mtinted\x1b[0m\n10%\r50%\r100% done"))
    nbp.get(say.options(num_cpus=2).remote("from another engine"))
    lines = page.locator(".nbp-logLine > :last-child")
    expect(lines).to_have_text(["plain tinted", "100% done", "from another engine"])
    expect(page.get_by_text("tinted", exact=True)).to_have_css("color", "rgb(1, 2, 3)")
    page.get_by_label("Filter logs by engine").select_option(str(first))
    expect(lines).to_have_text(["plain tinted", "100% done"])
    page.get_by_label("Filter logs by text").fill("PLAIN t")
    expect(lines).to_have_text(["plain tinted"])


def test_the_tail_is_bounded_and_follows_the_end(page):
    nbp.get([say.remote("\n".join(["a line"] * 300)) for _ in range(10)])
    nbp.get(say.remote("the end"))
    expect(page.get_by_text("the end")).to_be_in_viewport()
    assert page.locator(".nbp-logLine").count() == 500


def test_objects_sort_by_each_column(page):
    refs = [nbp.put(value) for value in (np.zeros(10_000), bytes(500), "text")]
    details = section(page, "Object store").locator("li .nbp-detail")
    expect(details).to_contain_text(["ndarray", "bytes", "str"])
    page.get_by_label("Sort by size").click()
    expect(details).to_contain_text(["str", "bytes", "ndarray"])
    page.get_by_label("Sort by type").click()
    expect(details).to_contain_text(["bytes", "ndarray", "str"])
    refs.clear()
    expect(section(page, "Object store")).to_contain_text("The store is empty.")


def test_the_keyboard_cancels_one_task_and_kills_an_actor(page):
    actor = nbp.remote(type("Idle", (), {"ping": lambda self: 1})).remote()
    first, second = forever.remote(), forever.remote()

    def tab_to(name):
        target = page.get_by_role("button", name=name, exact=True)
        expect(target).to_be_visible()
        eventually(lambda: page.keyboard.press("Tab") or target.evaluate("it => it === document.activeElement"))

    tab_to("forever")
    page.keyboard.press("Enter")
    tab_to(f"Cancel task {first._id:x}")
    page.keyboard.press("Enter")
    with pytest.raises(TaskCancelledError):
        nbp.get(first, timeout=60)
    assert nbp.wait([second], timeout=0)[0] == []

    tab_to("Kill Idle")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Confirm: kill Idle")).to_be_focused()
    assert nbp.get(actor.ping.remote()) == 1
    page.keyboard.press("Space")
    expect(section(page, "Engines")).to_contain_text("was killed")
    with pytest.raises(ActorDiedError):
        nbp.get(actor.ping.remote())


def test_a_cancel_that_was_not_sent_says_so_and_the_notice_of_no_connection_goes(page):
    ref, cancel = forever.remote(), page.get_by_role("button", name="Cancel forever")
    cancel.focus()
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(["No connection", '"Cancel forever" was not sent'])
    page.context.set_offline(False)
    expect(page.get_by_text("No connection")).to_have_count(0)
    assert nbp.wait([ref], timeout=0)[0] == []
    page.keyboard.press("Enter")
    expect(section(page, "Tasks").get_by_role("listitem")).to_contain_text("1 cancelled")
    expect(section(page, "Tasks").get_by_role("listitem")).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(0)

    body = section(page, "Tasks").locator(".nbp-body")
    height = body.bounding_box()["height"]
    page.get_by_role("separator", name="Resize Tasks").press("ArrowDown")
    eventually(lambda: body.bounding_box()["height"] == pytest.approx(height + 24, abs=1))


def test_the_widget_works_in_a_sandboxed_frame_with_no_extension_as_in_colab_and_vs_code(browser, nb):
    with browser.new_page() as page:
        host = WidgetHost(nb, page)
        nb.run("ref = nbp.remote(time.sleep).options(name='nap').remote(600)\nnbp.panel()")
        view = host.draw()
        cell = nb.start("late = nbp.put(1)\nnbp.get(ref)")
        host.until(view.get_by_text("late").first.is_visible)
        view.get_by_role("button", name="Cancel nap").press("Enter")
        host.until(lambda: cell.done and view.get_by_text("1 cancelled").is_visible())
        assert cell.error == "TaskCancelledError" and host.errors == []
        assert view.get_by_role("button", name="Go to cell").count() == 0


def test_nothing_overflows_at_250_pixels(page):
    page.set_viewport_size({"width": 250, "height": 900})
    long = "a_very_long_name_" * 6
    refs = [forever.options(name=long, num_cpus=0).remote(), say.remote(long), nbp.put(type(long, (), {})())]
    expect(section(page, "Logs")).to_contain_text(long)
    expect(page.get_by_role("button", name=f"Cancel {long}")).to_be_in_viewport(ratio=1)
    too_wide = "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.className)"
    assert page.locator("html, .nbp-body, .nbp-list, .nbp-log").evaluate_all(too_wide) == [] and refs


def test_the_page_follows_a_new_runtime_and_forgets_the_old(page):
    nbp.get([say.remote("old") for _ in range(5)])
    expect(section(page, "Logs")).to_contain_text("old")
    nbp.shutdown()
    nbp.init(num_cpus=1)
    nbp.get(say.remote("new"))
    expect(page.locator(".nbp-logLine > :last-child")).to_have_text(["new"])
    nbp.shutdown()
    expect(page.locator("body")).to_contain_text("No runtime is running")
