"""The panel as a page of its own, for scripts. Whoever knows its address can use it, so that holds a secret."""

from __future__ import annotations

import hmac
import os
import secrets
import socketserver
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from .._monitor.service import LONGEST_REQUEST
from . import reporter

_SCRIPT = Path(__file__).parent / "bundles" / "page.js"
_PAGE = b"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>nbparallel</title>
<link rel="icon" href="data:,">
<body><script type="module" src="page.js"></script></body>
</html>
"""
_POLICY = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:"


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.token, self.pid = secrets.token_urlsafe(24), os.getpid()

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that hangs up is no news for the script's output."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        name = self._name()
        if name == "":
            self._reply(_PAGE, "text/html")
        elif name == "page.js":
            self._reply(_SCRIPT.read_bytes(), "text/javascript")
        else:
            self.send_error(HTTPStatus.FORBIDDEN if name is None else HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self._name() != "ask":
            self.send_error(HTTPStatus.FORBIDDEN)
        elif not length.isdecimal() or int(length) > LONGEST_REQUEST:
            self.send_error(HTTPStatus.BAD_REQUEST)
        else:
            self._reply(reporter.ask(self.rfile.read(int(length))), "application/json")

    def _name(self) -> str | None:
        """What is asked for, or None without the token."""
        token, _, name = self.path.partition("?")[0].removeprefix("/").partition("/")
        return name if hmac.compare_digest(token.encode(), self.server.token.encode()) else None

    def _reply(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


_lock = threading.Lock()
_server: _Server | None = None


def serve() -> str:
    global _server
    with _lock:
        if _server is None or _server.pid != os.getpid():
            _server = _Server()
            threading.Thread(target=_server.serve_forever, args=(60,), name="nbparallel-page", daemon=True).start()
        return f"http://127.0.0.1:{_server.server_address[1]}/{_server.token}/"
