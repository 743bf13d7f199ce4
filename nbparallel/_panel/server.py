"""The extension's routes in the Jupyter server. Neither asks the kernel, so a busy one does not matter."""

from __future__ import annotations

import asyncio
import os
from typing import Any

import msgspec
import zmq
import zmq.asyncio
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from .._monitor.service import LINK_SUFFIX, LONGEST_REQUEST
from .._notebook.transcripts import shelf

_PATIENCE = 10_000  # milliseconds
_LOOK_AGAIN = 250


class _Handler(APIHandler):
    auth_resource = "kernels"
    _track_activity = False  # an open page must not keep an idle server from being culled


class PanelHandler(_Handler):
    """Passes the sidebar's requests on to the monitor."""

    @web.authenticated
    @authorized(action="execute")  # type: ignore[untyped-decorator]
    async def post(self, kernel_id: str) -> None:
        if len(self.request.body) > LONGEST_REQUEST:
            raise web.HTTPError(413, "This is too long for a request of the panel's.")
        if kernel_id not in self.kernel_manager:  # as it is for a moment after a shutdown
            self.finish({})
        elif connection_file := getattr(self.kernel_manager.get_kernel(kernel_id), "connection_file", ""):
            self.finish(await _ask(connection_file + LINK_SUFFIX, self.request.body))
        else:
            self.finish({"error": "This kernel runs on another machine. Use %nbparallel panel in a cell instead."})


class _Wanted(msgspec.Struct):
    requests: set[str] = set()
    have: set[int] = set()


class CellsHandler(_Handler):
    """Gives a page the output that the kernel has kept of its cells."""

    @web.authenticated
    @authorized(action="execute")  # type: ignore[untyped-decorator]
    async def post(self, kernel_id: str) -> None:
        try:
            wanted = msgspec.json.decode(self.request.body, type=_Wanted)
        except msgspec.DecodeError as error:
            raise web.HTTPError(400, "This is no request for cells' output: %s", error) from None
        connection_file = getattr(self.kernel_manager.get_kernel(kernel_id), "connection_file", "")
        if not connection_file:
            raise web.HTTPError(404, "This kernel runs on another machine.")
        self.finish(await asyncio.to_thread(shelf.read, connection_file, wanted.have, wanted.requests))


async def _ask(link: str, request: bytes) -> bytes | dict[str, str]:
    path = os.path.realpath(link)
    if not os.path.exists(path):
        return {}
    with zmq.asyncio.Context.instance().socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(f"ipc://{path}")
        await socket.send(request)
        for _ in range(_PATIENCE // _LOOK_AGAIN):
            if await socket.poll(_LOOK_AGAIN):
                return await socket.recv()
            if not os.path.exists(path):  # the runtime has ended meanwhile
                return {}
    return {"error": "The runtime does not answer."}


def _load_jupyter_server_extension(server: Any) -> None:
    base = url_path_join(server.web_app.settings["base_url"], "nbparallel")
    routes = [(rf"{base}/kernels/([\w-]+)", PanelHandler), (rf"{base}/cells/([\w-]+)", CellsHandler)]
    server.web_app.add_handlers(".*$", routes)
