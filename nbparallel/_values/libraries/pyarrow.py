"""Arrow."""

from __future__ import annotations

import sys
from typing import Any

from ..library import Library
from ..rules import Frozen, MostlyRead
from ..threads import OMP, Pool


class Data(Frozen):
    """It cannot change. Pickle sends a slice with all the buffers that it is a slice of."""

    is_leaf = True

    def describe(self, value: Any) -> str:
        return MostlyRead().describe(value)

    def reduce(self, value: Any) -> Any:
        if value.nbytes * 2 >= value.get_total_buffer_size():
            return NotImplemented
        arrow = sys.modules["pyarrow"]
        if isinstance(value, arrow.Array | arrow.ChunkedArray):
            return _compact(value).__reduce__()
        return type(value).from_arrays(list(map(_compact, value.columns)), schema=value.schema).__reduce__()


def _compact(array: Any) -> Any:
    arrow = sys.modules["pyarrow"]
    if isinstance(array, arrow.ChunkedArray):
        return arrow.chunked_array(list(map(_compact, array.chunks)), array.type)
    return arrow.concat_arrays([array])


LIBRARY = Library(
    dict.fromkeys(("Table", "RecordBatch", "Array", "ChunkedArray"), Data()),
    default=MostlyRead(),
    pool=Pool("pyarrow", OMP, resize=lambda pyarrow, count: pyarrow.set_cpu_count(count)),
    is_heavy=True,
)
