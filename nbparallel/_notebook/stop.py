"""Deferring Stop.

Stop raises KeyboardInterrupt between any two lines of the main thread. Code that changes the cell graph, or
that has launched a task and not yet recorded it, cannot be cut there. Such code runs under `deferred()`, and
marks its long stretches, which change nothing, as `allowed()`:

    with stop.deferred():
        try:
            with stop.allowed():
                inputs = pickle_inputs()
            launch(inputs)
        except KeyboardInterrupt:
            clean_up()  # deferred again

A Stop that comes meanwhile is raised at the next `allowed()`, or at the end. Other threads never get one.
"""

from __future__ import annotations

import contextlib
import signal
import threading
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

_PATIENCE = 5.0  # seconds after which another Stop gets through, in case a user's `__setstate__` hangs


class _Gate:
    """Stands in for the handler of SIGINT."""

    def __init__(self, handler: Callable[[int, types.FrameType | None], Any]) -> None:
        self.handler = handler
        self.is_open = False
        self._held_since: float | None = None

    def __call__(self, number: int, frame: types.FrameType | None) -> None:
        if self._held_since is None:
            self._held_since = time.monotonic()
        if self.is_open or time.monotonic() - self._held_since > _PATIENCE:
            self.let_through()

    def let_through(self) -> None:
        if self._held_since is not None:
            was_open, self.is_open, self._held_since = self.is_open, False, None
            self.handler(signal.SIGINT, None)
            self.is_open = was_open  # the handler of an `await` cell does not raise


def _handler() -> Any:
    return signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None


@contextlib.contextmanager
def _set(gate: _Gate, is_open: bool) -> Iterator[None]:
    was_open, gate.is_open = gate.is_open, is_open
    try:
        if is_open:
            gate.let_through()
        yield
    finally:
        gate.is_open = was_open
        if was_open:
            gate.let_through()


@contextlib.contextmanager
def _installed(gate: _Gate) -> Iterator[None]:
    signal.signal(signal.SIGINT, gate)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, gate.handler)
        gate.let_through()


def deferred() -> contextlib.AbstractContextManager[None]:
    handler = _handler()
    if isinstance(handler, _Gate):
        return _set(handler, is_open=False)
    return _installed(_Gate(handler)) if callable(handler) else contextlib.nullcontext()


def allowed() -> contextlib.AbstractContextManager[None]:
    handler = _handler()
    return _set(handler, is_open=True) if isinstance(handler, _Gate) else contextlib.nullcontext()
