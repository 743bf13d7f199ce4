"""`ObjectRef`, and the part of a runtime that serves refs.

It sits below the API because runtimes make refs and the pickler collects them. It sits below `_runtime` too,
since a call and a pickle are made of refs.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from ._threads import run_soon
from .exceptions import ObjectLostError

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import Future

# "interrupt" raises KeyboardInterrupt in the task, "force" kills its engine, and "escalate" does
# the first and then, unless it is an actor's call, the second.
CancelMode = Literal["interrupt", "escalate", "force"]


class Source(Protocol):
    """The runtime that a ref belongs to, as far as it deals only in refs. `Runtime` has the rest."""

    description: dict[str, Any]  # has "id", "runtime", "resources" and "temp_dir"

    @property
    def ended(self) -> str:
        """Why the runtime can no longer be used, or ""."""

    def next_items(self, stream: ObjectRef, index: int) -> Future[list[ObjectRef]]:
        """A generator's items from `index` on, as soon as there is one. Empty after the last."""

    def wait(
        self,
        refs: Sequence[ObjectRef],
        count: int,
        timeout: float | None,
        stop_at_error: bool,
        meanwhile: Callable[[], None],
    ) -> list[ObjectRef]:
        """Wait for `count` distinct refs, and return at most that many ready ones, in order.

        With `stop_at_error`, a failure ends the wait and only that ref is returned.
        `meanwhile` is called a few times a second on the waiting thread.
        """

    def read(self, ref: ObjectRef) -> Any:
        """The value of a ready ref, or its error, raised."""

    def state(self, ref: ObjectRef) -> tuple[Literal["pending", "ready", "failed"], str]:
        """What is known without waiting, and a few words on the value."""

    def on_ready(self, ref: ObjectRef, callback: Callable[[ObjectRef], None]) -> None:
        """Call back once, on any thread, also if the runtime ends. The callback must not wait."""

    def cancel(self, ref: ObjectRef, mode: CancelMode, recursive: bool) -> None: ...

    def cancel_origin(self, origin: int) -> None:
        """End every task of one cell run, by force if needed. Actors stay."""

    def adopt(self, object_id: int) -> ObjectRef:
        """The ref for an id that was found inside a value being unpickled."""

    def query(self, topic: str, **arguments: Any) -> Any:
        """Ask the monitor; see `Monitor.answer`."""

    def publish(self, ref: ObjectRef) -> None:
        """Let any process `adopt` it, from now until the runtime ends."""


# The runtime that this process uses. `_runtime` fills it in, and there can be none before that is imported.
current_source: Callable[[], Source | None] = lambda: None  # noqa: E731


class ObjectRef:
    """A value that is in the store, or will be. It stays there for as long as a ref to it lives."""

    __slots__ = ("__weakref__", "_classes", "_id", "_name", "_runtime", "_state")

    def __init__(self, runtime: Source, object_id: int, name: str = "") -> None:
        self._runtime = runtime
        self._id = object_id
        self._name = name
        self._state: Any = None  # the runtime's own
        self._classes: tuple[type, ...] = ()  # notebook classes that the value may be made of

    def __class_getitem__(cls, item: object) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def hex(self) -> str:
        return f"{self._id:016x}"

    def binary(self) -> bytes:
        return bytes.fromhex(self.hex())

    def future(self) -> Future[Any]:
        """A `concurrent.futures.Future` of the value. To stop the task, use `cancel(ref)`."""
        from ._futures import running_future  # here, since the hub has no use for it

        future: Future[Any] = running_future()

        def resolve() -> None:
            try:
                value = self._runtime.read(self)
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(value)

        # Unpickling and the future's callbacks are user code, which may itself call `get`.
        self._runtime.on_ready(self, lambda _: run_soon(resolve))
        return future

    def as_future(self) -> asyncio.Future[Any]:
        """An `asyncio.Future` of the value."""
        import asyncio

        return asyncio.wrap_future(self.future())

    def __await__(self) -> Generator[Any, None, Any]:
        import asyncio

        from ._futures import running_future

        ready: Future[None] = running_future()
        self._runtime.on_ready(self, lambda _: ready.set_result(None))
        waiting: asyncio.Future[None] = asyncio.wrap_future(ready)
        yield from waiting.__await__()
        return self._runtime.read(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectRef) and other._id == self._id and other._runtime is self._runtime

    def __hash__(self) -> int:
        return self._id

    def __repr__(self) -> str:
        state, summary = self._runtime.state(self)
        words = [self._name, "lost" if self._runtime.ended else state, summary]
        return f"ObjectRef({self._id:x}: {', '.join(filter(None, words))})"

    def __copy__(self) -> ObjectRef:
        return self

    def __deepcopy__(self, memo: object) -> ObjectRef:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Only a pickler other than ours gets here. Its copies cannot be counted, so the value stays.
        if self not in _pinned and not self._runtime.ended:
            self._runtime.publish(self)
        _pinned.add(self)
        return self._address()

    def _address(self) -> tuple[Any, ...]:
        return _adopt, (self._runtime.description["id"], self._id, self._name)


class DynamicObjectRefGenerator:
    """The value of a call with `num_returns="dynamic"`: a ref for each item, and one more if it then raised."""

    def __init__(self, refs: Sequence[ObjectRef]) -> None:
        self._refs = tuple(refs)

    def __iter__(self) -> Iterator[ObjectRef]:
        return iter(self._refs)

    def __len__(self) -> int:
        return len(self._refs)

    def __repr__(self) -> str:
        return f"DynamicObjectRefGenerator({len(self)} refs)"


_pinned: set[ObjectRef] = set()


def _adopt(runtime_id: str, object_id: int, name: str) -> ObjectRef:
    runtime = current_source()
    if runtime is None or runtime.description["id"] != runtime_id:
        raise stale_ref_error()
    ref = runtime.adopt(object_id)
    ref._name = ref._name or name
    return ref


def stale_ref_error() -> ObjectLostError:
    return ObjectLostError("This ref or actor belongs to a runtime that has ended. Run the code that made it again.")
