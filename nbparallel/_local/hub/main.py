"""The hub process's entry point."""

from __future__ import annotations

import contextlib
import json
import os
import resource

from .. import spawn
from .launcher import Launcher


def main(settings_file: str, kernels_journal: str, kernels_mail: str) -> None:
    with open(settings_file, "rb") as file:
        text = file.read()
    early = json.loads(text)
    try:
        if not early["portable"]:
            spawn.adopt_orphans()
        with contextlib.suppress(ValueError, OSError):
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
        launcher = Launcher(settings_file, early["import_path"], early["portable"])

        import msgspec

        from ..wire import Settings
        from .server import Server

        settings = msgspec.json.decode(text, type=Settings)
        Server(settings, launcher, int(kernels_journal), int(kernels_mail)).serve()
    finally:
        # While the kernel lives it cleans up, after reading why the hub has failed.
        if os.getppid() != early["kernel"]:
            from .. import folders

            folders.remove(early["sockets"], early["memory"], early["disk"])
    os._exit(0)
