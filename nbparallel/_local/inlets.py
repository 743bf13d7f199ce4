"""Where a mailbox gets its mail. The kernel's comes through a pipe."""

from __future__ import annotations

import itertools
import os
import select
import time
from typing import Protocol

from . import journal, wire


class Inlet(Protocol):
    def receive(self, seconds: float) -> list[wire.ToClient]:
        """Whatever comes first. It may be nothing."""

    def close(self) -> None: ...


class PipeInlet:
    """It spares every round trip the wake-ups of two I/O threads."""

    def __init__(self, descriptor: int) -> None:
        self._reader = journal.Reader(descriptor, wire.decode_mail)
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)

    def receive(self, seconds: float) -> list[wire.ToClient]:
        if self._reader.closed:  # the hub has ended, which the mailbox's next tick will see
            time.sleep(seconds / 10)
        elif self._poll.poll(seconds * 1000):
            return list(itertools.chain.from_iterable(self._reader.read()))
        return []

    def close(self) -> None:
        os.close(self._reader.descriptor)
