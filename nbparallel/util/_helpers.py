"""Small functions of `ray.util`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._api import lifecycle, many
from .._api.functions import RemoteFunction
from .._api.objects import get, wait
from .._api.options import whole
from .._refs import ObjectRef


def get_node_ip_address() -> str:
    """Where the runtime's other processes can reach this one."""
    return str(lifecycle.runtime().description.get("host", "127.0.0.1"))


def as_completed(refs: Sequence[ObjectRef], *, chunk_size: int = 10, yield_obj_refs: bool = False) -> Iterator[Any]:
    """Yields each value, or its ref, as it becomes ready. None is held back to fill a chunk."""
    whole("chunk_size", chunk_size, least=1)
    for ref in many.as_completed(refs):
        yield ref if yield_obj_refs else get(ref)


def map_unordered(
    fn: RemoteFunction,
    items: Iterable[Any],
    *,
    backpressure_size: int | None = 100,
    chunk_size: int = 10,
    yield_obj_refs: bool = False,
) -> Iterator[Any]:
    """Calls `fn` on each item, at most `backpressure_size` at a time, and yields as `as_completed` does."""
    whole("chunk_size", chunk_size, least=1)
    calls = map(fn.remote, items)
    if backpressure_size is None:
        yield from as_completed(list(calls), yield_obj_refs=yield_obj_refs)
        return
    pending = list(itertools.islice(calls, whole("backpressure_size", backpressure_size, least=1)))
    while pending:
        (ref,), pending = wait(pending)
        pending += itertools.islice(calls, 1)
        yield ref if yield_obj_refs else get(ref)
