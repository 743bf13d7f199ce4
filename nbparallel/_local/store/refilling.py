"""Filling a reused file through a mapping that is kept for a moment, at the speed of a plain copy."""

from __future__ import annotations

import mmap
import os
import time
from collections.abc import Sequence

from ..._pickling.packed import Chunk

_SMALLEST = 1 << 22  # bytes
_KEPT = 0.5  # seconds; until then the mapping holds the file's memory, even if the hub has deleted it
_mappings: dict[tuple[int, int], tuple[mmap.mmap, float]] = {}  # by device and inode
os.register_at_fork(after_in_child=_mappings.clear)


def refill(descriptor: int, chunks: Sequence[Chunk], size: int) -> bool:
    """False unless the file has all its pages already. A missing one would be SIGBUS on a full tmpfs."""
    if size < _SMALLEST or (file := os.fstat(descriptor)).st_size != size or file.st_blocks * 512 < size:
        return False
    key = file.st_dev, file.st_ino
    mapping, _ = _mappings.pop(key, (None, 0))
    if mapping is None or len(mapping) != size:
        mapping = mmap.mmap(descriptor, size, mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0))
    mapping.seek(0)
    for chunk in chunks:
        mapping.write(chunk)
    _mappings[key] = mapping, time.monotonic() + _KEPT
    return True


def forget_old() -> None:
    for key, (_, until) in list(_mappings.items()):
        if until < time.monotonic():
            _mappings.pop(key, None)
