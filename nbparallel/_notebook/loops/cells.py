"""The lists and other objects in the cells of a row, a group or a frame that is an item.

A table travels as one value. But the frame that it was cut from holds those objects too, so a change to one must be
set on that very object. So they go into the parcel once more, where each has a token.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from typing import Any

from ..._api.items import is_fixed
from .views import is_table

Links = list[tuple[Any, list[list[Any]]]]  # a table, and the cells of each of its blocks of objects


def can_change(table: Any) -> bool:
    return not all(is_fixed(cls) for array in _object_arrays(table) for cls in set(map(type, array.flat)))


def links_of(items: Sequence[Any]) -> Links:
    tables, layer = list[Any](), items if "pandas" in sys.modules else []
    while layer:
        samples = dict(zip(map(type, layer), layer, strict=True))
        if classes := {cls for cls, sample in samples.items() if is_table(sample)}:
            tables += (each for each in layer if type(each) in classes)
        tuples = (each for each in layer if type(each) is tuple) if tuple in samples else ()
        layer = list(itertools.chain.from_iterable(tuples))
    return [(table, [list(array.flat) for array in _object_arrays(table)]) for table in tables if can_change(table)]


def link(links: Links) -> None:
    """On a worker: put the objects that have tokens in place of their twins."""
    for table, blocks in links:
        for array, cells in zip(_object_arrays(table), blocks, strict=True):
            array.flat = sys.modules["numpy"].fromiter(cells, object, len(cells))


def _object_arrays(table: Any) -> list[Any]:
    return [block.values for block in table._mgr.blocks if block.dtype == object]
