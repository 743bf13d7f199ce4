"""Arrays that share memory.

Pickle gives each array a copy of its own, so a write through a view would no longer reach its base. Here a
stretch of memory travels once, as a *block*, and each array in it as an offset and strides. A change is found
by hashing the block, and comes back as its bytes.
"""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Iterator
from typing import Any

from ..._values.memory import Span, address_of, as_bytes, raw_bytes, span_of
from ..._values.stand_ins import space_of


def _clusters(arrays: Iterable[Any]) -> list[tuple[Span, list[Any]]]:
    clusters: list[tuple[Span, list[Any]]] = []
    for (low, high), array in sorted(((span_of(array), array) for array in arrays), key=lambda pair: pair[0]):
        if clusters and low < clusters[-1][0][1]:
            (start, end), members = clusters[-1]
            members.append(array)
            clusters[-1] = (start, max(end, high)), members
        else:
            clusters.append(((low, high), [array]))
    return clusters


def needs_block(array: Any) -> bool:
    """Whether even alone it travels as a view of its memory.

    A compact copy of a broadcast may be vast. One of an array whose axes are only in another order, such as a
    channels-last tensor, would have another layout, on which `reshape` and a fused optimizer act differently.
    """
    if array.flags.forc:
        return False
    low, high = span_of(array)
    return 0 in array.strides or (high - low == array.nbytes and min(array.strides) > 0)


def _whole_of(span: Span, members: list[Any]) -> list[Any]:
    """The first member that is all of the span, if there is one. One that can be written is preferred."""
    found = [array for array in members if array.flags.forc and array.nbytes == span[1] - span[0]]
    return sorted(found, key=lambda array: not array.flags.writeable)[:1]


def shared_blocks(arrays: Iterable[Any]) -> list[Any]:
    """An array over each stretch of memory that several of the arrays use, or one uses twice or out of order."""

    def is_shared(block: Any, first: Any) -> bool:
        return bool(first.nbytes > block.nbytes or (first.nbytes == block.nbytes and needs_block(first)))

    return [block for block, members in stretches(arrays) if len(members) > 1 or is_shared(block, members[0])]


def stretches(arrays: Iterable[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """For each stretch of memory that the arrays use: one array over all of it, and those that lie in it."""
    for (low, high), members in _clusters(arrays):
        yield (_whole_of((low, high), members) or [raw_bytes(members, low, high - low)])[0], members


def covering(arrays: Iterable[Any]) -> list[Any]:
    """Of arrays that have arrived: for each stretch of memory, one that covers it all."""
    return [block for span, members in _clusters(arrays) for block in _whole_of(span, members) or members]


class Blocks:
    """Contiguous arrays that do not overlap, to look up by address."""

    def __init__(self, blocks: Iterable[Any] = ()) -> None:
        self._blocks = sorted((block for block in blocks if block.flags.forc), key=address_of)
        self._starts = [address_of(block) for block in self._blocks]

    def reduce(self, array: Any) -> tuple[Any, ...] | None:
        """The array as a view, if it lies in one of the blocks."""
        if not self._blocks:
            return None
        low, high = span_of(array)
        index = bisect.bisect_right(self._starts, low) - 1
        block, start = self._blocks[index], self._starts[index]
        if index < 0 or block is array or high > start + block.nbytes:
            return None
        layout = array.dtype, array.shape, array.strides, array.flags.writeable
        return view, (block, address_of(array) - start, *layout)


def view(block: Any, offset: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...], writable: bool) -> Any:
    import numpy

    if block.flags.forc:
        array = numpy.ndarray(shape, dtype, as_bytes(block), offset, strides)
    else:
        array = _view_of_strided(block, offset, dtype, shape, strides)
    array.flags.writeable = writable
    return array


def _view_of_strided(block: Any, offset: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    """The engine had a compact copy of the block, so its offset and strides must become indices."""
    import numpy

    def index(position: int) -> Any:
        return numpy.array(numpy.unravel_index(position // block.itemsize, block.shape))

    first = index(offset)
    steps = [index(offset + stride) - first if n > 1 else 0 * first for n, stride in zip(shape, strides, strict=True)]
    moves = [step * (n - 1) for step, n in zip(steps, shape, strict=True)]
    lowest = first + sum(numpy.minimum(move, 0) for move in moves)
    highest = first + sum(numpy.maximum(move, 0) for move in moves)
    if dtype != block.dtype or (lowest < 0).any() or (highest >= block.shape).any():
        # Such a reshaping would have made a copy here too.
        return numpy.ndarray(shape, dtype, as_bytes(_compact(block)), offset, strides)
    low, high = span_of(block)
    start = address_of(block) - low + int(first @ block.strides)
    memory = raw_bytes(block, low, high - low)
    return numpy.ndarray(shape, dtype, memory, start, [int(step @ block.strides) for step in steps])


def _compact(block: Any) -> Any:
    if space := space_of(block):
        rebuild, arguments = space.reduce(block)
        return rebuild(*arguments)
    return block.copy()


def content_of(block: Any) -> Any:
    if space := space_of(block):
        return space.read(block)
    return as_bytes(block if block.flags.forc else block.copy())


def overwrite(block: Any, content: Any) -> None:
    """`content` is the bytes of the engine's copy."""
    import numpy

    if space := space_of(block):
        space.write(block, content)
    elif block.flags.forc:
        as_bytes(block)[...] = content
    else:
        block[...] = numpy.ndarray(block.shape, block.dtype, content)


def whole(rebuild: Any, arguments: tuple[Any, ...], owning: bool, writable: bool) -> Any:
    array = rebuild(*arguments)
    array = array.copy("K") if owning and not space_of(array) else array
    array.flags.writeable = writable
    return array
