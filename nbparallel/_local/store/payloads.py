"""A client's side of the store: pickles into payloads, and back."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
from collections.abc import Callable, Sequence

from ..._pickling.packed import Chunk, Packed, digest
from ...exceptions import ObjectLostError, ObjectStoreFullError
from ..wire import Payload
from .mapping import map_private
from .refilling import refill

INLINE = 128 * 1024  # bytes; a smaller value travels in its message
_ALIGNMENT = 64
_PAGE = 4096  # for large buffers: a copy is three times slower if its target starts just later in a page
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# (sizes and hashes, on disk) -> (path and whether it is already written) for each, and their lease
Allocator = Callable[[list[tuple[int, bytes]], bool], tuple[list[tuple[str, bool]], object]]


class _File:
    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self.size = 0

    def add(self, chunks: Sequence[Chunk]) -> tuple[int, int]:
        size = sum(map(len, chunks))
        padding = -self.size % (_ALIGNMENT if size < 1 << 20 else _PAGE)
        offset = self.size + padding
        self.chunks += [bytes(padding), *chunks]
        self.size = offset + size
        return offset, size

    def write(self, path: str) -> None:
        # With `write`, a full tmpfs is an error. Through a mapping it would be SIGBUS.
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "wb") as file:
            if not refill(file.fileno(), self.chunks, self.size):
                file.writelines(self.chunks)
                file.truncate()


def store(packed: Packed, allocate: Allocator, share: bool) -> tuple[Payload, object]:
    """The payload, and a lease to keep until the hub has been sent it.

    With `share`, each large buffer gets a file of its own, and an equal file is used if there is one.
    """
    first = packed.stream[0]
    if type(first) is bytes and len(first) < INLINE and len(packed.stream) == 1 and not (packed.buffers or packed.refs):
        return Payload(first, packed.summary), None  # as most are
    refs = tuple([ref._id for ref in packed.refs])
    if packed.in_band or packed.size < INLINE:
        return Payload(bytes(packed.joined()), packed.summary, tuple(map(bytes, packed.buffers)), (), refs), None
    return _store_in_files(packed, refs, allocate, share)


def _store_in_files(packed: Packed, refs: tuple[int, ...], allocate: Allocator, share: bool) -> tuple[Payload, object]:
    groups = [packed.stream, *([buffer] for buffer in packed.buffers)]
    sizes = [sum(map(len, chunks)) for chunks in groups]
    apart = [share and size >= INLINE for size in sizes]
    rest = sum(size for size, alone in zip(sizes, apart, strict=True) if not alone)
    files = [_File()] if rest >= INLINE else []
    parts: list[bytes | tuple[int, int, int]] = []
    for chunks, alone in zip(groups, apart, strict=True):
        if alone:
            files.append(_File())
            parts.append((len(files) - 1, *files[-1].add(chunks)))
        else:
            parts.append((0, *files[0].add(chunks)) if rest >= INLINE else b"".join(chunks))
    wanted = [(file.size, digest(file.chunks) if share else b"") for file in files]
    paths, lease = _write(files, wanted, allocate)
    return Payload(parts[0], packed.summary, tuple(parts[1:]), paths, refs), lease


def _write(files: list[_File], wanted: list[tuple[int, bytes]], allocate: Allocator) -> tuple[tuple[str, ...], object]:
    for on_disk in (False, True):
        granted, lease = allocate(wanted, on_disk)
        try:
            for file, (path, written) in zip(files, granted, strict=True):
                if not written:
                    file.write(path)
            return tuple(path for path, _ in granted), lease
        except OSError as error:
            if error.errno not in _FULL:
                raise
            trouble = f"{os.path.dirname(path)} ({error.strerror})"
            with contextlib.suppress(OSError):
                os.unlink(path)
            del lease  # now, or the traceback would keep the files
    raise ObjectStoreFullError(
        f"There is no room for a value of {sum(size for size, _ in wanted):,} bytes: the store is full, and so is "
        f"the disk at {trouble}. Drop refs that you no longer need, or point TMPDIR at a larger disk."
    )


def _aligned_copy(part: bytes) -> memoryview:
    """JAX and TensorFlow copy an array that starts anywhere else."""
    room = bytearray(len(part) + _ALIGNMENT)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(room)) % _ALIGNMENT
    view = memoryview(room)[start : start + len(part)]
    view[:] = part
    return view


def fetch(payload: Payload, keeps: object = None) -> Packed:
    """The pickle, with buffers that are writable and private to this one reading."""
    if not payload.buffers and isinstance(payload.stream, bytes):
        return Packed((payload.stream,))
    try:
        views = [map_private(path, keeps) for path in payload.files]
    except FileNotFoundError as error:
        raise ObjectLostError(f"A stored value's file has been deleted: {error.filename}") from None
    stream, *buffers = (
        _aligned_copy(part) if isinstance(part, bytes) else views[part[0]][part[1] : part[1] + part[2]]
        for part in (payload.stream, *payload.buffers)
    )
    return Packed((stream,), buffers)
