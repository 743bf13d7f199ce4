"""An engine's side of a batch: one task that calls a function on many items. `_api/batching.py` is the other."""

from __future__ import annotations

import contextlib
import time
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .._pickling import Packed, custom, loads
from .._pickling.packed import from_bytes
from .._pickling.pickler import ATOMS, to_bytes
from .._values.library import rules_of_type
from .._values.walker import reach
from . import errors

Function = Callable[..., Any]


class Done(NamedTuple):
    """What a batch brings back."""

    items: int  # that it has done, from the first. The rest are to be sent again.
    seconds: float  # that those took
    value: Any
    overhead: float = 0  # seconds that any batch would take besides
    is_last: bool = False  # no later item is wanted


class Order(NamedTuple):
    items: Iterable[Any]
    first: int  # the number of the first among all items
    budget: float  # seconds, after which no further item is begun
    has_tuples: bool = False  # each item is a call's arguments
    adapt: Callable[[Function], Function] | None = None  # wraps the function
    seed: Callable[[int], None] | None = None  # gives the item with this number its random streams


class Apart(list[Any]):
    """Items of which some are pickled alone, so that no two calls share an object that can change."""

    def __iter__(self) -> Iterator[Any]:
        return (loads(item) if type(item) is Packed else item for item in super().__iter__())

    def __reduce__(self) -> tuple[Any, ...]:
        return Apart, (self[:],)


class _Reuse:
    """Keeps results apart if the function fills one buffer again and again. The first two of a batch tell."""

    def __init__(self, results: list[Any]) -> None:
        self._results = results
        self._first: bytes | None = None

    def look(self) -> bool:
        """Between two calls. False once there is no need to look again."""
        results = self._results
        try:
            if len(results) == 1:
                self._first = None if type(results[0]) in ATOMS else to_bytes(results[0])
                return self._first is not None
            if self._first is not None:
                if not reach(results[:1], with_code=False).overlaps(reach(results[1:], with_code=False)):
                    return False
                results[0], self._first = from_bytes(self._first), None
            results[-1] = from_bytes(to_bytes(results[-1]))
        except Exception:  # it cannot be pickled, as the batch's end will say
            return False
        return True


def run(function: Function, between: Callable[[], None] | None, order: Order, *resolved: Any) -> Done:
    """`between` undoes what a call has set. `resolved` are the arguments of a lone item that has refs among them."""
    items = iter([resolved] if resolved else order.items)
    if order.adapt is not None:
        function = order.adapt(function)
    if between is not None or order.seed is not None:
        items = _prepared(items, order, between)
    has_tuples, results, clock = order.has_tuples or bool(resolved), list[Any](), time.perf_counter
    reuse, is_wary, start = _Reuse(results), True, clock()
    deadline = start + order.budget
    try:
        for item in items:
            if is_wary and results:
                is_wary = reuse.look()
            result = function(*item) if has_tuples else function(item)
            results.append(result if type(result) is not types.CoroutineType else _awaited(result))
            if clock() > deadline:
                break
    except Exception as error:
        with contextlib.suppress(TypeError):
            vars(error)[errors.KEEPSAKE] = order.first + len(results)
        raise
    if is_wary and len(results) == 2:
        reuse.look()
    return Done(len(results), clock() - start, _together(results))


def _together(results: list[Any]) -> object:
    kind = type(results[0]) if len(results) > 1 else type(None)
    if kind in ATOMS or custom.covers(kind) or set(map(type, results)) != {kind}:
        return results
    return rules_of_type(kind).together(results)


def _prepared(items: Iterator[Any], order: Order, between: Callable[[], None] | None) -> Iterator[Any]:
    for number, item in enumerate(items, order.first):
        if between is not None and number > order.first:
            between()
        if order.seed is not None:
            order.seed(number)
        yield item


def _awaited(coroutine: Any) -> Any:
    import asyncio

    return asyncio.run(coroutine)
