"""What a Tuner's trial finds round it on the engine: its own working folder, and files that copy its output."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

_FIRST_FOLDER = "TUNE_ORIG_WORKING_DIR"  # Ray's name


@contextlib.contextmanager
def working_in(folder: str) -> Iterator[None]:
    """Modules beside the notebook can still be imported."""
    first, path = os.getcwd(), list(sys.path)
    sys.path[:] = map(os.path.abspath, path)
    os.environ[_FIRST_FOLDER] = first
    os.chdir(folder)
    try:
        yield
    finally:
        sys.path[:] = path
        os.environ.pop(_FIRST_FOLDER, None)
        with contextlib.suppress(FileNotFoundError):
            os.chdir(first)


class _Tee:
    def __init__(self, stream: TextIO, file: TextIO) -> None:
        self._stream, self._file = stream, file

    def write(self, text: str) -> int:
        if not self._file.closed:  # a logging handler may outlive the trial
            self._file.write(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def copying_output(folder: str, names: Sequence[str]) -> Iterator[None]:
    """`names` are those of the files for `sys.stdout` and `sys.stderr`."""
    with contextlib.ExitStack() as stack:
        out, err = (stack.enter_context(Path(folder, name).open("a", 1, "utf-8", "backslashreplace")) for name in names)
        streams: list[Any] = [_Tee(sys.stdout, out), _Tee(sys.stderr, err)]
        with contextlib.redirect_stdout(streams[0]), contextlib.redirect_stderr(streams[1]):
            yield
