"""Arrays that share memory travel as one block, and each as an offset and strides into it."""

from __future__ import annotations

import bisect
from collections.abc import Iterable
from typing import Any

from ..._pickling import reducers
from .kinds import Span, address_of, span_of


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


def shared_blocks(arrays: Iterable[Any]) -> list[Any]:
    """A byte array over each stretch of memory that several of the arrays use, or one uses twice."""
    return [
        reducers.raw_bytes(members, low, high - low)
        for (low, high), members in _clusters(arrays)
        if len(members) > 1 or members[0].nbytes > high - low
    ]


def covering(arrays: Iterable[Any]) -> list[Any]:
    """Of arrays that have arrived: for each stretch of memory, one that covers it all."""
    return [
        block
        for (low, high), members in _clusters(arrays)
        for block in [a for a in members if a.nbytes == high - low and a.flags.forc and a.flags.writeable][:1]
        or [a for a in members if a.flags.forc and a.nbytes == high - low][:1]
        or members
    ]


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


def as_bytes(array: Any) -> Any:
    return reducers.raw_bytes(array, address_of(array), array.nbytes)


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
        return numpy.ndarray(shape, dtype, as_bytes(numpy.ascontiguousarray(block)), offset, strides)
    low, high = span_of(block)
    start = address_of(block) - low + int(first @ block.strides)
    memory = reducers.raw_bytes(block, low, high - low)
    return numpy.ndarray(shape, dtype, memory, start, [int(step @ block.strides) for step in steps])


def overwrite(block: Any, content: Any) -> None:
    """`content` is the bytes of the engine's copy."""
    import numpy

    if block.flags.forc:
        as_bytes(block)[...] = content
    else:
        block[...] = numpy.ndarray(block.shape, block.dtype, content)


def whole(rebuild: Any, arguments: tuple[Any, ...], owning: bool, writable: bool) -> Any:
    array = rebuild(*arguments)
    array = array.copy("K") if owning else array
    array.flags.writeable = writable
    return array


def tensor_on(memory: Any, dtype: Any, is_parameter: bool, requires_grad: bool) -> Any:
    import torch

    tensor = torch.from_numpy(memory).view(dtype)
    return torch.nn.Parameter(tensor, requires_grad) if is_parameter else tensor.detach().requires_grad_(requires_grad)


def finish_tensor(tensor: Any, state: tuple[Any, dict[str, Any]]) -> None:
    tensor.grad, attributes = state
    vars(tensor).update(attributes)
