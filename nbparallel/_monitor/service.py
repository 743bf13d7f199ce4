"""Serves the panel from whichever process hosts the monitor.

The kernel asks through `Runtime.query`. The Jupyter server cannot, so there is also a socket, which it
finds by a link beside the kernel's connection file.
"""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Callable
from typing import Any

import msgspec
import zmq

from .history import History
from .monitor import Monitor, Row

LINK_SUFFIX = ".nbparallel"
_LONGEST_REQUEST = 1 << 16  # bytes


class PanelService:
    """Its host calls `serve` when `fileno` is readable, `tick` a few times a second, and `close` at the end.

    All of those, and `Monitor.answer`, must come from one thread at a time. The callbacks take the id of a
    task or an actor, which may have ended meanwhile. `folder` is private, and short enough for a socket.
    """

    def __init__(
        self, monitor: Monitor, folder: str, cancel: Callable[[int], None], kill: Callable[[int], None]
    ) -> None:
        self._monitor, self._cancel, self._kill = monitor, cancel, kill
        self._history = History(monitor.present.gpus)
        self._path, self._link = os.path.join(folder, "panel"), ""
        self._socket: zmq.Socket[bytes] = zmq.Context().socket(zmq.ROUTER)
        self._socket.maxmsgsize = _LONGEST_REQUEST
        self._socket.bind(f"ipc://{self._path}")
        self.serve()  # the descriptor signals only changes since the last look
        monitor.topics.update(panel=self.answer, advertise=self._advertise)

    def fileno(self) -> int:
        return self._socket.fileno()

    def serve(self) -> None:
        while self._socket.poll(0):
            *route, request = self._socket.recv_multipart()
            self._socket.send_multipart([*route, self.answer(request)])

    def tick(self) -> None:
        self._history.tick()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            if os.readlink(self._link) == self._path:  # a restarted kernel's runtime may have taken it over
                os.unlink(self._link)
        self._socket.context.destroy(linger=0)

    def answer(self, request: bytes) -> bytes:
        """JSON in, JSON out."""
        try:
            return msgspec.json.encode(self._carry_out(msgspec.json.decode(request)))
        except Exception as error:  # a failed report is no reason to lose the runtime
            return msgspec.json.encode({"error": f"The monitor could not answer: {error!r}"})

    def _carry_out(self, request: Any) -> Row:
        return self._monitor.status(100)

    def _advertise(self, connection_file: str) -> None:
        self._link = connection_file + LINK_SUFFIX
        for link in glob.glob(os.path.join(glob.escape(os.path.dirname(self._link)), f"*{LINK_SUFFIX}")):
            if link == self._link or not os.path.exists(link):  # a killed runtime leaves its link dangling
                with contextlib.suppress(OSError):
                    os.unlink(link)
        with contextlib.suppress(OSError):  # then only the sidebar is lost
            os.symlink(self._path, self._link)
