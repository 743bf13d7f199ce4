"""`ObjectRef`. It sits below the API because runtimes make refs and the pickler collects them."""

from __future__ import annotations

from collections.abc import Generator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from . import _runtime
from ._threads import run_soon, running_future
from .exceptions import ObjectLostError

if TYPE_CHECKING:
    import asyncio


class ObjectRef:
    """A value that is in the store, or will be. It stays there for as long as a ref to it lives."""

    __slots__ = ("__weakref__", "_classes", "_id", "_name", "_runtime", "_state")

    def __init__(self, runtime: _runtime.Runtime, object_id: int, name: str = "") -> None:
        self._runtime = runtime
        self._id = object_id
        self._name = name
        self._state: Any = None  # the runtime's own
        self._classes: tuple[type, ...] = ()  # notebook classes that the value may be made of

    def hex(self) -> str:
        return f"{self._id:016x}"

    def binary(self) -> bytes:
        return bytes.fromhex(self.hex())

    def future(self) -> Future[Any]:
        """A `concurrent.futures.Future` of the value. To stop the task, use `cancel(ref)`."""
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

    def __await__(self) -> Generator[Any, None, Any]:
        import asyncio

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
        if self not in _pinned and not self._runtime.ended and (cluster := _runtime.as_cluster(self._runtime)):
            cluster.publish(self)
        _pinned.add(self)
        return self._address()

    def _address(self) -> tuple[Any, ...]:
        return _adopt, (self._runtime.description["id"], self._id, self._name)


_pinned: set[ObjectRef] = set()


def _adopt(runtime_id: str, object_id: int, name: str) -> ObjectRef:
    runtime = _runtime.current
    if runtime is None or runtime.description["id"] != runtime_id:
        raise stale_ref_error()
    ref = runtime.adopt(object_id)
    ref._name = ref._name or name
    return ref


def stale_ref_error() -> ObjectLostError:
    return ObjectLostError("This ref or actor belongs to a runtime that has ended. Run the code that made it again.")
