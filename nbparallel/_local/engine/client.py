"""An engine's client. It speaks through the journal, and lends out its CPU while it waits."""

from __future__ import annotations

import contextlib
import itertools
import os
import threading
from collections.abc import Callable

from ..._execution import context
from ...exceptions import NbparallelError
from .. import pipes, wire
from ..client import Client


class EngineClient(Client):
    def __init__(self, settings: wire.Settings, setup: wire.EngineSetup, journal: int) -> None:
        super().__init__(settings, setup.id)
        self._journal = journal
        self._main = threading.get_ident()
        self._tokens = itertools.count()
        self._depth = 0  # of the main thread's sends
        self._interrupted = False

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the main thread, but not with half a message in the journal."""
        if not self._depth:
            raise KeyboardInterrupt
        self._interrupted = True

    def send(self, message: wire.ToHub | None) -> None:
        if threading.get_ident() != self._main:
            super().send(message)
            return
        self._depth += 1
        try:
            super().send(message)
        finally:
            self._depth -= 1
        if self._interrupted and not self._depth:
            self._interrupted = False
            raise KeyboardInterrupt

    def _transmit(self, frame: bytes) -> None:
        data = pipes.LENGTH.pack(len(frame)) + frame
        written = os.write(self._journal, data)
        while written < len(data):
            written += os.write(self._journal, memoryview(data)[written:])

    def _blocked(self, ids: list[int], count: int, has_timeout: bool) -> Callable[[], None] | None:
        if context.current_call() is None:
            return None
        token = next(self._tokens)
        strict = not has_timeout and threading.get_ident() == self._main  # overlapping calls run on other threads
        self.send(wire.Blocked(token, ids, count, strict))

        def resume() -> None:
            with contextlib.suppress(NbparallelError):
                self.send(wire.Unblocked(token))

        return resume

    def shutdown(self) -> None:
        raise NbparallelError("A task cannot shut down the runtime that it runs on.")
