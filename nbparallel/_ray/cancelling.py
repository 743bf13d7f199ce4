"""Asking Ray to take calls back.

If `ray.cancel` comes while Ray's network thread is handling the reply of that call, both end the call, and Ray aborts
the process ("Tried to complete task that was not pending"). So that same thread is made to do the cancelling.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import ray
from ray._private import worker

from .._threads import Flag
from . import wire

_PATIENCE = 1.0  # seconds; a finalizer that cancels may be on that thread, or hold a lock that it waits for


class Canceller:
    def __init__(self, ready: wire.RayRef) -> None:
        """`ready` is any small result that has come. Ray runs its callbacks on the network thread."""
        self._ready = ready

    def cancel(self, handles: Sequence[Any], force: bool) -> None:
        """Ray starts none of them meanwhile. It finds each by searching its queue, so give the oldest first."""
        ready, done = self._ready, Flag()
        if not handles or ready is None or not ray.is_initialized():
            return

        def cancel_all(_: object) -> None:
            for handle in handles:
                with contextlib.suppress(ValueError, ray.exceptions.RayError):  # it has ended meanwhile, or Ray has
                    worker.cancel(handle, force=force, recursive=False)  # `ray.cancel` would then start Ray again
            done.set()

        ready._on_completed(cancel_all)  # `add_done_callback` would call it here, if it came second
        done.wait(_PATIENCE)

    def close(self) -> None:
        self._ready = None
