"""The hub's side of the store: which files exist, who needs them, and which can be used again."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass

_LINGER = 1.0  # seconds for which a freed file is kept, since filling a fresh one costs twice as much
_MOST_HEADROOM = 1 << 30


def headroom(space: os.statvfs_result) -> int:
    """What the store leaves free for others, such as a DataLoader's workers in Docker's 64 MB of shared memory."""
    return min(space.f_blocks * space.f_frsize * 3 // 4, _MOST_HEADROOM)


@dataclass(slots=True)
class _File:
    size: int
    in_memory: bool
    digest: bytes
    users: int = 0


def _is_mapped(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False


class Files:
    """A value goes to memory if it fits under `capacity`, and to disk if not. It never moves."""

    def __init__(self, memory: str, disk: str, capacity: int, reuse: bool) -> None:
        self._folders = {True: memory, False: disk}
        self.capacity = capacity
        self._reuse = reuse
        self._files: dict[str, _File] = {}
        self._by_digest: dict[bytes, str] = {}  # only files that are whole
        self._names = itertools.count()
        self._memory_used = 0
        self.freed: dict[str, float] = {}  # when `sweep` first saw each; 0 before that

    def retain(self, paths: Iterable[str], written: bool) -> None:
        for path in paths:
            if file := self._files.get(path):
                file.users += 1
                self.freed.pop(path, None)
                if written and file.digest:
                    self._by_digest[file.digest] = path

    def release(self, paths: Iterable[str]) -> None:
        for path in paths:
            if file := self._files.get(path):
                file.users -= 1
                if not file.users:
                    self.freed[path] = 0

    def allocate(self, size: int, digest: bytes, on_disk: bool) -> tuple[str, bool]:
        """A path that the caller must retain at once, and whether it already has the content."""
        if digest in self._by_digest:
            return self._by_digest[digest], True
        if on_disk:  # a write has failed, so every byte counts
            for unused in [path for path in self.freed if not _is_mapped(path)]:
                self._delete(unused)
        path = None if on_disk else self._recycled(size, digest)
        in_memory = path is not None or (not on_disk and self._make_room(size))
        path = path or os.path.join(self._folders[in_memory], f"{next(self._names)}.value")
        self._files[path] = _File(size, in_memory, digest)
        self._memory_used += size * in_memory
        return path, False

    def _recycled(self, size: int, digest: bytes) -> str | None:
        for path in itertools.islice(self.freed, 32 if self._reuse else 0):
            file = self._files[path]
            fits = size <= file.size <= 2 * size and file.in_memory
            # A shared file is kept for its content, unless newer shared content wants the room.
            if fits and (not file.digest or (digest and self.freed[path])) and not _is_mapped(path):
                self._forget(path)
                return path
        return None

    def _make_room(self, size: int) -> bool:
        def fits() -> bool:
            try:
                space = os.statvfs(self._folders[True])
            except OSError:
                return False
            return size <= min(self.capacity - self._memory_used, space.f_bavail * space.f_frsize - headroom(space))

        for path in [] if size > self.capacity or fits() else list(self.freed):
            if self._files[path].in_memory and not _is_mapped(path):
                self._delete(path)
                if fits():
                    break
        return fits()

    def sweep(self, now: float) -> None:
        """Delete files that have been free for a while. A mapped one still takes memory, so it counts."""
        for path, since in list(self.freed.items()):
            if not self._files[path].in_memory and not self._files[path].digest:
                self._delete(path)
            elif not since:
                self.freed[path] = now
            elif now - since > _LINGER:
                if _is_mapped(path):
                    self.freed[path] = now
                else:
                    self._delete(path)

    def _forget(self, path: str) -> None:
        file = self._files.pop(path)
        del self.freed[path]
        self._memory_used -= file.size * file.in_memory
        if self._by_digest.get(file.digest) == path:
            del self._by_digest[file.digest]

    def _delete(self, path: str) -> None:
        self._forget(path)
        with contextlib.suppress(OSError):
            os.unlink(path)

    def is_spilled(self, paths: Iterable[str]) -> bool:
        return any(not self._files[path].in_memory for path in paths if path in self._files)

    def usage(self) -> dict[str, int]:
        live = [file for file in self._files.values() if file.users]
        used = sum(file.size for file in live if file.in_memory)
        spilled = sum(file.size for file in live if not file.in_memory)
        return {"capacity": self.capacity, "used": used, "spilled": spilled, "freed": self._memory_used - used}
