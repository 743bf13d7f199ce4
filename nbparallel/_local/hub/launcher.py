"""Getting engine processes started: forked by the template, or spawned where fork is unsafe."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import socket
import subprocess
import traceback

from .. import folders, spawn

_ENGINE = "nbparallel._local.engine.main"
_TEMPLATE = "nbparallel._local.engine.template"


def _fork_template(settings_file: str, line: int) -> int:
    """It spares the template the imports that the hub has done, and they share that memory."""
    gc.freeze()  # a collection would otherwise copy the shared pages
    if pid := os.fork():
        return pid
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.closerange(3, line)
        os.closerange(line + 1, 1 + max(map(int, os.listdir("/proc/self/fd"))))
        importlib.import_module(_TEMPLATE).main(settings_file, str(line))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


class Launcher:
    """It is made while the hub has no thread and no socket, so the first template can be a fork of the hub."""

    def __init__(self, settings_file: str, import_path: list[str], portable: bool) -> None:
        self._settings_file, self._import_path, self._portable = settings_file, import_path, portable
        with open(settings_file, "rb") as file:
            self._settings = file.read()
        self.template = 0
        self._line: socket.socket | None = None
        if not portable:
            self._start_template()

    def _spawn(self, module: str, descriptors: tuple[int, ...], *arguments: object) -> int:
        if not os.path.exists(self._settings_file):  # the temporary folder has been cleaned
            folders.make_again(os.path.dirname(self._settings_file))
            with open(self._settings_file, "wb") as file:
                file.write(self._settings)
        command = spawn.command(module, self._import_path, self._settings_file, *arguments, *descriptors)
        process = subprocess.Popen(command, pass_fds=descriptors, stdout=subprocess.DEVNULL)
        process.returncode = 0  # the hub reaps all of its children itself
        return process.pid

    def _start_template(self) -> None:
        is_first = self._line is None
        if self._line is not None:
            self._line.close()
        self._line, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            line = theirs.fileno()
            self.template = _fork_template(self._settings_file, line) if is_first else self._spawn(_TEMPLATE, (line,))

    def launch(self, setup: bytes, descriptors: tuple[int, ...]) -> None:
        """If this comes to nothing, the engine's journal closes with no word in it."""
        if self._line is None:
            self._spawn(_ENGINE, descriptors, setup.hex())
            return
        try:
            socket.send_fds(self._line, [setup], descriptors)
        except ConnectionError:
            self._start_template()
            socket.send_fds(self._line, [setup], descriptors)

    def close(self) -> None:
        if self.template:
            with contextlib.suppress(ChildProcessError):
                if not os.waitpid(self.template, os.WNOHANG)[0]:
                    spawn.kill(self.template)
