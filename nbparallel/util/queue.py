"""A queue that tasks, actors and the kernel can share."""

from __future__ import annotations

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, Full
from typing import Any

from .._api import options as checks
from .._api.actors import ActorClass, ActorHandle, kill
from .._api.objects import cancel, get, wait
from .._refs import ObjectRef
from ..exceptions import NbparallelError

__all__ = ["Empty", "Full", "Queue"]

_MOST_WAITING = 1_000_000  # calls; if waiting readers could use them all up, no writer would get in


class SharedQueue:
    def __init__(self, maxsize: int) -> None:
        self._maxsize = maxsize
        self._items: deque[Any] = deque()
        self._readers: deque[asyncio.Future[None]] = deque()
        self._writers: deque[asyncio.Future[None]] = deque()

    def size(self) -> int:
        return len(self._items)

    def empty(self) -> bool:
        return not self._items

    def full(self) -> bool:
        return not self._has_room()

    def _has_room(self, count: int = 1) -> bool:
        return self._maxsize <= 0 or len(self._items) + count <= self._maxsize

    def put_all(self, items: list[Any]) -> None:
        if not self._has_room(len(items)):
            raise Full(f"The queue holds {len(self._items)} of {self._maxsize} items, so {len(items)} more do not fit.")
        self._items += items
        _wake(self._readers, len(items))

    def take(self, count: int) -> list[Any]:
        if count > len(self._items):
            raise Empty(f"The queue holds {len(self._items)} items, and not {count}.")
        _wake(self._writers, count)
        return [self._items.popleft() for _ in range(count)]

    async def put(self, item: Any, timeout: float | None) -> None:
        await _until(self._has_room, self._writers, timeout)
        self.put_all([item])

    async def get(self, timeout: float | None) -> Any:
        await _until(lambda: bool(self._items), self._readers, timeout)
        return self.take(1)[0]


def _wake(waiters: deque[asyncio.Future[None]], count: int) -> None:
    for _ in range(min(count, len(waiters))):
        waiters.popleft().set_result(None)


async def _until(holds: Callable[[], bool], waiters: deque[asyncio.Future[None]], timeout: float | None) -> None:
    """Returns when it holds, or when the time is up."""
    loop = asyncio.get_running_loop()
    deadline = None if timeout is None else loop.time() + timeout
    while not holds() and (deadline is None or loop.time() < deadline):
        waiters.append(turn := loop.create_future())
        try:
            await asyncio.wait([turn], timeout=None if deadline is None else deadline - loop.time())
        except asyncio.CancelledError:
            _wake(waiters, int(turn.done()))  # the turn goes to the next
            raise
        finally:
            if not turn.done():
                waiters.remove(turn)


def _patience(block: bool, timeout: float | None) -> float | None:
    if not block:
        return 0
    return None if timeout is None else checks.number("timeout", timeout)


@contextlib.contextmanager
def _withdrawn_if_left(ref: ObjectRef) -> Iterator[ObjectRef]:
    """A `get` that nobody waits for any more would take an item, and lose it."""
    try:
        yield ref
    except (KeyboardInterrupt, asyncio.CancelledError):
        with contextlib.suppress(NbparallelError):
            cancel(ref)
        raise


class Queue:
    """First in, first out, with the methods of `queue.Queue`. An actor with `actor_options` keeps the items."""

    def __init__(self, maxsize: int = 0, actor_options: dict[str, Any] | None = None) -> None:
        self.maxsize = checks.whole("maxsize", maxsize, least=-(1 << 63))
        cls = ActorClass(SharedQueue, {"max_concurrency": _MOST_WAITING}).options(**actor_options or {})
        self.actor: ActorHandle | None = cls.remote(self.maxsize)

    @property
    def _keeper(self) -> ActorHandle:
        if self.actor is None:
            raise ValueError("This queue has been shut down.")
        return self.actor

    def size(self) -> int:
        return int(get(self._keeper.size.remote()))

    qsize = __len__ = size

    def empty(self) -> bool:
        return bool(get(self._keeper.empty.remote()))

    def full(self) -> bool:
        return bool(get(self._keeper.full.remote()))

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        with _withdrawn_if_left(self._keeper.put.remote(item, _patience(block, timeout))) as ref:
            get(ref)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        with _withdrawn_if_left(self._keeper.get.remote(_patience(block, timeout))) as ref:
            return get(ref)

    async def put_async(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        with _withdrawn_if_left(self._keeper.put.remote(item, _patience(block, timeout))) as ref:
            await ref

    async def get_async(self, block: bool = True, timeout: float | None = None) -> Any:
        with _withdrawn_if_left(self._keeper.get.remote(_patience(block, timeout))) as ref:
            return await ref

    def put_nowait(self, item: Any) -> None:
        self.put(item, block=False)

    def get_nowait(self) -> Any:
        return self.get(block=False)

    def put_nowait_batch(self, items: Iterable[Any]) -> None:
        """All of them, or none and `Full`."""
        get(self._keeper.put_all.remote(list(items)))

    def get_nowait_batch(self, num_items: int) -> list[Any]:
        """That many, or none and `Empty`."""
        return list(get(self._keeper.take.remote(checks.whole("num_items", num_items))))

    def shutdown(self, force: bool = False, grace_period_s: float = 5) -> None:
        """End the actor: at once with `force`, and otherwise after the calls that have reached it."""
        actor, self.actor = self.actor, None
        if actor is not None and (force or not wait([actor.__ray_terminate__.remote()], timeout=grace_period_s)[0]):
            kill(actor)
