"""Making an engine a rank of a group. These run through an actor's `__ray_call__`, so each takes the actor first."""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import types
from collections.abc import Callable
from typing import Any

from .._api import lifecycle
from .._execution import context, labels, output
from ._roles import Address, loopback_defaults

LOOPBACK = "127.0.0.1"

_held: list[socket.socket] = []


def is_local() -> bool:
    return bool(lifecycle.runtime().description["runtime"] == "local")


def after_import(module: str, adapt: Callable[[types.ModuleType], None]) -> None:
    """A script must be free to set a framework's variables before it is imported, or not to use it at all."""
    if module in sys.modules:
        adapt(sys.modules[module])
    else:
        sys.meta_path.insert(0, output._AfterImport({module: adapt}))


def claim_address(_: object) -> Address:
    """This rank's host, and a port that is held until `join`, so that no other rank gets the same."""
    host = LOOPBACK if is_local() else lifecycle.runtime().description["host"]
    holder = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    holder.bind((host, 0))
    _held.append(holder)
    return Address(host, holder.getsockname()[1], bool(context.place and context.place.gpu_ids))


def join(_: object, variables: dict[str, str], label: str) -> None:
    while _held:
        _held.pop().close()
    os.environ.update(variables)
    if label:
        labels.announce(f"[{label}] ")
    if "MASTER_ADDR" in variables and is_local():
        os.environ.update({**loopback_defaults(), **os.environ})
        after_import("torch.distributed.rendezvous", _keep_store_on_loopback)


def _keep_store_on_loopback(rendezvous: Any) -> None:
    """Rank 0's store listens on all interfaces, unless it is handed a socket."""
    make = rendezvous.TCPStore

    def make_on_loopback(*args: Any, **options: Any) -> Any:
        if options.get("is_master") and options.get("host_name") in (LOOPBACK, "localhost"):
            with contextlib.suppress(OSError):  # an earlier store has the port, and torch will share that one
                options["master_listen_fd"] = socket.create_server((LOOPBACK, options["port"])).detach()
        return make(*args, **options)

    rendezvous.TCPStore = make_on_loopback
