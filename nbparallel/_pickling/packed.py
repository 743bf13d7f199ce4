"""A pickled value."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from typing import Any, SupportsIndex

import xxhash
from msgspec import Struct

from .._refs import ObjectRef

Chunk = bytes | bytearray | memoryview


class Packed(Struct, eq=False):
    """A pickle stream in chunks, its out-of-band buffers, and the refs inside it.

    Fresh from the pickler it still points into the value's memory, so store it before the value can
    change. It can be an argument or a result itself, which leaves the unpickling to its receiver.
    """

    stream: Sequence[Chunk]
    buffers: Sequence[Chunk] = ()
    refs: Sequence[ObjectRef] = ()
    summary: str = ""
    in_band: bool = False  # it takes no room in the store, whatever its size
    classes: tuple[type, ...] = ()  # those pickled by value
    generators: Sequence[object] = ()  # the random generators that were copied

    __repr__ = object.__repr__  # a Struct's would spell out every byte

    @property
    def size(self) -> int:
        return sum(map(len, self.stream)) + sum(map(len, self.buffers))

    def joined(self) -> Chunk:
        return self.stream[0] if len(self.stream) == 1 else b"".join(self.stream)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        stream = [pickle.PickleBuffer(self.joined())]
        return Packed, (stream, [pickle.PickleBuffer(b) for b in self.buffers], list(self.refs))


def digest(*groups: Sequence[Chunk]) -> bytes:
    state = xxhash.xxh3_128()
    for chunks in groups:
        for chunk in chunks:
            state.update(chunk)
    return state.digest()


def from_bytes(data: bytes) -> Any:
    """The value that `to_bytes` was given."""
    stream, buffers = pickle.loads(data)
    return pickle.loads(stream, buffers=buffers)
