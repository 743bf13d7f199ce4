"""Reading a store file without copying it."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os

_MAP_FIXED = 0x10
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_void_p
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]


class _View(mmap.mmap):
    keeps: object  # the ref, so that a value counts as held while an array looks at it


def map_private(path: str, keeps: object) -> memoryview:
    """A writable view whose writes nobody else sees.

    The shared lock lasts as long as the mapping, across close and fork, and tells the hub not to
    reuse the file. Mapping over an anonymous map means that no descriptor stays open.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        size = os.fstat(descriptor).st_size
        view = _View(-1, size, flags=mmap.MAP_PRIVATE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(view))
        access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
        if _libc.mmap(address, size, access, flags, descriptor, 0) != address:
            raise OSError(ctypes.get_errno(), f"Cannot map a stored value: {os.strerror(ctypes.get_errno())}")
    finally:
        os.close(descriptor)
    view.keeps = keeps
    return memoryview(view)
