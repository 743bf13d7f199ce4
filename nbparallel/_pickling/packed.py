"""A pickled value."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from typing import Any, SupportsIndex

import xxhash

from .._refs import ObjectRef
from .packages import package_of

Chunk = bytes | bytearray | memoryview


class Packed:
    """A pickle stream in chunks, its out-of-band buffers, and the refs inside it.

    Fresh from the pickler it still points into the value's memory, so store it before the value can
    change. It can be an argument or a result itself, which leaves the unpickling to its receiver.
    """

    __slots__ = ("buffers", "classes", "generators", "in_band", "refs", "stream", "summary")

    def __init__(self, stream: Sequence[Chunk], buffers: Sequence[Chunk] = (), refs: Sequence[ObjectRef] = ()) -> None:
        self.stream = stream
        self.buffers = buffers
        self.refs = refs
        self.summary = ""
        self.in_band = False  # it takes no room in the store, whatever its size
        self.classes: tuple[type, ...] = ()  # those pickled by value
        self.generators: Sequence[object] = ()  # the random generators that were copied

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


def summarize(value: object) -> str:
    """The type and shape, found without running the value's own code."""
    kind = type(value)
    if isinstance(value, list | tuple | dict | set | bytes | str) and kind.__module__ == "builtins":
        return f"{kind.__name__} ({len(value)})"
    if package_of(kind) in ("numpy", "pandas", "torch", "scipy", "pyarrow"):
        shape = getattr(value, "shape", None)
        if isinstance(shape, tuple) and shape:
            dtype = vars(kind).get("dtype") or kind.__name__ == "Tensor"
            return f"{kind.__name__} {tuple(shape)} {getattr(value, 'dtype', '') if dtype else ''}".rstrip()
    return kind.__name__
