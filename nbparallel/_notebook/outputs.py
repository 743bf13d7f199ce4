"""Which cell is running, and how to put output under any cell from any thread."""

from __future__ import annotations

import itertools
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

_HELD_MESSAGES = 10_000


class Cell:
    """One run of a cell. Tasks know it by its `origin`."""

    def __init__(self, outputs: Outputs, origin: int, source: str, request: dict[str, Any]) -> None:
        self.outputs, self.origin = outputs, origin
        self.header: dict[str, Any] = request.get("header", {})
        self.cell_id = str(request.get("metadata", {}).get("cellId") or "")
        # nbclient and papermill have nobody to answer `input()`, and drop output that comes late.
        self.attended = bool(request.get("content", {}).get("allow_stdin", True))
        self.count: int = outputs.count
        lines = (line.strip() for line in source.splitlines())
        self.title = next((line for line in lines if line and not line.startswith("%%")), "")[:80]
        self.is_muted = False

    def send(self, kind: str, content: dict[str, Any]) -> None:
        """Show a Jupyter output message under this cell, even if it has finished."""
        self.outputs.send(self, kind, content)

    def write(self, stream: str, text: str) -> None:
        self.send("stream", {"name": stream, "text": text})

    def show_error(self, error: BaseException, heading: str = "") -> None:
        """As a display: an error message would make the front end take the finished cell for a failed one."""
        with self.outputs.formatting:
            formatter = self.outputs.shell.InteractiveTB
            lines = formatter.structured_traceback(type(error), error, error.__traceback__, tb_offset=0)
        self.send("display_data", {"data": {"text/plain": "\n".join(filter(None, [heading, *lines]))}, "metadata": {}})


class Outputs:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.kernel: Any = getattr(shell, "kernel", None)
        self.late_updates: set[Callable[[], None]] = set()  # of displays, to be sent before the cell ends
        self.formatting = threading.Lock()  # IPython's formatter of tracebacks has state
        self._origins = itertools.count(1)
        self._held: deque[tuple[str, dict[str, Any]]] = deque(maxlen=_HELD_MESSAGES)
        self._lock = threading.RLock()
        self.depth = 1  # made while a cell runs; more than 1 where a magic runs a cell inside it
        self.count = max(0, len(shell.history_manager.input_hist_raw) - 1)
        self.latest = self._new_cell(shell.history_manager.input_hist_raw[-1])

    def _request(self) -> dict[str, Any]:
        get_parent = getattr(self.kernel, "get_parent", None)
        return dict(get_parent("shell")) if get_parent else {}

    def _new_cell(self, source: str) -> Cell:
        return Cell(self, next(self._origins), source, self._request())

    def fork(self, is_muted: bool = False) -> Cell:
        """The running cell under a new origin, for background work that Stop must leave alone.

        A muted one shows only standard error, as ranks beyond the first do.
        """
        twin = Cell(self, next(self._origins), self.latest.title, {})
        vars(twin).update(header=self.latest.header, cell_id=self.latest.cell_id, attended=self.latest.attended)
        twin.is_muted = is_muted
        return twin

    def begin(self, source: str, numbered: bool) -> bool:
        """False for a cell that a magic runs inside another."""
        header = self._request().get("header", {})
        if self.depth and (not numbered or self.kernel is not None) and header == self.latest.header:
            self.depth += 1
            return False
        self.count = len(self.shell.history_manager.input_hist_raw) - (not numbered)
        with self._lock:
            self.latest, self.depth = self._new_cell(source), 1
            while self._held:
                self._publish(self.latest, *self._held.popleft())
        return True

    def end(self) -> None:
        for send in list(self.late_updates):
            send()
        with self._lock:
            self.depth = max(0, self.depth - 1)

    def is_running(self, cell: Cell) -> bool:
        return bool(self.depth) and cell.header == self.latest.header

    def send(self, cell: Cell, kind: str, content: dict[str, Any]) -> None:
        with self._lock:
            if cell.attended or self.is_running(cell):
                self._publish(cell, kind, content)
            elif kind == "clear_output":
                return  # it would clear another cell
            elif self.depth:
                self._publish(self.latest, kind, content)
            else:
                self._held.append((kind, content))

    def _publish(self, cell: Cell, kind: str, content: dict[str, Any]) -> None:
        running = self.is_running(cell)
        stream = getattr(sys, content["name"]) if kind == "stream" else sys.stdout
        if getattr(self.kernel, "iopub_socket", None) is None:  # IPython in a terminal
            if kind in ("stream", "display_data") or content.get("metadata", {}).get("final"):
                stream.write(content.get("text") or content.get("data", {}).get("text/plain", "") + "\n")
            return
        if running and kind == "stream" and not hasattr(stream, "pub_thread"):  # under `%%capture`
            stream.write(content["text"])
            return
        if running and kind != "update_display_data":
            sys.stdout.flush()  # what the cell itself printed before comes before
            sys.stderr.flush()
        self.kernel.session.send(self.kernel.iopub_socket, kind, content, parent=cell.header, ident=kind.encode())
