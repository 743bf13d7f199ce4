"""What C code and child processes write in an engine, where the hub's pipes do not take it."""

from __future__ import annotations

import codecs
import contextlib
import ctypes
import fcntl
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Literal

_LARGEST_FILE, _LARGEST_READ = 1 << 22, 1 << 16


def file_on_disk() -> IO[bytes]:
    return tempfile.TemporaryFile(buffering=0)


def file_in_memory() -> IO[bytes]:
    """Far quicker to make, where the system has such files."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        return open(os.memfd_create("nbparallel-output"), "r+b", buffering=0)
    return file_on_disk()


class Descriptor:
    """Points a standard descriptor at a nameless file. A pipe would fill up while its writer held the GIL."""

    def __init__(self, stream: Literal["stdout", "stderr"], number: int, file: int) -> None:
        self.stream, self._file = stream, file
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
        os.dup2(file, number)
        self._position = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def has_more(self) -> bool:
        return os.lseek(self._file, 0, os.SEEK_END) > self._position  # quicker than `fstat`

    def read(self) -> Iterator[str]:
        """What has been written up to now, in pieces."""
        end = os.lseek(self._file, 0, os.SEEK_END)
        while self._position < end and (data := os.pread(self._file, _LARGEST_READ, self._position)):
            self._position += len(data)
            yield self._decoder.decode(data)

    def trim(self) -> None:
        """Between calls, when a write that slips in would belong to none."""
        if self._position > _LARGEST_FILE:
            os.ftruncate(self._file, 0)
            self._position = 0


def capture() -> tuple[Descriptor, Descriptor]:
    """Both, for the life of this process."""
    with contextlib.suppress(ValueError):  # C would hold its output back, since this is no terminal
        libc, unbuffered = ctypes.CDLL(None), 2
        stream = ctypes.c_void_p.in_dll(libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
        libc.setvbuf(stream, None, unbuffered, 0)
    with file_on_disk() as out, file_on_disk() as err:
        return Descriptor("stdout", 1, os.dup(out.fileno())), Descriptor("stderr", 2, os.dup(err.fileno()))


@contextlib.contextmanager
def captured(stream: Literal["stdout", "stderr"], number: int, file: IO[bytes]) -> Iterator[Descriptor]:
    """One, for the length of the block. This closes the file."""
    with file:
        original = os.dup(number)
        try:
            yield Descriptor(stream, number, file.fileno())
        finally:
            os.dup2(original, number)
            os.close(original)
