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
_REMEMBERED = 64  # bytes
_REOPENED = "nbparallel: a program has opened /dev/{} anew, so some output may be missing. `>&{}` would keep it all.\n"


def file_on_disk() -> IO[bytes]:
    return tempfile.TemporaryFile(buffering=0)


def file_in_memory() -> IO[bytes]:
    """Far quicker to make, where the system has such files."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        return open(os.memfd_create("nbparallel-output"), "r+b", buffering=0)
    return file_on_disk()


class Descriptor:
    """Points a standard descriptor at a nameless file. A pipe would fill up while its writer held the GIL.

    A program that opens /dev/stdout empties the file. That shows in its end no longer being what was last read.
    """

    def __init__(self, stream: Literal["stdout", "stderr"], number: int, file: int) -> None:
        self.stream, self._number, self._file = stream, number, file
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
        self._begin()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        os.dup2(file, number)

    def _begin(self) -> None:
        """With one zero byte, so that there is something to miss. Made this way, it needs no room on a full disk."""
        os.ftruncate(self._file, 1)
        self._position, self._last, self._was_emptied = 1, b"\0", False

    def has_more(self) -> bool:
        return self._read_again(1) != self._last

    def _read_again(self, more: int) -> bytes:
        return os.pread(self._file, len(self._last) + more, self._position - len(self._last))

    def read(self) -> Iterator[str]:
        """What has been written up to now, in pieces."""
        if self._read_again(0) != self._last:
            is_news, self._was_emptied, self._position, self._last = not self._was_emptied, True, 0, b""
            if is_news:
                yield _REOPENED.format(self.stream, self._number)
        end = os.lseek(self._file, 0, os.SEEK_END)
        while self._position < end and (data := os.pread(self._file, _LARGEST_READ, self._position)):
            self._position, self._last = self._position + len(data), data[-_REMEMBERED:]
            yield self._decoder.decode(data)

    def trim(self) -> None:
        """Between calls, when a write that slips in would belong to none."""
        if self._was_emptied:
            os.ftruncate(self._file, 0)
        if self._was_emptied or self._position > _LARGEST_FILE:
            self._begin()


def unbuffer_c_output() -> None:
    with contextlib.suppress(ValueError):  # C would hold its output back, since this is no terminal
        libc, unbuffered = ctypes.CDLL(None), 2
        stream = ctypes.c_void_p.in_dll(libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
        libc.setvbuf(stream, None, unbuffered, 0)


def capture() -> tuple[Descriptor, Descriptor]:
    """Both, for the life of this process."""
    unbuffer_c_output()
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
