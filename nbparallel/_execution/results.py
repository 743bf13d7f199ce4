"""What comes out of a call, as pickles: its values, a generator's items, or its error."""

from __future__ import annotations

import inspect
import itertools
import sys
import types
from collections.abc import AsyncIterator, Generator, Iterator
from typing import Any, NamedTuple, NoReturn

from .. import _runtime
from .._pickling import Packed, diagnose, dumps
from .._pickling.packed import from_bytes
from .._refs import DynamicObjectRefGenerator, ObjectRef
from .._runtime import STREAM, Plan
from .._values.library import describe
from . import context
from .errors import PackedError, pack_error, unpack_error

_KEPT = "_nbparallel_kept"  # on an error: the results that the generator had yielded before it


def run_to_end(value: Any) -> Any:
    """Outside an async actor, a coroutine gets an event loop of its own."""
    if type(value) is types.CoroutineType:
        import asyncio

        return asyncio.run(value)
    return value


class Final(NamedTuple):
    """A generator of ours returns this to give its `completed()` a value. Only the local runtime passes it on."""

    value: Any
    error: StopIteration | None = None  # to fail with, which a generator cannot raise


def items_of(value: Any, plan: Plan) -> Generator[Any, None, Any]:
    if not inspect.isasyncgen(value):
        if not hasattr(value, "__iter__"):
            raise TypeError(f"{plan.name} is to stream its values, but returned {type(value).__name__}.")
        return (yield from value)
    import asyncio

    loop = asyncio.new_event_loop()
    try:
        while True:
            yield loop.run_until_complete(anext(value))
    except StopAsyncIteration:
        return None
    finally:
        loop.close()


class _Pickled(NamedTuple):
    packed: Packed


def _pack_item(item: object, plan: Plan) -> Packed:
    return item.packed if isinstance(item, _Pickled) else pack_value(item, plan)


def pack_value(value: object, plan: Plan) -> Packed:
    try:
        packed = dumps(value)
    except Exception as error:
        raise diagnose.explain(error, f"The result of {plan.name}", [("result", value)]) from None
    packed.summary = describe(value)
    return packed


def pack_results(value: Any, plan: Plan) -> list[Packed]:
    """One pickle for each of the call's refs."""
    if plan.yields:
        return [_pack_dynamic(value, plan)] if plan.yields == "dynamic" else _pack_fixed(value, plan)
    if plan.returns == 1:
        return [pack_value(value, plan)]
    if plan.returns == STREAM and type(value) is Final:
        if value.error is not None:
            raise value.error
        return [dumps(value.value)]
    if plan.returns in (0, STREAM):
        return [dumps(None)]
    values = list(value) if hasattr(value, "__iter__") else None
    if values is None or len(values) != plan.returns:
        found = f"one {type(value).__name__}" if values is None else f"{len(values)} values"
        raise ValueError(f"{plan.name} has num_returns={plan.returns}, but returned {found}.")
    return [pack_value(item, plan) for item in values]


def _pack_fixed(generator: Any, plan: Plan) -> list[Packed]:
    """The refs that it has filled keep their values, whatever it does next."""
    items, results = items_of(generator, plan), list[Packed]()
    try:
        for item in itertools.islice(items, plan.returns):
            results.append(_detached(_pack_item(item, plan)))
        if len(results) < plan.returns:
            raise ValueError(f"{plan.name} has num_returns={plan.returns}, but yielded {len(results)} values.")
    except Exception as error:
        vars(error)[_KEPT] = results
        raise
    try:
        for _ in items:
            raise ValueError(f"it yielded more than num_returns={plan.returns} values, and the rest are dropped")
    except Exception as error:
        if _calls_for_retry(error, plan):
            raise
        print(f"nbparallel: {plan.name} has filled all its refs, so none can raise this: {error!r}", file=sys.stderr)
    return results


def _detached(packed: Packed) -> Packed:
    """A fresh pickle points into its value, which a generator may change before its next item."""
    packed.stream, packed.buffers = list(map(bytes, packed.stream)), list(map(bytearray, packed.buffers))
    return packed


def kept_results(error: BaseException) -> list[Packed]:
    """The values of the call's first refs. The error is only for the others."""
    kept: list[Packed] = vars(error).pop(_KEPT, [])
    return kept


class _Raiser:
    """Raises as it is unpickled, so that a stored value can stand for an error."""

    def __init__(self, error: PackedError) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        return _raise, (self._error,)


def _raise(error: PackedError) -> NoReturn:
    raise unpack_error(error)


def _pack_dynamic(generator: Any, plan: Plan) -> Packed:
    if not (inspect.isgenerator(generator) or inspect.isasyncgen(generator)):
        raise ValueError(f'{plan.name} has num_returns="dynamic", but is no generator.')
    runtime, call, refs = _runtime.current, context.current_call(), list[ObjectRef]()
    assert runtime is not None and call is not None
    try:
        for item in items_of(generator, plan):
            refs.append(runtime.put(_pack_item(item, plan), call.origin))
    except Exception as error:
        if _calls_for_retry(error, plan):
            raise
        refs.append(runtime.put(dumps(_Raiser(pack_error(error, plan.name))), call.origin))
    return pack_value(DynamicObjectRefGenerator(refs), plan)


async def gathered(generator: AsyncIterator[Any], plan: Plan) -> Iterator[Any]:
    """Run it on the running event loop. What is returned yields the same to `pack_results`, and raises the same."""
    items: list[Any] = []
    failure: Exception | None = None
    try:
        async for item in generator:
            items.append(_Pickled(_detached(pack_value(item, plan))))
            if plan.yields == "fixed" and len(items) > plan.returns:
                break
    except Exception as error:
        failure = error

    def replay() -> Iterator[Any]:
        yield from items
        if failure is not None:
            raise failure

    return replay()


def _calls_for_retry(error: BaseException, plan: Plan) -> bool:
    return bool(plan.retry_on) and isinstance(error, from_bytes(plan.retry_on))


def pack_failure(error: BaseException, plan: Plan) -> tuple[Packed, bool]:
    """The error's pickle, whose summary is its traceback, and whether it calls for a retry."""
    record = pack_error(error, plan.name)
    packed = dumps(record)
    packed.summary = record.text.encode(errors="backslashreplace").decode()
    return packed, _calls_for_retry(error, plan)
