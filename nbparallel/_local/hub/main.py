"""The hub process's entry point.

The template is forked from it, so what both need is imported here, once. The rest comes later, in each.
These imports must start no thread and keep no descriptor, since a fork loses the one and the template closes the other.
"""

from __future__ import annotations

import contextlib
import os
import resource

import msgspec
import zmq  # noqa: F401

from ..._execution import garbage, jobs  # noqa: F401
from .. import folders, spawn, wire
from .launcher import Launcher


def main(settings_file: str, kernels_journal: str, kernels_mail: str) -> None:
    with open(settings_file, "rb") as file:
        settings = msgspec.json.decode(file.read(), type=wire.Settings)
    try:
        if not settings.portable:
            spawn.adopt_orphans()
        with contextlib.suppress(ValueError, OSError):
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
        launcher = Launcher(settings_file, settings.import_path, settings.portable)

        from .server import Server

        Server(settings, launcher, int(kernels_journal), int(kernels_mail)).serve()
    finally:
        # While the kernel lives it cleans up, after reading why the hub has failed.
        if os.getppid() != settings.kernel:
            folders.remove(settings.sockets, settings.memory, settings.disk)
    os._exit(0)
