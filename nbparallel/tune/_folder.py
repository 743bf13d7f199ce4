"""A search's folder: its header and its lock. docs/tuning.md states the format, which is kept for good."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import re
import secrets
import shutil
import socket
from pathlib import Path
from typing import Any

import msgspec

from . import _files

FORMAT = 1
HEADER_FILE, LOCK_FILE = "search.json", ".lock"
_TRIAL = re.compile(r"trial_([0-9]{5,})")


class Header(msgspec.Struct, kw_only=True):
    """Keys that it does not know are ignored, so later releases may add some within this format."""

    format: int = FORMAT
    seed: int
    metric: str | None = None
    mode: str | None = None
    num_trials: int = 0
    trainable: str = ""
    python: str = ""
    space: dict[str, str] = {}  # for people
    needs: list[str] = []  # the metrics that stopping and searching depend on
    digests: dict[str, dict[str, str]] = {}


def read_header(folder: Path) -> Header:
    path = folder / HEADER_FILE
    try:
        fields = _files.read_json(path)
    except ValueError as error:
        raise ValueError(f"{error}, so the search cannot be opened.") from None
    version = fields.get("format")
    if type(version) is int and version > FORMAT:
        raise ValueError(f"{folder} is in format {version}, and this release reads up to {FORMAT}. Upgrade nbparallel.")
    try:
        return msgspec.convert({"format": None, **fields}, Header)
    except msgspec.ValidationError as error:
        raise ValueError(f"{path} is damaged ({error}), so the search cannot be opened.") from None


def write_header(folder: Path, header: Header) -> None:
    _files.replace(folder / HEADER_FILE, _files.to_json(msgspec.to_builtins(header)))


def trial_folder(folder: Path, index: int) -> Path:
    return folder / f"trial_{index:05}"


def index_of(trial: Path) -> int | None:
    match = _TRIAL.fullmatch(trial.name)
    return int(match[1]) if match else None


def trial_folders(folder: Path) -> dict[int, Path]:
    found = ((index_of(entry), entry) for entry in folder.iterdir() if entry.is_dir())
    return dict(sorted((index, entry) for index, entry in found if index is not None))


def remove_trials(folder: Path) -> None:
    for path in trial_folders(folder).values():
        shutil.rmtree(path)


def _later_searches(folder: Path) -> dict[int, Path]:
    """Those that a Tuner began under the folder's name, once it was taken."""
    pattern = re.compile(rf"{re.escape(folder.name)}_([0-9]+)")
    matches = (pattern.fullmatch(entry.name) for entry in folder.glob("*") if (entry / HEADER_FILE).is_file())
    return {int(match[1]): folder / match[0] for match in matches if match}


def latest_in(folder: Path) -> Path:
    later = _later_searches(folder)
    return later[max(later)] if later else folder


def claim_next(folder: Path) -> Path:
    return claim(folder, folder.name, attempt=max(_later_searches(folder), default=1) + 1)


def claim(parent: Path, name: str, attempt: int = 1) -> Path:
    """A new folder, with a number after the name if that is taken."""
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        with contextlib.suppress(FileExistsError):
            (folder := parent / (name if attempt == 1 else f"{name}_{attempt}")).mkdir()
            return folder
        attempt += 1


_held: set[Lock] = set()


class Lock:
    """The sole right to write a folder. The system takes it back from a kernel that is killed."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
        if names and HEADER_FILE not in names and not (folder / HEADER_FILE).exists():
            raise FileExistsError(
                f"{folder} holds other files, such as {names[0]}, and no search. Choose another name."
            )
        self.token = f"process {os.getpid()} on {socket.gethostname()}\n{secrets.token_hex(8)}\n"
        self._file: Any = open(folder / LOCK_FILE, "a+")  # noqa: SIM115
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                with self._file:
                    raise _in_use(folder, (folder / LOCK_FILE).read_text().partition("\n")[0]) from None
            _files.warn(f"{folder} cannot be locked ({error.strerror}). Take care that no other search writes it.")
        self._file.truncate(0)
        self._file.write(self.token)
        self._file.flush()
        _held.add(self)

    def release(self) -> None:
        _held.discard(self)
        self._file.close()


def _in_use(folder: Path, holder: str) -> RuntimeError:
    if holder.startswith(f"process {os.getpid()} "):
        advice = f"in this kernel. Wait for it, end it with tune.load({str(folder)!r}).stop()"
    else:
        advice = f"in {holder or 'another process'}. Wait for it, stop it there"
    return RuntimeError(f"Another search is already running in {folder}, {advice}, or choose another name.")


def _disown() -> None:
    """A forked child, such as a data loader's, would keep the lock after the kernel has let go."""
    for lock in list(_held):
        lock.release()


os.register_at_fork(after_in_child=_disown)
