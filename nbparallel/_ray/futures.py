"""Futures of Ray's refs.

Stop inside a method of `ref.future()` can leave that locked. Ray's network thread would then wait for it for ever.
"""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any

import ray

from .._futures import running_future
from . import wire


def future_of(ref: wire.RayRef) -> Future[Any]:
    future = running_future()

    def settle(result: object, kept: object = ref) -> None:
        """Ray drops a result that nobody has a ref to."""
        if isinstance(result, ray.exceptions.RayError):
            future.set_exception(result)
        else:
            future.set_result(result)

    ref._on_completed(settle)
    return future
