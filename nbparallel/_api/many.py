"""`as_completed`."""

from __future__ import annotations

import contextlib
import math
import queue
import time
from collections.abc import Iterable, Iterator

from .. import _threads
from .._refs import ObjectRef
from ..exceptions import GetTimeoutError
from . import waiting
from .objects import runtime_of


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
                    return _threads.take(ready, min(left, waiting.SLICE))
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
