"""A piece of a cell's output that is updated in place, from any thread."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from .._threads import new_lock
from .outputs import Cell
from .transcripts.marks import Mark

Content = str | dict[str, Any]  # plain text, or data by MIME type
_PERIOD = 0.1  # seconds between updates
_UNFINISHED = Mark()


class Live:
    """It is an ordinary display, so the saved notebook keeps its last state.

    Until it is shown as final it has a `mark`, by which a page knows that it is unfinished. What is a record and
    not a state, such as a task's own progress bar, has none.
    """

    def __init__(self, cell: Cell, period: float = _PERIOD, mark: Mark | None = _UNFINISHED) -> None:
        self._cell, self._period, self.mark = cell, period, mark
        self._id = uuid.uuid4().hex
        self._shown_at: float | None = None
        self._next: Content | Callable[[], Content] | None = None
        self._content: dict[str, Any] = {}  # as it was last sent
        self._clears = -1  # of its cell, when it was put there
        self._lock = new_lock()

    def show(self, content: Content | Callable[[], Content], final: bool = False) -> None:
        """Updates that come too fast are skipped, but never the last. A function is called only if shown."""
        with self._lock:
            self._next = content
            early = 0 if self._shown_at is None else self._shown_at + self._period - time.monotonic()
            if final or early <= 0:
                self.flush(final)
            elif self.flush not in self._cell.outputs.late_updates:
                self._cell.outputs.late_updates.add(self.flush)
                timer = threading.Timer(early, self.flush)
                timer.daemon = True
                timer.start()

    def flush(self, final: bool = False) -> None:
        with self._lock:
            content, self._next = self._next, None
            self._cell.outputs.late_updates.discard(self.flush)
            if content is None:
                return
            data = content() if callable(content) else content
            self._shown_at = time.monotonic()
            bundle = {"text/plain": data} if isinstance(data, str) else data
            self._content = {"data": bundle, "metadata": self._metadata(final), "transient": {"display_id": self._id}}
            self.send_again()

    def send_again(self) -> None:
        """If its cell has been cleared, this puts it back."""
        with self._lock:
            if self._content and self._clears == self._cell.clears:
                self._cell.send("update_display_data", self._content)
            elif self._content:
                self._cell.send("display_data", self._content)
                self._clears = self._cell.clears

    def _metadata(self, final: bool) -> dict[str, Any]:
        outputs = self._cell.outputs
        if outputs.kernel is None:
            return {"final": final}
        return {} if final or self.mark is None else outputs.recorder.metadata(self._cell.request, self.mark)


def progress_text(label: str, done: int, total: int | None, seconds: float) -> str:
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar:20}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
    if total is None:
        return f"{label}: {done} [{tqdm.format_interval(seconds)}]"
    return str(tqdm.format_meter(done, total, seconds, prefix=label, bar_format=layout))
