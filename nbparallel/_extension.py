"""`%load_ext nbparallel`, and what a runtime needs in a notebook that has not loaded it."""

from __future__ import annotations

from typing import Any

from ._execution import cards
from ._notebook import attachment
from ._panel import reporter


def attach(shell: Any = None) -> attachment.Notebook | None:
    if (notebook := attachment.attach(shell)) is not None:
        reporter.attach(notebook.outputs.shell)
    return notebook


def load_ipython_extension(shell: Any) -> None:
    """It must be quick, and start nothing."""
    from ._adapters import joblib_backend
    from ._notebook import magics

    notebook = attach(shell)
    assert notebook is not None
    cards.leave_room_for_engines()
    magics.load(notebook)
    joblib_backend.load(shell)


def unload_ipython_extension(shell: Any) -> None:
    """The runtime and any running cells go on, so `%reload_ext` loses nothing."""
