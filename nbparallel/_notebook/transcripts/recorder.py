"""Hears every output that the kernel sends, whoever made it, and keeps the transcripts."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import threading
from collections.abc import Iterator
from typing import Any

from ..._threads import new_lock
from . import marks
from .shelf import Shelf
from .transcript import KINDS, Transcript

MOST_RUNS, MOST_BYTES = 200, 64_000_000
_DELAY = 0.4  # seconds between a change and its writing


class Recorder:
    def __init__(self, kernel: Any) -> None:
        """Without a kernel, as in a terminal, it keeps nothing."""
        self._session: Any = getattr(kernel, "session", None)
        self._runs: dict[str, Transcript] = {}  # by request, oldest first
        self._lock, self._writing = new_lock(), threading.Lock()
        self._is_due = False
        self._shelf: Shelf | None = None
        # Only a notebook of a Jupyter server's has anybody to read a shelf.
        is_served = "JPY_SESSION_NAME" in os.environ
        self._connection_file = getattr(getattr(kernel, "parent", None), "abs_connection_file", "") if is_served else ""
        if self._session is not None:
            self._send, self._session.send = self._session.send, self._send_and_hear
            os.register_at_fork(after_in_child=self._forget_all)

    def _forget_all(self) -> None:
        self._runs, self._lock, self._shelf, self._connection_file = {}, new_lock(), None, ""

    @property
    def has_shelf(self) -> bool:
        return self._shelf is not None

    # Runs

    def begin(self, request: str, cell_id: str, count: int, source: str) -> None:
        if self._session is None:
            return
        with self._lock:
            for run in self._runs.values():
                if cell_id and run.cell_id == cell_id:
                    run.cell_id = ""  # the cell shows the new run now
                    self._changed(run)
            self._runs[request] = Transcript(request, cell_id, count, source, self._session.pack)

    def keep(self, request: str, has_tasks: bool = False) -> None:
        with self._lock:
            if (run := self._runs.get(request)) is not None:
                run.is_kept, run.has_tasks = True, run.has_tasks or has_tasks
                if self._connection_file and run.cell_id and self._shelf is None:
                    self._open_shelf()
                self._changed(run)

    def end(self, request: str) -> None:
        with self._lock:
            if (run := self._runs.get(request)) is None:
                return
            run.is_running = False
            self._changed(run)
            if run.is_kept:
                self._make_room()
            else:
                del self._runs[request]

    def _make_room(self) -> None:
        size = sum(run.size for run in self._runs.values())
        for run in list(self._runs.values()):
            if len(self._runs) <= MOST_RUNS and size <= MOST_BYTES:
                return
            if not run.is_open:
                size -= self._runs.pop(run.request).size

    def metadata(self, request: str, mark: marks.Mark) -> dict[str, Any]:
        """For an output of that request's. Without a shelf, no page can find out whether this kernel lives."""
        self.keep(request)
        return {marks.KEY: {**mark._asdict(), "request": request, "kernel": marks.KERNEL if self._shelf else ""}}

    # What is kept

    def with_tasks(self) -> list[Transcript]:
        """Oldest first."""
        with self._lock:
            return [run for run in self._runs.values() if run.has_tasks]

    def farewells(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """For each display that is still marked: its id, and what it should show once the kernel has ended."""
        with self._lock:
            marked = {piece.display_id: piece for run in self._runs.values() for piece in run.pieces if piece.mark}
        for display_id, piece in marked.items():
            if display_id and piece.mark:
                yield display_id, marks.once_ended(json.loads(piece.encoded())["data"], piece.mark)

    # Hearing

    def _send_and_hear(self, *args: Any, **kwargs: Any) -> Any:
        message = self._send(*args, **kwargs)
        if message and isinstance(content := message["content"], dict):
            self._hear(message["header"]["msg_type"], message["parent_header"].get("msg_id"), content)
        return message

    def _hear(self, kind: str, request: str, content: dict[str, Any]) -> None:
        if kind == "update_display_data":  # it may come from any cell
            display_id = (content.get("transient") or {}).get("display_id")
            with self._lock:
                for run in self._runs.values():
                    if display_id and run.update(display_id, content):
                        self._changed(run)
        elif kind in KINDS and (found := self._runs.get(request)) is not None:
            with self._lock:
                found.add(kind, content)
                self._changed(found)

    # The shelf

    def _open_shelf(self) -> None:
        connection_file, self._connection_file = self._connection_file, ""
        with contextlib.suppress(OSError):  # then `%nbparallel show` is the only way, and the page says so
            self._shelf = Shelf(connection_file)
            atexit.register(self._remove_shelf)

    def _remove_shelf(self) -> None:
        shelf, self._shelf = self._shelf, None
        if shelf is not None:
            with self._writing:
                shelf.remove()

    def _changed(self, run: Transcript) -> None:
        if run.is_kept and self._shelf is not None and not self._is_due:
            timer = threading.Timer(_DELAY, self._write)
            timer.daemon = True
            timer.start()
            self._is_due = True

    def _write(self) -> None:
        with self._writing:
            with self._lock:
                self._is_due = False
                runs = [run for run in self._runs.values() if run.is_kept and run.cell_id]
                rows, pieces = list(map(_row, runs)), [piece for run in runs for piece in run.pieces]
            if (shelf := self._shelf) is not None:
                with contextlib.suppress(OSError):  # a full disk; the next change tries again
                    shelf.write(rows, pieces)


def _row(run: Transcript) -> dict[str, Any]:
    fields = ("request", "cell_id", "count", "checksum", "changed_at", "is_running", "is_open")
    return {**{field: getattr(run, field) for field in fields}, "outputs": [piece.number for piece in run.pieces]}
