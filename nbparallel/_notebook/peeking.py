"""`nbparallel.peek`."""

from __future__ import annotations

from typing import Any

from .._api import options
from ..exceptions import NbparallelError
from . import attachment
from .cells import reaching


def peek(expression: str, *, cell: int | None = None, timeout: float = 5) -> Any:
    """A copy of a running `%%remote` cell's variable, or of an expression in its names. The cell goes on.

    It asks the newest running cell that writes those names, or the one with the number `cell`. If that has ended, the
    notebook answers. A sweep or a group of ranks gives a dict, with an item for each running task.
    """
    if not isinstance(expression, str):
        raise TypeError(f'peek takes a name or an expression in quotes, as in peek("losses"), not {type(expression)}.')
    if (notebook := attachment.attach()) is None:
        raise NbparallelError("peek looks into a notebook's remote cells, so it works only in that notebook's kernel.")
    count = None if cell is None else options.whole("cell", cell)
    if count is not None and all(known.count != count for known in notebook.session.router.cells.values()):
        raise ValueError(f"Cell [{count}] is no remote cell. `%nbparallel status` lists those that are running.")
    return reaching.peek(notebook.session.dataflow, expression, count, options.number("timeout", timeout))
