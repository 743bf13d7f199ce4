"""Spreading calls over a fixed set of actors."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .._api.actors import ActorHandle
from .._api.objects import get, wait
from .._refs import ObjectRef
from ..exceptions import ActorDiedError, ActorUnavailableError, GetTimeoutError, TaskError

__all__ = ["ActorPool"]

_Submit = Callable[[Any, Any], Any]  # takes an actor and a value, and returns a ref or a list of refs


class _Call(NamedTuple):
    actor: ActorHandle
    refs: Any  # as they were returned

    @property
    def last(self) -> ObjectRef:
        ref: ObjectRef = self.refs[-1] if isinstance(self.refs, list) else self.refs
        return ref


class ActorPool:
    """Each actor has one call at a time, and is free again once that call's result has been taken."""

    def __init__(self, actors: Iterable[ActorHandle]) -> None:
        self._idle = list(actors)
        self._calls: deque[_Call] = deque()  # in the order of submission
        self._backlog: deque[tuple[_Submit, Any]] = deque()

    def map(self, fn: _Submit, values: Iterable[Any]) -> Iterator[Any]:
        """Yields the results of `fn(actor, value)` in order. Earlier results that were not taken are dropped."""
        return self._map(fn, values, self.get_next)

    def map_unordered(self, fn: _Submit, values: Iterable[Any]) -> Iterator[Any]:
        """The same, as they finish."""
        return self._map(fn, values, self.get_next_unordered)

    def _map(self, fn: _Submit, values: Iterable[Any], take: Callable[[], Any]) -> Iterator[Any]:
        while self._calls:
            self._free(self._calls.popleft().actor)
        for value in values:
            self.submit(fn, value)

        def results() -> Iterator[Any]:
            while self.has_next():
                yield take()

        return results()

    def submit(self, fn: _Submit, value: Any) -> None:
        """Call `fn(actor, value)` as soon as an actor is free."""
        self._backlog.append((fn, value))
        self._advance()

    def _advance(self) -> None:
        while self._backlog and self._idle:
            fn, value = self._backlog.popleft()
            refs = fn(self._idle[-1], value)
            if not (isinstance(refs, ObjectRef) or (isinstance(refs, list) and refs)):
                raise TypeError(f"An ActorPool's function must return a ref, as a.f.remote(v) does, not {refs!r}.")
            self._calls.append(_Call(self._idle.pop(), refs))

    def _free(self, actor: ActorHandle) -> None:
        self._idle.append(actor)
        self._advance()

    def has_next(self) -> bool:
        return bool(self._calls or self._backlog)

    def get_next(self, timeout: float | None = None, ignore_if_timedout: bool = False) -> Any:
        """The oldest result that has not been taken."""
        self._check_has_calls()
        return self._take([self._calls[0]], timeout, ignore_if_timedout)

    def get_next_unordered(self, timeout: float | None = None, ignore_if_timedout: bool = False) -> Any:
        """Whichever result is ready first."""
        self._check_has_calls()
        return self._take(list(self._calls), timeout, ignore_if_timedout)

    def _check_has_calls(self) -> None:
        self._advance()
        if self._backlog and not self._calls:
            raise RuntimeError(f"{len(self._backlog)} calls are waiting, but the pool has no actor. Use push(actor).")
        if not self._calls:
            raise StopIteration("No more results to get")

    def _take(self, calls: list[_Call], timeout: float | None, drops_late: bool) -> Any:
        ready, _ = wait(list({call.last: None for call in calls}), timeout=timeout)
        call = next((call for call in calls if call.last in ready), calls[0])
        if not ready and not drops_late:
            raise GetTimeoutError(f"Timed out waiting for result, after {timeout:g} s. The work goes on.")
        self._calls.remove(call)
        is_alive = True
        try:
            if not ready:
                raise GetTimeoutError(f"Timed out waiting for result. The task {call.last!r} has been ignored.")
            return get(call.refs)
        except ActorDiedError as error:
            is_alive = isinstance(error, ActorUnavailableError | TaskError)
            raise
        finally:
            if is_alive:
                self._free(call.actor)

    def has_free(self) -> bool:
        return bool(self._idle) and not self._backlog

    def pop_idle(self) -> ActorHandle | None:
        """Take a free actor out of the pool, if there is one."""
        return self._idle.pop() if self.has_free() else None

    def push(self, actor: ActorHandle) -> None:
        if actor in self._idle or any(call.actor == actor for call in self._calls):
            raise ValueError(f"{actor!r} already belongs to this pool.")
        self._free(actor)
