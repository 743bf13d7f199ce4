"""Where a leader's output goes. It sits in a remote cell, or else in the kernel: see `magics/parallel.py`."""

from __future__ import annotations

import contextlib
import contextvars
import json
import time
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol

from ..._api import frontend
from ..._execution import context, output
from ..cells import course
from ..live import progress_text

if TYPE_CHECKING:
    from ..cache.files import FileWatch

_PERIOD = 0.5  # seconds between updates of the bar


class Seat(Protocol):
    files: FileWatch | None  # if the cell is cached
    unsent: set[str]  # names of the notebook that the leader lacks, as their values cannot be pickled

    def show(self, kind: str, text: str) -> None:
        """As `output.emit`."""

    def remark(self, text: str) -> None: ...

    def progress(self, total: int | None) -> contextlib.AbstractContextManager[Callable[[int], None]]: ...


chosen: contextvars.ContextVar[Seat | None] = contextvars.ContextVar("seat", default=None)


class InRemoteCell:
    def __init__(self) -> None:
        self._course = course.running.get()
        self.files, self.unsent = self._course.files, self._course.request.unsent

    def show(self, kind: str, text: str) -> None:
        (context.tap or output.emit)(kind, text)

    def remark(self, text: str) -> None:
        self._course.remark(text)

    @contextlib.contextmanager
    def progress(self, total: int | None) -> Iterator[Callable[[int], None]]:
        """It goes past the cache's recording."""
        start, display, count, shown_at = time.monotonic(), {"display_id": uuid.uuid4().hex}, 0, 0.0

        def draw(kind: str = "update_display_data") -> None:
            nonlocal shown_at
            shown_at = time.monotonic()
            data = {"text/plain": progress_text("items", count, total, shown_at - start)}
            output.emit(kind, json.dumps({"data": data, "metadata": {}, "transient": display}))

        def show(done: int | None = None) -> None:
            nonlocal count
            count = count if done is None else done
            if time.monotonic() > shown_at + (_PERIOD if done is not None else 1):
                draw()

        draw("display_data")
        frontend.active.while_waiting.append(show)
        try:
            yield show
        finally:
            frontend.active.while_waiting.remove(show)
            draw()
