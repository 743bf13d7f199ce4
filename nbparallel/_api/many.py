"""Working through many tasks: `map` and `as_completed`."""

from __future__ import annotations

import contextlib
import math
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._refs import ObjectRef
from ..exceptions import GetTimeoutError, NbparallelError
from . import frontend, waiting
from .functions import RemoteFunction
from .objects import get, runtime_of


def as_completed(refs: Iterable[ObjectRef], *, timeout: float | None = None) -> Iterator[ObjectRef]:
    """Yield each ref once, as it becomes ready. `timeout` is for all of them, in seconds."""
    if isinstance(refs, ObjectRef) or not isinstance(refs, Iterable):
        raise TypeError(f"as_completed() takes a list of refs, not {type(refs).__name__}.")
    listed, timeout = list(refs), waiting.seconds(timeout)
    if not listed:
        return iter(())
    runtime = runtime_of(listed, "as_completed")
    pending = dict.fromkeys(listed)
    ready: queue.SimpleQueue[ObjectRef] = queue.SimpleQueue()
    for ref in list(pending):
        runtime.on_ready(ref, ready.put)
    deadline = math.inf if timeout is None else time.monotonic() + timeout

    def take() -> ObjectRef:
        with waiting.Wait(runtime, pending.keys()) as meanwhile:
            while True:
                left = max(0, deadline - time.monotonic())
                with contextlib.suppress(queue.Empty):
                    return ready.get(timeout=min(left, waiting.SLICE))
                if not left:
                    raise GetTimeoutError(f"as_completed() gave up after {timeout:g} s on {len(pending)} refs.")
                meanwhile()

    def drain() -> Iterator[ObjectRef]:
        while pending:
            ref = take()
            if runtime.ended:
                runtime.read(ref)
            del pending[ref]
            yield ref

    return drain()


def map(
    fn: Callable[..., Any] | RemoteFunction,
    items: Iterable[Any],
    *more: Iterable[Any],
    progress: bool = True,
    **options: Any,
) -> list[Any]:
    """`[fn(item) for item in items]`, a task for each item, with a progress bar.

    Further iterables give further arguments, and `options` are those of a task. The first error is
    raised, and cancels the rest.
    """
    if not callable(fn):
        raise TypeError(f"map() takes a function first, not {type(fn).__name__}.")
    task = (fn if isinstance(fn, RemoteFunction) else RemoteFunction(fn, {})).options(**options)
    if task._plan.returns != 1:
        raise ValueError(f"map() needs one result from each call, but {task._plan.name} streams or has several.")
    refs: list[ObjectRef] = []
    try:
        refs.extend(task.remote(*arguments) for arguments in zip(items, *more, strict=True))
        bar = frontend.active.progress(task._plan.name, len(refs))
        with bar if progress and refs else contextlib.nullcontext(lambda done: None) as show:
            for done, ref in enumerate(as_completed(refs), 1):
                if ref._runtime.state(ref)[0] == "failed":
                    get(ref)
                show(done)
        return get(refs)
    except BaseException:
        with contextlib.suppress(NbparallelError):
            for ref in reversed(refs):
                if ref._runtime.state(ref)[0] == "pending":
                    ref._runtime.cancel(ref, "escalate", recursive=True)
        raise
