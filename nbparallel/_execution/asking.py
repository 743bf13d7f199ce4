"""Reaching a cell while it runs, to stop it or to ask it a question.

Both must happen on its main thread between two bytecodes, where its objects are whole. That is where Python
runs a signal's handler. So the asker leaves a file in a folder that both know, and rings with a signal:

    ORIGIN.stop           a byte for each stop. It stays, so a task that starts later finds it too.
    ORIGIN.ID.question    removed once the cell has heard it
    ORIGIN.ID.answer
    ORIGIN.said           lines from the cell, for its status line

The signal is SIGURG, which a process that is not listening ignores. A cell that nobody asks pays for one `stat`.

The nodes of a cluster share no folder. There the runtime carries stops, and there are no questions. A cell checks in
with it as it begins, and at each signal.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
import types
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .. import _runtime
from . import interrupts

_LONGEST_PAUSE = 0.05  # seconds


class Line(NamedTuple):
    """The way to the tasks of one run of a cell."""

    folder: str
    origin: int

    def path(self, suffix: str) -> str:
        return os.path.join(self.folder, f"{self.origin}.{suffix}")

    def count_stops(self) -> int:
        try:
            return os.stat(self.path("stop")).st_size
        except OSError:
            return 0

    def stop(self, pids: Iterable[int]) -> None:
        with open(self.path("stop"), "ab") as file:
            file.write(b".")
        ring_all(pids)

    def say(self, text: str) -> None:
        with contextlib.suppress(OSError), open(self.path("said"), "ab") as file:
            file.write(text.encode(errors="replace") + b"\n")

    def said(self) -> list[str]:
        try:
            with open(self.path("said"), encoding="utf-8", errors="replace") as file:
                return list(dict.fromkeys(file.read().splitlines()))
        except OSError:
            return []

    def ask(self, pid: int, question: bytes, timeout: float, is_running: Callable[[], bool]) -> bytes | None:
        """None if the cell has ended first. TimeoutError if it has not heard in time. Answering may take longer."""
        stem = self.path(f"{pid}-{os.urandom(6).hex()}")
        start = time.monotonic()
        try:
            _write_whole(f"{stem}.question", question)
            while not os.path.exists(f"{stem}.answer"):
                if not is_running() and not os.path.exists(f"{stem}.answer"):
                    return None
                if os.path.exists(f"{stem}.question"):
                    if time.monotonic() - start > timeout:
                        raise TimeoutError
                    _ring(pid)  # again, since it may have been loading its inputs
                time.sleep(min(_LONGEST_PAUSE, 0.001 + (time.monotonic() - start) / 4))
            with open(f"{stem}.answer", "rb") as file:
                return file.read()
        finally:
            for suffix in ("question", "answer"):
                with contextlib.suppress(OSError):
                    os.unlink(f"{stem}.{suffix}")


class ClusterLine(NamedTuple):
    origin: int

    def count_stops(self) -> int:
        return _cluster().count_stops(self.origin)

    def stop(self, pids: Iterable[int]) -> None:
        _cluster().send_stop(self.origin)


AnyLine = Line | ClusterLine


def line_of(runtime: _runtime.Runtime, origin: int) -> AnyLine:
    return ClusterLine(origin) if _runtime.as_cluster(runtime) else Line(runtime.description["temp_dir"], origin)


def _cluster() -> _runtime.Cluster:
    cluster = _runtime.as_cluster(_runtime.current)
    assert cluster is not None
    return cluster


def ring_all(pids: Iterable[int]) -> None:
    for pid in pids:
        _ring(pid)


def _ring(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGURG)


def _write_whole(path: str, content: bytes) -> None:
    with open(f"{path}.part", "wb") as file:
        file.write(content)
    os.replace(f"{path}.part", path)


class Listener:
    """The cell's side. `answer` and `on_stop` may be replaced while it listens."""

    def __init__(self, line: AnyLine, answer: Callable[[bytes], bytes]) -> None:
        self._line, self.answer = line, answer
        self.on_stop: Callable[[], None] | None = None  # in place of KeyboardInterrupt
        self.stops = 0  # that it has acted on
        self._is_listening = self._is_answering = False
        self._usual_handler: object = None
        self._serial = object()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """It hears nothing on another thread, as in an actor whose calls overlap."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        if isinstance(self._line, ClusterLine):
            _cluster().check_in()
        self._usual_handler = signal.getsignal(signal.SIGINT)
        try:
            self._is_listening = True
            signal.signal(signal.SIGURG, self._on_signal)
            self._heed_stops(None)
            yield
        finally:
            self._is_listening = False
            signal.signal(signal.SIGURG, signal.SIG_DFL)
            if self.stops and callable(self._usual_handler):  # a trainer that was stopped may have left its own
                signal.signal(signal.SIGINT, self._usual_handler)

    def _on_signal(self, number: int, frame: types.FrameType | None) -> None:
        if not self._is_listening or self._is_answering:
            return
        self._is_answering = True
        try:
            if isinstance(self._line, Line):
                self._answer_questions(self._line)
            else:
                _cluster().check_in()
        finally:
            self._is_answering = False
        self._heed_stops(frame)

    def _answer_questions(self, line: Line) -> None:
        ours = f"{line.origin}.{os.getpid()}-"
        with contextlib.suppress(OSError):  # the asker has given up
            for name in os.listdir(line.folder):
                if name.startswith(ours) and name.endswith(".question"):
                    path = os.path.join(line.folder, name)
                    with open(path, "rb") as file:
                        question = file.read()
                    os.unlink(path)
                    self._send(f"{path.removesuffix('question')}answer", self.answer(question))

    def _send(self, path: str, answer: bytes) -> None:
        try:
            _write_whole(path, answer)
        except OSError:  # an empty answer takes no room
            os.unlink(f"{path}.part")
            _write_whole(path, b"")

    def _heed_stops(self, frame: types.FrameType | None) -> None:
        count = self._line.count_stops()
        if count <= self.stops:
            return
        if self.on_stop is not None:
            self.stops = count
            self.on_stop()
        elif (handler := signal.getsignal(signal.SIGINT)) is not self._usual_handler and callable(handler):
            self.stops = count
            handler(signal.SIGINT, frame)  # a trainer's own, which ends its loop gently
        else:
            try:
                interrupts.interrupter().strike((self._serial, count), frame, self._ring_again)
            except KeyboardInterrupt:
                self.stops = count
                raise

    def _ring_again(self) -> None:
        if self._is_listening:
            self.stops = min(self.stops, self._line.count_stops() - 1)
            _ring(os.getpid())
