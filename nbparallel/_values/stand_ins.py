"""Arrays that stand for memory on a card.

Finding what overlaps, sending only the part in use, and writing a change back onto the original are all done with
numpy arrays and their addresses. So each storage on a card gets a *space*: as many addresses of this process, with
no memory behind them. An array in a space is a *stand-in*. Its layout is real, and its content is on the card, so
whoever wants that content must ask the space.
"""

from __future__ import annotations

import abc
import bisect
import mmap
import weakref
from typing import Any

from .._threads import new_lock
from .memory import address_of, raw_bytes

_spaces: weakref.WeakValueDictionary[int, Space] = weakref.WeakValueDictionary()  # by start
_starts: list[int] = []  # sorted, with some of spaces that are gone
_lock = new_lock()


class Space(abc.ABC):
    device: str  # its kind, as "cuda"

    def __init__(self, size: int) -> None:
        import numpy

        self._area = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ)
        self.start, self.size = address_of(numpy.frombuffer(self._area, numpy.uint8)), size
        with _lock:
            _spaces[self.start] = self
            low, high = (bisect.bisect_left(_starts, self.start + offset) for offset in (0, size))
            _starts[low:high] = [self.start]
            if len(_starts) > 2 * len(_spaces):
                _starts[:] = sorted(_spaces)

    def whole(self, owner: object) -> Any:
        """A stand-in for all of its bytes, which keeps `owner` alive."""
        return raw_bytes((self, owner), self.start, self.size)

    @abc.abstractmethod
    def read(self, array: Any) -> Any:
        """A stand-in's bytes: as they lie if it is contiguous, and otherwise item by item."""

    @abc.abstractmethod
    def write(self, array: Any, content: Any) -> None:
        """The reverse."""

    @abc.abstractmethod
    def reduce(self, array: Any) -> tuple[Any, tuple[Any, ...]]:
        """How to put a compact copy on a card, and get a stand-in for it."""


def space_of(array: Any) -> Space | None:
    """None for an ordinary array."""
    if not _starts:
        return None
    address = address_of(array)
    with _lock:
        space = _spaces.get(_starts[bisect.bisect_right(_starts, address) - 1])
    return space if space is not None and 0 <= address - space.start < space.size else None
