"""The folder in which a kernel leaves its transcripts for the Jupyter server. Both sides are here.

It has a file for each output, named by its number, and an index of the runs. So a change costs only the outputs
that changed. The kernel holds a lock there, by which the server knows whether it still lives.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import marks
from .transcript import Piece

_SUFFIX = ".nbparallel-cells"
_INDEX, _LOCK = "index.json", "lock"


class Shelf:
    def __init__(self, connection_file: str) -> None:
        self._folder = Path(connection_file + _SUFFIX)
        for folder in self._folder.parent.glob(f"*{_SUFFIX}"):  # killed kernels leave theirs
            if folder == self._folder or not folder.with_suffix("").exists():
                shutil.rmtree(folder, ignore_errors=True)
        self._folder.mkdir(mode=0o700)
        self._lock = os.open(self._folder / _LOCK, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.lockf(self._lock, fcntl.LOCK_EX)  # no forked child inherits this kind
        self._written: set[int] = set()
        self.write([], [])

    def write(self, runs: list[dict[str, Any]], pieces: Iterable[Piece]) -> None:
        wanted = {piece.number: piece for piece in pieces}
        for number in wanted.keys() - self._written:
            (self._folder / str(number)).write_bytes(wanted[number].encoded())
            self._written.add(number)
        draft = self._folder / "draft"
        draft.write_text(json.dumps({"kernel": marks.KERNEL, "runs": runs}))
        draft.replace(self._folder / _INDEX)
        for number in self._written - wanted.keys():
            (self._folder / str(number)).unlink(missing_ok=True)
            self._written.remove(number)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def read(connection_file: str, have: set[int], requests: set[str]) -> dict[str, Any]:
    """The index, and those outputs of the runs with these `requests` that the page does not `have`."""
    folder = Path(connection_file + _SUFFIX)
    try:
        index: dict[str, Any] = json.loads((folder / _INDEX).read_bytes())
        is_alive = _is_locked(folder / _LOCK)
    except FileNotFoundError:
        return {"kernel": "", "is_alive": False, "runs": [], "outputs": {}}
    outputs = {}
    for number in {number for run in index["runs"] if run["request"] in requests for number in run["outputs"]} - have:
        with contextlib.suppress(FileNotFoundError):  # it has just been replaced, and the page will ask again
            outputs[number] = json.loads((folder / str(number)).read_bytes())
    return {**index, "is_alive": is_alive, "outputs": outputs}


def _is_locked(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
        return False
