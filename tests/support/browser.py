"""Chromium, and a real Jupyter server with the sidebar, for the panel's tests."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import psutil

from . import CHECKOUT, eventually

PATIENCE = 60_000  # milliseconds
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "The panel's tests need chromium on PATH."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        with playwright.chromium.launch(executable_path=program, args=only_loopback) as browser:
            yield browser


def expect(subject):
    from playwright.sync_api import expect  # only now: the run on Colab's versions collects these tests without it

    return expect(subject)


def fetch(url, body=None, **headers):
    """The status and the body."""
    try:
        with _DIRECT.open(urllib.request.Request(url, body, headers), timeout=60) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read()


class Jupyter:
    """A server under a prefix, as on JupyterHub. With no `python`, it gets the sidebar from this checkout."""

    token = "a-test-token"

    def __init__(self, folder, environment=os.environ, python=None):
        self.notebooks = folder / "notebooks"
        self.notebooks.mkdir()
        homes = {f"JUPYTER_{kind}_DIR": str(folder / kind.lower()) for kind in ("CONFIG", "DATA", "RUNTIME")}
        self._runtime = folder / "runtime"
        if python is None:
            _link(folder / "data/labextensions/nbparallel", "nbparallel/_panel/bundles/lab")
            _link(folder / "config/jupyter_server_config.d/nbparallel.json", "labextension/server-config.json")
            homes["JUPYTER_PREFER_ENV_PATH"] = "0"
        settings = folder / "config/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
        settings.parent.mkdir(parents=True)
        settings.write_text('{"fetchNews": "false", "checkForUpdates": false}')
        options = [
            *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--ServerApp.base_url=/user/a/"),
            *(f"--IdentityProvider.token={self.token}", "--LabApp.extension_manager=readonly"),
            *("--LabApp.expose_app_in_browser=True", "--JupyterNotebookApp.expose_app_in_browser=True"),
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",
        ]
        self.log = folder / "server.log"
        with self.log.open("wb") as log:
            command = [python or sys.executable, "-m", "jupyterlab", *options]
            self._process = psutil.Popen(
                command, cwd=self.notebooks, env={**environment, **homes}, stdout=log, stderr=subprocess.STDOUT
            )

    def __enter__(self):
        try:
            self.url = eventually(self._address, 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def _address(self):
        assert self._process.poll() is None, self.log.read_text()
        for file in self._runtime.glob("jpserver-*.json"):
            with contextlib.suppress(ValueError, OSError):
                url = f"http://127.0.0.1:{json.loads(file.read_text())['port']}/user/a/"
                return fetch(url + "api") and url

    def __exit__(self, *_):
        if self._process.poll() is None:
            family = [self._process, *self._process.children(recursive=True)]
            self._process.terminate()
            for process in psutil.wait_procs(family, timeout=15)[1]:
                process.kill()

    def api(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        status, answer = fetch(self.url + path, data, Authorization=f"token {self.token}")
        assert status < 300, answer
        return json.loads(answer)

    def write_notebook(self, name, cells):
        import nbformat

        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell.strip()) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.notebooks / name)


def _link(link, target):
    link.parent.mkdir(parents=True)
    link.symlink_to(CHECKOUT / target)


class Tab:
    """A notebook, open in JupyterLab or, with `application="notebooks"`, in Notebook."""

    def __init__(self, browser, jupyter, name, application=None, **options):
        self.page = browser.new_page(**{"viewport": {"width": 1400, "height": 1300}, **options})
        self.page.set_default_timeout(PATIENCE)
        self.sidebar = self.page.locator("#nbparallel-sidebar")
        self.widget = self.page.locator(".nbp-mod-widget")
        application = application or f"lab/workspaces/{Path(name).stem}/tree"
        self._jupyter, self._name = jupyter, name
        self._url = f"{jupyter.url}{application}/{name}?token={jupyter.token}"
        self.page.on("dialog", lambda dialog: dialog.accept())  # "Leave site?"
        self.open()
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected' && {kernel}.status === 'idle'")
        self.page.evaluate("jupyterapp.restored.then(() => null)")

    def command(self, name, **arguments):
        """Starts it, and does not wait for its end."""
        self.page.evaluate("([name, args]) => { jupyterapp.commands.execute(name, args) }", [name, arguments])

    def notebook(self, expression):
        """Evaluates JavaScript in which `it` is the notebook's panel."""
        return self.page.evaluate(f"(it => {expression})(jupyterapp.shell.currentWidget)")

    def run(self, index):
        self.notebook(f"{{ it.content.activeCellIndex = {index} }}")
        self.command("notebook:run-cell")

    def cell(self, index):
        return self.page.locator(f'.jp-Notebook:visible .jp-Cell[data-windowed-list-index="{index}"]')

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea").first

    def save(self):
        """Returns the text of each cell's outputs in the file."""
        self.notebook("it.context.save()")
        cells = self._jupyter.api(f"api/contents/{self._name}")["content"]["cells"]
        return [
            "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in c["outputs"]) for c in cells
        ]

    def leave(self):
        self.page.goto("about:blank")

    def open(self):
        self.page.goto(self._url)
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget?.context?.isReady")
