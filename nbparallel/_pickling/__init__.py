"""Turning values and notebook code into bytes and back, without copying large buffers."""

from .packed import Packed
from .pickler import Pickler, dumps, loads

__all__ = ["Packed", "Pickler", "dumps", "loads"]
