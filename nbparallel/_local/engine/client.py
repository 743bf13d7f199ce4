"""An engine's client. It lends out its CPU while it waits."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable

import zmq

from ..._execution import context
from ...exceptions import NbparallelError
from .. import sockets, wire
from ..client import Client


class _SocketInlet:
    def __init__(self, socket: sockets.Socket) -> None:
        self._socket = socket

    def receive(self, seconds: float) -> list[wire.ToClient]:
        return wire.decode_mail(self._socket.recv()) if self._socket.poll(int(seconds * 1000)) else []

    def close(self) -> None:
        self._socket.close()


class EngineClient(Client):
    def __init__(self, settings: wire.Settings, setup: wire.EngineSetup, journal: int) -> None:
        super().__init__(settings, setup.id, journal)
        self.zmq: zmq.Context[sockets.Socket] = zmq.Context()
        self._main = threading.get_ident()
        self._tokens = itertools.count()

    def _open_inlet(self) -> _SocketInlet:
        return _SocketInlet(sockets.connect(self.zmq, self.settings.address, wire.mail_identity(self.number)))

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
