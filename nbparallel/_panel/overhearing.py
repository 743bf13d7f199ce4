"""Hearing a widget's messages while a cell runs.

They queue behind the cell, which may be waiting for the very work that they cancel. ipykernel has no public way
around that, so we listen in on the shell's stream. Each message still goes its usual way too, and arrives again.
ipykernel 7 reads that stream on a thread of its own, at all times. ipykernel 6 reads it only between cells, so our
waits read it meanwhile.
"""

from __future__ import annotations

import hmac
import threading
from collections.abc import Callable
from typing import Any

import zmq

from .._notebook import stop
from .._threads import run_soon


class Overhearer:
    def __init__(self, kernel: Any, comm_id: str, listener: Callable[[dict[str, Any]], None]) -> None:
        self._session, self._stream = kernel.session, kernel.shell_stream
        self._comm_id, self._listener = comm_id, listener
        self._has_thread = getattr(kernel, "shell_channel_thread", None) is not None
        self._dispatch, self._stream._recv_callback = self._stream._recv_callback, self._receive

    def look(self) -> None:
        if not self._has_thread and threading.current_thread() is threading.main_thread():
            with stop.deferred():  # or a request could be read and never queued
                self._stream.flush(zmq.POLLIN)

    def _receive(self, frames: list[zmq.Frame]) -> Any:
        dispatched = self._dispatch(frames)
        if (message := self._ours(frames)) is not None:
            if self._has_thread:
                run_soon(lambda: self._listener(message))
            else:
                self._listener(message)  # Colab drops an answer from any other thread
        return dispatched

    def _ours(self, frames: list[zmq.Frame]) -> dict[str, Any] | None:
        """Not `Session.deserialize`, which takes a second reading of a message for a replay."""
        parts = [frame.bytes for frame in self._session.feed_identities(frames, copy=False)[1][:5]]
        if len(parts) < 5 or self._comm_id.encode() not in parts[4]:
            return None
        if not hmac.compare_digest(parts[0], self._session.sign(parts[1:])):
            return None
        content = self._session.unpack(parts[4])
        is_ours = content.get("comm_id") == self._comm_id and content.get("data", {}).get("method") == "custom"
        return dict(content["data"]["content"]) if is_ours else None
