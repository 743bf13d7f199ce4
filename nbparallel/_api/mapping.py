"""`map`."""

from __future__ import annotations

import builtins
import contextlib
import copy
import functools
import itertools
import reprlib
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import _words
from .._execution import batches, errors
from .._execution.batches import Function, Order
from .._pickling import Packed, loads
from .._refs import ObjectRef
from .._values.library import package_of
from ..exceptions import NbparallelError, ResourceError, TaskError
from . import actors as actor_api
from . import calls, frontend, lifecycle, seeding
from . import items as item_api
from . import options as checks
from .batching import Batch, Batcher, Source, engines_for
from .functions import RemoteFunction, name_of
from .pace import Pace

_OF_ONE_CALL = ("timeout", "max_calls", "retry_exceptions")  # options that make each item a task
_SLICEABLE = ("csr", "csc", "lil")  # SciPy's sparse formats


def _describe(number: int, item: Any) -> str:
    return f"item {number}, {reprlib.repr(loads(item) if type(item) is Packed else item)}"


class Work(NamedTuple):
    """What is to be done, whether by tasks or by actors."""

    source: Source
    has_tuples: bool = False
    adapt: Callable[[Function], Function] | None = None
    pack: Callable[[Sequence[Any]], Iterable[Any]] = item_api.for_sending  # what an engine iterates over
    describe: Callable[[int, Any], str] = _describe
    batch_size: int = 1  # of the user's items, in each of the source's
    total: int | None = None  # of the user's items, if that is not the source's total


def map(
    fn: Callable[..., Any] | RemoteFunction,
    items: Iterable[Any],
    *more: Iterable[Any],
    progress: bool = True,
    actors: int | None = None,
    batch_size: int | None = None,
    **options: Any,
) -> list[Any]:
    """`[fn(item) for item in items]` on the engines, with a progress bar.

    Further iterables give further arguments, and `options` are those of a task. The first error is raised, and
    cancels the rest. With `actors`, `fn` is a class: each of that many actors makes one instance, and calls it.
    With `batch_size`, a call gets that many items, and returns a result for each.
    """
    if not callable(fn):
        raise TypeError(f"map() takes a function first, not {type(fn).__name__}.")
    iterables, name = [items, *more], name_of(getattr(fn, "__wrapped__", fn))
    lengths = [length for length in builtins.map(item_api.length_of, iterables) if length is not None]
    if len(set(lengths)) > 1:
        counts = _words.listed(builtins.map(str, lengths))
        raise ValueError(f"map() takes iterables of one length, but one is shorter: they have {counts} items.")
    if batch_size is None:
        work = Work(item_api.source_of(iterables, name), has_tuples=bool(more))
    else:
        size = checks.whole("batch_size", batch_size, least=1)
        if any(builtins.map(item_api.is_endless, more)):
            raise TypeError(
                "With batch_size, every iterable is cut into batches. Bind a fixed argument with `partial`."
            )
        source = item_api.source_of([_Groups(each, size) for each in iterables], name)
        work = Work(source, bool(more), _one_result_for_each, describe=lambda n, _: f"the batch from item {n * size}")
        work = work._replace(batch_size=size, total=item_api.length_of(items))
    if actors is not None:
        results = _on_actors(fn, work, checks.whole("actors", actors, least=1), progress, options)
    else:
        if batch_size is not None and _makes_callables(fn):
            raise TypeError(f"{name} is a class, so map() needs `actors`, the number of instances to make.")
        results = on_tasks(fn, work, progress, options, arguments=len(iterables))
    return results if batch_size is None else list(itertools.chain.from_iterable(results))


def on_tasks(
    fn: Callable[..., Any] | RemoteFunction, work: Work, progress: bool, options: dict[str, Any], arguments: int = 0
) -> list[Any]:
    task = (fn if isinstance(fn, RemoteFunction) else RemoteFunction(fn, {})).options(**options)
    plan = task._plan
    if plan.returns != 1 or plan.yields:
        raise ValueError(f"map() needs one result from each call, but {plan.name} streams or has several.")
    if work.source.total == 0 and not work.has_tuples:
        return []
    if arguments:
        task._arity.check(plan.name, (None,) * arguments, {})
    runtime, seeds = lifecycle.runtime(), seeding.streams.item_seeds()
    alone, many = _for_batches(task), _for_batches(task, max_retries=0)

    def submit(batch: Batch) -> ObjectRef:
        order, resolved = _order(work, batch)
        if seeds and (task._shipper.current(runtime).may_draw or not _are_fixed(order.items)):
            order = order._replace(seed=seeds.plant)
        call = (many if len(batch.items) > 1 else alone)._call(runtime, (order, *resolved), {})
        batch.size = call.arguments.size
        ref: ObjectRef = calls.submit(runtime, call)
        return ref

    engines = engines_for(runtime, plan.demand)
    pace = Pace(engines, most=1) if any(builtins.map(task._options.get, _OF_ONE_CALL)) else Pace(engines)
    with _bar(plan.name, work, progress) as show:
        batcher = Batcher(runtime, work.source, submit, engines, pace, show)
        batcher.demand, batcher.splits_crashes = plan.demand, plan.max_retries != 0
        return _gather(batcher, work)


def _for_batches(task: RemoteFunction, **options: Any) -> RemoteFunction:
    twin = copy.copy(task)
    twin._arity = calls.Arity(None)
    twin._configure({**task._options, **options, "is_batch": True, "own_streams": True})
    return twin


def _are_fixed(items: Any) -> bool:
    return type(items) is range or (type(items) in (list, tuple) and item_api.share_nothing(items))


