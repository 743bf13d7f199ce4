"""Pickles in the form that Ray carries, and the slots that stand behind refs."""

from __future__ import annotations

import pickle
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ray

from .._pickling import Packed
from .._pickling.packed import Chunk, digest
from .._refs import ObjectRef
from . import wire

INLINE = 64 * 1024  # bytes; Ray puts what is over 100 kB into its store


class Bundle(NamedTuple):
    """A value that is large, or has refs inside. Ray sees those, and so counts them."""

    content: bytes
    parts: list[Any]  # of a large value: its stream and buffers, which Ray does not copy
    slots: list[Slot]


Stored = bytes | Bundle  # bytes are a `wire.Content`
NONE = wire.encode(wire.Content(stream=pickle.dumps(None)))


class Slot:
    """What a process knows of one object. A copy goes wherever its ref goes."""

    __slots__ = (
        *("__weakref__", "actor", "callbacks", "data", "id", "index", "internal", "keeps", "methods", "name"),
        *("origin", "outcome", "receipt", "ref", "surroundings", "watched"),
    )

    def __init__(
        self,
        object_id: int,
        name: str = "",
        data: Stored | wire.RayRef = None,
        outcome: wire.Outcome | None = None,
        receipt: wire.RayRef = None,
        index: int = 0,
        actor: wire.RayActor = None,
    ) -> None:
        self.id, self.name, self.data, self.outcome = object_id, name, data, outcome
        self.receipt, self.index, self.actor = receipt, index, actor
        self.origin = 0
        self.internal = self.watched = False
        self.ref: weakref.ref[ObjectRef] | None = None
        self.callbacks: list[Callable[[], None]] = []
        self.keeps: object = None
        self.methods: dict[object, Any] | None = None
        # The id of those that the actor is known to have loaded. None if it may restart, and so lose them unseen.
        self.surroundings: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        outcome = self.outcome
        receipt = self.receipt if outcome is None else None
        return Slot, (self.id, self.name, self.data, outcome, receipt, self.index, self.actor)

    def as_argument(self) -> Stored | wire.RayRef:
        outcome = self.outcome
        if outcome is not None and outcome.content is not None:
            return outcome.content
        return stored_failure(outcome) if outcome is not None and is_own_error(outcome) else self.data


def is_own_error(outcome: wire.Outcome | wire.Content) -> bool:
    """As opposed to one that a task raised, which has a pickle."""
    return bool(outcome.error) and outcome.error != "TaskError"


def stored_failure(outcome: wire.Outcome) -> bytes:
    return wire.encode(wire.Content(outcome.error, outcome.summary))


def store(packed: Packed, error: str = "", mark: int = 0) -> tuple[Stored, wire.Outcome]:
    """A large value still points into its source's memory, so give it to Ray at once."""
    size, slots = packed.size, [ref._state for ref in packed.refs]
    content, parts = wire.Content(error, packed.summary, mark=mark), []
    if size < INLINE:
        content.stream, content.buffers = bytes(packed.joined()), tuple(map(bytes, packed.buffers))
    else:
        parts = [pickle.PickleBuffer(part) for part in (packed.joined(), *packed.buffers)]
    encoded, outcome = wire.encode(content), wire.Outcome(error, packed.summary, size)
    return Bundle(encoded, parts, slots) if parts or slots else encoded, outcome


def as_bytes(stored: Stored) -> bytes:
    """For where Ray carries nothing else. Refs inside are not kept."""
    if isinstance(stored, bytes):
        return stored
    content = content_of(stored)
    if stored.parts:
        content.stream, content.buffers = bytes(stored.parts[0]), tuple(map(bytes, stored.parts[1:]))
    return wire.encode(content)


def content_of(stored: Stored) -> wire.Content:
    return wire.decode_content(stored if isinstance(stored, bytes) else stored.content)


def fetch(stored: Stored, adopt: Callable[[Slot], ObjectRef]) -> Packed:
    """The pickle, with copies of its buffers: Ray's own are read-only."""
    content = content_of(stored)
    stream, buffers = content.stream, content.buffers
    if isinstance(stored, bytes):
        return Packed((stream,), [bytearray(buffer) for buffer in buffers])
    if stored.parts:
        stream, *buffers = stored.parts  # type: ignore[assignment]
    return Packed((stream,), list(map(writable_copy, buffers)), list(map(adopt, stored.slots)))


def writable_copy(buffer: Any) -> Chunk:
    if memoryview(buffer).nbytes < INLINE:
        return bytearray(buffer)
    import numpy  # its large blocks are huge pages, which fill several times faster

    return numpy.frombuffer(buffer, numpy.uint8).copy().data


class SharedBuffer:
    """A large buffer of some arguments. It is in Ray's store once, for as long as a call holds this."""

    def __init__(self, buffer: Chunk) -> None:
        self.ref = ray.put([pickle.PickleBuffer(buffer)])

    @classmethod
    def of(cls, runtime_id: str, buffer: Chunk) -> SharedBuffer:
        key = runtime_id, digest([buffer])
        return _shared.get(key) or _shared.setdefault(key, cls(buffer))


_shared: weakref.WeakValueDictionary[tuple[str, bytes], SharedBuffer] = weakref.WeakValueDictionary()


def split_arguments(runtime_id: str, packed: Packed) -> tuple[Stored, list[int], Sequence[SharedBuffer]]:
    """The arguments without their large buffers, the places of those, and the buffers."""
    apart = [index for index, buffer in enumerate(packed.buffers) if len(buffer) >= INLINE]
    if not apart:
        return store(packed)[0], apart, ()
    shared = [SharedBuffer.of(runtime_id, packed.buffers[index]) for index in apart]
    rest = [buffer if len(buffer) < INLINE else b"" for buffer in packed.buffers]
    return store(Packed(packed.stream, rest, packed.refs))[0], apart, shared
