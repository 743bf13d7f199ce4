"""What a runtime tells the monitor."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct


class _Event(Struct, array_like=True, tag=True, gc=False):
    pass


class Output(_Event):
    """Text that a task wrote. The stream "note" is for remarks of the runtime's own."""

    origin: int
    task: int
    stream: Literal["stdout", "stderr", "note"]
    text: str
    engine: int = 0


class Display(_Event):
    """Rich output: a Jupyter message's type, and its content as JSON."""

    origin: int
    task: int
    kind: str
    content: bytes


class Span(_Event):
    """A `profile` block."""

    name: str
    engine: int
    start: float
    end: float
    extra: dict[str, str]


class CellRun(_Event):
    """Says which cell an origin stands for. It comes before the origin's first task."""

    origin: int
    count: int  # the number in the cell's prompt
    cell_id: str  # the front end's id for the cell, or ""
    title: str
    needs: str = ""  # once it is known not to run: the cell that it needed
    is_retried: bool = False  # what failed in it has been run again by another cell


class Search(_Event):
    """How a search stands. Its trials' tasks are named "NAME/TRIAL", and make one row of the panel.

    Cancelling that row cancels those, and the calls of our own whose names end in " NAME".
    """

    origin: int
    name: str
    trials: dict[str, int]  # by state: waiting, running, finished, stopped, failed or cancelled
    is_active: bool


class TaskEnded(_Event):
    task: int
    name: str
    origin: int
    state: Literal["finished", "failed", "cancelled"]
    engine: int  # 0 if it never ran
    start: float
    end: float
    error: str  # the traceback or the reason


Event = Output | Display | Span | CellRun | Search | TaskEnded
