"""Open files. One that is only read travels as its path and position. No other can travel."""

from __future__ import annotations

import gc
import io
import os
import pickle
import sys
from typing import Any

from ..library import Library
from ..rules import Hasher, Rules, Snapshot
from ..sentinels import attribute_of


def _position(file: Any) -> int | None:
    try:
        return int(file.tell())
    except OSError:  # in the middle of a `for` loop over text
        return None


def _is_still_at(path: object, file: Any) -> bool:
    return isinstance(path, str) and os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno()))


class File(Rules):
    is_opaque = changes_when_used = True

    def reduce(self, value: Any) -> Any:
        for name in ("stdout", "stderr"):
            if value is getattr(sys, name):
                return attribute_of, ("sys", name)
        if value.closed:
            raise pickle.PicklingError("it is a file that has been closed")
        if value.writable():
            raise pickle.PicklingError("it is a file that is open for writing")
        if not _is_still_at(getattr(value, "name", None), value) or not _is_plain(value):
            raise pickle.PicklingError("it is an open stream that cannot be opened again by its name")
        text = _text_options(value) if isinstance(value, io.TextIOBase) else {}
        return _reopen, (os.path.abspath(value.name), value.name, value.mode, text, self.state(value))

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot(values=value.closed or (_position(value),))

    def state(self, value: Any) -> Any:
        """Its position, or None if it is closed."""
        if value.closed:
            return None
        if (position := _position(value)) is None:
            raise pickle.PicklingError("it is a file that a loop has left at an unknown position")
        return position

    def restore(self, value: Any, state: Any) -> None:
        if state is None:
            value.close()
        elif not value.closed:
            value.seek(state)


def _is_plain(file: Any) -> bool:
    """Not one that decompresses."""
    if isinstance(file, io.TextIOWrapper):
        return type(file.buffer) is io.BufferedReader and type(file.buffer.raw) is io.FileIO
    return type(getattr(file, "raw", file)) is io.FileIO


def _text_options(file: Any) -> dict[str, Any]:
    """A file has no attribute for its `newline`. It holds that string, if it was given one."""
    given = [part for part in gc.get_referents(file) if type(part) is str and part in ("", "\n", "\r", "\r\n")]
    return {"encoding": file.encoding, "errors": file.errors, "newline": given[0] if given else None}


def _reopen(path: str, name: str, mode: str, text: dict[str, Any], position: int) -> Any:
    file = open(name if os.path.abspath(name) == path else path, mode, **text)  # noqa: SIM115
    file.seek(position)
    return file


LIBRARY = Library(dict.fromkeys((io.TextIOWrapper, io.BufferedReader), File()))
