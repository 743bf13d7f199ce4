"""The files that a run read and wrote.

An audit hook sees what Python opens and lists, and a wrapper of `os.stat` what it asks about. C code passes both by,
so strings are taken as *hints* too: any string among the inputs or in the code that names a file or a folder, and
the patterns in the code, such as ".png".

The rules:

- A file that was read must be as it was. If it changed during the run, the run cannot be kept.
- A file that was written must be as the run left it. One that was only appended to must exist.
- A folder that was listed or hinted at must have the same names, but for those that the run made.
- A path that it asked about, or that is in the code, must still lead somewhere or still nowhere.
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
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Set
from typing import Any

from ... import _runtime
from ..._execution.errors import is_ours
from ..._execution.imports import is_importing
from ..._own_files import is_own_file
from ..analysis.file_calls import ANY_FILE, Files
from .inventory import digest
from .signatures import (
    LISTERS,
    MOST_FILES,
    FileConditions,
    Listing,
    Signature,
    entries_of,
    journal_of,
    shown,
    signature_of,
    signed,
)

_LONGEST_PATH = 1024
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_LIKE_A_PATH = re.compile(r"[^\s:]*(/[^\s:]+|\w\.[A-Za-z]\w{0,9})")
_SUFFIX = re.compile(r"([_-][\w-]*)?(\.[A-Za-z]\w{0,9})+")
_DATABASE = re.compile(r"\.(db|sqlite3?|duckdb|ddb)$")
_WORD = re.compile(r"""[^\s'"`=,;()<>|{}]+""")  # of a command, or of SQL


def _absolute(path: Any) -> str:
    return os.path.abspath(os.path.expanduser(os.fsdecode(path)))


class _Hook:
    """An audit hook cannot be removed, so each process has at most one."""

    def __init__(self) -> None:
        self.watch: FileWatch | None = None
        sys.addaudithook(self._on_event)
        self.real_stat = real = os.stat

        @functools.wraps(real)
        def stat(path: Any, **options: Any) -> os.stat_result:
            if self.watch is not None and isinstance(path, str | os.PathLike) and options.get("dir_fd") is None:
                self.watch._asked_about(path, sys._getframe(1))
            return real(path, **options)

        self.stat: Any = stat
        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            abilities.update([stat] if real in abilities else [])

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.watch is not None and event in _EVENTS and not is_importing():
            with contextlib.suppress(TypeError, ValueError, OSError):  # a descriptor, or no path at all
                _EVENTS[event](self.watch, *arguments)


_hook = functools.cache(_Hook)


def runtimes_folders() -> list[str]:
    described = _runtime.current.description if _runtime.current else {}
    return [described[name] for name in ("temp_dir", "store_dir") if name in described]


def watch_of_a_task() -> FileWatch:
    return FileWatch(Files(), set(), runtimes_folders())


class FileWatch:
    def __init__(self, visible: Files, mapped: Set[str], ours: Iterable[str]) -> None:
        """`mapped` are files that inputs are windows on. `ours` are folders to leave out."""
        self._visible, self._ours = visible, (*_SYSTEM, *(os.path.join(folder, "") for folder in ours))
        self._written: set[str] = set()
        self._appended: set[str] = set()
        self._writable = {*visible.written, *mapped}
        self._asked: dict[str, bool] = {}  # and whether for more than its existence
        self._suffixes: set[str] = set()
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
        self._suffixes |= {os.path.join(glob.escape(os.getcwd()), f"*{w}") for w in words if _SUFFIX.fullmatch(w)}

    def _hint_at(self, paths: set[str]) -> None:
        new = filter(self._is_data, paths - self._hinted.keys())
        self._hinted.update((path, found) for path in new if (found := signature_of(path)) is not None)

    def _is_data(self, path: str) -> bool:
        is_installed = not is_own_file(path) or path.startswith(os.path.join(sys.prefix, "lib", ""))
        return bool(path) and not (is_installed or path.startswith(self._ours) or "__pycache__" in path)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        hook = _hook()
        try:
            hook.watch, os.stat = self, hook.stat
            yield
        finally:
            hook.watch, os.stat = None, hook.real_stat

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
            self._read[path] = signature_of(path)
        if access != os.O_RDONLY:
            self._writable.add(path)

    def _asked_about(self, path: Any, frame: Any) -> None:
        """A library also asks for a file's time or size, to no effect on the results."""
        while frame.f_code.co_name in ("stat", "getmtime", "getctime", "getsize") and frame.f_back is not None:
            frame = frame.f_back
        if not is_ours(frame.f_code.co_filename) and self._is_data(path := _absolute(path)) and not is_importing():
            self._asked[path] = self._asked.get(path, False) or is_own_file(frame.f_code.co_filename)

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
            self._listed[path] = entries_of(path)

    def _connected_to_file(self, path: Any) -> None:
        if path not in ("", ":memory:"):
            self._opened(path, None, os.O_RDWR | os.O_CREAT)

    def _ran_program(self, *_: object) -> None:
        self.unseen["a subprocess"] = None

    def _connected(self, *_: object) -> None:
        self.unseen["a server"] = None

    # After the run

    def opened(self) -> tuple[set[str], set[str], set[str]]:
        """The files that it has read, written and appended to."""
        return set(self._read), set(itertools.filterfalse(os.path.isdir, self._written)), self._appended

    def take_in(self, other: FileWatch) -> None:
        """What a task of the run has seen."""
        self._read.update((p, s) for p, s in other._read.items() if p not in self._written and p not in self._read)
        self._listed.update((folder, names) for folder, names in other._listed.items() if folder not in self._listed)
        self._asked.update((path, more or self._asked.get(path, False)) for path, more in other._asked.items())
        self._written |= other._written
        self._appended |= other._appended
        self._writable |= other._writable
        self.unseen.update(other.unseen)

    def conditions(self) -> FileConditions:
        guessed = {path: signature_of(path) for path in filter(self._is_data, self._guessed)}
        created = {path for path, found in guessed.items() if found is not None and path not in self._hinted}
        made = self._written | self._appended | created
        paths = {*self._read, *self._written, *self._hinted, *guessed}
        listings = []
        for folder, names in self._listed.items():
            own = sorted(path for path in made if os.path.dirname(path) == folder)
            listings.append(Listing("entries", folder, digest(sorted(names - set(own))), own))
        for how, path in self._groups(created, [path for path, found in guessed.items() if found is None]):
            paths |= (found := LISTERS[how](path))
            own = sorted(each for each in found if each in made or self._is_new(each))
            if not own or path in self._visible.read or path in self._patterns:  # others add to a folder of results
                listings.append(Listing(how, path, digest(sorted(found - set(own))), own))
            if len(found) == MOST_FILES:
                self.unseen[f"{shown(path)} beyond its first {MOST_FILES:,} files"] = None
        present = set(filter(os.path.exists, self._appended.union(self._asked)))
        files = signed(paths - (self._appended - self._read.keys() - self._written))
        files.update(dict.fromkeys(self._asked.keys() - present))
        files.update((path, signature_of(path)) for path, wants_more in self._asked.items() if wants_more)
        by_others = self._changed_reads().keys() - self._written - self._writable
        files.update((path, self._read[path]) for path in sorted(by_others))
        journals = {path: journal_of(path) for path in files if _DATABASE.search(path) or path in self._writable}
        return FileConditions(files, sorted(present - files.keys()), listings, journals)

    def _changed_reads(self) -> dict[str, Signature | None]:
        return {path: before for path, before in self._read.items() if signature_of(path) != before}

    def _is_its_own(self, path: str) -> bool:
        return path in self._written or not self._writable.isdisjoint({path, ANY_FILE})

    def doubts(self) -> Iterator[str]:
        """Why a run on the files as they are now might give another result."""
        yield from (f"{shown(path)} changed after it was read" for path in self._changed_reads())
        for path, before in self._hinted.items():
            if signature_of(path) != before and not self._is_its_own(path):
                yield f"{shown(path)} changed while it ran"

    def unopened(self, texts: Set[str] | None) -> dict[str, int]:
        """The hinted files that it was not seen to use, with when each last changed. Of `texts` only, if given."""
        paths = (
            self._hinted.keys() if texts is None else {_absolute(text) for text in texts if len(text) < _LONGEST_PATH}
        )
        unused = (path for path in paths & self._hinted.keys() if path not in self._read and not self._is_its_own(path))
        return {path: self._hinted[path].changed for path in sorted(unused)}

    def _is_new(self, path: str) -> bool:
        return (found := signature_of(path)) is not None and found.changed >= self._start

    def _groups(self, created: set[str], absent: list[str]) -> Iterator[tuple[str, str]]:
        """The folders and the patterns in which C code may have read any file. "data/img" may begin a name."""
        wide = os.getcwd(), tempfile.gettempdir(), os.path.expanduser("~")
        for folder in sorted({*self._hinted, *created, *map(os.path.dirname, absent)}):
            inside = os.path.join(folder, "")
            is_wide = any(os.path.join(path, "").startswith(inside) for path in wide)
            if os.path.isdir(folder) and self._is_data(inside) and not is_wide:
                yield "tree", folder
        opened = [*self._read, *self._written]
        unexplained = {pattern for pattern in self._suffixes if not fnmatch.filter(opened, pattern)}
        yield from (("pattern", pattern) for pattern in sorted(self._patterns | unexplained))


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
    "os.fork": FileWatch._ran_program,
    "socket.connect": FileWatch._connected,
}
