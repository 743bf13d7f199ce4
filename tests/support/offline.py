"""Keeping what a test starts on this machine. TensorFlow's servers listen on every interface that they can see."""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import sys
import tempfile
from pathlib import Path

import pytest

_NETWORK = 0x40000000  # CLONE_NEWNET
_SET_FLAGS, _UP = 0x8914, 0x1  # SIOCSIFFLAGS, IFF_UP


@contextlib.contextmanager
def _own_network():
    """Where that is allowed, this thread and all that it starts see no interface but loopback."""
    libc = ctypes.CDLL(None)
    if sys.platform != "linux":
        yield
        return
    with open("/proc/thread-self/ns/net") as before:
        if libc.unshare(_NETWORK):
            yield
            return
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
            yield
        finally:
            assert not libc.setns(before.fileno(), _NETWORK)


@contextlib.contextmanager
def loopback_only():
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch, _own_network():
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks which cloud it is on
        patch.setenv("HOME", os.fspath(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        yield
