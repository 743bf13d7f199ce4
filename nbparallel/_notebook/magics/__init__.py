"""The magics. Each is a function of the notebook's state and its own text."""

from __future__ import annotations

from typing import Any

from IPython.core.magic import no_var_expand

from ..attachment import attach
from . import actor, control, engine, remote
from .state import State

_state: State | None = None


def load(shell: Any) -> None:
    global _state
    session = attach(shell)
    assert session is not None
    state = _state = _state or State(session)
    for kind, name, function in (
        ("cell", "remote", remote.magic),
        ("line", "actor", actor.magic),
        ("line", "engine", engine.magic),
        ("line", "nbparallel", control.magic),
    ):

        def bound(*texts: str, function: Any = function) -> None:
            function(state, *texts)

        bound.__doc__ = function.__doc__
        # `{x}` in the line is Python, and not IPython's to expand.
        shell.register_magic_function(no_var_expand(bound), kind, name)
