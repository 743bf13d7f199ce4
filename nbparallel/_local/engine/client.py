"""An engine's client. It lends out its CPU while it waits."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable

from ..._execution import context
from ...exceptions import NbparallelError
from .. import wire
from ..client import Client


class EngineClient(Client):
    def __init__(self, settings: wire.Settings, setup: wire.EngineSetup, journal: int) -> None:
        super().__init__(settings, setup.id, journal)
        self._main = threading.get_ident()
        self._tokens = itertools.count()

    def _blocked(self, ids: list[int], count: int, has_timeout: bool) -> Callable[[], None] | None:
        if context.current_call() is None or context.keeps_cpu.get():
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
