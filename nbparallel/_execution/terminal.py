"""Running a `!` line as a kernel does: on a terminal, where errors and output are one stream.

IPython's own way starts a session that outlives a killed engine, and swallows the interrupt of a cancel.
"""

from __future__ import annotations

import codecs
import os
import pty
import select
import shutil
import subprocess
import sys


def run(command: str) -> int:
    """Returns the exit code, which is below zero for a signal."""
    ours, its = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal:
        try:
            shell = shutil.which(os.environ.get("SHELL", "sh")) or "sh"
            process = subprocess.Popen([shell, "-c", command], stdin=subprocess.DEVNULL, stdout=its, stderr=its)
        finally:
            os.close(its)
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        try:
            while data := _read(terminal.fileno(), process):
                sys.stdout.write(decode(data))
        except BaseException:
            process.kill()
            raise
        finally:
            code = process.wait()
    return 128 - code if code > 128 else code


def _read(descriptor: int, process: subprocess.Popen[bytes]) -> bytes:
    """Nothing once the command has ended, even if it has left a child that holds the terminal."""
    while True:
        has_ended = process.poll() is not None
        if select.select([descriptor], [], [], 0 if has_ended else 0.05)[0]:
            try:
                return os.read(descriptor, 65536)
            except OSError:  # how Linux says that the other side has closed
                return b""
        if has_ended:
            return b""
