"""The rows of `iterrows` and the groups of a group-by, which pandas makes for the loop alone.

Nothing else holds such an item, so a worker's copy can stand for it. It then needs no token and no watching for
changes, which would cost many times what pandas takes to make it.
"""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from ..._values import nans
from ..._values.library import package_of, rules_of
from . import cells

Wrap = Callable[[Any], Any]
_GROUPS = ("BaseGrouper.get_iterator", "BaseGroupBy.__iter__.<locals>.<genexpr>")
_CELL = 8  # bytes


class Fresh:
    """It unpickles as the table itself."""

    __slots__ = ("arguments", "make", "size")

    def __init__(self, size: int, make: Callable[..., Any], *arguments: Any) -> None:
        self.size, self.make, self.arguments = size, make, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.make, nans.kept_in(self.arguments)


def wrap_for(iterator: object) -> Wrap:
    """What puts a `Fresh` in place of each such table in an item of this iterator."""
    if type(iterator) is enumerate:
        return functools.partial(_in_parts, [_as_it_is, wrap_for(iterator.__reduce__()[1][0])])
    if type(iterator) is zip:
        return functools.partial(_in_parts, list(map(wrap_for, iterator.__reduce__()[1])))
    if not isinstance(iterator, types.GeneratorType) or not module_behind(iterator).startswith("pandas."):
        return _as_it_is
    assert iterator.gi_frame is not None
    if iterator.__name__ == "iterrows" and not _are_rows_views(iterator.gi_frame.f_locals["self"]):
        return functools.partial(_in_parts, [_as_it_is, _row])
    return functools.partial(_in_parts, [_as_it_is, _group]) if gives_groups(iterator) else _as_it_is


def gives_groups(source: Any) -> bool:
    """It is a group-by, or the iterator of one."""
    if module_behind(source).startswith("pandas."):
        return source.__qualname__ in _GROUPS
    return package_of(type(source)) == "pandas" and type(source).__name__.endswith("GroupBy")


def module_behind(iterator: object) -> str:
    """The name of the module that a generator's code is in. Empty for anything else, and once it has ended."""
    frame = iterator.gi_frame if isinstance(iterator, types.GeneratorType) else None
    return str(frame.f_globals.get("__name__")) if frame is not None else ""


def parts_of(item: Any) -> Iterator[Fresh]:
    if type(item) is Fresh:
        yield item
    for part in item if type(item) is tuple else ():
        yield from parts_of(part)


def unwrapped(item: Any) -> Any:
    if type(item) is Fresh:
        return item.make(*item.arguments)
    return tuple(map(unwrapped, item)) if type(item) is tuple and any(parts_of(item)) else item


def _are_rows_views(frame: Any) -> bool:
    """Before pandas 3, a write to a row of a frame with one dtype goes through to the frame."""
    return not rules_of(frame).copies_on_write(frame) and len(frame._mgr.blocks) == 1


def _as_it_is(item: Any) -> Any:
    return item


def _in_parts(wraps: list[Wrap], item: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple([wrap(part) for wrap, part in zip(wraps, item, strict=True)])


def _is_plain(table: Any) -> bool:
    """Not of a subclass, and with no cell that can change, since the frame that it came from holds those too."""
    pandas = sys.modules["pandas"]
    if type(table) not in (pandas.Series, pandas.DataFrame) or table.attrs or not table.flags.allows_duplicate_labels:
        return False
    return not cells.can_change(table)


def _row(row: Any) -> Any:
    if not _is_plain(row):
        return row
    is_numeric = isinstance(row.dtype, sys.modules["numpy"].dtype) and row.dtype.kind in "biufc"
    values = row._values.tobytes() if is_numeric else tuple(row.tolist())
    return Fresh(len(row) * _CELL, _made_row, values, row.dtype, row.index, row.name)


def _made_row(values: bytes | tuple[Any, ...], dtype: Any, columns: Any, label: Any) -> Any:
    import numpy
    import pandas

    data = numpy.frombuffer(bytearray(values), dtype) if isinstance(values, bytes) else list(values)
    return pandas.Series(data, index=columns, dtype=dtype, name=label, copy=False)


def _group(group: Any) -> Any:
    return Fresh(group.size * _CELL, _made_group, group) if _is_plain(group) else group


def _made_group(group: Any) -> Any:
    """Its arrays may have come read-only from the store. `copy()` would change their order, and so the float sums."""
    import numpy

    for block in group._mgr.blocks:
        block.values = block.values.copy("K") if isinstance(block.values, numpy.ndarray) else block.values.copy()
    return group
