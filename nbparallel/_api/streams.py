"""The refs that a generator task yields."""

from __future__ import annotations

import types
from collections import deque
from concurrent.futures import Future
from typing import NoReturn

from .._refs import ObjectRef
from . import waiting


class ObjectRefGenerator:
    """Yields a ref for each value as it is made. If the task fails, the last ref raises its error."""

    def __init__(self, end: ObjectRef) -> None:
        self._end = end
        self._items: deque[ObjectRef] = deque()
        self._received = 0
        self._request: Future[list[ObjectRef]] | None = None  # kept, so that Stop loses no item
        self._finished = False

    def __class_getitem__(cls, item: object) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def completed(self) -> ObjectRef:
        """A ref that is ready when the task has ended."""
        return self._end

    def next_ready(self) -> bool:
        """Whether `next` would return a ref without waiting."""
        if (request := self._pending()) is not None and request.done():
            self._receive(request)
        return bool(self._items)

    def is_finished(self) -> bool:
        """Whether the task has ended, and every ref has been taken."""
        if self._end._runtime.state(self._end)[0] != "pending" and (request := self._pending()) is not None:
            self._receive(request)
        return self._finished and not self._items

    def _pending(self) -> Future[list[ObjectRef]] | None:
        """What must finish before `next` can return, if anything."""
        if self._items or self._finished:
            return None
        if self._request is None:
            self._request = self._end._runtime.next_items(self._end, self._received)
        return self._request

    def _receive(self, request: Future[list[ObjectRef]]) -> None:
        items, runtime = waiting.result_of(request, self._end), self._end._runtime
        if not items:
            runtime.wait([self._end], 1, None, False, lambda: None)
        failed = runtime.state(self._end)[0] == "failed"
        self._items.extend(items or [self._end] * failed)
        self._received, self._request, self._finished = self._received + len(items), None, not items

    def __iter__(self) -> ObjectRefGenerator:
        return self

    def __next__(self) -> ObjectRef:
        if request := self._pending():
            self._receive(request)
        if not self._items:
            raise StopIteration
        return self._items.popleft()

    def __aiter__(self) -> ObjectRefGenerator:
        return self

    async def __anext__(self) -> ObjectRef:
        import asyncio

        if request := self._pending():
            await asyncio.wrap_future(request)
        for item in self:
            return item
        raise StopAsyncIteration

    def __repr__(self) -> str:
        return f"ObjectRefGenerator({self._end._id:x}: {self._end._name}, {self._received} received)"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an ObjectRefGenerator has only one reader; pass on the refs that it yields")
