"""Entries on disk. Any number of processes may share the folder.

    .gitignore
    entries/KEY/VARIANT   an entry. It is renamed into place, and never written again. Its time is that of its last use.
    last/DIGEST           the key of the newest entry of some code, or of some cell, to say what has changed since
    usage                 the bytes in all entries, or more. Whoever changes them holds its lock.
    jobs/                 see `_execution/jobs.py`

An entry of format 1 has four lines, and then chunks, each at a multiple of 64 bytes:

    nbparallel cell cache 1
    an HMAC-SHA256 of the next two lines
    its `Summary`, in JSON
    its `Details`, in JSON
    a pickle of its content, and then that pickle's buffers

A pickle is code. So the signature is made with a secret of the user's, which lies outside the folder, and the chunks'
digests are among what is signed. Nothing is unpickled before both have been checked.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import hmac
import mmap
import os
import pickle
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import xxhash

from ... import _words
from .conditions import Conditions
from .inventory import Uncacheable, digest

FORMAT = 1
_FIRST_LINE = b"nbparallel cell cache %d\n" % FORMAT
_ALIGNMENT = 64
_OUT_OF_BAND = 2048  # bytes
_ABANDONED = 3600  # seconds after which a file that is still being written has lost its writer


class Unusable(Exception):
    """An entry is damaged, or is not this user's, or is of a later format."""


class Summary(msgspec.Struct):
    key: str
    title: str
    seconds: float  # that the run took
    made: float


class Details(msgspec.Struct):
    code: str  # a digest
    inputs: dict[str, str]  # the same, by name
    conditions: Conditions
    remarks: list[str] = []  # for each hit to repeat
    chunks: list[tuple[int, str]] = []  # each one's size and digest


class Row(NamedTuple):
    path: Path
    size: int
    used: float


