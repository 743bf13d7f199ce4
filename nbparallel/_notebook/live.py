"""A piece of a cell's output that is updated in place, from any thread."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from .outputs import Cell

Content = str | dict[str, Any]  # plain text, or data by MIME type
_PERIOD = 0.1  # seconds between updates


class Live:
    """It is an ordinary display, so the saved notebook keeps its last state."""

    def __init__(self, cell: Cell, period: float = _PERIOD) -> None:
        self._cell, self._period = cell, period
        self._id = uuid.uuid4().hex
        self._shown_at: float | None = None
        self._next: Content | Callable[[], Content] | None = None
        self._lock = threading.RLock()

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
            kind = "display_data" if self._shown_at is None else "update_display_data"
            self._shown_at = time.monotonic()
            bundle = {"text/plain": data} if isinstance(data, str) else data
            metadata = {"final": True} if final and self._cell.outputs.kernel is None else {}
            self._cell.send(kind, {"data": bundle, "metadata": metadata, "transient": {"display_id": self._id}})


def progress_text(label: str, done: int, total: int | None, seconds: float) -> str:
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar:20}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
    if total is None:
        return f"{label}: {done} [{tqdm.format_interval(seconds)}]"
    return str(tqdm.format_meter(done, total, seconds, prefix=label, bar_format=layout))
