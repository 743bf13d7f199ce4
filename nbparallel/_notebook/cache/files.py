"""The files that a run read and wrote.

An audit hook sees what Python opens and lists. C code passes it by, so strings are taken as *hints* too: any string
among the inputs or in the code that names a file or a folder, and the patterns in the code, such as ".png".

The rules:

- A file that was read must be as it was. If it changed during the run, the run cannot be kept.
- A file that was written must be as the run left it. One that was only appended to must exist.
- A folder that was listed or hinted at must have the same names, but for those that the run made.
- A path in the code that led nowhere must still lead nowhere.
- Installed packages' files, and whatever an import opens, are left to `conditions.py`.
"""

from __future__ import annotations

import contextlib
import fnmatch
import functools
import glob
import itertools
import os
import re
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Set
from typing import Any, NamedTuple

import msgspec
import xxhash

from ..._execution.imports import is_importing
from ..._execution.modules import is_own_file
from ..analysis.file_calls import ANY_FILE, Files
from .inventory import Uncacheable, digest

MOST_FILES = 50_000  # of one folder
_MOST_HASHED = 2 << 30  # bytes; further files are known by their size and times alone
_RECENT = 2 * 10**9  # nanoseconds within which a file system may give two writes the same time
_LONGEST_PATH = 1024
_NO_DATA = (".nbparallel", ".git", ".ipynb_checkpoints", "__pycache__")
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_LIKE_A_PATH = re.compile(r"[^\s:]*(/[^\s:]+|\w\.[A-Za-z]\w{0,9})")
_SUFFIX = re.compile(r"([_-][\w-]*)?(\.[A-Za-z]\w{0,9})+")
_WORD = re.compile(r"""[^\s'"`=,;()<>|{}]+""")  # of a command, or of SQL


class Signature(NamedTuple):
    size: int  # -1 for a folder
    modified: int
    changed: int
    content: str = ""
    is_recent: bool = False  # so equal times prove nothing


class Listing(NamedTuple):
    how: str  # a key of `_LISTERS`
    path: str
    names: str  # a digest
    ignored: list[str]


class FileConditions(msgspec.Struct):
    files: dict[str, Signature | None] = {}
    present: list[str] = []
    listings: list[Listing] = []

    def broken(self) -> Iterator[str]:
        for path, signature in self.files.items():
            if not _matches(path, signature):
                how = "is new" if signature is None else "changed" if os.path.exists(path) else "is gone"
                yield f"{shown(path)} {how}"
        yield from (f"{shown(path)} is gone" for path in self.present if not os.path.exists(path))
        for how, path, names, ignored in self.listings:
            if digest(sorted(_LISTERS[how](path) - set(ignored))) != names:
                yield f"the files in {shown(path)} changed"


def shown(path: str) -> str:
    return "the working folder" if path == os.getcwd() else path.removeprefix(os.path.join(os.getcwd(), ""))


def _signature(path: str) -> Signature | None:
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


def _matches(path: str, then: Signature | None) -> bool:
    now = _signature(path)
    if now is None or then is None or now.size != then.size:
        return now is then
    if now[:3] == then[:3] and not (then.is_recent and then.content):
        return True
    return bool(then.content) and _content(path) == then.content


def _entries(folder: str) -> set[str]:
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


_LISTERS = {"entries": _entries, "tree": _tree, "pattern": _matching}


def _absolute(path: Any) -> str:
    return os.path.abspath(os.path.expanduser(os.fsdecode(path)))


class _Hook:
    """An audit hook cannot be removed, so each process has at most one."""

    def __init__(self) -> None:
        self.watch: FileWatch | None = None
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.watch is not None and event in _EVENTS and not is_importing():
            with contextlib.suppress(TypeError, ValueError, OSError):  # a descriptor, or no path at all
                _EVENTS[event](self.watch, *arguments)


_hook = functools.cache(_Hook)


