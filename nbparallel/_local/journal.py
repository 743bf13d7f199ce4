"""Messages in a pipe: each client's to the hub, and the hub's to the kernel.

A write to a pipe has left the process when it returns, so a crash loses no result and a C call strands no
task. It wakes no thread but the hub's, which reads many messages with one call.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import struct
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

_T = TypeVar("_T")
_LENGTH = struct.Struct("=Q")  # before each message
_CAPACITY = 256 * 1024
_LARGEST_READ = 64 * 1024  # for a larger buffer, each read would map and unmap memory


def create() -> tuple[int, int]:
    """The reader's end, and the writer's."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with contextlib.suppress(OSError, AttributeError):
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, _CAPACITY)
    return reader, writer


class Writer:
    """For one thread at a time. If Stop cuts a message short, the next write completes it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.unfinished: deque[tuple[memoryview, list[int]]] = deque()  # each with the sizes written so far
        self._finishing = False

    def write(self, frame: bytes) -> None:
        data = _LENGTH.pack(len(frame)) + frame
        if len(data) <= select.PIPE_BUF and not self.unfinished:
            os.write(self.descriptor, data)  # all or nothing
            return
        self.unfinished.append((memoryview(data), []))
        if not self._finishing:  # or else this is a finalizer or a signal handler, inside the loop below
            try:
                self._finishing = True
                self._finish()
            finally:
                self._finishing = False

    def _finish(self) -> None:
        while self.unfinished:
            data, written = self.unfinished[0]
            while rest := data[sum(written) :]:
                # The size goes into the list without a step of Python, at which Stop could lose it.
                written.extend(map(os.write, [self.descriptor], [rest]))
            self.unfinished.popleft()

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)


class Outbox:
    """The hub's writer. It never waits, since its reader may be in a C call."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.backlog = bytearray()

    def write(self, frame: bytes) -> None:
        self.backlog += _LENGTH.pack(len(frame))
        self.backlog += frame
        self.flush()

    def flush(self) -> None:
        try:
            del self.backlog[: os.write(self.descriptor, self.backlog)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.backlog.clear()

    def drain(self, patience: int) -> None:
        """Until the reader has taken nothing for that many milliseconds."""
        poll = select.poll()
        poll.register(self.descriptor, select.POLLOUT)
        while self.backlog and poll.poll(patience):
            self.flush()


class Reader(Generic[_T]):
    def __init__(self, descriptor: int, decode: Callable[[bytearray], _T]) -> None:
        self.descriptor, self._decode = descriptor, decode
        self.closed = False  # nothing more can come
        self._unparsed = bytearray()

    def read(self, most: int | None = None) -> list[_T]:
        """All that was in the pipe at the call, or else what is in `most` bytes."""
        self._take(most or _CAPACITY)
        buffer, header, length_at = self._unparsed, _LENGTH.size, _LENGTH.unpack_from
        frames, end, size = [], 0, len(buffer)
        while (start := end + header) <= size and (stop := start + length_at(buffer, end)[0]) <= size:
            frames.append(buffer[start:stop])
            end = stop
        del buffer[:end]
        return list(map(self._decode, frames))

    def _take(self, most: int) -> None:
        try:
            while most:
                data = os.read(self.descriptor, min(most, _LARGEST_READ))
                self._unparsed += data
                self.closed = not data
                most = most - len(data) if len(data) == _LARGEST_READ else 0
        except BlockingIOError:
            pass
