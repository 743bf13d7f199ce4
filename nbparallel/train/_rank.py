"""Making an engine a rank of a group. These run through an actor's `__ray_call__`, so each takes the actor first."""

from __future__ import annotations

import contextlib
import os
import socket
from typing import Any

from .._api import lifecycle
from .._execution import context, labels
from .._execution.imports import after_import
from ._roles import Address, Meeting, Role, loopback_defaults

LOOPBACK = "127.0.0.1"

_held: list[socket.socket] = []


def is_local() -> bool:
    return bool(lifecycle.runtime().description["runtime"] == "local")


def claim_address(_: object) -> Address:
    """This rank's host, and a port that is held until `join`, so that no other rank gets the same."""
    host = LOOPBACK if is_local() else lifecycle.runtime().description["host"]
    holder = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    holder.bind((host, 0))
    _held.append(holder)
    return Address(host, holder.getsockname()[1], bool(context.place and context.place.gpu_ids))


def label(_: object, role: Role) -> None:
    labels.announce(f"[{role}] ")


def join(_: object, meeting: Meeting, role: Role, *addresses: Address) -> None:
    while _held:
        _held.pop().close()
    os.environ.update(meeting.variables(role, addresses))
    if not role.job and is_local():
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
