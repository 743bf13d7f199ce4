"""Which cell is running, and how to put output under any cell from any thread.

A subshell runs cells on a thread of its own, while the main shell may be in the middle of another. So each has its
own running cell. All other threads see the main shell's.
"""

from __future__ import annotations

import copy
import itertools
import re
import sys
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._threads import new_lock
from .transcripts.recorder import Recorder

_HELD_MESSAGES = 10_000
_LONGEST_TITLE = 80
_PREAMBLE = re.compile(r"%%.*|#.*|(import|from \S+ import) [^;]*")


def _title_of(source: str) -> str:
    """The start of its code, past the imports, with which many cells begin alike."""
    lines = [line.strip() for line in source.splitlines()[:100] if line.strip()]
    code = [line for line in lines if not _PREAMBLE.fullmatch(line)] or [x for x in lines if not x.startswith("%%")]
    return "; ".join(code).replace(":; ", ": ")[:_LONGEST_TITLE]


class Cell:
    """One run of a cell. Tasks know it by its `origin`."""

    def __init__(self, outputs: Outputs, origin: int, count: int, source: str, request: dict[str, Any]) -> None:
        self.outputs, self.origin, self.count = outputs, origin, count
        self.header: dict[str, Any] = request.get("header", {})
        self.request = str(self.header.get("msg_id", ""))
        metadata, content = request.get("metadata", {}), request.get("content", {})
        self.cell_id = str(metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or "")
        # nbclient and papermill have nobody to answer `input()`, and drop output that comes late.
        self.attended = bool(content.get("allow_stdin", True))
        # Such as VS Code's variable viewer: code of the front end's own, and no cell of the user's.
        self.is_inspector = content.get("store_history") is False and not self.cell_id
        self.title = _title_of(source)
        self.is_muted = False
        self.clears = 0  # how often `send` has cleared its output
        self.after_clear: Callable[[], None] = lambda: None
        self._clears_next = False

    def send(self, kind: str, content: dict[str, Any]) -> None:
        """Show a Jupyter output message under this cell, even if it has finished."""
        if kind == "clear_output":
            self._clears_next = True
            if not content.get("wait"):
                self._clear(wait=False)
            return
        if self._clears_next and kind != "update_display_data":
            self._clear(wait=True)  # only now, or the status line's return would set it off
        self.outputs.send(self, kind, content)

    def _clear(self, wait: bool) -> None:
        self._clears_next = False
        if self.attended or self.outputs.is_running(self):  # or else it would clear another cell
            self.outputs.send(self, "clear_output", {"wait": wait})
            self.clears += 1
            self.after_clear()

    def write(self, stream: str, text: str) -> None:
        self.send("stream", {"name": stream, "text": text})

    def show_error(self, error: BaseException, heading: str = "") -> None:
        """As a display: an error message would make the front end take the finished cell for a failed one."""
        with self.outputs.formatting:
            formatter = self.outputs.shell.InteractiveTB
            lines = formatter.structured_traceback(type(error), error, error.__traceback__, tb_offset=0)
        text = "\n".join(filter(None, [heading, *lines])).encode(errors="backslashreplace").decode()  # half an emoji
        self.send("display_data", {"data": {"text/plain": text}, "metadata": {}})


@dataclass
class _Turn:
    """What one shell is running."""

    cell: Cell
    source: str
    depth: int = 1  # more where a magic runs a cell inside it


class Outputs:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.kernel: Any = getattr(shell, "kernel", None)
        self.recorder = Recorder(self.kernel)
        self.late_updates: set[Callable[[], None]] = set()  # of displays, to be sent before the cell ends
        self.formatting = threading.Lock()  # IPython's formatter of tracebacks has state
        self._origins = itertools.count(1)
        self._held: deque[tuple[str, dict[str, Any]]] = deque(maxlen=_HELD_MESSAGES)
        self._lock = new_lock()
        self._turns: dict[int, _Turn] = {}  # by a subshell's thread, or 0 for the main shell
        self._has_ended = False
        history = shell.history_manager.input_hist_raw
        self._last = self._start_turn(history[-1], max(0, len(history) - 1))  # we are made while a cell runs
        if self.kernel is not None:
            shell.observe(self._say_farewell, "exit_now")

    # The running cell

    @property
    def in_subshell(self) -> bool:
        return threading.get_ident() in self._turns

    @property
    def _turn(self) -> _Turn | None:
        return self._turns.get(threading.get_ident()) or self._turns.get(0)

    @property
    def latest(self) -> Cell:
        """The running cell, or else the user's last."""
        return turn.cell if (turn := self._turn) else self._last

    @property
    def is_idle(self) -> bool:
        """No shell runs a cell."""
        return not self._turns

    @property
    def is_alone(self) -> bool:
        """No shell runs a cell, but perhaps this thread's."""
        return len(self._turns) <= 1

    def is_running(self, cell: Cell) -> bool:
        return any(cell.header == turn.cell.header for turn in list(self._turns.values()))

    def _request(self) -> dict[str, Any]:
        get_parent = getattr(self.kernel, "get_parent", None)
        return dict(get_parent("shell")) if get_parent else {}

    def _start_turn(self, source: str, count: int) -> Cell:
        cell = Cell(self, next(self._origins), count, source, self._request())
        self._turns[threading.get_ident() if cell.header.get("subshell_id") else 0] = _Turn(cell, source)
        self.recorder.begin(cell.request, cell.cell_id, count, source)
        return cell

    def fork(self, is_muted: bool = False) -> Cell:
        """The running cell under a new origin, for background work that Stop must leave alone.

        A muted one shows only standard error, as ranks beyond the first do.
        """
        twin = copy.copy(self.latest)
        twin.origin, twin.is_muted = next(self._origins), is_muted
        return twin

    def begin(self, source: str, numbered: bool) -> bool:
        """False for a cell that a magic runs inside another."""
        turn, header = self._turn, self._request().get("header", {})
        if turn and (not numbered or self.kernel is not None) and header == turn.cell.header:
            turn.depth += 1
            return False
        with self._lock:
            cell = self._start_turn(source, len(self.shell.history_manager.input_hist_raw) - (not numbered))
            if not cell.is_inspector:
                self._last = cell
                while self._held:
                    self._publish(cell, *self._held.popleft())
        return True

    def end(self) -> str | None:
        """The source of the cell that has ended. None if a magic ran it inside another."""
        for send in list(self.late_updates):
            send()
        with self._lock:
            if (turn := self._turn) is None:
                return None
            turn.depth -= 1
            if turn.depth:
                return None
            del self._turns[threading.get_ident() if self.in_subshell else 0]
        self.recorder.end(turn.cell.request)
        return turn.source

    # Output

    def send(self, cell: Cell, kind: str, content: dict[str, Any]) -> None:
        with self._lock:
            if self._has_ended:
                return
            if cell.attended or self.is_running(cell):
                self._publish(cell, kind, content)
            elif self.is_running(self._last):
                self._publish(self._last, kind, content)
            else:
                self._held.append((kind, content))

    def _say_farewell(self, _: object) -> None:
        """The kernel has been told to end. A front end without our extension may still be listening."""
        with self._lock:
            self._has_ended = True
            for display_id, data in self.recorder.farewells():
                content = {"data": data, "metadata": {}, "transient": {"display_id": display_id}}
                self._publish(self._last, "update_display_data", content)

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