def _order(work: Work, batch: Batch) -> tuple[Order, tuple[Any, ...]]:
    """And the arguments of a lone item, which go into the call itself so that refs among them are waited for."""
    order = Order((), batch.first, batch.budget, work.has_tuples, work.adapt)
    if type(batch.items) is item_api.Lone:
        return order._replace(items=[...]), batch.items[0] if work.has_tuples else (batch.items[0],)
    return order._replace(items=work.pack(batch.items)), ()


@contextlib.contextmanager
def _bar(name: str, work: Work, is_wanted: bool) -> Iterator[Callable[[int], None]]:
    """With no total, it cannot know that the last batch is short, and so counts the batches."""
    if not is_wanted:
        yield lambda done: None
    elif (count := work.total) is None:
        with frontend.active.progress(name if work.batch_size == 1 else f"{name}, batches", work.source.total) as show:
            yield show
    else:
        with frontend.active.progress(name, count) as show:
            yield lambda done: show(min(count, done * work.batch_size))


def _gather(batcher: Batcher, work: Work) -> list[Any]:
    results: list[Any] = []
    batcher.fails_fast = True
    with batcher:
        for batch in batcher:
            if batch.done is None:
                raise _naming_its_item(batch, work)
            results += batch.done.value
    return results


def _naming_its_item(batch: Batch, work: Work) -> Exception:
    error = batch.error
    assert error is not None
    number = vars(error).pop(errors.KEEPSAKE, None)
    if isinstance(error, TaskError) and type(number) is int and hasattr(error, "_remark"):
        where = work.describe(number, batch.items[number - batch.first])
        vars(error)["_remark"] = f"{error._remark.removesuffix(']')}, on {where}]"
    elif isinstance(error, NbparallelError) and not isinstance(error, TaskError) and batch.ref is not None:
        error.args = (f"{str(error).removesuffix('.')}. It was on {batch.label}.",)
    return error


# Calls on several items


class _Groups:
    """Lists of items, or slices of an array, a tensor or a frame."""

    def __init__(self, items: Any, size: int) -> None:
        self._items = items.tocsr() if _is_sparse(items) and items.format not in _SLICEABLE else items
        self._size = size

    def __len__(self) -> int:
        return -(-_rows(self._items) // self._size)

    def __iter__(self) -> Iterator[Any]:
        items = self._items
        if (hasattr(items, "__array__") and getattr(items, "ndim", 0) > 0) or _is_sparse(items):
            return (getattr(items, "iloc", items)[i : i + self._size] for i in range(0, _rows(items), self._size))
        rest = iter(items)
        return iter(lambda: list(itertools.islice(rest, self._size)), [])


def _is_sparse(items: Any) -> bool:
    return package_of(type(items)) == "scipy" and hasattr(items, "tocsr")


def _rows(items: Any) -> int:
    return int(items.shape[0]) if _is_sparse(items) else len(items)


def _one_result_for_each(function: Function) -> Function:
    def call(batch: Any, *more: Any) -> list[Any]:
        count, results = _rows(batch), function(batch, *more)
        is_table = isinstance(results, Mapping | str) or hasattr(results, "columns")
        if is_table or not isinstance(results, Iterable):
            raise TypeError(f"With batch_size, a call must return a list or an array, not {type(results).__name__}.")
        if len(results := list(results)) != count:
            raise ValueError(
                f"With batch_size, a call must return a result for each item, not {len(results)} for {count}."
            )
        return results

    return call


# Actors


class Mapper:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._instance = make()

    def run(self, order: Order, *resolved: Any) -> batches.Done:
        return batches.run(self._instance, None, order, *resolved)


def _makes_callables(cls: object) -> bool:
    return isinstance(cls, type) and any("__call__" in vars(base) for base in cls.__mro__)


def _on_actors(cls: Any, work: Work, count: int, progress: bool, options: dict[str, Any]) -> list[Any]:
    own: dict[str, Any] = {}
    if isinstance(cls, actor_api.ActorClass):
        cls, own = cls.__wrapped__, cls._options
    inner = cls.func if isinstance(cls, functools.partial) else cls
    if not isinstance(inner, type | types.FunctionType):
        raise TypeError(f"With `actors`, map() takes the class {name_of(cls)} itself, not an instance.")
    if not _makes_callables(inner):
        raise TypeError(f"With `actors`, map() takes a class that has `__call__`, which {name_of(cls)} is not.")
    of_calls = {name: options.pop(name) for name in ("timeout", "retry_exceptions") if name in options}
    label = options.pop("name", name_of(cls))
    maker = actor_api.ActorClass(type(inner.__name__, (Mapper,), {}), own).options(**options)
    if work.source.total == 0:
        return []
    runtime, total = lifecycle.runtime(), checks.local_resources(lifecycle.runtime())
    for resource, amount in checks.demand(maker._options, cpus=0).amounts().items():
        if count * amount > total.get(resource, 0) + 1e-6 and runtime.description["runtime"] == "local":
            raise ResourceError(
                f"{count} actors of {label} ask for {count * amount:g} of {resource}, but this runtime has "
                f"{total.get(resource, 0):g}. Ask for fewer, or for a fraction each."
            )
    handles = actor_api.start_actors([maker._prepare((cls,), {}) for _ in range(count)])

    def submit(batch: Batch) -> ObjectRef:
        batch.kept = min(handles, key=[other.kept for other in batcher.flying.values()].count)
        order, resolved = _order(work, batch)
        ref: ObjectRef = batch.kept.run.options(name=label, **of_calls).remote(order, *resolved)
        return ref

    try:
        with _bar(label, work, progress) as show:
            batcher = Batcher(runtime, work.source, submit, count, Pace(count, most=1 if of_calls else 1024), show)
            return _gather(batcher, work)
    finally:
        with contextlib.suppress(NbparallelError):
            for handle in handles:
                actor_api.kill(handle)
