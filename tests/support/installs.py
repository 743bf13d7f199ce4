"""Installing the package as a user does, but with no network."""

import site
import subprocess
import sys
import venv

from . import CHECKOUT

PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def from_wheel(folder):
    subprocess.run([sys.executable, *PIP, "wheel", *OFFLINE, "--wheel-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def bare_python(home):
    """A new environment that borrows our packages. A path in a .pth file brings no editable install along."""
    venv.create(home, symlinks=True)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return str(home / "bin/python")


def without_checkout(environment):
    return {name: value for name, value in environment.items() if name != "PYTHONPATH"}
