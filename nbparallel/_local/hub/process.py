"""The hub's end of one engine process."""

from __future__ import annotations

import codecs
import contextlib
import os
import signal

from ..._hardware.limits import out_of_memory_kills
from .. import journal, pipes, spawn, wire
from .state import Death

_LAST_OUTPUT = 1000  # characters


class EngineProcess:
    def __init__(self, engine_id: int, ends: pipes.HubEnds) -> None:
        self.id = engine_id
        self.ends = ends
        self.pid = 0  # until it says
        self.killed = False
        self.journal = journal.Reader(ends.journal, wire.decode_entry)
        self.outbox: list[wire.ToEngine] = []
        self.origin = 0  # of its latest task, for output that comes between tasks
        self._last_output = 0, ""  # the task, and its text
        self._decoders = {d: codecs.getincrementaldecoder("utf-8")("replace") for d in (ends.out, ends.err)}
        self._kills_at_start = out_of_memory_kills()

    def read_output(self, descriptor: int) -> str | None:
        """None once the pipe has closed."""
        data = pipes.read_available(descriptor)
        return None if data == b"" else self._decoders[descriptor].decode(data or b"")

    def remember_output(self, task: int, text: str) -> None:
        earlier = self._last_output[1] if self._last_output[0] == task else ""
        self._last_output = task, (earlier + text[-_LAST_OUTPUT:])[-_LAST_OUTPUT:]

    def issue_tickets(self) -> None:
        tickets: list[int] = []
        for message in self.outbox:
            if type(message) is wire.Run and message.ticket:
                tickets.append(message.ticket)
            elif type(message) is wire.Row:
                tickets += message.tickets()
        if tickets:
            os.write(self.ends.tickets, pipes.pack_tickets(tickets))

    def take_back_tickets(self) -> set[int]:
        return {t for (t,) in pipes.TICKET.iter_unpack(pipes.read_available(self.ends.tickets_reader) or b"")}

    def interrupt(self, task: int) -> None:
        with contextlib.suppress(BrokenPipeError, BlockingIOError):  # it is dead, or deaf
            os.write(self.ends.cancels, pipes.TASK_ID.pack(task))
        if self.pid:
            spawn.kill(self.pid, signal.SIGINT)

    def kill(self) -> None:
        self.killed = True
        if self.pid:
            spawn.kill(self.pid)
            spawn.kill(-self.pid)

    def death(self, status: int | None, running: int) -> Death:
        """`status` is from `waitpid`; None if there never was a process."""
        task, text = self._last_output
        last = text.strip() if task in (running, 0) else ""
        if status is None:
            return Death("could not start", last)
        code = os.waitstatus_to_exitcode(status)
        if code >= 0:
            return Death(f"exited with code {code}", last)
        if -code == signal.SIGKILL and not self.killed and out_of_memory_kills() > self._kills_at_start:
            return Death("ran out of memory, and was killed by the system (SIGKILL)", last, out_of_memory=True)
        name = signal.Signals(-code).name if -code in list(signal.Signals) else f"signal {-code}"
        hint = ", so it most likely ran out of memory" if -code == signal.SIGKILL and not self.killed else ""
        return Death(f"was killed by {name}{hint}", last)
