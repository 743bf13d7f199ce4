"""`%load_ext nbparallel`."""

from __future__ import annotations

import importlib
from typing import Any

from .attachment import attach

# Each has `load(shell)`, which must be quick and start nothing.
_PARTS = ("nbparallel._notebook.magics", "nbparallel._adapters.joblib_backend", "nbparallel._panel.hosts")


def load_ipython_extension(shell: Any) -> None:
    attach(shell)
    for name in _PARTS:
        importlib.import_module(name).load(shell)


def unload_ipython_extension(shell: Any) -> None:
    """The runtime and any running cells go on, so `%reload_ext` loses nothing."""
