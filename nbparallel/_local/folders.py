"""The runtime's private folders, and the removal of those that dead runtimes left.

A folder is in use for as long as some process holds a lock on it.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
from typing import NamedTuple

_PREFIX = "nbparallel-"
_SHARED_MEMORY = "/dev/shm"
_LONGEST_SOCKET_PARENT = 70  # a socket's path holds about 104 bytes


class Folders(NamedTuple):
    sockets: str
    memory: str
    disk: str
    locks: list[int]

    def remove(self) -> None:
        remove(self.sockets, self.memory, self.disk)
        while self.locks:
            os.close(self.locks.pop())


def remove(*paths: str) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


def _remove_abandoned(parent: str) -> None:
    for name in os.listdir(parent):
        if name.startswith(_PREFIX):
            with contextlib.suppress(OSError):
                descriptor = os.open(os.path.join(parent, name), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    # The mark tells our folders from a user's that happens to have such a name.
                    if os.lstat(".runtime", dir_fd=descriptor).st_uid == os.getuid():
                        remove(os.path.join(parent, name))
                finally:
                    os.close(descriptor)


def _make(parent: str, locks: list[int]) -> str:
    with contextlib.suppress(OSError):
        _remove_abandoned(parent)
    path = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
    locks.append(_claim(path))
    return path


def _claim(path: str) -> int:
    lock = os.open(path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    os.symlink(tempfile.gettempdir(), os.path.join(path, ".runtime"))  # takes no room on a full disk
    return lock


def make_again(path: str) -> None:
    """If a cleaner has removed it. This process then holds its lock for life."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        os.makedirs(path, 0o700)
        _claim(path)
        return
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        raise PermissionError(f"The runtime's folder {path} was removed, and something else has taken its name.")


def create(portable: bool) -> Folders:
    locks: list[int] = []
    temporary = tempfile.gettempdir()
    sockets = memory = disk = _make(temporary, locks)
    if len(os.fsencode(temporary)) > _LONGEST_SOCKET_PARENT:
        sockets = _make("/tmp", locks)
    if not portable:
        with contextlib.suppress(OSError):
            memory = _make(_SHARED_MEMORY, locks)
    return Folders(sockets, memory, disk, locks)