class FileWatch:
    def __init__(self, visible: Files, mapped: Set[str], ours: Iterable[str]) -> None:
        """`mapped` are files that inputs are windows on. `ours` are folders to leave out."""
        self._visible, self._ours = visible, (*_SYSTEM, *(os.path.join(folder, "") for folder in ours))
        self._written: set[str] = set()
        self._appended: set[str] = set()
        self._listed: dict[str, set[str]] = {}
        self._hinted: dict[str, Signature] = {}  # that exist, as they were then
        self._guessed = set(visible.written)  # that may not
        self._patterns: set[str] = set()
        self._seen: set[str] = set()
        self.unseen: dict[str, None] = {}  # what else it took data from
        self._start = time.time_ns()
        self._hint_at({*visible.read, *visible.written, *mapped})
        self._read: dict[str, Signature | None] = {p: s for p, s in self._hinted.items() if p in visible.read | mapped}

    def hint(self, strings: Set[str], literals: Set[str]) -> None:
        """`literals` are strings in code, or the values of names. They may be commands, or SQL."""
        literals, self._seen = literals - self._seen, self._seen | literals
        words = {word for text in literals for word in (text, *_WORD.findall(text)) if len(word) < _LONGEST_PATH}
        paths, here = set(filter(_LIKE_A_PATH.fullmatch, words)), set(os.listdir())
        texts = itertools.chain(strings, literals, paths)
        self._hint_at({_absolute(t) for t in texts if t in here or (os.sep in t and len(t) < _LONGEST_PATH)})
        self._guessed |= {_absolute(path) for path in paths if "*" not in path}
        self._patterns |= {_absolute(path) for path in paths if "*" in path}
        self._patterns |= {os.path.join(glob.escape(os.getcwd()), f"*{w}") for w in words if _SUFFIX.fullmatch(w)}

    def _hint_at(self, paths: set[str]) -> None:
        new = filter(self._is_data, paths - self._hinted.keys())
        self._hinted.update((path, found) for path in new if (found := _signature(path)) is not None)

    def _is_data(self, path: str) -> bool:
        is_installed = not is_own_file(path) or path.startswith(os.path.join(sys.prefix, "lib", ""))
        return bool(path) and not (is_installed or path.startswith(self._ours) or "__pycache__" in path)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        _hook().watch = self
        try:
            yield
        finally:
            _hook().watch = None

    # Events

    def _opened(self, path: Any, mode: object, flags: int) -> None:
        path, access = _absolute(path), flags & os.O_ACCMODE
        if not self._is_data(path) or path in self._written or os.path.isdir(path):
            return
        if access == os.O_WRONLY and flags & os.O_APPEND:
            self._appended.add(path)
        elif access == os.O_WRONLY or flags & os.O_TRUNC or (flags & os.O_CREAT and not os.path.exists(path)):
            self._wrote(path)
        elif path not in self._read:
            self._read[path] = _signature(path)

    def _wrote(self, path: Any, *_: object) -> None:
        if self._is_data(path := _absolute(path)):
            self._written.add(path)

    def _removed(self, path: Any, folder: int | None) -> None:
        if folder in (None, -1):  # or else the path is relative to a descriptor
            self._wrote(path)

    def _moved(self, source: Any, target: Any, *_: object) -> None:
        self._wrote(source)
        self._wrote(target)

    def _listed_folder(self, path: Any) -> None:
        path = _absolute(path or ".")
        if self._is_data(os.path.join(path, "")) and path not in self._listed:
            self._listed[path] = set()  # since listing it is such an event too
            self._listed[path] = _entries(path)

    def _connected_to_file(self, path: Any) -> None:
        if path not in ("", ":memory:"):
            self._opened(path, None, os.O_RDWR | os.O_CREAT)

    def _ran_program(self, *_: object) -> None:
        self.unseen["a subprocess"] = None

    def _connected(self, *_: object) -> None:
        self.unseen["a server"] = None

    # After the run

    def conditions(self) -> FileConditions:
        self._check_reads()
        guessed = {path: _signature(path) for path in filter(self._is_data, self._guessed)}
        created = {path for path, found in guessed.items() if found is not None and path not in self._hinted}
        made = self._written | self._appended | created
        paths = {*self._read, *self._written, *self._hinted, *guessed}
        listings = []
        for folder, names in self._listed.items():
            own = sorted(path for path in made if os.path.dirname(path) == folder)
            listings.append(Listing("entries", folder, digest(sorted(names - set(own))), own))
        for how, path in self._groups(created, [path for path, found in guessed.items() if found is None]):
            found = _LISTERS[how](path)
            paths |= found
            if not any(each in made or self._is_new(each) for each in found):  # others may add to where it writes
                listings.append(Listing(how, path, digest(sorted(found)), []))
            if len(found) == MOST_FILES:
                self.unseen[f"the files in {shown(path)} beyond the first {MOST_FILES:,}"] = None
        logs = self._appended - self._read.keys() - self._written
        return FileConditions(_signed(paths - logs), sorted(filter(os.path.exists, logs)), listings)

    def _check_reads(self) -> None:
        for path, before in self._read.items():
            if _signature(path) != before:
                raise Uncacheable(f"{shown(path)} changed after it was read")
        for path, before in self._hinted.items():
            is_its_own = path in self._written or path in self._appended or {path, ANY_FILE} & self._visible.written
            if _signature(path) != before and not is_its_own:
                raise Uncacheable(f"{shown(path)} changed while it ran")

    def _is_new(self, path: str) -> bool:
        return (found := _signature(path)) is not None and found.changed >= self._start

    def _groups(self, created: set[str], absent: list[str]) -> Iterator[tuple[str, str]]:
        """The folders and the patterns in which C code may have read any file. "data/img" may begin a name."""
        wide = os.getcwd(), tempfile.gettempdir(), os.path.expanduser("~")
        for folder in sorted({*self._hinted, *created, *map(os.path.dirname, absent)}):
            inside = os.path.join(folder, "")
            is_wide = any(os.path.join(path, "").startswith(inside) for path in wide)
            if os.path.isdir(folder) and self._is_data(inside) and not is_wide:
                yield "tree", folder
        opened = [*self._read, *self._written]
        for pattern in sorted(self._patterns):
            if not fnmatch.filter(opened, pattern):
                yield "pattern", pattern


_EVENTS: dict[str, Any] = {
    "open": FileWatch._opened,
    "os.mkdir": FileWatch._wrote,
    "os.truncate": FileWatch._wrote,
    "os.remove": FileWatch._removed,
    "os.rmdir": FileWatch._removed,
    "os.rename": FileWatch._moved,
    "os.listdir": FileWatch._listed_folder,
    "os.scandir": FileWatch._listed_folder,
    "sqlite3.connect": FileWatch._connected_to_file,
    "subprocess.Popen": FileWatch._ran_program,
    "os.system": FileWatch._ran_program,
    "socket.connect": FileWatch._connected,
}


def _signed(paths: Iterable[str]) -> dict[str, Signature | None]:
    """With their content, smallest first, so that a file which is written anew each time can still be the same."""
    signatures = {path: _signature(path) for path in sorted(paths)}
    room = _MOST_HASHED
    for found, path in sorted((found, path) for path, found in signatures.items() if found and found.size >= 0):
        if (room := room - found.size) < 0:
            break
        is_recent = time.time_ns() - found.changed < _RECENT
        signatures[path] = found._replace(content=_content(path), is_recent=is_recent)
    return signatures
