"""The magics. Each is a function of the notebook and its own text."""

from __future__ import annotations

from collections.abc import Callable

from IPython.core.magic import no_var_expand

from ..attachment import Notebook
from ..cells.guard import Guard
from . import actor, control, engine, parallel, remote


def load(notebook: Notebook) -> None:
    notebook.guard = notebook.guard or Guard(lambda: notebook.session.dataflow)

    def register(kind: str, name: str, function: Callable[..., None]) -> None:
        def bound(*texts: str) -> None:
            function(notebook, *texts)

        bound.__doc__ = function.__doc__
        # `{x}` in the line is Python, and not IPython's to expand.
        notebook.outputs.shell.register_magic_function(no_var_expand(bound), kind, name)

    register("cell", "remote", remote.magic)
    register("cell", "parallel", parallel.magic)
    register("line", "actor", actor.magic)
    register("line", "engine", engine.magic)
    register("line", "nbparallel", control.magic)
