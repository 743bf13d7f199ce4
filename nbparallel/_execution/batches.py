"""An engine's side of a batch: one task that calls a function on many items. `_api/batching.py` is the other."""

from __future__ import annotations

import contextlib
import gc
import time
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .._pickling import Packed, custom, loads
from .._pickling.packed import from_bytes
from .._pickling.pickler import ATOMS, to_bytes
from .._values.library import rules_of_type
from .._values.rules import Nature
from .._values.walker import reach
from . import errors

Function = Callable[..., Any]
Shape = tuple[type, frozenset[type]]


class Done(NamedTuple):
    """What a batch brings back."""

    items: int  # that it has done, from the first. The rest are to be sent again.
    seconds: float  # that those took
    value: Any
    overhead: float = 0  # seconds that any batch would take besides
    is_last: bool = False  # no later item is wanted
    size: int = 0  # bytes that it brings back, where a batch of fewer items would hold less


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
    """Keeps results apart if the function fills one buffer again and again. The first two of each shape tell.

    A shape is a result's class and those of its parts, so that `(n, None)` says nothing about `(n, buffer)`.
    """

    def __init__(self, results: list[Any]) -> None:
        self._results = results
        self.fixed = {*ATOMS, str, bytes}
        self.harmless_if_flat: set[type] = set()  # with only fixed parts
        self._is_reused: dict[Shape, bool] = {}
        self._firsts: dict[Shape, tuple[int, bytes]] = {}  # where each is, and how it was, until the second has come

    def look(self) -> None:
        """At the latest result, before the next call."""
        results, kind = self._results, type(self._results[-1])
        shape = kind, frozenset(map(type, gc.get_referents(results[-1]))) - self.fixed
        try:
            if shape not in self._is_reused:
                self._learn(shape)
            if self._is_reused.get(shape):
                results[-1] = from_bytes(to_bytes(results[-1]))
        except Exception:  # it cannot be pickled, as the batch's end will say
            self._is_reused[shape] = False

    def _learn(self, shape: Shape) -> None:
        (kind, parts), results = shape, self._results
        self.fixed.update(cls for cls in (kind, *parts) if rules_of_type(cls).nature is Nature.FIXED)
        if shape not in self._firsts:
            self._firsts[shape] = len(results) - 1, to_bytes(results[-1])
        elif self._overlap(results[self._firsts[shape][0]], results[-1]):
            self._is_reused[shape] = True
        else:
            self._is_reused[shape] = False
            self.harmless_if_flat.update(() if parts else [kind])
            del self._firsts[shape]

    @staticmethod
    def _overlap(first: object, second: object) -> bool:
        return reach([first], with_code=False).overlaps(reach([second], with_code=False))

    def finish(self) -> None:
        """Put back those first ones that a later call has changed."""
        for index, before in self._firsts.values():
            with contextlib.suppress(Exception):  # as in `look`
                if to_bytes(self._results[index]) != before:
                    self._results[index] = from_bytes(before)


def run(function: Function, between: Callable[[], None] | None, order: Order, *resolved: Any) -> Done:
    """`between` undoes what a call has set. `resolved` are the arguments of a lone item that has refs among them."""
    items = iter([resolved] if resolved else order.items)
    if order.adapt is not None:
        function = order.adapt(function)
    if between is not None or order.seed is not None:
        items = _prepared(items, order, between)
    has_tuples, results, clock = order.has_tuples or bool(resolved), list[Any](), time.perf_counter
    reuse, start = _Reuse(results), clock()
    deadline, fixed, flat, result = start + order.budget, reuse.fixed, reuse.harmless_if_flat, None
    try:
        for item in items:
            if type(result) not in fixed and not (
                type(result) in flat and fixed.issuperset(map(type, gc.get_referents(result)))
            ):
                reuse.look()
            result = function(*item) if has_tuples else function(item)
            if type(result) is types.CoroutineType:
                result = _awaited(result)
            results.append(result)
            if clock() > deadline:
                break
    except Exception as error:
        with contextlib.suppress(TypeError):
            vars(error)[errors.KEEPSAKE] = order.first + len(results)
        raise
    reuse.finish()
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
