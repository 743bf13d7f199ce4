"""`apply`, for pandas.

What pandas makes of the results of `apply` follows many rules, which differ between versions. None is repeated
here. pandas' own `apply` runs in the kernel, and only its loop over rows or groups is replaced. For a frame and a
group-by that loop is a private method, which `tests/adapters` holds on pandas 2 and 3.
"""

from __future__ import annotations

import copy
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._api import items, mapping
from .._api import options as checks
from .._api.batching import Slices
from .._execution.batches import Function

Run = Callable[[mapping.Work], list[Any]]
_RESOURCES = ("num_cpus", "num_gpus")


def apply(data: Any, func: Any, /, *args: Any, progress: bool = True, **kwargs: Any) -> Any:
    """`data.apply(func, ...)` for a pandas frame, series or group-by, with the calls made on the engines.

    The other arguments are pandas' own, but for `progress`, `num_cpus` and `num_gpus`.
    """
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(data, pandas.DataFrame | pandas.Series | pandas.core.groupby.GroupBy):
        raise TypeError(
            f"apply() takes a pandas frame, series or group-by first, not {type(data).__name__}. For others, use map()."
        )
    options = {name: kwargs.pop(name) for name in _RESOURCES if name in kwargs}
    checks.check(options, checks.TASK, "a task")
    if (
        not callable(func)
        or isinstance(func, sys.modules["numpy"].ufunc)
        or kwargs.get("engine") not in (None, "python")
    ):
        return data.apply(func, *args, **kwargs)  # pandas has no loop in Python for these

    def run(work: mapping.Work) -> list[Any]:
        return mapping.on_tasks(func, work, progress, options)

    if isinstance(data, pandas.DataFrame):
        return _on_frame(data, func, run, *args, **kwargs)
    if isinstance(data, pandas.Series):
        return _on_series(data, func, run, args, kwargs)
    return _on_groups(data, func, run, args, kwargs)


class _Given(NamedTuple):
    """The further arguments of each call."""

    args: Sequence[Any]
    kwargs: dict[str, Any]

    def plain(self, function: Function) -> Function:
        args, kwargs = self
        return (lambda item: function(item, *args, **kwargs)) if args or kwargs else function

    def on_row(self, function: Function) -> Function:
        call, series = self.plain(function), sys.modules["pandas"].Series

        def keep(row: Any) -> Any:
            result = call(row)
            return result.copy(deep=False) if isinstance(result, series) else result  # pandas refills the row

        return keep

    def on_group(self, function: Function) -> Function:
        from pandas.core.groupby.ops import _is_indexed_like

        call, axis = self.plain(function), (0,) if _is_pandas_2() else ()

        def keep(group: Any) -> tuple[Any, bool]:
            axes, result = group.axes, call(group)
            return result, _is_indexed_like(result, axes, *axis)

        return keep


def _is_pandas_2() -> bool:
    return bool(sys.modules["pandas"].__version__.startswith("2."))


def _replay(results: list[Any]) -> Function:
    rest = iter(results)
    return lambda *args, **kwargs: next(rest)


# A series


