"""What an entry keeps of files and folders, and whether that still holds. `files.py` finds which ones count."""

from __future__ import annotations

import glob
import itertools
import os
import stat
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
import xxhash

from .inventory import digest

MOST_FILES = 50_000  # of one folder
_MOST_HASHED = 2 << 30  # bytes; further files are known by their size and times alone
_RECENT = 2 * 10**9  # nanoseconds within which a file system may give two writes the same time
_NO_DATA = (".nbparallel", ".git", ".ipynb_checkpoints", "__pycache__")


class Signature(NamedTuple):
    size: int  # -1 for a folder
    modified: int
    changed: int
    content: str = ""
    is_recent: bool = False  # so equal times prove nothing


class Listing(NamedTuple):
    how: str  # a key of `LISTERS`
    path: str
    names: str  # a digest
    ignored: list[str]


class FileConditions(msgspec.Struct):
    files: dict[str, Signature | None] = {}
    present: list[str] = []
    listings: list[Listing] = []
    journals: dict[str, str] = {}  # of databases

    def broken(self) -> Iterator[str]:
        for path, signature in self.files.items():
            if not _matches(path, signature):
                how = "is new" if signature is None else "changed" if os.path.exists(path) else "is gone"
                yield f"{shown(path)} {how}"
        yield from (f"{shown(path)} is gone" for path in self.present if not os.path.exists(path))
        yield from (f"{shown(path)} changed" for path, then in self.journals.items() if journal_of(path) != then)
        for how, path, names, ignored in self.listings:
            if digest(sorted(LISTERS[how](path) - set(ignored))) != names:
                yield f"the files in {shown(path)} changed"


def shown(path: str) -> str:
    return "the working folder" if path == os.getcwd() else path.removeprefix(os.path.join(os.getcwd(), ""))


def signature_of(path: str) -> Signature | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return Signature(-1, 0, 0)
    return Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _content(path: str) -> str:
    state = xxhash.xxh3_128()
    try:
        with open(path, "rb") as file:
            while chunk := file.read(1 << 22):
                state.update(chunk)
    except OSError:
        return ""
    return state.hexdigest()


def journal_of(database: str) -> str:
    """SQLite and DuckDB keep the newest rows beside it. Readers make and remove empty journals."""
    paths = f"{database}-wal", f"{database}.wal"
    return "".join(_content(path) for path in paths if (found := signature_of(path)) and found.size > 0)


def _matches(path: str, then: Signature | None) -> bool:
    now = signature_of(path)
    if now is None or then is None or now.size != then.size:
        return now is then
    if now[:3] == then[:3] and not (then.is_recent and then.content):
        return True
    return bool(then.content) and _content(path) == then.content


def entries_of(folder: str) -> set[str]:
    try:
        return {os.path.join(folder, name) for name in os.listdir(folder) if name not in _NO_DATA}
    except OSError:
        return set()


def _tree(folder: str) -> set[str]:
    def paths() -> Iterator[str]:
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if name not in _NO_DATA)
            yield from (os.path.join(parent, name) for name in sorted(names))

    return set(itertools.islice(paths(), MOST_FILES))


def _matching(pattern: str) -> set[str]:
    return set(itertools.islice(glob.iglob(pattern, recursive=True), MOST_FILES))


LISTERS = {"entries": entries_of, "tree": _tree, "pattern": _matching}


def signed(paths: Iterable[str]) -> dict[str, Signature | None]:
    """With their content, smallest first, so that a file which is written anew each time can still be the same."""
    signatures = {path: signature_of(path) for path in sorted(paths)}
    room = _MOST_HASHED
    for found, path in sorted((found, path) for path, found in signatures.items() if found and found.size >= 0):
        if (room := room - found.size) < 0:
            break
        is_recent = time.time_ns() - found.changed < _RECENT
        signatures[path] = found._replace(content=_content(path), is_recent=is_recent)
    return signatures
