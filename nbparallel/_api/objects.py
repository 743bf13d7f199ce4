"""`put`, `get`, `wait` and `cancel`."""

from __future__ import annotations

import math
import queue
import time
from collections.abc import Sequence
from typing import Any, overload

from .._pickling import diagnose
from .._refs import ObjectRef, stale_ref_error
from .._runtime import Runtime
from .._threads import take
from .._values.library import describe
from ..exceptions import GetTimeoutError
from . import frontend, lifecycle, waiting
from .options import whole
from .streams import ObjectRefGenerator

ObjectID = ObjectRef


def put(value: object) -> ObjectRef:
    """Store a value once, for many tasks to read."""
    if isinstance(value, ObjectRef):
        raise TypeError("put() takes a value, not a ref. To store the ref itself, wrap it in a list.")
    runtime = lifecycle.runtime()
    packed = diagnose.pack(value, "The value given to put()", "value")
    packed.summary = describe(value)
    ref = runtime.put(packed, frontend.origin(runtime))
    ref._classes = packed.classes
    return ref


def runtime_of(refs: Sequence[Any], caller: str, wrong: type[Exception] = TypeError) -> Runtime:
    """The running runtime, if all of these are refs of it."""
    runtime = lifecycle.running()
    for ref in refs:
        if type(ref) is not ObjectRef:
            hint = " Loop over it to get its refs." if isinstance(ref, ObjectRefGenerator) else ""
            raise wrong(f"{caller}() takes refs, not {type(ref).__name__}.{hint}")
        if ref._runtime is not runtime:
            raise stale_ref_error()
    return runtime or lifecycle.runtime()


class _NotARef(TypeError, ValueError):
    """Ray raises either, depending on the call."""


_NotARef.__name__ = _NotARef.__qualname__ = "TypeError"
_NotARef.__module__ = "builtins"


@overload
def get(object_refs: ObjectRef, *, timeout: float | None = None) -> Any: ...
@overload
def get(object_refs: Sequence[ObjectRef], *, timeout: float | None = None) -> list[Any]: ...


def get(object_refs: Any, *, timeout: float | None = None) -> Any:
    """The value of a ref, or the values of a list of refs. A task's error is raised as soon as it is known."""
    many = isinstance(object_refs, list | tuple)
    if type(object_refs) is ObjectRefGenerator:  # as on Ray, so that code written for "dynamic" can stream
        return object_refs
    refs, timeout = object_refs if many else [object_refs], waiting.seconds(timeout)
    if not refs:
        return []
    runtime = runtime_of(refs, "get", _NotARef)
    distinct = list({ref._id: ref for ref in refs}.values()) if many else refs
    with waiting.Wait(runtime, distinct) as meanwhile:
        ready = runtime.wait(distinct, len(distinct), timeout, True, meanwhile)
    if len(ready) < len(distinct):
        if ready and runtime.state(ready[0])[0] == "failed":
            runtime.read(ready[0])
        late = next((ref for ref in distinct if runtime.state(ref)[0] == "pending"), distinct[0])
        missing = f"{len(distinct) - len(ready)} of {len(distinct)} refs, such as " if many else ""
        raise GetTimeoutError(f"get() gave up after {timeout:g} s on {missing}{late!r}. The work goes on.")
    return [runtime.read(ref) for ref in refs] if many else runtime.read(object_refs)


def wait(
    ray_waitables: Sequence[Any], *, num_returns: int = 1, timeout: float | None = None, fetch_local: bool = True
) -> tuple[list[Any], list[Any]]:
    """Wait until `num_returns` refs are ready, and return those and the rest, each in the order given."""
    refs = ray_waitables
    if not isinstance(refs, list | tuple):
        raise TypeError(f"wait() takes a list of refs, not {type(refs).__name__}.")
    count, timeout = whole("num_returns", num_returns, least=1), waiting.seconds(timeout)
    if not refs:
        return [], []
    streams = [ref for ref in refs if type(ref) is ObjectRefGenerator]
    runtime = runtime_of([ref._end if ref in streams else ref for ref in refs] if streams else refs, "wait")
    if len(set(map(id, refs))) < len(refs):
        raise ValueError("wait() takes each ref only once, but this list repeats one.")
    if count > len(refs):
        raise ValueError(f"num_returns is {count}, but wait() was given only {len(refs)} refs.")
    with waiting.Wait(runtime, [] if streams else refs) as meanwhile:
        if streams:
            ready = _wait_with_streams(refs, count, timeout, meanwhile)
        else:
            ready = runtime.wait(refs, count, timeout, False, meanwhile)
    chosen = set(map(id, ready))
    return ready, [ref for ref in refs if id(ref) not in chosen]


def _wait_with_streams(items: Sequence[Any], count: int, timeout: float | None, meanwhile: Any) -> list[Any]:
    """A generator is ready when `next` would not wait."""

    ready: set[int] = set()
    rung: queue.SimpleQueue[int] = queue.SimpleQueue()
    for index, item in enumerate(items):

        def ring(_: object, index: int = index) -> None:
            rung.put(index)

        if isinstance(item, ObjectRef):
            item._runtime.on_ready(item, ring)
        elif (request := item._pending()) is not None:
            request.add_done_callback(ring)
        else:
            ring(item)
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while len(ready) < count or not rung.empty():
        left = max(0, deadline - time.monotonic())
        try:
            ready.add(take(rung, min(left, waiting.SLICE)))
        except queue.Empty:
            if not left:
                break
            meanwhile()
    return [items[index] for index in sorted(ready)[:count]]


def cancel(ray_waitable: ObjectRef | ObjectRefGenerator, *, force: bool = False, recursive: bool = True) -> None:
    """Stop a task: with KeyboardInterrupt, or with `force` by killing its engine.

    `recursive` also cancels the tasks that it submitted. A task that has finished keeps its result.
    """
    ref = ray_waitable._end if isinstance(ray_waitable, ObjectRefGenerator) else ray_waitable
    runtime_of([ref], "cancel").cancel(ref, "force" if force else "interrupt", bool(recursive))
