"""A user's install, with no Node and no checkout, gives a JupyterLab with the sidebar."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import CHECKOUT
from support.browser import Jupyter, fetch
from support.installs import OFFLINE, PIP, bare_python, from_wheel, without_checkout

pytestmark = pytest.mark.slow


def from_git(folder):
    """A repository of all that git does not ignore here, so that uncommitted work is tested too."""
    git = ["git", "--git-dir", folder / "source/.git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", "init", "--quiet", folder / "source"], check=True)
    subprocess.run([*git, "--work-tree", CHECKOUT, "add", "--all"], cwd=CHECKOUT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-gpg-sign", "--message", "A copy"], cwd=CHECKOUT, check=True)
    return f"git+file://{folder}/source"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_install_works_outside_the_checkout(source, tmp_path):
    home = tmp_path / "env"
    python, environment = bare_python(home), without_checkout(os.environ)
    environment["JUPYTERLAB_DIR"] = os.path.join(sys.prefix, "share/jupyter/lab")
    install = [python, *PIP, "install", *OFFLINE, "--ignore-installed", source(tmp_path)]
    subprocess.run(install, env=environment, cwd=tmp_path, check=True)
    shutil.rmtree(tmp_path / "source", ignore_errors=True)

    script = f"""
import urllib.request, nbparallel as nbp
assert nbp.__file__.startswith({str(home)!r})
assert nbp.get(nbp.remote(lambda: 6 * 7).remote()) == 42
assert "1 finished" in repr(nbp.panel())
assert urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open(nbp.get_webui_url() + "page.js").read()
"""
    subprocess.run([python, "-c", script], env=environment, cwd=tmp_path, check=True)

    with Jupyter(tmp_path, environment, python) as jupyter:
        assert jupyter.api("nbparallel/kernels/none", {"ask": "update"}) == {}
        page = fetch(f"{jupyter.url}lab?token={jupyter.token}")[1].decode()
        settings = json.loads(re.search(r'id="jupyter-config-data"[^>]*>(.*?)</script>', page, re.S).group(1))
        (ours,) = (entry for entry in settings["federated_extensions"] if entry["name"] == "nbparallel")
        assert fetch(f"{jupyter.url}lab/extensions/nbparallel/{ours['load']}?token={jupyter.token}")[0] == 200
