"""What C code and child processes write in an engine."""

from __future__ import annotations

import codecs
import contextlib
import ctypes
import fcntl
import os
import sys
import tempfile
from typing import Literal

_LARGEST_FILE = 1 << 22


class Descriptor:
    """Points a standard descriptor at a nameless file. A pipe would fill up while its writer held the GIL."""

    def __init__(self, stream: Literal["stdout", "stderr"], number: int) -> None:
        self.stream = stream
        with tempfile.TemporaryFile() as file:
            self._file = os.dup(file.fileno())
        fcntl.fcntl(self._file, fcntl.F_SETFL, os.O_APPEND)
        os.dup2(self._file, number)
        self._position = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def read(self) -> str:
        unread = os.lseek(self._file, 0, os.SEEK_END) - self._position
        if unread <= 0:
            return ""
        data = os.pread(self._file, unread, self._position)
        self._position += len(data)
        return self._decoder.decode(data)

    def trim(self) -> None:
        """Between calls, when a write that slips in would belong to none."""
        if self._position > _LARGEST_FILE:
            os.ftruncate(self._file, 0)
            self._position = 0


def capture() -> tuple[Descriptor, Descriptor]:
    with contextlib.suppress(ValueError):  # C would hold its output back, since this is no terminal
        libc, unbuffered = ctypes.CDLL(None), 2
        stream = ctypes.c_void_p.in_dll(libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
        libc.setvbuf(stream, None, unbuffered, 0)
    return Descriptor("stdout", 1), Descriptor("stderr", 2)
