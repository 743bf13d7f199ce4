"""The pipes between the hub and one engine.

Work reaches an engine over ZeroMQ. These pipes do what a socket cannot:

journal   Everything that the engine says; see journal.py.
tickets   The engine reads one before each queued task. The hub takes back the rest by reading them.
cancels   The id of the task that a SIGINT is meant for.
out, err  Descriptors 1 and 2. The engine ends a task only once they are empty, so that whatever the
          hub finds in them belongs to the running task.
lifeline  Never written. The engine's process group is killed when the hub's end closes.
"""

from __future__ import annotations

import os
import struct
from typing import NamedTuple

from .journal import create as create_journal

_TICKET_TYPE = "I"
TICKET = struct.Struct(f"={_TICKET_TYPE}")
TASK_ID = struct.Struct("=Q")
_LARGEST_READ = 64 * 1024


class EngineEnds(NamedTuple):
    journal: int
    tickets: int
    cancels: int
    out: int
    err: int
    out_reader: int  # only to see whether anything is unread
    err_reader: int
    lifeline: int


class HubEnds(NamedTuple):
    journal: int
    tickets: int
    tickets_reader: int
    cancels: int
    out: int
    err: int
    lifeline: int


def create() -> tuple[HubEnds, EngineEnds]:
    pairs: list[tuple[int, int]] = []
    try:
        pairs.append(create_journal())
        pairs.extend(os.pipe() for _ in range(5))
    except OSError:
        close([descriptor for pair in pairs for descriptor in pair])
        raise
    journal, tickets, cancels, out, err, lifeline = pairs
    for descriptor in (*tickets, *cancels, out[0], err[0]):
        os.set_blocking(descriptor, False)
    return (
        HubEnds(journal[0], tickets[1], tickets[0], cancels[1], out[0], err[0], lifeline[1]),
        EngineEnds(journal[1], tickets[0], cancels[0], out[1], err[1], out[0], err[0], lifeline[0]),
    )


def pack_tickets(tickets: list[int]) -> bytes:
    return struct.pack(f"={len(tickets)}{_TICKET_TYPE}", *tickets)


def close(descriptors: list[int] | tuple[int, ...] | set[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def read_available(descriptor: int) -> bytes | None:
    """None if nothing is there now; empty once nothing can come."""
    try:
        return os.read(descriptor, _LARGEST_READ)
    except BlockingIOError:
        return None
