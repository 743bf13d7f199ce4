"""Where this process is, which call it is running, and the hooks that upper layers fill in."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, field

from .._monitor.events import Display, Output
from .._runtime import ActorPlan, Demand


class Place(Struct, gc=False):
    """The engine that this process is."""

    engine: int
    gpu_ids: list[int | str]
    env: dict[str, str]  # set whatever the submitter's environment says
    threads: int
    demand: Demand = field(default_factory=Demand)
    actor_id: int = 0
    actor: ActorPlan | None = None
    restarts: int = 0
    in_notebook: bool = False
    most_threads: int = 0  # set if it runs work with spare threads; see `threads.py`


class Running(Struct, gc=False):
    task: int
    name: str
    origin: int
    part: int = 0  # in a generator that stands for several tasks: the number of the one that runs


place: Place | None = None  # None in the kernel
running: contextvars.ContextVar[Running | None] = contextvars.ContextVar("running", default=None)
latest: Running | None = None  # for threads that a task started, which inherit no context

# True around a wait so brief that the task should not lend out its CPU meanwhile.
keeps_cpu: contextvars.ContextVar[bool] = contextvars.ContextVar("keeps_cpu", default=False)


# True while the engine repeats code whose output the notebook has shown already.
is_muted: contextvars.ContextVar[bool] = contextvars.ContextVar("is_muted", default=False)


@contextlib.contextmanager
def muted() -> Iterator[None]:
    token = is_muted.set(True)
    try:
        yield
    finally:
        is_muted.reset(token)


# While a cell's output is recorded, this takes it in place of the runtime. See `output.emit` for its arguments.
tap: Callable[[str, str], None] | None = None


def current_call() -> Running | None:
    return running.get() or latest


# Called in an engine after each call, before its result is sent. An error fails the call.
after_call: list[Callable[[], None]] = []

# More state that follows the kernel to its engines, by key. `capture()` runs at every submission,
# and returns the same picklable object for as long as nothing has changed. The engine then calls
# the importable function `apply(captured)`.
followers: dict[str, tuple[Callable[[], Any], Callable[[Any], None]]] = {}

# Shows tasks' output in the kernel, on a background thread. None writes it to sys.stdout and stderr.
output_listener: Callable[[list[Output | Display]], None] | None = None