def _aligned(position: int) -> int:
    return -(-position // _ALIGNMENT) * _ALIGNMENT


def _chunk_digest(number: int, chunk: Any, secret: bytes) -> str:
    """A buffer may have gigabytes, for which SHA-256 is too slow."""
    if number == 0:
        return hashlib.sha256(chunk).hexdigest()
    return xxhash.xxh3_128_hexdigest(chunk, seed=int.from_bytes(hashlib.sha256(secret).digest()[:8], "big"))


def _signature(lines: bytes, secret: bytes) -> bytes:
    return hmac.new(secret, _FIRST_LINE + lines, "sha256").hexdigest().encode() + b"\n"


class Entry:
    """It stays whole while this object lives, even if the file is dropped."""

    def __init__(self, path: Path, secret: bytes) -> None:
        self.path, self._secret = path, secret
        try:
            with path.open("rb") as file:
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        except (OSError, ValueError) as error:
            raise Unusable from error
        first, signature, summary, details = (self._data.readline() for _ in range(4))
        if first != _FIRST_LINE or not hmac.compare_digest(signature, _signature(summary + details, secret)):
            raise Unusable
        self.summary = msgspec.json.decode(summary, type=Summary)
        self.details = msgspec.json.decode(details, type=Details)

    def content(self) -> Any:
        chunks, position = [], self._data.tell()
        for number, (size, expected) in enumerate(self.details.chunks):
            position = _aligned(position) + size
            chunks.append(memoryview(self._data)[position - size : position])
            if _chunk_digest(number, chunks[-1], self._secret) != expected:
                raise Unusable
        return pickle.loads(chunks[0], buffers=chunks[1:])


class Draft:
    """An entry in memory. It still points into the run's values."""

    def __init__(self, summary: Summary, details: Details, content: object, secret: bytes) -> None:
        self.key, self.variant = summary.key, digest(msgspec.json.encode(details.conditions))
        buffers: list[memoryview] = []

        def is_in_band(buffer: pickle.PickleBuffer) -> bool:
            if len(buffer.raw()) >= _OUT_OF_BAND:
                buffers.append(buffer.raw())
            return len(buffer.raw()) < _OUT_OF_BAND

        stream = pickle.dumps(content, 5, buffer_callback=is_in_band)
        self._chunks = [memoryview(stream), *buffers]
        details.chunks = [(len(chunk), _chunk_digest(n, chunk, secret)) for n, chunk in enumerate(self._chunks)]
        lines = msgspec.json.encode(summary) + b"\n" + msgspec.json.encode(details) + b"\n"
        self._head = _FIRST_LINE + _signature(lines, secret) + lines
        self.size = len(self._head)
        for chunk in self._chunks:
            self.size = _aligned(self.size) + len(chunk)

    def write(self, path: Path) -> None:
        """Whole, or not at all."""
        descriptor, part = tempfile.mkstemp(".part", dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                self._write(file)
            os.replace(part, path)
        finally:
            Path(part).unlink(missing_ok=True)

    def _write(self, file: BinaryIO) -> None:
        file.write(self._head)
        for chunk in self._chunks:
            file.write(bytes(_aligned(file.tell()) - file.tell()))
            file.write(chunk)


class Folder(NamedTuple):
    path: Path
    limit: int  # bytes
    secret_file: Path

    @property
    def secret(self) -> bytes:
        return self.secret_file.read_bytes()

    def create(self) -> None:
        for part in ("entries", "last"):
            (self.path / part).mkdir(parents=True, exist_ok=True)
        if not (ignore := self.path / ".gitignore").exists():
            ignore.write_text("*\n")

    # Reading

    def variants(self, key: str) -> list[Path]:
        """The most recently used first."""
        return [row.path for row in self._rows(f"{key}/*")]

    def rows(self) -> list[Row]:
        """The same, of all keys."""
        return self._rows("*/*")

    def _rows(self, pattern: str) -> list[Row]:
        rows = []
        with contextlib.suppress(OSError):
            for path in (self.path / "entries").glob(pattern):
                with contextlib.suppress(OSError):
                    if not path.suffix:
                        rows.append(Row(path, (status := path.stat()).st_size, status.st_mtime_ns / 1e9))
        return sorted(rows, key=lambda row: -row.used)

    def newest_key(self, label: str) -> str:
        try:
            return (self.path / "last" / digest(label)).read_bytes().decode("ascii")
        except (OSError, ValueError):
            return ""

    # Changing

    def note_use(self, entry: Path, labels: list[str]) -> None:
        with contextlib.suppress(OSError):
            os.utime(entry, ns=(time.time_ns(),) * 2)  # the file system's own clock is coarser
            for label in labels:
                (self.path / "last" / digest(label)).write_text(entry.parent.name)

    def add(self, draft: Draft, written: Path | None = None) -> Path:
        """`written` is a file that has the draft already."""
        if draft.size > self.limit:
            raise Uncacheable(f"its {_words.size(draft.size)} are over the limit of {_words.size(self.limit)}")
        self.create()
        path = self.path / "entries" / draft.key / draft.variant
        arriving = self.path / "entries" / f"{os.urandom(8).hex()}.part"
        try:
            if written is None:
                draft.write(arriving)
            else:
                os.link(written, arriving)
            with self._usage() as usage:
                before = usage.read()
                used = int(before) if before.isdigit() else self.limit
                if used + draft.size > self.limit:
                    used = self._make_room(draft.size)
                usage.truncate(0)
                usage.write(b"%d" % (used + draft.size))
                path.parent.mkdir(exist_ok=True)
                os.replace(arriving, path)
        finally:
            arriving.unlink(missing_ok=True)
        return path

    @contextlib.contextmanager
    def _usage(self) -> Iterator[BinaryIO]:
        with (self.path / "usage").open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            yield file

    def _make_room(self, size: int) -> int:
        """Returns the bytes that are left in use."""
        for part in (self.path / "entries").glob("*.part"):
            with contextlib.suppress(OSError):
                if time.time() - part.stat().st_mtime > _ABANDONED:
                    part.unlink()
        rows = self.rows()
        used = sum(row.size for row in rows)
        while rows and used + size > self.limit:
            used -= rows[-1].size
            _remove(rows.pop().path)
        return used

    def drop(self, entries: list[Path]) -> None:
        with self._usage():
            for entry in entries:
                _remove(entry)

    def clear(self) -> None:
        if self.path.is_dir():
            with self._usage() as usage:
                usage.truncate(0)
                for part in ("entries", "last"):
                    shutil.rmtree(self.path / part, ignore_errors=True)


def _remove(entry: Path) -> None:
    entry.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # it has other variants
        entry.parent.rmdir()
