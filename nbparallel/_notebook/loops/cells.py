"""What a row, a group or a frame that is an item has in common with the frame that it was cut from.

A table travels as one value. But that frame holds the lists and other objects in its cells too, and before pandas 3
it may share its memory. A change to those must be set on the originals. So they go into the parcel once more, where
each has a token, and the worker puts them into its copy of the table.
"""

from __future__ import annotations

import datetime
import decimal
import itertools
import sys
import uuid
from collections.abc import Sequence
from typing import Any

from ..._api.items import is_fixed
from ..._values.library import rules_of
from .views import is_table

_VALUES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta, decimal.Decimal, uuid.UUID)
Links = list[tuple[Any, int, Any]]  # a table, the number of one of its blocks, and that one's array or list of cells


def is_only_a_value(cls: type) -> bool:
    """In a cell, an equal copy will also do for a date, a decimal or a UUID."""
    return is_fixed(cls) or cls in _VALUES


def can_change(table: Any) -> bool:
    return any(_has_changeable_cells(block.values) for block in table._mgr.blocks)


def links_of(items: Sequence[Any]) -> Links:
    links: Links = []
    for table in _tables_among(items):
        writes_through = not rules_of(table).copies_on_write(table)
        for number, block in enumerate(table._mgr.blocks):
            if writes_through and _is_view(array := block.values):
                links.append((table, number, array))
            elif _has_changeable_cells(block.values):
                links.append((table, number, list(block.values.flat)))
    return links


def link(links: Links) -> None:
    for table, number, content in links:
        block = table._mgr.blocks[number]
        if isinstance(content, list):
            block.values.flat = sys.modules["numpy"].fromiter(content, object, len(content))
        else:
            block.values = content


def _tables_among(items: Sequence[Any]) -> list[Any]:
    """Also in tuples."""
    tables, layer = list[Any](), items if "pandas" in sys.modules else []
    while layer:
        samples = dict(zip(map(type, layer), layer, strict=True))
        if classes := {cls for cls, sample in samples.items() if is_table(sample)}:
            tables += (each for each in layer if type(each) in classes)
        tuples = (each for each in layer if type(each) is tuple) if tuple in samples else ()
        layer = list(itertools.chain.from_iterable(tuples))
    return tables


def _is_view(values: Any) -> bool:
    """Of a larger array."""
    ndarray = sys.modules["numpy"].ndarray
    return type(values) is ndarray and isinstance(values.base, ndarray) and values.base.size > values.size


def _has_changeable_cells(values: Any) -> bool:
    return values.dtype == object and not all(map(is_only_a_value, set(map(type, values.flat))))