def _on_series(series: Any, func: Function, run: Run, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A first pass learns what pandas would call it with: a categorical's categories, say, or timestamps."""
    pandas, seen = sys.modules["pandas"], list[Any]()
    given: list[_Given] = []

    def note(item: Any, *more: Any, **named: Any) -> None:
        seen.append(item)
        if not given:
            given.append(_Given(more, named))

    series.apply(note, *args, **kwargs)
    if not seen or isinstance(seen[0], pandas.Series | pandas.Index):
        return series.apply(func, *args, **kwargs)
    work = mapping.Work(items.source_of([seen], "apply"), adapt=given[0].plain)
    if len(seen) == len(series) and not isinstance(series.dtype, pandas.CategoricalDtype):
        work = work._replace(describe=lambda number, _: f"row {series.index[number : number + 1].tolist()[0]!r}")
    return series.apply(_replay(run(work)), *args, **kwargs)


# A frame


@dataclass
class _Rows:
    """Or columns. Iterating gives what pandas' loop would."""

    frame: Any
    axis: int

    def __iter__(self) -> Iterator[Any]:
        from pandas.core.apply import frame_apply

        yield from frame_apply(self.frame, len, self.axis, args=(), kwargs={}).series_generator


def _on_frame(
    frame: Any,
    func: Function,
    run: Run,
    /,
    axis: Any = 0,
    raw: bool = False,
    result_type: str | None = None,
    args: Sequence[Any] = (),
    by_row: Any = None,
    engine: Any = None,
    engine_kwargs: Any = None,
    **kwargs: Any,
) -> Any:
    from pandas.core.apply import frame_apply

    operation = frame_apply(frame, func, axis, raw, result_type, args=args, kwargs=kwargs)
    axis, given = operation.axis, _Given(args, kwargs)
    if frame.empty:
        return frame.apply(func, axis, raw, result_type, args, **kwargs)
    labels = frame.index if axis else frame.columns

    def describe(number: int, _: object) -> str:
        return f"{'row' if axis else 'column'} {labels[number : number + 1].tolist()[0]!r}"

    def pack(span: Any) -> _Rows:
        return _Rows(frame.iloc[span.start : span.stop] if axis else frame.iloc[:, span.start : span.stop], axis)

    if result_type == "broadcast":
        seen, filler = list[Any](), frame.values.flat[0]

        def note(part: Any) -> Any:
            seen.append(part)
            return filler

        frame.apply(note, axis, raw, result_type)
        results = run(mapping.Work(Slices(seen), adapt=given.plain, describe=describe))
    elif raw:
        lines = frame.values if axis else frame.values.T
        results = run(mapping.Work(Slices(lines), adapt=given.plain, describe=describe))
    else:
        results = run(mapping.Work(Slices(range(len(labels))), adapt=given.on_row, pack=pack, describe=describe))
    if raw or result_type == "broadcast":
        return frame.apply(_replay(results), axis, raw, result_type)
    operation.apply_series_generator = lambda: (dict(enumerate(results)), operation.result_index)
    return operation.apply().__finalize__(frame, method="apply")


# A group-by


@dataclass
class _Groups:
    """Some groups, one after the other in one frame or series."""

    data: Any
    keys: list[Any]
    edges: list[int]

    def __iter__(self) -> Iterator[Any]:
        for key, (start, end) in zip(self.keys, itertools.pairwise(self.edges), strict=True):
            group = self.data._slice(slice(start, end))
            object.__setattr__(group, "name", key)
            yield group


def _rows_by_group(grouper: Any, data: Any) -> tuple[Any, Any]:
    """The rows' positions, group after group, and the edges of the groups among those."""
    if _is_pandas_2():
        numbers, order = grouper.group_info[0], grouper._get_splitter(data)._sort_idx
    else:
        numbers, order = grouper.ids, grouper.result_ilocs
    # Rows of no group have the number -1. They come first, or are left out.
    edges = sys.modules["numpy"].bincount(numbers + 1, minlength=grouper.ngroups + 1).cumsum()
    return order, edges - (len(numbers) - len(order))


def _on_groups(groups: Any, func: Function, run: Run, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    from pandas.core import common

    attribute = "_grouper" if "_grouper" in vars(groups) else "grouper"
    grouper = getattr(groups, attribute)
    is_replaced = getattr(common, "is_builtin_func", lambda func: func)(func) is not func  # pandas 2 swaps in numpy's
    if is_replaced or not grouper.ngroups or vars(groups).get("axis"):
        return groups.apply(func, *args, **kwargs)
    given = _Given(args, {name: value for name, value in kwargs.items() if name != "include_groups"})

    def apply_groupwise(_: Function, data: Any, axis: int = 0) -> tuple[list[Any], bool]:
        order, edges = _rows_by_group(grouper, data)
        keys = list(grouper.group_keys_seq if _is_pandas_2() else grouper.result_index)[: grouper.ngroups]

        def pack(span: Any) -> _Groups:
            own = edges[span.start : span.stop + 1]
            return _Groups(data.take(order[own[0] : own[-1]]), keys[span.start : span.stop], (own - own[0]).tolist())

        work = mapping.Work(Slices(range(len(keys))), False, given.on_group, pack, lambda n, _: f"group {keys[n]!r}")
        pairs = run(work)
        return [result for result, _ in pairs], not all(is_alike for _, is_alike in pairs)

    twin, stand_in = copy.copy(groups), copy.copy(grouper)
    stand_in.apply_groupwise = apply_groupwise
    vars(twin)[attribute] = stand_in
    return twin.apply(func, *args, **kwargs)
